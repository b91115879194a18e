"""What a linear rule tends to when its model is wrong."""

from fractions import Fraction

import numpy as np
import pytest
import sympy as sp
from scipy.special import ndtr

import asymptotics as asy
from asymptotics._bridge.rules import compiled_equations
from numeric.fitters.limit import distance_limit, scalar_limits, score_limit, stated_limit
from numeric.setting import Setting

# 0.35·0.9 + 0.65·0.2 of the points have the label 1.
WRONG = {"p": 3, "delta": 2.0, "prior": 0.35, "fraction": Fraction(445, 1000), "sampling": "mixed"}
WRONG |= {"mislabelled": (0.1, 0.2), "contamination": (0.1, 9.0), "variances": 2.0}


@pytest.mark.parametrize(("model", "error"), [("normal", 0.2402885), ("logistic", 0.2414942)])
def test_the_error_of_the_limit_is_that_of_the_reference(model, error):
    intercept, slope = stated_limit(
        Setting(p=3, delta=2.0, prior=0.35, fraction=Fraction(7, 20), variances=3.0, model=model)
    )
    cut = -intercept / slope
    assert 0.35 * ndtr(cut - 1) + 0.65 * ndtr((-1 - cut) / np.sqrt(3)) == pytest.approx(error, abs=1e-7)


def test_a_residual_has_the_limit_of_its_loss():
    rule = asy.linear_rule("scaled", "(y - expit(w))*s", scalars={"s": ("s - 1 - y", "1 + share")})
    setting = Setting(**WRONG, model="scaled", equations=compiled_equations(rule))
    assert score_limit(setting) == pytest.approx(score_limit(Setting(**WRONG, model="logistic")), abs=1e-11)
    assert scalar_limits(setting) == pytest.approx([1.445])


def test_least_squares_has_the_direction_of_the_discriminant():
    """Its score is the regression of the label's sign, whose R² is q·D²/(1 + q·D²) for q = share·(1 - share)."""
    squares = compiled_equations(asy.linear_rule("squares", loss=(1 - sp.Symbol("w")) ** 2))
    normal, q = Setting(**WRONG), 0.445 * 0.555
    factor = 2 * q / (1 + q * distance_limit(normal) ** 2)
    setting = Setting(**WRONG, model="squares", equations=squares)
    assert score_limit(setting)[1] == pytest.approx(factor * score_limit(normal)[1], rel=1e-11)
    assert distance_limit(setting) == pytest.approx(factor * distance_limit(normal), rel=1e-11)
