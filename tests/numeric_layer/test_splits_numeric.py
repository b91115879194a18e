"""Holdout, k-fold and additional points: the splits themselves, and each route against another."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from numeric.errors import InputError, UnsupportedError
from numeric.estimators import Average
from numeric.estimators.schemes import estimates
from numeric.estimators.splits import TOO_FEW
from numeric.experiments.error_rates.equivalents import holdout_spread
from numeric.fitters import Fitter, Needs
from numeric.fitters.rules import LinearRules
from numeric.quadrature import exact_mean
from numeric.setting import Setting
from numeric.simulation.blocks import run_sampler
from numeric.simulation.normal.holdout_pairs import pair_sampler
from numeric.simulation.normal.sampler import normal_sampler
from numeric.simulation.normal.spread import SPREAD, Spread
from tests.numeric_layer.by_hand import COUNT, ESTIMATORS, simulate

HOLDOUT, KFOLD = Average("holdout", COUNT, "holdout"), Average("kfold", COUNT, "kfold", folds=3)
ACTUAL = ESTIMATORS["actual"]
EVEN = Setting(p=2, delta=1.5)
UNEVEN = Setting(p=2, delta=1.5, prior=0.3, fraction=Fraction(2, 5))
MIXED = Setting(p=2, delta=1.5, prior=0.4, fraction=Fraction(2, 5), sampling="mixed")


def agree(a, b):
    return abs(a.value - b.value) < 4 * math.hypot(a.error, b.error)


class AlwaysFirst(Fitter):
    """A rule that always says class 1, with the sum of its points for D. It notes each sample's design sets."""

    needs = Needs(total=4)

    def fit(self, x, first, seen, which):
        if which is None:
            self.sets = [[] for _ in x]
        else:
            for sample, rows in zip(which, x[..., 0].astype(int), strict=True):
                self.sets[sample].append(rows)
        ones = np.ones(len(x))
        return LinearRules(intercept=ones, slope=0 * x[:, 0], distance=x.sum((1, 2)), log_odds=ones, failures={})


def numbered(first, setting):
    return AlwaysFirst(setting, np.indices(first.shape)[1, ..., None] * 1.0, first)


def designs(estimator, first, setting):
    """The estimates under that rule, and each sample's design sets."""
    fitter = numbered(first, setting)
    return estimates([estimator], fitter, np.random.default_rng(1)).values[estimator.name], fitter.sets


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.integers(4, 20), st.integers(7, 20), st.integers(2, 7))
def test_folds_are_even_and_test_each_point_once(n1, n2, folds):
    first = np.random.default_rng(n1).permutation(n1 + n2)[None] < n1
    values, (sets,) = designs(replace(KFOLD, folds=folds), first, MIXED)
    assert (np.bincount(np.concatenate(sets)) == folds - 1).all()
    for members in (first[0], ~first[0]):
        assert np.ptp([members[rows].sum() for rows in sets]) <= 1
    assert values == pytest.approx([n2 / (n1 + n2)])


def test_holdout_rounds_half_up_or_without_bias():
    first, quarter = np.tile(np.arange(19) < 10, (2000, 1)), replace(HOLDOUT, test=Fraction(1, 4))
    values, sets = designs(quarter, first, UNEVEN)
    assert {(first[0][rows].sum(), len(rows)) for (rows,) in sets} == {(7, 14)}
    assert values == pytest.approx(0.7)
    sizes = np.array([[first[0][rows].sum(), (~first[0][rows]).sum()] for (rows,) in designs(quarter, first, MIXED)[1]])
    assert (abs(sizes.mean(0) - [7.5, 6.75]) < 4 * sizes.std(0) / math.sqrt(len(sizes))).all()


def test_rows_may_repeat():
    found = numbered(np.ones((3, 3), dtype=bool), EVEN).refit(np.array([[[0, 2, 1]], [[1, 0, 1]], [[0, 0, 3]]]))
    assert found.distance.ravel().tolist() == [4, 2, 6]


