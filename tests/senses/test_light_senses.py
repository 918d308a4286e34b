"""The light tagger, and the bundled senses that use it."""

import json
import pickle
import random
import re

import numpy as np
import pytest
import spacy
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.utils.class_weight import compute_sample_weight
from support import ROOT, SAMPLE, about, cli, python, sample_rows, write_jsonl

from spacy_cape import Cape, CapeError, CapeWarning, Scdv, Senses
from spacy_cape._util import archive
from spacy_cape._util.vectors import unit_rows
from spacy_cape.api.cape import table_of
from spacy_cape.senses import light
from spacy_cape.senses.choosing import Chooser
from spacy_cape.senses.clarity import clear_senses
from spacy_cape.senses.contexts import REACH, Contexts, Words
from spacy_cape.senses.encoder import TokenEncoder
from spacy_cape.senses.int8 import Int8Encoder
from spacy_cape.senses.inventory import slimmed
from spacy_cape.senses.sample import Uses

FORMAT_1 = ROOT / "tests/fixtures/format_1/pipeline"
TEXTS = [text for text, _ in sample_rows()]
# Model-written. The two sentences of a word use it in different senses.
PAIRS = {
    "bank": (
        "They fished from the muddy bank of the river.",
        "The bank raised its interest rates.",
    ),
    "plant": ("The plant has green leaves and seeds.", "The power plant generates electricity."),
    "rock": ("The rock band recorded an album.", "Lava cools into volcanic rock near the crater."),
}


def untagged(text):
    return re.sub(r"\$\d", "", text)


@pytest.mark.parametrize("word", PAIRS)
def test_the_bundled_senses_tell_uses_apart(word):
    first, second = (re.search(rf"{word}\$\d", t)[0] for t in Senses.load().tag(PAIRS[word]))
    assert first != second


def test_they_work_at_once_without_torch(tmp_path):
    script = f"""
import importlib.metadata, sys
class Without:
    def find_spec(self, name, *_):
        if name in ("torch", "transformers"):
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Without())
every = importlib.metadata.distributions
importlib.metadata.distributions = lambda: (d for d in every() if "transformers" not in d.name)
import spacy
nlp = spacy.blank("en")
nlp.add_pipe("cape_senses")
nlp.to_disk({str(tmp_path / "saved")!r})
print(spacy.load({str(tmp_path / "saved")!r})({PAIRS["bank"][0]!r})._.cape_sense_text)
"""
    assert python("-c", script).stdout.strip() == Senses.load().tag(PAIRS["bank"])[0]
    assert "senses" not in str(
        json.loads((tmp_path / "saved/meta.json").read_text()).get("requirements")
    )
    assert sum(f.stat().st_size for f in (tmp_path / "saved").rglob("*")) < 9_000_000


def test_the_commands_default_to_them():
    listed = cli("senses", "bank")
    assert "bank$1" in listed.stdout and "CC BY-SA" in listed.stderr
    assert "too rare" in cli("senses", "zyzzyva", "--model", FORMAT_1).stdout
    assert "one sense" in cli("senses", "bread", "--model", FORMAT_1).stdout
    lines = "".join(f"{text}\n" for text in PAIRS["bank"])
    assert cli("tag", "-", stdin=lines).stdout.splitlines() == Senses.load().tag(PAIRS["bank"])


@given(st.lists(st.lists(st.sampled_from([*"  .,\n-é́1😀\ud800", "bank", "Rock"])).map("".join)))
def test_tags_change_nothing_else_and_no_text_affects_another(texts):
    tagged = Senses.load().tag(texts)
    assert list(map(untagged, tagged)) == texts
    assert tagged == [Senses.load().tag([text])[0] for text in texts]


def test_a_long_text_is_tagged_as_its_parts_are():
    part = " ".join([*["and"] * REACH, *TEXTS])
    assert Senses.load().tag([f"{part} " * 12])[0] == f"{Senses.load().tag([part])[0]} " * 12


