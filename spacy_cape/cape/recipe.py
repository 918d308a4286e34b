"""The settings of a training run."""

from dataclasses import dataclass, fields
from typing import Any

from ..corpus.passages import CONTEXTS
from ..errors import check_between, check_choice, check_count, check_names

OBJECTIVES = ("rivals", "paper")
_PAPER = {"dim": 100, "batch": 256, "rate": 4.0, "variance_rate": 0.003, "damping": 1e-4}


@dataclass(frozen=True)
class Recipe:
    """docs/settings.md says what each one does."""

    objective: str = "rivals"
    dim: int = 256
    passages: int | None = None
    seed: int = 0
    max_words: int = 100_000
    min_count: int = 2
    context: str = "auto"
    m: int = 2
    run_length: float = 10.0  # λ
    s0: float = 0.1
    sharpness: float = 14.0  # κ
    reach: float = 0.3
    evenness: float = 0.5
    batch: int = 512
    rate: float = 0.5
    variance_rate: float = 0.2
    damping: float = 1e-5
    anchor: float = 0.5

    @classmethod
    def of(cls, defaults: dict[str, Any] | None = None, /, **settings: Any) -> "Recipe":
        """Settings that are None take their default, which depends on the objective."""
        given = {name: value for name, value in settings.items() if value is not None}
        check_names(settings, [field.name for field in fields(cls)])
        paper = _PAPER if given.get("objective") == "paper" else {}
        return cls(**{**(defaults or {}), **paper, **given})

    def __post_init__(self) -> None:
        check_choice("objective", self.objective, OBJECTIVES)
        check_choice("context", self.context, CONTEXTS)
        least = {"dim": 1, "seed": 0, "max_words": 1, "min_count": 1, "m": 2, "batch": 2}
        for name, value in least.items():
            check_count(name, getattr(self, name), value)
        if self.passages is not None:
            check_count("passages", self.passages)
        ranges = {
            "dim": (1, 4096),
            "m": (2, 20),
            "batch": (2, 16384),
            "run_length": (1.001, 1e6),
            "s0": (1e-6, 1e6),
            "sharpness": (0.1, 40),
            "reach": (0, 1),
            "evenness": (0, 1),
            "anchor": (0, 100),
            "rate": (0, 1e6),
            "variance_rate": (0, 1e6),
            "damping": (1e-20, 1e6),
        }
        for name, (low, high) in ranges.items():
            check_between(name, getattr(self, name), low, high)

    @property
    def variance_width(self) -> int:
        """The paper learns a variance for each dimension. Against rivals, one a word serves."""
        return self.dim if self.objective == "paper" else 1

    @property
    def shortest_context(self) -> int:
        return self.m if self.objective == "paper" else 2

    @property
    def passage_rows(self) -> int:
        """How many pooled rows one passage makes."""
        return 2 * self.m if self.objective == "paper" else 2
