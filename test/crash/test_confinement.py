"""No name, value or symbolic link leads outside a table's directory."""

import os

import pytest
from crash.faults import files_below


@pytest.fixture
def outside(tmp_path):
    directory = tmp_path / "outside"
    directory.mkdir()
    (directory / "private").write_text("private\n")
    yield directory
    assert os.listdir(directory) == ["private"] and (directory / "private").read_text() == "private\n"


@pytest.mark.parametrize(
    "statement", ["CREATE TABLE `../outside` (v INT)", "CREATE DATABASE `../x`", "CREATE TABLE `a/b` (v INT)"]
)
def test_a_name_is_no_path(warehouse, outside, statement):
    warehouse.error(statement)
    assert os.listdir(warehouse.path) == [".hivefs"]


def test_a_partition_value_is_no_path(warehouse, outside):
    values = ["..", "../../outside", str(outside), "."]
    rows = ", ".join(f"('v', '{value}')" for value in values)
    warehouse.run(f"CREATE TABLE t (v STRING) PARTITIONED BY (p STRING); INSERT INTO t VALUES {rows}")
    assert sorted(warehouse.rows("SELECT p FROM t")) == sorted((value,) for value in values)
    assert [path.parent.parent.name for path in files_below(warehouse.path / "t")] == ["t"] * 4


@pytest.mark.parametrize("kind", ["", "EXTERNAL"])
def test_a_link_in_place_of_a_partition_is_refused(warehouse, outside, kind):
    warehouse.run(f"CREATE {kind} TABLE t (v STRING) PARTITIONED BY (p INT)")
    (warehouse.path / "t/p=1").symlink_to(outside)
    for statement in (
        "MSCK REPAIR TABLE t",
        "ALTER TABLE t ADD PARTITION (p=1)",
        "INSERT OVERWRITE TABLE t VALUES ('v', 1)",
    ):
        assert "symbolic link" in warehouse.error(statement)
    warehouse.run("DROP TABLE t PURGE")


def test_a_link_in_place_of_a_file_is_never_read(warehouse, outside):
    warehouse.run("CREATE EXTERNAL TABLE e (v STRING); CREATE TABLE m (v STRING)")
    for table, statement in ("e", "SELECT * FROM e"), ("m", "MSCK REPAIR TABLE m"):
        (warehouse.path / table / "link").symlink_to(outside / "private")
        assert "symbolic link" in warehouse.error(statement)
        assert warehouse.rows(f"INSERT OVERWRITE TABLE {table} VALUES ('own'); SELECT * FROM {table}") == [("own",)]


@pytest.mark.parametrize("location", ["", "/..", "/.hivefs/objects"])
def test_a_location_may_not_take_in_the_catalog(warehouse, location):
    assert "cannot be a location" in warehouse.error(
        f"CREATE EXTERNAL TABLE t (v INT) LOCATION '{warehouse.path}{location}'"
    )


def test_a_managed_table_cannot_take_over_an_external_tables_directory(warehouse):
    warehouse.run("CREATE EXTERNAL TABLE t (v INT); INSERT INTO t VALUES (1); ALTER TABLE t RENAME TO old")
    assert "keeps its files there" in warehouse.error("CREATE TABLE t (v INT)")
    assert warehouse.rows("SELECT * FROM old") == [("1",)]
