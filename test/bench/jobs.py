"""The jobs, each in every engine's own language."""

from collections.abc import Callable
from dataclasses import dataclass, field

import polars as pl
from tables import EVENT_COLUMNS, Columns, columns_of

Frames = dict[str, pl.LazyFrame]


@dataclass(frozen=True)
class Job:
    name: str
    inputs: list[str]
    columns: Columns
    query: str  # HiveQL, which the other SQL engines run too unless they have their own
    polars: Callable[[Frames], pl.LazyFrame]
    keys: Columns = field(default_factory=dict)
    duckdb: str | None = None
    clickhouse: str | None = None
    target: str | None = None  # an input that the job overwrites
    sorted_by: str | None = None


def profit(tables: Frames) -> pl.LazyFrame:
    joined = tables["sales"].join(tables["costs"], left_on=["sold_on", "product"], right_on=["valid_on", "product"])
    earned = (pl.col("price") - pl.col("cost")) * pl.col("units")
    grouped = joined.group_by("sold_on", "product", "shop").agg(pl.col("units").sum(), earned.sum().alias("earned"))
    return grouped.select("product", "units", "earned", city="shop", day="sold_on")


def merge(tables: Frames) -> pl.LazyFrame:
    return pl.concat([tables["delta"], tables["accounts"].join(tables["delta"], on="id", how="anti")])


def few_groups(tables: Frames) -> pl.LazyFrame:
    grouped = tables["events"].group_by("country", "action")
    return grouped.agg(pl.len(), pl.col("amount").sum(), pl.col("quantity").mean())


def many_groups(tables: Frames) -> pl.LazyFrame:
    return tables["events"].group_by("user_id").agg(pl.len(), pl.col("amount").sum(), pl.col("quantity").max())


def newest(tables: Frames) -> pl.LazyFrame:
    return tables["events"].filter(pl.col("seen") == pl.col("seen").max().over("user_id"))


def extract_regex(tables: Frames) -> pl.LazyFrame:
    line = pl.col("line").str
    return tables["logs"].select("id", resource=line.extract(RESOURCE), status=line.extract(STATUS))


def extract_json(tables: Frames) -> pl.LazyFrame:
    doc = pl.col("doc").str
    return tables["logs"].select("id", os=doc.json_path_match("$.device.os"), who=doc.json_path_match("$.user"))


RESOURCE, STATUS = "/v[0-9]+/([a-z]+)/", "status=([0-9]+)"
BESIDE_DAY = {name: kind for name, kind in EVENT_COLUMNS.items() if name != "day"}
EVENT_NAMES = ", ".join(EVENT_COLUMNS)

JOBS = [
    Job(
        "profit",
        ["sales", "costs"],
        columns_of("product STRING, units BIGINT, earned DOUBLE"),
        """SELECT s.product, SUM(s.units) units_sold, SUM((s.price - c.cost) * s.units) earned,
                  s.shop AS city, s.sold_on AS day
           FROM sales s JOIN costs c ON (s.sold_on = c.valid_on AND s.product = c.product)
           GROUP BY s.sold_on, s.product, s.shop""",
        profit,
        keys=columns_of("city STRING, day STRING"),
    ),
    Job(
        "merge",
        ["accounts", "delta"],
        EVENT_COLUMNS,
        """SELECT * FROM delta UNION ALL
           SELECT a.* FROM accounts a LEFT OUTER JOIN delta d ON a.id = d.id WHERE d.id IS NULL""",
        merge,
        clickhouse="SELECT * FROM delta UNION ALL SELECT a.* FROM accounts a LEFT ANTI JOIN delta d ON a.id = d.id",
        target="accounts",
    ),
    Job(
        "filter",
        ["events"],
        EVENT_COLUMNS,
        "SELECT * FROM events WHERE country = 'FI' AND amount > 800",
        lambda tables: tables["events"].filter(pl.col("country") == "FI", pl.col("amount") > 800),
    ),
    Job(
        "few groups",
        ["events"],
        columns_of("country STRING, action STRING, events BIGINT, amount DOUBLE, quantity DOUBLE"),
        "SELECT country, action, count(*), sum(amount), avg(quantity) FROM events GROUP BY country, action",
        few_groups,
    ),
    Job(
        "million groups",
        ["events"],
        columns_of("user_id BIGINT, events BIGINT, amount DOUBLE, quantity INT"),
        "SELECT user_id, count(*), sum(amount), max(quantity) FROM events GROUP BY user_id",
        many_groups,
    ),
    Job(
        "count distinct",
        ["events"],
        columns_of("country STRING, users BIGINT"),
        "SELECT country, count(DISTINCT user_id) FROM events GROUP BY country",
        lambda tables: tables["events"].group_by("country").agg(pl.col("user_id").n_unique()),
    ),
    Job(
        "360 partitions",
        ["events"],
        BESIDE_DAY,
        f"SELECT {', '.join(BESIDE_DAY)}, day FROM events",
        lambda tables: tables["events"].select(*BESIDE_DAY, "day"),
        keys=columns_of("day STRING"),
    ),
    Job(
        "sort",
        ["events"],
        EVENT_COLUMNS,
        "SELECT * FROM events ORDER BY url",
        lambda tables: tables["events"].sort("url"),
        sorted_by="url",
    ),
    Job(
        "newest row",
        ["events"],
        EVENT_COLUMNS,
        f"""SELECT {EVENT_NAMES} FROM (
              SELECT *, row_number() OVER (PARTITION BY user_id ORDER BY seen DESC) AS age FROM events
            ) numbered WHERE age = 1""",
        newest,
    ),
    Job(
        "regex",
        ["logs"],
        columns_of("id BIGINT, resource STRING, status STRING"),
        f"SELECT id, regexp_extract(line, '{RESOURCE}', 1), regexp_extract(line, '{STATUS}', 1) FROM logs",
        extract_regex,
    ),
    Job(
        "JSON",
        ["logs"],
        columns_of("id BIGINT, os STRING, who STRING"),
        "SELECT id, get_json_object(doc, '$.device.os'), get_json_object(doc, '$.user') FROM logs",
        extract_json,
        duckdb="""SELECT id, found[1], found[2]
                  FROM (SELECT id, json_extract_string(doc, ['$.device.os', '$.user']) AS found FROM logs)""",
        clickhouse="SELECT id, JSONExtractString(doc, 'device', 'os'), JSONExtractString(doc, 'user') FROM logs",
    ),
]
