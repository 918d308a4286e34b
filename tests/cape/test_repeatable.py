"""Adapting uses every core, and a seed still gives one model."""

import pytest
from support import made_up_corpus

from spacy_cape import Cape


@pytest.mark.parametrize("purpose", ["topics", "search"])
def test_adapting_gives_one_model_on_any_number_of_threads(purpose):
    texts, cape = made_up_corpus(600), Cape.load()

    def fingerprint(threads, seed=0):
        return cape.adapt(
            texts, purpose=purpose, passages=4000, threads=threads, seed=seed
        ).fingerprint

    assert fingerprint(1) == fingerprint(2) == fingerprint(5) != fingerprint(2, seed=1)


def test_a_long_run_is_shortened_and_its_rate_raised(monkeypatch):
    def recipe(**given):
        card = Cape.load(dim=16).adapt(made_up_corpus(200), **given)._table.card["recipe"]
        return card["passages"], card["rate"]

    passages, rate = recipe()
    monkeypatch.setattr("spacy_cape.cape.adapting.adaptation._FEWEST_HASTENED", passages / 2)
    assert recipe() == pytest.approx((passages / 2, 2**0.5 * rate))
    assert recipe(passages=passages) == (passages, rate)
