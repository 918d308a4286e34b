"""Themes, through the class, the component and the command."""

import csv
import random
import shutil

import networkx
import numpy as np
import pytest
import scipy.sparse
import spacy
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize
from support import SAMPLE, TOPICS, cli, data_of, made_up_corpus, sample_rows, topic_word

from spacy_cape import Cape, CapeError, Themes
from spacy_cape.evaluate.suites.themes import npmi
from spacy_cape.themes.clustering import Clusters, cluster, likely_numbers, modularity
from spacy_cape.themes.learning import discriminant
from spacy_cape.themes.tuning import TUNING

TEXTS, LABELS = map(list, zip(*sample_rows(), strict=True))
CSV = SAMPLE / "texts.csv"


@pytest.fixture(scope="module")
def themes():
    return Themes.fit([*TEXTS, "", "?!"])


@pytest.fixture(scope="module")
def saved(themes, tmp_path_factory):
    folder = tmp_path_factory.mktemp("themes") / "saved"
    themes.save(folder)
    return folder


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_samples_subjects_are_found_without_their_number(themes):
    assert len(themes) == len(set(LABELS))
    assert adjusted_rand_score(LABELS, themes.assignments[:-2]) > 0.85


def test_planted_topics_in_new_words_are_counted_and_named():
    found = Themes.fit(made_up_corpus(240))
    assert adjusted_rand_score(np.arange(240) % TOPICS, found.assignments) == 1
    for topic in range(TOPICS):
        own = {topic_word(topic, number) for number in range(30)}
        assert set(" ".join(found[found.assignments[topic]].keywords).split()) <= own


def test_adapting_learns_what_the_model_lacks():
    draw = random.Random(0)
    words = [["".join(draw.choices("bcdfgklmpqvxz", k=7)) for _ in range(60)] for _ in range(4)]
    texts = [" ".join(draw.sample(words[number % 4], 4)) for number in range(400)]
    adapted, plain = (
        adjusted_rand_score(np.arange(400) % 4, Themes.fit(texts, 4, adapt=adapt).assignments)
        for adapt in (True, False)
    )
    assert adapted > plain + 0.1


def test_sizes_and_examples_agree_with_the_assignments(themes):
    assert themes.assignments[-2:].tolist() == [-1, -1]
    sizes = [theme.size for theme in themes]
    assert sizes == sorted(sizes, reverse=True) == np.bincount(themes.assignments[:-2]).tolist()
    for number, theme in enumerate(themes):
        assert themes.predict(theme.examples).tolist() == [number] * 3


def test_predict_repeats_the_assignments_however_it_is_batched(themes):
    texts = [*TEXTS, "", "?!"]
    assert themes.predict(texts).tolist() == themes.assignments.tolist()
    assert [themes.predict([text])[0] for text in texts] == themes.assignments.tolist()
    assert themes.predict([]).shape == (0,)


def test_a_seed_fixes_themes_whose_model_is_trained():
    texts = made_up_corpus(160)
    first, again, other = (Themes.fit(texts, seed=seed) for seed in (0, 0, 1))
    assert list(first) == list(again)
    assert np.array_equal(first.predict_proba(texts), again.predict_proba(texts))
    assert not np.array_equal(first.predict_proba(texts), other.predict_proba(texts))


def test_a_mixed_text_is_less_sure_and_less_typical():
    pure = made_up_corpus(160)
    mixed = f"{pure[0]} {pure[1]}"
    found = Themes.fit([mixed, *pure], n_themes=TOPICS)
    confidence = found.predict_proba([mixed, *pure]).max(axis=1)
    assert confidence[0] < 0.9 < np.median(confidence)
    assert not any(mixed in theme.examples for theme in found)


def test_copies_do_not_move_a_themes_bounds(themes):
    found = Themes.fit([*TEXTS, "", "?!", *[TEXTS[0]] * 500], len(themes))
    assert adjusted_rand_score(themes.assignments, found.assignments[:-500]) == 1
    assert found[0].size == themes[themes.assignments[0]].size + 500


def test_a_large_corpus_gets_more_than_its_broadest_themes():
    noise = np.random.default_rng(0).normal(0, 0.05, (200, 16))
    points = normalize(np.eye(16)[np.arange(200) % 4] + noise).astype(np.float32)
    counts = [
        len(set(cluster(points, likely_numbers(200, size), 0).labels)) for size in (200, 100_000)
    ]
    assert counts == [4, 20]


