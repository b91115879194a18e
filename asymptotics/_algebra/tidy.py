"""The form in which a coefficient is printed: one term for each special function, collected in p, and factored."""

import functools

import sympy as sp

from asymptotics._algebra.field import Field, Ratio
from asymptotics._algebra.named import Integral, Named, abbreviation, unlabelled
from asymptotics._algebra.special import Phi, phi
from asymptotics._algebra.symbols import delta, p

_LONG_DIVISOR = 4
_MOST_DIVIDED = 40
_WORTH_DIVIDING = 0.9


def tidy(x: Ratio) -> sp.Expr:
    """A short SymPy expression for ``x``."""
    x = x.field.reduced(x)
    below = x.denominator.atoms
    stems = {atom.definition.stem for atom in below if isinstance(atom, Named)}
    special = [atom for atom in x.atoms if isinstance(atom, Phi | phi | Named) and atom not in below]
    if stems:  # Integrals in a denominator make the coefficients; p and the other functions stay outside them.
        special = [atom for atom in special if not isinstance(atom, Named) or atom.definition.stem not in stems]
        special += [p] * (p not in below)
    return sp.Add(
        *(
            _factored(part, *(atom**k for atom, k in zip(special, powers, strict=True)))
            if any(powers)
            else _split(part)
            for powers, part in x.collect(special).items()
        )
    )


def tidied(expression: sp.Expr) -> sp.Expr:
    """Return a SymPy expression in the form that `tidy` gives a ratio."""
    return tidy(Field()(unlabelled(expression)))


def _split(x: Ratio) -> sp.Expr:
    """A short ratio as a quotient plus a remainder in one symbol, where that is shorter: d²/2 + 1/(f(1 - f))."""
    whole = _factored(x)
    if len(x) > _MOST_DIVIDED or len(x.atoms) < 2 or not all(atom.is_Symbol for atom in x.atoms):
        return whole
    sums = []
    for atom in x.denominator.atoms:
        below, rest, quotient = x.denominator.powers(atom), x.numerator, x.field(0)
        while len(below) > 1 and rest and (gap := max(above := rest.powers(atom)) - max(below)) >= 0:
            term = above[max(above)] / below[max(below)] * x.field(atom) ** gap
            rest, quotient = rest - term * x.denominator, quotient + term
        if quotient:
            sums.append(_split(quotient) + _factored(x - quotient))
    best = min(sums, key=_length, default=whole)
    return best if sums and _length(best) < _WORTH_DIVIDING * _length(whole) else whole


def _length(x: sp.Expr) -> int:
    return sum(map(_length, x.args)) + x.is_Add if x.args else 1


def _factored(x: Ratio, *beside: sp.Expr) -> sp.Expr:
    """Write the ratio as a product of factors, each collected in turn, times the expressions ``beside`` it."""
    constant, factors = x.factors()
    parts = list(beside)
    for factor, power in _merged(factors):
        terms = _collected(factor)
        long_divisor = power < 0 and len(factor) > _LONG_DIVISOR and any(term.has(Named) for term in terms)
        sign = likely_sign(sp.Add(*terms)) if long_divisor else 0
        if sign < 0 or (not sign and _reads_negative(factor, terms)):
            terms, constant = [-term for term in terms], constant * sp.S.NegativeOne**power
        base = sp.Add(*terms)
        parts.append((abbreviation("d", base) if long_divisor else base) ** power)
    return sp.Mul(constant, *parts)


def likely_sign(divisor: sp.Expr) -> int:
    """Guess the sign of a divisor, by putting 0 for each integral and 1/3 for each symbol. It is 0 if that fails.

    A divisor that gets a name keeps its sign in print. Most are an information less some integrals, and have its sign.
    """

    @functools.cache
    def value(x: sp.Expr) -> sp.Expr:
        if isinstance(x, Named):
            return sp.S.Zero if isinstance(x.definition, Integral) else value(x.spelled_out())
        if x.is_Add or x.is_Mul or x.is_Pow:
            return x.func(*map(value, x.args))
        return sp.Rational(1, 3) if x.is_Symbol else x if x.is_Rational else unknown

    unknown = sp.Dummy()
    return int(sp.sign(found)) if (found := value(divisor)).is_Rational else 0


def _merged(factors: list[tuple[Ratio, int]]) -> list[tuple[Ratio, int]]:
    """Multiply out factors where that is shorter, as in (x - 2)(x + 2)."""
    merged: list[tuple[Ratio, int]] = []
    for factor, power in factors:
        for place, (other, k) in enumerate(merged):
            if k == power and min(len(factor), len(other)) > 1 and len(factor * other) <= max(len(factor), len(other)):
                merged[place] = (factor * other, k)
                break
        else:
            merged.append((factor, power))
    return merged


def _reads_negative(polynomial: Ratio, terms: list[sp.Expr]) -> bool:
    """Whether the negative reads better: 1 - prior for prior - 1, and no sum that opens with a minus."""
    atom = polynomial.atoms[0]
    if atom.is_Symbol and atom not in (p, delta) and not atom.is_integer and polynomial + 1 == atom:
        return True
    return bool(terms[0].could_extract_minus_sign())


def _collected(polynomial: Ratio) -> list[sp.Expr]:
    """The terms of a polynomial by falling powers of one atom, with each coefficient factored in turn."""
    atoms = polynomial.atoms
    special = [atom for atom in atoms if isinstance(atom, Phi | phi | Named)]
    lead = special[-1] if special and p not in atoms else atoms[0]
    parts = sorted(polynomial.powers(lead).items(), reverse=True)
    if len(atoms) == 1:
        return [part.number * lead**k for k, part in parts]
    return [term for k, part in parts for term in sp.Add.make_args(_factored(part, lead**k))]
