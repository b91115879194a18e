"""The law of an estimator through 1/n, against exact laws; its refusals, its emitted code and its check."""

import json
import pickle
import shlex
import shutil
import subprocess

import numpy as np
import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import asymptotics as asy
from asymptotics._cli.main import main
from tests import emitted

EXPONENTIAL = asy.MLE("log(r) - r*x", support=(0, "oo"), positive="r")
NORMAL = asy.MLE("-(x - m)^2/(2*v) - log(2*pi*v)/2", positive="v")
RATE = asy.edgeworth(EXPONENTIAL.of("r"))
OPTIONS = 'r --logpdf "log(r) - r*x" --support 0 oo --positive r --at r=2'
X, LEVELS = np.linspace(-2, 2, 9), np.array([0.05, 0.3, 0.6, 0.95])


def test_cumulants_of_the_exponential_rate():
    r = RATE.parameters[0]
    assert (RATE.variance, RATE.cumulants[2] * r**3, RATE.cumulants[3] * r**4) == (r**2, 4 * r**3, 30 * r**4)


def test_errors_fall_as_n_to_the_minus_three_halves():
    """n times the true rate over the estimate has a gamma law."""

    def errors(n):
        cdf, quantile = stats.gamma.sf(n / (1 + X / n**0.5), n), (n / stats.gamma.isf(LEVELS, n) - 1) * n**0.5
        return np.array([abs(RATE.cdf(X, n=n, r=2) - cdf).max(), abs(RATE.quantile(LEVELS, n=n, r=2) - quantile).max()])

    assert np.log(errors(400) / errors(6400)) / np.log(16) == pytest.approx([1.5, 1.5], abs=0.03)


@pytest.mark.parametrize("mean", [NORMAL.of("m"), asy.of_means("mean(x)", {"x": "normal(m, sqrt(v))"}, positive=["v"])])
def test_the_studentized_normal_mean_is_students_t(mean):
    """The variance has the divisor n. A symmetric law has no term in n^(-3/2)."""
    law = asy.edgeworth(mean, studentized=True)
    for n in (30, 300):
        t = stats.t(n - 1, scale=(n / (n - 1)) ** 0.5)
        assert law.cdf(X, n=n, m=1, v=3) == pytest.approx(t.cdf(X), abs=0.5 / n**2)
        assert law.quantile(LEVELS, n=n, m=1, v=3) == pytest.approx(t.ppf(LEVELS), abs=5 / n**2)


def test_the_studentized_mean_of_any_law():
    law = asy.edgeworth(asy.of_means("mean(x)"), studentized=True)
    (k2, k3, k4), z = law.parameters, law.variable
    skew, kurtosis = k3 / k2 ** sp.Rational(3, 2), k4 / k2**2
    first = skew * (2 * z**2 + 1) / 6
    second = z * (kurtosis * (z**2 - 3) / 12 - skew**2 * (z**4 + 2 * z**2 - 3) / 18 - (z**2 + 3) / 4)
    assert [sp.expand(a - b) for a, b in zip(law.polynomials, (first, second), strict=True)] == [0, 0]


