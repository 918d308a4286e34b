"""A classifier's archive, which holds every number that its results depend on."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._util import archive
from ..errors import CapeError
from ..text.vectors import TextVectors, fingerprint_of_all
from .examples import Examples, Scope
from .kernel import Landmarks
from .model import ClassifierFit, View
from .ngrams import Hashing, Ngrams
from .results import ClassScores, LabelledText, Report, Suspect
from .shares import ShareEstimator

KIND = "classifier"
_ARRAYS = ("sparse_weights", "bias", "shares", "offsets")
_SETTINGS = ("accuracy", "evening_out", "unread_temperature", "threshold", "at_least_one")
_VIEW_PREFIXES = ("", "encoder_")
# What format 2 left to the code.
_FORMAT_2: dict[str, Any] = {
    "sharpness": 2.0,
    "evening_out": 0.75,
    "ngram_weights": {"words": 0.8, "pairs": 0.5, "characters": 0.8},
    "hashing": {"word_rule": 2, "buckets": 1 << 30, "runs": [3, 4, 5], "pair_factor": 1_000_003},
    "unread_temperature": 1.0,
    "threshold": None,
    "at_least_one": False,
}


def classifier_archive(fit: ClassifierFit) -> archive.Archive:
    for label in fit.labels:
        if not isinstance(label, str | int | float):
            raise CapeError(
                f"The label {label!r} is a {type(label).__name__}, which cannot be saved. Fit "
                "with strings, numbers or booleans as labels."
            )
    meta = {
        "labels": list(fit.labels),
        "ngrams": [ngrams.kind for ngrams in fit.ngrams],
        "vectors": fingerprint_of_all(fit.encoders),
        "sharpness": fit.views[0].landmarks.sharpness,
        "ngram_weights": {ngrams.kind: ngrams.weight for ngrams in fit.ngrams},
        "hashing": fit.hashing._asdict(),
        **{name: getattr(fit, name) for name in _SETTINGS},
    }
    arrays = {name: getattr(fit, name) for name in _ARRAYS}
    for ngrams in fit.ngrams:
        arrays |= {f"{ngrams.kind}_keys": ngrams.keys, f"{ngrams.kind}_idf": ngrams.idf}
    for prefix, view in zip(_VIEW_PREFIXES, fit.views, strict=False):
        arrays[f"{prefix}centre"] = view.centre
        arrays[f"{prefix}landmarks"] = view.landmarks.points
        arrays[f"{prefix}dense_weights"] = view.weights
    if fit.examples and fit.scope and fit.estimator and fit.report:
        classes, *rest = fit.report
        meta |= {"examples": fit.examples.labelled, "report": [list(classes.values()), *rest]}
        arrays |= {"scope": np.append(*fit.scope), "estimator": np.array(fit.estimator)}
    return archive.Archive(KIND, meta, arrays)


def load_classifier(source: archive.Source, encoders: Sequence[TextVectors]) -> ClassifierFit:
    def build(saved: archive.Archive) -> ClassifierFit:
        meta = _FORMAT_2 | saved.meta
        arrays = {"offsets": np.zeros(len(meta["labels"]))} | saved.arrays
        if meta["vectors"] != fingerprint_of_all(encoders):
            raise ValueError("it was fitted over other vectors than those beside it")
        views = (
            View(
                encoder,
                arrays[f"{prefix}centre"],
                Landmarks(arrays[f"{prefix}landmarks"], meta["sharpness"]),
                arrays[f"{prefix}dense_weights"],
            )
            for prefix, encoder in zip(_VIEW_PREFIXES, encoders, strict=False)
        )
        ngrams = (
            Ngrams(kind, arrays[f"{kind}_keys"], arrays[f"{kind}_idf"], meta["ngram_weights"][kind])
            for kind in meta["ngrams"]
        )
        fields: dict[str, Any] = {name: arrays[name] for name in _ARRAYS}
        return ClassifierFit(
            tuple(meta["labels"]),
            tuple(views),
            Hashing(**meta["hashing"]),
            tuple(ngrams),
            **fields,
            **{name: meta[name] for name in _SETTINGS},
            **(_checks(meta, arrays) if "report" in meta else {}),
        )

    return archive.load(source, KIND, build)


def _checks(meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    scores, suspects, *rest = meta["report"]
    classes = {label: ClassScores(*own) for label, own in zip(meta["labels"], scores, strict=True)}
    labelled = [LabelledText(*example) for example in meta["examples"]]
    return {
        "examples": Examples(labelled, Hashing(**meta["hashing"])),
        "scope": Scope(arrays["scope"][:-1], float(arrays["scope"][-1])),
        "estimator": ShareEstimator(*arrays["estimator"]),
        "report": Report(classes, [Suspect(*suspect) for suspect in suspects], *rest),
    }
