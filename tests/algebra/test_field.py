"""Canonical forms, calculus and printing must never change a value."""

import pytest
import sympy as sp
from hypothesis import assume, given
from hypothesis import strategies as st

from asymptotics import Phi, delta, logit, p, phi, w
from asymptotics._algebra.field import Field, Ratio, product
from asymptotics._algebra.polynomials import context, factor
from asymptotics._algebra.tidy import tidied, tidy
from asymptotics._codegen import compiled, pointwise

POINT = {p: sp.Rational(7, 5), delta: sp.Rational(5, 7), w: sp.Rational(-2, 3)}
EXPRESSIONS = st.recursive(
    st.sampled_from([p, delta, w, logit(sp.Rational(3, 10)), sp.S(2), -sp.S.Half]),
    lambda inner: (
        st.builds(sp.Add, inner, inner)
        | st.builds(lambda a, b: a * b, inner, inner)
        | st.builds(lambda a, k: (a**2 + delta) ** k, inner, st.sampled_from([-1, sp.S.Half, -sp.S(3) / 2]))
        | st.builds(lambda f, a: f(a), st.sampled_from([Phi, phi, sp.tanh]), inner)
    ),
    max_leaves=5,
)


def value(expression):
    return float(expression.xreplace(POINT).evalf(30))


@given(EXPRESSIONS)
def test_tidying_and_compiling_keep_the_value(expression):
    expected = pytest.approx(value(expression), rel=1e-10, abs=1e-13)
    assert value(tidied(expression)) == expected
    assert compiled.for_numpy(list(POINT), [expression])(*map(float, POINT.values()))[0] == expected
    assert pointwise.values([expression], POINT)[0] == expected


@given(EXPRESSIONS)
def test_derivatives_and_substitutions_agree_with_sympy(expression):
    found = tidy(Field()(expression).diff(delta).subs({w: p / 2 - 1}))
    assert value(found) == pytest.approx(value(expression.diff(delta).subs(w, p / 2 - 1)), rel=1e-10, abs=1e-13)


def test_identities_that_shorten_formulas():
    odds = logit(sp.Rational(3, 10))
    assert tidied(Phi(delta) + Phi(-delta)) == 1
    assert tidied(3 * phi(delta / 2 + odds / delta) - 7 * phi(delta / 2 - odds / delta)) == 0
    assert tidied(sp.sqrt(2 * delta**2 + 2) * sp.sqrt(delta**2 + 1) - sp.sqrt(2) * (delta**2 + 1)) == 0


_TERMS = st.dictionaries(st.tuples(*[st.integers(0, 2)] * 3), st.integers(-6, 6), min_size=1, max_size=4)


@given(_TERMS, _TERMS, st.integers(1, 6))
def test_factors_are_flints_even_where_it_is_not_asked(first, second, divisor):
    ring = context(3)
    for polynomial in (ring.from_dict(first) / divisor, ring.from_dict(first) * ring.from_dict(second)):
        (constant, found), (expected, factors) = factor(polynomial), polynomial.factor()
        assert constant == expected
        assert sorted((str(f), int(k)) for f, k in found) == sorted((str(f), int(k)) for f, k in factors)


@given(st.lists(_TERMS, min_size=4, max_size=4), st.sampled_from([0, 1, -3]))
def test_arithmetic_leaves_ratios_in_lowest_terms(terms, number):
    field = Field()
    variables = [field(x) for x in (p, delta, w)]
    a, b, c, d = (field.sum(product(field, [k, *map(pow, variables, at)]) for at, k in t.items()) for t in terms)
    assume(b and c and d)
    for x, y in [(a / b, c / d), (field(number), c / d), (a / b, field(number)), (a * c / b, c / (b * d))]:
        (above, below), (top, bottom) = x.parts, y.parts
        assert x * y == Ratio(field, above * top, below * bottom)
        assert x - y == Ratio(field, above * bottom - top * below, below * bottom)
        assert not y or x / y == Ratio(field, above * bottom, below * top)
    with pytest.raises(ZeroDivisionError):
        a / (b - b)
