"""The conventions: which rule is fitted for a point of each class, and what weight that class has."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any

from numeric.estimators import Average
from numeric.estimators.schemes import is_split, split_of, tested_share
from numeric.setting import Setting, covariance_divisor

INFINITE_SIZE = 10**30
"""The n that a formula sees in the limit."""


@dataclass(frozen=True, kw_only=True)
class Fit:
    """A rule as one class sees it. The numbers are floats, or mpmath numbers on the precise route.

    ``n1`` and ``n2`` are the formula's class sizes, own class first. The rule is trained on ``own`` and ``other``
    points, ``size`` in all, with the covariance divisor ``divisor`` and the log prior odds ``log_odds``.
    """

    p: int
    delta: Any
    n1: Any
    n2: Any
    own: Any
    other: Any
    size: int
    divisor: int
    log_odds: Any

    @property
    def spread(self) -> Any:
        """c: the variance of each coordinate of the difference of the sample means."""
        return 1 / self.own + 1 / self.other

    @property
    def degrees(self) -> int:
        """The degrees of freedom of the χ² variable that divides D²."""
        return self.size - self.p - 1


def weighted_fits(
    estimator: Average,
    setting: Setting,
    n: int,
    n1: Any,
    *,
    prior: Any,
    delta: Any,
    log: Callable[[Any], Any],
    like: int | None = None,
) -> dict[Fit, Any]:
    """The weight of each class's fit, when class 1 has n1 of the n points. Classes that see the same fit are merged.

    An n1 that is a node of a Gauss rule is split with the same rounding errors as the whole size ``like``.
    """
    mixed, on = setting.sampling == "mixed", estimator.on
    fits: dict[Fit, Any] = {}
    for population, own, other, chance, rest in ((1, n1, n - n1, prior, 1 - prior), (2, n - n1, n1, 1 - prior, prior)):
        if setting.population not in (None, population):
            continue
        weight = 1 if setting.population else own / n if mixed and on != "new" else chance
        whole = None if like is None else (like, n - like)[:: 1 if population == 1 else -1]
        for removed, also, share in _removals(estimator, (own, other), whole, mixed):
            size = n if n >= INFINITE_SIZE else n - round(removed + also)
            above, below = (own - removed, other - also) if mixed else (chance, rest)
            fit = Fit(
                p=setting.p,
                delta=delta,
                n1=own,
                n2=other,
                own=own - removed,
                other=other - also,
                size=size,
                divisor=covariance_divisor(size, setting.divisor),
                log_odds=log(above / below) if above >= below else -log(below / above),  # exactly opposite in the two
            )
            fits[fit] = fits.get(fit, 0) + weight * share
    return fits


def _removals(
    estimator: Average, sizes: tuple[Any, Any], whole: tuple[int, ...] | None, mixed: bool
) -> Iterator[tuple[Any, Any, Any]]:
    """How many points of a tested point's own class and of the other the rule goes without, and the chance of that.

    The classes are rounded independently. A point is in a fold with a chance in proportion to the fold's size.
    """
    if not is_split(estimator) or sum(sizes) > INFINITE_SIZE / 2:
        yield int(estimator.on == "left_out"), 0, 1
        return
    laws, share = [], float(tested_share(estimator))
    for size, like in zip(sizes, whole or map(round, sizes), strict=True):
        least, more = split_of(estimator).part_law(estimator, like, mixed=mixed)
        laws.append([(least + i + (size - like) * share, float(c)) for i, c in enumerate((1 - more, more)) if c])
    for (removed, chance), (also, other_chance) in product(*laws):
        biased = removed / (sizes[0] * share) if estimator.on == "kfold" else 1
        if biased:
            yield removed, also, chance * other_chance * biased
