"""Coefficients recovered from ladders: honest, and sharp enough to reject a wrong claim."""

import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import ndtr

from numeric.errors import InputError, NoExpansionError
from numeric.estimators import Average, Formula
from numeric.recovery import compare, extrapolate
from numeric.setting import Setting
from tests.numeric_layer.by_hand import cumulant, rates, setting_of
from tests.reference import label, rows

REFERENCE = [row for row in rows("coefficients") if row["settings"]["model"] == "normal"]
SIZES = [round(30 * 1.5**k) for k in range(10)]


def recovered(name, setting, order, **how):
    return rates(setting).by_quadrature(cumulant(name), order, **how)


def covers(values, resolutions, truth):
    return all(abs(v - t) <= r for v, r, t in zip(values, resolutions, truth, strict=True))


def actual_coefficients(p, d):
    phi = math.exp(-(d**2) / 8) / math.sqrt(2 * math.pi)
    second = d**6 * (p**2 + 2 * p - 2) + d**4 * (12 * p**2 + 16 * p - 40) - 16 * d**2 * (p - 1) ** 2
    second -= 192 * (p - 1) * (p - 3)
    return [ndtr(-d / 2), phi * (d**2 * p + 4 * p - 4) / (4 * d), phi * second / (64 * d**3)]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(pole=st.floats(-8, 8), seed=st.integers(0, 1000), noise=st.sampled_from([1e-15, 1e-12, 1e-8]))
def test_a_noisy_geometric_series_is_covered(pole, seed, noise):
    values = 1 / (1 - pole / np.array(SIZES)) + noise * np.random.default_rng(seed).uniform(-1, 1, len(SIZES))
    found, resolutions = extrapolate(SIZES, values, [noise] * len(SIZES), 5)
    assert covers(found, resolutions, [pole**k for k in range(6)])
    assert resolutions[1] < 30 * noise**0.5


def test_a_short_ladder_sees_nothing_of_high_orders():
    assert extrapolate(SIZES[:4], [1.0] * 4, [0.0] * 4, 3)[1][2:] == (math.inf, math.inf)
    with pytest.raises(InputError, match="distinct"):
        extrapolate([10, 10], [1, 1], [0, 0], 0)


@pytest.mark.parametrize("row", REFERENCE, ids=label)
def test_reference_coefficients(row):
    recovery, truth = recovered(row["estimator"], setting_of(row), 2), row["mean"]
    for k, good_to in enumerate([1e-9, 1e-6, 1e-4]):
        assert recovery.values[k] == pytest.approx(truth[k], rel=good_to)
        assert recovery.resolutions[k] < 5e-5 * abs(truth[k])


@pytest.mark.parametrize("p", [1, 2, 7, 50, 1000])
@pytest.mark.parametrize("delta", [0.1, 0.7, 2, 5, 10])
def test_closed_forms_are_within_the_resolution(p, delta):
    truth, setting = actual_coefficients(p, delta), Setting(p=p, delta=delta)
    actual = recovered("actual", setting, 2)
    assert covers(actual.values, actual.resolutions, truth)
    assert actual.resolutions[1] < 1e-4 * truth[1]
    apparent = recovered("apparent", setting, 1)
    assert covers(apparent.values, apparent.resolutions, [truth[0], -truth[1]])


@pytest.mark.parametrize("fraction", [Fraction(1, 10), Fraction(1 / 3)])
def test_okamotos_first_order_term(fraction):
    p, d, share = 4, 1.5, float(fraction)
    recovery = recovered("actual", Setting(p=p, delta=d, fraction=fraction, population=1), 1)
    term = (d**2 + 12 * (p - 1)) / (16 * d * share) + (d**2 - 4 * (p - 1)) / (16 * d * (1 - share)) + (p - 1) * d / 4
    assert abs(recovery.values[1] - term * math.exp(-(d**2) / 8) / math.sqrt(2 * math.pi)) <= recovery.resolutions[1]
    assert recovery.resolutions[1] < 1e-6


@pytest.mark.parametrize("wrong", [1, 2])
def test_one_part_in_ten_thousand_fails(wrong):
    claim, steps = actual_coefficients(3, 2), []
    recovery = recovered("actual", Setting(p=3, delta=2), 2, progress=lambda *s: steps.append(s))
    claim[wrong] *= 1.0001
    assert [row.verdict for row in compare(claim, recovery)] == ["fail" if k == wrong else "pass" for k in range(3)]
    assert steps[-1] == (len(recovery.ladder),) * 2


def test_high_orders_of_a_clipped_formula_with_a_pole():
    """Clipping changes no coefficient of E D² = (n - 2)(Δ² + 4p/n)/(n - p - 3); the pole enters at order 13."""
    formula = Formula(function=lambda w, D, L, n1, n2, p: np.clip(D**2 - (D * n1) ** -13, 0, 50), uses=frozenset("D"))
    recovery = rates(Setting(p=3, delta=2), Average("clipped", formula)).by_quadrature(cumulant("clipped"), 12)
    truth = np.convolve(np.convolve([1, -2], [4, 12]), 6.0 ** np.arange(13))[:13]
    assert covers(recovery.values, recovery.resolutions, truth)
    assert recovery.resolutions[5] < truth[5] / 4


def test_requests_without_a_series_are_refused_or_unresolved():
    with pytest.raises(InputError, match="0 to 12"):
        recovered("plugin", Setting(p=3, delta=2), 13)
    with pytest.raises(NoExpansionError, match="delta=0"):
        recovered("plugin", Setting(p=3, delta=0), 2)
    assert recovered("plugin", Setting(p=3, delta=1e-5), 1).resolutions == (math.inf, math.inf)
