"""A user's observations, design and known values as validated arrays, for a likelihood to be fitted to."""

import functools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import sympy as sp

from asymptotics._algebra.parser import exact_number
from asymptotics._algebra.spelling import suggestion
from asymptotics._algebra.symbols import by_name
from asymptotics._codegen.compiled import for_numpy
from asymptotics._data.coding import Coded, read_columns, with_dummies
from asymptotics._data.columns import Array, Columns, columns_of, items, require_distinct
from asymptotics._data.faults import Fault, complete_rows, refusal
from asymptotics._families.likelihood.density import Density
from numeric.errors import InputError

_number = functools.lru_cache(maxsize=64)(float)
"""A cached ``float``, since SymPy takes as long to give a double as a step of a small fit does."""


def as_table(given: Any) -> Columns:
    return given if isinstance(given, Columns) else columns_of(given)


def has_names(given: Any) -> bool:
    """Whether it is a frame, or anything else with named columns."""
    names = getattr(getattr(given, "dtype", None), "names", None)
    return isinstance(given, Mapping | Columns) or hasattr(given, "columns") or bool(names)


@dataclass
class Source:
    """Reads vectors that must all have the same rows. A text names a column of ``table``.

    ``may_drop`` says whether the user can ask for `drop_incomplete`, ``kept`` has the rows that remain after it, and
    ``notes`` says what was left out or coded.
    """

    table: Columns | None = None
    rows: int | None = None
    may_drop: bool = False
    kept: Array | None = None
    notes: list[str] = field(default_factory=list)
    _index: Any = field(default=None, repr=False)

    @classmethod
    def of(cls, data: Any, *, may_drop: bool = False) -> "Source":
        source = cls(None if data is None else as_table(data), may_drop=may_drop)
        if source.table:
            source.aligned(data, "the data", source.table.rows)
        return source

    def row(self, i: Any) -> str:
        i = i if self.kept is None else self.kept[i]
        return self.table.row(int(i)) if self.table else f"row {i} (counting from 0)"

    def refuse(self, faulty: Any, message: Callable[[int, str], str]) -> None:
        """Name the first faulty row, if there is one. ``message`` gets its place, and the words for it."""
        if faulty.any():
            first, *others = np.flatnonzero(faulty).tolist()
            raise InputError(message(first, self.row(first) + f" and {len(others)} more" * bool(others)))

    def aligned(self, given: Any, what: str, rows: int) -> None:
        """Refuse data whose number of rows, or whose pandas index, differs from that of the data read so far."""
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

    def _located(self, given: Any, keyword: str) -> tuple[Columns, list[int]]:
        """The table that has a vector or the design, and its columns there."""
        is_design = keyword == "design"
        if isinstance(given, str) or (is_design and isinstance(given, list | tuple) and {*map(type, given)} == {str}):
            if self.table is None:
                name = items(given)[0]
                raise InputError(f"{keyword} names the column {name!r}, so pass the frame that has it as data=.")
            return self.table, self.table.find_all(items(given), keyword)
        if not is_design and (np.isscalar(given) or len(as_table(given).names) != 1):
            raise InputError(f"{keyword} must be one column, with a number for each observation.")
        if not (table := as_table(given)).names:
            raise InputError("The design has no columns; give at least one.")
        self.aligned(given, "the design" if is_design else keyword, table.rows)
        return table if is_design else replace(table, names=(keyword,)), list(range(len(table.names)))

    def _read(self, given: Any, keyword: str) -> tuple[Coded, Columns]:
        table, used = self._located(given, keyword)
        if keyword == "design":
            require_distinct([table.names[j] for j in used], "columns or parameters")
        elif table.factors:  # Categories of 0 and 1, say, are the numbers that a vector needs.
            table = replace(table, factors={})
        coded, faults = read_columns(table, used, self.kept)
        if faults:
            raise refusal(faults, table)
        return coded, table

    def drop_incomplete(self, given: Mapping[str, Any], known: Mapping[str, Any]) -> None:
        """From now on, leave out the rows in which any of these vectors, designs or known values lacks a value."""
        wanted = {key: x for key, x in given.items() if x is not None}
        wanted |= {key: x for key, x in known.items() if self._is_column(x)}
        read = [self._read(x, key) for key, x in wanted.items()]
        x, names = np.hstack([coded.x for coded, _ in read]), [name for coded, _ in read for name in coded.names]
        kept, notes = complete_rows(x, names, None, read[0][1], drop=True)
        self.kept, self.notes = None if kept is None else np.flatnonzero(kept), [*notes]

    def _complete(self, given: Any, keyword: str) -> tuple[Coded, Columns]:
        coded, table = self._read(given, keyword)
        complete_rows(coded.x, coded.names, self.kept, table, drop=False if self.may_drop else None)
        return coded, table

    def vector(self, given: Any, keyword: str) -> Array:
        """One column of numbers. The sample may also be a factor of two levels, of which the second is 1."""
        is_plain = type(given) is np.ndarray and given.ndim == 1 and given.dtype.kind in "fiub"
        if is_plain and self.kept is None and np.isfinite(given).all():
            self.aligned(given, keyword, len(given))
            return np.array(given, dtype=float)
        coded, table = self._complete(given, keyword)
        for name, levels in coded.levels.items():
            if keyword != "sample" or len(levels) != 2:
                raise refusal({name: Fault(f"holds text, such as {levels[0]!r}", "code it as numbers")}, table)
            self.notes += [*coded.notes, f"{name!r} is 0 for {levels[0]!r} and 1 for {levels[1]!r}."]
        return coded.x[:, 0]

    def design(self, given: Any, *, intercept: bool) -> tuple[Array, list[str]]:
        """The matrix, and the names of its columns."""
        if given is None:
            x, names = np.empty(((self.rows or 0) if self.kept is None else len(self.kept), 0)), []
        else:
            coded, _ = self._complete(given, "design")
            if coded.levels:
                columns = zip(coded.names, coded.x.T, strict=True)
                has_own = any(x[0] and (x == x[0]).all() for name, x in columns if name not in coded.levels)
                coded = with_dummies(coded, intercept=intercept or has_own)
            x, names = coded.x, list(coded.names)
            self.notes += coded.notes
        return (np.column_stack([np.ones(len(x)), x]), ["intercept", *names]) if intercept else (x, names)

    def in_all_rows(self, x: Array) -> Array:
        """What has been read, with NaN in the rows left out, so that it can be read again."""
        if self.kept is None:
            return x
        whole = np.full((self.rows or 0, x.shape[1]), np.nan)
        whole[self.kept] = x
        return whole

    def named_as(self, symbols: Iterable[sp.Symbol]) -> dict[str, str]:
        """The columns of the table that have the name of one of the symbols, and so give its values by default."""
        return {x.name: x.name for x in symbols if self.table and x.name in self.table.names}

    def _is_column(self, value: Any) -> bool:
        if isinstance(value, str):
            return self.table is not None and (value in self.table.names or value.isidentifier())
        return np.ndim(value) > 0

    def values(self, symbols: Mapping[sp.Symbol, Any], given: Mapping[str, Any]) -> dict[sp.Symbol, Array]:
        """The values given for the symbols, each a number or a vector. ``symbols`` maps each to its open range."""
        known, found = {symbol.name: symbol for symbol in symbols}, {}
        for name, value in by_name(given).items():
            if name not in known:
                raise InputError(
                    f"Unknown keyword {name!r}{suggestion(name, known)}; "
                    f"the parameters that take a value are {', '.join(known) or 'none'}."
                )
            x = self.vector(value, name) if self._is_column(value) else np.array(float(exact_number(value, name)))
            lower, upper = symbols[known[name]]
            if (outside := np.flatnonzero((x <= float(lower)) | (x >= float(upper)))).size:
                where = f" in {self.row(outside[0])}" * x.ndim
                raise InputError(
                    f"{name} must lie strictly between {lower} and {upper}, not at {x.flat[outside[0]]:g}{where}."
                )
            found[known[name]] = x
        return found


def require_whole(density: Density, known: Mapping[sp.Symbol, Array]) -> None:
    """Refuse a discrete model in which an end of the support, or the censoring time, is not whole in some row."""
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
