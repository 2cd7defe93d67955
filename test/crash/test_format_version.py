"""Warehouses that earlier builds wrote, which every later one must open. Never replace an archive: add one.

format-1.tar.gz holds what format-1.hql made, and then one file that was copied in through a mount. It was packed while
that mount was still up, so it also has steps to take again and an owner to clear up after.
"""

import tarfile
from pathlib import Path

import pytest
from harness import HIVEFS, run


@pytest.fixture
def format_1(warehouse):
    with tarfile.open(Path(__file__).with_name("format-1.tar.gz")) as archive:
        archive.extractall(warehouse.path)
    return warehouse


def test_format_1_can_be_read(format_1):
    assert format_1.rows("SELECT * FROM shop.sales ORDER BY id") == [
        ("2", "[1.5]", "a/b"),
        ("3", "[3]", "OSLO"),
        ("4", "[2.25]", "OSLO"),
    ]
    assert format_1.rows("SELECT id FROM shop.sales FOR SYSTEM_VERSION AS OF 2 ORDER BY id") == [("1",), ("2",)]
    assert format_1.rows("SELECT * FROM shop.total; SELECT * FROM notes; SELECT * FROM cells") == [
        ("9",),
        ("x,y", "2"),
        ("k", "v"),
    ]
    definition = format_1.run("SHOW CREATE TABLE packed").stdout
    assert [part for part in ("SequenceFile", "INTO 2 BUCKETS", "DESC", "the key") if part not in definition] == []
    assert format_1.rows("SELECT sum(id) FROM packed") == [("3",)]
    run(HIVEFS, "fsck", "-w", format_1.path)


def test_format_1_can_be_changed(format_1):
    assert format_1.rows("UNDROP TABLE dropped; SELECT * FROM dropped") == [("gone",)]
    assert format_1.rows("ALTER TABLE notes EXECUTE ROLLBACK(2); SELECT * FROM notes") == [("first", "1")]
    format_1.run("DROP DATABASE shop CASCADE")
    run(HIVEFS, "fsck", "-w", format_1.path)
