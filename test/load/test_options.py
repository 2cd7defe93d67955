"""Spellings that a whole column explains, the options that say what a file cannot, and contracts for loads."""

import pytest
from harness import HIVEFS, run

TABS = r"ROW FORMAT DELIMITED FIELDS TERMINATED BY '\t'"
JSON = "ROW FORMAT SERDE 'org.apache.hadoop.hive.serde2.JsonSerDe'"


def table(columns, storage=TABS, **options):
    listed = ", ".join(f"'hivefs.load.{name.replace('_', '.')}'='{value}'" for name, value in options.items())
    return f"({columns}) {storage}" + (f" TBLPROPERTIES ({listed})" if listed else "")


@pytest.mark.parametrize("storage", [TABS, "STORED AS PARQUET"])
def test_words_for_a_missing_value_are_null_except_in_text(loads, storage):
    words = ["NA", "N/A", "#N/A", "null", "None", "<NA>", "NaT"]
    content = "".join(f"{word}\t{word}\t{word}\n" for word in words) + "NaN\t\t\\N\n"
    rows = loads.rows(content, table=table("n INT, d DATE, s STRING", storage))
    assert rows == [("NULL", "NULL", word) for word in [*words, "NULL"]]


def test_rs_bare_na_is_no_text(loads):
    rows = loads.rows('"n","s"\n1,NA\n2,"NA"\n', "SELECT s IS NULL FROM t", table=table("n INT, s STRING"))
    assert rows == [("true",), ("false",)]


@pytest.mark.parametrize("separator", ["\t", ";"])
def test_the_last_row_can_settle_a_column(loads, separator):
    content = f"1.234{separator}01.02.2024\n" * 60_000 + f"0,5{separator}13.02.2024\n"
    rows = loads.rows(content, "SELECT sum(n), min(d) FROM t", table=table("n DECIMAL(12,1), d DATE"))
    assert rows == [(f"{1234 * 60_000}.5", "2024-02-01")]


def test_other_columns_settle_what_one_leaves_open(loads):
    rows = loads.rows("1.234;0,5;01/02/2024;13/02/2024\n", table=table("a INT, b DOUBLE, c DATE, d DATE"))
    assert rows == [("1234", "0.5", "2024-02-01", "2024-02-13")]


def test_times_with_offsets_are_utc(loads):
    times = ["2024-01-31T13:05:00+01:00", "2024-01-31 07:05:00.0-0500", "1/31/2024 12:05 PM", "2024-01-31 12:05:00 UTC"]
    assert loads.rows("\n".join(times), table=table("at TIMESTAMP")) == [("2024-01-31 12:05:00",)] * 4


def test_options_say_what_a_file_cannot(loads):
    options = {"null_texts": "-999,?", "decimal_mark": ",", "date_formats": "yyyy-dd-MM", "number_units": "€"}
    rows = loads.rows(
        "1.234\t2024-01-02\t?\n-999\t?\tx\n2 €\t\t\n", table=table("n DOUBLE, d DATE, s STRING", **options)
    )
    assert rows == [("1234.0", "2024-02-01", "NULL"), ("NULL", "NULL", "x"), ("2.0", "NULL", "")]


def test_a_header_can_be_declared_or_denied(loads):
    pair = table("k STRING, v STRING")
    assert loads.rows("what\tever\na\tb\n", table=pair, before="SET hivefs.load.header=true;") == [("a", "b")]
    assert loads.rows("k\tv\n", name="next", before="SET hivefs.load.header=false;") == [("a", "b"), ("k", "v")]


def test_a_misspelt_option_is_refused(loads):
    assert "hivefs.load.short.rows" in loads.refusal("1\n", table=table("n INT", short_row="error"))


def test_the_tables_own_text_for_null_counts_in_a_converted_file(loads):
    own = "(n INT, s STRING) TBLPROPERTIES ('serialization.null.format'='-')"
    assert loads.rows("n,s\n-,-\n1,x\n", table=own) == [("NULL", "NULL"), ("1", "x")]


@pytest.mark.parametrize(
    ("java", "python", "text"),
    [
        ("ISO8859_1", "latin-1", "Zoë"),
        ("GBK", "gbk", "天津"),
        ("SJIS", "sjis", "表~"),
        ("EUC_KR", "euc_kr", "서울"),
        ("MS949", "cp949", "똠"),
    ],
)
def test_text_is_never_garbled(loads, java, python, text):
    own = rf"(s STRING, n INT) {TABS} TBLPROPERTIES ('serialization.encoding'='{java}')"
    row, csv = f"{text}\t\\N\n", f"s,n\n{text},\n"
    forms = [row.encode(python), csv.encode(python), csv.encode(), row.encode("utf-16"), row.encode("utf-8-sig")]
    script = "".join(loads.script(form, own, name=f"f{n}") for n, form in enumerate(forms))
    assert loads.warehouse.rows(script + "SELECT * FROM t") == [(text, "NULL")] * len(forms)
    assert {loads.stored(f"f{n}") for n in range(len(forms))} == {forms[0]}
    named = f"CREATE TABLE u (s STRING, n INT); SET hivefs.load.encoding={java};"
    assert loads.rows(csv.encode(python), "SELECT s FROM u", target="u", before=named) == [(text,)]


