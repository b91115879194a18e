"""Smooth functions of sample means."""

import pickle

import mpmath
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import asymptotics as asy
from tests.checks import assert_confirmed

PAIR = {"x, y": "bivariate_normal(m1, m2, s1, s2, rho)"}
GAMMAS = {"x": "gamma(a, s)", "y": "gamma(b, 1)"}


def agree(expansion, expected):
    names = {symbol.name: symbol for symbol in expansion.parameters}
    pairs = zip(expansion.terms, expected, strict=True)
    return all(sp.simplify(term - sp.sympify(formula, names)) == 0 for term, formula in pairs)


def test_correlation_has_the_published_bias_and_variance():
    r = asy.of_means("corr(x, y)", PAIR)
    assert agree(asy.bias(r), ["0", "-rho*(1 - rho**2)/2", "-3*rho*(1 - rho**2)*(1 + 3*rho**2)/8"])
    assert agree(asy.variance(r), ["0", "(1 - rho**2)**2", "(1 - rho**2)**2*(1 + 11*rho**2/2)"])
    assert pickle.loads(pickle.dumps(asy.bias(r))) == asy.bias(r)


def test_ratio_of_gamma_means_is_the_series_of_its_exact_mean():
    ratio = asy.of_means("mean(x)/mean(y)", GAMMAS)
    assert agree(asy.mean(ratio, order=6), [f"a*s/b**{k + 1}" for k in range(7)])
    assert agree(asy.mse(ratio) - asy.variance(ratio), ["0", "0", "(a*s/b**2)**2"])
    assert "series" not in ratio.describe()


def test_general_cumulants():
    unbiased = asy.of_means("var(x)*n/(n - 1)")
    assert agree(asy.mean(unbiased), ["k_2", "0", "0"])
    assert agree(asy.variance(unbiased), ["0", "k_4 + 2*k_2**2", "2*k_2**2"])
    assert agree(asy.bias(asy.of_means("mean(x)/mean(y)"), order=1), ["0", "k_10*k_02/k_01**3 - k_11/k_01**2"])
    assert agree(asy.mean(asy.of_means("mean((x - mean(x))^3)")), ["k_3", "-3*k_3", "2*k_3"])


def test_means_of_logarithms():
    statistic = asy.of_means("log(mean(x)) - mean(log(x))", {"x": "gamma(a, s)"})
    assert agree(asy.bias(statistic), ["0", "-1/(2*a)", "-1/(12*a**2)"])


@settings(derandomize=True, deadline=None, max_examples=8)
@given(st.integers(-2, 3), st.integers(0, 2))
def test_closed_moments_match_quadrature(r, j):
    statistic = asy.of_means(f"mean(x^({r})*log(x)^{j} + x)", {"x": "beta(a, b)"})
    integral = mpmath.quad(lambda x: (x**r * mpmath.log(x) ** j + x) * x**7 * (1 - x) ** 2, [0, 1]) / mpmath.beta(8, 3)
    assert asy.mean(statistic, order=0).coefficients(a=8, b=3) == pytest.approx([float(integral)], rel=1e-10)


def test_moments_that_need_not_exist_are_marked_and_do_not_pass_on_noise():
    ratio = asy.of_means("mean(x)/mean(y)", {"x": "normal(1, 1)", "y": "normal(m, 1)"})
    assert ratio.describe()["series"].startswith("formal")
    assert asy.check(asy.bias(ratio), m=0.001, method="simulation", rng=1).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("formula", "law", "message"),
    [
        ("abs(mean(x))", "normal(0, 1)", "kink"),
        ("1/mean(x)", "normal(0, 1)", r"1/mean\(x\) is not smooth"),
        ("mean(x) + log(n)/n", "uniform(0, w)", r"term log\(n\)/n"),
        ("mean(x) + n^(-5/2)", "beta(a, b)", r"term n\*\*\(-5/2\)"),
        ("1/mean(1/x)", "gamma(3, s)", "diverges"),
        ("mean(log(x))", "normal(0, 1)", "closed form"),
        ("n*mean(x)", "poisson(lambda)", "divide the formula by n"),
        ("x*mean(x)", "poisson(1)", "outside"),
        ("mean(y)", "poisson(1)", "no law"),
        ("mean(x", "poisson(1)", "bracket"),
        ("mean(x)", "gama(1, 1)", "did you mean"),
        ("mean(x)", "bernoulli(2)", "between 0 and 1"),
    ],
)
def test_refusals(formula, law, message):
    with pytest.raises(asy.InputError, match=message):
        asy.mean(asy.of_means(formula, {"x": law}))


def test_points_and_laws_that_cannot_be_used():
    with pytest.raises(asy.InputError, match="diverges"):
        asy.bias(asy.of_means("1/mean(1/x)", {"x": "gamma(a, 1)"})).coefficients(a=2.5)
    with pytest.raises(asy.InputError, match="positive"):
        asy.bias(asy.of_means("log(mean(x))", {"x": "normal(m, 1)"})).coefficients(m=-1)


@pytest.mark.parametrize(
    ("formula", "laws", "point"),
    [
        ("corr(x, y)", PAIR, {"m1": 1, "m2": 0, "s1": 2, "s2": 1, "rho": 0.6}),
        ("mean(x)/mean(y)", GAMMAS, {"a": 2, "s": 1, "b": 3}),
        ("mean(x)/mean(y)", {"x": "uniform(0, 2)", "y": "beta(2, 3)"}, {}),
    ],
)
def test_check_passes_the_truth_and_would_fail_a_wrong_claim(formula, laws, point):
    assert_confirmed(asy.bias(asy.of_means(formula, laws)), **point)


def test_general_cumulants_evaluate_but_cannot_be_checked():
    bias = asy.bias(asy.of_means("mean(x)/mean(y)"), order=1)
    assert bias.coefficients(k_10=1, k_01=2, k_11=0, k_02=4) == [0, 0.5]
    with pytest.raises(asy.UnsupportedError, match="name a distribution"):
        asy.check(bias)
