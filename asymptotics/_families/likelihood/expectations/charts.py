"""Changes of variable that a density suggests: each part of its formula that can be solved for the observation."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from asymptotics._algebra.field import Ratio
from asymptotics._algebra.named import Measure
from asymptotics._algebra.special import phi
from asymptotics._algebra.tidy import tidy
from asymptotics._families.likelihood.density import Density
from asymptotics._families.likelihood.expectations.logs import LogField, with_powers
from asymptotics._families.likelihood.expectations.tails import Point, Tails

HALF = sp.Symbol("_t'", positive=True)
WHOLE = sp.Symbol("_z'", real=True)
_Y = sp.Symbol("_y'", real=True)


@dataclass(frozen=True)
class Chart:
    """The observation as a function of ``variable``. Two ``branches`` are mirror images, and equally likely.

    With a ``cut``, the law stops there: 0 or 1 for the lower or the upper end of the variable, and its new value.
    """

    density: Density
    variable: sp.Symbol
    branches: tuple[sp.Expr, ...]
    log_density: Ratio
    cut: tuple[int, sp.Expr] | None = None

    def up_to(self, field: LogField, end: sp.Expr) -> Chart:
        """The part of a chart with one branch in which the observation is at most ``end``."""
        (branch,) = self.branches
        place = with_powers(tidy(field(_inverse(branch, self.variable, end))))
        return replace(self, cut=(int(field.sign(field(branch).diff(self.variable)) > 0), place))

    def height(self, at: sp.Expr) -> Ratio:
        """The density at a point. A standard normal one is written as φ, which is also how Φ's slope is."""
        field, x = self.log_density.field, self.variable
        if self.cut and not (rest := self.log_density + (x**2 + sp.log(2 * sp.pi)) / 2).atoms_with(x):
            return field.exp(rest) * field(phi(at))
        return field.exp(self.log_density.subs({x: field(at)}))

    @property
    def beyond(self) -> Measure:
        """The part of the law that the cut takes away."""
        assert self.cut is not None
        side, place = self.cut
        ends = {"lower": place + int(self.density.discrete)} if side else {"upper": place}
        return _within(replace(self, cut=None).law, **ends)

    def pulled(self, function: Ratio) -> list[Ratio]:
        """A function of the observation, on each branch."""
        if self.variable == self.density.variable:
            return [function]
        return [function.field.reduced(function.subs({self.density.variable: x})) for x in self.branches]

    @functools.cached_property
    def law(self) -> Measure:
        """The law of the variable, which gets a name that no parameter has."""
        if self.cut:
            return _within(replace(self, cut=None).law, **{("lower", "upper")[self.cut[0]]: self.cut[1]})
        density, log_density = self.density, self.log_density.expr
        mass = sp.exp(with_powers(log_density))
        if self.variable == density.variable:
            ends = {"lower": density.lower, "upper": density.upper}
            return Measure(
                variable=self.variable, density=mass, knots=_kinks(density), discrete=density.discrete, **ends
            )
        taken = {symbol.name for symbol in density.parameters}
        name = next(name for name in ("tuvwyzrsq" if self.variable == HALF else "zuvwytrsq") if name not in taken)
        variable = sp.Symbol(name, **self.variable.assumptions0)
        lower = sp.S.Zero if self.variable == HALF else -sp.oo
        return Measure(variable=variable, density=mass.xreplace({self.variable: variable}), lower=lower, knots=())

    def tails(self, point: Point) -> Tails:
        """The tails of the variable's law."""
        whole = replace(self, cut=None).law
        law = replace(self.density, variable=self.variable, lower=whole.lower, upper=whole.upper)
        return Tails(law, self.log_density.expr, point)

    def moved(self, field: LogField, old: sp.Expr) -> Chart | None:
        """The chart in a new variable of the same name and range, given the ``old`` one in terms of it."""
        return _chart(field, self.density, self.variable, [x.xreplace({self.variable: old}) for x in self.branches])


def _within(law: Measure, **ends: sp.Expr) -> Measure:
    """A part of a law. Without knots, its mass would have to be one."""
    return replace(law, knots=law.knots or (sp.S.Zero,), is_part=True, **ends)


def _inverse(function: sp.Expr, x: sp.Symbol, value: sp.Expr) -> sp.Expr:
    """Where a chart's branch takes a value. It is made of steps that each hold x once, and of x/(1 + x)."""
    if function == x:
        return value
    if len(inner := [arg for arg in function.args if arg.has(x)]) > 1:
        (found,) = sp.solve(function - value, x, check=False, simplify=False)
        return found
    if function.is_Add or function.is_Mul:
        rest = function.as_independent(x, as_Add=function.is_Add)[0]
        return _inverse(inner[0], x, value - rest if function.is_Add else value / rest)
    if function.is_Pow and function.base.has(x):
        return _inverse(function.base, x, value ** (1 / function.exp))
    if function.is_Pow:
        return _inverse(function.exp, x, sp.log(value) / sp.log(function.base))
    return _inverse(inner[0], x, function.inverse()(value))


def _kinks(density: Density) -> tuple[sp.Expr, ...]:
    x = density.variable
    tests = [call.args[0] for call in density.log_density.atoms(sp.Abs, sp.sign, sp.Heaviside) if call.has(x)]
    return tuple(sp.ordered({-test.subs(x, 0) / test.diff(x) for test in tests if not test.diff(x).has(x)}))


