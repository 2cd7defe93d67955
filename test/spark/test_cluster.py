"""The profit and merge jobs on a standalone cluster. HIVEFS_TEST_ROUNDS=2 tries every mix of formats."""

import os
import signal
import subprocess

import pytest
from harness import HIVEFS, Warehouse
from spark_home import needs_spark, spark_environment

pytestmark = needs_spark
FORMATS = [("TEXTFILE", "SEQUENCEFILE"), ("SEQUENCEFILE", "TEXTFILE")][: int(os.environ.get("HIVEFS_TEST_ROUNDS", "1"))]

TABLES = """
CREATE TEMPORARY TABLE numbers AS SELECT n FROM (SELECT posexplode(split(space(2999), ' ')) AS (n, blank)) spaces;
CREATE TABLE sales (product STRING, units INT, price DECIMAL(8,2)) PARTITIONED BY (city STRING, day DATE)
ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\t' STORED AS {first};
INSERT INTO sales SELECT concat('p', n % 11), if(n % 13 = 0, NULL, n % 9), n / 8,
    elt(n % 4 + 1, 'Oslo', 'a/b;c', '東京'), date_add('2024-02-28', n % 3) FROM numbers;
CREATE TABLE costs (day DATE, product STRING, cost DECIMAL(8,2)) STORED AS {second};
INSERT INTO costs SELECT date_add('2024-02-28', n % 3), concat('p', n % 10), n / 4 FROM numbers WHERE n < 30;
CREATE TABLE profit (product STRING, units BIGINT, earned DECIMAL(12,2)) PARTITIONED BY (city STRING, day DATE)
STORED AS {second};

CREATE TABLE accounts (id BIGINT, name STRING, score DOUBLE, seen TIMESTAMP) STORED AS {second};
INSERT INTO accounts SELECT n, concat(CAST(unhex('E9') AS STRING), n), n / 7, '2020-01-02 03:04:05.678' FROM numbers;
CREATE TABLE delta (id BIGINT, name STRING, score DOUBLE, seen TIMESTAMP) STORED AS {first};
INSERT INTO delta SELECT n * 5, 'new', NULL, '1500-06-07 08:09:10' FROM numbers WHERE n < 1000;
"""

PROFIT = """
INSERT OVERWRITE TABLE profit PARTITION (city, day)
SELECT s.product, SUM(s.units), SUM((s.price - c.cost) * s.units), s.city, s.day
FROM sales s JOIN costs c ON (s.day = c.day AND s.product = c.product)
GROUP BY s.city, s.day, s.product;
"""

MERGE = """
INSERT OVERWRITE TABLE accounts
SELECT * FROM delta UNION ALL
SELECT a.* FROM accounts a LEFT OUTER JOIN delta d ON a.id = d.id WHERE d.id IS NULL;
"""


def interrupt_a_job(warehouse, cluster, how):
    """Signals hivefs once the workers are writing the result of a job that would take hours."""
    endless = "INSERT OVERWRITE TABLE accounts SELECT a.* FROM accounts a, accounts b, accounts c, accounts d"
    endless += " WHERE a.id + b.id + c.id + d.id < 0"
    staging = warehouse.path / ".hivefs/spark"
    earlier = set(staging.glob("run-*"))
    command = [HIVEFS, "sql", "-w", warehouse.path, "-e", cluster.settings + endless]
    with subprocess.Popen(command, env=spark_environment(), stderr=subprocess.PIPE, text=True) as job:
        try:
            cluster.eventually(lambda: job.poll() or {p.parents[1] for p in staging.glob("run-*/result0/_*")} - earlier)
            assert cluster.state()["activeapps"]
        finally:
            job.send_signal(how)
        complaint = job.communicate()[1]
    assert job.returncode != 0
    assert how == signal.SIGKILL or "cancelled" in complaint
    cluster.eventually(lambda: not cluster.state()["activeapps"])


@pytest.mark.parametrize("first, second", FORMATS)
def test_jobs_give_the_same_rows_and_survive_a_kill(cluster, tmp_path, first, second):
    here, there = Warehouse(tmp_path / "here"), Warehouse(tmp_path / "on spark")
    here.run(TABLES.format(first=first, second=second) + PROFIT + MERGE)
    there.run(TABLES.format(first=first, second=second))

    before = there.rows("SELECT * FROM accounts; SHOW HISTORY accounts")
    interrupt_a_job(there, cluster, signal.SIGKILL if first == "TEXTFILE" else signal.SIGINT)
    assert there.rows("SELECT * FROM accounts; SHOW HISTORY accounts") == before

    there.run(cluster.settings + PROFIT + MERGE, env=spark_environment(), timeout=900)
    for table, count in [("profit", 120), ("accounts", 3400)]:
        rows = sorted(there.rows(f"SELECT * FROM {table}"))
        assert len(rows) == count
        assert rows == sorted(here.rows(f"SELECT * FROM {table}"))
    assert cluster.state()["completedapps"][-1]["cores"] == 2
    assert not list((there.path / ".hivefs/spark").glob("run-*"))
