"""Commands behind the project's workflows: data, results and the bundled model."""

import shutil
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from .._util.files import atomic_folder
from .._util.progress import log
from ..errors import CapeError, check_choice
from .options import Model

Results = Annotated[
    Path, Option("--output", "-o", help="The folder for the tables and the report.")
]
Strict = Annotated[bool, Option("--strict", help="Fail if a data set is skipped.")]


def evaluate(
    output: Results = Path("metrics/evaluate"),
    model: Model = "default",
    suite: Annotated[list[str] | None, Option(help="Run only this suite. May be repeated.")] = None,
    peer: Annotated[list[str] | None, Option(help="Also score this spaCy pipeline.")] = None,
    full: Annotated[
        bool, Option("--full", help="Add the slow rows, which need transformers.")
    ] = False,
    max_chars: Annotated[int | None, Option(help="Cut texts for the ablation of senses.")] = None,
    sample: Annotated[Path, Option(help="The smoke test's folder.")] = Path("assets/sample"),
    strict: Strict = False,
) -> None:
    """Run the suites, and write tables, JSON and an HTML report."""
    from ..evaluate.context import Context
    from ..evaluate.runner import run_suites

    context = Context(model, tuple(peer or ()), full, max_chars, sample)
    print(run_suites(context, suite, output, strict))


def benchmark(
    output: Results = Path("metrics/benchmark"),
    model: Model = "default",
    suite: Annotated[list[str] | None, Option(help="Run only this part. May be repeated.")] = None,
    strict: Strict = False,
) -> None:
    """Measure speed and memory beside the peers. Run nothing else meanwhile."""
    from ..evaluate.context import Context
    from ..evaluate.runner import run_benchmarks

    print(run_benchmarks(Context(model), suite, output, strict))


def fetch(
    prefix: Annotated[
        str, Argument(help="Fetch the sets whose names begin so, such as wiki-train.")
    ],
    out: Annotated[Path, Argument(help="The folder to write.")],
) -> None:
    """Get public data sets, verify their digests, and gather them in a folder."""
    from ..evaluate.data import sources

    names = [name for name in sources.sources() if name.startswith(prefix)]
    if not names:
        check_choice("The data set", prefix, sources.sources())
    with atomic_folder(out, "data set") as draft:
        for name in names:
            shutil.copytree(sources.fetch(name), draft / name, ignore=shutil.ignore_patterns(".*"))
            log.info("%s: %s", name, sources.sources()[name].credit)


def bundle(
    model: Annotated[Path, Argument(help="A pipeline from train.")],
    scdv: Annotated[Path, Argument(help="A pipeline from fit-scdv --no-adapt over it.")],
) -> None:
    """For maintainers: make a trained pipeline this installation's bundled model."""
    from ..pipeline import folders

    fit = folders.load_scdv(scdv)
    if fit.table.fingerprint != folders.load_table(model).fingerprint:
        raise CapeError(f"{scdv} was not fitted over {model}. Fit it with --model and --no-adapt.")
    target = folders.BUNDLED / folders.DEFAULT
    shutil.copytree(model, target, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*"))
    fit.to_archive().write(target / folders.SCDV_FILE)
    log.info("Replaced %s. Update its README.md.", target)
