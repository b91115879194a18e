"""The distinct values of a column of labels or of a factor, with the spellings of one value brought together."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from asymptotics._data.columns import Array, absent, fold

# How programs write a missing value as text. "None" is not among them: it is a common name of a class.
MISSING = frozenset({"na", "n/a", "#n/a", "<na>", "nan", "null", "?", "\\n", "."})
_ZERO_DECIMALS = re.compile(r"\.0+$")


@dataclass(frozen=True, kw_only=True, eq=False)
class Levels:
    """The levels of a column.

    The ``names`` in sorted order, and in ``codes`` the position of each row's among them, or -1 if it has none.

    ``markers`` counts the rows of each text that stands for no value. ``merged`` has the spellings of a name that has
    several.
    """

    names: list[str]
    codes: NDArray[np.intp]
    markers: dict[str, int]
    merged: dict[str, list[str]]


def distinct(column: Array) -> tuple[list[Any], NDArray[np.intp]]:
    """The distinct values, and for each row the position of its value among them. A list in a cell is a TypeError."""
    if column.dtype.kind in "biufU":
        differs = column != column[0]
        other = differs.argmax()
        if other and not np.count_nonzero(differs & (column != column[other])):
            return [column.item(0), column.item(other)], differs.astype(np.intp)
        values, codes = np.unique(column, return_inverse=True)
        return values.tolist(), codes
    cells = column.tolist()
    position = {value: k for k, value in enumerate(dict.fromkeys(cells))}
    return list(position), np.fromiter(map(position.__getitem__, cells), dtype=np.intp, count=len(cells))


def name_of(value: Any) -> str:
    """A value as the name of a level. A whole number is written without decimals."""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace").strip()
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value).strip()


def key_of(name: str) -> tuple[float, str]:
    """A key that is equal for the spellings of one level, and sorts numbers by value and before names.

    A program that holds whole numbers as doubles writes 1.0 for 1. But 1.10 and 1.1, or 01 and 1, are different codes.
    """
    if name[-1:].isdecimal() and "_" not in name:
        try:
            return float(name), _ZERO_DECIMALS.sub("", name).removeprefix("+")
        except ValueError:
            pass
    return math.inf, fold(name)


def levels_of(values: list[Any], codes: NDArray[np.intp], named: Sequence[str] = ()) -> Levels:
    """The levels, from the values and codes that `distinct` gives.

    A text that the user has ``named`` as a level is one, whatever it looks like.
    """
    names = {k: name_of(value) for k, value in enumerate(values) if not absent(value)}
    counts, asked = np.bincount(codes, minlength=len(values)).tolist(), {fold(name) for name in named}
    markers: dict[str, int] = {}
    for k in [k for k, name in names.items() if not name or (fold(name) in MISSING and fold(name) not in asked)]:
        marker = names.pop(k)
        markers[marker] = markers.get(marker, 0) + counts[k]

    keys = {k: key_of(name) for k, name in names.items()}
    apart = len(set(keys.values())) == 1 or len(set(map(key_of, named))) < len(set(named))  # as with "a" and "A"
    groups: dict[Any, list[int]] = {}
    for k in sorted(names, key=lambda k: (-counts[k], names[k])):  # The commonest spelling names the level.
        groups.setdefault((keys[k], names[k] * apart), []).append(k)
    found, merged, level = list[str](), {}, [-1] * len(values)
    for _, members in sorted(groups.items()):
        for k in members:
            level[k] = len(found)
        found.append(names[members[0]])
        if len(members) > 1 and len(spellings := sorted({str(values[k]) for k in members})) > 1:
            merged[found[-1]] = spellings
    return Levels(names=found, codes=np.array(level)[codes], markers=markers, merged=merged)
