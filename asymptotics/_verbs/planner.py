"""The searches behind `plan`, at one distance between the classes."""

import contextlib
import functools
import math
from bisect import bisect_left
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import sympy as sp

from asymptotics._algebra.parser import exact_number
from asymptotics._bridge.classification import setting
from asymptotics._bridge.formulas import compiled_average
from asymptotics._families.classification.averages import ACTUAL
from asymptotics._families.classification.builtin import NORMAL, QUADRATIC
from asymptotics._families.classification.catalogue import CATALOGUE, estimator_of, uncorrected
from asymptotics._families.classification.model import Model
from asymptotics._families.classification.problem import DEFAULT
from asymptotics._problem.quantity import Quantity
from asymptotics._verbs.derive import expand
from asymptotics._verbs.planned import Plan
from asymptotics._verbs.simulate import simulate
from numeric.errors import InputError, UnsupportedError
from numeric.experiments import ErrorRates
from numeric.experiments.error_rates.experiment import BEST
from numeric.quadrature import exact_mean
from numeric.results import Estimate
from numeric.search import first_crossing
from numeric.setting import MAX_SIZE, Setting

_MOST_NUMBERS = 2 * 10**6
"""The largest n·p at which an answer is confirmed by simulation."""
_NUMBERS_A_TRIAL = 3 * 10**7
_MOST_LEFT_OUT = 0.05
_NO_GAP = 1e-9
_SIGNAL = 10
"""The series in 1/n is of no use until n·delta²/p is about this large."""

Rules = list[tuple[int, Model]]
"""Rules, each with the sign that its expected error has in a sum."""


