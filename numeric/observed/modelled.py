"""What a fitted distance D says of the actual error and of Δ, if the classes are normal with one covariance.

Samples are simulated at evenly spaced values of Δ, and those whose D is nearest to the observed one are kept. Their
actual errors, less their plug-in estimates, show how far the observed plug-in estimate is from the truth. Where D is
not all that the data tell, as for the logistic rule, the posterior estimate explains a part of that, by a regression.
So the optimism of D is allowed for at any n and p, and no series is needed.
"""

import functools
import math
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

import numpy as np
from scipy.special import expit, logit, ndtr

from numeric.arrays import Array
from numeric.estimators import Average, Formula
from numeric.estimators.definitions import ACTUAL, POSTERIOR
from numeric.experiments.error_rates.families import family_of
from numeric.observed.actual import Actual, Z
from numeric.observed.distance import Distance
from numeric.setting import Setting
from numeric.simulation.sampler import Sampler

# For each Δ: the samples, and the seconds that they should and may take by the samplers' cost models.
_FEWEST, _MOST, _SECONDS, _MOST_SECONDS = 250, 4000, 0.03, 0.3
# A larger sample is simulated with this many rows for each column, where the bias is already near to a multiple of 1/n.
_ROWS_A_COLUMN, _FEWEST_ROWS = 50, 1000
_STEPS, _HALVINGS, _TAIL, _KEPT = 8, 24, 0.004, 0.12
# Features may tell nothing at all, so Δ = 0 has the weight of a range of this length over √n, beside its own.
_AT_ZERO = 4
_LARGEST_DELTA = 32.0


def _plug_in(w: Any, distance: Any, log_odds: Any, *_: Any) -> Any:
    return ndtr(-distance / 2 - log_odds / distance)


_AVERAGES = (
    ACTUAL,
    Average("plugin", Formula(function=_plug_in, uses=frozenset("DL"))),
    Average("D", Formula(function=lambda w, distance, *_: distance, uses=frozenset("D"))),
    POSTERIOR,
)


@dataclass(frozen=True)
class Modelled:
    """The outcome of `given_distance`."""

    actual: Actual
    distance: Distance


def given_distance(setting: Setting, n: int, distance: float, posterior: float) -> Modelled | str:
    """The actual error and Δ, given the D and the posterior estimate of a rule that was fitted on n rows.

    Where the simulation can give no answer, the result is the reason, as text.
    """
    near = _on_lattice(setting, n)
    size = n if _sampler(near, n).cost * _FEWEST <= _SECONDS else min(n, max(_ROWS_A_COLUMN * near.p, _FEWEST_ROWS))
    if _sampler(near, size).cost * _FEWEST > _MOST_SECONDS:
        return "the model takes too long to simulate at this size"
    deltas = _plausible(near, size, distance)
    extra = [0.0] * round(_AT_ZERO / math.sqrt(size) / deltas[1]) if deltas[0] == 0 else []
    samples = np.hstack([_samples(near, size, delta) for delta in (*extra, *deltas)])
    gaps = np.abs(np.log(samples[0] / distance))
    kept = samples[1:, gaps <= np.quantile(gaps, _KEPT, method="lower")]
    if not np.isfinite(kept).all():
        return "the model seldom has a fit at this size"
    one, two = (_plug_in(0, distance, side * setting.log_odds) for side in (1, -1))
    own, expected = (two + setting.weight(x) * (one - two) for x in (setting.prior, _share(setting, n)))
    shrink = size / n
    misses, leads = kept
    slope = np.linalg.lstsq((leads - leads.mean())[:, None], misses)[0].item()
    rest = misses - slope * leads
    errors = expected + slope * (posterior - own) + rest.mean() * shrink + (rest - rest.mean()) * math.sqrt(shrink)
    low, middle, high = _inverted(near, size, deltas, distance)
    ends = np.array([low - middle, 0, high - middle]) * math.sqrt(shrink) + distance + (middle - distance) * shrink
    low, middle, high = np.maximum(ends, 0).tolist()
    return Modelled(_summary(np.clip(errors, 0, 1)), Distance(middle, (low, high)))