@dataclass(frozen=True)
class _Part:
    """A part y of the formula, with its range, and the observation in terms of it."""

    branches: tuple[sp.Expr, ...]
    lower: sp.Expr
    upper: sp.Expr

    def then(self, inverse: sp.Expr, ends: list[sp.Expr], way: int = 1) -> _Part:
        return _Part(tuple(x.xreplace({_Y: inverse}) for x in self.branches), *ends[::way])


def plain(field: LogField, density: Density) -> Chart:
    """The observation itself or, where an end is singular, the log-odds of its place in a finite interval."""
    x, lower, upper = density.variable, density.lower, density.upper
    bounded = not (density.discrete or lower.is_infinite or upper.is_infinite or _kinks(density))
    if bounded and any(density.log_density.xreplace({x: end}).has(sp.zoo, sp.nan) for end in (lower, upper)):
        chart = _chart(field, density, WHOLE, [lower + (upper - lower) / (1 + sp.exp(-WHOLE))])
        if chart is not None:
            return chart
    return Chart(density, x, (x,), field(density.log_density))


def charts(field: LogField, density: Density) -> Iterator[Chart]:
    """Charts onto the real line or its positive half, from the innermost part of the log-density outwards."""
    seen = set()
    for part in () if density.discrete else _parts(field, density):
        variable, y = _onto(field, part.lower, part.upper)
        branches = tuple(x.xreplace({_Y: y}) for x in part.branches)
        if branches not in seen and (chart := _chart(field, density, variable, list(branches))):
            yield chart
        seen.add(branches)


def _parts(field: LogField, density: Density) -> Iterator[_Part]:
    """The parts of the formula as it was written. On an interval, those that it has in the log-odds follow."""
    parts: list[_Part] = []
    _solved(field, density, density.log_density, parts)
    yield from parts
    if (odds := plain(field, density)).variable == WHOLE:
        parts = []
        _solved(field, replace(density, variable=WHOLE, lower=-sp.oo, upper=sp.oo), odds.log_density.expr, parts)
        for part in parts:
            yield replace(part, branches=tuple(odds.branches[0].xreplace({WHOLE: z}) for z in part.branches))


def _onto(field: LogField, lower: sp.Expr, upper: sp.Expr) -> tuple[sp.Symbol, sp.Expr]:
    if lower.is_infinite and upper.is_infinite:
        return WHOLE, WHOLE
    if not lower.is_infinite and not upper.is_infinite:
        return HALF, (lower + upper * HALF) / (1 + HALF)
    end, way = (upper, -1) if lower.is_infinite else (lower, 1)
    return HALF, end + way * HALF * (end * field.sign(field(end)) or 1)


def _chart(field: LogField, density: Density, variable: sp.Symbol, branches: list[sp.Expr]) -> Chart | None:
    slope = field(branches[0]).diff(variable)
    if not (way := field.sign(slope)):
        return None
    chart = Chart(density, variable, tuple(branches), field(0))
    first, *mirrored = chart.pulled(field(density.log_density))
    if any(first != other for other in mirrored):
        return None
    return replace(chart, log_density=field.reduced(first + field.log(slope * way * len(branches))))


def _solved(field: LogField, density: Density, node: sp.Expr, found: list[_Part]) -> _Part | None:
    """Solve y = node for the observation, where it occurs once. Every part that can be solved goes into ``found``."""
    x = density.variable
    if isinstance(node, sp.sinh | sp.cosh | sp.tanh):
        _solved(field, density, sp.exp(2 * node.args[0]), found)
    if node == x:
        part: _Part | None = _Part((_Y,), density.lower, density.upper)
    else:
        inner = [_solved(field, density, arg, found) for arg in node.args if arg.has(x)]
        part = _step(field, node, x, inner[0]) if len(inner) == 1 and inner[0] else None
    if part:
        found.append(part)
    return part


def _step(field: LogField, node: sp.Expr, x: sp.Symbol, part: _Part) -> _Part | None:
    def sign(value: Any) -> int:
        return int(sp.sign(value)) if value.is_infinite else field.sign(field(value))

    ends = [part.lower, part.upper]
    if node.is_Add:
        c = node.as_independent(x, as_Add=True)[0]
        return part.then(_Y - c, [end if end.is_infinite else end + c for end in ends])
    if node.is_Mul:
        c = node.as_independent(x, as_Add=False)[0]
        way = sign(c)
        return part.then(_Y / c, [end * (way if end.is_infinite else c) for end in ends], way) if way else None
    if isinstance(node, sp.exp):
        return part.then(sp.log(_Y), [sp.exp(end) for end in ends])
    power = sp.S.One if isinstance(node, sp.Abs) else node.exp if node.is_Pow and not node.exp.has(x) else None
    if power is not None and all(end.is_infinite for end in ends) and (power.is_even or not node.is_Pow):
        part = _Part(tuple(part.branches[0].xreplace({_Y: side * _Y}) for side in (1, -1)), sp.S.Zero, sp.oo)
        ends = [part.lower, part.upper]
    if part.lower != 0 and sign(part.lower) <= 0:
        return None
    if isinstance(node, sp.log):
        return part.then(sp.exp(_Y), [-sp.oo if end == 0 else sp.log(end) for end in ends])
    if power is None or not (way := sign(power)):
        return None
    limits = dict(zip((sp.S.Zero, sp.oo), (sp.S.Zero, sp.oo)[::way], strict=True))
    return part.then(_Y ** (1 / power), [limits[end] if end in limits else end**power for end in ends], way)
