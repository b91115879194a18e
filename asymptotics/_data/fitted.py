"""The table of a likelihood's estimates on data, and the same figures for any function of them."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
import sympy as sp
from scipy.special import expit, logit

from asymptotics._algebra.parser import parse
from asymptotics._algebra.piecewise import require_smooth
from asymptotics._algebra.symbols import canonical
from asymptotics._codegen.compiled import for_numpy
from asymptotics._data.columns import Array, listed
from asymptotics._expansion.table import Display, Record, Tabular
from asymptotics._expansion.text import settings_text
from asymptotics._problem.estimator import title_of
from numeric.errors import InputError
from numeric.precision import in_turn

_WAYS = {"correction": "the MLE less its first-order bias", "firth": "the root of Firth's adjusted score"}


@dataclass(frozen=True)
class Solution:
    """An estimate of all the parameters: the ``point``, with its first-order ``bias`` and its ``covariance``.

    ``mle`` is None where there is no maximum. Standard errors come from the covariance ``spread``, which is taken
    ``at`` the corrected point where it can be.
    """

    mle: Array | None
    point: Array
    bias: Array
    covariance: Array
    at: Array
    spread: Array

    def mapped(self, matrix: Array) -> Solution:
        """The solution for the parameters that are this matrix times its own."""
        return Solution(
            None if self.mle is None else matrix @ self.mle,
            matrix @ self.point,
            matrix @ self.bias,
            matrix @ self.covariance @ matrix.T,
            matrix @ self.at,
            matrix @ self.spread @ matrix.T,
        )


@dataclass(frozen=True)
class Corrected:
    """The estimate of one parameter, or of one function of the parameters, in a `Fitted` table.

    Attributes
    ----------
    mle
        The maximum likelihood estimate, or None if the likelihood has no maximum.
    value
        The estimate without its first-order bias, or None if it is withheld.
    error
        The standard error of either, to the leading order.
    reason
        Why the value is withheld, if it is.
    """

    name: str
    mle: float | None
    value: float | None
    error: float
    reason: str | None = None


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Fitted(Tabular, Mapping[str, Corrected]):
    """The table that `MLE.estimate` returns, which maps each parameter's name to its `Corrected` row.

    Attributes
    ----------
    method
        "correction" or "firth".
    n
        The number of observations.
    notes
        What there is to say of the whole fit, such as that the likelihood has no maximum.

    Examples
    --------
    The MLE of an exponential rate is too large, and that of the mean 1/r needs no correction:

    >>> from asymptotics import MLE
    >>> fitted = MLE("log(r) - r*x", support=(0, "oo"), positive="r").estimate([1, 2, 3, 4])
    >>> round(fitted["r"].value, 9), round(fitted.of("1/r").value, 9)
    (0.3, 2.5)
    """

    method: str
    n: int
    conventions: Mapping[str, str]
    notes: tuple[str, ...]
    names: tuple[str, ...]
    ranges: tuple[tuple[float, float], ...]
    known: Mapping[str, float]
    solution: Solution
    functions: tuple[Corrected, ...] = field(default=())

    @functools.cached_property
    def _rows(self) -> dict[str, Corrected]:
        found, rows = self.solution, {}
        mles = [None] * len(self.names) if found.mle is None else found.mle.tolist()
        figures = (mles, (found.point - found.bias).tolist(), np.sqrt(found.spread.diagonal()).tolist())
        for name, (lower, upper), mle, value, error in zip(self.names, self.ranges, *figures, strict=True):
            row = Corrected(name, mle, value, error)
            is_inside = min(value - lower, upper - value) > 1e-9 * error  # Rounding may keep it just off an end.
            rows[name] = row if is_inside else self._withheld(row, f"its range ({lower:g}, {upper:g})")
        return rows | {row.name: row for row in self.functions}

    def _withheld(self, row: Corrected, where: str) -> Corrected:
        way = "; try method='firth', which stays in the ranges" * (row.name in self.names)
        return replace(row, value=None, reason=f"the correction would give {row.value:.4g}, outside {where}{way}")

    def __getitem__(self, name: Any) -> Corrected:
        if str(name) not in self._rows:
            raise _NoSuchRow(f"There is no row {name!r}; choose from {listed(list(self))}, or use .of() for a formula.")
        return self._rows[str(name)]

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    @property
    def covariance(self) -> Array:
        """The inverse of the information, in the order of the parameters' rows. The standard errors come from it."""
        return self.solution.spread

    @in_turn()
    def of(self, function: Any, *, name: str | None = None) -> Corrected:
        """The MLE, corrected value and standard error of a smooth function of the parameters, such as ``"1/r"``.

        The function's own first-order bias is removed, so the value need not be the function of the corrected values.

        A coefficient goes by the name of its column, with an underscore for each run of other signs than letters and
        digits: the column ``dose (mg)`` is ``dose_mg``.
        """
        symbols = [sp.Symbol(f"x{j}'", real=True) for j in range(len(self.names))]
        names = {key: sp.Rational(repr(value)) for key, value in self.known.items()}
        spelled = [re.sub(r"^(?=\d)", "x", re.sub(r"\W+", "_", canonical(key)).strip("_")) for key in self.names]
        names |= {key: x for key, x in zip(spelled, symbols, strict=True) if spelled.count(key) == 1}
        names |= dict(zip(self.names, symbols, strict=True))
        expression, title = parse(function, names), title_of(function, name)
        if not (places := [j for j, x in enumerate(symbols) if expression.has(x)]):
            raise InputError(f"{function} holds nothing that is estimated; use {listed(self.names)}.")
        used, found, block = [symbols[j] for j in places], self.solution, np.ix_(places, places)
        shown = {x: sp.Symbol(self.names[j], real=True) for j, x in zip(places, used, strict=True)}
        require_smooth(expression.xreplace(shown), tuple(shown.values()), "The function")
        slopes = [expression.diff(x) for x in used]
        value, gradient = for_numpy(used, [expression]), for_numpy(used, slopes)
        point = found.point[places]
        curvature = np.array(for_numpy(used, [slope.diff(x) for slope in slopes for x in used])(*point), dtype=float)
        first, plain = np.array(gradient(*point), dtype=float), float(value(*point)[0])
        bias = first @ found.bias[places] + curvature @ found.covariance[block].ravel() / 2
        later = np.array(gradient(*found.at[places]), dtype=float)
        later, spread = (later, found.spread[block]) if np.isfinite(later).all() else (first, found.covariance[block])
        if not np.isfinite(plain - bias):
            raise InputError(f"{title} is not finite and smooth at the estimates; choose another function.")
        mle = None if found.mle is None else float(value(*found.mle[places])[0])
        row = Corrected(str(title), mle, float(plain - bias), float(np.sqrt(later @ spread @ later)))
        ranges = [self.ranges[j] for j in places]
        taken = np.append(value(*_around(point, found.covariance[block], first, ranges))[0], plain)
        is_taken = not bias or np.nanmin(taken) < plain - bias < np.nanmax(taken)
        return row if is_taken else self._withheld(row, "the values that the function takes")

    def including(self, *functions: Any) -> Fitted:
        """The table with a further row for each function, as `of` gives it."""
        return replace(self, functions=(*self.functions, *map(self.of, functions)))

    def to_dict(self) -> dict[str, Any]:
        """Plain data, fit for JSON."""
        return {
            "method": self.method,
            "n": self.n,
            "conventions": dict(self.conventions),
            "rows": [asdict(row) for row in self.values()],
            "notes": list(self.notes),
        }

    def _records(self) -> list[Record]:
        return [asdict(row) for row in self.values()]

    def _display(self) -> Display:
        def figure(x: float | None, digits: int = 6) -> str:
            return "-" if x is None else f"{x:.{digits}g}"

        rows = [[row.name, figure(row.mle), figure(row.value), figure(row.error, 4)] for row in self.values()]
        lines = [f"value is {_WAYS[self.method]}, and error its standard error, from n={self.n} rows"]
        lines += [f"{row.name} is withheld: {row.reason}." for row in self.values() if row.reason]
        lines += [*self.notes, f"with {settings_text(self.conventions)}"]
        return Display(rows=[["", "mle", "value", "error"], *rows], below=lines)


def _around(point: Array, covariance: Array, gradient: Array, ranges: list[tuple[float, float]]) -> list[Array]:
    """Points in the ranges at which to see what values a function takes, as one array for each coordinate.

    They lie near and far along each axis, and along the function's steepest direction.
    """
    errors, steepest = np.sqrt(np.diag(covariance)), covariance @ gradient
    ways = np.vstack([np.diag(errors), steepest / (np.sqrt(gradient @ steepest) or 1)])
    lengths = np.geomspace(1e-3, 1e6, 400)
    found = []
    with np.errstate(all="ignore"):
        for x, way, (lower, upper) in zip(point, ways.T, ranges, strict=True):
            move, end = np.outer(way, [lengths, -lengths]).ravel(), min(lower, upper, key=abs)
            if np.isfinite(width := upper - lower):
                found.append(
                    lower + width * expit(logit((x - lower) / width) + move * width / (x - lower) / (upper - x))
                )
            else:
                found.append(end + (x - end) * np.exp(move / (x - end)) if np.isfinite(end) else x + move)
    return found


class _NoSuchRow(InputError, KeyError):
    __str__ = InputError.__str__
