"""The normal mixture on chosen rows."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from numeric.arrays import Array, Indices, Mask
from numeric.fitters import Fitter, Needs
from numeric.fitters.mixture import MixtureFitter, fit_mixture
from numeric.fitters.ridge import axes, normal_limit, standardiser
from numeric.fitters.rules import LinearRules, Rule, failure

NO_MAXIMUM = "the mixture has no fit"
_EM_STEPS, _EM_SETTLED = 1000, 1e-9


@dataclass(eq=False, kw_only=True)
class SingleMixture(Fitter[Rule]):
    """Refits on some of the sample's rows, together with all the other rows of ``x``.

    Each climbs from every one of the ``starts`` and keeps the highest maximum, so that the labels that are held out
    have no say in the choice between maxima. The starts, and ``labelled``, cover all of ``x``.
    """

    starts: Mask
    labelled: Mask

    data_cost = MixtureFitter.data_cost

    @property
    def needs(self) -> Needs:
        return Needs(each=1, total=2)

    @property
    def work(self) -> tuple[int, int]:
        return len(self.starts), len(self.labelled)

    def _sample(self, chosen: Indices) -> tuple[Array, Mask, Mask]:
        others = np.delete(np.arange(len(self.labelled)), self.places(slice(None)))
        rows = np.concatenate([self.places(chosen), others])
        return self.x[0, rows], self.starts[:, rows], self.labelled[rows]

    def fit_rows(self, samples: Indices, rows: Indices) -> LinearRules:
        return LinearRules.joined([_highest(*self._sample(chosen)) for chosen in rows])

    def limit(self, rows: Indices) -> Rule | str:
        return _limit(*self._sample(rows))


def _highest(x: Array, starts: Mask, seen: Mask) -> LinearRules:
    fits = (fit_mixture(x[None], start[None], seen[None]) for start in starts)
    return max(fits, key=lambda fit: -math.inf if failure(fit.failures) else fit.log_likelihood[0])


def _limit(x: Array, starts: Mask, seen: Mask) -> Rule | str:
    """The limit as a ridge on the covariance vanishes.

    Directions in which no row varies drop out. If there is still no maximum, the components are closing in on two
    parallel planes or one of them is vanishing, and EM follows them there from the first start.
    """
    standard = standardiser(x)
    span = axes(standard(x))[0]
    if 0 < span.shape[1] < x.shape[1] and not failure((flat := _highest(standard(x) @ span, starts, seen)).failures):
        return Rule(lambda points: flat.scores(standard(points) @ span), flat.distance[0], flat.log_odds[0])
    chances = starts[0].astype(float)
    for _ in range(_EM_STEPS):
        if min(share := chances.mean(), 1 - share) < _EM_SETTLED:
            odds = math.copysign(math.inf, share - 0.5)
            return Rule(lambda points: np.full(points.shape[:-1], odds), math.inf, odds)  # noqa: B023
        rule = normal_limit(x, chances, divisor="mle", log_odds=None)
        previous, chances = chances, np.where(seen, chances, expit(rule.scores(x)))
        if np.abs(chances - previous).max() < _EM_SETTLED:
            return rule
    return NO_MAXIMUM
