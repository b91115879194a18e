"""A running bound on the rounding error of steps in doubles.

Each quantity t has a *size* m >= |t|, computed beside it, and a count k that is known beforehand. Its error is at most
k u m to first order in u = 2^-53. The size of a sum is the sum of its terms' sizes, so m/|t| is the factor by which the
terms cancel. Where nothing can cancel, as in a product or a sum of positive terms, m is |t| and costs nothing.

The bound assumes that a symbol which is declared positive is so, and that a library's special function is right to a
few units in the last place, of its value or of its argument.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from asymptotics._algebra.special import Phi, expm1, i0e, i1e, log1p, log_Phi, logaddexp, logit, magnitude, phi, qnorm
from asymptotics._codegen.program import Assignment, Quadrature, age, needed, taken

UNIT = 2.0**-53
_LIBRARY = 4
"""The count of a special function's own error."""
_AT_NODES = 0.25
"""The share of the nodes' bounds that counts. They round independently: the most seen in an integral is 0.05."""
_ALWAYS_POSITIVE = (sp.exp, sp.cosh, phi, Phi, i0e)

# The derivatives of f(x), or something cheaper that is no smaller.
_SLOPES: dict[Any, Callable[[sp.Expr, sp.Expr], sp.Expr]] = {
    sp.exp: lambda f, x: f,
    expm1: lambda f, x: f + 1,
    log1p: lambda f, x: 1 / magnitude(1 + x),
    phi: lambda f, x: f * magnitude(x),
    Phi: lambda f, x: f * (1 + magnitude(x)),
    log_Phi: lambda f, x: (2 + magnitude(x)) * magnitude(f) / (1 + magnitude(f)),
    logit: lambda f, x: 1 / magnitude(x * (1 - x)),
    qnorm: lambda f, x: 1 / magnitude(x * (1 - x)),
    sp.atanh: lambda f, x: 1 / magnitude(1 - x**2),
    sp.asinh: lambda f, x: 2 / (1 + magnitude(x)),
    **dict.fromkeys((sp.asin, sp.acos, sp.acosh), lambda f, x: 1 / sp.sqrt(magnitude(1 - x**2) + UNIT)),
    **dict.fromkeys((i0e, i1e), lambda f, x: 2 * (magnitude(f) + sp.exp(-magnitude(x))) / (1 + magnitude(x))),
    **dict.fromkeys((sp.sin, sp.cos, sp.tanh, sp.atan), lambda f, x: 1),
}
_SLOPES_IF_POSITIVE: dict[Any, Callable[[sp.Expr, sp.Expr], sp.Expr]] = {
    sp.loggamma: lambda f, x: 1 + (1 + magnitude(f)) / x,
    sp.gamma: lambda f, x: f * (6 + 1 / x),  # It overflows before log(x) reaches 6.
}


@dataclass(frozen=True)
class Bounded:
    """A value with what bounds its error: its absolute value, its count k, and its size m if that is ``inflated``."""

    value: sp.Expr
    absolute: sp.Expr
    count: float
    inflated: sp.Expr | None = None

    @property
    def size(self) -> sp.Expr:
        return self.absolute if self.inflated is None else self.inflated

    @property
    def error(self) -> sp.Expr:
        return sp.Float(float(f"{self.count * UNIT:.2g}")) * self.size

    @property
    def positive(self) -> bool:
        return bool(self.value == self.absolute)


def _is_power_of_two(x: sp.Expr) -> bool:
    return bool(x.is_Rational and (x.p * x.q).bit_count() == 1)


