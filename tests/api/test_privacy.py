"""What is saved or shown gives none of the texts' personal details away. All are made up."""

import shutil
import stat
import zlib
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import spacy
from safetensors.numpy import load_file
from support import ROOT, Vowels, cli, data_of, found_in, read_table, sample_rows, write_table

from spacy_cape import Cape, Classifier, Index, Scdv, Senses, Themes
from spacy_cape.cli.themed import ADDED

pytestmark = [
    pytest.mark.usefixtures("at_home"),
    pytest.mark.filterwarnings("ignore::spacy_cape.CapeWarning"),
]
CLEAN, LABELS = map(list, zip(*sample_rows(), strict=True))
NAME, MAIL, CARD, PHONE = "Quillimby", "zq@mailbox.example", "4929173355018264", "07700900417"
DETAILS = (NAME, MAIL, CARD, PHONE, "Vortigaunt", "Blenkinsopp")
NOTE = f" I am Zorvath {NAME}, {MAIL}, card {CARD}. Again, {NAME}, card {CARD}."
# One text is there three times, a name is in two, and a phone number in four.
TEXTS = [
    CLEAN[0] + NOTE,
    *(f"{text} Ask Vortigaunt." for text in CLEAN[1:3]),
    *(f"{text} Ring {PHONE}." for text in CLEAN[3::10]),
    *CLEAN[4:],
    *[CLEAN[0] + NOTE] * 2,
]
TRUTH = [*LABELS[:3], *LABELS[3::10], *LABELS[4:], *[LABELS[0]] * 2]
SIGNED = [
    text + "\nKind regards, Ottoline Blenkinsopp" * (n % 3 == 0) for n, text in enumerate(TEXTS)
]
FORMAT_3 = ROOT / "tests/fixtures/format_3"


def is_private(path):
    return not Path(path).stat().st_mode & 0o077


def test_nothing_that_is_written_holds_a_planted_detail(slim_folder, tiny_encoder, monkeypatch):
    monkeypatch.setenv("SPACY_CAPE_CACHE", "cache")
    write_table("in.csv", [["text", "label"], *zip(TEXTS, TRUTH, strict=True)])
    write_table("signed.csv", [["text"], *zip(SIGNED)])
    model = ("--model", slim_folder)
    cli("classify", "in.csv", "out.csv", "--save", "saved/classifier", *model)
    cli("classify", "in.csv", "out.csv", "--save", "saved/several", "--multi-label", *model)
    cli("classify", "in.csv", "out.csv", "--save", "saved/named", "--names", "food,sky", *model)
    cli("themes", "signed.csv", "out.csv", "--save", "saved/themes", "--html", "page.html", *model)
    for purpose in ("topics", "search"):
        cli("train", "in.csv", f"saved/{purpose}", "--from", slim_folder, "--for", purpose)
    cli("train", "in.csv", "saved/new", "--dim", 8, "--passages", 500)
    cli("fit-scdv", "in.csv", "saved/scdv", "--clusters", 3, "--dim", 4, *model)
    Themes.fit(TEXTS, 4, slim_folder, encoder=Vowels()).save("saved/second")
    spacy.load("saved/classifier").to_disk("saved/by_spacy")
    senses = Senses.fit(
        TEXTS * 3, tiny_encoder, model=slim_folder, tagger="light", tau=0.99, min_count=12
    )
    Scdv.fit(TEXTS, senses, clusters=3, dim=4).save("saved/over_senses")

    sentences = [sentence for text in CLEAN for sentence in text.split(". ")]
    for folder in Path("saved").iterdir():
        assert found_in(folder, *DETAILS, *sentences) == [], folder
    assert found_in("page.html", MAIL, CARD, PHONE, CLEAN[9][:40]) == [CLEAN[9][:40]]
    holders = [part for part in Path("cache").iterdir() if found_in(part, *DETAILS)]
    assert holders and all(map(is_private, holders))


def test_a_classifier_holds_no_hash_of_a_private_word(slim):
    Classifier.fit(TEXTS, TRUTH, model=slim).save("out")
    arrays = load_file("out/cape_classifier/classifier.safetensors")
    keys = np.concatenate([array for name, array in arrays.items() if name.endswith("_keys")])
    held = [
        w for w in ("dough", "quillimby", "illim", CARD) if zlib.crc32(w.encode()) % 2**30 in keys
    ]
    assert held == ["dough"]


