"""The changes that made an index, by which two writers keep each other's work."""

import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..errors import CapeError


class Edit(NamedTuple):
    token: str
    keys: np.ndarray | None  # of the records that it added or removed; None once it was loaded

    @classmethod
    def new(cls, keys: np.ndarray | None = None) -> "Edit":
        return cls(secrets.token_hex(8), keys)


@dataclass(frozen=True)
class History:
    changes: tuple[Edit, ...]  # The first is the build.
    # The folders that it, or an index that it came from, was loaded from or saved to.
    homes: set[Path] = field(default_factory=set)

    @property
    def tokens(self) -> list[str]:
        return [change.token for change in self.changes]

    def after(self, keys: np.ndarray) -> "History":
        return History((*self.changes, Edit.new(keys)), self.homes)

    def replayed_on(self, theirs: "History") -> tuple[np.ndarray, "History"]:
        """The keys of the records in our changes that they lack, and their history with those."""
        known = set(theirs.tokens)
        missing = [change for change in self.changes if change.token not in known]
        touched = [change.keys for change in missing if change.keys is not None]
        if len(touched) < len(missing):
            raise CapeError(
                f"{min(theirs.homes)} and this index are two copies, and each has saved changes "
                "that the other lacks. Save this one elsewhere, or delete that one first."
            )
        return np.concatenate(touched), History((*theirs.changes, *missing), theirs.homes)
