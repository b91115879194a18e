"""Writes a ratio of some hundreds of terms in the shortest of a few exact arrangements.

Each polynomial is factored. Each factor is collected in several ways, and its coefficients are arranged in turn. A
polynomial in a share q is also tried in q (1 - q) and 2 q - 1, which halves one that is symmetric. A factor that then
stands in several places is named, where that saves space.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp

from asymptotics._algebra.field import Ratio
from asymptotics._algebra.named import Integral, Named, abbreviation, definitions
from asymptotics._algebra.polynomials import Polynomial, by_monomial, by_power, context, factor, used
from asymptotics._algebra.special import logit
from asymptotics._algebra.tidy import likely_sign

_NAME, _LINE = 3, 20
"""The characters that a name takes, and those that a line of definition is charged besides its formula."""
_WORTH_GROUPING, _LONG_DIVISOR, _LONG_COEFFICIENT = 16, 30, 60


class _Term:
    """A rational number times powers of factors."""

    def __init__(self, constant: Any, powers: Mapping[_Factor, int]) -> None:
        self.constant, self.powers = constant, {base: k for base, k in powers.items() if k}

    def __len__(self) -> int:
        digits = len(str(abs(self.constant))) + 1 if abs(self.constant) != 1 or not self.powers else 0
        return digits + sum(base.length + 1 + 2 * (abs(k) > 1) for base, k in self.powers.items()) + 2


@dataclass(eq=False)
class _Factor:
    """An atom or a sum of ``terms``, about ``length`` characters long. One with a ``stem`` always gets a name."""

    length: int
    atom: sp.Expr | None = None
    terms: Sequence[_Term] = ()
    stem: str | None = None


def _shortest(sums: Iterable[Sequence[_Term]]) -> _Factor:
    return min((_Factor(sum(map(len, terms)), terms=terms) for terms in sums), key=lambda x: x.length)


def _length(x: sp.Expr) -> int:
    if isinstance(x, Named | logit):
        return _NAME if isinstance(x, Named) else 1
    gaps = 3 * len(x.args) if x.is_Add else len(x.args) - 1 if x.is_Mul or x.is_Pow else 5
    return sum(map(_length, x.args)) + gaps if x.args else len(x.name if x.is_Symbol else str(x))


def printed_length(expression: sp.Expr) -> int:
    """Estimate the number of characters that a formula and its abbreviations take in print."""
    named = (x for x in definitions([expression]) if not isinstance(x, Integral))
    return _length(expression) + sum(_length(x.body) + _LINE for x in named)


def arranged(ratio: Ratio, variable: Ratio, names: Mapping[sp.Symbol, Ratio]) -> sp.Expr:
    """Write ``ratio`` as a polynomial in ``variable``, which is a symbol plus a number.

    ``names`` has the ratios that some of its symbols stand for. Each becomes a definition. So does a long coefficient,
    which later arithmetic then leaves as it is, and which SymPy's own evaluation takes in one piece.
    """
    field, (symbol,) = ratio.field, variable.atoms
    ratio, names = field.reduced(ratio), {name: field.reduced(x) for name, x in names.items()}
    arranger = _Arranger([ratio, variable, *names.values()], names)
    terms = []
    for k, part in ratio.numerator.replace({symbol: 2 * field(symbol) - variable}).powers(symbol).items():
        coefficient = arranger.of(part / ratio.denominator)
        coefficient.stem = "a" if coefficient.length > _LONG_COEFFICIENT else None
        terms.append(_Term(1, {coefficient: 1, _Factor(0, variable.expr): k}))
    return _written(_shortest([terms])) if terms else sp.S.Zero


class _Arranger:
    """Finds a short arrangement of each polynomial in the atoms of ``ratios``, and remembers it."""

    def __init__(self, ratios: Sequence[Ratio], names: Mapping[sp.Symbol, Ratio]) -> None:
        field, below = ratios[0].field, [atom for x in ratios for atom in x.denominator.atoms]
        atoms = sorted({atom for x in ratios for atom in x.atoms}, key=field.index)
        shares = [  # A share is known by its log-odds.
            i
            for i, x in enumerate(atoms)
            if x.is_Symbol and any(logit(x) in atom.args or atom == logit(x) for atom in atoms)
        ]
        self._context = context(len(atoms) + 2 * len(shares))
        self._places = {field.index(atom): i for i, atom in enumerate(atoms)}
        self._atoms = [_Factor(_length(x), x) for x in atoms]
        self._known: dict[str, _Term] = {}
        self._shares: dict[int, int] = {}
        """For each share, the place of q (1 - q) among the variables. The next is that of 2 q - 1."""
        self._triples: list[tuple[_Factor, _Factor, _Factor]] = []
        self._levels = _levels(atoms, below, names)
        for i in shares:
            q, share = self._context.gen(i), self._atoms[i]
            (less,), (difference,) = self._term(q - 1).powers, self._term(2 * q - 1).powers
            product = _Factor(_NAME, terms=[_Term(-1, {share: 1, less: 1})])
            difference.length = _NAME
            self._shares[i] = len(self._atoms)
            self._atoms += [product, difference]
            self._triples.append((share, less, product))
        for name in (x for x in atoms if x in names):
            self._atoms[atoms.index(name)] = _Factor(_NAME, terms=self.of(names[name]).terms, stem=name.name)

    def of(self, ratio: Ratio) -> _Factor:
        """Write the ratio as one fraction, or as one for each function in its numerator alone, whichever is shorter."""
        above, below = (part.project_to_context(self._context, self._places) for part in ratio.parts)
        divisor = self._term(below)
        for base in divisor.powers:
            base.stem = "d" if base.length > _LONG_DIVISOR else base.stem
        inverse = _Term(1 / divisor.constant, {base: -k for base, k in divisor.powers.items()})
        ways = [[self._term(above)], *([self._collected(above, self._levels[0])] if self._levels[0] else [])]
        return _shortest([self._times(term, inverse) for term in terms] for terms in ways)

    def _times(self, first: _Term, *others: _Term) -> _Term:
        """Multiply terms, and write each pair of factors q and 1 - q as the single factor q (1 - q)."""
        constant, powers = first.constant, dict(first.powers)
        for term in others:
            constant = constant * term.constant
            for base, k in term.powers.items():
                powers[base] = powers.get(base, 0) + k
        for share, less, product in (triple for triple in self._triples if triple[0] in powers or triple[1] in powers):
            k = powers.get(product, 0)
            a, b = powers.get(share, 0) + k, powers.get(less, 0) + k
            both = min(a, b, key=abs) if a * b > 0 else 0
            powers[share], powers[less], powers[product] = a - both, b - both, both
            constant = -constant if (both + k) % 2 else constant
        return _Term(constant, powers)

    def _monomial(self, constant: Any, powers: Iterable[tuple[int, int]]) -> _Term:
        return _Term(constant, {self._atoms[i]: int(k) for i, k in powers if k})

    def _term(self, polynomial: Polynomial) -> _Term:
        """Write the polynomial as a product of factors."""
        scale = polynomial.leading_coefficient()
        if polynomial.is_constant():
            return _Term(scale, {})
        content = polynomial.term_content()
        outside = self._monomial(scale, enumerate(content.monomial(0)))
        if len(polynomial) == 1:
            return outside
        polynomial = polynomial / (content * scale)
        if (key := str(polynomial)) not in self._known:
            self._known[key] = self._factored(polynomial)
        return self._times(outside, self._known[key])

    def _factored(self, polynomial: Polynomial) -> _Term:
        """Factor a polynomial.

        If it is a x + b in some variable x, the gcd of a and b splits it sooner than FLINT does.
        """
        degrees = polynomial.degrees()
        if 1 in degrees:
            common = polynomial.gcd(polynomial.derivative(degrees.index(1)))
            parts = [] if common.is_constant() else [common, polynomial / common]
            if parts:
                return self._times(*map(self._term, parts))
        elif len(polynomial) > 2 or any(degrees[i] for i in self._shares):
            constant, factors = factor(polynomial)
            if sum(k for _, k in factors) > 1:
                return self._times(_Term(constant, {}), *(self._term(f) for f, k in factors for _ in range(k)))
        scale = math.lcm(*(int(c.q) for c in polynomial.coeffs()))
        return _Term(polynomial.leading_coefficient() / scale, {_shortest(self._ways(polynomial * scale)): 1})

    def _ways(self, polynomial: Polynomial) -> Iterator[Sequence[_Term]]:
        """Yield the candidate ways to write an irreducible polynomial as a sum of terms."""
        indices = used(polynomial)
        for index in (i for i in indices if i in self._shares and polynomial.degrees()[i] > 1):
            if not any(i in level for level in self._levels for i in indices):
                folded = self._term(self._folded(polynomial, index))
                inner = next(iter(folded.powers)).terms if list(folded.powers.values()) == [1] else ()
                yield [_Term(term.constant * folded.constant, term.powers) for term in inner] or [folded]
        levels = [found for level in self._levels if (found := [i for i in level if i in indices])]
        if len(polynomial) == 2:
            yield self._collected(polynomial, indices)
            return
        for level in levels or [[i] for i in indices]:
            yield self._collected(polynomial, level)
        if len(levels) > 1:
            yield self._collected(polynomial, [i for level in levels for i in level])

    def _folded(self, polynomial: Polynomial, index: int) -> Polynomial:
        """Rewrite a polynomial in the share q in terms of v = q (1 - q) and u = 2 q - 1, using u² = 1 - 4 v."""
        values, place = list(self._context.gens()), self._shares[index]
        v, u = values[place : place + 2]
        values[index] = (1 + u) / 2
        parts = by_power(polynomial.compose(*values), place + 1)
        return sum(part * (1 - 4 * v) ** (k // 2) * u ** (k % 2) for k, part in parts.items())

    def _collected(self, polynomial: Polynomial, indices: list[int]) -> list[_Term]:
        """Collect by the monomials in some variables. Monomials whose coefficients share a factor may form one term."""
        groups: dict[Any, list[tuple[Polynomial, tuple[int, ...], _Term]]] = {}
        for powers, part in by_monomial(polynomial, indices).items():
            term = self._term(part)
            longest = max(term.powers, key=lambda base: base.length, default=None)
            key = longest if longest and longest.length > _WORTH_GROUPING else frozenset(term.powers.items()) or powers
            groups.setdefault(key, []).append((part, powers, term))
        terms: list[_Term] = []
        for group in groups.values():
            ways = [[self._times(term, self._monomial(1, zip(indices, ks, strict=True))) for _, ks, term in group]]
            if len(group) > 1 and len(groups) > 1:
                gens = [self._context.gen(i) for i in indices]
                ways.append([self._term(sum(math.prod(map(pow, gens, ks), start=part) for part, ks, _ in group))])
            terms += _shortest(ways).terms if len(ways) > 1 else ways[0]
        return terms


def _levels(atoms: Sequence[sp.Expr], below: Sequence[sp.Expr], names: Iterable[sp.Symbol]) -> list[list[int]]:
    """Sort the places of the atoms that are functions into sets that are collected together, with divisors last."""
    stems = {x.definition.stem for x in below if isinstance(x, Named)}
    levels: list[list[int]] = [[], [], [], []]
    for i, x in enumerate(atoms):
        if not x.is_Symbol or x in names:
            is_kin = isinstance(x, Named) and x.definition.stem in stems
            levels[3 if x in below else 2 if isinstance(x, logit) else is_kin].append(i)
    return levels


def _written(top: _Factor) -> sp.Expr:
    """Turn an arrangement into a SymPy expression, with names for the long factors that recur.

    Each sum takes the sign that leaves it fewer minus signs. A named divisor takes the sign that should make it
    positive.
    """
    uses, order = Counter[_Factor](), []

    def visit(x: _Factor) -> None:
        uses[x] += 1
        if uses[x] == 1 and x.terms:
            for base in (base for term in x.terms for base in term.powers):
                visit(base)
            order.append(x)

    visit(top)
    written: dict[_Factor, tuple[int, Any]] = {x: (1, x.atom) for x in uses}
    for x in order:
        constants = [
            t.constant * math.prod(written[base][0] ** abs(k) for base, k in t.powers.items()) for t in x.terms
        ]
        lead = sum(1 if c > 0 else -1 for c in constants) or _on_a_tie(x, constants)
        sign = 1 if x is top or x.stem == "a" or lead > 0 else -1
        body = sp.Add(
            *(
                sp.Mul(sp.Rational(str(c * sign)), *(written[base][1] ** k for base, k in term.powers.items()))
                for c, term in zip(constants, x.terms, strict=True)
            )
        )
        if x.stem == "d" and likely_sign(body) < 0:
            sign, body = -sign, -body
        x.length = sum(map(len, x.terms))
        if x.stem or (uses[x] - 1) * x.length - uses[x] * _NAME > _LINE:
            body, x.length = abbreviation(x.stem or "t", body), _NAME
        written[x] = sign, body
    return written[top][1]


def _on_a_tie(x: _Factor, constants: Sequence[Any]) -> Any:
    """Choose the sign of a sum with as many minuses as pluses: 1 - q and not q - 1, or else a positive leading term."""
    is_complement = [len(term.powers) for term in x.terms] == [0, 1] and constants[0] == -constants[1]
    return constants[0 if is_complement else -1]
