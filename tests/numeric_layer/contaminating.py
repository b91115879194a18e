"""Averages and settings for the quadrature that contaminates the classes, with no derivation behind them."""

from fractions import Fraction

import numpy as np

from asymptotics._bridge.rules import compiled_equations
from asymptotics._families.classification.builtin import MODELS
from numeric.estimators import Average, Formula
from numeric.experiments import ErrorRates
from numeric.quantity import Quantity
from numeric.setting import Setting

COUNT = Formula(
    function=lambda w, *_: 1.0 * (w < 0),
    taylor=lambda w, *_: (1 - np.sign(w)) / 2,
    taylor_kinks=lambda *_: [0.0],
    uses=frozenset("w"),
)
SQUARE = Formula(function=lambda w, D, *_: D * D, taylor=lambda w, D, *_: D * D, uses=frozenset("D"))


def setting(model="normal", prior=0.5, fraction=None, mislabelled=0.0, contamination=(0.0, 1.0), **others):
    """Under mixed sampling the fraction follows from the prior and the chance of a wrong label."""
    return Setting(
        **{"p": 3, "delta": 2.0} | others,
        model=model,
        prior=prior,
        fraction=Fraction(fraction or prior + mislabelled * (1 - 2 * prior)).limit_denominator(1000),
        mislabelled=(mislabelled, mislabelled),
        contamination=tuple(contamination),
        equations=compiled_equations(MODELS[model]),
    )


def cumulant(schemes, where, order, formula=COUNT, **details):
    """The coefficients of the joint cumulant of a formula's averages over these schemes."""
    averages = tuple(Average(on, formula, on, **details) for on in dict.fromkeys(schemes))
    found = ErrorRates(averages, where).by_quadrature(Quantity(tuple(((1.0, on),) for on in schemes)), order)
    assert max(found.resolutions) < 1e-5 * max(map(abs, found.values))
    return found.values
