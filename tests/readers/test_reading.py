"""Files as people save them, through `embed`."""

import bz2
import csv
import gzip
import io
import json
import lzma
import random
import textwrap
import unicodedata

import numpy as np
import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
import spacy
from spacy.tokens import DocBin
from support import about, cli

TEXTS = [f'{about("cooking")[0]} Café, "naïve"; fine.', about("astronomy")[0], about("finance")[0]]
ROWS = [{"id": number, "text": text} for number, text in enumerate(TEXTS)]
LINES = "".join(f"{text}\n" for text in TEXTS)
JSONL = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)
WIKI = "".join(f'<doc id="1" title="T">\nTitle\n\nHistory.\n{text}\n</doc>\n' for text in TEXTS)


def table(header=("id", "text"), texts=TEXTS, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows([header, *enumerate(texts)])
    return out.getvalue()


def xlsx():
    book, out = openpyxl.Workbook(), io.BytesIO()
    for row in [["Export"], [], ["id", "Text"], *enumerate(TEXTS)]:
        book.active.append(row)
    book.save(out)
    return out.getvalue()


def parquet():
    out, rows = io.BytesIO(), [{**row, "url": "u", "title": "A title"} for row in ROWS]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), out)
    return out.getvalue()


FORMS = {
    "lines.txt": LINES,
    "paragraphs.txt": "\n\n".join(TEXTS),
    "wrapped.txt": "\n\n".join(textwrap.fill(text, 60) for text in TEXTS),
    "crlf.txt": LINES.replace("\n", "\r\n"),
    "decomposed.txt": unicodedata.normalize("NFD", LINES),
    "cp1252.txt": LINES.encode("cp1252"),
    "trailing.txt": LINES + "\n  \n",
    "mixed.txt": LINES.encode().replace(b"\n", b" " + b"\xd7" * 9 + b"\n"),
    "unmarked.txt": LINES.encode("utf-16-be"),
    "utf32.txt": LINES.encode("utf-32"),
    "rows.jsonl": JSONL,
    "array.jsonl": json.dumps(ROWS, indent=1),
    "bom.jsonl": JSONL.encode("utf-8-sig"),
    "nested.jsonl": "".join(json.dumps({"post": {"body": text}}) + "\n" for text in TEXTS),
    "rows.json": json.dumps(ROWS, indent=1),
    "wrapped.json": json.dumps({"data": ROWS}),
    "strings.json": json.dumps(TEXTS),
    "rows.csv": table(),
    "bom.csv": table(("Id", "Text")).encode("utf-8-sig"),
    "utf16.csv": table(delimiter="\t").encode("utf-16"),
    "cp1252.csv": table().encode("cp1252"),
    "semicolons.csv": table(delimiter=";"),
    "titled.csv": "Export of Monday,\n,\n" + table(),
    "gaps.csv": table().replace("\r\n", "\r\n,\r\n\r\n"),
    "multiline.csv": table(texts=[text.replace(". ", ".\n") for text in TEXTS]),
    "unusual.csv": table(("number", "complaint")),
    "rows.tsv": table(delimiter="\t"),
    "rows.xlsx": xlsx(),
    "rows.parquet": parquet(),
    "rows.spacy": DocBin(docs=spacy.blank("en").pipe(TEXTS)).to_bytes(),
    "wiki_00": WIKI,
    "wiki_00.bz2": bz2.compress(WIKI.encode()),
    "rows.csv.gz": gzip.compress(table().encode()),
    "rows.jsonl.xz": lzma.compress(JSONL.encode()),
}


def as_bytes(content):
    return content if isinstance(content, bytes) else content.encode()


@pytest.fixture
def embed(tmp_path):
    def run(name, content, *options, code=0):
        (tmp_path / name).write_bytes(as_bytes(content))
        result = cli("embed", tmp_path / name, tmp_path / "out.npy", *options, code=code)
        if result.exit_code:
            assert {path.name for path in tmp_path.iterdir()} == {name}
            return result.stderr
        vectors = np.load(tmp_path / "out.npy")
        (tmp_path / "ids").write_bytes((tmp_path / "out.npy.ids.jsonl").read_bytes())
        return vectors

    return run


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_clean_result(cape, embed, name):
    np.testing.assert_array_equal(embed(name, FORMS[name]), cape.encode(TEXTS))


@pytest.mark.parametrize(
    "name", ["lines.txt", "rows.jsonl", "rows.csv.gz", "rows.parquet", "wiki_00"]
)
def test_standard_input(cape, tmp_path, name):
    cli("embed", "-", tmp_path / "out.npy", stdin=as_bytes(FORMS[name]))
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), cape.encode(TEXTS))


