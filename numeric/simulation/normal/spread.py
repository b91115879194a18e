"""The variance of an average over points given the normal rule's scalars, so that no point need be drawn.

A second moment is then that of the average's conditional mean, plus the mean of this variance.

New points and test points are independent given the rule. Training margins are not: they are projections u'e of one
uniform unit vector e in m = n - 2 dimensions, on unit vectors whose inner product is -1/(nᵢ - 1) within class i and 0
between the classes. Let Pₖ be the Gegenbauer polynomials of that sphere with Pₖ(1) = 1, and Nₖ = 1/E Pₖ². Then

    Cov(f(u'e), g(v'e)) = Σ Nₖ E[f Pₖ] E[g Pₖ] Pₖ(u'v),    over k ≥ 1.

At these inner products Pₖ is of order n^(-k/2), so eight terms leave an error of order n⁻⁵.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from numeric.arrays import Array
from numeric.estimators import Average
from numeric.setting import Setting
from numeric.simulation.averages import ClassView, Views
from numeric.simulation.margins import GaussRule, MarginLaw

SPREAD = "the variance given the rule"
_DEGREE = 8


@dataclass(frozen=True)
class Spread:
    """The variance, given the rule, of ``weight`` times the estimator.

    With ``tested``, the average is over that many new points for each training point of a class.
    """

    estimator: Average
    weight: float
    tested: float = 0.0

    @property
    def cost(self) -> float:
        """Rough seconds for one replicate."""
        return 1.2e-5 if self.estimator.on == "training" else 5e-6

    def variance(self, views: Views, setting: Setting, rule: GaussRule | None, *, finer: bool = False) -> Array:
        """The variance in each replicate. ``rule`` is the one that was chosen for the estimator's mean."""
        nodes = max(rule.nodes if rule else 0, 32) * (1 + finer)
        rule = GaussRule(nodes, max(7.0, 5.5 + setting.delta / 2) + 1 + finer)
        share = views[0].size / (views[0].size + views[0].other)
        share = setting.weight(share) if self.estimator.on == "training" else setting.class_weight
        with np.errstate(all="ignore"):
            classes = [
                (weight, view, self._moments(view, setting.p, rule))
                for weight, view in zip((share, 1 - share), views, strict=True)
            ]
        if self.estimator.additional and self.estimator.on == "new":
            square, mean = np.sum([weight * moments for weight, _, moments in classes], axis=0)
            return np.asarray(self.weight**2 * (square - mean**2) / self.estimator.additional)
        total = sum(w**2 * (m[0] - m[1] ** 2) / (view.size * (self.tested or 1)) for w, view, m in classes)
        if self.estimator.on == "training":
            law = views[0].points["training"].margins
            assert isinstance(law, MarginLaw) and law.sphere
            for weight, view, moments in classes:
                pairs = _covariance(moments[2:], moments[2:], -1 / (view.size - 1), law.sphere)
                total += weight**2 * (1 - 1 / view.size) * pairs
            total += 2 * share * (1 - share) * _covariance(classes[0][2][2:], classes[1][2][2:], 0.0, law.sphere)
        return np.asarray(self.weight**2 * total)

    def _moments(self, view: ClassView, p: int, rule: GaussRule) -> Array:
        """E f², E f and, on training points, each E[f Pₖ]."""
        formula, points = self.estimator.formula, view.points[self.estimator.on]
        law, fit = points.margins, (points.distance, points.log_odds, view.size, view.other, p)
        assert isinstance(law, MarginLaw)

        def rows(w: Array) -> Array:
            f = np.broadcast_to(formula.function(w, *fit), w.shape) * 1.0
            if not law.sphere:
                return np.array([f * f, f])
            t = (w - law.centre) / (law.scale * math.sqrt(law.sphere))
            return np.array([f * f, f, *_gegenbauer(t, law.sphere, f)])

        return law.by_rule(rows, formula.kinks(*fit), rule)


def _gegenbauer(t: Any, m: int, factor: Any = 1.0) -> Iterator[Any]:
    """``factor`` times P₁(t), P₂(t), ..."""
    before, current = factor, factor * t
    yield current
    for k in range(1, _DEGREE):
        before, current = current, (2 * k + m - 2) / (k + m - 2) * t * current - k / (k + m - 2) * before
        yield current


def _covariance(first: Array, second: Array, cosine: Any, m: int) -> Any:
    counts = ((2 * k + m - 2) / k * math.comb(m + k - 3, k - 1) for k in range(1, _DEGREE + 1))
    return sum(
        a * b * count * at for a, b, count, at in zip(first, second, counts, _gegenbauer(cosine, m), strict=True)
    )