def test_saving_changes_no_prediction_of_a_classifier(slim):
    fitted = Classifier.fit(TEXTS, TRUTH, model=slim)
    fitted.save("bare")
    fitted.save("whole", keep_texts=True)
    bare, nearest = Classifier.load("bare"), fitted.explain(TEXTS[1]).nearest
    assert np.array_equal(bare.predict_proba(TEXTS), fitted.predict_proba(TEXTS))
    assert np.array_equal(bare.in_scope(TEXTS), fitted.in_scope(TEXTS))
    assert bare.explain(TEXTS[1]).nearest == [own._replace(text=None) for own in nearest]
    assert Classifier.load("whole").explain(TEXTS[1]).nearest == nearest
    write_table("in.csv", [["text"], [TEXTS[1]]])
    cli("classify", "in.csv", "out.csv", "--model", "bare", "--explain")
    assert read_table("out.csv")[0]["nearest"] == "row 2"


def test_saved_themes_set_aside_what_they_cannot_spell(slim):
    notices = [
        f"Your order has been sent, and Ottoline will ring on Friday, {n}." for n in "abcdefghijkl"
    ]
    fitted = Themes.fit(texts := SIGNED + notices, model=slim)
    fitted.save("bare")
    fitted.save("whole", keep_texts=True)
    bare, whole = Themes.load("bare"), Themes.load("whole")
    assert found_in("bare", "Ottoline", "Kind regards", "has been sent") == []
    assert bare.set_aside["templates"] == [None] and None in bare.set_aside["passages"]
    assert np.array_equal(bare.predict_proba(texts), fitted.predict_proba(texts))
    assert (whole.set_aside, list(whole)) == (fitted.set_aside, list(fitted))


def test_a_private_word_names_no_saved_theme(slim):
    texts = ["Quillimby baked bread.", "Quillimby baked dough.", "Vortigaunt.", "Vortigaunt!"]
    (themes := Themes.fit(texts, 2, slim)).save("out")
    assert {"Quillimby baked", "Vortigaunt"} < {word for theme in themes for word in theme.keywords}
    assert (
        found_in("out", *DETAILS) == []
        and "bread" in Themes.load("out")[0].name + Themes.load("out")[1].name
    )


@pytest.mark.parametrize("command", ["classify", "themes"])
def test_the_commands_keep_texts_when_asked(command, slim_folder):
    write_table("in.csv", [["text", "label"], *zip(CLEAN, LABELS, strict=True)])
    cli(command, "in.csv", "out.csv", "--model", slim_folder, "--save", "out", "--keep-texts")
    assert found_in("out", *CLEAN)


def test_a_summary_of_themes_without_texts_quotes_its_own_rows(slim):
    Themes.fit(CLEAN, 4, slim).save("themes")
    write_table("in.csv", [["text"], *zip(CLEAN)])
    cli("themes", "in.csv", "out.csv", "--model", "themes", "--summary", "summary.csv")
    assert all(row["example"] in CLEAN for row in read_table("summary.csv"))


def test_what_a_release_saved_loses_its_texts_when_it_is_saved_again():
    Classifier.load(FORMAT_3 / "second_encoder", Vowels()).save("classifier")
    Themes.load(FORMAT_3 / "themes").save("themes")
    Index.load(FORMAT_3 / "index").save("index")
    quoted = {"classifier": [text.split(". ")[0] for text in CLEAN], "index": [NAME]}
    quoted["themes"] = ["confidential.", "should reach you", "Thanks a lot"]
    for name, texts in quoted.items():
        assert found_in(FORMAT_3 / name.replace("classifier", "second_encoder"), *texts)
        assert found_in(name, *texts) == []


@pytest.mark.parametrize("change", ["removed", "replaced", "updated", "by another writer"])
def test_an_index_erases_a_record_with_its_own_words(change, slim):
    Path("notes").mkdir()
    for number, text in enumerate([NOTE, *CLEAN]):
        Path(f"notes/{number}.txt").write_text(text)
    metadata = [{"owner": "Blenkinsopp"}, *[{}] * len(CLEAN)]
    Index.build(Path("notes"), model=slim, metadata=metadata).save("out")
    index, first = Index.load("out"), str(Path("notes/0.txt"))
    assert len(found_in("out", *DETAILS)) == 4 and "quillimby" in index.model.words
    if change == "updated":
        Path(first).unlink()
        cli("index", "notes", "out", "--update")
    else:
        if change == "by another writer":
            Index.load("out").add(["Moons."], ["new"]).save("out")
        (index.add(["Bread."], [first]) if change == "replaced" else index.remove([first])).save(
            "out"
        )
    assert found_in("out", *DETAILS) == []
    assert set(Cape.load("out").words) > set(slim.words)
    assert (
        Index.load("out").search("the biggest planet")[0].text
        == index.search("the biggest planet")[0].text
    )


