"""Exact means against reference values, closed forms and their own reported errors."""

import math
from dataclasses import replace
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import ndtr
from scipy.stats import binom, ncf

from numeric.errors import ConvergenceError, InputError, UnsupportedError
from numeric.estimators import Average, Formula
from numeric.quadrature import exact_mean, limit
from numeric.setting import Setting
from tests.numeric_layer.by_hand import ESTIMATORS, EXCESS, cumulant, rates, setting_of
from tests.reference import rows

# estimator, n, setting, mean, tolerance
REFERENCE = [
    *((row["estimator"], row["at"]["n"], setting_of(row), row["mean"], row["tolerance"]) for row in rows("exact")),
    ("plugin", 50, Setting(p=5, delta=0.001), 0.3753323, 1e-7),
    ("plugin", 50000, Setting(p=5, delta=2), 0.1586358959, 1e-10),
    ("actual", 40, Setting(p=4, delta=0), 0.5, 0),
]
ORDINARY = Setting(p=4, delta=2)


def custom(function, uses, on="training", **more):
    return Average("custom", Formula(function=function, uses=frozenset(uses), **more), on)


def agrees(estimate, truth, relative=1e-9):
    return abs(estimate.value - truth) <= estimate.error + 4e-16 * abs(truth) <= relative * abs(truth)


@pytest.mark.parametrize(("name", "n", "setting", "mean", "tolerance"), REFERENCE)
def test_reference_values(name, n, setting, mean, tolerance):
    result = exact_mean(ESTIMATORS[name], setting, n)
    assert abs(result.value - mean) <= tolerance + result.error
    assert result.error < 1e-9 * mean


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    p=st.sampled_from([1, 2, 3, 20, 1000]),
    extra=st.sampled_from([8, 30, 1000, 10**7]),
    delta=st.sampled_from([0, 0.001, 1, 10]),
    divisor=st.sampled_from(["unbiased", "mle"]),
    on=st.sampled_from(["training", "new", "left_out"]),
)
def test_mean_margin_and_squared_distance_have_their_closed_forms(p, extra, delta, divisor, on):
    setting = Setting(p=p, delta=delta, prior=0.3, fraction=Fraction(2, 5), divisor=divisor, population=2)
    n = p + extra
    other, own = setting.class_sizes(n)
    own -= on == "left_out"
    gain = (own + other - 2 * (divisor == "unbiased")) / (own + other - p - 3)
    squared = gain * (delta**2 + p / own + p / other)
    margin = squared / 2 if on == "training" else gain * (delta**2 + p / other - p / own) / 2
    assert agrees(exact_mean(custom(lambda w, D, *_: D**2, "D", on), setting, n), squared, 1e-12)
    assert agrees(exact_mean(custom(lambda w, *_: w, "w", on), setting, n), margin + math.log(7 / 3), 1e-6)


@pytest.mark.parametrize("cut", [0.9, 2.0, 2.3456, 3.1])
def test_an_undeclared_jump_in_the_distance_is_found(cut):
    result = exact_mean(custom(lambda w, D, *_: 1.0 * (cut > D), "D"), ORDINARY, 40)
    assert abs(result.value - ncf.cdf(cut**2 / 3.8 * 35 / 4, 4, 35, 40)) <= result.error + 1e-15 < 1e-13


@pytest.mark.parametrize("n", [9, 100, 10**4])
@pytest.mark.parametrize("population", [None, 1])
def test_mixed_sampling_is_conditional_and_sees_a_bend_in_the_log_odds(n, population):
    setting = Setting(p=2, delta=2, prior=0.3, sampling="mixed", population=population)
    n1 = np.arange(2, n - 1)
    chance, odds = binom.pmf(n1, n, 0.3), np.log(n1 / (n - n1))
    values = np.maximum(odds, -1e-3) if population else (n1 * odds.clip(-1e-3) + (n - n1) * (-odds).clip(-1e-3)) / n
    result = exact_mean(custom(lambda w, D, L, *_: np.maximum(L, -1e-3), "L"), setting, n)
    assert result.value == pytest.approx(values @ chance / chance.sum(), rel=1e-12)
    assert result.left_out == pytest.approx(1 - chance.sum(), abs=1e-13)


def test_mixed_sampling_is_a_mixture_of_separate_ones():
    n, setting = 16, Setting(p=3, delta=1.5, prior=0.3, sampling="mixed", population=1)
    sizes = range(2, n - 1)
    separate = [Setting(p=3, delta=1.5, prior=(k - 1) / (n - 1), fraction=Fraction(k, n), population=1) for k in sizes]
    values = [exact_mean(ESTIMATORS["leave_one_out"], each, n).value for each in separate]
    result = exact_mean(ESTIMATORS["leave_one_out"], setting, n)
    assert result.value == pytest.approx(np.average(values, weights=binom.pmf(sizes, n, 0.3)), rel=1e-9)


