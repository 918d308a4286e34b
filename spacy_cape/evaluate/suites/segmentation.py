"""Topic segmentation of prose and speech, and the calibration of its probabilities."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from ..._util.vectors import unit_rows
from ...cape.model.table import Table
from ...segment.evidence import read
from ...segment.limits import Limits
from ...segment.segmenter import segment
from ...segment.stream import changes_in
from ...segment.topics import choose
from ...segment.tuning import TUNING
from ...text.vocabulary import running_total
from .. import peers
from ..context import CAPE, Context
from ..data import segmented
from ..data.segmented import JOINED, TEST_SETS, Segmented, merit, scores, subsample
from ..results import Cell, Plot, Sheet, with_mean

# From units, and the number of segments if it is given, to the units that open a new segment.
Splitter = Callable[[list[str], int | None], list[int]]
Sets = dict[str, list[Segmented]]
_PENALTIES = (0.8, 1.0, 1.2, 1.4, 1.7, 2.0, 2.5, 3.0, 4.0, 6.0)
_DIVISORS = (3, 4, 5, 7, 10, 14, 20)  # of the root of the number of words, to give a count
_TILES = ((20, 10), (20, 6), (50, 6), (100, 4))  # words a sequence, and sequences a block
_SAMPLE_WORDS, _TUNING_WORDS = 100_000, 50_000  # of each set
_SLOW_TUNING_WORDS = 15_000
_FOR_F1 = ", set for F1"
_CALIBRATION_DOCUMENTS = 300
_BINS = np.array([0, 0.02, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0])
_NOTE = (
    "Boundary F1, where higher is better, and Pk, where lower is. The means leave Choi out. "
    "Each row has one setting for all sets, chosen on development text."
)


def segmentation(context: Context) -> Iterator[Sheet | Plot]:
    if sets := context.available(dict(TEST_SETS)):
        development = cache(partial(segmented.development_sets, _TUNING_WORDS))
        yield from _whole_sets(context, sets, development)
        if context.full:
            yield from _samples(context, sets, development)
    yield from _calibration(context.table)


def cape_splitter(table: Table) -> Splitter:
    def split(sentences: list[str], count: int | None) -> list[int]:
        starts = running_total([len(sentence) + 1 for sentence in sentences])[:-1]
        found = segment(table, " ".join(sentences), Limits(count=count), units=starts.tolist())
        return np.searchsorted(starts, [part.start for part in found[1:]]).tolist()

    return split


def _whole_sets(context: Context, sets: Sets, development: Callable[[], Sets]) -> Iterator[Sheet]:
    table = context.table
    usual = np.average(table.variances[:-1].mean(axis=1), weights=table.vocabulary.counts)
    constant = replace(table, log_variances=np.full((len(table.codes), 1), np.log(usual), "f2"))

    def streaming(sentences: list[str], _: int | None) -> list[int]:
        return [c.sentence for c in changes_in([read(table, sentences)], table.dim, TUNING)]

    others = _peers(
        context,
        {
            "equal parts": lambda: _counted(_equal_parts),
            "kernel change points over WordLlama": lambda: _kernel_splitters(peers.wordllama()),
        },
        development,
    )
    uncounted: dict[str, Splitter] = {
        "no boundaries": lambda *_: [],
        f"{CAPE}, streaming": streaming,
    }
    ours = {f"{CAPE}, constant variances": cape_splitter(constant), CAPE: cape_splitter(table)}
    yield _sheet("Segmentation", sets, uncounted | others | ours, given=False)
    yield _sheet("Segmentation with the true count", sets, _countable(others) | ours, given=True)
    if meetings := context.attempt("icsi", segmented.long_meetings):
        yield _meetings_sheet(meetings, uncounted | others | {CAPE: ours[CAPE]})


def _meetings_sheet(meetings: list[Segmented], splitters: dict[str, Splitter]) -> Sheet:
    true, rows = sum(len(meeting.starts) for meeting in meetings), {}
    for row, split in splitters.items():
        found = [split(meeting.sentences, None) for meeting in meetings]
        rows[row] = [sum(map(len, found)) / true, *scores(meetings, found)[:2]]
    note = f"ICSI's {len(meetings)} validation meetings, which have {true} boundaries."
    return Sheet("Long meetings", note, ["cuts for each true one", "F1", "Pk"], rows, (2, 1, 1))


def _samples(context: Context, sets: Sets, development: Callable[[], Sets]) -> Iterator[Sheet]:
    """The slow rows, on a part of each set."""

    def few() -> Sets:
        return {name: subsample(d, _SLOW_TUNING_WORDS) for name, d in development().items()}

    sets = {name: subsample(documents, _SAMPLE_WORDS) for name, documents in sets.items()}
    tiling = _peers(context, {"TextTiling": _text_tilings}, few)
    over_minilm = {"kernel change points over MiniLM": lambda: _kernel_splitters(peers.minilm())}
    rows = _peers(context, over_minilm, few)
    rows[CAPE] = cape_splitter(context.table)
    title = f"Segmentation of about {_SAMPLE_WORDS:,} words a set"
    yield _sheet(title, sets, tiling | rows, given=False)
    yield _sheet(f"{title}, with the true count", sets, _countable(rows), given=True)


def _sheet(title: str, sets: Sets, splitters: dict[str, Splitter], given: bool) -> Sheet:
    rows: dict[str, list[Cell]] = {}
    for row, split in splitters.items():
        found = _found(split, sets, given)
        scored = [scores(sets[name], found[name]) if name in sets else None for name in TEST_SETS]
        f1, pk = (with_mean([s and s[i] for s in scored], slice(1, None)) for i in range(2))
        rows[row] = [cell for pair in zip(f1, pk, strict=True) for cell in pair]
    columns = [f"{name} {measure}" for name in (*TEST_SETS, "mean") for measure in ("F1", "Pk")]
    return Sheet(title, _NOTE, columns, rows)


def _found(split: Splitter, sets: Sets, given: bool = False) -> dict[str, list[list[int]]]:
    return {
        name: [split(d.sentences, len(d.starts) + 1 if given else None) for d in documents]
        for name, documents in sets.items()
    }


def _peers(
    context: Context,
    getters: dict[str, Callable[[], list[Splitter]]],
    development: Callable[[], Sets],
) -> dict[str, Splitter]:
    """Each at its best setting by the measure that chose ours, and at its best for F1 alone."""
    rows = {}
    for name, choices in context.available(getters).items():
        sets = development()
        found = [_found(split, sets) for split in choices]
        f1 = [sum(scores(sets[s], own[s]).f1 for s in sets if s != JOINED) for own in found]
        rows[name] = choices[int(np.argmax([merit(sets, own) for own in found]))]
        rows[name + _FOR_F1] = choices[int(np.argmax(f1))]
    return rows


def _countable(splitters: dict[str, Splitter]) -> dict[str, Splitter]:
    """Given the count, a peer's settings all do the same."""
    return {row: split for row, split in splitters.items() if not row.endswith(_FOR_F1)}