class Tracker:
    """Rewrites steps so that every value which a size needs has a name. The sizes' own steps are kept apart.

    ``floor`` is added to the size of each sum, for the terms that underflow.
    """

    def __init__(self, aliases: dict[sp.Expr, sp.Symbol], known: dict[sp.Expr, Bounded], floor: float) -> None:
        self.aliases, self.known, self.floor = aliases, known, floor
        self.steps: list[Assignment | Quadrature] = []
        self.sizes: list[Assignment] = []
        self._names: dict[tuple[sp.Expr, bool], sp.Symbol] = {}
        self._extremes: dict[tuple[sp.Expr, int], tuple[sp.Expr, sp.Expr]] = {}
        self._mosts: dict[sp.Expr, sp.Expr] = {}
        self._divisors: dict[sp.Expr, sp.Expr] = {}

    def risk(self) -> sp.Expr:
        """A relative error that is negligible unless the first-order bound fails, and then passes the tolerance.

        That is where a factor is under 1e-100 or a divisor over 1e100, so that a product may underflow, and where a
        divisor has fewer than two right digits. A product that overflows shows it by itself.
        """
        extremes = sp.Add(*(x**-side for (_, side), (_, x) in self._extremes.items()))
        return self._size(1e-106 * self._size(extremes) + 1e-4 * sp.Add(*set(self._divisors.values())))

    def take(self, step: Assignment | Quadrature) -> None:
        if isinstance(step, Assignment):
            found = self.visit(step.value)
            spare = found.value.is_Symbol and step.target.name.startswith("Dummy")
            self.known[step.target] = self.named(found, None if spare else step.target)
            return
        outer = {symbol: self.visit(symbol) for symbol in step.inputs[2:]}
        inner = Tracker(self.aliases, dict(outer), floor=0)
        inner.known |= {z: replace(inner.visit(z), count=1) for z in step.columns}  # A design's numbers are rounded.
        for own in step.steps:
            inner.take(own)
            if isinstance(own, Assignment) and own.value == sum(step.inputs[:2]) and step.edges[0].is_nonnegative:
                inner.known[own.target] = Bounded(own.target, own.target, 1)
        height, *kernels = (inner.named(inner.visit(value)) for value in step.values)
        # An error in the log-density is a relative error in the weight of the node.
        weight = inner._size(_AT_NODES * height.error + _LIBRARY * UNIT)
        bounds = ((1 if step.design else _AT_NODES) * x.error + weight * x.absolute for x in kernels)
        floor = sp.Float(1e-300) if step.design else 0  # A row's term may underflow.
        values = (height.value, *(x.value for x in kernels), weight, *(bound + floor for bound in bounds))
        steps = needed([*inner.steps, *inner.sizes], values)
        used = taken(steps, values)
        offered = (sp.Tuple(x.value, x.absolute, x.size).free_symbols for x in outer.values())
        inputs = dict.fromkeys(symbol for symbols in offered for symbol in sorted(symbols & used, key=age))
        edges = tuple(self.visit(edge).value for edge in step.edges)
        errors = tuple(sp.Dummy() for _ in step.targets)
        self.append(
            replace(step, errors=errors, inputs=(*step.inputs[:2], *inputs), steps=steps, values=values, edges=edges)
        )

    def append(self, step: Quadrature) -> None:
        """Take a step that estimates its own errors."""
        self.steps += [*self.sizes, step]
        self.sizes = []
        for target, error in zip(step.targets, step.errors, strict=True):
            # The count is typical of a product, so that it neither swamps its neighbours' nor is swamped.
            absolute = self._size(magnitude(target))
            self.known[target] = Bounded(target, absolute, 16, self._size(absolute + error * (1 / (16 * UNIT))))

    def named(self, x: Bounded, target: sp.Symbol | None = None) -> Bounded:
        """The same quantity, with a symbol for each of its parts."""
        if target is not None:
            self.steps.append(Assignment(target, x.value))
        value = self._name(x.value, self.steps) if target is None else target
        absolute = value if x.positive else self._size(magnitude(value))
        return Bounded(value, absolute, x.count, None if x.inflated is None else self._size(x.inflated))

    def _size(self, x: sp.Expr) -> sp.Expr:
        return self._name(x, self.sizes)

    def _name(self, x: sp.Expr, steps: list[Any]) -> sp.Expr:
        """A size may use a value's name. A value never uses a size's, whose step comes after those of all values."""
        is_size = steps is self.sizes
        name = x if x.is_Atom else self._names.get((x, False)) or self._names.get((x, is_size))
        if name is None:
            name = self._names[x, is_size] = sp.Dummy("size" if is_size else None)
            steps.append(Assignment(name, x))
        return name

    def visit(self, x: sp.Expr) -> Bounded:
        x = self.aliases.get(x, x)
        if x not in self.known:
            self.known[x] = self._bound(x)
        return self.known[x]

    def _bound(self, x: sp.Expr) -> Bounded:
        if x.is_Symbol:
            return Bounded(x, x if x.is_positive else self._size(magnitude(x)), 0)
        if x.is_Atom:
            return Bounded(x, abs(x), 0 if x.is_Rational and x.q.bit_count() == 1 and abs(x.p) < 2**53 else 1)
        if x.is_Add:
            return self._sum([self.visit(term) for term in x.args])
        if x.is_Mul:
            return self._product([self._factor(factor) for factor in x.args])
        if x.is_Pow and x.exp.is_Rational:
            return self._power(self.named(self.visit(x.base)), x.exp)
        return self._call(x.func, [self.named(self.visit(arg)) for arg in x.args])

    def _factor(self, x: sp.Expr) -> Bounded:
        return self.visit(x) if x.is_Pow else self.named(self.visit(x))

    def _sum(self, terms: list[Bounded]) -> Bounded:
        value = sp.Add(*(term.value for term in terms))
        count = max(term.count for term in terms) + (len(terms) - 1).bit_length()
        positive = all(term.positive for term in terms)
        absolute = value if positive else magnitude(value)
        if (positive or count == 1) and all(term.inflated is None for term in terms):
            return Bounded(value, absolute, count)
        return Bounded(value, absolute, count, sp.Add(*(term.size for term in terms), self.floor))

    def _product(self, factors: list[Bounded]) -> Bounded:
        plain, loose = ([x for x in factors if (x.inflated is None) == wanted] for wanted in (True, False))
        value, absolute = sp.Mul(*(x.value for x in factors)), sp.Mul(*(x.absolute for x in factors))
        count = sum(x.count for x in plain) + max((x.count for x in loose), default=0)
        count += max(sum(not _is_power_of_two(x.value) for x in factors) - 1, 0)
        if not loose:
            return Bounded(value, absolute, count)
        size = loose[0].size
        for k, x in enumerate(loose[1:], 1):  # the product rule, one factor at a time
            size = self._size(size * self._most(x) + sp.Mul(x.size, *map(self._most, loose[:k])))
        return Bounded(value, absolute, count, sp.Mul(size, *(x.absolute for x in plain)))

    def _most(self, x: Bounded) -> sp.Expr:
        """Return a bound on the true absolute value, which holds even where the computed one is all error."""
        if x.value not in self._mosts:
            guarded = (x.value, 1) in self._extremes or 1 / x.value in self._divisors
            self._mosts[x.value] = x.absolute if guarded else self._size(x.absolute + x.error)
        return self._mosts[x.value]

    def _power(self, base: Bounded, exponent: sp.Rational) -> Bounded:
        degree = abs(exponent)
        even = base.positive or exponent.p % 2 == 0 or not exponent.is_Integer
        raised = base
        if degree != 1:
            value = base.value**degree
            raised = self.named(Bounded(value, value if even else magnitude(value), 0))
        if exponent < 0 or (base.positive and base.inflated is None):
            self._watch(base.value, exponent, raised.absolute)
        value, absolute = (part ** sp.sign(exponent) for part in (raised.value, raised.absolute))
        count = max(float(degree), 1) * base.count + (max(float(degree) / 2, 1) if exponent.q <= 2 else 2 * _LIBRARY)
        if base.inflated is None:
            return Bounded(value, absolute, count)
        if exponent > 1:
            return Bounded(value, absolute, count, self._size(base.size * self._most(base) ** (exponent - 1)))
        if exponent > 0:  # A root is steep at zero, and yet moves by no more than the root of the error.
            slope = (base.absolute + base.error + 1e-300) ** (exponent - 1)
            return Bounded(value, absolute, count, self._size(base.size * slope))
        self._divisors[raised.value] = base.error / base.absolute
        return Bounded(value, absolute, count, self._size(base.size / base.absolute * absolute))

    def _watch(self, base: sp.Expr, exponent: sp.Expr, absolute: sp.Expr) -> None:
        """Keep the highest power of the base among factors, and the highest among divisors."""
        key = (base, 1 if exponent > 0 else -1)
        if abs(exponent) > self._extremes.get(key, (0,))[0] and not base.is_number:
            self._extremes[key] = (abs(exponent), absolute)

    def _call(self, function: type[sp.Expr], args: list[Bounded]) -> Bounded:
        x, count = args[-1], max(arg.count for arg in args) + _LIBRARY
        if function is sp.Heaviside:
            x = args[0]
        call = function(*(arg.value for arg in args), evaluate=False)
        if function is sp.Abs:
            return self.named(Bounded(call, call, x.count, x.inflated))
        positive = function in _ALWAYS_POSITIVE or (function is sp.gamma and x.positive)
        positive |= function is sp.Pow and args[0].positive
        f = self.named(Bounded(call, call if positive else magnitude(call), count))
        if positive or function is sp.gamma:
            self._watch(f.value, sp.S.One, f.absolute)
        if x.inflated is None and function in (sp.sign, sp.Heaviside):
            return replace(f, count=0)
        if x.inflated is None and x.positive and function is sp.polygamma and args[0].value.is_positive:
            return replace(f, count=2 * _LIBRARY + float(args[0].value + 1) * x.count)
        if call.is_number and count == _LIBRARY:
            return f
        if function is sp.log and x.inflated is not None:  # Finite at an exact zero, whose power is then exact too.
            own = sp.Min(f.absolute, 745, evaluate=False)
            return replace(f, inflated=self._size(own + x.size / (x.absolute + 1e-300)))
        return replace(f, inflated=self._size(sp.Add(f.absolute, *self._inherited(function, f, args))))

    def _inherited(self, function: type[sp.Expr], f: Bounded, args: list[Bounded]) -> Iterable[sp.Expr]:
        """The size of each argument, times the slope in it."""
        x = args[0]
        if function in (sp.Min, sp.Max):  # An argument counts only if it is within its error of being the one chosen.
            return (y.size * sp.Heaviside(2 * y.error - magnitude(y.value - f.value), evaluate=False) for y in args)
        if function in (sp.sign, sp.Heaviside):  # It is wrong only where its argument is within its error of zero.
            return [sp.Heaviside(2 * x.error - x.absolute, evaluate=False) * (4 / UNIT / f.count)]
        if function is logaddexp:
            return (y.size * sp.exp(y.value - f.value) for y in args)
        if function is sp.log:
            return [x.size / x.absolute]
        if function is sp.Pow:
            y = args[1]
            return [f.absolute * (y.absolute * x.size / x.absolute + magnitude(sp.log(x.absolute)) * y.size)]
        if function is sp.polygamma and x.value == 0 and args[1].positive:
            return [(1 + 1 / args[1].value) * args[1].size / args[1].value]
        if slope := _SLOPES.get(function) or (x.positive and _SLOPES_IF_POSITIVE.get(function)):
            return [slope(f.value, x.value) * x.size]
        # Any other slope is a difference quotient.
        moved = ([y.value + 1e-9 * y.size if y is z else y.value for y in args] for z in args if not z.value.is_Integer)
        return (1e9 * magnitude(function(*point, evaluate=False) - f.value) for point in moved)
