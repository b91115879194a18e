"""What the model says of a table of estimates: where the actual error lies, and the bias of each row."""

import contextlib
import functools
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

import sympy as sp

from asymptotics._expansion.expansion import Expansion
from asymptotics._expansion.subject import Point
from asymptotics._families.classification.averages import ACTUAL, Average, averages_in
from asymptotics._families.classification.conventions import at
from asymptotics._families.classification.problem import Classification
from asymptotics._problem.estimator import Estimator
from asymptotics._problem.quantity import Quantity
from numeric.blas import one_blas_thread
from numeric.errors import AsymptoticsError, SeriesRangeError
from numeric.observed.distance import Distance, Mahalanobis
from numeric.precision import in_turn

if TYPE_CHECKING:
    from numeric.observed.modelled import Modelled

_PRIOR, _FRACTION, _LABELLED = (sp.Symbol(name, positive=True) for name in ("prior", "fraction", "labelled"))
# A series serves where it is good to this share of the bias, or to this much.
_SHARE, _NEGLIGIBLE = 0.2, 1e-3
_FEWEST, _MOST, _SECONDS = 1000, 20_000, 1.0


def with_any_shares(problem: Classification) -> tuple[Classification, Point]:
    """The problem with symbols for its shares, so that one derivation serves all data sets, and their values."""
    given = problem.conventions
    symbols = {"prior": _PRIOR, "fraction": _PRIOR if given.mixed else _FRACTION}
    if 0 < given.labelled < 1:
        symbols["labelled"] = _LABELLED
    point = {symbol.name: getattr(given, name) for name, symbol in symbols.items()}
    return replace(problem, conventions=replace(given, **symbols)), point


def function_of(entry: Estimator, problem: Classification) -> sp.Expr:
    """The estimator's function. A correction is derived for any shares, and may hold their symbols."""
    return entry.function(with_any_shares(problem)[0] if entry.is_corrected else problem)


@functools.lru_cache(maxsize=256)
def at_its_shares(average: Average, problem: Classification) -> Average:
    """An average of `function_of`, with the problem's numbers for the shares."""
    if not average.formula.free_symbols & {_PRIOR, _FRACTION, _LABELLED}:
        return average
    return replace(average, formula=at(average.formula, with_any_shares(problem)[1]))


@functools.lru_cache(maxsize=64)
@in_turn()
def _bias_series(problem: Classification, function: sp.Expr) -> Expansion:
    subject = Quantity(name="", problem=problem, functions=(function - ACTUAL.symbol,))
    is_slow = any(average.normal_tail for average in averages_in([function]))  # Its second order takes seconds.
    order = min(problem.model.max_correction, 1 if is_slow else 2, subject.max_order) or 1
    return Expansion(subject.derive(order), subject.parameters, subject)


@dataclass(frozen=True)
class Theory:
    """The model of a rule that was fitted on n rows and has this ``distance`` D and ``posterior`` estimate.

    ``mahalanobis`` is that of the same rows, if they all have labels. Nothing is worked out until it is needed.
    """

    problem: Classification
    n: int
    p: int
    distance: float
    posterior: float
    mahalanobis: Mahalanobis | None

    @cached_property
    def modelled(self) -> "Modelled | str":
        """Or the reason that the model says nothing."""
        from asymptotics._bridge.classification import setting
        from numeric.observed.modelled import given_distance

        if self.problem.model.fitter or not self.distance > 0:
            return "the model is not simulated for this fit"
        try:
            with one_blas_thread():
                return given_distance(setting(self.problem, self._point(1.0)), self.n, self.distance, self.posterior)
        except AsymptoticsError as refusal:
            return f"the model cannot be simulated here ({str(refusal).split(';')[0]})"

    @property
    def corrected(self) -> Distance | None:
        """Δ, without the optimism of D."""
        if self.mahalanobis:
            return self.mahalanobis.corrected
        return None if isinstance(self.modelled, str) else self.modelled.distance

    def has_series(self, function: sp.Expr) -> bool:
        """Whether the series of the bias is of use at D itself, where a correction takes it."""
        with contextlib.suppress(AsymptoticsError):
            return bool(self._by_series(function, self.distance))
        return False

    def bias(self, function: sp.Expr) -> float | None:
        """E[estimate - actual error] at the corrected distance: from its series if that is sharp, or by simulation."""
        if not (corrected := self.corrected):
            return None
        value = None
        with contextlib.suppress(AsymptoticsError):
            value, error = self._by_series(function, corrected.value)
            if error <= max(_SHARE * abs(value), _NEGLIGIBLE):
                return value
        with contextlib.suppress(AsymptoticsError):
            if (simulated := self._by_simulation(function, corrected.value)) is not None:
                return simulated
        return value

    def _point(self, delta: float) -> Point:
        return {"p": sp.Integer(self.p), "delta": sp.Rational(Fraction(delta))}

    def _by_series(self, function: sp.Expr, delta: float) -> tuple[float, float]:
        if not delta > 0:
            raise SeriesRangeError("There is no series without a positive distance.")
        general, shares = with_any_shares(self.problem)
        found = _bias_series(general, function).judged(self.n, {"p": self.p, "delta": delta, **shares}, ahead=0)
        return found.value, found.error

    @one_blas_thread()
    def _by_simulation(self, function: sp.Expr, delta: float) -> float | None:
        from asymptotics._bridge.translation import translated

        bias = Quantity(name="bias", problem=self.problem, functions=(function - ACTUAL.symbol,))
        posed, quantity = translated(bias, self._point(delta), "simulate")
        cost = posed.experiment.sampler(self.n, replicates=_FEWEST, raw=False, controls=False).cost
        if (count := min(int(_SECONDS / cost), _MOST)) < _FEWEST:
            return None
        run = posed.experiment.simulate(self.n, replicates=count, rng=0, workers=1, controls=False)
        return float(posed.experiment.value(run, quantity).value)
