"""`fit-scdv` and `topics`."""

from typing import Annotated

from typer import Option

from ..._util.progress import log
from ..._util.resources import Threads
from ...readers.records import Reading
from ...scdv.settings import ScdvOptions
from ..application import command
from ..options import Count, Input, Model, Out
from ..output import show
from ..safety import check_outputs


@command("Learn")
def fit_scdv(
    corpus: Input,
    out: Out,
    model: Model = "default",
    lang: Annotated[str | None, Option(help="By default, the model's language.")] = None,
    *,
    composing: ScdvOptions,
    running: Threads,
    reading: Reading,
) -> None:
    """Fit sparse document vectors to a corpus."""
    from ...api.scdv import Scdv
    from ...store.pipelines import check_output

    check_outputs(folders=[out], inputs=[corpus], models=[model])
    check_output(out)
    if composing["anisotropy"] == -1:
        composing["anisotropy"] = None
    scdv = Scdv.fit(corpus, model, lang=lang, **composing, **running, **reading)
    scdv.save(out)
    log.info("Saved a fit of width %d to %s.", scdv.dim, out)


@command("Explore")
def topics(model: Model = "default", n: Count = 8) -> None:
    """List the top words of each SCDV cluster."""
    from ...api.scdv import Scdv

    for cluster, words in enumerate(Scdv.load(model).top_words(n)):
        show(f"{cluster:3}  {' '.join(words)}")