@given(st.integers(6, 500), st.floats(-8, 8), st.floats(0.01, 1))
def test_what_is_returned_is_a_distribution_function(n, x, step):
    law = asy.edgeworth(EXPONENTIAL.of("1/r"))
    try:
        low, high = law.cdf([x, x + step], n=n, r=1)
    except asy.SeriesRangeError:
        assert max(abs(x), abs(x + step)) > 1.9
    else:
        assert 0 <= low <= high + 1e-15 and high <= 1


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: RATE.cdf(1, n=4, r=1), "term in 1/n moves"),
        (lambda: asy.edgeworth(EXPONENTIAL.of("1/r")).cdf(-2.6, n=8, r=1), "only for x from -2"),
        (lambda: RATE.quantile(1e-12, n=20, r=1), "only for q from"),
        (lambda: RATE.quantile(1, n=20, r=1), "strictly between"),
        (lambda: RATE.cdf(None, n=20, r=1), "must be a number"),
        (lambda: RATE.cdf(1, n=20.5, r=1), "whole number"),
        (lambda: RATE.cdf(1, n=20, r=-1), "r must"),
        (lambda: asy.edgeworth(NORMAL.of("m^2")).cdf(1, n=20, m=0, v=1), "At these values"),
        (lambda: asy.edgeworth("plugin").cdf(1, n=101, p=2, delta=2), "whole class sizes"),
        (lambda: asy.edgeworth(asy.of_means("abs(mean(x))", {"x": "normal(1, s)"})).cdf(0, n=20, s=3), "kink"),
        (lambda: asy.edgeworth("actual"), "not asymptotically normal"),
        (lambda: asy.edgeworth("apparent"), "count of errors.*lattice"),
        (lambda: asy.edgeworth("L", sampling="mixed"), "number of points in a class"),
        (lambda: asy.edgeworth(asy.of_means("mean(x)", {"x": "poisson(m)"})), "lattice"),
        (lambda: asy.edgeworth(asy.of_variables("X/n", {"X": "poisson(n)"})), "the count X"),
        (lambda: asy.edgeworth(asy.of_variables("X^2/n", {"X": "normal(0, 1)"})), "no term in 1/n"),
        (lambda: asy.edgeworth(asy.of_variables("X*Y/sqrt(n)", dict.fromkeys("XY", "normal(0, 1)"))), "fourth"),
        (lambda: asy.edgeworth(asy.formula("expit(-w)", on="out_of_bag")), "needs its variance through n\\^-2"),
        (lambda: asy.edgeworth("plugin", mislabelled=0.1, sampling="mixed", studentized=True), "has no estimate"),
        (lambda: asy.check(RATE, r=1, claim={3: "z"}), "first or the second polynomial"),
    ],
)
def test_refusals(call, words):
    with pytest.raises(asy.AsymptoticsError, match=words):
        call()


def test_fits_that_rest_on_counts_are_refused():
    coin = asy.MLE("x*log(q) + (1 - x)*log(1 - q)", support=(0, 1), discrete=True, ranges={"q": (0, 1)})
    share = asy.EstimatingEquations("Heaviside(x - 1) - exp(-r)", "log(r) - r*x", support=(0, "oo"), positive="r")
    for estimator in (coin.of("q"), share.of("r")):
        with pytest.raises(asy.UnsupportedError, match="lattice"):
            asy.edgeworth(estimator)


def test_a_continuous_covariate_takes_counts_off_their_lattice():
    logpdf, counts = "x*(a + b*z) - exp(a + b*z) - loggamma(x + 1)", {"support": (0, "oo"), "discrete": True}
    fit = asy.MLE(logpdf, **counts, covariates={"z": "normal(0, 1)"})
    rng, size, (a, b) = np.random.default_rng(0), 60, np.zeros((2, 40_000, 1))
    z, y = rng.normal(size=(len(a), size)), rng.poisson(1, (len(a), size))
    for _ in range(5):  # Newton's method
        mean = np.exp(a + b * z)
        s0, s1 = (((y - mean) * z**k).sum(1, keepdims=True) for k in range(2))
        w0, w1, w2 = ((mean * z**k).sum(1, keepdims=True) for k in range(3))
        a, b = a + (w2 * s0 - w1 * s1) / (w0 * w2 - w1**2), b + (w0 * s1 - w1 * s0) / (w0 * w2 - w1**2)
    shares = (size**0.5 * b <= X).mean(0)
    errors = np.sqrt(shares * (1 - shares) / len(b))
    assert (np.abs(asy.edgeworth(fit.of("b")).cdf(X, n=size, a=0, b=0) - shares) < 4 * errors).all()
    intercept = asy.edgeworth(fit.of("a"))
    assert 0.5 < intercept.cdf(0, n=size, a=0, b=0.5) < 0.6
    for slope in (0, 0.01):  # The intercept is then all but the logarithm of the mean count.
        with pytest.raises(asy.SeriesRangeError, match="moves too little with z"):
            intercept.cdf(0, n=size, a=0, b=slope)
    for column in ([0, 1], "poisson(1)"):
        with pytest.raises(asy.UnsupportedError, match="whole numbers"):
            asy.edgeworth(asy.MLE(logpdf, **counts, covariates={"z": column}).of("b"))


