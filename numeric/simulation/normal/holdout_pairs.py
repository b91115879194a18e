"""Second moments of a holdout estimate H together with a function R of the whole sample's normal rule.

Let B = E(H | design set), V = Var(H | design set), and R₀ be R under the design set's rule. Since H - B has mean zero
given the design set,

    E(H + R)² = E(B + R)² + E[V + 2(H - B)(R - R₀)],

and likewise for the variance. The square of the test set's noise, which is most of the noise, is never drawn.
"""

import math
from collections.abc import Mapping
from functools import partial

import numpy as np

from numeric.arrays import Array
from numeric.estimators import Average
from numeric.estimators.schemes import estimates, needs_rows, split_of
from numeric.fitters import Needs
from numeric.fitters.normal import NormalFitter
from numeric.setting import Setting
from numeric.simulation.averages import Views, evaluate, linear_views
from numeric.simulation.controls import Standardised, polynomial_controls
from numeric.simulation.normal.sampler import drawing_cost
from numeric.simulation.normal.spread import SPREAD, Spread
from numeric.simulation.raw import draw_plainly
from numeric.simulation.sampler import Draws, Sampler

_NUMBERS_AT_ONCE = 2**16


def pair_sampler(
    holdout: Average, spread: Spread, others: Mapping[Average, float], setting: Setting, n: int
) -> Sampler:
    """Rows for B, for the terms of R, and for the last expectation. All formulas are step functions of w alone.

    Sampling is separate, and n splits without rounding. ``spread`` is that of H, as an average over new points.
    """
    sizes = setting.class_sizes(n)
    split_of(holdout).require(holdout, sizes, Needs.linear(setting.p))
    m1, m2 = (size - split_of(holdout).part_law(holdout, size, mixed=False)[0] for size in sizes)
    design, tests = np.r_[:m1, n - m2 : n], (slice(m1, sizes[0]), slice(sizes[0], n - m2))
    share = setting.class_weight

    def batch(generator: np.random.Generator, count: int) -> Draws:
        whole = NormalFitter(setting, *draw_plainly(generator, setting, n, np.full(count, sizes[0]))[:2])
        x, fitted = whole.x, NormalFitter(setting, whole.x, whole.first[:, design], among=design)
        part, scores = linear_views([fitted.rules], setting, m1 + m2, [m1]), fitted.rules.scores(x)
        estimate = sum(
            weight * holdout.formula.function(sign * scores[:, rows], 1.0, 0.0, *sizes[::sign], setting.p).mean(1)
            for weight, sign, rows in zip((share, 1 - share), (1, -1), tests, strict=True)
        )
        mean = evaluate(spread.estimator, part, setting, None)

        def rest(fitter: NormalFitter, views: Views) -> Array:
            on_rows = estimates(filter(needs_rows, others), fitter, generator).values
            return np.array([on_rows[e.name] if needs_rows(e) else evaluate(e, views, setting, None) for e in others])

        values = rest(whole, linear_views([whole.rules], setting, n, [sizes[0]]))
        before, weights = rest(fitted, part), np.array(list(others.values()))
        noise = spread.weight * (estimate - mean)
        last = spread.variance(part, setting, None) + 2 * noise * (weights @ (values - before))
        leading = _along_the_axis(x[:, :m1, 0] - setting.delta / 2, x[:, n - m2 :, 0] + setting.delta / 2)
        given = polynomial_controls(leading, [], 2)
        # The noise times any function of the design set has mean zero.
        controls = [*given, *(math.sqrt(n) * noise * row for row in (np.ones(count), *given, *(n * before)))]
        return Draws(values=np.array([mean, *values, last]), controls=controls)

    return Sampler(
        names=(holdout.name, *(estimator.name for estimator in others), SPREAD),
        draw=partial(Draws.in_batches, batch, max(1, _NUMBERS_AT_ONCE // (n * setting.p))),
        method="simulation of raw data",
        cost=1.5 * drawing_cost("raw", n, setting.p) + spread.cost,
        value_errors=(0.0,) * (len(others) + 2),
    )


def _along_the_axis(first: Array, second: Array) -> list[Standardised]:
    """The two means and the pooled scatter of standard normal rows."""
    freedom = first.shape[1] + second.shape[1] - 2
    scatter = sum(z.var(1) * z.shape[1] for z in (first, second))
    means = [Standardised(z.mean(1) * math.sqrt(z.shape[1])) for z in (first, second)]
    return [*means, Standardised((scatter - freedom) / math.sqrt(2 * freedom), math.sqrt(8 / freedom))]
