"""The experiment of estimators that users bring, on samples from a law of their own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from numeric.contamination import Source, by_contamination
from numeric.errors import InputError, require_count
from numeric.estimators.definitions import no_taylor_form
from numeric.experiment import Experiment, Quantity
from numeric.recovery import BRIEF_SECONDS, TOO_LATE, Budget, Plan, Regularity, Rung, too_costly
from numeric.recovery.onset import Profile, for_moment, onset
from numeric.results import Estimate, Progress, Recovery
from numeric.simulation.blocks import run_sampler
from numeric.simulation.sampler import Sampler

_LARGEST_SIZE = 10**6
_SMALLEST_SIZE = 24
_SIZE_PER_GROWTH = 8
_SECONDS = 9.0
_RUNGS, _LEAN_RUNGS = 7, 4
_SPANS = (24.0, 12.0, 6.0)
_FEWEST = 6000
_FEWEST_IF_BRIEF = 1000
# A brief run on the narrowest ladder may take so many times its budget more.
_BRIEF_OVERRUN = 4
_FEWEST_IF_ASKED = 100
_MOST = 2 * 10**6
_PILOT = 1000
_IRREGULAR = "Up to n={}, too many samples have no value or a handful carry the variance. "
_REGULARITY = Regularity(most_left_out=2e-3, most_kurtosis=25.0)


@dataclass(frozen=True, kw_only=True)
class OwnEstimators(Experiment):
    """Named functions of one sample.

    Attributes
    ----------
    source
        ``source(n)`` draws samples of size n, and gives a row for each name with any control variates.
    limits
        What each estimator tends to.
    growth
        A generous guess at the ratio of successive coefficients, which sets where a ladder of sizes starts.
    profiles
        The estimators around their limits, where that is cheap. A kink or a steep part there moves the ladder up.
    period
        Sizes must be multiples of this.
    population
        The law, the fit and the estimators, as quadrature takes them.
    """

    source: Callable[[int], Sampler]
    limits: Mapping[str, Estimate]
    growth: float
    profiles: Mapping[str, Profile] = field(default_factory=dict)
    period: int = 1
    population: Source = no_taylor_form

    def sampler(self, n: int, *, replicates: int, raw: bool, controls: bool) -> Sampler:
        require_count("n", n, 2, _LARGEST_SIZE)
        if n % self.period:
            raise InputError(f"n must be a multiple of {self.period} for this estimator, not {n}.")
        found = self.source(int(n))
        if controls:
            return found
        return replace(found, draw=lambda generator, count: replace(found.draw(generator, count), controls=()))

    def limit(self, name: str) -> Estimate:
        if name not in self.limits:
            raise InputError(f"{name!r} is not in this experiment, which has {', '.join(self.limits)}.")
        return self.limits[name]

    def by_quadrature(self, quantity: Quantity, order: int, *, progress: Progress | None = None) -> Recovery:
        return by_contamination(self.population, quantity, self._offset(quantity), order, progress=progress)

    def plan(self, quantity: Quantity, budget: Budget) -> Plan:
        """The ladder starts where the formulas have reached their series and a pilot run is regular."""
        for name in quantity.names:
            self.limit(name)  # refuses a name that is not simulated
        full = max(_RUNGS, budget.coefficients + 4)
        length = _LEAN_RUNGS if budget.is_lean else full
        ordinary = reached = max(_SMALLEST_SIZE, _SIZE_PER_GROWTH * self.growth)
        for name in self.profiles.keys() & set(quantity.names):
            reached = max(reached, onset(self.profiles[name], ordinary))
        reached = for_moment(reached, ordinary, quantity.degree)
        growth = self.growth if reached == ordinary else reached / _SIZE_PER_GROWTH
        start, cause = budget.height * max(reached, length * min(self.period, _SMALLEST_SIZE), self.period), ""
        while rungs := self._affordable(start, length, budget, max(quantity.degree - 1, 1)):
            pilot = run_sampler(rungs[0].samplers[0], replicates=_PILOT, rng=budget.generator, workers=budget.workers)
            if _REGULARITY.holds(pilot, quantity):
                # Controls leave a residual of high degree, whose mean nears a normal law slowly.
                return Plan(rungs=rungs, growth=growth, regularity=_REGULARITY, deviations=4.5)
            start, cause = 2 * start, _IRREGULAR.format(rungs[0].n)
        within = start * _SPANS[-1] <= _LARGEST_SIZE
        return Plan(reason=cause + (too_costly(start, _FEWEST * full) if within else TOO_LATE))

    def _affordable(self, start: float, length: int, budget: Budget, effort: int) -> list[Rung]:
        """The widest geometric ladder from ``start`` that the budget allows.

        Each rung has the fewest replicates whose standard error can be trusted, and an equal share of the time left.
        ``effort`` multiplies the default budget, for the higher cumulants.
        """
        replicates, brief = budget.replicates, budget.brief and not budget.replicates
        seconds, fewest = (BRIEF_SECONDS, _FEWEST_IF_BRIEF) if brief else (effort * _SECONDS, _FEWEST)
        for span in _SPANS:
            if not start * span <= _LARGEST_SIZE:
                continue
            steps = np.geomspace(start, start * span, length) / self.period
            sizes = [self.period * max(round(step), place + round(steps[0])) for place, step in enumerate(steps)]
            samplers = [self.source(n) for n in sizes]
            costs = np.array([sampler.cost for sampler in samplers])
            spare = seconds - fewest * costs.sum()
            counts = np.minimum(fewest + max(spare, 0) / length / costs, effort * _MOST)
            if replicates is not None and (spare >= 0 or (span == _SPANS[-1] and replicates >= _FEWEST * length)):
                counts = np.maximum(counts * replicates / counts.sum(), _FEWEST_IF_ASKED)
            elif -spare > _BRIEF_OVERRUN * seconds * (brief and span == _SPANS[-1]):
                continue
            return [Rung(n, [sampler], int(count)) for n, sampler, count in zip(sizes, samplers, counts, strict=True)]
        return []
