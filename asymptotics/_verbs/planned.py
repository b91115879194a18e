"""What `plan` returns."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from asymptotics._expansion.table import Display, Record, Tabular
from asymptotics._expansion.text import settings_text


@dataclass(frozen=True, kw_only=True, repr=False)
class Plan(Tabular):
    """The outcome of `plan`.

    Attributes
    ----------
    n
        The total sample size, or None where the goal is out of reach.
    n1, n2
        The class sizes, rounded half up in class 1. Under mixed sampling they are random, and these are their means.
    test, design
        For a split, the numbers of points to test on and to fit on.
    between
        The range of ``n``, or of ``test``, that the numerical error leaves open.
    value, error
        At the answer: the excess error, the holdout's mean squared error, or the quadratic less the linear error.
    method
        What confirmed the answer: "quadrature" or "simulation".
    delta
        The distance between the classes. From a pilot it is the corrected distance.
    alternatives
        From a pilot, the plans at the "lower" and "upper" ends of the 95% interval of ``delta``. If a distance
        between them needs a larger sample than these and than the estimate, its plan is there as "hardest".
    """

    goal: str
    summary: str
    n: int | None = None
    n1: int | None = None
    n2: int | None = None
    test: int | None = None
    design: int | None = None
    between: tuple[int, int] | None = None
    value: float | None = None
    error: float | None = None
    method: str
    delta: float
    alternatives: Mapping[str, Plan] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    conventions: Mapping[str, Any]

    @property
    def reachable(self) -> bool:
        """Whether a sample size was found that meets the goal. If not, ``summary`` says why."""
        return self.n is not None

    @property
    def safe_n(self) -> int | None:
        """The largest ``n`` of this plan and its alternatives, or None if one of them has none."""
        sizes = [found.n or 0 for found in self._cases().values()]
        return max(sizes) if all(sizes) else None

    def to_dict(self) -> dict[str, Any]:
        """Return the result as plain data that JSON can hold."""
        return {entry.name: getattr(self, entry.name) for entry in fields(self)} | {
            "alternatives": {name: found.to_dict() for name, found in self.alternatives.items()},
            "notes": list(self.notes),
            "conventions": dict(self.conventions),
            "reachable": self.reachable,
            "safe_n": self.safe_n,
        }

    def _cases(self) -> dict[str, Plan]:
        cases = {"estimate" if self.alternatives else "given": self, **self.alternatives}
        return dict(sorted(cases.items(), key=lambda case: (case[1].delta, case[0] != "lower")))

    def _records(self) -> list[Record]:
        names = ("delta", "n", "n1", "n2", *("test", "design") * (self.goal == "split"), "value", "error", "method")
        return [
            {"distance": case}
            | {name: getattr(found, name) for name in names}
            | dict(zip(("low", "high"), found.between or (None, None), strict=True))
            | {"reason": None if found.reachable else found.summary}
            for case, found in self._cases().items()
        ]

    def _display(self) -> Display:
        lines = [self.summary]
        if self.reachable:
            is_random = self.conventions["sampling"] == "mixed"
            lines.append(f"class sizes {self.n1} and {self.n2}" + " on average" * is_random)
        if self.between:
            low, high = self.between
            lines.append(f"confirmed by {self.method}" + f", whose error allows {low} to {high}" * (low < high))
        last = [*self.notes, f"with {settings_text(self.conventions)}"]
        if not self.alternatives:
            return Display(above=[*lines, *last])
        names = ("test", "design") if self.goal == "split" else ("n", "n1", "n2")
        rows = [
            [case, f"{found.delta:.4g}", *(str(getattr(found, name) or "-") for name in names), found._doubt()]
            for case, found in self._cases().items()
        ]
        return Display(above=lines, rows=[["distance", "delta", *names, ""], *rows], below=last)

    def _doubt(self) -> str:
        if not self.between:
            return self.summary
        low, high = self.between
        return f"{self.method} allows {low} to {high}" * (low < high)
