"""No setting of training is taken and ignored."""

import warnings
from typing import get_args

import numpy as np
import pytest
from support import made_up_corpus, python

from spacy_cape import Cape, CapeError
from spacy_cape._util.settings import declared
from spacy_cape.cape.objectives import objective_of
from spacy_cape.cape.settings import ObjectiveName, TrainingSettings
from spacy_cape.cape.training.checkpoint import Checkpoint
from spacy_cape.store import upgrades

UNUSUAL = {
    "dim": 6,
    "passages": 2500,
    "max_words": 50,
    "max_pairs": 3,
    "min_count": 30,
    "min_texts": 12,
    "m": 3,
    "run_length": 3,
    "s0": 0.7,
    "sharpness": 6,
    "reach": 0.9,
    "evenness": 0.2,
    "batch": 100,
    "rate": 0.3,
    "variance_rate": 0.1,
    "damping": 1.0,
    "spans": 7,
    "anchor": 2,
    "seed": 1,
}
TEXTS = made_up_corpus(120)
QUICK = {"threads": 1, "passages": 1500}


def sweep(make, context, skip=()):
    """Check that each setting changes the model or warns once. Return those that warn."""
    unusual = {**UNUSUAL, "context": context}
    assert {*unusual, "objective"} == set(declared(TrainingSettings))
    usual, warned = make().fingerprint, set()
    for name in unusual.keys() - skip:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            changed = make(**{name: unusual[name]}).fingerprint != usual
        about = [str(w.message).split()[0] for w in caught if "no effect" in str(w.message)]
        assert about == ([] if changed else [name]), name
        warned.update(about)
    return warned


@pytest.mark.parametrize("taught", [False, True])
@pytest.mark.parametrize("objective", get_args(ObjectiveName))
def test_each_setting_changes_a_new_model_or_warns(objective, taught, tiny_encoder):
    teacher = str(tiny_encoder) if taught else None
    usual = {**QUICK, "objective": objective, "dim": 8, "teacher": teacher}
    warned = sweep(lambda **given: Cape.train(TEXTS, **{**usual, **given}), "document")
    assert ("anchor" in warned) != taught


def test_each_setting_changes_an_adapted_model_or_warns(small):
    texts = [text.replace("x1", "y1").replace("x2", "y2") for text in TEXTS]
    warned = sweep(lambda **given: small.adapt(texts, **{**QUICK, **given}), "paragraph", ["dim"])
    assert warned == {"reach", "spans", "max_pairs"}


def test_on_short_texts_each_setting_changes_the_new_words_or_warns(small):
    titles = [title for text in TEXTS for title in text.replace("x", "y").split(".")]
    warned = sweep(
        lambda **given: small.adapt(titles, threads=1, **given), "paragraph", ["dim", "seed"]
    )
    assert UNUSUAL.keys() - warned == {"dim", "max_words", "min_count", "min_texts", "s0", "seed"}


@pytest.mark.parametrize("settings", [{"dim": 6}, {"objective": "paper"}])
def test_adapting_refuses_what_it_cannot_change(small, settings):
    with pytest.raises(CapeError, match="Leave out dim and objective"):
        small.adapt(TEXTS, **settings)


def test_a_warning_points_at_the_users_line():
    with pytest.warns(UserWarning, match="damping has no effect, since rate is 0") as caught:
        Cape.train(TEXTS, dim=8, rate=0, damping=1, **QUICK)
    assert [warning.filename for warning in caught] == [__file__]


def test_a_checkpoint_resumes_after_a_setting_is_added(tmp_path):
    objective = objective_of({"dim": 2})
    weights = objective.first_weights(np.ones((3, 2)))
    checkpoint = Checkpoint(tmp_path / "checkpoint", upgrades.load, resume=True)
    checkpoint.save({"seed": 0}, 7, weights)
    weights.means[:] = 0
    with pytest.raises(CapeError, match="newer was 1, and now it is 2"):
        checkpoint.restore({"seed": 0, "newer": 2}, weights, {"newer": 1})
    assert checkpoint.restore({"seed": 0, "newer": 1}, weights, {"newer": 1}) == 7
    assert (weights.means == 1).all()


def test_the_settings_load_without_the_objectives():
    script = "import sys, spacy_cape.cape.settings, spacy_cape.cape.training.machine"
    assert (
        python("-c", f"{script}; print('spacy_cape._kernels' in sys.modules)").stdout == "False\n"
    )
