"""Estimators on data, against refits by scikit-learn, published counts and changes that must not matter."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit, ndtr
from sklearn.datasets import load_breast_cancer, load_iris, load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression

from numeric.estimators import Average, Formula
from numeric.observed import Data, assess
from tests.numeric_layer.by_hand import COUNT, ESTIMATORS, SMALLER_POSTERIOR

MARGIN = Formula(function=lambda w, *_: w, uses=frozenset("w"))
ALL = ESTIMATORS | {
    "ubar": Average("ubar", MARGIN, "left_out", normal_tail=True),
    "left_posterior": Average("left_posterior", SMALLER_POSTERIOR, "left_out"),
    **{on: Average(on, COUNT, on, resamples=40) for on in ("holdout", "kfold", "bootstrap", "b632", "b632plus")},
}
UNSPLIT = [name for name, estimator in ALL.items() if estimator.on in ("training", "left_out", "new")]
MODELS = ["normal", "logistic", "quadratic", "mixture"]


def run(x, first, names=ALL, *, labelled=None, **keywords):
    labelled = np.ones(len(x), dtype=bool) if labelled is None else labelled
    columns = tuple(f"x{j + 1}" for j in range(x.shape[1]))
    x = np.array(x, dtype=float)
    x.flags.writeable = False
    data = Data(x=x, first=first & labelled, labelled=labelled, columns=columns, classes=("A", "B"))
    keywords = {"model": "normal", "prior": None, "divisor": "unbiased", "population": None} | keywords
    return assess(data, [ALL.get(name, name) for name in names], rng=np.random.default_rng(0), **keywords)


def sample(seed=0, n=80, p=3, delta=1.5):
    first = np.arange(n) % 5 < 2
    return np.random.default_rng(seed).standard_normal((n, p)) + delta * np.outer(first, np.eye(p)[0]), first


def assert_same(found, expected, tolerance):
    for name, value in expected.values.items():
        other = found.values[name]
        if isinstance(value, str):
            assert other == value
        else:
            assert other == pytest.approx(value, abs=tolerance), name
    assert found.distance == (expected.distance and pytest.approx(expected.distance, rel=tolerance))


def real_data(name, model):
    """Two classes. The logistic fit exists only on some of the columns."""
    x, y = (load_breast_cancer if name == "cancer" else load_wine)(return_X_y=True)
    x, y = (x[::2], y[::2]) if name == "cancer" else (x[y > 0], y[y > 0])
    return x[:, : (8 if name == "cancer" else 5) if model == "logistic" else None], y == 1


def reference_scores(model, x, first, points, prior):
    x, points = ((part - x.mean(0)) / x.std(0) for part in (x, points))
    fitted = np.log(first.sum() / (~first).sum())
    odds = fitted if prior is None else np.log(prior / (1 - prior))
    if model == "logistic":
        rule = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12).fit(x, first)
        return rule.decision_function(points) - fitted + odds
    if model == "normal":
        # The least-squares solver divides the pooled scatter by n.
        rule = LinearDiscriminantAnalysis(solver="lsqr").fit(x, first)
        return (rule.decision_function(points) - fitted) * (len(x) - 2) / len(x) + odds
    rule = QuadraticDiscriminantAnalysis(tol=1e-14).fit(x, first)
    for k, rows in enumerate((~first, first)):
        rule.scalings_[k] *= x[rows].var(0, ddof=1).sum() / rule.scalings_[k].sum()
    return rule.decision_function(points) - fitted + odds


@pytest.mark.parametrize("prior", [None, 0.3])
@pytest.mark.parametrize("model", MODELS[:3])
@pytest.mark.parametrize("name", ["cancer", "wine"])
def test_agrees_with_refits_by_scikit_learn(name, model, prior):
    x, first = real_data(name, model)
    sign, rows = np.where(first, 1, -1), np.arange(len(x))
    inside = sign * reference_scores(model, x, first, x, prior)
    outside = sign * [reference_scores(model, x[rows != i], first[rows != i], x[[i]], prior)[0] for i in rows]
    weight = first.mean() if prior is None else prior

    def weighted(values, summary=np.mean):
        return weight * summary(values[first]) + (1 - weight) * summary(values[~first])

    expected = {
        "apparent": weighted(inside < 0),
        "leave_one_out": weighted(outside < 0),
        "posterior": weighted(expit(-abs(inside))),
        "left_posterior": weighted(expit(-abs(outside))),
        "ubar": weighted(outside, lambda w: ndtr(-w.mean() / w.std(ddof=1))),
    }
    found = run(x, first, expected, model=model, prior=prior).values
    assert found == pytest.approx(expected, abs=1e-7)


def test_iris():
    x, y = load_iris(return_X_y=True)
    found = run(x[50:], y[50:] == 1)
    assert found.distance**2 == pytest.approx(14.2189, abs=5e-5)
    for name in ("apparent", "leave_one_out"):
        assert found.values[name] == pytest.approx(0.03)


@pytest.mark.parametrize("model", MODELS)
def test_the_scale_and_origin_of_correlated_columns_do_not_matter(model):
    x, first = real_data("cancer", model)
    labelled = np.arange(len(x)) % 7 > 0
    names = [name for name in ALL if model != "mixture" or name != "left_posterior"]
    expected = run(x, first, names, labelled=labelled, model=model)
    assert expected.values["posterior"] > 0
    # A shift by 1e6 rounds the stored numbers by 1e-10, which is 1e-7 of the smallest column's spread.
    for moved in (x * 1e8, x * 1e-8, x * np.resize([1e8, 1e-8], x.shape[1]), x + 1e6):
        assert_same(run(moved, first, names, labelled=labelled, model=model), expected, 1e-6)


@pytest.mark.parametrize("model", MODELS)
@settings(derandomize=True, deadline=None, max_examples=8)
@given(seed=st.integers(0, 10**6), labels=st.sampled_from([0.3, 0.8, 1.0]), prior=st.sampled_from([None, 0.2]))
def test_affine_maps_and_the_order_of_the_classes_do_not_matter(model, seed, labels, prior):
    (x, first), rng = sample(seed, delta=2), np.random.default_rng(seed + 1)
    prior = None if model == "mixture" else prior
    keywords = {"model": model, "labelled": np.arange(len(x)) < labels * len(x)}
    moved = x @ rng.standard_normal((3, 3)) + 100 * rng.standard_normal(3)
    assert_same(run(moved, first, prior=prior, **keywords), run(x, first, prior=prior, **keywords), 1e-6)
    swapped = run(x, ~first, UNSPLIT, prior=prior and 1 - prior, **keywords)
    assert_same(swapped, found := run(x, first, UNSPLIT, prior=prior, **keywords), 1e-6)
    assert swapped.share == pytest.approx(1 - found.share)
