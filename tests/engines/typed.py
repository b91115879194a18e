"""The second order of the two-point (von Mises) expansion, contracted by hand, as a witness of the generated one.

With subscripts for derivatives of T(F + α(δx - F) + β(δy - F)) in α and β, and x and y independent,

    E T(Fn) = T(F) + E[Txx]/(2n) + (E[Txxx]/6 + E[Txxyy]/8)/n² + O(n⁻³).

Take the equations in the form of `Jets`. Write A, B and F for their mean second, third and fourth derivatives, and
ξ, Z, H and G for one point's deviation in the equations and in their first three derivatives. With η = ξ(y) and
N = Z + A(ξ, ·), differentiating the equations gives

    θx   = ξ
    θxy  = N(x) η + Z(y) ξ
    θxxy = B(ξ, ξ, η) + A(θxx, η) + 2 N(x) θxy + 2 H(x)(ξ, η) + H(y)(ξ, ξ) + Z(y) θxx

and so on. Every expectation then falls into one-point moments, which are contracted below. A sum over an index runs
over the scalar unknowns, over the transverse directions already in use, and over one fresh direction that stands for
all the others. That keeps the dimension a symbol.
"""

import functools
from collections.abc import Callable, Iterator
from typing import Any

from asymptotics._algebra.field import Ratio
from asymptotics._algebra.graph import Graph, Value
from asymptotics._engines.equations import TARGET as T
from asymptotics._engines.equations import Equations, Jets, Statistic, is_even
from asymptotics._engines.sample_space import PointFunction


