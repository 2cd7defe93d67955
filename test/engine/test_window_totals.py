"""Whole-partition totals, running totals and stacked windows take shortcuts that leave the answers as they are."""

import pytest
from engine.test_costs import check
from engine.test_keys import engines  # noqa: F401

ROWS = """(SELECT * FROM in_parquet UNION ALL SELECT * FROM in_orc UNION ALL SELECT * FROM in_text
           UNION ALL SELECT * FROM in_text WHERE id % 2 = 0) u"""


@pytest.mark.parametrize("keys", ["", "PARTITION BY town", "PARTITION BY buyer, part % 2", "PARTITION BY price"])
@pytest.mark.parametrize("condition", ["1 = 1", "n > 20 AND id % 3 = 0"])
def test_totals_of_whole_partitions_are_joined(engines, keys, condition):  # noqa: F811
    calls = f"count(item) OVER ({keys}) n, sum(id) OVER ({keys}) s, max(price) OVER ({keys}) m"
    check(engines, f"SELECT * FROM (SELECT id, {calls} FROM {ROWS}) w WHERE {condition}", in_plan="Group By")


def test_the_spread_of_whole_partitions_is_joined(engines):  # noqa: F811
    warehouse, oracle = engines
    query = f"SELECT DISTINCT part, var_pop(price) OVER (PARTITION BY part) FROM {ROWS} ORDER BY part"
    expected = oracle.execute(f"SELECT avg(price * price) - avg(price) * avg(price) FROM {ROWS} GROUP BY part")
    assert [float(row[1]) for row in warehouse.rows(query)] == pytest.approx([row[0] for row in expected])
    assert "PTF" not in warehouse.run("EXPLAIN " + query).stdout


@pytest.mark.parametrize(
    "window",
    [
        "PARTITION BY buyer ORDER BY id ROWS UNBOUNDED PRECEDING",
        "PARTITION BY town ORDER BY id % 5000",
        "PARTITION BY part ORDER BY id > 99, id % 3",
        "ORDER BY id",
        "PARTITION BY id % 40 ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING",
    ],
)
def test_running_totals_with_few_peers_or_many(engines, window):  # noqa: F811
    calls = ", ".join(f"{call} OVER ({window})" for call in ["sum(price)", "count(item)", "sum(part)", "count(*)"])
    check(engines, f"SELECT id, {calls} FROM in_parquet")


@pytest.mark.parametrize("below", ["buyer", "part", "id > 99", "town, part"])
@pytest.mark.parametrize("above", ["{}", "{}, item", "item, {}", "town"])
def test_a_window_over_another(engines, below, above):  # noqa: F811
    gaps = f"SELECT *, id - lag(id) OVER (PARTITION BY {below} ORDER BY id) gap FROM in_parquet"
    window = f"OVER (PARTITION BY {above.format(below)} ORDER BY part DESC, id % 300)"
    check(engines, f"SELECT id, sum(gap) {window}, dense_rank() {window} FROM ({gaps}) g WHERE coalesce(gap, 0) <> 2")


@pytest.mark.parametrize("limit", [1, 3000, 34_999])
def test_a_limit_over_two_windows_gets_all_its_rows(engines, limit):  # noqa: F811
    ranks = "SELECT *, rank() OVER (PARTITION BY buyer ORDER BY price) r FROM in_parquet"
    query = f"SELECT id, lag(r) OVER (PARTITION BY buyer ORDER BY id) FROM ({ranks}) w"
    rows = engines[0].rows(f"{query} LIMIT {limit}")
    assert len(set(rows)) == limit
    assert set(rows) <= set(engines[0].rows(query))


@pytest.mark.parametrize("budget", ["2MB", "4MB", "8MB", "1GB"])
def test_two_windows_give_one_order_whatever_spills(engines, budget):  # noqa: F811
    key = "if(id % 3 = 0, 25, id % 50)"
    gaps = f"SELECT *, lag(id) OVER (PARTITION BY {key} ORDER BY id) gap FROM in_parquet"
    query = f"SELECT id, gap, note, row_number() OVER (PARTITION BY {key} ORDER BY -id) FROM ({gaps}) g"
    rows = engines[0].rows(f"SET hivefs.memory.budget={budget}; SET hivefs.threads=3; {query}")
    same = [int(row[0]) for row in rows] == sorted(range(35_000), key=lambda n: (n % 50 if n % 3 else 25, -n))
    assert same
