"""Derived coefficients against reference values, published formulas and quadrature."""

import math

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

import asymptotics as asy
from asymptotics import Phi, delta, p, phi
from tests import reference

NORMAL_ROWS = [row for row in reference.rows("coefficients") if row["settings"]["model"] == "normal"]


@pytest.mark.parametrize("row", NORMAL_ROWS, ids=reference.label)
def test_reference_coefficients(row):
    found = asy.mean(row["estimator"], **row["settings"]).coefficients(**row["at"])
    for value, expected, tolerance in zip(found, row["mean"], (1e-9, 1e-6, 1e-4), strict=True):
        assert value == pytest.approx(expected, rel=tolerance)


@pytest.mark.parametrize("row", reference.rows("exact"), ids=reference.label)
def test_reference_means(row):
    found = asy.exact(row["estimator"], **row["at"], **row["settings"])
    assert found.value == pytest.approx(row["mean"], abs=row["tolerance"])


def test_closed_forms():
    first = phi(delta / 2) * (delta**2 * p + 4 * p - 4) / (4 * delta)
    polynomial = delta**6 * (p**2 + 2 * p - 2) + delta**4 * (12 * p**2 + 16 * p - 40)
    polynomial -= 16 * delta**2 * (p - 1) ** 2 + 192 * (p - 1) * (p - 3)
    actual = asy.mean("actual")
    assert actual.coefficient(0) == Phi(-delta / 2)
    assert sp.cancel(actual.coefficient(1) - first) == 0
    assert sp.cancel(actual.coefficient(2) - phi(delta / 2) * polynomial / (64 * delta**3)) == 0
    assert sp.cancel(asy.mean("apparent").coefficient(1) + first) == 0


@pytest.mark.parametrize("distance", [0.5, 2.0, 4.0])
def test_first_order_bias_of_posterior_by_one_integral_and_its_slope(distance):
    def integral(weight):
        def integrand(w):
            return weight(w) * abs(w) / (1 + math.exp(w)) * stats.norm.pdf(w, distance**2 / 2, distance)

        return integrate.quad(integrand, -60, 60, points=[0], epsabs=1e-13)[0]

    slope = integral(lambda w: w**2 / distance**3 - 1 / distance - distance / 4)
    expected = -stats.norm.pdf(distance / 2) * (5 * distance**2 + 16) / (2 * distance)
    expected += distance**2 * integral(lambda w: 1) / 4 + distance * slope / 2
    bias = asy.bias("posterior", order=1)
    assert bias.coefficients(p=5, delta=distance)[1] == pytest.approx(expected, rel=1e-9)
    assert len(sp.Add.make_args(bias.coefficient(1))) == 3


def test_okamoto_1963():
    """The error on class 1 with a zero cut-off, to first order, for any class sizes."""
    k = sp.Symbol("k", positive=True)
    expected = (delta**2 + 12 * (p - 1)) / (16 * delta * k) + (delta**2 - 4 * (p - 1)) / (16 * delta * (1 - k))
    expected += (p - 1) * delta / 4
    found = asy.mean("actual", population=1, prior=0.5, fraction=k, order=1)
    assert sp.cancel(found.coefficient(1) - phi(delta / 2) * expected) == 0


@pytest.mark.parametrize(
    ("k", "printed"), [(3, [12.73, 12.87, 12.94, 12.98, 13.00]), (20, [10.41, 10.43, 10.44, 10.45, 10.45])]
)
def test_fukunaga_table_5_7(k, printed):
    series = asy.mean("actual", order=1).lambdify()
    found = [100 * series(n=2 * k * size, p=size, delta=2.5631) for size in (4, 8, 16, 32, 64)]
    assert found == pytest.approx(printed, abs=0.0051)


