"""The changes that made an index, by which two writers keep each other's work."""

import secrets
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..errors import CapeError
from .parts import Parts


class Edit(NamedTuple):
    token: str
    keys: np.ndarray | None  # of the records that it added or removed; None once it was loaded

    @classmethod
    def new(cls, keys: np.ndarray | None = None) -> "Edit":
        return cls(secrets.token_hex(8), keys)


@dataclass(frozen=True)
class History:
    changes: tuple[Edit, ...]  # The first is the build.
    home: str | None = None  # the folder that it was loaded from

    @property
    def tokens(self) -> list[str]:
        return [change.token for change in self.changes]

    def after(self, keys: np.ndarray) -> "History":
        return History((*self.changes, Edit.new(keys)), self.home)

    def replayed(self, ours: Parts, theirs: Parts, their: "History") -> tuple[Parts, "History"]:
        """Their index, with those of our changes that it lacks. For one id, ours win."""
        known = set(their.tokens)
        missing = [change for change in self.changes if change.token not in known]
        touched = [change.keys for change in missing if change.keys is not None]
        if len(touched) < len(missing):
            raise CapeError(
                f"{their.home} and this index are two copies, and each has saved changes that the "
                "other lacks. Save this one elsewhere, or delete that one first."
            )
        keys = np.concatenate(touched)
        added = ours.merged(ours.only(keys).held).part
        return theirs.changed(keys, added), History((*their.changes, *missing), their.home)
