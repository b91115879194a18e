"""Users' fits, translated for the numeric layer, against known coefficients and exact sampling laws."""

from dataclasses import replace

import numpy as np
import pytest
import sympy as sp

import asymptotics as asy
from asymptotics._algebra.named import Integral, Measure
from asymptotics._algebra.symbols import n
from asymptotics._bridge.translation import posed_at
from asymptotics._families.likelihood.fits import MLE, EstimatingEquations
from numeric.experiment import Quantity

HALF_LINE = {"support": (0, "oo")}
GAMMA = "(a-1)*log(x) - x/s - a*log(s) - loggamma(a)"
NORMAL = "-log(2*pi)/2 - log(s) - (x-m)**2/(2*s**2)"
WEIBULL = "log(k) - k*log(s) + (k-1)*log(x) - (x/s)**k"
LOGISTIC = "-log(s) - (x-m)/s - 2*log(1 + exp(-(x-m)/s))"


def at(statistic, **values):
    point = {name: sp.Rational(str(value)) for name, value in values.items()}
    functions = {statistic.function(statistic.problem): statistic.name}
    return posed_at(statistic.problem, functions, point, "simulate").experiment


def assert_mean(trial, size, value):
    run = trial.simulate(size, replicates=6000, rng=1)
    found = run.mean(*run.names)
    assert not run.failures
    assert abs(found.value - value) <= 4 * found.error < 0.02 * abs(value)


@pytest.mark.parametrize(
    ("logpdf", "keywords", "name", "point", "bias"),
    [
        (GAMMA, HALF_LINE | {"positive": "a s"}, "a", {"a": 2.5, "s": 1.5}, (0, 6.880202255, 20.598726826)),
        (NORMAL, {"positive": "s"}, "s", {"m": 1e4, "s": 1.5}, (0, -1.125, -0.328125)),
        (WEIBULL, HALF_LINE | {"positive": "k s"}, "k", {"k": 2, "s": 1.5}, (0, 2.759061383)),
        (LOGISTIC, {"positive": "s"}, "s", {"m": 0.5, "s": 1.5}, (0, -0.865588968)),
    ],
)
def test_known_biases_are_recovered(logpdf, keywords, name, point, bias):
    statistic = MLE(logpdf, **keywords).of(name)
    quantity = Quantity((((1, statistic.name),),), limits=((-1, statistic.name),))
    found = at(statistic, **point).by_simulation(quantity, bias, rng=2, replicates=50_000)
    assert (np.abs(np.subtract(found.values, bias)) <= found.resolutions).all()
    assert found.resolutions[1] < 0.01 * abs(bias[1])


def test_a_function_may_hold_n_and_known_parameters():
    trial = at(MLE(GAMMA, **HALF_LINE, positive="a s", known="a").of("(1 - 1/(a*n))/s"), a=0.5, s=2)
    assert [limit.value for limit in trial.limits.values()] == [0.5]
    assert_mean(trial, 30, 0.5)


def test_unknowns_need_not_be_parameters():
    moments = EstimatingEquations(
        ["x - m", "(x - m)**2 - v"], GAMMA, limits={"m": "a*s", "v": "a*s**2"}, positive="a s", **HALF_LINE
    )
    assert_mean(at(moments.of("v"), a=3, s=2), 10, 12 * 9 / 10)


def test_a_discrete_law_is_drawn_with_its_ends():
    binomial = MLE(
        "log(6) - loggamma(x+1) - loggamma(4-x) + x*log(q) + (3-x)*log(1-q)",
        support=(0, 3),
        ranges={"q": (0, 1)},
        discrete=True,
    )
    assert_mean(at(binomial.of("q*(1-q)"), q=0.4), 20, 0.24 * 59 / 60)


def test_a_function_may_hold_integrals():
    whole = MLE(NORMAL, positive="s")
    m, s = sorted(whole.fit.unknowns, key=str)
    t = sp.Symbol("t", real=True)
    variance = Integral(stem="V", parameters=(m, s), body=(t - m) ** 2, law=Measure.gaussian(t, m, s))(m, s)
    assert_mean(at(replace(whole.of("s"), expression=s**2 + variance / (n - 1)), m=1, s=2), 200, 4)


@pytest.mark.parametrize("verb", ["bias", "variance", "mse"])
def test_simulation_passes_a_derivation_and_fails_a_small_error(verb):
    lindley = MLE("2*log(t) - log(1+t) + log(1+x) - t*x", **HALF_LINE, positive="t").of("t")
    expansion, how = getattr(asy, verb)(lindley, order=2), {"t": 1.5, "rng": 3, "replicates": 50_000}
    how |= {"method": "simulation", "tolerance": 0.05}
    assert asy.check(expansion, **how).verdict == "pass"
    assert asy.check(expansion, claim={2: expansion.coefficient(2) * 21 / 20}, **how).verdict == "fail"
