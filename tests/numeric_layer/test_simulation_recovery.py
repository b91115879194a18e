"""Coefficients recovered by simulation: true claims stand, wrong ones fall, and noise never passes."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy.special import ndtr

from numeric.errors import NoExpansionError
from numeric.estimators import Average, Formula
from numeric.recovery import compare
from numeric.recovery.regression import regress
from numeric.results import Estimate
from numeric.setting import Setting
from tests.numeric_layer.by_hand import EXCESS, bias, cumulant, rates

EQUAL = Setting(p=3, delta=2)
UNEQUAL = Setting(p=4, delta=1.5, prior=0.3, fraction=Fraction(2, 5))
MIXED = Setting(p=3, delta=2, sampling="mixed", divisor="mle")
POSTERIOR_BIAS = bias("posterior")
POSTERIOR_COEFFICIENTS = [0, -0.4365714 - 0.60492681, -0.638717 - 1.14936]
RECIPROCAL = Average("reciprocal", Formula(function=lambda w, *_: 1 / w, uses=frozenset("w")))
SIZES = [50, 75, 110, 170, 250, 380, 560, 800]


def verdicts(quantity, setting, claimed, *, replicates=100_000, rng=0):
    """With so few replicates, a second correction is resolved to a quarter of its size."""
    recovery = rates(setting, RECIPROCAL).by_simulation(quantity, claimed, rng=rng, replicates=replicates, workers=1)
    return [row.verdict for row in compare(claimed, recovery, tolerance=0.25)]


def actual_coefficients(p, d):
    density = math.exp(-(d**2) / 8) / math.sqrt(2 * math.pi)
    second = d**6 * (p**2 + 2 * p - 2) + d**4 * (12 * p**2 + 16 * p - 40) - 16 * d**2 * (p - 1) ** 2
    second -= 192 * (p - 1) * (p - 3)
    return [ndtr(-d / 2), density * (d**2 * p + 4 * p - 4) / (4 * d), density * second / (64 * d**3)]


def noisy_ladder(function, seed):
    noise = np.random.default_rng(seed).standard_normal(len(SIZES))
    return [
        (n, Estimate(value=function(n) + 0.01 * z / n**2, error=0.01 / n**2, error_kind="standard error", method=""))
        for n, z in zip(SIZES, noise, strict=True)
    ]


@pytest.mark.parametrize(
    ("name", "setting", "claimed"),
    [
        ("apparent", UNEQUAL, [0.1939628196, -0.9275834, -1.48107]),
        ("posterior_additional", UNEQUAL, [0.1939628196, -0.62641807, -2.13043]),
        ("leave_one_out", UNEQUAL, [0.1939628196, 0.9275834, 3.53127]),
        ("posterior", MIXED, [0.1586552539, -0.8304658, 0.61912]),
    ],
)
def test_reference_coefficients_pass(name, setting, claimed):
    assert verdicts(cumulant(name), setting, claimed) == ["pass"] * 3


@pytest.mark.parametrize("p", [1, 2, 30])
@pytest.mark.parametrize("delta", [0.2, 2, 8])
def test_the_closed_form_passes_from_easy_to_hard_settings(p, delta):
    claimed = actual_coefficients(p, delta)
    found = verdicts(cumulant("actual"), Setting(p=p, delta=delta), claimed, replicates=300_000)
    # At p=30, delta=2 the terms of the second-order coefficient nearly cancel, and it needs more replicates.
    assert found == ["pass", "pass", "inconclusive" if (p, delta) == (30, 2) else "pass"]


def test_the_default_budget_resolves_the_second_order_bias():
    assert verdicts(POSTERIOR_BIAS, EQUAL, POSTERIOR_COEFFICIENTS, replicates=None) == ["pass"] * 3


@pytest.mark.parametrize(("order", "error"), [(0, 1e-4), (1, 0.01), (2, 0.6)])
def test_a_wrong_coefficient_fails_and_the_others_do_not(order, error):
    claimed = [c + error * (k == order) for k, c in enumerate(POSTERIOR_COEFFICIENTS)]
    assert [v == "fail" for v in verdicts(POSTERIOR_BIAS, EQUAL, claimed)] == [k == order for k in range(3)]


def test_a_left_out_bias_and_a_limit():
    assert verdicts(bias("leave_one_out"), EQUAL, [0, 0, 2.23823 - 1.14936], replicates=1_000_000) == ["pass"] * 3
    assert verdicts(EXCESS, EQUAL, [0, actual_coefficients(3, 2)[1]]) == ["pass"] * 2


@pytest.mark.parametrize("squared", [False, True])
def test_leading_second_moments(squared):
    # The delta method for the plug-in, and the binomial law for the count of errors.
    for name, leading in [("plugin", 1.5 * math.exp(-1) / (2 * math.pi)), ("apparent", ndtr(-1) * ndtr(1))]:
        quantity = cumulant(name, limits=((-1, name),), squared=True) if squared else cumulant(name, name)
        assert verdicts(quantity, EQUAL, [0, leading], replicates=60_000) == ["pass", "pass"]
        assert verdicts(quantity, EQUAL, [0, 1.4 * leading], replicates=60_000)[1] == "fail"


@pytest.mark.parametrize("seed", range(3))
def test_a_moment_that_does_not_exist_is_inconclusive(seed):
    quantity = cumulant("reciprocal", "reciprocal")
    assert verdicts(quantity, EQUAL, [0, 1e5], replicates=10_000, rng=seed) == ["inconclusive"] * 2


def test_settings_out_of_reach():
    unseen = Setting(p=3, delta=1e-6)
    assert verdicts(cumulant("actual"), unseen, actual_coefficients(3, 1e-6)) == ["inconclusive"] * 3
    with pytest.raises(NoExpansionError, match="delta=0"):
        verdicts(cumulant("actual"), Setting(p=3, delta=0), [0.5, 0])


def test_progress_ends_at_the_total():
    calls = []
    rates(EQUAL).by_simulation(POSTERIOR_BIAS, [0, -1], rng=0, replicates=7000, progress=lambda *a: calls.append(a))
    assert calls == sorted(calls)
    assert calls[-1] == (7000, 7000)


def test_resolutions_include_truncation():
    for seed in range(200):
        recovery = regress(noisy_ladder(lambda n: 1 / (1 - 12 / n), seed), [1, 12, 144], growth=15, deviations=4)
        assert [row.verdict for row in compare([1, 12, 144], recovery, tolerance=0.25)] == ["pass"] * 3


def test_a_series_that_grows_faster_than_expected_does_not_fail():
    claimed = [1, -20, 20**2]
    for seed in range(50):
        recovery = regress(noisy_ladder(lambda n: 1 / (1 + 20 / n), seed), claimed, growth=1, deviations=4)
        assert [row.verdict for row in compare(claimed, recovery, tolerance=0.25)] == ["pass"] * 3


def test_values_that_are_no_power_series_resolve_nothing():
    recovery = regress(noisy_ladder(math.sin, 0), [0, 1], growth=1e-3, deviations=4)
    assert recovery.resolutions == (math.inf, math.inf)


@pytest.mark.parametrize("half_powers", [True, False])
def test_a_half_power_is_allowed_for_only_on_request(half_powers):
    def value(n):
        return Estimate(value=0.13 / n + 0.2 / n**1.5, error=1e-4 / n, error_kind="standard error", method="")

    ladder = [(n, value(n)) for n in (150, 240, 370, 580, 900)]
    found = regress(ladder, [0, 0.13], growth=30, deviations=4, half_powers=half_powers)
    assert (abs(found.values[1] - 0.13) < found.resolutions[1]) == half_powers
