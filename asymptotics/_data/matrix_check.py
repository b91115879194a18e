"""A matrix formula's value on one design, set against quadrature and simulation of the fit on that design."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import sympy as sp

from asymptotics._expansion.expansion import Expansion
from asymptotics._expansion.subject import Point
from asymptotics._expansion.table import Display, Record
from asymptotics._expansion.text import settings_text
from asymptotics._families.likelihood.density import Fit
from asymptotics._families.likelihood.problem import Likelihood
from asymptotics._problem.quantity import Quantity
from asymptotics._verbs.checked import HEADER, Check, Checks

_DIGITS = {"claimed": 8, "recovered": 8, "resolution": 2}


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

    def _records(self) -> list[Record]:
        """The figures are those of the bias on the design, and not of its coefficient."""
        records = [dict(record) for record in super()._records()]
        for record in records:
            for key in ("claimed", "recovered", "resolution", "needed"):
                record[key] = record[key] and record[key] / self._point["rows"] ** record["order"]
        return list(records)

    def _display(self, *, whole: bool = False) -> Display:
        rows = [
            [
                f"{'bias' if row['order'] else 'limit of bias'}({row['name']})",
                row["method"],
                *("-" if row[key] is None else f"{row[key]:.{digits}g}" for key, digits in _DIGITS.items()),
                row["verdict"],
            ]
            for row in self._records()
            if row["order"] or row["verdict"] == "fail"
        ]
        reasons = [f"{name}: {found.reason}" for name, found in self.items() if found.reason]
        return Display(
            above=[str(self._formula), "", f"checked at {settings_text(self._point)}"],
            rows=[HEADER, *rows],
            below=[*reasons, f"verdict: {self.verdict}"],
        )
