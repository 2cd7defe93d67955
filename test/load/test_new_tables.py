"""mkdir and a file with a header make a table."""

import csv
import io
import json
import math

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
    "ZIP": ("zip_2", "string", ["1", "lost", "3"]),
    "delay": ("delay", "bigint", ["9", "NA", "#N/A"]),
    "code": ("code", "string", ["NA", "NO", "NL"]),
    "grouped": ("grouped", "double", ["1,234.5", "1,000", "7"]),
    "host": ("host", "string", ["192.168.100.200", "", ""]),
    "version": ("version", "string", ["1.2.10", "", ""]),
    "month": ("month", "date", ["Jan 1 2000", "NaT", "31-Jan-24"]),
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
    assert 'column zip_2 is STRING, to keep "lost" of line 3' in (mount / ".log").read_text()


def test_any_value_survives(mount):
    values = ["a,b", 'say "hi"', "two\nlines", "cr\r\nlf", "tab\there", "C:\\new", "\\N", " padded ", "\x01", "NULL"]
    create(mount, "t", as_csv([("n", "v"), *enumerate(values)]))
    assert [json.loads(line)["v"] for line in (mount / "t" / ".all.jsonl").read_text().splitlines()] == values


def test_files_joined_with_a_mark_make_the_clean_files_table(mount):
    files = {
        "titled": "Sales\n\ufeffid,day\n1,2024-01-01\n2,2024-01-02\n",
        "later": "id,day\n1,2024-01-01\n\ufeff2,2024-01-02\n",
    }
    for name, content in files.items():
        create(mount, name, content)
        assert describe(mount, name) == [("id", "bigint"), ("day", "date")]
        assert mount.query(f"SELECT * FROM {name}") == [("1", "2024-01-01"), ("2", "2024-01-02")]


def test_a_value_that_starts_with_a_mark_survives_csv(mount):
    create(mount, "t", 'v,n\na,1\n"\ufeffb",2\n')
    create(mount, "u", (mount / "t" / ".all.csv").read_text())
    assert mount.query("SELECT hex(v) FROM u") == [("61",), ("EFBBBF62",)]


def test_the_last_row_counts_as_much_as_the_first(mount):
    create(mount, "t", "n\tm\n" + "1\t2\n" * 200_000 + "007\t2.5\n")
    assert describe(mount, "t") == [("n", "string"), ("m", "double")]


def test_the_header_is_found(mount):
    files = {
        "titled": ("Sales, by item;;\n;;\nitem;n;note\ntea;1;a, b\n", ["item", "n", "note"]),
        "grouped": ("What,,Sums\nitem,kind,n\ntea,leaf,1\n", ["item", "kind", "n"]),
        "indexed": (",item,kind\n0,tea,leaf\n", ["_c0", "item", "kind"]),
        "unnamed": ("item,,kind\ntea,a,leaf\n", ["item", "_c1", "kind"]),
        "year": ("item,2018\ntea,1.5\n", ["item", "2018"]),
        "years": ("Sales\n\nitem,2018,2019\ntea,1,2\n", ["item", "2018", "2019"]),
        "dates": ("item,1/22/20,1/23/20\ntea,1,2\n", ["item", "1_22_20", "1_23_20"]),
        "number": ("item,n,5\ntea,1,2\n", ["item", "n", "5"]),
        "two_rows": (
            ",2023,,2024,\nitem,q1,q2,q1,q2\ntea,1,2,3,4\n",
            ["item", "2023_q1", "2023_q2", "2024_q1", "2024_q2"],
        ),
        "upper_names": ("item,Price,\n,net,gross\ntea,1,2\n", ["item", "price_net", "price_gross"]),
        "row_names": ('"item"\t"n"\n"1"\t"tea"\t5\n', ["_c0", "item", "n"]),
        "single": ("item\ntea\n", ["item"]),
    }
    for name, (content, columns) in files.items():
        create(mount, name, content)
        assert [column for column, _ in describe(mount, name)] == columns
        (mount / name / "second.csv").write_text("" if name == "row_names" else content)
        assert set(mount.query(f"SELECT item FROM {name}")) == {("tea",)}, name


