"""The exception and the warning that users see, and the checks that most often raise them."""

import inspect
import warnings
from collections.abc import Collection
from importlib import import_module
from numbers import Integral, Real
from types import ModuleType


class CapeError(ValueError):
    """Bad input, settings or files. The message says where, and what to do.

    Example:
        >>> Cape.load("nowhere")
        Traceback (most recent call last):
        spacy_cape.errors.CapeError: nowhere does not exist. Give a spaCy pipeline's folder, ...
    """


class CapeWarning(UserWarning):
    """The call goes on, but perhaps not as was meant. The message says what to do.

    Example:
        >>> import warnings
        >>> with warnings.catch_warnings(action="error", category=CapeWarning):
        ...     Cape.load().segment("One. Two.", n_segments=2, granularity=3)
        Traceback (most recent call last):
        spacy_cape.errors.CapeWarning: granularity has no effect, since n_segments sets the count...
    """


class LanguageWarning(CapeWarning):
    """Of texts in another language. A command adds the name of their file."""


def warn(message: str, kind: type[CapeWarning] = CapeWarning) -> None:
    """Warn at the user's own line, however deep in this package the call is."""
    frame, depth = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith(("spacy_cape.", "contextlib")):
        frame, depth = frame.f_back, depth + 1
    warnings.warn(message, kind, stacklevel=depth)


def warn_ignored(names: Collection[str], reason: str) -> None:
    """Say that these settings, if there are any, can have no effect."""
    if names:
        verb, them = ("has", "it") if len(names) == 1 else ("have", "them")
        warn(f"{', '.join(names)} {verb} no effect, since {reason}. Leave {them} out.")


def require(module: str, extra: str, needing: str = "This") -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise CapeError(
            f"{needing} needs {module}, which could not be imported ({error}). "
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
