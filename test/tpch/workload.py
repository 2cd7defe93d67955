"""TPC-H's tables as text files, and its queries, for hivefs and DuckDB alike."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

MONEY = "DECIMAL(15,2)"
SCHEMA = {
    "region": "r_regionkey INT, r_name STRING, r_comment STRING",
    "nation": "n_nationkey INT, n_name STRING, n_regionkey INT, n_comment STRING",
    "supplier": "s_suppkey BIGINT, s_name STRING, s_address STRING, s_nationkey INT, s_phone STRING, "
    f"s_acctbal {MONEY}, s_comment STRING",
    "customer": "c_custkey BIGINT, c_name STRING, c_address STRING, c_nationkey INT, c_phone STRING, "
    f"c_acctbal {MONEY}, c_mktsegment STRING, c_comment STRING",
    "part": "p_partkey BIGINT, p_name STRING, p_mfgr STRING, p_brand STRING, p_type STRING, p_size INT, "
    f"p_container STRING, p_retailprice {MONEY}, p_comment STRING",
    "partsupp": f"ps_partkey BIGINT, ps_suppkey BIGINT, ps_availqty INT, ps_supplycost {MONEY}, ps_comment STRING",
    "orders": f"o_orderkey BIGINT, o_custkey BIGINT, o_orderstatus STRING, o_totalprice {MONEY}, o_orderdate DATE, "
    "o_orderpriority STRING, o_clerk STRING, o_shippriority INT, o_comment STRING",
    "lineitem": f"l_orderkey BIGINT, l_partkey BIGINT, l_suppkey BIGINT, l_linenumber INT, l_quantity {MONEY}, "
    f"l_extendedprice {MONEY}, l_discount {MONEY}, l_tax {MONEY}, l_returnflag STRING, l_linestatus STRING, "
    "l_shipdate DATE, l_commitdate DATE, l_receiptdate DATE, l_shipinstruct STRING, l_shipmode STRING, "
    "l_comment STRING",
}
QUERIES = {
    int(number): sql
    for number, sql in re.findall(r"^-- (\d+):.*\n([^;]+);", Path(__file__).with_name("queries.sql").read_text(), re.M)
}
GENERATOR = shutil.which("tpchgen-cli", path=Path(sys.executable).parent) or shutil.which("tpchgen-cli")


def generate(folder: Path, scale: float) -> None:
    """Writes folder/TABLE/rows.txt, with no separator after the last field."""
    assert GENERATOR
    subprocess.run([GENERATOR, f"--scale-factor={scale}", f"--output-dir={folder}"], check=True, capture_output=True)
    for table in SCHEMA:
        (folder / table).mkdir()
        with (folder / f"{table}.tbl").open("rb") as made, (folder / table / "rows.txt").open("wb") as rows:
            while lines := made.read(1 << 22) + made.readline():
                rows.write(lines.replace(b"|\n", b"\n"))
        (folder / f"{table}.tbl").unlink()


def hive_script(folder: Path, external: bool = False) -> str:
    """Creates the tables. External ones read the files where they are, and so have no row counts."""
    statements = []
    for table, columns in SCHEMA.items():
        create = f"TABLE {table} ({columns}) ROW FORMAT DELIMITED FIELDS TERMINATED BY '|'"
        if external:
            statements.append(f"CREATE EXTERNAL {create} LOCATION '{folder / table}';")
        else:
            statements.append(f"CREATE {create}; LOAD DATA LOCAL INPATH '{folder / table}' INTO TABLE {table};")
    return "\n".join(statements)


def duckdb_script(folder: Path) -> str:
    """Creates a view of each file, with the schema given."""
    views = []
    for table, columns in SCHEMA.items():
        types = dict(column.split() for column in columns.split(", "))
        options = f"delim = '|', quote = '', escape = '', header = false, auto_detect = false, columns = {types}"
        views.append(f"CREATE VIEW {table} AS FROM read_csv('{folder / table}/rows.txt', {options});")
    return "\n".join(views)