def _counted(split: Splitter) -> list[Splitter]:
    """Forms of a splitter that guess the count from the number of words."""

    def guessing(divisor: int, sentences: list[str], count: int | None) -> list[int]:
        guess = round(Segmented(sentences, []).words ** 0.5 / divisor)
        return split(sentences, count or min(max(guess, 1), len(sentences)))

    return [partial(guessing, divisor) for divisor in _DIVISORS]


def _equal_parts(sentences: list[str], count: int | None) -> list[int]:
    return np.linspace(0, len(sentences), (count or 1) + 1)[1:-1].round().astype(int).tolist()


def _kernel_splitters(encode: peers.Encode) -> list[Splitter]:
    ruptures = peers.peer_module("ruptures")

    @cache
    def vectors(sentences: tuple[str, ...]) -> np.ndarray:
        return unit_rows(np.nan_to_num(encode(sentences)))

    def split(sentences: list[str], count: int | None, penalty: float = 0) -> list[int]:
        if count == 1 or len(sentences) < 4:
            return []
        signal = vectors(tuple(sentences)).astype(np.float64) + 1e-9
        shortest = 2 if 2 * (count or 1) <= len(sentences) else 1
        search = ruptures.KernelCPD(kernel="cosine", min_size=shortest).fit(signal)
        return (search.predict(n_bkps=count - 1) if count else search.predict(pen=penalty))[:-1]

    penalised = [partial(split, penalty=penalty) for penalty in _PENALTIES]
    return [*penalised, *_counted(split)]


def _text_tilings() -> list[Splitter]:
    """NLTK's, at several sizes. Each sentence is a paragraph, so that it may cut after any."""
    from spacy.lang.en import STOP_WORDS

    tiling = peers.peer_module("nltk.tokenize").TextTilingTokenizer

    def split(tiler: Any, sentences: list[str], _: int | None) -> list[int]:
        try:
            tiles = tiler.tokenize("\n\n".join(sentences))
        except ValueError:  # The text is shorter than its smoothing window.
            return []
        return np.cumsum([len(tile.strip().split("\n\n")) for tile in tiles[:-1]]).tolist()

    return [partial(split, tiling(w, k, stopwords=STOP_WORDS)) for w, k in _TILES]


def _calibration(table: Table) -> Iterator[Sheet | Plot]:
    held_out = {
        "joined passages": segmented.joined_passages("wiki-test", _CALIBRATION_DOCUMENTS, seed=1),
        "Wikipedia's sections": segmented.wiki_sections("wiki-test"),
    }
    curves, rows = {}, {}
    for name, documents in held_out.items():
        said = np.concatenate(
            [choose(table, d.sentences, np.zeros(len(d.sentences)))[1][1:] for d in documents]
        )
        true = np.concatenate(
            [np.isin(np.arange(1, len(d.sentences)), d.starts) for d in documents]
        )
        bins = np.digitize(said, _BINS[1:-1])
        sizes = np.bincount(bins)
        means = [(np.bincount(bins, v) / sizes.clip(1))[sizes >= 20] for v in (said, true)]
        gap = np.abs(np.bincount(bins, said - true)).sum() / len(said)
        curves[name], rows[name] = means, [gap, np.square(said - true).mean(), true.var()]
    yield Sheet(
        "Boundary probabilities",
        "On held-out Wikipedia text, with no paragraph breaks or headings to go by.",
        ["calibration error", "Brier score", "Brier score of the base rate"],
        rows,
        3,
    )

    def draw(figure: Any) -> None:
        figure.set_size_inches(5, 4.5)
        axes = figure.add_subplot(xlabel="stated probability", ylabel="share that are boundaries")
        axes.plot([0, 1], [0, 1], color="grey", linestyle=":")
        for name, (stated, seen) in curves.items():
            axes.plot(stated, seen, marker="o", label=name)
        axes.legend()

    yield Plot("Reliability of boundary probabilities", draw)
