import os
import time
from datetime import datetime

import pytest
from crash.faults import files_below
from harness import HIVEFS, run


@pytest.fixture(params=["managed", "external"])
def create(request, tmp_path):
    """The start of CREATE TABLE t, and where it lies."""
    if request.param == "managed":
        return "CREATE TABLE t (v INT) {}"
    return f"CREATE EXTERNAL TABLE t (v INT) {{}} LOCATION '{tmp_path}/elsewhere'"


def values(warehouse, query):
    return sorted(int(value) for (value,) in warehouse.rows(query))


def test_time_travel_and_rollback(warehouse, create):
    warehouse.run(create.format("") + "; INSERT INTO t VALUES (1); INSERT INTO t VALUES (2)")
    between = datetime.now().isoformat(" ")
    warehouse.run("INSERT OVERWRITE TABLE t VALUES (3); ALTER TABLE t ADD COLUMNS (w INT)")
    assert values(warehouse, "SELECT * FROM t FOR SYSTEM_VERSION AS OF 2") == [1]
    assert values(warehouse, f"SELECT * FROM t FOR SYSTEM_TIME AS OF '{between}'") == [1, 2]
    assert values(warehouse, "ALTER TABLE t EXECUTE ROLLBACK(3); SELECT * FROM t") == [1, 2]
    assert warehouse.rows("ALTER TABLE t EXECUTE ROLLBACK(5); SELECT * FROM t") == [("3", "NULL")]
    assert "holds versions 1 to 7" in warehouse.error("ALTER TABLE t EXECUTE ROLLBACK(8)")
    assert "no version that old" in warehouse.error("SELECT * FROM t FOR SYSTEM_TIME AS OF '2001-01-01 00:00:00'")


def test_undrop_undoes_rm_r_but_not_an_earlier_rm(mount, create):
    mount.query(create.format("PARTITIONED BY (p INT, q INT)") + "; INSERT INTO t VALUES (1,1,1), (2,1,2), (3,2,1)")
    mount.shell("rm $WH/t/p=1/q=1/* && rm -r $WH/t")
    assert mount.query("UNDROP TABLE t; SELECT v FROM t ORDER BY v") == [("2",), ("3",)]
    assert len(mount.query("SHOW PARTITIONS t")) == 3


def test_undrop_brings_back_the_database_and_never_replaces_a_table(warehouse):
    warehouse.run("CREATE DATABASE d; CREATE TABLE d.t AS SELECT 1 v; DROP DATABASE d CASCADE")
    assert values(warehouse, "UNDROP TABLE d.t; SELECT * FROM d.t") == [1]
    assert "already exists" in warehouse.error("DROP TABLE d.t; CREATE TABLE d.t AS SELECT 2 v; UNDROP TABLE d.t")
    assert values(warehouse, "ALTER TABLE d.t RENAME TO d.u; UNDROP TABLE d.t; SELECT * FROM d.t") == [1]


def test_purge_leaves_nothing(warehouse):
    warehouse.run("CREATE TABLE t AS SELECT 1 v; INSERT OVERWRITE TABLE t VALUES (2); DROP TABLE t PURGE")
    assert not os.listdir(warehouse.path / ".hivefs/objects")
    assert "no dropped table" in warehouse.error("UNDROP TABLE t")


def test_expired_history_is_collected(warehouse, create, tmp_path):
    warehouse.run(create.format("") + " TBLPROPERTIES ('hivefs.history.days'='0.000001')")
    warehouse.run("INSERT INTO t VALUES (111); INSERT OVERWRITE TABLE t VALUES (2)")
    time.sleep(0.1)
    run(HIVEFS, "fsck", "-w", warehouse.path)
    assert b"111\n" not in [path.read_bytes() for path in files_below(tmp_path)]
    assert "no version 2" in warehouse.error("SELECT * FROM t FOR SYSTEM_VERSION AS OF 2")
    assert "number of days" in warehouse.error("ALTER TABLE t SET TBLPROPERTIES ('hivefs.history.days'='a week')")


def test_files_that_an_overwrite_displaces_from_an_external_table_are_history(warehouse, tmp_path):
    directory = tmp_path / "elsewhere"
    directory.mkdir()
    for name, text in ("theirs", "1\n"), (".theirs.crc", "stale"), ("_SUCCESS", ""):
        (directory / name).write_text(text)
    warehouse.run(f"CREATE EXTERNAL TABLE t (v INT) LOCATION '{directory}'; INSERT OVERWRITE TABLE t VALUES (2)")
    assert sorted(os.listdir(directory)) == [".hivefs", "000000_0", "_SUCCESS"]
    (directory / "later").write_text("3\n")
    assert values(warehouse, "SELECT * FROM t FOR SYSTEM_VERSION AS OF 1") == [1]
    assert values(warehouse, "ALTER TABLE t EXECUTE ROLLBACK(1); SELECT * FROM t") == [1, 3]


def test_a_dead_scripts_temporary_table_is_cleared_away(warehouse):
    script = "CREATE TEMPORARY TABLE t AS SELECT 1 v; SELECT TRANSFORM(v) USING 'kill -9 $PPID' FROM t"
    assert run("sh", "-c", '"$0" sql -w "$1" -e "$2"; echo $?', HIVEFS, warehouse.path, script).stdout == "137\n"
    assert os.listdir(warehouse.path / ".hivefs/objects")
    assert warehouse.rows("SHOW TABLES") == []
    assert not os.listdir(warehouse.path / ".hivefs/objects")