def test_refusals_make_no_table(mount):
    files = {
        "1,tea\n2,cup\n": "not a header",
        '{"a":"b","c":"d"}\n{"a":\n': 'line 2: "{"a":" is not a well-formed JSON object',
        "[1, 2]": "JSON array, but not of objects",
        "item;n\ntea;1\ncup;1,500\n": 'line 3: column 2 (n): "1,500" is not a valid',
        "tea,2000\ncup,15\n": "not a header",
        "ann,Oslo\nbob,Lima\ncy,Oslo\n": 'seems to be a row and not a header, as "Oslo"',
        "u-17,ann\nu-2,bob\n": 'as "u-17" is like the values below it',
        "ann,ann@example.com\nbob,b@example.org\n": "seems to be a row",
        "name,height,weight\nwho,cm,kg\nann,1,2\nbob,3,4\n": "line 2: this looks like a row of units",
        'item,n\ntea,"$1,234.50"\n': "hivefs.load.number.units",
        "item,day\ntea,03/04/2024\n": "line 2: column 2 (day)",
        "item,n\ntea,1\ncup,2,3\nmug,4\n": "line 3: column 3",
        "item,n,kg\n,,kg\ntea,1,2\ncup,2,3\n": "line 2: this looks like a row of units",
        "id,item,n\n1,tea,1\n2,cup,2\nTotal,,3\n": "line 4: this looks like a row of totals",
        "region,sales,cost\nN,10,1\nS,20,2\nTotal,30,1.5\n": "line 4: this looks like a row of totals",
        'region,sales\nN,"1,000.50"\nS,20\nGrand Total,"1,020.50"\n\n': "line 4: this looks like a row of totals",
        "k,n\na,10\nb,20\nAll,30\n": "line 4: this looks like a row of totals",
        "n,k\n" + "a,1\n" * 400_000 + "Total,400000\n": "line 400002: this looks like a row of totals",
        ",v,v,w,w\ny,1,2,1,2\nk,,,,\na,3,2,2.5,1\n": 'line 3: "k,,,," may end the header of a pivot',
        ",Q1,Q1\nregion,sales,cost\nNorth,,\nSouth,3,4\nEast,5,6\n": "or be a row with no values",
        ",name,name\nr1,al,bo\nr2,,\nr3,cy,di\n": "or be a row with no values",
        "Report,,\n,,\nRegion,2023,2024\nN,2010,2011\nS,5,6\n": "remove the lines above it",
        "id;amount\n1;1.234\n2;12.500\n": "hivefs.load.decimal.mark",
        "day;amount\n31.01.24;1.234\n01.02.24;12.500\n13.02.24;987\n": "hivefs.load.decimal.mark",
    }
    (mount / "t").mkdir()
    for content, cause in files.items():
        with pytest.raises(OSError, match="Invalid argument"):
            (mount / "t" / "first.csv").write_text(content)
        assert cause in (mount / "t" / ".error").read_text()
    assert mount.query("SHOW TABLES") == []


@pytest.mark.parametrize(
    ("content", "option", "rows"),
    [
        ("d\n03/04/2024\n", "date.order=dmy", [("2024-04-03",)]),
        ("a;n\nx;1,234\n", "decimal.mark=,", [("x", "1.234")]),
        ("a,n\nx,$5\n", "number.units = $", [("x", "5")]),
        ("1,tea\n2,cup\n", "header=false", [("1", "tea"), ("2", "cup")]),
        ("ann,Oslo\ncy,Oslo\n", "header=false", [("ann", "Oslo"), ("cy", "Oslo")]),
        ("tea,2000\ncup,15\n", "header=true", [("cup", "15")]),
        ("a,n\nZo\xeb,1\n", "encoding=Cp1252", [("Zoë", "1")]),
    ],
)
def test_the_fix_that_a_refusal_names_works(mount, content, option, rows):
    (mount / "t").mkdir()
    with pytest.raises(OSError, match="Invalid argument"):
        (mount / "t" / "f").write_bytes(content.encode("latin-1"))
    error = (mount / "t" / ".error").read_text()
    assert f"hivefs.load.{option.split('=')[0].strip()}" in error
    assert "t/.tblproperties" in error
    (mount / "t" / ".tblproperties").write_text(f"hivefs.load.{option}\n")
    (mount / "t" / "f").write_bytes(content.encode("latin-1"))
    assert mount.query("SELECT * FROM t") == rows


