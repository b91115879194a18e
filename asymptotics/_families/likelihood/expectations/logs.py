"""A field that also knows the laws of logarithms, and the recurrences of the gamma function."""

import functools
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import flint
import sympy as sp

from asymptotics._algebra.field import Field, Ratio, product
from asymptotics._algebra.polynomials import to_sympy
from asymptotics._algebra.special import Phi, phi
from asymptotics._algebra.tagged import sign_of
from asymptotics._algebra.tidy import tidy

Powers = frozenset[tuple[sp.Expr, int]]
"""A product of whole powers, which may be negative."""

ONE: Powers = frozenset()
_SHORT_SHIFT, _LONGEST_SHIFT = 2, 24


class LogField(Field):
    """A field of expressions that splits logarithms of products, and shifts gamma functions by whole steps.

    ``ranges`` has open intervals for symbols. A logarithm is split only over factors whose sign they settle.
    """

    def __init__(self, ranges: Mapping[sp.Symbol, tuple[sp.Expr, sp.Expr]]) -> None:
        super().__init__()
        self._sign: Any = functools.cache(lambda x: 1 if isinstance(x, sp.exp) else sign_of(x, ranges))
        self._kept: list[Ratio] = []
        for symbol in ranges:
            self.index(symbol)

    def keep_arguments_of(self, log_density: sp.Expr, finite: sp.Symbol | None) -> None:
        """Leave ψ(a + 10) whole where the density holds Γ(a + 10): its ten steps would swell every formula.

        So would (1 - a)^10, if it were taken out of (1 - a)^(10 - x) where x is the variable of a ``finite`` sum.
        """
        for power in log_density.atoms(sp.Pow):
            if power.base.is_Add and finite in power.exp.free_symbols and _is_far(power.exp):
                self._converted[power] = self.atom(power)
        whole = log_density.rewrite(sp.factorial, sp.binomial, sp.beta, sp.RisingFactorial, sp.gamma, piecewise=False)
        arguments = (call.args[0] for call in whole.atoms(sp.gamma, sp.loggamma))
        self._kept += [self(x) for x in arguments if x.free_symbols and _is_far(x)]

    def spell_out_cancelling(self, log_density: sp.Expr) -> None:
        """Write φ(u) as an exponential where the density holds φ(0) - φ(u), so that expm1 can keep its digits."""
        spelled = {call: sp.exp(-(call.args[0] ** 2) / 2) / sp.sqrt(2 * sp.pi) for call in log_density.atoms(phi)}
        at_zero = dict.fromkeys(spelled, 1 / sp.sqrt(2 * sp.pi))
        if any(x.has(phi) and x.xreplace(at_zero) == 0 for x in log_density.atoms(sp.Add)):
            self._converted |= {call: self(value) for call, value in spelled.items()}

    def sign(self, x: Ratio) -> int:
        """1 or -1 where that holds over all the ranges, and otherwise 0."""
        constant, factors = x.factors()
        return int(sp.sign(constant) * sp.prod(self._sign(factor.expr) ** abs(k) for factor, k in factors))

    def _convert(self, x: sp.Expr) -> Ratio:
        if isinstance(x, sp.log):
            return self.log(self(x.args[0]))
        if isinstance(x, sp.Abs) and (sign := self.sign(self(x.args[0]))):
            return self(x.args[0]) * sign
        if isinstance(x, sp.tanh) and not self._is_a_logarithm(x.args[0]):  # Its exponentials may overflow.
            return self._call(sp.tanh, self(x.args[0]))
        if isinstance(x, sp.gamma | sp.polygamma):
            return self._shifted(x)
        return super()._convert(x)

    def _is_a_logarithm(self, x: sp.Expr) -> bool:
        return isinstance(self(x).expr.as_coeff_Mul()[1], sp.log)

    def Phi(self, x: Ratio) -> Ratio:
        """Φ(x) as it was written: x takes either sign, so its reflection would cancel in one tail."""
        return self._call(Phi, x)

    def log(self, x: Ratio) -> Ratio:
        rest = self.reduced(x)
        constant, factors = rest.factors()
        if not constant:
            raise ZeroDivisionError
        known = [(self(prime), k) for prime, k in sp.factorrat(abs(constant), limit=10**4).items()]
        for factor, k in factors:
            if sign := 1 if isinstance(factor.expr, sp.gamma) else self._sign(factor.expr):
                known.append((factor * sign, k))
        rest /= product(self, (factor**k for factor, k in known))
        return self.sum(self._plain_log(factor) * k for factor, k in [*known, (rest, 1)])

    def _plain_log(self, x: Ratio) -> Ratio:
        inner = x.expr
        if isinstance(inner, sp.exp) or inner is sp.E:
            return self(inner.as_base_exp()[1])
        if isinstance(inner, phi):
            return self(-(inner.args[0] ** 2 + sp.log(2 * sp.pi)) / 2)
        if isinstance(inner, sp.gamma):
            return self(sp.loggamma(inner.args[0]))
        if inner.is_Pow and not inner.exp.is_Integer:
            return self(inner.exp) * self.log(self(inner.base))
        return self(0) if x == 1 else self.atom(sp.log(inner, evaluate=False))

    def _shifted(self, call: sp.Expr) -> Ratio:
        """Γ or a polygamma function, moved by whole steps to the least argument that is surely positive."""
        order, argument = call.args[:-1], self.reduced(self(call.args[-1]))
        whole = int(sp.floor(argument.expr.as_coeff_Add()[0]))
        steps = next((j for j in range(whole, whole - 3, -1) if self.sign(argument - j) > 0), 0)
        if not steps or abs(steps) > _LONGEST_SHIFT or argument in self._kept:
            return self._call(call.func, *map(self, order), argument)
        base, way = argument - steps, 1 if steps > 0 else -1
        between = [base + j for j in range(min(steps, 0), max(steps, 0))]
        value = self(call.func(*order, base.expr))
        if not order:
            return value * product(self, between) ** way
        k = int(order[0])
        return value + self.sum(y ** (-k - 1) * (way * (-1) ** k * math.factorial(k)) for y in between)


