"""Data on which some estimator has no value, unlabelled rows, and large data."""

import tracemalloc

import numpy as np
import pytest
from scipy.special import expit
from sklearn.mixture import GaussianMixture

from numeric.errors import InputError
from numeric.estimators import Average, Formula
from numeric.fitters import row_blocks
from numeric.fitters.normal import fit_normal
from numeric.observed import Data, assess
from tests.numeric_layer.test_observed import ALL, MODELS, assert_same, run, sample


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("shift", [0, 1e6, 1e9])
def test_dependent_columns_are_named(model, shift):
    x, first = sample(p=4)
    with pytest.raises(InputError, match="column 'x5' is constant; leave"):
        run(np.column_stack([x, np.full(len(x), 0.1)]) + shift, first, model=model)
    with pytest.raises(InputError, match="column 'x5' is a linear function of the columns 'x1' and 'x3'"):
        run(np.column_stack([x, x[:, 0] - 2 * x[:, 2]]) + shift, first, model=model)


@pytest.mark.parametrize("model", ["normal", "quadratic"])
def test_a_column_constant_within_classes_is_named(model):
    x = np.array([[0, 0], [1, 0], [2, 0], [0, 1], [1, 1], [2, 1]])
    with pytest.raises(InputError, match="'x2' is constant within"):
        run(x, np.arange(6) < 3, model=model)


@pytest.mark.parametrize("model", MODELS)
def test_too_few_rows_are_refused(model):
    with pytest.raises(InputError, match="too few"):
        run(*sample(n=10, p=9), model=model)


def test_reasons_stand_in_for_numbers():
    for prior in (None, 0.5):
        assert "too few points" in run(*sample(n=8), prior=prior).values["kfold"]
    assert run(*sample()).values["posterior_additional"] == "needs unlabelled rows"
    assert run(*sample(), model="quadratic").values["plugin"] == "the quadratic rule has no distance"
    pole = Average("pole", Formula(function=lambda w, D, *_: 1 / (D - D), uses=frozenset("D")), clipped=True)
    assert "not finite" in run(*sample(), [pole]).values["pole"]


def test_unlabelled_rows_are_the_new_points():
    x, first = sample()
    found, rule = run(x, first, labelled=np.arange(80) < 50).values, fit_normal(x[:50], first[:50])
    smaller = expit(-abs(rule.intercept + x[50:] @ rule.slope))
    assert found["posterior_additional"] == pytest.approx(smaller.mean())
    assert found["actual"] == "needs the class of each row"
    assert found["b632plus"] == run(x[:50], first[:50], ["b632plus"]).values["b632plus"]


def test_a_users_fitter_is_refitted():
    def fitter(x, y):
        rule = fit_normal(x, y)
        return rule.intercept, rule.slope

    names = ["apparent", "leave_one_out", "ubar", "posterior", "kfold", "b632plus"]
    found, expected = (run(*sample(), names, prior=0.3, **more) for more in ({"model": "own", "fitter": fitter}, {}))
    assert_same(found, expected, 1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_the_mixture_without_labels_finds_the_best_fit_of_em(seed):
    x, first = sample(seed, n=300, delta=3.5)
    names, hidden = ["posterior", "plugin", "apparent", "kfold"], np.zeros(300, dtype=bool)
    found = run(x, first, names, labelled=hidden, model="mixture")
    best = GaussianMixture(2, covariance_type="tied", tol=1e-13, reg_covar=0, max_iter=5000, random_state=0).fit(x)
    assert found.share == pytest.approx(best.weights_.max(), abs=1e-5)
    assert found.values["posterior"] == pytest.approx(best.predict_proba(x).min(1).mean(), abs=1e-5)
    assert found.values["apparent"] == found.values["kfold"] == "needs the class of each row"
    assert_same(run(x @ np.tri(3) * -1e8, first, names, labelled=hidden, model="mixture"), found, 1e-7)


def test_starts_that_disagree_are_reported():
    x, first = sample(n=60, p=4, delta=0)
    assert "starts disagree" in run(x, first, [], labelled=np.zeros(60, dtype=bool), model="mixture").notes[0]


@pytest.mark.parametrize("model", MODELS[:3])
def test_the_routes_for_large_data_change_nothing(model, monkeypatch):
    (x, first), keywords = sample(n=700), {"model": model, "prior": 0.3, "labelled": np.arange(700) > 30}
    names = ["apparent", "posterior", "posterior_additional", "plugin"] + ["kfold"] + ["ubar"] * (model != "logistic")
    expected = run(x, first, names, **keywords)
    monkeypatch.setattr(row_blocks, "_ROWS", 33)
    monkeypatch.setattr("numeric.fitters.logistic_steps._LARGE", 0)
    assert_same(run(x, first, names, **keywords), expected, 1e-7)


@pytest.mark.parametrize("model", MODELS[:3])
def test_large_data_are_copied_once_at_most(model):
    x, first = sample(n=90_000, p=50)
    labelled = np.arange(len(x)) > 9
    data = Data(x=x, first=first & labelled, labelled=labelled, columns=("x",) * 50, classes=("A", "B"))
    settings = {"model": model, "prior": None, "divisor": "unbiased", "population": None}
    cheap = [e for e in ALL.values() if e.on in ("training", "new", "left_out")]
    tracemalloc.start()
    found = assess(data, cheap, rng=np.random.default_rng(0), seconds=5, **settings)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * x.nbytes
    assert set(found.slow) == ({"ubar", "left_posterior"} if model == "logistic" else set())
