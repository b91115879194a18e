"""The nearest-mean rule: the linear discriminant whose covariance is known to be the identity."""

import numpy as np

from numeric.arrays import Array, Mask
from numeric.fitters.fitter import Fitter, Which
from numeric.fitters.rules import LinearRules
from numeric.setting import Setting


class NearestMeanFitter(Fitter[LinearRules]):
    """The slope is the difference of the class means, and D is its length."""

    data_cost = (1e-4, 1e-10)

    def fit(self, x: Array, first: Mask, seen: Mask | None, which: Which) -> LinearRules:
        members = np.stack([first, ~first], axis=1, dtype=float)
        sizes, known = np.maximum(members.sum(2), 1), self.setting.known_odds
        one, two = np.moveaxis(members @ x / sizes[..., None], 1, 0)
        odds = np.log(sizes[:, 0] / sizes[:, 1]) if known is None else np.full(len(x), known)
        return LinearRules(
            intercept=odds - ((one - two) * (one + two)).sum(1) / 2,
            slope=one - two,
            distance=np.linalg.norm(one - two, axis=1),
            log_odds=odds,
            failures={},
        )

    @staticmethod
    def cost(setting: Setting, n: int) -> float:
        return 1e-6 + n * (5e-9 + 2e-9 * setting.p)
