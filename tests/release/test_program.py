"""A program that follows the manual. It must run unchanged in every later release."""

import pytest
import spacy
from support import SAMPLE, cli, read_table

from spacy_cape import Cape, Classifier, Index, Scdv, Senses, Themes, find_trends
from spacy_cape.sklearn import CapeVectorizer

pytestmark = pytest.mark.usefixtures("at_home")
ROWS = read_table(SAMPLE / "feedback.csv")
TEXTS, LABELS = ([row[name] for row in ROWS] for name in ("text", "label"))


def test_in_python():
    Cape.load(dim=64).adapt(TEXTS, purpose="topics", seed=0, threads=1).save("adapted")
    cape = Cape.load("adapted")
    assert cape.encode(TEXTS, normalize=True).shape == cape.variance(TEXTS).shape == (40, 64)
    assert CapeVectorizer(model="adapted").fit_transform(TEXTS).shape == (40, 64)
    assert Scdv.fit(TEXTS, cape, clusters=4, adapt=False).encode(TEXTS).shape[0] == 40
    assert "bank$" in Senses.load().tag(["They fished from the river bank."])[0]
    text = (SAMPLE / "newsletter.txt").read_text("utf8")
    assert "".join(segment.text for segment in cape.segment(text, max_chars=400)) == text

    Classifier.fit(TEXTS, LABELS, model=cape).save("classifier", keep_texts=True)
    classifier = Classifier.load("classifier")
    assert set(classifier.predict(TEXTS, other="other")) >= set(classifier.labels)
    assert classifier.explain(TEXTS[0]).nearest[0].text in TEXTS
    assert all(s.low <= s.estimate <= s.high for s in classifier.shares(TEXTS).values())

    themes = Themes.fit(TEXTS, n_themes=4, model=cape).merge([0, 1], "Both").split("Both", TEXTS, 2)
    themes.write_html(TEXTS, "themes.html")
    assert sum(theme.size for theme in themes) == len(themes.predict(TEXTS)) == 40
    (trend,) = find_trends(SAMPLE / "inbox.csv", "date")
    assert trend.before < trend.after and trend.keywords and trend.records

    Index.build(TEXTS, range(40), cape, metadata=[{"n": n} for n in range(40)]).save("index")
    index = Index.load("index").add(["Error E4012."], [99]).remove([0])
    assert index.search("E4012")[0].id == 99 and len(index.similar(1, n=3)) == 3
    assert {hit.metadata["n"] for hit in index.search("refund", where={"n": {"lt": 3}})} == {1, 2}


def test_in_spacy():
    nlp = spacy.blank("en")
    for name in ("cape_vectors", "cape_senses", "cape_segmenter"):
        nlp.add_pipe(name)
    nlp.add_pipe("scdv_doc", config={"set_vector": False})
    nlp.add_pipe("cape_classifier", config={"names": ["sport", "fishing"]})
    nlp.to_disk("pipeline")
    doc = spacy.load("pipeline")("They fished from the river bank.")
    assert doc.vector.shape == doc._.cape_variance.shape and doc._.scdv_topics.shape == (60,)
    assert doc[5]._.cape_sense is not None and len(doc.spans["cape_segments"]) == 1
    assert doc.cats["fishing"] > 0.5


def test_at_the_command_line(slim_folder):
    source, model = SAMPLE / "feedback.csv", ("--model", slim_folder)
    cli("themes", source, "themes.csv", "--summary", "summary.csv", "--save", "themes", *model)
    cli("themes", source, "again.csv", "--model", "themes", "--edit", "summary.csv")
    assert read_table("again.csv") == read_table("themes.csv")
    cli("classify", source, "labelled.csv", "--label-column", "label", *model)
    assert all(row["predicted"] and row["confidence"] for row in read_table("labelled.csv"))
    cli("index", source, "index", "--id-column", "ticket", *model)
    assert '"rank": 1' in cli("search", "index", "my money back", "-n", 1).stdout
    assert "appears" in cli("trends", SAMPLE / "inbox.csv").stdout
    assert '"start": 0' in cli("segment", SAMPLE / "newsletter.txt").stdout
