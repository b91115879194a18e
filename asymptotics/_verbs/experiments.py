"""Users' own estimators in the numeric layer's terms. Each kind registers its own translation."""

import functools
from collections.abc import Mapping

import sympy as sp

from asymptotics._models.statistic import Statistic
from numeric.errors import UnsupportedError
from numeric.experiment import Experiment
from numeric.precision import in_turn


@in_turn()
def experiment(statistic: Statistic, point: Mapping[sp.Symbol, sp.Rational]) -> Experiment:
    """The estimator's definition at the given parameters, with nothing of a derivation in it."""
    from asymptotics._verbs import experiment_fit, experiment_means  # noqa: F401  (they register themselves)

    return translate(statistic, point)


@functools.singledispatch
def translate(statistic: Statistic, point: Mapping[sp.Symbol, sp.Rational]) -> Experiment:
    raise UnsupportedError(f"{statistic.name} has no law to draw samples from; name a distribution for it.")
