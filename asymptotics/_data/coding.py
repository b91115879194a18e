"""Columns as real numbers: a logical column is 0 and 1, and a factor has a column of 0 and 1 for each level but one.

`read_columns` gives one column for each of the table's, in which a factor is the position of its level. Rows can then
be left out, before `with_dummies` codes the levels that remain.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from asymptotics._data.columns import Array, Columns, absent, fold, listed
from asymptotics._data.faults import Fault, complete_rows, refusal
from asymptotics._data.levels import MISSING, distinct, key_of, levels_of, name_of
from numeric.errors import InputError
from numeric.fitters.row_blocks import row_blocks, triangular_factor

_LOGICAL = {"false": 0.0, "true": 1.0}
_KINDS = {"c": "complex numbers", "m": "durations", "M": "dates"}
# A number as people write it: with separators, a sign of currency, or a limit of detection.
_ADORNED = re.compile(r"[-+−(<>≤≥~$€£¥\s]*\d[\d.,'’_\s]*[$€£%)]*")
_SEPARATED = re.compile(r"[-+−]?[.,]?\d[\d.,'’_\s]*")
_FEW_LEVELS, _MOST_LEVELS = 10, 200
_ALIASED = 1e-9


@dataclass(frozen=True, kw_only=True, eq=False)
class Coded:
    """Columns of numbers, with NaN where a value is missing. ``levels`` has the levels of each factor, by its name."""

    x: Array
    names: tuple[str, ...]
    levels: dict[str, list[str]]
    notes: tuple[str, ...] = ()

    def without(self, names: Sequence[str], note: str) -> "Coded":
        """The columns without those that are named. The ``note`` says why, and has ``{}`` where their names go."""
        if not names:
            return self
        kept = [k for k, name in enumerate(self.names) if name not in names]
        return Coded(
            x=self.x[:, kept],
            names=tuple(self.names[k] for k in kept),
            levels={name: levels for name, levels in self.levels.items() if name not in names},
            notes=(*self.notes, note.format(listed(names))),
        )


def read_columns(table: Columns, used: Sequence[int], rows: NDArray[np.intp] | None) -> tuple[Coded, dict[str, Fault]]:
    """The given rows of the columns, and the faults of those that cannot be read."""
    names = tuple([table.names[j] for j in used])
    if table.matrix is not None:
        x = table.matrix if names == table.names else table.matrix[:, used]
        return Coded(x=np.asarray(x if rows is None else x[rows], dtype=np.float64), names=names, levels={}), {}
    x = np.zeros((table.rows if rows is None else len(rows), len(used)))
    levels, faults, notes = {}, {}, list[str]()
    for k, (j, name) in enumerate(zip(used, names, strict=True)):
        try:
            x[:, k], found = _read(table, j, rows, notes)
        except Fault as fault:
            faults[name] = fault
        else:
            if found:
                levels[name] = found
    return Coded(x=x, names=names, levels=levels, notes=tuple(notes)), faults


def _read(table: Columns, j: int, rows: NDArray[np.intp] | None, notes: list[str]) -> tuple[Array, list[str]]:
    """One column as numbers, and its levels if it is a factor. Raises `Fault` if it cannot be read."""
    column = table.labels(j) if j in table.factors else table.column(j)
    column = column if rows is None else column[rows]
    if column.ndim != 1 or column.dtype.kind in "cmMV":
        raise Fault(f"holds {_KINDS.get(column.dtype.kind, 'several values a row')}", "convert it to real numbers")
    if column.dtype.kind in "fiub" and j not in table.factors:
        return column, []
    try:
        values, codes = distinct(column)
    except TypeError:
        raise Fault("holds several values a row") from None
    named = [name_of(level) for level in table.factors.get(j, ())]
    if j not in table.factors:
        # R writes a missing value as NA, so any other marker in quotes is a level.
        markers = {"na"} if j in table.quoted else MISSING
        values = [None if absent(x) or (isinstance(x, str) and fold(x) in markers) else x for x in values]
        present = [value for value in values if value is not None]
        if all(map(_is_real, present)):
            return np.array(values, dtype=np.float64)[codes], []
        if all(fold(str(value)) in _LOGICAL for value in present):
            return np.array([_LOGICAL.get(fold(str(value)), np.nan) for value in values])[codes], []
        if (k := _not_a_level(values, is_quoted=j in table.quoted)) is not None:
            i = int((codes == k).argmax())
            where = table.row(i if rows is None else int(rows[i]))
            raise _mistyped(values[k], where, table, may_be_factor=len(present) <= _most_levels(len(column)))
    if (count := sum(not absent(value) for value in values)) > _most_levels(len(column)):
        verdict = "so it looks like an identifier" if 2 * count > len(column) else "which is too many for a factor"
        raise Fault(f"has {count} different values in {len(column)} rows, {verdict}")
    spared = [] if j in table.factors else [x for x in values if isinstance(x, str) and fold(x) in MISSING]
    levels = levels_of(values, codes, named + spared)
    for name, texts in levels.merged.items():
        notes.append(f"In {table.names[j]!r}, {listed(texts)} are read as one level, {name!r}.")
    names = sorted(levels.names, key=[*named, *levels.names].index)
    return np.array([*map(names.index, levels.names), np.nan])[levels.codes], names


def _most_levels(rows: int) -> int:
    return min(max(rows // 2, 5), _MOST_LEVELS)


def _is_real(value: Any) -> bool:
    return isinstance(value, float | Real | Decimal | np.bool_)


def _as_number(value: Any) -> float | None:
    try:
        return float(value)
    except (TypeError, ValueError):
        return None


def _not_a_level(values: list[Any], *, is_quoted: bool) -> int | None:
    """The position of a value to complain of, if the column is no factor but numbers gone wrong, or other objects."""
    texts = [k for k, value in enumerate(values) if value is not None and not _is_real(value)]
    if others := [k for k in texts if not isinstance(values[k], str | bytes)]:
        return others[0]
    words = [k for k in texts if _as_number(values[k]) is None]
    numbers = [x for x in map(_as_number, values) if x is not None]
    is_few = len(words) + len(numbers) <= _FEW_LEVELS
    # R wrote a factor with levels such as "4", "6" and "rotary", or these are names of which some are numerals.
    if words and all(x.is_integer() for x in numbers) and is_quoted and (is_few or len(words) > len(numbers)):
        return None
    # A few levels such as <25, 25-35 and >35, or 10 mg and 20 mg, are a factor; many are measurements with their units.
    spelled = [name_of(values[k]) for k in words]
    has_units = not is_few and all(map(_ADORNED.match, spelled)) and len({_ADORNED.sub("", s) for s in spelled}) < 3
    return (words or texts)[0] if numbers or has_units or all(map(_SEPARATED.fullmatch, spelled)) else None


def _mistyped(value: Any, where: str, table: Columns, *, may_be_factor: bool) -> Fault:
    if not isinstance(value, str | bytes):
        return Fault(f"holds a {type(value).__name__} in {where}", "convert it to real numbers")
    declare = f"name it with {table.option('factors')}" if table.is_file else "make it categorical"
    otherwise = f", or {declare} if it is a factor" * may_be_factor
    if not table.written and _as_number(value) is not None:
        return Fault("holds numbers stored as text", f"convert it to numbers{otherwise}")
    hint = table.hint if _SEPARATED.fullmatch(text := name_of(value)) else ""
    return Fault(f"holds {text[:40]!r} in {where}, which is not a number", f"correct the value{hint}{otherwise}")


def with_dummies(coded: Coded, *, intercept: bool = True, without: Sequence[str] = ()) -> Coded:
    """The columns with each factor coded against its first level, as in R.

    Without an intercept the first factor has all its levels.

    A level's column is left out if the other columns determine it, as happens when one factor refines another, or if it
    is named in ``without``.
    """
    if not (coded.levels or without):
        return coded
    parts: dict[str, Array] = {}
    dummies, said, seen, has_base = [], [], {}, intercept
    for name, column in zip(coded.names, coded.x.T, strict=True):
        if (levels := coded.levels.get(name)) is None:
            _add(parts, name, column)
            continue
        present = np.flatnonzero(np.bincount(column.astype(np.intp))).tolist()
        seen[name] = [levels[k] for k in present]
        said.append(f"{name!r} against {levels[present[0]]!r}" if has_base else f"{name!r} by all its levels")
        # A lone level keeps its column, so that a note reports its loss.
        for k in present[has_base and len(present) > 1 :]:
            dummies.append(_add(parts, dummy_name(name, levels[k]), column == k))
        has_base = True
    if unknown := [name for name in without if name not in dummies]:
        raise InputError(f"There is no column {listed(unknown)} to exclude; the columns are {listed(list(parts))}.")
    note = f"Factors are coded as columns of 0 and 1: {', '.join(said)}."
    x = np.stack(list(parts.values()), axis=1, dtype=np.float64)
    coded = Coded(x=x, names=tuple(parts), levels=seen, notes=(*coded.notes, note))
    coded = coded.without(without, "Left out as asked: {}.")
    return coded.without(_aliased(coded, dummies, intercept), "Left out, since the other columns determine them: {}.")


def coded_alike(table: Columns, names: Sequence[str], factors: Mapping[str, Sequence[str]]) -> Array:
    """New rows in the columns ``names`` that `with_dummies` gave, where ``factors`` has the levels that it met."""
    source = {dummy_name(name, level): (name, k) for name, levels in factors.items() for k, level in enumerate(levels)}
    origins = [source.get(name, (name, None)) for name in names]
    wanted = list(dict.fromkeys(name for name, _ in origins))
    at = dict(zip(wanted, table.find_all(wanted, "features"), strict=True))
    coded, faults = read_columns(replace(table, factors={}), [at[name] for name in wanted if name not in factors], None)
    faults |= dict.fromkeys(coded.levels, Fault("holds text", "give numbers, as in the data that were fitted"))
    columns = dict(zip([name for name in wanted if name not in factors], coded.x.T, strict=True))
    for name in filter(factors.__contains__, wanted):
        known, found = factors[name], levels_of(*distinct(table.labels(at[name])), factors[name])
        place = {key_of(level): k for k, level in enumerate(known)}
        codes = [known.index(level) if level in known else place.get(key_of(level)) for level in found.names]
        if new := [level for level, k in zip(found.names, codes, strict=True) if k is None]:
            faults[name] = Fault(f"holds {listed(new)}", f"the levels that were fitted are {listed(known)}")
        columns[name] = np.array([*codes, None], dtype=np.float64)[found.codes]
    if faults:
        raise refusal(faults, table)
    complete_rows(np.column_stack([*columns.values()]) if factors else coded.x, list(columns), None, table, drop=None)
    if not factors:
        return coded.x
    return np.stack([columns[name] if k is None else columns[name] == k for name, k in origins], 1, dtype=np.float64)


def dummy_name(name: str, level: str) -> str:
    """The name of the column of 0 and 1 for one level of a factor."""
    return f"{name}={level}"


def _add(parts: dict[str, Array], name: str, column: Array) -> str:
    if name in parts:
        raise InputError(f"A column and a factor's level are both called {name!r}; rename the column.")
    parts[name] = column
    return name


def _aliased(coded: Coded, dummies: list[str], intercept: bool) -> list[str]:
    """The dummies that are linear in the measurements and the earlier dummies. With too few rows, any would be."""
    x, order = coded.x, sorted(range(len(coded.names)), key=lambda k: coded.names[k] in dummies)
    if not 0 < x.shape[1] < len(x) - intercept:
        return []
    centre = x.mean(0) * intercept
    root = triangular_factor(x[rows] - centre for rows in row_blocks(len(x)))
    sizes, aliased = np.hypot.reduce(root, axis=0), []
    for k in order:  # The modified Gram-Schmidt process, which passes over the dependent columns.
        if (own := np.hypot.reduce(root[:, k])) > _ALIASED * sizes[k]:
            unit = root[:, k] / own
            root -= np.outer(unit, unit @ root)
        elif coded.names[k] in dummies:
            aliased.append(coded.names[k])
    return aliased
