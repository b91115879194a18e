"""The mean, bias, variance or mean squared error of a user's own estimator."""

from __future__ import annotations

import functools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import sympy as sp

from asymptotics._expansion.subject import Subject
from asymptotics._expansion.truncation import Unseen
from asymptotics._models.statistic import Statistic
from numeric.errors import InputError

Kind = Literal["mean", "bias", "variance", "mse"]


@dataclass(frozen=True)
class ParametricQuantity(Subject):
    """The bias and the mean squared error are taken against the true value."""

    kind: Kind
    statistic: Statistic

    @property
    def title(self) -> str:
        return f"{self.kind}({self.statistic.name})"

    def describe(self) -> dict[str, str]:
        return self.statistic.describe()

    @property
    def parameters(self) -> tuple[sp.Symbol, ...]:
        return self.statistic.parameters

    @property
    def max_order(self) -> int:
        return self.statistic.max_order

    @property
    def cheap_order(self) -> int:
        return min(self.statistic.max_order, 3) if self.statistic.has_law else 0

    @property
    def _degree(self) -> int:
        return 1 if self.kind in ("mean", "bias") else 2

    @property
    def last_order(self) -> int | None:
        return None if self.statistic.last_order is None else self._degree * self.statistic.last_order

    def unseen(self, point: Mapping[str, sp.Rational], terms: Sequence[float]) -> Iterator[Unseen]:
        for size in self.statistic.kinks_in_reach(point, self._degree, sum(map(abs, terms)) ** (1 / self._degree)):
            yield Unseen(size, f"a kink of {self.statistic.name} is within reach")

    @property
    def bounds(self) -> tuple[float, float]:
        return (-math.inf if self.kind in ("mean", "bias") else 0.0), math.inf

    def require(self, point: Mapping[str, sp.Rational]) -> None:
        self.statistic.require(point)

    def remedy(self, point: Mapping[str, sp.Rational]) -> str:
        return "use simulate"

    def derive(self, order: int) -> tuple[sp.Expr, ...]:
        if order > self.statistic.max_order:
            raise InputError(f"order={order} is past the limit of {self.statistic.max_order} here; lower it.")
        return _coefficients(self, order)


@functools.lru_cache(maxsize=128)
def _coefficients(quantity: ParametricQuantity, order: int) -> tuple[sp.Expr, ...]:
    if quantity.kind in ("variance", "mse"):
        return quantity.statistic.squared_error(order, centred=quantity.kind == "variance")
    mean = quantity.statistic.mean(order)
    return mean if quantity.kind == "mean" else (sp.S.Zero, *mean[1:])