def test_a_context_is_as_defined(cape):
    words = ["river", "zzxq", "The", "bank", "of", *["water"] * 30, "bank"]
    vectors = {w: cape.encode([w])[0] * (w != "zzxq") for w in words}
    near = [(w, abs(at - 3)) for at, w in enumerate(words) if w != "bank" and abs(at - 3) <= REACH]
    parts = [sum(vectors[w] / d**0.5 for w, d in near), vectors["The"][:64], vectors["of"][:64]]
    expected = np.hstack(
        [s * p / np.linalg.norm(p) for s, p in zip((1, 0.5, 0.5), parts, strict=True)]
    )
    found = Contexts(table_of(cape)).at(Words.of(["Money.", " ".join(words)]), np.array([4]))
    np.testing.assert_allclose(found[0], expected, atol=1e-5)


def test_a_rule_is_balanced_ridge_regression_and_its_scores_leave_one_out():
    draw = np.random.default_rng(0)
    contexts, senses = draw.normal(size=(12, 20)).astype("f4"), np.repeat([0, 1, 2], [2, 3, 7])
    rule, unseen = light.fit_rule(contexts, senses, 3)
    ridge, targets = Ridge(light._RIDGE), np.eye(3)[senses]
    weights = compute_sample_weight("balanced", senses)
    ridge.fit(contexts, targets, weights)
    np.testing.assert_allclose(rule, np.column_stack([ridge.coef_, ridge.intercept_]), atol=1e-4)
    without = ridge.fit(contexts[1:], targets[1:], weights[1:]).predict(contexts[:1])
    np.testing.assert_allclose(unseen[:1], without, atol=1e-4)


