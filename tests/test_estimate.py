"""Estimates on data, through the public call."""

import math
import pickle

import numpy as np
import pytest
from scipy.special import expit, ndtr
from sklearn.datasets import load_iris

import asymptotics as asy

IRIS = load_iris()
X, Y = IRIS.data[50:], IRIS.target_names[IRIS.target[50:]]


def sample(n, delta, *, p=3, seed=0):
    rng, first = np.random.default_rng(seed), np.arange(n) % 5 < 2
    x = rng.standard_normal((n, p))
    x[first, 0] += delta
    return x, np.where(first, "a", "b").astype(object)


@pytest.fixture(scope="module")
def iris():
    return asy.estimate(X, Y)


def test_iris(iris):
    assert iris.distance**2 == pytest.approx(14.2189, abs=5e-5)
    assert (iris["apparent"].value, iris["leave_one_out"].value) == pytest.approx((0.03, 0.03))
    assert iris["plugin"].value == pytest.approx(ndtr(-iris.distance / 2))
    assert "0.5 for versicolor" in iris.conventions["prior"]
    assert all(0 <= row.value <= 1 for row in iris.values() if row.reason is None)


def test_the_lead_does_not_rest_on_the_model(iris):
    assert not iris.lead.rests_on_model
    assert [iris[name].rests_on_model for name in ("kfold", "posterior", "ubar", "mclachlan")] == [False, *[True] * 3]
    assert str(iris).startswith(f"error rate: {iris.lead.name}")
    assert pickle.loads(pickle.dumps(iris)).to_dict() == iris.to_dict()


def test_the_bias_and_the_correction_are_those_that_are_derived(iris):
    series = asy.bias("posterior", sampling="mixed")
    _, c1, c2 = series.coefficients(p=4, delta=iris.corrected_distance)
    assert iris["posterior"].bias == pytest.approx(c1 / 100 + c2 / 100**2)
    c1 = series.coefficients(p=4, delta=iris.distance)[1]
    assert iris["posterior_corrected"].value == pytest.approx(iris["posterior"].value - c1 / 100)


def test_a_given_prior_moves_the_cut_off_and_names_its_class():
    table = asy.estimate(X, Y, estimators=["plugin", "Phi(-w/D)"], prior=0.2, classes=["virginica", "versicolor"])
    d, odds = table.distance, math.log(0.2 / 0.8)
    assert table["plugin"].value == pytest.approx(0.2 * ndtr(-d / 2 - odds / d) + 0.8 * ndtr(-d / 2 + odds / d))
    assert (table.conventions["prior"], table.conventions["sampling"]) == ("0.2 for virginica (given)", "separate")
    assert table["Phi(-w/D)"].rests_on_model


def test_unlabelled_rows_are_the_additional_points():
    x, y = sample(300, 2)
    y[100:] = None
    a, b = x[:100][y[:100] == "a"], x[:100][y[:100] == "b"]
    slope = np.linalg.solve((39 * np.cov(a.T) + 59 * np.cov(b.T)) / 98, a.mean(0) - b.mean(0))
    scores = (x[100:] - (a.mean(0) + b.mean(0)) / 2) @ slope + math.log(40 / 60)
    table = asy.estimate(x, y, estimators=["posterior_additional", "apparent"])
    assert table["posterior_additional"].value == pytest.approx(expit(-abs(scores)).mean())
    assert table["apparent"].value == asy.estimate(x[:100], y[:100], estimators="apparent")["apparent"].value


def test_with_no_labels_the_mixture_is_fitted():
    table = asy.estimate(sample(1500, 3)[0])
    assert table.conventions["model"] == "mixture"
    assert table["apparent"].value is None
    assert abs(table["posterior_corrected"].value - 0.065) < 3 * table["posterior"].error


@pytest.mark.parametrize("model", ["normal", "logistic", "mixture", "quadratic"])
def test_units_do_not_matter(model):
    x, y = sample(120, 2.5)
    names = ["posterior", "b632plus", "leave_one_out", "kfold"]
    plain, moved = (asy.estimate(z, y, model=model, estimators=names) for z in (x, x * [1e8, 1e-8, 1] + [0, 0, 1e6]))
    assert [moved[name].value for name in names] == pytest.approx([plain[name].value for name in names], abs=1e-7)


def test_what_does_not_apply_gives_its_reason():
    x, y = sample(40, 0)
    x[y == "a"] += x[y == "b"].mean(0) - x[y == "a"].mean(0) + 0.01
    near_zero = asy.estimate(x, y, estimators=["mclachlan", "okamoto", "posterior_corrected", "plugin"])
    assert [name for name, row in near_zero.items() if row.value is not None] == ["plugin"]
    exact = asy.exact("plugin", target="actual", n=40, p=3, delta=0, prior=0.4, sampling="mixed")
    assert (near_zero.corrected_distance, near_zero["plugin"].bias) == (0, pytest.approx(exact.value, abs=0.002))


def test_slow_estimators_are_left_out_with_a_line_that_says_so():
    table = asy.estimate(*sample(60_000, 2, p=20), model="quadratic")
    assert "b632plus" not in table
    assert table.lead.name == "leave_one_out"
    assert any("slow" in note and "b632plus" in note for note in table.notes)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"estimators": "actual"}, "not actual"),
        ({"estimators": [asy.formula("Phi(-w/D)", on=on) for on in ("training", "left_out")]}, "one name"),
        ({"estimators": "plugin", "on": "left_out"}, "points fixed"),
        ({"estimators": [asy.debias("plugin", prior=0.3), asy.debias("apparent", prior=0.6)]}, "values of prior"),
        ({"sampling": "mixed"}, "takes yours as they are"),
        ({"prior": "q"}, "must be a number"),
        ({"model": "mixture", "prior": 0.3}, "drop prior"),
    ],
)
def test_refusals(keywords, message):
    with pytest.raises(asy.InputError, match=message):
        asy.estimate(X, Y, **keywords)


def test_a_debiased_estimator_brings_its_settings():
    table = asy.estimate(X, Y, estimators=["D", asy.debias("plugin", prior=0.4)])
    assert table["debias(plugin, order=1)"].value > 0
    assert table.conventions["sampling"] == "separate"
