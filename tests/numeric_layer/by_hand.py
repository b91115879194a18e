"""The named estimators as plain callables, so that the numeric layer is tested without the symbolic one."""

from fractions import Fraction

import numpy as np
from scipy.special import expit, ndtr

from numeric.estimators import Average, Formula
from numeric.experiment import Quantity
from numeric.experiments import ErrorRates
from numeric.fitters import fitter_of
from numeric.precision import mp
from numeric.setting import Setting


def at_zero(*_):
    return (0,)


COUNT = Formula(
    function=lambda w, *_: np.heaviside(-w, 0.5),
    precise=lambda w, *_: mp.mpf(1 if w < 0 else 0),
    uses=frozenset("w"),
    kinks=at_zero,
    precise_kinks=at_zero,
    stepwise=True,
)
SMALLER_POSTERIOR = Formula(
    function=lambda w, *_: 1 / (1 + np.exp(np.abs(w))),
    precise=lambda w, *_: 1 / (1 + mp.exp(abs(w))),
    uses=frozenset("w"),
    kinks=at_zero,
    precise_kinks=at_zero,
)
PLUGIN = Formula(
    function=lambda w, D, L, *_: ndtr(-D / 2 - L / D),
    precise=lambda w, D, L, *_: mp.ncdf(-D / 2 - L / D),
    uses=frozenset("DL"),
)
SMOOTHED = Formula(
    function=lambda w, D, *_: ndtr(-w / D),
    precise=lambda w, D, *_: mp.ncdf(-w / D),
    uses=frozenset("wD"),
)

ESTIMATORS = {
    estimator.name: estimator
    for estimator in [
        Average("actual", COUNT, "new"),
        Average("apparent", COUNT),
        Average("leave_one_out", COUNT, "left_out"),
        Average("posterior", SMALLER_POSTERIOR),
        Average("posterior_additional", SMALLER_POSTERIOR, "new"),
        Average("plugin", PLUGIN),
        Average("smoothed", SMOOTHED),
    ]
}


def setting_of(row):
    """The setting of a row of `tests.reference`."""
    given = row["settings"]
    fraction = Fraction(str(given.get("fraction", given.get("prior", 0.5))))
    return Setting(p=row["at"]["p"], delta=row["at"]["delta"], **given | {"fraction": fraction})


def rates(setting, *others):
    """The experiment of the named estimators, and of any others."""
    return ErrorRates((*ESTIMATORS.values(), *others), setting)


def simulate(estimators, setting, n, **how):
    return ErrorRates(tuple(estimators), setting).simulate(n, **how)


def cumulant(*names, **rest):
    """The joint cumulant of single estimators: one gives a mean."""
    return Quantity(tuple(((1, name),) for name in names), **rest)


def bias(name):
    return Quantity((((1, name), (-1, "actual")),))


EXCESS = cumulant("actual", limits=((-1, "actual"),))


def fitted(model, x, first, log_odds=None, **more):
    """The model's fitter on one sample or on a batch."""
    x, first = (x, first) if x.ndim == 3 else (x[None], first[None])
    sampling = {"sampling": "mixed"} if log_odds is None else {"prior": expit(log_odds)}
    setting = Setting(p=x.shape[2], delta=0, model=model, **sampling, **more)
    return fitter_of(setting)(setting, x, first)
