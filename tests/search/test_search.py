"""`Index`, and the commands `index` and `search`."""

import json
import math
import mmap
import os
import pickle
import shlex
import shutil
import subprocess
import sys
import warnings
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import spacy
import Stemmer
from numpy.testing import assert_allclose
from spacy.lang.en.stop_words import STOP_WORDS
from support import (
    BLOCK,
    COMMAND,
    ROOT,
    SAMPLE,
    about,
    cli,
    made_up_corpus,
    sample_rows,
    topic_word,
)

from spacy_cape import Cape, CapeError, CapeWarning, Index
from spacy_cape._util import archive
from spacy_cape.store.indexes import LIST_FILE
from spacy_cape.text.words import split_words

TEXTS = [text for text, _ in sample_rows()]
# An identifier, how a record writes it, and near misses.
IDENTIFIERS = [
    ("E4021", "(e4021)", ["E4012", "E40210", "E 4021"]),
    ("parse_args", "parser.parse_args()", ["parse the args", "parse args", "parse_args_v2"]),
    ("ERR-42", "logs/ERR-42.txt", ["ERR-421", "ERR 42", "42-ERR", "ERR-42-1"]),
    ("v1.2.3", "app-v1.2.3.", ["v1.2.30", "v1.3.2", "v1.2.3.4", "v1 2 3"]),
    ("getusername", "getUserName", ["get user name", "getUserNames"]),
    ("--dry-run", "--dry-run=1", ["a dry run", "dry-run"]),
    ("10.0.0.1", "10.0.0.1", ["10.0.0.10", "10.0.1.0"]),
    ("K9", "错误K9出现", ["K8", "K 9"]),
]
TROUBLE = "the printer jams and the paper tray will not open"


def records(index, query, n=10):
    return [hit.record for hit in index.search(query, n)]


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture(scope="module")
def light():
    return Cape.load(dim=32)


@pytest.fixture(scope="module")
def index():
    return Index.build(TEXTS, [f"t{n}" for n in range(len(TEXTS))], threads=1)


@pytest.fixture(scope="module")
def saved(light, tmp_path_factory):
    folder = tmp_path_factory.mktemp("index") / "index"
    Index.build(TEXTS, range(100, 100 + len(TEXTS)), light).save(folder)
    return folder


@pytest.fixture
def copy(saved, tmp_path):
    return shutil.copytree(saved, tmp_path / "copy")


@pytest.fixture(scope="module")
def codes(light):
    texts = {}
    for name, written, misses in IDENTIFIERS:
        texts[name] = f"{about('cooking')[0]} See {written} there."
        texts |= {f"not {miss}": f"{miss}: {TROUBLE}. {miss}" for miss in misses}
    return Index.build([*texts.values(), *TEXTS], [*texts, *range(len(TEXTS))], light)


def plain_bm25(query, texts, passages):
    stem, words = Stemmer.Stemmer("en").stemWord, [split_words(text) for text in texts]
    lengths, scores = np.array([len(each) for each in words]), np.zeros(len(texts))
    for form, weight in ((stem, 1), (str, 0.3), (lambda word: word[:5], 0.3)):
        counts = [Counter(map(form, each)) for each in words]
        for word in split_words(query):
            uses = np.array([count[form(word)] for count in counts])
            using = sum(form(word) in map(form, split_words(text)) for text in passages)
            idf = math.log(1 + (len(passages) - using + 0.5) / (using + 0.5))
            gain = uses / (uses + 1.2 * (0.25 + 0.75 * lengths / lengths.mean()))
            scores += weight * (0.3 if word in STOP_WORDS else 1) * idf * gain
    return scores


