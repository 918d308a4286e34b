"""`train` and `pack`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from ..._util.progress import log
from ..._util.resources import Running, Sharding
from ..._util.settings import changed, declared
from ..._util.workers import Workers
from ...cape.settings import Purpose, TrainingSettings
from ...errors import CapeError, check_names, warn_ignored
from ...readers.records import Reading
from ..application import command
from ..options import Input, Out, parse_settings
from ..safety import check_outputs, same_place

Senses = Annotated[bool, Option("--senses", help="Read bank$1, from `tag`, as one word.")]


@command("Learn", verbose=True)
def train(
    corpus: Input,
    out: Out,
    start: Annotated[
        str | None, Option("--from", help="Adapt this model, such as default or multilingual.")
    ] = None,
    purpose: Annotated[
        Purpose | None, Option("--for", help="What to adapt it for. By default, topics.")
    ] = None,
    teacher: Annotated[str | None, Option(help="Start from this sentence encoder.")] = None,
    more: Annotated[list[str] | None, Option("--set", help="A setting, as NAME=VALUE.")] = None,
    lang: Annotated[
        str | None, Option(help="The pipeline's language: en, or that of --from. xx serves any.")
    ] = None,
    senses: Senses = False,
    *,
    training: TrainingSettings,
    running: Running,
    reading: Reading,
) -> None:
    """Train CAPE on a corpus, or adapt a model to it. OUT.checkpoint holds the unfinished run."""
    from ...api.cape import Cape
    from ...store.pipelines import check_output

    check_output(out)
    if start == "multilingual" and not teacher and not Path(start, "config.cfg").exists():
        start, teacher = None, start
    if start and teacher:
        raise CapeError("--from and --teacher each give a start. Leave out one of them.")
    checkpoint = Path(f"{out.resolve()}.checkpoint")
    in_place = _adapts_in_place(start, out)
    check_outputs(
        folders=[out, checkpoint], inputs=[corpus], models=[None if in_place else start, teacher]
    )
    settings = {**_with_pairs(training, more), **running, **reading}
    settings |= {"senses": senses, "checkpoint": checkpoint}
    try:
        if start:
            cape = Cape.load(start).adapt(
                corpus, purpose=purpose or "topics", lang=lang, **settings
            )
        else:
            cape = Cape.train(
                corpus, lang=lang or "en", teacher=teacher, purpose=purpose, **settings
            )
        cape.save(out)
    except KeyboardInterrupt:
        if checkpoint.exists():
            log.warning("Run the same command with --resume to go on from %s.", checkpoint)
        raise
    checkpoint.unlink(missing_ok=True)
    log.info("Saved %s to %s.", cape, out)


@command("Learn")
def pack(
    corpus: Input,
    out: Annotated[Path, Argument(help="The folder to write.")],
    senses: Senses = False,
    *,
    running: Sharding,
    reading: Reading,
) -> None:
    """Pack a corpus into a folder that `train` and `fit-scdv` take in its place."""
    from ...corpus import packing

    check_outputs(folders=[out], inputs=[corpus])
    packed = packing.pack(corpus, out, reading, senses, Workers.alone(running))
    log.info("Packed %d words of %d documents.", len(packed.words), len(packed.documents) - 1)


def _adapts_in_place(start: str | None, out: Path) -> bool:
    from ...store.folders import SavedPipeline, bundled_name

    if start is None or bundled_name(start) or not (out.exists() and same_place(Path(start), out)):
        return False
    components = SavedPipeline.find(out).components
    if others := [c.folder.name for c in components if c.folder.name != "cape_vectors"]:
        raise CapeError(
            f"Adapting {out} in place would drop its {' and '.join(others)}, since only "
            "cape_vectors is written. Write elsewhere."
        )
    return True


def _with_pairs(flags: Any, pairs: list[str] | None) -> dict[str, Any]:
    more = parse_settings(pairs)
    check_names(more, declared(TrainingSettings))
    given = {name: flags[name] for name in changed(TrainingSettings, flags)}
    overruled = [f"--{name}" for name in given if more.get(name, given[name]) != given[name]]
    warn_ignored(overruled, "--set gives another value")
    return {**given, **more}
