"""Swapping the classes, and affine maps of the data, change no margin and no error rate."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from numeric.fitters.logistic import fit_logistic
from numeric.quadrature import exact_mean
from numeric.setting import Setting
from tests.numeric_layer.by_hand import ESTIMATORS, fitted, simulate

SEEDS = st.integers(0, 10**6)


def sample(generator, p):
    first = generator.permutation(80) < generator.integers(25, 55)
    return generator.standard_normal((80, p)) + first[:, None] / np.sqrt(p), first


def moved(generator, x):
    """A rotation, a stretch by up to 100 either way, another rotation and a shift."""
    p = x.shape[1]
    before, after = np.linalg.qr(generator.standard_normal((2, p, p))).Q
    return x @ before * 10 ** generator.uniform(-2, 2, p) @ after + 100 * generator.standard_normal(p)


def swapped(setting):
    population = setting.population and 3 - setting.population
    return replace(setting, prior=1 - setting.prior, fraction=1 - setting.fraction, population=population)


@pytest.mark.parametrize("model", ["normal", "quadratic"])
@settings(derandomize=True, deadline=None, max_examples=25)
@given(seed=SEEDS, p=st.integers(1, 5), odds=st.none() | st.floats(-2, 2))
def test_margins_of_the_discriminants(model, seed, p, odds):
    def margins(x, first, log_odds):
        fitter = fitted(model, x, first, log_odds)
        return fitter.sign * np.r_[fitter.training().scores, fitter.left_out().scores]

    x, first = sample(generator := np.random.default_rng(seed), p)
    same = pytest.approx(margins(x, first, odds), abs=1e-8)
    assert margins(moved(generator, x), first, odds) == same
    assert margins(x, ~first, odds and -odds) == same


@settings(derandomize=True, deadline=None, max_examples=25)
@given(seed=SEEDS, p=st.integers(1, 5))
def test_margins_and_distance_of_the_logistic_rule(seed, p):
    def margins(x, first):
        rule = fit_logistic(x[None], first[None])
        assert not np.any(list(rule.failures.values()))
        return np.r_[np.where(first, 1, -1) * (rule.intercept + x @ rule.slope[0]), rule.distance]

    x, first = sample(generator := np.random.default_rng(seed), p)
    same = pytest.approx(margins(x, first), abs=1e-7)  # ten times the error that the fitter states
    assert margins(moved(generator, x), first) == same
    assert margins(x, ~first) == same


@pytest.mark.parametrize("name", ["actual", "apparent", "leave_one_out", "plugin"])
@settings(derandomize=True, deadline=None, max_examples=6)
@given(
    p=st.integers(1, 6),
    delta=st.floats(0.5, 4),
    prior=st.floats(0.1, 0.9),
    tenths=st.integers(2, 8),
    population=st.sampled_from([None, 1, 2]),
)
def test_exact_means_with_the_classes_swapped(name, p, delta, prior, tenths, population):
    setting = Setting(p=p, delta=delta, prior=prior, fraction=Fraction(tenths, 10), population=population)
    one, other = (exact_mean(ESTIMATORS[name], each, 40) for each in (setting, swapped(setting)))
    assert abs(one.value - other.value) <= one.error + other.error


@pytest.mark.parametrize("population", [None, 1])
@pytest.mark.parametrize("sampling", ["separate", "mixed"])
@pytest.mark.parametrize("model", ["normal", "logistic", "quadratic"])
def test_simulated_means_with_the_classes_swapped(model, sampling, population):
    setting = Setting(
        p=2, delta=1.5, prior=0.3, fraction=Fraction(3, 10), sampling=sampling, model=model, population=population
    )
    estimators = [ESTIMATORS[name] for name in ("actual", "apparent", "posterior")]
    runs = [
        simulate(estimators, each, 60, replicates=2000, rng=seed, workers=1)
        for seed, each in enumerate((setting, swapped(setting)))
    ]
    for estimator in estimators:
        one, other = (run.mean(estimator.name) for run in runs)
        assert abs(one.value - other.value) <= 4 * np.hypot(one.error, other.error) < 0.1 * one.value
