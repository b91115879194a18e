"""A column of labels as two classes and the rows that have none."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from asymptotics._data.columns import Array, Columns, absent, fold, items, listed
from numeric.errors import InputError

# How programs write a missing value as text. "None" is not among them: it is a common name of a class.
MISSING = frozenset({"na", "n/a", "#n/a", "<na>", "nan", "null", "?", "\\n"})
FIRST, SECOND, UNLABELLED, OTHER = range(4)


@dataclass(frozen=True, kw_only=True, eq=False)
class Labels:
    """``first`` and ``labelled`` cover the kept ``rows``; None stands for all rows."""

    first: NDArray[np.bool_]
    labelled: NDArray[np.bool_]
    classes: tuple[str, str]
    rows: NDArray[np.intp] | None = None
    notes: tuple[str, ...] = ()


def no_labels(n: int) -> Labels:
    return Labels(first=np.zeros(n, dtype=bool), labelled=np.zeros(n, dtype=bool), classes=("1", "2"))


def _distinct(y: Array) -> tuple[list[Any], NDArray[np.intp]]:
    """The distinct values, and for each row the position of its value among them."""
    if y.dtype.kind in "biufU":
        differs = y != y[0]
        other = differs.argmax()
        if other and not np.count_nonzero(differs & (y != y[other])):
            return [y.item(0), y.item(other)], differs.astype(np.intp)
        values, codes = np.unique(y, return_inverse=True)
        return values.tolist(), codes
    cells = y.tolist()
    try:
        position = {value: k for k, value in enumerate(dict.fromkeys(cells))}
    except TypeError:
        raise InputError("The labels hold lists or other containers; give one number or name for each row.") from None
    return list(position), np.fromiter(map(position.__getitem__, cells), dtype=np.intp, count=len(cells))


def _name(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace").strip()
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value).strip()


def _key(name: str) -> tuple[int, Any]:
    """Equal for spellings of one class. Numbers sort by value, and before names."""
    if name[-1:].isdecimal():
        try:
            number = int(name) if name.isdecimal() else float(name)
        except ValueError:
            pass
        else:
            if abs(number) < math.inf and "_" not in name:
                return 0, number
    return 1, fold(name)


def _chosen(classes: Any, groups: dict[Any, list[int]], names: dict[int, str], table: Columns) -> list[Any]:
    """The keys of the two classes that the user named."""
    option, keys = table.option("classes"), []
    for name in map(_name, items(classes)):
        found = [key for key, members in groups.items() if names[members[0]] == name]
        found = found or [key for key, members in groups.items() if _key(names[members[0]]) == _key(name)]
        if not found:
            present = listed([names[members[0]] for members in groups.values()]) or "none"
            raise InputError(f"No row has the label {name!r} given in {option}; the labels are {present}.")
        keys.append(found[0])
    if len(keys) != 2 or keys[0] == keys[1]:
        raise InputError(f"{option} takes two different classes; name exactly two, class 1 first.")
    return keys


def read_labels(y: Array, classes: Any, table: Columns) -> Labels:
    values, codes = _distinct(y)
    names = {k: _name(value) for k, value in enumerate(values) if not absent(value)}
    notes = []
    asked = () if classes is None else [fold(_name(name)) for name in items(classes)]
    markers = [k for k, name in names.items() if not name or (fold(name) in MISSING and fold(name) not in asked)]
    if markers:
        spelled = listed(sorted({names.pop(k) for k in markers}))
        notes.append(f"The label {spelled} is read as no label, in {np.isin(codes, markers).sum()} of the rows.")
    if not names and classes is None:
        raise InputError(f"Every label is missing; to fit rows without labels, give no {table.option('label')} or y.")

    groups: dict[Any, list[int]] = {}
    for k, name in names.items():
        groups.setdefault(_key(name), []).append(k)
    if len(groups) == 1 or (len(asked) == 2 and asked[0] == asked[1]):  # as with the classes "a" and "A"
        groups = {}
        for k, name in names.items():
            groups.setdefault(name, []).append(k)
    if len(groups) < len(names):
        counts = np.bincount(codes).tolist()
        for members in groups.values():
            members.sort(key=lambda k: (-counts[k], names[k]))  # the commonest spelling names the class
            if len(spellings := sorted({str(values[k]) for k in members})) > 1:
                notes.append(f"The labels {listed(spellings)} are read as one class, {names[members[0]]!r}.")

    keys = sorted(groups) if classes is None else _chosen(classes, groups, names, table)
    found = [names[groups[key][0]] for key in keys]
    option = table.option("classes")
    if len(keys) == 1:
        remedy = f"if {spelled} is a class, name both with {option}" if markers else "give labelled rows of two classes"
        raise InputError(f"Every labelled row is of class {found[0]!r}; {remedy}.")
    if len(keys) > 2:
        counts = np.bincount(codes).tolist()
        rarest = min(reversed(keys), key=lambda key: sum(counts[k] for k in groups[key]))
        where = table.row(int(np.isin(codes, groups[rarest]).argmax()))
        raise InputError(
            f"The labels have {len(keys)} classes, {listed(found)} ({names[groups[rarest][0]]!r} first occurs in "
            f"{where}); choose two with {option}."
        )

    role = [OTHER if k in names else UNLABELLED for k in range(len(values))]
    for which, key in zip((FIRST, SECOND), keys, strict=True):
        for k in groups[key]:
            role[k] = which
    roles, rows = np.array(role)[codes], None
    if len(groups) > 2:
        rows = np.flatnonzero(roles != OTHER)
        roles = roles[rows]
        others = listed([names[groups[key][0]] for key in sorted(groups) if key not in keys])
        notes.append(f"Left out: {len(y) - len(rows)} of {len(y)} rows, labelled {others}.")
        if UNLABELLED in role:
            notes.append("Rows without a label are kept, and taken to belong to the two chosen classes.")
    return Labels(
        first=roles == FIRST, labelled=roles != UNLABELLED, classes=(found[0], found[1]), rows=rows, notes=tuple(notes)
    )
