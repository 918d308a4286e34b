"""Tables come back as exactly their rows, or with a message that names the option to settle it."""

import csv
import datetime
import io
import json
import logging
import re

import numpy as np
import openpyxl
import pandas as pd
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reading import records, texts
from support import ROOT, cli, python

from spacy_cape import CapeError, CapeWarning

CASES = ROOT / "tests/fixtures/tables"
GOAL = "The striker scored twice in the second half."
BEANS = "Simmer the beans with garlic for an hour."
RATES = "The bank raised its interest rates again."


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_text(content, encoding="utf8", newline="")
        return texts(tmp_path / name, **options)

    return read


RIGHT = {  # the texts, and the option that a warning names
    "quotes.tsv": (
        ['"Never again, he said after the match', BEANS, 'The screen measures 15"', RATES],
        "",
    ),
    "quotes3.tsv": (['"Never again he said', GOAL, BEANS, RATES], ""),
    "sms.tsv": (["Ok see you later", GOAL, BEANS], ""),
    "one_word_comment.csv": ([GOAL, BEANS, "Comment", RATES], ""),
    "long_header.csv": ([GOAL, BEANS], ""),
    "year_header.csv": ([GOAL, BEANS], ""),
    "one_nohead_commas.csv": (
        (CASES / "one_nohead_commas.csv").read_text().splitlines(),
        "--delimiter",
    ),
    "longest_not_text.csv": (["Goal!", "So tasty"], ""),
    "one_blank.csv": ([GOAL, BEANS], "--keep-empty"),
    "gap.xlsx": ([GOAL, BEANS], "--keep-empty"),
    "record_tags.json": (["We won the cup today."], ""),
    "id_map.json": ([GOAL, "Too short", "Nice one"], ""),
    "pandas_default.json": ([GOAL, BEANS], ""),
    "escapes.xlsx": (["Dear team,\nthe printer broke\nagain"], ""),
    "ns.parquet": ([GOAL, BEANS], ""),
    "spark": ([GOAL, BEANS], ""),
}


@pytest.mark.parametrize("name", RIGHT)
def test_each_case_gives_its_rows(name):
    (found, said), (right, option) = texts(CASES / name), RIGHT[name]
    assert found == right
    assert option in said if option else said == ""


def test_the_cases_that_take_an_option_or_an_error():
    for name in ("one_blank.csv", "gap.xlsx"):
        assert texts(CASES / name, keep_empty=True) == ([GOAL, "", BEANS], "")
    assert texts(CASES / "struct.parquet", text_column="review.body") == ([GOAL, BEANS], "")
    assert [record.id for record in records(CASES / "id_map.json")[0]] == ["a", "b", "c"]
    with pytest.raises(CapeError, match="row 2: '=A2.*no saved value"):
        texts(CASES / "formulas.xlsx")
    assert len(texts(CASES / "formulas.xlsx", text_column="a")[0]) == 2
    assert texts(CASES / "latin2.txt", encoding="iso8859-2")[0][0].startswith("Zażółć")


def test_a_hidden_sheet_is_read_only_by_name():
    book = openpyxl.load_workbook(CASES / "hidden.xlsx")
    hidden, visible = sorted(book, key=lambda sheet: sheet.sheet_state)
    found, said = records(CASES / "hidden.xlsx")
    assert f"sheet {visible.title}," in found[0].place and said == ""
    assert (
        f"sheet {hidden.title}," in records(CASES / "hidden.xlsx", sheet=hidden.title)[0][0].place
    )
    with pytest.raises(CapeError, match=f"no sheet 'x'.*{visible.title}"):
        texts(CASES / "hidden.xlsx", sheet="x")


