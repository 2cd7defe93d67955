import itertools
import shutil
import subprocess

import pytest
from harness import PEERS

HANDLER = "STORED BY 'org.apache.hadoop.hive.hbase.HBaseStorageHandler'"
OPENED_PACKAGES = ["java.nio", "sun.nio.ch", "java.lang", "jdk.internal.misc"]
numbers = itertools.count()


class HBase:
    """A real HBase, seen through its own client."""

    def __init__(self, process):
        self.process = process
        self.url = process.stdout.readline().strip()

    def ask(self, *words):
        print(*words, file=self.process.stdin, flush=True)
        lines = list(itertools.takewhile(lambda line: line != ".\n", self.process.stdout))
        assert self.process.poll() is None, "HBase has stopped"
        return [line[:-1].split(" ") for line in lines]

    def cells(self, table):
        """Every version of every cell, as (row, b"family:qualifier", timestamp, value)."""
        return [
            (bytes.fromhex(row), bytes.fromhex(family) + b":" + bytes.fromhex(name), int(time), bytes.fromhex(value))
            for row, family, name, time, value in self.ask("cells", table)
        ]

    def put(self, table, row, column, value):
        self.ask("put", table, *(part.hex() for part in (row, *column.split(b":"), value)))


@pytest.fixture(scope="session")
def hbase(tmp_path_factory):
    peer = PEERS / "hbase"
    if not (peer / "classes").exists() or not shutil.which("java"):
        pytest.skip("HBase is missing: run test/peers/install-hbase")
    folder = tmp_path_factory.mktemp("hbase")
    command = ["java", "-Xmx1g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", f"{peer}/classes:{peer}/jars/*"]
    command += [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in OPENED_PACKAGES]
    with (
        open(folder / "log", "w") as log,
        subprocess.Popen(
            [*command, "HBasePeer", folder], stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, text=True
        ) as process,
    ):
        server = HBase(process)
        assert server.url.startswith("http://127.0.0.1:"), (folder / "log").read_text()
        yield server


class Store:
    """One HBase table, with a name of its own, in the embedded store or in a real HBase."""

    def __init__(self, hbase=None):
        self.hbase = hbase
        self.url = hbase.url if hbase else None
        self.name = f"table{next(numbers)}"

    def create(self, columns, mapping, properties="", table="TABLE h"):
        setting = f"SET hivefs.hbase.url={self.url};" if self.url else ""
        return f"""{setting} CREATE {table} {columns} {HANDLER}
            WITH SERDEPROPERTIES ("hbase.columns.mapping" = "{mapping}")
            TBLPROPERTIES ("hbase.table.name" = "{self.name}" {properties and ", " + properties});"""

    def check_cells(self, expected):
        """Compares a real HBase's cells with {(row, column): value}. The embedded store has no other reader."""
        if self.hbase:
            assert {(row, column): value for row, column, _, value in self.hbase.cells(self.name)} == expected


@pytest.fixture(params=["embedded", "real"])
def store(request):
    return Store(request.getfixturevalue("hbase") if request.param == "real" else None)


@pytest.fixture
def real_store(hbase):
    return Store(hbase)


@pytest.fixture
def embedded_store():
    return Store()
