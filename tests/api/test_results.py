"""Results are frozen dataclasses, which lose no field in a table or a copy."""

import pickle
from dataclasses import FrozenInstanceError, asdict, replace

import pandas as pd
import pytest
from support import SAMPLE

from spacy_cape import Index, Themes, find_trends

RESULTS = {
    "hit": lambda m: Index.build(["# Sky\n\nMoons."], None, m, metadata=[{"a": 1}]).search("moon")[
        0
    ],
    "theme": lambda m: replace(Themes.fit(["Bake the bread."], model=m)[0], mixed=True),
    "trend": lambda m: find_trends(SAMPLE / "inbox.csv", "date")[0],
    "segment": lambda m: m.segment("# Sky\n\nMoons.")[0],
}
FILLED = {
    "hit": ["match", "metadata", "headings", "highlights"],
    "theme": ["mixed"],
    "trend": ["kind", "changes", "examples"],
    "segment": ["headings"],
}


@pytest.mark.parametrize("kind", RESULTS)
def test_no_field_is_lost(kind, slim):
    result = RESULTS[kind](slim)
    assert pickle.loads(pickle.dumps(result)) == result == replace(result)
    assert len({result, replace(result)}) == 1
    (row,) = pd.DataFrame([result]).to_dict("records")
    assert all(row[name] and asdict(result)[name] for name in FILLED[kind])
    with pytest.raises(FrozenInstanceError):
        setattr(result, FILLED[kind][0], None)
    with pytest.raises(TypeError):
        tuple(result)