@pytest.mark.parametrize("max_chars", [2000, 300])
def test_scores_are_those_of_the_method_page(max_chars):
    texts = [" ".join(TEXTS[n : n + 1 + n % 4]) for n in range(0, 36, 3)]
    index = Index.build(texts, max_chars=max_chars, adapt=False)
    passages, query = list(index.passages()), "Baking the breads of planetary moons, moons"
    owners, parts = np.array([p.record for p in passages]), [p.text for p in passages]
    assert (len(parts) > len(texts)) == (max_chars == 300)
    vectors, wholes = (index.model.encode(each, normalize=True) for each in (parts, texts))

    def mixed(own, of_records):
        both = np.where(np.bincount(owners)[owners] > 1, (own + of_records[owners]) / 2, own)
        return both / abs(both).max()

    def scores(vector):
        keywords = mixed(plain_bm25(query, parts, parts), plain_bm25(query, texts, parts))
        return (keywords + mixed(vectors @ vector, wholes @ vector)) / 2

    vector = index.model.encode([query], normalize=True)[0]
    best = np.argsort(-(first := scores(vector)))[:10]
    final = scores(vector + 1.5 * np.average(vectors[best], 0, np.exp(first[best] / 0.15)))
    hits = index.search(query, 100)
    assert sorted(hit.record for hit in hits) == list(range(len(texts)))
    assert_allclose(
        [h.score for h in hits], [final[owners == h.record].max() for h in hits], 0, 5e-3
    )
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert_allclose(index.vectors(), vectors, atol=5e-3)


def test_meaning_is_found_without_a_shared_word(index):
    hits = index.search("astronaut spaceship", 3)
    assert all(hit.text in about("astronomy") and hit.id == f"t{hit.record}" for hit in hits)


def test_a_very_long_record_is_adapted_to_by_its_passages(light, monkeypatch):
    seen, texts = [], [" ".join(TEXTS[:20]), " ".join(TEXTS * 2)]
    monkeypatch.setattr(Cape, "adapt", lambda self, corpus, **_: seen.extend(corpus) or self)
    passages = list(Index.build(texts, model=light).passages())
    assert passages[1].record == 0
    assert seen == [texts[0], *(passage.text for passage in passages if passage.record == 1)]


def test_the_model_learns_the_texts_own_words():
    texts, word = made_up_corpus(200), topic_word(3, 0)
    index = Index.build(texts, threads=1)
    others = [h.record % 8 for h in index.search(word, 25) if word not in split_words(h.text)]
    assert word in index.model.words and set(others) == {3}
    assert Index.build(texts, threads=1).search(word) == index.search(word)
    assert Index.build(texts, threads=1, seed=1).model.fingerprint != index.model.fingerprint


@pytest.mark.parametrize("form", ["{}", "`{}`?", f"why does {{}} come up when {TROUBLE}?"])
@pytest.mark.parametrize("name", [name for name, _, _ in IDENTIFIERS])
def test_an_identifier_is_found_first(codes, name, form):
    first, second = codes.search(form.format(name), 2)
    assert first.id == name and first.score > 1 >= second.score


def test_more_identifiers_come_before_fewer_and_common_ones_are_words(light):
    texts = [f"mp3 os.path {'E4021' * (n < 5)} {text}" for n, text in enumerate(TEXTS[:12])]
    index = Index.build(
        [*texts, "E4021 ERR-42", f"Meyers: {TROUBLE}", f"{TEXTS[20]} Meyer"], model=light
    )
    found = records(index, f"ERR-42 E4021 {TROUBLE}", 14)
    assert (found[0], sorted(found[1:6]), found[6]) == (12, [0, 1, 2, 3, 4], 13)
    assert records(index, f"mp3 os.path {TROUBLE}")[0] == 13
    assert index.search("what is mp3?")[9].score > 1 and records(index, "Meyer")[0] == 14


@pytest.mark.parametrize("setting", ["on macOS", "in python3", "as UTF8", "with PostgreSQL"])
def test_an_identifier_that_only_sets_the_scene_does_not_take_over(light, setting):
    index = Index.build([*TEXTS, TROUBLE, f"Install it {setting} with the installer."])
    hits = index.search(query := f"why will the paper tray not open {setting}")
    assert hits[0].text == TROUBLE and hits == index.search(query.lower())
    assert index.search(query.upper()) == hits


def test_a_long_record_gives_one_hit_with_its_best_passage(cape):
    long = "😀 Café\r\n\r\n" + "\n\n".join(" ".join(about(t)) for t in ("cooking", "astronomy"))
    index = Index.build(["", about("cooking")[0], long], max_chars=600, adapt=False)
    segments = cape.segment(long, max_chars=600, min_chars=150)
    passages = [p[2:] for p in index.passages() if p.record == 2]
    assert passages == [(s.start, s.end, s.text) for s in segments]
    hit, other = index.search("moons of Jupiter")
    assert (hit.record, other.record) == (2, 1) and "Jupiter" in hit.text
    assert hit.start > 0 and long[hit.start : hit.end] == hit.text and len(hit.text) <= 600


