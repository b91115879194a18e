"""Integrals and sums against any law, in doubles and in mpmath, against closed forms."""

import numpy as np
import pytest
import sympy as sp

from asymptotics._algebra.special import phi
from asymptotics._codegen import compiled, runtime
from numeric.precision import mp
from tests.laws import CASES, DIVERGENT, a, b, mean, x


@pytest.mark.parametrize("name", CASES)
def test_doubles(name):
    integral, truth, points = CASES[name]
    (found,) = compiled.for_numpy((a, b), [integral])(*np.transpose(points))
    assert found == pytest.approx([float(truth.subs({a: u, b: v})) for u, v in points], rel=1e-8, abs=0)


@pytest.mark.parametrize("name", CASES)
def test_mpmath(name):
    integral, truth, points = CASES[name]
    with mp.workdps(25):
        found, expected = compiled.for_mpmath((a, b), [integral, truth])(*points[0])
        assert abs(found / expected - 1) < 1e-18


@pytest.mark.parametrize("name", DIVERGENT)
def test_what_diverges_is_nan(name):
    assert np.isnan(compiled.for_numpy((a, b), [DIVERGENT[name]])(1, 1)[0])
    if "sum" not in name:
        assert mp.isnan(compiled.for_mpmath((a, b), [DIVERGENT[name]])(1, 1)[0])


def test_an_integral_that_nearly_underflows_has_a_value():
    def integrand(anchor, offset, d):
        w = anchor + offset
        return [-((w / d - d / 2) ** 2) / 2 - np.log(d * np.sqrt(2 * np.pi)), 1 / (1 + np.exp(w))]

    d = np.linspace(75, 77, 9)
    with np.errstate(all="ignore"):
        _, found = runtime.integrate(integrand, [d], [-np.inf, 0.0, d**2 / 2, np.inf], whole=False)
    assert found == pytest.approx(np.exp(-(d**2) / 8) * np.sqrt(np.pi / 2) / d, rel=1e-2, abs=1e-315)


def test_a_law_that_is_not_whole_gives_only_its_mass():
    mass, second = compiled.for_numpy((a, b), [mean(sp.S.One, a * phi(x)), mean(x**2, a * phi(x))])([1, 3], 1)
    assert mass == pytest.approx([1, 3])
    assert second == pytest.approx([1, np.nan], nan_ok=True)


def test_a_sum_is_spelled_out_as_one():
    assert mean(x, sp.Rational(1, 4), 1, 4, discrete=True).spelled_out().doit() == sp.Rational(5, 2)