@pytest.mark.parametrize(
    ("setting", "n"),
    [(UNEVEN, 19), (replace(UNEVEN, population=2, divisor="mle"), 17), (replace(MIXED, delta=2, population=1), 61)],
)
def test_simulation_agrees_with_quadrature(setting, n):
    run = simulate([HOLDOUT, KFOLD, ESTIMATORS["leave_one_out"]], setting, n, replicates=20_000, rng=2, workers=1)
    for estimator in (HOLDOUT, KFOLD):
        assert agree(run.mean(estimator.name), exact_mean(estimator, setting, n))


def test_whole_sizes_give_the_actual_error_of_the_design_set():
    for estimator in (HOLDOUT, KFOLD):
        assert agree(exact_mean(estimator, UNEVEN, 30), exact_mean(ACTUAL, UNEVEN, 20))


def least_squares(x, y):
    theta = np.linalg.lstsq(np.column_stack([np.ones(len(x)), x]), y - 0.5)[0]
    return theta[0], theta[1:]


@pytest.mark.parametrize("setting", [replace(UNEVEN, model="logistic", delta=1), replace(UNEVEN, fitter=least_squares)])
def test_other_rules_are_tested_at_the_design_size(setting):
    run = simulate([HOLDOUT, KFOLD], setting, 60, replicates=2000, rng=3, workers=1)
    smaller = simulate([ACTUAL], setting, 40, replicates=2000, rng=4, workers=1).mean("actual")
    assert agree(run.mean("holdout"), smaller)
    assert agree(run.mean("kfold"), smaller)


def test_mixture_splits_and_additional_points():
    setting = replace(MIXED, model="mixture", delta=4, labelled=0.3)
    few = replace(ACTUAL, name="few", additional=20)
    run = simulate([HOLDOUT, few, ACTUAL], setting, 150, replicates=2000, rng=3, workers=1)
    assert agree(run.mean("holdout"), simulate([ACTUAL], setting, 100, replicates=2000, rng=4).mean("actual"))
    assert agree(run.mean("few"), run.mean("actual"))


def test_too_few_points():
    for verb in (lambda e: simulate([e], EVEN, 8, replicates=20, rng=1), lambda e: exact_mean(e, EVEN, 8)):
        for estimator in (replace(HOLDOUT, test=Fraction(1, 2)), replace(KFOLD, folds=10**9)):
            with pytest.raises(InputError, match="too small for"):
                verb(estimator)
    assert simulate([HOLDOUT], MIXED, 12, replicates=500, rng=1).failures[TOO_FEW] > 0
    with pytest.raises(UnsupportedError, match="use simulate"):
        exact_mean(HOLDOUT, MIXED, 12)


def with_spread(sampler, sums, **how):
    run = run_sampler(sampler, replicates=10_000, rng=5, workers=1)
    part, rest = run.value(sums, **how), run.mean(SPREAD)
    return replace(part, value=part.value + rest.value, error=part.error + rest.error)


@pytest.mark.parametrize("setting", [UNEVEN, MIXED, replace(UNEVEN, population=1)])
@pytest.mark.parametrize(
    "estimator",
    [ESTIMATORS["apparent"], ESTIMATORS["posterior"], replace(ESTIMATORS["posterior_additional"], additional=5)],
    ids=lambda estimator: estimator.name,
)
def test_conditional_variance_agrees_with_drawn_points(estimator, setting):
    means, weights = [replace(estimator, additional=None)], {estimator.name: 1.0}
    sampler = normal_sampler(means, setting, 25, route="scalars", degree=2, spread=Spread(estimator, 1.0))
    drawn = simulate([estimator], setting, 25, replicates=100_000, rng=6, workers=1).variance(estimator.name)
    assert agree(with_spread(sampler, [weights, weights]), drawn)


def test_paired_holdout_agrees_with_plain_splits():
    weights = {"holdout": 1.0, "actual": -1.0}
    setting = replace(UNEVEN, population=1)
    sampler = pair_sampler(HOLDOUT, holdout_spread(HOLDOUT, 1.0), {ACTUAL: -1.0}, setting, 30)
    plain = simulate([HOLDOUT, ACTUAL], setting, 30, replicates=60_000, rng=7, workers=1)
    assert agree(with_spread(sampler, [weights], squared=True), plain.value([weights], squared=True))
