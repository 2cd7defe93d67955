"""Makes random tables and queries, in the part of SQL where Hive and DuckDB agree."""

import random
from collections.abc import Callable
from dataclasses import dataclass, field

LITERALS = {
    "INT": ["0", "1", "2", "3", "4"],
    "STRING": ["'a'", "'b'", "'ab'", "'B'"],
    "DECIMAL(6,2)": ["0.50", "1.00", "1.25", "2.00"],
    "DATE": ["DATE '2024-01-01'", "DATE '2024-01-02'", "DATE '2024-02-29'"],
    "BOOLEAN": ["true", "false"],
}
INT, STRING, DECIMAL, DATE, BOOLEAN = LITERALS
COLUMNS = {"i": INT, "j": INT, "s": STRING, "m": DECIMAL, "d": DATE, "b": BOOLEAN, "k": INT}
TABLE_ROWS = {"t0": 0, "t1": 3, "t2": 7, "t3": 12, "t4": 20, "parted": 12}
COMPARISONS = ["=", "=", "=", "<>", "<", "<=", ">", ">="]
ROWS_MAX = 3000


@dataclass(frozen=True)
class Column:
    sql: str
    kind: str


@dataclass
class Relation:
    sql: str
    columns: list[Column]
    rows: float  # a guess, to keep joins small


@dataclass
class Scope:
    columns: list[Column]
    outer: list[Column] = field(default_factory=list)
    depth: int = 0  # how many more levels of subquery there may be


def tables(seed: int) -> tuple[str, str]:
    """A script for hivefs and one for DuckDB. A quarter of the values are NULL."""
    dice = random.Random(seed)
    declared = [f"{name} {kind}" for name, kind in COLUMNS.items()]
    hive, duckdb = [], []
    for table, count in TABLE_ROWS.items():
        duckdb.append(f"CREATE TABLE {table} ({', '.join(declared)});")
        partitioned = f"CREATE TABLE {table} ({', '.join(declared[:-1])}) PARTITIONED BY ({declared[-1]});"
        hive.append(partitioned if table == "parted" else duckdb[-1])
        rows = [
            ", ".join("NULL" if dice.random() < 0.25 else dice.choice(LITERALS[kind]) for kind in COLUMNS.values())
            for _ in range(count)
        ]
        for script in (hive, duckdb) if rows else ():
            script.append(f"INSERT INTO {table} VALUES ({'), ('.join(rows)});")
    return "\n".join(hive), "\n".join(duckdb)


def for_duckdb(sql: str) -> str:
    return sql.replace("LEFT SEMI", "SEMI").replace("LEFT ANTI", "ANTI").replace("<=>", "IS NOT DISTINCT FROM")


