"""get_json_object takes and refuses the documents that Python's parser does, and finds the same values."""

import json
import random

import pytest

LETTERS = ["a", "b", "é", '"', "\\", " ", "\n", "0123456789" * 4]
PATHS = [("a",), ("a", "b"), ("b", "a", "a")]


def make_value(rng, depth):
    if depth == 0 or (depth < 4 and rng.random() < 0.6):
        return {key: make_value(rng, depth + 1) for key in rng.sample(["a", "b", "ab", ""], rng.randint(0, 3))}
    text = "".join(rng.choices(LETTERS, k=rng.randint(0, 6)))
    return rng.choice([text, text, rng.randint(-(10**12), 10**12), True, False, None, [text, [], {"c": 1.5e30}]])


def make_alike(rng):
    """Mostly of one shape, as the lines of a log are."""
    first, second, third = (make_value(rng, 2 if rng.random() < 0.1 else 4) for _ in range(3))
    return {"a": {"b": first}, "ab": [1, "two"], "b": {"a": {"a": second}, "": third}}


def make_document(rng, are_alike):
    if are_alike and rng.random() < 0.8:
        return json.dumps(make_alike(rng))
    value = make_alike(rng) if are_alike else make_value(rng, 0)
    text = json.dumps(value, ensure_ascii=rng.random() < 0.5, indent=rng.choice([None, 1]))
    at = rng.randrange(len(text))
    damaged = text[:at] + rng.choice(["", '"', ",", "}", "]", "0", ":"]) + text[at + 1 :]
    return rng.choice([text, text[:at], damaged if "\\" not in text else text])


def expected(document, path):
    try:
        value = json.JSONDecoder(strict=False).raw_decode(document)[0]
    except ValueError:
        return None
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


@pytest.mark.parametrize("are_alike", [False, True])
def test_documents_are_read_as_python_reads_them(warehouse, tmp_path, are_alike):
    rng = random.Random(1)
    documents = [make_document(rng, are_alike) for _ in range(5000)]
    source = tmp_path / "documents"
    source.mkdir()
    (source / "rows").write_text("".join(f"{i}\x01{text.encode().hex()}\n" for i, text in enumerate(documents)))
    calls = [f"hex(get_json_object(CAST(unhex(doc) AS STRING), '$.{'.'.join(path)}'))" for path in PATHS]
    warehouse.run(f"CREATE EXTERNAL TABLE t (id INT, doc STRING) LOCATION '{source}'")
    rows = warehouse.rows(f"SELECT {', '.join(calls)} FROM t ORDER BY id")
    for document, row in zip(documents, rows, strict=True):
        for path, answer in zip(PATHS, row, strict=True):
            wanted = expected(document, path)
            text = None if answer == "NULL" else bytes.fromhex(answer).decode()
            assert (text if text is None or isinstance(wanted, str) else json.loads(text)) == wanted, (document, path)
