"""Everyday programs, pointed at the mount."""

import os
import shutil

import pytest
from harness import TESTS

FIXTURES = TESTS / "formats" / "fixtures"
VIM = "vim -N -u NONE -es -c 'set backupskip='"  # which would otherwise leave out backups under /tmp
FORMATS = ["TEXTFILE", "SEQUENCEFILE"]


@pytest.fixture
def exports(wh):
    wh.file("exports/city=OSLO/day=1/a.tsv", 1, 2)
    wh.file("exports/city=OSLO/day=2/b.tsv", 3).chmod(0o640)
    wh.file("exports/city=LIMA/day=1/a.tsv", 4)
    (wh.home / "exports/city=LIMA/day=1/_SUCCESS").touch()
    wh.shell("find exports -exec touch -d '2020-02-03 04:05:06' {} +")


@pytest.mark.parametrize("stored", FORMATS)
@pytest.mark.parametrize(
    "command",
    [
        "cp -a exports/. wh/t/",
        "rsync -a exports/ wh/t/",
        "rsync -a --inplace exports/ wh/t/",
        "tar c -C exports . | tar x -C wh/t",
    ],
)
def test_trees_load_with_their_modes_and_times(wh, exports, command, stored):
    wh.create(keys="city STRING, day INT", stored=stored)
    describe = "find . -printf '%p %y %m %T@\\n' | sort; grep -r item . | sort"
    for _ in range(2):
        wh.shell(command)
        assert wh.ids() == [1, 2, 3, 4]
        assert wh.out(f"cd wh/t; {describe}") == wh.out(f"cd exports; {describe}")
    assert wh.out("rsync -ai exports/ wh/t/") == ""


def test_cp_r_mv_and_rm_r(wh, exports):
    wh.create(keys="city STRING, day INT")
    wh.shell("cp -r exports/city=OSLO wh/t/ && mv exports/city=LIMA wh/t/")
    assert wh.ids() == [1, 2, 3, 4] and os.listdir(wh.home / "exports") == ["city=OSLO"]
    assert wh.out("cp -r wh/t copy && cat $(find copy -type f) | awk '{ sum += $1 } END { print sum }'") == "10\n"
    assert wh.out("du -sb wh/t/city=OSLO") == "24\twh/t/city=OSLO\n"
    wh.shell("rm -r wh/t/city=OSLO/day=2")
    assert wh.query("SHOW PARTITIONS t") == [("city=LIMA/day=1",), ("city=OSLO/day=1",)]
    wh.shell("rm -r wh/t")
    assert wh.names() == [".help", ".query"]
    wh.query("UNDROP TABLE t")
    assert wh.ids() == [1, 2, 4]


@pytest.mark.parametrize("stored", FORMATS)
def test_edits_make_new_versions(wh, stored):
    wh.create(stored=stored)
    wh.file("wh/t/a", 3, 1, 2)
    steps = [
        ("sort -o wh/t/a wh/t/a", [1, 2, 3]),
        ("sed -i 2d wh/t/a", [1, 3]),
        (r"printf '4\tx\n' >> wh/t/a", [1, 3, 4]),
        (r"printf '5\tx\n' | tee -a wh/t/a", [1, 3, 4, 5]),
        (f"{VIM} -c 'set backup' -c '1s/^1/6/' -c wq wh/t/a", [6, 3, 4, 5]),
        ("sed -i.bak 1d wh/t/a", [3, 4, 5]),
        ("printf 7 | dd of=wh/t/a conv=notrunc", [7, 4, 5]),
        ("truncate -s 12 wh/t/a", [7, 4]),
        ("touch wh/t/a", [7, 4]),
        (": > wh/t/a", []),
        ("mv wh/t/a.bak wh/t/a", [6, 3, 4, 5]),
    ]
    for command, ids in steps:
        wh.shell(command)
        assert [int(line.split("\t")[0]) for line in (wh / "t/a").read_text().splitlines()] == ids, command
        assert wh.ids() == sorted(ids), command
    assert wh.names("t") == ["a", "a~"]
    assert "line 1" in wh.refused("sed -i '1s/$/\\textra/' wh/t/a")
    assert wh.ids() == [3, 4, 5, 6]


