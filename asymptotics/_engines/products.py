"""Joint cumulants of products, from those of their factors.

By the formula of Leonov and Shiryaev, κ(X₁⋯Xₛ, Y₁, ..., Yₘ) sums, over the partitions of all the X and Y into blocks
that each hold an X, the product of the blocks' joint cumulants. Here every variable is a deviation from its limit, so
the cumulant of a block of j is a series that starts at n^-(j - 1), or at 1/n for a single one.
"""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from sympy.utilities.iterables import multiset_partitions

Item = TypeVar("Item")
Number = TypeVar("Number")
_Block = tuple[tuple[int, ...], int]
"""The places of a block's members, and the power of 1/n that is taken from it."""


def of_product(
    factors: Sequence[Item], others: Sequence[Item], order: int, cumulant: Callable[[tuple[Item, ...], int], Number]
) -> Iterator[list[Number]]:
    """The terms of the coefficient of n^-order in κ(Π factors, *others), each as the list of numbers to multiply.

    ``cumulant(items, k)`` is the coefficient of n^-k in a joint cumulant. It is asked for the lowest orders first, and
    no further once one of a term's numbers is zero.
    """
    items = (*factors, *others)
    for blocks in _partitions(len(factors), len(others), order):
        numbers = (cumulant(tuple(items[place] for place in places), k) for places, k in blocks)
        if len(found := list(itertools.takewhile(bool, numbers))) == len(blocks):
            yield found


@functools.cache
def _partitions(factors: int, others: int, order: int) -> list[list[_Block]]:
    """List the partitions that contribute to n^-order, once for each way to share that order among their blocks."""
    found = []
    for groups in multiset_partitions(factors):
        for homes in itertools.product(range(len(groups)), repeat=others):
            blocks = [(*g, *(factors + j for j, home in enumerate(homes) if home == i)) for i, g in enumerate(groups)]
            least = [max(len(block) - 1, 1) for block in blocks]
            if sum(least) <= order:
                for raised in itertools.combinations_with_replacement(range(len(blocks)), order - sum(least)):
                    orders = [k + raised.count(i) for i, k in enumerate(least)]
                    found.append(sorted(zip(blocks, orders, strict=True), key=lambda b: (b[1], -len(b[0]))))
    return found
