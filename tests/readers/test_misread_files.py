"""Encodings, pages, documents and tables that are easy to misread. The texts are model-written."""

import json
import os
import re
import shutil
import tarfile
from collections import Counter
from datetime import date
from pathlib import Path

import docx
import numpy as np
import openpyxl
import pyarrow.parquet
import pytest
import spacy
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from reading import texts
from reportlab.pdfgen.canvas import Canvas
from selectolax.lexbor import LexborHTMLParser
from support import ROOT, about, cli, read_table, write_table

from spacy_cape import CapeError, Index, Themes
from spacy_cape.writers import write_dicts

pytestmark = pytest.mark.usefixtures("at_home")
STORY = " ".join(about("cooking")[:3])
CODE_PAGES = {"ar": "cp1256", "de": "cp1252", "fr": "cp1252", "hr": "cp1250", "ja": "cp932"}
CODE_PAGES |= {
    "ko": "cp949",
    "ru": "cp1251",
    "sk": "cp1250",
    "th": "cp874",
    "tr": "cp1254",
    "zh": "gbk",
}


def read(name, content, **reading):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return texts(Path(name), **reading)[0]


def unpacked(name):
    if not (folder := os.environ.get("SPACY_CAPE_DATA")):
        pytest.skip("SPACY_CAPE_DATA names no folder of public data.")
    with tarfile.open(Path(ROOT, folder, f"{name}.tar.xz")) as archive:
        archive.extractall(filter="data")


@pytest.mark.parametrize(
    ("line", "encoding"),
    [
        ("Zupa była zimna, a kelner źle się czuł.", "cp1250"),
        ("Le café était brûlé.", "mac_roman"),
        ("Привет, большой мир", "cp1251"),
        ("部屋はとてもきれいでした。", "cp932"),
    ],
)
def test_a_code_page_is_found(line, encoding):
    assert read("a.txt", (f"{line}\n" * 20).encode(encoding)) == [line] * 20


@pytest.mark.parametrize("last", ["The café was nice.", "It wasn’t clean.", "It cost €50."])
@pytest.mark.parametrize("before", [1, 5000])
def test_english_with_one_letter_of_windows_1252(before, last):
    lines = [*[STORY] * before, last]
    assert read("a.txt", "\n".join(lines).encode("cp1252")) == lines


def test_real_reviews_in_their_code_pages():
    unpacked("m-absa")
    for lang, encoding in CODE_PAGES.items():
        lines = Path(f"data/hotel/{lang}/train.txt").read_text("utf8").splitlines()
        own = [line.split("####")[0] for line in lines]
        own = [t for t in own if t.strip() and t.encode(encoding, "replace").decode(encoding) == t]
        table = Path(write_table("a.csv", [["id", "text"], *enumerate(own)])).read_text("utf8")
        assert len(own) > 500 and read("a.csv", table.encode(encoding)) == own, lang


def test_garbled_text_is_repaired_for_analysis_and_written_back_as_it_came(slim, slim_folder):
    clean = [f"{text} Didn’t like the crème 🙂" for text in about("cooking") + about("finance")]
    garbled = [text.encode().decode("cp1252") for text in clean]
    assert texts(write_table(Path("a.csv"), [["text"], *zip(garbled)]))[0] == clean
    Path("a.txt").write_text("\n".join(garbled), "utf8")
    for source in ("a.csv", "a.txt"):
        cli("themes", source, "out.csv", "--model", slim_folder)
        assert [row["text"] for row in read_table("out.csv")] == garbled
    assert garbled[0] in json.loads(cli("segment", "a.txt", "--n-segments", 1).stdout)["text"]
    themes = Themes.fit(garbled, 2, slim, clean=False)
    assert np.array_equal(themes.predict_proba(garbled), themes.predict_proba(clean))


