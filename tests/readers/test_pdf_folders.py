"""A folder of PDFs is read on all cores, with the results and the messages of one."""

import pytest
from reportlab.pdfgen.canvas import Canvas

from spacy_cape.errors import CapeError
from spacy_cape.readers.documents import pdf, pdf_folders
from spacy_cape.readers.reader import read_records


def test_other_processes_read_the_pdfs_and_this_one_reports_a_bad_one(tmp_path, monkeypatch):
    for number in range(5):
        canvas = Canvas(str(tmp_path / f"{number}.pdf"))
        for subject in ("bread", "planets", "rivers")[number % 2 :]:
            canvas.drawString(70, 500, f"File {number} has a page that is all about {subject}.")
            canvas.showPage()
        canvas.save()
    (tmp_path / "2.txt").write_text("A note lies among them.")
    (tmp_path / "3_bad.pdf").write_bytes(b"%PDF-1.4 and no more")
    expected = list(read_records(tmp_path, {"skip_bad": True}))
    read_here, read = [], pdf.read_pdf
    monkeypatch.setattr(pdf, "read_pdf", lambda file, n: read_here.append(n) or read(file, n))
    monkeypatch.setattr(pdf_folders, "_FEWEST_BYTES", 0)
    monkeypatch.setattr(pdf_folders, "usable_cores", lambda: 2)
    assert list(read_records(tmp_path, {"skip_bad": True})) == expected
    assert read_here == [str(tmp_path / "3_bad.pdf")] and expected[0].marks.pages
    with pytest.raises(CapeError, match="3_bad.pdf"):
        list(read_records(tmp_path, {}))