class Planner:
    """Answers the questions of `plan` at one setting.

    ``how`` has the ``rng``, ``workers`` and ``progress`` to simulate with.
    """

    def __init__(self, settings: Mapping[str, Any], replicates: int | None, how: dict[str, Any]) -> None:
        self.given, self.replicates, self.how = dict(settings), replicates, how
        self.point = {name: settings[name] for name in ("p", "delta") if settings.get(name) is not None}
        self.problem = DEFAULT.posed({name: value for name, value in settings.items() if name not in ("p", "delta")})
        self.problem.require_verb("simulate", (ACTUAL.symbol,))
        self.where = self._setting(self.problem.model)
        self.stated = self.point | self.problem.describe(())

    @functools.cached_property
    def bayes(self) -> float:
        return ErrorRates((), self.where).limit(BEST).value

    def _setting(self, model: Model) -> Setting:
        return setting(replace(self.problem, model=model), {x: exact_number(v, x) for x, v in self.point.items()})

    def _limit(self, model: Model) -> float:
        return ErrorRates((compiled_average(ACTUAL),), self._setting(model)).limit(ACTUAL.name).value

    def _least_size(self, model: Model) -> int:
        """The smallest sample on which the rule can be fitted, with a point to spare in each class."""
        p = self.where.p
        return bisect_left(range(MAX_SIZE + 1), model.least_class_size(p), p + 4, key=self._smaller_class)

    def _smaller_class(self, size: int) -> int:
        return min(self.where.class_sizes(size))

    def _plan(self, goal: str, size: int | None, **fields: Any) -> Plan:
        n1, n2 = (None, None) if size is None else self.where.class_sizes(size)
        fields.setdefault("conventions", self.stated)
        return Plan(goal=goal, n=size, n1=n1, n2=n2, delta=self.where.delta, **fields)

    def size(self, excess: float) -> Plan:
        """Find the smallest n at which the expected error is within ``excess`` of the Bayes error."""
        if excess <= 0:
            raise InputError(f"excess must be positive, not {excess:g}; no finite sample attains the Bayes error.")
        model = self.problem.model
        general, is_best = self.where.general, model.tends_to_best(self.problem.conventions)
        gap = self._limit(model) - self.bayes if (model.pools and general) or not is_best else 0.0
        if gap >= excess and self.where.has_faults:
            reason = f"on these populations the rule stays {gap:.3g} above the Bayes error at any n"
            return self._out_of_reach("size", "quadrature", f"{reason}; allow a larger excess, or try another model")
        if gap >= excess:
            reason = f"{'with these covariances ' * general}the rule stays {gap:.3g} above the Bayes error at any n"
            better = QUADRATIC if general else NORMAL
            return self._out_of_reach("size", "quadrature", f"{reason}; fit the {better.name} rule")
        found = self._search("size", [(1, model)], self.bayes + excess, gap - excess)
        if found.n is None or found.value is None:
            return found
        value = found.value + excess
        summary = f"n = {found.n}: the expected error is then {value:.4g} above the Bayes error of {self.bayes:.4g}"
        return replace(found, value=value, summary=summary, conventions={"excess": excess, **self.stated})

    def crossover(self) -> Plan:
        """Find the n from which the quadratic rule has a lower expected error than the linear one."""
        if self.where.has_faults:
            raise UnsupportedError(
                "The crossover needs the quadratic model, which has no mislabelled or contamination; "
                "drop those, or give excess for a sample size or n for a split."
            )
        if "variances" not in self.given and "covariances" not in self.given:
            raise InputError("Give excess for a sample size, n for a split, or variances for the crossover.")
        if self.problem.model not in (NORMAL, QUADRATIC):
            raise UnsupportedError("The crossover compares the normal and quadratic models; drop model.")
        self.stated["model"] = "normal and quadratic"
        gap = self._limit(NORMAL) - self.bayes
        if gap < _NO_GAP:
            return self._out_of_reach("crossover", "quadrature", "the linear rule tends to the Bayes error too")
        found = self._search("crossover", [(1, QUADRATIC), (-1, NORMAL)], 0.0, -gap)
        summary = f"n = {found.n}: from there on the quadratic rule beats the linear one, in the end by {gap:.3g}"
        return found if found.n is None else replace(found, summary=summary)

    def shortfall(self, excess: float, size: int) -> Estimate:
        """Return by how much a sample of this size misses the goal of `size`. It is negative if the goal is met."""
        return self._binding(self._height([(1, self.problem.model)], self.bayes + excess, size), -excess, size)

    def _is_exact(self, rules: Rules) -> bool:
        return not replace(self.problem, model=rules[0][1]).refusal("exact", (ACTUAL.symbol,))

    def _height(self, rules: Rules, level: float, size: int) -> Estimate:
        """The signed sum of the rules' expected errors, less ``level``."""
        parts = [self._expected_error(rule, size, exact=self._is_exact(rules)) for _, rule in rules]
        return replace(
            parts[0],
            value=sum(sign * part.value for (sign, _), part in zip(rules, parts, strict=True)) - level,
            error=math.hypot(*(part.error for part in parts)),
            left_out=max(part.left_out for part in parts),
        )

    def _binding(self, height: Estimate, floor: float, size: int) -> Estimate:
        """Return the height, or that of a second goal if it is higher. That goal is that few samples have no fit.

        Their share s falls about exponentially, so log(most)/log(s) falls as 1/n, and is 1 where s is the most allowed.
        It is scaled to end at ``floor``, as the height does. Its error is the binomial one at that crossing.
        """
        if not height.left_out:
            return height
        most = _MOST_LEFT_OUT
        value = floor * (1 - math.log(most) / math.log(min(height.left_out, 0.9)))
        error = floor / math.log(most) * math.sqrt((1 - most) / most / self._replicates(size))
        is_simulated = height.error_kind == "standard error"
        return height if height.value >= value else replace(height, value=value, error=error * is_simulated)

    def _search(self, goal: str, rules: Rules, level: float, floor: float) -> Plan:
        """Find the smallest n at which `_height` is down to zero. It tends to ``floor``, which is negative."""
        where, problem = self.where, replace(self.problem, model=rules[0][1])
        method, most = ("quadrature", MAX_SIZE) if self._is_exact(rules) else ("simulation", _MOST_NUMBERS // where.p)
        least = self._least_size(problem.model)
        guess = float(least)
        with contextlib.suppress(InputError):  # there is no series at delta = 0, nor for a rule of the wrong form
            series = expand(Quantity(name="", problem=problem, functions=(ACTUAL.symbol,)), 1)
            guess = series.coefficients(**self.point)[1] / -floor
        if guess > most / 100 and guess * where.delta**2 < _SIGNAL * where.p:
            guess = least
        is_fixed = where.sampling == "separate"
        step = 2 if is_fixed and 2 * where.fraction == 1 else 1  # Equal classes stay equal.
        height = functools.cache(functools.partial(self._height, rules, level))
        first, found = math.ceil(least / step), None
        if guess <= 2 * most:
            found = first_crossing(
                lambda steps: self._binding(height(steps * step), floor, steps * step),
                floor=floor,
                guess=guess / step,
                least=first,
                most=most // step,
                tooth=lambda steps: self._smaller_class(steps * step) if is_fixed else steps,
            )
        if found is None:
            hint = f"; the series suggests about {guess:.2g}" if guess > most else ""
            return self._out_of_reach(goal, method, f"it needs more than the {most} points that can be confirmed{hint}")
        size, notes = found.size * step, []
        at = height(size)
        if found.size == first:
            notes.append("no smaller n was tried, since the rule could barely be fitted, if at all")
        elif self._binding(at, floor, size) is not at:
            notes.append(f"with fewer points, over {_MOST_LEFT_OUT:.0%} of samples would have no fit")
        figures = {"between": (found.low * step, found.high * step), "value": at.value, "error": at.error}
        return self._plan(goal, size, summary="", method=method, notes=tuple(notes), **figures)

    def _replicates(self, size: int) -> int:
        p = self.where.p
        return self.replicates or int(np.clip(_NUMBERS_A_TRIAL / (size * p * (1 + p / 10)), 100, 50_000))

    def _expected_error(self, model: Model, size: int, *, exact: bool) -> Estimate:
        actual, where = compiled_average(ACTUAL), self._setting(model)
        if exact:
            return exact_mean(actual, where, size)
        run = ErrorRates((actual,), where).simulate(size, replicates=self._replicates(size), **self.how)
        return run.mean(actual.name)

    def _out_of_reach(self, goal: str, method: str, reason: str) -> Plan:
        return self._plan(goal, None, summary=f"out of reach: {reason}", method=method)

    def split(self, size: int) -> Plan:
        """Find the best test size: a coarse pass, then a fine one around the best, which a parabola smooths."""
        where = self.where
        least = math.ceil(2 / min(where.fraction, 1 - where.fraction))
        most = size - self._least_size(self.problem.model) - 2
        if most < least:
            raise InputError(f"n={size} is too small to split for p={where.p}; use at least {size + least - most}.")
        count = self.replicates or int(np.clip(_NUMBERS_A_TRIAL / (size * where.p * 4), 500, 8000))
        tests, found = self._holdout_errors(size, np.linspace(least, most, 9), count // 4 + 100)
        best = int(np.argmin([result.value for result in found]))
        ends = tests[max(best - 1, 0)], tests[min(best + 1, len(tests) - 1)]
        tests, found = self._holdout_errors(size, np.linspace(*ends, 7), count)
        shares = np.array(tests) / size
        heights = np.polyval(np.polyfit(shares, [result.value for result in found], min(2, len(tests) - 1)), shares)
        best = int(np.argmin(heights))
        near = [
            test for test, height in zip(tests, heights, strict=True) if height <= heights[best] + 2 * found[best].error
        ]
        test, at = tests[best], found[best]
        return self._plan(
            "split",
            size,
            summary=f"test on {test} points and fit on {size - test}: the holdout's mse is then {at.value:.3g}",
            test=test,
            design=size - test,
            between=(near[0], near[-1]),
            value=at.value,
            error=at.error,
            method="simulation",
            conventions={"n": size, **self.stated},
        )

    def _holdout_errors(self, size: int, wanted: Any, count: int) -> tuple[list[int], list[Any]]:
        tests = sorted({round(test) for test in wanted})
        (holdout,) = uncorrected(CATALOGUE["holdout"])
        holdouts = [estimator_of(replace(holdout, name=str(t), detail=sp.Rational(t, size))) for t in tests]
        how: Any = self.how | {"progress": self.how["progress"] or False}
        run = simulate(holdouts, n=size, replicates=count, **how, **self.given)
        return tests, [run.mse(str(test)) for test in tests]
