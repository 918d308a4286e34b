"""A classifier's archive, which holds every number that its results depend on."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._util import archive
from .._util.arrays import check_numbers
from ..errors import CapeError
from ..text.vectors import TextVectors, fingerprint_of_all
from .code_book import DescribedCodes
from .examples import KINDS, Examples, Scope
from .kernel import Landmarks
from .model import ClassifierFit, View
from .ngrams import Hashing, Ngrams, Sparse
from .results import ClassScores, LabelledText, Report, Suspect
from .shares import ShareEstimator

KIND = "classifier"
_ARRAYS = ("sparse_weights", "bias", "shares", "offsets", "tone_slopes")
_SETTINGS = ("accuracy", "evening_out", "unread_temperature", "threshold", "at_least_one")
_SPARSE = ("data", "indices", "indptr")
_BOOK = "code_book_"
_VIEW_PREFIXES = ("", "encoder_")


def classifier_archive(fit: ClassifierFit, keep_texts: bool) -> archive.Archive:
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
        arrays |= _ngram_arrays(ngrams, "")
    for prefix, view in zip(_VIEW_PREFIXES, fit.views, strict=False):
        arrays[f"{prefix}centre"] = view.centre
        arrays[f"{prefix}landmarks"] = view.landmarks.points
        arrays[f"{prefix}dense_weights"] = view.weights
    if fit.code_book:
        arrays |= {_BOOK + name: array for name, array in fit.code_book._asdict().items()}
    if fit.examples and fit.scope and fit.estimator and fit.report:
        (classes, suspects, *rest), examples = fit.report, fit.examples
        labelled, doubtful = (
            [row if keep_texts else row._replace(text=None) for row in rows]
            for rows in (examples.labelled, suspects)
        )
        meta |= {"examples": labelled, "report": [list(classes.values()), doubtful, *rest]}
        arrays |= example_arrays(examples.ngrams, examples.pools, examples.owners)
        arrays |= {"scope": np.append(*fit.scope), "estimator": np.array(fit.estimator)}
    return archive.Archive(KIND, meta, arrays)


def example_arrays(
    ngrams: Sequence[Ngrams], pools: Sparse, owners: np.ndarray
) -> dict[str, np.ndarray]:
    arrays = {f"pool_{name}": getattr(pools, name) for name in _SPARSE}
    for kind in ngrams:
        arrays |= _ngram_arrays(kind, "example_")
    return arrays | {"owners": owners}


def classifier_from(saved: archive.Archive, encoders: Sequence[TextVectors]) -> ClassifierFit:
    meta, arrays = saved.meta, saved.arrays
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
    ngrams = (_ngrams(arrays, "", kind, meta["ngram_weights"][kind]) for kind in meta["ngrams"])
    fields: dict[str, Any] = {name: arrays[name] for name in _ARRAYS}
    if f"{_BOOK}words" in arrays:
        fields["code_book"] = DescribedCodes(
            *(arrays[_BOOK + name] for name in DescribedCodes._fields)
        )
    return ClassifierFit(
        tuple(meta["labels"]),
        tuple(views),
        Hashing(**meta["hashing"]),
        tuple(ngrams),
        **fields,
        **{name: meta[name] for name in _SETTINGS},
        **(_checks(meta, arrays) if "report" in meta else {}),
    )


def _checks(meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    scores, suspects, checked, accuracy, interval = meta["report"]
    rest = checked, accuracy, interval and tuple(interval)
    classes = {label: ClassScores(*own) for label, own in zip(meta["labels"], scores, strict=True)}
    return {
        "examples": _examples(meta, arrays),
        "scope": Scope(arrays["scope"][:-1], float(arrays["scope"][-1])),
        "estimator": ShareEstimator(*arrays["estimator"]),
        "report": Report(classes, [Suspect(*suspect) for suspect in suspects], *rest),
    }


def _examples(meta: dict[str, Any], arrays: dict[str, np.ndarray]) -> Examples:
    labelled, hashing = [LabelledText(*row) for row in meta["examples"]], Hashing(**meta["hashing"])
    ngrams = [_ngrams(arrays, "example_", kind, 1) for kind in KINDS]
    entries = tuple(arrays[f"pool_{name}"] for name in _SPARSE)
    pools = Sparse(entries, shape=(len(entries[2]) - 1, sum(len(own.keys) for own in ngrams)))
    return Examples(labelled, hashing, ngrams, pools, arrays["owners"])


def _ngram_arrays(ngrams: Ngrams, prefix: str) -> dict[str, np.ndarray]:
    return {f"{prefix}{ngrams.kind}_{name}": getattr(ngrams, name) for name in ("keys", "idf")}


def _ngrams(arrays: dict[str, np.ndarray], prefix: str, kind: str, weight: float) -> Ngrams:
    keys, idf = (arrays[f"{prefix}{kind}_{name}"] for name in ("keys", "idf"))
    check_numbers("idf", idf, *keys.shape)
    return Ngrams(kind, keys, idf, weight)