@pytest.mark.parametrize(
    ("formula", "keywords"),
    [
        ("plugin_ds", {"prior": 0.3, "fraction": 0.6, "divisor": "mle"}),
        ("leave_one_out", {"prior": 0.3, "sampling": "mixed", "population": 2}),
        ("Heaviside(L - w)", {"prior": 0.3, "on": "new", "population": 1}),
        ("Heaviside(-w - D/2)", {"sampling": "mixed"}),
        ("Heaviside(w^2 - 1)", {}),
        ("expit(-w/D)", {"prior": 0.3}),
        ("expit(-abs(w - 1))", {}),
        ("Phi(-abs(w)/D)", {}),
        ("Phi(-w/D)^2", {}),
        ("phi(w/D)*w", {"prior": 0.2}),
        ("log(1 + exp(-w))", {"on": "left_out"}),
        ("max(0, 1 - w)", {"prior": 0.4, "fraction": 0.5, "divisor": "mle"}),
        ("exp(-w^2) + 2^(-w)", {}),
        ("tanh(w)", {}),
        ("1/(1 + w^2)", {}),
        ("log(D)*L", {"prior": 0.2, "sampling": "mixed", "on": "left_out", "population": 1}),
        ("Phi(-D*sqrt(n - p - 3)/sqrt(n - 2)/2) + n1/n^2", {"sampling": "mixed", "population": 2, "prior": 0.3}),
    ],
)
def test_formulas_of_every_kind_pass_by_quadrature(formula, keywords):
    assert asy.check(asy.mean(formula, **keywords), p=4, delta=1.7, method="quadrature").verdict == "pass"


def test_two_spellings_of_the_posterior_estimator_give_one_formula():
    assert asy.mean("min(expit(w), expit(-w))").terms == asy.mean("posterior").terms


@pytest.mark.parametrize(("estimator", "order"), [("actual", 3), ("plugin", 4), ("posterior", 3)])
def test_the_remainder_falls_at_the_next_order(estimator, order):
    series = asy.mean(estimator, order=order).lambdify()
    small, large = (asy.exact(estimator, n=n, p=3, delta=2).value - series(n, 3, 2) for n in (100, 200))
    assert math.log2(small / large) == pytest.approx(order + 1, abs=0.2)


@settings(max_examples=10)
@given(
    st.sampled_from(["actual", "posterior", "plugin", "leave_one_out"]),
    st.integers(1, 9),
    st.integers(1, 9),
    st.integers(1, 6),
)
def test_swapping_the_classes_changes_nothing(estimator, prior, fraction, size):
    one = asy.mean(estimator, prior=prior / 10, fraction=fraction / 10, population=1)
    other = asy.mean(estimator, prior=f"1 - {prior}/10", fraction=f"1 - {fraction}/10", population=2)
    assert one.coefficients(p=size, delta=1.5) == pytest.approx(other.coefficients(p=size, delta=1.5), rel=1e-10)


@pytest.mark.parametrize("sampling", ["separate", "mixed"])
def test_a_symbolic_prior_agrees_with_a_number(sampling):
    general = asy.bias("posterior", prior=sp.Symbol("q"), sampling=sampling)
    for prior in (0.2, 0.5):
        expected = asy.bias("posterior", prior=prior, sampling=sampling).coefficients(p=3, delta=2)
        assert general.coefficients(p=3, delta=2, q=prior) == pytest.approx(expected, rel=1e-10)
        assert general.subs(q=prior).coefficients(p=3, delta=2) == pytest.approx(expected, rel=1e-10)


def test_targets():
    assert asy.bias("actual", target="bayes").terms == (0, *asy.mean("actual").terms[1:])
    assert asy.bias("Phi(-w/D)", target="limit").terms == (0, *asy.mean("Phi(-w/D)").terms[1:])


@pytest.mark.parametrize(
    ("formula", "keywords", "named"),
    [
        ("w + log(n)/n", {}, r"^log\(n\)/n is not smooth"),
        ("w + 1/sqrt(n)", {}, r"^1/sqrt\(n\) is not smooth"),
        ("abs(L)", {"sampling": "mixed"}, "kink at the limit point"),
        ("abs(D - 2)", {}, "kink"),
        ("1/w", {}, "diverges"),
        ("log(w)", {}, "not real"),
        ("exp(w^2)", {}, "does not exist"),
        ("exp(w^3)", {}, "diverges"),
    ],
)
def test_no_power_series_is_a_refusal_that_names_the_term(formula, keywords, named):
    with pytest.raises(asy.NoExpansionError, match=named):
        asy.mean(formula, **keywords)
