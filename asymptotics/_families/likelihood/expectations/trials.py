"""Trial values of the parameters, at which a density is tested and closed forms are compared with quadrature."""

from collections.abc import Callable, Iterable, Sequence

import sympy as sp

from asymptotics._families.likelihood.density import Density
from asymptotics._families.likelihood.expectations.tails import Point, Tails
from asymptotics._families.likelihood.rows import all_rows
from numeric.errors import InputError

# For a half-line, the distance from its end; for a finite interval, the share of it; for the real line, the value.
_MIDDLE, _LARGE, _SMALL, _NEGATIVE = (2.3, 0.37, 1.3), (11.3, 0.58, 2.1), (0.43, 0.11, 0.23), (7.1, 0.83, -0.7)
_EXTREME = (0.043, 0.021, 0.043), (47, 0.87, 4.1), (0.0043, 0.021, -3.1)
_TOLERANCE, _FEW_ROWS = 1e-7, 3


def _value(density: Density, symbol: sp.Symbol, choice: tuple[float, float, float], place: int) -> sp.Rational:
    lower, upper = density.ranges[density.parameters.index(symbol)]
    distance, share, free = (sp.Rational(str(x)) * (1 + sp.Rational(place, 43)) for x in choice)
    if density.discrete and sp.Tuple(density.lower, density.upper).has(symbol):
        start = 0 if lower.is_infinite else sp.floor(lower)
        return sp.Min(start + (7 if density.upper.has(symbol) else 2), sp.ceiling(upper) - 1)
    if density.discrete and symbol == density.censored:
        return sp.Min(sp.Max(lower, 0) + 2, sp.ceiling(upper) - 1)
    if lower.is_infinite:
        value = free if upper.is_infinite else upper - distance
    else:
        value = lower + (distance if upper.is_infinite else (upper - lower) * share)
    return value if value.is_Rational else sp.Rational(str(value.evalf(6)))


def _point(density: Density, choice: tuple[float, float, float]) -> dict[sp.Symbol, sp.Rational]:
    symbols = sorted(density.parameters, key=density.upper.has)
    return {symbol: _value(density, symbol, choice, place) for place, symbol in enumerate(symbols)}


def _one_at_a_time(density: Density, choices: Iterable[tuple[float, float, float]]) -> list[Point]:
    """The middle point, with each parameter in turn moved to each of the choices."""
    middle = _point(density, _MIDDLE)
    return [middle | {symbol: value} for choice in choices for symbol, value in _point(density, choice).items()]


def _with_support(density: Density, log_density: sp.Expr, points: Iterable[Point]) -> list[Tails]:
    width = density.upper - density.lower
    return [Tails(density, log_density, at) for at in points if width.xreplace(at).is_extended_positive]


def extremes(density: Density, log_density: sp.Expr) -> list[Tails]:
    """Points further out, for a moment that diverges at all the usual ones. Their masses are not tested."""
    points = list({tuple(at.items()): at for at in _one_at_a_time(density, _EXTREME)}.values())
    points = _in_rows(density, points, tame=True) if density.covariates.symbols else points
    return [tails for tails in _with_support(density, log_density, points) if tails.is_real and not tails.diverges([])]


def trials(
    density: Density, log_density: sp.Expr, masses: Callable[[list[Point]], list[float]]
) -> tuple[list[Tails], bool]:
    """Points at which the formula is a density, the most convenient first, and whether it is one at all the trials.

    It is refused if it is a density at none, or fails plainly for want of a declared range.
    """
    points = [_point(density, _LARGE), _point(density, _MIDDLE), *_one_at_a_time(density, (_SMALL, _NEGATIVE))]
    if not density.covariates.symbols:
        return _sifted(density, log_density, masses, points)
    points = points[1:]  # Large coefficients overflow.
    try:
        return _sifted(density, log_density, masses, _in_rows(density, points, tame=True))
    except InputError:
        return _sifted(density, log_density, masses, _in_rows(density, points, tame=False))


def _in_rows(density: Density, points: Sequence[Point], *, tame: bool) -> list[Point]:
    """The points with values that the covariates take: the first point in a few rows, and the rest in the first row."""
    rows = all_rows(density, points[0], tame=tame)[:_FEW_ROWS]
    found = [{**points[0], **row} for row in rows] + [{**point, **rows[0]} for point in points[1:]]
    return list({tuple(at.items()): at for at in found}.values())


def _sifted(
    density: Density, log_density: sp.Expr, masses: Callable[[list[Point]], list[float]], points: Sequence[Point]
) -> tuple[list[Tails], bool]:
    found = _with_support(density, log_density, points)
    if density.covariates.symbols and any(tails.is_real for tails in found):
        # No range of one parameter keeps the like of a + b*z positive, so that is left to the test of each point.
        roots = [x for x in density.log_density.atoms(sp.log, sp.Pow) if x.free_symbols <= set(density.free)]
        found = [t for t in found if t.is_real or not all(x.xreplace(t.point).is_real for x in roots)]
    real = [tails for tails in found if tails.is_real and not tails.diverges([])]
    totals = dict(zip(real, masses([tails.point for tails in real]) if real else [], strict=True))
    good = [tails for tails in real if abs(totals[tails] - 1) < _TOLERANCE]
    # Quadrature that does not settle is no evidence against the density.
    bad = [tails for tails in found if tails not in totals or abs(totals[tails] - 1) >= _TOLERANCE]
    if good and all(tails in totals for tails in bad):
        return good + [tails for tails in real if tails not in good and tails not in bad], not bad
    if not bad:
        raise InputError("The density cannot be integrated numerically; check its support, and rescale the variable.")
    worst = next((tails for tails in bad if (tails in totals) != bool(good)), bad[0])
    verb = "sum" if density.discrete else "integrate"
    fault = "is not real" if not worst.is_real else f"does not {verb} to one"
    if worst.is_real:
        fault += f" (it gives {totals[worst]:.7g})" if worst in totals else " (it diverges)"
    remedy = _remedy(worst, good, density.covariates.symbols)
    if not good and not worst.is_real and density.log_density.has(sp.Heaviside):
        remedy = "each case must be finite even where it does not apply, as loggamma(max(x, 1)) is"
    raise InputError(f"The density {fault} at {described(worst.point)}; {remedy}.")


def _remedy(bad: Tails, good: list[Tails], covariates: Sequence[sp.Symbol]) -> str:
    if not good:
        return "check its constants and its support, and declare the parameters' ranges"
    changes = [[s for s, value in bad.point.items() if tails.point[s] != value] for tails in good]
    symbol = min(changes, key=len)[0]
    if symbol in covariates:
        return f"check its constants, and the values that {symbol} takes"
    if bad.point[symbol] < 0:
        return f"declare {symbol} positive, with positive=[{symbol.name!r}]"
    return f"give the range of {symbol}, as in ranges={{{symbol.name!r}: (0, 1)}}"


def described(point: Point) -> str:
    return ", ".join(f"{symbol}={float(value):.4g}" for symbol, value in point.items())
