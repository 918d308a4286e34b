"""Search on people's queries, by the cosine of dense vectors alone."""

from collections.abc import Iterator

import numpy as np

from ..._util.vectors import unit_rows
from ...api.cape import Cape
from ..context import CAPE, Context
from ..data.judged import ENGLISH_SETS, RANKS, TUNING_SETS, Judged, judged
from ..peers import Encode
from ..results import Sheet, by_set


def dense_search(context: Context) -> Iterator[Sheet]:
    scores = {}
    for name, data in context.each(ENGLISH_SETS, judged).items():
        adapted = Cape(context.table).adapt(data.documents, purpose="search", threads=1)
        rows = {**context.encoders(), f"{CAPE}, adapted for search": adapted.encode}
        scores[name] = {row: cosine_ndcg(encode, data) for row, encode in rows.items()}
    if scores:
        note = f"nDCG@{RANKS}. Settings were chosen on {', '.join(TUNING_SETS)}."
        yield by_set("Search with dense vectors alone", note, ENGLISH_SETS, scores)


def cosine_ndcg(encode: Encode, data: Judged) -> float:
    cosines = unit_rows(encode(data.queries)) @ unit_rows(encode(data.documents)).T
    return data.ndcg(np.argsort(-cosines, axis=1, kind="stable")[:, :RANKS])
