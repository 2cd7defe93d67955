"""`hivefs cat` on files that Hadoop and Hive wrote; fixtures/cases.tsv says what each is."""

import bz2
import gzip
import re
import subprocess
import zlib

import pytest
from harness import HIVEFS, TESTS, run

FIXTURES = TESTS / "formats" / "fixtures"
CASES = [line.split("\t")[:2] for line in (FIXTURES / "cases.tsv").read_text().splitlines()[1:]]


def cat(*arguments, **options):
    return subprocess.run([HIVEFS, "cat", *arguments], stdout=subprocess.PIPE, check=True, **options).stdout


@pytest.mark.parametrize(("name", "expected"), [case for case in CASES if case[1] != "error"])
def test_sound_file_gives_its_text(name, expected):
    assert cat(FIXTURES / name) == (FIXTURES / expected).read_bytes()


@pytest.mark.parametrize("name", [name for name, expected in CASES if expected == "error"])
def test_damaged_file_is_named_with_the_offset(name):
    done = run(HIVEFS, "cat", FIXTURES / name, check=False)
    cause = {"cut": "cut short", "sync": "sync mark", "codec": "NoSuchCodec", "version": "version 7"}
    assert done.returncode == 1
    assert re.search(rf'{name}" at byte \d+: .*{cause[name.split(".")[0].split("-")[1]]}', done.stderr)


def test_keys_print_as_hadoop_prints_them():
    assert cat("--keys", FIXTURES / "key-long-record-default.seq").startswith(b"-1\t")
    assert cat("--keys", FIXTURES / "key-null-block-lz4.seq").startswith(b"(null)\t")
    values = (FIXTURES / "rows.txt").read_bytes().splitlines(keepends=True)
    assert cat("--keys", FIXTURES / "hive-block-default.seq") == b"".join(b"\t" + value for value in values)


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress])
def test_a_pipe_is_known_by_its_first_bytes(compress):
    assert cat("-", input=compress(b"one\r\n") + compress(b"two")) == b"one\r\ntwo"


def test_files_print_in_turn(tmp_path):
    (tmp_path / "a.deflate").write_bytes(zlib.compress(b"a\n") + zlib.compress(b"b\n"))
    (tmp_path / "plain").write_bytes(b"SEQ\tNAME\n")
    assert cat(tmp_path / "a.deflate", tmp_path / "plain") == b"a\nb\nSEQ\tNAME\n"


def test_misuse_is_explained(tmp_path):
    assert "name a file" in run(HIVEFS, "cat", check=False).stderr
    assert "No such file" in run(HIVEFS, "cat", tmp_path / "missing", check=False).stderr
    assert "Is a directory" in run(HIVEFS, "cat", tmp_path, check=False).stderr
