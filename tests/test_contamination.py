"""Quadrature over contaminated populations: against exact results, the finite-n route, and the derivations."""

import itertools
import math

import numpy as np
import pytest

import asymptotics as asy
from asymptotics._bridge.translation import translated
from asymptotics._expansion.subject import Point
from numeric.contamination import by_contamination
from numeric.contamination.sample import Sample
from numeric.quantity import Quantity

GAMMA = "(a - 1)*log(x) - x/s - a*log(s) - loggamma(a)"
POSITIVE = {"support": (0, "oo"), "positive": ["a", "s"]}
BOOSTING = "y*exp(-w/2) - (1 - y)*exp(w/2)"


def of_a_proportion(function, count, order, q=0.3):
    """The cumulant of a function of a binomial proportion, with no part of the symbolic package."""

    def source(most, grade):
        functions = {"f": lambda n, move: function(n, q + move)}
        atoms = np.array([0.0, 1.0])
        return Sample(
            np.array([1 - q, q]), lambda move: [atoms - q - move], 1, functions, most=most, grade=grade, costly=False
        )

    return by_contamination(source, Quantity((((1.0, "f"),),) * count), (0.0, 0.0), order).values


def test_the_moments_of_a_proportion_are_the_binomial_ones():
    q, v = 0.3, 0.21
    third, fourth = v * (1 - 2 * q), v * (1 - 6 * v)
    assert of_a_proportion(lambda n, m: (m - q) ** 4, 1, 4) == pytest.approx([0, 0, 3 * v * v, fourth, 0], abs=1e-13)
    assert of_a_proportion(lambda n, m: m, 3, 3) == pytest.approx([0, 0, third, 0], abs=1e-13)
    assert of_a_proportion(lambda n, m: m, 4, 4) == pytest.approx([0, 0, 0, fourth, 0], abs=1e-13)
    # Pearson's statistic has mean 1 and variance 2 + (1/v - 6)/n.
    assert of_a_proportion(lambda n, m: n * (m - q) ** 2 / v, 2, 2) == pytest.approx([2, 1 / v - 6, 0], abs=1e-11)


@pytest.mark.parametrize(
    ("formula", "on", "conventions"),
    [
        ("Heaviside(L - w + D/3)", "training", {"prior": 0.3}),
        ("min(exp(-w), 1)*n1/n", "left_out", {"prior": 0.3, "fraction": 0.4, "divisor": "mle"}),
        ("abs(w - 1)*sqrt((n - p)/n)/D", "new", {"prior": 0.6, "population": 2}),
    ],
)
def test_the_general_route_agrees_with_exact_values_under_the_normal_model(formula, on, conventions):
    series = asy.mean(formula, on=on, order=0, **conventions)
    point: Point = {symbol.name: value for symbol, value in series.point({"p": 4, "delta": 1.5}).items()}
    posed, quantity = translated(series.subject, point, "exact")
    exact, general = posed.experiment.by_quadrature(quantity, 2), posed.experiment.by_contamination(quantity, 2)
    assert exact.ladder
    assert not general.ladder
    for a, b, error, own in zip(exact.values, general.values, exact.resolutions, general.resolutions, strict=True):
        assert abs(a - b) <= error + own < 1e-3 * abs(a)


# The series, its point, and the share of its last coefficient that must be resolved.
CASES = {
    "logistic": (lambda: asy.bias("posterior", model="logistic"), {}, 1e-5),
    "mixture": (lambda: asy.bias("posterior", model="mixture"), {"p": 3, "delta": 2}, 1e-5),
    "labelled": (lambda: asy.bias("plugin", model="mixture", labelled=0.2, order=1), {"p": 1, "delta": 2.5}, 1e-5),
    "own rule": (lambda: asy.mean("actual", model=asy.linear_rule("boosting", BOOSTING)), {"p": 40}, 1e-5),
    "left out": (lambda: asy.bias("leave_one_out", model="logistic", sampling="separate"), {"p": 2}, 1e-5),
    "steep": (lambda: asy.mean("Phi(10*(2 - D))", model="logistic"), {}, 1e-5),
    "roots": (lambda: asy.mean("sqrt(n - p)/sqrt(n1)*D", model="logistic", order=1), {}, 1e-5),
    "holdout": (lambda: asy.bias("holdout", model="logistic"), {}, 1e-5),
    "two splits": (lambda: asy.bias("kfold", target="holdout", model="quadratic"), {}, 1e-3),
    "folds": (lambda: asy.variance("kfold", folds=3, prior=0.3, sampling="mixed"), {}, 1e-3),
    "quadratic, left out": (lambda: asy.mean("leave_one_out", model="quadratic", order=1), {"p": 3}, 1e-5),
    "quadratic": (lambda: asy.bias("apparent", model="quadratic", prior=0.3, sampling="mixed"), {"p": 5}, 1e-3),
    "mse": (lambda: asy.mse("apparent", prior=0.3, sampling="mixed"), {}, 1e-3),
    "additional": (lambda: asy.mse("posterior_additional", additional=50), {}, 1e-3),
    "function": (lambda: asy.variance(asy.combine("apparent/plugin")), {}, 1e-3),
    "third": (lambda: asy.cumulant("posterior", 3, model="logistic"), {}, 1e-3),
    "third, left out": (lambda: asy.cumulant("leave_one_out", 3, model="logistic"), {"p": 2, "delta": 1.2}, 1e-5),
    "fourth": (lambda: asy.cumulant("plugin", 4), {}, 1e-3),
    "likelihood": (lambda: asy.bias(asy.MLE(GAMMA, **POSITIVE).of("a")), {"a": 500, "s": 1e-3}, 1e-5),
    "debiased": (lambda: asy.mse(asy.debias(asy.MLE(GAMMA, **POSITIVE).of("log(s)"))), {"a": 0.4, "s": 2}, 1e-5),
    "moments": (
        lambda: asy.bias(asy.EstimatingEquations(["x - a*s", "x^2 - a*(a + 1)*s^2"], GAMMA, **POSITIVE).of("a")),
        {"a": 2, "s": 1},
        1e-5,
    ),
    "correlation": (
        lambda: asy.bias(asy.of_means("corr(x, y)", {"x, y": "bivariate_normal(0, 0, 1, 1, rho)"}), order=3),
        {"rho": 0.6},
        1e-5,
    ),
    "Student": (lambda: asy.variance(asy.of_means("sqrt(n)*mean(x)/sd(x)", {"x": "normal(0, 1)"})), {}, 1e-5),
    "counts": (lambda: asy.cumulant(asy.of_means("log(mean(x))", {"x": "poisson(2)"}), 4), {}, 1e-5),
}