@pytest.mark.filterwarnings("ignore::spacy_cape.CapeWarning")
@pytest.mark.parametrize(
    ("lang", "query", "texts"),
    [
        ("de", "die Häuser", ["Die Hauer sind da.", "Ein Haus steht dort am See.", "Die Mäuse."]),
        ("ru", "о котах", ["О котлах.", "Наши коты спят весь день.", "О нотах."]),
        ("uk", "бібліотеками", ["Між ріками.", "Нова бібліотека вже працює.", "З аптеками."]),
        ("zh", "找图书馆", ["他在看地图和书。", "学校的图书馆很大。", "饭馆在这里。"]),
    ],
)
def test_other_languages_match_other_forms(light, lang, query, texts, tmp_path):
    Index.build(texts, model=light, lang=lang).save(tmp_path / "out")
    index = Index.load(tmp_path / "out")
    first, second = index.search(query, 2)
    assert first.record == 1 and first.score > 0.6 and index.lang == index.model.lang == lang


@pytest.mark.parametrize(
    ("lang", "text"),
    [
        ("de", "Gestern wurde uns mitgeteilt, dass wir ihn nur selten beim Einkaufen treffen."),
        (
            "xx",
            "これは私の本です。それはあなたのものではない。しかし、ここにあることは知っている。",
        ),
        ("xx", "学校的图书馆很大，学生们每天都在那里看书和写作业。"),
    ],
)
def test_foreign_text_without_lang_leans_on_keywords(light, lang, text):
    with warnings.catch_warnings(action="error"):
        assert Index.build([text], model=light).lang == lang
    light = Cape.load("en_cape_wiki_2", dim=light.dim)  # It has no lexicon, and warns.
    with pytest.warns(CapeWarning) as caught:
        index = Index.build([text], model=light)
    assert any(f"stop words are those of '{lang}'" in str(w.message) for w in caught)
    assert index.search("dog")[0].score == pytest.approx(0.3) and index.lang == lang


def test_a_harmless_setting_is_only_warned_of(light, saved):
    with pytest.warns(CapeWarning, match="seed has no effect"):
        Index.build(TEXTS, model=light, adapt=False, seed=1)
    assert "has no effect" in cli("search", saved, "bread", "--text-column", "text").stderr


def test_a_format_1_model_serves():
    index = Index.build(TEXTS, model=Cape.load("en_cape_wiki_1", dim=64))
    assert "Jupiter" in index.search("largest planet")[0].text


def test_empty_queries_empty_records_and_ties(light):
    index = Index.build(["", "Bread.", " ?! ", "Bread.", "Moons \ud800."], model=light)
    assert len(index) == 5 and records(index, "bread", 10**12) == [1, 3, 4]
    assert records(index, "bread", 1) == [1] and index.search("moons")[0].text == "Moons \ud800."
    assert index.search("") == index.search(" ?!") == index.search("___") == []
    assert all(math.isfinite(hit.score) for hit in index.search("zzqx \ud800 " + "x" * 500))


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"ids": ["a"]}, "1 ids for 2 texts"),
        ({"ids": ["a", "a"]}, "Text 1 has the id 'a', and so has Text 0"),
        ({"ids": [1, None]}, "Text 1 has the id None"),
        ({"ids": "ab"}, "ids is a str"),
        ({"texts": []}, "no words"),
        ({"texts": ["", "?"]}, "no words"),
        ({"texts": "one"}, r"Write \[text\]"),
        ({"lang": "klingon"}, "Use xx"),
        ({"max_chars": 5}, "max_chars is 5"),
    ],
)
def test_bad_input_is_refused(given, message):
    with pytest.raises(CapeError, match=message):
        Index.build(**{"texts": ["Bread.", "Moons."], **given})


@pytest.mark.parametrize("arguments", [(["bread"],), (None,), ("bread", 0), ("bread", 1.5)])
def test_a_bad_query_is_refused(index, arguments):
    with pytest.raises(CapeError, match="query is a|n is"):
        index.search(*arguments)


def test_ids_keep_their_kind(light):
    index = Index.build(["a", "b", "c"], [np.int64(7), "7", np.str_("é")], light)
    assert [passage.id for passage in index.passages()] == [7, "7", "é"]


