"""The default fitter of a linear rule, against the compiled fitters and a general minimiser."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.special import expit, logit

from numeric.errors import UnsupportedError
from numeric.fitters.linear import SEPARABLE
from numeric.fitters.normal import SINGULAR, fit_normal
from numeric.setting import RuleEquations, Setting
from numeric.simulation.linear.sampler import linear_sampler
from tests.numeric_layer.by_hand import ESTIMATORS, fitted
from tests.numeric_layer.test_observed import assert_same, run, sample

LOGISTIC = RuleEquations(rows=lambda w, y: [y - expit(w), -expit(w) * expit(-w)])


def exponential_rows(w, y):
    loss = np.exp((0.5 - y) * w)
    return [(2 * y - 1) * loss, -loss / 2]


def discriminant_rows(w, y, s, q):
    """Least squares, scaled so that it is the discriminant with the divisor n. s is the share, and q is D²."""
    v, centred = s * (1 - s), w - logit(s)
    equations = [centred - (y - 0.5) * q - (y - s) / v, y - s, (2 * y - 1) * centred - q / 2]
    return [*equations, 1, (y - s) * (1 - 2 * s) / v**2, 0.5 - y, 0, -1, 0, 2 * y - 1, (1 - 2 * y) / v, -0.5]


EXPONENTIAL = RuleEquations(rows=exponential_rows)
DISCRIMINANT = RuleEquations(rows=discriminant_rows, limits=lambda delta, share: (share, delta**2))


def batch(count, n, p, delta=2.0, seed=0):
    first = np.tile(np.arange(n) % 5 < 2, (count, 1))
    return np.random.default_rng(seed).standard_normal((count, n, p)) + delta * first[..., None] * np.eye(p)[0], first


def failed(fitter):
    return np.any(list(fitter.rules.failures.values()), axis=0)


@pytest.mark.parametrize(("count", "n", "p", "delta"), [(3000, 20, 3, 2), (1000, 60, 2, 4), (5, 900, 60, 1)])
def test_the_logistic_equations_give_the_compiled_fit_and_its_separable_samples(count, n, p, delta):
    x, first = batch(count, n, p, delta)
    ours, compiled = fitted("own", x, first, equations=LOGISTIC), fitted("logistic", x, first)
    assert (failed(ours) == failed(compiled)).all()
    assert (ours.rules.failures[SEPARABLE] == failed(compiled)).all()
    assert failed(ours).any() == (p < 60)
    np.testing.assert_allclose(ours.training().scores, compiled.training().scores, rtol=1e-6, atol=1e-6)
    np.testing.assert_allclose(ours.rules.distance, compiled.rules.distance, rtol=1e-6)


@pytest.mark.parametrize("log_odds", [None, 0.7])
def test_weights_give_the_compiled_refits(log_odds):
    x, first = batch(6, 30, 2)
    weights = np.random.default_rng(1).poisson(1.2, (6, 40, 30))
    ours, compiled = (fitted(m, x, first, log_odds, equations=LOGISTIC).refit(weights) for m in ("own", "logistic"))
    assert (ours.failed == compiled.failed).all()
    assert 0 < ours.failed.mean() < 0.6
    np.testing.assert_allclose(ours.scores, compiled.scores, rtol=1e-6, atol=1e-6)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(seed=st.integers(0, 10**6), power=st.sampled_from([1, 3, 5]), unit=st.integers(-8, 8))
def test_the_exponential_loss_is_minimised_in_any_units_and_with_outliers(seed, power, unit):
    x, first = sample(seed, n=60)
    x = x**power
    rows = np.insert(x / x.std(0), 0, 1, axis=1) * np.where(first, 1, -1)[:, None]
    best = minimize(lambda b: np.exp(-rows @ b / 2).mean(), np.zeros(4), tol=1e-10)
    fitter = fitted("own", x * 10.0**unit + 10.0 ** (unit + 3), first, equations=EXPONENTIAL)
    loss = np.exp(-fitter.sign * fitter.training().scores / 2)[0, 0]
    assert not failed(fitter)
    assert loss.mean() <= best.fun + 1e-12
    assert np.abs(loss @ rows).max() < 1e-6


def test_points_far_on_their_own_side_do_not_stop_the_fit():
    x, first = batch(50, 70, 2, delta=1)
    x[:, [0, 3], 0] += [1e6, -1e6]
    ours, compiled = fitted("own", x, first, equations=LOGISTIC), fitted("logistic", x, first)
    assert not failed(ours).any()
    np.testing.assert_allclose(ours.rules.slope, compiled.rules.slope, rtol=1e-5, atol=1e-6)


def test_a_loss_that_is_not_convex_is_taken_to_a_minimum():
    def rows(w, y):
        damped = (y - expit(w)) / (1 + w * w)
        return [damped, -(expit(w) * expit(-w) + 2 * w * damped) / (1 + w * w)]

    x, first = batch(300, 100, 3)
    fitter = fitted("own", x, first, equations=RuleEquations(rows=rows))
    z, kept = np.insert(x, 0, 1, axis=2), ~failed(fitter)
    residual, slope = rows(fitter.training().scores, first[:, None])
    assert kept.mean() > 0.95
    assert np.abs(residual @ z)[kept].max() < 1e-7
    assert np.linalg.eigvalsh(z.mT * slope @ z)[kept].max() < 0


def test_further_scalars_are_solved_for_and_a_root_may_separate_the_classes():
    x, first = batch(200, 12, 3, delta=4)
    fitter, expected = fitted("own", x, first, equations=DISCRIMINANT), fit_normal(x, first, divisor="mle")
    assert not failed(fitter).any()
    np.testing.assert_allclose(fitter.training().scores[:, 0], expected.scores(x), rtol=1e-7, atol=1e-7)


@pytest.mark.parametrize("equations", [LOGISTIC, EXPONENTIAL])
def test_quasi_separation_and_dependent_columns_are_failures(equations):
    x, first = batch(41, 50, 3, delta=1)
    x[:, :, 2] = (np.arange(50) == 0) * 1.0
    x[40, :, 2] = x[40, :, 0]
    fitter = fitted("own", x, first, equations=equations)
    assert failed(fitter).all()
    assert fitter.rules.failures[SINGULAR].tolist() == [False] * 40 + [True]


def test_a_simulation_gives_the_compiled_fitters_numbers():
    estimators = [ESTIMATORS[name] for name in ("actual", "posterior", "leave_one_out")]
    samplers = (
        linear_sampler(estimators, Setting(p=2, delta=2, model=model, equations=LOGISTIC), 20, degree=0, replicates=50)
        for model in ("own", "logistic")
    )
    ours, compiled = (sampler.draw(np.random.default_rng(0), 50) for sampler in samplers)
    lost = np.any(list(compiled.failures.values()), axis=0)
    assert 0 < lost.mean() < 0.7
    assert (np.any(list(ours.failures.values()), axis=0) == lost).all()
    np.testing.assert_allclose(ours.values[:, ~lost], compiled.values[:, ~lost], atol=1e-7)


def test_estimates_on_data_are_the_compiled_fitters():
    names = ["apparent", "leave_one_out", "ubar", "posterior", "kfold", "b632plus"]
    found = run(*sample(), names, prior=0.3, model="own", equations=LOGISTIC)
    assert_same(found, run(*sample(), names, prior=0.3, model="logistic"), 1e-7)
    assert run(*sample(delta=9), ["apparent"], model="own", equations=LOGISTIC).values == {"apparent": SEPARABLE}


def test_a_rule_needs_a_fitter_or_equations():
    with pytest.raises(UnsupportedError, match="fitter or its equations"):
        fitted("own", *sample())
