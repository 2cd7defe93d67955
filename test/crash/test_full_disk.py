"""A warehouse on a tmpfs of a few megabytes."""

import errno
import os

import pytest
from harness import HIVEFS, Mount, Warehouse, run

MEGABYTE = (b"x" * 1023 + b"\n") * 1024


@pytest.fixture
def small(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    sudo = [] if os.geteuid() == 0 else ["sudo", "-n"]
    options = f"size=8m,uid={os.geteuid()}"
    if run("env", *sudo, "mount", "-t", "tmpfs", "-o", options, "small", disk, check=False).returncode:
        pytest.skip("a tmpfs cannot be mounted")
    try:
        mount = Mount(Warehouse(disk / "warehouse"), tmp_path / "wh")
        mount.mount()
        try:
            mount.query("CREATE TABLE t (v STRING); CREATE TABLE u (v STRING) PARTITIONED BY (p INT)")
            (mount / "t/old").write_bytes(MEGABYTE * 2)
            yield mount
            run(HIVEFS, "fsck", "-w", mount.path)
        finally:
            mount.unmount()
    finally:
        run(*sudo, "umount", "--lazy", disk)


def fill(mount):
    with open(mount.warehouse.path.with_name("filler"), "ab", buffering=0) as filler, pytest.raises(OSError):
        while True:
            filler.write(MEGABYTE)


def test_a_writer_gets_enospc_and_old_data_stays(small):
    for mode in "wb", "ab":
        with pytest.raises(OSError) as failure, open(small / "t/old", mode) as file:
            file.write(MEGABYTE * 9)
        assert failure.value.errno == errno.ENOSPC
    assert "No space left" in small.warehouse.error("INSERT OVERWRITE TABLE t SELECT repeat(v, 4) FROM t")
    assert (small / "t/old").read_bytes() == MEGABYTE * 2
    (small / "t/new").write_bytes(MEGABYTE * 4)


@pytest.mark.parametrize("command", ["rm $WH/t/old", f"{HIVEFS} sql -w $WH -e 'DROP TABLE t'"], ids=["rm", "drop"])
def test_removing_frees_space_when_there_is_none(small, command):
    small.query("INSERT INTO u PARTITION (p) SELECT 'kept', pos FROM (SELECT posexplode(split(space(99), ' '))) s")
    fill(small)
    assert "No space left" in small.warehouse.error("INSERT INTO u PARTITION (p=1000) VALUES ('x')")
    assert small.warehouse.rows("SELECT count(*) FROM u") == [("100",)]
    fill(small)
    small.shell(command)
    (small / "u/p=1/new").write_bytes(MEGABYTE)


def test_the_oldest_history_makes_way_for_new_data(small):
    for letter in b"abcdef":
        (small / "t/old").write_bytes(MEGABYTE.replace(b"x", bytes([letter])) * 2)
    assert small.query("SELECT DISTINCT substr(v, 1, 1) FROM t FOR SYSTEM_VERSION AS OF 7") == [("e",)]
    assert "no version 2" in small.warehouse.error("SELECT * FROM t FOR SYSTEM_VERSION AS OF 2")
    assert "the disk is short" in (small / ".log").read_text()
