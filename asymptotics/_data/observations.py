"""A user's observations, design and known values as validated arrays, for a likelihood to be fitted to."""

import functools
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import sympy as sp

from asymptotics._algebra.parser import exact_number, suggestion
from asymptotics._algebra.symbols import by_name
from asymptotics._codegen.compiled import for_numpy
from asymptotics._data.columns import Array, Columns, columns_of, items, numbers
from asymptotics._families.likelihood.density import Density
from numeric.errors import InputError

_number = functools.lru_cache(maxsize=64)(float)
"""SymPy takes as long to give a double as a step of a small fit does."""


def as_table(given: Any) -> Columns:
    return given if isinstance(given, Columns) else columns_of(given)


def has_names(given: Any) -> bool:
    """Whether it is a frame, or anything else with named columns."""
    names = getattr(getattr(given, "dtype", None), "names", None)
    return isinstance(given, Mapping | Columns) or hasattr(given, "columns") or bool(names)


@dataclass
class Source:
    """Reads vectors that must all have the same rows. A text names a column of ``table``."""

    table: Columns | None = None
    rows: int | None = None
    _index: Any = field(default=None, repr=False)

    @classmethod
    def of(cls, data: Any) -> "Source":
        source = cls(None if data is None else as_table(data))
        if source.table:
            source.aligned(data, "the data", source.table.rows)
        return source

    def row(self, i: Any) -> str:
        return self.table.row(int(i)) if self.table else f"row {i} (counting from 0)"

    def refuse(self, faulty: Any, message: Callable[[int, str], str]) -> None:
        """Name the first faulty row, if there is one. ``message`` gets its place, and the words for it."""
        if faulty.any():
            first, *others = np.flatnonzero(faulty).tolist()
            raise InputError(message(first, self.row(first) + f" and {len(others)} more" * bool(others)))

    def aligned(self, given: Any, what: str, rows: int) -> None:
        if not rows:
            raise InputError(f"There are no rows in {what}; give one for each observation.")
        if self.rows not in (None, rows):
            raise InputError(f"There are {self.rows} observations and {rows} rows in {what}; give one row for each.")
        self.rows = rows
        if hasattr(given, "iloc"):
            if self._index is not None and not given.index.equals(self._index):
                raise InputError(
                    f"The index of {what} differs from that of the other data; match the rows with .loc, "
                    "or by position with .to_numpy()."
                )
            self._index = given.index

    def _named(self, name: Any, keyword: str) -> tuple[Columns, int]:
        if self.table is None:
            raise InputError(f"{keyword} names the column {name!r}, so pass the frame that has it as data=.")
        return self.table, self.table.find(name, keyword)

    def _finite(self, x: Array, names: list[str]) -> Array:
        if not (finite := np.isfinite(x)).all():
            k = int(finite.all(axis=0).argmin())
            self.refuse(
                ~finite[:, k],
                lambda i, where: (
                    f"{names[k]} has {'no' if np.isnan(x[i, k]) else 'an infinite'} value in {where}; "
                    "fill in or remove such rows."
                ),
            )
        return x

    def vector(self, given: Any, keyword: str) -> Array:
        if type(given) is np.ndarray and given.ndim == 1 and given.dtype.kind in "fiub":
            self.aligned(given, keyword, len(given))
            return self._finite(given.astype(float)[:, None], [keyword])[:, 0]
        if isinstance(given, str):
            table, j = self._named(given, keyword)
            what = f"Column {table.names[j]!r}"
        else:
            if np.isscalar(given) or len((table := as_table(given)).names) != 1:
                raise InputError(f"{keyword} must be one column, with a number for each observation.")
            table, j, what = replace(table, names=(keyword,)), 0, keyword
        self.aligned(given, keyword, table.rows)
        return self._finite(_numbers(table, j)[:, None], [what])[:, 0]

    def design(self, given: Any, *, intercept: bool) -> tuple[Array, list[str]]:
        """The matrix, and the names of its columns."""
        if given is None:
            x, names = np.empty((self.rows or 0, 0)), []
        elif isinstance(given, str) or (isinstance(given, list | tuple) and {*map(type, given)} == {str}):
            found = [self._named(name, "design") for name in items(given)]
            names = [table.names[j] for table, j in found]
            x = np.column_stack([_numbers(table, j) for table, j in found])
        else:
            names = list((table := as_table(given)).names)
            if not names:
                raise InputError("The design has no columns; give at least one.")
            whole = table.matrix
            x = np.column_stack([_numbers(table, j) for j in range(len(names))]) if whole is None else whole
        self.aligned(given, "the design", len(x))
        x = self._finite(np.asarray(x, dtype=float), [f"Column {name!r} of the design" for name in names])
        return (np.column_stack([np.ones(len(x)), x]), ["intercept", *names]) if intercept else (x, names)

    def values(self, symbols: Mapping[sp.Symbol, Any], given: Mapping[str, Any]) -> dict[sp.Symbol, Array]:
        """Those of the symbols that are given, each as a number or a vector, and inside the range that it maps to."""
        known, found = {symbol.name: symbol for symbol in symbols}, {}
        for name, value in by_name(given).items():
            if name not in known:
                raise InputError(
                    f"Unknown keyword {name!r}{suggestion(name, known)}; "
                    f"the parameters that take a value are {', '.join(known) or 'none'}."
                )
            if isinstance(value, str):
                is_column = self.table is not None and (value in self.table.names or value.isidentifier())
            else:
                is_column = np.ndim(value) > 0
            x = self.vector(value, name) if is_column else np.array(float(exact_number(value, name)))
            lower, upper = symbols[known[name]]
            if (outside := np.flatnonzero((x <= float(lower)) | (x >= float(upper)))).size:
                where = f" in {self.row(outside[0])}" * x.ndim
                raise InputError(
                    f"{name} must lie strictly between {lower} and {upper}, not at {x.flat[outside[0]]:g}{where}."
                )
            found[known[name]] = x
        return found


