"""Rational functions of opaque atoms, in lowest terms, with calculus by the chain rule.

SymPy is slow on long expressions and does not cancel them. So work is done on ratios of FLINT polynomials whose
variables stand for SymPy atoms: symbols, ``Phi(...)``, roots, named integrals. SymPy sees only single atoms.
Each atom has one canonical form, so that equal things cancel. A `Field` holds the atoms, and a `Ratio` is an element.
"""

from __future__ import annotations

import functools
import operator
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import sympy as sp

from asymptotics._algebra import symbols
from asymptotics._algebra.held import applied, substituted
from asymptotics._algebra.polynomials import (
    Polynomial,
    by_monomial,
    by_power,
    context,
    factor,
    is_constant,
    moved,
    to_flint,
    to_sympy,
    used,
)
from asymptotics._algebra.special import Phi, logit, phi
from numeric.errors import TooLargeError

MAX_PRODUCT = 2 * 10**8
"""The most pairs of terms that one product may combine."""
_VARIABLES = 16
"""The atoms that a field has room for at first. It grows seldom, since each ratio in use must then be moved."""
_HIGHEST_SPLIT = 8


class Field:
    """The atoms of one computation. Calling the field converts a number or an expression to a `Ratio`.

    The identities that it knows are Φ(x) + Φ(-x) = 1, the laws of exponents, and that two normal densities whose ratio
    is a power of the prior odds are one atom. An identity that it misses leaves a formula longer, never wrong.

    Examples
    --------
    >>> field, x = Field(), sp.Symbol("x", real=True)
    >>> field(Phi(x) + Phi(-x)).expr
    1
    >>> field(x * Phi(-x)).diff(x).expr
    -x*phi(x) + Phi(-x)
    """

    def __init__(self, most_pairs: int = MAX_PRODUCT) -> None:
        self._most_pairs = most_pairs
        self.atoms: list[sp.Expr] = []
        self.context = context(_VARIABLES)
        self._indices: dict[sp.Expr, int] = {}
        self._symbols: dict[sp.Expr, set[sp.Symbol]] = {}
        self._converted: dict[Any, Ratio] = {}
        self._slopes: dict[tuple[sp.Expr, sp.Symbol], Ratio] = {}
        self._roots: dict[sp.Expr, tuple[Ratio, int]] = {}
        self._densities: list[tuple[Ratio, Ratio]] = []
        self.kept: dict[Any, Any] = {}
        """What has been worked out from elements and is asked for again, such as their written forms."""
        self.positive: list[Ratio] = []
        """Irreducible polynomials, such as 1 - ratio, that are known to be positive though SymPy cannot tell."""
        # The first atoms lead every polynomial, and so decide the signs that are printed.
        self.index(symbols.p)
        self.index(symbols.delta)

    def index(self, atom: sp.Expr) -> int:
        """Return the place of an atom among the polynomials' variables, adding it if it is new."""
        if atom not in self._indices:
            self._indices[atom] = len(self.atoms)
            self._symbols[atom] = atom.free_symbols
            self.atoms.append(atom)
            if len(self.atoms) > self.context.nvars():
                self.context = context(self.context.nvars() + 2 * _VARIABLES)
        return self._indices[atom]

    def atom(self, atom: sp.Expr) -> Ratio:
        index = self.index(atom)
        return Ratio(self, self.context.gen(index))

    def symbols_of(self, atom: sp.Expr) -> set[sp.Symbol]:
        return self._symbols[atom]

    def slope(self, atom: sp.Expr, symbol: sp.Symbol) -> Ratio:
        """Return the derivative of an atom in a symbol."""
        if (atom, symbol) not in self._slopes:
            if atom in self._roots:
                base, degree = self._roots[atom]
                slope = self.atom(atom) * base.diff(symbol) / (base * degree)
            elif isinstance(atom, sp.Function) and not isinstance(atom, sp.Abs | sp.sign):
                moving = [(place, arg) for place, arg in enumerate(atom.args, 1) if arg.has(symbol)]
                slope = self.sum(self(atom.fdiff(place)) * self(arg).diff(symbol) for place, arg in moving)
            else:
                slope = self(atom.diff(symbol))
            self._slopes[atom, symbol] = slope
        return self._slopes[atom, symbol]

    def afford(self, a: Polynomial, b: Polynomial) -> None:
        """Raise `TooLargeError` if the product of two polynomials would combine too many pairs of terms."""
        if len(a) * len(b) > self._most_pairs:
            raise TooLargeError

    def times(self, a: Polynomial, b: Polynomial) -> Polynomial:
        self.afford(a, b)
        return a * b

    def raised(self, base: Polynomial, exponent: int) -> Polynomial:
        if len(base) <= 1 or exponent <= 1:
            return base**exponent
        half = self.raised(base, exponent // 2)
        return self.times(self.times(half, half), base ** (exponent % 2))

    def sum(self, terms: Iterable[Any]) -> Ratio:
        """Add in pairs, which keeps long sums from quadratic time."""
        level = [self(term) for term in terms] or [self(0)]
        while len(level) > 1:
            level = [level[i] + level[i + 1] if i + 1 < len(level) else level[i] for i in range(0, len(level), 2)]
        return level[0]

    def __call__(self, value: Any) -> Ratio:
        if isinstance(value, Ratio):
            return value
        if value not in self._converted:
            self._converted[value] = self._convert(sp.S(value))
        return self._converted[value]

    def _convert(self, x: sp.Expr) -> Ratio:
        if x.is_Rational:
            return Ratio(self, self.context.constant(to_flint(x)))
        if x in (sp.oo, -sp.oo, sp.zoo, sp.nan) or isinstance(x, sp.AccumBounds):
            raise ZeroDivisionError
        if x.is_Add:
            return self.sum(x.args)
        if x.is_Mul:
            return product(self, x.args)
        if isinstance(x, sp.exp) or x is sp.E:
            return self.exp(self(x.as_base_exp()[1]))
        if x.is_Pow:
            if x.exp.is_Rational:
                return self.power(self(x.base), x.exp)
            return self.exp(self(x.exp) * sp.log(x.base))
        if isinstance(x, sp.sinh | sp.cosh | sp.tanh):
            return self(x.rewrite(sp.exp))
        if isinstance(x, Phi):
            return self.Phi(self(x.args[0]))
        if isinstance(x, phi):
            return self.density(self(x.args[0]) ** 2)
        if isinstance(x, sp.Function) and not isinstance(x, sp.Heaviside | sp.DiracDelta):
            return self._call(x.func, *map(self, x.args))
        return self.atom(x)

    def _call(self, function: Any, *args: Ratio) -> Ratio:
        plain = tuple(self.reduced(arg).expr for arg in args)
        call = applied(function, *plain)
        return self.atom(call) if call.func is function and call.args == plain else self(call)

    def Phi(self, x: Ratio) -> Ratio:
        """Return Φ(x). It is written in terms of the lower tail, which keeps its digits in floating point."""
        negative = x.factors()[0] < 0 if self.positive else x.looks_negative
        return self._call(Phi, x) if negative or not x else 1 - self._call(Phi, -x)

    def density(self, square: Ratio) -> Ratio:
        """Return φ(x), given x²."""
        square = self.reduced(square)
        if not square:
            return self(1 / sp.sqrt(2 * sp.pi))
        for known, value in self._densities:
            gap = (known - square) / 2
            if not gap or (len(gap) == 1 and _is_whole_logit(gap.expr)):
                return value * self.exp(gap)
        _, factors = square.factors()
        outside = product(self, (factor ** int(power / 2) for factor, power in factors))
        root = self.reduced(outside * self.power(square / outside**2, sp.S.Half))
        self._densities.append((square, self.atom(phi(root.expr))))
        return self._densities[-1][1]

    def exp(self, x: Ratio) -> Ratio:
        """Return exp(x) as a product over the terms of x, so that exp(w) and exp(-2w) are powers of one atom."""
        result = self(1)
        for term in sp.Add.make_args(self.reduced(x).expr) if x else ():
            c, rest = term.as_coeff_Mul()
            if isinstance(rest, sp.log | logit):
                odds = rest.args[0] / (1 - rest.args[0]) if isinstance(rest, logit) else rest.args[0]
                result *= self.power(self(odds), c)
            else:
                times = c.p if abs(c.p) <= _HIGHEST_SPLIT else int(sp.sign(c))
                result *= self.atom(sp.exp(rest * c / times)) ** times
        return result

    def power(self, base: Ratio, exponent: sp.Rational) -> Ratio:
        """Raise ``base`` to a rational power. Factors that are known to be positive get roots of their own."""
        if exponent.is_Integer:
            return base ** int(exponent)
        if not base:
            return base ** int(sp.sign(exponent))
        base = self.reduced(base)
        constant, factors = base.factors()
        positive = [(self(prime), power) for prime, power in sp.factorrat(abs(constant), limit=10**4).items()]
        positive += [(factor, power) for factor, power in factors if factor in self.positive or factor.expr.is_positive]
        rest = base / product(self, (factor**power for factor, power in positive))
        return product(self, (self._root(factor, power * exponent) for factor, power in [*positive, (rest, 1)]))

    def _root(self, base: Ratio, exponent: sp.Rational) -> Ratio:
        whole, remainder = divmod(int(exponent.p), int(exponent.q))
        if not remainder or base == 1:
            return base**whole
        root = base.expr ** sp.Rational(1, exponent.q)
        if not root.is_Mul and not (root.is_Pow and root.base == base.expr):  # SymPy has taken the root
            return self(root) ** int(exponent.p)
        self._roots[root] = (base, exponent.q)
        return base**whole * self.atom(root) ** remainder

    def reduced(self, x: Ratio) -> Ratio:
        """Apply root^degree = base, and clear roots that multiply the whole denominator."""
        for root in reversed(x.atoms):
            if root in self._roots:
                base, degree = self._roots[root]
                atom = self.atom(root)
                extra = atom ** (-min(x.denominator.powers(root)) % degree)
                above, below = (
                    self.sum(c * base ** (k // degree) * atom ** (k % degree) for k, c in part.powers(root).items())
                    for part in (x.numerator * extra, x.denominator * extra)
                )
                x = above / below
        return x


def _is_whole_logit(x: sp.Expr) -> bool:
    c, rest = x.as_coeff_Mul()
    return bool(c.is_Integer) and isinstance(rest, logit)


def _cancelled(a: Polynomial, b: Polynomial) -> tuple[Polynomial, Polynomial]:
    """Divide both polynomials by their greatest common divisor, which is monic."""
    if b.is_one() or (common := a.gcd(b)).is_one():
        return a, b
    return a / common, b / common


class Ratio:
    """An element of a `Field`: two coprime polynomials, the denominator monic."""

    __slots__ = ("_atoms", "_denominator", "_expr", "_numerator", "_text", "field")

    def __init__(self, field: Field, numerator: Polynomial, denominator: Polynomial | None = None) -> None:
        if denominator is None:
            denominator = numerator.context().constant(1)
        elif denominator.is_zero():
            raise ZeroDivisionError
        elif not denominator.is_one():
            common = numerator.gcd(denominator) * denominator.leading_coefficient()
            if not common.is_one():
                numerator, denominator = numerator / common, denominator / common
        self.field, self._numerator, self._denominator = field, numerator, denominator
        self._atoms: tuple[sp.Expr, ...] | None = None
        self._text: tuple[str, str] | None = None
        self._expr: sp.Expr | None = None

    def _of_coprime(self, numerator: Polynomial, monic: Polynomial) -> Ratio:
        ratio = object.__new__(Ratio)
        ratio.field, ratio._numerator, ratio._denominator = self.field, numerator, monic
        ratio._atoms = ratio._text = ratio._expr = None
        return ratio

    @property
    def parts(self) -> tuple[Polynomial, Polynomial]:
        """Numerator and denominator, in the field's present context, which grows as atoms are met."""
        context = self.field.context
        if self._numerator.context() is not context:
            self._numerator, self._denominator = moved(self._numerator, context), moved(self._denominator, context)
        return self._numerator, self._denominator

    @property
    def text(self) -> tuple[str, str]:
        """Numerator and denominator as FLINT writes them. It tells ratios apart, even as the field grows."""
        self._text = self._text or (str(self._numerator), str(self._denominator))
        return self._text

    @property
    def numerator(self) -> Ratio:
        return Ratio(self.field, self.parts[0])

    @property
    def denominator(self) -> Ratio:
        return Ratio(self.field, self.parts[1])

    def __len__(self) -> int:
        """The number of terms; zero only for zero."""
        return len(self._numerator) + len(self._denominator) - 1

    def __repr__(self) -> str:
        return f"Ratio({self.expr})"

    def __eq__(self, other: object) -> bool:
        other = self.field(other)
        return self.parts == other.parts

    def __neg__(self) -> Ratio:
        return self._of_coprime(-self._numerator, self._denominator)

    def __add__(self, other: Any) -> Ratio:
        other = self.field(other)
        (a, b), (c, d) = self.parts, other.parts
        if a.is_zero() or c.is_zero():
            return other if a.is_zero() else self
        if b == d:
            return Ratio(self.field, a + c, b)
        common = b.gcd(d)
        b, d = b / common, d / common
        above, common = _cancelled(self.field.times(a, d) + self.field.times(c, b), common)
        return self._of_coprime(above, b * d * common)  # Only a factor of both denominators can cancel.

    def __sub__(self, other: Any) -> Ratio:
        return self.__add__(-self.field(other))

    def __rsub__(self, other: Any) -> Ratio:
        return (-self).__add__(other)

    def __mul__(self, other: Any) -> Ratio:
        other = self.field(other)
        (a, b), (c, d) = self.parts, other.parts
        if d.is_one() and is_constant(c):  # Many factors are numbers, with which nothing can cancel.
            return other if c.is_zero() else self if c.is_one() else self._of_coprime(a * c, b)
        if b.is_one() and is_constant(a):
            return self if a.is_zero() else self._of_coprime(c * a, d)
        self.field.afford(a, c)
        self.field.afford(b, d)
        (a, d), (c, b) = _cancelled(a, d), _cancelled(c, b)  # That is far quicker before multiplying than after.
        return self._of_coprime(a * c, b * d)

    def __truediv__(self, other: Any) -> Ratio:
        c, d = self.field(other).parts
        if c.is_zero():
            raise ZeroDivisionError
        scale = c.leading_coefficient()
        return self * self._of_coprime(d / scale, c / scale)

    def __rtruediv__(self, other: Any) -> Ratio:
        return self.field(other) / self

    def __pow__(self, exponent: int) -> Ratio:
        if exponent == 1:
            return self
        a, b = self.parts if exponent >= 0 else self.parts[::-1]
        return Ratio(self.field, self.field.raised(a, abs(exponent)), self.field.raised(b, abs(exponent)))

    __radd__ = __add__
    __rmul__ = __mul__

    @property
    def atoms(self) -> list[sp.Expr]:
        if self._atoms is None:
            self._atoms = tuple(self.field.atoms[i] for i in sorted({*used(self._numerator), *used(self._denominator)}))
        return list(self._atoms)

    def atoms_with(self, symbol: sp.Symbol) -> list[sp.Expr]:
        return [atom for atom in self.atoms if symbol in self.field.symbols_of(atom)]

    @property
    def number(self) -> sp.Rational | None:
        """The value, if it is a rational number."""
        a, b = self.parts
        return to_sympy(a.leading_coefficient()) if b.is_one() and is_constant(a) else None

    def monic(self) -> tuple[Any, Ratio, tuple[str, str]]:
        """Return the leading coefficient, the ratio divided by it, and a key that only its multiples share."""
        a, b = self.parts
        scale = a.leading_coefficient()
        monic = self._of_coprime(a / scale, b)
        return scale, monic, monic.text

    @property
    def looks_negative(self) -> bool:
        """Whether the leading coefficient is negative: true of exactly one of x and -x."""
        return bool(self.parts[0].leading_coefficient() < 0)

    @property
    def expr(self) -> sp.Expr:
        """A plain SymPy form: a sum of terms where the denominator is a monomial, a product of factors otherwise."""
        a, b = self.parts
        if len(b) == 1:
            if self._expr is None:
                below = self._sum(b)
                self._expr = sp.Add(*(term / below for term in sp.Add.make_args(self._sum(a))))
            return self._expr
        constant, factors = self.factors()
        return sp.Mul(constant, *(base.expr**power for base, power in factors))

    def _sum(self, polynomial: Polynomial) -> sp.Expr:
        atoms = [(index, self.field.atoms[index]) for index in used(polynomial)]
        return sp.Add(
            *(
                sp.Mul(to_sympy(c), *(atom ** int(powers[index]) for index, atom in atoms if powers[index]))
                for powers, c in polynomial.terms()
            )
        )

    def factors(self) -> tuple[sp.Rational, list[tuple[Ratio, int]]]:
        """Factor into a constant and powers of irreducible polynomials.

        Those of the denominator have negative powers.
        """
        (above, top), (below, bottom) = map(factor, self.parts)
        factors = [(Ratio(self.field, f), int(k)) for f, k in top] + [
            (Ratio(self.field, f), -int(k)) for f, k in bottom
        ]
        constant = to_sympy(above / below)
        for place, (base, power) in enumerate(factors):
            if self.field.positive and -base in self.field.positive:
                factors[place], constant = (-base, power), constant * sp.S.NegativeOne**power
        return constant, factors

    def collect(self, atoms: Sequence[sp.Expr]) -> dict[tuple[int, ...], Ratio]:
        """Write the ratio as a polynomial in ``atoms``, and return its coefficients by their tuples of exponents.

        Only the numerator is collected. Each coefficient keeps the whole denominator.
        """
        indices = [self.field.index(atom) for atom in atoms]
        a, b = self.parts
        return {powers: Ratio(self.field, part, b) for powers, part in by_monomial(a, indices).items()}

    def powers(self, atom: sp.Expr) -> dict[int, Ratio]:
        """Return the coefficients of the powers of one atom, by exponent, as `collect` does for several."""
        return {power: part for (power,), part in self.collect([atom]).items()}

    def diff(self, symbol: sp.Symbol) -> Ratio:
        field = self.field
        slopes = [(field.index(atom), field.slope(atom, symbol)) for atom in self.atoms_with(symbol)]

        def of(polynomial: Ratio) -> Ratio:
            return field.sum(Ratio(field, polynomial.parts[0].derivative(index)) * slope for index, slope in slopes)

        if self._denominator.is_one():
            return of(self)
        below = self.denominator
        return (of(self.numerator) - self * of(below)) / below

    def subs(self, values: Mapping[sp.Symbol, Any]) -> Ratio:
        """Put values for symbols, inside atoms too. Raises ZeroDivisionError at a singular point."""
        field = self.field
        inside = {s: v.expr if isinstance(v, Ratio) else sp.S(v) for s, v in values.items()}
        changed = [atom for atom in self.atoms if not field.symbols_of(atom).isdisjoint(values)]
        return self.replace({atom: values[atom] if atom in values else substituted(atom, inside) for atom in changed})

    def replace(self, values: Mapping[sp.Expr, Any]) -> Ratio:
        """Put values for whole atoms, all at once."""
        field = self.field
        given = {field.index(atom): field(value) for atom, value in values.items()}
        numbers = {index: to_flint(number) for index, x in given.items() if (number := x.number) is not None}
        indices, new = [i for i in given if i not in numbers], [x for i, x in given.items() if i not in numbers]

        def of(polynomial: Polynomial) -> Ratio:
            return field.sum(
                product(field, [Ratio(field, part), *(x**k for x, k in zip(new, powers, strict=True) if k)])
                for powers, part in by_monomial(polynomial.subs(numbers), indices).items()
            )

        a, b = self.parts
        return of(a) / of(b) if given else self


def evaluate(field: Field, polynomial: Polynomial, values: Sequence[Ratio]) -> Ratio:
    """Evaluate a polynomial of any context at ``values``. Variables beyond the last value must not occur in it."""
    for index in used(polynomial):
        if not values[index].parts[1].is_one():
            parts = by_power(polynomial, index)
            return field.sum(evaluate(field, part, values) * values[index] ** k for k, part in parts.items())
    padding = [field.context.constant(0)] * (polynomial.context().nvars() - len(values))
    return Ratio(field, polynomial.compose(*(value.parts[0] for value in values), *padding, ctx=field.context))


def product(field: Field, factors: Iterable[Any]) -> Ratio:
    return functools.reduce(operator.mul, [field(one) for one in factors] or [field(1)])
