"""Tables come back as they went in, with columns added."""

import datetime
import decimal
import json

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from writing import add_lengths, read_csv, write_csv

from spacy_cape import CapeError
from spacy_cape.cli.tables import read_table

HEADER = ["", "zip", "day", "text", "zip"]
ROWS = [
    ["0", "00420", "01/02/2024", 'Café, "naïve"\nand more', "-5"],
    ["1", "1e5", "2024-02-01", "=HYPERLINK(1)", "+44 20"],
    ["2", "", "#N/A", "", "@home"],
]


@pytest.fixture
def source(tmp_path):
    return write_csv(tmp_path / "in.csv", [HEADER, *ROWS])


def test_csv_is_escaped_unless_told_otherwise(source, tmp_path):
    raw = read_csv(add_lengths(source, tmp_path / "raw.csv", escape=False))
    assert raw == [[*HEADER, "size"], *([*row, str(len(row[3]))] for row in ROWS)]
    safe = read_csv(add_lengths(source, tmp_path / "safe.csv"))
    changed = [
        b
        for one, two in zip(raw, safe, strict=True)
        for a, b in zip(one, two, strict=True)
        if a != b
    ]
    assert changed == ["'=HYPERLINK(1)", "'+44 20", "'@home"]
    assert (tmp_path / "safe.csv").read_bytes().startswith(b"\xef\xbb\xbf")


def test_xlsx_holds_text_as_text(source, tmp_path):
    _, *rows = openpyxl.load_workbook(add_lengths(source, tmp_path / "out.xlsx")).active
    assert [[cell.value or "" for cell in row[:-1]] for row in rows] == ROWS
    assert {cell.data_type for row in rows for cell in row[:-1] if cell.value} == {"s"}


def test_a_sheet_keeps_its_formats_and_its_stray_cells(tmp_path):
    book, day = openpyxl.Workbook(), datetime.date(2024, 2, 1)
    for row in [["zip", "day", "text"], [420, day, "Cats"], [7, None, "Dogs", None, "a note"]]:
        book.active.append(row)
    book.active["A2"].number_format = "00000"
    book.save(source := tmp_path / "in.xlsx")
    sheet = openpyxl.load_workbook(add_lengths(source, tmp_path / "out.xlsx")).active
    assert (sheet["A2"].value, sheet["A2"].number_format) == (420, "00000")
    assert sheet["B2"].value.date() == day and sheet["E3"].value == "a note"
    assert read_csv(add_lengths(source, tmp_path / "out.csv"))[1][:2] == ["00420", "2024-02-01"]


def test_parquet_keeps_its_types(tmp_path):
    table = pyarrow.table(
        {
            "id": pyarrow.array([2**60, None], pyarrow.uint64()),
            "price": [decimal.Decimal("1.10"), None],
            "at": pyarrow.array([0, 1], pyarrow.timestamp("ms", "UTC")),
            "tags": [["a"], []],
            "text": ["Cats", None],
        }
    )
    pyarrow.parquet.write_table(table, source := tmp_path / "in.parquet")
    out = pyarrow.parquet.read_table(add_lengths(source, tmp_path / "out.parquet"))
    assert out.drop_columns("size").equals(pyarrow.parquet.read_table(source))
    sheet = openpyxl.load_workbook(add_lengths(source, tmp_path / "out.xlsx")).active
    assert [cell.value for cell in sheet[2]][:3] == [
        str(2**60),
        "1.10",
        "1970-01-01T00:00:00+00:00",
    ]


def test_json_keeps_nested_late_and_mixed_fields(tmp_path):
    rows = [{"text": "Cats", "by": {"name": "A"}, "size": 1}] * 300
    rows += [{"text": "Dogs", "size": "large", "late": 1.5}]
    (source := tmp_path / "in.jsonl").write_text("".join(json.dumps(r) + "\n" for r in rows))
    lines = add_lengths(source, tmp_path / "out.jsonl").read_text().splitlines()
    assert list(map(json.loads, lines)) == [{**row, "size_2": 4} for row in rows]
    assert read_csv(add_lengths(source, tmp_path / "out.csv"))[-1] == [
        "Dogs",
        "",
        "large",
        "1.5",
        "4",
    ]
    out = pyarrow.parquet.read_table(add_lengths(source, tmp_path / "out.parquet")).to_pylist()
    assert (out[0]["by"], out[0]["size"], out[-1]["late"]) == ({"name": "A"}, "1", 1.5)


def test_plain_text_gets_its_place(tmp_path):
    (source := tmp_path / "in.txt").write_text("Cats\nDogs\n")
    assert read_csv(add_lengths(source, tmp_path / "out.csv"))[2] == [
        f"{source}, line 2",
        "Dogs",
        "4",
    ]


@pytest.mark.parametrize("text", ["word " * 7000, "😀 " * 11_000, "no letter \ufffe"], ids=len)
def test_what_xlsx_cannot_hold_is_reported_before_the_work(text, tmp_path):
    source = write_csv(tmp_path / "in.csv", [["id", "text"], [1, "Cats"], [2, text]])
    with pytest.raises(CapeError, match=r"in.csv, line 3: 'text' has .* Write \.csv"):
        read_table(source, tmp_path / "out.xlsx", {}, {})
    with pytest.raises(CapeError, match="line 3"):
        add_lengths(source, tmp_path / "out.xlsx")
    assert list(tmp_path.iterdir()) == [source]


CELL = st.text(
    st.characters(exclude_categories=["Cs", "Cc"], exclude_characters="\ufeff")
    | st.sampled_from('=\n",'),
    max_size=8,
)


@given(st.lists(st.tuples(CELL, CELL), min_size=1, max_size=5))
def test_any_cells_survive_csv(tmp_path, cells):
    rows = [[str(number), *pair] for number, pair in enumerate(cells)]
    source = write_csv(tmp_path / "in.csv", [["id", "text", "other"], *rows])
    out = read_csv(add_lengths(source, tmp_path / "out.csv", escape=False))
    assert [row[:-1] for row in out[1:]] == rows