def test_saved_pickled_and_shared_by_threads_it_is_the_same(index, tmp_path):
    index.save(tmp_path / "out")
    loaded, queries = Index.load(tmp_path / "out"), TEXTS * 5
    loaded.save(tmp_path / "out")  # over the file that it is reading
    expected = [index.search(query) for query in queries]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(loaded.search, queries)) == expected
    assert pickle.loads(pickle.dumps(loaded)).search(queries[0]) == expected[0]
    assert Cape.load(tmp_path / "out").fingerprint == index.model.fingerprint
    assert_allclose(spacy.load(tmp_path / "out")("Bread").vector, index.model.encode(["Bread"])[0])


def test_loading_leaves_the_arrays_in_the_file(saved):
    (part,) = Index.load(saved)._searcher.parts
    for array in (part.passages.texts.data, part.keywords.rows, part.vectors[0].codes):
        while isinstance(array, np.ndarray):
            array = array.base
        assert isinstance(array.obj, mmap.mmap)


def test_a_failed_save_leaves_the_earlier_index(index, copy, monkeypatch):
    write = archive.Archive.write

    def full_disk(self, path, *digest):
        if path.name == "index.safetensors":
            raise OSError(28, "No space left on device")
        write(self, path, *digest)

    monkeypatch.setattr(archive.Archive, "write", full_disk)
    with pytest.raises(CapeError, match="No space"):
        index.save(copy)
    assert Index.load(copy).model.dim == 32 and not list(copy.parent.glob("*.partial"))


