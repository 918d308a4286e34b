"""The vector components on top of a pipeline that has vectors of its own."""

import numpy as np
import pytest
import spacy
from numpy.testing import assert_array_equal
from spacy.tokens import Span
from spacy.training import Example

TEXT = "Feral cats roam New York and old Rome."
TAGGER = {
    "model": {
        "@architectures": "spacy.Tagger.v2",
        "tok2vec": {
            "@architectures": "spacy.HashEmbedCNN.v2",
            "pretrained_vectors": True,
            "width": 16,
            "depth": 1,
            "embed_size": 50,
            "window_size": 1,
            "maxout_pieces": 2,
            "subword_features": False,
        },
    }
}


def host(width):
    """Merges entities, and then tags with a network that reads the merged tokens' vectors."""
    spacy.util.fix_random_seed(0)
    nlp, random = spacy.blank("en"), np.random.default_rng(0)
    doc = nlp(TEXT)
    for token in doc:
        nlp.vocab.set_vector(token.text, random.normal(size=width).astype("f4"))
    ruler = nlp.add_pipe("entity_ruler")
    nlp.add_pipe("merge_entities")
    nlp.add_pipe("tagger", config=TAGGER)
    example = Example.from_dict(doc, {"tags": list("ABCABCABC")})
    optimizer = nlp.initialize(lambda: [example])
    nlp.get_pipe("tagger").update([example], sgd=optimizer)
    ruler.add_patterns([{"label": "GPE", "pattern": name} for name in ("New York", "old Rome")])
    return nlp


def retokenised(nlp):
    doc = nlp(TEXT)
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])
    with doc.retokenize() as retokenizer:
        retokenizer.split(doc[1], ["ro", "am"], [doc[0], doc[0]])
    return doc


@pytest.mark.parametrize("place", ["first", "last"])
@pytest.mark.parametrize(
    ("factory", "same_width"),
    [("cape_vectors", False), ("cape_vectors", True), ("scdv_doc", False)],
)
def test_retokenising_leaves_the_host_as_it_would_be_alone(cape, factory, same_width, place):
    alone, both = (host(cape.dim if same_width else 12) for _ in range(2))
    both.add_pipe(factory, **{place: True})
    ours = spacy.blank("en")
    ours.add_pipe(factory)

    expected, doc = retokenised(alone), retokenised(both)
    assert [token.text for token in doc][:4] == ["Feral cats", "ro", "am", "New York"]
    assert doc.to_json() == expected.to_json()
    assert both.vocab.vectors.key2row == alone.vocab.vectors.key2row
    assert_array_equal(both.vocab.vectors.data, alone.vocab.vectors.data)
    scores = [nlp.get_pipe("tagger").model.predict([nlp(TEXT)])[0] for nlp in (alone, both)]
    assert_array_equal(*scores)
    for item in (doc, doc[:2], doc[0], doc[3]):
        assert_array_equal(item.vector, ours(item.text).vector)


def test_a_merge_that_fails_leaves_the_vectors_ours(cape):
    nlp = host(12)
    nlp.add_pipe("cape_vectors")
    doc = nlp(TEXT)
    doc.user_span_hooks["root"] = lambda span: 1 / 0
    with pytest.raises(ZeroDivisionError), doc.retokenize() as retokenizer:
        retokenizer.merge(Span(doc, 0, 2))
    assert_array_equal(doc[:2].vector, cape.encode(["Feral cats"])[0])
