"""A plan's entries, each checked for its type. Every function takes the entry's key, which a refusal names."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np

from asymptotics._algebra.parser import exact_number
from asymptotics._algebra.spelling import suggestion
from asymptotics._problem.arguments import choice
from numeric.errors import InputError

MAX_POINTS = 5_000
_MAX_SIZE = 10**9

T = TypeVar("T")


@contextmanager
def naming(key: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"In {key}: {error}") from None


def wrong(key: str, wanted: str, value: Any) -> InputError:
    if value is None:
        return InputError(f"The plan has no {key}; give {wanted}.")
    return InputError(f"{key} must be {wanted}, not {value!r:.60}.")


def table(key: str, value: Any, known: Iterable[str] | None = None) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise wrong(key, "a table", value)
    names = list(value if known is None else known)
    for name in value:
        if name not in names:
            raise InputError(
                f"Unknown key {f'{key}.{name}'.removeprefix('.')!r}{suggestion(str(name), names)}; "
                f"{key or 'a plan'} takes {', '.join(names)}."
            )
    return value


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or (isinstance(value, np.ndarray) and value.ndim > 0)


def _is_name(value: Any) -> bool:
    return isinstance(value, str) and value.isidentifier()


def listed(key: str, value: Any) -> list[Any]:
    """A value or a list of them, as a list."""
    values = value if _is_list(value) else [value]
    if not 1 <= len(values) <= MAX_POINTS:
        raise InputError(f"{key} has {len(values)} values; give from 1 to {MAX_POINTS}.")
    return list(values)


def each(key: str, value: Any, read: Callable[[str, Any], T]) -> tuple[T, ...]:
    """A value or a list of them, without repeats."""
    return tuple(dict.fromkeys(read(key, item) for item in listed(key, value)))


def text(key: str, value: Any) -> str:
    if not isinstance(value, str):
        raise wrong(key, "text in quotes", value)
    return value


def word(key: str, value: Any, allowed: Iterable[str]) -> str:
    return str(choice(key, text(key, value), list(allowed)))


def whole(key: str, value: Any, least: int = 1, most: int = _MAX_SIZE) -> int:
    is_whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if isinstance(value, bool) or not is_whole or not least <= int(value) <= most:
        raise wrong(key, f"a whole number from {least} to {most}", value)
    return int(value)


def number(key: str, value: Any) -> Any:
    if isinstance(value, bool) or not isinstance(value, Real | str):
        raise wrong(key, 'a number, or a fraction such as "1/3"', value)
    return exact_number(value, key)


def real(key: str, value: Any, least: float) -> float:
    if not least <= (found := float(number(key, value))) or abs(found) == float("inf"):
        raise wrong(key, "finite" + " and at least 0" * (least == 0), value)
    return found


def share(key: str, value: Any) -> str:
    """Read a number strictly between 0 and 1. It stays exact, as text such as "1/3"."""
    if not 0 < (found := number(key, value)) < 1:
        raise wrong(key, "strictly between 0 and 1", value)
    return str(found)


def plain(key: str, value: Any, *, lists: bool) -> Any:
    """A setting as JSON holds it, with one spelling for each number. The verbs judge the rest."""
    if lists and _is_list(value):
        return [plain(key, x, lists=True) if _is_list(x) or _is_name(x) else float(number(key, x)) for x in value]
    try:
        found = number(key, value)
    except InputError:
        if isinstance(value, str):
            return value
        raise
    return int(found) if found.is_Integer else str(found)
