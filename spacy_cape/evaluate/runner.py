"""Running suites or benchmarks, and writing their report."""

import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from sklearn.utils.parallel import Parallel, delayed

from .._util.files import atomic_folder, check_replaceable
from .._util.progress import log
from ..errors import CapeError, check_choice, check_count
from ..store.tables import load_table
from .benchmarks import applying, commands, encoding, indexes, jobs, reading, starting, training
from .context import Context
from .data.sources import Unavailable
from .peers import MissingPeer
from .report import write_report
from .results import Plot, Sheet
from .suites.asking import reranking, sense_search
from .suites.classification import classification
from .suites.classifying import classifying
from .suites.code_books import code_books
from .suites.encoders import encoders
from .suites.entities import entities
from .suites.fine_tuning import fine_tuning
from .suites.five_shots import five_shots
from .suites.geometry import geometry
from .suites.labelling import labelling
from .suites.languages import languages
from .suites.lexicon import lexicon
from .suites.living import living
from .suites.noise import noise
from .suites.objectives import objectives
from .suites.reviews import reviews
from .suites.rounds import rounds
from .suites.search import search
from .suites.segmentation import segmentation
from .suites.senses import bundled_senses, senses
from .suites.similarity import concepts, retrieval, sense_similarity, similarity
from .suites.slides import slides
from .suites.smoke import smoke
from .suites.themes import themes, untidy
from .suites.tone import tone
from .suites.trends import trends

Suite = Callable[[Context], Iterator[Sheet | Plot]]
_QUICK: tuple[Suite, ...] = (
    *(smoke, classifying, labelling, rounds, themes, untidy, trends, search, living, segmentation),
    *(retrieval, similarity, five_shots, tone, lexicon, bundled_senses, concepts),
    *(reviews, code_books, sense_search),
)
_SLOW: tuple[Suite, ...] = (
    *(encoders, languages, objectives, geometry, noise),
    *(classification, slides, senses, sense_similarity, fine_tuning, entities, reranking),
)
_BENCHMARKS: tuple[Suite, ...] = (
    *(
        starting.starting,
        encoding.encoding,
        encoding.in_spacy,
        training.kernels,
        training.equal_time,
        commands.end_to_end,
    ),
    *(applying.segmenting, applying.tagging, applying.embedding, jobs.jobs),
    *(indexes.building, indexes.updating, indexes.million, reading.reading, reading.limits),
)
_KIND = "report"


class _Outcome(NamedTuple):
    """All that a suite leaves behind, since it may have run in another process."""

    results: list[Sheet | Plot]
    skipped: dict[str, Unavailable]
    warned: list[Warning | str]
    seconds: float


def run_suites(
    context: Context, names: Sequence[str] | None, output: Path, strict: bool, processes: int = 1
) -> str:
    check_count("--processes", processes)
    suites = _chosen(_QUICK + _SLOW, names) or (_QUICK + _SLOW if context.full else _QUICK)
    return _run("Results", suites, context, output, strict, min(processes, len(suites)))


def run_benchmarks(
    context: Context, names: Sequence[str] | None, output: Path, strict: bool
) -> str:
    return _run("Benchmarks", _chosen(_BENCHMARKS, names) or _BENCHMARKS, context, output, strict)


def _chosen(suites: Sequence[Suite], names: Sequence[str] | None) -> list[Suite]:
    known: Mapping[str, Suite] = {suite.__name__.replace("_", "-"): suite for suite in suites}
    for name in names or ():
        check_choice("--suite", name, known)
    return [known[name] for name in names or ()]


def _run(
    title: str,
    suites: Sequence[Suite],
    context: Context,
    output: Path,
    strict: bool,
    processes: int = 1,
) -> str:
    check_replaceable(output, _KIND)
    model = f"{context.model} ({load_table(context.model).fingerprint})"
    results: list[Sheet | Plot] = []
    skipped: dict[str, Unavailable] = {}
    in_order = Parallel(processes, batch_size=1, return_as="generator")
    outcomes = in_order(delayed(_outcome)(suite, context) for suite in suites)
    for suite, outcome in zip(suites, outcomes, strict=True):
        results += outcome.results
        skipped |= outcome.skipped
        for warning in outcome.warned:
            warnings.warn(warning, stacklevel=1)
        log.info("Ran %s in %.0f s.", suite.__name__, outcome.seconds)
    reasons = {name: str(error) for name, error in skipped.items()}
    with atomic_folder(output, _KIND) as draft:
        markdown = write_report(draft, title, model, results, reasons)
    log.info("Wrote %s.", output / "report.html")
    missing = [name for name, error in skipped.items() if not isinstance(error, MissingPeer)]
    if strict and missing:
        raise CapeError(f"Data was skipped for {', '.join(missing)}. {reasons[missing[0]]}")
    return markdown


def _outcome(suite: Suite, context: Context) -> _Outcome:
    started = time.monotonic()
    results: list[Sheet | Plot] = []
    with warnings.catch_warnings(record=True) as caught:
        # Whatever a suite yielded before it met a missing set is kept.
        context.attempt(suite.__name__, lambda: results.extend(suite(context)))
    warned = [warning.message for warning in caught]
    return _Outcome(results, context.skipped, warned, time.monotonic() - started)
