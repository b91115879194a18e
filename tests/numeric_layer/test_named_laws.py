"""Each account of a named law against its density, which is typed here and integrated in mpmath."""

import mpmath
import numpy as np
import pytest
import sympy as sp
from sympy import stats

from asymptotics._families.means.laws import SIGNATURES, written_law
from numeric.experiments.means_laws import NamedLaw, grid
from numeric.experiments.means_variables import VARIANCE_FUNCTIONS

R, X = sp.Rational, sp.Symbol("x", positive=True)
LAWS = {
    "normal(1/2, 3/2)": (stats.Normal, sp.exp(-((X - R(1, 2)) ** 2) * R(2, 9)), (-20, -5, 0, 5, 20)),
    "exponential(3)": (stats.Exponential, sp.exp(-3 * X), (0, 1, 30)),
    "gamma(3, 1/2)": (stats.Gamma, X**2 * sp.exp(-2 * X), (0, 5, 50)),
    "chi_square(6)": (stats.ChiSquared, X**2 * sp.exp(-X / 2), (0, 20, 200)),
    "uniform(1, 4)": (stats.Uniform, X**0, (1, 4)),
    "lognormal(1, 1/4)": (stats.LogNormal, sp.exp(-8 * (sp.log(X) - 1) ** 2) / X, (0.1, 2, 4, 10, 100)),
    "beta(1/2, 3)": (stats.Beta, (1 - X) ** 2 / sp.sqrt(X), (0, 1)),
    "poisson(5/2)": (stats.Poisson, R(5, 2) ** X / sp.factorial(X), range(60)),
    "bernoulli(1/5)": (stats.Bernoulli, 4**-X, range(2)),
    "binomial(7, 1/5)": (stats.Binomial, sp.binomial(7, X) / 4**X, range(8)),
}


def read(text):
    name, arguments = written_law(text)
    return name, tuple(map(R, arguments))


def moments(density, support):
    """The first four, of a density that need not be normalised."""
    with mpmath.workdps(30):
        terms = [sp.lambdify(X, X**k * density, "mpmath") for k in range(5)]
        if isinstance(support, range):
            totals = [mpmath.fsum(term(mpmath.mpf(x)) for x in support) for term in terms]
        else:
            totals = [mpmath.quad(term, support) for term in terms]
        return np.array([float(total / totals[0]) for total in totals[1:]])


def test_every_law_is_here():
    assert {read(text)[0] for text in LAWS} | {"bivariate_normal"} == set(SIGNATURES)


@pytest.mark.parametrize("text", LAWS)
def test_nodes_draws_and_variance_functions(text):
    name, arguments = read(text)
    law, truth = NamedLaw(name, tuple(map(float, arguments))), moments(*LAWS[text][1:])
    (x,), weights = grid([law], None, 0.2, 20)
    assert [x**k @ weights for k in range(1, 5)] == pytest.approx(truth, rel=1e-12)
    mean, variance = truth[0], truth[1] - truth[0] ** 2
    for pooled in (1, 9)[: 1 + law.is_additive]:
        z = (law.source(np.random.default_rng(0), (40_000,), pooled) - mean) / np.sqrt(variance / pooled)
        assert abs(z.mean()) < 0.02
        assert abs(np.mean(z**2) - 1) < 4 * np.std(z**2) / 200
    if name in VARIANCE_FUNCTIONS:
        centre, v, slope, bend = map(float, VARIANCE_FUNCTIONS[name](*arguments))
        central = [(x - mean) ** k @ weights for k in (2, 3, 4)]
        expected = [v, v * slope, 3 * v**2 + v * slope**2 + 2 * bend * v**2]
        assert [mean, *central] == pytest.approx([centre, *expected], abs=1e-10)


@pytest.mark.parametrize("text", LAWS)
def test_a_sympy_variable_is_read_as_the_law_that_sympy_means(text):
    (name, arguments), (make, density, support) = read(text), LAWS[text]
    variable = make("x", *arguments)
    assert written_law(variable) == (name, arguments)
    own = stats.density(variable)
    inside = [0, 1] if isinstance(support, range) else [R(3, 2), 2] if name == "uniform" else [R(1, 4), R(1, 2)]
    first, second = (float(own(sp.S(x)) / density.subs(X, x)) for x in inside)
    assert first == pytest.approx(second, rel=1e-12)


def test_a_normal_pair():
    (x, y), weights = grid([NamedLaw("bivariate_normal", (1, -2, 3, 0.5, -0.6))], None, 0.25, 17)
    assert [x @ weights, y @ weights] == pytest.approx([1, -2])
    assert np.cov(x, y, aweights=weights, ddof=0).ravel() == pytest.approx([9, -0.9, -0.9, 0.25])
