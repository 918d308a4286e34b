"""A bundled model that ships as what it adds to another, since the wheel has no room for both."""

import numpy as np

from .._util import archive
from .._util.archive import Archive
from .._util.arrays import aligned_empty
from ..cape.model.table import KIND as TABLE
from ..cape.model.table import Table

KIND = "set of additions to a CAPE model"
LEXICON, LEXICON_FILE = "lexicon", "lexicon.safetensors"
_BY_ROW = ("codes", "scales", "log_variances", "openers")
_APPENDED = ("spelling", "counts")
_SHARED = ("piece_spelling", "piece_rows", "piece_codes", "piece_scales")


def additions(table: Table, base: Table, name: str) -> Archive:
    """`table` has the base's words first, and its pieces."""
    whole, old, words = table.to_archive(), base.to_archive(), len(base.codes)
    same = [(whole.arrays[n][:words] == old.arrays[n]).reshape(words, -1).all(1) for n in _BY_ROW]
    rows = np.setdiff1d(np.arange(len(table.codes)), np.flatnonzero(np.all(same, axis=0)))
    arrays = {
        n: array
        for n, array in whole.arrays.items()
        if n not in {*_SHARED, *lexicon_archive(table).arrays}
    }
    arrays |= {n: arrays[n][rows] for n in _BY_ROW}
    arrays |= {n: arrays[n][len(old.arrays[n]) :] for n in _APPENDED}
    meta = whole.meta | {"base": name, "base_digest": old.digest()}
    return Archive(KIND, meta, arrays | {"rows": rows.astype(np.int32)})


def lexicon_archive(table: Table) -> Archive:
    """It lies beside the additions, since it is made again for other reasons than they are."""
    return Archive(LEXICON, {}, table.lexicon.arrays if table.lexicon else {})


def whole_table(added: Archive, base_file: archive.Source, lexicon_file: archive.Source) -> Table:
    base = archive.load(base_file, TABLE, lambda saved: saved, mapped=True)
    lexicon = archive.load(lexicon_file, LEXICON, lambda saved: saved, mapped=True)
    if base.sha256 != added.meta["base_digest"]:
        raise ValueError(f"it was made for another {added.meta['base']}")
    arrays, words = base.arrays | added.arrays | lexicon.arrays, len(base.arrays["counts"])
    for name in _APPENDED:
        arrays[name] = np.append(base.arrays[name], added.arrays[name])
    for name in _BY_ROW:
        old = base.arrays[name]
        arrays[name] = new = aligned_empty((len(arrays["counts"]), *old.shape[1:]), old.dtype)
        new[:words], new[added.arrays["rows"]] = old, added.arrays[name]
    rows = arrays["piece_rows"]  # A piece's own row comes after all the words.
    arrays["piece_rows"] = np.where(rows < words, rows, rows + len(added.arrays["counts"]))
    return Table.from_archive(Archive(TABLE, added.meta, arrays))
