"""A column of labels as two classes and the rows that have none."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from asymptotics._data.columns import Array, Columns, items, listed
from asymptotics._data.levels import Levels, distinct, key_of, levels_of, name_of
from numeric.errors import InputError

_SHOWN = 20
_MINUS_ONE = (
    "-1 marks a row without a label, as in scikit-learn, make those labels missing (NaN, None or an empty cell)"
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Labels:
    """The two ``classes`` by name, and in ``values`` as the user's own objects.

    ``rows`` has the places of the rows that are kept, or None for all. Among those, ``labelled`` marks the ones with a
    label and ``first`` the ones of class 1.
    """

    first: NDArray[np.bool_]
    labelled: NDArray[np.bool_]
    classes: tuple[str, str]
    values: tuple[Any, Any] = (1, 2)
    rows: NDArray[np.intp] | None = None
    notes: tuple[str, ...] = ()


def no_labels(n: int) -> Labels:
    return Labels(first=np.zeros(n, dtype=bool), labelled=np.zeros(n, dtype=bool), classes=("1", "2"))


def read_labels(y: Array, classes: Any, table: Columns) -> Labels:
    """The labels in y as two classes. ``classes`` may choose two among more, and the other rows are then left out."""
    asked = [] if classes is None else [name_of(name) for name in items(classes)]
    try:
        values, places = distinct(y)
        levels = levels_of(values, places, asked)
    except TypeError:
        raise InputError("The labels hold lists or other containers; give one number or name for each row.") from None
    names, codes = levels.names, levels.codes
    notes = [f"The labels {listed(texts)} are read as one class, {name!r}." for name, texts in levels.merged.items()]
    if markers := levels.markers:
        notes.insert(
            0, f"The label {listed(sorted(markers))} is read as no label, in {sum(markers.values())} of the rows."
        )
    if classes is None and len(names) != 2:
        raise InputError(_not_two(levels, table))
    one, two = (0, 1) if classes is None else _chosen(asked, names, table)
    rows = None
    if others := [name for k, name in enumerate(names) if k not in (one, two)]:
        rows = np.flatnonzero((codes == one) | (codes == two) | (codes < 0))
        codes = codes[rows]
        notes.append(f"Left out: {len(y) - len(rows)} of {len(y)} rows, labelled {listed(others, _SHOWN)}.")
        if _has_minus_one(others):
            notes.append(f"If {_MINUS_ONE}, and the rows are kept.")
        if (codes < 0).any():
            notes.append("Rows without a label are kept, and taken to belong to the two chosen classes.")
    own = {name_of(value): value.item() if isinstance(value, np.generic) else value for value in values}
    return Labels(
        first=codes == one,
        labelled=codes >= 0,
        classes=(names[one], names[two]),
        values=(own[names[one]], own[names[two]]),
        rows=rows,
        notes=tuple(notes),
    )


def _has_minus_one(names: list[str]) -> bool:
    return any(key_of(name)[0] == -1 for name in names)


def _not_two(levels: Levels, table: Columns) -> str:
    names, option = levels.names, table.option("classes")
    if not names:
        return f"Every label is missing; to fit rows without labels, give no {table.option('label')} or y."
    if len(names) == 1:
        remedy = "give labelled rows of two classes"
        if levels.markers:
            remedy = f"if {listed(sorted(levels.markers))} is a class, name both with {option}"
        return f"Every labelled row is of class {names[0]!r}; {remedy}."
    found = f"The labels have {len(names)} classes, {listed(names, _SHOWN)}"
    if _has_minus_one(names):
        return f"{found}. If {_MINUS_ONE}; if it is a class, choose two with {option}."
    rarest = len(names) - 1 - int(np.bincount(levels.codes + 1)[:0:-1].argmin())
    where = table.row(int((levels.codes == rarest).argmax()))
    return f"{found} ({names[rarest]!r} first occurs in {where}); choose two with {option}."


def _chosen(asked: list[str], names: list[str], table: Columns) -> list[int]:
    """The positions of the two classes that the user named: by spelling if possible, or else by value."""
    option, keys, chosen = table.option("classes"), [key_of(name) for name in names], []
    for name in asked:
        key = key_of(name)
        found = [names.index(name)] if name in names else [k for k, other in enumerate(keys) if other == key]
        found = found or [k for k, other in enumerate(keys) if other[0] == key[0] < math.inf]
        if len(found) != 1:
            present = listed(names, _SHOWN) or "none"
            raise InputError(f"No row has the label {name!r} given in {option}; the labels are {present}.")
        chosen += found
    if len(chosen) != 2 or chosen[0] == chosen[1]:
        raise InputError(f"{option} takes two different classes; name exactly two, class 1 first.")
    return chosen
