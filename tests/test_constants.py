"""Constants that stay symbols: the series is that of each special case, and can be checked at any value."""

import math
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import asymptotics as asy

POSITIVE, UNIT = (0, "oo"), (0, 1)
POINT = {"p": 3, "delta": 2}
SMOOTH = asy.formula("Phi(-w/(h*D))", constants={"h": POSITIVE})
EXPONENTIAL = asy.MLE("log(r) - r*x", support=POSITIVE, positive="r")


@pytest.mark.parametrize(
    ("text", "ends", "keywords"),
    [
        ("Phi(-w/(c*D))", POSITIVE, {}),
        ("Heaviside(c - w)", ("-oo", "oo"), {"prior": 0.3}),
        ("Heaviside(c - abs(w))", POSITIVE, {"model": "logistic"}),
        ("min(expit(-w), c)", UNIT, {}),
        ("Heaviside(c - expit(w))", UNIT, {"sampling": "mixed"}),
    ],
)
@pytest.mark.parametrize("verb", [asy.bias, asy.variance])
def test_the_series_is_that_of_a_special_case(text, ends, keywords, verb):
    general = verb(asy.formula(text, constants={"c": ends}), order=1, **keywords)
    special = verb(text.replace("c", "(3/10)"), order=1, **keywords)
    assert general.coefficients(c=0.3, **POINT) == pytest.approx(special.coefficients(**POINT), rel=1e-9)


@settings(max_examples=10)
@given(st.integers(1, 19).map(lambda k: k / 20), st.integers(1, 15).map(lambda k: k / 5))
def test_a_quantile_and_a_reliability_of_the_exponential_law(level, time):
    quantile = asy.variance(EXPONENTIAL.of("-log(1 - q)/r", constants={"q": UNIT}))
    assert quantile.coefficients(r=2, q=level) == pytest.approx([0, math.log(1 - level) ** 2 / 4, 0])
    reliability, x = asy.bias(EXPONENTIAL.of("exp(-r*t)", constants={"t": POSITIVE})), 2 * float(time)
    assert reliability.coefficients(r=2, t=time)[1] == pytest.approx(x * (x / 2 - 1) * math.exp(-x), abs=1e-14)


def test_a_constant_gets_a_value_in_every_verb():
    series, point = asy.bias(SMOOTH), {"h": 0.3, **POINT}
    assert [symbol.name for symbol in series.parameters] == ["p", "delta", "h"]
    truth, value = asy.exact(SMOOTH, target="actual", n=200, **point), series.evaluate(n=200, **point)
    assert truth.conventions["h"] == 0.3 and abs(value.value - truth.value) < value.error
    drawn = asy.simulate(SMOOTH, n=200, replicates=4000, rng=0, **point).bias()
    assert abs(drawn.value - truth.value) < 4 * drawn.error
    assert series.lambdify()(n=200, **point) == pytest.approx(value.value)
    assert asy.check(series, method="quadrature", **point).verdict == "pass"
    assert asy.check(series.subs(h=2), claim={1: "-p/3"}, method="quadrature").verdict == "fail"
    assert asy.bias(asy.debias(SMOOTH), order=1).terms == (0, 0)
    assert pickle.loads(pickle.dumps(series)) == series


@pytest.mark.parametrize(
    ("estimator", "point"),
    [
        (lambda: EXPONENTIAL.of("exp(-r*t)", constants={"t": POSITIVE}), {"r": 1, "t": 0.7}),
        (lambda: asy.of_means("log(c + mean(x^2))", {"x": "normal(0, 1)"}, constants={"c": POSITIVE}), {"c": 0.5}),
        (lambda: asy.of_variables("(X/n)^c", {"X": "chi_square(n)"}, constants={"c": UNIT}), {"c": 0.4}),
        (
            lambda: asy.EstimatingEquations(
                "x^2*r^2 - 2 + c*(x*r - 1)", "log(r) - r*x", support=POSITIVE, positive="r", constants={"c": POSITIVE}
            ).of("r"),
            {"r": 1, "c": 6},
        ),
    ],
    ids=["fit", "means", "variables", "equations"],
)
def test_every_family_is_checked_at_a_constant(estimator, point):
    assert asy.check(asy.bias(estimator(), order=1), replicates=20_000, rng=0, **point).verdict == "pass"


def test_without_a_law_a_constant_is_no_variable():
    series = asy.variance(asy.of_means("mean((x - c)^2)", constants={"c": POSITIVE}), order=1)
    assert series.coefficients(c=2, k_1=2, k_2=3, k_3=0, k_4=0) == pytest.approx([0, 18])


def test_the_range_settles_the_side_of_a_kink():
    capped = asy.of_means("min(mean(x), 1 + c)", {"x": "normal(c, 1)"}, constants={"c": UNIT})
    assert asy.variance(capped, order=1).terms == (0, 1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: asy.bias(SMOOTH, order=1).coefficients(h=-1, **POINT), "h must lie strictly between 0 and oo"),
        (lambda: asy.bias(SMOOTH, order=1).subs(h=0), "h must lie strictly"),
        (lambda: asy.simulate(SMOOTH, n=30, h=-1, **POINT), "h must lie strictly"),
        (lambda: asy.exact(SMOOTH, n=30, **POINT), "needed for h"),
        (lambda: asy.formula("Phi(-w/D)", constants={"h": UNIT}), "h is not in the formula"),
        (lambda: asy.formula("Phi(-w/D)", constants={"D": UNIT}), "another meaning"),
        (lambda: asy.formula("h*w", constants={"h": (1, 0)}), "empty"),
        (lambda: asy.formula("h*w", constants=["h"]), "must be a mapping"),
        (lambda: EXPONENTIAL.of("r", constants={"r": UNIT}), "another meaning"),
        (lambda: asy.bias(SMOOTH, prior="h", order=0), "Two different symbols are called h"),
        (lambda: asy.covariance(SMOOTH, asy.formula("h*w", constants={"h": UNIT})), "Two different symbols"),
    ],
)
def test_bad_constants_are_named(call, message):
    with pytest.raises(asy.InputError, match=message):
        call()
