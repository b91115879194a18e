"""The searches behind `plan`, and their result."""

import contextlib
import functools
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import sympy as sp

from asymptotics._algebra.parser import exact_number
from asymptotics._bridge.classification import setting
from asymptotics._bridge.formulas import compiled_average
from asymptotics._expansion.text import settings_text
from asymptotics._families.classification.averages import ACTUAL
from asymptotics._families.classification.builtin import NORMAL, QUADRATIC
from asymptotics._families.classification.catalogue import CATALOGUE, estimator_of, uncorrected
from asymptotics._families.classification.model import Model
from asymptotics._families.classification.problem import DEFAULT
from asymptotics._problem.quantity import Quantity
from asymptotics._verbs.derive import expand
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
_COARSEST_STEP = 100
_NO_GAP = 1e-9


@dataclass(frozen=True, kw_only=True, repr=False)
class Plan:
    """The outcome of `plan`.

    Attributes
    ----------
    n
        The total sample size, or None where the goal is out of reach.
    test, design
        For a split, the numbers of points to test on and to fit on.
    between
        The range of ``n``, or of ``test``, that the numerical error leaves open.
    value, error
        At the answer: the excess error, the holdout's mean squared error, or the quadratic less the linear error.
    method
        What confirmed the answer: "quadrature" or "simulation".
    """

    goal: str
    summary: str
    n: int | None = None
    test: int | None = None
    design: int | None = None
    between: tuple[int, int] | None = None
    value: float | None = None
    error: float | None = None
    method: str
    conventions: Mapping[str, Any]

    @property
    def reachable(self) -> bool:
        return self.n is not None

    def to_dict(self) -> dict[str, Any]:
        """Plain data, fit for JSON."""
        return asdict(self) | {"reachable": self.reachable}

    def __repr__(self) -> str:
        lines = [self.summary]
        if self.between:
            low, high = self.between
            lines.append(f"confirmed by {self.method}" + f", whose error allows {low} to {high}" * (low < high))
        return "\n".join([*lines, f"with {settings_text(self.conventions)}"])


class Planner:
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
        p, share = self.where.p, self.where.fraction
        return max(p + 4, math.ceil(model.least_class_size(p) / min(share, 1 - share)))

    def size(self, excess: float) -> Plan:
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

    def _search(self, goal: str, rules: list[tuple[int, Model]], level: float, floor: float) -> Plan:
        """Where the signed sum of the rules' expected errors comes down to ``level``. It ends ``floor`` from it."""
        where, problem = self.where, replace(self.problem, model=rules[0][1])
        exact = not problem.refusal("exact", (ACTUAL.symbol,))
        method = "quadrature" if exact else "simulation"

        @functools.cache
        def curve(size: int) -> Estimate:
            parts = [(sign, self._expected_error(rule, size, exact=exact)) for sign, rule in rules]
            value = sum(sign * part.value for sign, part in parts) - level
            if max(part.left_out for _, part in parts) > _MOST_LEFT_OUT:  # a rule that often has no fit meets no goal
                value = max(value, -floor / 4)
            return replace(parts[0][1], value=value, error=math.hypot(*(part.error for _, part in parts)))

        least = self._least_size(problem.model)
        guess = float(least)
        with contextlib.suppress(InputError):  # there is no series at delta = 0, nor for a rule of the wrong form
            series = expand(Quantity(name="", problem=problem, functions=(ACTUAL.symbol,)), 1)
            guess = series.coefficients(**self.point)[1] / -floor
        most = MAX_SIZE if exact else _MOST_NUMBERS // where.p
        step = where.fraction.denominator if where.sampling == "separate" else 1
        if step > _COARSEST_STEP:
            raise InputError(
                f"With fraction={where.fraction} only multiples of {step} give whole class sizes; "
                f"give a simpler fraction, such as {where.fraction.limit_denominator(20)}, or use sampling='mixed'."
            )
        found = (
            None
            if guess > 2 * most
            else first_crossing(curve, floor=floor, guess=guess, step=step, least=least, most=most)
        )
        if found is None:
            hint = f"; the series suggests about {guess:.2g}" if guess > most else ""
            return self._out_of_reach(goal, method, f"it needs more than the {most} points that can be confirmed{hint}")
        at = curve(found.size)
        return Plan(
            goal=goal,
            summary="",
            n=found.size,
            between=(found.low, found.high),
            value=at.value,
            error=at.error,
            method=method,
            conventions=self.stated,
        )

    def _expected_error(self, model: Model, size: int, *, exact: bool) -> Estimate:
        actual, where = compiled_average(ACTUAL), self._setting(model)
        if exact:
            return exact_mean(actual, where, size)
        count = self.replicates or int(np.clip(_NUMBERS_A_TRIAL / (size * where.p * (1 + where.p / 10)), 100, 50_000))
        return ErrorRates((actual,), where).simulate(size, replicates=count, **self.how).mean(actual.name)

    def _out_of_reach(self, goal: str, method: str, reason: str) -> Plan:
        return Plan(goal=goal, summary=f"out of reach: {reason}", method=method, conventions=self.stated)

    def split(self, size: int) -> Plan:
        """A coarse pass over the test sizes, then a fine one around the best, smoothed by a parabola."""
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
        return Plan(
            goal="split",
            summary=f"test on {test} points and fit on {size - test}: the holdout's mse is then {at.value:.3g}",
            n=size,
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
