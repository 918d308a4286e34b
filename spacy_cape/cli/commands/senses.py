"""`fit-senses`, `tag` and `senses`."""

from typing import Annotated

from typer import Option

from ..._util.progress import log
from ..._util.workers import Workers
from ...corpus.records import Reading
from ...corpus.writers.text import json_line
from ...senses.settings import DEFAULT_ENCODER, SenseSettings
from ..application import command
from ..options import Input, Lang, Out, Output
from ..output import check_apart, result_file
from ..records import each_shard, identity

Model = Annotated[str, Option(help="A pipeline from fit-senses.")]
GpuId = Annotated[int, Option(help="Encode on this GPU.")]


@command("Learn")
def fit_senses(
    corpus: Input,
    out: Out,
    encoder: Annotated[
        str, Option(help="A Hugging Face model's name or folder.")
    ] = DEFAULT_ENCODER,
    lang: Lang = "en",
    gpu_id: GpuId = -1,
    *,
    clustering: SenseSettings,
    reading: Reading,
) -> None:
    """Find the senses of a corpus's words. Run it again to go on after an interruption."""
    from ...api.senses import Senses
    from ...store.pipelines import check_output

    check_output(out)
    found = Senses.fit(corpus, encoder, lang=lang, gpu_id=gpu_id, **clustering, **reading)
    found.save(out)
    log.info("Saved the senses of %d words to %s.", len(found.words), out)


@command("Apply")
def tag(
    source: Input,
    model: Model,
    output: Output = None,
    gpu_id: GpuId = -1,
    scheduler: Annotated[str | None, Option(help="Run the shards on this Dask scheduler.")] = None,
    *,
    reading: Reading,
) -> None:
    """Rewrite text with word$k. A plain text file gives text, and other input gives JSON Lines."""
    from ...api.senses import Senses
    from ...senses.cache import SHARD_CHARS

    check_apart(source, output)
    job = Senses.load(model, gpu_id=gpu_id).tag
    as_json = source.is_dir() or (output is not None and output.suffix == ".jsonl")
    workers = Workers(1, scheduler)  # PyTorch spreads each batch over the cores itself.
    with result_file(output) as file:
        for records, texts in each_shard("Tagging", job, source, reading, workers, 1, SHARD_CHARS):
            for record, text in zip(records, texts, strict=True):
                if as_json or record.ending is None:
                    file.write(json_line({**identity(record), "text": text}))
                else:
                    file.write((text + record.ending).encode(errors="replace"))


@command("Explore")
def senses(word: str, model: Model) -> None:
    """List a word's senses, with example sentences."""
    from ...api.senses import Senses

    found = Senses.load(model).examples(word)
    for sense, examples in found.items():
        print(sense, *examples, sep="\n  ")
    if not found:
        print(f"{word} has one sense in this model, or was too rare to tell.")
