"""A sort or window that keeps few rows reads their other columns in a second pass, and gives the same rows."""

import re

import pytest
from engine.test_costs import as_text
from engine.test_keys import STORAGE, engines  # noqa: F401
from harness import HIVEFS, run

COLUMNS = "id, part, town, item, buyer, price, note"
SOURCES = [
    "(SELECT * FROM in_{0} UNION ALL SELECT * FROM in_orc WHERE id % 3 = 0 UNION ALL SELECT * FROM in_{0}) u",
    """(SELECT id, part, upper(town) town, item, buyer, price * 2 price, note FROM in_{0} WHERE part <> 2
        UNION ALL SELECT id + 50000, part, town, note, buyer, price, item FROM in_parquet) u""",
]
QUERIES = [
    "SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY buyer ORDER BY id DESC) n FROM {}) w WHERE n = 1",
    """SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY id % 999 ORDER BY price NULLS FIRST, id) n FROM {}) w
       WHERE n <= 3""",
    "SELECT * FROM (SELECT *, row_number() OVER (ORDER BY -id) n FROM {}) w WHERE n < 70",
    "SELECT * FROM (SELECT *, rank() OVER (PARTITION BY part ORDER BY id % 900) n FROM {}) w WHERE n = 1",
    "SELECT * FROM (SELECT *, dense_rank() OVER (PARTITION BY part ORDER BY id % 900) n FROM {}) w WHERE n < 4",
    "SELECT * FROM (SELECT *, rank() OVER (ORDER BY id % 9000 DESC) n FROM {}) w WHERE n <= 20",
    f"SELECT {COLUMNS} FROM {{}} ORDER BY buyer NULLS LAST, id DESC LIMIT 50 OFFSET 1000",
]


def scanned_rows(warehouse, query):
    plan = warehouse.run("EXPLAIN ANALYZE " + query).stdout
    return sum(map(int, re.findall(r"TableScan.*?Num rows: \d+/(\d+)", plan, re.DOTALL)))


@pytest.mark.parametrize("storage", STORAGE)
@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("query", QUERIES)
def test_only_the_kept_rows_are_read_whole(engines, storage, source, query):  # noqa: F811
    warehouse, oracle = engines
    query = query.format(source.format(storage))
    expected = as_text(oracle.execute(query))
    for settings in ["", "SET hivefs.batch.rows=100; SET hivefs.memory.budget=2MB;"]:
        assert sorted(warehouse.rows(settings + query)) == expected
    assert scanned_rows(warehouse, query) <= max(len(expected), 1050)


def test_of_equal_rows_the_first_is_kept(engines):  # noqa: F811
    numbered = f"SELECT *, row_number() OVER (PARTITION BY part ORDER BY part) n FROM {SOURCES[0].format('parquet')}"
    rows = engines[0].rows(f"SELECT * FROM ({numbered}) w WHERE n = 1")
    assert sorted(int(row[0]) for row in rows) == [0, 7000, 14000, 21000, 28000]


def test_a_random_key_is_computed_once(engines):  # noqa: F811
    drawn = f"SELECT rand() r, * FROM {SOURCES[0].format('parquet')}"
    assert all(float(row[0]) < 0.01 for row in engines[0].rows(f"SELECT * FROM ({drawn}) d ORDER BY r LIMIT 20"))


def test_unreadable_fields_get_one_notice(tmp_path):
    (tmp_path / "rows").mkdir()
    (tmp_path / "rows" / "all").write_text("".join(f"{i % 999 or 'x'}\1some text\1more\n" for i in range(90_000)))
    create = f"CREATE EXTERNAL TABLE t (n INT, a STRING, b STRING) LOCATION '{tmp_path / 'rows'}';"
    done = run(
        HIVEFS, "sql", "-w", tmp_path / "warehouse", "-e", create + "SELECT * FROM t ORDER BY n NULLS FIRST LIMIT 2"
    )
    assert done.stderr.count("unreadable fields") == 1
    assert " 91 unreadable fields" in " " + done.stderr
    done = run(HIVEFS, "sql", "-w", tmp_path / "warehouse", "-e", "SELECT n, a FROM t WHERE n IS NULL")
    assert " 91 unreadable fields" in " " + done.stderr
