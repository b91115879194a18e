"""Integrals are reduced to an independent set, and long coefficients are arranged. Neither changes a value."""

import math

import numpy as np
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

import asymptotics as asy
from asymptotics._algebra import shortest
from asymptotics._algebra.arranged import arranged
from asymptotics._algebra.field import Field
from asymptotics._algebra.named import Integral, Named, calls, definitions
from asymptotics._algebra.parser import parse
from asymptotics._algebra.piecewise import with_steps
from asymptotics._algebra.special import logit
from asymptotics._algebra.symbols import delta, p, w
from asymptotics._codegen import compiled
from asymptotics._families.classification import linear, sums
from asymptotics._families.classification.gaussian import expect
from asymptotics._families.classification.margin_law import Normal
from asymptotics._problem import quantity

LOG_LOSS = "log(1 + exp(-w))"
q, z = sp.Symbol("q", positive=True), sp.Dummy("z")


def optimism(loss, **keywords):
    return asy.bias(asy.formula(loss), target="new", model="logistic", order=1, **keywords)


def families(series):
    return {(call.definition.family, call.args) for call in integrals(series.terms)}


def integrals(terms):
    bodies = [x.body for x in definitions(terms) if not isinstance(x, Integral)]
    return [call for call in calls([*terms, *bodies]) if isinstance(call.definition, Integral)]


@pytest.mark.parametrize(
    ("loss", "prior"),
    [
        (LOG_LOSS, 0.5),
        (LOG_LOSS, 0.3),
        (LOG_LOSS, "prior"),
        ("-log(expit(w))", "prior"),
        ("log(1 + exp(w)) - w", 0.8),
        ("log(2*cosh(w/2)) - w/2", "prior"),
        ("log1p(exp(-abs(w))) + max(-w, 0)", 0.3),
    ],
)
def test_the_optimism_of_the_log_loss_is_akaikes(loss, prior):
    assert optimism(loss, prior=prior).terms == (0, -p - 1)


def test_separate_sampling_takes_the_variance_of_the_class_sizes_out_of_the_optimism():
    """The scores lose their variance between the classes, which is E[τ(1 - τ)]/(π(1 - π)) of a parameter."""
    law = stats.norm(math.log(0.3 / 0.7) + 2, 2)
    expected = -4 + integrate.quad(lambda x: law.pdf(x) / (1 + math.exp(x)), -40, 40)[0] / 0.7
    assert optimism(LOG_LOSS, prior=0.3, sampling="separate").coefficients(p=3, delta=2)[1] == pytest.approx(expected)


@pytest.mark.parametrize("sign", [-1, 0, 1])
@pytest.mark.parametrize(
    "integrand",
    [
        "w^3*log(expit(w))*expit(-w)^3",
        "(1 + w)*log(1 + exp(w))^2*expit(w)^2",
        "w^2*log(3 + exp(2*w))",
        "log((1 + exp(w) + exp(2*w))/(2*cosh(w)))*expit(w)",
        "w*log(1 + exp(-abs(w)))*expit(w)^2",
        "Heaviside(w - 1)*w*log(1 + exp(-w))*expit(w)^2",
        "(1 + w)*Phi(-w/delta)^2*expit(w)^2",
        "(1 + w)*Heaviside(-w)*Phi(2*w)*expit(w)^2",
        "w*expit(w)^2/(1 + 7*exp(w)/3)^2",
        "w^2/(1 + 3*exp(w)/7)^2",
        "w*log(1 + exp(-w))/(1 + 3*exp(w))^3",
        "Heaviside(w)*expit(w)^2/(1 + 2*exp(w))^2",
        "expit(w)^2/(1 + 101*exp(w)/100)^2",
    ],
)
def test_a_reduced_mean_is_the_integral(integrand, sign):
    formula, field, odds = parse(integrand, {"w": w, "delta": delta}), Field(), sign * logit(sp.Rational(3, 10))
    reduced = expect(field(with_steps(formula, lambda x: x)), Normal(field(odds + delta**2 / 2), field(delta))).expr
    plain, mean = compiled.for_numpy([w, delta], [formula]), sign * math.log(3 / 7) + 1.5**2 / 2
    nodes, weights = np.polynomial.legendre.leggauss(40)
    x = np.arange(-16, 20)[:, None] + (nodes + 1) / 2
    expected = (plain(x, 1.5)[0] * stats.norm.pdf(x, mean, 1.5) * weights).sum() / 2
    assert compiled.for_numpy([delta], [reduced])(1.5)[0] == pytest.approx(expected, rel=1e-10)