@pytest.mark.parametrize(
    ("content", "wanted"),
    [
        ("id,text\n1,Cold\0 soup.\n2,Hot tea.\n", ["Cold\0 soup.", "Hot tea."]),
        ("respondent_id,text\n,Cold soup.\n2,Hot tea.\n", ["Cold soup.", "Hot tea."]),
    ],
    ids=["a NUL", "a blank id"],
)
def test_every_row_is_read(content, wanted):
    assert read("a.csv", content) == wanted


def test_one_needless_quote_changes_no_other_cell(slim_folder):
    lines = [f'{n}\t{text}\t"Mornings, Weekends"' for n, text in enumerate(about("cooking"))]
    lines[4], lines[9] = "4\tCold soup again.\tLate evenings", '9\tHot tea.\t"Weekends"'
    read("a.tsv", "\n".join(["id\ttext\tvisits", *lines]).replace(", ", " ").replace("s W", "s, W"))
    cli("themes", "a.tsv", "out.csv", "--model", slim_folder)
    assert read_table("out.csv")[0]["visits"] == "Mornings, Weekends"


def test_headings_over_groups_of_columns_are_no_header():
    sheet = (book := openpyxl.Workbook()).active
    for row in [["Customer", None, "Feedback"], ["id", "name", "text", "score"]]:
        sheet.append(row)
    for number, text in enumerate(about("cooking")):
        sheet.append([number, "Ann", text, 3])
    sheet.merge_cells("A1:B1")
    sheet.merge_cells("C1:D1")
    book.save("a.xlsx")
    assert texts(Path("a.xlsx"))[0] == about("cooking")


SHOWN = {
    "a section about consent": (
        "<main>{story}<section id='parental-consent'><p>Seen <a href='f'>here</a></section></main>"
    ),
    "a headline before main": "<header><h1>Shut</h1><p>Seen here</header><main>{story}</main>",
    "a controlled answer": (
        "{story}<button aria-controls='a1'>Fees</button><p>x</p><div id='a1' hidden>Seen here</div>"
    ),
    "an answer under its question": "{story}<h3>Can I park?</h3>\n<div hidden>Seen here</div>",
    "an answer that a class folds": (
        "<style>.collapse{{display:none}}</style>{story}<div class='collapse'>Seen here</div>"
    ),
    "what only print hides": (
        "<style>@media print {{ .x {{display:none}} }}</style>{story}<p class='x'>Seen here"
    ),
    "what a wide screen shows": (
        "<style>.x{{display:none}}@media (min-width:9px){{.y{{display:block}}}}</style>"
        "{story}<p class='x y'>Seen here"
    ),
    "ruby": "{story}<p><ruby>Se<rt>ess</rt>en<rp>(</rp></ruby> here",
    "XHTML": "<head><title>T</title><script src='a.js'/></head>{story}<p>Seen here</p>",
    "a commented-out charset": "<!-- <meta charset='koi8-r'> -->{story}<p>Seen here, café",
}
LEFT_OUT = {
    "other stories": (
        "<aside class='related-posts'><h3>More</h3><li><a href='/1'>Unseen marrow wins</a></aside>"
    ),
    "share buttons": "<div class='share-buttons'><a href='/s'>Unseen by email</a></div>",
    "hidden by a class": (
        "<style>@import 'a'; p.a, .d-none {{ display: none !important }}</style>"
        "<div class='d-none'>Unseen</div>"
    ),
}


@pytest.mark.parametrize("case", SHOWN)
def test_nothing_visible_is_dropped_from_a_page(case):
    (text,) = read("a.html", SHOWN[case].format(story=f"<p>{STORY}</p>"))
    assert STORY in text and "Seen here" in text and ("café" in text) == ("café" in SHOWN[case])


@pytest.mark.parametrize("case", LEFT_OUT)
def test_what_is_no_content_stays_out(case):
    assert read("a.html", f"<main><p>{STORY}</p>{LEFT_OUT[case].format()}</main>") == [STORY]


