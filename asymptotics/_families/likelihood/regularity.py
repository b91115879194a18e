"""The conditions under which a fit has an expansion."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import sympy as sp

from asymptotics._algebra.field import Ratio
from asymptotics._engines.equations import SingularError
from asymptotics._families.likelihood.density import Density, Fit
from asymptotics._families.likelihood.expectations.known import means as means_of
from asymptotics._families.likelihood.expectations.means import Features, Means
from asymptotics._families.likelihood.expectations.tails import Point, Tails
from asymptotics._families.likelihood.expectations.trials import described
from asymptotics._families.likelihood.rows import Row, all_rows, require_defined
from asymptotics._families.likelihood.sample import Sample
from numeric.errors import InputError, NoExpansionError, UnsupportedError

_SINGULAR, _FEW_ROWS = 1e-10, 30
_SWITCHES = (
    "The formula must be a density between the values of {0} too, and not switch between laws; "
    "let {0} move the parameters of one law, as in a rate of r + b*{0}."
)


def require_regular(fit: Fit) -> None:
    """Test the density, and the equations' means and slopes, at the trial points."""
    require_defined(fit.density, [fit.density.log_density, *fit.equations])
    _require_soft_ends(fit.density)
    try:
        sample = Sample(fit)
        equations, slopes = sample.jets(0), sample.jets(1)
    except ZeroDivisionError:
        raise InputError("The density or an equation is infinite at the truth; look for a division by zero.") from None
    means = sample.means
    needed = [features for _, features in equations + slopes]
    try:
        points = _where_finite(sample, needed, means.trials)
    except NoExpansionError:
        points = _where_finite(sample, needed, list(means.all_trials()))
    if not fit.is_likelihood:
        _require_consistent(sample, points)
    if fit.density.covariates.symbols:
        _require_one_law(sample, points[0])
        _require_design(sample, points[:2])
    else:
        _require_identified(fit, _numbers(means, slopes, points[:2]), "")


def _where_finite(sample: Sample, moments: Sequence[Features], trials: Sequence[Tails]) -> list[Point]:
    """The points at which all the moments converge. There must be one."""
    for features in moments:
        if not (trials := [tails for tails in trials if not sample.means.diverges(features, tails)]):
            raise sample.divergence(features, "the fit")
    return [tails.point for tails in trials]


def _require_soft_ends(density: Density) -> None:
    """An end that moves with an estimate is regular only if the density vanishes there, as a power or faster."""
    for end in (density.lower, density.upper):
        if moving := [symbol.name for symbol in density.estimated if end.has(symbol)]:
            pole = [1 / (density.variable - end)]
            if density.discrete or all(tails.diverges(pole) for tails in means_of(density).all_trials()):
                raise NoExpansionError(
                    f"The support depends on the parameter {moving[0]}, and the density does not vanish at that end, "
                    f"so the fit is not regular; declare {moving[0]} known."
                )


def _numbers(means: Means, jets: Sequence[tuple[Ratio, Features]], points: Sequence[Point]) -> Any:
    return means.evaluated([c.expr for c, _ in jets], points) * means.numbers([own for _, own in jets], points)


def _require_consistent(sample: Sample, points: Sequence[Point]) -> None:
    """The mean of each equation must vanish beside that of a smooth bound on its size."""
    means = sample.means
    for equation, jet in zip(sample.fit.equations, sample.jets(0), strict=True):
        size = sp.sqrt(equation.xreplace(sample.fit.truth) ** 2 + sp.Rational(1, 100))
        gap, bound = _numbers(means, [jet, means.feature(means.field.atom(size))], points)
        settled = np.isfinite(gap)
        if not settled.any():
            raise NoExpansionError(
                f"The mean of the equation {equation} diverges or defeats quadrature; look for a pole in the support."
            )
        for place in np.flatnonzero(settled & (np.abs(gap) > 1e-8 * np.nan_to_num(bound, nan=1.0))).tolist():
            raise NoExpansionError(
                f"The equation {equation} has mean {gap[place]:.4g}, not zero, at {described(points[place])}; "
                "correct it, or state what the unknowns tend to with limits=."
            )


def _rows_like(density: Density, point: Point) -> list[Row]:
    """The rows on the scale that the trial point has."""
    rows = all_rows(density, point, tame=True)
    return rows if {z: point[z] for z in density.covariates.symbols} in rows else all_rows(density, point)


