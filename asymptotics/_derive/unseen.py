"""Errors of an error-rate series at a finite n that none of its terms shows: rounded sizes, and kinks within reach."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import sympy as sp

from asymptotics._algebra.field import Field
from asymptotics._algebra.piecewise import ROUGH
from asymptotics._algebra.reach import Spread, branches, missed
from asymptotics._algebra.symbols import D, L, delta, n, n1, p, ratio, w
from asymptotics._derive.splits import design_share
from asymptotics._expansion.subject import Point, numbers
from asymptotics._expansion.truncation import Unseen
from asymptotics._models.error_rates.conventions import Conventions, own
from asymptotics._models.error_rates.estimator import ACTUAL, Estimator, Term
from asymptotics._models.error_rates.local import INVERSE_SIZE, OTHER_SHARE, SHARE, in_shares
from asymptotics._models.error_rates.model import Model

_SAFETY = 1.25
_ROUNDED = "the sizes must be rounded to whole numbers, which may move it by half its largest correction"


def at(value: sp.Expr, point: Point) -> sp.Expr:
    """A setting, with the point's values for its symbols."""
    return value.xreplace({symbol: point[symbol.name] for symbol in value.free_symbols if symbol.name in point})


def _half_up(size: sp.Expr) -> sp.Expr:
    return sp.floor(size + sp.S.Half)


def _values(coefficients: Sequence[sp.Expr], point: Point) -> list[float]:
    return numbers(coefficients, list(sp.Tuple(*coefficients).free_symbols), point)


def rounded_classes(
    derive: Callable[[Conventions, int], Sequence[sp.Expr]],
    conventions: Conventions,
    point: Point,
    terms: Sequence[float],
) -> Iterator[Unseen]:
    """A series takes the fraction as exact. Its leading terms are derived again at the fraction that n allows."""
    size, fraction = point["n"], at(conventions.fraction, point)
    actual = _half_up(fraction * size) / size
    if conventions.mixed or actual == fraction:
        return
    if not 0 < actual < 1:
        yield Unseen(math.inf, "one class is empty")
        return
    order = min(next((k for k, term in enumerate(terms) if k and term), 1), len(terms) - 1)
    again = _values(derive(replace(conventions, fraction=actual), order), point)
    moved = math.fsum(c * float(size**-k) - terms[k] for k, c in enumerate(again))
    relative = float(abs(actual - fraction) / min(fraction, 1 - fraction))
    later = sum(k * abs(term) for k, term in enumerate(terms) if k > order)
    yield Unseen(_SAFETY * abs(moved) + 2 * relative * later, _ROUNDED)


def rounded_split(
    term: Term, model: Model, conventions: Conventions, point: Point, terms: Sequence[float], degree: int
) -> Iterator[Unseen]:
    """A series takes the tested share of each class as exact. ``degree`` is that of the moment.

    A mean is the actual error's at the design sizes, and moves as that does when one of them is changed. A second
    moment goes as one over the tested sizes.
    """
    kept, first = at(design_share(term.estimator), point), point["n"] * at(conventions.fraction, point)
    sizes = [_half_up(first), point["n"] - _half_up(first)]
    tested = [size * (1 - kept) for size in sizes]
    if conventions.mixed or all(size.is_Integer for size in tested):
        return
    if term.estimator.on == "holdout":
        slacks = [abs(_half_up(size) - size) for size in tested]
    else:  # Folds differ by a point. The larger ones test more points, so the mean design set is a little smaller.
        spreads = [math.sqrt((size % 1) * (1 - size % 1)) for size in tested]
        slacks = [sp.Rational(spread * max(a / b for a, b in zip(spreads, tested, strict=True))) for spread in spreads]
    design = [size * kept for size in sizes]

    def actual(first: sp.Expr, second: sp.Expr) -> float:
        series = model.mean([Term(1, ACTUAL)], replace(conventions, fraction=first / (first + second)), 1)
        return _values(series, point)[1] / float(first + second)

    base = actual(*design)
    moved = slacks[0] * abs(actual(design[0] - 1, design[1]) - base)
    moved += slacks[1] * abs(actual(design[0], design[1] - 1) - base)
    # The terms after the first move too, by about as much again at the smallest sizes that get an answer.
    moved = float(moved * abs(term.weight)) * (_SAFETY + 4 * abs(base))
    if degree > 1:
        shares = tested if term.estimator.on == "holdout" else design
        relative = float(
            max(slack / max(size - slack, slack, 1e-9) for slack, size in zip(slacks, shares, strict=True))
        )
        size = sum(map(abs, terms))
        moved = _SAFETY * size * relative + degree * moved * size ** (1 - 1 / degree)
    yield Unseen(moved, _ROUNDED)


def kinks_in_reach(
    term: Term, model: Model, conventions: Conventions, point: Point, degree: int, slack: float
) -> Iterator[Unseen]:
    """The kinks of a formula that its D, L or sizes may cross. Those that only w crosses are in the series."""
    formula = term.estimator.formula
    if not any(node.free_symbols - {w} for node in formula.atoms(*ROUGH)):
        return
    formula = formula.xreplace({p: ratio * n}) if conventions.regime == "proportional" else formula
    formula = at(in_shares(formula), point).xreplace({OTHER_SHARE: 1 - SHARE})
    for population in conventions.classes:
        alone = replace(conventions, population=population)
        found = {
            x: _spread(value, model, alone, point) for x, value in ((D, D), (L, L), (SHARE, n1 / n)) if formula.has(x)
        }
        limits = {x: limit for x, (limit, _) in found.items()} | {INVERSE_SIZE: 0}
        distance, odds = float(point["delta"]), float(at(conventions.log_odds, point)) * (3 - 2 * population)
        margins = {w: distance**2 / 2 + odds + distance * np.linspace(-4, 4, 41)} if formula.has(w) else {}
        weight = abs(term.weight) * (1 if conventions.population else own(population, at(conventions.prior, point)))
        for branch in branches(formula, lambda x, limits=limits: Field()(x).subs(limits).expr):  # type: ignore[misc]
            spreads = {x: spread for x, (_, spread) in found.items()}
            size = missed(branch, spreads, {INVERSE_SIZE: 1 / point["n"]}, degree, slack, margins)
            yield Unseen(size * float(max(weight, weight**degree)), f"a kink of {term.estimator.name} is within reach")


def _spread(argument: sp.Expr, model: Model, conventions: Conventions, point: Point) -> tuple[sp.Expr, Spread]:
    """The limit of D, L or a class's share, and its spread: that of a gamma law with a generous skewness."""
    terms, size, share = [Term(1, Estimator("", argument))], float(point["n"]), float(at(conventions.fraction, point))
    mean = model.mean(terms, conventions, 1)
    limit, shift = _values(mean, point)
    stretch = 1 / (1 - float(point["ratio"])) if conventions.regime == "proportional" else 1
    if conventions.regime == "proportional":
        point = {**point, delta.name: sp.Rational(limit) if argument == D else point["delta"], p.name: sp.S.One}
    variance = _values(model.variance(terms, replace(conventions, regime="fixed"), 1), point)[1] * stretch / size
    skew = (
        4 * (model.growth(int(point["p"]), float(point["delta"]), share) * stretch + 1 / (share * (1 - share))) / size
    )
    eighth = 105 + 595 * skew + 457 * skew**2 + 79 * skew**3
    return at(mean[0], point), Spread(limit + shift / size, math.sqrt(max(variance, 0)) * eighth ** (1 / 8))