def test_damage_anywhere_is_an_error(copy):
    file = copy / "index.safetensors"
    data = file.read_bytes()
    flipped = [
        data[:at] + bytes([data[at] ^ 0x55]) + data[at + 1 :]
        for at in (0, 7, *range(20, len(data), len(data) // 12))
    ]
    for damaged in (b"", data[:5], data[:500], data[:-1], *flipped):
        file.write_bytes(damaged)
        with pytest.raises(CapeError, match="index.safetensors is damaged"):
            Index.load(copy)


def test_inconsistent_arrays_are_an_error_though_the_checksum_matches(copy):
    file = copy / "index.safetensors"
    whole = archive.load(file, "search index", lambda saved: saved)
    changes = [(name, a[:-1]) for name, a in whole.arrays.items() if len(a)]
    changes += [(name, a.astype("f8")) for name, a in whole.arrays.items()]
    for name, array in whole.arrays.items():
        if name.endswith(("offsets", ".rows", ".lists", ".records")):
            changes += [(name, array + 10**6), (name, array - 10**6)]
    changes.append(("vectors.scales", whole.arrays["vectors.scales"] * np.nan))
    changes.append(("vectors.codes", whole.arrays["vectors.codes"][:, :-1]))
    for name, array in changes:
        replace(whole, arrays={**whole.arrays, name: array}).write(file)
        listed = archive.load(copy / LIST_FILE, "list of an index's parts", lambda saved: saved)
        listed.meta["parts"] = [archive.peek(file)["sha256"]]
        listed.write(copy / LIST_FILE)
        with pytest.raises(CapeError, match="is damaged"):
            Index.load(copy)


@pytest.mark.parametrize("count", [0, 2.5])
def test_a_saved_count_of_feedback_passages_is_checked(copy, count):
    listed = archive.load(copy / LIST_FILE, "list of an index's parts", lambda saved: saved)
    listed.meta["tuning"]["feedback_passages"] = count
    listed.write(copy / LIST_FILE)
    with pytest.raises(CapeError, match=f"feedback_passages is {count}"):
        Index.load(copy)


def test_an_index_with_other_weights_for_match_opens(saved, copy, monkeypatch):
    listed = archive.load(copy / LIST_FILE, "list of an index's parts", lambda saved: saved)
    rest = {n: value for n, value in listed.meta["tuning"].items() if not n.startswith("match_")}
    listed.meta["tuning"] = rest | {"match_odds": [8.1, 10.1, 2.5, 0.8, -11.1]}
    with monkeypatch.context() as earlier:
        earlier.setattr(archive, "FORMAT_VERSION", 3)
        listed.write(copy / LIST_FILE)
    found, wanted = (Index.load(folder).search("bread")[0] for folder in (copy, saved))
    assert (found, found.match) == (wanted, wanted.match)


def test_another_model_a_later_format_and_no_index_are_named(copy, small_folder, monkeypatch):
    for folder, message in ((small_folder, "has no index"), (copy / "no", "does not exist")):
        with pytest.raises(CapeError, match=message):
            Index.load(folder)
    shutil.copytree(small_folder / "cape_vectors", copy / "cape_vectors", dirs_exist_ok=True)
    with pytest.raises(CapeError, match="another model"):
        Index.load(copy)
    whole = archive.load(copy / LIST_FILE, "list of an index's parts", lambda saved: saved)
    with monkeypatch.context() as patch:
        patch.setattr(archive, "FORMAT_VERSION", 99)
        whole.write(copy / LIST_FILE)
    with pytest.raises(CapeError, match="Upgrade"):
        Index.load(copy)


def test_the_command_gives_what_the_class_does(saved, tmp_path):
    hits = Index.load(saved).search("bread", 3)
    expected = [
        {"query": 0, "rank": rank, "score": round(hit.score, 4)}
        | {name: getattr(hit, name) for name in ("record", "id", "start", "end", "text")}
        | {"match": round(hit.match, 4), "page": None, "headings": [], "metadata": {}}
        | {"highlights": list(map(list, hit.highlights))}
        for rank, hit in enumerate(hits, 1)
    ]
    assert lines(cli("search", saved, "bread", "-n", 3)) == expected
    file = tmp_path / "queries.csv"
    file.write_text("key,text\na,bread\nb,?\nc,Jupiter\n")
    result = cli("search", saved, "--queries", file, "--id-column", "key", "-n", 1)
    found = [(line["query"], line["query_id"], line["id"]) for line in lines(result)]
    assert found == [(0, "a", hits[0].id), (2, "c", 110)] and "line 3 has no words" in result.stderr
    assert len(lines(cli("search", saved, "--queries", "-", "-n", 2, stdin="bread\nmoon\n"))) == 4


def test_a_folders_records_are_named_by_their_files(small_folder, tmp_path):
    (tmp_path / "in").mkdir()
    for name in ("bread", "moons"):
        (tmp_path / f"in/{name}.txt").write_text(f"All about {name}.\n\nAnd more.")
    cli("index", tmp_path / "in", tmp_path / "out", "--model", small_folder, "--no-adapt")
    assert lines(cli("search", tmp_path / "out", "moons"))[0]["id"].endswith("moons.txt")


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_gets_readable_text_and_no_control_codes(light, tmp_path, monkeypatch):
    text = "Bread \x1b[2J\x07\x9b\u202e and\r\nbutter"
    Index.build([text], ["a\x1b]0;b"], light).save(tmp_path / "out")
    reader, terminal = os.openpty()
    command = [sys.executable, "-m", "spacy_cape", "search", tmp_path / "out", "bread"]
    subprocess.run(command, stdout=terminal, check=True, timeout=300)
    shown = os.read(reader, 1000).decode().split("\r\n")
    os.close(reader), os.close(terminal)
    assert shown[0].startswith(rf"1. a\x1b]0;b  [0:{len(text)}]  match ")
    assert shown[1] == r"    **Bread** \x1b[2J\x07\x9b\u202e and butter"


def test_the_commands_refuse_what_cannot_work(saved, small_folder, tmp_path):
    table, out = SAMPLE / "texts.csv", tmp_path / "out"
    for arguments, message in [
        (["index", table, out, "--id-column", "label"], "line 3 has the id 'cooking'"),
        (["index", table, small_folder], "is not a search index"),
        (["search", saved], "either a query"),
        (["search", saved, "bread", "--queries", table], "either a query"),
        (["search", saved, "bread", "-o", saved / "meta.json"], "would overwrite"),
    ]:
        assert message in cli(*arguments, code=1).stderr
    assert not out.exists()


def test_the_manual_page_runs(tmp_path, monkeypatch, capsys):
    (tmp_path / "assets").symlink_to(ROOT / "assets")
    monkeypatch.chdir(tmp_path)
    (_, commands, _), *examples = BLOCK.findall((ROOT / "docs/search.md").read_text("utf8"))
    printed = [cli(*shlex.split(command)).stdout for command in COMMAND.findall(commands)]
    assert printed[-1].startswith("1. astronomy-1 ") and len(examples) == 5
    names = {}
    for _, code, shown in examples:
        exec(code, names)
        assert capsys.readouterr().out == shown
