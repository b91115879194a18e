"""A series in 1/n, with the share f = n1/n as a symbol, written in 1/n1, 1/n2 and 1/n.

The term c(f)/n^k has such a form if and only if c(f) f^k (1 - f)^k is a polynomial in f of degree at most 2k. From
k = 2 on the form is not unique, since 1/(n1 n2) = 1/(n1 n) + 1/(n2 n). That identity removes any one of its three
products, and the shortest of the three results is taken.
"""

import functools
import itertools
from collections.abc import Sequence

import sympy as sp

from asymptotics._algebra.field import Field, Ratio
from asymptotics._algebra.named import Integral, Named, calls, unlabelled
from asymptotics._algebra.symbols import n, n1, n2
from asymptotics._algebra.tidy import tidy
from asymptotics._expansion.terms import length
from numeric.errors import UnsupportedError

SIZES = (n1, n2, n)
Places = tuple[int, ...]
"""A product of sizes, by their places in `SIZES`."""


def in_class_sizes(terms: Sequence[sp.Expr], share: sp.Symbol) -> dict[Places, sp.Expr]:
    """Return the limit and the nonzero coefficients, each under the product of sizes that divides it.

    Examples
    --------
    >>> f = sp.Symbol("f", positive=True)
    >>> in_class_sizes([sp.S.Zero, 1/(f*(1 - f)) + 2], f)
    {(): 0, (0,): 1, (1,): 1, (2,): 2}
    """
    field = Field()
    found: dict[Places, sp.Expr] = {(): sp.S.Zero}
    for k, term in enumerate(terms):
        f = field(share)
        whole = _in_full(field(unlabelled(term)), share, {}) * (f * (1 - f)) ** k
        if whole.atoms_with(share) not in ([], [share]) or whole.denominator.atoms_with(share):
            raise _refusal(k, share)
        if max(powers := whole.powers(share), default=0) > 2 * k:
            raise _refusal(k, share)
        forms = [_solved(field, powers, k, pair) for pair in [(0, 1), (0, 2), (1, 2)][: 3 if k > 1 else 1]]
        found |= min(forms, key=lambda form: sum(map(length, form.values())))
    return found


def _refusal(k: int, share: sp.Symbol) -> UnsupportedError:
    cause = f"c{k} is no polynomial of degree {k} in 1/{share} and 1/(1 - {share})" if k else f"c0 depends on {share}"
    return UnsupportedError(f"This series has no form in 1/n1, 1/n2 and 1/n, since {cause}; print it in 1/n.")


def _in_full(x: Ratio, share: sp.Symbol, known: dict[Named, Ratio]) -> Ratio:
    """Multiply out the abbreviations that depend on the share."""
    inner = [call for call in calls(x.atoms) if call.has(share) and not isinstance(call.definition, Integral)]
    for call in inner:
        if call not in known:
            known[call] = _in_full(x.field(call.spelled_out()), share, known)
    return x.replace({call: known[call] for call in inner}) if inner else x


def _solved(field: Field, powers: dict[int, Ratio], k: int, apart: Places) -> dict[Places, sp.Expr]:
    products, inverse = _basis(k, apart)
    parts = (field.sum(part * inverse[row, j] for j, part in powers.items()) for row in range(len(products)))
    return {places: tidy(part) for places, part in zip(products, parts, strict=True) if part}


@functools.cache
def _basis(k: int, apart: Places) -> tuple[list[Places], sp.Matrix]:
    """List the products of k sizes that never hold both of ``apart``, with the matrix from powers of f to their
    weights.
    """
    products = [x for x in itertools.combinations_with_replacement(range(3), k) if not set(apart) <= set(x)]
    f = sp.Dummy()
    cleared = [sp.Poly(f ** (k - x.count(0)) * (1 - f) ** (k - x.count(1)), f) for x in products]
    return products, sp.Matrix([[x.nth(j) for x in cleared] for j in range(2 * k + 1)]).inv()