def _require_one_law(sample: Sample, point: Point) -> None:
    """Moments are derived with the covariates as symbols, so these must move one law, and not switch between two."""
    density, covariates = sample.fit.density, set(sample.fit.density.covariates.symbols)
    for term in sp.Add.make_args(density.log_density):
        factors = sp.Mul.make_args(term)
        steps = [x for x in factors if x.free_symbols <= covariates and x.has(sp.Heaviside, sp.sign)]
        if steps and any(x.is_Add and x.has(density.variable) for x in factors):
            raise UnsupportedError(_SWITCHES.format(", ".join(sorted(map(str, steps[0].free_symbols)))))
    rows = _rows_like(density, point)
    for z in (z for z in density.covariates.symbols if not sp.Tuple(density.lower, density.upper).has(z)):
        between = point[z] + (next((row[z] for row in rows if row[z] != point[z]), point[z]) - point[z]) * 3 / 7
        if abs(sample.means.numbers([()], [{**point, z: between}]).item() - 1) > 1e-6:
            raise UnsupportedError(_SWITCHES.format(z))


def _require_design(sample: Sample, points: Sequence[Point]) -> None:
    """Refuse a design in which the equations' slopes, row by row, all vanish in one direction of the unknowns.

    The rows' matrices are stacked and not added, so that a row counts however small its weight is at a trial point.
    """
    fit, size, names = sample.fit, len(sample.fit.unknowns), []
    for point in points:
        rows = _rows_like(fit.density, point)
        for some in [rows[:: 1 + len(rows) // _FEW_ROWS], rows][: 1 + (len(rows) >= _FEW_ROWS)]:
            slopes = _numbers(sample.means, sample.jets(1), [{**point, **row} for row in some]).T
            if not np.isfinite(slopes).all():
                return
            largest = np.abs(slopes).max(axis=1, keepdims=True)
            matrix = (slopes / np.where(largest > 0, largest, 1)).reshape(-1, size)
            scales = np.abs(matrix).max(axis=0)
            if not (names := _unidentified(fit, matrix / np.where(scales > 1e-12, scales, 1))):
                return
    raise SingularError(
        f"The information is singular: these covariates do not identify {' and '.join(names)}"
        f"{' separately' * (len(names) > 1)}; add rows that differ, drop a covariate, or fix a parameter."
    )


def _unidentified(fit: Fit, slopes: Any) -> list[str]:
    """The unknowns that take part in the null space of a scaled matrix of slopes. There are none if it is regular."""
    _, values, directions = np.linalg.svd(slopes, full_matrices=False)
    lost = np.abs(directions[values <= _SINGULAR]).max(axis=0, initial=0)
    return [unknown.name for unknown, weight in zip(fit.unknowns, lost, strict=True) if weight > 1e-4]


def has_closed_slopes(sample: Sample) -> bool:
    return all(not features or sample.means.closed(features) is not None for _, features in sample.jets(1))


def require_informative(sample: Sample, point: Point) -> None:
    """Refuse a point at which the equations' mean slopes are singular. Closed forms show that as a pole instead."""
    if not has_closed_slopes(sample):
        entries = [(c * sample.moment(features)).expr for c, features in sample.jets(1)]
        _require_identified(sample.fit, sample.means.evaluated(entries, [point]), f" at {described(point)}")


def _require_identified(fit: Fit, slopes: Any, where: str) -> None:
    """Refuse if the matrix in every column of ``slopes`` is singular, once its rows and columns are scaled."""
    size, names = len(fit.unknowns), []
    for column in slopes.T[np.isfinite(slopes).all(axis=0)]:
        matrix = column.reshape(size, size)
        for _ in range(8):
            rows, columns = (np.sqrt(np.abs(matrix).max(axis=axis, keepdims=True)) for axis in (1, 0))
            matrix = matrix / np.where(rows * columns > 0, rows * columns, 1)
        if not (names := _unidentified(fit, matrix)):
            return
    if names:
        refusal = SingularError.of(names, where)
        if not where and (known := [x.name for x in fit.density.known if x != fit.density.censored]):
            raise SingularError(f"{refusal} If {' or '.join(known)} changes from row to row, declare it a covariate.")
        raise refusal