def _summary(errors: Array) -> Actual:
    """The centre, the spread and the 95% interval of simulated actual errors.

    The law is skewed, and a ± is symmetric, so the spread is at least what its longer tail suggests.
    """
    centre, (low, high) = float(errors.mean()), np.quantile(errors, [0.025, 0.975]).tolist()
    return Actual(centre, max(float(errors.std()), (high - centre) / Z, (centre - low) / Z), (low, high))


def _share(setting: Setting, n: int) -> float:
    """The share of class 1. If it is an estimate, it gets Agresti and Coull's two more rows in each class."""
    share = float(setting.fraction)
    return (n * share + 2) / (n + 4) if setting.sampling == "mixed" else share


def _on_lattice(setting: Setting, n: int) -> Setting:
    """The setting in which to simulate.

    Shares are rounded, so that like data sets use the same samples. A class keeps at least three rows.
    """

    def rounded(share: float, least: float = 0.0) -> float:
        return float(np.clip(expit(np.round(3 * logit(share)) / 3), least, 1 - least))

    fraction = Fraction(rounded(_share(setting, n), min(3 / n, 0.5)))
    prior = float(fraction) if setting.sampling == "mixed" else setting.prior
    return replace(setting, delta=2.0, prior=prior, fraction=fraction, labelled=rounded(setting.labelled))


@functools.lru_cache(maxsize=64)
def _sampler(setting: Setting, n: int) -> Sampler:
    return family_of(setting).sampler(_AVERAGES, setting, n, _FEWEST, False, False)


@functools.lru_cache(maxsize=1024)
def _samples(setting: Setting, n: int, delta: float) -> Array:
    """Rows of D, and of the actual error and the posterior estimate less the plug-in one. No fit counts as D = ∞."""
    count = int(np.clip(_SECONDS / _sampler(setting, n).cost, _FEWEST, _MOST))
    generator = np.random.default_rng(delta.as_integer_ratio())
    with np.errstate(all="ignore"):
        draws = _sampler(replace(setting, delta=delta), n).draw(generator, count)
    actual, plug_in, distance, posterior = draws.values
    failed = np.any([np.zeros(count, dtype=bool), *draws.failures.values()], axis=0)
    return np.where(failed, np.inf, [distance, actual - plug_in, posterior - plug_in])


def _beyond(setting: Setting, n: int, delta: float, distance: float) -> float:
    """The chance of a D above the observed one. It rises with Δ."""
    return float(np.mean(_samples(setting, n, delta)[0] > distance))


def _inverted(setting: Setting, n: int, deltas: list[float], distance: float) -> Array:
    """The values of Δ at which a D above the observed one has the chances 2.5%, 50% and 97.5%.

    Past the largest Δ that is simulated, the law of D/Δ no longer changes.
    """
    chances = np.array([0.025, 0.5, 0.975])
    beyond = np.maximum.accumulate([_beyond(setting, n, delta, distance) for delta in deltas])
    ratios = np.quantile(_samples(setting, n, deltas[-1])[0], 1 - chances, method="lower") / deltas[-1]
    return np.asarray(np.where(chances > beyond[-1], distance / ratios, np.interp(chances, beyond, deltas)))


def _plausible(setting: Setting, n: int, distance: float) -> list[float]:
    """Evenly spaced values of Δ that span those which could have given this D. The step is a power of two."""
    top = min(2.0 ** math.ceil(math.log2(1.5 * distance + 2)), _LARGEST_DELTA)
    deltas: list[float] = np.linspace(0, top, 5).tolist()
    for _ in range(_HALVINGS):
        chances = np.array([_beyond(setting, n, delta, distance) for delta in deltas])
        last = max(min(np.flatnonzero(chances > 1 - _TAIL), default=len(deltas) - 1), 1)
        first = max(np.flatnonzero(chances[:last] < _TAIL), default=0)
        deltas = deltas[first : last + 1]
        # Where even Δ = 0 gives a larger D, the steps would shrink without end.
        if len(deltas) > _STEPS or deltas[-1] * math.sqrt(n) < 1:
            break
        deltas = np.linspace(deltas[0], deltas[-1], 2 * len(deltas) - 1).tolist()
    return deltas