@pytest.mark.parametrize("name", ["actual", "apparent", "posterior", "posterior_additional", "plugin"])
@pytest.mark.parametrize(("delta", "prior"), [(2, 0.5), (0.3, 0.3), (10, 0.05)])
def test_the_limit_is_the_bayes_error(name, delta, prior):
    setting = Setting(p=3, delta=delta, prior=prior, sampling="mixed")
    shift = setting.log_odds / delta
    bayes = prior * ndtr(-delta / 2 - shift) + (1 - prior) * ndtr(-delta / 2 + shift)
    assert agrees(limit(ESTIMATORS[name], setting), bayes, 1e-12)
    assert exact_mean(ESTIMATORS[name], setting, 10**7).value == pytest.approx(bayes, rel=2e-4)


def test_a_formula_that_tilts_the_margin_is_followed_into_the_tail():
    assert agrees(limit(custom(lambda w, *_: np.exp(-w), "w"), Setting(p=2, delta=10)), 1, 1e-11)


def test_a_quantity_is_the_weighted_sum():
    excess = rates(ORDINARY).exact(EXCESS, 40)
    assert excess.value == pytest.approx(0.1808874756 - ndtr(-1), abs=1e-9)


@pytest.mark.parametrize(
    ("name", "n", "p", "delta", "population"),
    [
        ("plugin", 10**7, 1000, 0.001, None),
        ("plugin", 104, 100, 10, 1),
        ("apparent", 5, 1, 0, None),
        ("posterior", 30, 2, 1, 1),
    ],
)
def test_doubles_agree_with_many_digits(name, n, p, delta, population):
    setting = Setting(p=p, delta=delta, prior=0.3, population=population)
    assert agrees(exact_mean(ESTIMATORS[name], setting, n), exact_mean(ESTIMATORS[name], setting, n, digits=17).value)


def test_thirty_digits_read_floats_as_decimals_and_restore_the_precision():
    def squared(w, D, L, *_):
        return D**2 + L

    before = mpmath.mp.dps
    setting = Setting(p=3, delta=0.3, prior=0.1, population=1)
    result = exact_mean(custom(squared, "DL", precise=squared), setting, 40, digits=30)
    assert mpmath.mp.dps == before
    with mpmath.workdps(50):
        assert abs(result.value - (mpmath.mpf(38 * 39) / 3400 - mpmath.log(9))) <= result.error < 1e-29


def test_more_digits_confirm_the_apparent_error():
    thirty, more = (exact_mean(ESTIMATORS["apparent"], ORDINARY, 40, digits=digits) for digits in (30, 36))
    assert abs(thirty.value - more.value) <= thirty.error < 1e-30


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (custom(lambda w, D, *_: D**-4, "D"), "does not exist.*D nears 0"),
        (custom(lambda w, D, *_: D**36, "D"), "does not exist.*tails"),
        (custom(lambda w, *_: np.exp(-w), "w", "new"), "does not exist.*tails"),
        (custom(lambda w, *_: 1 / w, "w"), "does not exist.*w=0"),
        (custom(lambda w, *_: np.log(w), "w"), "not finite"),
        (custom(lambda w, D, *_: np.sqrt(D - 1), "D"), "not finite"),
    ],
)
def test_a_mean_that_does_not_exist_is_refused(estimator, message):
    with pytest.raises(InputError, match=message):
        exact_mean(estimator, ORDINARY, 40)


@pytest.mark.parametrize(
    "estimator", [custom(lambda w, D, *_: np.sin(1e6 * D), "D"), custom(lambda w, *_: 1 / (w - 1), "w")]
)
def test_an_unconverged_number_is_never_returned(estimator):
    with pytest.raises(ConvergenceError, match="use simulate"):
        exact_mean(estimator, ORDINARY, 40)


def test_requests_out_of_scope_are_refused():
    actual = ESTIMATORS["actual"]
    with pytest.raises(UnsupportedError, match="training points"):
        exact_mean(actual, ORDINARY, 40, digits=30)
    with pytest.raises(InputError, match="1 to 100"):
        exact_mean(ESTIMATORS["plugin"], ORDINARY, 40, digits=101)
    with pytest.raises(UnsupportedError, match="not of apparent"):
        rates(ORDINARY).exact(cumulant("apparent", "apparent"), 40)
    with pytest.raises(UnsupportedError, match="logistic"):
        exact_mean(actual, replace(ORDINARY, model="logistic"), 40)
    with pytest.raises(InputError, match="too small"):
        exact_mean(actual, ORDINARY, 7)
    with pytest.raises(InputError, match="no finite limit"):
        limit(custom(lambda w, D, *_: 1 / D, "D"), Setting(p=2, delta=0))


@pytest.mark.parametrize("cut", [2.75, 2.9, 3.0])
def test_a_bend_beyond_the_gauss_nodes_enters_the_error(cut):
    def capped(w, D, *_):
        return np.minimum(D, cut)

    truth = exact_mean(custom(capped, "D", "new"), ORDINARY, 400).value
    assert agrees(exact_mean(custom(capped, "wD", "new"), ORDINARY, 400), truth, 1e-6)
