"""The quadratic fitter, against scikit-learn, SciPy's densities and refits."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

from numeric.errors import InputError
from numeric.fitters.quadratic import SINGULAR, fit_quadratic
from tests.numeric_layer.by_hand import fitted


def sample(p, n=30, n1=12):
    generator = np.random.default_rng(p)
    first = generator.permutation(n) < n1
    x = generator.standard_normal((n, p))
    return np.where(first[:, None], x, 1 + x @ generator.standard_normal((p, p)) + 3 * x), first


def by_densities(x, first, at, log_odds):
    one, two = (multivariate_normal(x[own].mean(0), np.cov(x[own].T)).logpdf(at) for own in (first, ~first))
    return one - two + (np.log(first.sum() / (~first).sum()) if log_odds is None else log_odds)


def test_scores_agree_with_scikit_learn():
    # With equal classes, scaling the residuals turns either divisor of the covariance into the other.
    x, first = sample(4, n1=15)
    theirs = QuadraticDiscriminantAnalysis(store_covariance=True).fit(x, first)
    means = np.where(first[:, None], x[first].mean(0), x[~first].mean(0))
    factor = np.sqrt(theirs.covariance_[1][0, 0] / x[first, 0].var(ddof=1))
    assert min(abs(factor**2 - 1), abs(factor**2 - 14 / 15)) < 1e-12
    assert fit_quadratic(means + factor * (x - means), first).scores(x) == pytest.approx(theirs.decision_function(x))


@pytest.mark.parametrize("log_odds", [None, 0.7])
@pytest.mark.parametrize("p", [1, 2, 5])
def test_margins_and_left_out_margins_agree_with_refits(p, log_odds):
    x, first = sample(p)
    fitter = fitted("quadratic", x, first, log_odds)
    left_out, pending = fitter.updates()
    assert not pending.any()
    assert fitter.training().scores[0, 0] == pytest.approx(by_densities(x, first, x, log_odds))
    refits = [by_densities(np.delete(x, i, 0), np.delete(first, i), x[i], log_odds) for i in range(len(x))]
    assert left_out.scores[0, 0] == pytest.approx(refits)
    odds = np.where(first, np.log(11 / 18), np.log(12 / 17)) if log_odds is None else log_odds
    assert left_out.log_odds[0, 0] == pytest.approx(odds)


def test_the_scale_of_a_column_does_not_matter():
    x, first = sample(3)
    scaled = fitted("quadratic", x * [1e-100, 1, 1e100] + [0, 1e6, 0], first)
    assert scaled.left_out().scores == pytest.approx(fitted("quadratic", x, first).left_out().scores, abs=1e-6)


def test_singular_samples_are_marked_within_a_batch():
    x, first = sample(3)
    batch = np.array([x] * 4)
    batch[1, first, 2] = 0.1
    batch[2, ~first, 2] = x[~first, 0] - 3 * x[~first, 1]
    batch[3, first, 2] = np.arange(12) == 5
    fitter = fitted("quadratic", batch, np.array([first] * 4))
    assert fitter.rules.failures[SINGULAR].tolist() == [False, True, True, False]
    assert (fitter.left_out().failed[:, 0] | fitter.rules.failures[SINGULAR]).tolist() == [False, True, True, True]
    assert np.isfinite(fitter.left_out().scores).all()
    assert fit_quadratic(x, np.arange(30) < 3).failures[SINGULAR]
    with pytest.raises(InputError, match="in each class"):
        fit_quadratic(x[:7], first[:7])
