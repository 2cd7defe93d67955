"""Queries whose answers cannot be recorded from Hive, which refuses them or answers by chance."""

import pytest
from harness import Warehouse

TABLES = """
CREATE TABLE a (k INT, x STRING);
CREATE TABLE b (k BIGINT, y STRING);
INSERT INTO a VALUES (1, 'p'), (2, 'q'), (2, NULL), (NULL, 'r');
INSERT INTO b VALUES (2, 'q'), (3, NULL);
CREATE TABLE numbers AS SELECT posexplode(split(space(9999), ' ')) AS (n, blank);
"""


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    warehouse = Warehouse(tmp_path_factory.mktemp("beyond") / "warehouse")
    warehouse.run(TABLES)
    return warehouse


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ("SELECT k, a.k, b.k FROM a FULL JOIN b USING (k) WHERE k != 2 ORDER BY 1", "1 1 NULL, 3 NULL 3"),
        ("SELECT * FROM a RIGHT JOIN b USING (k) WHERE y IS NULL", "3 NULL NULL"),
        ("SELECT default.a.x FROM a WHERE k = 1", "p"),
        ("SELECT (k, x) IN (SELECT k, y FROM b) FROM a ORDER BY k, x", "false, true, NULL, NULL"),
        ("SELECT x FROM a WHERE (k, x) NOT IN (SELECT k, y FROM b)", "p"),
        ("SELECT b.y FROM a LEFT JOIN b ON a.k = b.k AND b.y IN (SELECT x FROM a) WHERE a.x = 'q'", "q"),
        ("SELECT x FROM a JOIN b ON a.k = b.k AND EXISTS (SELECT 1 FROM b c WHERE c.y = x AND c.k = b.k)", "q"),
        ("SELECT (SELECT sum(v) FROM (VALUES (b.k), (10)) t (v)) FROM b ORDER BY 1", "12, 13"),
        ("SELECT (SELECT k + 1) FROM b ORDER BY 1", "3, 4"),
        ("SELECT k, (SELECT count(*) FROM b) AS n FROM a GROUP BY k HAVING n = k", "2 2"),
        ("SELECT row_number() OVER (ORDER BY k) IN (SELECT k FROM b) FROM b ORDER BY 1", "false, true"),
        ("SELECT sum((SELECT count(*) FROM b WHERE b.k > a.k)) FROM a", "4"),
        ("SELECT count(DISTINCT k, x), count(DISTINCT k) FROM a", "2 2"),
        (
            "SELECT n % 2, collect_list(n) FROM (FROM numbers SELECT n WHERE n < 6 DISTRIBUTE BY n % 2 "
            "SORT BY n DESC) s GROUP BY n % 2 ORDER BY 1",
            "0 [4,2,0], 1 [5,3,1]",
        ),
        ("SELECT count(*) BETWEEN 800 AND 1200 FROM numbers TABLESAMPLE (10 PERCENT)", "true"),
        ("SELECT count(*) FROM numbers TABLESAMPLE (100 PERCENT)", "10000"),
        ("SELECT count(*) BETWEEN 1400 AND 2100 FROM numbers TABLESAMPLE (10K)", "true"),
        ("SET hive.default.nulls.last=false; SELECT k FROM a ORDER BY k LIMIT 1", "NULL"),
    ],
)
def test_answer(tables, sql, rows):
    assert ", ".join(" ".join(row) for row in tables.rows(sql)) == rows


@pytest.mark.parametrize(
    ("sql", "words"),
    [
        ("SELECT blnak FROM numbers", 'did you mean "blank"'),
        ("SELECT numbrs.n FROM numbers", 'did you mean "numbers"'),
        ("WITH recent AS (SELECT 1) SELECT * FROM recnet", 'did you mean "recent"'),
        ("SELECT (SELECT k, y FROM b)", "must have one column"),
        ("SELECT (SELECT max(y) FROM b WHERE y = x) FROM a GROUP BY k", '"x" must be in GROUP BY'),
        ("SELECT (SELECT y FROM b WHERE b.k > a.k) FROM a", "more than one row"),
        ("SELECT rank() OVER (ORDER BY k) r FROM a GROUP BY k HAVING r = 1", "cannot be used in HAVING"),
        ("SELECT sum(k) OVER v FROM a WINDOW v AS (w), w AS (v)", "in terms of itself"),
        ("SELECT 1 FROM a LEFT JOIN b ON EXISTS (SELECT 1 FROM numbers WHERE n = a.k + b.k)", "both sides"),
        ("SELECT * FROM numbers TABLESAMPLE (BUCKET 1 OUT OF 2)", "not bucketed"),
        ("SET hive.groupby.position.alias=true; SELECT count(*) FROM a GROUP BY 1", "GROUP BY 1 is not"),
    ],
)
def test_error_names_its_cause(tables, sql, words):
    assert words in tables.error(sql).partition("\n")[0]


def test_each_of_values_is_converted_by_itself(tables):
    script = "CREATE TEMPORARY TABLE t (s STRING); INSERT INTO t VALUES (1), (2.50), (true); SELECT * FROM t"
    assert tables.rows(script)[0] == ("1",)
