"""Running suites or benchmarks, and writing their report."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from .._util.files import atomic_folder, check_replaceable
from .._util.progress import log
from ..errors import CapeError, check_choice
from .benchmarks import applying, commands, encoding, indexes, jobs, reading, starting, training
from .context import Context
from .peers import MissingPeer
from .report import write_report
from .results import Plot, Sheet
from .suites.classification import classification
from .suites.classifying import classifying
from .suites.encoders import encoders
from .suites.fine_tuning import fine_tuning
from .suites.five_shots import five_shots
from .suites.geometry import geometry
from .suites.labelling import labelling
from .suites.languages import languages
from .suites.living import living
from .suites.noise import noise
from .suites.objectives import objectives
from .suites.search import search
from .suites.segmentation import segmentation
from .suites.senses import bundled_senses, senses
from .suites.similarity import concepts, retrieval, sense_similarity, similarity
from .suites.slides import slides
from .suites.smoke import smoke
from .suites.themes import themes, untidy
from .suites.trends import trends

Suite = Callable[[Context], Iterator[Sheet | Plot]]
_QUICK: tuple[Suite, ...] = (
    *(smoke, classifying, labelling, themes, untidy, trends, search, living, segmentation),
    *(retrieval, similarity, five_shots, bundled_senses, concepts),
)
_SLOW: tuple[Suite, ...] = (
    *(encoders, languages, objectives, geometry, noise),
    *(classification, slides, senses, sense_similarity, fine_tuning),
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
    *(indexes.updating, indexes.million, reading.reading, reading.limits),
)
_KIND = "report"


def run_suites(context: Context, names: Sequence[str] | None, output: Path, strict: bool) -> str:
    usual = _QUICK + _SLOW if context.full else _QUICK
    return _run("Results", _chosen(_QUICK + _SLOW, names) or usual, context, output, strict)


def run_benchmarks(
    context: Context, names: Sequence[str] | None, output: Path, strict: bool
) -> str:
    return _run("Benchmarks", _chosen(_BENCHMARKS, names) or _BENCHMARKS, context, output, strict)


def _chosen(suites: Sequence[Suite], names: Sequence[str] | None) -> list[Suite]:
    known: Mapping[str, Suite] = {suite.__name__.replace("_", "-"): suite for suite in suites}
    for name in names or ():
        check_choice("--suite", name, known)
    return [known[name] for name in names or ()]


def _run(title: str, suites: Sequence[Suite], context: Context, output: Path, strict: bool) -> str:
    check_replaceable(output, _KIND)
    model = f"{context.model} ({context.table.fingerprint})"
    results: list[Sheet | Plot] = []
    for suite in suites:
        started = time.monotonic()
        # Whatever a suite yielded before it met a missing set is kept.
        context.attempt(suite.__name__, lambda: results.extend(suite(context)))  # noqa: B023
        log.info("Ran %s in %.0f s.", suite.__name__, time.monotonic() - started)
    skipped = {name: str(error) for name, error in context.skipped.items()}
    with atomic_folder(output, _KIND) as draft:
        markdown = write_report(draft, title, model, results, skipped)
    log.info("Wrote %s.", output / "report.html")
    missing = [
        name for name, error in context.skipped.items() if not isinstance(error, MissingPeer)
    ]
    if strict and missing:
        raise CapeError(f"Data was skipped for {', '.join(missing)}. {skipped[missing[0]]}")
    return markdown
