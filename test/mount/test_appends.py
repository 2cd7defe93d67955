"""What becomes of the lines that are appended to a file."""

import gzip
import os
import select
import signal
import subprocess

import pytest


@pytest.fixture
def log(wh):
    """A descriptor that appends to a file of a table of numbers."""
    wh.create(columns="id INT")
    descriptor = os.open(wh / "t/log", os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    yield descriptor
    os.close(descriptor)


@pytest.mark.parametrize("shell", ["bash", "dash", "zsh"])
@pytest.mark.parametrize("end", ["exit 1", "exit 130", "kill -9 $$"])
def test_lines_survive_however_the_job_ends(wh, shell, end):
    wh.create(columns="id INT")
    wh.shell(f"! {shell} -c 'exec >> wh/t/log; echo 1; /bin/echo 2; echo 3; {end}'")
    assert wh.ids() == [1, 2, 3]


def test_a_killed_writers_unfinished_line_is_set_aside(wh):
    wh.create(columns="id INT")
    with wh.background("sh", "-c", "exec cat >> wh/t/log", stdin=subprocess.PIPE) as writer:
        writer.stdin.write(b"1\n2\n34")
        writer.stdin.flush()
        wh.wait_for_log("loading: t/log, 6 bytes")
        writer.send_signal(signal.SIGTERM)
        writer.wait(60)
    assert wh.ids() == [1, 2] and (wh / "t/log.partial").read_text() == "34"


def test_fsync_and_quiet_commit_whole_lines(wh, log):
    os.write(log, b"1\n2")
    os.fsync(log)
    assert (wh.warehouse.path / "t/log").read_text() == "1\n"
    os.write(log, b"3\n4")
    wh.wait_for(lambda: (wh / "t/log").read_text() == "1\n23\n")


def test_a_logger_that_is_never_quiet_is_committed(wh, log):
    wh.wait_for(lambda: os.write(log, b"1\n") and (wh.warehouse.path / "t/log").exists())


def test_a_bad_line_costs_a_logger_no_good_ones(wh, log):
    os.write(log, b"1\n")
    with pytest.raises(OSError):
        os.write(log, b"bad\n")
    for number in range(2, 60):
        os.write(log, b"5" if number == 40 else b"x\n" if number == 41 else b"%d\n" % number)
    with pytest.raises(OSError):
        os.fsync(log)
    assert wh.ids() == [number for number in range(1, 60) if number not in (40, 41)]
    assert (wh / "t/log.rej").read_text() == "5x\n"


def test_a_refused_copy_is_appended_not_at_all(wh):
    wh.create(columns="id INT")
    assert "a.rej" in wh.refused("echo 1 > wh/t/a; { seq 200000; echo bad; } > big; cat big >> wh/t/a")
    assert wh.ids() == [1] and (wh / "t/a.rej").read_bytes() == (wh.home / "big").read_bytes()


def test_the_cause_of_a_refused_write_outlasts_the_commit_of_earlier_lines(wh):
    wh.create(columns="id INT")
    assert '"bad"' in wh.refused("echo 1 > wh/t/a; echo 2 > good; echo bad > bad; cat good bad >> wh/t/a")
    assert wh.ids() == [1, 2]


def test_a_quoted_field_may_wait_for_its_end(wh):
    wh.query("CREATE TABLE t (id INT, item STRING) STORED AS SEQUENCEFILE")
    with open(wh / "t/a.csv", "ab", buffering=0) as file:
        file.write(b'id,item\n1,"two\n')
        os.fsync(file.fileno())
        file.write(b'lines"\n')
    assert wh.query("SELECT id, length(item) FROM t") == [("1", "9")]


def test_compressed_data_is_not_cut_at_its_newlines(wh):
    wh.create(columns="id INT")
    packed = gzip.compress(b"1\n2\n", 0)
    with open(wh / "t/a", "ab", buffering=0) as file:
        file.write(packed[:18])
        os.fsync(file.fileno())
        file.write(packed[18:])
    assert wh.ids() == [1, 2]


def test_a_logger_follows_its_file_through_rotation(wh, log):
    os.write(log, b"1\n")
    os.fsync(log)
    wh.shell("mv wh/t/log wh/t/log.1; echo 3 >> wh/t/log; mv wh/t wh/u")
    os.write(log, b"2\n")
    os.fsync(log)
    assert wh.out("cd wh/u; grep . *") == "log:3\nlog.1:1\nlog.1:2\n"
    wh.shell("cd wh/u; cp log.1 log.2; truncate -s 0 log.1")
    os.write(log, b"4\n")
    os.fsync(log)
    assert wh.ids("u") == [1, 2, 3, 4]


def test_an_appender_can_read_and_truncate(wh):
    wh.create(columns="id INT")
    with open(wh / "t/a", "a+") as file:
        file.write("1\n2\n3")
        file.seek(0)
        assert file.read() == "1\n2\n3"
        file.truncate(2)
        file.write("4\n")
    assert wh.ids() == [1, 4]


def test_stopping_the_daemon_commits_appends_and_keeps_drafts(down):
    down.mount()
    down.create(columns="id INT")
    descriptors = [
        os.open(down / f"t/{name}", os.O_WRONLY | os.O_CREAT | flags) for name, flags in [("a", os.O_APPEND), ("b", 0)]
    ]
    for descriptor in descriptors:
        os.write(descriptor, b"1\n")
    os.kill(down.daemon(), signal.SIGTERM)
    down.wait_for(lambda: down.daemon() is None)
    for descriptor in descriptors:
        with pytest.raises(OSError):
            os.close(descriptor)
    down.mount()
    assert down.ids() == [1] and down.names("t") == ["a", "b.partial"]


@pytest.mark.parametrize("clauses", ["", "STORED AS SEQUENCEFILE", "LOCATION '{home}/outside'"])
def test_tail_follows_appends_but_not_a_replacement(wh, clauses):
    wh.query(f"CREATE TABLE t (id INT) {clauses.format(home=wh.home)}")
    wh.shell("echo 1 > wh/t/a")
    with (
        open(wh / "t/a", "rb", buffering=0) as reader,
        wh.background("tail", "-f", "-s", "0.05", "wh/t/a", stdout=subprocess.PIPE) as tail,
    ):
        for number in (1, 2, 3):
            assert tail.stdout.readline() == b"%d\n" % number
            wh.shell(f"echo {number + 1} >> wh/t/a")
        wh.wait_for(lambda: os.fstat(reader.fileno()).st_size == 8)
        wh.shell("seq 11 20 > wh/t/a")
        assert reader.readall() == b"1\n2\n3\n4\n"


def test_tail_by_name_follows_rotation_and_replacement(wh):
    wh.create(columns="id INT")
    wh.shell("echo 1 > wh/t/a")
    with wh.background("tail", "-F", "-s", "0.02", "wh/t/a", stdout=subprocess.PIPE) as tail:
        steps = [
            "echo 2 >> a",
            "mv a a.1; echo 3 >> a",
            "echo 4 >> a",
            "echo 5 > a",
            "sed -i s/5/6/ a",
            "rm a; echo 7 > a",
        ]
        for number, step in enumerate(steps, 1):
            assert select.select([tail.stdout], [], [], 60)[0] and tail.stdout.readline() == b"%d\n" % number
            wh.shell(f"cd wh/t; {step}")
        assert select.select([tail.stdout], [], [], 60)[0] and tail.stdout.readline() == b"7\n"
