"""Samplers of the normal model."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

import numpy as np

from numeric.arrays import Array, Mask
from numeric.errors import InputError
from numeric.estimators import Average
from numeric.estimators.schemes import is_resampled, needs_rows, refit_counts
from numeric.fitters.normal import NormalFitter
from numeric.setting import Setting
from numeric.simulation.additional import additional_cost, additional_means, additional_points
from numeric.simulation.averages import Views, choose_rules, evaluate, rule_cost
from numeric.simulation.blocks import distinct
from numeric.simulation.controls import Standardised, polynomial_controls
from numeric.simulation.normal.scalars import Scalars, joint_views, left_out_views
from numeric.simulation.normal.spread import SPREAD, Spread
from numeric.simulation.raw import RawData, draw_plainly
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
    return can_hold_data(n, p) if route == "raw" else route != "points" or n <= MAX_NUMBERS


def drawing_cost(route: Route, n: int, p: int) -> float:
    """Rough seconds for drawing one replicate and its controls."""
    if route == "raw":
        return 4e-6 + n * (1e-7 + 3e-8 * p + 5e-10 * p * p)
    return 4e-7 + (2.5e-8 * n if route == "points" else 0)


def normal_sampler(
    estimators: Sequence[Average],
    setting: Setting,
    n: int,
    *,
    route: Route,
    degree: int,
    spread: Spread | None = None,
    compiled: bool = False,
) -> Sampler:
    """A sampler of the estimators, with polynomial controls of the given degree where the route has scalars.

    A ``spread``, which belongs to one of them, adds a row named `SPREAD`. Whole data sets are drawn and fitted by
    NumPy, or with ``compiled`` by loops that are several times quicker once Numba has been loaded.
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
    if route == "raw":
        splits, resamples = refit_counts(estimators, n)
        cost = drawing_cost(route, n, setting.p) * (1 + 0.6 * splits) + additional_cost(estimators)
        cost += resamples * NormalFitter.resample_cost(setting, n)
        cost += 5e-8 * sum(needs_rows(e) and not is_resampled(e) for e in estimators)
        if compiled:
            from numeric.simulation.linear.sampler import compiled_data

            return compiled_data(estimators, setting, n).sampler(cost)
        return RawData(estimators, setting, n, draw_plainly, NormalFitter, _NUMBERS_AT_ONCE).sampler(cost)
    size = max(1, _NUMBERS_AT_ONCE // (n if route == "points" else 1))
    # The pilot has a fixed stream, so that the Gauss rules and the cost depend on the problem alone.
    pilot, _, _, _ = _rules(np.random.default_rng(0), min(size, 64), setting, n, route)
    by_law = [e for e in estimators if not additional_points(e)]
    rules, rule_errors = choose_rules(by_law, pilot, setting, n)
    errors = tuple(rule_errors.get(name, 0.0) for name in names)
    cost = drawing_cost(route, n, setting.p) + additional_cost(estimators)
    if spread:
        rough, fine = (spread.variance(pilot, setting, rules[spread.estimator.name], finer=f) for f in (False, True))
        names, errors, cost = (*names, SPREAD), (*errors, float(np.abs(rough - fine).mean())), cost + spread.cost

    def batch(generator: np.random.Generator, count: int) -> Draws:
        views, scalars, deviation, failures = _rules(generator, count, setting, n, route)
        rows = {e.name: evaluate(e, views, setting, rules[e.name]) for e in by_law}
        rows |= additional_means(estimators, views, setting, generator)
        if spread:
            rows[SPREAD] = spread.variance(views, setting, rules[spread.estimator.name])
        controls = []
        if degree:
            leading, small = scalars.control_variables()
            controls = polynomial_controls(leading + deviation, small, degree)
        return Draws(values=np.array([rows[name] for name in names]), controls=controls, failures=failures)

    return Sampler(
        names=names,
        draw=partial(Draws.in_batches, batch, size),
        method="simulation",
        cost=cost + rule_cost(by_law, list(rules.values()), pilot, setting.p),
        value_errors=errors,
    )


def _rules(
    generator: np.random.Generator, count: int, setting: Setting, n: int, route: Route
) -> tuple[Views, Scalars, list[Standardised], dict[str, Mask]]:
    """The rules, their scalars, the standardised n1 if it is random, and the failures, which get a usable n1."""
    n1: Array | float = float(setting.class_sizes(n)[0])
    deviation, failures = [], {}
    if setting.sampling == "mixed":
        drawn = draw_class_size(generator, count, setting, n)
        n1 = np.clip(drawn, 2, n - 2)
        deviation, failures = [standardised_class_size(drawn, setting, n)], {SMALL_CLASS: n1 != drawn}
    scalars = Scalars.draw(generator, count, n - (route == "left_out_means"), setting.p)
    if route == "left_out_means":
        return left_out_views(scalars, setting, n1), scalars, deviation, failures
    return joint_views(scalars, setting, n1, generator if route == "points" else None), scalars, deviation, failures
