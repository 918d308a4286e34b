"""Documents as people and programs really make them. The texts are model-written."""

import textwrap
import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from reading import texts
from reportlab.pdfgen.canvas import Canvas
from support import about

PROSE = " ".join(about("cooking") + about("astronomy"))
LINES = textwrap.wrap(PROSE, 70, break_on_hyphens=False)
MATH = 'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'


@pytest.fixture
def pdf(tmp_path):
    def read(*pages):
        canvas = Canvas(str(tmp_path / "a.pdf"))
        for draw in pages:
            draw(canvas)
            canvas.showPage()
        canvas.save()
        return texts(tmp_path / "a.pdf")[0][0]

    return read


def put(canvas, lines, x=72, y=700, size=11):
    canvas.setFont("Helvetica", size)
    for number, line in enumerate(lines):
        canvas.drawString(x, y - 1.3 * size * number, line)


def flat(text):
    return " ".join(text.split())


def pages_with(extra):
    def page(number):
        return lambda canvas: (put(canvas, LINES[7 * number :][:7]), extra(canvas, number))

    return map(page, range(3))


@pytest.mark.parametrize("count", [2, 3])
def test_columns_that_are_drawn_row_by_row(pdf, count):
    columns = [textwrap.wrap(text, 34) for text in about("astronomy")[:count]]

    def draw(canvas):
        put(canvas, ["A title that runs right across all of the columns of this page"], 30, 740, 16)
        for row in range(9):
            for number, lines in enumerate(columns):
                put(canvas, lines[row : row + 1], 30 + 185 * number, 700 - 13 * row, 10)

    assert flat(pdf(draw)).endswith("this page " + " ".join(about("astronomy")[:count]))


def test_a_tables_rows_are_not_taken_for_columns(pdf):
    rows = [("Rent", "900"), ("Water", "40"), ("Light", "75"), ("Heat", "120")]
    text = pdf(
        lambda c: [
            put(c, [r[n]], 72 + 200 * n, 700 - 14 * k) for k, r in enumerate(rows) for n in (0, 1)
        ]
    )
    assert flat(text) == "Rent 900 Water 40 Light 75 Heat 120"


def test_margins_of_two_lines_and_a_watermark_stay_out_of_sentences(pdf):
    def around(canvas, number):
        put(canvas, ["Orchard Society", "Autumn notes"], y=800, size=9)
        put(canvas, ["Members only", f"Sheet {number} of 3"], y=52, size=9)
        canvas.rotate(45)
        put(canvas, ["DRAFT COPY"], 300, 0, 60)

    assert flat(pdf(*pages_with(around))) == " ".join([*LINES[:21], "DRAFT COPY"])


def test_a_footnote_follows_the_paragraph_that_it_interrupts(pdf):
    def note(canvas, number):
        put(canvas, ["1 The notes began in 1998."] * (number == 0), y=60, size=8)

    text = flat(pdf(*pages_with(note)))
    assert f"{LINES[6]} {LINES[7]}" in text and "began in 1998" in text


def test_answers_in_a_form_follow_their_labels(pdf):
    def draw(canvas):
        put(canvas, ["What happened:", "", "", "Anyone hurt:", "", "", "Signed"])
        canvas.acroForm.textfield(name="a", value="A ladder fell", x=170, y=695, height=18)
        canvas.acroForm.checkbox(name="b", checked=True, x=170, y=654, size=14)

    assert flat(pdf(draw)) == "What happened: A ladder fell Anyone hurt: [x] Signed"


def test_accents_that_are_drawn_apart_and_type_that_is_tiny(pdf):
    def draw(canvas):
        put(canvas, LINES[:3], y=680)
        canvas.addLiteral(r"BT /F1 11 Tf 72 700 Td [(Z) -111 (\250) 444 (urich)] TJ ET")
        put(canvas, ["speck"], y=300, size=0.02)

    assert {"Zürich", "speck"} <= set(pdf(draw).split())


def test_raised_numbers_stay_apart_and_break_no_paragraph(pdf):
    def draw(canvas):
        line = canvas.beginText(72, 700)
        for part in (
            "We used 10",
            "6",
            " cells, at 10",
            "-3",
            "mm, on the 4",
            "th",
            " day of 2024",
        ):
            raised = len(part) < 3
            line.setFont("Helvetica", 7 if raised else 11)
            line.setRise(4 * raised)
            line.textOut(part)
        canvas.drawText(line)

    assert pdf(draw) == "We used 10^6 cells, at 10^-3 mm, on the 4th day of 2024"


def test_text_beyond_the_edge_of_a_page_is_not_read(pdf):
    def spread(shift):
        return lambda c: [put(c, LINES[4 * n :][:4], 72 + 600 * (n - shift)) for n in (0, 1)]

    assert flat(pdf(spread(0), spread(1))) == " ".join(LINES[:8])


