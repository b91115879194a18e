"""Estimators in the order of their mean squared error."""

import contextlib
import math
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from asymptotics._algebra.parser import whole_number
from asymptotics._expansion.expansion import Expansion
from asymptotics._expansion.table import Display, Record, Tabular
from asymptotics._expansion.text import settings_text
from asymptotics._families.classification.catalogue import CATALOGUE, uncorrected, verbs_of
from asymptotics._families.classification.settings import resolve_settings
from asymptotics._settings import SETTINGS
from asymptotics._verbs.derive import QUANTITIES, expand
from asymptotics._verbs.request import request
from asymptotics._verbs.result import Result
from asymptotics._verbs.simulate import simulate
from numeric.blas import one_blas_thread
from numeric.errors import AsymptoticsError

_LEAST_TO_SPLIT = 30
_CLOSE = 0.2
_HOW = ("rng", "workers", "raw", "controls", "cumulants", "progress")


@dataclass(frozen=True)
class Ranked:
    """An estimator's simulated mse, with its standard error and bias, and its series' mse if that is quick."""

    name: str
    mse: float
    error: float
    bias: float
    series: float | None


@dataclass(frozen=True, repr=False)
class Ranking(Tabular):
    """The outcome of `rank`: a sequence of rows, the best first. It prints as a table.

    Each row has the estimator's ``name``, its simulated ``mse`` with that one's standard ``error``, and its ``bias``.
    ``series`` is the mse by its series, or None where that is slow to derive or of no use at this n.
    """

    rows: tuple[Ranked, ...]
    conventions: Mapping[str, Any]
    target: str

    def __iter__(self) -> Iterator[Ranked]:
        return iter(self.rows)

    def __getitem__(self, place: int) -> Ranked:
        return self.rows[place]

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain data that JSON can hold."""
        return asdict(self)

    def _records(self) -> list[Record]:
        return [
            {"estimator": r.name, "mse": r.mse, "error": r.error, "series": r.series, "bias": r.bias} for r in self.rows
        ]

    def _display(self) -> Display:
        rows = [
            [r.name, f"{r.mse:.4g} ± {r.error:.1g}", "-" if r.series is None else f"{r.series:.4g}", f"{r.bias:+.3g}"]
            for r in self.rows
        ]
        header = ["estimator", "mse, simulated", "mse, series", "bias"]
        return Display(rows=[header, *rows], below=[f"against {self.target}, with {settings_text(self.conventions)}"])


@one_blas_thread()
def rank(estimators: Any = None, *, n: int, replicates: int | None = None, **keywords: Any) -> Ranking:
    """Rank estimators by their mean squared distance from a target, all simulated on the same samples.

    The default is every named error-rate estimator that the model supports, but for the bootstraps, which are slow.
    The keywords are those of `simulate`.

    Examples
    --------
    >>> [row.name for row in rank(["apparent", "plugin"], n=40, p=2, delta=2, replicates=2000, rng=0)]
    ['plugin', 'apparent']
    """
    given = estimators or usual(n, keywords)
    asked = request(given, {key: value for key, value in keywords.items() if key not in _HOW}, with_point=True)
    count = asked.problem.usual_replicates if replicates is None else replicates
    run = simulate(given, n=n, replicates=count, **keywords)
    rows, size = [], whole_number("n", n, 1)
    for estimator in dict.fromkeys(asked.estimators):
        found, series = run.mse(estimator), None
        with contextlib.suppress(AsymptoticsError):  # not every mse has a series, nor one that is of use at this n
            if not estimator.is_corrected and asked.problem.is_quick((estimator.function(asked.problem),)):
                expansion = expand(QUANTITIES["mse"](replace(asked, estimators=(estimator,))), None)
                names = [symbol.name for symbol in expansion.parameters]
                series = _series(expansion, size, {x: v for x, v in asked.point.items() if x in names}, found)
        rows.append(Ranked(estimator.name, found.value, found.error, run.bias(estimator).value, series))
    return Ranking(tuple(sorted(rows, key=lambda row: row.mse)), run.conventions, found.conventions["target"])


def _series(expansion: Expansion, n: int, values: Mapping[str, Any], simulated: Result) -> float:
    """A series' value, if it is of use. Later terms are derived to judge that, unless the simulation shows it."""
    value = math.fsum(c / n**k for k, c in enumerate(expansion.coefficients(**values)))
    is_close = abs(value - simulated.value) + 3 * simulated.error <= _CLOSE * simulated.value
    return value if is_close else expansion.evaluate(n=n, **values).value


def usual(n: Any, keywords: Mapping[str, Any]) -> list[str]:
    """The names that are ranked unless the user gives others."""
    model, _ = resolve_settings({key: value for key, value in keywords.items() if key in SETTINGS})
    slow = ("resample", "part") if whole_number("n", n, 1) < _LEAST_TO_SPLIT else ("resample",)
    quick = [name for name, entry in CATALOGUE.items() if uncorrected(entry)[0].scheme.fit not in slow]
    return [name for name in quick if name != "actual" and "simulate" in verbs_of(CATALOGUE[name], model)]