@pytest.mark.parametrize(
    ("formula", "keywords", "count"),
    [
        ("Phi(-w/D)", {"prior": "prior"}, 2),
        ("expit(-w)^2", {"prior": 0.3, "fraction": 0.6, "sampling": "separate"}, 2),
    ],
)
def test_the_two_classes_share_their_integrals(formula, keywords, count):
    assert len(families(asy.mean(formula, model="logistic", order=1, **keywords))) == count


def spelled_out(formula):
    while named := formula.atoms(Named):
        formula = formula.xreplace({call: call.spelled_out() for call in named})
    return formula


FACTORS = [p, delta, q, 1 - q, 2 * q - 1, 1 + delta**2 * q * (1 - q), q**3 - 2, logit(q), sp.sin(delta), z, z - delta]
PRODUCTS = st.builds(lambda c, xs: c * sp.Mul(*xs), st.integers(-3, 3), st.lists(st.sampled_from(FACTORS), max_size=5))


@settings(max_examples=30)
@given(st.lists(PRODUCTS, max_size=8), st.lists(st.sampled_from(FACTORS), max_size=3))
def test_an_arrangement_is_exact(terms, divisors):
    field, meaning = Field(), (1 - q) / (2 + delta * q)
    whole = sp.Add(*terms) / sp.Mul(*divisors)
    found = arranged(field(whole), field(p - 1), {z: field(meaning)})
    assert field(spelled_out(found)) == field(whole.xreplace({z: meaning}))


@pytest.mark.parametrize(
    ("verb", "estimator", "keywords", "most"),
    [
        (asy.bias, "posterior", {"model": "mixture", "prior": "prior"}, 2900),
        (asy.bias, "plugin", {"model": "mixture", "prior": "prior"}, 3600),
        (asy.bias, "posterior", {"model": "mixture", "prior": 0.3, "labelled": 0.2}, 2500),
        (asy.variance, "posterior", {"model": "mixture", "prior": "prior"}, 1400),
        (asy.bias, "plugin", {"model": "logistic", "prior": "prior"}, 800),
    ],
    ids=["posterior", "plugin", "partly labelled", "variance", "logistic"],
)
def test_a_first_order_is_short_and_equals_its_steps(verb, estimator, keywords, most, monkeypatch):
    steps = []

    def both(field, value, variable, quickly):
        steps.append(shortest._as_steps(value, variable))
        return shortest.shortest_polynomial(field, value, variable)

    monkeypatch.setattr(linear, "shortest_polynomial", both)
    for module, name in ((sums, "cumulant"), (quantity, "_coefficients")):  # Another test may have derived it.
        monkeypatch.setattr(module, name, getattr(module, name).__wrapped__)
    series = verb(estimator, order=1, **keywords)
    assert len(str(series)) < most
    assert sp.Poly(series.coefficient(1), p).degree() <= 1
    grid = {"p": 4, "delta": np.array([1.5, 2, 3, 6]), "prior": np.array([0.3, 0.5, 0.9, 0.05])}
    point = [grid[symbol.name] for symbol in series.parameters]
    short, long = compiled.for_numpy(series.parameters, [series.terms[1], steps[1]])(*point)
    assert short == pytest.approx(long, rel=1e-9)
