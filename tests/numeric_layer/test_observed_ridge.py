"""Separable and singular refits, against a tiny ridge, the pseudo-inverse and scikit-learn's widest margin."""

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.optimize import LinearConstraint, linprog, minimize
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from numeric.estimators import Average, Formula
from numeric.fitters.ridge import normal_limit, quadratic_limit
from numeric.fitters.rules import Rule
from numeric.fitters.widest_margin import logistic_limit
from numeric.observed import Data
from numeric.observed.fits import fit_data
from numeric.observed.mixture_refits import SingleMixture
from numeric.setting import Setting
from tests.numeric_layer.test_observed import MODELS, run, sample

SEEDED = settings(derandomize=True, deadline=None, max_examples=25)
MIXTURE = Setting(p=3, delta=0, sampling="mixed", model="mixture")
SEEDS = st.integers(0, 10**6)


def data_of(x, first, labelled=None):
    labelled = np.ones(len(x), dtype=bool) if labelled is None else labelled
    return Data(x=x, first=first & labelled, labelled=labelled, columns=("x",) * x.shape[1], classes=("A", "B"))


def ridge_scores(model, x, first, points, ridge=1e-11):
    """The discriminant with a ridge on standardised columns."""
    z, points = map(StandardScaler().fit(x).transform, (x, points))
    parts = z[first], z[~first]
    scatters = [(part - part.mean(0)).T @ (part - part.mean(0)) for part in parts]
    if model == "normal":
        one, two = (part.mean(0) for part in parts)
        slope = np.linalg.solve(sum(scatters) / (len(x) - 2) + ridge * np.eye(x.shape[1]), one - two)
        return (points - (one + two) / 2) @ slope + np.log(first.sum() / (~first).sum())
    logs = []
    for part, scatter in zip(parts, scatters, strict=True):
        covariance, e = scatter / (len(part) - 1) + ridge * np.eye(x.shape[1]), points - part.mean(0)
        squared = (e * np.linalg.solve(covariance, e.T).T).sum(1)
        logs.append(np.log(len(part)) - (squared + np.linalg.slogdet(covariance)[1]) / 2)
    return logs[0] - logs[1]


@pytest.mark.parametrize("model", ["normal", "quadratic"])
@SEEDED
@given(seed=SEEDS, fault=st.sampled_from(["constant", "dependent", "constant in a class", "few rows"]))
def test_a_discriminants_limit_is_that_of_a_tiny_ridge(model, seed, fault):
    x, first = sample(seed, n=40, p=4)
    fitted = np.arange(40) < (5 if fault == "few rows" else 25)
    if fault == "dependent":
        x[:32, 3] = x[:32, 0] - 2 * x[:32, 1]
    elif fault != "few rows":
        x[(np.arange(40) < 32) & (first | (fault == "constant")), 3] = 0.5
    x *= [1, 1e3, 1e-3, 1]
    limit = quadratic_limit if model == "quadratic" else lambda *a, **k: normal_limit(*a, divisor="unbiased", **k)
    found = limit(x[fitted], first[fitted], log_odds=None).scores(x)
    coarse, fine = (ridge_scores(model, x[fitted], first[fitted], x, ridge) for ridge in (1e-7, 1e-9))
    finite = np.isfinite(found)
    # Dividing the ridge by 100 moves a diverging score by log(100)/2 at the least.
    assert (np.sign(found) * (fine - coarse))[~finite].min(initial=np.inf) > 2.2
    # Off the columns' relation, the quadratic rule's two terms in 1/λ cancel only to the reference's rounding.
    finite &= (np.arange(40) < 32) | (model == "normal") | (fault != "dependent")
    assert found[finite] == pytest.approx(ridge_scores(model, x[fitted], first[fitted], x, 1e-8)[finite], abs=2e-3)


def test_dependent_columns_give_the_pseudo_inverse():
    x, first = sample(n=30)
    x[:, 2] = 100 * x[:, 0] + x[:, 1]
    points, scale = sample(1)[0], x.std(0)
    a, b = x[first] / scale, x[~first] / scale
    slope = np.linalg.pinv((11 * np.cov(a.T) + 17 * np.cov(b.T)) / 28, rtol=1e-12) @ (a.mean(0) - b.mean(0))
    rule = normal_limit(x, first, divisor="unbiased", log_odds=0.3)
    assert rule.scores(points) == pytest.approx((points / scale - (a.mean(0) + b.mean(0)) / 2) @ slope + 0.3)
    assert rule.distance**2 == pytest.approx(slope @ (a.mean(0) - b.mean(0)))


