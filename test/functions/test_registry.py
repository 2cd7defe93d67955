"""What the registry says of each function is true."""

import re

import pytest
from harness import HIVEFS, ROOT, run

MANUAL = ROOT / "man" / "hivefs-functions.7.md"
END = "SELECT '-- end --';"


def outputs(warehouse, statements):
    """What each statement prints."""
    script = "SET hive.local.time.zone=UTC;" + "".join(f"{statement};\n{END}\n" for statement in statements)
    return warehouse.run(script).stdout.split("-- end --\n")[:-1]


def test_every_example_gives_what_it_says(warehouse):
    names = [name for (name,) in warehouse.rows("SHOW FUNCTIONS")]
    assert len(names) > 250
    examples = {}
    for entry in outputs(warehouse, [f"DESCRIBE FUNCTION EXTENDED `{name}`" for name in names]):
        query, answer = entry.split("Example:\n  > ")[1].split(";\n", 1)
        examples[query] = re.sub(r"(?m)^  ", "", answer)
    assert dict(zip(examples, outputs(warehouse, examples), strict=True)) == examples


def test_the_manual_is_current():
    fresh = run(HIVEFS.parent / "write-function-manual").stdout
    assert MANUAL.read_text() == fresh, f"run build/write-function-manual > {MANUAL}"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("reflect('java.lang.Math', 'abs', -1)", "reflect is not available: it calls Java code"),
        ("st_point(1, 2)", "st_point is not available"),
        ("substr('a')", "too few arguments to substr: it was given 1, and takes substr(BINARY str, INT start"),
        ("lower(array('a'))", "argument 1 of lower must be a string, but it is array<string>"),
        ("DATE '2020-01-01' + DATE '2020-01-01'", "+ cannot be applied to date and date"),
        ("2147483647 + 1", 'integer overflow: "+" gives 2147483648, which does not fit int'),
        ("-(-9223372036854775807 - 1)", "integer overflow"),
        ("sum(x) FROM (SELECT explode(array(9223372036854775807, 1)) AS x) t", 'integer overflow: "sum"'),
        ("from_utc_timestamp('2020-01-01', 'Europe/Olso')", "unknown time zone"),
        ("from_utc_timestamp('2020-01-01', '../zoneinfo/UTC')", "unknown time zone"),
        ("from_unixtime(0, 'yyyy-MM-ddTHH')", "a letter that needs quotes: T"),
        ("regexp_replace('a', 'a', '$')", "names no group"),
        ("repeat('ab', 2000000000)", "longer than 256 MiB"),
        ("xpath_string('<a>', 'a')", "not well-formed XML"),
        ("encode('é', 'US-ASCII')", "cannot encode"),
        ("percentile(1, 50)", "from 0 to 1"),
    ],
)
def test_an_error_names_its_cause(warehouse, call, message):
    assert message in warehouse.error(f"SELECT {call}")


def test_integers_wrap_when_not_strict(warehouse):
    script = "SET hivefs.strict=false; SELECT 2147483647 + 1, 127Y * 2Y, -9223372036854775807 - 2, abs(-2147483647 - 1)"
    assert warehouse.rows(script) == [("-2147483648", "-2", "9223372036854775807", "-2147483648")]


def test_local_time_follows_the_setting_and_then_the_machine(warehouse, monkeypatch):
    query = "SELECT from_unixtime(1720000000, 'HH:mm z XXX'), unix_timestamp('2024-07-03 11:46:40')"
    monkeypatch.setenv("TZ", "Europe/Oslo")
    assert warehouse.rows(query) == [("11:46 CEST +02:00", "1720000000")]
    assert warehouse.rows(f"SET hive.local.time.zone=Asia/Kolkata; {query}") == [("15:16 IST +05:30", "1719987400")]
    monkeypatch.setenv("TZ", "AAA5BBB,M3.2.0,M11.1.0")
    assert warehouse.rows(query) == [("05:46 BBB -04:00", "1720021600")]


def test_xml_cannot_read_files(warehouse, tmp_path):
    secret = tmp_path / "secret"
    secret.write_text("hidden")
    document = f'<!DOCTYPE a [<!ENTITY e SYSTEM "file://{secret}">]><a>[&e;]</a>'
    assert warehouse.rows(f"SELECT xpath_string('{document}', 'a')") == [("[]",)]


def test_in_file_reads_lines_as_people_save_them(warehouse, tmp_path):
    path = tmp_path / "names"
    path.write_bytes(b"\xef\xbb\xbfann\r\nbob\r\n")
    query = f"SELECT in_file(name, '{path}') FROM (SELECT explode(array('ann', 'bob', 'an', '')) AS name) t"
    assert warehouse.rows(query) == [("true",), ("true",), ("false",), ("false",)]
