"""The linear discriminant's fitter against small worked cases and brute-force refits."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from numeric.fitters.normal import SINGULAR, fit_normal
from tests.numeric_layer.by_hand import fitted

LINE = np.array([[3.0], [5.0], [7.0], [0.0], [2.0]])
LINE_FIRST = np.arange(5) < 3


def sample(seed, n1, n2, p):
    generator = np.random.default_rng(seed)
    first = generator.permutation(np.arange(n1 + n2) < n1)
    return generator.standard_normal((n1 + n2, p)) + first[:, None], first


@pytest.mark.parametrize(("divisor", "slope"), [("unbiased", 1.2), ("mle", 2.0)])
@pytest.mark.parametrize(("given_odds", "odds"), [(0.0, 0.0), (-1.0, -1.0), (None, np.log(3 / 2))])
def test_the_divisor_sets_the_slope_and_priors_move_only_the_intercept(divisor, slope, given_odds, odds):
    rule = fit_normal(LINE, LINE_FIRST, divisor=divisor, log_odds=given_odds)
    assert rule.slope == pytest.approx([slope])
    assert rule.intercept == pytest.approx(odds - 3 * slope)
    assert rule.distance**2 == pytest.approx(4 * slope)
    scores = fitted("normal", LINE, LINE_FIRST, given_odds, divisor=divisor).training().scores
    assert scores[0, 0] == pytest.approx(odds + slope * (LINE[:, 0] - 3))


@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    shape=st.tuples(st.integers(0, 99), st.integers(2, 8), st.integers(6, 9), st.integers(1, 4)),
    divisor=st.sampled_from(["unbiased", "mle"]),
    log_odds=st.sampled_from([None, -0.7]),
)
def test_leave_one_out_equals_refitting(shape, divisor, log_odds):
    x, first = sample(*shape)
    left_out, pending = fitted("normal", x, first, log_odds, divisor=divisor).updates()
    assert not pending.any()
    sign = np.where(first, 1, -1)
    for i in range(len(x)):
        rest, own = np.delete(x, i, 0), np.delete(first, i) == first[i]
        near, far = rest[own].mean(0), rest[~own].mean(0)
        residuals = rest - np.where(own[:, None], near, far)
        slope = np.linalg.solve(residuals.T @ residuals / (len(rest) - 2 * (divisor == "unbiased")), near - far)
        odds = np.log(own.sum() / (~own).sum()) if log_odds is None else log_odds * (1 if first[i] else -1)
        assert sign[i] * left_out.scores[0, 0, i] == pytest.approx(slope @ (x[i] - (near + far) / 2) + odds, rel=1e-8)
        assert left_out.distance[0, 0, i] ** 2 == pytest.approx(slope @ (near - far), rel=1e-8)
        assert sign[i] * left_out.log_odds[0, 0, i] == pytest.approx(odds)


def test_a_batch_is_fitted_like_its_members():
    samples = [sample(seed, 4 + seed, 9 - seed, 3) for seed in range(3)]
    batch = fitted("normal", *map(np.array, zip(*samples, strict=True)))
    for i, one in enumerate(samples):
        assert batch.left_out().scores[i] == pytest.approx(fitted("normal", *one).left_out().scores[0])


def test_margins_do_not_depend_on_units_or_origin():
    x, first = sample(0, 10, 12, 3)
    moved = fitted("normal", x * [1e8, 1, 1e-8] + [0, 1e6, 0], first)
    assert moved.training().scores == pytest.approx(fitted("normal", x, first).training().scores, abs=1e-8)


def test_a_singular_covariance_is_marked():
    x = np.array([[0, 0], [1, 0], [2, 0], [0, 1], [1, 1], [2, 1]], dtype=float)
    assert fit_normal(x, np.arange(6) < 3).failures[SINGULAR]
    x[0, 1] = 0.5
    fitter = fitted("normal", x, np.arange(6) < 3)
    assert not fitter.rules.failures[SINGULAR].any()
    assert fitter.updates()[1].tolist() == [[True] + [False] * 5]
    assert fitter.left_out().failures[SINGULAR].all()
