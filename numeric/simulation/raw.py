"""The one loop that draws whole data sets and fits a linear rule to each. It uses no distribution theory of the fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from numeric.arrays import Array, Mask
from numeric.estimators import Average
from numeric.estimators.schemes import LEFT_OUT, estimates, needs_rows
from numeric.fitters import Fitter
from numeric.fitters.rules import LinearRules, first_causes
from numeric.setting import Setting
from numeric.simulation.additional import additional_means, additional_points
from numeric.simulation.averages import Views, choose_rules, evaluate, linear_views, rule_cost
from numeric.simulation.kinds import KindOf, place
from numeric.simulation.margins import GaussRule
from numeric.simulation.sampler import Draws, Sampler, joined_failures
from numeric.simulation.training import SMALL_CLASS, draw_class_size

if TYPE_CHECKING:  # It needs Numba, which the discriminant does without.
    from numeric.simulation.linear.controls import SampleControls

Draw = Callable[[np.random.Generator, Setting, int, Array], tuple[Array, Mask, KindOf]]
"""``draw(generator, setting, n, n1)`` gives points of shape (batch, n, p) from the classes of `linear_law`, which of
them are of class 1 (the first n1), and their `numeric.simulation.kinds`."""


def draw_plainly(generator: np.random.Generator, setting: Setting, n: int, n1: Array) -> tuple[Array, Mask, KindOf]:
    """A `Draw` by NumPy alone, in which no label is seen."""
    first, x = np.arange(n) < n1[:, None], generator.standard_normal((len(n1), n, setting.p))
    if setting.general:
        return x, first, place(generator, setting, x, first)
    x[..., 0] += np.where(first, setting.delta / 2, -setting.delta / 2)
    return x, first, np.zeros_like(first)


@dataclass(frozen=True)
class _Batch:
    """What is kept of a batch of samples. ``rules`` are the full fit, then those without a point of each class."""

    n1: Array
    rules: list[LinearRules]
    averages: dict[str, Array]
    factors: Array
    failures: dict[str, Mask]


@dataclass(frozen=True)
class RawData:
    """Replicates from samples of size n, which ``points`` draws and ``fitter`` fits.

    The samples come in batches that hold about ``numbers`` coordinates in all.
    With ``means_only``, a left-out point is replaced by a new point for the rule fitted on one point fewer.
    """

    estimators: Sequence[Average]
    setting: Setting
    n: int
    points: Draw
    fitter: type[Fitter[Any]]
    numbers: int
    means_only: bool = False
    controls: "SampleControls | None" = None

    @property
    def size(self) -> int:
        """How many samples are held at once."""
        return max(1, self.numbers // (self.n * self.setting.p))

    def sampler(self, cost: float) -> Sampler:
        """``cost`` is the seconds of one replicate. Those of its averages over new points are added here."""
        # The pilot has a fixed stream, so that the Gauss rules and the cost depend on the problem alone.
        trial = replace(self, estimators=[], controls=None).batch(np.random.default_rng(0), min(self.size, 64))
        pilot = self.views(trial.rules, trial.n1)
        by_law = [e for e in self.estimators if not self.by_points(e) and not additional_points(e)]
        rules, rule_errors = choose_rules(by_law, pilot, self.setting, self.n)
        return Sampler(
            names=tuple(estimator.name for estimator in self.estimators),
            draw=lambda generator, count: self.draw(generator, count, rules),
            method="simulation of raw data",
            cost=cost + rule_cost(by_law, list(rules.values()), pilot, self.setting.p),
            value_errors=tuple(rule_errors.get(e.name, 0.0) for e in self.estimators),
            threads=not self.setting.fitter,
        )

    def by_points(self, estimator: Average) -> bool:
        """Whether the estimator needs the sample's points, and not just the rules."""
        return needs_rows(estimator) and not (self.means_only and estimator.on == "left_out")

    def views(self, rules: Sequence[LinearRules], n1: Array) -> Views:
        sizes = [self.fitter.stated_size(self.n, n1, rule.log_odds) for rule in rules]
        return linear_views(rules, self.setting, self.n, sizes)

    def batch(self, generator: np.random.Generator, count: int) -> _Batch:
        setting, n = self.setting, self.n
        drawn = draw_class_size(generator, count, setting, n)
        x, first, kinds = self.points(generator, setting, n, drawn)
        factors = self.controls.factors(x.mT, first, kinds) if self.controls else np.empty((0, 0))
        # The controls have seen the sample as drawn. One with too small a class now gets labels that can be fitted.
        n1 = np.clip(drawn, 2, n - 2)
        small = n1 != drawn
        first[small] = np.arange(n) < n1[small, None]
        fitter = self.fitter(setting, x, first, kinds > 0 if setting.labelled else None)
        fewer = self.means_only and any(estimator.on == "left_out" for estimator in self.estimators)
        reduced = [fitter.without(point) for point in (0, n - 1)] if fewer else []
        lost = [{cause + LEFT_OUT: failed for cause, failed in rule.failures.items()} for rule in reduced]
        found = estimates(filter(self.by_points, self.estimators), fitter, generator)
        failures = first_causes([{SMALL_CLASS: small}, fitter.rules.failures, *lost, found.failures])
        # Joining keeps the coefficients alone, and lets go of any residuals.
        return _Batch(n1, [LinearRules.joined([fitter.rules]), *reduced], found.values, factors, failures)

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
