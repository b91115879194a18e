"""The functions of the margin w that `gaussian` has rules for, and one spelling for each."""

import functools
import math

import sympy as sp

from asymptotics._algebra.field import Field, Ratio
from asymptotics._algebra.special import Phi, phi
from asymptotics._algebra.symbols import w

LOG_LOSS = sp.log(1 + sp.exp(-w))


@functools.lru_cache(maxsize=256)
def is_line(x: sp.Expr) -> bool:
    """Whether x is linear in w."""
    return not x.diff(w).has(w)


def is_normal(x: sp.Expr) -> bool:
    """Whether it is Φ or φ of a line."""
    return isinstance(x, Phi | phi) and is_line(x.args[0])


def is_softplus(x: sp.Expr) -> bool:
    """Whether it is log(1 + c exp(a line)) for a positive c."""
    if not isinstance(x, sp.log):
        return False
    c, rest = (x.args[0] - 1).as_independent(w, as_Add=False)
    return bool(c.is_positive) and isinstance(rest, sp.exp) and is_line(rest.args[0])


def with_split_logarithms(g: Ratio) -> Ratio:
    """g, with each logarithm of a ratio of positive sums of exponentials taken apart.

    It becomes a line, plus logarithms that vanish as w grows and so have small means. Thus -log(expit(w)) and
    log(2 cosh(w/2)) - w/2 both become log(1 + exp(-w)).
    """
    return g.replace({atom: _split(atom) for atom in g.atoms_with(w) if isinstance(atom, sp.log)})


@functools.lru_cache(maxsize=256)
def _split(logarithm: sp.log) -> sp.Expr:
    constant, factors = Field()(logarithm.args[0]).factors()
    total = sp.log(constant)
    for factor, power in factors:
        base, exponent = factor.expr.as_base_exp() if factor.expr.is_Pow else (factor.expr, 1)
        terms = sp.Add.make_args(base)
        rates = [(term.diff(w) / term).expand() for term in terms]
        if constant < 0 or not base.is_positive or not all(rate.is_comparable for rate in rates):
            return logarithm
        if not all(term.is_positive for term in terms) or sp.S(exponent).has(w):
            return logarithm
        top = sp.factor_terms(sp.Add(*(t for t, rate in zip(terms, rates, strict=True) if rate == max(rates))))
        rest = 1 + sp.Add(*(t / top for t, rate in zip(terms, rates, strict=True) if rate != max(rates)))
        total += (sp.log(top.subs(w, 0)) + max(rates) * w + sp.log(rest)) * power * exponent
    return total


def over_one_tail(g: Ratio) -> Ratio:
    """g, with Φ(x) as the atom wherever it divides by 1 - Φ(-x), so that such a divisor is a kernel of its own."""
    tails = [x for x in g.denominator.atoms_with(w) if isinstance(x, Phi) and not g.denominator.replace({x: 1})]
    return g.replace({x: 1 - g.field.atom(Phi(-x.args[0])) for x in tails})


def by_parity(g: Ratio) -> list[tuple[Ratio, sp.Expr, int]]:
    """g as polynomials in w times functions that are even (1) or odd (-1). Empty unless it is made of those below."""
    parities: dict[sp.Expr, tuple[sp.Expr, int]] = {}
    values = {}
    for atom in g.atoms_with(w):
        if atom == LOG_LOSS:
            rest, parity = -w / 2, 1
        elif is_normal(atom) and atom.args[0].subs(w, 0) == 0:
            rest, parity = (sp.S.Zero, 1) if isinstance(atom, phi) else (sp.S.Half, -1)
        else:
            return []
        parities[atom], values[atom] = (atom - rest, parity), atom + rest
    if g.denominator.atoms_with(w):
        return []
    parts = []
    for powers, part in g.replace(values).collect(list(parities)).items():
        chosen = list(zip(parities.values(), powers, strict=True))
        parts.append((part, sp.Mul(*(f**k for (f, _), k in chosen)), math.prod(r**k for (_, r), k in chosen)))
    return parts