def test_vim_saves_in_one_commit(wh):
    wh.create()
    wh.file("wh/t/a", 1, 2)
    wh.shell(f"{VIM} -c 2d -c wq wh/t/a")
    assert [line.split("\t")[3] for line in (wh / "t/.history").read_text().splitlines()] == ["0", "2", "1"]
    assert wh.names("t") == ["a"]


def test_an_edit_that_would_lose_keys_is_refused(wh):
    keyed = FIXTURES / "key-long-record-default.seq"
    wh.query("CREATE TABLE t (a STRING, b STRING, c STRING, d STRING, e STRING) STORED AS SEQUENCEFILE")
    shutil.copy(keyed, wh / "t/a")
    for edit in ["sed -i 1d wh/t/a", "sort -o wh/t/a wh/t/a", f"{VIM} -c 1d -c w -c cq wh/t/a", "mv wh/t/a wh/t/a.bak"]:
        assert "keys" in wh.refused(edit), edit
        assert (wh.warehouse.path / "t/a").read_bytes() == keyed.read_bytes()
    wh.shell("echo v,w,x,y,z > new; cp new wh/t/a")
    assert wh.query("SELECT * FROM t") == [tuple("vwxyz")]


@pytest.mark.parametrize(
    "command",
    ["cp -p a.gz wh/t/", "install -m 640 a.gz wh/t/", "rsync -a a.gz wh/t/", "rsync -a --inplace a.gz wh/t/"],
)
def test_a_compressed_file_shows_without_its_suffix(wh, command):
    wh.create()
    wh.file("a", 1, 2).chmod(0o640)
    wh.shell(f"gzip a && {command} && {command}")
    assert wh.out("cd wh/t; stat -c '%n %s %a' *; cat a; test ! -e a.gz") == "a 16 640\n1\titem1\n2\titem2\n"


def test_python_can_finish_copying_a_file_whose_name_changes(wh):
    wh.create()
    wh.file("a", 1)
    wh.shell("gzip a; touch -d @1000 a.gz")
    for _ in range(2):
        shutil.copy2(wh.home / "a.gz", wh / "t")
    assert not (wh / "t/a.gz").exists() and (wh / "t/a").stat().st_mtime == 1000


def test_flock_excludes_across_versions(wh):
    wh.create(columns="id INT")
    (wh / "t/count").write_text("0\n")
    step = "flock wh/t/count sh -c 'n=$(cat wh/t/count); echo $((n + 1)) > wh/t/count'"
    wh.shell(f"for job in 1 2 3; do (for i in 1 2 3 4; do {step}; done) & done; wait")
    assert wh.ids() == [12]
    assert wh.out("flock wh/t/_lock flock -n wh/t/_lock true; echo $?; flock -n wh/t/_lock true; echo $?") == "1\n0\n"


def test_compressing_a_file_where_it_lies_loses_nothing(wh):
    wh.create()
    wh.file("wh/t/a", 1, 2)
    for command in ["gzip wh/t/a", "bzip2 wh/t/a", "gzip -c wh/t/a > wh/t/a.gz && rm wh/t/a"]:
        assert "made from" in wh.refused(command)
    wh.shell("mv wh/t/a wh/t/a.gz")
    assert wh.names("t") == ["a"] and wh.ids() == [1, 2]


def test_tar_takes_the_whole_mount_with_each_row_once(wh):
    wh.create(stored="SEQUENCEFILE")
    wh.file("wh/t/a", 1, 2)
    assert wh.out("tar cf all.tar wh && tar xOf all.tar wh/t") == "1\titem1\n2\titem2\n"
