"""Every migration. An archive is brought into today's form as it loads, and nowhere else."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from .._util import archive
from .._util.archive import FORMAT_VERSION, Archive
from .._util.arrays import check_array
from ..cape.model.table import Table
from ..corpus.analysed import Analysed
from ..corpus.sealing import digest
from ..encoders.second import fingerprint_of_probes
from ..search.inverted_index import InvertedIndex
from ..search.parts import Part
from ..search.passages import Passages
from ..search.records import Entry, cited, key_of
from ..search.strings import Strings
from ..search.terms import Analyser
from ..search.vectors import Vectors
from .folders import bundled_names
from .index_parts import INDEX_FILE, KIND, LIST_FILE, LIST_KIND, group_from, part_from
from .tables import load_table

T = TypeVar("T")
Json = dict[str, Any]

# What format 2 left to the code.
_CLASSIFIER: Json = {
    "sharpness": 2.0,
    "evening_out": 0.75,
    "ngram_weights": {"words": 0.8, "pairs": 0.5, "characters": 0.8},
    "hashing": {"buckets": 1 << 30, "runs": [3, 4, 5], "pair_factor": 1_000_003},
    "unread_temperature": 1.0,
    "threshold": None,
    "at_least_one": False,
}
_RANKING: Json = {"k1": 1.2, "b": 0.75, "word_weight": 0.3, "start_weight": 0.3, "start_letters": 5}
_RANKING |= {"stop_word_weight": 0.3, "encoder_share": 0.3, "record_weight": 0.5, "respelling": 0}
_RANKING |= {"feedback_passages": 10, "feedback_weight": 1.5, "feedback_temperature": 0.15}
_RANKING |= {"identifier_bonus": 2.0, "few_holders": 10, "fewer_holders": 3}
_MATCH_NAMES = ("match_words", "match_cosine", "match_keyness", "match_needed")
_MATCH, _MATCH_WITHOUT_KEYNESS = (8.6, 11.0, 2.4, 9.9), (9.6, 15.0, 0.0, 9.3)


def load(source: archive.Source, kind: str, build: Callable[[Archive], T]) -> T:
    """As `archive.load`, for the kinds that have changed."""

    def upgraded(saved: Archive) -> T:
        return build(saved if saved.version == FORMAT_VERSION else _UPGRADES[kind](saved))

    return archive.load(source, kind, upgraded)


def _checkpoint(saved: Archive) -> Archive:
    """Format 1 has no word rule, and an anchor that no step reads. Adapting kept every row."""
    run = {"word_rule": 1, "min_texts": 1, "max_pairs": 0, **saved.meta["run"]}
    run.pop("anchor", None)
    return replace(saved, meta=saved.meta | {"run": run, "whole": True})


def _encoder(saved: Archive) -> Archive:
    """It read only as much of a text as the encoder takes at once."""

    added = {"reads_whole": False, "fingerprint": fingerprint_of_probes(saved.arrays["vectors"])}
    return replace(saved, meta=saved.meta | added)


def _themes(saved: Archive) -> Archive:
    """They read no tone, and have no sub-themes."""
    meta = {"scales": [1.0], "edits": [], "private": [], **saved.meta}
    meta |= {"sets_apart": False, "opinions": False}
    meta["themes"] = [theme | {"subthemes": []} for theme in meta["themes"]]
    meta["cleaner"] = cleaner = dict(meta.get("cleaner", {}))
    cleaner["phrases"] = cleaner.pop("passages", [])
    meta["repeated_digests"] = [digest([text]) for text in meta.get("repeated", ())]
    slopes = {
        name.replace("biases", "tone_slopes"): np.zeros_like(array)
        for name, array in saved.arrays.items()
        if name.endswith("biases")
    }
    return replace(saved, meta=meta, arrays=saved.arrays | slopes)


def _classifier(saved: Archive) -> Archive:
    """Format 2 has no report. In format 3, each example's text is its own pool of n-grams."""
    from ..classify.examples import KINDS
    from ..classify.ngrams import Hashing, Ngrams, find_ngrams, side_by_side
    from ..classify.saving import example_arrays

    meta = _CLASSIFIER | saved.meta
    meta["hashing"] = {name: meta["hashing"][name] for name in Hashing._fields}
    arrays = dict.fromkeys(("offsets", "tone_slopes"), np.zeros(len(meta["labels"]))) | saved.arrays
    if "report" in meta:
        meta["report"] = [*meta["report"], None]
        examples = Analysed.of(text for _, text, _ in meta["examples"])
        found = find_ngrams(examples, KINDS, Hashing(**meta["hashing"]))
        ngrams = [Ngrams.fit(kind, bags, 1, 200_000, 1) for kind, bags in found.items()]
        arrays |= example_arrays(ngrams, side_by_side(ngrams, found), np.arange(len(examples)))
    return replace(saved, meta=meta, arrays=arrays)


