"""The likelihood ratio statistic and the information of a fit."""

import functools
import json
import pickle
import shlex

import pytest
import sympy as sp
from scipy import stats
from scipy.special import digamma, kl_div

import asymptotics as asy
from asymptotics._cli.main import main

GAUSS = "-(x - m)^2/(2*v) - log(2*pi*v)/2"
EXPONENTIAL = asy.MLE("log(r) - r*x", support=(0, "oo"), positive="r")
NORMAL = asy.MLE(GAUSS, positive="v")
WEIBULL = asy.MLE("log(k/s) + (k - 1)*log(x/s) - (x/s)^k", support=(0, "oo"), positive="k, s", censored=1)
LOGNORMAL = asy.MLE("log(phi((log(x) - m)/s)/(s*x))", support=(0, "oo"), positive="s", censored=2)


@pytest.mark.parametrize(
    ("fit", "names", "terms"),
    [
        (EXPONENTIAL, ["r"], (1, "1/6")),
        (NORMAL, "m", (1, "3/2")),
        (NORMAL, "v", (1, "11/6")),
        (NORMAL, "v, m", (2, "11/6")),
    ],
)
def test_bartletts_terms(fit, names, terms):
    assert asy.mean(pickle.loads(pickle.dumps(fit.likelihood_ratio(names)))).terms == tuple(map(sp.S, terms))


def test_simulation_has_the_exact_means_in_a_small_sample():
    """The first statistic is -n log(B), where B has a beta law. The second adds that for v when m is known."""
    n, ratios = 5, [NORMAL.likelihood_ratio(names) for names in ("m", "m, v")]
    run = asy.simulate([NORMAL.of("v"), *ratios], n=n, m=1, v=2, replicates=10_000, rng=0, workers=1)
    first = n * (digamma(n / 2) - digamma((n - 1) / 2))
    for ratio, exact in zip(ratios, [first, first + n * float(sp.log(n / 2) - digamma(n / 2))], strict=True):
        found = run.mean(ratio.name)
        assert found.left_out == 0
        assert found.value == pytest.approx(exact, abs=4 * found.error)


@pytest.mark.parametrize("n", [40, 80, 400])
def test_the_error_of_the_series_covers_the_exact_mean_for_rare_events(n):
    poisson = asy.MLE("x*log(m) - m - loggamma(x + 1)", support=(0, "oo"), discrete=True, positive="m")
    series = asy.mean(poisson.likelihood_ratio("m"))
    if n == 40:
        with pytest.raises(asy.SeriesRangeError):
            series.evaluate(n=n, m=0.1)
    else:
        found, exact = series.evaluate(n=n, m=0.1), stats.poisson(n / 10).expect(lambda y: 2 * kl_div(y, n / 10))
        assert found.error / 10 < abs(found.value - exact) < found.error


def test_a_quadratic_likelihood_is_fitted_in_every_sample():
    ratio = asy.MLE(GAUSS, positive="v", known="v").likelihood_ratio("m")
    found = asy.simulate(ratio, n=4, m=0, v=1, replicates=1000, rng=0, workers=1).mean()
    assert (found.left_out, found.value) == (0, pytest.approx(1, abs=4 * found.error))


def test_checks_under_censoring():
    assert asy.check(asy.mean(LOGNORMAL.likelihood_ratio("m")), m=0, s=1, method="quadrature").verdict == "pass"
    assert asy.check(LOGNORMAL.information(), m=0, s=1, method="quadrature").verdict == "pass"


def test_a_slope_in_normal_regression():
    """With k coefficients, of which q are tested, the statistic is -n log(B) for a beta B, and c1 = q(k + 1 - q/2)."""
    fit = asy.MLE(GAUSS.replace("- m", "- a - b*z"), positive="v", covariates={"z": [-1, 0, 2]})
    mean = asy.mean(fit.likelihood_ratio("b"))
    assert mean.terms == (1, sp.Rational(5, 2))
    for series in (mean.evaluate, functools.partial(asy.edgeworth(fit.of("b")).cdf, 1)):
        with pytest.raises(asy.InputError, match="multiple of the 3 rows"):
            series(n=100, a=0, b=1, v=1)


def test_a_wrong_term_fails_in_simulation():
    mean = asy.mean(EXPONENTIAL.likelihood_ratio("r"))
    found = asy.check(mean, r=2, claim={1: "1/3"}, method="simulation", replicates=50_000, rng=0, workers=1)
    assert found.verdicts == ("pass", "fail")


def test_sums_of_ratios_and_estimates():
    parts = {"W": NORMAL.likelihood_ratio("m"), "V": NORMAL.of("v")}
    v = NORMAL.fit.unknowns[1]
    assert asy.mean(asy.combine("V + W/(1 + 3/(2*n))", parts)).terms == (v + 1, -v)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: NORMAL.likelihood_ratio("s"), "'s' is not estimated"),
        (lambda: NORMAL.likelihood_ratio([]), "No parameter"),
        (lambda: asy.variance(NORMAL.likelihood_ratio("m")), "only the mean"),
        (lambda: asy.mean(NORMAL.likelihood_ratio("m"), order=2), "limit of 1"),
        (lambda: asy.mean(asy.combine("W^2", {"W": NORMAL.likelihood_ratio("m")})), "only in sums"),
        (lambda: asy.debias(NORMAL.likelihood_ratio("m")), "by a factor"),
        (lambda: asy.edgeworth(NORMAL.likelihood_ratio("m")), "only the mean"),
        (lambda: asy.covariance(EXPONENTIAL.of("r"), NORMAL.likelihood_ratio("m")), "its own fit"),
        (lambda: NORMAL.information()["m"], "two of the names"),
        (lambda: NORMAL.information().evaluate(m=0, v=-1), "v must"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(asy.AsymptoticsError, match=words):
        call()


def test_information():
    gamma = asy.MLE("(a - 1)*log(x) - x/s - a*log(s) - loggamma(a)", support=(0, "oo"), positive="a, s").information()
    a, s = gamma.parameters
    assert gamma.matrix == sp.Matrix([[sp.polygamma(1, a), 1 / s], [1 / s, a / s**2]])
    censored = asy.MLE("log(r) - r*x", support=(0, "oo"), positive="r", censored="c").information()
    assert censored.evaluate(r=2, c=0.5).item() == pytest.approx(float(1 - sp.exp(-1)) / 4)
    assert "I_1 = " in str(WEIBULL.information())


def test_command_line(capsys):
    def run(line):
        assert main([*shlex.split(line), "--logpdf", GAUSS, "--positive", "v", "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    assert run('derive "likelihood_ratio(m, v)"')["coefficients"] == ["2", "11/6"]
    assert run("information --at m=0 --at v=2")["values"] == [[0.5, 0], [0, 0.125]]
    assert run("information --at m=0 --at v=2 --check --method quadrature")["verdict"] == "pass"
