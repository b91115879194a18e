"""The delta method over independent variables or groups of them, in exact arithmetic and to any order.

A statistic is a smooth function f of arguments X_i = x_i + δ_i, where each δ_i is a series in ε = n^(-1/2) and in
independent variables. Taylor's theorem reads E f(X) = E exp(Σ δ_i ∂_i) f(x). So the engine expands the exponential
with a formal *operator* variable for each ∂_i, replaces powers of the random variables by their moments, and only
then looks at f. Odd powers of ε cancel.
"""

import math
from collections.abc import Callable, Iterator, Sequence

import sympy as sp

from asymptotics._algebra.field import Field, Ratio, evaluate
from asymptotics._algebra.moments import Moments
from asymptotics._algebra.polynomials import Polynomial, by_monomial, by_power, used
from asymptotics._algebra.series import Series, SeriesRing
from numeric.errors import NoExpansionError


class DeltaMethod:
    """One expansion through n^-order, with results in ``field``. ``spare`` further powers of ε are kept.

    Examples
    --------
    If X is a chi-square on n degrees of freedom, then E log(X/n) = -1/n - 1/(3n²) + ... Here X/n is 1 + ε z.

    >>> from asymptotics._algebra.moments import chi_square_cumulant, standardised
    >>> field, x = Field(), sp.Symbol("x", positive=True)
    >>> engine = DeltaMethod(field, 2)
    >>> z = engine.variable(standardised(lambda j: engine.ring(chi_square_cumulant(j))))
    >>> taylor = (z.shift(1) * engine.operator()).exp()
    >>> engine.apply(taylor, lambda counts: field(sp.log(x).diff(x, counts[0]).subs(x, 1)))
    [Ratio(0), Ratio(-1), Ratio(-1/3)]
    """

    def __init__(self, field: Field, order: int, variables: int = 24, *, spare: int = 0) -> None:
        self.field = field
        self.ring = SeriesRing(2 * order + spare, variables)
        self._moments: dict[int, Moments] = {}
        self._operators: list[int] = []
        self._groups: list[tuple[list[int], dict[tuple[int, ...], Series]]] = []

    def variable(self, moments: Moments) -> Series:
        """A new random variable, independent of the others."""
        symbol = sp.Dummy()
        self._moments[self.ring.index(symbol)] = moments
        return self.ring(symbol)

    def jointly(self, count: int, generating: Callable[[list[Series]], Series]) -> list[Series]:
        """New random deviations of order ε, which depend on one another but on no others.

        ``generating(t)`` is their cumulant generating function, so that E δ^α is α! times the coefficient of t^α in its
        exponential. Each δ is ε times a variable, whose moments lose terms in that division which no expectation needs.
        """
        indices = [self.ring.index(sp.Dummy()) for _ in range(count)]
        variables = [self.ring(self.ring.meanings[index]) for index in indices]
        moments = {
            powers: part.shift(-sum(powers)) * math.prod(map(math.factorial, powers))
            for powers, part in self._by_monomial(generating(variables).exp(), indices).items()
        }
        self._groups.append((indices, moments))
        return [variable.shift(1) for variable in variables]

    def constant(self, value: Ratio) -> Series:
        """Convert an element of the field to a series, with a variable for each atom and each factor of its divisor."""
        scale, factors = value.denominator.factors()
        top = value.parts[0]
        present = set(used(top))
        images = [
            self.ring(self.field.atoms[i]).terms[0] if i in present else self.ring.zero
            for i in range(top.context().nvars())
        ]
        result = Series(self.ring, [top.compose(*images, ctx=self.ring.context)]) * self.ring(1 / scale)
        for factor, power in factors:
            result *= self.ring(1 / factor.expr) ** power
        return result

    def operator(self) -> Series:
        """A new formal variable that stands for differentiation in one argument."""
        symbol = sp.Dummy()
        self._operators.append(self.ring.index(symbol))
        return self.ring(symbol)

    def limit(self, series: Series) -> Ratio:
        return self._in_field(series.terms[0])

    def expectation(self, series: Series) -> Series:
        """Replace the powers of each random variable by its moments, which may hold variables made before it."""
        for indices, joint in self._groups:
            parts_of = self._by_monomial(series, indices)
            series = sum((part * joint[powers] for powers, part in parts_of.items() if powers in joint), self.ring(0))
        for index, moments in reversed(self._moments.items()):
            parts = [by_power(term, index) for term in series.terms]
            highest = max((max(part, default=0) for part in parts), default=0)
            if highest:
                total = self.ring(0)
                for power, moment in enumerate(moments(highest)):
                    total += Series(self.ring, [part.get(power, self.ring.zero) for part in parts]) * moment
                series = total
        if any(index in self._moments for term in series.terms for index in used(term)):
            raise ValueError("The moments of a variable may depend only on single variables that were made before it.")
        return series

    def _by_monomial(self, series: Series, indices: list[int]) -> dict[tuple[int, ...], Series]:
        parts = [by_monomial(term, indices) for term in series.terms]
        return {
            powers: Series(self.ring, [part.get(powers, self.ring.zero) for part in parts])
            for powers in sorted(set().union(*parts))
        }

    def in_epsilon(self, series: Series, derivative: Callable[[Sequence[int]], Ratio]) -> Iterator[Ratio]:
        """The coefficients of 1, ε, ε², ... in E[series] f; see `apply`."""
        for term in self.expectation(series).terms:
            parts = by_monomial(term, self._operators)
            yield self.field.sum(self._in_field(part) * derivative(counts) for counts, part in parts.items())

    def apply(self, series: Series, derivative: Callable[[Sequence[int]], Ratio]) -> list[Ratio]:
        """The coefficients of 1, 1/n, ... in E[series] f.

        ``derivative(counts)`` is f at the limit, differentiated ``counts[i]`` times by the i-th operator.
        """
        coefficients = []
        for k, total in enumerate(self.in_epsilon(series, derivative)):
            if k % 2 == 0:
                coefficients.append(total)
            elif total:
                raise NoExpansionError(f"The expansion has a term in n^(-{k}/2), so it is no power series in 1/n.")
        return coefficients

    def _in_field(self, polynomial: Polynomial) -> Ratio:
        formal = {*self._moments, *self._operators, *(i for indices, _ in self._groups for i in indices)}
        meanings = [self.field(0 if i in formal else meaning) for i, meaning in enumerate(self.ring.meanings)]
        return evaluate(self.field, polynomial, meanings)