@SEEDED
@given(seed=SEEDS, p=st.integers(1, 25))
def test_separable_classes_get_the_widest_margin(seed, p):
    x, first = sample(seed, n=20, p=p, delta=0)
    x[:, 0] = np.abs(x[:, 0]) * np.where(first, 1, -1) + 0.2 * first
    points = sample(seed + 1, n=500, p=p, delta=0)[0]
    x, points = (part * np.logspace(-4, 4, p) + 5 for part in (x, points))
    standard = StandardScaler().fit(x).transform
    expected = SVC(kernel="linear", C=1e9, tol=1e-8).fit(standard(x), first).decision_function(standard(points))
    clear = np.abs(expected) > 1e-3
    assert (logistic_limit(x, first, log_odds=None).scores(points) == np.inf * expected)[clear].all()


@SEEDED
@given(seed=SEEDS, n=st.integers(8, 30))
def test_quasi_separation_gets_the_limit_of_the_ridge(seed, n):
    rng = np.random.default_rng(seed)
    x, points = (np.c_[rng.integers(3, size=(m, 2)), rng.random((m, 2)) < 0.15] * 1.0 for m in (n, 200))
    first = x @ [1, 0, 3, -3] + rng.standard_normal(n) > 1
    assume(1 < first.sum() < n - 1)
    z, new = map(StandardScaler().fit(x).transform, (x, points))
    rows = np.insert(z, 0, 1, axis=1) * np.where(first, 1, -1)[:, None]
    # The rows whose margins can be raised to 1 while none falls.
    cost, bounds = np.r_[np.zeros(5), -np.ones(n)], [(None, None)] * 5 + [(0, 1)] * n
    apart = linprog(cost, A_ub=np.c_[-rows, np.eye(n)], b_ub=np.zeros(n), bounds=bounds).x[5:] > 0.5
    rule = logistic_limit(x, first, log_odds=None)
    own = rule.scores(x)
    assert (np.isinf(own) == apart).all()
    if not apart.all():
        ridge = LogisticRegression(C=1e8, solver="newton-cholesky", tol=1e-13, max_iter=500).fit(z, first)
        assert own[~apart] == pytest.approx(ridge.decision_function(z)[~apart], abs=1e-3)
    if apart.any():
        sides = LinearConstraint(rows, apart - 1e-9, np.where(apart, np.inf, 1e-9))
        theta = minimize(lambda t: t[1:] @ t[1:], np.zeros(5), constraints=sides, method="SLSQP", tol=1e-12).x
        expected = theta[0] + new @ theta[1:]
        found = rule.scores(points)
        assert (np.isinf(found) * np.sign(found) == (np.abs(expected) > 1e-4) * np.sign(expected)).all()


def test_a_point_midway_between_separable_classes_is_a_tie():
    x, first = np.array([[0.0], [0.1], [0.3], [0.7], [0.9]]), np.arange(5) < 2
    assert logistic_limit(x, first, log_odds=None).scores(np.array([[0.19], [0.2], [0.21]])).tolist() == [
        np.inf,
        0,
        -np.inf,
    ]


@pytest.mark.parametrize("model", MODELS)
def test_a_row_that_one_column_needs_voids_nothing(model):
    x, first = sample()
    x[:, 2] *= ~first & (model == "quadratic")
    x[10, 2] = 1
    found = run(x, first, ["leave_one_out", "kfold", "b632plus"], model=model)
    assert all(0 < found.values[name] < 0.5 for name in found.values)
    assert not any("leaves out" in note for note in found.notes)
    if model == "logistic":
        assert found.at_limit == {"leave_one_out": (80, 80), "kfold": (10, 10), "b632plus": (40, 40)}
        return
    assert (found.at_limit["leave_one_out"], found.at_limit["kfold"]) == ((1, 80), (1, 10))
    assert abs(found.at_limit["b632plus"][0] - 40 * (79 / 80) ** 80) < 3 * np.sqrt(40 * 0.37 * 0.63)
    if model != "mixture":
        scores = [ridge_scores(model, np.delete(x, i, 0), np.delete(first, i), x[[i]])[0] for i in range(80)]
        assert found.values["leave_one_out"] == pytest.approx(np.mean((np.array(scores) > 0) != first))


@pytest.mark.parametrize(("model", "errors"), [("normal", 11), ("quadratic", 5)])
def test_a_wild_row_is_refitted_and_needs_no_limit(model, errors):
    x = np.array([1.2, 2.9, 2.1, 4.4, 3.3, 1.7, 3.1, 5.2, 4.1, 2.5, 6.3, 999999])[:, None]
    found = run(x, np.arange(12) < 6, ["leave_one_out"], model=model)
    assert (found.values["leave_one_out"], found.at_limit) == (pytest.approx(errors / 12), {})