_UPGRADES = {
    "checkpoint": _checkpoint,
    "record of an encoder": _encoder,
    "set of themes": _themes,
    "classifier": _classifier,
}


def with_base_words(table: Table) -> Table:
    """Up to format 3, an adapted model does not say where the words that it gained begin."""
    if "base_words" in table.card or "adapted_from" not in table.card:
        return table
    spelling = table.vocabulary.spelling.tobytes()
    bundled = (load_table(name).vocabulary for name in reversed(bundled_names()))
    base = next((len(own) for own in bundled if spelling.startswith(own.spelling.tobytes())), None)
    if base is None:  # Words come commonest first, and the added ones begin that again.
        rises = np.flatnonzero(np.diff(table.vocabulary.counts) > 0)
        base = int(rises[0]) + 1 if len(rises) else 0
    return replace(table, card={**table.card, "base_words": base})


def load_index_list(folder: Path, table: Table, build: Callable[[Archive], T]) -> T:
    """In format 2, an index is its one part and has no list."""

    def listed(saved: Archive) -> T:
        return build(saved if saved.version == FORMAT_VERSION else _index_list(saved, table))

    if archive.peek(first := folder / INDEX_FILE).get("format_version") == 2:
        return archive.load(first, KIND, lambda part: listed(_list_of(part)), mapped=True)
    return archive.load(folder / LIST_FILE, LIST_KIND, listed)


def index_history(folder: Path) -> list[str]:
    """Without loading it. In format 2, its checksum stands for the build."""
    if "meta" in (header := archive.peek(folder / LIST_FILE)):
        return list(header["meta"].get("history", ()))
    digest = archive.peek(folder / INDEX_FILE).get("sha256")
    return [str(digest)[:16]] if digest else []


def _list_of(part: Archive) -> Archive:
    """Format 2 does not say how long a passage may be, so its longest shows that."""
    longest = max(map(len, _strings(part, "text").texts()), default=0)
    is_split = (np.diff(part.arrays["passages.records"]) == 0).any()
    meta = part.meta | {"parts": [part.sha256], "history": [str(part.sha256)[:16]]}
    meta["max_chars"] = max(longest, 100 if is_split else 2000)
    meta["tuning"] = {"vector_weight": meta["vector_weight"]}
    return replace(part, meta=meta | {"stemmer_version": None}, arrays={})


def _index_list(saved: Archive, table: Table) -> Archive:
    """Its model may have kept the words of removed records. Turkish was folded before stemming."""
    meta, said = dict(saved.meta), saved.meta["tuning"]
    has_keyness = said["vector_weight"] != 0.3 and table.vocabulary.total >= 10**7
    match = zip(_MATCH_NAMES, _MATCH if has_keyness else _MATCH_WITHOUT_KEYNESS, strict=True)
    meta["tuning"] = _RANKING | dict(match) | said
    meta["tuning"].pop("match_odds", None)
    meta["stale_words"] = len(meta["history"]) > 1
    if meta["stemmer"] == "tr":
        meta["stemmer_version"] = None
    return replace(saved, meta=meta)


def index_part(saved: Archive, analyser: Analyser, encoders: int) -> Part:
    """Format 2 has only hashes of its words, so they are read again from its texts."""

    if saved.version > 2:
        return part_from(saved.arrays, encoders)
    passages = Passages.of(list(_entries(saved)))
    keywords = InvertedIndex.of(Analysed.of(passages.texts.texts()), analyser)
    return Part(passages, keywords, [group_from(saved.arrays, "vectors", Vectors)])


def without_removed(part: Part, listed: Archive, number: int) -> Part:
    """Format 3 only marks the records that were removed."""
    if not listed.arrays:
        return part
    check_array("records", kept := listed.arrays[str(number)], np.bool_, len(part.passages.keys))
    return part.only(kept)


def _strings(part: Archive, name: str) -> Strings:

    return Strings(part.arrays[f"passages.{name}s"], part.arrays[f"passages.{name}_offsets"])


def _entries(part: Archive) -> Iterator[Entry]:

    records, starts = part.arrays["passages.records"], part.arrays["passages.starts"]
    texts, chunks = _strings(part, "text"), {}
    check_array("records", records, np.int32, texts.size)
    rows = zip(records.tolist(), starts.tolist(), texts.texts(), strict=True)
    for record, group in groupby(rows, lambda row: row[0]):
        whole, spans = "", []
        for _, start, text in group:
            whole = whole.ljust(start, "\n") + text
            spans.append((start, len(whole)))
        chunks[record] = cited(whole, spans)
    for record, name in enumerate(_strings(part, "id").values()):
        yield Entry(record if name is None else key_of(name), name, chunks.get(record, ()))
