"""Packing documents once, shard by shard, and reusing the result while its source stands."""

import hashlib
import json
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np

from .._util.archive import Archive, NewerFormat, peek
from .._util.files import atomic_folder, cache_folder
from .._util.progress import log, progress
from .._util.settings import changed, settled
from .._util.workers import Workers, shards
from ..errors import CapeError, warn, warn_ignored
from ..readers.folders import PACKED_FILE, input_files
from ..readers.reader import read_documents
from ..readers.records import Corpus, Reading
from ..readers.streams import STDIN
from ..text.sentences import split_paragraphs, split_sentences
from ..text.vocabulary import Bags, Vocabulary, count_words, running_total
from ..text.words import NEWEST, Tokenizer
from .packed import KIND, LEVELS, PackedCorpus, level_digest

MAX_WORDS = 1_000_000
_SHARD_CHARS = 4_000_000
_COUNTED_WORDS = 3 * MAX_WORDS  # Past this the rarest are forgotten, which bounds memory.
_SHARD_ARRAYS = 6


@contextmanager
def packed(
    corpus: Corpus,
    reading: Reading,
    senses: bool,
    workers: Workers,
    tokenizer: Tokenizer | None = None,
) -> Iterator[PackedCorpus]:
    """The corpus in packed form: cached if it is files, and temporary if it is a stream.

    `tokenizer` is that of the model that will read it. Without one, the newest is used.
    """
    if isinstance(corpus, Path) and (corpus / PACKED_FILE).is_file():
        words = PackedCorpus.open(corpus)
        _warn_if_stale(corpus, words.source)
        used = {**(words.source or {}).get("reading", {}), "senses": words.vocabulary.senses}
        asked: dict[str, Any] = {**reading, "senses": True}
        given = [*changed(Reading, reading), *["senses"] * senses]
        other = [name for name in given if asked[name] != used.get(name)]
        warn_ignored(other, f"{corpus} is already packed, and keeps the options that `pack` had")
        if tokenizer and tokenizer != (own := words.vocabulary.tokenizer):
            warn(
                f"{corpus} was packed under word rule {own.rule}, and the model has rule "
                f"{tokenizer.rule}, so a few words will not match. Give the texts themselves."
            )
        yield words
        return
    tokenizer = tokenizer or NEWEST
    if source := _describe(corpus, reading, senses):
        key = json.dumps([source["path"], source["reading"], senses, tokenizer.rule])
        folder = cache_folder("corpora") / hashlib.sha256(key.encode()).hexdigest()[:16]
        yield _reused(folder, source) or pack(corpus, folder, reading, senses, workers, tokenizer)
    else:
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            yield pack(corpus, Path(scratch) / "corpus", reading, senses, workers, tokenizer)


def pack(
    corpus: Corpus,
    folder: Path,
    reading: Reading,
    senses: bool,
    workers: Workers,
    tokenizer: Tokenizer = NEWEST,
) -> PackedCorpus:
    source = _describe(corpus, reading, senses)
    work = shards(read_documents(corpus, reading), lambda text: len(text) + 1, _SHARD_CHARS)
    with atomic_folder(folder, KIND) as draft, tempfile.TemporaryFile(dir=draft) as spool:
        packed_shards = workers.map(partial(_pack_shard, senses=senses, tokenizer=tokenizer), work)
        vocabulary, count = _spool(packed_shards, spool, senses, tokenizer)
        spool.seek(0)
        _write_levels(spool, count, vocabulary, draft)
        digests = {name: level_digest(draft / f"{name}.bin") for name in LEVELS}
        meta = {"senses": senses, "source": source, "sha256": digests}
        Archive(KIND, meta, vocabulary.arrays).write(draft / PACKED_FILE)
    return PackedCorpus.open(folder)


