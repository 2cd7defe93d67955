"""written-by-hive/ is a warehouse directory as Hive 2.3.9 left it, checksums and a union's subdirectories included."""

import os
import shutil
from pathlib import Path

import pytest
from crash.faults import files_below
from harness import HIVEFS, run

DEFINITIONS = """
    CREATE DATABASE shop;
    CREATE {0} TABLE shop.sales (id INT, item STRING) PARTITIONED BY (city STRING, day INT);
    CREATE {0} TABLE packed (id INT, item STRING) STORED AS SEQUENCEFILE;
    CREATE {0} TABLE deflated (id INT, item STRING);
    CREATE {0} TABLE joined (id INT, item STRING);
    MSCK REPAIR TABLE shop.sales; MSCK REPAIR TABLE shop.sales; MSCK REPAIR TABLE joined
"""


def identify(paths):
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns, path.read_bytes()) for path in paths}


@pytest.fixture
def originals(warehouse):
    shutil.copytree(Path(__file__).with_name("written-by-hive"), warehouse.path)
    (warehouse.path / "shop.db/sales/_SUCCESS").touch()
    return identify(files_below(warehouse.path))


@pytest.mark.parametrize("kind", ["", "EXTERNAL"])
def test_hives_tree_is_adopted_in_place(warehouse, originals, kind):
    warehouse.run(DEFINITIONS.format(kind))
    assert warehouse.rows("SELECT item, city, day FROM shop.sales ORDER BY id") == [
        ("tea", "a/b", "1"),
        ("jam", "New York", "1"),
        ("egg", "__HIVE_DEFAULT_PARTITION__", "2"),
        ("oat", "a/b", "1"),
    ]
    script = "SELECT item FROM packed; SELECT item FROM deflated; SELECT item FROM joined ORDER BY id"
    assert warehouse.rows(script) == [("rye",), ("fig",), ("rye",), ("fig",)]
    run(HIVEFS, "fsck", "-w", warehouse.path, "--repair")
    assert identify(originals) == originals

    warehouse.run("INSERT OVERWRITE TABLE deflated VALUES (7, 'new'); INSERT OVERWRITE TABLE joined VALUES (8, 'new')")
    for table in "deflated", "joined":
        assert files_below(warehouse.path / table) == [warehouse.path / table / "000000_0"]
    assert warehouse.rows("ALTER TABLE joined EXECUTE ROLLBACK(1); SELECT sum(id) FROM joined") == [("11",)]


def test_what_was_never_adopted_is_set_aside_and_not_deleted(warehouse, originals):
    warehouse.run("""
        CREATE DATABASE shop; CREATE TABLE shop.sales (id INT, item STRING) PARTITIONED BY (city STRING, day INT);
        INSERT OVERWRITE TABLE shop.sales VALUES (9, 'new', 'New York', 1)""")
    assert warehouse.rows("SELECT id FROM shop.sales") == [("9",)]
    warehouse.run("DROP DATABASE shop CASCADE")
    assert "shop.db" not in os.listdir(warehouse.path)
    kept = set(identify(files_below(warehouse.path)).values())
    assert [path for path, identity in originals.items() if identity not in kept and path.suffix != ".crc"] == []


def test_other_spellings_are_adopted_and_other_directories_refused(warehouse):
    for directory in "P=1", "p=a%2fb", "p=2", "_temporary", "empty":
        (warehouse.path / "t" / directory).mkdir(parents=True)
        (warehouse.path / "t" / directory / ("_f" if directory == "empty" else "f")).write_text("x\n")
    warehouse.run("CREATE TABLE t (v STRING) PARTITIONED BY (p STRING); MSCK REPAIR TABLE t; ALTER TABLE t RENAME TO u")
    assert warehouse.rows("SELECT p FROM u ORDER BY p") == [("1",), ("2",), ("a/b",)]
    (warehouse.path / "u/empty/f").write_text("x\n")
    assert 'expected "p=VALUE"' in warehouse.error("MSCK REPAIR TABLE u")


def test_discovery_shows_new_directories_at_once(warehouse):
    warehouse.run("CREATE EXTERNAL TABLE t (v INT) PARTITIONED BY (p INT) TBLPROPERTIES ('discover.partitions'='true')")
    (warehouse.path / "t/p=1").mkdir()
    (warehouse.path / "t/p=1/f").write_text("1\n")
    assert warehouse.rows("INSERT INTO t VALUES (2, 1); SELECT p, sum(v) FROM t GROUP BY p") == [("1", "3")]
    (warehouse.path / "t/P=2").mkdir()
    (warehouse.path / "t/P=2/f").write_text("4\n")
    assert warehouse.rows("INSERT INTO t VALUES (5, 2); SELECT sum(v) FROM t WHERE p = 2") == [("9",)]
    assert sorted(os.listdir(warehouse.path / "t")) == ["P=2", "p=1"]
