"""The one exception that users see, and the checks that most often raise it."""

from collections.abc import Collection
from importlib import import_module
from numbers import Integral, Real
from types import ModuleType


class CapeError(ValueError):
    """Bad input, settings or files. The message says where, and what to do."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise CapeError(
            f"This needs {module}, which could not be imported ({error}). "
            f"Install it with: pip install 'spacy-cape[{extra}]'"
        ) from error


def check_count(name: str, value: object, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise CapeError(f"{name} is {value!r}; it must be a whole number of {least} or more.")


def check_between(name: str, value: object, low: float, high: float) -> None:
    if not isinstance(value, Real) or not low <= float(value) <= high:
        raise CapeError(f"{name} is {value!r}; it must be a number from {low:g} to {high:g}.")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise CapeError(f"{name} is {value!r}; choose one of: {', '.join(choices)}.")


def check_names(settings: Collection[str], known: Collection[str]) -> None:
    if unknown := set(settings) - set(known):
        raise CapeError(f"There is no setting {min(unknown)!r}. They are: {', '.join(known)}.")
