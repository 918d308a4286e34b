"""Survey exports, and the tables that other programs write. The texts are model-written."""

import datetime
import io
import json
import os
import uuid
import zipfile
from unittest.mock import Mock

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from reading import records, texts
from support import ROOT, cli, python, sample_rows
from writing import add_lengths, read_csv, write_csv

from spacy_cape import CapeError
from spacy_cape._util.workers import Workers
from spacy_cape.cli.records import each_shard
from spacy_cape.readers.fields import Column
from spacy_cape.writers.parquet import write_parquet
from spacy_cape.writers.table import OutputTable

TEXTS = [text for text, _ in sample_rows()][:12]
QUALTRICS = [
    ["StartDate", "ResponseId", "Q1"],
    ["Start Date", "Response ID", "What could we do better?"],
    [json.dumps({"ImportId": name}) for name in ("startDate", "_recordId", "QID1_TEXT")],
]
SURVEY_MONKEY = [
    ["Start Date", "Respondent ID", "What could we do better?"],
    ["", "", "Open-Ended Response"],
]


def workbook(path, rows, change=lambda sheet: None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    change(book.active)
    book.save(path)
    return path


def rewritten(path, change):
    with zipfile.ZipFile(path) as given:
        members = {name: change(given.read(name)) for name in given.namelist()}
    with zipfile.ZipFile(path, "w") as out:
        for name, data in members.items():
            out.writestr(name, data)
    return path


@pytest.mark.parametrize("header", [QUALTRICS, QUALTRICS[:2], SURVEY_MONKEY])
@pytest.mark.parametrize("write", [write_csv, workbook])
def test_a_surveys_header_rows_are_no_responses_and_come_back(header, write, tmp_path):
    rows = [["01/02/2024 10:00:00 AM", f"R{n}", text] for n, text in enumerate(TEXTS)]
    source = write(tmp_path / ("in.csv" if write is write_csv else "in.xlsx"), header + rows)
    assert texts(source) == (TEXTS, "")
    out = read_csv(add_lengths(source, tmp_path / "out.csv"))
    assert [row[:-1] for row in out] == header + rows and out[1][-1] == ""
    assert texts(add_lengths(source, tmp_path / "out.xlsx"))[0] == TEXTS


def test_a_merged_cell_is_in_all_its_rows(tmp_path):
    rows = [
        ["text", "label"],
        *([text, "ab"[n // 6] if n % 6 == 0 else None] for n, text in enumerate(TEXTS)),
    ]
    source = workbook(
        tmp_path / "in.xlsx", rows, lambda s: [s.merge_cells(r) for r in ("B2:B7", "B8:B12")]
    )
    assert [r.fields["label"] for r in records(source)[0]] == [*"aaaaaabbbbb", None]


def test_text_columns_are_joined_and_a_repeated_name_is_told_of(tmp_path):
    source = write_csv(
        tmp_path / "in.csv",
        [["title", "Why?", "Why?"], ["Late", "No van.", "Rude."], ["", "Cold.", ""]],
    )
    found, said = texts(source, text_column="Why?")
    assert found == ["No van.", "Cold."] and "--text-column 'Why? (3)'" in said
    done = cli("segment", source, "--text-column", "title", "--text-column", 2, "--text-column", 3)
    assert [json.loads(line)["text"] for line in done.stdout.splitlines()] == [
        "Late\n\nNo van.\n\nRude.",
        "Cold.",
    ]


def test_line_breaks_in_quoted_cells_are_no_cause_for_alarm(tmp_path):
    rows = [[f"{text}\nThanks, and goodbye", "ab"[n % 2]] for n, text in enumerate(TEXTS)]
    assert texts(write_csv(tmp_path / "in.csv", [["text", "label"], *rows])) == (
        [r[0] for r in rows],
        "",
    )


def test_workbooks_with_extensions_or_in_the_strict_form(tmp_path, recwarn):
    validation = b'<extLst><ext uri="{CCE6A557-97BC-4b89-ADB6-D9C93CAAB3DF}"/></extLst></worksheet>'
    source = workbook(tmp_path / "in.xlsx", [["text"], ["Soup."]])
    assert texts(rewritten(source, lambda data: data.replace(b"</worksheet>", validation)))[0] == [
        "Soup."
    ]
    assert not recwarn.list
    names = (b"schemas.openxmlformats.org/spreadsheetml/2006", b"purl.oclc.org/ooxml/spreadsheetml")
    with pytest.raises(CapeError, match="Strict Open XML"):
        texts(rewritten(source, lambda data: data.replace(*names)))


def test_a_control_code_goes_from_workbook_to_workbook(tmp_path):
    source = workbook(tmp_path / "in.xlsx", [["text"], ["a_x000B_b"]])
    assert texts(add_lengths(source, tmp_path / "out.xlsx"))[0] == texts(source)[0] == ["a\vb"]
    source = write_csv(tmp_path / "in.csv", [["text"], ["a_x000B_b"]])
    assert texts(add_lengths(source, tmp_path / "out.xlsx"))[0] == ["a_x000B_b"]


def test_a_full_disk_never_spoils_a_workbook(tmp_path):
    source, out = (
        write_csv(tmp_path / "in.csv", [["text"], *[["Soup, hot."]] * 100]),
        tmp_path / "out.xlsx",
    )
    code = "import sys; from pathlib import Path; from writing import add_lengths as a\n"
    code += "import resource, signal, spacy_cape; signal.signal(signal.SIGXFSZ, signal.SIG_IGN)\n"
    code += """for size in range(500, 24_000, 500):
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
    out = Path(sys.argv[2]).with_stem(str(size))
    out.write_text("old")
    try:
        a(Path(sys.argv[1]), out)
    except spacy_cape.CapeError:
        assert out.read_text() == "old"
        out.unlink()
"""
    python(
        "-c", f"import sys; sys.path[:0] = {[str(ROOT), str(ROOT / 'tests')]}\n{code}", source, out
    )
    written = list(tmp_path.glob("*00.xlsx"))
    assert 0 < len(written) < 47 and all(len(texts(file)[0]) == 100 for file in written)


def through_parquet(columns, tmp_path, **options):
    pq.write_table(
        pa.table({"text": ["Cats", "Dogs"], **columns}), tmp_path / "in.parquet", **options
    )
    return pq.read_table(add_lengths(tmp_path / "in.parquet", tmp_path / "out.parquet"))


def test_sparks_far_dates_and_ordered_categories_survive(tmp_path):
    far = [datetime.datetime(9999, 12, 31), datetime.datetime(2024, 1, 1)]
    levels = pa.DictionaryArray.from_arrays([2, 0], ["low", "mid", "high"], ordered=True)
    out = through_parquet(
        {"at": far, "level": levels}, tmp_path, use_deprecated_int96_timestamps=True
    )
    assert out["at"].to_pylist() == far and out["level"].to_pylist() == ["high", "low"]
    assert out["level"].chunk(0).dictionary.to_pylist() == ["low", "mid", "high"]


def test_nested_extension_types_survive(tmp_path):
    inner = {
        "ids": pa.array([uuid.UUID(int=n).bytes for n in (1, 2)], pa.uuid()),
        "flags": pa.array([1, 0], pa.bool8()),
        "tensors": pa.array([[1, 2], [3, 4]], pa.fixed_shape_tensor(pa.int8(), [2])),
    }
    columns = {f"list of {n}": pa.ListArray.from_arrays([0, 1, 2], a) for n, a in inner.items()}
    columns |= {"struct": pa.StructArray.from_arrays(list(inner.values()), list(inner)), **inner}
    assert (
        through_parquet(columns, tmp_path)
        .drop_columns("size")
        .equals(pq.read_table(tmp_path / "in.parquet"))
    )


def test_a_late_decimal_beside_a_huge_number_makes_text(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("spacy_cape.writers._BATCH_CHARS", 10)
    (source := tmp_path / "in.jsonl").write_text(
        "".join(json.dumps({"text": "a", "n": n}) + "\n" for n in (2**53 + 1, 0.5))
    )
    assert pq.read_table(add_lengths(source, tmp_path / "out.parquet"))["n"].to_pylist() == [
        str(2**53 + 1),
        "0.5",
    ]
    assert "written as text" in caplog.text


def test_nanoseconds_keep_their_zone_without_pandas(tmp_path):
    at = pa.array([1], pa.timestamp("ns", "UTC"))
    pq.write_table(pa.table({"text": ["Cats"], "at": at}), source := tmp_path / "in.parquet")
    (tmp_path / "pandas.py").write_text("raise ImportError")
    arguments = "classify", source, tmp_path / "out.csv", "--names", "pets,cars"
    python("-m", "spacy_cape", *arguments, cwd=ROOT, env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert read_csv(tmp_path / "out.csv")[1][1] == "1970-01-01T00:00:00.000000001+00:00"


def test_a_wide_table_is_gone_through_no_more_often_to_write_it_as_parquet():
    def passes(width):
        columns = {f"q{number}": Column(f"q{number}") for number in range(width)}
        batches = Mock(side_effect=lambda: iter([[("row 1", dict.fromkeys(columns, "yes"))]]))
        write_parquet(io.BytesIO(), OutputTable(columns, batches, True))
        return batches.call_count

    assert passes(200) == passes(2)


def test_fewer_rows_are_held_at_once_where_they_are_wide(tmp_path):
    def held(columns):
        header = ["text", *(f"q{number}" for number in range(columns))]
        source = write_csv(tmp_path / "wide.csv", [header, *[[TEXTS[0], *["yes"] * columns]] * 300])
        every = each_shard("Reading", len, source, {}, Workers(1), every_field=True)
        return max(count for _, count in every)

    assert held(1000) < held(2) / 4