def test_nanoseconds_need_no_pandas_and_come_back_whole(tmp_path):
    arguments = ["classify", str(CASES / "ns.parquet"), "--names", "sport,food"]
    python(
        "-c",
        f"""
import sys
class NoPandas:
    def find_spec(name, *_):
        if name == "pandas":
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, NoPandas)
from spacy_cape.cli import app
for out in {[str(tmp_path / name) for name in ("out.parquet", "out.csv")]}:
    app({arguments} + [out], standalone_mode=False)
""",
    )
    before, after = map(
        pyarrow.parquet.read_table, (CASES / "ns.parquet", tmp_path / "out.parquet")
    )
    assert after.select(before.column_names).equals(before)
    assert re.search(r"T\d\d:\d\d:\d\d\.\d{9}", (tmp_path / "out.csv").read_text())


def test_parquet_is_read_only_as_far_as_it_is_wanted(tmp_path):
    path, columns = tmp_path / "t.parquet", {"blob": [b"x" * 999] * 2, "id": [1.0, np.nan]}
    table = pyarrow.table({**columns, "post": [{"body": GOAL, "likes": 1}, None]})
    pyarrow.parquet.write_table(table, path, compression="none")
    start = pyarrow.parquet.read_metadata(path).row_group(0).column(0).data_page_offset
    path.write_bytes(path.read_bytes()[:start] + b"\xff" * 20 + path.read_bytes()[start + 20 :])
    assert texts(path) == ([GOAL, ""], "")
    lines = cli("segment", path, "--id-column", "id").stdout.splitlines()
    assert [json.loads(line, parse_constant=pytest.fail).get("id") for line in lines] == [1, None]
    assert "damaged" in cli("themes", path, tmp_path / "out.csv", code=1).stderr


@pytest.mark.parametrize("orient", ["columns", "index", "records", "split", "table", "list"])
def test_every_json_that_pandas_writes(orient, read):
    frame = pd.DataFrame({"id": [7, 8], "complaint": [GOAL, BEANS]})
    content = (
        json.dumps(frame.to_dict("list")) if orient == "list" else frame.to_json(orient=orient)
    )
    assert read("t.json", content) == ([GOAL, BEANS], "")


def test_json_that_could_be_one_record_or_many_says_how_to_choose(read):
    post = json.dumps({"body": RATES, "replies": [{"body": GOAL}, {"body": BEANS}]})
    found, said = read("t.json", post)
    assert found == [RATES] and "--text-column replies.body" in said
    assert read("t.json", post, text_column="replies.body") == ([GOAL, BEANS], "")
    assert read("t.json", json.dumps({"about": f"{RATES} " * 3, "data": [GOAL, BEANS]}))[0] == [
        GOAL,
        BEANS,
    ]
    named = json.dumps({"alpha": GOAL, "beta": "Fine"})
    assert "--format json-map" in read("t.json", named)[1]
    assert read("t.json", named, format="json-map") == ([GOAL, "Fine"], "")


def test_a_novel_as_tsv_keeps_every_quote(read):
    lines = ['"Yes."', '"Go on,', 'and on."', GOAL, '"No," she said, "never."', '"So, then."'] * 50
    content = "".join(f"{n}\t{line}\n" for n, line in enumerate(lines))
    assert read("t.tsv", f"id\ttext\n{content}", skip_bad=True) == (lines, "")


def test_quotes_that_could_go_either_way_are_shown(read):
    content = f'id\ttext\n1\t"Never\n2\t{BEANS}\n3\tagain"\n'
    found, said = read("t.tsv", content.replace("again", "15 in"))
    assert found == ['"Never', BEANS, '15 in"']
    assert read("t.tsv", content, quoting="csv") == ([f"Never\n2\t{BEANS}\n3\tagain"], "")
    commas = content.replace("\t", ",")
    assert "line 2" in (said := read("t.csv", commas)[1]) and "--quoting none" in said
    assert read("t.csv", commas, quoting="none") == (['"Never', BEANS, 'again"'], "")


