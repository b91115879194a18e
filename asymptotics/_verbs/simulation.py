"""The outcome of a simulation."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import sympy as sp

from asymptotics._algebra.parser import whole_number
from asymptotics._bridge.posed import Posed, Row
from asymptotics._bridge.translation import asked, posed_at
from asymptotics._expansion.table import Display, Record, Tabular
from asymptotics._expansion.text import settings_text
from asymptotics._problem.estimator import Estimator
from asymptotics._problem.quantity import target_of
from asymptotics._verbs.derive import QUANTITIES
from asymptotics._verbs.request import Request, joint_title, name_of, read_target, resolve
from asymptotics._verbs.result import Result
from numeric.errors import InputError
from numeric.precision import in_turn
from numeric.simulation import Run

_TRUE_VALUE = "the true value"


@dataclass(frozen=True, repr=False, eq=False)
class Simulation(Tabular):
    """The outcome of `simulate`. Each statistic is a `Result` whose error is a standard error.

    The estimator need not be named where only one was simulated.
    """

    names: tuple[str, ...]
    conventions: Mapping[str, Any]
    _run: Run
    _request: Request
    _functions: Mapping[sp.Expr, str]
    _posed: Posed

    def __reduce__(self) -> tuple[Any, ...]:
        """Compiled functions do not pickle, so they are made again."""
        return _rebuilt, (self.names, self.conventions, self._run, self._request, self._functions)

    @property
    def replicates(self) -> int:
        """The number of samples that were drawn."""
        return self._run.replicates

    @property
    def left_out(self) -> float:
        """The share of the samples on which the estimators were not defined."""
        return self._run.left_out

    @property
    def failures(self) -> dict[str, int]:
        """The number of samples left out, by cause."""
        return dict(self._run.failures)

    def mean(self, estimator: Any = None) -> Result:
        """The estimator's mean over the samples."""
        return self._joint("mean", [estimator])

    def variance(self, estimator: Any = None) -> Result:
        """The estimator's variance over the samples."""
        return self._joint("variance", [estimator], 2)

    def covariance(self, first: Any, second: Any) -> Result:
        """The covariance of two of the estimators."""
        return self._joint("covariance", [first, second])

    def cumulant(self, estimator: Any, k: int) -> Result:
        """Return the estimator's cumulant of order k. Beyond the second, `simulate` must be given ``cumulants=k``."""
        if (count := whole_number("k", k, 1)) > self._run.degree:
            raise InputError(f"This run has cumulants to order {self._run.degree}; simulate with cumulants={count}.")
        return self._joint("cumulant", [estimator], count)

    def bias(self, estimator: Any = None, *, target: Any = None) -> Result:
        """Return E[estimator - target], with both on the same samples. The target is as in `asymptotics.bias`."""
        return self._against("bias", estimator, target, squared=False)

    def mse(self, estimator: Any = None, *, target: Any = None) -> Result:
        """Return E[(estimator - target)²], with the target as in `bias`."""
        return self._against("mse", estimator, target, squared=True)

    def _joint(self, kind: str, estimators: list[Any], repeats: int = 1) -> Result:
        found, functions = zip(*map(self._found, estimators), strict=True)
        quantity = asked([self._posed.rows[function] for function in functions] * repeats, None, squared=False)
        title = joint_title(kind, [x.name for x in found], repeats)
        return Result.of(title, self._posed.experiment.value(self._run, quantity), self.conventions)

    def _against(self, kind: str, estimator: Any, given: Any, *, squared: bool) -> Result:
        (found, function), problem, rows = self._found(estimator), self._request.problem, self._posed.rows
        given = next((e for e in self._request.estimators if isinstance(given, str) and e.name == given), given)
        with in_turn():
            given = read_target(None if given == _TRUE_VALUE else given, problem) or self._request.target
            target = target_of(problem, found, given or problem.targets[0])
        if any(part != 0 and part not in rows for part in target):
            raise InputError(f"The target {name_of(given or '')} was not simulated; give it to simulate as target=.")
        own, other = rows[function], rows.get(target.function, Row(()))
        gap = Row((*own.terms, *((-weight, row) for weight, row in other.terms)), own.constant - other.constant)
        estimate = self._posed.experiment.value(self._run, asked([gap], rows.get(target.centre), squared=squared))
        return Result.of(f"{kind}({found.name})", estimate, {**self.conventions, "target": self._target_name(given)})

    def _target_name(self, given: Any) -> str:
        targets = self._request.problem.targets
        return _TRUE_VALUE if len(targets) == 1 and given in (None, *targets) else name_of(given or targets[0])

    @in_turn()
    def _found(self, estimator: Any) -> tuple[Estimator, sp.Expr]:
        """Find one of this run's estimators, or its default target, and return it with its function."""
        if estimator is None and len(self.names) > 1:
            raise InputError(f"Name the estimator; this run has {', '.join(self.names)}.")
        own = {found.name: found for found in self._request.estimators}
        name = self.names[0] if estimator is None else getattr(estimator, "name", estimator)
        if name not in own and self._request.problem.keywords:
            own.setdefault((found := resolve(estimator)).name, found)
            name = found.name
        if name not in own or (function := own[name].function(self._request.problem)) not in self._functions:
            raise InputError(f"{name!r} was not simulated; this run has {', '.join(self.names)}.")
        return own[name], function

    def _rows(self) -> dict[str, list[Result]]:
        return {name: [getattr(self, kind)(name) for kind in QUANTITIES] for name in self.names}

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain data that JSON can hold."""
        return {
            "conventions": dict(self.conventions),
            "left_out": self.left_out,
            "failures": self.failures,
            "estimators": {
                name: {key: {"value": r.value, "error": r.error} for key, r in zip(QUANTITIES, row, strict=True)}
                for name, row in self._rows().items()
            },
        }

    def _records(self) -> list[Record]:
        return [
            {"estimator": name}
            | {
                column: figure
                for kind, result in zip(QUANTITIES, row, strict=True)
                for column, figure in ((kind, result.value), (f"{kind}_error", result.error))
            }
            for name, row in self._rows().items()
        ]

    def _display(self) -> Display:
        rows = [[name, *(result.figure for result in row)] for name, row in self._rows().items()]
        lines = [f"± is a standard error; bias and mse are against {self._target_name(self._request.target)}"]
        lines += [f"left out: {count} samples ({cause})" for cause, count in self.failures.items() if count]
        return Display(
            rows=[["estimator", *QUANTITIES], *rows], below=[*lines, f"with {settings_text(self.conventions)}"]
        )


def _rebuilt(
    names: tuple[str, ...], stated: Mapping[str, Any], run: Run, given: Request, functions: Mapping[sp.Expr, str]
) -> Simulation:
    return Simulation(names, stated, run, given, functions, posed_at(given.problem, functions, given.point, "simulate"))