def test_a_forms_labels_are_read_from_the_top(pdf):
    def draw(canvas):
        put(canvas, ["Town:"], y=650)
        put(canvas, ["Name:"])
        for name, y in (("Leeds", 645), ("Acme", 695)):
            canvas.acroForm.textfield(name=name, value=name, x=170, y=y, height=18)

    assert flat(pdf(draw)) == "Name: Acme Town: Leeds"


@pytest.mark.parametrize("angle", [0, 90, 180, 270])
def test_a_rotated_page_is_read_as_upright(pdf, angle):
    def draw(canvas):
        canvas.setPageSize((800, 800))
        canvas.setPageRotation(angle)
        canvas.translate(400, 400)
        canvas.rotate(angle)
        put(canvas, ["Notes"], -300, 300, 18)
        put(canvas, textwrap.wrap(about("cooking")[0], 70), -300, 260)
        put(canvas, textwrap.wrap(about("cooking")[1], 70), -300, 190)

    assert pdf(draw) == "\n\n".join(["# Notes", *about("cooking")[:2]])


def test_a_word_document_as_it_is_seen(tmp_path):
    document = docx.Document()
    paragraph = document.add_paragraph("Use 10")
    paragraph.add_run("6").font.superscript = True
    paragraph.add_run(" cells at ")
    paragraph.add_run("Drafter: cut this.").font.hidden = True
    part = "<m:{0}><m:r><m:t>{1}</m:t></m:r></m:{0}>".format
    paragraph._p.append(
        parse_xml(f"<m:oMath {MATH}><m:f>{part('num', 'a+b')}{part('den', 2)}</m:f></m:oMath>")
    )
    for step in ("Open it.", "Shut it."):
        document.add_paragraph(step, style="List Number")
    for row, cells in zip(
        document.add_table(2, 3).rows, [("Rent", "900", ""), ("Refund", "", "40")], strict=True
    ):
        for cell, value in zip(row.cells, cells, strict=True):
            cell.text = value
    document.save(tmp_path / "a.docx")
    assert texts(tmp_path / "a.docx")[0][0].split("\n\n") == [
        "Use 10^6 cells at (a+b)/2",
        "1. Open it.",
        "2. Shut it.",
        "| Rent | 900 |  |\n| Refund |  | 40 |",
    ]


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ('<p><span style="display: none">7004</span>27,100<b hidden>x</b>', "27,100"),
        (
            "<p>warfarin<sup>12</sup>and H<sub>2</sub>O, 1<sup>st</sup>, 10<sup>-6</sup>",
            "warfarin^12 and H2O, 1st, 10^-6",
        ),
        ("<ol start=4><li>a<ul><li>b</ul><li>c</ol>", "4. a\n\n- b\n\n5. c"),
        (
            "<table><tr><td rowspan=2>a<td colspan=2>b<tr><td><td>c|d</table>",
            "| a | b |  |\n|  |  | c\\|d |",
        ),
        ('<span style="display:none"><math alttext="x^2"><mi>x</mi></math></span>', "x^2"),
        ('<header><a href="/">Shop</a></header><p>Kept.<footer>Privacy</footer>', "Kept."),
        ('<div class="cookie-banner">We use cookies.<button>OK</button></div><p>Kept.', "Kept."),
        (
            '<div class="has-sidebar"><p>All of this is kept. <a href="/">Up</a></div>',
            "All of this is kept. Up",
        ),
        ('<p>Out<main><div class="dropdown"><a href="/">Deutsch</a></div><p>Kept.</main>', "Kept."),
        ("<div>" * 3000 + "Deep.", "Deep."),
        ('<h2><a class="toc-backref">Why?</a><a class="headerlink">¶</a></h2>', "## Why?"),
    ],
    ids=range(11),
)
def test_a_page_as_it_is_seen(html, text, tmp_path):
    (tmp_path / "a.html").write_text(html)
    assert texts(tmp_path / "a.html") == ([text], "")


def test_the_whole_page_on_request(tmp_path):
    (tmp_path / "a.html").write_text("<nav>Menu</nav><main>Kept.<i hidden>No.</i></main>")
    assert texts(tmp_path / "a.html", whole_page=True)[0] == ["Menu\n\nKept."]


@pytest.mark.parametrize(
    ("declared", "codec", "text"),
    [
        ("gb2312", "gbk", "镕基"),
        ("Shift_JIS", "cp932", "手順①"),
        ("euc-kr", "cp949", "똠방"),
        ("windows-874", "cp874", "ไทย€"),
    ],
)
def test_a_charset_means_what_it_does_to_a_browser_even_late_in_a_zip(
    declared, codec, text, tmp_path
):
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "a.html", f'<!--{"x" * 900}--><meta charset="{declared}"><p>{text}'.encode(codec)
        )
    assert texts(tmp_path / "a.zip") == ([text], "")


def test_a_sign_that_opens_no_tag_is_text(tmp_path):
    (tmp_path / "a.csv").write_text("text\n" + "if a<b then stop " * 3 + "<i>now</i>\n")
    assert texts(tmp_path / "a.csv", strip_html=True)[0] == ["if a<b then stop " * 3 + "now"]
