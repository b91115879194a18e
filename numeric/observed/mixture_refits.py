"""The normal mixture on chosen rows."""

import math

import numpy as np
from scipy.special import expit

from numeric.arrays import Array, Indices, Mask
from numeric.observed.data import Data
from numeric.observed.refits import Refits
from numeric.observed.ridge import Rule, axes, normal_limit, standardiser
from numeric.resampling import Needs, Refitted
from numeric.rules.mixture import fit_mixture

NO_MAXIMUM = "the mixture has no fit"
_EM_STEPS, _EM_SETTLED = 1000, 1e-9


def mixture_refits(data: Data, tested: Mask, starts: list[Mask]) -> Refits:
    """Refits on some of the ``tested`` rows, together with all the other rows.

    Each climbs from every one of the ``starts`` and keeps the highest maximum, so that the labels that are held out
    have no say in the choice between maxima.
    """
    x, members, others = data.x[tested], np.flatnonzero(tested), np.flatnonzero(~tested)

    def sample(chosen: Indices) -> tuple[Array, Mask, Mask]:
        rows = np.concatenate([members[chosen], others])
        return data.x[rows], np.array([start[rows] for start in starts]), data.labelled[rows]

    def ordinary(_: Indices, rows: Indices) -> Refitted:
        rules = [_highest(*sample(chosen)) for chosen in rows]
        return Refitted(
            scores=np.array([rule.scores(x) if rule else np.zeros(len(x)) for rule in rules]),
            distance=np.array([rule.distance if rule else 1.0 for rule in rules]),
            log_odds=np.array([rule.log_odds if rule else 0.0 for rule in rules]),
            failures={NO_MAXIMUM: np.array([rule is None for rule in rules])},
        )

    return Refits(
        x=data.x,
        among=tested,
        ordinary=ordinary,
        limit=lambda rows: _limit(*sample(rows)),
        needs=Needs(each=1, total=2),
    )


def _highest(x: Array, starts: Mask, seen: Mask) -> Rule | None:
    fits = [fit_mixture(x[None], start[None], seen[None]) for start in starts]
    fits = [fit for fit in fits if not np.any(list(fit.failures.values()))]
    if not fits:
        return None
    best = max(fits, key=lambda fit: fit.log_likelihood[0])
    return Rule(lambda points: best.intercept[0] + points @ best.slope[0], best.distance[0], best.log_odds[0])


def _limit(x: Array, starts: Mask, seen: Mask) -> Rule | str:
    """The limit as a ridge on the covariance vanishes.

    Directions in which no row varies drop out. If there is still no maximum, the components are closing in on two
    parallel planes or one of them is vanishing, and EM follows them there from the first start.
    """
    standard = standardiser(x)
    span = axes(standard(x))[0]
    if 0 < span.shape[1] < x.shape[1] and (flat := _highest(standard(x) @ span, starts, seen)):
        return Rule(lambda points: flat.scores(standard(points) @ span), flat.distance, flat.log_odds)
    chances = starts[0].astype(float)
    for _ in range(_EM_STEPS):
        if min(share := chances.mean(), 1 - share) < _EM_SETTLED:
            odds = math.copysign(math.inf, share - 0.5)
            return Rule(lambda points: np.full(len(points), odds), math.inf, odds)  # noqa: B023
        rule = normal_limit(x, chances, divisor="mle", log_odds=None)
        previous, chances = chances, np.where(seen, chances, expit(rule.scores(x)))
        if np.abs(chances - previous).max() < _EM_SETTLED:
            return rule
    return NO_MAXIMUM
