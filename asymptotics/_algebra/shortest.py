"""The shortest of a few ways to write a recorded computation as a formula.

It is multiplied out in full, or with some nodes kept as names: the marked leaves in `shortest`, and the weights in
`shortest_polynomial`. Where both are too long, it is left as its list of steps, and each step that is used twice gets a
name.
"""

import functools
import math
from collections.abc import Iterable
from typing import Any

import sympy as sp

from asymptotics._algebra.arranged import arranged, printed_length
from asymptotics._algebra.field import Field, Ratio, product
from asymptotics._algebra.graph import Graph, Terms, Value, reachable
from asymptotics._algebra.named import Named, abbreviation, unsorted
from asymptotics._algebra.polynomials import to_flint, to_sympy
from asymptotics._algebra.tidy import tidy
from asymptotics._algebra.untidy import Untidy
from numeric.errors import TooLargeError

_MOST_TERMS = 1100
_MANY_NODES, _MOST_TERMS_OF_MANY = 1000, 200
"""A computation of that many steps ends short only if its steps stay short, so it is given up sooner."""
_MOST_TERMS_WITH_WEIGHTS = 8000
_SHORT = 12
_MOST_TIDIED, _HOPELESS = 2000, 4000
"""The terms in all the leaves, beyond which they are not tidied, and beyond which nothing is multiplied out."""
_PLAIN, _MOST_COMPARED, _LONG = 30, 130, 400
"""Up to these numbers of terms, in turn: no names are tried; the form without names is tried; no weights are named."""
_WORTH_NAMES = 0.8


def shortest(field: Field, value: Value, *, short: int = _SHORT) -> sp.Expr:
    """Write ``value`` as a formula. One of at most ``short`` terms is always multiplied out in full."""
    graph = value.graph
    if _terms_in_leaves(graph, reachable(graph, [value])) > _HOPELESS:
        return _as_steps(value, None)
    full = _multiplied_out(field, value, {})
    if full is not None and len(full) <= short:
        return tidy(full)
    candidates = [] if full is None else [(len(full), full)]
    if marked := [index for index in reachable(graph, [value]) if index in graph.stems]:
        names = {index: field(abbreviation(graph.stems[index], _leaf(graph.nodes[index]))) for index in marked}
        if (partly := _multiplied_out(field, value, names)) is not None:
            # A closed form is worth some length: names must halve it.
            candidates.append((2 * (len(partly) + sum(len(graph.nodes[index]) for index in marked)), partly))
    if candidates:
        return tidy(min(candidates, key=lambda pair: pair[0])[1])
    return _as_steps(value, None)


def shortest_polynomial(field: Field, value: Value, variable: Ratio, *, quickly: bool = False) -> sp.Expr:
    """A formula for ``value`` that is an explicit polynomial in ``variable``, a leaf that is a symbol plus a number.

    With ``quickly``, a long formula is left as its steps sooner, and the leaves of a very long one are not tidied.
    """
    known: dict[int, Ratio] = {}
    full = _multiplied_out(field, value, known, _LONG if quickly else _MOST_TERMS)
    if not quickly and (full is None or len(full) > _LONG) and len(reachable(value.graph, [value])) <= _MANY_NODES:
        partly, names = _with_weights(field, value, known)
        if partly is not None and (full is None or len(partly) < len(full)):
            return arranged(partly, variable, names)
    if full is None:
        return _as_steps(value, variable, quickly=quickly)
    if len(full) > _MOST_COMPARED:
        return arranged(full, variable, {})
    plain = tidy(full)
    named = plain if len(full) <= _PLAIN else arranged(full, variable, {})
    return named if printed_length(named) < _WORTH_NAMES * printed_length(plain) else plain


def _with_weights(field: Field, value: Value, known: dict[int, Ratio]) -> tuple[Ratio | None, dict[sp.Symbol, Ratio]]:
    """Multiply the value out, with a symbol for each weight that divides by integrals. Also return their meanings."""
    graph, uses = value.graph, reachable(value.graph, [value])
    names: dict[sp.Symbol, Ratio] = {}
    given: dict[int, Ratio] = {}
    for index in sorted(graph.weights & uses.keys()):
        weight = _multiplied_out(field, graph.node(index), known)
        if weight is not None and any(isinstance(atom, Named) for atom in weight.denominator.atoms):
            symbol = sp.Dummy("z")
            names[symbol], given[index] = weight, field(symbol)
    stale = set(given)
    for index in uses:
        if isinstance(node := graph.nodes[index], dict) and any(i in stale for factors in node for i in factors):
            stale.add(index)
    if not given:
        return None, names
    kept = {index: ratio for index, ratio in known.items() if index not in stale}
    return _multiplied_out(field, value, kept | given, _MOST_TERMS_WITH_WEIGHTS), names