def test_senses_that_are_rare_or_that_topics_do_not_show_are_merged():
    draw, senses = np.random.default_rng(0), np.repeat([0, 1, 2], [40, 30, 50])
    contexts = draw.normal(0, 0.2, (120, 16)) + np.eye(16)[senses // 2]
    uses = Uses(np.eye(3, dtype="f4")[senses], None, contexts.astype("f4"), None)
    merged = clear_senses(uses, np.eye(3, dtype="f4"), 0.8, 0.9)
    np.testing.assert_allclose(merged, [[0.8, 0.6, 0], [0, 0, 1]], atol=1e-6)
    assert len(clear_senses(uses, np.eye(3, dtype="f4"), 0.8, 0.1)) == 3
    # The first sense has 8 or 7 uses. At τ = 0.8 it is far from the others, and at 0 it is not.
    for left_out, tau, count in ((32, 0.8, 3), (33, 0.8, 2), (32, 0, 2)):
        rare = Uses(uses.vectors[left_out:], None, uses.topics[left_out:], None)
        assert len(clear_senses(rare, np.eye(3, dtype="f4"), tau, 0.1)) == count


def test_few_sentences_are_chosen_and_each_word_gets_its_share():
    draw, words = random.Random(0), [f"w{chr(97 + n)}" for n in range(20)]
    pool = [" ".join(draw.choices(words, [1 / n for n in range(1, 21)], k=6)) for _ in range(3000)]
    chooser = Chooser(pool, words, 0)
    first, more = chooser.until(np.full(20, 10)), chooser.until(np.full(20, 20))
    assert len(first) < 60 and not set(first) & set(more)
    for chosen, wanted in ((first, 10), (first + more, 20)):
        assert min(sum(word in text.split() for text in chosen) for word in words) >= wanted


def test_a_fit_has_both_taggers_and_keeps_the_choice(senses_folder, tmp_path):
    slow, fast = Senses.load(senses_folder), Senses.load(senses_folder, tagger="light")
    assert (slow.tagger, fast.tagger) == ("transformer", "light")
    assert slow.fingerprint != fast.fingerprint
    pairs = zip(*(re.findall(r"\$\d", " ".join(s.tag(TEXTS))) for s in (slow, fast)), strict=True)
    assert np.mean([a == b for a, b in pairs]) > 0.9
    fast.save(tmp_path / "fast")
    config = {"components.cape_senses.tagger": "light"}
    for nlp in (spacy.load(tmp_path / "fast"), spacy.load(senses_folder, config=config)):
        assert nlp.get_pipe("cape_senses").fitted.fingerprint == fast.fingerprint
    assert pickle.loads(pickle.dumps(fast)).tag(TEXTS) == fast.tag(TEXTS)
    with pytest.warns(CapeWarning, match="gpu_id has no effect"):
        Senses.load(gpu_id=0)


def test_a_light_tagger_over_another_model_takes_it_along(small_folder, tiny_encoder, tmp_path):
    corpus, out = write_jsonl(tmp_path / "t.jsonl", TEXTS * 4), tmp_path / "out"
    options = "--model", small_folder, "--tagger", "light", "--threads", 1, "--tau", 0.99
    said = cli("fit-senses", corpus, out, "--encoder", tiny_encoder, *options).stderr
    assert "light tagger agrees" in said and "$" in " ".join(Senses.load(out).tag(TEXTS))
    assert Cape.load(out).fingerprint == Cape.load(small_folder).fingerprint
    (out / "cape_senses/cape.safetensors").unlink()
    with pytest.raises(CapeError, match="cape.safetensors"):
        Senses.load(out)


def test_senses_of_format_1_have_no_light_tagger_and_keep_their_fingerprint(tmp_path):
    with pytest.raises(CapeError, match="without a light tagger"):
        Senses.load(FORMAT_1, tagger="light")
    Senses.load(FORMAT_1).save(tmp_path / "again")
    old, new = (
        archive.peek(f / "cape_senses/senses.safetensors") for f in (FORMAT_1, tmp_path / "again")
    )
    assert "examples" in old["meta"] and "examples" not in new["meta"]
    assert Senses.load(tmp_path / "again").fingerprint == old["sha256"][:16]


def test_only_the_commonest_words_are_looked_at(tiny_encoder):
    senses = Senses.fit(TEXTS, tiny_encoder, words=5, min_count=2, tau=0.999, method="grow")
    every = Senses.fit(TEXTS, tiny_encoder, min_count=2, tau=0.999, method="grow")
    assert 0 < len(senses.words) <= 5 < len(every.words)
    assert set(re.findall(r"(\w+)\$", " ".join(senses.tag(TEXTS)).lower())) == set(senses.words)


def test_slimmed_centres_are_nearest_to_the_same_uses():
    draw = np.random.default_rng(0)
    centres, uses = (unit_rows(draw.normal(size=(n, 64)) + 2) for n in (4, 1000))
    exact, slim = ((uses @ c.T).argmax(axis=1) for c in (centres, slimmed(centres)))
    assert np.mean(exact == slim) > 0.9 and len(set(exact)) == 4


def test_eight_bits_give_nearly_the_same_vectors(tiny_encoder):
    exact, quick = (
        kind.load(str(tiny_encoder)).encode(TEXTS[:5]) for kind in (TokenEncoder, Int8Encoder)
    )
    cosines = (exact.vectors.astype("f4") * quick.vectors).sum(axis=1)
    assert cosines.min() > 0.98 and not np.array_equal(exact.vectors, quick.vectors)


@pytest.mark.parametrize("adapt", ["--adapt", "--no-adapt"])
def test_scdv_over_them_knows_senses_and_every_other_word(adapt, tmp_path):
    cli(
        "fit-scdv",
        SAMPLE / "texts.csv",
        tmp_path / "fit",
        "--vectors",
        "senses",
        "--clusters",
        4,
        adapt,
    )
    fit, text = Scdv.load(tmp_path / "fit"), PAIRS["bank"][0]
    vectors = fit.encode([text, "asteroid", about("astronomy")[0], about("cooking")[0]]).toarray()
    np.testing.assert_allclose(spacy.load(tmp_path / "fit")(text).vector, vectors[0], atol=1e-6)
    assert vectors[1] @ vectors[2] > vectors[1] @ vectors[3]
    river, money = (re.search(r"bank\$\d", t)[0] for t in fit.senses.tag(PAIRS["bank"]))
    river, money, stream = Cape.load(tmp_path / "fit").encode(
        [river, money, "stream"], normalize=True
    )
    assert river @ stream > money @ stream
