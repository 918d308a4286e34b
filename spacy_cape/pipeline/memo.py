"""Keeps what was lately computed for a long Doc or Span, so that a loop over it stays linear.

Nothing is kept on the Doc, so copies, slices and pickles start afresh. Nor is the text a key,
since reading `doc.text` takes longer than encoding it.
"""

from collections.abc import Callable, Hashable
from functools import lru_cache, wraps
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from spacy.tokens import Doc, Span

_MIN_TOKENS = 64  # Anything shorter is cheap to compute again.
_MAX_ARRAYS = 512  # in all, since an SCDV vector can outweigh its Doc

# Stands for a Doc in its present state, and does not keep it alive.
_states: WeakKeyDictionary[Doc, object] = WeakKeyDictionary()


def remembered(compute: Callable[..., np.ndarray]) -> Callable[..., np.ndarray]:
    """Decorate `compute(item)` or `compute(handle, item)`. Each caller gets an array of its own."""

    @wraps(compute)
    def recall(*arguments: Any) -> np.ndarray:
        item = arguments[-1]
        if not isinstance(item, (Doc, Span)) or len(item) < _MIN_TOKENS:
            return compute(*arguments)
        state = _states.setdefault(item.doc, object())
        start = item.start if isinstance(item, Span) else None
        models = [handle.fingerprint for handle in arguments[:-1]]
        slot = _slot(compute, state, start, len(item), *models)
        if not slot:
            slot.append(compute(*arguments))
        return slot[0].copy()

    return recall


def forget(doc: Doc) -> None:
    """Call this on changing a Doc's tokens, senses or model."""
    _states.pop(doc, None)


@lru_cache(maxsize=_MAX_ARRAYS)
def _slot(*key: Hashable) -> list[np.ndarray]:
    """Empty at first. The caller fills it, so that the cache holds no Doc and no model."""
    return []
