"""Taylor numbers, and compiled formulas that are called on them, against mpmath's numerical derivatives."""

import mpmath
import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import ndtr

from asymptotics._algebra.special import TABLE, dzeta
from asymptotics._bridge.posed import for_taylor
from asymptotics._codegen import compiled, runtime
from numeric.contamination import under_the_integral
from numeric.contamination.nodes import Products
from numeric.contamination.taylor import Substitution, Taylor, full_ring, monomial
from numeric.errors import UnsupportedError

x = sp.Symbol("x", real=True)
RING = full_ring(1, 4)
CALLS = {
    sp.Min: sp.Min(x**2, 1 - x, evaluate=False),
    sp.Max: sp.Max(x**2, 1 - x, evaluate=False),
    sp.polygamma: sp.polygamma(1, x),
    sp.acosh: sp.acosh(1 + x),
    dzeta: dzeta(1, 2 + x),
    sp.zeta: sp.zeta(3, x),
}


def series(number):
    return [float(number.terms.get(monomial([0, k]), 0)) for k in range(5)]


def reference(function, at):
    with mpmath.workdps(40):
        return [float(c) for c in mpmath.taylor(function, mpmath.mpf(at), 4)]


@pytest.mark.parametrize(
    "function", [f for f in TABLE if callable(f) and not isinstance(f, sp.Basic)], ids=lambda f: f.__name__
)
def test_every_function_of_the_table_has_its_series(function):
    call = CALLS.get(function) or (function(x, x**2) if function.__name__ == "logaddexp" else function(x))
    formula = call * sp.exp(x / 3) + x ** sp.Rational(-3, 2) + 2**x + x**x
    precise = compiled.for_mpmath([x], [formula])
    for at in (0.3, 0.8):
        (found,) = for_taylor([x], [formula])(Taylor.variable(RING, 1) + at)

        def value(t):
            with compiled.mp.workprec(mpmath.mp.prec):
                return mpmath.mpf(precise(t)[0])

        assert series(found) == pytest.approx(reference(value, at), rel=1e-11)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.floats(-2, 2), min_size=6, max_size=6), st.floats(0.3, 3))
def test_inverse_functions_undo_one_another_in_two_variables(coefficients, constant):
    ring = full_ring(2, 4)
    a, b = Taylor.variable(ring, 1), Taylor.variable(ring, 2)
    step = Taylor.variable(ring, 0)
    u = sum(c * term for c, term in zip(coefficients, (a, b, a * b, a * a, step, step * b), strict=True)) + constant
    for same in (np.exp(np.log(u)), np.sqrt(u) ** 2, 1 / (1 / u), np.tan(np.arctan(u)), np.log1p(np.expm1(u))):
        assert max(map(abs, (same - u).terms.values())) < 1e-9
    through = Substitution(ring, [u.rest])(np.log(Taylor.variable(RING, 1) + constant))
    assert max(map(abs, (through - np.log(u)).terms.values())) < 1e-9


def test_powers_of_n_are_carried_beside_the_series():
    n = Taylor(full_ring(0, 6), {0: 1.0}, power=1)
    found = np.sqrt((n - 4) / (n - 2)).at_power()
    assert [found.terms[k] for k in range(4)] == pytest.approx([1, -1, -2.5, -6.5])
    assert np.minimum(n * 0.4, 50.0) == 50
    for irregular in (lambda: np.exp(n), lambda: np.sqrt(n) + 1, lambda: np.log(n)):
        with pytest.raises(UnsupportedError, match="power series"):
            irregular()


def test_a_kink_at_the_limit_is_refused():
    with pytest.raises(UnsupportedError, match="kink"):
        abs(Taylor.variable(RING, 1))


def test_an_integral_follows_its_inputs_and_its_edges():
    def integrand(anchor, offset, t):
        z = anchor + offset
        return [
            -((z - t) ** 2) / 2 - np.log(2 * np.pi) / 2,
            (np.sign(anchor - t * t + offset) + 1) / 2,
            np.abs(anchor - 2 + offset),
        ]

    t = Taylor.variable(RING, 1) + 0.7
    with np.errstate(all="ignore"):
        mass, above, distance = under_the_integral(runtime.integrate)(
            integrand, [t], [-np.inf, t * t, 2.0, np.inf], True
        )
    assert series(mass) == pytest.approx([1, 0, 0, 0, 0], abs=1e-10)
    assert series(above) == pytest.approx(reference(lambda t: mpmath.ncdf(t - t * t), 0.7), rel=1e-9)
    folded = reference(lambda t: 2 * mpmath.npdf(t - 2) + (t - 2) * (2 * mpmath.ncdf(t - 2) - 1), 0.7)
    assert series(distance) == pytest.approx(folded, rel=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_a_few_nodes_integrate_every_product_of_marks(seed):
    z = np.linspace(-10, 10, 801)
    weights = np.exp(-(z**2) / 2) * 0.025 / np.sqrt(2 * np.pi)
    marks = [np.array([1 + 0 * z, ndtr(z)]), np.array([z, np.cos(z)])]
    chosen = Products([marks] * 2, 2, weights, seed).select(1e-12)
    nodes, own = z[chosen.places], chosen.cardinals @ weights
    assert len(nodes) == 10
    assert own @ ndtr(nodes) ** 2 == pytest.approx(1 / 3, rel=1e-11)
    assert own @ (nodes * ndtr(nodes)) == pytest.approx(0.5 / np.sqrt(np.pi), rel=1e-11)
    assert own @ np.cos(nodes) ** 2 == pytest.approx((1 + np.exp(-2)) / 2, rel=1e-11)