class Generator:
    def __init__(self, seed: int):
        self.dice = random.Random(seed)
        self.aliases = 0
        self.ctes: list[Relation] = []

    def chance(self, share: float) -> bool:
        return self.dice.random() < share

    def pick(self, *makers: Callable[[], str]) -> str:
        return self.dice.choice(makers)()

    def kind(self) -> str:
        return self.dice.choice([INT, INT, INT, INT, STRING, STRING, DECIMAL, DATE, BOOLEAN])

    def leaf(self, kind: str, scope: Scope) -> str:
        pool = scope.outer if scope.outer and self.chance(0.15) else scope.columns
        names = [column.sql for column in pool if column.kind == kind]
        if names and self.chance(0.85):
            return self.dice.choice(names)
        return f"CAST(NULL AS {kind})" if self.chance(0.1) else self.dice.choice(LITERALS[kind])

    def value(self, kind: str, scope: Scope, size: int = 2) -> str:
        if size == 0 or self.chance(0.6):
            return self.leaf(kind, scope)
        if kind == BOOLEAN:
            return self.condition(scope, size - 1)
        if scope.depth > 0 and self.chance(0.2):
            return self.scalar_subquery(kind, scope)

        def part(of: str = kind) -> str:
            return self.value(of, scope, size - 1)

        makers = [
            lambda: f"coalesce({part()}, {part()})",
            lambda: f"nullif({part()}, {part()})",
            lambda: f"CASE WHEN {self.condition(scope, size - 1)} THEN {part()} ELSE {part()} END",
            lambda: f"CASE {part(INT)} WHEN 1 THEN {part()} WHEN {part(INT)} THEN {part()} END",
        ]
        if kind in (INT, DECIMAL):
            makers += [lambda: f"({part()} {self.dice.choice('+-')} {part()})"] * 2 + [lambda: f"abs({part()})"]
        if kind == INT:
            makers += [lambda: f"({part()} % 3)", lambda: f"length({part(STRING)})", lambda: f"day({part(DATE)})"]
        if kind == STRING:
            makers += [lambda: f"({part()} || {part()})", lambda: f"upper({part()})"]
        return self.pick(*makers)

    def condition(self, scope: Scope, size: int = 2) -> str:
        if size > 0 and self.chance(0.45):
            first, second, third = (self.condition(scope, size - 1) for _ in range(3))
            shapes = [f"({first} AND {second})", f"({first} OR {second})", f"(NOT {first})"]
            return self.dice.choice([*shapes * 2, f"(({first} AND {second}) OR ({third} AND {first}))"])
        if scope.depth > 0 and self.chance(0.3):
            return self.subquery_condition(scope)
        kind, negation = self.kind(), self.dice.choice(["", "NOT "])

        def part() -> str:
            return self.value(kind, scope, min(size, 1))

        def literal() -> str:
            return self.dice.choice(LITERALS[kind])

        return self.pick(
            lambda: f"({part()} {self.dice.choice([*COMPARISONS, '<=>'])} {part()})",
            lambda: f"({part()} {self.dice.choice(COMPARISONS)} {literal()})",
            lambda: f"({part()} IS {negation}NULL)",
            lambda: f"({part()} {negation}IN ({literal()}, {literal()}, {part()}))",
            lambda: f"({part()} {negation}BETWEEN {literal()} AND {part()})",
        )

    def link(self, near: list[Column], far: list[Column]) -> str:
        """A comparison between two sets of columns, mostly an equality."""
        kind = self.kind()
        operator = self.dice.choice(["="] * 6 + ["<=>", "<", "<>"])
        return f"({self.value(kind, Scope(near), 1)} {operator} {self.value(kind, Scope(far), 1)})"

    def subquery(self, kinds: list[str], scope: Scope, one_row: bool = False) -> str:
        outer = scope.columns + scope.outer if self.chance(0.65) else []
        return self.query(kinds, outer, scope.depth - 1, one_row).sql

    def scalar_subquery(self, kind: str, scope: Scope) -> str:
        return f"({self.subquery([kind], scope, one_row=True)})"

    def subquery_condition(self, scope: Scope) -> str:
        kind, negation = self.kind(), self.dice.choice(["", "NOT "])
        operand, operator = self.leaf(kind, scope), self.dice.choice(COMPARISONS)
        return self.pick(
            lambda: f"({negation}EXISTS ({self.subquery([kind], scope)}))",
            lambda: f"({operand} {negation}IN ({self.subquery([kind], scope)}))",
            lambda: f"({operand} {operator} {self.dice.choice(['ANY', 'ALL'])} ({self.subquery([kind], scope)}))",
            lambda: f"({operand} {operator} {self.scalar_subquery(kind, scope)})",
        )

    def source(self, depth: int) -> Relation:
        self.aliases += 1
        alias = f"r{self.aliases}"
        if depth > 0 and self.chance(0.35):
            rows = self.query([self.kind() for _ in range(self.dice.randint(1, 4))], [], depth - 1)
            rows.sql = f"({rows.sql})"
        elif self.ctes and self.chance(0.6):
            rows = self.dice.choice(self.ctes)
        else:
            name = self.dice.choices(list(TABLE_ROWS), [1, 3, 8, 10, 8, 8])[0]
            rows = Relation(name, [Column(*column) for column in COLUMNS.items()], TABLE_ROWS[name])
        return Relation(f"{rows.sql} {alias}", [Column(f"{alias}.{c.sql}", c.kind) for c in rows.columns], rows.rows)

    def joined(self, depth: int) -> Relation:
        left = self.source(depth)
        for _ in range(self.dice.choice([0, 0, 1, 1, 2, 3])):
            right = self.source(depth)
            if left.rows * right.rows > ROWS_MAX:
                break
            kind = self.dice.choice(["", "", "", "LEFT", "LEFT", "RIGHT", "FULL", "LEFT SEMI", "LEFT ANTI"])
            on = self.link(left.columns, right.columns)
            if self.chance(0.4):
                on += self.dice.choice([" AND "] * 4 + [" OR "]) + self.condition(
                    Scope(left.columns + right.columns), 1
                )
            left.sql += f" {kind} JOIN {right.sql} ON {on}"
            if " " not in kind:
                left = Relation(left.sql, left.columns + right.columns, max(left.rows, 1) * max(right.rows / 2, 1))
        return left

    def aggregate(self, kind: str, scope: Scope, distinct: bool = True) -> str:
        only = "DISTINCT " if distinct and self.chance(0.25) else ""
        # An aggregate of nothing but outer columns would belong to the outer query.
        rows = Scope(scope.columns)
        calls = [f"{name}({self.value(kind, rows, 1)})" for name in ("min", "max")]
        if kind in (INT, DECIMAL):
            calls += [f"sum({only}{self.value(kind, rows, 1)})"] * 2
        if kind == INT:
            calls += ["count(*)", f"count({only}{self.value(self.kind(), rows, 1)})"] * 2
        return self.dice.choice(calls)

    def sort_keys(self, keys: list[str]) -> str:
        orders = ["ASC NULLS FIRST", "ASC NULLS LAST", "DESC NULLS FIRST", "DESC NULLS LAST"]
        return ", ".join(f"{key} {self.dice.choice(orders)}" for key in self.dice.sample(keys, len(keys)))

    def frame(self, unit: str) -> str:
        bounds = [
            "UNBOUNDED PRECEDING",
            "2 PRECEDING",
            "1 PRECEDING",
            "CURRENT ROW",
            "1 FOLLOWING",
            "UNBOUNDED FOLLOWING",
        ]
        start = self.dice.randrange(5)
        return f"{unit} BETWEEN {bounds[start]} AND {bounds[self.dice.randrange(max(start, 1), 6)]}"

    def window(self, kind: str, scope: Scope, by_position: bool) -> str:
        """A function that tells tied rows apart sorts by every column, so that it cannot matter which is first."""
        names = [column.sql for column in scope.columns]
        over = f"PARTITION BY {self.dice.choice(names)}" if self.chance(0.7) else ""
        aggregate, value = self.aggregate(kind, scope, distinct=False), self.leaf(kind, Scope(scope.columns))
        if by_position:
            over += f" ORDER BY {self.sort_keys(names)}"
            framed = [aggregate, f"first_value({value})", f"last_value({value})"]
            calls = [f"{call} OVER ({over} {self.frame('ROWS')})" for call in framed]
            plain = [f"lag({value})", f"lead({value}, 2, {value})"] + ["row_number()"] * 4 * (kind == INT)
            return self.dice.choice(calls + [f"{call} OVER ({over})" for call in plain + ["ntile(3)"] * (kind == INT)])
        key = self.dice.choice(scope.columns)
        ordered = f"{over} ORDER BY {self.sort_keys([key.sql])}"
        calls = [f"{aggregate} OVER ({over})", f"{aggregate} OVER ({ordered})"]
        calls += [f"{aggregate} OVER ({ordered} {self.frame('RANGE')})"] * 2 * (key.kind == INT)
        return self.dice.choice(
            calls + [f"{name}() OVER ({ordered})" for name in ("rank", "dense_rank") if kind == INT]
        )

    def grouped(self, kinds: list[str], scope: Scope, keyless: bool) -> tuple[list[str], str]:
        keys = self.dice.sample(scope.columns, 0 if keyless else min(self.dice.randint(1, 3), len(scope.columns)))
        names = ", ".join(key.sql for key in keys)
        extra, clause = [], f" GROUP BY {names}" if keys else ""
        if keys and not scope.outer and self.chance(0.25):
            sets = f"GROUPING SETS (({names}), ())"
            clause = " GROUP BY " + self.dice.choice([f"ROLLUP ({names})", f"CUBE ({names})", sets])
            extra = [Column(f"grouping({names})", INT)]
        aggregates = [Column(self.aggregate(kind, scope), kind) for kind in [*kinds, INT]]
        groups = Scope(keys + aggregates + extra, scope.outer)
        items = [self.value(kind, groups, 1) for kind in kinds]
        if keyless:
            items[0] = aggregates[0].sql if self.chance(0.7) else f"coalesce({aggregates[0].sql}, {items[0]})"
        if self.chance(0.25):
            clause += f" HAVING {self.condition(groups, 1)}"
        return items, clause

    def select(self, kinds: list[str], outer: list[Column], depth: int, keyless: bool) -> Relation:
        rows = self.joined(depth)
        scope = Scope(rows.columns, outer, depth if rows.rows < 200 else 0)
        conditions = [self.link(rows.columns, outer)] if outer else []
        conditions += [self.condition(scope) for _ in range(self.dice.choice([0, 0, 0, 1, 1, 1, 2]))]
        tail = f" WHERE {' AND '.join(conditions)}" if conditions else ""
        if keyless or self.chance(0.3):
            items, clause = self.grouped(kinds, scope, keyless or self.chance(0.15))
            tail, rows.rows = tail + clause, min(rows.rows, 30)
        else:
            items = [self.value(kind, scope) for kind in kinds]
            for position in range(len(kinds)) if self.chance(0.3) else ():
                if self.chance(0.6):
                    items[position] = self.window(kinds[position], scope, by_position=position == 0)
        listed = ", ".join(f"{item} AS c{position}" for position, item in enumerate(items))
        sql = f"SELECT {'DISTINCT ' if self.chance(0.12) else ''}{listed} FROM {rows.sql}{tail}"
        return Relation(sql, [Column(f"c{position}", kind) for position, kind in enumerate(kinds)], rows.rows)

    def query(self, kinds: list[str], outer: list[Column], depth: int, one_row: bool = False) -> Relation:
        keyless = one_row and self.chance(0.75)
        rows = self.select(kinds, outer, depth, keyless)
        if keyless:
            return rows
        if self.chance(0.15):
            other = self.select(kinds, outer, 0, keyless=False)
            operator = self.dice.choice(["UNION", "UNION", "INTERSECT", "EXCEPT"]) + self.dice.choice(["", " ALL"])
            rows = Relation(f"{rows.sql} {operator} {other.sql}", rows.columns, rows.rows + other.rows)
        if one_row or self.chance(0.12):
            count = 1 if one_row else self.dice.randint(1, 5)
            rows.sql += f" ORDER BY {self.sort_keys([column.sql for column in rows.columns])} LIMIT {count}"
            rows.sql += " OFFSET 1" * self.chance(0.2)
        return rows

    def statement(self) -> str:
        """A query whose rows are wholly sorted."""
        definitions = []
        for number in range(self.dice.choice([0, 0, 0, 1, 2])):
            rows = self.query([INT, self.kind(), self.kind()], [], 1)
            definitions.append(f"w{number} AS ({rows.sql})")
            self.ctes.append(Relation(f"w{number}", rows.columns, rows.rows))
        rows = self.query([self.kind() for _ in range(self.dice.randint(1, 4))], [], self.dice.choice([0, 1, 1, 2]))
        prefix = f"WITH {', '.join(definitions)} " if definitions else ""
        return f"{prefix}SELECT * FROM ({rows.sql}) q ORDER BY {self.sort_keys([c.sql for c in rows.columns])}"