def test_json_makes_a_table_with_its_nested_values(mount):
    objects = [
        {"id": 1, "Unit Price": 2, "zip": "123", "at": "2024-01-31T13:00:00+01:00", "tags": [""], "odd": 1},
        {"id": 2, "Unit Price": 0.5, "who": {"name": "a", "pets": [{"age": 1}]}, "by": {"a b": 1}, "odd": [1]},
    ]
    create(mount, "t", json.dumps(objects, indent=2))
    assert describe(mount, "t") == [
        ("id", "bigint"),
        ("unit_price", "double"),
        ("zip", "string"),
        ("at", "timestamp"),
        ("tags", "array<string>"),
        ("odd", "string"),
        ("who", "struct<name:string,pets:array<struct<age:bigint>>>"),
        ("by", "map<string,bigint>"),
    ]
    (mount / "t" / "more.jsonl").write_text("".join(json.dumps(each) + "\n" for each in objects))
    assert mount.query("SELECT unit_price, `at`, tags, odd, who.pets[0].age, `by`['a b'] FROM t ORDER BY id") == [
        *[("2.0", "2024-01-31 12:00:00", '[""]', "1", "NULL", "NULL")] * 2,
        *[("0.5", "NULL", "NULL", "[1]", "1", "1")] * 2,
    ]


@pytest.mark.parametrize("storage", ["", "STORED AS SEQUENCEFILE", "STORED AS PARQUET"])
def test_copying_a_tables_directory_copies_the_table(mount, storage):
    mount.query(rf"""CREATE TABLE a (name STRING, city STRING) PARTITIONED BY (day INT) {storage};
        INSERT INTO a VALUES ('Ada', 'London', 1), ('Bob', NULL, 1), ('Cy', 'Rome', 2)""")
    mount.shell("cp -r $WH/a $WH/b")
    assert describe(mount, "b") == describe(mount, "a")
    assert mount.query("SELECT * FROM b ORDER BY name") == mount.query("SELECT * FROM a ORDER BY name")


def test_another_warehouses_file_is_not_taken_to_have_a_header(mount):
    (mount / "t").mkdir()
    with pytest.raises(OSError, match="Invalid argument"):
        (mount / "t" / "000000_0").write_text("Ada\tLondon\nBob\tOslo\n")
    assert "hivefs.load.header" in (mount / "t" / ".error").read_text()


def test_json_as_python_writes_it_may_hold_nan(mount):
    create(mount, "t", "```json\n" + "".join(json.dumps({"n": n, "s": "NaN"}) + "\n" for n in (0.5, math.nan)) + "```")
    assert mount.query("SELECT n + 1, s FROM t") == [("1.5", "NaN"), ("NaN", "NaN")]


@pytest.mark.parametrize("mark", ["-", "?", ".", "#DIV/0!", "#NAME?", "#####"])
def test_a_placeholder_does_not_make_numbers_strings(mount, mark):
    text = f"n,word\n9,a\n{mark},{mark}\n10,b\n"
    with pytest.raises(OSError, match="Invalid argument"):
        create(mount, "t", text)
    assert "hivefs.load.null.texts" in (mount / ".error").read_text()
    (mount / "t/.tblproperties").write_text(f"hivefs.load.null.texts={mark}\n")
    (mount / "t/first.csv").write_text(text)
    assert mount.query("SELECT max(n), count(n) FROM t") == [("10", "2")]
    create(mount, "u", f"word,other\na,{mark}\n{mark},{mark}\n")
    assert mount.query("SELECT * FROM u") == [("a", mark), (mark, mark)]


def test_percentages_are_not_strings(mount):
    with pytest.raises(OSError, match="Invalid argument"):
        create(mount, "t", "share\n9%\n10.5%\n")
    assert "hivefs.load.number.units" in (mount / ".error").read_text()
    (mount / "t/.tblproperties").write_text("hivefs.load.number.units=%\n")
    (mount / "t/first.csv").write_text("share\n9%\n10.5%\n")
    assert mount.query("SELECT max(share) FROM t") == [("10.5",)]


@pytest.mark.parametrize(
    "frame",
    [
        {"a": {"0": 1, "1": 2}, "b": {"0": "x", "1": "y"}},
        {"0": {"a": 1, "b": "x"}, "1": {"a": 2, "b": "y"}},
        {"columns": ["a", "b"], "index": [0, 1], "data": [[1, "x"], [2, "y"]]},
        {"schema": {"fields": [{"name": "a"}]}, "data": [{"a": 1}, {"a": 2}]},
    ],
)
def test_a_data_frame_in_one_object_is_not_taken_for_a_row(mount, frame):
    with pytest.raises(OSError, match="Invalid argument"):
        create(mount, "t", json.dumps(frame))
    assert "orient='records'" in (mount / ".error").read_text()


