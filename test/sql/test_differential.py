"""Random queries give DuckDB's answers, on all threads and on one with tiny batches.

HIVEFS_RANDOM_QUERIES sets how many there are, and HIVEFS_RANDOM_SEED the first one's seed."""

import os

import pytest
from harness import HIVEFS, run, split_rows
from sql import generator
from sql.answers import same_rows

duckdb = pytest.importorskip("duckdb")

PER_PROCESS = 200
FIRST = int(os.environ.get("HIVEFS_RANDOM_SEED", "0"))
COUNT = int(os.environ.get("HIVEFS_RANDOM_QUERIES", "600"))
SEPARATOR = "end of rows"


def answers(warehouse, queries, settings):
    """Each query's rows."""
    script = settings + "".join(f"{sql};\nSELECT '{SEPARATOR}';\n" for sql in queries)
    done = run(HIVEFS, "sql", "-S", "-w", warehouse.path, input=script, check=False, timeout=600)
    *outputs, _ = done.stdout.split(SEPARATOR + "\n")
    assert done.returncode == 0, f"{queries[len(outputs)]}\n{done.stderr}"
    return [split_rows(output) for output in outputs]


@pytest.mark.parametrize("seed", range(FIRST, FIRST + COUNT, PER_PROCESS))
def test_random_queries(warehouse, seed):
    for_hivefs, for_duckdb = generator.tables(seed)
    warehouse.run(for_hivefs)
    peer = duckdb.connect(config={"threads": 1}).execute(for_duckdb)
    peer.execute("PRAGMA disable_optimizer")  # which crashes or errs on about one of these queries in 3,000
    queries = [generator.Generator(seed + number).statement() for number in range(PER_PROCESS)]
    ours = answers(warehouse, queries, "")
    in_tiny_batches = answers(warehouse, queries, "SET hivefs.threads=1; SET hivefs.batch.rows=3;\n")
    refused = 0
    for sql, rows, again in zip(queries, ours, in_tiny_batches, strict=True):
        assert rows == again, sql
        try:
            theirs = peer.execute(generator.for_duckdb(sql)).fetchall()
        except duckdb.NotImplementedException:
            refused += 1
            continue
        assert same_rows(rows, theirs), f"{sql}\n{rows}\n{theirs}"
    assert refused < PER_PROCESS / 20