@pytest.mark.parametrize("name", CASES)
def test_every_kind_of_problem_passes_sharply(name):
    series, point, share = CASES[name]
    result = asy.check(series(), method="quadrature", **point)
    assert result.verdict == "pass"
    assert 0 < result.rows[-1].resolution <= share * abs(result.rows[-1].claimed)


def test_a_claim_that_is_off_in_the_fifth_digit_fails():
    series = asy.bias("posterior", model="logistic")
    claim = {2: series.coefficients(p=3, delta=2)[2] * (1 + 1e-5)}
    assert asy.check(series, claim=claim, method="quadrature").verdicts == ("pass", "pass", "fail")


def test_orders_past_the_limit_on_work_are_not_recovered_and_say_so(monkeypatch):
    monkeypatch.setattr("numeric.contamination.series._MOST_POINTS", 2)
    result = asy.check(asy.bias(asy.of_means("1/mean(x)", {"x": "gamma(3, 1)"}), order=3), method="quadrature")
    assert result.verdicts == ("pass", "pass", "pass", "inconclusive")
    assert math.isnan(result.rows[3].recovered)
    assert "from order 3 on it needs too many nodes" in repr(result)


def test_logarithms_of_sizes_that_cancel_are_derived_and_left_to_simulation():
    series = asy.mean("log(n - 1) - log(n)", model="logistic")
    assert series.coefficients(p=3, delta=2) == pytest.approx([0, -1, -0.5])
    with pytest.raises(asy.UnsupportedError, match="power series"):
        asy.check(series, method="quadrature")


@pytest.mark.parametrize("statistic", ["mean(x)", "mean(x) - m", "var(x)", "mean(x)^2"])
def test_a_coefficient_that_is_zero_does_not_fail_by_rounding(statistic):
    estimator = asy.of_means(statistic, {"x": "poisson(m)"})
    for series, m in itertools.product([asy.bias(estimator), asy.variance(estimator)], range(1, 9)):
        assert asy.check(series, m=m, method="quadrature").verdict == "pass"


def test_a_series_of_zeros_with_the_limit_zero_passes():
    series = asy.bias(asy.of_means("corr(x, y)", {"x, y": "bivariate_normal(0, 0, 1, 1, 0)"}))
    assert asy.check(series, method="quadrature").verdict == "pass"


def actual_under(residual, order):
    return asy.mean("actual", model=asy.linear_rule("own", residual), order=order)


@pytest.mark.parametrize(
    ("series", "point", "verdicts"),
    [
        (lambda: asy.bias(asy.of_means("log(mean(exp(x)))", {"x": "poisson(m)"}), order=1), {"m": 1}, ["pass"]),
        (lambda: asy.bias(asy.of_means("log(mean(exp(x)))", {"x": "poisson(m)"})), {"m": 1}, ["pass", "inconclusive"]),
        (lambda: asy.bias(asy.of_means("log(mean(exp(x)))", {"x": "poisson(m)"})), {"m": 4}, ["pass", "inconclusive"]),
        (lambda: asy.bias(asy.of_means("log(mean(x))", {"x": "lognormal(0, 4)"})), {}, ["pass", "inconclusive"]),
        (lambda: actual_under(BOOSTING, 1), {"delta": 15}, ["pass"]),
        (lambda: actual_under(BOOSTING, 2), {"delta": 10}, ["pass"]),
        (lambda: actual_under("y*exp(-w) - (1 - y)", 1), {"delta": 7}, ["pass"]),
        (lambda: actual_under("y*exp(-w) - (1 - y)", 2), {"delta": 4}, ["pass", "inconclusive"]),
        (lambda: asy.mean("D", model="logistic", order=1), {"delta": 22}, ["pass"]),
        (lambda: asy.mean("Heaviside(w - 20)", model="logistic", order=1), {"delta": 1}, ["pass"]),
    ],
)
def test_terms_that_rest_on_a_far_tail_do_not_fail(series, point, verdicts):
    assert asy.check(series(), method="quadrature", **point).verdict in verdicts


def test_terms_beyond_the_reach_of_doubles_are_refused():
    with pytest.raises(asy.ConvergenceError, match="too far in the tails"):
        asy.check(actual_under("y*exp(-w) - (1 - y)", 1), delta=18, method="quadrature")


def test_unequal_covariances_are_left_to_simulation():
    with pytest.raises(asy.UnsupportedError, match="equal covariances"):
        asy.check(asy.mean("actual", model="quadratic", variances=4), method="quadrature")
