"""Commands that learn from a corpus."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from .._util.files import check_replaceable
from .._util.progress import log
from .._util.workers import Workers
from ..corpus.records import Reading
from ..errors import CapeError
from ..scdv.settings import COVARIANCES, Settings
from ..senses.settings import DEFAULT_ENCODER, DEFAULT_WINDOW, SenseSettings
from .options import Input, Lang, Model, Out, Scheduler, Seed, Senses, Threads, parse_settings


def train(
    corpus: Input,
    out: Out,
    start: Annotated[
        str | None, Option("--from", help="Adapt this model, such as default.")
    ] = None,
    objective: Annotated[str | None, Option(help="rivals (the default) or paper.")] = None,
    dim: Annotated[int | None, Option(help="The vectors' width.")] = None,
    passages: Annotated[
        int | None, Option(help="By default, it follows the corpus's size.")
    ] = None,
    teacher: Annotated[str | None, Option(help="Start from this sentence encoder.")] = None,
    more: Annotated[list[str] | None, Option("--set", help="Any setting, as NAME=VALUE.")] = None,
    lang: Lang = "en",
    senses: Senses = False,
    seed: Seed = 0,
    threads: Threads = None,
    gpu_id: Annotated[
        int | None, Option(help="Train in PyTorch on this GPU; -1 is the CPU.")
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Go on from OUT.checkpoint.")] = False,
    checkpoint_seconds: Annotated[float, Option(help="The time between checkpoints.")] = 60,
    scheduler: Scheduler = None,
    *,
    reading: Reading,
) -> None:
    """Train CAPE on a corpus, or adapt a model to it."""
    from ..api import Cape
    from ..cape.checkpoint import Checkpoint
    from ..cape.machine import Machine
    from ..pipeline import folders, runs

    check_replaceable(out, folders.KIND)
    if start and (teacher or lang != "en"):
        raise CapeError(
            "--from keeps its model's start and language. Leave out --teacher and --lang."
        )
    given = {"objective": objective, "dim": dim, "passages": passages, "seed": seed}
    settings = {**given, **parse_settings(more)}
    checkpoint = Checkpoint(Path(f"{out.resolve()}.checkpoint"), resume, checkpoint_seconds)
    machine = Machine(threads, gpu_id, checkpoint)
    try:
        if start:
            base = folders.load_table(start)
            table = runs.adapt_table(base, corpus, reading, machine, settings, senses, scheduler)
        else:
            options = (lang, teacher, senses, scheduler)
            table = runs.train_table(corpus, reading, machine, settings, *options)
        Cape(table).save(out)
    except KeyboardInterrupt:
        if checkpoint.path.exists():
            log.warning("Run the same command with --resume to go on from %s.", checkpoint.path)
        raise
    checkpoint.path.unlink(missing_ok=True)
    log.info("Saved %s to %s.", Cape(table), out)


def pack(
    corpus: Input,
    out: Annotated[Path, Argument(help="The folder to write.")],
    senses: Senses = False,
    threads: Threads = None,
    scheduler: Scheduler = None,
    *,
    reading: Reading,
) -> None:
    """Pack a corpus into a folder that `train` and `fit-scdv` take in its place."""
    from ..corpus import packing

    packed = packing.pack(corpus, out, reading, senses, Workers(threads, scheduler))
    log.info("Packed %d words of %d documents.", len(packed.words), len(packed.documents) - 1)


def fit_senses(
    corpus: Input,
    out: Out,
    encoder: Annotated[
        str, Option(help="A Hugging Face model's name or folder.")
    ] = DEFAULT_ENCODER,
    tau: Annotated[float | None, Option(help="By default, it suits itself to the encoder.")] = None,
    method: Annotated[
        str, Option(help="merge, or grow for the slides' rule.")
    ] = SenseSettings.method,
    min_count: Annotated[int, Option(help="Rarer words get one sense.")] = SenseSettings.min_count,
    sample: Annotated[
        int, Option(help="How many of a word's occurrences are clustered.")
    ] = SenseSettings.sample,
    window: Annotated[
        int, Option(help="How many word pieces the encoder reads at once.")
    ] = DEFAULT_WINDOW,
    lang: Lang = "en",
    seed: Seed = 0,
    gpu_id: Annotated[int, Option(help="Encode on this GPU.")] = -1,
    *,
    reading: Reading,
) -> None:
    """Find the senses of a corpus's words. Run it again to go on after an interruption."""
    from ..corpus.reader import read_documents
    from ..pipeline import folders
    from ..senses import fitting
    from ..senses.encoder import Encoder

    check_replaceable(out, folders.KIND)
    settings = SenseSettings(tau, method, min_count, sample, seed)
    nlp, texts = folders.blank_pipeline(lang), read_documents(corpus, reading)
    name = str(Path(encoder).resolve()) if Path(encoder).is_dir() else encoder
    loaded = Encoder.load(name, window, gpu_id)
    component: Any = nlp.add_pipe("cape_senses")
    component.inventory = fitting.fit_senses(texts, loaded, name, nlp.Defaults.stop_words, settings)
    folders.save_pipeline(nlp, out)
    log.info("Saved the senses of %d words to %s.", len(component.inventory.ambiguous), out)


def fit_scdv(
    corpus: Input,
    out: Out,
    vectors: Annotated[str, Option(help="cape, senses or vocab, taken from --model.")] = "cape",
    model: Model = "default",
    adapt: Annotated[bool, Option(help="Adapt CAPE's vectors to the corpus first.")] = True,
    clusters: Annotated[int, Option(help="The mixture's components.")] = Settings.clusters,
    dim: Annotated[int, Option(help="The width of a cluster's block.")] = Settings.dim,
    covariance: Annotated[str, Option(help=", ".join(COVARIANCES))] = Settings.covariance,
    idf: Annotated[bool, Option(help="Weigh words by their rarity.")] = Settings.idf,
    sublinear: Annotated[bool, Option(help="Count n uses as 1 + log n.")] = Settings.sublinear,
    anisotropy: Annotated[
        int, Option(help="Remove the mean and this many directions; -1 removes nothing.")
    ] = Settings.anisotropy or 0,
    whitening: Annotated[float, Option(help="0.5 evens the axes out.")] = Settings.whitening,
    background: Annotated[float, Option(help="The plain mean's length.")] = Settings.background,
    averaging: Annotated[
        float, Option(help="0 sums a cluster; 1 averages it.")
    ] = Settings.averaging,
    sparsity: Annotated[float, Option(help="Sets the threshold for zeros.")] = Settings.sparsity,
    lang: Annotated[str | None, Option(help="By default, the model's language.")] = None,
    seed: Seed = 0,
    threads: Threads = None,
    *,
    reading: Reading,
) -> None:
    """Fit sparse document vectors to a corpus."""
    from ..pipeline import folders
    from ..pipeline.scdv_sources import fit_from

    check_replaceable(out, folders.KIND)
    removed = None if anisotropy == -1 else anisotropy
    mixture = (clusters, dim, covariance, idf, sublinear, removed)
    settings = Settings(*mixture, whitening, background, averaging, sparsity, seed)
    nlp = folders.blank_pipeline(lang or folders.language_of(model))
    if vectors == "senses":
        senses: Any = nlp.add_pipe("cape_senses")
        senses.inventory = folders.load_senses(model)
    component: Any = nlp.add_pipe("scdv_doc")
    component.fit = fit_from(corpus, vectors, model, settings, adapt, reading, threads)
    folders.save_pipeline(nlp, out)
    log.info("Saved a fit of width %d to %s.", component.fit.width, out)
