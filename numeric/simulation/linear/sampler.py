"""The sampler of the rules that are fitted on data: logistic, mixture and users' own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from numeric.arrays import Array, Mask
from numeric.errors import InputError, UnsupportedError
from numeric.estimators import Average
from numeric.estimators.schemes import LEFT_OUT, estimates, needs_rows, refit_counts
from numeric.fitters import Fitter, fitter_of
from numeric.fitters.rules import LinearRules, first_causes
from numeric.setting import Setting
from numeric.simulation.additional import additional_cost, additional_means, additional_points
from numeric.simulation.averages import Views, choose_rules, evaluate, linear_views, rule_cost
from numeric.simulation.blocks import distinct
from numeric.simulation.compiled import separate_classes, standard_normals
from numeric.simulation.linear.controls import SampleControls, sample_controls
from numeric.simulation.margins import GaussRule
from numeric.simulation.run import REPLICATES_PER_CONTROL
from numeric.simulation.sampler import Draws, Sampler, joined_failures
from numeric.simulation.training import (
    MAX_NUMBERS,
    MAX_RAW_DIMENSION,
    SMALL_CLASS,
    can_hold_data,
    draw_class_size,
)

_NUMBERS_AT_ONCE = 2**17
LONGEST_REPLICATE = 60.0


def replicate_cost(estimators: Sequence[Average], setting: Setting, n: int, *, means_only: bool) -> float:
    """Rough seconds for drawing and fitting one replicate."""
    p, one_fit = setting.p, fitter_of(setting).cost(setting, n)
    refits = (2 if means_only else n) * any(estimator.on == "left_out" for estimator in estimators)
    splits = sum(refit_counts(estimators, n)) * (one_fit + n * (5e-8 + 1e-8 * p))
    return (
        splits + additional_cost(estimators) + (1 + refits) * one_fit + n * (8e-9 + 3e-9 * p + 3e-9 * len(estimators))
    )


def linear_sampler(
    estimators: Sequence[Average], setting: Setting, n: int, *, degree: int, replicates: int, means_only: bool = False
) -> Sampler:
    """A sampler of the estimators, with as many controls, up to the given degree, as the replicates can support.

    With ``means_only``, a left-out point is replaced by a new point for the rule fitted on one point fewer.
    """
    estimators = distinct(estimators)
    if setting.model == "mixture" and setting.sampling != "mixed":
        raise UnsupportedError("The mixture model has no separate samples; use sampling='mixed'.")
    setting.require_size(n)
    cost = replicate_cost(estimators, setting, n, means_only=means_only)
    if not can_hold_data(n, setting.p) or cost > LONGEST_REPLICATE:
        raise InputError(
            f"n={n}, p={setting.p} is too large to simulate under this model, which needs n·p ≤ {MAX_NUMBERS}, "
            f"p ≤ {MAX_RAW_DIMENSION} and the fits of one sample to take under a minute; lower n or use the expansion."
        )
    # Less than the allowance, so that the controls stay in use when some samples fail.
    most = int(0.8 * replicates / REPLICATES_PER_CONTROL)
    controls = sample_controls(estimators, setting, n, degree, most) if degree and not setting.general else None
    source = _Source(estimators, fitter_of(setting), setting, n, means_only, controls)
    # The pilot has a fixed stream, so that the Gauss rules and the cost depend on the problem alone.
    first_batch = replace(source, estimators=[], controls=None).batch(np.random.default_rng(0), min(source.size, 64))
    pilot = source.views(first_batch.rules, first_batch.n1)
    by_law = [
        estimator for estimator in estimators if not source.by_points(estimator) and not additional_points(estimator)
    ]
    rules, rule_errors = choose_rules(by_law, pilot, setting, n)
    terms = len(controls.terms) if controls else 0
    return Sampler(
        names=tuple(estimator.name for estimator in estimators),
        draw=lambda generator, count: source.draw(generator, count, rules),
        method="simulation of raw data",
        cost=cost + rule_cost(by_law, list(rules.values()), pilot, setting.p) + terms * (4e-9 + 2e-11 * terms),
        value_errors=tuple(rule_errors.get(e.name, 0.0) for e in estimators),
        threads=not setting.fitter,
    )


def draw_samples(generator: np.random.Generator, setting: Setting, n: int, n1: Array) -> tuple[Array, Mask, Mask]:
    """Points of shape (batch, p, n) from the classes of `linear_law`, which are of class 1, and the labels seen."""
    x = standard_normals(generator, (len(n1), setting.p, n))
    first = separate_classes(x, n1, 0.0 if setting.general else float(setting.delta))
    if setting.general:
        x = np.ascontiguousarray(setting.placed(x.mT, first).mT)
    return x, first, generator.random(first.shape) < setting.labelled if setting.labelled else np.zeros_like(first)


@dataclass(frozen=True)
class _Batch:
    """What is kept of a batch of samples. ``rules`` are the full fit, then those without a point of each class."""

    n1: Array
    rules: list[LinearRules]
    averages: dict[str, Array]
    factors: Array
    failures: dict[str, Mask]


@dataclass(frozen=True)
class _Source:
    estimators: Sequence[Average]
    fitter: type[Fitter[Any]]
    setting: Setting
    n: int
    means_only: bool
    controls: SampleControls | None

    @property
    def size(self) -> int:
        """How many samples are held at once."""
        return max(1, _NUMBERS_AT_ONCE // (self.n * self.setting.p))

    def by_points(self, estimator: Average) -> bool:
        """Whether the estimator needs the sample's points, and not just the rules."""
        return needs_rows(estimator) and not (self.means_only and estimator.on == "left_out")

    def views(self, rules: Sequence[LinearRules], n1: Array) -> Views:
        sizes = [self.fitter.stated_size(self.n, n1, rule.log_odds) for rule in rules]
        return linear_views(rules, self.setting, self.n, sizes)

    def batch(self, generator: np.random.Generator, count: int) -> _Batch:
        setting, n = self.setting, self.n
        drawn = draw_class_size(generator, count, setting, n)
        x, first, seen = draw_samples(generator, setting, n, drawn)
        factors = self.controls.factors(x, first, seen) if self.controls else np.empty((0, 0))
        # The controls have seen the sample as drawn. One with too small a class now gets labels that can be fitted.
        n1 = np.clip(drawn, 2, n - 2)
        small = n1 != drawn
        first[small] = np.arange(n) < n1[small, None]
        fitter = self.fitter(setting, x.mT, first, seen if setting.labelled else None)
        fewer = self.means_only and any(estimator.on == "left_out" for estimator in self.estimators)
        reduced = [fitter.without(point) for point in (0, n - 1)] if fewer else []
        lost = [{cause + LEFT_OUT: failed for cause, failed in rule.failures.items()} for rule in reduced]
        found = estimates(filter(self.by_points, self.estimators), fitter, generator)
        failures = first_causes([{SMALL_CLASS: small}, fitter.rules.failures, *lost, found.failures])
        return _Batch(n1, [fitter.rules, *reduced], found.values, factors, failures)

    def draw(self, generator: np.random.Generator, count: int, gauss: dict[str, GaussRule | None]) -> Draws:
        setting = self.setting
        batches = [self.batch(generator, min(self.size, count - start)) for start in range(0, count, self.size)]
        n1 = np.concatenate([batch.n1 for batch in batches])
        full, *reduced = (LinearRules.joined(parts) for parts in zip(*(batch.rules for batch in batches), strict=True))
        views = self.views([full], n1)
        finite = additional_means(self.estimators, views, setting, generator)

        def values(estimator: Average) -> Array:
            if estimator.name in finite:
                return finite[estimator.name]
            if self.by_points(estimator):
                return np.concatenate([batch.averages[estimator.name] for batch in batches])
            if estimator.on != "left_out":
                return evaluate(estimator, views, setting, gauss[estimator.name])
            return self._left_out_mean(estimator, self.views(reduced, n1), n1, gauss[estimator.name])

        return Draws(
            values=np.array([values(estimator) for estimator in self.estimators]),
            controls=self.controls.rows(np.hstack([batch.factors for batch in batches])) if self.controls else (),
            failures=joined_failures([(len(batch.n1), batch.failures) for batch in batches]),
        )

    def _left_out_mean(self, estimator: Average, views: Views, n1: Array, rule: GaussRule | None) -> Array:
        """The classes are weighted by their true sizes, even where the formula is given fitted ones."""
        if self.setting.population:
            return evaluate(estimator, views, self.setting, rule)
        first = evaluate(estimator, views, replace(self.setting, population=1), rule)
        second = evaluate(estimator, views, replace(self.setting, population=2), rule)
        return np.asarray(second + self.setting.weight(n1 / self.n) * (first - second))
