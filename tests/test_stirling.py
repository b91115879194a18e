"""Gamma functions of the sample size, in each family of estimators."""

import mpmath
import pytest
import sympy as sp

import asymptotics as asy

HEDGES = "gamma((n - 1)/2)/(sqrt((n - 1)/2)*gamma((n - 2)/2))"


@pytest.mark.parametrize(
    ("factor", "truth"),
    [
        (HEDGES, lambda n: mpmath.rf((n - 2) / 2, 0.5) / mpmath.sqrt((n - 1) / 2)),
        ("choose(2*n, n)*sqrt(n)/4^n", lambda n: mpmath.binomial(2 * n, n) * mpmath.sqrt(n) / 4**n),
        ("exp(lgamma(n + 1/3) - lgamma(n))/n^(1/3)", lambda n: mpmath.rf(n, mpmath.mpf(1) / 3) / mpmath.cbrt(n)),
        (
            "digamma(n/2) - log(n) + n*trigamma(n)",
            lambda n: mpmath.psi(0, n / 2) - mpmath.log(n) + n * mpmath.psi(1, n),
        ),
    ],
)
def test_the_remainder_is_of_the_next_order(factor, truth):
    series = asy.mean(asy.of_means(f"({factor})*mean(x)", {"x": "normal(1, 1)"}), order=4)
    with mpmath.workdps(60):
        size = mpmath.mpf(10**6)
        assert abs(truth(size) - series.lambdify("mpmath")(size)) < 5 / size**5


def test_exact_factors_remove_every_term_of_a_bias():
    effect = asy.of_means(f"{HEDGES}*mean(x)/sd(x)*sqrt((n - 1)/n)", {"x": "normal(m, 1)"})
    assert asy.bias(effect, order=3).terms == (0, 0, 0, 0)
    fit = asy.MLE("-(x - m)^2/(2*s^2) - log(s) - log(2*pi)/2", positive="s")
    for unbiased in ("s*sqrt(n/2)*gamma((n - 1)/2)/gamma(n/2)", "log(s^2) + log(n/2) - digamma((n - 1)/2)"):
        assert asy.bias(fit.of(unbiased)).terms == (0, 0, 0)


def test_an_error_rate_with_the_exact_factor_and_with_its_series():
    exact, short = (asy.mean(f"Phi(-D/2*{factor})", order=1).terms for factor in (HEDGES, "(1 - 3/(4*n))"))
    assert sp.simplify(exact[1] - short[1]) == 0


def test_the_factor_is_simulated_where_its_gamma_functions_overflow():
    found = asy.simulate(asy.of_means(f"{HEDGES}*mean(x)", {"x": "normal(1, 1)"}), n=500, replicates=500, rng=0).mean()
    assert found.value == pytest.approx(float(mpmath.rf(249, 0.5) / mpmath.sqrt(249.5)), abs=1e-7)


def test_a_gamma_function_that_nothing_cancels_is_refused():
    with pytest.raises(asy.NoExpansionError):
        asy.mean(asy.of_means("mean(x)*gamma(n)/gamma(n/2)", {"x": "normal(1, 1)"}))
