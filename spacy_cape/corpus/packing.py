"""Packing documents once, shard by shard, and reusing the result while its source stands."""

import hashlib
import json
import pickle
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import numpy as np

from .._util.archive import Archive, NewerFormat, peek
from .._util.cache import private_cache
from .._util.files import atomic_folder, digest_of
from .._util.progress import log, progress
from .._util.settings import changed, settled
from .._util.workers import Workers
from ..errors import CapeError, warn, warn_ignored
from ..readers.folders import PACKED_FILE, input_files
from ..readers.reader import read_documents
from ..readers.records import Corpus, Reading
from ..readers.streams import STDIN
from ..text.vocabulary import Vocabulary
from ..text.words import NEWEST, Tokenizer
from .analysed import Analysed
from .packed import KIND, LEVELS, MAX_WORDS, PackedCorpus
from .tokens import Tokens, tokenised_shards

_COUNTED_WORDS = 3 * MAX_WORDS  # Past this the rarest are forgotten, which bounds memory.


@contextmanager
def packed(
    corpus: Corpus,
    reading: Reading,
    senses: bool,
    workers: Workers,
    tokenizer: Tokenizer | None = None,
) -> Iterator[PackedCorpus]:
    """The corpus in packed form: cached for files, in memory for a list, and else temporary.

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
    if isinstance(corpus, Analysed) and (senses, tokenizer) == (False, NEWEST):
        yield PackedCorpus.of(corpus.tokens)
    elif isinstance(corpus, Sequence) and not workers.scheduler:
        yield PackedCorpus.of(Tokens.of(read_documents(corpus, reading), senses, tokenizer))
    elif source := _describe(corpus, reading, senses):
        key = json.dumps([source["path"], source["reading"], senses, tokenizer.rule])
        folder = private_cache("corpora") / hashlib.sha256(key.encode()).hexdigest()[:16]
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
    shards = tokenised_shards(read_documents(corpus, reading), senses, tokenizer, workers)
    with atomic_folder(folder, KIND) as draft, tempfile.TemporaryFile(dir=draft) as spool:
        vocabulary, count = _spool(shards, spool, senses, tokenizer)
        spool.seek(0)
        _write_levels(spool, count, vocabulary, draft)
        digests = {name: digest_of(draft / f"{name}.bin") for name in LEVELS}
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


def _spool(
    shards: Iterable[Tokens], spool: IO[bytes], senses: bool, tokenizer: Tokenizer
) -> tuple[Vocabulary, int]:
    """Put the shards on disk while their counts are merged."""
    counts: Counter[str] = Counter()
    written = 0
    with progress("Packing", "words") as advance:
        for shard in shards:
            pickle.dump(shard, spool)
            own = shard.vocabulary
            counts.update(dict(zip(own.words, own.counts.tolist(), strict=True)))
            if len(counts) > _COUNTED_WORDS:
                counts = Counter(dict(counts.most_common(_COUNTED_WORDS // 2)))
            written += 1
            advance(own.total)
    kept = dict(counts.most_common(MAX_WORDS))
    return Vocabulary.of(list(kept), list(kept.values()), senses, tokenizer), written


def _write_levels(spool: IO[bytes], count: int, vocabulary: Vocabulary, folder: Path) -> None:
    with ExitStack() as stack:
        files = {name: stack.enter_context((folder / f"{name}.bin").open("wb")) for name in LEVELS}
        totals = dict.fromkeys(list(LEVELS)[1:], 0)
        for name in totals:
            files[name].write(np.zeros(1, LEVELS[name]).tobytes())
        for _ in range(count):
            shard = pickle.load(spool)
            ids, *levels = shard.filled_levels(vocabulary.rows_of(shard.vocabulary.words))
            files["words"].write(ids.astype(LEVELS["words"]).tobytes())
            for name, offsets in zip(totals, levels, strict=True):
                files[name].write((offsets[1:] + totals[name]).astype(LEVELS[name]).tobytes())
                totals[name] += int(offsets[-1])
