"""Feeds the tokenizer and the pooling random texts for so many seconds: fuzz_kernels.py SECONDS.

`.ci/checked` runs it on a build that stops at any access out of bounds.
"""

import random
import sys
import time
import warnings
from itertools import count

import numpy as np
import plain_words
from text.test_words import FRAGMENTS, random_table

from spacy_cape.store.tables import load_table
from spacy_cape.text.vocabulary import count_words


def random_text(draw):
    def part():
        kind = draw.random()
        if kind < 0.8:
            return draw.choice(FRAGMENTS)
        if kind < 0.99:
            return chr(draw.randrange(draw.choice([0x80, 0x800, 0x3400, 0x110000])))
        return draw.choice(FRAGMENTS) * draw.randrange(300)

    return "".join(part() for _ in range(draw.randrange(draw.choice([3, 30, 300]))))


def fuzz(seed, plain, others):
    """One batch: `plain` is held to its plain form, and any table to itself one text at a time."""
    draw = random.Random(seed)
    texts = [random_text(draw) for _ in range(draw.randrange(80))]
    for table in (plain, *others):
        together, tokenizer = table.encode(texts), table.vocabulary.tokenizer
        assert np.isfinite(together).all(), seed
        for text, vector in zip(texts, together, strict=True):
            np.testing.assert_array_equal(table.encode_one(text), vector, f"seed {seed}")
        assert not table.has_tone or np.isfinite(table.tones(texts)).all(), seed
        lengths = [len(table.vocabulary.split(text)) for text in texts]
        assert table.vocabulary.bags(texts).lengths.tolist() == lengths, seed
        vocabulary, bags = count_words(texts, table.vocabulary.senses, tokenizer)
        assert len(vocabulary.words) == len(set(bags.ids.tolist())), seed
    for text in texts[:3]:
        expected = plain_words.encode(plain, text)
        np.testing.assert_allclose(plain.encode_one(text), expected, 1e-4, 1e-4, True, f"{seed=}")
    return len(texts)


def tables():
    return random_table(70), [
        random_table(5, senses=True),
        *map(load_table, ("en_cape_wiki_1", "default")),
    ]


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "This model.s language")
    end, tried, models = time.monotonic() + float(sys.argv[1]), 0, tables()
    for seed in count(random.randrange(2**40)):
        tried += fuzz(seed, *models)
        if time.monotonic() > end:
            break
    print(f"{tried:,} texts passed.")
