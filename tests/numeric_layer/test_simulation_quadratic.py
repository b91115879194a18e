"""Simulation of the quadratic rule, and of linear rules on unequal covariances."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats
from scipy.special import ndtr

from numeric.errors import InputError, NoExpansionError, UnsupportedError
from numeric.estimators import Average, Formula
from numeric.fitters.quadratic import fit_quadratic
from numeric.quadrature import exact_mean, limit
from numeric.setting import Setting
from numeric.simulation.blocks import run_sampler
from numeric.simulation.quadratic.laws import margin_law, true_rule
from numeric.simulation.quadratic.sampler import quadratic_sampler
from numeric.simulation.quadratic.statistics import draw_variables, mirrored
from tests.numeric_layer.by_hand import ESTIMATORS, EXCESS, cumulant, rates, simulate

COUNTS = ACTUAL, APPARENT, LEFT_OUT = [ESTIMATORS[name] for name in ("actual", "apparent", "leave_one_out")]
EQUAL = Setting(model="quadratic", p=3, delta=2)
GENERAL = Setting(model="quadratic", p=2, delta=0, shift=(1, 0.5), variances=(3, 0.4), prior=0.4)
MIXED = replace(GENERAL, sampling="mixed", fraction=Fraction(2, 5))


def agree(one, other):
    return abs(one.value - other.value) < 4 * np.hypot(one.error, other.error)


@pytest.mark.parametrize("own", [0, 1])
def test_a_fitted_rule_errs_as_often_as_computed(own):
    generator, first = np.random.default_rng(0), np.tile(np.arange(16) < 7, (5, 1))
    fit = fit_quadratic(GENERAL.placed(generator.standard_normal((5, 16, 2)), first), first)
    points = GENERAL.placed(generator.standard_normal((200_000, 2)), np.full(200_000, own == 0))
    counted = ((1 - 2 * own) * fit.scores(points) < 0).mean(1)
    computed = margin_law(fit, own, true_rule(GENERAL)).below(np.zeros(1))
    assert (abs(counted - computed) < 4 * np.sqrt(computed * (1 - computed) / len(points))).all()


def limiting_error(setting):
    return rates(setting).limit("actual")


def test_limiting_errors_in_closed_form():
    cut = 8 * np.log(4) / (1 - 1 / 4)
    spheres = limiting_error(Setting(model="quadratic", p=8, delta=0, variances=4.0))
    assert spheres.value == pytest.approx((stats.chi2.sf(cut, 8) + stats.chi2.cdf(cut / 4, 8)) / 2, abs=spheres.error)
    linear = limiting_error(Setting(p=2, delta=2, variances=4.0))
    assert linear.value == pytest.approx((ndtr(-1) + ndtr(-0.5)) / 2, abs=linear.error)
    assert limiting_error(Setting(p=2, delta=0, variances=4.0)).value == 0.5


@pytest.mark.parametrize("name", ["actual", "posterior"])
@pytest.mark.parametrize("model", ["normal", "quadratic"])
def test_limits_at_equal_covariances_are_those_of_the_normal_model(model, name):
    found = limit(ESTIMATORS[name], Setting(model=model, p=2, delta=0, shift=(1.2, 1.6), prior=0.3))
    assert found.value == pytest.approx(
        limit(ESTIMATORS[name], Setting(p=2, delta=2, prior=0.3)).value, abs=found.error
    )


def test_the_smaller_posterior_tends_to_the_bayes_error():
    assert agree(limit(ESTIMATORS["posterior"], GENERAL), limiting_error(GENERAL))


@pytest.mark.parametrize(
    ("setting", "n"),
    [(EQUAL, 24), (MIXED, 30), (replace(GENERAL, population=2), 14), (replace(EQUAL, p=1, variances=2.0), 6)],
)
def test_statistics_and_controls_give_the_means_of_raw_data(setting, n):
    plain = simulate(COUNTS, setting, n, replicates=15_000, rng=0, controls=False)
    controlled = simulate(COUNTS, setting, n, replicates=5000, rng=1)
    for estimator in COUNTS:
        sampler = quadratic_sampler([estimator], setting, n, replicates=3000, means_only=True)
        assert agree(run_sampler(sampler, replicates=3000, rng=2).mean(estimator.name), plain.mean(estimator.name))
        assert agree(controlled.mean(estimator.name), plain.mean(estimator.name))
    assert agree(simulate([ACTUAL], setting, n, replicates=5000, rng=3).variance("actual"), plain.variance("actual"))


def test_splits_and_additional_points_have_the_means_of_the_actual_error():
    holdout, kfold = replace(ACTUAL, name="holdout", on="holdout"), replace(ACTUAL, name="kfold", on="kfold", folds=3)
    run = simulate([holdout, kfold, replace(ACTUAL, additional=7)], GENERAL, 30, replicates=5000, rng=0)
    for name, n in [("holdout", 20), ("kfold", 20), ("actual", 30)]:
        assert agree(run.mean(name), simulate([ACTUAL], GENERAL, n, replicates=5000, rng=1).mean("actual"))
    error = run.mean("actual").value
    assert run.variance("actual").value > 0.9 * error * (1 - error) / 7


def test_a_mirror_image_has_the_same_law():
    generator, sizes = np.random.default_rng(0), np.tile([3.0, 12.0], (50_000, 1))
    images = mirrored(generator, draw_variables(generator, sizes, 2), sizes, 2)
    for own, j, degrees in [(0, 0, 2), (0, 1, 1), (1, 1, 10)]:
        assert stats.kstest(degrees + np.sqrt(2 * degrees) * images[:, own, j], stats.chi2(degrees).cdf).pvalue > 1e-3


def test_controls_lower_the_error_and_report_it_honestly():
    runs = [simulate([ACTUAL], EQUAL, 4000, replicates=600, rng=seed).mean("actual") for seed in range(40)]
    error = np.sqrt(np.mean([run.error**2 for run in runs]))
    assert 0.65 < np.std([run.value for run in runs], ddof=1) / error < 1.35
    assert 3 * error < simulate([ACTUAL], EQUAL, 4000, replicates=600, rng=0, controls=False).mean("actual").error


def test_small_classes_under_mixed_sampling_are_counted():
    share = stats.binom.cdf(2, 10, 0.4) + stats.binom.sf(7, 10, 0.4)
    left_out = simulate([ACTUAL], MIXED, 10, replicates=4000, rng=0).left_out
    assert left_out == pytest.approx(share, abs=4 * np.sqrt(share / 4000))


def test_the_first_order_is_recovered():
    # On the boundary r² = 1 + χ²(2) from both classes, so ½∫δ(H)π₁f₁·Σ(r⁴ + p) is 4φ(1).
    claimed = (0, 4 * stats.norm.pdf(1))
    found = rates(EQUAL).by_simulation(EXCESS, claimed, rng=0, replicates=12_000)
    assert (np.abs(np.subtract(found.values, claimed)) < found.resolutions).all()
    assert found.resolutions[1] < 0.01 * claimed[1]


@pytest.mark.parametrize("model", ["normal", "logistic"])
def test_linear_rules_see_the_populations(model):
    turned = simulate([ACTUAL], Setting(model=model, p=2, delta=0, shift=(0.6, 0.8)), 60, replicates=3000, rng=0)
    plain = simulate([ACTUAL], Setting(model=model, p=2, delta=1), 60, replicates=3000, rng=1)
    assert agree(turned.mean("actual"), plain.mean("actual"))
    # Left-out points are counted, while the actual error comes from each class's own variance of the score.
    setting = replace(GENERAL, model=model, population=2)
    counted = simulate([LEFT_OUT], replace(setting, fraction=Fraction(20, 41)), 41, replicates=1500, rng=2)
    assert agree(counted.mean("leave_one_out"), simulate([ACTUAL], setting, 40, replicates=3000, rng=3).mean("actual"))


def test_the_linear_rule_tends_to_its_limiting_error():
    setting = replace(GENERAL, model="normal", fraction=Fraction(1, 4))
    found = rates(setting).by_simulation(cumulant("actual"), [0], rng=0, replicates=4000)
    assert abs(found.values[0] - limiting_error(setting).value) < found.resolutions[0] < 0.005


def test_refusals():
    for name, reason in [("plugin", "uses D"), ("posterior_additional", "step functions")]:
        with pytest.raises(UnsupportedError, match=reason):
            simulate([ESTIMATORS[name]], EQUAL, 40, replicates=100, rng=0)
    with pytest.raises(InputError, match="5 points in each class"):
        simulate([LEFT_OUT], EQUAL, 8, replicates=100, rng=0)
    with pytest.raises(UnsupportedError, match="use simulate"):
        exact_mean(ACTUAL, replace(GENERAL, model="normal"), 40)
    with pytest.raises(UnsupportedError, match="known limit"):
        limiting_error(replace(GENERAL, model="logistic"))
    with pytest.raises(UnsupportedError, match="equal covariances"):
        replace(MIXED, model="mixture")
    with pytest.raises(NoExpansionError):
        rates(replace(EQUAL, delta=0)).by_simulation(cumulant("actual"), [0.5], rng=0)
    for bad in ({"shift": (1,)}, {"shift": (1, np.nan)}, {"variances": (1, 0)}):
        with pytest.raises(InputError):
            replace(GENERAL, **bad)
    with pytest.raises(ArithmeticError, match="does not converge"):
        limit(Average("pole", Formula(function=lambda w, *_: 1 / w**2, uses=frozenset("w"))), GENERAL)