def test_a_forms_hidden_message_is_no_folded_answer():
    (text,) = read("a.html", f"<p>{STORY}</p><button>Send</button><div hidden>Thank you</div>")
    assert STORY in text and "Thank you" not in text


def test_an_xml_declaration_names_the_encoding():
    page = '<?xml version="1.0" encoding="ISO-8859-5"?><html><p>да</p></html>'
    assert read("a.xhtml", page.encode("iso8859-5")) == ["да"]


def test_real_pages_beside_readability():
    def words(text):
        return Counter(re.findall(r"\w+", text.lower()))

    unpacked("files-pages")
    precisions = []
    for folder in Path("test/test-pages").iterdir():
        ours = words(texts(folder / "source.html")[0][0])
        theirs = words(
            LexborHTMLParser((folder / "expected.html").read_bytes()).text(separator=" ")
        )
        assert (ours & theirs).total() >= 0.98 * theirs.total(), folder
        precisions.append((ours & theirs).total() / ours.total())
    assert len(precisions) == 6 and np.mean(precisions) >= 0.8


@pytest.mark.parametrize(
    ("inner", "text"),
    [
        ('<w:fldSimple w:instr="REF a"><w:r><w:t>Table 2</w:t></w:r></w:fldSimple>', "See Table 2"),
        ('<w:dir w:val="rtl"><w:r><w:t>this</w:t></w:r></w:dir>', "See this"),
        ("<w:r><w:t>one</w:t><w:cr/><w:t>two</w:t></w:r>", "See one\ntwo"),
        (
            "<w:r><w:ruby><w:rt><w:r><w:t>と</w:t></w:r></w:rt><w:rubyBase><w:r><w:t>図</w:t></w:r></w:rubyBase></w:ruby></w:r>",
            "See 図",
        ),
        ('<w:moveTo w:id="1"><w:r><w:t>moved</w:t></w:r></w:moveTo>', "See moved"),
        ("<w:customXml><w:r><w:t>tagged</w:t></w:r></w:customXml>", "See tagged"),
    ],
    ids=["field", "direction", "return", "ruby", "moved", "custom"],
)
def test_nothing_visible_is_dropped_from_a_docx(inner, text):
    paragraph = (document := docx.Document()).add_paragraph("See ")
    paragraph._p.extend(parse_xml(f"<w:p {nsdecls('w')}>{inner}</w:p>"))
    document.save("a.docx")
    assert texts(Path("a.docx")) == ([text], "")


def test_a_docx_has_the_numbers_that_word_shows():
    document, forms = docx.Document(), [("upperRoman", "%1."), ("lowerLetter", "%1.%2)")]
    levels = "".join(
        f'<w:lvl w:ilvl="{n}"><w:start w:val="{4 - 3 * n}"/><w:numFmt w:val="{form}"/>'
        f'<w:lvlText w:val="{text}"/></w:lvl>'
        for n, (form, text) in enumerate(forms)
    )
    numbering = document.part.numbering_part.element
    numbering.insert(
        0, parse_xml(f'<w:abstractNum {nsdecls("w")} w:abstractNumId="77">{levels}</w:abstractNum>')
    )
    outline, again = (numbering.add_num(77) for _ in range(2))
    again.add_lvlOverride(0).add_startOverride(1)
    for text in ("Unplug it.", "Note: it is hot.", "Open it."):
        document.add_paragraph(text, style=None if "Note" in text else "List Number")
    for own, depth in [
        (outline, 0),
        (outline, 1),
        (outline, 1),
        (outline, 0),
        (outline, 1),
        (again, 0),
    ]:
        marks = document.add_heading("Fees", depth + 1)._p.get_or_add_pPr().get_or_add_numPr()
        marks.get_or_add_ilvl().val, marks.get_or_add_numId().val = depth, own.numId
    document.save("a.docx")
    headings = [
        f"{label} Fees" for label in ("# IV.", "## IV.a)", "## IV.b)", "# V.", "## V.a)", "# I.")
    ]
    steps = ["1. Unplug it.", "Note: it is hot.", "2. Open it."]
    assert texts(Path("a.docx"))[0][0].split("\n\n") == steps + headings


