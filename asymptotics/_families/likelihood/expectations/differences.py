"""Names for the differences in which polygamma functions tend to occur, such as ψ(b) - ψ(1)."""

import sympy as sp

from asymptotics._algebra.field import Ratio
from asymptotics._algebra.graph import Value, reachable
from asymptotics._algebra.named import abbreviation

_LONG = 150
_WORTH_NAMING = 0.6


def differences(x: Ratio) -> list[dict[sp.Expr, Ratio]]:
    """Changes that shorten x, to be made in turn. Each writes a polygamma function as a name less a partner."""
    field, changes = x.field, []
    for call in sp.ordered(atom for atom in x.atoms if isinstance(atom, sp.polygamma) and atom.free_symbols):
        order = call.args[0]
        others = [atom for atom in x.atoms if isinstance(atom, sp.polygamma) and atom.args[0] == order and atom != call]
        partners = [sign * partner for partner in (sp.polygamma(order, 1), *sp.ordered(others)) for sign in (-1, 1)]
        partner = min(partners, key=lambda partner: len(x.replace({call: call - partner})))
        if len(x.replace({call: call - partner})) < len(x):
            changes.append({call: field(abbreviation("H", call + partner) - partner)})
            x = x.replace(changes[-1])
    return changes


def changed(x: Ratio, changes: list[dict[sp.Expr, Ratio]]) -> Ratio:
    for change in changes:
        x = x.replace(change)
    return x


def name_differences(value: Value) -> None:
    """Make one set of changes in all the leaves of a long computation, if that shortens them much."""
    nodes = value.graph.nodes
    leaves = {i: node for i in reachable(value.graph, [value]) if isinstance(node := nodes[i], Ratio)}
    if (length := sum(map(len, leaves.values()))) > _LONG and (changes := differences(max(leaves.values(), key=len))):
        shorter = {i: changed(leaf, changes) for i, leaf in leaves.items()}
        if sum(map(len, shorter.values())) < _WORTH_NAMING * length:
            for i, leaf in shorter.items():
                nodes[i] = leaf
