"""The frame of the rules that change the variable, multiply a function out, and integrate it term by term."""

import abc
import functools
from collections.abc import Sequence
from typing import Any

import sympy as sp

from asymptotics._algebra.field import Ratio, product
from asymptotics._families.likelihood.expectations.charts import Chart
from asymptotics._families.likelihood.expectations.logs import LogField, Powers, dot, monomials

Term = tuple[Ratio, list[sp.Expr]]
"""An integral, and the quantities that must be positive for it to converge."""


class Kernel(abc.ABC):
    """A chart in which the density is a multiple of ``weight`` times a kernel, whose integrals a subclass knows."""

    def __init__(self, field: LogField, chart: Chart, weight: Ratio) -> None:
        self._field, self._chart, self._weight = field, chart, weight
        self._pulled: dict[int, tuple[Ratio, list[Ratio]]] = {}
        self._moment: Any = functools.cache(self._monomial)

    @abc.abstractmethod
    def _monomial(self, monomial: Powers) -> Term | None:
        """The integral of a product against the kernel, up to a common factor. None if the rule does not cover it."""

    def expect(self, factors: Sequence[Ratio]) -> Term | None:
        """The mean of a product of functions of the observation."""
        field, chart = self._field, self._chart
        for factor in factors:
            if id(factor) not in self._pulled:
                self._pulled[id(factor)] = factor, chart.pulled(factor)
        sides = zip(*(self._pulled[id(factor)][1] for factor in factors), strict=True)
        found = self._integral(field.sum(product(field, side) for side in sides) / len(chart.branches))
        return (field.reduced(found[0] / self._mass[0]), found[1]) if found and self._mass else None

    @functools.cached_property
    def _mass(self) -> Term | None:
        return self._integral(self._field(1))

    def _integral(self, function: Ratio) -> Term | None:
        terms, needs = [], []
        for monomial, c in monomials(
            self._field.reduced(_without_tanh(function) * self._weight), self._chart.variable
        ).items():
            if (found := self._moment(monomial)) is None:
                return None
            terms.append((c, found[0]))
            needs += found[1]
        return dot(self._field, terms), list(dict.fromkeys(needs))


def weight_of(field: LogField, terms: dict[Powers, Ratio]) -> Ratio | None:
    """A multiple of the exponential of a sum, if each of its terms in the variable is a number times one atom."""
    varying = {monomial: c for monomial, c in terms.items() if monomial}
    if any(c.number is None or [k for _, k in monomial] != [1] for monomial, c in varying.items()):
        return None
    return _without_tanh(field.exp(field.sum(c * atom for monomial, c in varying.items() for atom, _ in monomial)))


def _without_tanh(x: Ratio) -> Ratio:
    calls = (atom for atom in x.atoms if isinstance(atom, sp.tanh))
    return x.replace({call: 1 - 2 / (1 + sp.exp(2 * call.args[0])) for call in calls})
