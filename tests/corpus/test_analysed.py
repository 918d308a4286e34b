"""The analysed corpus, and that each job analyses its texts only once."""

import hashlib
import re
import sys
import threading
from collections import Counter
from datetime import date, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from stand_ins import Author
from support import cli, made_up_corpus, write_table

from spacy_cape._util.workers import Workers
from spacy_cape.cape.model.table import Table
from spacy_cape.corpus import neighbours
from spacy_cape.corpus.analysed import Analysed
from spacy_cape.corpus.packed import LEVELS, PackedCorpus
from spacy_cape.corpus.packing import pack
from spacy_cape.text import folding
from spacy_cape.text.words import split_words
from spacy_cape.trends.neighbourhoods import neighbourhoods

TEXTS = st.lists(st.lists(st.sampled_from(["a", "Be", "7", " ", ". ", "\n\n", "中"])).map(" ".join))
MARK = re.compile(r"🔖 q\d+")


@given(TEXTS, st.randoms())
def test_any_selection_has_its_own_texts_words(texts, draw):
    rows = draw.choices(range(len(texts)), k=len(texts))
    tokens = Analysed.of(texts).take(np.array(rows, int)).tokens
    (ids, offsets), words = tokens.bags, tokens.vocabulary.words
    found = [[words[n] for n in ids[a:b]] for a, b in zip(offsets, offsets[1:], strict=False)]
    assert found == [split_words(texts[row]) for row in rows]
    assert dict(zip(words, tokens.vocabulary.counts, strict=True)) == Counter(sum(found, []))


def test_copies_differ_only_in_case_punctuation_and_numbers():
    texts = ["Order 12 is late", "late is order", "ORDER A345 is late!", "12", "13", "12"]
    assert Analysed.of(texts).copies.tolist() == [0, 1, 0, 2, 3, 2]


def test_packed_in_memory_as_on_disk(tmp_path, monkeypatch):
    monkeypatch.setattr("spacy_cape.corpus.tokens._SHARD_CHARS", 2000)
    texts = ["", *made_up_corpus(30), "?\n\n!", "Last words."]
    ours = PackedCorpus.of(Analysed.of(texts).tokens)
    theirs = pack(texts, tmp_path / "packed", {}, False, Workers(1))
    assert ours.digest == theirs.digest and ours.vocabulary.words == theirs.vocabulary.words
    for name in LEVELS:
        assert getattr(ours, name).tolist() == getattr(theirs, name).tolist()


@pytest.fixture
def passes(monkeypatch):
    """How often each text was read by a kernel and encoded, and each search for neighbours made.

    A text with an emoji is folded in Python, however it is read.
    """
    read, encoded, searched = Counter(), Counter(), Counter()
    dropped, encode = folding._DROPPED, Table.encode
    searchers = neighbours.nearest.__code__, neighbourhoods.__code__

    class Folding:
        def sub(self, new, text):
            if len(marks := MARK.findall(text)) == 1:  # Several are a sample of the language.
                read.update(marks)
            return dropped.sub(new, text)

    def counted(table, texts, *rest, **named):
        encoded.update(m[0] for text in texts if len(m := MARK.findall(text)) == 1)
        return encode(table, texts, *rest, **named)

    def watch(frame, event, _):
        if event != "call" or frame.f_code is not neighbours.over_cosines.__code__:
            return
        if frame.f_back.f_code in searchers:
            arrays = (frame.f_locals[name].tobytes() for name in ("centres", "points"))
            searched[tuple(hashlib.sha256(array).digest() for array in arrays)] += 1

    monkeypatch.setattr(folding, "_DROPPED", Folding())
    monkeypatch.setattr(Table, "encode", counted)
    monkeypatch.setattr(Table, "_main_language", lambda *_: "en")  # It reads a small sample.
    sys.setprofile(watch)
    threading.setprofile(watch)
    yield read, encoded, searched
    sys.setprofile(None)
    threading.setprofile(None)


JOBS = {  # each with its number of searches for neighbours
    "themes": (
        ["out.csv", "--other", "rest", "--html", "out.html", "--date-column", "day"],
        8,
    ),  # and one for each theme
    "trends": (["--date-column", "day"], 2),
    "classify": (["out.csv", "--other", "rest", "--threads", 1], 0),
    "index": (["index", "--threads", 1], 0),
}


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize("ending", ["", " Sent from my phone, so please excuse any typing."])
def test_a_job_reads_each_text_at_most_twice(job, ending, passes, slim_folder, at_home):
    author, topics = Author(0), ["space", "food", "sport", "money"] * 100
    rows = [
        (f"{author.text(topic)[:-1]} 🔖 q{n}.{ending * (n % 2)}", topic * (n < 40), day)
        for n, topic in enumerate(topics)
        for day in [date(2024, 1, 1) + timedelta(n % 37)]
    ]
    write_table("in.csv", [("text", "label", "day"), *rows])
    options, searches = JOBS[job]
    cli(job, "in.csv", *options, "--model", slim_folder)
    read, encoded, searched = passes
    assert len(encoded) == len(rows) and max(encoded.values()) <= 2
    assert len(read) == len(rows) and max((read - encoded).values()) <= 2
    assert searched.total() == len(searched) <= searches
    assert bool(searched) == bool(searches)