@pytest.mark.parametrize("separator", [" ", "\t", ","])
def test_what_r_writes_with_write_table(mount, separator):
    rows = [['"n"', '"say"'], ['"a"', "1", r'"a \"b\" c"'], ['"b"', "2", r'"5\""'], ['"c"', "NA", r'"C:\dir"']]
    text = "".join(separator.join(row) + "\n" for row in rows)
    create(mount, "t", text)
    mount.query("CREATE TABLE u (say STRING, n INT)")
    (mount / "u/first").write_text(text)
    for table in "tu":
        assert mount.query(f"SELECT coalesce(n, 0), say FROM {table}") == [
            ("1", 'a "b" c'),
            ("2", '5"'),
            ("0", r"C:\dir"),
        ]


def test_advice_for_milliseconds_works(mount):
    mount.query("CREATE TABLE t (day DATE)")
    with pytest.raises(OSError, match="Invalid argument"):
        (mount / "t/a").write_text('[{"day":1706659200000}]')
    assert "hivefs.load.date.formats to millis" in (mount / ".error").read_text()
    mount.query("ALTER TABLE t SET TBLPROPERTIES ('hivefs.load.date.formats'='millis')")
    (mount / "t/a").write_text('[{"day":1706659200000}]')
    assert mount.query("SELECT * FROM t") == [("2024-01-31",)]


def test_an_empty_file_does_not_copy_a_table_that_has_one_of_its_name(mount, tmp_path):
    mount.query("CREATE TABLE other (n INT)")
    script = f"cd {tmp_path}; : > a.csv; cp a.csv $WH/other/; mkdir $WH/t; cp a.csv $WH/t/"
    assert mount.shell(script, check=False).returncode != 0
    assert "it is empty" in (mount / ".error").read_text() and mount.query("SHOW TABLES") == [("other",)]


@pytest.mark.parametrize(
    "script",
    [
        "echo 9,a,2.5 >> $t/f.csv; echo 10,b,11 >> $t/f.csv",
        "{ echo 9,a,2; echo 10,b,11.0; } >> $t/f.csv",
        "printf 'item;n;price\\na;9;2,5\\nb;10;11\\n' > $t/g.csv",
        """printf '{"n":%s,"item":"a","price":%s}\\n' 9 2.5 10 11 > $t/g.json""",
    ],
)
@pytest.mark.parametrize("partition", ["", "/day=1"])
def test_the_first_rows_after_a_header_alone_choose_the_types(mount, script, partition):
    mount.shell(f"t={mount / 't'}{partition}; mkdir -p $t; echo n,item,price > $t/f.csv; {script}")
    assert describe(mount, "t")[:3] == [("n", "bigint"), ("item", "string"), ("price", "double")]
    assert mount.query("SELECT max(n), max(price), count(*) FROM t") == [("10", "11.0", "2")]
    assert "awaits" not in str(mount.query("SHOW TBLPROPERTIES t"))


def test_a_table_that_has_rows_keeps_its_strings(mount):
    create(mount, "t", "n,item\n")
    mount.query("INSERT INTO t VALUES ('none yet', 'a')")
    (mount / "t" / "next.csv").write_text("n,item\n1,b\n")
    assert mount.query("SELECT n FROM t ORDER BY item") == [("none yet",), ("1",)]


def test_headers_of_numbers_and_spaces(mount):
    files = {
        "matrix": ('"","1.5","2"\n"9.4",0,3\n', [("9.4", "0", "3")]),
        "spaced": ("x y z\n0.5 1 -2\n", [("0.5", "1", "-2")]),
        "phones": ("phone\n555 1234 99\n", [("555 1234 99",)]),
    }
    for name, (content, rows) in files.items():
        create(mount, name, content)
        assert mount.query(f"SELECT * FROM {name}") == rows


def test_joined_files_keep_their_types(mount):
    create(mount, "t", "\ufeffid,price\n1,2.5\n\ufeffid,price\n2,10\n")
    assert describe(mount, "t") == [("id", "bigint"), ("price", "double")]
    assert mount.query("SELECT * FROM t") == [("1", "2.5"), ("2", "10.0")]


@pytest.mark.parametrize(
    ("ending", "cause"),
    [("price,id\n", "another header"), ("Source: census\n", "is a note"), (",\nRevised in 2024,\n", "is a note")],
)
def test_a_line_that_is_no_row_does_not_make_numbers_strings(mount, ending, cause):
    with pytest.raises(OSError, match="Invalid argument"):
        create(mount, "t", "id,price\n9,2.5\n10,1\n11,1\n" + ending)
    assert cause in (mount / ".error").read_text()


def test_a_lone_word_under_words_is_a_row(mount):
    create(mount, "t", "item,price\ntea,2\njam,3\nsalt\n")
    assert mount.query("SELECT * FROM t") == [("tea", "2"), ("jam", "3"), ("salt", "NULL")]


