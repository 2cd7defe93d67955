"""An answer does not depend on the other rows of its batch, nor on how an aggregate's states were merged."""

import json
import random

import pytest

CALLS = """
    i + n, n - i, i * n, i / n, i DIV n, i % n, pmod(d, n), m * m * m, m / n, m - w, w * m, -m, abs(i), shiftleft(i,
    n), s = t, s < t, d >= i, i <=> n, a <=> split(t, ''), if(n > 0, struct(i), NULL) <=> if(i > 0, struct(n),
    NULL), greatest(i, n), least(s, t), round(d, n), bround(m, 1), floor(d), ceil(m), sqrt(d), s LIKE t, s LIKE ANY
    (t, 'a%'), s RLIKE t, regexp_replace(s, t, '<$0>'), regexp_extract(s, '(a+)', 1), split(s, t), str_to_map(s, t),
    concat(s, t), concat_ws(t, s, a), substr(s, n, 2), lpad(s, n, t), trim(s, t), upper(s), initcap(s), locate(t, s,
    n), replace(s, t, 'x'), translate(s, t, 'é'), levenshtein(s, t), printf('%s %5d %.1f', s, i, d),
    format_number(d, abs(n)), md5(s), hash(s, i), mask(s), a[n], size(a), sort_array(a), array_contains(a, t),
    array_union(a, array(t)), map(s, i)[t], hour(day), year(day), date_add(day, i), add_months(day, n),
    date_format(day, elt(n, 'yy', 'MMM', '?')), unix_timestamp(day, 'y-M-d'), from_utc_timestamp(day, elt(n, 'PST',
    'Asia/Tokyo')), get_json_object('{"a":[1],"b":2}', concat('$.', t))
"""

AGGREGATES = [
    "count(s)",
    "sum(w)",
    "avg(m)",
    "min(s)",
    "max(a)",
    "max(d)",
    "collect_list(s)",
    "collect_set(t)",
    "percentile(i,0.3)",
    "percentile_approx(i,0.3)",
    "var_samp(i)",
    "covar_pop(i,n)",
    "regr_intercept(i,n)",
    "ngrams(a,1,2)",
    "histogram_numeric(n,20)",
]


@pytest.fixture
def table(warehouse, tmp_path):
    rng = random.Random(1)

    def row(number):
        def word(most):
            return "".join(rng.choices("aabé %", k=rng.randint(0, most)))

        fields = [rng.randint(-99, 99), rng.randint(-2, 5), rng.randint(-999, 999) / 8, rng.randint(-9999, 9999) / 100]
        fields += [rng.randint(0, 10 ** rng.choice([3, 3, 25])), word(20), word(2), f"{word(1)}\x02{word(1)}"]
        fields += [f"20{rng.randint(10, 30)}-{rng.randint(1, 12)}-{rng.randint(1, 28)}"]
        return "\x01".join([str(number), *(r"\N" if rng.random() < 0.1 else str(field) for field in fields)]) + "\n"

    (tmp_path / "rows").mkdir()
    (tmp_path / "rows" / "data").write_text("".join(map(row, range(1500))))
    warehouse.run(
        "CREATE EXTERNAL TABLE r (id INT, i INT, n INT, d DOUBLE, m DECIMAL(9,2), w DECIMAL(30,0), s STRING, t STRING,"
        f" a ARRAY<STRING>, day STRING) LOCATION '{tmp_path / 'rows'}'"
    )
    return warehouse


def test_a_batch_gives_what_its_rows_give_alone(table):
    query = f"SELECT {CALLS} FROM r"
    together = table.rows(query)
    assert len(together) == 1500
    assert together == table.rows(f"SET hivefs.batch.rows=1; {query}")


def test_a_sliding_frame_gives_what_a_group_of_its_rows_gives(table):
    frame = "OVER (ORDER BY id ROWS BETWEEN 39 PRECEDING AND CURRENT ROW)"
    sliding = table.rows(f"SELECT {', '.join(f'{call} {frame}' for call in AGGREGATES)} FROM r ORDER BY id")
    grouped = table.rows(
        f"SELECT {', '.join(AGGREGATES)}, id DIV 40 AS g FROM r WHERE id < 1480 GROUP BY id DIV 40 ORDER BY g"
    )
    assert len(grouped) == 37
    for of_frame, of_group in zip(sliding[39::40], grouped, strict=True):
        for call, got, wanted in zip(AGGREGATES, of_frame, of_group, strict=False):
            assert got == wanted or float(got) == pytest.approx(float(wanted)), call


def test_percentile_approx_of_more_values_than_it_keeps(warehouse):
    numbers = "(SELECT posexplode(split(space(2999), ' ')) AS (n, blank))"
    query = f"SELECT percentile_approx(a.n * 3000 + b.n, array(0.1, 0.99)) FROM {numbers} a, {numbers} b"
    ((answer,),) = warehouse.rows(query)
    assert json.loads(answer) == pytest.approx([900_000, 8_910_000], abs=9000)
