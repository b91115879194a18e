"""The series of the bootstrap family, and those of splits under the mixture model."""

import pytest
import sympy as sp

import asymptotics as asy
from numeric.errors import InputError, UnsupportedError
from tests import reference

POINT = {"p": 3, "delta": 2}


@pytest.mark.parametrize("row", reference.rows("resampling"), ids=reference.label)
def test_reference_means(row):
    found = asy.mean(row["estimator"], **row["settings"]).coefficients(**row["at"])
    assert found == pytest.approx(row["mean"], abs=1e-6 * max(map(abs, row["mean"])))


@pytest.mark.parametrize(
    ("verb", "estimator", "settings"),
    [
        (asy.bias, "bootstrap", {"prior": 0.3, "fraction": 0.4}),
        (asy.mean, "bootstrap", {"sampling": "mixed", "population": 2}),
        (asy.mean, "expit(-w)*n1/n + L*D", {"on": "out_of_bag", "sampling": "mixed", "prior": 0.4}),
        (asy.mean, "out_of_bag", {"model": "nearest_mean"}),
        (asy.bias, "b632plus", {"model": "probit"}),
        (asy.mse, "bootstrap", {"model": "logistic", "population": 1, "resamples": 10}),
        (asy.variance, "b632", {"variances": 3, "resamples": 40}),
        (asy.mean, "kfold", {"model": "mixture", "prior": 0.4}),
        (asy.variance, "holdout", {"model": "mixture", "labelled": 0.3}),
    ],
    ids=lambda x: getattr(x, "__name__", None) or str(x),
)
def test_quadrature_confirms(verb, estimator, settings):
    assert asy.check(verb(estimator, **settings), method="quadrature").verdict == "pass"


@pytest.mark.parametrize("model", ["normal", "logistic"])
def test_two_thirds_removes_the_first_order(model):
    blend = asy.combine("apparent/3 + 2*out_of_bag/3")
    assert asy.bias(blend, model=model, order=1).coefficient(1) == 0


def test_finitely_many_resamples_add_to_the_variance():
    """With 10 resamples the factor is 1.1, which these samples tell from 1."""
    run = asy.simulate(["bootstrap", "apparent"], n=200, resamples=10, replicates=4000, rng=0, **POINT)
    derived = asy.variance("bootstrap", resamples=10).coefficient(1)
    assert sp.simplify(derived / asy.variance("apparent", order=1).coefficient(1)) == sp.Rational(11, 10)
    assert run.variance("bootstrap").value / run.variance("apparent").value == pytest.approx(1.1, abs=0.05)


@pytest.mark.parametrize(
    "series",
    [
        lambda order: asy.mean("b632plus", order=order),
        lambda order: asy.variance("out_of_bag", order=order),
        lambda order: asy.covariance("bootstrap", "actual", order=order),
        lambda order: asy.mean(asy.combine("out_of_bag/apparent"), order=order),
    ],
    ids=["b632plus", "variance", "covariance", "ratio"],
)
def test_a_series_stops_before_a_half_power(series):
    found = series(None)
    assert found.order == 1 and "O(n^(-3/2))" in str(2 * found) and "n^{-3/2}" in found.latex()
    assert "O(n^(-3/2))" in found.code("r") and "O(n^-1)" in str(found.truncate(0))
    with pytest.raises(InputError, match="past the limit of 1"):
        series(2)


def test_a_mean_and_a_smooth_formula_have_whole_remainders():
    assert asy.mean("b632", order=1).remainder == asy.variance("expit(-w)", on="out_of_bag").remainder == 2


def test_the_error_of_a_variance_covers_its_half_power():
    value = asy.variance("out_of_bag", resamples=40).evaluate(n=300, p=1, delta=2)
    found = asy.simulate("out_of_bag", n=300, p=1, delta=2, resamples=40, replicates=3000, rng=0).variance()
    assert abs(value.value - found.value) < value.error < value.value / 3


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (lambda: asy.mean("b632", resamples=20), "never out of bag"),
        (lambda: asy.mean("b632", resamples="B").coefficients(B=20, **POINT), "never out of bag"),
        (lambda: asy.mean(asy.combine("n*(bootstrap - apparent)")), r"n\*\(bootstrap - apparent\) holds a factor"),
        (lambda: asy.cumulant("bootstrap", 3), "only means and second moments"),
        (lambda: asy.mean("out_of_bag", regime="proportional"), "without resamples"),
        (lambda: asy.mean("out_of_bag", model="quadratic"), "under the quadratic model"),
        (lambda: asy.bias(asy.debias("out_of_bag")), "No correction is derived"),
    ],
)
def test_refusals(ask, cause):
    with pytest.raises((InputError, UnsupportedError), match=cause):
        ask()
