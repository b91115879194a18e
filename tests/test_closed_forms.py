"""The rules that close moments, against reference values and against quadrature."""

import functools
import pickle

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import asymptotics as asy
from asymptotics._algebra.named import Integral, definitions
from asymptotics._codegen import compiled, pointwise
from asymptotics._families.likelihood.expectations.continued import Continued
from tests import emitted
from tests.reference import rows

DENSITIES = {row["name"]: row for row in rows("densities")}
HALF, UNIT, LINE = (0, "oo"), (0, 1), ("-oo", "oo")


@functools.cache
def fit_of(name):
    row = DENSITIES[name]
    return asy.MLE(row["logpdf"], support=row["support"], positive=row["positive"])


def is_closed(series):
    return not compiled.has_integrals(series.terms)


def cox_snell(logpdf, support, at):
    """The first-order biases by the trapezoidal rule, as K⁻¹ Σ (E[l_rs l_t] + E[l_rst]/2) K⁻¹_st."""
    x, *names = sp.symbols(["x", *at], real=True)
    log_density = sp.sympify(logpdf, {symbol.name: symbol for symbol in (x, *names)})
    # The nodes are shared by all the means. They are even in x, its logarithm or its log-odds.
    place = {UNIT: 1 / (1 + sp.exp(-x)), HALF: sp.exp(x), LINE: x}[support]
    nodes, slopes = sp.lambdify(x, [place, place.diff(x)])(np.arange(-480, 480, dtype=np.longdouble) / 16)

    @functools.cache
    def derivative(*symbols):
        return derivative(*symbols[:-1]).diff(symbols[-1]) if symbols else log_density

    @functools.cache
    def column(*symbols):
        with np.errstate(all="ignore"):
            return sp.lambdify([x, *names], derivative(*symbols), docstring_limit=0)(nodes, *at.values()) + 0 * nodes

    mass = np.exp(column()) * slopes / 16

    def mean(*factors):
        kept = mass > 1e-25
        return float(mass[kept] @ np.prod([column(*sp.ordered(factor))[kept] for factor in factors], axis=0))

    inverse = np.linalg.inv([[mean([r], [s]) for r in names] for s in names])
    third = [[[mean([r, s], [t]) + mean([r, s, t]) / 2 for t in names] for s in names] for r in names]
    return dict(zip(at, inverse @ np.einsum("rst,st->r", third, inverse), strict=True))


def test_three_parameters_are_closed_at_first_order():
    row = DENSITIES["burr_xii_3"]
    for parameter, series in asy.bias(fit_of("burr_xii_3"), order=1).items():
        assert is_closed(series)
        assert series.coefficients(**row["at"]) == pytest.approx([0, row["first_order"][parameter]], rel=1e-7)


@pytest.mark.parametrize(
    ("logpdf", "support", "at"),
    [
        ("log(a*s) - s*x + (a - 1)*log(1 - exp(-s*x))", HALF, {"a": 3, "s": 1.5}),
        ("log(x + s) - log(2*a*sqrt(2*pi*s*x**3)) - (x - s)**2/(2*a**2*s*x)", HALF, {"a": 0.8, "s": 3}),
        ("log(2*cosh(x - m)/a) - 2*sinh(x - m)**2/a**2 - log(2*pi)/2", LINE, {"a": 2, "m": 1}),
        ("log(15/pi**4) + 3*log(x) - 4*log(s) - log(exp(x/s) - 1)", HALF, {"s": 2}),
        ("-log(2*s) - 2*log(cosh(x/(2*s)))", HALF, {"s": 2}),
        ("log((1 - tanh(x/(2*s))**2)/(2*s))", HALF, {"s": 2}),
        ("-log(pi*s*cosh((x - m)/s))", LINE, {"s": 1, "m": 1}),
        ("log(a) + m + (a - 1)*log(x*(1 - x)) - 2*log(x**a*exp(m) + (1 - x)**a)", UNIT, {"a": 2, "m": 0.5}),
    ],
    ids=["exponentiated", "reciprocal", "sinh", "planck", "sech squared", "tanh", "sech", "log-odds"],
)
def test_other_laws_and_spellings_are_closed(logpdf, support, at):
    fit = asy.MLE(logpdf, support=support, positive=[name for name in at if name != "m"])
    expected = cox_snell(logpdf, support, at)
    for parameter in at:
        series = asy.bias(fit.of(parameter), order=1)
        assert is_closed(series)
        assert series.coefficients(**at)[1] == pytest.approx(expected[parameter], rel=1e-8, abs=1e-10)


@pytest.mark.parametrize("pole", [1, 2, 3])
def test_the_value_at_a_removable_pole(pole):
    series = asy.bias(fit_of("kumaraswamy").of("beta"), order=1)
    expected = cox_snell("log(a*b) + (a - 1)*log(x) + (b - 1)*log(1 - x**a)", UNIT, {"a": 2, "b": pole})["b"]
    found = [
        series.coefficients(alpha=2, beta=pole)[1],
        series.subs(beta="3*c").coefficients(alpha=2, c=sp.Rational(pole, 3))[1],
        pickle.loads(pickle.dumps(series)).subs(beta=pole).coefficient(1),
        series.lambdify("mpmath")(1, 2, pole),
    ]
    assert list(map(float, found)) == pytest.approx([expected] * 4, rel=1e-9)


