"""The settings of sense induction."""

from dataclasses import dataclass

from ..errors import check_between, check_choice, check_count

DEFAULT_ENCODER = "google-bert/bert-base-uncased"
DEFAULT_WINDOW = 128


@dataclass(frozen=True)
class SenseSettings:
    """docs/settings.md says what each one does."""

    tau: float | None = None
    method: str = "merge"
    min_count: int = 10
    sample: int = 250
    seed: int = 0

    def __post_init__(self) -> None:
        check_choice("method", self.method, ("merge", "grow"))
        if self.tau is not None:
            check_between("tau", self.tau, -1, 1)
        for name, least in {"min_count": 2, "sample": 2, "seed": 0}.items():
            check_count(name, getattr(self, name), least)