def test_a_stamp_up_the_margin_comes_once_at_the_end():
    stamp, canvas = (
        "Downloaded on 3 May by a guest of the library, for personal use only",
        Canvas("a.pdf"),
    )
    for line in ("The sentence that begins here", "", "ends on the third page."):
        canvas.drawString(72, 700, line)
        canvas.rotate(90)
        canvas.drawString(100, -30, stamp)
        canvas.showPage()
    canvas.save()
    assert texts(Path("a.pdf"))[0] == [
        f"The sentence that begins here ends on the third page.\n\n{stamp}"
    ]


def test_parquet_changes_no_value():
    rows = [
        {"day": date(2024, 3, 25), "list": [1, True], "\ud83d": 1},
        {"day": 2023, "list": [2.5]},
    ]
    write_dicts(Path("a.parquet"), rows)
    assert pyarrow.parquet.read_table("a.parquet").to_pydict() == {
        "day": ["2024-03-25", "2023"],
        "list": ["[1, true]", "[2.5]"],
        "\\ud83d": [1, None],
    }


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "xlsx"])
def test_a_lone_surrogate_in_a_columns_name_is_replaced(suffix):
    write_dicts(Path(f"a.{suffix}"), [{"text": "Bread.", "a\ud83d": 1}])
    assert texts(Path(f"a.{suffix}"))[0] == ["Bread."]


def test_a_workbook_keeps_text_that_looks_like_its_own_markup():
    write_dicts(Path("a.xlsx"), [{"text": "<r>&</r>"}])
    assert texts(Path("a.xlsx"))[0] == ["<r>&</r>"]


def test_turkish_is_stemmed_with_its_dotless_i(slim):
    index = Index.build(["Okulları kapandı.", "Hava güzel."], model=slim, lang="tr", adapt=False)
    assert [hit.highlights for hit in index.search("okul") if hit.record == 0] == [[(0, 8)]]


def test_a_missing_stemmer_is_no_damage(slim, monkeypatch):
    Index.build(["Bread."], model=slim).save("index")
    monkeypatch.setattr("spacy_cape.search.terms.has_stemmer", lambda lang: False)
    with pytest.raises(CapeError, match="^The index needs a stemmer.*pip install -U PyStemmer"):
        Index.load("index")


def test_an_encoders_own_code_is_refused_with_no_question(tiny_encoder):
    config = shutil.copytree(tiny_encoder, Path("encoder")) / "config.json"
    custom = {
        "model_type": "own",
        "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"},
    }
    config.write_text(json.dumps(json.loads(config.read_text()) | custom))
    done = cli("fit-senses", "-", "out", "--encoder", "encoder", code=1, stdin="Bread.\n")
    assert "could not be loaded" in done.stderr and "[y/N]" not in done.stdout


def test_a_macs_gpu_is_refused_plainly(monkeypatch):
    import torch

    from spacy_cape.cape.training import stepwise

    monkeypatch.setattr(stepwise, "get_torch_default_device", lambda: torch.device("mps"))
    with pytest.raises(CapeError, match="'mps'.*Leave out --gpu-id"):
        stepwise.StepwiseRun(None, None)


def test_the_classifier_uses_spacys_error_handler(monkeypatch):
    (nlp := spacy.blank("en")).add_pipe("cape_classifier", config={"names": ["food", "sky"]})
    monkeypatch.setattr("spacy_cape.Classifier.predict_proba", lambda *_: 1 / 0)
    failures = []
    nlp.set_error_handler(lambda name, _, docs, error: failures.append((name, len(docs))))
    assert list(nlp.pipe(["Bread.", "Moons."])) == [] and failures == [("cape_classifier", 2)]
