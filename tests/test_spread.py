"""Variance and mean squared error, splits of the sample, and the proportional regime."""

import math

import pytest
import sympy as sp

import asymptotics as asy
from tests import reference
from tests.checks import assert_confirmed


@pytest.mark.parametrize("row", reference.rows("spread"), ids=reference.label)
@pytest.mark.parametrize("kind", ["variance", "mse"])
def test_reference_spreads_lie_within_the_next_term(row, kind):
    (expected, error), (n, p, delta) = row[kind], row["at"].values()
    terms = [
        c / n**k for k, c in enumerate(getattr(asy, kind)(row["estimator"], order=3).coefficients(p=p, delta=delta))
    ]
    assert abs(sum(terms[:3]) - expected) <= 1.1 * abs(terms[3]) + 3 * error
    assert abs(sum(terms) - expected) <= 0.1 * abs(terms[3]) + 3 * error


@pytest.mark.parametrize("keywords", [{}, {"prior": 0.3, "sampling": "mixed", "divisor": "mle"}])
def test_the_variance_of_a_function_of_the_distance_follows_from_two_means(keywords):
    mean, square = (asy.mean(formula, **keywords).terms for formula in ("log(D)", "log(D)^2"))
    expected = [square[k] - sum(mean[j] * mean[k - j] for j in range(k + 1)) for k in range(3)]
    assert [sp.expand(a - b) for a, b in zip(asy.variance("log(D)", **keywords).terms, expected, strict=True)] == [
        0
    ] * 3


@pytest.mark.parametrize("keywords", [{"population": 1}, {"prior": 0.3, "sampling": "mixed"}])
def test_an_average_that_the_fit_fixes_varies_as_the_fit_does(keywords):
    """The training margins of a class average D²/2 + L exactly, so the terms for one and two points must cancel."""
    assert asy.variance("w", **keywords).terms == asy.variance("D^2/2 + L", **keywords).terms


@pytest.mark.parametrize(
    ("kind", "estimator", "keywords"),
    [
        ("variance", "actual", {"prior": 0.3, "fraction": 0.5, "population": 1}),
        ("mse", "posterior_additional", {}),
        ("mse", "holdout", {"population": 1}),
        ("mse", "holdout", {"population": 1, "prior": 0.3, "sampling": "mixed"}),
        ("variance", "leave_one_out", {}),
        ("mse", "posterior", {"model": "logistic", "order": 1}),
        ("variance", "actual", {"model": "logistic"}),
    ],
)
def test_both_methods_confirm_the_spread(kind, estimator, keywords):
    assert_confirmed(getattr(asy, kind)(estimator, **keywords))


def test_both_methods_confirm_a_mean_squared_error_under_mixed_sampling():
    assert_confirmed(asy.mse("plugin", sampling="mixed"), p=1)


def test_a_holdout_mean_is_the_actual_error_of_a_smaller_sample():
    expected = asy.mean("actual", order=3).subs(n="n*(1 - t)")
    assert (asy.mean("holdout", test="t", order=3) - expected).terms == (0, 0, 0, 0)
    assert asy.mean("kfold", folds=4).terms == asy.mean("holdout", test=0.25).terms


def test_the_exact_form_of_the_holdout_variance():
    parts = asy.holdout_variance(prior="prior")
    assert {symbol.name for symbol in parts.exact.free_symbols} == {"prior", "m1", "m2", "E1", "E2", "V1", "V2", "V"}
    assert parts.design_set.terms[:2] == (0, 0)
    series = parts.total.lambdify()(n=200, p=3, delta=2, prior=0.3, m1=30, m2=70)
    whole = asy.variance("holdout", prior=0.3, order=2).evaluate(n=300, p=3, delta=2)
    assert series == pytest.approx(whole.value, abs=whole.error)


def test_the_proportional_regime_where_the_fixed_one_is_of_no_use():
    point = {"n": 200, "p": 100, "delta": 3}
    with pytest.raises(asy.SeriesRangeError, match="regime='proportional'"):
        asy.mean("actual").evaluate(**point)
    series, truth = asy.mean("actual", regime="proportional", order=1), asy.exact("actual", **point).value
    found = series.evaluate(**point)
    assert abs(found.value - truth) < min(2e-5, found.error)
    assert series.lambdify()(**point) == pytest.approx(found.value)
    assert series.evaluate(n=200, ratio=0.5, delta=3).value == found.value


def test_the_proportional_limit_is_that_of_raudys_and_deev():
    found = asy.mean("actual", regime="proportional", order=0).coefficients(ratio=0.3, delta=2)[0]
    assert found == pytest.approx(math.erfc(2 * math.sqrt(0.7 / (4 + 4 * 0.3)) / math.sqrt(2)) / 2)


@pytest.mark.parametrize(
    ("estimator", "keywords"),
    [
        ("posterior", {"prior": 0.3, "fraction": 0.5}),
        ("leave_one_out", {"prior": 0.3, "sampling": "mixed"}),
        ("plugin_ds", {}),
    ],
)
def test_the_proportional_regime_passes_its_check(estimator, keywords):
    assert asy.check(asy.bias(estimator, regime="proportional", **keywords), ratio=0.5).verdict == "pass"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: asy.variance("kfold", order=2), "limit of 1"),
        (lambda: asy.variance("actual", regime="proportional"), "only means and biases"),
        (lambda: asy.mean("actual", regime="proportional", model="logistic"), "use the normal model"),
        (lambda: asy.mean("holdout", test=1), "between 0 and 1"),
        (lambda: asy.mean("kfold", folds=1), "at least 2"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(asy.InputError, match=message):
        call()