def test_a_typed_table_may_have_a_space_after_each_comma(read):
    rows = [
        '1, "Late, and wet", x',
        f"2, {BEANS},",
        '3, "No" was the answer, y',
        '4, "One\nTwo", z',
    ]
    found = read("t.csv", "\n".join(["id, text, label", *rows, ""]))
    assert found == (["Late, and wet", BEANS, '"No" was the answer', "One\nTwo"], "")
    assert read("t.csv", f"id,text\n1, {BEANS}\n") == ([f" {BEANS}"], "")


def test_skip_bad_loses_only_the_bad_rows_and_counts_each(read):
    content = f'id,text\n1,"Never\n2,{GOAL}\n3,"a "b" c"\n4,{BEANS}\n5,"open\n6,{RATES}\n'
    found, said = read("t.csv", content, skip_bad=True)
    assert found == [GOAL, BEANS, RATES] and "Skipped 3 bad" in said


def test_the_tail_of_an_oversize_text_makes_no_records(read, monkeypatch):
    monkeypatch.setattr("spacy_cape.readers.tables.quoting.MAX_RECORD_CHARS", 200)
    content = f'id,text\n1,{GOAL}\n2,"' + 'word,""more"" words\n' * 50 + f'end"\n3,{BEANS}\n'
    found, said = read("t.csv", content, skip_bad=True)
    assert found == [GOAL, BEANS] and "Skipped 1 bad" in said


@pytest.mark.parametrize(
    ("first", "is_header", "option"),
    [
        ("Customer complaint", True, ""),
        ("review_body", True, ""),
        ("Beschwerde", True, "--no-header"),
        ("What could we do better next year?", True, "--no-header"),
        ("Oil prices fall again", False, "--header"),
        (RATES, False, ""),
    ],
)
def test_a_first_line_that_could_be_either_is_shown_and_can_be_settled(
    first, is_header, option, read
):
    content = f"{first}\n{GOAL}\n{BEANS}\n"
    found, said = read("t.csv", content)
    assert found == [first, GOAL, BEANS][is_header:]
    assert option in said and first in said if option else said == ""
    assert read("t.csv", content, header=True) == ([GOAL, BEANS], "")
    assert read("t.csv", content, header=False) == ([first, GOAL, BEANS], "")


def test_titles_above_a_table(read):
    content = f"Export,of Monday\n\nid,text\n1,{GOAL}\n"
    found, said = read("t.csv", content)
    assert found == [GOAL] and "--skip-rows" in said
    assert read("t.csv", content, skip_rows=2) == ([GOAL], "")
    assert read("t.csv", f",Beschwerde\n0,{GOAL}\n1,{BEANS}\n")[0] == [GOAL, BEANS]


def test_an_option_that_the_format_has_no_use_for_is_named(read):
    with pytest.warns(CapeWarning, match="header, sheet have no effect"):
        read("t.jsonl", '{"text": "a"}\n', header=True, sheet="1")


def test_html_is_stripped_on_request(read):
    content = 'text\n"<p>Fish &amp; <b>chips</b></p><p>a < b<br>c</p><script>x()</script>"\n'
    assert read("t.csv", content, strip_html=True) == (["Fish & chips\n\na < b\nc"], "")
    assert "<p>" in read("t.csv", content)[0][0]


WORDS = [
    *GOAL.split(),
    "Comment",
    "text",
    "é",
    "15",
    "so,",
    "a;b",
    '"',
    '"Yes',
    'no"',
    '"So"',
    "why?",
]
LINE = st.lists(st.sampled_from(WORDS), min_size=1, max_size=12).map(" ".join)
TEXT = st.lists(st.tuples(LINE, st.sampled_from("  \n\t")).map("".join), min_size=1, max_size=3)
OTHERS = {
    "id": lambda n: n + 1,
    "label": lambda n: ("ham", "spam")[n % 3 == 1],
    "created": lambda n: datetime.date(2024, 1, n + 1),
}


