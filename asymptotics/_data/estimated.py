"""One row of a table of estimates, and the evidence that its error comes from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sympy as sp

from asymptotics._data.theory import Theory
from numeric.errors import InputError
from numeric.observed.actual import Actual


@dataclass(frozen=True)
class Evidence:
    """Where the actual error lies, by a cross-validation and by the model. Text says why a source is silent."""

    counted: Actual | str
    theory: Theory | None

    def actual(self, *, by_model: bool) -> Actual | str:
        """A count needs no model, so it also serves the rows of a model that says nothing, or that it refutes."""
        if not (by_model and self.theory) or self.refutes_model:
            return self.counted
        if not isinstance(modelled := self.theory.modelled, str):
            return modelled.actual
        return self.counted if isinstance(self.counted, Actual) else modelled

    @property
    def refutes_model(self) -> bool:
        """Whether the count puts the actual error far from where the model does."""
        if not self.theory or isinstance(self.counted, str) or isinstance(modelled := self.theory.modelled, str):
            return False
        return self.counted.contradicts(modelled.actual)


@dataclass(frozen=True, kw_only=True, repr=False)
class Estimated:
    """One estimate of the error rate. Where there is none, ``value`` is None and ``reason`` says why.

    An estimate that ``rests_on_model`` is right only if the model is. `error` and `bias` are worked out when first
    asked for. ``refits_at_limit`` counts the refits behind the value that were separable or singular, and took the
    limit of a vanishing ridge penalty.
    """

    name: str
    value: float | None = None
    reason: str | None = None
    rests_on_model: bool
    refits_at_limit: int = 0
    _evidence: Evidence | None = None
    _function: sp.Expr | None = None
    """That whose bias is given."""

    @cached_property
    def _actual(self) -> Actual | str | None:
        return self._evidence.actual(by_model=self.rests_on_model) if self._evidence else None

    @property
    def error(self) -> float | None:
        """The typical distance from the fitted rule's actual error, bias included.

        ``value ± 1.96*error`` covers that error about 95% of the time, and more often if the bias is large. Where no
        honest error can be given it is None, and `error_reason` says why.
        """
        actual = self._actual
        return actual.distance_from(self.value) if isinstance(actual, Actual) and self.value is not None else None

    @property
    def error_reason(self) -> str | None:
        """Why a row that has a value has no `error`."""
        return self._actual if isinstance(self._actual, str) else None

    @cached_property
    def bias(self) -> float | None:
        """E[estimate - actual error] under the model, at the corrected distance.

        None for a corrected estimator, whose bias starts beyond the order of its correction, for the bootstrap family,
        and under a model whose D does not estimate Δ.
        """
        theory = self._evidence.theory if self._evidence else None
        return theory.bias(self._function) if theory and self._function is not None else None

    def __float__(self) -> float:
        if self.value is None:
            raise InputError(f"{self.name} has no value: {self.reason}.")
        return self.value

    def to_dict(self) -> dict[str, Any]:
        """Plain data, fit for JSON."""
        keys = ("value", "error", "bias", "rests_on_model", "refits_at_limit", "reason", "error_reason")
        return {key: getattr(self, key) for key in keys}

    def __repr__(self) -> str:
        if self.value is None:
            return f"{self.name}: {self.reason}"
        return f"{self.name} = {self.value:.4f}" + ("" if self.error is None else f" ± {self.error:.4f}")