@pytest.mark.parametrize("language", ["python", "r", "c"])
def test_emitted_code(language, tmp_path):
    law = pickle.loads(pickle.dumps(asy.edgeworth(EXPONENTIAL.of("1/r"))))
    code = law.code(language, name="g").replace("g_cdf", "f0").replace("g_quantile", "f1")
    code = "options(warn = -1)\n" * (language == "r") + code  # R warns of each NaN.
    cdf, quantile = emitted.values(language, tmp_path, [(code, [(1.5, 8, 1), (-2.6, 8, 1)]), ("", [(0.9, 8, 1)])])
    assert [cdf[0], *quantile] == pytest.approx([law.cdf(1.5, n=8, r=1), law.quantile(0.9, n=8, r=1)], rel=1e-6)
    assert np.isnan(cdf[1])


def test_names_give_way_to_the_users():
    law = asy.edgeworth(
        asy.MLE("log(a1*z) - a1*z*T", variable="T", support=(0, "oo"), positive="a1,z", known="z").of("a1")
    )
    assert "Pr(U <= t)" in str(law)
    assert "b4 = 30" in str(law)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles_and_fits_the_page(tmp_path):
    items = [asy.edgeworth(EXPONENTIAL.of("r", name=r"50% \x_")), asy.edgeworth("plugin"), NORMAL.information()]
    body = "\n\n".join(f"\\[{item.latex()}\\]" for item in items)
    (tmp_path / "a.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}{body}\end{{document}}"
    )
    run = subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "a.tex"], cwd=tmp_path, capture_output=True, check=True
    )
    assert rb"Overfull \hbox" not in run.stdout


def test_a_studentized_error_rate_passes_its_check():
    result = asy.check(asy.edgeworth("plugin", studentized=True), replicates=100_000, rng=0, workers=1)
    simulated = [row for rows in result.rows.values() for row in rows if (row.method, row.order) == ("simulation", 1)]
    assert result.verdict == "pass"
    assert max(row.resolution for row in simulated) < max(abs(row.claimed) for row in simulated) / 3


def test_a_wrong_polynomial_fails():
    near = asy.check(RATE, r=2, claim={2: "(11*z^3 - 8*z^5 - 3.01*z)/36"}, method="quadrature")
    assert near.verdicts == ("pass", "pass", "fail")
    law = asy.edgeworth(asy.of_variables("X/n", {"X": "chi_square(n)"}))
    how = {"method": "simulation", "replicates": 10**6, "rng": 0, "workers": 1}
    assert asy.check(law, claim={2: "2*z"}, **how).verdicts == ("pass", "inconclusive", "fail")
    assert "resolved" in asy.check(law, **how).reason


def test_command_line(capsys):
    assert main(shlex.split(f"edgeworth {OPTIONS} --n 40 --cdf -1 --quantile 0.9 --json")) == 0
    data = json.loads(capsys.readouterr().out)
    assert (data["cdf"], data["formulas"]["a4"]) == ({"-1": RATE.cdf(-1, n=40, r=2)}, "30")
    assert main(shlex.split(f"edgeworth {OPTIONS} --studentized --check --method quadrature --claim 1=0 --json")) == 1
    assert json.loads(capsys.readouterr().out)["verdicts"] == ["pass", "fail", "pass"]
    assert main(shlex.split(f"edgeworth {OPTIONS} --cdf 1")) == 2
