"""The grid's axes that depart from the model: wrong labels, contamination and unequal variances.

A value is kept as exact text, such as "1/10" or "1/10,9", which is how the verbs and the cells' keys take it.
"""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from asymptotics._families.classification.populations import entries as parts_of
from asymptotics._studies import entries

KEYS = ("mislabelled", "contamination", "variances")
_PAIRS = {
    "mislabelled": ("mislabelled_1", "mislabelled_2"),
    "contamination": ("contamination_share", "contamination_factor"),
}


def axes(grid: Mapping[str, Any]) -> dict[str, tuple[str, ...]]:
    """Return the values on each of these axes that the grid has. On one axis they are all numbers or all pairs."""
    return {name: _values(name, grid[name]) for name in KEYS if name in grid}


def _values(name: str, given: Any) -> tuple[str, ...]:
    key = f"grid.{name}"
    items = [[str(entries.number(key, x)) for x in parts_of(item)] for item in entries.listed(key, given)]
    if name == "contamination":
        if list(map(len, items)) == [1, 1]:  # a single pair
            items = [items[0] + items[1]]
        items = [["0", "1"] if item == ["0"] else item for item in items]
    elif name in _PAIRS and any(len(item) == 2 for item in items):
        items = [item * 2 if len(item) == 1 else item for item in items]
    if any(len(item) != 1 and (len(item) != 2 or name not in _PAIRS) for item in items):
        raise entries.wrong(key, "numbers or pairs of them" if name in _PAIRS else "single numbers", given)
    return tuple(dict.fromkeys(map(",".join, items)))


def columns(name: str, value: str) -> dict[str, float]:
    """The table's columns for a value on a numerical axis: one for a number, and two for a pair."""
    numbers = [float(Fraction(part)) for part in value.split(",")]
    return dict(zip(_PAIRS[name] if numbers[1:] else [name], numbers, strict=True))
