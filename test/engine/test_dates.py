"""A function of a date is computed once for each day, with the answers that Python's calendar gives."""

import collections
import datetime
import random

import pytest
from harness import Warehouse

FUNCTIONS = {
    "concat(year({}), '-', weekofyear({}))": lambda time: f"{time.year}-{time.isocalendar().week}",
    "trunc({}, 'MM')": lambda time: time.date().replace(day=1).isoformat(),
    "date_format({}, 'yyyy/MM EEE')": lambda time: f"{time.year:04}/{time:%m %a}",
    "date_format({}, 'MM HH')": lambda time: f"{time:%m %H}",
    "month({}) * 100 + hour(CAST({} AS TIMESTAMP))": lambda time: str(time.month * 100 + time.hour),
    "nullif(dayofweek({}), 1)": lambda time: str(time.isoweekday() % 7 + 1).replace("1", "NULL"),
}


def generate():
    """Most batches lie within the years that are remembered, and some reach past either end."""
    choice = random.Random(1)
    for row in range(200_000):
        year = choice.choice([1700, 1959, 1960, 2049, 2050, 9998]) if row % 5000 == 0 else choice.randrange(1965, 1975)
        time = datetime.datetime(year, 1, 1) + datetime.timedelta(seconds=choice.randrange(365 * 86400))
        yield None if row % 97 == 1 else time


@pytest.fixture(scope="module")
def dated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dates")
    warehouse, times = Warehouse(folder / "warehouse"), list(generate())
    (folder / "rows").mkdir()
    lines = (f"{n}\1{time or ''}\1{time.date() if time else ''}\n" for n, time in enumerate(times))
    (folder / "rows" / "all").write_text("".join(lines))
    warehouse.run(f"CREATE EXTERNAL TABLE t (n INT, moment TIMESTAMP, day DATE) LOCATION '{folder / 'rows'}'")
    return warehouse, times


@pytest.mark.parametrize("column", ["moment", "day"])
@pytest.mark.parametrize("function", FUNCTIONS)
def test_functions_of_dates(dated, function, column):
    warehouse, times = dated
    if column == "day":
        times = [time and time.replace(hour=0) for time in times]
    value = f"if(n % 7 = 0, 'skipped', CAST({function.format(column, column)} AS STRING))"
    expected = collections.Counter(
        "skipped" if n % 7 == 0 else FUNCTIONS[function](time) if time else "NULL" for n, time in enumerate(times)
    )
    rows = warehouse.rows(f"SET hive.local.time.zone=UTC; SELECT {value}, count(*) FROM t GROUP BY {value}")
    assert {key: int(count) for key, count in rows} == expected


def test_a_skipped_hour_can_end_the_day(warehouse):
    query = "SELECT date_format(TIMESTAMP '2011-12-30 12:00:00', 'yyyy-MM-dd')"
    assert warehouse.rows(f"SET hive.local.time.zone=Pacific/Apia; {query}") == [("2011-12-31",)]
