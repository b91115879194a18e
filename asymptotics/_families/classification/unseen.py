"""Errors of an error-rate series at a finite n that none of its terms shows: rounded sizes, half powers and kinks."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import sympy as sp
from scipy.special import ndtri

from asymptotics._algebra.field import Field
from asymptotics._algebra.piecewise import ROUGH
from asymptotics._algebra.symbols import D, L, delta, n, n1, n2, p, ratio, w
from asymptotics._codegen import compiled
from asymptotics._expansion.reach import Spread, branches, missed
from asymptotics._expansion.subject import Point, numbers
from asymptotics._expansion.truncation import Unseen
from asymptotics._families.classification import sums
from asymptotics._families.classification.averages import ACTUAL, Average, alone
from asymptotics._families.classification.conventions import Conventions, at, half_up, own
from asymptotics._families.classification.domain import boundary_noise, labels_apart
from asymptotics._families.classification.local import INVERSE_SIZE, OTHER_SHARE, SHARE, in_shares
from asymptotics._families.classification.model import Model
from asymptotics._families.classification.splits import design_share
from asymptotics._families.classification.support import may_jump
from asymptotics._problem.quantity import ROUNDED

_SAFETY = 1.25
_DESIGN_SHARE = sp.Symbol("design share", positive=True)
_HALF_POWER = "the next term, in n^(-3/2), is too large"


def value(expression: sp.Expr, point: Point) -> float:
    return _values([expression], point)[0]


def _values(coefficients: Sequence[sp.Expr], point: Point) -> list[float]:
    return numbers(coefficients, list(sp.Tuple(*coefficients).free_symbols), point)


def rounded_split(
    average: Average, weight: float, model: Model, conventions: Conventions, point: Point, degree: int, size: float
) -> Iterator[Unseen]:
    """The error from rounding the tested part of each class, which the series takes as exact.

    The average has this ``weight`` in a moment of the given ``degree`` and ``size``.

    A mean is the actual error's at the design sizes, and moves as that does when one of them is changed. A second
    moment goes as one over the tested sizes.
    """
    if not average.is_split:
        return
    kept, first = at(design_share(average), point), point["n"] * at(conventions.fraction, point)
    sizes = [half_up(first), point["n"] - half_up(first)]
    tested = [size * (1 - kept) for size in sizes]
    if conventions.mixed or all(size.is_Integer for size in tested):
        return
    if average.scheme.keyword == "test":
        slacks = [abs(half_up(size) - size) for size in tested]
    else:  # Folds differ by a point. The larger ones test more points, so the mean design set is a little smaller.
        spreads = [math.sqrt((size % 1) * (1 - size % 1)) for size in tested]
        slacks = [sp.Rational(spread * max(a / b for a, b in zip(spreads, tested, strict=True))) for spread in spreads]
    design = [size * kept for size in sizes]

    series = sums.cumulant(model, replace(conventions, fraction=_DESIGN_SHARE), (alone(ACTUAL),), 1)

    def actual(first: sp.Expr, second: sp.Expr) -> float:
        return _values(series, {**point, _DESIGN_SHARE.name: first / (first + second)})[1] / float(first + second)

    base = actual(*design)
    moved = slacks[0] * abs(actual(design[0] - 1, design[1]) - base)
    moved += slacks[1] * abs(actual(design[0], design[1] - 1) - base)
    # The terms after the first move too, by about as much again at the smallest sizes that get an answer.
    moved = float(moved * weight) * (_SAFETY + 4 * abs(base))
    if degree > 1:
        shares = tested if average.scheme.keyword == "test" else design
        relative = float(
            max(slack / max(size - slack, slack, 1e-9) for slack, size in zip(slacks, shares, strict=True))
        )
        moved = _SAFETY * size * relative + degree * moved * size ** (1 - 1 / degree)
    yield Unseen(moved, ROUNDED)


def half_power(
    average: Average, weight: float, model: Model, conventions: Conventions, point: Point, degree: int
) -> Iterator[Unseen]:
    """The term in n^(-3/2) of a quantity in which the square of a resampled average has this ``weight``.

    The rules of a sample's resamples disagree on the points within s of the boundary, where s² is of the order 1/n. At
    the best rule the actual error's first term is δ/4 times s² times the density there, which gives s.

    The disagreement takes 1/√π of the density times s off a point's mean square. The other factors are heuristics:
    0.3 is a little over the 0.368·0.632 in `b632plus`, whose gap has a quarter of that share as its variance, and three
    times the actual error's first term as its mean.
    """
    if not (average.is_resampled and may_jump(average.formula)):
        return
    labelled, size, share = conventions.as_labelled, float(point["n"]), float(at(conventions.fraction, point))
    classes = [model.cumulant([alone(ACTUAL)], replace(labelled, population=i), 1) for i in (1, 2)]
    (first, one), (second, two) = (_values(series, point) for series in classes)
    own_share = {None: 1.0, 1: share, 2: 1 - share}[conventions.population]
    error = {None: max(first, second), 1: first, 2: second}[conventions.population]
    distance, least = labels_apart(conventions, point), boundary_noise(conventions, point)
    density = math.exp(-(ndtri(min(error, 0.5)) ** 2) / 2) / math.sqrt(2 * math.pi)
    square = max(4 * abs(share * one + (1 - share) * two) / (density * distance or 1), least) / size
    gap = density * math.sqrt(square) / (size * own_share) * _jump(average.formula, model, conventions, point) ** 2
    if average.scheme.order < 2:  # It holds the square of its gap from apparent, over the room below guessing.
        room = share * (1 - share) * max(1 - first - second, 1e-9) * (1 if conventions.population else 2)
        spread = _values(model.cumulant([alone(ACTUAL)] * 2, labelled, 1), point)[1]
        noise = spread / (size * float(at(average.detail, point)))  # that of finitely many resamples
        overfit = 0.3 * (gap / 4 + noise + (0.75 * density * distance * square) ** 2) / room
        yield Unseen(overfit * (1 if degree == 1 else 2 * math.sqrt(overfit + 1 / size)), _HALF_POWER)
    yield Unseen(weight * gap / math.sqrt(math.pi), _HALF_POWER)


def _jump(formula: sp.Expr, model: Model, conventions: Conventions, point: Point) -> float:
    """The largest jump of a formula near the limit, from its second differences on a fine grid."""
    reach = np.abs(_margins(model, conventions, point)).max()
    margins = np.linspace(-reach, reach, 4000)
    share, size = at(conventions.fraction, point), point["n"]
    fixed = {D: point["delta"], L: at(conventions.log_odds, point), n1: share * size, n2: (1 - share) * size}
    values = compiled.for_numpy([w], [at(formula.xreplace(fixed), point)])(margins)[0]
    return float(np.nanmax(np.abs(np.diff(values, 2))))


def kinks_in_reach(
    average: Average, weight: float, model: Model, conventions: Conventions, point: Point, degree: int, size: float
) -> Iterator[Unseen]:
    """The errors from kinks that the formula's D, L or sizes may cross. Those that only w crosses are in the series."""
    formula, slack = average.formula, size ** (1 / degree) / (weight or 1)
    if not any(node.free_symbols - {w} for node in formula.atoms(*ROUGH)):
        return
    formula = formula.xreplace({p: ratio * n}) if conventions.regime == "proportional" else formula
    formula = at(in_shares(formula), point).xreplace({OTHER_SHARE: 1 - SHARE})
    for population in conventions.classes:
        one = replace(conventions, population=population)
        found = {
            x: _spread(value, model, one, point) for x, value in ((D, D), (L, L), (SHARE, n1 / n)) if formula.has(x)
        }
        limits = {x: limit for x, (limit, _) in found.items()} | {INVERSE_SIZE: 0}
        margins = {w: _margins(model, one, point)} if formula.has(w) else {}
        share = weight * (1 if conventions.population else own(population, at(conventions.prior, point)))
        for branch in branches(formula, lambda x, limits=limits: Field()(x).subs(limits).expr):  # type: ignore[misc]
            spreads = {x: spread for x, (_, spread) in found.items()}
            gap = missed(branch, spreads, {INVERSE_SIZE: 1 / point["n"]}, degree, slack, margins)
            yield Unseen(
                gap * float(max(share, share * weight ** (degree - 1))), f"a kink of {average.name} is within reach"
            )


