"""Debiased estimators, and the catalogue entries that are made by derivation."""

import math
import pickle

import numpy as np
import pytest
from scipy import special

import asymptotics as asy
from asymptotics._algebra.named import calls
from asymptotics._algebra.symbols import D, L
from asymptotics._bridge.formulas import _table, compiled_average
from asymptotics._codegen.compiled import for_numpy
from numeric.tabulated import tabulated


@pytest.mark.parametrize(
    ("estimator", "rate", "sizes", "keywords"),
    [
        ("mclachlan", 3, (200, 400), {}),
        ("mclachlan", 3, (200, 400), {"prior": 0.3, "sampling": "mixed", "population": 1}),
        (asy.debias("plugin", order=4), 5, (150, 300), {}),
        (asy.debias("posterior", order=2), 3, (200, 400), {}),
        (asy.debias("apparent"), 2, (200, 400), {"prior": 0.3, "fraction": 0.5, "population": 2}),
        (asy.debias("Phi(-w/D)"), 2, (500, 1000), {}),
    ],
    ids=lambda value: getattr(value, "name", None),
)
def test_quadrature_shows_the_rate_at_which_the_bias_falls(estimator, rate, sizes, keywords):
    small, large = (asy.exact(estimator, target="actual", n=n, p=4, delta=2, **keywords) for n in sizes)
    assert large.error < abs(large.value) / 10
    assert math.log2(small.value / large.value) == pytest.approx(rate, abs=0.25)


@pytest.mark.parametrize(
    ("estimator", "order", "keywords"),
    [
        ("plugin_ds", 2, {"prior": 0.3, "sampling": "mixed", "population": 2}),
        ("posterior", 2, {"prior": 0.3}),
        ("leave_one_out", 2, {}),
        ("posterior", 1, {"model": "logistic", "prior": 0.3}),
        ("apparent", 1, {"model": "logistic", "sampling": "separate"}),
        ("posterior", 1, {"model": "mixture"}),
    ],
)
def test_the_derived_bias_vanishes(estimator, order, keywords):
    debiased = pickle.loads(pickle.dumps(asy.debias(estimator, order=order, **keywords)))
    assert asy.bias(debiased, order=order).terms == (0,) * (order + 1)


def test_the_next_coefficient_of_a_debiased_estimator_passes_its_check():
    assert asy.check(asy.bias(asy.debias("posterior")), method="quadrature").verdict == "pass"


def test_simulation_agrees_with_quadrature_where_the_clip_matters():
    point = {"n": 14, "p": 5, "delta": 0.7, "prior": 0.3, "fraction": 0.5}
    run = asy.simulate(["mclachlan", "okamoto", "okamoto_ds"], replicates=50_000, rng=0, **point)
    for name in run.names:
        assert abs(run.mean(name).value - asy.exact(name, **point).value) < 4 * run.mean(name).error


def test_exact_refuses_a_clip_on_points_that_it_cannot_neglect():
    with pytest.raises(asy.UnsupportedError, match="use simulate"):
        asy.exact(asy.debias("apparent"), n=14, p=5, delta=0.7)


def test_debiasing_helps_under_the_logistic_model():
    better = asy.debias("posterior", model="logistic")
    run = asy.simulate(["posterior", better], n=200, p=3, delta=2, replicates=20_000, rng=0)
    assert run.conventions["model"] == "logistic"
    assert abs(run.bias(better).value) < abs(run.bias("posterior").value) / 10


def test_okamoto_is_the_expansion_of_the_actual_error_at_the_sample_distance():
    assert asy.bias("okamoto", order=1).coefficient(1) == asy.bias("plugin", order=1, target="bayes").coefficient(1)


