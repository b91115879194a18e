"""Whether a moment converges at a point, judged by how its integrand behaves far out in each tail.

Write the observation in t, with x of order e^t at an infinite end and e^-t from a finite one. A moment converges if the
logarithm of its integrand in t falls between two far values. The rise of a product is the sum of its factors' rises.
"""

import functools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import sympy as sp

from asymptotics._codegen import compiled
from asymptotics._families.likelihood.density import Density
from asymptotics._families.likelihood.expectations.logs import ONE, Powers
from numeric.precision import mp

Point = Mapping[sp.Symbol, sp.Rational]

_STATIONS = (1, 2, 3, 4, 6, 8, 12, 16, 32, 64, 128)
_FURTHER = (256, 512, 1024)
_STEEP = 700
_SLIGHT = -30
_TIE = 0.3
"""Two rises tie if they differ by less than this, which is less than the rise of a logarithm."""
_SLOW = 5
"""A bound on the rise, between the last two stations, of any power of a logarithm that a moment holds."""


class Tails:
    """The tails of a density at one value of its parameters. ``is_real`` is false if it is no density there."""

    def __init__(self, density: Density, log_density: sp.Expr, point: Point, *, far: bool = False) -> None:
        self.point, self.is_real = point, True
        self._log_density, self._stations = log_density, _STATIONS + _FURTHER * far
        self._density, self._at = density, [point[symbol] for symbol in density.parameters]
        self._far: list[tuple[Any, Any, float]] = []
        self.rises: Any = functools.cache(self._rises)
        self._of_product: Any = functools.cache(self._rises_of_product)
        self._of_sum: Any = functools.cache(self._highest_rises)
        self._value: Any = functools.cache(self._evaluated)
        with mp.workdps(70 + self._stations[-1] // 2):
            ends = [_number(end.xreplace(point)) for end in (density.lower, density.upper)]
            try:
                for end, other, way in ((*ends, -1), (*ends[::-1], 1)):
                    self._follow(end, other, way)
            except (ZeroDivisionError, ValueError):
                self.is_real = False

    def _evaluated(self, node: sp.Expr, x: Any, digits: int) -> Any:
        """A function of the observation. Many share their parts, and each part is found once."""
        if node.is_Add or node.is_Mul:
            return (mp.fsum if node.is_Add else mp.fprod)(self._value(arg, x, digits) for arg in node.args)
        if node.is_Pow and node.exp.is_Integer:
            return self._value(node.base, x, digits) ** int(node.exp)
        if x and not node.has(self._density.variable):  # A polygamma constant is slow at high precision.
            return self._value(node, 0, 40 if isinstance(node, sp.polygamma) else digits)
        with mp.workdps(digits):
            if node.is_Rational:
                return mp.mpf(node.p) / node.q
            return compiled.for_mpmath((self._density.variable, *self._density.parameters), [node])(x, *self._at)[0]

    def _follow(self, end: Any, other: Any, way: int) -> None:
        """Walk towards ``end`` until the density falls steeply, or to the last station."""
        discrete, seen = self._density.discrete, list[tuple[Any, Any]]()
        for t in self._stations:
            if mp.isinf(end):
                x = (0 if mp.isinf(other) else other) + way * mp.floor(mp.exp(t))
            else:
                x = end - way * (not discrete) * min(abs(end - other), 1) * mp.exp(-t)
            value = self._value(self._log_density, x, mp.dps)
            if not isinstance(value, mp.mpf) or mp.isnan(value):
                if discrete and len(seen) > 1 and seen[-1][1] < _SLIGHT:  # Rounding, in a difference of probabilities.
                    break
                raise ValueError
            if discrete and not mp.isinf(end):
                return
            seen.append((x, value + (t if mp.isinf(end) else -t)))
            if len(seen) > 1 and not seen[-1][1] > seen[-2][1] - _STEEP:
                break
        (near, before), (far, after) = seen[-2:]
        self._far.append((near, far, after - before if mp.isfinite(after) else -mp.inf))

    def _rises(self, function: sp.Expr) -> list[Any]:
        value = functools.partial(self._value, function)
        sizes = [(_size(value, near), _size(value, far)) for near, far, _ in self._far]
        return [mp.log(after / before) if before and after else None for before, after in sizes]

    def diverges(self, factors: Sequence[sp.Expr]) -> bool:
        """Whether the mean of the product is not absolutely convergent."""
        rising = self._rising(factors, 0)
        if rising and self._further.is_real:  # A slowly varying tail may turn down later.
            return bool(rising & self._further._rising(factors, mp.inf))
        return bool(rising)

    @property
    def are_slow(self) -> bool:
        """Whether a tail falls only as a power of a logarithm, and so has mass beyond the reach of doubles."""
        return any(fall > -_SLOW for _, _, fall in self._far)

    def is_tame(self, new: Powers, old: Powers, side: int | None = None) -> bool:
        """Whether one product of powers is bounded, or outgrows another by nothing that matters beside the density.

        ``side`` is 0 for the lower tail alone, and 1 for the upper.
        """
        falls = [(i, float(fall)) for i, (_, _, fall) in enumerate(self._far) if side in (i, None)]
        excesses = [(i, self._of_product(new)[i] - max(_SLOW, -fall / 50)) for i, fall in falls]
        return self.is_real and all(excess <= 0 or excess <= self._of_product(old)[i] for i, excess in excesses)

    def _rises_of_product(self, powers: Powers) -> list[float]:
        return [sum(k * float(self.rises(base)[i] or 0) for base, k in powers) for i in range(len(self._far))]

    def _highest_rises(self, terms: frozenset[Powers]) -> list[float]:
        return [max(rises) for rises in zip(*map(self._of_product, terms), strict=True)]

    def may_cancel(self, terms: Iterable[Powers]) -> bool:
        """Whether a sum has several terms that lead, in a tail where they are not tame."""
        for i in range(len(self._far)):
            *_, (second, _), (top, first) = sorted(((self._of_product(x)[i], x) for x in terms), key=lambda y: y[0])
            if top < second + _TIE and not self.is_tame(first, ONE, i):
                return True
        return not self.is_real

    def converges_termwise(self, factors: Sequence[frozenset[Powers]]) -> bool:
        """Whether the mean of a product of sums converges even if none of their terms cancel. It is quick to see."""
        rises = list(map(self._of_sum, factors))
        return all(fall + sum(rise[i] for rise in rises) < -1e-9 for i, (_, _, fall) in enumerate(self._far))

    @functools.cached_property
    def _further(self) -> "Tails":
        return Tails(self._density, self._log_density, self.point, far=True)

    def _rising(self, factors: Sequence[sp.Expr], unknown: Any) -> set[int]:
        """The tails in which the integrand does not fall. ``unknown`` stands for a rise that cannot be computed."""
        rises = [[unknown if rise is None else rise for rise in self.rises(factor)] for factor in factors]
        return {i for i, (_, _, fall) in enumerate(self._far) if fall + sum(rise[i] for rise in rises) > -1e-9}


def _size(function: Any, x: Any) -> Any:
    """|function(x)|, with digits added until cancellation leaves some. Zero if none are ever left."""
    last = 0
    for digits in (65, 80, 200, 220, 600, 620):
        with mp.workdps(digits):
            try:
                value = abs(function(x, digits))
            except ZeroDivisionError:
                value = 0
        if abs(value - last) < value * 1e-12:
            return value
        last = value
    return 0


def _number(x: sp.Expr) -> Any:
    return mp.mpf(float(x)) if x.is_infinite else compiled.for_mpmath((), [x])()[0]
