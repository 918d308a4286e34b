"""The frameworks' filters as `where`. Both spell their operators in much the same way."""

from collections.abc import Iterable, Mapping
from typing import Any

from ..errors import CapeError
from ..search.metadata import AllOf, Filter, NoneOf

_EQUAL = ("==", "eq", "in", "contains", "contain", "any")
_UNEQUAL = ("!=", "ne", "nin")
_BOUNDS = (">", ">=", "<", "<=", "gt", "gte", "lt", "lte")


def comparison(name: str, operator: str, value: Any) -> Filter:
    if operator in _EQUAL:
        return {name: value}
    if operator in _UNEQUAL:
        return {name: {"not": value}}
    if operator in _BOUNDS:
        return {name: {operator: value}}
    if operator == "all":
        return AllOf([{name: one} for one in value])
    if operator == "is_empty":
        return {name: None}
    raise CapeError(
        f"The filter on {name!r} cannot be used, since an index has no {operator!r}. Compare "
        "values, or search for the words."
    )


def joined(operator: str, filters: Iterable[Filter]) -> Filter:
    if operator not in (kinds := {"and": AllOf, "or": list, "not": NoneOf, "nor": NoneOf}):
        raise CapeError(f"Filters cannot be joined by {operator!r}. Use and, or, or not.")
    return kinds[operator](list(filters))


def from_langchain(given: Any) -> Filter:
    """A dict with the likes of `$in` and `$or`, or what a self-querying retriever makes."""
    if hasattr(given, "comparator"):
        return comparison(given.attribute, given.comparator.value, given.value)
    if hasattr(given, "arguments"):
        return joined(given.operator.value, map(from_langchain, given.arguments))
    if not isinstance(given, Mapping):
        raise CapeError(f'filter is {given!r:.40}. Give a dict, such as {{"team": "ops"}}.')
    filters = []
    for name, value in given.items():
        if name.startswith("$"):
            listed = [value] if isinstance(value, Mapping) else value
            filters.append(joined(name[1:], map(from_langchain, listed)))
        else:
            tests = value if isinstance(value, Mapping) else {"eq": value}
            filters += [comparison(name, key.lstrip("$"), own) for key, own in tests.items()]
    return AllOf(filters)


def from_llama_index(given: Any) -> Filter:
    if hasattr(given, "filters"):
        operator = given.condition.value if given.condition else "and"
        return joined(operator, map(from_llama_index, given.filters))
    return comparison(given.key, given.operator.value, given.value)


def both(where: Filter | None, other: Filter | None) -> Filter | None:
    return where if other is None else other if where is None else AllOf([where, other])
