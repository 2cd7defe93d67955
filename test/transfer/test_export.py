"""Pushing results into a database."""

import pytest

TOTALS = "SELECT city, n FROM totals ORDER BY city"


@pytest.fixture(autouse=True)
def totals(database, warehouse):
    database.execute("CREATE TABLE totals (city varchar(9) PRIMARY KEY, n int, day varchar(9));")
    database.execute("INSERT INTO totals (city, n) VALUES ('OSLO', 1), ('ROME', 2);")
    warehouse.run("""CREATE TABLE totals (n INT, city STRING) PARTITIONED BY (day STRING);
        INSERT INTO totals PARTITION (day) VALUES (10, 'OSLO', 'mon'), (2, 'ROME', 'mon'), (30, 'LIMA', 'tue')""")


def test_updates_and_then_inserts(database):
    assert "0 inserted, 2 updated, 1 unmatched" in database.push("--table", "totals", "--update-key", "city").stderr
    assert database.execute(TOTALS) == [("OSLO", "10"), ("ROME", "2")]
    database.push("--table", "totals", "--update-key", "city", "--update-mode", "allowinsert")
    assert database.execute(TOTALS) == [("LIMA", "30"), ("OSLO", "10"), ("ROME", "2")]


def test_one_partition_or_some_columns_of_a_view(database, warehouse):
    database.push("--table", "totals", "--hive-partition-key", "day", "--hive-partition-value", "tue")
    warehouse.run("CREATE VIEW v AS SELECT array(n) AS city, 'x' AS other, n FROM totals")
    database.push("--table", "totals", "--hive-table", "v", "--columns", "n,city", "--where", "n = 2")
    assert sorted(database.execute(TOTALS)) == [("LIMA", "30"), ("OSLO", "1"), ("ROME", "2"), ("[2]", "2")]
    assert database.execute("SELECT day FROM totals WHERE n = 30") == [("tue",)]
    assert 'no column "other"' in database.push("--table", "totals", "--hive-table", "v", check=False).stderr


def test_a_late_failure_rolls_everything_back(database, warehouse, tmp_path):
    (tmp_path / "rows").write_text("".join(f"c{i}\x01{i}\n" for i in range(2000)) + "OSLO\x011\n")
    warehouse.run(f"CREATE TABLE many (city STRING, n INT); LOAD DATA LOCAL INPATH '{tmp_path}/rows' INTO TABLE many")
    assert "rolled back" in database.push("--table", "totals", "--hive-table", "many", check=False).stderr
    assert database.execute(TOTALS) == [("OSLO", "1"), ("ROME", "2")]
    database.push("--table", "totals", "--hive-table", "many", "--where", "city <> 'OSLO'")
    assert database.execute("SELECT count(*) FROM totals") == [("2002",)]
