"""Error rates as an experiment."""

from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from numeric.errors import ConvergenceError, InputError, NoExpansionError, UnsupportedError
from numeric.estimators import Average, Limit, Terms
from numeric.estimators.definitions import ACTUAL
from numeric.estimators.schemes import is_bootstrap
from numeric.experiment import Experiment, Quantity
from numeric.experiments.error_rates.contaminated import contaminated
from numeric.experiments.error_rates.exact_sizes import fixed_dimension_sizes, proportional_sizes
from numeric.experiments.error_rates.families import family_of, separation
from numeric.experiments.error_rates.ladders import Task, plan_of
from numeric.experiments.error_rates.smooth import Smooth, with_functions
from numeric.quadrature.means import admit, exact_sum, limit, sum_at
from numeric.quadrature.second_moments import require_determined, second_moment
from numeric.recovery import TOO_LATE, Budget, Plan, by_extrapolation
from numeric.results import Estimate, Progress, Recovery
from numeric.setting import MAX_DIMENSION, MAX_SIZE, Setting
from numeric.simulation.sampler import Sampler

MAX_ORDER = 12
BEST = "the best rule's error"
"""A name whose `limit` every experiment has: the Bayes error."""


@dataclass(frozen=True)
class ErrorRates(Experiment):
    """Averages of formulas under one fitted rule, and smooth ``functions`` of them.

    In the proportional regime ``ratio`` is p/n, and the setting's own p is not used. With ``means_only``, a
    sampler need not keep the joint law.

    Examples
    --------
    The plug-in estimate Φ(-D/2) at n = 40, and its third cumulant, which is positive:

    >>> from scipy.special import ndtr
    >>> from numeric.estimators import Formula
    >>> formula = Formula(function=lambda w, D, *_: ndtr(-D / 2), uses=frozenset("D"))
    >>> rates, plugin = ErrorRates((Average("plugin", formula),), Setting(p=3, delta=2)), ((1.0, "plugin"),)
    >>> round(rates.exact(Quantity((plugin,)), 40).value, 2)
    0.15
    >>> run = rates.simulate(40, replicates=20_000, rng=0, degree=3)
    >>> third = rates.value(run, Quantity((plugin,) * 3))
    >>> third.value > 5 * third.error
    True
    """

    averages: tuple[Average, ...]
    setting: Setting
    functions: tuple[Smooth, ...] = ()
    ratio: Fraction | None = None
    means_only: bool = False

    def __post_init__(self) -> None:
        names = [average.name for average in set(self.averages)] + [function.name for function in self.functions]
        if len(set(names)) < len(names):
            raise InputError("Two different estimators have the same name; give each a name of its own.")

    def sampler(self, n: int, *, replicates: int, raw: bool, controls: bool) -> Sampler:
        family, setting = family_of(self.setting), self._at(n)
        averages = family.sampler(self.averages, setting, n, replicates, raw, controls)
        if self.means_only and family.for_means and not raw:
            averages = family.for_means(self.averages, setting, n, averages)
        return with_functions(averages, self.functions, n)

    def for_means(self) -> "ErrorRates":
        """The mean of a function of the averages takes their joint law."""
        return replace(self, means_only=not self.functions)

    def limit(self, name: str) -> Estimate:
        if name == BEST:
            return _bayes_error(self.setting)
        for function in self.functions:
            if function.name == name:
                return function.limit([self.limit(argument) for argument in function.arguments])
        return limit(self._average(name), self.setting)

    def plan(self, quantity: Quantity, budget: Budget) -> Plan:
        """The ladder from the first of the family's offers that works.

        It simulates only the averages that are needed.
        """
        if self.ratio is not None:
            raise UnsupportedError("The proportional regime is checked by quadrature only; drop method='simulation'.")
        like = self.setting.with_equal_covariances(separation(self.setting))
        if not like.delta:
            raise NoExpansionError("There is no series in 1/n at delta=0; use a positive delta.")
        functions = {function.name: function for function in self.functions if function.name in quantity.names}
        names = [own for name in quantity.names for own in (functions[name].arguments if name in functions else [name])]
        # Between classes so close, the series starts beyond the largest sample size.
        if like.delta**2 < 1 / MAX_SIZE:
            return Plan(reason=TOO_LATE)
        if not names:
            return Plan(reason="The quantity is a constant, so there is nothing to simulate; check one that varies.")
        averages = [self._average(name) for name in dict.fromkeys(names)]
        task = Task(averages, tuple(functions.values()), quantity, self.setting, like, self.limit)
        *shortcuts, plain = family_of(self.setting, on_data=task.resamples).offers(task)
        for offer in shortcuts:
            with suppress(ConvergenceError):  # a formula with a pole has no conditional mean, and its points are drawn
                return plan_of(offer, task, budget)
        return plan_of(plain, task, budget)

    def exact(self, quantity: Quantity, n: int, *, digits: int | None = None) -> Estimate:
        sums, setting = self._sums(quantity), self._at(n)
        if quantity.degree == 1:
            return _plus(exact_sum(sums[0], setting, n, digits=digits), quantity.constant)
        if digits is not None:
            raise UnsupportedError("Quadrature gives only means and biases to many digits; drop digits.")
        setting.require_size(n)
        return second_moment(sums, quantity.constant, setting, n, float(setting.class_sizes(n)[0]))

    def by_quadrature(self, quantity: Quantity, order: int, *, progress: Progress | None = None) -> Recovery:
        """From exact values at finite sizes where there are any, and otherwise from contaminated classes."""
        if not 0 <= order <= MAX_ORDER:
            raise InputError(f"Quadrature recovers orders 0 to {MAX_ORDER}, not {order}; lower the order.")
        try:
            return self._by_exact_values(quantity, order, progress)
        except UnsupportedError:
            if self.ratio is not None:
                raise
        return self.by_contamination(quantity, order, progress)

    def by_contamination(self, quantity: Quantity, order: int, progress: Progress | None = None) -> Recovery:
        """The coefficients from contaminated classes. This route serves every model, the normal one included."""
        return contaminated(
            self.averages, self.functions, self.setting, quantity, self._offset(quantity), order, progress
        )

    def _by_exact_values(self, quantity: Quantity, order: int, progress: Progress | None) -> Recovery:
        """Where the series is of no use below the largest size that quadrature takes, the resolutions are infinite."""
        sums, setting = self._sums(quantity), self.setting
        if self.ratio is not None:
            sizes, largest = proportional_sizes(setting, self.ratio), float(MAX_DIMENSION / self.ratio)
            return by_extrapolation(sizes, lambda n: self.exact(quantity, n), order, progress, largest)
        if setting.delta == 0:
            raise NoExpansionError("At delta=0 there is no series in 1/n to check; use a positive delta.")
        sizes = fixed_dimension_sizes(setting, order, [self._average(name) for name in quantity.names])
        tolerance = 1e-12 if order <= 2 else 1e-13

        def rung(n: int) -> Estimate:
            n1 = float(setting.fraction * n)
            if quantity.degree == 2:
                return second_moment(sums, quantity.constant, setting, n, n1)
            return _plus(sum_at(sums[0], setting, n, n1, tolerance), quantity.constant)

        return by_extrapolation(sizes, rung, order, progress)

    def scale(self, quantity: Quantity) -> float:
        """In the proportional regime the limits at a fixed p say nothing, and the yardstick is 1."""
        return super().scale(quantity) if self.ratio is None else 1.0

    def located(self, n: int) -> dict[str, Any]:
        """The point, with the class sizes that were used."""
        where = self._at(n)
        stated = {"n": n, "p": where.p} | ({"delta": where.delta} if where.shift is None else {})
        if where.sampling == "separate":
            stated |= dict(zip(("n1", "n2"), where.class_sizes(n), strict=True))
        return stated

    def _at(self, n: int) -> Setting:
        return self.setting if self.ratio is None else replace(self.setting, p=round(n * self.ratio))

    def _average(self, name: str) -> Average:
        known = {average.name: average for average in self.averages}
        if name not in known:
            raise InputError(f"{name!r} is not among this experiment's averages, which are {', '.join(known)}.")
        return known[name]

    def _sums(self, quantity: Quantity) -> list[Terms]:
        """The quantity's sums as quadrature at a finite size takes them, if it does."""
        admit(self.setting)
        if quantity.degree > 2:
            raise UnsupportedError("Quadrature at a finite n stops at second moments; use simulate.")
        used = {*quantity.names, *(name for _, name in quantity.limits)}
        curved = [f.name for f in self.functions] + [average.name for average in self.averages if average.normal_tail]
        if smooth := [name for name in curved if name in used]:
            raise UnsupportedError(f"Quadrature takes sums of averages, which {smooth[0]} is not; use simulate.")
        if drawn := [a.name for a in self.averages if is_bootstrap(a) and a.name in quantity.names]:
            raise UnsupportedError(f"Quadrature at a finite n cannot resample, as {drawn[0]} does; use simulate.")
        limits = [(weight, Limit(self._average(name))) for weight, name in quantity.limits]
        sums: list[Terms] = [[*((u, self._average(name)) for u, name in terms), *limits] for terms in quantity.sums]
        if quantity.degree == 2:
            require_determined(sums)
        return sums


def _bayes_error(setting: Setting) -> Estimate:
    """The error of the best rule for the true populations of new points. Wrong training labels play no part in it."""
    fraction = Fraction(setting.prior) if any(setting.mislabelled) else setting.fraction
    true = replace(setting, model="normal", fitter=None, equations=None, mislabelled=(0.0, 0.0), fraction=fraction)
    if true.has_faults:
        from numeric.quadrature.best_rule import best_error  # SciPy's searches are slow to import.

        return best_error(true)
    return limit(ACTUAL, replace(true, model="quadratic") if true.general else true)


def _plus(estimate: Estimate, constant: float) -> Estimate:
    """The estimate with a constant added. Adding nothing keeps every digit of a number in arbitrary precision."""
    if not constant:
        return estimate
    value = estimate.value + constant
    return replace(estimate, value=value, error=estimate.error + 2e-16 * (abs(float(value)) + abs(constant)))
