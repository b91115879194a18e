"""Control variates for rules fitted on data: polynomials in sample averages at the true parameter.

Write a point as (t, u), with t along the mean difference. The rest, u, is standard normal in m = p - 1 dimensions
whatever t and the class are, once the point is divided by its own component's standard deviation. An estimator that
rotations of u leave alone depends, to second order, on

    Aᵢ = Σ aᵢ(t)/√n      and      Qₖₗ = Bₖ'Bₗ/m,  where  Bₖ = Σ bₖ(t)u/√n,

for a few functions of t and the group, so the number of controls does not grow with p. With the a centred and
orthonormal, and the b orthonormal, independence of the points gives

    E AᵢAⱼ = δᵢⱼ,    E Qₖₗ = δₖₗ,    E AᵢAⱼAₖ = E[aᵢaⱼaₖ]/√n,    E AᵢQₖₗ = E[aᵢbₖbₗ]/√n.

The third order also brings in Rₖₗ = Bₖ'CₗB₀/m, where Cₗ = Σ bₗ(t)(uu' - I)/√n, with mean (m+1) E[bₖbₗb₀]/√n.

The functions are constant on narrow cells of t. These means are then finite sums of normal probabilities, exact for
any functions: a poor choice costs variance and never causes a bias.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement, product

import numpy as np
from scipy.special import expit, ndtr

from numeric.arrays import Array, Mask
from numeric.estimators import Average
from numeric.fitters import fitter_of
from numeric.fitters.equations import NewtonFitter
from numeric.fitters.limit import class_moments, distance_limit, scalar_limits, score_limit, stated_limit
from numeric.lanes import LANES
from numeric.setting import Setting
from numeric.simulation.kinds import KindOf, Kinds, groups_of
from numeric.simulation.linear.table_sums import table_sums, tabulated

_CELLS = 1024
_REACH = 4.5
# Only so many of the functions enter products.
_SCALARS_IN_PRODUCTS = 14
_VECTORS = LANES
# A function is dropped when less than this share of it is new, or when it rests on fewer points than this.
_NEW_SHARE = 1e-4
_FEWEST_POINTS = 0.5


@dataclass(frozen=True, kw_only=True)
class SampleControls:
    """The control variates of one problem.

    ``table`` has the a and b over √n, and ``terms`` has each control as the indices of its factors, with its mean.
    The factors are the A, then the Q in the order of a lower triangle, then if ``cubic`` the R. ``deviations`` are
    those of the groups, unless all are 1.
    """

    deviations: Array | None
    lows: Array
    width: float
    table: Array
    counts: tuple[int, int]
    cubic: bool
    terms: Sequence[tuple[tuple[int, ...], float]]

    def factors(self, x: Array, first: Mask, kinds: KindOf) -> Array:
        """The factors of samples of shape (batch, p, n), one sample a column."""
        groups = groups_of(first, kinds)
        if self.deviations is not None:
            x = x * (1 / self.deviations).take(groups)[:, None]
        return table_sums(x, groups, self.lows, self.width, self.table, self.counts, self.cubic)

    def rows(self, factors: Array) -> list[Array]:
        """The controls, each of mean zero."""
        return [math.prod((factors[i] for i in rest), start=factors[head]) - mean for (head, *rest), mean in self.terms]


def sample_controls(estimators: Sequence[Average], setting: Setting, n: int, degree: int, most: int) -> SampleControls:
    """Controls through the given degree, or through the highest one at which there are no more than ``most``."""
    share = setting.label_prior if setting.sampling == "mixed" else setting.class_sizes(n)[0] / n
    chances, means, deviations = (table.ravel() for table in Kinds.of(setting))
    centres, width = means / deviations, 2 * _REACH / _CELLS
    # An edge falls on the limiting boundary, where formulas jump or bend.
    intercept, scale = stated_limit(setting)
    boundary = float(np.clip(-intercept / max(scale, 1e-9), -100, 100)) / deviations
    lows = boundary + width * np.round((centres - _REACH - boundary) / width)
    edges = lows[:, None] + width * np.arange(_CELLS + 1)
    t = (edges[:, 1:] - width / 2) * deviations[:, None]
    edges[:, 0], edges[:, -1] = -np.inf, np.inf
    mass = np.diff(ndtr(edges - centres[:, None])) * (chances * np.resize([1 - share, share], len(t)))[:, None]
    a, b = _functions(estimators, setting, n, share, t, deviations[:, None] ** 2, degree)
    b = [function * deviations[:, None] for function in b]
    # The functions are made orthogonal to whatever has a fixed sum.
    fixed = [np.ones_like(t)] if setting.sampling == "mixed" else [np.ones_like(t), np.indices(t.shape)[0] % 2.0]
    scalars = _orthonormal(fixed, a, mass, n)
    vectors = _orthonormal([], b if setting.p > 1 else [], mass, n)[:_VECTORS]
    quadratic = {
        len(scalars) + index: (vectors[i] * vectors[j], float(i == j))
        for index, (i, j) in enumerate(zip(*np.tril_indices(len(vectors)), strict=True))
    }
    core = range(min(len(scalars), _SCALARS_IN_PRODUCTS))
    terms: list[tuple[tuple[int, ...], float]] = [((i,), 0.0) for i in range(len(scalars))]
    second: list[tuple[tuple[int, ...], float]] = [((k,), mean) for k, (_, mean) in quadratic.items()]
    second += [((i, j), float(i == j)) for i, j in combinations_with_replacement(core, 2)]
    # Each term of an estimator's expansion has a factor from the estimating equations, which come first.
    equations = 4 if setting.model in ("mixture", "normal") else 2
    triples = [(i, j, k) for i, j, k in combinations_with_replacement(core, 3) if j < equations or i < 2 == equations]
    count = len(terms) + len(second) + len(triples) + len(core) * len(quadratic) + len(vectors) ** 2
    cubic = degree >= 3 and count <= most
    if degree >= 2 and len(terms) + len(second) <= most:
        terms += second
    if cubic:

        def third(f: Array, g: Array) -> float:
            return float((mass * f * g).sum()) / math.sqrt(n)

        terms += [((i, j, k), third(scalars[i], scalars[j] * scalars[k])) for i, j, k in triples]
        terms += [((i, k), third(scalars[i], bb)) for i in core for k, (bb, _) in quadratic.items()]
        pairs = enumerate(product(vectors, repeat=2), len(scalars) + len(quadratic))
        terms += [((index,), setting.p * third(f * g, vectors[0])) for index, (f, g) in pairs]
    return SampleControls(
        deviations=deviations if (deviations != 1).any() else None,
        lows=lows,
        width=width,
        table=tabulated(scalars / math.sqrt(n), vectors / math.sqrt(n)),
        counts=(len(scalars), len(vectors)),
        cubic=cubic,
        terms=terms,
    )


def _functions(
    estimators: Sequence[Average], setting: Setting, n: int, share: float, t: Array, variances: Array, degree: int
) -> tuple[list[Array], list[Array]]:
    """Candidates for the functions a(t) and b(t) of the module's docstring, with a row for each group.

    They are the terms of the estimating equations and of the formulas, and their derivatives in the rule.
    """
    (seen, y), one = np.divmod(np.arange(len(t))[:, None], 2.0), np.ones_like(t)
    is_log_odds = not (setting.general or (setting.equations and setting.equations.loss))
    intercept, scale = (math.log(share / (1 - share)), setting.delta) if is_log_odds else score_limit(setting)
    tau = expit(scale * t + intercept)
    rule = setting.equations if issubclass(fitter_of(setting), NewtonFitter) else None
    if setting.model == "mixture":
        label, v = seen * y + (1 - seen) * tau, (1 - seen) * tau * (1 - tau)
        # The slope in u responds to the part of the label that a line in t does not predict.
        spread = share * (1 - share) * setting.delta
        line = share + spread / (1 + spread * setting.delta) * (t - (share - 0.5) * setting.delta)
        a, b = [label, label * t, t, t * t], [label - line, one, t]
    elif setting.model == "nearest_mean":
        a, b, v = [t, y * t, y * one], [(y - share) * one, one], 0 * t
    elif setting.model == "normal":
        # The slope in u responds to the label's residual from its least-squares line in t.
        (mean1, _), (mean2, _) = class_moments(setting, 1), class_moments(setting, -1)
        spread, centre = share * (1 - share) * scale, share * mean1 + (1 - share) * mean2
        line = share + spread / (1 + spread * (mean1 - mean2)) * (t - centre)
        a, b, v = [y * one, t, y * t, t * t], [y - line, one, t], one
    else:
        residual, v = y - tau, tau * (1 - tau)
        if rule:
            scalars = np.array(scalar_limits(setting))
            with np.errstate(all="ignore"):
                rows = rule.rows(scale * t + intercept, y, *scalars)
            residual, v = one * rows[0], one * rows[1 + len(scalars)]
        a, b = [residual, residual * t], [residual]
    a, b = [*a, v, v * t, v * t * t, v * variances], [*b, v, v * t]
    sign, own = 2 * y - 1, np.where(y, share, 1 - share)
    weight = np.where(y, setting.label_prior, 1 - setting.label_prior) / own
    if setting.population:
        weight = (y == 2 - setting.population) / own
    (intercept, scale), distance = stated_limit(setting), np.float64(distance_limit(setting))
    margin, fit = sign * (scale * t + intercept), (sign * setting.log_odds, n * own, n * (1 - own))
    # A difference over the range in which margins move serves better than a derivative at a jump or a kink.
    step = min(1.0, 3 * math.sqrt((setting.p + setting.delta**2) / n)) * (scale / setting.delta if setting.delta else 1)
    for estimator in estimators:
        if estimator.on != "new" and "w" in estimator.formula.uses:
            with np.errstate(all="ignore"):
                below, level, above = (
                    weight * estimator.formula.function(margin + shift, distance, *fit, setting.p)
                    for shift in (-step, 0.0, step)
                )
                slope = sign * (above - below)
                a, b = [*a, level, slope, slope * t], [*b, slope]
                if degree >= 3:
                    bend = above - 2 * level + below
                    a, b = [*a, bend], [*b, bend]
    a.append(y * one)
    if setting.fitter or rule or (setting.model != "mixture" and any("D" in e.formula.uses for e in estimators)):
        a, b = [*a, t, y * t, t * t], [*b, one, y * one, t]
    return a, b


def _orthonormal(fixed: Sequence[Array], functions: Sequence[Array], mass: Array, n: int) -> Array:
    """Gram-Schmidt under the cells' probabilities, in order, after the fixed functions, which are not returned."""
    basis: list[Array] = []
    for index, function in enumerate([*fixed, *functions]):
        size = np.abs(function).max()
        if not 0 < size < np.inf:
            continue
        rest = function / size
        before = (mass * rest**2).sum()
        for known in basis * 2:
            rest = rest - (mass * rest * known).sum() * known
        after = (mass * rest**2).sum()
        if index < len(fixed) or (
            after > _NEW_SHARE**2 * before and n * after**2 > _FEWEST_POINTS * (mass * rest**4).sum()
        ):
            basis.append(rest / math.sqrt(after))
    return np.reshape(basis[len(fixed) :], (-1, *mass.shape))
