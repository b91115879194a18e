"""Columns that tell the rows apart and measure nothing. In rows sorted by class, one would predict the class.

A column that is plainly row names is passed over. One that only looks like an identifier is a fault.
"""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from asymptotics._data.coding import Coded
from asymptotics._data.columns import Array, Columns
from asymptotics._data.faults import Fault

_INDEX = re.compile(
    r"(?i:unnamed: \d+|__index_level_\d+__|\.\.\.1|index|idx|level_0|#|row[ _.]?(names?|n[or]|num|number|id|index)?"
    r"|id([ _.]?(n[or]|num|number))?)"
)
_ENDS_IN_ID = re.compile(r"(?i:|.*[ _.-]id)|.*[a-z]I[Dd]")
# A shorter run of whole numbers is too likely to be a measurement.
_SHORTEST_COUNTER = 10


def row_names(table: Columns, used: Sequence[int]) -> list[int]:
    """The leading columns with no name, and those named as an index is, unless they hold fractions."""

    def has_fractions(j: int) -> bool:
        values = table.column(j)
        return values.dtype.kind == "f" and bool((values[np.isfinite(values)] % 1).any())

    named = [j for j in used if _INDEX.fullmatch(table.names[j].strip()) or not any(table.names[: j + 1])]
    return [j for j in named if j in table.quoted or not has_fractions(j)]


def row_numbers(coded: Coded, rows: NDArray[np.intp] | None) -> list[str]:
    """The columns that number the table's rows in order, from 0 or 1."""
    places = np.arange(len(coded.x)) if rows is None else rows
    shifts = {coded.names[k]: coded.x[:, k] - places for k in _counters(coded)}
    return [name for name, shift in shifts.items() if shift[0] in (0, 1) and (shift == shift[0]).all()]


def suspects(coded: Coded, table: Columns) -> dict[str, Fault]:
    """The columns that look like identifiers, by their names or because they count the rows."""
    names = () if table.matrix is not None else coded.names
    reasons = {coded.names[k]: "counts the rows" for k in _counters(coded)}
    for name in names:
        if _INDEX.fullmatch(name.strip()) or _ENDS_IN_ID.fullmatch(name.strip()):
            reasons[name] = "is named like an index or ID" if name else "has no name"
    remedy = f"list it in {table.option('features')} if it is a feature"
    return {name: Fault(f"{reason}, so it looks like an identifier", remedy) for name, reason in reasons.items()}


def _counters(coded: Coded) -> list[int]:
    if len(coded.x) < _SHORTEST_COUNTER or len(coded.names) < 2:
        return []
    starts = enumerate(coded.x[0].tolist())
    return [k for k, x in starts if x.is_integer() and coded.names[k] not in coded.levels and _counts(coded.x[:, k])]


def _counts(values: Array) -> bool:
    """Whether the values are a counter: each whole number of a range once, or whole numbers that rise in every row."""
    if len(set(values[:_SHORTEST_COUNTER].tolist())) < _SHORTEST_COUNTER:
        return False
    if (values != np.rint(values)).any() or np.abs(values).max() > 2**53:
        return False
    steps = np.diff(values)
    # Rows sorted by a measurement rise too, but seldom by exactly 1 in most steps.
    return bool(((steps > 0).all() and np.median(steps) == 1) or (np.diff(np.sort(values)) == 1).all())
