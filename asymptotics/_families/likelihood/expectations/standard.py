"""The chart in which integrals are written. It leaves location and scale outside them, and is otherwise plain."""

import itertools
import random
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import sympy as sp

from asymptotics._algebra.field import Ratio
from asymptotics._algebra.named import Measure
from asymptotics._families.likelihood.expectations.charts import HALF, WHOLE, Chart
from asymptotics._families.likelihood.expectations.logs import LogField, value_of
from asymptotics._families.likelihood.expectations.tails import Point


def standard_chart(field: LogField, own: Chart, others: Iterable[Chart], trial: Point) -> Chart:
    """The best of the observation's ``own`` chart and the ``others``, once each may be moved and scaled.

    Its law has the fewest parameters. If it has none, an affine chart is preferred. Then come a symmetric law, and
    short scores. One whose tails are too slow for quadrature at the ``trial`` point is passed over.
    """
    density = own.density
    scores = [field(density.log_density).diff(symbol) for symbol in density.estimated]

    costs: dict[tuple[sp.Expr, ...], tuple[int, ...]] = {}

    def cost(chart: Chart) -> tuple[int, ...]:
        if chart.branches not in costs:
            costs[chart.branches] = measured(chart)
        return costs[chart.branches]

    def measured(chart: Chart) -> tuple[int, ...]:
        x, log_density = chart.variable, chart.log_density
        ends = sp.Tuple(density.lower, density.upper).free_symbols if x == density.variable else set()
        held = len(ends) + _rank([log_density.diff(s) for s in density.parameters if s not in ends], x)
        is_even = x == WHOLE and log_density == log_density.subs({x: -x})
        length = sum(len(chart.pulled(score)[0]) for score in scores)
        is_bent = not held and not _is_affine(chart)
        return held, len(chart.branches), is_bent, not is_even, length, sp.count_ops(chart.law.density)

    def improved(best: Chart) -> Chart:
        x, least = best.variable, cost(best)
        for symbol in density.parameters if x == WHOLE and _is_affine(best) else ():
            shift = (field(symbol - best.branches[0].subs(x, 0)) / field(best.branches[0].diff(x))).expr
            if shift != 0 and (chart := best.moved(field, x + shift)) and (found := cost(chart)) < least:
                best, least = chart, found
        for symbol, k in itertools.product(density.parameters, (1, -1, sp.S.Half)):
            is_held = symbol.is_positive and best.log_density.atoms_with(symbol)
            if is_held and (chart := best.moved(field, x * symbol**k)) and (found := cost(chart))[0] < least[0]:
                best, least = chart, found
        return best

    ranked = sorted([own, *others], key=cost)
    ranked = list(itertools.dropwhile(lambda chart: chart is not own and chart.tails(trial).are_slow, ranked))
    movable = [chart for chart in ranked if chart.variable in (HALF, WHOLE)]
    starts = movable[:1] + [chart for chart in movable[1:] if _is_affine(chart) and not _is_affine(movable[0])][:1]
    best = ranked[0]
    for start in starts:
        if cost(start)[0] - 1 - (start.variable == WHOLE) <= cost(best)[0]:  # It can shed a scale, and a location.
            best = min(best, improved(start), key=cost)
    return best


def turned(law: Measure, body: sp.Expr) -> tuple[Measure, sp.Expr]:
    """An integral over a whole period, with the circle turned so that its location is zero. An odd body becomes 0."""
    x, period = law.variable, law.upper - law.lower
    both = sp.Tuple(law.density, body)
    if law.discrete or law.knots or not period.is_finite or both.xreplace({x: x + period}) != both:
        return law, body
    shifts = (x + way * symbol for symbol in sp.ordered(law.density.free_symbols - {x}) for way in (1, -1))
    density, body = min([both, *(both.xreplace({x: y}) for y in shifts)], key=lambda pair: len(pair.free_symbols))
    is_odd = density.xreplace({x: -x}) == density and sp.expand_mul(body.xreplace({x: -x}) + body) == 0
    return replace(law, density=density), sp.S.Zero if is_odd else body


def _is_affine(chart: Chart) -> bool:
    return not chart.branches[0].diff(chart.variable).has(chart.variable)


def _rank(functions: list[Ratio], x: sp.Symbol) -> int:
    """How many of the functions of x are independent, judged at random values of their atoms."""
    noise, atoms = random.Random(0), list(dict.fromkeys(atom for function in functions for atom in function.atoms))
    fixed = {atom: noise.uniform(1, 2) for atom in atoms}
    points = [fixed | {atom: noise.uniform(1, 2) for atom in atoms if atom.has(x)} for _ in range(len(functions) + 2)]
    rows = [[value_of(function, point) for point in points] for function in functions if function]
    return int(np.linalg.matrix_rank([row / np.abs(row).max() for row in rows], tol=1e-10)) if rows else 0