def power_of(base: sp.Expr, k: int = 1) -> Powers:
    return frozenset([(base, k)])


def _is_far(x: sp.Expr) -> bool:
    return bool(abs(x.as_coeff_Add()[0]) > _SHORT_SHIFT)


def monomials(x: Ratio, variable: sp.Symbol) -> dict[Powers, Ratio]:
    """The coefficients, free of ``variable``, of products of its atoms and of the denominator's factors."""
    constant, factors = x.denominator.factors()
    below, free = sp.sift(factors, lambda pair: bool(pair[0].atoms_with(variable)), binary=True)
    x = x.numerator / product(x.field, [constant, *(factor**k for factor, k in free)])
    atoms, divisors = x.atoms_with(variable), dict[sp.Expr, int]()
    for factor, k in below:  # Two factors may read alike, as 1 + exp(t) and 1 + exp(t/2)² do.
        divisors[factor.expr] = divisors.get(factor.expr, 0) - k
    found: dict[Powers, Ratio] = {}
    for powers, part in x.collect(atoms).items():
        merged = divisors | {atom: k + divisors.get(atom, 0) for atom, k in zip(atoms, powers, strict=True)}
        found[frozenset((base, int(k)) for base, k in merged.items() if k)] = part
    return found


def dot(field: Field, terms: Iterable[Sequence[Ratio]]) -> Ratio:
    """A sum of products, put in lowest terms only once. That is several times faster where denominators are short."""
    listed, one = list(terms), field(1).parts[0]
    parts = [[math.prod((x.parts[side] for x in term), start=one) for side in (0, 1)] for term in listed]
    below = functools.reduce(lambda a, b: a * (b / a.gcd(b)), (own for _, own in parts), one)
    return Ratio(field, sum((above * (below / own) for above, own in parts), 0 * one), below)


def separated(x: Ratio, variable: sp.Symbol) -> tuple[Ratio, Ratio]:
    """x as a factor that is free of ``variable``, and the rest."""
    constant, factors = x.factors()
    free = product(x.field, [constant, *(factor**k for factor, k in factors if not factor.atoms_with(variable))])
    return free, x / free if x else x.field(1)


def termwise(x: Ratio, variable: sp.Symbol) -> sp.Expr:
    """x with each coefficient of the atoms that its denominator lacks in lowest terms, so that less cancels."""
    below = x.denominator.atoms_with(variable)
    atoms = [atom for atom in x.atoms_with(variable) if atom not in (below or [variable])]
    terms = sp.Add(*(sp.Mul(tidy(c), *map(sp.Pow, atoms, powers)) for powers, c in x.collect(atoms).items()))
    return with_powers(terms if below else min(terms, tidy(x), key=sp.count_ops))


def value_of(x: Ratio, atoms: Mapping[sp.Expr, float]) -> float:
    """x at finite values of its atoms, with no rounding on the way. NaN at a pole."""
    above, below = x.parts
    exact = [flint.fmpq(*atoms.get(atom, 0.0).as_integer_ratio()) for atom in x.field.atoms]
    exact += [flint.fmpq(0)] * (above.context().nvars() - len(exact))
    return float(to_sympy(above(*exact) / divisor)) if (divisor := below(*exact)) else math.nan


def with_powers(expression: sp.Expr) -> sp.Expr:
    """Write exp(k log s) as s^k."""

    def power(call: sp.Expr) -> sp.Expr:
        logs = [factor for factor in sp.Mul.make_args(call.exp) if isinstance(factor, sp.log)]
        return logs[0].args[0] ** (call.exp / logs[0]) if len(logs) == 1 else call

    return expression.replace(lambda node: isinstance(node, sp.exp), power)
