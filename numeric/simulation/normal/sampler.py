"""Samplers of the normal model."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from numeric.arrays import Array, Mask
from numeric.errors import InputError
from numeric.estimators import Average
from numeric.estimators.schemes import estimates, is_resampled, needs_rows, refit_counts
from numeric.fitters.normal import NormalFitter
from numeric.fitters.rules import first_causes
from numeric.setting import Setting
from numeric.simulation.additional import additional_cost, additional_means
from numeric.simulation.averages import Views, choose_rules, evaluate, linear_views, rule_cost
from numeric.simulation.blocks import distinct
from numeric.simulation.controls import Standardised, polynomial_controls
from numeric.simulation.normal.raw import raw_samples
from numeric.simulation.normal.scalars import Scalars, joint_views, left_out_views
from numeric.simulation.normal.spread import SPREAD, Spread
from numeric.simulation.sampler import Draws, Sampler
from numeric.simulation.training import (
    MAX_NUMBERS,
    MAX_RAW_DIMENSION,
    SMALL_CLASS,
    can_hold_data,
    draw_class_size,
    standardised_class_size,
)

Route = Literal["scalars", "left_out_means", "points", "raw"]
"""What is drawn: the scalars, those of a rule with one point fewer, the scalars and training margins, or data."""

_NUMBERS_AT_ONCE = 2**16


def joint_route(estimators: Sequence[Average]) -> Route:
    """The cheapest route on which the joint law of the estimators is exact."""
    on_rows = {estimator.on for estimator in estimators if needs_rows(estimator)}
    return "raw" if on_rows - {"training"} else "points" if on_rows else "scalars"


def fits_in_memory(route: Route, n: int, p: int) -> bool:
    """Whether one replicate is within the stated limits."""
    return can_hold_data(n, p) if route == "raw" else _numbers(route, n, p) <= MAX_NUMBERS


def drawing_cost(route: Route, n: int, p: int) -> float:
    """Rough seconds for drawing one replicate and its controls."""
    if route == "raw":
        return 4e-6 + n * (1e-7 + 3e-8 * p + 5e-10 * p * p)
    return 4e-7 + (2.5e-8 * n if route == "points" else 0)


def resample_cost(n: int, p: int) -> float:
    """Rough seconds for drawing one resample, fitting the normal rule on it and counting its errors."""
    return 2e-6 + 5e-8 * p * p + 1e-10 * p**3 + n * (4e-8 + 2e-9 * p + 1e-10 * p * p)


def normal_sampler(
    estimators: Sequence[Average], setting: Setting, n: int, *, route: Route, degree: int, spread: Spread | None = None
) -> Sampler:
    """A sampler of the estimators, with polynomial controls of the given degree where the route has scalars.

    A ``spread``, which belongs to one of them, adds a row named `SPREAD`.
    """
    estimators = distinct(estimators)
    names = tuple(estimator.name for estimator in estimators)
    setting.require_size(n)
    route = "raw" if setting.general else route
    if not fits_in_memory(route, n, setting.p):
        raise InputError(
            f"n={n}, p={setting.p} is too large to simulate point by point: training points need n ≤ {MAX_NUMBERS}, "
            f"and raw data n·p ≤ {MAX_NUMBERS} and p ≤ {MAX_RAW_DIMENSION}. Use exact for the mean."
        )
    source = _Source(setting, n, route)
    # The pilot has a fixed stream, so that the Gauss rules and the cost depend on the problem alone.
    pilot_generator = np.random.default_rng(0)
    pilot_count = min(source.batch, 64)
    pilot, _, _ = source.views(pilot_generator, pilot_count, source.class_size(pilot_generator, pilot_count)[0])
    on_rows = [e for e in estimators if route == "raw" and needs_rows(e)]
    by_law = [e for e in estimators if e not in on_rows and not (e.on == "new" and e.additional)]
    rules, rule_errors = choose_rules(by_law, pilot, setting, n)
    errors = tuple(rule_errors.get(name, 0.0) for name in names)
    splits, resamples = refit_counts(estimators, n)
    cost = drawing_cost(route, n, setting.p) * (1 + 0.6 * splits) + additional_cost(estimators)
    cost += resamples * resample_cost(n, setting.p) + 5e-8 * sum(not is_resampled(e) for e in on_rows)
    if spread:
        rough, fine = (spread.variance(pilot, setting, rules[spread.estimator.name], finer=f) for f in (False, True))
        names, errors, cost = (*names, SPREAD), (*errors, float(np.abs(rough - fine).mean())), cost + spread.cost

    def batch(generator: np.random.Generator, count: int) -> Draws:
        n1, deviation, failures = source.class_size(generator, count)
        views, scalars, data = source.views(generator, count, n1)
        rows = {e.name: evaluate(e, views, setting, rules[e.name]) for e in by_law}
        rows |= additional_means(estimators, views, setting, generator)
        if data:
            found = estimates(on_rows, data, generator)
            rows, failures = rows | found.values, first_causes([failures, found.failures])
        if spread:
            rows[SPREAD] = spread.variance(views, setting, rules[spread.estimator.name])
        values = np.array([rows[name] for name in names])
        controls = []
        if scalars and degree:
            leading, small = scalars.control_variables()
            controls = polynomial_controls(leading + deviation, small, degree)
        return Draws(values=values, controls=controls, failures=failures)

    def draw(generator: np.random.Generator, count: int) -> Draws:
        return Draws.in_batches(batch, source.batch, generator, count)

    return Sampler(
        names=names,
        draw=draw,
        method="simulation of raw data" if route == "raw" else "simulation",
        cost=cost + rule_cost(by_law, list(rules.values()), pilot, setting.p),
        value_errors=errors,
    )


def _numbers(route: Route, n: int, p: int) -> int:
    return {"raw": n * p, "points": n}.get(route, 1)


@dataclass(frozen=True)
class _Source:
    """Fitted rules by one route."""

    setting: Setting
    n: int
    route: Route

    @property
    def batch(self) -> int:
        """How many replicates are held at once."""
        return max(1, _NUMBERS_AT_ONCE // _numbers(self.route, self.n, self.setting.p))

    def class_size(
        self, generator: np.random.Generator, count: int
    ) -> tuple[Array | float, list[Standardised], dict[str, Mask]]:
        """n1, its standardised deviation if it is random, and the failures. A failed sample gets a usable n1."""
        n = self.n
        if self.setting.sampling == "separate":
            return float(self.setting.class_sizes(n)[0]), [], {}
        drawn = draw_class_size(generator, count, self.setting, n)
        n1 = np.clip(drawn, 2, n - 2)
        return n1, [standardised_class_size(drawn, self.setting, n)], {SMALL_CLASS: n1 != drawn}

    def views(
        self, generator: np.random.Generator, count: int, n1: Array | float
    ) -> tuple[Views, Scalars | None, NormalFitter | None]:
        """The rules, and the scalars or the data behind them."""
        if self.route == "raw":
            data = raw_samples(generator, count, self.setting, self.n, n1)
            return linear_views([data.rules], self.setting, self.n, [n1]), None, data
        if self.route == "left_out_means":
            scalars = Scalars.draw(generator, count, self.n - 1, self.setting.p)
            return left_out_views(scalars, self.setting, n1), scalars, None
        scalars = Scalars.draw(generator, count, self.n, self.setting.p)
        return joint_views(scalars, self.setting, n1, generator if self.route == "points" else None), scalars, None
