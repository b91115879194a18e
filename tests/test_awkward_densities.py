"""Densities whose poles, tails or ends are awkward. The values are from Cox and Snell's formula, by quadrature."""

import math

import pytest
import sympy as sp

import asymptotics as asy
from asymptotics._codegen import compiled

HALF, UNIT = (0, "oo"), (0, 1)


def first_order(logpdf, support, name, positive=None, **options):
    return asy.bias(asy.MLE(logpdf, support=support, positive=positive or name, **options).of(name), order=1)


@pytest.mark.parametrize(
    ("logpdf", "expected"),
    [("-log(s*log(2)) - log(exp(x/s) + 1)", -0.0810272687), ("log(12*x/(pi*s)^2) - log(exp(x/s) + 1)", -0.00552779543)],
)
def test_alternating_series_at_odd_powers(logpdf, expected):
    assert first_order(logpdf, HALF, "s").coefficients(s=2)[1] == pytest.approx(expected, rel=1e-7)


@pytest.mark.parametrize(("shape", "b"), [("exp(b)", 0), ("b^2", 1)])
def test_a_removable_pole_in_a_shape_that_is_not_linear(shape, b):
    logpdf = f"log(a*{shape}) + (a - 1)*log(x) + ({shape} - 1)*log(1 - x^a)"
    series, emitted = first_order(logpdf, UNIT, "a", "a b" if b else "a"), {}
    exec(series.code("python", name="f"), emitted)
    assert [series.coefficients(a=2, b=b)[1], emitted["f"](n=1, a=2, b=b)] == pytest.approx([4.7641045] * 2, rel=1e-7)


def test_moments_that_are_finite_only_for_a_small_shape():
    series = first_order("-log(s) + (1/k - 1)*log(1 - k*x/s)", (0, "s/k"), "k", "k s")
    assert series.coefficients(k=0.2, s=1)[1] == pytest.approx(5.6)
    with pytest.raises(asy.NoExpansionError, match=r"diverges at .*k=0\.4"):
        series.coefficients(k=0.4, s=1)


def test_a_power_that_cancels_where_the_density_is_infinite():
    series = first_order("log(a*b) + (a - 1)*log(x) + (b - 1)*log(1 - x^a)", UNIT, "a", ranges={"b": UNIT})
    assert series.coefficients(a=2, b=0.5)[1] == pytest.approx(6.6544509, rel=1e-7)
    series = first_order("log(a/2) + (a - 1)*log(x) - log(1 - x^a)/2", UNIT, "a")
    assert series.coefficients(a=2)[1] == pytest.approx(3.92957883, rel=1e-7)


def test_a_cosine_between_moving_ends():
    """The score is 4 tan(x - m), whose mean square is 16/3."""
    fit = asy.MLE("log(8/(3*pi)) + 4*log(cos(x - m))", support=("m - pi/2", "m + pi/2"))
    assert asy.variance(fit.of("m"), order=1).coefficients(m=1)[1] == pytest.approx(3 / 16)


def test_the_slash_law_as_a_difference_of_normal_densities():
    series = first_order("log((phi(0) - phi(x/s))/(x/s)^2/s)", ("-oo", "oo"), "s")
    assert series.coefficients(s=2)[1] == pytest.approx(1.5677546, rel=1e-7)


def test_a_difference_of_probabilities_that_cancels_far_out():
    """The discrete generalised exponential law, which is geometric where a is one."""
    fit = asy.MLE("log((1 - 2^(-x - 1))^a - (1 - 2^(-x))^a)", support=HALF, discrete=True, positive="a")
    slopes = [0, *((1 - 2.0**-k) * math.log1p(-(2.0**-k)) for k in range(1, 99))]
    information = sum((slopes[k + 1] - slopes[k]) ** 2 * 2 ** (k + 1) for k in range(98))
    assert float(asy.variance(fit.of("a"), order=1).lambdify("mpmath")(1, 1)) == pytest.approx(1 / information)


def test_an_angle_in_the_log_odds_does_not_overflow():
    z = sp.Symbol("z", real=True)
    (found,) = compiled.for_numpy([z], [sp.cos(3 * (sp.exp(z) - 1) / (sp.exp(z) + 1))])([1, 800])
    assert found == pytest.approx([math.cos(3 * math.tanh(0.5)), math.cos(3)])
