"""A matrix formula's value on one design, set against quadrature and simulation of the fit on that design."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import sympy as sp

from asymptotics._expansion.expansion import Expansion
from asymptotics._expansion.subject import Point
from asymptotics._expansion.table import table
from asymptotics._expansion.text import settings_text
from asymptotics._families.likelihood.density import Fit
from asymptotics._families.likelihood.problem import Likelihood
from asymptotics._problem.quantity import Quantity
from asymptotics._verbs.checked import Check, Checks


@dataclass(frozen=True, kw_only=True)
class _Stated(Quantity):
    """A quantity whose point was validated already, and of which nothing is derived."""

    def describe(self) -> dict[str, str]:
        return {}

    def require(self, point: Point, order: int) -> None:
        pass


def as_expansion(
    fit: Fit, at: Mapping[sp.Symbol, sp.Rational], unknown: sp.Symbol, name: str, bias: float
) -> Expansion:
    """A bias on the fit's design as a series, in which the rows are repeated equally as n grows."""
    subject = _Stated(name=f"bias({name})", problem=Likelihood((fit,)), functions=(unknown,), centre=unknown)
    first = sp.Rational(repr(bias)) * len(fit.density.covariates.rows)
    return Expansion((sp.S.Zero, first), (), subject, tuple(at.items()))


class MatrixChecks(Checks):
    """The outcome of `check` on a `MatrixBias`: a `Check` for each parameter, whose c1 is the bias times the rows."""

    def __init__(self, each: Mapping[str, Check], formula: Any, point: Mapping[str, Any]) -> None:
        super().__init__(each)
        self._formula, self._point = formula, dict(point)

    def to_dict(self) -> dict[str, Any]:
        """Plain data, fit for JSON."""
        return super().to_dict() | {"formula": self._formula.to_dict(), "point": self._point}

    def _text(self, each: Any) -> str:
        count, rows = self._point["rows"], [["", "method", "claimed", "recovered", "resolution", "verdict"]]
        for name, found in self.items():
            for row in (row for row in found.rows if row.order or row.verdict == "fail"):
                size = count**row.order
                figures = [f"{row.recovered / size:.8g}", f"{row.resolution / size:.2g}"]
                figures = figures if row.resolution < float("inf") else ["-", "-"]
                title = f"{'bias' if row.order else 'limit of bias'}({name})"
                rows.append([title, row.method, f"{row.claimed / size:.8g}", *figures, row.verdict])
        reasons = [f"{name}: {found.reason}" for name, found in self.items() if found.reason]
        lines = [str(self._formula), "", f"checked at {settings_text(self._point)}", "", table(rows), ""]
        return "\n".join([*lines, *reasons, f"verdict: {self.verdict}"])
