"""The settings of an SCDV fit."""

from typing import Annotated, Literal, TypedDict

from .._util.settings import Setting


class ScdvSettings(TypedDict, total=False):
    clusters: Annotated[int, Setting(60, "The Gaussian mixture's components.", 1, 10_000)]
    dim: Annotated[int, Setting(160, "The width of a cluster's block.", 1)]
    covariance: Annotated[
        Literal["spherical", "diag", "tied", "full"],
        Setting("spherical", "The form of the components' covariance."),
    ]
    clusters_a_word: Annotated[int, Setting(3, "How many clusters a word keeps; 0 keeps all.")]
    mixture_words: Annotated[
        int, Setting(20_000, "How many of the commonest words the mixture is fitted on; 0 is all.")
    ]
    rounds: Annotated[int, Setting(20, "The most rounds of fitting the mixture.", 1)]
    idf: Annotated[bool, Setting(True, "Weigh words by their rarity.")]
    sublinear: Annotated[bool, Setting(True, "Count n uses of a word as 1 + log n.")]
    anisotropy: Annotated[
        int | None,
        Setting(0, "Remove the mean and this many directions. None, or -1 as a flag, skips it."),
    ]
    whitening: Annotated[float, Setting(0.5, "0.5 gives the axes equal variance.", 0, 0.5)]
    background: Annotated[float, Setting(0.5, "The length of the appended plain mean.", 0, 1)]
    averaging: Annotated[float, Setting(0.3, "0 sums a cluster's words; 1 averages them.", 0, 1)]
    sparsity: Annotated[float, Setting(0.02, "Sets the threshold for zeros.", 0, 1)]
    seed: Annotated[int, Setting(0, "With one thread, a seed always gives the same fit.")]


class ScdvSource(TypedDict, total=False):
    vectors: Annotated[
        Literal["cape", "senses", "vocab"],
        Setting("cape", "Which of the model's word vectors to compose."),
    ]
    adapt: Annotated[bool, Setting(True, "Adapt CAPE's vectors to the texts first.")]


class ScdvOptions(ScdvSource, ScdvSettings):
    """All that shapes a fit."""
