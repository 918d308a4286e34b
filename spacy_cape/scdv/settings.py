"""The settings of an SCDV fit."""

from dataclasses import dataclass, fields
from typing import Any

from ..errors import check_between, check_choice, check_count, check_names

COVARIANCES = ("spherical", "diag", "tied", "full")


@dataclass(frozen=True)
class Settings:
    """docs/settings.md says what each one does."""

    clusters: int = 60
    dim: int = 160
    covariance: str = "spherical"
    idf: bool = True
    sublinear: bool = True
    anisotropy: int | None = 0
    whitening: float = 0.5
    background: float = 0.5
    averaging: float = 0.3
    sparsity: float = 0.02
    seed: int = 0

    @classmethod
    def of(cls, settings: dict[str, Any]) -> "Settings":
        check_names(settings, [field.name for field in fields(cls)])
        return cls(**settings)

    def __post_init__(self) -> None:
        for name, least in {"clusters": 1, "dim": 1, "seed": 0}.items():
            check_count(name, getattr(self, name), least)
        if self.anisotropy is not None:
            check_count("anisotropy", self.anisotropy, 0)
        check_between("clusters", self.clusters, 1, 10_000)
        check_between("averaging", self.averaging, 0, 1)
        check_between("whitening", self.whitening, 0, 0.5)
        check_between("background", self.background, 0, 1)
        check_between("sparsity", self.sparsity, 0, 1)
        check_choice("covariance", self.covariance, COVARIANCES)
