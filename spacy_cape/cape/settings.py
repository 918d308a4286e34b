"""The settings of training and adapting. Commands import this at start-up, so it stays light."""

from typing import Annotated, Literal, TypedDict

from .._util.settings import Setting

ObjectiveName = Literal["bocd", "rivals", "paper"]
Purpose = Literal["topics", "search"]  # what a model is adapted for


class TrainingSettings(TypedDict, total=False):
    """None stands for a default that depends on the objective, or on whether a model is adapted."""

    objective: Annotated[
        ObjectiveName | None, Setting(None, "The loss that training lowers. By default, bocd.")
    ]
    dim: Annotated[int | None, Setting(None, "The vectors' width.", 1, 4096)]
    passages: Annotated[
        int | None, Setting(None, "The length of training. By default, it follows the corpus.", 1)
    ]
    max_words: Annotated[
        int | None, Setting(None, "How many of the commonest words are kept, or added.", 1)
    ]
    max_pairs: Annotated[
        int | None, Setting(None, "How many of the commonest pairs of neighbouring words get rows.")
    ]
    min_count: Annotated[int | None, Setting(None, "Rarer words stay unknown.", 1)]
    min_texts: Annotated[
        int | None,
        Setting(None, "So do words that fewer texts use, which may be personal. By default, 3.", 1),
    ]
    context: Annotated[
        Literal["auto", "paragraph", "document"] | None,
        Setting(None, "The unit of text whose sentences share a topic."),
    ]
    m: Annotated[int | None, Setting(None, "Sentences drawn from one context.", 2, 20)]
    run_length: Annotated[
        float | None, Setting(None, "λ, the expected number of sentences a topic.", 1.001, 1e6)
    ]
    s0: Annotated[float | None, Setting(None, "The prior variance of topics.", 1e-6, 1e6)]
    sharpness: Annotated[
        float | None,
        Setting(None, "K. Higher tells single texts apart; lower learns broad topics.", 0.1, 40),
    ]
    reach: Annotated[
        float | None,
        Setting(None, "How often a continuation comes from anywhere near in the document.", 0, 1),
    ]
    evenness: Annotated[
        float | None,
        Setting(None, "How often documents are drawn alike, and not by their length.", 0, 1),
    ]
    batch: Annotated[int | None, Setting(None, "Passages a step.", 2, 16384)]
    rate: Annotated[
        float | None, Setting(None, "AdaGrad's rate for means. It falls to zero.", 0, 1e6)
    ]
    variance_rate: Annotated[
        float | None, Setting(None, "AdaGrad's rate for variances. It falls to zero.", 0, 1e6)
    ]
    damping: Annotated[float | None, Setting(None, "AdaGrad's first sum of squares.", 1e-20, 1e6)]
    spans: Annotated[
        int | None, Setting(None, "How many spans of text a teacher is distilled on. 0 is none.")
    ]
    anchor: Annotated[
        float | None,
        Setting(None, "How much of a teacher's or an adapted model's start is mixed back.", 0, 100),
    ]
    seed: Annotated[int, Setting(0, "It fixes an adapted model, and a new one on one thread.")]
