"""Moments in a few independent integrals are the moments themselves."""

import functools
import itertools

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import asymptotics as asy
from asymptotics._algebra.field import Field
from asymptotics._algebra.named import Integral, definitions
from asymptotics._algebra.untidy import Untidy
from asymptotics._families.likelihood.sample import Sample

HALF = {"support": (0, "oo"), "positive": "a"}
LAWS = {
    "a finite end": ("2*log(a) - log(a^2 + 1) + log(a + x) - a*x", HALF),
    "a quadratic divisor": ("3*log(a) - log(a^3 + 2) + log(a + x^2) - a*x", HALF),
    "a divisor that vanishes at an end": ("log(6/a) - 2*x/a + log(1 - exp(-x/a))", HALF),
    "a heavy tail": ("log(6/(2*a + 1)) + log(a + x) - 4*log(1 + x)", HALF),
    "Phi": ("log(2*phi(x)*Phi(a*x))", {}),
    "a kink": ("log(a^2/(2*(a^2 + 1))) + log(a + abs(x)) - a*abs(x)", {"positive": "a"}),
    "a sum": ("2*log(a) + log(x + a + 2) - (x + 3)*log(a + 1)", {**HALF, "discrete": True}),
}


@functools.cache
def sample_of(name):
    logpdf, keywords = LAWS[name]
    return Sample(asy.MLE(logpdf, **keywords).fit)


@pytest.mark.parametrize("name", LAWS)
@pytest.mark.parametrize("form", ["monomials", "by parts"])
def test_each_form_of_a_moment_agrees_with_plain_quadrature(name, form):
    sample = sample_of(name)
    means, (a,) = sample.means, sample.fit.unknowns
    score, slope, bend = (sample.jet(0, *[0] * k)[1] for k in range(3))
    wanted = [tuple(sorted(features)) for features in (bend, score * 3, score + slope, slope * 2 + score)]
    points = [{a: sp.Rational(value)} for value in ("0.3", "1.7")]
    found = means.evaluated([means.integral(features, form).expr for features in wanted], points)
    assert found == pytest.approx(means.numbers(wanted, points), rel=1e-8, abs=1e-12)


def test_integration_by_parts_leaves_one_integral_at_both_orders():
    fit = asy.MLE("log(t) + log(a + t*x) - log(a + 1) - t*x", support=(0, "oo"), positive="t a")
    series = asy.bias(fit.of("t"))
    assert sum(isinstance(found, Integral) for found in definitions(series.terms)) == 1
    assert asy.check(series, t=1.5, a=0.8, method="quadrature").verdict == "pass"


def test_terms_that_diverge_apart_stay_together():
    """Near zero the feature is a difference of terms in 1/x, with infinite means for a under one. Times x it is not."""
    sample = Sample(asy.MLE("log(a*b) - b*x + (a - 1)*log(1 - exp(-b*x))", support=(0, "oo"), positive="a b").fit)
    means, x, (a, b) = sample.means, sample.fit.density.variable, sample.fit.unknowns
    fall = sp.exp(b * x) - 1
    _, feature = means.feature(means.field(b * x / fall**2 - 1 / fall))
    assert len(means.integral(feature, "monomials").atoms_with(a)) == 1
    _, feature = means.feature(means.field(b * x / fall**2 * b * x - b * x / fall))
    assert len(means.integral(feature, "monomials").atoms_with(a)) == 2


SYMBOLS = sp.symbols("a b")
ATOMS = [*SYMBOLS, sp.pi, sp.polygamma(1, SYMBOLS[0]), sp.sqrt(2), sp.exp(SYMBOLS[1])]
TERMS = st.tuples(st.fractions(-30, 30, max_denominator=12), st.lists(st.sampled_from(ATOMS), max_size=12))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(TERMS, max_size=6), st.lists(TERMS, max_size=2))
def test_the_quick_form_of_a_ratio_is_that_ratio(above, below):
    field = Field()
    for atom in itertools.chain(sp.symbols("c:9"), ATOMS):  # Some variables then have two digits.
        field.index(atom)
    top, bottom = (field(sum(sp.Rational(c) * sp.Mul(*atoms) for c, atoms in terms)) for terms in (above, below))
    ratio = field.reduced(top / (bottom or 1))
    assert field.reduced(field(Untidy(field)(ratio)) - ratio) == 0