@functools.cache
def beside(pole):
    """The series at n = 10, its compiled form, and the polynomial through its values some way from a pole."""
    series, nodes = asy.bias(fit_of("kumaraswamy").of("beta")), pole + np.array([-3, -2, -1, 1, 2, 3]) / 50

    def value(b):
        return np.polyval(series.coefficients(alpha=2, beta=b)[::-1], 0.1)

    return value, series.lambdify(), np.polynomial.Polynomial.fit(nodes, list(map(value, nodes)), 5)


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.sampled_from([2, 4]), st.sampled_from([-1, 0, 1]), st.floats(2, 16))
def test_both_orders_keep_their_digits_beside_a_pole(pole, side, digits):
    b, (value, function, smooth) = pole + side * 10**-digits, beside(pole)
    assert [value(b), function(10, 2, b)] == pytest.approx([smooth(b)] * 2, rel=1e-6)


@pytest.mark.parametrize("language", ["python", "r", "c"])
def test_emitted_code_has_the_value_at_a_removable_pole(language, tmp_path):
    series = asy.bias(fit_of("kumaraswamy").of("alpha"), order=1)
    points = [(1.0, 2.0, b) for b in (1.0, 2.0, 3.0, 2 + 1e-14, 3 - 1e-6, 1.00001, 2.5)]
    (found,) = emitted.values(language, tmp_path, [(series.code(language, name="f0"), points)])
    assert found == pytest.approx([series.coefficients(alpha=2, beta=b)[1] for _, _, b in points], rel=1e-6)


def test_a_corrected_estimate_is_checked_at_a_pole():
    estimate = fit_of("kumaraswamy").of("beta")
    series = asy.bias(asy.debias(estimate, order=1))
    assert asy.check(series, alpha=2, beta=2, method="quadrature").verdict == "pass"


def test_a_pole_that_is_not_removable_has_no_value():
    b = sp.Symbol("b", positive=True)
    gap = sp.polygamma(0, b) - sp.polygamma(0, 2)
    grows, vanishes = (
        Continued(stem="K", parameters=(b,), body=body, removable=(b - 2,))
        for body in (gap / (b - 2) ** 3, gap**2 / (b - 2))
    )
    assert (grows(2), vanishes(2)) == (sp.zoo, 0)
    np.testing.assert_equal(pointwise.values([grows(b), vanishes(b)], {b: sp.S(2)}), [np.nan, 0])


@pytest.mark.parametrize("shape", [0.001, 0.02])
def test_a_normal_tail_that_underflows(shape):
    """The logarithm of the observation is then nearly normal."""
    series = asy.bias(fit_of("birnbaum_saunders").of("alpha"), order=1)
    for value in (series.coefficients(alpha=shape, beta=1)[1], series.lambdify()(1, shape, 1)):
        assert value == pytest.approx(-0.75 * shape, rel=shape**2)


@pytest.mark.parametrize(
    ("logpdf", "support", "at"),
    [
        ("log((1 + (x/s)**2)*2/(s*sqrt(8*pi))) - (x/s)**2/2", HALF, {"s": 2}),
        ("log((s**2 + x**2 - 2*m*x + m**2)/(s**3*sqrt(8*pi))) - (x - m)**2/(2*s**2)", LINE, {"s": 2, "m": 1}),
    ],
    ids=["scale", "multiplied out"],
)
def test_location_and_scale_leave_integrals_that_are_constants(logpdf, support, at):
    series = asy.bias(asy.MLE(logpdf, support=support, positive="s").of("s"), order=1)
    integrals = [found for found in definitions(series.terms) if isinstance(found, Integral)]
    assert integrals and not any(found.parameters for found in integrals)
    assert "I_1" in str(series.coefficient(1)) and "I_1(" not in str(series.coefficient(1))
    term = series.coefficient(1)
    found = [
        series.coefficients(**at)[1],
        sp.lambdify(series.parameters, term)(*(at[s.name] for s in series.parameters)),
    ]
    assert found == pytest.approx([cox_snell(logpdf, support, at)["s"]] * 2, rel=1e-8)


def test_a_rate_stands_in_an_integral_only_beside_another():
    series = asy.bias(asy.MLE("log(a + b*x) - a*x - b*x^2/2", support=HALF, positive="a b").of("a"), order=1)
    a, b = series.parameters
    for found in (found for found in definitions(series.terms) if isinstance(found, Integral)):
        assert sp.simplify(found.law.density.xreplace({a: 2 * a, b: 4 * b}) / found.law.density) == 1
    assert not is_closed(series)


def test_a_chart_whose_exponential_overflows():
    logpdf = "log(2*a/s) - x/s + (a - 1)*log(1 - exp(-x/s)) - (a + 1)*log(1 + exp(-x/s))"
    series, at = asy.bias(asy.MLE(logpdf, support=HALF, positive="a s").of("a"), order=1), {"a": 2, "s": 3}
    assert series.coefficients(**at)[1] == pytest.approx(cox_snell(logpdf, HALF, at)["a"], rel=1e-8)
