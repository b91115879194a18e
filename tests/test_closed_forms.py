"""The rules that close moments, against reference values and against quadrature."""

import functools
import pickle

import mpmath
import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import asymptotics as asy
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
    """The first-order biases from mpmath's quadrature, as K⁻¹ Σ (E[l_rs l_t] + E[l_rst]/2) K⁻¹_st."""
    x, *names = sp.symbols(["x", *at], real=True)
    log_density = sp.sympify(logpdf, {symbol.name: symbol for symbol in (x, *names)})
    values = dict(zip(names, at.values(), strict=True))
    # The nodes are shared by all the means. They are even in the logarithm or the log-odds of x.
    u = [mpmath.mpf(j) / 6 for j in range(-240, 241)]
    place = {UNIT: 1 / (1 + sp.exp(-x)), HALF: sp.exp(x), LINE: x}[support]
    nodes, slopes = (list(map(sp.lambdify(x, f, "mpmath"), u)) for f in (place, place.diff(x)))

    @functools.cache
    def column(*symbols):
        function = sp.lambdify(x, (log_density.diff(*symbols) if symbols else log_density).subs(values), "mpmath")
        return np.array([float(function(node)) for node in nodes])

    mass = np.exp(column()) * np.array(slopes, dtype=float) / 6

    def mean(*factors):
        return (mass * np.prod([column(*sp.ordered(factor)) for factor in factors], axis=0))[mass > 0].sum()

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
        ("log(a*s) + (s - 1)*log(x) - (a + 1)*log(1 + x**s)", HALF, {"a": 3, "s": 2}),
        ("log(x + s) - log(2*a*sqrt(2*pi*s*x**3)) - (x - s)**2/(2*a**2*s*x)", HALF, {"a": 0.8, "s": 3}),
        ("log(2*cosh(x - m)/a) - 2*sinh(x - m)**2/a**2 - log(2*pi)/2", LINE, {"a": 2, "m": 1}),
        ("log(15/pi**4) + 3*log(x) - 4*log(s) - log(exp(x/s) - 1)", HALF, {"s": 2}),
        ("-log(2*s) - 2*log(cosh(x/(2*s)))", HALF, {"s": 2}),
        ("-log(pi*s*cosh((x - m)/s))", LINE, {"s": 1, "m": 1}),
        ("log(a) + m + (a - 1)*log(x*(1 - x)) - 2*log(x**a*exp(m) + (1 - x)**a)", UNIT, {"a": 2, "m": 0.5}),
    ],
    ids=["exponentiated", "burr", "reciprocal", "sinh", "planck", "sech squared", "sech", "log-odds"],
)
def test_other_laws_and_spellings_are_closed(logpdf, support, at):
    fit = asy.MLE(logpdf, support=support, positive=[name for name in at if name != "m"])
    with mpmath.workdps(60):
        expected = cox_snell(logpdf, support, at)
    for parameter in at:
        series = asy.bias(fit.of(parameter), order=1)
        assert is_closed(series)
        assert series.coefficients(**at)[1] == pytest.approx(expected[parameter], rel=1e-8, abs=1e-10)


@pytest.mark.parametrize("pole", [1, 2, 3])
def test_the_value_at_a_removable_pole(pole):
    series = asy.bias(fit_of("kumaraswamy").of("beta"), order=1)
    with mpmath.workdps(60):
        expected = cox_snell(DENSITIES["kumaraswamy"]["logpdf"].replace("beta", "b"), UNIT, {"alpha": 2, "b": pole})[
            "b"
        ]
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
