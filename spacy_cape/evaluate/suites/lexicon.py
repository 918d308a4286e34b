"""Every bundled language in one space: labels, themes, tone and queries across languages."""

import warnings
from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import balanced_accuracy_score, normalized_mutual_info_score

from ..._util.vectors import unit_rows
from ...api import teachers
from ...api.cape import Cape
from ...api.index import Index
from ...api.themes import Themes
from ...errors import CapeWarning
from .. import peers
from ..classifiers import DRAWS, draw_shots, fit_svm
from ..context import CAPE, Context
from ..cores import seconds_alone
from ..data.coded import opinions
from ..data.judged import ACROSS_LANGUAGES, RANKS, judged
from ..data.labelled import EVERY_SIB_SET, Labelled, files, labelled, named_rows
from ..data.opinions import polarities
from ..peers import Encode
from ..results import Cell, Sheet, by_set, with_mean
from .search import cosine_ndcg, index_ndcg

_TEACHER, _KEYWORDS = "the teacher", "character TF-IDF"
_LAPTOPS = "ar da de es fr hi hr id ja ko nl pt ru sk sv tr vi zh".split()  # noqa: SIM905
_LAPTOP_CLASSES, _LAPTOP_TEXTS, _LAPTOP_SHOTS = 6, 200, 20
_TIMED_TEXTS = 300


def lexicon(context: Context) -> Iterator[Sheet]:
    rows: dict[str, Encode] = {CAPE: context.table.encode}
    getter = partial(peers.sentence_encoder, teachers.MULTILINGUAL_ENCODER)
    if teacher := context.attempt(_TEACHER, getter) if context.full else None:
        rows[_TEACHER] = teacher.encode_cached
    labelled("sib-en")  # Without it, there is nothing to learn from.
    sets = {name[4:]: data for name, data in context.each(EVERY_SIB_SET, labelled).items()}
    readable = {lang: data for lang, data in sets.items() if lang in context.table.readable}
    with warnings.catch_warnings(action="ignore", category=CapeWarning):  # of languages it lacks
        yield _english_labels(context, readable, rows)
        yield _lacking(context, {lang: d for lang, d in sets.items() if lang not in readable})
        yield _mixed(context, readable, rows)
        yield _laptops(context, rows)
        yield _queries(context, rows)
        yield _read_as_english(context)
        texts = [text for data in readable.values() for text in data.test][::20][:_TIMED_TEXTS]
        timed = {CAPE: rows[CAPE]} | ({_TEACHER: teacher.encode} if teacher else {})
        speeds = {row: [len(texts) / seconds_alone(encode, texts)] for row, encode in timed.items()}
    yield Sheet("Other languages: speed", "On one core.", ["sentences a second"], speeds, 0)


def _transferred(encode: Encode, english: Labelled, tests: list[list[str]], shots: int) -> list:
    """The accuracy on each translation of the test texts, from English labels."""
    draws = [draw_shots(english.train_labels, shots, draw) for draw in range(DRAWS)]
    train = (unit_rows(encode([english.train[row] for row in rows])) for rows in draws)
    heads = [fit_svm(x, english.train_labels[rows]) for x, rows in zip(train, draws, strict=True)]
    each = (unit_rows(encode(texts)) for texts in tests)
    return [100 * np.mean([head.score(x, english.test_labels) for head in heads]) for x in each]


def _with_keywords(rows: dict[str, Encode], english: Labelled) -> dict[str, Encode]:
    runs = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), max_features=5000)
    runs.fit(english.train)
    return {_KEYWORDS: lambda texts: runs.transform(texts).toarray(), **rows}


def _english_labels(context: Context, sets: dict[str, Labelled], rows: dict[str, Encode]) -> Sheet:
    english, rows = sets["en"], _with_keywords(rows, sets["en"])
    order = ["en", *sorted(set(sets) - {"en"})]
    tests = [sets[lang].test for lang in order]
    columns = [_transferred(encode, english, tests, 5) for encode in rows.values()]
    found = (context.table.languages(texts) for texts in tests)
    columns.append(
        [100 * own.count(lang) / len(own) for lang, own in zip(order, found, strict=True)]
    )
    cells = zip(*(with_mean(column, slice(1, None)) for column in columns), strict=True)
    note = f"Accuracy on SIB-200 from five English labels a class, over {DRAWS} draws."
    table = dict(zip([*order, "mean without en"], cells, strict=True))
    return Sheet("English labels on other languages", note, [*rows, "% recognised"], table)


