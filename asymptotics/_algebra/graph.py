"""Arithmetic that records its steps and shares equal ones, for formulas too large to multiply out.

A `Value` is a short sum of products of *nodes*. A node is a `Ratio` (a leaf) or a sum that was sealed before being
multiplied. `asymptotics._algebra.shortest` turns a value into a formula.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeAlias

import flint

from asymptotics._algebra.field import Ratio

Terms: TypeAlias = dict[tuple[int, ...], Any]
"""Rational coefficients, by the sorted indices of the nodes that are multiplied."""


class Graph:
    """The nodes of one computation. Each comes after those that it uses.

    Examples
    --------
    >>> from asymptotics._algebra.field import Field
    >>> from asymptotics._algebra.symbols import n, p
    >>> field, graph = Field(), Graph()
    >>> a, b = graph.leaf(field(n)), graph.leaf(field(p))
    >>> ((a + b) * (a + b)).terms  # The sum becomes node 2, and its square is not multiplied out.
    {(2, 2): 1}
    """

    def __init__(self) -> None:
        self.nodes: list[Ratio | Terms] = []
        self.stems: dict[int, str] = {}
        self.weights: set[int] = set()
        """Nodes that a result is of low degree in, so that it may be shorter in terms of them."""
        self._known: dict[Any, int] = {}

    def _node(self, key: Any, content: Ratio | Terms) -> int:
        if key not in self._known:
            self._known[key] = len(self.nodes)
            self.nodes.append(content)
        return self._known[key]

    def constant(self, number: Any) -> Value:
        return Value(self, {(): flint.fmpq(number)} if number else {})

    def node(self, index: int) -> Value:
        return Value(self, {(index,): flint.fmpq(1)})

    def leaf(self, ratio: Ratio, stem: str | None = None) -> Value:
        """Return a ratio as a value. With a ``stem``, it may keep a name even in a formula that is multiplied out."""
        if ratio.number is not None:
            return self.constant(ratio.parts[0].leading_coefficient())
        scale, monic, key = ratio.monic()
        index = self._node(key, monic)
        if stem and len(ratio) > 1:
            self.stems.setdefault(index, stem)
        return Value(self, {(index,): scale})

    def sum(self, values: Iterable[Value]) -> Value:
        total: Terms = {}
        for value in values:
            for factors, c in value.terms.items():
                total[factors] = total[factors] + c if factors in total else c
        return Value(self, {factors: c for factors, c in total.items() if c})

    def seal(self, terms: Terms) -> Value:
        """Record a sum as one node, which its multiples share, and return the sum as a multiple of that node."""
        ordered = sorted(terms)
        scale = terms[ordered[0]]
        scaled = {factors: terms[factors] / scale for factors in ordered}
        key = tuple((factors, int(c.p), int(c.q)) for factors, c in scaled.items())
        return Value(self, {(self._node(key, scaled),): scale})


class Value:
    """A sum of rational multiples of products of a graph's nodes. It is false if it has no terms."""

    __slots__ = ("graph", "terms")

    def __init__(self, graph: Graph, terms: Terms) -> None:
        self.graph, self.terms = graph, terms

    def __bool__(self) -> bool:
        return bool(self.terms)

    def sealed(self) -> Value:
        """The same value as a single term."""
        return self.graph.seal(self.terms) if len(self.terms) > 1 else self

    def __add__(self, other: Value) -> Value:
        return self.graph.sum([self, other])

    def __mul__(self, other: Value | int) -> Value:
        if isinstance(other, int):
            return Value(self.graph, {factors: c * other for factors, c in self.terms.items() if other})
        if not (self.terms and other.terms):
            return Value(self.graph, {})
        ((a, c),), ((b, d),) = self.sealed().terms.items(), other.sealed().terms.items()
        return Value(self.graph, {tuple(sorted(a + b)): c * d})

    def __truediv__(self, divisor: int) -> Value:
        return Value(self.graph, {factors: c / divisor for factors, c in self.terms.items()})

    def __rmul__(self, factor: int) -> Value:
        return self * factor


def reachable(graph: Graph, values: Iterable[Value]) -> dict[int, int]:
    """Return the nodes that ``values`` depend on, in order, with the number of times that each is used."""
    uses = [0] * len(graph.nodes)
    pending = [value.terms for value in values]
    while pending:
        for factors in pending.pop():
            for index in factors:
                uses[index] += 1
                if uses[index] == 1 and isinstance(node := graph.nodes[index], dict):
                    pending.append(node)
    return {index: count for index, count in enumerate(uses) if count}
