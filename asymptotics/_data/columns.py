"""Arrays, lists and frames as named columns. Frames of every library come through narwhals."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from numeric.errors import InputError

Array = NDArray[Any]


def fold(text: str) -> str:
    """The text in a form that ignores letter case, outer spaces and Unicode's variants of a character."""
    return normalize("NFKC", text).strip().casefold()


def listed(names: Sequence[str], most: int = 100) -> str:
    """The names in quotes for a message, with a count of those beyond the first ``most``."""
    shown = ", ".join(repr(name[:40]) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"


def items(value: Any) -> list[Any]:
    """A list of the names given, where one name may stand alone."""
    return [value] if isinstance(value, str) or not hasattr(value, "__iter__") else list(value)


def absent(value: Any) -> bool:
    """Whether a value is missing: None, NaN, a masked entry, the NA or NaT of pandas, or blank text."""
    if isinstance(value, str):
        return not value.strip()
    if value is None or type(value).__name__ in ("NAType", "NaTType", "MaskedConstant"):
        return True
    return isinstance(value, float | np.floating | Decimal) and bool(value != value)


def require_distinct(names: Sequence[str], what: str = "columns") -> None:
    if len(set(names)) < len(names):
        repeats = [f"{count} {what} are called {name!r}" for name, count in Counter(names).items() if count > 1]
        raise InputError(f"{', and '.join(repeats)}; give each a name of its own.")


def _keyword(name: str, columns: Sequence[str] | None = None) -> str:
    return f"{name}=" + ("True" if name == "drop_incomplete" else "" if columns is None else repr(list(columns)))


@dataclass(frozen=True, kw_only=True, eq=False)
class Columns:
    """Named columns of equal length. ``matrix`` holds them all, where the user's array can serve as it is.

    ``factors`` has the columns that are declared categorical, each with its levels if they have an order. In a text
    file, ``written`` gives a column's cells as they were typed, and ``quoted`` has the columns that it marks as text.

    ``row`` and ``option`` spell a row and a setting as the user knows them. ``hint`` follows a cell that looks like a
    number but was not read as one.
    """

    names: tuple[str, ...]
    rows: int
    column: Callable[[int], Array]
    matrix: Array | None = None
    factors: Mapping[int, Sequence[Any]] = field(default_factory=dict)
    written: Callable[[int], Array] | None = None
    quoted: frozenset[int] = frozenset()
    row: Callable[[int], str] = "row {} (counting from 0)".format
    option: Callable[..., str] = _keyword
    hint: str = ""
    is_file: bool = False

    def labels(self, j: int) -> Array:
        """A column whose values are names, in which 1.10 is not 1.1."""
        return (self.written or self.column)(j)

    def find(self, wanted: Any, setting: str) -> int:
        return self.find_all([wanted], setting)[0]

    def find_all(self, wanted: Sequence[Any], setting: str) -> list[int]:
        found = [self.position(name, setting) for name in wanted]
        if unknown := [str(name) for name, j in zip(wanted, found, strict=True) if j is None]:
            raise InputError(
                f"There {'is no column' if len(unknown) == 1 else 'are no columns'} {listed(unknown)}; "
                f"for {self.option(setting)} choose from {listed(self.names)}."
            )
        return [j for j in found if j is not None]

    def position(self, wanted: Any, setting: str) -> int | None:
        """A column by its name, failing that in any letter case, failing that by its position if an integer."""
        text = str(wanted)
        found = [j for j, name in enumerate(self.names) if name == text]
        found = found or [j for j, name in enumerate(self.names) if fold(name) == fold(text)]
        if len(spellings := sorted({self.names[j] for j in found})) > 1:
            raise InputError(f"{text!r} may be any of {listed(spellings)}; spell it exactly in {self.option(setting)}.")
        require_distinct([self.names[j] for j in found])
        if found:
            return found[0]
        is_integer = isinstance(wanted, int | np.integer) and not isinstance(wanted, bool)
        return int(wanted) % len(self.names) if is_integer and abs(wanted + 0.5) < len(self.names) else None


def as_array(values: Any, name: str) -> Array:
    """Values of any container as an array.

    Masked entries become NaN or None, and the numbers of a list that also holds text stay numbers.
    """
    if type(values) is np.ndarray:
        return values
    if isinstance(values, np.ma.MaskedArray):
        if not np.ma.is_masked(values):
            return np.asarray(values.data)
        return np.where(np.ma.getmaskarray(values), np.array(np.nan if values.dtype.kind == "f" else None), values.data)
    if hasattr(values, "toarray"):
        raise InputError(f"{name} is a sparse matrix; pass {name}.toarray().")
    if (frame := _frame(values)) is not None:
        return np.asarray(frame.to_numpy())
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError(f"The rows of {name} differ in length; give every row the same number of values.") from None
    return np.asarray(values, dtype=object) if array.dtype.kind in "US" else array


def _frame(x: Any) -> Any:
    """A frame or series of any library as that of narwhals, and None for anything else."""
    if isinstance(x, np.ndarray | list | tuple | range):
        return None
    import narwhals as nw

    try:
        found = nw.from_native(x, allow_series=True, pass_through=True)
    except nw.exceptions.DuplicateError:
        require_distinct([str(name) for name in getattr(x, "column_names", x.columns)])
        raise
    if isinstance(found, nw.LazyFrame):
        raise InputError("A lazy frame has no values yet; compute it first, as with .collect().")
    return found if isinstance(found, nw.DataFrame | nw.Series) else None


def _categories(series: Any) -> Sequence[Any] | None:
    """The levels of a categorical column, or None for any other. They are empty if they have no order."""
    if type(series).__name__ == "Categorical":  # pandas has these outside any series too.
        return list(series.categories)
    if (frame := _frame(series)) is None:
        return None
    import narwhals as nw

    if frame.dtype not in (nw.Categorical, nw.Enum):
        return None
    if frame.implementation.is_pandas_like():
        return list(frame.to_native().dtype.categories)
    return list(getattr(frame.dtype, "categories", ()))


def columns_of(x: Any) -> Columns:
    """The columns of an array, a list of rows, a dictionary, a frame or a series. An array's are x0, x1, ..."""
    if isinstance(x, Mapping):
        return _named(list(x), list(x.values()))
    if isinstance(x, np.ndarray) and x.dtype.names and x.ndim == 1:
        return _named(x.dtype.names, [x[name] for name in x.dtype.names])
    if (frame := _frame(x)) is not None:
        if hasattr(frame, "columns"):
            return _named(frame.columns, list(frame.iter_columns()))
        return _named(["x0" if frame.name is None or frame.name == "" else frame.name], [frame])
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
        names=tuple(map(str, names)),
        rows=max(lengths, default=0),
        column=lambda j: as_array(series[j], "X"),
        factors={j: levels for j, levels in enumerate(map(_categories, series)) if levels is not None},
    )
