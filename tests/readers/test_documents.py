"""PDF, docx and HTML files, in folders and zip archives. The texts are model-written."""

import json
import sys
import zipfile

import docx
import pytest
from PIL import Image
from reading import texts
from reportlab.lib.styles import ParagraphStyle, getSampleStyleSheet
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Paragraph, SimpleDocTemplate
from support import about, cli

from spacy_cape import CapeError

SECTIONS = {topic.title(): about(topic) for topic in ("cooking", "astronomy", "finance")}
MARKDOWN = "\n\n".join(
    ["# Notes", *(part for title, body in SECTIONS.items() for part in (f"## {title}", *body))]
)


def write_pdf(path, body=None, **options):
    styles = getSampleStyleSheet()
    body = body or ParagraphStyle("spaced", fontSize=11, leading=14, spaceAfter=8)
    story = [Paragraph("Notes", styles["Title"])]
    for title, paragraphs in SECTIONS.items():
        story += [Paragraph(title, styles["Heading2"]), *(Paragraph(p, body) for p in paragraphs)]

    def margins(page, _):
        page.setFont("Helvetica", 9)
        page.drawString(72, 570, "Quarterly notes")
        page.drawString(200, 30, f"Page {page.getPageNumber()}")

    template = SimpleDocTemplate(str(path), pagesize=(420, 595), **options)
    template.build(story, onFirstPage=margins, onLaterPages=margins)


def write_docx(path):
    document = docx.Document()
    document.add_heading("Notes", 0)
    for title, paragraphs in SECTIONS.items():
        document.add_heading(title, 2)
        for paragraph in paragraphs:
            document.add_paragraph(paragraph)
    document.save(path)


def write_html(path):
    body = "".join(f"<h2>{t}</h2>" + "".join(f"<p>{p}\n" for p in ps) for t, ps in SECTIONS.items())
    head = "<title>Notes</title><style>p {}</style><script>let a = '<p>';</script>"
    path.write_text(f"<!DOCTYPE html>{head}<nav><ul><li>Home</ul></nav>{body}", encoding="utf8")


WRITERS = {"a.pdf": write_pdf, "b.docx": write_docx, "c.html": write_html}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("documents") / "in"
    (folder / "c_files").mkdir(parents=True)
    for name, write in WRITERS.items():
        write(folder / name)
    for name in ("_SUCCESS", "desktop.ini", "~$b.docx", "logo.PNG", "c_files/site.js"):
        (folder / name).write_bytes(b"junk")
    return folder


@pytest.mark.parametrize("name", WRITERS)
def test_a_document_keeps_its_paragraphs_and_headings(name, folder):
    assert texts(folder / name) == ([MARKDOWN], "")
    assert texts(folder / name, unit="paragraph")[0] == MARKDOWN.split("\n\n")
    segments = map(json.loads, cli("segment", folder / name).stdout.splitlines())
    assert {tuple(s["headings"]) for s in segments} == {("Notes", title) for title in SECTIONS}


def test_a_pdf_whose_paragraphs_are_only_indented(tmp_path):
    style = ParagraphStyle("book", fontSize=11, leading=14, firstLineIndent=18, alignment=4)
    write_pdf(tmp_path / "a.pdf", style)
    found, right = (set(text.split("\n\n")) for text in (texts(tmp_path / "a.pdf")[0][0], MARKDOWN))
    assert len(found & right) >= len(right) - 2


def test_items_tables_and_a_declared_encoding(tmp_path):
    page = '<meta charset="koi8-r"><ul><li><p>да</p><li>b</ul>'
    page += "<table><tr><td>1<td>2</tr><tr><td>3<td>4</tr>"
    (tmp_path / "a.htm").write_bytes(page.encode("koi8-r"))
    assert texts(tmp_path / "a.htm") == (["- да\n\n- b\n\n| 1 | 2 |\n| 3 | 4 |"], "")


@pytest.mark.parametrize("zipped", [False, True])
def test_a_folder_or_its_zip_is_indexed_and_what_is_left_out_is_counted(zipped, folder, tmp_path):
    source = folder
    if zipped:
        with zipfile.ZipFile(source := tmp_path / "in.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for file in folder.rglob("*"):
                archive.write(file, file.relative_to(folder))
    said = cli("index", source, tmp_path / "index", "--no-adapt").stderr
    assert "Left out 5 file" in said and "index of 3 records" in said
    hits = map(json.loads, cli("search", tmp_path / "index", "telescope").stdout.splitlines())
    assert sorted(hit["id"] for hit in hits) == [f"{source}/{name}" for name in WRITERS]


def write_scan(path):
    page = Canvas(str(path))
    page.drawInlineImage(Image.new("L", (50, 50)), 0, 0)
    page.save()


def write_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)


REFUSED = {
    "scan.pdf": (write_scan, "is scanned.*OCR"),
    "locked.pdf": (lambda path: write_pdf(path, encrypt="secret"), "is encrypted"),
    "cut.pdf": (lambda path: path.write_bytes(b"%PDF-1.4\n1 0 obj"), "truncated or damaged"),
    "locked.docx": (lambda path: path.write_bytes(b"\xd0\xcf\x11\xe0" + bytes(99)), "encrypted"),
    "old.doc": (lambda path: path.write_bytes(b"\xd0\xcf\x11\xe0" + bytes(99)), "Save it as PDF"),
    "talk.pptx": (lambda p: write_zip(p, {"[Content_Types].xml": "", "ppt/a": ""}), "not read"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_the_real_cause(name, tmp_path):
    write, cause = REFUSED[name]
    write(tmp_path / name)
    (tmp_path / "z.txt").write_text("Fine.")
    with pytest.raises(CapeError, match=f"{name}.*{cause}.*--skip-bad"):
        texts(tmp_path)
    found, said = texts(tmp_path, skip_bad=True)
    assert found == ["Fine."] and name in said and "Skipped 1 bad file" in said


def test_unpacked_size_is_limited(folder, tmp_path, monkeypatch):
    monkeypatch.setattr("spacy_cape.readers.reader.MAX_UNPACKED_BYTES", 10_000)
    monkeypatch.setattr("spacy_cape.readers.documents.docx.MAX_DOCX_BYTES", 10_000)
    write_zip(tmp_path / "inner.zip", {"a.txt": "a " * 3000})
    assert len(texts(tmp_path / "inner.zip")[0]) == 1
    write_zip(
        tmp_path / "outer.zip",
        dict.fromkeys(["a.zip", "b.zip"], (tmp_path / "inner.zip").read_bytes()),
    )
    for path in (tmp_path / "outer.zip", folder / "b.docx"):
        with pytest.raises(CapeError, match="unpacks to more than the limit"):
            texts(path)


def test_without_the_extra_the_file_and_the_command_are_named(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    with pytest.raises(CapeError, match=r"a.pdf needs pypdfium2.*spacy-cape\[documents\]"):
        texts(folder)