@pytest.mark.parametrize("keywords", [{}, {"sampling": "mixed", "divisor": "mle"}])
def test_ubar_against_brute_force(keywords):
    n, rng, values = 12, np.random.default_rng(1), []
    while len(values) < 1500:
        n1 = rng.binomial(n, 0.5) if keywords else n // 2
        if not 2 <= n1 <= n - 2:
            continue
        first = np.arange(n) < n1
        x, margins = rng.standard_normal(n) + 2 * first, np.empty(n)
        for i in range(n):
            own, other = x[(first == first[i]) & (np.arange(n) != i)], x[first != first[i]]
            variance = (own.var() * len(own) + other.var() * len(other)) / (n - 1 if keywords else n - 3)
            margins[i] = (x[i] - (own.mean() + other.mean()) / 2) * (own.mean() - other.mean()) / variance
            margins[i] += math.log(len(own) / len(other)) if keywords else 0
        values.append(
            sum(k.mean() * special.ndtr(-margins[k].mean() / margins[k].std(ddof=1)) for k in (first, ~first))
        )
    found = asy.simulate("ubar", n=n, p=1, delta=2, replicates=20_000, rng=0, **keywords).mean()
    assert abs(found.value - np.mean(values)) < 4 * math.hypot(found.error, np.std(values) / len(values) ** 0.5)


def test_what_does_not_apply_is_refused():
    with pytest.raises(asy.UnsupportedError, match="use simulate"):
        asy.bias("ubar", model="quadratic")
    with pytest.raises(asy.UnsupportedError, match="lower order"):
        asy.bias("mclachlan", model="logistic")


def test_interpolation_is_accurate_and_falls_back_at_a_kink():
    x, y = np.random.default_rng(0).normal(size=(2, 3000))
    smooth, kinked = tabulated(lambda a, b: [np.exp(a - b**2)]), tabulated(lambda a: [abs(a - 0.3)])
    np.testing.assert_allclose(smooth(x, y)[0], np.exp(x - y**2), rtol=1e-11)
    np.testing.assert_allclose(kinked(x)[0], abs(x - 0.3), atol=1e-13)


def test_interpolation_is_content_with_the_rounding_of_its_function():
    sizes = []

    def cancelling(a):
        sizes.append(a.size)
        return [(1e6 + np.sin(a)) - 1e6]

    x = np.random.default_rng(0).uniform(1, 2, 5000)
    np.testing.assert_allclose(tabulated(cancelling)(x)[0], np.sin(x), rtol=0, atol=4 * np.spacing(1e6))
    assert sum(sizes) < 500


def test_integrals_at_one_log_odds_and_at_many_are_those_of_the_formula():
    integrals = tuple(x.func(D, L) for x in calls(asy.bias("posterior", order=1, sampling="mixed", prior="q").terms))
    table, direct = _table(integrals), for_numpy([D, L], integrals)
    distance = np.exp(np.random.default_rng(0).uniform(-5, 2, 600))
    for odds in (0.0, 0.04, -0.85, 3.0, np.resize([-0.6, 0.7], 600)):
        np.testing.assert_allclose(table(distance, odds), direct(distance, odds), rtol=1e-12, atol=1e-12)


def test_the_emitted_estimator_is_the_formula_with_its_clip():
    namespace = {}
    exec(asy.debias("plugin").code("python"), namespace)
    bias = asy.bias("plugin", order=1).coefficients(p=4, delta=2)[1]
    assert namespace["f"](np.array([2, 1e-3]), 50, 4) == pytest.approx([special.ndtr(-1) - bias / 50, 1])


@pytest.mark.parametrize(("estimator", "target"), [("plugin", "bayes"), ("apparent", "bayes"), ("D^2", "limit")])
def test_debiasing_against_a_constant(estimator, target):
    better = asy.debias(estimator, order=2, target=target)
    assert asy.bias(better, target=target).terms == (0, 0, 0)
    small, large = (asy.exact(better, target=target, n=n, p=4, delta=2).value for n in (200, 400))
    assert math.log2(small / large) == pytest.approx(3, abs=0.25)


def test_corrections_for_different_settings_are_not_mixed():
    both = [asy.debias("plugin", prior=0.3), asy.debias("apparent", prior=0.6)]
    with pytest.raises(asy.InputError, match="different values of prior"):
        asy.simulate(both, n=40, p=3, delta=2)


def test_a_correction_is_found_where_its_integrals_underflow():
    """Nearly separable samples give a logistic fit such distances."""
    estimator = asy.debias("posterior", model="logistic")
    simulated = compiled_average(estimator.function(estimator.problem).tag).formula
    found = simulated.function(np.array([1.0]), np.array([45.0]), 0.0, 30, 30, 2)
    assert found == pytest.approx([float(simulated.precise(1, 45, 0, 30, 30, 2))], rel=1e-6)
