"""Arrays, lists and frames as named columns, and columns as numbers."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from numbers import Real
from typing import Any
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from numeric.errors import InputError

Array = NDArray[Any]


def fold(text: str) -> str:
    return normalize("NFKC", text).strip().casefold()


def listed(names: Sequence[str], most: int = 8) -> str:
    shown = ", ".join(repr(name[:40]) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"


def items(value: Any) -> list[Any]:
    """One name, or several."""
    return [value] if isinstance(value, str) or not hasattr(value, "__iter__") else list(value)


def absent(value: Any) -> bool:
    """None, NaN, the NA and NaT of pandas, and blank text."""
    if isinstance(value, str):
        return not value.strip()
    if value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return True
    return isinstance(value, float | np.floating | Decimal) and bool(value != value)


@dataclass(frozen=True, kw_only=True, eq=False)
class Columns:
    """Named columns of equal length. ``matrix`` holds them all, where the user's array can serve as it is.

    ``row`` and ``option`` spell a row and a setting as the user knows them. ``hint`` follows a cell that looks like a
    number but was not read as one.
    """

    names: tuple[str, ...]
    rows: int
    column: Callable[[int], Array]
    matrix: Array | None = None
    row: Callable[[int], str] = "row {} (counting from 0)".format
    option: Callable[[str], str] = "{}=".format
    hint: str = ""

    def find(self, wanted: Any, setting: str) -> int:
        """A column by its name, failing that in any letter case, failing that by its position if an integer."""
        text = str(wanted)
        found = [j for j, name in enumerate(self.names) if name == text]
        found = found or [j for j, name in enumerate(self.names) if fold(name) == fold(text)]
        if len(spellings := sorted({self.names[j] for j in found})) > 1:
            raise InputError(f"{text!r} may be any of {listed(spellings)}; spell it exactly in {self.option(setting)}.")
        if len(found) > 1:
            raise InputError(f"{len(found)} columns are called {text!r}; give each a name of its own.")
        if found:
            return found[0]
        if (
            isinstance(wanted, int | np.integer)
            and not isinstance(wanted, bool)
            and abs(wanted + 0.5) < len(self.names)
        ):
            return int(wanted) % len(self.names)
        raise InputError(f"There is no column {text!r}; for {self.option(setting)} choose from {listed(self.names)}.")


def as_array(values: Any, name: str) -> Array:
    """Masked entries become NaN or None, and the numbers of a list that also holds text stay numbers."""
    if type(values) is np.ndarray:
        return values
    if isinstance(values, np.ma.MaskedArray):
        if not np.ma.is_masked(values):
            return np.asarray(values.data)
        return np.where(np.ma.getmaskarray(values), np.array(np.nan if values.dtype.kind == "f" else None), values.data)
    if hasattr(values, "toarray"):
        raise InputError(f"{name} is a sparse matrix; pass {name}.toarray().")
    if hasattr(values, "collect"):
        raise InputError(f"{name} is a lazy frame; pass {name}.collect().")
    if hasattr(values, "to_numpy"):
        return np.asarray(values.to_numpy())
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"The rows of {name} differ in length; give every row the same number of values.") from None
    return np.asarray(values, dtype=object) if array.dtype.kind in "US" else array


def columns_of(x: Any) -> Columns:
    if isinstance(x, np.ndarray):
        if x.dtype.names and x.ndim == 1:
            return _named(x.dtype.names, [x[name] for name in x.dtype.names])
    elif isinstance(x, Mapping):
        return _named(list(x), list(x.values()))
    elif hasattr(x, "to_numpy") and hasattr(x, "to_frame"):
        return _named(["x0" if x.name is None or x.name == "" else x.name], [x])
    elif hasattr(x, "iloc"):
        return _named(x.columns, [x.iloc[:, j] for j in range(x.shape[1])])
    elif hasattr(x, "get_columns"):
        return _named(x.columns, x.get_columns())
    array = as_array(x, "X")
    if array.ndim not in (1, 2):
        found = f"has {array.ndim} axes" if array.ndim else f"is a {type(x).__name__}"
        raise InputError(f"X {found}; pass an array or a data frame with one row for each case.")
    matrix = array[:, None] if array.ndim == 1 else array
    return Columns(
        names=tuple([f"x{j}" for j in range(matrix.shape[1])]),
        rows=len(matrix),
        column=lambda j: matrix[:, j],
        matrix=matrix if matrix.dtype.kind in "fiub" else None,
    )


def _named(names: Sequence[Any], series: Sequence[Any]) -> Columns:
    lengths = {len(one) if hasattr(one, "__len__") else -1 for one in series}
    if len(lengths) > 1 or -1 in lengths:
        raise InputError("The columns of X differ in length; give each one value for every row.")
    return Columns(
        names=tuple(map(str, names)), rows=max(lengths, default=0), column=lambda j: as_array(series[j], "X")
    )


def _reads_as_number(value: Any) -> bool:
    try:
        float(value)
    except (TypeError, ValueError):
        return False
    return True


def numbers(table: Columns, j: int, rows: NDArray[np.intp] | None, *, has_labels: bool, remedy: str = "") -> Array:
    """The given rows of column j as real numbers, with NaN where a value is missing."""
    values = table.column(j) if rows is None else table.column(j)[rows]
    name, remedy = table.names[j], remedy or f"choose the columns with {table.option('features')}"
    if values.ndim != 1 or values.dtype.kind in "cmMV":
        kind = {"c": "complex numbers", "m": "durations", "M": "dates"}.get(values.dtype.kind, "several values a row")
        raise InputError(f"Column {name!r} holds {kind}, and features are real numbers; {remedy}.")
    if values.dtype.kind in "fiub":
        return values
    cells = [np.nan if absent(cell) else cell for cell in values.tolist()]
    foreign = [i for i, cell in enumerate(cells) if not isinstance(cell, float | Real | Decimal | np.bool_)]
    if not foreign:
        return np.array(cells, dtype=np.float64)
    i = next((i for i in foreign if not _reads_as_number(cells[i])), None)
    if i is None and not table.hint:
        raise InputError(f"Column {name!r} holds numbers stored as text; convert it, or {remedy}.")
    i = foreign[0] if i is None else i
    if _reads_as_number(str(cells[i]).replace(",", "").replace(".", "")):
        remedy = f"correct the value{table.hint}, or {remedy}"
    elif any(isinstance(cell, Real) and cell == cell for cell in cells) or any(
        isinstance(cell, str) and _reads_as_number(cell) for cell in cells[:100]
    ):
        remedy = f"correct the value, or {remedy}"
    elif not has_labels:
        remedy = f"if it has the classes, name it with {table.option('label')}, or else {remedy}"
    where = table.row(i if rows is None else int(rows[i]))
    raise InputError(f"Column {name!r} holds {str(cells[i])[:40]!r} in {where}, which is not a number; {remedy}.")
