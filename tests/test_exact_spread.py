"""Variances, covariances and mean squared errors at a finite n, by quadrature."""

import json
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

import asymptotics as asy
from asymptotics._cli.main import main
from tests import reference

POINT = {"n": 40, "p": 4, "delta": 2}


@pytest.mark.parametrize("row", reference.rows("spread")[:2], ids=reference.label)
@pytest.mark.parametrize("quantity", ["variance", "mse"])
def test_reference_values(row, quantity):
    expected, error = row[quantity]
    assert abs(asy.exact(row["estimator"], quantity=quantity, **row["at"]).value - expected) <= 3 * error


@pytest.mark.parametrize(
    ("estimator", "target", "keywords"),
    [
        ("actual", "bayes", {"n": 10, "p": 6, "delta": 0.5}),
        ("mclachlan", "actual", {"n": 24, "p": 2, "delta": 0.4, "prior": 0.3, "fraction": 0.5, "divisor": "mle"}),
        ("plugin", "actual", {"n": 16, "p": 2, "delta": 1, "prior": 0.6, "fraction": 0.25, "population": 2}),
        ("plugin", "actual", {"n": 50, "p": 1, "delta": 3, "prior": 0.4, "sampling": "mixed"}),
        ("Phi(-D/2 - L/D)", "limit", {"n": 12, "p": 3, "delta": 1, "prior": 0.3, "sampling": "mixed"}),
    ],
)
def test_raw_data_agree_in_small_samples(estimator, target, keywords):
    found = asy.exact(estimator, quantity="mse", target=target, **keywords)
    drawn = asy.simulate(estimator, target=target, raw=True, replicates=60_000, rng=0, **keywords).mse()
    assert abs(found.value - drawn.value) < 4 * drawn.error < 0.04 * found.value
    assert found.error < 1e-6 * found.value


@pytest.mark.parametrize(("n", "delta"), [(6, 0.05), (40, 2), (56, 2), (70, 2), (5000, 3)])
def test_in_one_dimension_the_actual_error_rests_on_the_midpoint_and_a_sign(n, delta):
    def excess(z):
        shift = z / math.sqrt(n)
        return (stats.norm.sf(delta / 2 + shift) + stats.norm.sf(delta / 2 - shift)) / 2 - stats.norm.sf(delta / 2)

    z = np.linspace(-10, 10, 201)
    mean, square = (integrate.trapezoid(excess(z) ** k * stats.norm.pdf(z), z) for k in (1, 2))
    flipped = stats.norm.sf(delta * math.sqrt(n) / 2)
    truth = square - mean**2 + flipped * (1 - flipped) * (1 - 2 * stats.norm.sf(delta / 2) - 2 * mean) ** 2
    found = asy.exact("actual", quantity="variance", n=n, p=1, delta=delta)
    assert abs(found.value - truth) <= found.error < 1e-7 * truth


@settings(derandomize=True, deadline=None, max_examples=12)
@given(st.sampled_from([4, 10, 300]), st.integers(1, 9), st.sampled_from([0.01, 0.3, 2]), st.sampled_from([1, 2, 4]))
def test_the_error_covers_the_variance_of_a_step(spare, p, delta, cut):
    n = 2 * (p + spare)
    law = stats.ncf(p, n - p - 1, n * delta**2 / 4, scale=4 * (n - 2) * p / (n * (n - p - 1)))
    truth = law.sf(cut**2) * law.cdf(cut**2)
    found = asy.exact(f"Heaviside(D - {cut})", quantity="variance", n=n, p=p, delta=delta)
    assert abs(found.value - truth) <= found.error + 1e-11 * truth
    assert found.error < 1e-8 * truth + 1e-100


@pytest.mark.parametrize("point", [{"n": 12, "p": 3, "delta": 0.3, "prior": 0.3}, {"n": 60, "p": 2, "delta": 2}])
def test_a_covariance_with_the_actual_error_follows_from_three_means(point):
    rate, actual = asy.exact("Phi(-D/2)", **point), asy.exact("actual", **point)
    both = asy.exact("Phi(-D/2)*Heaviside(-w)", on="new", **point)
    found = asy.exact(["Phi(-D/2)", "actual"], quantity="covariance", **point)
    assert abs(both.value - rate.value * actual.value - found.value) < found.error + both.error + actual.error < 1e-8


def test_a_constant_has_no_variance():
    found = asy.exact("n1/n", quantity="variance", **POINT)
    assert abs(found.value) <= found.error < 1e-25


@pytest.mark.parametrize(
    "expansion",
    [
        lambda: asy.mse("plugin", prior=0.3, fraction=0.4, population=1),
        lambda: asy.mse("plugin", target="limit", prior=0.4, sampling="mixed"),
    ],
)
def test_a_check_takes_the_finite_route_and_resolves_the_second_order(expansion):
    found = asy.check(expansion(), method="quadrature")
    assert found.verdict == "pass"
    assert found.recoveries[0].ladder
    assert found.rows[2].resolution < 1e-4 * abs(found.rows[2].claimed)


@pytest.mark.parametrize(
    ("estimator", "keywords", "error", "message"),
    [
        ("apparent", {}, asy.UnsupportedError, "not of apparent; use simulate"),
        ("D", {"on": "left_out"}, asy.UnsupportedError, "use simulate"),
        ("plugin", {"digits": 20}, asy.UnsupportedError, "drop digits"),
        ("1/D^2", {}, asy.InputError, r"variance of 1/D\^2 does not exist"),
        (["plugin", "actual"], {}, asy.InputError, "two for a covariance"),
    ],
)
def test_refusals(estimator, keywords, error, message):
    with pytest.raises(error, match=message):
        asy.exact(estimator, quantity="variance", **keywords, **POINT)


def test_the_command(capsys):
    arguments = "exact plugin actual --quantity covariance --n 40 --p 4 --delta 2 --json"
    assert main(arguments.split()) == 0
    shown = json.loads(capsys.readouterr().out)
    assert shown["quantity"] == "covariance(plugin, actual)"
    assert shown["value"] == asy.exact(["plugin", "actual"], quantity="covariance", **POINT).value