def test_utf_16_needs_neither_a_mark_nor_latin_letters(cape, embed):
    text = "Поезд снова опоздал на целый час."
    np.testing.assert_array_equal(embed("a.txt", text.encode("utf-16-le")), cape.encode([text]))


def test_a_folder_gives_a_record_a_file_in_name_order(cape, tmp_path):
    (tmp_path / "in/sub").mkdir(parents=True)
    for name, text in zip(["a.txt", "b.md", "sub/c.txt", ".hidden"], [*TEXTS, "\0"], strict=True):
        (tmp_path / "in" / name).write_text(text.replace(". ", ".\n\n"), encoding="utf8")
    cli("embed", tmp_path / "in", tmp_path / "out.npy")
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), cape.encode(TEXTS))
    assert json.loads((tmp_path / "out.npy.json").read_text())["fingerprint"] == cape.fingerprint
    assert (
        "Write elsewhere" in cli("embed", tmp_path / "in", tmp_path / "in/out.npy", code=1).stderr
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("rows.csv", "id,text\na,cats\nb,\nc,dogs\n"),
        (
            "rows.jsonl",
            '{"id":"a","text":"cats"}\n{"id":"b","text":null}\n{"id":"c","text":"dogs"}',
        ),
    ],
)
def test_empty_texts_keep_their_rows_and_ids(embed, tmp_path, name, content):
    assert embed(name, content, "--id-column", "id").any(axis=1).tolist() == [True, False, True]
    assert (tmp_path / "ids").read_text().split() == ['"a"', '"b"', '"c"']


def test_an_unclear_column_is_asked_for(cape, embed):
    content = "question,answer\nwhy is the sky blue,light is scattered by air\n"
    assert "'question', 'answer'. Name one with --text-column" in embed("qa.csv", content, code=1)
    chosen = embed("qa.csv", content, "--text-column", "Answer")
    np.testing.assert_array_equal(chosen, cape.encode(["light is scattered by air"]))


BROKEN = {
    "json.jsonl": (JSONL + "{oops\n" + JSONL, "line 4: not valid JSON"),
    "field.jsonl": (JSONL + '{"other": 1}\n' + JSONL, "line 4: there is no 'text'"),
    "deep.jsonl": (
        JSONL + '{"a":' * 5000 + "1" + "}" * 5000 + "\n" + JSONL,
        "line 4: it is nested",
    ),
    "cells.csv": (table() + "1,two,three\r\n" + table(), "line 5: 3 cells"),
    "word.txt": (LINES + "x" * 200_000 + "\n" + LINES, "line 4: a word is longer"),
    # Each of those characters is four letters, and 8 bytes, once it is folded.
    "folded.txt": (
        LINES + "a " * 50_000 + "\ufdf2" * 13_000 + "\n" + LINES,
        "line 4: a word is longer",
    ),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_bad_record_is_named_or_skipped_and_counted(embed, tmp_path, name):
    content, message = BROKEN[name]
    assert f"{name}, {message}" in embed(name, content, code=1)
    assert "Skipped 1 bad" in cli("embed", tmp_path / name, tmp_path / "o.npy", "--skip-bad").stderr
    assert len(np.load(tmp_path / "o.npy")) == 6


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cut.txt.gz", gzip.compress(LINES.encode() * 500)[:-40], "truncated"),
        ("cut.xlsx", FORMS["rows.xlsx"][:-200], "truncated"),
        ("cut.parquet", FORMS["rows.parquet"][:-20], "truncated"),
        ("wiki_00", WIKI[:-8], "truncated"),
        ("image.txt", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0", "binary"),
        ("huge.txt", 51_000_000, "longer than the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_an_unreadable_file_is_named(embed, name, content, message):
    error = embed(name, "a " * (content // 2) if isinstance(content, int) else content, code=1)
    assert name in error
    assert message in error


@pytest.mark.parametrize("name", FORMS)
def test_fuzzed_files_give_a_result_or_a_message(small_folder, tmp_path, name):
    draw = random.Random(name)
    for _ in range(25):
        data = bytearray(as_bytes(FORMS[name]))
        for _ in range(draw.randint(1, 4)):
            at = draw.randrange(len(data) + 1)
            junk = draw.choice([b"", draw.randbytes(2), b'"', b"\n", b"\r", b",", b"[", b"\\ud800"])
            data[at : at + draw.choice([0, 1, 1, 9, 10_000])] = junk
        (tmp_path / name).write_bytes(data)
        result = cli(
            "embed", tmp_path / name, tmp_path / "out.npy", "--model", small_folder, code=None
        )
        assert result.exit_code == 0 or name in result.stderr