def test_smoothing_over_neighbours_keeps_small_subjects_beside_a_large_vague_one():
    truth = np.repeat(np.arange(4), [400, 20, 20, 20])
    points = np.eye(64)[-1 - truth]
    points[:, :60] += np.random.default_rng(0).normal(0, 0.15, (len(truth), 60))
    points = normalize(points - points.mean(axis=0)).astype(np.float32)

    def found(**tuning):
        labels = cluster(points, [4], 0, TUNING._replace(**tuning)).labels
        return adjusted_rand_score(truth, labels)

    assert found() > 0.9 > 0.5 > found(steps=0)


def test_the_rule_discounts_what_varies_within_every_theme():
    draw, truth = np.random.default_rng(0), np.arange(400) % 2
    # The first axis differs a little between the themes, and much within each.
    points = draw.normal(0, [0.6, 0.05, 0.05, 0.05], (400, 4)) + np.outer(truth, [0.4, 0.4, 0, 0])
    points = np.hstack([points, np.zeros((400, 60))])
    weights, biases = discriminant(points, Clusters(truth, np.eye(2)[truth]), TUNING.shrinkage)
    assert ((points @ weights + biases).argmax(axis=1) == truth).mean() > 0.97


def test_texts_beyond_the_sample_get_their_themes(monkeypatch):
    monkeypatch.setattr("spacy_cape.themes.fitting._SAMPLE", 120)
    found = Themes.fit(made_up_corpus(320), n_themes=TOPICS)
    assert adjusted_rand_score(np.arange(320) % TOPICS, found.assignments) == 1


@pytest.mark.parametrize("count", [1, 2, 13, 30, 40])
def test_as_many_themes_as_were_asked_for_have_texts_and_names(count):
    found = Themes.fit(TEXTS, count, adapt=False)
    assert len({theme.name for theme in found if theme.size}) == count


@pytest.mark.parametrize(
    "texts",
    [["bread"], ["bread"] * 9, ["Bread!", "bread", ""], TEXTS[:2], TEXTS[:3], TEXTS[::9], ["🎸"]],
)
def test_a_nearly_empty_corpus_has_themes_and_a_page(texts, tmp_path):
    found = Themes.fit(texts)
    assert (found.assignments >= 0).tolist() == list(map(bool, texts))
    found.write_html(texts, tmp_path / "page.html")
    assert len(data_of((tmp_path / "page.html").read_text("utf8"))["x"]) == sum(map(bool, texts))


def test_the_first_bundled_model_serves_too():
    found = Themes.fit([*TEXTS, "42"], 4, Cape.load("en_cape_wiki_1"))
    assert adjusted_rand_score(LABELS, found.assignments[:-1]) > 0.7
    assert found.assignments[-1] >= 0


@pytest.mark.parametrize(
    ("texts", "count", "message"),
    [
        ([], None, "no words"),
        (["", "?"], None, "no words"),
        ("one text", None, "Write \\[text\\]"),
        (["red wine", "Red wine!"], 2, "only 1 of the texts"),
        (TEXTS, 0, "n_themes is 0"),
        (TEXTS, 2.5, "n_themes is 2.5"),
    ],
)
def test_bad_input_is_explained(texts, count, message):
    with pytest.raises(CapeError, match=message):
        Themes.fit(texts, count)


def test_saved_themes_are_the_same(themes, saved):
    loaded = Themes.load(saved)
    assert [(t.name, t.size, t.examples) for t in loaded] == [(t.name, t.size, ()) for t in themes]
    assert np.array_equal(loaded.assignments, themes.assignments)
    assert np.array_equal(loaded.predict_proba(TEXTS), themes.predict_proba(TEXTS))
    with pytest.raises(CapeError, match="holds no themes"):
        Themes.load("default")


def test_themes_beside_another_model_are_refused(saved, tmp_path):
    shutil.copytree(saved, tmp_path / "copy")
    Cape.load(dim=8).save(tmp_path / "other")
    shutil.copy(tmp_path / "other/cape_vectors/cape.safetensors", tmp_path / "copy/cape_themes")
    with pytest.raises(CapeError, match="other vectors"):
        Themes.load(tmp_path / "copy")


@pytest.mark.parametrize("processes", [1, 2])
def test_the_component_gives_names_and_scores(themes, saved, processes):
    *docs, empty = spacy.load(saved).pipe([*TEXTS, ""], n_process=processes, batch_size=8)
    assert [doc._.cape_theme for doc in docs] == [themes[n].name for n in themes.predict(TEXTS)]
    scores = [[doc._.cape_theme_scores[theme.name] for theme in themes] for doc in docs]
    assert np.allclose(scores, themes.predict_proba(TEXTS))
    assert empty._.cape_theme is None


