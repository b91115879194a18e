"""The table of estimates on a user's data."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import sympy as sp

from asymptotics._data import readable
from asymptotics._data.estimated import Estimated
from asymptotics._data.rule import FittedRule
from asymptotics._data.theory import Theory
from asymptotics._expansion.table import Display, Record, Tabular, table
from asymptotics._expansion.text import settings_text
from asymptotics._families.classification.problem import Classification
from numeric.observed.actual import Actual, Validation
from numeric.observed.distance import Distance, Mahalanobis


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


class Rows(Mapping[str, Estimated]):
    """Rows by name. Those that need a derivation are made by ``later``, when one of them is first wanted.

    Then all are put in the ``order``.
    """

    def __init__(
        self, ready: Sequence[Estimated], order: Sequence[str], later: Callable[[], Sequence[Estimated]] = tuple
    ) -> None:
        self.ready, self.order, self.later = {row.name: row for row in ready}, order, later

    def completed(self) -> dict[str, Estimated]:
        if self.later is not tuple:
            found = self.ready | {row.name: row for row in self.later()}
            self.ready, self.later = {name: found[name] for name in self.order if name in found}, tuple
        return self.ready

    def __getitem__(self, name: str) -> Estimated:
        if name not in self.ready and (name not in self.order or name not in self.completed()):
            raise KeyError(f"{name!r} is not in this table; it has {', '.join(self.ready)}.")
        return self.ready[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.completed())

    def __len__(self) -> int:
        return len(self.completed())

    def __reduce__(self) -> tuple[Any, ...]:
        return Rows, (list(self.completed().values()), self.order)


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Estimates(Tabular, Mapping[str, Estimated]):
    """The outcome of `estimate`: each `Estimated` by name, with the one to quote first.

    It prints its main rows, and `all_rows` prints the rest too. `to_frame` and `to_dict` always have them all.

    Attributes
    ----------
    lead
        The row to quote. Where no row is fit to quote, it has no value and its ``reason`` says why.
    rule
        The `FittedRule`, or None where there is no fit.
    features
        The names of the columns that the rule uses.
    distance
        The fitted D, where the rule has a finite one.
    notes
        What was left out or interpreted, and why.
    """

    rows: Rows
    lead: Estimated
    rule: FittedRule | None
    features: tuple[str, ...]
    distance: float | None
    notes: tuple[str, ...]
    _origin: Origin
    _validation: Validation | None
    _mahalanobis: Mahalanobis | None
    _theory: Theory | None
    _is_brief: bool

    @cached_property
    def conventions(self) -> dict[str, Any]:
        return self._origin.describe()

    @property
    def settings(self) -> dict[str, Any]:
        """``p`` and the exact conventions, as the keywords that `plan` takes from a pilot."""
        problem = self._origin.problem
        return {"p": self._origin.sizes["p"], **problem.describe(()), "model": problem.model}

    @property
    def interval(self) -> tuple[float, float] | None:
        """A 95% interval for the actual error of the fitted rule. It holds the headline, but is not centred on it."""
        actual, value = self.lead._actual, self.lead.value
        if not isinstance(actual, Actual) or value is None:
            return None
        return min(actual.interval[0], value), max(actual.interval[1], value)

    @property
    def class_errors(self) -> dict[str, float] | None:
        """The share of each class's labelled rows that are misclassified, by leave-one-out or else by k-fold."""
        if not (counted := self._validation):
            return None
        classes = zip(self._origin.classes, counted.errors, counted.sizes, strict=True)
        return {name: error for name, error, size in classes if size}

    @property
    def _corrected(self) -> Distance | None:
        source = self._theory or self._mahalanobis
        return source.corrected if source else None

    @property
    def corrected_distance(self) -> float | None:
        """An estimate of the distance Δ between two normal classes, without the optimism of D. It may be 0."""
        return self._corrected.value if self._corrected else None

    @property
    def distance_interval(self) -> tuple[float, float] | None:
        """A 95% interval for Δ."""
        return self._corrected.interval if self._corrected else None

    def all_rows(self) -> Estimates:
        """The same table, printed with every row, its bias and the conventions."""
        return replace(self, _is_brief=False)

    def __getitem__(self, name: str) -> Estimated:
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
            "interval": self.interval and list(self.interval),
            "class_errors": self.class_errors,
            "distance": self.distance,
            "corrected_distance": self.corrected_distance,
            "distance_interval": self.distance_interval and list(self.distance_interval),
            "features": list(self.features),
            "rule": self.rule and self.rule.to_dict(),
            "estimates": {name: row.to_dict() for name, row in self.rows.items()},
            "conventions": dict(self.conventions),
            "settings": self.settings | {"model": self.conventions["model"]},
            "notes": list(self.notes),
        }

    def _records(self) -> Sequence[Record]:
        return [{"estimator": name, **row.to_dict()} for name, row in self.rows.items()]

    def _display(self) -> Display:
        shown = readable.main_rows(self.rows.ready, self.lead) if self._is_brief else list(self.values())
        about = [("rule", self.rule.words)] if self.rule else []
        about += readable.about_the_data(self.features, self._validation, self.conventions)
        above = [readable.first_line(self.lead, self.interval), "", *table(about).splitlines()]
        return Display(above=above, rows=readable.cells(shown, brief=self._is_brief), below=list(self._legend(shown)))

    def _legend(self, shown: Sequence[Estimated]) -> Iterator[str]:
        if any(row.error is not None for row in shown):
            yield readable.ERROR
        if starred := [row for row in shown if row.rests_on_model]:
            model = "the classes being normal, with one covariance" if self._theory else "the model being true"
            is_refuted = any(row._evidence and row._evidence.refutes_model for row in starred)
            yield f"* rests on {model}" + readable.REFUTED * is_refuted
        if not self._is_brief and any(row.bias is not None for row in shown):
            yield (
                f"bias is that under the model at a distance of {self.corrected_distance:.4f}, "
                f"which is the fitted D = {self.distance:.4f} without its optimism"
            )
        yield from self.notes
        yield readable.MORE if self._is_brief else f"with {settings_text(self.conventions)}"
