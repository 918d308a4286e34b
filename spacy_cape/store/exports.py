"""A table's word vectors in the forms that other tools read."""

from pathlib import Path

from .._util.outputs import output_file
from ..cape.model.table import Table
from .pipelines import blank_pipeline, save_pipeline


def write_word2vec(table: Table, path: Path) -> None:
    numbers = " %.6g" * table.dim
    with output_file(path) as file:
        file.write(f"{len(table.vocabulary)} {table.dim}\n".encode())
        for word, mean in zip(table.vocabulary.words, table.means(), strict=True):
            file.write(f"{word}{numbers % tuple(mean.tolist())}\n".encode())


def write_spacy_vectors(table: Table, path: Path) -> None:
    """A blank pipeline with `vocab.vectors`, which looks words up by their exact spelling."""
    from spacy.vectors import Vectors

    nlp = blank_pipeline(table.card.get("lang", "en"))
    strings, words = nlp.vocab.strings, table.vocabulary.words
    keys = [strings.add(word) for word in words]
    vectors = Vectors(
        strings=strings, data=table.means(), keys=keys, name=f"cape_{table.fingerprint}"
    )
    for row, word in enumerate(words):
        for spelling in {word.capitalize(), word.upper()} - {word}:
            vectors.add(strings.add(spelling), row=row)
    nlp.vocab.vectors = vectors
    save_pipeline(nlp, path, {})


EXPORTERS = {"word2vec": write_word2vec, "spacy": write_spacy_vectors}
