"""The outcome of a simulation."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from asymptotics._derive.error_rate import STATISTICS
from asymptotics._expansion.text import settings_text
from asymptotics._verbs.result import Result
from asymptotics._verbs.table import table
from numeric.errors import InputError
from numeric.simulation import Run


class Contrasts(ABC):
    """How an estimator, and its distance from a target, are read from the rows of a run."""

    default_target: str

    @abstractmethod
    def name(self, estimator: Any) -> str:
        """The name that the estimator has in this run."""

    @abstractmethod
    def weights(self, name: str, target: str | None) -> tuple[dict[str, float], float]:
        """The weights of the rows, and a constant, that make the estimator less the target if there is one."""


@dataclass(frozen=True, repr=False, eq=False)
class Simulation:
    """The outcome of `simulate`. Each statistic is a `Result` whose error is a standard error.

    The estimator need not be named where only one was simulated.
    """

    names: tuple[str, ...]
    conventions: Mapping[str, Any]
    _run: Run
    _contrasts: Contrasts

    @property
    def replicates(self) -> int:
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
        """The estimator's mean over the training samples."""
        return self._statistic("mean", estimator)

    def variance(self, estimator: Any = None) -> Result:
        """The estimator's variance over the training samples."""
        return self._statistic("variance", estimator)

    def bias(self, estimator: Any = None, *, target: str | None = None) -> Result:
        """E[estimator - target], from paired replicates. The target is as in `asymptotics.bias`."""
        return self._statistic("bias", estimator, target or self._contrasts.default_target)

    def mse(self, estimator: Any = None, *, target: str | None = None) -> Result:
        """E[(estimator - target)²]."""
        return self._statistic("mse", estimator, target or self._contrasts.default_target)

    def _statistic(self, kind: str, estimator: Any, target: str | None = None) -> Result:
        if estimator is None and len(self.names) > 1:
            raise InputError(f"Name the estimator; this run has {', '.join(self.names)}.")
        name = estimator or self.names[0]
        name = name if isinstance(name, str) and name in self.names else self._contrasts.name(name)
        weights, constant = self._contrasts.weights(name, target)
        estimate = self._run.value([weights] * (1 + (kind == "variance")), constant=constant, squared=kind == "mse")
        return Result.of(f"{kind}({name})", estimate, {**self.conventions, **({"target": target} if target else {})})

    def _rows(self) -> dict[str, list[Result]]:
        return {name: [getattr(self, kind)(name) for kind in STATISTICS] for name in self.names}

    def to_dict(self) -> dict[str, Any]:
        """Plain data, fit for JSON."""
        return {
            "conventions": dict(self.conventions),
            "left_out": self.left_out,
            "failures": self.failures,
            "estimators": {
                name: {key: {"value": r.value, "error": r.error} for key, r in zip(STATISTICS, row, strict=True)}
                for name, row in self._rows().items()
            },
        }

    def __repr__(self) -> str:
        rows = [[name, *(result.figure for result in row)] for name, row in self._rows().items()]
        lines = [table([["estimator", *STATISTICS], *rows]), ""]
        lines.append(f"± is a standard error; bias and mse are against {self._contrasts.default_target}")
        lines += [f"left out: {count} samples ({cause})" for cause, count in self.failures.items() if count]
        return "\n".join([*lines, f"with {settings_text(self.conventions)}"])
