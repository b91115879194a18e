"""Joint cumulants of smooth functions of statistics, from the joint cumulants of the statistics themselves.

Each function is its Taylor series about the limits. One at a time is replaced by that series, and the cumulant of each
product is taken apart by `of_product`. The size enters as one more statistic, 1/n, whose only cumulant is its mean.
"""

import functools
import itertools
import math
import operator
from collections import Counter
from collections.abc import Callable, Mapping, Sequence

import sympy as sp

from asymptotics._algebra.field import Field, Ratio
from asymptotics._algebra.graph import Graph, Value
from asymptotics._algebra.stirling import by_stirling
from asymptotics._algebra.symbols import n
from asymptotics._engines.products import of_product

_STEP = sp.Dummy("1/n", positive=True)


def _in_steps(field: Field, function: sp.Expr) -> Ratio:
    return field.reduced(field(by_stirling(function.xreplace({n: 1 / _STEP}), _STEP)))


def _at(function: Ratio, limits: Mapping[sp.Symbol, sp.Expr]) -> Ratio:
    return function.field.reduced(function.subs({_STEP: 0, **limits}))


def smooth_limit(function: sp.Expr, limits: Mapping[sp.Symbol, sp.Expr]) -> sp.Expr:
    """What a function of n and of statistics with these ``limits`` tends to."""
    return _at(_in_steps(Field(), function), limits).expr


def grows_with_n(function: sp.Expr) -> bool:
    """Say whether a function has no limit as n grows, while its statistics are held at general values."""
    try:
        smooth_limit(function, {})
    except ZeroDivisionError:
        return True
    return False


def smooth_cumulant(
    field: Field,
    graph: Graph,
    functions: Sequence[sp.Expr],
    limits: Mapping[sp.Symbol, sp.Expr],
    known: Callable[[tuple[sp.Symbol, ...], int], Value],
    order: int,
) -> list[Value]:
    """The series of the joint cumulant of functions of n and of the statistics that have ``limits``.

    ``known(statistics, k)`` is the coefficient of n^-k in a joint cumulant of the statistics. Raises ZeroDivisionError
    at a singularity.
    """
    arguments = [_STEP, *limits]
    count = len(arguments)  # An item is the place of an argument, or ``count`` plus that of a function.

    @functools.cache
    def slope(place: int, lower: tuple[int, ...]) -> Ratio:
        return slope(place, lower[:-1]).diff(arguments[lower[-1]]) if lower else _in_steps(field, functions[place])

    @functools.cache
    def taylor(place: int, lower: tuple[int, ...]) -> Value:
        return graph.leaf(_at(slope(place, lower), limits) / math.prod(map(math.factorial, Counter(lower).values())))

    @functools.cache
    def cumulant(items: tuple[int, ...], k: int) -> Value:
        *others, last = items = tuple(sorted(items))
        if not items[0]:
            return graph.constant(int((len(items), k) == (1, 1)))
        if last < count:
            return known(tuple(arguments[i] for i in items), k)
        sizes = range(1, 2 * k - len(others) + 1)
        lowers = (lower for size in sizes for lower in itertools.combinations_with_replacement(range(count), size))
        return graph.sum(
            functools.reduce(operator.mul, numbers, taylor(last - count, lower))
            for lower in lowers
            if taylor(last - count, lower)
            for numbers in of_product(lower, others, k, cumulant)
        )

    places = tuple(count + functions.index(function) for function in functions)
    first = taylor(0, ()) * int(len(functions) == 1)
    return [first, *(cumulant(places, k) for k in range(1, order + 1))]
