"""The table of estimates on a user's data."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sympy as sp

from asymptotics._data.rule import FittedRule
from asymptotics._expansion.expansion import Expansion
from asymptotics._expansion.table import table
from asymptotics._expansion.text import settings_text
from asymptotics._families.classification.averages import ACTUAL, averages_in
from asymptotics._families.classification.problem import Classification
from asymptotics._problem.quantity import Quantity
from numeric.errors import AsymptoticsError, InputError, SeriesRangeError


@dataclass(frozen=True)
class Theory:
    """The model's expansions at the fitted distance."""

    problem: Classification
    n: int
    p: int
    distance: float

    def _series(self, functions: tuple[sp.Expr, ...], order: int) -> Expansion:
        subject = Quantity(name="", problem=self.problem, functions=functions)
        if not self.distance > 0:
            raise SeriesRangeError("There is no series without a positive distance.")
        return Expansion(subject.derive(min(order, subject.max_order)), subject.parameters, subject)

    def bias(self, function: sp.Expr) -> float:
        """Raises where none is derived, or where the series is of no use."""
        series = self._series((function - ACTUAL.symbol,), min(self.problem.model.max_correction, 2) or 1)
        return series.judged(self.n, {"p": self.p, "delta": self.distance}, ahead=0).value

    def standard_error(self, function: sp.Expr) -> float:
        """To the leading order."""
        c0, c1 = self._series((function, function), 1).coefficients(p=self.p, delta=self.distance)
        return math.sqrt(max(c0 + c1 / self.n, 0))


@dataclass(frozen=True, kw_only=True, repr=False)
class Estimated:
    """One estimate of the error rate. Where there is none, ``value`` is None and ``reason`` says why.

    An estimate that ``rests_on_model`` is right only if the model is. `bias`, and the standard `error` of such an
    estimate, are derived when first asked for. ``refits_at_limit`` counts the refits behind the value that were
    separable or singular, and took the limit of a vanishing ridge penalty.
    """

    name: str
    value: float | None = None
    reason: str | None = None
    rests_on_model: bool
    refits_at_limit: int = 0
    _sampling_error: float | None = None
    _function: sp.Expr | None = None
    _theory: Theory | None = None
    _is_corrected: bool = False

    @cached_property
    def error(self) -> float | None:
        """The standard error. Under the model it counts the variation of the fit; for a count it is binomial."""
        if self.rests_on_model and self._theory and self._function:
            with contextlib.suppress(AsymptoticsError):
                return self._theory.standard_error(self._function)
        return self._sampling_error

    @cached_property
    def bias(self) -> float | None:
        """E[estimate - actual error] under the model at the fitted distance, where a series is of use.

        None for a corrected estimator, whose bias starts beyond the order of its correction, and for a resampled one,
        whose series takes seconds and needs a large sample.
        """
        is_resampled = any(average.is_resampled for average in averages_in([self._function or sp.S.Zero]))
        if self._theory and self._function and not (self._is_corrected or is_resampled):
            with contextlib.suppress(AsymptoticsError):
                return self._theory.bias(self._function)
        return None

    def __float__(self) -> float:
        if self.value is None:
            raise InputError(f"{self.name} has no value: {self.reason}.")
        return self.value

    def to_dict(self) -> dict[str, Any]:
        """Plain data, fit for JSON."""
        keys = ("value", "error", "bias", "rests_on_model", "refits_at_limit", "reason")
        return {key: getattr(self, key) for key in keys}

    def __repr__(self) -> str:
        if self.value is None:
            return f"{self.name}: {self.reason}"
        return f"{self.name} = {self.value:.4f}" + ("" if self.error is None else f" ± {self.error:.4f}")


@dataclass(frozen=True)
class Origin:
    """What a table was made with."""

    problem: Classification
    functions: tuple[sp.Expr, ...]
    classes: tuple[str, str]
    sizes: Mapping[str, int]

    def describe(self) -> dict[str, Any]:
        stated = {**self.sizes, "class 1": self.classes[0], "class 2": self.classes[1]}
        stated |= self.problem.describe(self.functions)
        model, conventions = self.problem.model, self.problem.conventions
        source = "fitted" if model.fits_unlabelled else "its share" if conventions.mixed else "given"
        return stated | {"prior": f"{float(conventions.prior):.4g} for {self.classes[0]} ({source})"}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Estimates(Mapping[str, Estimated]):
    """The outcome of `estimate`: each `Estimated` by name, with the one to quote first.

    ``lead`` is that row. Where no row is fit to quote, it has no value and its ``reason`` says why. ``distance`` is the
    fitted D, where the rule has a finite one. ``notes`` says what was left out, and why. ``rule`` is the
    `FittedRule`, or None where there is no fit.
    """

    rows: Mapping[str, Estimated]
    lead: Estimated
    distance: float | None
    notes: tuple[str, ...]
    rule: FittedRule | None
    _origin: Origin

    @cached_property
    def conventions(self) -> dict[str, Any]:
        return self._origin.describe()

    @property
    def settings(self) -> dict[str, Any]:
        """``p`` and the exact conventions, as the keywords that `plan` takes from a pilot."""
        problem = self._origin.problem
        return {"p": self._origin.sizes["p"], **problem.describe(()), "model": problem.model}

    def __getitem__(self, name: str) -> Estimated:
        if name not in self.rows:
            raise KeyError(f"{name!r} is not in this table; it has {', '.join(self.rows)}.")
        return self.rows[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def to_dict(self) -> dict[str, Any]:
        """Plain data, fit for JSON."""
        return {
            "lead": None if self.lead.value is None else self.lead.name,
            "reason": self.lead.reason,
            "distance": self.distance,
            "rule": self.rule and self.rule.to_dict(),
            "estimates": {name: row.to_dict() for name, row in self.rows.items()},
            "conventions": dict(self.conventions),
            "settings": self.settings | {"model": self.conventions["model"]},
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        def figure(value: float | None, sign: str = "") -> str:
            return "-" if value is None else f"{value:{sign}z.4f}"

        rows = [
            [
                name + " *" * row.rests_on_model,
                figure(row.value),
                figure(row.error),
                figure(row.bias, "+"),
                row.reason or "",
            ]
            for name, row in self.rows.items()
        ]
        caveat = ", which rests on the mixture model, since no row has a label"
        lines = [
            f"error rate: {self.lead!r}" + caveat * self.lead.rests_on_model,
            "",
            table([["estimator", "estimate", "std. error", "bias", ""], *rows]),
            "",
        ]
        if any(row.rests_on_model for row in self.rows.values()):
            lines.append(f"* rests on the {self.conventions['model']} model being true")
        if self.distance is not None and any(row._theory for row in self.rows.values()):
            lines.append(f"bias is that under the model at the fitted distance, D^2 = {self.distance**2:.4f}")
        return "\n".join([*lines, *self.notes, f"with {settings_text(self.conventions)}"])
