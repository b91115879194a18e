"""Simulation and quadrature of likelihoods with censoring and covariates, apart from any derivation."""

import math
from dataclasses import replace

import numpy as np
import pytest
import sympy as sp
from scipy import special, stats

import asymptotics as asy
from asymptotics._bridge.translation import posed_at
from asymptotics._families.likelihood.density import CENSORED
from numeric.errors import ConvergenceError, InputError
from numeric.experiments.refit_draws import ALL_CENSORED
from numeric.fitters.newton import AT_EDGE
from numeric.quantity import Quantity
from tests import reference
from tests.checks import assert_confirmed

LOGISTIC, _, POISSON = reference.rows("designs")
HALF_LINE = {"support": (0, "oo")}
COUNTS = {"variable": "y", "discrete": True}


def logistic(z):
    return asy.MLE("y*(a + b*z) - log(1 + exp(a + b*z))", support=(0, 1), covariates={"z": z}, **COUNTS)


def poisson(z, **others):
    return asy.MLE("y*(a + b*z) - exp(a + b*z) - loggamma(y + 1)", covariates={"z": z}, **HALF_LINE, **COUNTS, **others)


def rate(time):
    return asy.MLE("log(r) - r*x", positive="r", censored=time, **HALF_LINE)


def experiment(estimator, at):
    point = {name: sp.Rational(str(value)) for name, value in at.items()}
    return posed_at(estimator.home, {estimator.expression: "e"}, point, "simulate").experiment


def cumulant(estimator, at, count, order):
    return experiment(estimator, at).by_quadrature(Quantity((((1.0, "e"),),) * count), order).values[1:]


def agrees(estimate, value):
    return abs(estimate.value - value) <= 4 * estimate.error


def test_quadrature_gives_the_reference_values():
    slope = logistic(LOGISTIC["z"]).of("b")
    assert cumulant(slope, LOGISTIC["at"], 1, 2) == pytest.approx(LOGISTIC["bias"]["b"], rel=1e-3)
    assert cumulant(slope, LOGISTIC["at"], 2, 2) == pytest.approx(LOGISTIC["variance"]["b"], rel=1e-3)
    level = poisson(POISSON["z"]).of("a")
    assert cumulant(level, POISSON["at"], 1, 1) == pytest.approx([POISSON["first_order"]["a"]], rel=1e-6)


def test_a_long_design_gives_the_bias_of_a_normal_variance():
    z = np.random.default_rng(0).integers(100, size=120).tolist()
    fit = asy.MLE("-(x - a - b*z)^2/(2*v) - log(2*pi*v)/2", positive="v", covariates={"z": z})
    assert cumulant(fit.of("v"), {"a": 1, "b": 0.1, "v": 3}, 1, 1) == pytest.approx([-6], rel=1e-9)


def test_separable_samples_are_counted_and_the_others_follow_their_exact_law():
    """With two doses the fit is the two observed log-odds."""
    run = experiment(logistic([0, 1]).of("b"), {"a": 0.2, "b": 1}).simulate(10, replicates=8000, rng=0)
    y = np.arange(1, 5)
    first, second = (stats.binom.pmf(y, 5, special.expit(x)) for x in (0.2, 1.2))
    odds, kept = special.logit(y / 5), first.sum() * second.sum()
    assert list(run.failures) == [AT_EDGE]
    assert abs(run.left_out - (1 - kept)) < 4 * math.sqrt(kept * (1 - kept) / 8000)
    assert agrees(run.mean("e"), odds @ second / second.sum() - odds @ first / first.sum())


def test_n_is_a_multiple_of_the_rows():
    with pytest.raises(InputError, match="multiple of 3"):
        asy.simulate(logistic([-1, 0, 2]).of("b"), n=10, a=0, b=0)


def test_a_sample_that_is_censored_whole_is_counted():
    run, empty = experiment(rate(0.5).of("1/r"), {"r": 1}).simulate(4, replicates=8000, rng=0), math.exp(-2)
    assert list(run.failures) == [ALL_CENSORED]
    assert abs(run.left_out - empty) < 4 * math.sqrt(empty / 8000)
    # The estimate is the total time over the number of failures.
    d, chance = np.arange(1, 5), -math.expm1(-0.5)
    means = 1 - 0.5 * (1 - chance) / chance + 0.5 * (4 - d) / d
    assert agrees(run.mean("e"), means @ stats.binom.pmf(d, 4, chance) / (1 - empty))


def test_counts_censored_above_zero_are_a_binary_regression():
    """The survival function is a named sum, and the two doses' fits are log(-log) of their shares of zeros."""
    slope = poisson([0, 1], censored=0).of("b")
    zeros = np.exp(-np.exp([-0.5, 0.0]))
    halves = [(1 - q) / q * -(1 + np.log(q)) / np.log(q) ** 2 for q in zeros]
    assert cumulant(slope, {"a": -0.5, "b": 0.5}, 1, 1) == pytest.approx([halves[1] - halves[0]], rel=1e-8)
    y = np.arange(1, 12)
    means = [np.average(np.log(-np.log(y / 12)), weights=stats.binom.pmf(y, 12, q)) for q in zeros]
    run = experiment(slope, {"a": -0.5, "b": 0.5}).simulate(24, replicates=1000, rng=0)
    assert agrees(run.mean("e"), means[1] - means[0])


def test_a_survival_function_that_is_an_integral_is_checked():
    fit = asy.MLE("(a - 1)*log(x) - x - loggamma(a)", positive="a", censored="c", **HALF_LINE)
    assert_confirmed(asy.bias(fit.of("a")), a=2, c=3)


@pytest.mark.parametrize(("slip", "cause"), [("1/1000", "derived survival function"), ("(r - 1)/100", "mean zero")])
def test_a_slip_in_the_shared_survival_function_stops_the_run(slip, cause):
    fit = rate(1)
    (r,) = fit.fit.unknowns
    wrong = fit.fit.log_likelihood + CENSORED * sp.sympify(slip, {"r": r})
    fit.fit = replace(fit.fit, log_likelihood=wrong, equations=(wrong.diff(r),))
    with pytest.raises(ConvergenceError, match=cause):
        asy.simulate(fit.of("r"), n=20, r=1)


def test_an_outlying_row_loses_no_fit_to_overflow():
    """Its outcome is certain, so the samples' fits are those of the other rows."""
    runs = [
        experiment(logistic([-10, 0, 1, far]).of("b"), {"a": 0, "b": 0.5}).simulate(80, replicates=500, rng=0)
        for far in (200, 2000)
    ]
    assert all(run.left_out < 0.005 for run in runs)
    assert runs[0].mean("e").value == pytest.approx(runs[1].mean("e").value, rel=1e-6)
