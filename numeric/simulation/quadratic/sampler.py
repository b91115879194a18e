"""Samplers of the quadratic rule."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from numeric.arrays import Array, Mask
from numeric.errors import InputError, UnsupportedError
from numeric.estimators import Average
from numeric.estimators.schemes import estimates, is_resampled, needs_rows, refit_counts
from numeric.fitters.quadratic import QuadraticFitter, QuadraticRule
from numeric.fitters.rules import first_causes
from numeric.setting import Setting
from numeric.simulation.additional import additional_cost, additional_means, additional_points
from numeric.simulation.averages import ClassView, PointSet, Views, evaluate
from numeric.simulation.blocks import distinct
from numeric.simulation.normals import standard_normals
from numeric.simulation.quadratic.inversion import ACCURACY
from numeric.simulation.quadratic.laws import margin_law, of_training_point, true_rule
from numeric.simulation.quadratic.statistics import (
    Taylor,
    draw_variables,
    mirrored,
    rule_of,
    variable_count,
    variables_of,
)
from numeric.simulation.sampler import Draws, Sampler
from numeric.simulation.training import (
    MAX_NUMBERS,
    class_size_spread,
    draw_class_size,
    standardised_class_size,
)

MAX_QUADRATIC_DIMENSION = 300
SMALL_CLASS = "a class has too few points for its covariance"
_NUMBERS_AT_ONCE = 2**16
_LARGEST_HESSIAN = 500


def admit(estimator: Average) -> None:
    """Refuse an estimator that the quadratic rule does not have."""
    formula = estimator.formula
    if "D" in formula.uses:
        raise UnsupportedError(f"{estimator.name} uses D, which the quadratic rule lacks; write it in w and L.")
    if estimator.on == "new" and "w" in formula.uses and not formula.stepwise:
        raise UnsupportedError(
            f"On new points the quadratic rule takes step functions of w only, which {estimator.name} is not; "
            "average it over left-out points."
        )


def has_law(estimator: Average) -> bool:
    """Whether the estimator's mean is that of a step function of one point's margin."""
    steps = estimator.formula.stepwise or "w" not in estimator.formula.uses
    return steps and not (estimator.clipped or estimator.normal_tail or is_resampled(estimator))


def needs_points(estimator: Average) -> bool:
    """Whether the estimator's value takes more than the fitted rule."""
    return estimator.on != "new" or bool(additional_points(estimator))


def quadratic_cost(setting: Setting, n: int, *, raw: bool) -> float:
    """Rough seconds for one fitted rule and its true error."""
    p = setting.p
    return 8e-6 + 2e-6 * p + 3e-7 * p * p + 1e-9 * p**3 + raw * n * (1e-7 + 5e-8 * p + 1e-9 * p * p)