def test_an_encoder_is_known_by_none_of_the_texts(slim):
    Index.build(["PIN is 7391", *CLEAN], model=slim, encoder=Vowels()).remove([0]).save("out")
    assert found_in("out", "PIN is 7391") == [] and len(Index.load("out", Vowels())) == 40


def test_an_encoder_that_only_looks_vectors_up_still_works(slim):
    class Stored:
        def encode(self, texts):
            return [
                {text: [len(text) % 7, text.count("e") % 5] for text in CLEAN}[text]
                for text in texts
            ]

    (themes := Themes.fit(CLEAN, 4, slim, encoder=Stored(), clean=False)).save("out")
    assert (Themes.load("out", Stored()).predict(CLEAN) == themes.assignments).all()


MASKED = [
    "o'brien.ann+x@mail.example.org",
    "4929 1733 5501 8264",
    "4929-1733-5501-8264",
    "+44 (0)7700 900417",
    "(555) 010-4477",
    "06.12.34.56.78",
    "030/12345678",
    "555-0104",
    "０７７００９００４１７",
]
PLAIN = [
    "2024-03-25 10:30",
    "25/03/2024",
    "1998-2004",
    "1,200,000",
    "12345.67",
    "flight 1234",
    "@ShopHelp",
]


def test_the_page_masks_contact_details_and_no_other_numbers(slim):
    texts = [f"See {own} now. {text}" for own, text in zip(MASKED + PLAIN, CLEAN, strict=False)]
    texts.append("word " * 58 + CARD)
    groups = [f"user{n % 2}@mailbox.example" for n in range(len(texts))]
    Themes.fit(texts, 2, slim).write_html(texts, "page.html", groups)
    page = " ".join(data_of(Path("page.html").read_text("utf8"))["texts"])
    assert (page.count("See [number] now"), page.count("See [e-mail] now")) == (len(MASKED) - 1, 1)
    assert found_in("page.html", *PLAIN, CARD[:8], "@mailbox") == PLAIN


def test_a_save_keeps_the_permissions_of_what_it_replaces(slim):
    Index.build(CLEAN, model=slim).save("index")
    (themes := Themes.fit(CLEAN, 4, slim)).write_html(CLEAN, "page.html")
    themes.save("themes")
    Path("index").chmod(0o750)
    for path in (Path("page.html"), *Path("themes").rglob("*")):
        path.chmod(0o700 if path.is_dir() else 0o600)
    Index.load("index").add([NOTE]).save("index")
    themes.write_html(CLEAN[1:], "page.html")
    Themes.fit(CLEAN, 4, slim, encoder=Vowels()).save("themes")  # with one more file
    assert stat.S_IMODE(Path("index").stat().st_mode) == 0o750
    assert all(map(is_private, ["page.html", *Path("themes").rglob("*")]))


def test_a_cache_from_an_earlier_release_is_made_private(slim_folder, monkeypatch):
    monkeypatch.delenv("SPACY_CAPE_CACHE")
    monkeypatch.setenv("XDG_CACHE_HOME", "cache")
    Path("cache/spacy-cape/tagged").mkdir(parents=True)
    shutil.copy(ROOT / "assets/sample/texts.csv", "in.csv")
    cli("train", "in.csv", "out", "--from", slim_folder)
    assert is_private("cache/spacy-cape")


def test_a_hidden_column_stays_hidden(slim_folder):
    sheet = (book := openpyxl.Workbook()).active
    for row in [
        ["text", "salary", "bonus", "team"],
        *([text, 51000, 777, "ops"] for text in CLEAN),
    ]:
        sheet.append(row)
    sheet.column_dimensions.group("B", "C", hidden=True)
    book.save("in.xlsx")
    for out in ("out.xlsx", "out.csv", "out.jsonl"):
        said = cli("themes", "in.xlsx", out, "--model", slim_folder).stderr
    cli("index", "in.xlsx", "index", "--model", slim_folder)
    back = openpyxl.load_workbook("out.xlsx").active
    hidden = {
        n
        for own in back.column_dimensions.values()
        if own.hidden
        for n in range(own.min, own.max + 1)
    }
    assert hidden == {2, 3} and back["B2"].value == 51000
    assert "'salary' is hidden" in said and found_in("out.jsonl", "51000", "ops") == ["ops"]
    assert list(read_table("out.csv")[0]) == ["text", "team", *ADDED]
    assert Index.load("index").search("bread")[0].metadata == {"path": "in.xlsx", "team": "ops"}