@pytest.mark.parametrize("model", MODELS)
def test_as_few_rows_as_the_rule_takes_are_cross_validated(model):
    x, _ = sample(n=12 if model == "quadratic" else 8, p=5)
    found = run(x, np.arange(len(x)) % 2 == 0, ["leave_one_out", "b632plus"], model=model)
    assert all(0 <= found.values[name] <= 1 for name in found.values)
    assert found.at_limit["b632plus"][0] > 20


def test_only_step_functions_have_a_value_on_separable_classes():
    beyond = Formula(
        function=lambda w, *_: np.heaviside(3 - w, 0.5), uses=frozenset("w"), kinks=lambda *_: (3,), stepwise=True
    )
    names = ["apparent", "posterior", "plugin", "ubar", Average("beyond", beyond)]
    found = run(np.array([[1.0], [2], [3], [3], [4], [5]]), np.arange(6) < 3, names, model="logistic")
    assert (found.values["apparent"], found.values["beyond"]) == pytest.approx((1 / 6, 2 / 6))
    assert {found.values[name] for name in names[1:4]} == {"needs finite coefficients, and the classes are separable"}
    assert found.distance is None
    assert "but for 2 rows on the boundary" in found.notes[0]


def test_a_column_that_is_constant_in_each_class_separates_them():
    x, first = sample(p=2)
    x[:, 1] = first
    assert run(x, first, ["leave_one_out"], model="logistic").values["leave_one_out"] == 0


@SEEDED
@given(seed=SEEDS, n=st.integers(20, 90), prior=st.sampled_from([None, 0.2]), power=st.sampled_from([1, 3]))
def test_one_newton_step_proves_the_signs_that_it_claims(seed, n, prior, power):
    x, first = sample(seed, n=n, delta=2)
    setting = Setting(p=3, delta=0, model="logistic", prior=prior or 0.5, sampling="separate" if prior else "mixed")
    fitter = fit_data(data_of(x**power, first), setting).fitter
    assume(fitter.has_quick_signs)
    quick, slow = (fitter.left_out(fitter.updates(signs_only=signs)) for signs in (True, False))
    assert (np.sign(quick.scores) == np.sign(slow.scores)).all()
    assert quick.limits == slow.limits


def ridge_em(x, start, seen, ridge=1e-9):
    z, chance = StandardScaler().fit(x).transform, start * 1.0
    for _ in range(400):
        weights = np.array([chance, 1 - chance])
        means = weights @ z(x) / weights.sum(1)[:, None]
        scatter = sum((z(x) - mean).T * w @ (z(x) - mean) for w, mean in zip(weights, means, strict=True))
        slope = np.linalg.solve(scatter / len(x) + ridge * np.eye(x.shape[1]), means[0] - means[1])
        intercept = np.log(chance.sum() / (1 - chance).sum()) - slope @ means.mean(0)
        chance = np.where(seen, start, expit(intercept + z(x) @ slope))
    return lambda points: intercept + z(points) @ slope


@pytest.mark.parametrize("planes", [1, 2])
def test_a_mixtures_limit_is_that_of_em_with_a_tiny_ridge(planes):
    (x, first), seen = sample(delta=3), np.arange(80) < 20
    x[1:, 2] = first[1:] * (planes - 1)
    sample_of, unused = data_of(x, first, seen).sample(), Rule(np.zeros_like, 1, 0)
    fitter = SingleMixture(MIXTURE, **sample_of, takes_limits=True, whole=unused, starts=first[None], labelled=seen)
    found, expected = fitter.refit(np.arange(20)[None, None] > 0), ridge_em(x[1:], first[1:], seen[1:])(x[:20])
    assert found.limits == 1
    assert found.scores[0, 0] == pytest.approx(expected if planes == 1 else np.inf * expected, abs=1e-5)


@pytest.mark.parametrize("delta", [1, 3])
def test_a_mixture_is_cross_validated_as_if_each_labelled_row_had_never_been_seen(delta):
    (x, first), seen = sample(n=100, p=2, delta=delta), np.arange(100) < 15
    fits = (fit_data(data_of(*(np.delete(part, i, 0) for part in (x, first, seen))), MIXTURE) for i in range(15))
    wrong = [(fit.fitter.rules.scores(x[i]) > 0) != first[i] for i, fit in enumerate(fits)]
    found = run(x, first, ["leave_one_out"], labelled=seen, model="mixture")
    assert found.values["leave_one_out"] == pytest.approx(np.mean(wrong))
