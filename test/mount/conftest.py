import os
import signal
import time
from contextlib import contextmanager
from pathlib import Path
from subprocess import Popen

import pytest
from harness import Mount

TABS = r"ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t'"


class Desk(Mount):
    """A mount, with the folder above it as the place where the user works."""

    @property
    def home(self):
        return self.path.parent

    def create(self, name="t", keys="", stored="TEXTFILE", columns="id INT, item STRING"):
        partitioned = f"PARTITIONED BY ({keys})" if keys else ""
        self.query(f"CREATE TABLE {name} ({columns}) {partitioned} {TABS} STORED AS {stored}")

    def file(self, name, *ids):
        """Writes rows for the usual table to a path relative to home."""
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(f"{number}\titem{number}\n" for number in ids))
        return path

    def ids(self, table="t"):
        """What another process finds in the table, without going through the mount."""
        return sorted(int(row[0]) for row in self.warehouse.rows(f"SELECT id FROM {table}"))

    def out(self, script, shell="bash"):
        return self.shell(script, shell).stdout

    def refused(self, script, shell="bash"):
        """The reason in .error for a command that must fail."""
        assert self.shell(script, shell, check=False).returncode != 0, f"succeeded: {script}"
        return (self / ".error").read_text()

    def names(self, path=""):
        return sorted(os.listdir(self / path))

    @contextmanager
    def background(self, *command, **options):
        # A suite that was itself started in the background ignores SIGINT.
        with Popen(
            ["env", "--default-signal=INT", *command], cwd=self.home, start_new_session=True, **options
        ) as process:
            try:
                yield process
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)

    def wait_for(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, "waited in vain"
            time.sleep(0.01)

    def wait_for_log(self, text):
        self.wait_for(lambda: text in (self / ".log").read_text())

    def gated(self, gate):
        """A query that touches GATE.in, then gives one row, 1, once GATE exists."""
        script = self.home / "gate.sh"
        if not script.exists():
            script.write_text('touch "$1.in"; until [ -e "$1" ]; do sleep 0.05; done; cat\n')
        return f"SELECT TRANSFORM(one) USING 'sh {script} {self.home / gate}' AS (one INT) FROM (SELECT 1 AS one) s"

    def daemon(self):
        wanted = f"mount\0{self.warehouse.path}\0{self.path}\0".encode()
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if wanted in (process / "cmdline").read_bytes():
                    return int(process.name)
            except OSError:
                continue
        return None


@pytest.fixture(autouse=True)
def no_sanitizer_reports(tmp_path_factory, monkeypatch):
    """The daemon has no standard error, so its reports go to files."""
    reports = tmp_path_factory.mktemp("reports")
    reports.chmod(0o777)
    for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"):
        monkeypatch.setenv(name, f"{os.environ.get(name, '')}:log_path={reports}/report")
    yield
    assert not [report.read_text() for report in reports.iterdir()]


@pytest.fixture
def wh(no_sanitizer_reports, mount):
    return Desk(mount.warehouse, mount.path)


@pytest.fixture
def down(warehouse, tmp_path):
    """A desk that the test mounts itself."""
    if not os.access("/dev/fuse", os.R_OK | os.W_OK):
        pytest.skip("/dev/fuse is not available")
    desk = Desk(warehouse, tmp_path / "wh")
    yield desk
    if f" {desk.path} " in Path("/proc/self/mounts").read_text():
        desk.unmount()