def _lacking(context: Context, sets: dict[str, Labelled]) -> Sheet:
    found = [context.table.languages(data.test) for data in sets.values()]
    cells = [100 * (1 - np.isin(own, context.table.readable).mean()) for own in found]
    return Sheet("Languages that the model lacks", "On SIB-200.", [*sets], {"% set apart": cells})


def _mixed(context: Context, sets: dict[str, Labelled], rows: dict[str, Encode]) -> Sheet:
    """Each sentence in one language, taking turns."""
    every, topics = list(sets.values()), sets["en"].train_labels
    languages, count = np.arange(len(topics)) % len(every), len(set(topics))
    texts = [every[number].train[row] for row, number in enumerate(languages)]
    means = KMeans(count, n_init=10, random_state=0)
    groups = {
        f"{row} + k-means": means.fit_predict(unit_rows(encode(texts)))
        for row, encode in _with_keywords(rows, sets["en"]._replace(train=texts)).items()
    }
    groups["Themes"] = Themes.fit(texts, count, Cape(context.table)).assignments
    cells = {
        row: [100 * normalized_mutual_info_score(truth, own) for truth in (topics, languages)]
        for row, own in groups.items()
    }
    note = f"NMI on {len(texts)} sentences of SIB-200 in {len(sets)} languages, the number given."
    return Sheet("Themes in mixed languages", note, ["with the topic", "with the language"], cells)


def _laptops(context: Context, rows: dict[str, Encode]) -> Sheet:
    """The sentences that are about one of the commonest kinds of thing."""

    def kinds(part: str) -> dict[int, str]:
        judged = (
            {o[0].partition("#")[0] for o in own} for _, own in opinions("laptop", "en", part)
        )
        return {row: min(own) for row, own in enumerate(judged) if len(own) == 1}

    common = dict(Counter(kinds("train").values()).most_common(_LAPTOP_CLASSES))
    train, test = ({n: k for n, k in kinds(p).items() if k in common} for p in ("train", "test"))
    # The general class is most of the set, so each class gives at most so many test texts.
    most = _LAPTOP_TEXTS // len(common)
    asked = [n for kind in common for n in [n for n in test if test[n] == kind][:most]]

    def texts(lang: str, part: str, chosen: list[int]) -> list[str]:
        every = opinions("laptop", lang, part)
        return [every[row][0] for row in chosen]

    languages = ["en", *(lang for lang in _LAPTOPS if lang in context.table.readable)]
    tests = [texts(lang, "test", asked) for lang in languages]
    labels = np.array([*train.values()]), np.array([test[row] for row in asked])
    english = Labelled("laptops", texts("en", "train", [*train]), labels[0], tests[0], labels[1])
    scores = {
        f"classes: {row}": _transferred(encode, english, tests, _LAPTOP_SHOTS)
        for row, encode in _with_keywords(rows, english).items()
    }
    scores[f"tone: {CAPE}"] = [
        100 * balanced_accuracy_score(praises, context.table.tones(own) > 0)
        for own, praises in (polarities("laptop", lang) for lang in languages)
    ]
    cells = {row: [own[0], np.mean(own[1:]), min(own[1:])] for row, own in scores.items()}
    note = (
        f"M-ABSA in {len(languages) - 1} other languages. Accuracy on {len(common)} classes from "
        f"{_LAPTOP_SHOTS} English labels each, and tone's balanced accuracy."
    )
    return Sheet("Reviews of laptops", note, ["English", "the others' mean", "lowest"], cells)


def _queries(context: Context, rows: dict[str, Encode]) -> Sheet:
    scores, queries = {}, judged("xquad-en").queries
    for name, data in context.each(ACROSS_LANGUAGES, judged).items():
        data = data._replace(queries=queries)
        scores[name] = {row: cosine_ndcg(encode, data) for row, encode in rows.items()}
        for row, model in (("Index, with no lexicon", "en_cape_wiki_2"), ("Index", context.model)):
            index = Index.build(data.documents, model=model, threads=1)
            scores[name][row] = index_ndcg(index, data)
    note = f"nDCG@{RANKS} of XQuAD's English questions."
    return by_set("Search across languages", note, ACROSS_LANGUAGES, scores)


def _read_as_english(context: Context) -> Sheet:
    sets = {name: labelled(name).train for name in ("banking77", "clinc150", "airline-sentiment")}
    issues = (row for path in files("github-issues", "*/*.csv") for row in named_rows(path))
    sets["github-issues"] = [f"{row['title']}\n{row['body']}" for row in issues]
    cells: list[Cell] = [
        100 * context.table.languages(t).count("en") / len(t) for t in sets.values()
    ]
    return Sheet("English that is read as English", "", [*sets], {"%": cells}, 2)
