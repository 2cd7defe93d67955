"""Writes each fuzzer's first inputs and its dictionary into the given folder, from what the other tests use."""

import gzip
import re
import sys
from collections.abc import Iterable
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
MAX_BYTES = 8192
LOADER_TABLES = 10

ROWS = b"1,tea,1.5,2024-01-31\n2,cup,-7,2024/02/03\n"
HEADED = b'ID,Item,price,sold\r\n1,"a, ""b""\nc",1e3,2024-01-31\r\n\r\n2,,0.25,\r\n'
TEXTS = [
    ROWS,
    ROWS.replace(b",", b"\t"),
    HEADED,
    b"Report;;\n\nsold;id;item;price\n2024-01-31;1;x;2\n",
    HEADED.decode().encode("utf-16"),
    gzip.compress(HEADED, mtime=0),
    b'{"id":1,"item":"tea","price":1.5,"sold":"2024-01-31"}\n',
    b'true\t["a","b"]\t{"k":1}\tYQ==\n',
    b"false\ta\x02b\tk\x031\t\\N\n",
]
TEXT_WORDS = [b"id", b"item", b"price", b"sold", b"\\N", b"NULL", b"sep=;\n", b"Total", b"\xef\xbb\xbf", b"\r\n", b'""']


def statements() -> Iterable[bytes]:
    for path in sorted((TESTS / "sql" / "cases").glob("*.slt")):
        yield from re.findall(rb"^(?:statement|query).*\n((?:(?!----).+\n)+)", path.read_bytes(), re.MULTILINE)


def write(folder: Path, inputs: Iterable[bytes], words: Iterable[bytes]) -> None:
    folder.mkdir()
    for number, content in enumerate(inputs):
        (folder / str(number)).write_bytes(content[:MAX_BYTES])
    lines = ('"' + "".join(f"\\x{byte:02x}" for byte in word) + '"\n' for word in sorted(set(words)))
    folder.with_suffix(".dict").write_text("".join(lines))


def main() -> None:
    root = Path(sys.argv[1])
    grammar = (TESTS.parent / "query" / "parse" / "grammar.y").read_bytes()
    write(root / "parser", statements(), re.findall(rb"\b[A-Z]{2,}(?:_[A-Z]+)*\b", grammar))

    files = [path.read_bytes() for path in sorted((TESTS / "formats" / "fixtures").glob("*.seq"))]
    classes = re.findall(rb"org\.apache\.hadoop\.[A-Za-z0-9.]{1,40}", b"".join(files))
    write(root / "sequence", files, [*classes, b"\xff\xff\xff\xff"])

    inputs = [*TEXTS, min(files, key=len)]
    write(root / "loader", (bytes([table, 60]) + text for table in range(LOADER_TABLES) for text in inputs), TEXT_WORDS)


main()