class TwoPoint:
    """The expansion of the sample mean of ``sampled`` plus the population mean of ``fixed``, at the estimate."""

    def __init__(self, graph: Graph, equations: Equations, sampled: Ratio, fixed: Ratio) -> None:
        self._graph, self._equations = graph, equations
        self._jets = Jets(graph, equations, [Statistic(sampled, fixed)])
        self._space = self._jets.space
        self._directions = None if equations.dimension is None else graph.leaf(equations.dimension)
        self._mean: Any = functools.cache(self._jets.mean)
        self._noise: Any = functools.cache(self._jets.noise)
        self._pair: Any = functools.cache(self._paired)
        self.N: Any = functools.cache(self._linearised)
        self.b: Any = functools.cache(self._drifted)

    def mean(self, order: int) -> list[Value]:
        """The coefficients of the statistic's mean, through ``order``."""
        terms = [lambda: self._graph.leaf(self._jets.limit(0)), lambda: self.b(T) / 2, self._second_order]
        return [term() for term in terms[: order + 1]]

    def _paired(self, f, centred, only):
        places = range(len(self._space.strata)) if only is None else [only]
        return self._graph.sum(self._space.moment(place, (), f, centred) for place in places).sealed()

    def A(self, row: int, *lower: int) -> Value:
        """A, B or F, by the number of lower indices."""
        value: Value = self._mean(row, tuple(sorted(lower)))
        return value

    def Z(self, row: int, *lower: int) -> PointFunction:
        """ξ, Z, H or G, by the number of lower indices."""
        function: PointFunction = self._noise(row, tuple(sorted(lower)))
        return function

    def E(self, f: PointFunction, centred: PointFunction, only: int | None = None) -> Value:
        value: Value = self._pair(f, centred, only)
        return value

    def C(self, r: int, s: int) -> Value:
        return self.E(self.Z(max(r, s)), self.Z(min(r, s)))

    def _indices(self, scope: tuple[int, ...]) -> Iterator[tuple[int, Value]]:
        """Each value of a summed index, with the number of indices that it stands for."""
        one = self._graph.constant(1)
        yield from ((index, one) for index in range(len(self._equations.unknowns)))
        if self._directions is not None:
            used = sorted({index for index in scope if index < 0})
            yield from ((index, one) for index in used)
            fresh = next(index for index in range(-1, -len(used) - 2, -1) if index not in used)
            yield fresh, self._directions + self._graph.constant(-len(used))

    def sum(self, term: Callable[[int], Value], *scope: int) -> Value:
        """Σ_i term(i). ``scope`` has the indices that are bound outside."""
        return self._graph.sum(term(i) * count for i, count in self._indices(scope)).sealed()

    def sum2(self, term: Callable[[int, int], Value], *scope: int) -> Value:
        return self.sum(lambda i: self.sum(lambda j: term(i, j), i, *scope), *scope)

    def trace(self, term: Callable[[int, int], Value], *scope: int) -> Value:
        """Σ_ij C^ij term(i, j)."""
        return self.sum2(lambda i, j: c * term(i, j) if (c := self.C(i, j)) else c, *scope)

    def combine(self, start: PointFunction, weight: Callable[[int], Value], *scope: int) -> PointFunction:
        """start + Σ_t weight(t) ξ^t. The scope must hold the indices of whatever the result is paired with."""
        terms = [(weight(t) * count, self.Z(t)) for t, count in self._indices(scope)]
        return self._space.combined([(self._graph.constant(1), start), *terms])

    def E3(self, *centred: PointFunction) -> Value:
        return self._graph.sum(self._space.moment(place, (), *centred) for place in range(len(self._space.strata)))

    def _linearised(self, r: int, s: int) -> PointFunction:
        return self.combine(self.Z(r, s), lambda t: self.A(r, s, t), r, s)

    def _bias(self, r: int, only: int | None = None) -> Value:
        """E θxx, or one stratum's part of it."""
        return self.sum(lambda s: self.E(self.N(r, s), self.Z(s), only) + self.E(self.Z(r, s), self.Z(s), only), r)

    def _drifted(self, r: int) -> Value:
        """A deterministic shift of the equations by 1/n acts at every order like a part of E θxx/2."""
        if r < 0:
            return self._graph.constant(0)
        drift = self._jets.weights(r).get(self._equations.drift) if self._equations.drift is not None else None
        return (self._bias(r) + 2 * drift).sealed() if drift else self._bias(r)

    def _second_order(self) -> Value:
        total = self._one_point() / 6 + self._two_points() / 8
        for place, stratum in enumerate(self._equations.strata):
            if stratum.missing:  # 1/(m - 1) = 1/m + 1/m² + ...
                total += self._bias(T, place) * self._graph.leaf(stratum.missing / stratum.share) / 2
        return total

    def _one_point(self) -> Value:
        """E Txxx = E[B(ξ, ξ, ξ) + 3 H(ξ, ξ) + 3 N θxx], where θxx = (N + Z) ξ."""
        Z, N, E3 = self.Z, self.N, self.E3

        def cubic(r: int, s: int) -> Value:
            return E3(self.combine(Z(T, r, s), lambda t: self.A(T, r, s, t) / 3, r, s), Z(s), Z(r))

        def nested(r: int, s: int) -> Value:
            return E3(N(r, s), Z(s), N(T, r)) + E3(Z(r, s), Z(s), N(T, r))

        return 3 * (self.sum2(cubic) + self.sum2(nested))

    def _two_points(self) -> Value:
        """E Txxyy, with its two symmetric halves taken together."""
        A, Z, N, E, b = self.A, self.Z, self.N, self.E, self.b
        total, total2, trace = self.sum, self.sum2, self.trace

        def crossed(r: int, s: int, t: int) -> Value:
            """E[θxy^r ξ^s η^t]."""
            return total(lambda u: E(N(r, u), Z(s)) * self.C(u, t) + E(Z(r, u), Z(t)) * self.C(u, s), r, s, t)

        def squared(r: int, s: int) -> Value:
            """E[θxy^r θxy^s]."""
            direct = trace(lambda u, v: E(N(r, u), N(s, v)) + E(Z(r, u), Z(s, v)), r, s)
            return direct + 2 * total2(lambda u, v: E(N(r, u), Z(v)) * E(Z(s, v), Z(u)), r, s)

        def along(r: int, t: int) -> Value:
            """The coefficient of η^t in the mean of θxxy^r over x."""
            smooth = trace(lambda u, v: A(r, t, u, v), r, t) + total(lambda u: A(r, t, u) * b(u), r, t)
            return smooth + 2 * total(lambda s: E(N(r, s), N(s, t)) + E(Z(r, s, t), Z(s)), r, t)

        def third(r: int) -> Value:
            """E[N_r(y) θxxy^r], for the statistic's row of N."""
            g = N(T, r)
            found = total(lambda t: c * along(r, t) if (c := E(g, Z(t))) else c, r)
            found += 2 * total2(lambda s, u: c * E(Z(s, u), g) if (c := E(N(r, s), Z(u))) else c, r)
            return found + trace(lambda u, v: E(Z(r, u, v), g), r) + total(lambda u: E(Z(r, u), g) * b(u), r)

        def curved(r: int, t: int) -> Value:
            """E[H_rt(x) θxy^r η^t], for the statistic's row of H."""
            h = Z(T, r, t)
            return total(lambda u: E(h, N(r, u)) * self.C(u, t) + E(Z(r, u), Z(t)) * E(h, Z(u)), r, t)

        def skewed(r: int, s: int, t: int) -> Value:
            c = A(T, r, s, t) if is_even((r, s, t)) else self._graph.constant(0)
            return c * crossed(r, s, t) if c else c

        return self._graph.sum(
            [
                trace(lambda r, s: trace(lambda t, u: A(T, r, s, t, u), r, s)),
                2 * trace(lambda r, s: total(lambda t: A(T, r, s, t) * b(t), r, s)),
                4 * total2(lambda r, s: total(lambda t: skewed(r, s, t), r, s)),
                total2(lambda r, s: c * (b(r) * b(s) + 2 * squared(r, s)) if (c := A(T, r, s)) else c),
                4 * total(third),
                4 * trace(lambda r, s: total(lambda t: E(Z(T, r, s, t), Z(t)), r, s)),
                4 * total2(lambda r, s: E(Z(T, r, s), Z(r)) * b(s)),
                8 * total2(curved),
            ]
        )
