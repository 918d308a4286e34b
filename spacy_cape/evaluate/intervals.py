"""95% intervals from the sampling of test items. They leave out what another seed would change."""

from collections.abc import Mapping, Sequence

import numpy as np

from .results import Cell


def interval(parts: Sequence[np.ndarray], signed: bool = False) -> str:
    """The mean of the parts' means, in percent, ± 1.96 standard errors."""
    mean = 100 * np.mean([part.mean() for part in parts])
    error = 100 * np.sqrt(sum(part.var(ddof=1) / len(part) for part in parts)) / len(parts)
    return f"{mean:{'+' if signed else ''}.1f} ± {1.96 * error:.1f}"


def gains(
    right: Mapping[str, Mapping[str, np.ndarray]], names: Sequence[str], row: str, base: str
) -> list[Cell]:
    """One row's lead over another on each set and on their mean, paired text by text.

    `right` says, for each set and row, which test texts it got right.
    """
    leads = {n: found[row].astype(float) - found[base] for n, found in right.items()}
    cells: list[Cell] = [interval([leads[n]], True) if n in leads else None for n in names]
    return [*cells, interval(list(leads.values()), True) if len(leads) == len(names) else None]
