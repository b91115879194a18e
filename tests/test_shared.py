"""Both sides of a check start from the question as it was read, so a check cannot test that. Known values do."""

import mpmath as m
import numpy as np
import pytest

import asymptotics as asy
from asymptotics._bridge.formulas import compiled_average
from asymptotics._codegen.compiled import for_numpy
from asymptotics._verbs.request import resolve
from numeric.contamination.taylor import STEP, Taylor, full_ring

FIT = (1.7, -0.4, 20.0, 30.0, 3.0)
# A formula, the same typed in mpmath, and its kinks in w at the FIT, which is (D, L, n1, n2, p).
FORMULAS = [
    ("Phi(-w/D) + phi(w - L)*p/n", lambda w, D, L, a, b, p: m.ncdf(-w / D) + m.npdf(w - L) * p / (a + b), []),
    ("expit(-w)^2*n1/n2 - 2^-w", lambda w, D, L, a, b, p: a / b / (1 + m.exp(w)) ** 2 - m.mpf(2) ** -w, []),
    ("log(1 + exp(-w))/sqrt(D)*0.3", lambda w, D, *_: m.log1p(m.exp(-w)) / m.sqrt(D) * 3 / 10, []),
    ("-w^2 + max(0, 1 - w) + abs(w - L)", lambda w, D, L, *_: -(w**2) + max(0, 1 - w) + abs(w - L), [-0.4, 1]),
    ("Heaviside(D - 2*w)*min(w, p)", lambda w, D, *_: w * (2 * w < D), [0.85, 3]),
    ("actual", lambda w, *_: int(w < 0), [0]),
    ("plugin", lambda w, D, L, *_: m.ncdf(-D / 2 - L / D), []),
    ("posterior", lambda w, *_: min(1, m.exp(w)) / (1 + m.exp(w)), [0]),
]


@pytest.mark.parametrize(("text", "truth", "kinks"), FORMULAS, ids=[row[0] for row in FORMULAS])
def test_every_compiled_form_of_a_formula(text, truth, kinks):
    estimator = resolve(text)
    formula = compiled_average(estimator.function(estimator.home).tag).formula
    assert sorted(map(float, formula.kinks(*FIT))) == pytest.approx(kinks)
    for w in (-2.5, 0.3, 4.0):
        with m.workdps(30):
            series = [float(c) for c in m.taylor(lambda t, w=w: truth(w + t, FIT[0] + t, *FIT[1:]), 0, 3)]
        assert formula.function(np.array([w]), *FIT) == pytest.approx(series[0], rel=1e-13)
        assert float(formula.precise(w, *FIT)) == pytest.approx(series[0], rel=1e-13)
        t = Taylor(full_ring(0, 6), {STEP: 1.0})
        found = formula.taylor(w + t, FIT[0] + t, *FIT[1:]) + 0 * t
        assert [found.terms.get(k * STEP, 0) for k in range(4)] == pytest.approx(series, rel=1e-11, abs=1e-14)


def test_the_scores_of_a_likelihood():
    shape = asy.MLE("(k - 1)*log(x) - x/s - k*log(s) - loggamma(k)", support=(0, "oo"), positive=["k", "s"]).of("k")
    fit = shape.home.fit((shape.function(shape.home),))
    assert [unknown.name for unknown in fit.unknowns] == ["k", "s"]

    def log_density(k, s):
        return m.log(m.mpf(3) ** (k - 1) * m.exp(-3 / s) / (s**k * m.gamma(k)))

    scores = [float(m.diff(log_density, (2.5, 0.7), orders)) for orders in ((1, 0), (0, 1))]
    assert for_numpy([fit.density.variable, *fit.unknowns], fit.equations)(3, 2.5, 0.7) == pytest.approx(scores)


@pytest.mark.parametrize("target", ["actual", "bayes", "limit"])
def test_a_bias_and_an_mse_are_taken_against_their_target(target):
    def exact(estimator, **keywords):
        return asy.exact(estimator, n=200, p=1, delta=2, **keywords).value

    centre = {"actual": exact("actual"), "bayes": float(m.ncdf(-1)), "limit": float(m.ncdf(-2))}[target]
    spread = exact(
        asy.combine("a - actual", {"a": "Phi(-D)"}) if target == "actual" else "Phi(-D)", quantity="variance"
    )
    assert exact("Phi(-D)", target=target) == pytest.approx(exact("Phi(-D)") - centre)
    assert exact("Phi(-D)", quantity="mse", target=target) == pytest.approx(spread + (exact("Phi(-D)") - centre) ** 2)


def test_the_statistics_in_a_function_of_means():
    laws = {"x, y": "bivariate_normal(5, 7, 2, 3, 1/4)"}
    limits = {"mean(x*y)": 36.5, "var(y)": 9, "sd(x)": 2, "cov(x, y)": 1.5, "corr(x, y)": 0.25}
    for text, limit in limits.items():
        assert asy.mean(asy.of_means(text, laws), order=0).coefficients() == [limit]
