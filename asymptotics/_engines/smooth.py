"""Joint cumulants of smooth functions of statistics, from the joint cumulants of the statistics themselves.

Each function is its Taylor series about the limits. One at a time is replaced by that series, and the cumulant of each
product is taken apart by `of_product`. The size enters as one more statistic, 1/n, whose only cumulant is its mean.
"""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Callable, Sequence

import sympy as sp

from asymptotics._algebra.field import Field, Ratio, product
from asymptotics._algebra.stirling import by_stirling
from asymptotics._algebra.symbols import n
from asymptotics._engines.products import of_product

_STEP = sp.Dummy("1/n", positive=True)


def smooth_cumulant(
    functions: Sequence[sp.Expr],
    statistics: Sequence[sp.Symbol],
    known: Callable[[tuple[sp.Symbol, ...], int], sp.Expr],
    order: int,
) -> list[Ratio]:
    """The series of the joint cumulant of functions of ``statistics`` and n. Raises ZeroDivisionError at a singularity.

    ``known(statistics, k)`` is the coefficient of n^-k in a joint cumulant of the statistics.
    """
    field, arguments = Field(), [_STEP, *statistics]
    limits = {_STEP: field(0)} | {x: field(known((x,), 0)) for x in statistics}
    count = len(arguments)  # An item is the place of an argument, or ``count`` plus that of a function.

    @functools.cache
    def slope(place: int, lower: tuple[int, ...]) -> Ratio:
        return (
            slope(place, lower[:-1]).diff(arguments[lower[-1]])
            if lower
            else field.reduced(field(by_stirling(functions[place].xreplace({n: 1 / _STEP}), _STEP)))
        )

    @functools.cache
    def taylor(place: int, lower: tuple[int, ...]) -> Ratio:
        return field.reduced(slope(place, lower).subs(limits)) / math.prod(map(math.factorial, Counter(lower).values()))

    @functools.cache
    def cumulant(items: tuple[int, ...], k: int) -> Ratio:
        *others, last = items = tuple(sorted(items))
        if not items[0]:
            return field(int((len(items), k) == (1, 1)))
        if last < count:
            return field(known(tuple(arguments[i] for i in items), k))
        sizes = range(1, 2 * k - len(others) + 1)
        lowers = (lower for size in sizes for lower in itertools.combinations_with_replacement(range(count), size))
        return field.sum(
            product(field, [taylor(last - count, lower), *numbers])
            for lower in lowers
            if taylor(last - count, lower)
            for numbers in of_product(lower, others, k, cumulant)
        )

    places = tuple(count + functions.index(function) for function in functions)
    first = taylor(0, ()) * int(len(functions) == 1)
    return [first, *(cumulant(places, k) for k in range(1, order + 1))]