def quadratic_sampler(
    estimators: Sequence[Average],
    setting: Setting,
    n: int,
    *,
    replicates: int,
    raw: bool = False,
    controls: bool = True,
    means_only: bool = False,
) -> Sampler:
    """A sampler of the estimators. It draws sufficient statistics, unless ``raw`` or an estimator calls for data.

    With ``means_only`` the estimators all satisfy `has_law` and are on the same points, and the values only have the
    right mean. A training point is then drawn given its class's statistics, a left-out point is a new one for a rule
    fitted on one point fewer, and a replicate is the average over a sample and its mirror image.
    """
    estimators = distinct(estimators)
    for estimator in estimators:
        admit(estimator)
    p, left_out = setting.p, any(estimator.on == "left_out" for estimator in estimators)
    raw = not means_only and (raw or any(map(needs_points, estimators)))
    least = p + 1 + left_out
    if (min(setting.class_sizes(n)) if setting.sampling == "separate" else n // 2) < least:
        raise InputError(
            f"n={n} is too small: the quadratic rule needs {least} points in each class at p={p}; raise n."
        )
    setting.require_size(max(n, p + 4))
    if p > MAX_QUADRATIC_DIMENSION or (raw and n * p > MAX_NUMBERS):
        raise InputError(
            f"n={n}, p={p} is too large to simulate the quadratic rule, which needs p ≤ {MAX_QUADRATIC_DIMENSION}, "
            f"and n·p ≤ {MAX_NUMBERS} for raw data; lower them or use the expansion."
        )
    source = _Source(estimators, setting, n, least, raw, means_only, controls)
    # The finite differences may cost as much as the replicates, and no more.
    size = source.variables
    if controls and source.by_law and replicates >= 2 * size:
        full = size <= _LARGEST_HESSIAN and replicates >= size**2
        source = replace(source, taylor=Taylor.of(source.smooth_part, size, full=full, batch=source.batch))
    work = len(source.removed) * (1 + means_only) * (2 if means_only and estimators[0].on == "training" else 1)
    work += sum(refit_counts(estimators, n))
    return Sampler(
        names=tuple(estimator.name for estimator in estimators),
        draw=partial(Draws.in_batches, source.draw, source.batch),
        method="simulation of raw data" if raw else "simulation",
        cost=work * quadratic_cost(setting, n, raw=raw) + p * additional_cost(estimators),
        value_errors=tuple(ACCURACY * (estimator in source.by_law) for estimator in estimators),
    )


def law_views(rules: Sequence[QuadraticRule], sources: Sequence[QuadraticRule], sizes: Array) -> Views:
    """The margin under ``rules[k]`` of a normal point with class k's mean and covariance in ``sources[k]``.

    That one law stands for new, training and left-out points alike.
    """

    def view(own: int) -> ClassView:
        rule = rules[own]
        law, odds = margin_law(rule, own, sources[own]), (1 - 2 * own) * rule.log_odds
        points = PointSet(margins=law, distance=np.ones(len(sizes)), log_odds=odds)
        kinds = ("new", "training", "left_out")
        return ClassView(size=sizes[:, own], other=sizes[:, 1 - own], points=dict.fromkeys(kinds, points))

    return view(0), view(1)


@dataclass(frozen=True)
class _Source:
    """Draws replicates of the quadratic rule, in which a class needs at least ``least`` points.

    A replicate's row u has the variables of ``statistics`` for each fitted rule and, under mixed sampling, the
    standardised n1. ``taylor`` expands the estimators in u, for the controls.
    """

    estimators: Sequence[Average]
    setting: Setting
    n: int
    least: int
    raw: bool
    means_only: bool
    controls: bool
    taylor: Taylor | None = None

    @property
    def batch(self) -> int:
        """How many replicates are held at once."""
        return max(1, _NUMBERS_AT_ONCE // (self.setting.p * (self.n if self.raw else 2 * self.setting.p + 4)))

    @property
    def by_law(self) -> list[Average]:
        """The estimators that need no points."""
        return [estimator for estimator in self.estimators if self.means_only or not needs_points(estimator)]

    @property
    def removed(self) -> Array:
        """For each rule of a replicate, the points that each class lacks."""
        return np.eye(2) if self.means_only and self.estimators[0].on == "left_out" else np.zeros((1, 2))

    @property
    def mixed(self) -> bool:
        return self.setting.sampling == "mixed"

    @property
    def variables(self) -> int:
        return self.removed.size * variable_count(self.setting.p) + self.mixed

    def sizes(self, deviation: Array) -> Array:
        """The class sizes at a standardised n1. A sample with too small a class gets usable ones."""
        n, prior, spread = self.n, self.setting.prior, class_size_spread(self.setting, self.n)
        n1 = n * prior + spread * deviation if self.mixed else self.setting.class_sizes(n)[0] + 0 * deviation
        n1 = np.clip(np.round(n1, 4), self.least, n - self.least)
        return np.column_stack([n1, n - n1])

    def smooth_part(self, u: Array, generator: np.random.Generator | None = None) -> Array:
        """The values of the estimators in `by_law` at each row of u.

        Without a generator, a training point is taken from its fitted normal law, so that they are smooth in u.
        """
        setting, sizes = self.setting, self.sizes(u[:, -1])
        parts = u[:, : u.shape[1] - self.mixed].reshape(len(u), len(self.removed), 2, -1)
        rules = [rule_of(parts[:, k], sizes - removed, setting) for k, removed in enumerate(self.removed)]
        training = self.by_law[0].on == "training"
        views = law_views((rules[0], rules[-1]), [rules[0] if training else true_rule(setting)] * 2, sizes)
        if training and generator:
            views = _on_training_points(views[0], generator), _on_training_points(views[1], generator)
        return np.array([evaluate(estimator, views, setting, None) for estimator in self.by_law])

    def draw(self, generator: np.random.Generator, count: int) -> Draws:
        drawn = draw_class_size(generator, count, self.setting, self.n)
        standardised = standardised_class_size(drawn, self.setting, self.n)
        deviation = standardised.values
        sizes = self.sizes(deviation)
        small = sizes[:, 0] != drawn
        draws = (self._from_data if self.raw else self._from_statistics)(generator, sizes, deviation)
        controls = list(draws.controls)
        if self.mixed and self.controls:
            controls += [deviation, deviation**2 - 1, deviation**3 - standardised.skewness]
        failures = first_causes([{SMALL_CLASS: small}, draws.failures])
        return Draws(values=draws.values, controls=controls, failures=failures)

    def _row(self, parts: Sequence[Array], deviation: Array) -> Array:
        return np.column_stack([*(part.reshape(len(part), -1) for part in parts), *[deviation] * self.mixed])

    def _from_statistics(self, generator: np.random.Generator, sizes: Array, deviation: Array) -> Draws:
        p, fitted = self.setting.p, [sizes - removed for removed in self.removed]
        samples = [[draw_variables(generator, own, p) for own in fitted]]
        if self.means_only:
            samples.append([mirrored(generator, u, own, p) for u, own in zip(samples[0], fitted, strict=True)])
        rows = [self._row(parts, deviation) for parts in samples]
        return Draws(
            values=np.mean([self.smooth_part(u, generator) for u in rows], axis=0),
            controls=list(np.mean([self.taylor.controls(u) for u in rows], axis=0)) if self.taylor else (),
        )

    def _from_data(self, generator: np.random.Generator, sizes: Array, deviation: Array) -> Draws:
        setting, truth = self.setting, true_rule(self.setting)
        first = np.arange(self.n) < sizes[:, :1]
        x = setting.placed(standard_normals(generator, (*first.shape, setting.p)), first)
        fitter = QuadraticFitter(setting, x, first)
        views = law_views((fitter.rules, fitter.rules), (truth, truth), sizes)
        controls: list[Array] = []
        if self.taylor:
            controls += list(self.taylor.controls(self._row([variables_of(fitter.rules, sizes, setting)], deviation)))
        if self.controls and any(estimator.on != "new" for estimator in self.estimators):
            controls += _bayes_counts(x, first, truth)
        found = estimates(filter(needs_rows, self.estimators), fitter, generator)
        rows = found.values | additional_means(self.estimators, views, setting, generator)
        values = [rows[e.name] if e.name in rows else evaluate(e, views, setting, None) for e in self.estimators]
        return Draws(values=np.array(values), controls=controls, failures=found.failures)


def _on_training_points(view: ClassView, generator: np.random.Generator) -> ClassView:
    points = view.points["training"]
    law = of_training_point(points.margins, generator, view.size)  # type: ignore[arg-type]
    return replace(view, points={"training": replace(points, margins=law)})


def _bayes_counts(x: Array, first: Mask, truth: QuadraticRule) -> list[Array]:
    """Controls: the share of each class's points that the Bayes rule misplaces, less its chance of doing so."""
    wrong = np.heaviside(np.where(first, -1, 1) * truth.scores(x), 0.5)
    return [
        (wrong * members).sum(1) / members.sum(1) - margin_law(truth, own, truth).below(np.zeros(1))
        for own, members in enumerate((first, ~first))
    ]
