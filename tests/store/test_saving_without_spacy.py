"""An English job's folder is written without importing spaCy, and is as spaCy would write it."""

import pytest
import spacy
from support import SAMPLE, python

JOBS = {
    "cape_vectors": "Index.build(texts)",
    "cape_themes": "Themes.fit(texts)",
    "cape_classifier": "Classifier.fit(texts, ['a', 'b'] * 20)",
}


@pytest.mark.parametrize("factory", JOBS)
def test_a_job_is_saved_without_spacy(factory, tmp_path):
    code = f"""
import csv, sys
from spacy_cape import Classifier, Index, Themes
texts = [max(row, key=len) for row in csv.reader(open(sys.argv[1], encoding="utf8"))][1:]
{JOBS[factory]}.save(sys.argv[2])
print("spacy" in sys.modules)
"""
    assert python("-c", code, SAMPLE / "feedback.csv", tmp_path / "out").stdout == "False\n"
    loaded, blank = spacy.load(tmp_path / "out"), spacy.blank("en")
    blank.add_pipe(factory)
    assert loaded.config["components"] == blank.config["components"]
    assert loaded.config["training"] == blank.config["training"]
    assert loaded.tokenizer.to_bytes(exclude=["vocab"]) == blank.tokenizer.to_bytes(
        exclude=["vocab"]
    )
    assert loaded.meta["spacy_version"] == blank.meta["spacy_version"]
