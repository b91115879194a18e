"""The mixture fitter, against the plain likelihood, plain EM and scikit-learn."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from scipy.stats import multivariate_normal, ortho_group

from numeric.errors import InputError
from numeric.fitters.mixture import fit_mixture
from numeric.fitters.normal import fit_normal
from tests.benchmarks.mixture import draw, gaussian_mixture, labelled_fit


def causes(fit, sample=0):
    return [cause for cause, failed in fit.failures.items() if failed[sample]]


def summary(fit, sample=0):
    assert not causes(fit, sample)
    return np.r_[fit.intercept[sample], fit.slope[sample], fit.distance[sample], fit.log_odds[sample]]


def rule(priors, means, covariance):
    slope = np.linalg.solve(covariance, means[0] - means[1])
    odds = np.log(priors[0] / priors[1])
    return np.r_[odds - slope @ means.mean(0), slope, np.sqrt(slope @ (means[0] - means[1])), odds]


def bfgs(x, first, seen):
    """Maximise the likelihood as it is written, over the log odds, both means and a Cholesky factor."""
    p = x.shape[1]
    lower = np.tril_indices(p)

    def unpack(values):
        root = np.zeros((p, p))
        root[lower] = values[1 + 2 * p :]
        return expit([values[0], -values[0]]), values[1 : 1 + 2 * p].reshape(2, p), root @ root.T

    def loss(values):
        _, means, covariance = unpack(values)
        one = log_expit(values[0]) + multivariate_normal.logpdf(x, means[0], covariance)
        two = log_expit(-values[0]) + multivariate_normal.logpdf(x, means[1], covariance)
        return -np.where(seen, np.where(first, one, two), np.logaddexp(one, two)).mean()

    priors, means, covariance = labelled_fit(x, first)
    start = np.r_[np.log(priors[0] / priors[1]), means.ravel(), np.linalg.cholesky(covariance)[lower]]
    best = minimize(loss, start, method="BFGS", jac="3-point", options={"gtol": 1e-9})
    return rule(*unpack(best.x)), -len(x) * best.fun


def em(x, first, steps):
    tau = first.astype(float)
    for _ in range(steps):
        fitted = rule(*labelled_fit(x, tau))
        before, tau = tau, expit(fitted[0] + x @ fitted[1:-2])
        if abs(tau - before).max() < 1e-14:
            break
    return fitted


@pytest.mark.parametrize(("p", "share"), [(1, 0), (2, 0), (2, 0.2), (3, 0.7)])
def test_overlapping_components_reach_the_maximum_of_the_plain_likelihood(p, share):
    rng = np.random.default_rng(p)
    first, seen = np.arange(500) < 400, rng.random(500) < share
    x = rng.normal(size=(500, p)) + 2 * np.outer(first, np.eye(p)[0])
    fit = fit_mixture(x[None], first[None], seen[None])
    expected, height = bfgs(x, first, seen)
    assert_allclose(summary(fit), expected, atol=1e-5)
    assert fit.log_likelihood[0] == pytest.approx(height, abs=1e-8)
    if not share:
        early = gaussian_mixture(x, first, tol=1e-3).fit(x)
        assert np.abs(rule(early.weights_, early.means_, early.covariances_) - expected).max() > 1e-2


@pytest.mark.parametrize(("n", "p", "delta"), [(200, 2, 2), (500, 4, 2), (1300, 6, 3)])
def test_agrees_with_scikit_learn(n, p, delta):
    x, first = draw(3, n, p, delta=delta)
    fit = fit_mixture(x, first)
    for sample, points in enumerate(x):
        other = gaussian_mixture(points, first[sample], tol=1e-14).fit(points)
        assert_allclose(summary(fit, sample), rule(other.weights_, other.means_, other.covariances_), atol=1e-4)
        assert fit.log_likelihood[sample] == pytest.approx(n * other.score(points), abs=1e-8)


def test_ends_where_em_ends():
    x, first = draw(25, 60, 2)
    fit = fit_mixture(x, first)
    for sample, points in enumerate(x):
        assert_allclose(summary(fit, sample), em(points, first[sample], 2000), atol=1e-7)


def test_every_fit_is_a_fixed_point_of_em():
    x, first = draw(500, 100, 3, delta=1.5)
    fit = fit_mixture(x, first)
    for sample, points in enumerate(x):
        tau = expit(fit.intercept[sample] + points @ fit.slope[sample])
        assert_allclose(summary(fit, sample), rule(*labelled_fit(points, tau)), atol=1e-9)


@pytest.mark.parametrize(("delta", "labelled"), [(0, True), (2, True), (30, False), (1000, False), (30_000, False)])
def test_known_or_obvious_labels_give_the_linear_discriminant(delta, labelled):
    x, first = draw(20, 50, 3, delta=delta)
    fit = fit_mixture(x, first, np.full_like(first, labelled))
    expected = fit_normal(x, first, divisor="mle")
    for name in ("intercept", "slope", "distance", "log_odds"):
        assert_allclose(getattr(fit, name), getattr(expected, name), rtol=1e-9 + 1e-14 * delta**2, atol=1e-9)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(seed=st.integers(0, 10**6), p=st.integers(2, 5), share=st.sampled_from([0, 0.3]), power=st.integers(0, 8))
def test_affine_maps_and_swapped_classes_change_nothing_else(seed, p, share, power):
    rng = np.random.default_rng(seed)
    x, first = draw(1, 150, p, delta=3, seed=seed + 1)
    seen = rng.random(first.shape) < share
    scales = 10 ** rng.uniform(-power, power, p)
    matrix = ortho_group.rvs(p, random_state=rng) * scales
    moved = x @ matrix + 1e6 * scales
    fit, other = fit_mixture(x, first, seen), fit_mixture(moved, ~first, seen)
    assert_allclose(summary(fit)[-2:], summary(other)[-2:] * [1, -1], atol=1e-6)
    assert_allclose(fit.intercept + x[0] @ fit.slope[0], -other.intercept - moved[0] @ other.slope[0], atol=1e-6)
    assert fit.log_likelihood[0] == pytest.approx(other.log_likelihood[0] + 150 * np.log(scales).sum(), abs=1e-6)


def test_failures_are_marked_by_cause_and_spare_the_other_samples():
    x, first = draw(6, 40, 2, delta=4)
    x[1, :, 1] = 7
    x[2, :, 1] = 3 * x[2, :, 0]
    x[3, :, 0] = first[3]
    first[3, 0] ^= True
    first[4] = True
    x[5, 20:], first[5] = x[5, :20], np.arange(40) < 20
    fit = fit_mixture(x, first)
    expected = [[], *[["singular covariance"]] * 3, ["vanishing component"], ["merged components"]]
    assert [causes(fit, sample) for sample in range(6)] == expected
    assert np.isfinite(np.c_[fit.intercept, fit.slope, fit.distance, fit.log_odds, fit.log_likelihood]).all()
    assert_allclose(summary(fit), summary(fit_mixture(x[:1], first[:1])), rtol=1e-12)


def test_a_saddle_is_not_returned():
    """EM keeps the mirror symmetry of this start, and so stops where the second slope is zero."""
    x, first = draw(1, 100, 2, delta=3)
    x[..., 1] = np.exp(-((x[..., 0] - 1.5) ** 2))
    x, first = np.concatenate([x, x * [1, -1]], axis=1), np.tile(first, 2)
    saddle = em(x[0], first[0], 15)
    assert abs(saddle[2]) < 1e-6
    maximum = em(x[0], expit(saddle[0] + x[0] @ (saddle[1:3] + 1e-3)), 2000)
    assert abs(maximum[2]) > 1
    # Only rounding can break the symmetry, and it may do so either way.
    fit = fit_mixture(x, first)
    assert causes(fit) == ["not converged"] or np.allclose(np.abs(summary(fit)), np.abs(maximum), atol=1e-7)


def test_bad_input_is_refused():
    x, first = draw(2, 20, 2)
    with pytest.raises(InputError, match="shape"):
        fit_mixture(x, first[:, 1:])
    for value in (np.nan, np.inf):
        x[1, 3, 1] = value
        with pytest.raises(InputError, match="missing or infinite"):
            fit_mixture(x, first)
