"""The generated contractions against typed ones, against the other engine, and against exact laws."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import asymptotics as asy
from asymptotics._algebra.shortest import shortest
from asymptotics._engines.cumulants import Cumulants
from asymptotics._engines.products import of_product
from asymptotics._families.classification.averages import alone
from asymptotics._families.classification.builtin import LinearModel
from asymptotics._families.classification.catalogue import uncorrected
from asymptotics._families.classification.linear import LinearProblem
from asymptotics._families.classification.rule import LABEL, discriminant, logistic, mixture
from asymptotics._families.classification.settings import resolve_settings
from asymptotics._verbs.request import resolve
from tests.engines.typed import TwoPoint

BY_EQUATIONS = LinearModel("discriminant", discriminant(LABEL))


@pytest.mark.parametrize(
    ("rule", "name", "settings"),
    [
        (logistic, "posterior", {"sampling": "mixed"}),
        (logistic, "leave_one_out", {"sampling": "separate"}),
        (BY_EQUATIONS.rule, "plugin_ds", {"sampling": "mixed", "prior": 0.3}),
        (mixture, "actual", {"sampling": "mixed"}),
    ],
    ids=["logistic", "short of a point", "with a drift", "mixture"],
)
def test_the_generated_mean_is_the_typed_one(rule, name, settings):
    conventions = resolve_settings(settings)[1]
    problem = LinearProblem(rule(conventions), conventions)
    fit, statistic = next(iter(problem.statistics(alone(*uncorrected(resolve(name)))).items()))
    equations = problem.equations(fit, [statistic])
    engine, typed = Cumulants(problem.graph, equations, [statistic]), TwoPoint(problem.graph, equations, *statistic)
    both = [*(engine.coefficient([0], k) for k in range(3)), *typed.mean(2)]
    series = asy.Expansion(tuple(shortest(problem.field, value) for value in both), (asy.p, asy.delta))
    values = series.coefficients(p=5, delta=2.5)
    assert all(values) and values[:3] == pytest.approx(values[3:], rel=1e-9)


@pytest.mark.parametrize(
    ("first", "second", "settings"),
    [
        ("apparent", "apparent", {}),
        ("posterior", "apparent", {}),
        ("apparent", "actual", {"prior": 0.3}),
        ("Heaviside(D/3 - w)", "Phi(-w/D)*n1/n", {"population": 2}),
    ],
)
def test_both_engines_give_the_same_covariance_to_the_second_order(first, second, settings):
    """The delta method knows the joint law of two margins, and so tests the rule for products of steps."""
    scalars = asy.covariance(first, second, sampling="mixed", divisor="mle", **settings)
    equations = asy.covariance(first, second, model=BY_EQUATIONS, **settings)
    assert equations.order == 2
    assert equations.coefficients(p=4, delta=1.5) == pytest.approx(scalars.coefficients(p=4, delta=1.5), rel=1e-9)


def test_the_cumulants_of_a_fit_are_those_of_the_same_function_of_means():
    fit, laws = asy.MLE("-(x - m)^2/(2*v) - log(2*pi*v)/2", positive="v"), {"x": "normal(m, sqrt(v))"}
    same = asy.of_means("mean(x)/sd(x)*n/(n - 1)", laws, positive="v")
    for k in (2, 3, 4):
        found = asy.cumulant(fit.of("m/sqrt(v)*n/(n - 1)"), k)
        assert any(found.terms)
        assert found.coefficients(m=0.7, v=2) == pytest.approx(asy.cumulant(same, k).coefficients(m=0.7, v=2))


@given(st.integers(1, 4), st.integers(0, 2))
def test_a_product_of_normal_deviations_has_wick_pairings(factors, others):
    """With unit covariances at order one and nothing else, the terms count the pairings that link all the others."""

    def normal(items, order):
        return int((len(items), order) == (2, 1))

    order, odd = divmod(factors + others, 2)
    count = sum(map(math.prod, of_product([0] * factors, [0] * others, order + odd, normal)))
    rest = factors - others
    assert count == (0 if odd or rest < 0 else math.perm(factors, others) * math.prod(range(rest - 1, 0, -2)))
