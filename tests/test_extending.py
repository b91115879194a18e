"""The architecture page's examples: a scheme, a quantity and a linear rule, each added by table entries alone."""

import pytest
import sympy as sp

import asymptotics as asy
from asymptotics._families.classification import averages, builtin, catalogue
from asymptotics._families.classification.rule import LABEL, RuleEquations
from asymptotics._verbs import derive
from numeric.estimators import schemes

POINT = {"p": 2, "delta": 2}


def test_a_scheme(monkeypatch):
    monkeypatch.setitem(schemes.SCHEMES, "half", schemes.Bootstrap(lambda e: (e.apparent + e.left_out) / 2))
    monkeypatch.setitem(averages.SCHEMES, "half", averages.Scheme("resample", "resamples"))
    monkeypatch.setitem(catalogue.CATALOGUE, "b500", catalogue._rate("b500", averages.ACTUAL.formula, "half"))
    assert asy.estimators()[-1].verbs["logistic"] == ("simulate",)
    run = asy.simulate(["apparent", "b500", "b632"], n=30, replicates=200, resamples=20, rng=0, **POINT)
    apparent, half, b632 = (run.mean(name).value for name in run.names)
    assert (half - apparent) / 0.5 == pytest.approx((b632 - apparent) / 0.632) and half > apparent


def test_a_quantity():
    def mean_square(asked):
        return asked.quantity("mean square", functions=asked.functions, squared=True)

    series = derive._derived(mean_square, "plugin", 1, {})
    assert series.coefficients(**POINT) == pytest.approx(asy.mean("Phi(-D/2)^2", order=1).coefficients(**POINT))
    assert asy.check(series, rng=0).verdict == "pass"


def test_a_linear_rule(monkeypatch):
    residual = LABEL * sp.exp(-asy.w / 2) - (1 - LABEL) * sp.exp(asy.w / 2)
    monkeypatch.setitem(builtin.MODELS, "boosting", builtin.LinearModel("boosting", RuleEquations(residual=residual)))
    assert asy.estimators()[0].verbs["boosting"] == ("derive", "simulate")
    series = asy.mean("actual", model="boosting", order=1)
    assert asy.check(series, rng=0).verdict == "pass"