def test_the_component_joins_another_pipeline_and_travels_as_bytes(themes, saved):
    nlp, other = spacy.blank("en"), spacy.blank("en")
    nlp.add_pipe("cape_themes", config={"model": str(saved)})
    other.add_pipe("cape_themes")
    with pytest.raises(CapeError, match="has no themes"):
        other(TEXTS[0])
    other.from_bytes(nlp.to_bytes())
    assert other(TEXTS[0])._.cape_theme == themes[themes.assignments[0]].name


def test_the_command_fits_and_then_applies(tmp_path):
    first, again, folder = tmp_path / "first.csv", tmp_path / "again.csv", tmp_path / "saved"
    printed = cli("themes", CSV, first, "--n-themes", 3, "--save", folder).stdout
    found, rows = Themes.load(folder), rows_of(first)
    assert [row["text"] for row in rows] == TEXTS
    assert [row["theme"] for row in rows] == [found[n].name for n in found.assignments]
    confidence = [float(row["confidence"]) for row in rows]
    assert confidence == pytest.approx(found.predict_proba(TEXTS).max(axis=1), abs=1e-3)
    lines = printed.splitlines()
    assert len(lines) == 3
    assert all(theme.name in line for theme, line in zip(found, lines, strict=True))
    for options in (["--threads", 2], ["--html", tmp_path / "page.html"]):
        assert cli("themes", CSV, again, "--model", folder, *options).stdout == printed
        assert again.read_bytes() == first.read_bytes()
    assert len(data_of((tmp_path / "page.html").read_text("utf8"))["text"]) == len(TEXTS)


def test_saved_themes_are_applied_on_a_cluster(saved, tmp_path):
    from distributed import LocalCluster

    cli("themes", CSV, tmp_path / "here.csv", "--model", saved)
    with LocalCluster(
        n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None
    ) as cluster:
        options = "--model", saved, "--scheduler", cluster.scheduler_address
        cli("themes", CSV, tmp_path / "there.csv", *options)
    assert rows_of(tmp_path / "there.csv") == rows_of(tmp_path / "here.csv")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--model", "SAVED", "--n-themes", "3"], "--n-themes can have no effect"),
        (["--html", "out.csv"], "would replace each other"),
        (["--save", "kept", "--html", "kept/page.html"], "would replace"),
    ],
)
def test_the_command_refuses_before_it_writes(options, message, saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = [saved if option == "SAVED" else option for option in options]
    assert message in " ".join(cli("themes", CSV, "out.csv", *options, code=1).stderr.split())
    assert list(tmp_path.iterdir()) == []


def test_the_page_keeps_texts_as_text(themes, tmp_path):
    odd = "Bread </script><!-- <img src=x> {{data}}"
    themes.write_html(["", odd, "dough " * 100], tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf8")
    data = data_of(page)
    assert "<img" not in page and "://" not in page
    assert (data["texts"], data["row"]) == ([odd, ("dough " * 100).strip()], [2, 3])


def test_on_the_map_a_texts_nearest_dot_has_its_theme(themes, tmp_path, monkeypatch):
    monkeypatch.setattr("spacy_cape.themes.map._LANDMARKS", 30)
    themes.write_html(TEXTS, tmp_path / "page.html")
    data = data_of((tmp_path / "page.html").read_text("utf8"))
    places, theme = np.array(data["x"]) + 1j * np.array(data["y"]), np.array(data["leaf"])
    nearest = np.abs(places[:, None] - places).argsort(axis=1)[:, 1]
    assert (theme[nearest] == theme).mean() > 0.9
    assert len(set(places)) == len(TEXTS)


def test_modularity_is_that_of_networkx():
    graph, labels = networkx.karate_club_graph(), np.arange(34) % 3
    groups = [np.flatnonzero(labels == label).tolist() for label in range(3)]
    matrix = scipy.sparse.csr_array(networkx.to_numpy_array(graph))
    assert modularity(matrix, labels) == pytest.approx(networkx.community.modularity(graph, groups))


def test_npmi_by_hand():
    texts = ["New York taxi", "taxi rank", "york new", "New York, taxi."]
    assert npmi([["New York", "taxi"]], texts) == pytest.approx(np.log(4 / 3) / np.log(2))
    assert npmi([["rank", "york"]], texts) == -1


def test_a_large_theme_is_not_split_to_even_out_the_sizes():
    random = np.random.default_rng(0)
    truth = np.repeat([0, 0, 1, 2], [200, 200, 70, 70])
    points = np.eye(12)[truth] + random.normal(0, 0.12, (len(truth), 12))
    points[:200, 5] += 0.75  # The large theme has two halves, which are nearer than any two themes.
    labels = cluster(normalize(points), [3], 0).labels
    assert len(set(zip(truth.tolist(), labels.tolist(), strict=True))) == 3
