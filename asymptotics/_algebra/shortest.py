"""The shortest of three ways to write a recorded computation as a formula.

It is multiplied out in full, or with the marked leaves kept as names. Where both are too long, it is left as its list
of steps, and each step that is used twice gets a name.
"""

import math
from collections.abc import Callable
from typing import Any

import sympy as sp

from asymptotics._algebra.field import Field, Ratio, product
from asymptotics._algebra.graph import Graph, Terms, Value, reachable
from asymptotics._algebra.named import abbreviation, unsorted
from asymptotics._algebra.polynomials import to_flint, to_sympy
from asymptotics._algebra.tidy import tidy
from asymptotics._algebra.untidy import Untidy
from numeric.errors import TooLargeError

_MOST_TERMS = 1100
_MANY_NODES, _MOST_TERMS_OF_MANY = 1000, 200
"""A computation of that many steps ends short only if its steps stay short, so it is given up sooner."""
_SHORT = 12
_MOST_TIDIED = 2000
"""The terms in all the leaves of a list of steps, beyond which they are not tidied."""


def shortest(field: Field, value: Value, variable: Ratio | None = None, *, short: int = _SHORT) -> sp.Expr:
    """A formula for ``value``. It is an explicit polynomial in ``variable``, which must be a leaf.

    A formula of at most ``short`` terms is always written in full.
    """
    graph = value.graph
    uses = reachable(graph, [value])
    full = _multiplied_out(field, value, uses, lambda _, leaf: leaf)
    if full is not None and len(full) <= short:
        return tidy(full)
    candidates = [] if full is None else [(len(full), full)]
    if marked := [index for index in uses if index in graph.stems]:
        names = {index: field(abbreviation(graph.stems[index], _leaf(graph.nodes[index]))) for index in marked}
        if (partly := _multiplied_out(field, value, uses, lambda index, leaf: names.get(index, leaf))) is not None:
            # A closed form is worth some length: names must halve it.
            candidates.append((2 * (len(partly) + sum(len(graph.nodes[index]) for index in marked)), partly))
    if candidates:
        return tidy(min(candidates, key=lambda pair: pair[0])[1])
    return _as_steps(value, variable)


def multiplied_out(field: Field, value: Value) -> Ratio:
    """A computation that is known to be short, as one ratio."""
    if (found := _multiplied_out(field, value, reachable(value.graph, [value]), lambda _, leaf: leaf)) is None:
        raise TooLargeError
    return found


def _leaf(node: Ratio | Terms, untidy: Untidy | None = None) -> sp.Expr:
    assert isinstance(node, Ratio)
    if (key := (untidy is None, node.text)) not in node.field.printed:
        node.field.printed[key] = (untidy or tidy)(node)
    return node.field.printed[key]


def _multiplied_out(
    field: Field, value: Value, uses: dict[int, int], leaf: Callable[[int, Ratio], Ratio]
) -> Ratio | None:
    """None once any step grows too long."""
    found: dict[int, Ratio] = {}
    most = _MOST_TERMS if len(uses) <= _MANY_NODES else _MOST_TERMS_OF_MANY

    def bound(factors: list[Ratio]) -> int:
        """On the terms of a product: by its factors' terms, and by its degree in each atom."""
        if (by_terms := math.prod(map(len, factors))) <= _MOST_TERMS:
            return by_terms
        degrees = zip(*(part.degrees() for factor in factors for part in factor.parts), strict=True)
        return min(by_terms, 10 * int(math.prod(1 + sum(d) for d in degrees)))

    def total(terms: Terms) -> Ratio | None:
        if any(bound([found[i] for i in factors]) > 100 * _MOST_TERMS for factors in terms):
            return None
        ratio = field.sum(product(field, [to_sympy(c), *(found[i] for i in factors)]) for factors, c in terms.items())
        return ratio if len(ratio) <= most else None

    for index in uses:
        node = value.graph.nodes[index]
        ratio = leaf(index, node) if isinstance(node, Ratio) else total(node)
        if ratio is None:
            return None
        found[index] = ratio
    return total(value.terms)


def _by_power(value: Value, variable: int) -> list[Value]:
    """The coefficients of the powers of one leaf."""
    graph = value.graph
    found: dict[int, list[Value]] = {variable: [graph.constant(0), graph.constant(1)]}

    def total(terms: Terms) -> list[Value]:
        columns: dict[int, list[Value]] = {0: []}
        for factors, c in terms.items():
            parts = [(0, Value(graph, {tuple(i for i in factors if i not in found): c}))]
            for index in (i for i in factors if i in found):
                parts = [(j + k, a * b) for j, a in parts for k, b in enumerate(found[index])]
            for power, part in parts:
                columns.setdefault(power, []).append(part)
        return [graph.sum(columns.get(power, [])).sealed() for power in range(max(columns) + 1)]

    for index in reachable(graph, [value]):
        node = graph.nodes[index]
        if isinstance(node, dict) and any(i in found for factors in node for i in factors):
            found[index] = total(node)
    return total(value.terms)


def _as_steps(value: Value, variable: Ratio | None) -> sp.Expr:
    graph: Graph = value.graph
    parts = [value] if variable is None else _by_power(value, next(iter(graph.leaf(variable).terms))[0])
    written: dict[int, sp.Expr] = {}

    def term(factors: tuple[int, ...], c: Any) -> Any:
        args = [arg for i in factors for arg in sp.Mul.make_args(written[i])]
        c = math.prod((to_flint(arg) for arg in args if arg.is_Rational), start=c)
        return unsorted(sp.Mul, [to_sympy(c)] * (c != 1) + [arg for arg in args if not arg.is_Rational])

    def total(terms: Terms) -> Any:
        return unsorted(sp.Add, [term(*pair) for pair in terms.items()])

    uses = reachable(graph, parts)
    leaves = [node for index in uses if isinstance(node := graph.nodes[index], Ratio)]
    untidy = Untidy(leaves[0].field) if variable is None and sum(map(len, leaves)) > _MOST_TIDIED else None
    for index, count in uses.items():
        node = graph.nodes[index]
        body = _leaf(node, untidy) if isinstance(node, Ratio) else total(node)
        stem = graph.stems.get(index) or (("m" if isinstance(node, Ratio) else "t") if count > 1 else None)
        written[index] = abbreviation(stem, body) if stem and len(node) > 1 else body
    base = sp.S.One if variable is None else variable.expr
    return sp.Add(*(abbreviation("a", total(part.terms)) * base**k for k, part in enumerate(parts) if part))
