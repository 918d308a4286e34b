"""How many topics are found, and at what cost in memory."""

import tracemalloc

import numpy as np
import pytest
from stand_ins import NAMES, Author
from support import about

from spacy_cape.api.cape import table_of
from spacy_cape.segment.topics import choose


def planted(topics, length):
    author = Author(0)
    return [s for n in range(topics) for s in author.sentences(NAMES[n % len(NAMES)], length)]


@pytest.mark.parametrize("granularity", [0.25, 0.5, 0.75, 1, 1.5, 3])
def test_granularity_moves_the_count_in_proportion(cape, granularity):
    found = cape.segment(" ".join(planted(24, 8)), granularity=granularity)
    assert len(found) == 24 * granularity


def test_turns_of_one_word_do_not_change_the_topics(cape):
    turns = [turn for said in planted(4, 10) for turn in (said, "Yeah.", "Okay.", "Mm.", "Right.")]
    text = " ".join(turns)
    found = cape.segment(text, units=turns)
    assert [segment.text.count("were near") for segment in found] == [10] * 4


@pytest.mark.parametrize("label", ["cooking", "astronomy", "finance"])
@pytest.mark.parametrize("count", [1, 2, 5, 10])
def test_a_short_text_on_one_subject_stays_whole(cape, label, count):
    assert len(cape.segment(" ".join(about(label)[:count]))) == 1


def test_a_topic_may_outlast_the_beam(cape):
    found = cape.segment(" ".join(planted(3, 400)))
    assert [segment.text.count(".") for segment in found] == [400] * 3


def test_tiny_units_keep_to_limits_in_little_memory(cape):
    text = " ".join(planted(30, 100))
    units = [text[at : at + 3] for at in range(0, len(text), 3)]
    layout, sizes = np.zeros(len(units)), np.append(0.0, np.cumsum(list(map(len, units))))
    assert len(choose(table_of(cape), units, layout, sizes=sizes, most=3)[0]) == len(units)
    tracemalloc.start()
    path, _ = choose(table_of(cape), units, layout, sizes=sizes, least=900, most=1000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    spans = np.diff(sizes[[*path, len(units)]])
    assert spans.min() >= 900 and spans.max() <= 1000
    assert peak < 45 * len(text)


def test_a_maximum_cuts_a_text_of_one_subject_where_it_turns(cape):
    text = " ".join(about("cooking")[:3])
    assert len(cape.segment(text)) == 1
    found = cape.segment(text, max_chars=int(0.55 * len(text)))
    assert [segment.text.strip() for segment in found] == about("cooking")[:3]
