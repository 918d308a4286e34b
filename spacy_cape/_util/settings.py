"""Groups of settings, each declared once as a TypedDict.

    class MixtureSettings(TypedDict, total=False):
        clusters: Annotated[int, Setting(60, "The mixture's components.", low=1)]

A call takes the group as `**settings: Unpack[MixtureSettings]`, which editors read. The checks,
the run-time signature, the docstring and a command's options all come from the same lines.
"""

import functools
import inspect
import math
import textwrap
from collections.abc import Callable, Mapping
from types import NoneType, UnionType
from typing import Any, Literal, NamedTuple, TypeVar, Union, cast, get_args, get_origin

import numpy as np

from ..errors import CapeError, check_between, check_choice, check_count, check_names

G = TypeVar("G", bound=Mapping[str, Any])
F = TypeVar("F", bound=Callable[..., Any])


class Setting(NamedTuple):
    default: Any
    meaning: str
    low: float = 0  # `low` and `high` bound a number
    high: float = math.inf


class Declared(NamedTuple):
    """One line of a group."""

    name: str
    type: Any
    setting: Setting

    @property
    def kinds(self) -> tuple[Any, ...]:
        return get_args(self.type) if get_origin(self.type) in (Union, UnionType) else (self.type,)

    @property
    def choices(self) -> tuple[str, ...]:
        return get_args(self.kinds[0]) if get_origin(self.kinds[0]) is Literal else ()

    def checked(self, value: Any) -> Any:
        """The value as plain Python. None is the default, unless the type admits None."""
        value = value.item() if isinstance(value, np.generic) else value  # as from a grid search
        kind, (default, _, low, high) = self.kinds[0], self.setting
        if value is None:
            return None if NoneType in self.kinds else default
        if self.choices:
            check_choice(self.name, value, self.choices)
        elif kind is bool and value not in (True, False):
            raise CapeError(f"{self.name} is {value!r}; it must be true or false.")
        if kind is int:
            check_count(self.name, value, int(low))
        if kind in (int, float):
            check_between(self.name, value, low, high)
        return value


@functools.cache
def declared(group: type) -> dict[str, Declared]:
    return {name: Declared(name, *get_args(line)) for name, line in group.__annotations__.items()}


def settled(group: type[G], given: Mapping[str, Any] | None = None) -> G:
    """Every setting of the group: checked where it is given, and otherwise its default."""
    given, lines = given or {}, declared(group)
    check_names(given, lines)
    values = {n: line.checked(given.get(n, line.setting.default)) for n, line in lines.items()}
    return cast(G, values)


def part(group: type[G], given: Mapping[str, Any]) -> G:
    """Those of the given settings that belong to the group."""
    return cast(G, {name: value for name, value in given.items() if name in declared(group)})


def changed(group: type, given: Mapping[str, Any]) -> list[str]:
    """The names of the group's settings that are given, and not as their defaults."""
    lines = declared(group)
    return [n for n, value in given.items() if n in lines and value != lines[n].setting.default]


def spelled_out(function: F) -> F:
    """Show the keywords of `**settings: Unpack[Group]` in the signature, and refuse any other.

    In the docstring, the line `**settings` becomes each keyword and its meaning.
    """
    signature = inspect.signature(function)
    *own, rest = signature.parameters.values()
    lines = declared(get_args(rest.annotation)[0]).values()
    added = [
        inspect.Parameter(name, rest.KEYWORD_ONLY, default=setting.default, annotation=kind)
        for name, kind, setting in lines
    ]
    names = [
        parameter.name for parameter in (*own, *added) if parameter.name not in ("self", "cls")
    ]

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        check_names(keywords, names)
        return function(*arguments, **keywords)

    call.__signature__ = signature.replace(parameters=[*own, *added])  # type: ignore[attr-defined]
    call.__annotations__ = {p.name: p.annotation for p in (*own, *added) if p.annotation != p.empty}
    call.__doc__ = documented(function.__doc__, get_args(rest.annotation)[0])
    return cast(F, call)


def documented(docstring: str | None, group: type) -> str:
    """The docstring with the group's settings in place of its line `**settings`."""
    entries = "".join(f"{n}: {line.setting.meaning}\n" for n, line in declared(group).items())
    text = inspect.cleandoc(docstring or "") + "\n"
    return text.replace("    **settings\n", textwrap.indent(entries, "    "))