@st.composite
def tables(draw, text=TEXT.map(lambda parts: "".join(parts).strip())):  # noqa: B008
    """The texts, the rows that hold them, and a header or None."""
    column = draw(st.lists(text, min_size=1, max_size=12))
    others = draw(st.lists(st.sampled_from(list(OTHERS)), unique=True))
    at = draw(st.integers(0, len(others)))
    rows = [[OTHERS[name](n) for name in others] for n in range(len(column))]
    rows = [[*row[:at], text, *row[at:]] for row, text in zip(rows, column, strict=True)]
    name = draw(
        st.sampled_from(["text", "Review", "tweet", "Wortlaut", "How was your stay?", None])
    )
    return column, rows, name and [*others[:at], name, *others[at:]], at


def check(path, table, **exact):
    """Doing only as the messages say leads to the rows, and so does being told everything."""
    column, _, _, at = table
    truth, told = {"text_column": str(at + 1), **exact}, {}
    while True:
        try:
            found, said = texts(path, level=logging.INFO, **told)
        except CapeError as error:
            found, said = None, "\n".join([*error.earlier, str(error)])
        if found == column:
            break
        named = {name.replace("-", "_") for name in re.findall(r"--(?:no-)?([\w-]+)", said)}
        assert (new := named & truth.keys() - told.keys()), (path.read_bytes(), told, found, said)
        told |= {name: truth[name] for name in new}
    assert texts(path, **truth)[0] == column


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("tables")


@settings(max_examples=400)
@given(tables(), st.sampled_from(",;\t"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
def test_what_csv_writes(folder, table, delimiter, quoting):
    _, rows, header, _ = table
    out, path = io.StringIO(), folder / ("t.tsv" if delimiter == "\t" else "t.csv")
    csv.writer(out, delimiter=delimiter, quoting=quoting).writerows([header] * bool(header) + rows)
    path.write_text(out.getvalue(), encoding="utf8", newline="")
    check(path, table, header=bool(header), delimiter=delimiter, quoting="csv")


@settings(max_examples=400)
@given(tables(LINE.filter(lambda line: not re.fullmatch('".*"', line))))
def test_tsv_without_quoting(folder, table):
    _, rows, header, _ = table
    lines = ("\t".join(map(str, row)) + "\n" for row in [header] * bool(header) + rows)
    (path := folder / "t.tsv").write_text("".join(lines), encoding="utf8")
    check(path, table, header=bool(header), delimiter="tab", quoting="none")


@settings(max_examples=40)
@given(tables())
def test_what_openpyxl_writes(folder, table):
    book, (_, rows, header, _) = openpyxl.Workbook(), table
    for row in [header] * bool(header) + rows:
        book.active.append(row)
    book.save(path := folder / "t.xlsx")
    check(path, table, header=bool(header))


@settings(max_examples=40)
@given(tables().filter(lambda table: table[2]))
def test_what_pyarrow_writes(folder, table):
    _, rows, header, _ = table
    columns = dict(zip(header, map(list, zip(*rows, strict=True)), strict=True))
    pyarrow.parquet.write_table(
        pyarrow.table(columns), path := folder / "t.parquet", row_group_size=5
    )
    check(path, table)


@given(tables(), st.sampled_from(",;"))
def test_a_clean_table_gets_no_warning(folder, table, delimiter):
    out, column = io.StringIO(), [f"{GOAL} {text}" for text in table[0]]
    csv.writer(out, delimiter=delimiter).writerows([("id", "text"), *enumerate(column, 1000)])
    (path := folder / "t.csv").write_text(out.getvalue(), encoding="utf8", newline="")
    found, said = texts(path)
    assert found == column and (said == "" or re.search(rf"\n15{delimiter}", out.getvalue()))


def test_prose_with_many_commas_is_one_column(read):
    lines = ['"Well," she said, "go."', "One, two, text, four.", GOAL, '"No," he said.'] * 5
    assert read("t.tsv", "\n".join(lines)) == (lines, "")
