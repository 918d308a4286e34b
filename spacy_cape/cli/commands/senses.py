"""`fit-senses`, `tag` and `senses`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from ..._util.progress import log
from ..._util.resources import Threads
from ..._util.workers import Workers
from ...readers.records import Reading
from ...senses.settings import DEFAULT_ENCODER, SenseSettings
from ...writers.text import json_line
from ..application import command
from ..options import Input, Lang, Out, Output
from ..output import result_file, show
from ..records import each_shard, identity
from ..safety import check_outputs

Model = Annotated[str, Option(help="A pipeline from fit-senses, or the name of bundled senses.")]
Tagger = Annotated[str, Option(help="light, transformer, or auto for the saved choice.")]
GpuId = Annotated[int, Option(help="Encode on this GPU.")]


@command("Learn")
def fit_senses(
    corpus: Input,
    out: Out,
    encoder: Annotated[
        str, Option(help="A Hugging Face model's name or folder.")
    ] = DEFAULT_ENCODER,
    seeds: Annotated[
        Path | None, Option(help="A glossary to start from, with the columns word and gloss.")
    ] = None,
    model: Annotated[
        str, Option(help="The CAPE model that the light tagger reads.")
    ] = "en_cape_wiki_2",
    tagger: Annotated[
        str, Option(help="The one to save as the choice: light or transformer.")
    ] = "auto",
    lang: Lang = "en",
    gpu_id: GpuId = -1,
    *,
    clustering: SenseSettings,
    running: Threads,
    reading: Reading,
) -> None:
    """Find the senses of a corpus's words. Run it again to go on after an interruption."""
    from ...api.senses import Senses, inventory_of
    from ...store.pipelines import check_output

    check_outputs(folders=[out], inputs=[corpus, *filter(None, [seeds])], models=[model, encoder])
    check_output(out)
    found = Senses.fit(
        corpus,
        encoder,
        seeds=seeds,
        model=model,
        tagger=tagger,
        lang=lang,
        gpu_id=gpu_id,
        **clustering,
        **running,
        **reading,
    )
    found.save(out)
    log.info("Saved the senses of %d words to %s.", len(inventory_of(found).ambiguous), out)


@command("Apply")
def tag(
    source: Input,
    model: Model = "default",
    tagger: Tagger = "auto",
    min_probability: Annotated[
        float | None, Option(help="Leave a word untagged if its sense is less probable.")
    ] = None,
    output: Output = None,
    gpu_id: GpuId = -1,
    scheduler: Annotated[str | None, Option(help="Run the shards on this Dask scheduler.")] = None,
    *,
    reading: Reading,
) -> None:
    """Rewrite text with word$k. A plain text file gives text, and other input gives JSON Lines."""
    from ...api.senses import Senses

    check_outputs(files=[output], inputs=[source], models=[model])
    job = Senses.load(model, tagger=tagger, min_probability=min_probability, gpu_id=gpu_id).tag
    as_json = (
        source.is_dir()
        or source.suffix.lower() == ".zip"
        or (output is not None and output.suffix == ".jsonl")
    )
    workers = Workers(1, scheduler)  # Threads would help neither tagger.
    with result_file(output) as file:
        for records, texts in each_shard(
            "Tagging", job, source, reading, workers, 1, verbatim=True
        ):
            for record, text in zip(records, texts, strict=True):
                if as_json or record.ending is None:
                    file.write(json_line({**identity(record), "text": text}))
                else:
                    file.write((text + record.ending).encode(errors="replace"))


@command("Explore")
def senses(word: str, model: Model = "default") -> None:
    """List a word's senses, with their names and example sentences."""
    from ...api.senses import Senses, inventory_of

    inventory = inventory_of(Senses.load(model))
    found = inventory.senses_of(word)
    for sense in found:
        named = f"{sense.tag}  {sense.name}, {sense.share:.0%}" if sense.name else sense.tag
        show(named, *(f"  {example}" for example in sense.examples))
    if found and inventory.credit:
        log.info("%s", inventory.credit)
    if not found:
        show(f"{word} {inventory.why_whole(word)}. It is never tagged.")