def multiplied_out(field: Field, value: Value) -> Ratio:
    """Multiply out a computation that is known to be short, into one ratio."""
    if (found := _multiplied_out(field, value, {})) is None:
        raise TooLargeError
    return found


def _terms_in_leaves(graph: Graph, indices: Iterable[int]) -> int:
    return sum(len(node) for index in indices if isinstance(node := graph.nodes[index], Ratio))


def _leaf(node: Ratio | Terms, untidy: Untidy | None = None) -> sp.Expr:
    assert isinstance(node, Ratio)
    if (key := (untidy is None, node.text)) not in node.field.kept:
        node.field.kept[key] = (untidy or tidy)(node)
    return node.field.kept[key]


def _multiplied_out(field: Field, value: Value, found: dict[int, Ratio], most: int = _MOST_TERMS) -> Ratio | None:
    """Multiply the value out into one ratio, or return None once a step has more than ``most`` terms.

    ``found`` maps nodes to their ratios. It holds those that are given, and gains those that are worked out.
    """
    uses = reachable(value.graph, [value])
    most = most if len(uses) <= _MANY_NODES else _MOST_TERMS_OF_MANY

    def bound(factors: list[Ratio]) -> int:
        """Estimate the most terms that a product can have, from its factors' terms and its degree in each atom."""
        if (by_terms := math.prod(map(len, factors))) <= 100 * _MOST_TERMS:
            return by_terms
        degrees = zip(*(part.degrees() for factor in factors for part in factor.parts), strict=True)
        return min(by_terms, 10 * int(math.prod(1 + sum(d) for d in degrees)))

    def total(terms: Terms) -> Ratio | None:
        if any(bound([found[i] for i in factors]) > 100 * _MOST_TERMS for factors in terms):
            return None
        ratio = field.sum(product(field, [to_sympy(c), *(found[i] for i in factors)]) for factors, c in terms.items())
        return ratio if len(ratio) <= most else None

    for index in (i for i in uses if i not in found):
        node = value.graph.nodes[index]
        if (ratio := node if isinstance(node, Ratio) else total(node)) is None:
            return None
        found[index] = ratio
    return total(value.terms)


def _by_power(value: Value, variable: int) -> list[Value]:
    """Write the value as a polynomial in the leaf ``variable``, and return its coefficients from the constant up."""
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


def _as_steps(value: Value, variable: Ratio | None, *, quickly: bool = False) -> sp.Expr:
    """Write the value as its recorded steps, with a name for each that is used twice, by powers of any ``variable``."""
    graph: Graph = value.graph
    parts = [value] if variable is None else _by_power(value, next(iter(graph.leaf(variable).terms))[0])
    written: dict[int, sp.Expr] = {}

    @functools.cache
    def apart(index: int) -> tuple[Any, list[sp.Expr]]:
        """A step's fraction, and its other factors."""
        fractions, others = sp.sift(sp.Mul.make_args(written[index]), lambda x: bool(x.is_Rational), binary=True)
        return math.prod(map(to_flint, fractions)), others

    def term(factors: tuple[int, ...], c: Any) -> Any:
        c = math.prod((apart(i)[0] for i in factors), start=c)
        return unsorted(sp.Mul, [to_sympy(c)] * (c != 1) + [arg for i in factors for arg in apart(i)[1]])

    def total(terms: Terms) -> Any:
        return unsorted(sp.Add, [term(*pair) for pair in terms.items()])

    uses = reachable(graph, parts)
    is_long = (variable is None or quickly) and _terms_in_leaves(graph, uses) > _MOST_TIDIED
    untidy = Untidy(next(node for node in graph.nodes if isinstance(node, Ratio)).field) if is_long else None
    for index, count in uses.items():
        node = graph.nodes[index]
        body = _leaf(node, untidy) if isinstance(node, Ratio) else total(node)
        shared = count > 1 or (is_long and isinstance(node, Ratio))  # The fit's other series use the same leaves.
        stem = graph.stems.get(index) or (("m" if isinstance(node, Ratio) else "t") if shared else None)
        written[index] = abbreviation(stem, body) if stem and len(node) > 1 else body
    base = sp.S.One if variable is None else variable.expr
    return sp.Add(*(abbreviation("a", total(part.terms)) * base**k for k, part in enumerate(parts) if part))
