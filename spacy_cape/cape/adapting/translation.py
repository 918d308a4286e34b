"""A corpus of several languages as one, so that what one of them teaches serves them all."""

from dataclasses import replace

import numpy as np

from ...corpus.packed import PackedCorpus
from ...text.vocabulary import Bags, Vocabulary
from ..model.table import Table


def translated(table: Table, corpus: PackedCorpus) -> tuple[Table, PackedCorpus]:
    """The model, expecting the corpus's languages; and the corpus, with each word that the lexicon
    reads as its nearest English word. Rows of a language's own would drift apart from the rest."""
    if table.lexicon is None:
        return table, corpus
    documents = Bags(corpus.words, corpus.sentences[corpus.paragraphs[corpus.documents]])
    found = table.language_numbers(corpus.vocabulary, documents)
    lexicon = table.lexicon.fitted(found)
    foreign = [n for n in lexicon.in_use(found).tolist() if 0 < n < len(lexicon.readable)]
    if not foreign:
        return table, corpus
    table = replace(table, lexicon=lexicon)
    languages = table.language_numbers(corpus.vocabulary, documents).repeat(documents.lengths)
    numbers, ids = dict(corpus.vocabulary.rows), np.array(corpus.words)
    for language in foreign:
        used, places = np.unique(ids[languages == language], return_inverse=True)
        words = corpus.vocabulary.select(used).words
        glosses = zip(words, table.glosses(words, lexicon.codes[language]), strict=True)
        own = [numbers.setdefault((gloss or [word])[0], len(numbers)) for word, gloss in glosses]
        ids[languages == language] = np.array(own, np.int32)[places]
    counts, was = np.bincount(ids, minlength=len(numbers)), corpus.vocabulary
    vocabulary = Vocabulary.of(list(numbers), counts, was.senses, was.tokenizer)
    return table, replace(corpus, vocabulary=vocabulary, words=ids)