@pytest.mark.parametrize("header", ["", "   x     y   n\n"])
def test_numbers_aligned_with_spaces(mount, header):
    (mount / "t").mkdir()
    (mount / "t" / ".tblproperties").write_text(f"hivefs.load.header={'auto' if header else 'false'}\n")
    (mount / "t" / "f").write_text(header + " 7.5  -1.0   1\n10.5 -20.0 100 \n 0.5   3.0   2\n")
    assert mount.query("SELECT * FROM t") == [("7.5", "-1.0", "1"), ("10.5", "-20.0", "100"), ("0.5", "3.0", "2")]


@pytest.mark.parametrize("last", ["Total,80", "Total,200", '"Total",190', "All,300", '"All",190', '"Sum",'])
def test_a_last_row_that_is_no_sum_or_is_quoted_is_data(mount, last):
    create(mount, "t", f"firm,sales\nShell,100\nBP,90\n{last}\n")
    (mount / "t/again.csv").write_text((mount / "t/.all.csv").read_text())
    assert mount.query("SELECT count(*), count(DISTINCT firm) FROM t") == [("6", "3")]


def test_a_third_line_is_a_row_if_two_name_the_tables_columns(mount):
    mount.query("CREATE TABLE t (region STRING, q1_sales INT, q1_cost INT)")
    (mount / "t/a.csv").write_text(",Q1,Q1\nregion,sales,cost\nNorth,,\nSouth,3,4\n")
    create(mount, "u", ",Q1,Q1\nregion,sales,cost\nNorth,NA,\nSouth,3,4\n")
    for table in "tu":
        assert mount.query(f"SELECT region, q1_sales FROM {table}") == [("North", "NULL"), ("South", "3")]


def test_a_record_with_a_schema_and_data_is_a_row(mount):
    create(mount, "t", '{"schema":"public","data":{"id":1}}\n')
    assert mount.query("SELECT `schema` FROM t") == [("public",)]


@pytest.mark.parametrize(
    ("header", "names"),
    [
        (",v,v\n,sum,max\nk,,\n", ["k", "v_sum", "v_max"]),
        (",,v\n,,sum\nk,j,\n", ["k", "j", "v_sum"]),
    ],
)
def test_pandas_names_its_index_below_a_header_of_two_rows(mount, header, names):
    with pytest.raises(OSError, match="Invalid argument"):
        create(mount, "t", header + "a,3,2\nb,4,5\n")
    assert "or be a row with no values" in (mount / ".error").read_text()
    files = {"u": header + "a,3,2\nb,4,5\n", "joined": header + "a,3,2\n" + header + "b,4,5\n"}
    for table, content in files.items():
        mount.query(f"CREATE TABLE {table} ({names[0]} STRING, {names[1]} INT, {names[2]} INT)")
        (mount / table / "a.csv").write_text(content)
        assert mount.query(f"SELECT * FROM {table}") == [("a", "3", "2"), ("b", "4", "5")]


@pytest.mark.parametrize("kind", ["DECIMAL(10,2)", "DOUBLE"])
def test_points_between_semicolons_may_separate_thousands(mount, kind):
    mount.query(f"CREATE TABLE t (id INT, amount {kind})")
    with pytest.raises(OSError, match="Invalid argument"):
        (mount / "t/a.csv").write_text("id;amount\n1;1.250\n2;987\n")
    assert "it is ambiguous" in (mount / ".error").read_text()
    (mount / "t/c.csv").write_text("id;amount\n2;987\n")
    assert mount.shell("echo '5;1.250' | cat >> $WH/t/c.csv", check=False).returncode
    assert "it is ambiguous" in (mount / ".error").read_text()
    (mount / "t/b.csv").write_text("id;amount\n1;1.250\n2;987\n3;0.5\n")
    mount.shell("echo '4;1.230' >> $WH/t/b.csv")
    mount.query("ALTER TABLE t SET TBLPROPERTIES ('hivefs.load.decimal.mark'=',')")
    (mount / "t/a.csv").write_text("id;amount\n1;1.250\n2;987\n")
    assert [float(row[0]) for row in mount.query("SELECT amount FROM t WHERE id = 1 ORDER BY amount")] == [1.25, 1250]


def test_joined_files_repeat_both_rows_of_their_header(mount):
    header = ",v,v\n,sum,max\n"
    create(mount, "t", header + "a,3,2\n" + header + "b,4,5\n")
    assert mount.query("SELECT `_c0`, v_sum + v_max FROM t") == [("a", "5"), ("b", "9")]
