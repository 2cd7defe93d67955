"""mkdir and a file with a header make a table."""

import csv
import io
import json

import pytest

COLUMNS = {
    "Order ID": ("order_id", "bigint", ["1", "-20", ""]),
    "zip": ("zip", "string", ["10115", "00123", "99501"]),
    "phone": ("phone", "string", ["+4712345678", "1", "2"]),
    "Price ($)": ("price", "double", ["1.50", "2", "1e-3"]),
    "exact": ("exact", "decimal(38,2)", ["12345678901234567.89", "1", "NULL"]),
    "ok": ("ok", "boolean", ["true", "FALSE", ""]),
    "day": ("day", "date", ["2024-01-31", "2024/02/03", ""]),
    "at": ("at", "timestamp", ["2024-01-31", "2024-01-31T13:05:00Z", ""]),
    "local": ("local", "date", ["03/04/2024", "13/04/2024", ""]),
    "parts": ("parts", "string", ["1,2", "1,2,3", "10.0.0.1"]),
    "": ("_c10", "string", ["", "", ""]),
    "ZIP": ("zip_2", "string", ["1", "n/a", "3"]),
}


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def create(mount, name, content):
    (mount / name).mkdir()
    (mount / name / "first.csv").write_bytes(content.encode())


def describe(mount, name):
    return [(row[0].strip(), row[1].strip()) for row in mount.query(f"DESCRIBE {name}")]


def test_types_lose_nothing(mount):
    rows = [list(COLUMNS), *zip(*(values for _, _, values in COLUMNS.values()), strict=True)]
    create(mount, "t", as_csv(rows))
    assert describe(mount, "t") == [column[:2] for column in COLUMNS.values()]
    (mount / "t" / "next day.csv").write_text(as_csv(rows, delimiter=";"))
    assert mount.query(
        "SELECT zip, exact, count(*) FROM t WHERE order_id IS NOT NULL GROUP BY zip, exact ORDER BY zip"
    ) == [
        ("00123", "1.00", "2"),
        ("10115", "12345678901234567.89", "2"),
    ]
    assert mount.query("SELECT min(`local`) FROM t") == [("2024-04-03",)]
    assert 'column zip_2 is STRING, to keep "n/a" of line 3' in (mount / ".log").read_text()


def test_any_value_survives(mount):
    values = ["a,b", 'say "hi"', "two\nlines", "cr\r\nlf", "tab\there", "C:\\new", "\\N", " padded ", "\x01", "NULL"]
    create(mount, "t", as_csv([("n", "v"), *enumerate(values)]))
    assert [json.loads(line)["v"] for line in (mount / "t" / ".all.jsonl").read_text().splitlines()] == values


def test_the_last_row_counts_as_much_as_the_first(mount):
    create(mount, "t", "n\tm\n" + "1\t2\n" * 200_000 + "007\t2.5\n")
    assert describe(mount, "t") == [("n", "string"), ("m", "double")]


def test_the_header_is_found(mount):
    files = {
        "titled": ("Sales, by item;;\n;;\nitem;n;note\ntea;1;a, b\n", ["item", "n", "note"]),
        "grouped": ("What,,Sums\nitem,kind,n\ntea,leaf,1\n", ["item", "kind", "n"]),
        "indexed": (",item,kind\n0,tea,leaf\n", ["_c0", "item", "kind"]),
        "unnamed": ("item,,kind\ntea,a,leaf\n", ["item", "_c1", "kind"]),
        "single": ("item\ntea\n", ["item"]),
    }
    for name, (content, columns) in files.items():
        create(mount, name, content)
        assert [column for column, _ in describe(mount, name)] == columns
        assert mount.query(f"SELECT item FROM {name}") == [("tea",)]


def test_refusals_make_no_table(mount):
    files = {
        "1,tea\n2,cup\n": "not a header",
        '{"a":"b","c":"d"}\n': "not a header",
        "item;n\ntea;1\ncup;1,5\n": 'line 3: column 2 (n): "1,5" is not a plain number',
        'item,n\ntea,"$1,234.50"\n': "not a plain number",
        "item,day\ntea,03/04/2024\n": "line 2: column 2 (day)",
        "item,n\ntea,1\ncup,2,3\nmug,4\n": "line 3: column 3",
        "item,n,kg\n,,kg\ntea,1,2\ncup,2,3\n": "line 2: this looks like a row of units",
        "id,item,n\n1,tea,1\n2,cup,2\nTotal,,3\n": "line 4: this looks like a row of totals",
    }
    (mount / "t").mkdir()
    for content, cause in files.items():
        with pytest.raises(OSError, match="Invalid argument"):
            (mount / "t" / "first.csv").write_text(content)
        assert cause in (mount / "t" / ".error").read_text()
    assert mount.query("SHOW TABLES") == []
