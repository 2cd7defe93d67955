"""TPC-H gives DuckDB's answers. HIVEFS_TPCH_SCALE sets the size."""

import os

import pytest
from harness import Warehouse
from sql.answers import same_rows
from tpch import workload

duckdb = pytest.importorskip("duckdb")


@pytest.fixture(scope="module")
def engines(tmp_path_factory):
    if not workload.GENERATOR:
        pytest.skip("tpchgen-cli is not installed")
    folder = tmp_path_factory.mktemp("tpch")
    workload.generate(folder, float(os.environ.get("HIVEFS_TPCH_SCALE", "0.02")))
    warehouse = Warehouse(folder / "warehouse")
    warehouse.run(workload.hive_script(folder))
    return warehouse, duckdb.connect().execute(workload.duckdb_script(folder))


@pytest.mark.parametrize("number", range(1, 23))
def test_query(engines, number):
    warehouse, peer = engines
    got, want = warehouse.rows(workload.QUERIES[number]), peer.execute(workload.QUERIES[number]).fetchall()
    assert want and same_rows(got, want), (got[:5], want[:5])
