"""An experiment: named estimators on one sample from one law, at any sample size.

Every numerical verb is written once against `Experiment`. Its kinds are in `numeric.experiments`.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from numeric.errors import UnsupportedError, require_count
from numeric.quantity import Quantity, Sum
from numeric.recovery import MIN_LADDER_REPLICATES, Budget, Plan, climb
from numeric.results import Estimate, Progress, Recovery
from numeric.simulation.blocks import MAX_REPLICATES, MIN_REPLICATES, Seed, run_sampler
from numeric.simulation.run import Run
from numeric.simulation.sampler import Sampler

__all__ = ["Experiment", "Quantity", "Sum"]


class Experiment(ABC):
    """Named estimators on one sample, which can be simulated, and whose series in 1/n can be recovered.

    A kind of experiment supplies `sampler`, `plan`, `limit` and `by_quadrature`, and `exact` if it can.

    `numeric.experiments.ErrorRates` shows an example.
    """

    @abstractmethod
    def sampler(self, n: int, *, replicates: int, raw: bool, controls: bool) -> Sampler:
        """A source of all the estimators, jointly, on samples of size n."""

    @abstractmethod
    def plan(self, quantity: Quantity, budget: Budget) -> Plan:
        """The ladder of sample sizes on which to simulate the quantity."""

    @abstractmethod
    def limit(self, name: str) -> Estimate:
        """What an estimator tends to, found from its definition and never from a derivation."""

    def simulate(
        self,
        n: int,
        *,
        replicates: int,
        rng: Seed,
        workers: int | None = None,
        raw: bool = False,
        controls: bool = True,
        progress: Progress | None = None,
        degree: int = 2,
    ) -> Run:
        """Draw samples of size n, and keep the estimators' joint moments up to ``degree``.

        ``raw`` draws whole data sets where an error rate has a shorter route, and ``controls`` turns the control
        variates on. ``workers`` defaults to all cores. Neither it nor ``degree`` changes the samples.
        """
        require_count("replicates", replicates, MIN_REPLICATES, MAX_REPLICATES)
        sampler = self.sampler(n, replicates=replicates, raw=raw, controls=controls)
        return run_sampler(sampler, replicates=replicates, rng=rng, workers=workers, progress=progress, degree=degree)

    def for_means(self) -> "Experiment":
        """An experiment whose simulated estimators have the same means, and which may be cheaper or less noisy."""
        return self

    def value(self, run: Run, quantity: Quantity) -> Estimate:
        """The quantity, read from a run whose degree suffices."""
        return run.value(quantity.weights, constant=self._offset(quantity)[0], squared=quantity.squared)

    def exact(self, quantity: Quantity, n: int, *, digits: int | None = None) -> Estimate:
        """The quantity at one size, by quadrature."""
        raise UnsupportedError("Quadrature covers error rates only; use simulate.")

    @abstractmethod
    def by_quadrature(self, quantity: Quantity, order: int, *, progress: Progress | None = None) -> Recovery:
        """The coefficients of 1, 1/n, ..., 1/n^order, with no random draw."""

    def by_simulation(
        self,
        quantity: Quantity,
        claimed: Sequence[float],
        *,
        rng: Seed,
        replicates: int | None = None,
        workers: int | None = None,
        known: Sequence[float] = (),
        brief: bool = False,
        progress: Progress | None = None,
    ) -> Recovery:
        """The coefficients of 1, 1/n, ..., as many as are claimed, from a simulated ladder of sample sizes.

        ``replicates`` is the total over the ladder; the default comes from a cost model. The claims do not steer the
        simulation: they serve only to sharpen the regression. ``known`` has the coefficients as quadrature found them,
        and a ``brief`` simulation only tests those.
        """
        if replicates is not None:
            require_count("replicates", replicates, MIN_LADDER_REPLICATES, MAX_REPLICATES)
        budget = Budget(len(claimed), replicates, np.random.default_rng(rng), workers, known, brief)
        offset, limit = self._offset(quantity), None
        with suppress(UnsupportedError):  # Not every rule's limit is known on every pair of populations.
            limit = self._destination(quantity)
        return climb(partial(self.plan, quantity), quantity, offset, limit, claimed, budget, progress)

    def scale(self, quantity: Quantity) -> float:
        """The yardstick for a claim that is all zeros: the size of the estimators, in the quantity's units."""
        limits = [[self.limit(name) for _, name in terms] for terms in quantity.sums]
        sizes = [max((abs(x.value) for x in own if abs(x.value) > x.error + 1e-12), default=1.0) for own in limits]
        return math.prod(sizes * 2 if quantity.squared else sizes)

    def located(self, n: int) -> dict[str, Any]:
        """The sample size and whatever depends on it, for the conventions that a result at this size states."""
        return {"n": n}

    def _destination(self, quantity: Quantity) -> tuple[float, float]:
        """The quantity's value with each estimator at its limit, and the error of that."""
        if len(quantity.sums) > 1:
            return 0.0, 0.0
        value, error = self._offset(replace(quantity, limits=(*quantity.limits, *quantity.sums[0])))
        return (value**2, error * (2 * abs(value) + error)) if quantity.squared else (value, error)

    def _offset(self, quantity: Quantity) -> tuple[float, float]:
        """What is added to a single sum, and its error. No higher cumulant depends on it."""
        limits = [(weight, self.limit(name)) for weight, name in quantity.limits if len(quantity.sums) == 1]
        return (
            quantity.constant + sum(weight * limit.value for weight, limit in limits),
            sum(abs(weight) * limit.error for weight, limit in limits),
        )