def test_text_that_reads_in_two_character_sets_is_refused(loads):
    latin = "(s STRING) TBLPROPERTIES ('serialization.encoding'='ISO-8859-1')"
    assert "hivefs.load.encoding" in loads.refusal("Zoë\n", table=latin)
    assert "lacks" in loads.refusal("\ufeff天津\n", table=latin)
    assert loads.rows("Zoë\n", table=latin, before="SET hivefs.load.encoding=UTF-8;") == [("Zoë",)]


@pytest.mark.parametrize(
    ("option", "storage", "content"),
    [
        ("unknown_columns", TABS, "n,s,more\n1,a,b\n"),
        ("unknown_columns", JSON, '{"n":1,"s":"a"}\n{"n":1,"s":"a","more":1}\n'),
        ("missing_columns", TABS, "n,s\n1,a\n".replace("n,s", "s,n").replace("1,a", "a,1")),
        ("missing_columns", TABS, '{"n":1,"s":"a","d":null}\n{"n":1}\n'),
        ("short_rows", TABS, "1\ta\t\n2\tb\n"),
        ("short_rows", TABS, "n,s,d\n1,a,\n2,b\n"),
    ],
)
def test_a_contract_refuses_what_is_otherwise_let_through(loads, option, storage, content):
    columns = "n INT, s STRING" + ("" if option == "unknown_columns" else ", d DATE")
    message = loads.refusal(content, table=table(columns, storage, **{option: "error"}))
    assert f"hivefs.load.{option.replace('_', '.')} is error" in message
    lenient = f"SET hivefs.load.{option.replace('_', '.')}={'drop' if option == 'unknown_columns' else 'null'};"
    assert loads.rows(content, before=lenient)


@pytest.mark.parametrize("separator", ["\t", ","])
def test_bad_rows_are_set_aside_up_to_a_limit(mount, separator):
    mount.query("CREATE TABLE t " + table("n INT, s STRING", max_bad_rows=2))
    good = "".join(f"{n}{separator}a\n" for n in range(50_000))
    bad = [f"x{separator}b", f"1{separator}c{separator}d"]
    (mount / "t" / "f").write_text(f"{good}{bad[0]}\n\n{good}{bad[1]}\n")
    assert mount.query("SELECT count(*) FROM t") == [("100000",)]
    header, *lines = [line.split("\t", 2) for line in (mount / "t" / "f.rows.rej").read_text().splitlines()]
    assert header == ["line", "reason", "row"]
    assert [(line, row) for line, _, row in lines] == [("50001", bad[0]), ("100003", bad[1])]
    assert "is not a valid int" in lines[0][1]
    with pytest.raises(OSError, match="Invalid argument"):
        (mount / "t" / "g").write_text(f"1{separator}a\n" + f"{bad[0]}\n" * 3)
    assert "line 4" in (mount / "t" / ".error").read_text()
    (mount / "t" / "f").write_text(good)
    assert not (mount / "t" / "f.rows.rej").exists()


def test_a_silent_load_speaks_only_of_lost_data(loads):
    def said(content):
        return run(HIVEFS, "sql", "-S", "-w", loads.warehouse.path, "-e", loads.script(content)).stderr

    assert said("\ufeffReport\r\nid;item;price;sold\r\n1;a;NA;31.01.2024\r\n\r\n") == ""
    assert "lacks: remark" in said("id,item,price,sold,remark\n1,a,1,,x\n")
    assert '"remark"' in said('{"id":1,"item":"a","price":1,"sold":null,"remark":1}\n')


@pytest.mark.parametrize("content", ["", "id,item,price,sold\n"])
def test_an_export_with_no_rows_overwrites_nothing(loads, content):
    loads.rows("1,a,1,\n")
    assert "no rows" in loads.warehouse.error(loads.script(content).replace("INTO", "OVERWRITE INTO"))
    assert loads.warehouse.rows("SELECT count(*) FROM t") == [("1",)]


ESCAPED = rf"{TABS} ESCAPED BY '\\' TBLPROPERTIES ('serialization.escape.crlf'='true')"
TABLES = {
    "n INT, s STRING, m MAP<INT,ARRAY<DOUBLE>>": r"""(1, 'a\tb\nc', map(1, array(0.5))), (NULL, NULL, NULL),
        (2, 'C:\\dir', NULL), (3, '"q"', NULL), (4, ' x', NULL), (5, '', NULL), (6, 'NA', NULL)""",
    "s STRING": "('a'), (NULL), (''), ('b'), (NULL)",
    "a STRING, b STRING": "(NULL, NULL), ('', ''), ('x', 'y')",
    "n INT": "(NULL), (1), (NULL)",
    "place STRUCT<n:INT>, n INT": "(named_struct('n', 7), 1), (NULL, 2)",
}


@pytest.mark.parametrize("storage", [ESCAPED, "STORED AS SEQUENCEFILE", JSON, "STORED AS ORC"])
def test_what_hivefs_writes_it_reads_back(mount, storage):
    for number, (columns, rows) in enumerate(TABLES.items()):
        name = f"t{number}"
        mount.query(f"""CREATE TABLE {name} ({columns}) {storage}; INSERT INTO {name} VALUES {rows};
            CREATE TABLE copy{number} LIKE {name}""")
        for form in ("csv", "tsv", "jsonl"):
            (mount / f"copy{number}" / "f").write_bytes((mount / name / f".all.{form}").read_bytes())
            copied = (mount / f"copy{number}" / ".all.jsonl").read_text()
            assert copied == (mount / name / ".all.jsonl").read_text(), (columns, form)
            (mount / f"copy{number}" / "f").unlink()