def _numbers(table: Columns, j: int) -> Array:
    remedy = "code it as numbers, with a column of 0 and 1 for each level but one of a factor"
    return np.asarray(numbers(table, j, None, has_labels=True, remedy=remedy), dtype=float)


def require_distinct(names: list[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{count} columns or parameters are called {name!r}; give each a name of its own.")


def require_whole(density: Density, known: Mapping[sp.Symbol, Array]) -> None:
    """Whole observations need whole ends of their support, and whole censoring times."""
    for x in (density.lower, density.upper, density.censored) if density.discrete else ():
        if x is not None and x.free_symbols and (for_numpy(list(known), [x])(*known.values())[0] % 1 > 0).any():
            raise InputError(f"The observations are whole numbers, so {x} must be one in every row.")


def require_support(density: Density, y: Array, known: Mapping[sp.Symbol, Array], source: Source) -> None:
    """Refuse observations outside the ends of the support that do not move with an estimate."""

    def end(x: sp.Expr, default: float) -> Any:
        if x.is_number:
            return _number(x)
        return for_numpy(list(known), [x])(*known.values())[0] if x.free_symbols <= known.keys() else default

    name, faulty = density.variable, (y < end(density.lower, -np.inf)) | (y > end(density.upper, np.inf))
    source.refuse(
        faulty | (y != np.rint(y)) if density.discrete else faulty,
        lambda i, where: (
            f"{name} is {y[i]:g} in {where}, outside the support, {'the whole numbers ' * density.discrete}"
            f"from {density.lower} to {density.upper}; correct or remove such rows."
        ),
    )


def censoring(density: Density, y: Array, status: Array | None, time: Array | None, source: Source) -> Array:
    """Which rows are censored. Where each row's ``time`` is known, the data must agree with it."""
    if status is None:
        if time is None:
            raise InputError(
                f"Nothing says which rows are censored; give status=, with 1 where the event was seen and 0 where it "
                f"was not, or the censoring time {density.censored}."
            )
        return np.asarray(y > time if density.discrete else y >= time)
    source.refuse(
        (status != 0) & (status != 1),
        lambda i, where: f"The status is {status[i]:g} in {where}; use 1 where the event was seen, and 0 if censored.",
    )
    if time is not None:
        limit = np.broadcast_to(time, y.shape)
        source.refuse(
            np.where(status, y > time, y < time),
            lambda i, where: (
                f"The censoring time is {limit[i]:g}, but {density.variable} is {'seen' if status[i] else 'censored'} "
                f"at {y[i]:g} in {where}; if each row has a time of its own, define the fit with censored='c' and "
                "give the status alone."
            ),
        )
    return np.asarray(status == 0)
