"""The logistic fitter: its values, and its verdict on whether a fit exists."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linprog
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from numeric.errors import InputError
from numeric.fitters.linear import NO_FIT, SEPARABLE, fit_each
from numeric.fitters.logistic import COLLINEAR, fit_logistic


def sample(n, p, seed=0, delta=2.0):
    rng = np.random.default_rng(seed)
    y = rng.random(n) < 0.4
    return rng.standard_normal((n, p)) + delta * np.outer(y, np.eye(p)[0]), y


def fit_one(x, y, **options):
    x = np.asarray(x, dtype=float).reshape(len(y), -1)
    fit = fit_logistic(x[None], np.asarray(y, dtype=bool)[None], **options)
    return fit, next((cause for cause, failed in fit.failures.items() if failed[0]), None)


@pytest.mark.parametrize(("n", "p"), [(30, 1), (100, 4), (513, 7), (5000, 50)])
def test_agrees_with_scikit_learn(n, p):
    x, y = sample(n, p)
    fit, cause = fit_one(x, y)
    other = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12).fit(x, y)
    assert cause is None
    assert np.r_[fit.intercept, fit.slope[0]] == pytest.approx(np.r_[other.intercept_, other.coef_[0]], abs=1e-7)
    scores = other.decision_function(x)
    within = scores[y].var() * y.sum() + scores[~y].var() * (~y).sum()
    assert fit.distance[0] == pytest.approx(np.sqrt(within / (n - 2)))
    assert fit.log_odds[0] == pytest.approx(np.log(y.sum() / (~y).sum()))


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.integers(-150, 150), min_size=3, max_size=3), st.floats(-1e7, 1e7), st.floats(-300, 300))
def test_scale_shift_and_start_change_nothing(powers, shift, start):
    x, y = sample(80, 3)
    scale = 10.0 ** np.array(powers)
    fit, cause = fit_one((x + shift) * scale, y, start=(start, start / scale))
    assert cause is None
    assert fit.slope * scale == pytest.approx(fit_one(x, y)[0].slope, abs=1e-6)


@pytest.mark.parametrize(
    ("x", "y", "cause"),
    [
        ([1, 2, 3, 4, 5, 6], [0, 0, 0, 1, 1, 1], SEPARABLE),
        ([1, 2, 3, 3, 4, 5], [0, 0, 0, 1, 1, 1], SEPARABLE),
        ([0.1, 0.2, 0.3, 0.3, 0.3, 7], [0, 0, 0, 1, 1, 1], SEPARABLE),
        ([1, 2, 3, 4], [1, 1, 1, 1], SEPARABLE),
        ([1, 2, 3 + 1e-8, 3, 4, 5], [0, 0, 0, 1, 1, 1], None),
        ([1, 2, 4, 3, 5, 1e12], [0, 0, 0, 1, 1, 1], None),
        ([1, 2, 4, 3, 5, -1e12], [0, 0, 0, 1, 1, 1], None),
        ([2, 2, 2, 2], [0, 1, 0, 1], COLLINEAR),
        ([[1, 2], [2, 4], [3, 6], [4, 8]], [0, 1, 0, 1], COLLINEAR),
    ],
)
def test_hard_cases(x, y, cause):
    fit, found = fit_one(x, y)
    assert found == cause
    assert np.isfinite([fit.intercept[0], fit.distance[0], fit.log_odds[0]]).all()


def test_a_rare_indicator_in_one_class_is_quasi_separation():
    x, y = sample(20_000, 4)
    x[:, 3] = 0
    x[np.flatnonzero(y)[:2], 3] = 1
    mixed = np.random.default_rng(1).standard_normal((4, 4))
    assert fit_one(x, y)[1] == fit_one(x @ mixed, y)[1] == SEPARABLE
    x[np.flatnonzero(~y)[0], 3] = 1
    assert fit_one(x, y)[1] is fit_one(x @ mixed, y)[1] is None


def test_nearly_collinear_columns_are_fitted():
    x, y = sample(200, 2)
    fit, cause = fit_one(x @ [[1, 1], [0, 1e-8]], y)
    assert cause is None
    assert fit.distance == pytest.approx(fit_one(x, y)[0].distance, rel=1e-6)


@pytest.mark.parametrize("grid", [False, True])
def test_a_fit_is_found_exactly_when_positive_weights_balance_the_points(grid):
    rng = np.random.default_rng(2)
    y = np.tile(np.arange(14) < 6, (250, 1))
    x = rng.standard_normal((250, 14, 3)) + y[..., None]
    x = np.round(x) if grid else x
    fit = fit_logistic(x, y)
    for i in range(len(x)):
        z = np.c_[np.ones(14), x[i]] * (2 * y[i] - 1)[:, None]
        exists = linprog(np.zeros(14), A_eq=z.T, b_eq=np.zeros(4), bounds=(1, None)).success
        assert fit.failures[SEPARABLE][i] != exists
        if exists:
            assert np.abs(expit(-z @ np.r_[fit.intercept[i], fit.slope[i]]) @ z).max() < 1e-6
    assert 50 < fit.failures[SEPARABLE].sum() < 200


def test_bad_points_are_refused():
    with pytest.raises(InputError, match="finite"):
        fit_one([1, 2, np.nan, 4], [0, 1, 0, 1])
    with pytest.raises(InputError, match="shape"):
        fit_logistic(np.ones((1, 4, 2)), np.ones((1, 5), dtype=bool))


def test_a_users_fitter_may_decline_but_not_misbehave():
    x, y = (array[None] for array in sample(20, 2))
    assert fit_each(lambda x, y: None, x, y).failures[NO_FIT].all()
    assert not fit_each(lambda x, y: ([0.5], [[1, 2]]), x, y).failures[NO_FIT].any()
    with pytest.raises(InputError, match="intercept, slope"):
        fit_each(lambda x, y: (0, 1), x, y)
    with pytest.raises(ZeroDivisionError):
        fit_each(lambda x, y: 1 / 0, x, y)
