"""The fitted rule that comes with the estimates, and fits to data with a wild value."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import multivariate_normal
from sklearn.linear_model import LogisticRegression

import asymptotics as asy

MODELS = ["normal", "quadratic", "logistic", "mixture", "least_squares", "nearest_mean"]


def sample(n=40, p=3, seed=0, gap=1.0):
    y = np.arange(n) % 5 < 2
    return np.random.default_rng(seed).normal(size=(n, p)) + gap * y[:, None], y


def fitted(X, y=None, **keywords):
    return asy.estimate(X, y, estimators="apparent", **keywords).rule


def polynomial(rule, X):
    x = dict(zip(rule.features, X.T, strict=True))
    squares = sum(value * x[a] * x[b] for (a, b), value in (rule.quadratic or {}).items())
    return rule.intercept + sum(value * x[name] for name, value in rule.coefficients.items()) + squares


def by_densities(X, y, points, model):
    """The log-odds of the class False."""
    parts = [X[~y], X[y]]
    own = [np.atleast_2d(np.cov(part.T)) for part in parts]
    pooled = sum((len(part) - 1) * s for part, s in zip(parts, own, strict=True)) / (len(X) - 2)
    logs = []
    for part, s in zip(parts, own if model == "quadratic" else [pooled] * 2, strict=True):
        unit = np.sqrt(s.diagonal())
        law = multivariate_normal(cov=s / np.outer(unit, unit))
        logs.append(np.log(len(part) / unit.prod()) + law.logpdf((points - part.mean(0)) / unit))
    return logs[0] - logs[1]


@pytest.mark.parametrize("model", MODELS)
@settings(max_examples=5, deadline=None, derandomize=True)
@given(seed=st.integers(0, 1000), p=st.integers(1, 3))
def test_the_coefficients_give_the_score_and_the_score_the_apparent_error(model, seed, p):
    X, y = sample(p=p, seed=seed)
    table = asy.estimate(X, y, model=model, estimators="apparent")
    rule = pickle.loads(pickle.dumps(table.rule))
    assert rule.score(X) == pytest.approx(polynomial(rule, X))
    assert np.mean(rule.predict(X) != y) == pytest.approx(table["apparent"].value)


@pytest.mark.parametrize("model", ["normal", "quadratic"])
def test_a_discriminants_score_is_the_log_ratio_of_densities(model):
    (X, y), new = sample(), sample(5, seed=1)[0]
    assert fitted(X, y, model=model).score(new) == pytest.approx(by_densities(X, y, new, model))


def test_logistic_coefficients_are_those_of_scikit_learn():
    X, y = sample()
    rule, theirs = (
        fitted(X, y, model="logistic"),
        LogisticRegression(C=1e12, tol=1e-12, solver="newton-cholesky").fit(X, ~y),
    )
    assert [rule.intercept, *rule.coefficients.values()] == pytest.approx([*theirs.intercept_, *theirs.coef_[0]])


def test_a_separating_rule_has_the_coefficients_of_its_plane():
    (X, y), new = sample(gap=8), sample(50, seed=1, gap=4)[0]
    rule = pickle.loads(pickle.dumps(fitted(X, y, model="logistic")))
    assert rule.score(new).tolist() == (np.inf * polynomial(rule, new)).tolist()
    assert "separable" in rule.words


@pytest.mark.parametrize(("model", "gap"), [*((model, 1) for model in MODELS), ("logistic", 8)])
def test_a_pickled_rule_holds_no_row(model, gap):
    X, y = sample(500, gap=gap)
    stored = pickle.dumps(fitted(X, y, model=model))
    assert len(stored) < 2000
    assert not any(value.tobytes() in stored for value in X.ravel())


@pytest.mark.parametrize("pair", [(0, 1), (-1.0, 1.0), ("no", "yes"), (False, True), (2, "b")])
def test_predictions_are_the_users_own_labels(pair):
    X, y = sample(gap=8)
    labels = [pair[k] for k in y.tolist()]
    rule = fitted(X, labels, classes=pair[::-1])
    assert [(type(label), label) for label in rule.predict(X).tolist()] == [(type(label), label) for label in labels]
    assert json.loads(json.dumps(rule.to_dict()))["classes"] == list(pair[::-1])


def test_new_rows_are_matched_by_name_or_else_by_position():
    X, y = sample()
    data = pd.DataFrame(X, columns=["a", "b", "c"]).assign(y=y)
    rule = fitted(data, label="y", features=["c", "a"])
    expected = polynomial(rule, X[:, [2, 0]])
    for new in (data, data[["a", "c"]], X[:, [2, 0]], X, X.tolist()):
        assert rule.score(new) == pytest.approx(expected)
    for new in (X, X[:, [2, 0]], data[["a", "b", "c"]]):
        assert fitted(X, y, features=[2, 0]).score(new) == pytest.approx(expected)
    with pytest.raises(asy.InputError, match="The rule takes 2 columns, 'c', 'a', and X has 1"):
        rule.predict([1.0, 2.0])
    with pytest.raises(asy.InputError, match="X lacks 'c', on which the rule was fitted"):
        rule.predict(data[["a", "b"]])


def test_one_new_row_has_its_factor_coded_as_in_the_fit():
    X, y = sample(p=1)
    rule = fitted({"size": X[:, 0], "colour": ["blue", "green", "red", "red"] * 10}, y)
    expected = rule.intercept + 2 * rule.coefficients["size"] + rule.coefficients["colour=red"]
    assert rule.score({"colour": ["red"], "size": [2]}) == pytest.approx([expected])


def test_there_is_no_rule_without_a_fit():
    assert fitted(*sample(), model=asy.linear_rule("never", "y - expit(w)", fitter=lambda x, y: None)) is None


@pytest.mark.parametrize("model", ["normal", "quadratic"])
@pytest.mark.parametrize("wild", [1e5, 999999, -1e12])
@pytest.mark.parametrize("row", [0, 11])
def test_leave_one_out_beside_a_wild_value_is_that_of_plain_refits(model, wild, row):
    x = np.array([1.2, 2.9, 2.1, 4.4, 3.3, 1.7, 3.1, 5.2, 4.1, 2.5, 6.3, 4.0])[:, None]
    x[row], y = wild, np.arange(12) >= 6
    scores = [by_densities(np.delete(x, i, 0), np.delete(y, i), x[[i]], model) for i in range(12)]
    found = asy.estimate(x, y, model=model, estimators="leave_one_out").lead
    assert (found.value, found.refits_at_limit) == (pytest.approx(np.mean((np.array(scores) < 0) != y)), 0)
    if (wild, row) == (999999, 11):
        assert found.value == pytest.approx({"normal": 11 / 12, "quadratic": 5 / 12}[model])


@pytest.mark.parametrize("model", ["normal", "quadratic", "logistic", "mixture"])
def test_a_row_that_drowns_the_others_is_named_as_the_cause(model):
    X, y = sample()
    X[7] = 999_999_999_999
    with pytest.raises(asy.InputError, match="has the value 999999999999, in a row so far from the others"):
        fitted(X, y, model=model)
    X[:, 1] = X[:, 0]
    with pytest.raises(asy.InputError, match="'x1' is a linear function of the column 'x0'"):
        fitted(X, y, model=model)
