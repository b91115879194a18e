"""A sample with covariates, as the engine's one stratum.

Each row of a fixed design is a stratum of its own, so the joint cumulant of sample means is the mean over the rows of
the cumulant given the row. That is derived once, with the covariates as symbols, and its mean is a named quantity. A
drawn covariate is part of the observation: each moment is averaged over its law before cumulants are formed.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Protocol

import sympy as sp
from sympy.utilities.iterables import multiset_partitions

from asymptotics._algebra.design import Design, RowMean, Rows
from asymptotics._algebra.field import Ratio, product
from asymptotics._algebra.named import Integral, Named, calls, definitions, within
from asymptotics._algebra.tidy import tidy
from asymptotics._engines.sample_space import Monomial, Stratum
from asymptotics._families.likelihood import drawn
from asymptotics._families.likelihood.density import Fit
from asymptotics._families.likelihood.expectations.logs import with_powers
from asymptotics._families.means.laws import Law
from numeric.errors import UnsupportedError

_Symbols = tuple[sp.Symbol, ...]
_table: Any = functools.lru_cache(maxsize=8)(lambda covariates: Rows(covariates.rows))


class _Given(Protocol):
    """What is read of a `Sample`, which gives the moments of one observation given its covariates."""

    fit: Fit
    share: Ratio

    def split(self, function: Ratio) -> dict[Monomial, Ratio]: ...
    def moment(self, monomial: Monomial) -> Ratio: ...


class Regression(Stratum):
    """The moments of a sample with covariates, from those of one observation ``given`` its covariates.

    A feature is a function of the covariates times one of the features of ``given``, or times none.
    """

    gives_cumulants = True

    def __init__(self, given: _Given) -> None:
        self._given, self._density, self.field = given, given.fit.density, given.share.field
        super().__init__(given.share, ())
        self._covariates = self._density.covariates
        self._pairs: list[tuple[Ratio, Monomial]] = []
        self._in_row: Any = functools.cache(self._moment_in_row)
        self._written: dict[tuple[str, str], tuple[Ratio, sp.Expr]] = {}
        atoms = (atom for equation in given.fit.equations for atom in self.field(equation).atoms)
        fixed = self._covariates.fixed
        columns = {atom for atom in atoms if atom.free_symbols and atom.free_symbols <= set(fixed)}
        self._factors = tuple(sorted(columns, key=lambda x: (min(map(fixed.index, x.free_symbols)), str(x))))

    def split(self, function: Ratio) -> dict[Monomial, Ratio]:
        for features, constant in self._given.split(function).items():
            free, varying = self._separated(constant, self._covariates.symbols)
            if varying == 1 and not features:
                return {(): free}
            if (varying, features) not in self._pairs:
                self._pairs.append((varying, features))
            return {(self._pairs.index((varying, features)),): free}
        return {}

    def expect(self, powers: Mapping[sp.Expr, int]) -> Ratio:
        raise NotImplementedError("A regression gives cumulants of numbered features.")

    def moment(self, monomial: Monomial) -> Ratio:
        """The mean over the rows of the features' joint cumulant."""
        if monomial not in self._moments:
            self._moments[monomial] = self._over_rows(self._cumulant(monomial)) if monomial else self.field(1)
        return self._moments[monomial]

    def _cumulant(self, monomial: Monomial) -> Ratio:
        """The features' joint cumulant given the row.

        One that is constant within a row has no cumulant but its mean.
        """
        laws = self._covariates.laws
        pairs = [self._pairs[i] for i in monomial]
        if len(pairs) > 1 and any(not own and not self._varying(factor, laws) for factor, own in pairs):
            return self.field(0)
        terms = []
        for blocks in multiset_partitions(len(monomial)):
            weight = (-1) ** (len(blocks) - 1) * math.factorial(len(blocks) - 1)
            moments = (self._in_row(tuple(monomial[i] for i in block)) for block in blocks)
            terms.append(product(self.field, [weight, *moments]))
        return self.field.reduced(self.field.sum(terms))

    def _moment_in_row(self, monomial: Monomial) -> Ratio:
        factors, features = zip(*(self._pairs[i] for i in monomial), strict=True)
        value = product(self.field, [self._given.moment(tuple(sorted(sum(features, ())))), *factors])
        for z, law in sorted(self._covariates.laws.items(), key=lambda pair: pair[1].name == "bernoulli"):
            value = self._over_law(self.field.reduced(value), z, law)
        return value

    def _varying(self, x: Ratio, symbols: Iterable[sp.Symbol]) -> list[sp.Expr]:
        return [atom for atom in x.atoms if not self.field.symbols_of(atom).isdisjoint(symbols)]

    def _separated(self, x: Ratio, symbols: _Symbols) -> tuple[Ratio, Ratio]:
        """x as a factor that is free of the symbols, and the rest."""
        constant, factors = x.factors()
        free = product(self.field, [constant, *(f**k for f, k in factors if not self._varying(f, symbols))])
        return free, x / free

    def _settled(self, x: Ratio, symbols: _Symbols) -> Ratio | None:
        """The mean of x over the symbols where that takes no work, and otherwise None.

        Either x is free of them, or it holds the stand-in for a divergent moment, which is passed on.
        """
        divergent = [atom for atom in x.atoms if isinstance(atom, sp.Dummy)]
        return self.field(divergent[0]) if divergent else None if self._varying(x, symbols) else x

    def _terms(self, x: Ratio, symbols: _Symbols) -> list[tuple[Ratio, Ratio]] | None:
        """x as a sum of (coefficient, product), or None.

        Each product is made of exponentials and of functions of the symbols alone.
        """
        atoms = self._varying(x, symbols)
        free, below = self._separated(x.denominator, symbols)
        is_plain = (
            atom.free_symbols <= set(symbols) or (isinstance(atom, sp.exp) and not atom.exp.has(sp.exp, Named))
            for atom in atoms
        )
        if len(below) > 1 or not all(is_plain):
            return None
        return [
            (
                c / free,
                product(self.field, (self.field.atom(y) ** k for y, k in zip(atoms, powers, strict=True))) / below,
            )
            for powers, c in x.numerator.collect(atoms).items()
        ]

    def _over_rows(self, x: Ratio) -> Ratio:
        fixed = self._covariates.fixed
        if (value := self._settled(x, fixed)) is not None:
            return value
        design = Design.of(fixed, _table(self._covariates))

        def named(body: sp.Expr, powers: tuple[int, ...], parameters: _Symbols) -> sp.Expr:
            stem = "M" if body == 1 else "W"
            mean = RowMean(
                stem=stem, parameters=parameters, body=body, law=design, factors=self._factors, powers=powers
            )
            return mean(*parameters)

        terms = self._terms(x, fixed) or [(self.field(1), x)]
        return self.field.sum(c * self._named(term, fixed, self._factors, named) for c, term in terms)

    def _over_law(self, x: Ratio, z: sp.Symbol, law: Law) -> Ratio:
        if (value := self._settled(x, (z,))) is not None:
            return value
        if law.name == "bernoulli":
            chance = self.field(law.arguments[0])
            return x.subs({z: 1}) * chance + x.subs({z: 0}) * (1 - chance)
        if any(isinstance(found, Integral) for found in definitions(f for f in calls(x.atoms) if f.has(z))):
            raise UnsupportedError(
                f"Given {z}, a moment is an integral with no closed form, and its mean over the law of {z} would be a "
                f"double one; give {z} as a fixed design, such as quantiles of that law."
            )
        while short := [atom for atom in x.atoms_with(z) if any(f.has(z) for f in calls([atom]))]:
            x = x.replace(
                {atom: atom.xreplace({f: f.spelled_out() for f in calls([atom]) if f.has(z)}) for atom in short}
            )
        measure = drawn.measure(law, z)

        def named(body: sp.Expr, powers: tuple[int, ...], parameters: _Symbols) -> sp.Expr:
            own = tuple(s for s in self._density.parameters if s in parameters or sp.Tuple(*law.arguments).has(s))
            return Integral(stem="J", index=powers[0], parameters=own, body=body, law=measure, factor=z)(*own)

        def mean(term: Ratio) -> Ratio:
            closed = drawn.closed_mean(law, sp.powsimp(term.expr), z) if terms and term != 1 else None
            return self._named(term, (z,), (z,), named) if closed is None else self.field(closed)

        terms = self._terms(x, (z,))
        return self.field.sum(c * mean(term) for c, term in terms or [(self.field(1), x)])

    def _named(
        self,
        x: Ratio,
        symbols: _Symbols,
        factors: tuple[sp.Expr, ...],
        named: Callable[[sp.Expr, tuple[int, ...], _Symbols], sp.Expr],
    ) -> Ratio:
        """The mean of x over the symbols, as a constant times a member of a family: powers of factors times a body."""
        free, rest = self._separated(x, symbols)
        if rest == 1:
            return free
        powers = tuple(min(rest.numerator.powers(factor)) for factor in factors)
        rest /= product(self.field, (self.field.atom(f) ** k for f, k in zip(factors, powers, strict=True)))
        if rest.text not in self._written:
            self._written[rest.text] = self._body(rest, symbols)
        constant, body = self._written[rest.text]
        held = within([body], sp.Symbol)
        parameters = tuple(s for s in self._density.parameters if s in held and s not in symbols)
        return free * constant * self.field(named(body, powers, parameters))

    def _body(self, x: Ratio, symbols: _Symbols) -> tuple[Ratio, sp.Expr]:
        """x as a constant times a formula, in which exp(bz) has its factor exp(a) again. Alone it might overflow."""
        scales: dict[sp.Expr, Ratio] = {}
        for call in sp.ordered(sp.Tuple(*self._given.fit.equations).atoms(sp.exp)):
            growth = self.field(call)
            if moving := [y for y in self._varying(growth, symbols) if y in x.atoms and isinstance(y, sp.exp)]:
                still = self._separated(growth, (self._density.variable, *self._covariates.symbols))[0]
                scales.setdefault(moving[0], still ** (_power(x, moving[0]) // (_power(growth, moving[0]) or 1)))
        scale = product(self.field, scales.values())
        number, body = _joined(with_powers(tidy(x * scale))).as_coeff_Mul()
        return self.field(number) / scale, body


def _power(x: Ratio, atom: sp.Expr) -> int:
    """The power of an atom that is a factor of x."""
    return min(x.numerator.powers(atom)) - min(x.denominator.powers(atom))


def _joined(x: sp.Expr) -> sp.Expr:
    """x with exp(a)·exp(bz) as exp(a + bz), outside the arguments of named quantities."""
    if isinstance(x, Named) or not x.args:
        return x
    args = list(map(_joined, x.args))
    growths, others = sp.sift(args, lambda arg: isinstance(arg, sp.exp), binary=True)
    if x.is_Mul and len(growths) > 1:
        return sp.Mul(sp.exp(sp.factor_terms(sp.Add(*(growth.exp for growth in growths)))), *others)
    return x.func(*args)