def _describe(corpus: Corpus, reading: Reading, senses: bool) -> dict[str, Any] | None:
    """What must stay the same for a packed corpus to be reused. A stream has no such thing."""
    if not isinstance(corpus, Path) or corpus == STDIN:
        return None
    files = input_files(corpus).files
    if not all(file.is_file() for file in files):
        return None
    stats = [(str(f.relative_to(corpus)), f.stat()) for f in files]
    state = [(name, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for name, stat in stats]
    return {
        "path": str(corpus.resolve()),
        "reading": settled(Reading, reading),
        "senses": senses,
        "files": hashlib.sha256(json.dumps(state).encode()).hexdigest(),
    }


def _reused(folder: Path, source: dict[str, Any]) -> PackedCorpus | None:
    """One that is about to be replaced is never mapped, since Windows could not rename it."""
    if not folder.exists():
        return None
    if peek(folder / PACKED_FILE).get("meta", {}).get("source", source) != source:
        log.info("%s has changed; packing it again.", source["path"])
        return None
    try:
        corpus = PackedCorpus.open(folder)
    except NewerFormat:
        raise
    except CapeError:
        log.warning("The packed corpus in %s is damaged; packing it again.", folder)
        return None
    log.info("Reusing the packed corpus in %s.", folder)
    return corpus


def _warn_if_stale(folder: Path, source: dict[str, Any] | None) -> None:
    """A pack that the user made is theirs, and is used as it is."""
    with suppress(CapeError, OSError):
        now = source and _describe(Path(source["path"]), Reading(), source["senses"])
        if source and now and now["files"] != source["files"]:
            log.warning(
                "%s has changed since it was packed, and %s is used as it is. To bring it up to "
                "date, run `pack` again.",
                *(source["path"], folder),
            )


def _pack_shard(documents: list[str], senses: bool, tokenizer: Tokenizer) -> tuple[np.ndarray, ...]:
    """One shard, under a vocabulary of its own."""
    sentences: list[str] = []
    paragraph_ends, document_ends = [0], [0]
    for document in documents:
        for paragraph in split_paragraphs(document):
            sentences += split_sentences(paragraph)
            paragraph_ends.append(len(sentences))
        document_ends.append(len(paragraph_ends) - 1)
    local, bags = count_words(sentences, senses, tokenizer)
    return local.spelling, local.counts, *bags, np.array(paragraph_ends), np.array(document_ends)


def _spool(
    packed_shards: Iterable[tuple[np.ndarray, ...]],
    spool: IO[bytes],
    senses: bool,
    tokenizer: Tokenizer,
) -> tuple[Vocabulary, int]:
    """Put the shards on disk while their counts are merged."""
    counts: Counter[str] = Counter()
    written = 0
    with progress("Packing", "words") as advance:
        for shard in packed_shards:
            for array in shard:
                np.save(spool, array)
            local = Vocabulary(shard[0], shard[1])
            counts.update(dict(zip(local.words, local.counts.tolist(), strict=True)))
            if len(counts) > _COUNTED_WORDS:
                counts = Counter(dict(counts.most_common(_COUNTED_WORDS // 2)))
            written += 1
            advance(int(local.counts.sum()))
    kept = dict(counts.most_common(MAX_WORDS))
    return Vocabulary.of(list(kept), list(kept.values()), senses, tokenizer), written


def _write_levels(spool: IO[bytes], count: int, vocabulary: Vocabulary, folder: Path) -> None:
    """Renumber each shard's words, and drop the sentences, paragraphs and documents left empty."""
    with ExitStack() as stack:
        files = {name: stack.enter_context((folder / f"{name}.bin").open("wb")) for name in LEVELS}
        totals = dict.fromkeys(list(LEVELS)[1:], 0)
        for name in totals:
            files[name].write(np.zeros(1, LEVELS[name]).tobytes())
        for _ in range(count):
            spelling, counts, ids, sentences, *upper = (
                np.load(spool) for _ in range(_SHARD_ARRAYS)
            )
            rows = vocabulary.rows_of(Vocabulary(spelling, counts).words)
            ids, sentences = Bags(ids, sentences).renumbered(rows)
            files["words"].write(ids.astype(LEVELS["words"]).tobytes())
            kept_below = None
            for name, offsets in zip(totals, [sentences, *upper], strict=True):
                offsets = offsets if kept_below is None else kept_below[offsets]
                filled = np.diff(offsets) > 0
                files[name].write(
                    (offsets[1:][filled] + totals[name]).astype(LEVELS[name]).tobytes()
                )
                totals[name] += int(offsets[-1])
                kept_below = running_total(filled)
