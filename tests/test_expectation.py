"""Expectations of expressions in named variables."""

import pytest
import sympy as sp
from sympy import stats

import asymptotics as asy

n = sp.Symbol("n", positive=True, integer=True)
R = sp.Rational


def test_log_chi_square_is_the_series_of_the_digamma_function():
    expansion = asy.expectation(sp.log(stats.ChiSquared("X", n) / n), order=6)
    assert expansion.terms == (0, -1, R(-1, 3), 0, R(2, 15), 0, R(-16, 63))


def test_users_symbols_are_kept():
    mu, sigma = sp.Symbol("mu"), sp.Symbol("sigma", positive=True)
    expansion = asy.expectation(sp.cos(stats.Normal("X", mu, sigma / sp.sqrt(n))))
    assert expansion.terms == (sp.cos(mu), -(sigma**2) * sp.cos(mu) / 2, sigma**4 * sp.cos(mu) / 8)


@pytest.mark.parametrize(
    ("formula", "variables", "terms"),
    [
        ("Z^2/(V/n)", {"Z": "normal(0, 1)", "V": "chi_square(n)"}, (1, 2, 4)),
        ("Z^2/V", {"Z": "normal(2*sqrt(n), 1)", "V": "chi_square(n - 1)"}, (4, 13, 39)),
        ("log(X) - log(n)", {"X": "chi_square(n - 1)"}, (0, -2, R(-11, 6))),
        ("X^2", {"X": "binomial(n, 3/n)"}, (12, -9, 0)),
        ("n/(X + 1)", {"X": "binomial(n, 1/2)"}, (2, -2, 2)),
        ("n/(X + 1)", {"X": "poisson(2*n)"}, (R(1, 2), 0, 0)),
        ("n*(X/n - 1)^2", {"X": "gamma(n + 1, 1)"}, (1, 2, 0)),
    ],
)
def test_series_of_exact_means(formula, variables, terms):
    assert asy.expectation(formula, variables=variables).terms == terms


def test_variance_of_the_t_statistic():
    t = asy.of_variables("Z/sqrt(V/n)", {"Z": "normal(0, 1)", "V": "chi_square(n)"})
    assert asy.variance(t, order=3).terms == (1, 2, 4, 8)


@pytest.mark.parametrize(
    ("formula", "law", "message"),
    [
        ("X", "chi_square(n)", "divide the formula by n"),
        ("log(X)", "chi_square(n)", r"term log\(n\)"),
        ("X/n", "poisson(n + sqrt(n))", r"term 1/sqrt\(n\)"),
        ("X/n", "poisson(n + log(n))", "no series"),
        ("X/n", "poisson(n + n^(1/3))", "no series"),
        ("X", "normal(1, n^(-1/3))", "no series"),
        ("X", "normal(1, exp(-n))", "no series"),
        ("X/n", "poisson(-n)", "positive"),
        ("abs(X/n - 1)", "chi_square(n)", "kink"),
        ("exp(X)", "normal(0, 1)", "no polynomial"),
        ("X", "beta(n, n)", "use normal"),
    ],
)
def test_refusals(formula, law, message):
    with pytest.raises(asy.InputError, match=message):
        asy.expectation(formula, variables={"X": law})


@pytest.mark.parametrize(
    ("formula", "variables"),
    [
        ("log(X/n)", {"X": "chi_square(n - 1)"}),
        ("Z^2/(V/n)", {"Z": "normal(0, 1)", "V": "chi_square(n)"}),
        ("exp(X)", {"X": "normal(1, 1/sqrt(n))"}),
        ("log((X + 1)/n)", {"X": "binomial(n/2, 0.3)"}),
        ("sqrt(X/n)", {"X": "poisson(2*n)"}),
    ],
)
def test_check_passes_the_truth_and_fails_a_wrong_claim(formula, variables):
    expansion = asy.expectation(formula, variables=variables)
    options = {"rng": 1}
    assert asy.check(expansion, **options).verdict == "pass"
    assert asy.check(expansion, claim={2: 2 * expansion.coefficient(2)}, **options).verdicts[2] == "fail"


T = ("Z/sqrt(V/n)", {"Z": "normal(0, 1)", "V": "chi_square(n)"})
LOG = ("log(X/n)", {"X": "chi_square(n - 1)"})


@pytest.mark.parametrize(
    ("verb", "definition", "more"),
    [
        (asy.variance, T, {"order": 3}),
        (asy.cumulant, T, {"k": 4}),
        (asy.mean, LOG, {"order": 5}),
        (asy.cumulant, LOG, {"k": 3, "order": 3}),
        (asy.mse, ("n/(X + 1)", {"X": "binomial(n/2, 0.3)"}), {}),
        (
            asy.bias,
            (
                "Z^12*X/n + B*E^3",
                {"Z": "normal(0, 1)", "X": "poisson(n + 1)", "B": "bernoulli(1/3 + 1/n)", "E": "exponential(2)"},
            ),
            {"order": 1},
        ),
        (asy.mean, ("n^2*(X/n - 1)^4", {"X": "gamma(n + 1, 1)"}), {}),
    ],
)
def test_quadrature_resolves_every_quantity(verb, definition, more):
    expansion = verb(asy.of_variables(*definition), **more)
    check = asy.check(expansion, method="quadrature")
    (found,) = check.recoveries
    assert check.verdict == "pass"
    assert found.values == pytest.approx(expansion.coefficients(), rel=1e-13, abs=1e-20)
    assert max(found.resolutions) < 1e-12 * max(map(abs, found.values))


def test_the_limit_of_a_high_power():
    run = asy.simulate(asy.of_variables("Z^10", {"Z": "normal(0, 1)"}), n=10, rng=0, replicates=1000)
    assert run.mean().value - run.bias().value == pytest.approx(945)
