"""Maximum likelihood under censoring on the right."""

import json

import mpmath
import pytest
import sympy as sp
from scipy import stats

import asymptotics as asy
from asymptotics._cli.main import main
from asymptotics._codegen import compiled
from asymptotics._families.likelihood.density import CENSORED
from numeric.errors import InputError
from tests import reference

HALF_LINE = {"support": (0, "oo")}
EXPONENTIAL = "log(r) - r*x", HALF_LINE | {"positive": "r"}
WEIBULL = "log(k/s) + (k - 1)*log(x/s) - (x/s)^k", HALF_LINE | {"positive": "k, s"}
NORMAL = "-(x - m)^2/(2*s^2) - log(2*pi*s^2)/2", {"positive": "s"}
POISSON = "x*log(m) - m - loggamma(x + 1)", HALF_LINE | {"positive": "m", "discrete": True}


def fitted(law, time):
    return asy.MLE(law[0], censored=time, **law[1])


def test_reference_weibull():
    (row,) = (row for row in reference.rows("designs") if "censored" in row)
    fit = fitted(WEIBULL, row["censored"])
    for name, wanted in row["first_order"].items():
        assert asy.bias(fit.of(name), order=1).coefficients(**row["at"])[1] == pytest.approx(wanted, rel=1e-6)


@pytest.mark.parametrize(
    ("law", "at", "frozen"),
    [
        (WEIBULL, {"k": 0.7, "s": 3}, stats.weibull_min(0.7, scale=3)),
        (NORMAL, {"m": -8, "s": 1}, stats.norm(-8)),
        (("log(s) - 2*log(x) - s/x", HALF_LINE | {"positive": "s"}), {"s": 3}, stats.invgamma(1, scale=3)),
        (("(a - 1)*log(x) - x - loggamma(a)", HALF_LINE | {"positive": "a"}), {"a": 1.5}, stats.gamma(1.5)),
        (("-abs(x) - log(2) + log(1 + t*tanh(x))", {"ranges": {"t": (-1, 1)}}), {"t": 0}, stats.laplace()),
        (POISSON, {"m": 1.5}, stats.poisson(1.5)),
    ],
    ids=["Weibull", "far normal tail", "falling chart", "gamma", "kink", "Poisson"],
)
def test_the_survival_function(law, at, frozen):
    fit = fitted(law, "c").fit
    function = compiled.for_numpy(fit.density.parameters, [fit.log_likelihood.subs(CENSORED, 1)])
    (found,) = function(*((at | {"c": 2})[x.name] for x in fit.density.parameters))
    assert found == pytest.approx(frozen.logsf(2), rel=1e-9)


def test_the_exponential_mean_against_its_exact_law():
    """Given d failures, the total time has a known mean. So the mean of time/d is a sum over the binomial law of d."""
    series = asy.mean(fitted(EXPONENTIAL, 1).of("1/r")).coefficients(r=1)
    with mpmath.workdps(30):
        seen = 1 - mpmath.exp(-1)

        def gap(n):
            chances = ((d, mpmath.binomial(n, d) * seen**d * (1 - seen) ** (n - d)) for d in range(1, n + 1))
            exact = sum(chance * (2 - 1 / seen + mpmath.mpf(n - d) / d) for d, chance in chances)
            return float(exact) - sum(c / n**k for k, c in enumerate(series))

        assert gap(200) / gap(400) == pytest.approx(8, rel=0.02)


@pytest.mark.parametrize(
    ("law", "at", "time"), [(NORMAL, {"m": 0, "s": 1}, 9), (POISSON, {"m": 1}, 25)], ids=["normal", "Poisson"]
)
def test_a_late_time_gives_the_uncensored_series(law, at, time):
    found, wanted = (asy.variance(fitted(law, c).of("m")).coefficients(**at) for c in (time, None))
    assert found == pytest.approx(wanted, abs=1e-9)


def test_a_number_is_the_symbol_at_that_value_on_any_scale():
    given, symbolic = (asy.bias(fitted(WEIBULL, time).of("s"), order=1) for time in (3000, "c"))
    assert [symbol.name for symbol in given.parameters] == ["k", "s"]
    assert given.coefficients(k=2, s=3000)[1] == pytest.approx(3000 * symbolic.coefficients(k=2, s=1, c=1)[1])


def test_normal_moments_are_closed_and_a_part_of_a_law_prints_as_an_integral():
    assert "integral" not in str(asy.bias(fitted(NORMAL, "c").of("m"), order=1))
    assert "the integral of log(t)*f(t) over (0, u_1)" in str(asy.bias(fitted(WEIBULL, "c").of("k"), order=1))


@pytest.mark.parametrize("time", [2, "c"])
def test_a_correction_removes_the_first_order(time):
    assert asy.bias(asy.debias(fitted(EXPONENTIAL, time).of("r"), order=1), order=1).coefficient(1) == sp.S.Zero


def test_the_command_line_takes_a_time_of_zero(capsys):
    assert main(["derive", "m", "--logpdf", "-(x - m)^2/2 - log(2*pi)/2", "--censored", "0", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["conventions"]["censored"] == "above 0"


@pytest.mark.parametrize(
    ("law", "time", "cause"),
    [
        (EXPONENTIAL, 0, "inside the support"),
        (EXPONENTIAL, "r", "not free"),
        (EXPONENTIAL, "oo", "finite number"),
        (EXPONENTIAL, [1, 2], "censored"),
        (POISSON, 2.5, "whole numbers"),
    ],
    ids=str,
)
def test_refusals(law, time, cause):
    with pytest.raises(InputError, match=cause):
        fitted(law, time)


def test_a_symbol_is_held_to_the_support():
    with pytest.raises(InputError, match="c must"):
        asy.bias(fitted(EXPONENTIAL, "c").of("r")).coefficients(r=1, c=-1)