def _margins(model: Model, conventions: Conventions, point: Point) -> Any:
    """A grid over one class's limiting margins, whose standard deviation is the limit of D."""
    fixed = replace(conventions, regime="fixed")
    centre, scale = _values([model.cumulant([alone(Average("", x))], fixed, 0)[0] for x in (w, D)], point)
    return centre + scale * np.linspace(-4, 4, 41)


def _spread(argument: sp.Expr, model: Model, conventions: Conventions, point: Point) -> tuple[sp.Expr, Spread]:
    """The limit of D, L or a class's share, and its spread: that of a gamma law with a generous skewness."""
    terms, size, share = alone(Average("", argument)), float(point["n"]), float(at(conventions.fraction, point))
    mean = model.cumulant([terms], conventions, 1)
    limit, shift = _values(mean, point)
    stretch = 1 / (1 - float(point["ratio"])) if conventions.regime == "proportional" else 1
    if conventions.regime == "proportional":
        point = {**point, delta.name: sp.Rational(limit) if argument == D else point["delta"], p.name: sp.S.One}
    variance = _values(model.cumulant([terms] * 2, replace(conventions, regime="fixed"), 1), point)[1] * stretch / size
    skew = (
        4 * (model.growth(int(point["p"]), float(point["delta"]), share) * stretch + 1 / (share * (1 - share))) / size
    )
    eighth = 105 + 595 * skew + 457 * skew**2 + 79 * skew**3
    return at(mean[0], point), Spread(limit + shift / size, math.sqrt(max(variance, 0)) * eighth ** (1 / 8))
