import pytest
from harness import HIVEFS, run

SALES = "(id INT, item STRING, price DOUBLE, sold DATE)"
TABS = r"ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t'"


class Loads:
    """Creates a table `t` and loads files into it with LOAD DATA."""

    def __init__(self, warehouse, folder):
        self.warehouse = warehouse
        self.folder = folder

    def script(self, content, table=f"{SALES} {TABS}", name="in.csv", target="t", before=""):
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return f"{before} CREATE TABLE IF NOT EXISTS t {table}; LOAD DATA LOCAL INPATH '{path}' INTO TABLE {target};"

    def rows(self, content, query="SELECT * FROM t", **options):
        return self.warehouse.rows(self.script(content, **options) + query)

    def notices(self, content, **options):
        return run(HIVEFS, "sql", "-w", self.warehouse.path, "-e", self.script(content, **options)).stderr

    def refusal(self, content, **options):
        message = self.warehouse.error(self.script(content, **options))
        assert self.warehouse.rows("SELECT count(*) FROM t") == [("0",)]
        return message

    def stored(self, name="in.csv"):
        return (self.warehouse.path / "t" / name).read_bytes()


@pytest.fixture
def loads(warehouse, tmp_path):
    return Loads(warehouse, tmp_path)
