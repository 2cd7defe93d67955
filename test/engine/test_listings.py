"""All the scans of a statement read one listing of each version of a table."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import Warehouse

ROWS = 200_000


def run_while_changing(warehouse, script, change):
    with ThreadPoolExecutor() as pool:
        running = pool.submit(warehouse.run, script, check=False)
        while not running.done():
            change()
            time.sleep(0.001)
    return running.result()


@pytest.fixture
def shared(tmp_path):
    warehouse, file = Warehouse(tmp_path / "warehouse"), tmp_path / "rows" / "first"
    file.parent.mkdir()
    file.write_text("".join(f"{i}\1one key for all\n" for i in range(ROWS)))
    warehouse.run(f"CREATE EXTERNAL TABLE t (id INT, k STRING) LOCATION '{file.parent}'")
    return warehouse, file


def test_a_growing_file_is_read_to_one_length(shared):
    warehouse, file = shared
    totals = "SELECT id, count(*) OVER (PARTITION BY k) n FROM t"
    assert "Group By" in warehouse.run("EXPLAIN " + totals).stdout
    with file.open("a", buffering=1) as rows:
        script = f"SELECT count(*) = max(n) FROM ({totals}) w;" * 20
        done = run_while_changing(warehouse, script, lambda: rows.write("0\1one key for all\n"))
    assert done.stdout == "true\n" * 20


def test_a_file_that_reuses_the_inode_is_not_taken_for_the_old_one(shared):
    warehouse, file = shared
    versions = [file.read_bytes().replace(b"one", word) for word in (b"one", b"two", b"six")]

    def replace():
        versions.append(versions.pop(0))
        file.with_name(".new").write_bytes(versions[0])
        os.rename(file.with_name(".new"), file)

    for _ in range(30):
        done = run_while_changing(warehouse, "SELECT count(*) FROM t a JOIN t b ON a.id = b.id AND a.k = b.k", replace)
        assert done.stdout == f"{ROWS}\n" or "by another program" in done.stderr


@pytest.mark.parametrize(("keys", "partition"), [("", ""), ("PARTITIONED BY (p INT)", "PARTITION (p=1)")])
def test_two_versions_of_a_table_are_listed_apart(tmp_path, keys, partition):
    warehouse = Warehouse(tmp_path / "warehouse")
    warehouse.run(f"CREATE TABLE a (id INT) {keys}")
    warehouse.run(f"INSERT INTO a {partition} VALUES (1); INSERT INTO a {partition} VALUES (2)")
    assert warehouse.rows("SELECT id FROM a EXCEPT SELECT id FROM a FOR SYSTEM_VERSION AS OF 2") == [("2",)]
