"""A quantity of error rates, posed to the quadrature that contaminates the classes."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from numeric.contamination import by_contamination
from numeric.contamination.classes import Classes
from numeric.errors import NoExpansionError, UnsupportedError
from numeric.estimators import Average
from numeric.estimators.schemes import is_bootstrap, is_split, split_of, tested_share
from numeric.experiments.error_rates.smooth import Smooth
from numeric.quantity import Quantity, Sum
from numeric.results import Progress, Recovery
from numeric.setting import Setting

_REMAINDER = "the variance given the rule"


def contaminated(
    averages: Sequence[Average],
    smooth: Sequence[Smooth],
    setting: Setting,
    quantity: Quantity,
    offset: tuple[float, float],
    order: int,
    progress: Progress | None,
) -> Recovery:
    """The quantity's coefficients through 1/n^order, by `by_contamination`.

    A clip to [0, 1] changes no coefficient, and is passed over.
    """
    smooth = [function for function in smooth if function.name in quantity.names]
    names = {*quantity.names, *(name for function in smooth for name in function.arguments)}
    averages, is_sum = [average for average in averages if average.name in names], not smooth
    if quantity.degree == 1 and is_sum:  # The folds are alike, so their mean is that of any one.
        averages = [replace(a, on="holdout", test=tested_share(a)) if is_split(a) else a for a in averages]
    splits = {split_of(average).key(average): average for average in averages if is_split(average)}
    if len(splits) > 1 and quantity.degree == 1 and is_sum:
        apart = next(iter(splits.values())).name
        sums = [tuple(term for term in quantity.sums[0] if (term[1] == apart) == own) for own in (True, False)]
        parts = zip(sums, (offset, (0.0, 0.0)), strict=True)
        return _added([contaminated(averages, (), setting, Quantity((s,)), own, order, progress) for s, own in parts])
    _admit(averages, setting, len(splits), order)
    functions = {function.name: _of_names(function) for function in smooth}
    remainder: Sum = ()
    if any(average.additional for average in averages) and (quantity.degree > 1 or smooth):
        if quantity.degree > 2 or smooth:
            raise UnsupportedError(
                "Quadrature takes only sums of additional points, to their covariances; use simulate."
            )
        averages, functions[_REMAINDER] = _given_the_rule(averages, quantity)
        remainder = ((1.0, _REMAINDER),)
    factors = quantity.degree * (order + 1 if smooth or any(average.normal_tail for average in averages) else 1)
    curved = names if quantity.degree > 1 else {name for function in smooth for name in function.arguments}
    resamples = {average.resamples for average in averages if is_bootstrap(average) and average.name in curved}

    def source(most: int, grade: int) -> Classes:
        _admit_resamples(averages, resamples, most // 2)
        count = max(resamples, default=None)
        return Classes(averages, functions, setting, factors=min(factors, 4), most=most, grade=grade, resamples=count)

    return by_contamination(source, quantity, offset, order, remainder=remainder, progress=progress)


def _admit(averages: Sequence[Average], setting: Setting, splits: int, order: int) -> None:
    if setting.general and setting.model == "quadratic":
        raise UnsupportedError("Under the quadratic model quadrature needs equal covariances; use method='simulation'.")
    if setting.general and not setting.spherical:
        raise UnsupportedError(
            "Quadrature needs populations given by p, delta and one number for variances; use method='simulation'."
        )
    if not setting.delta:
        raise NoExpansionError("At delta=0 there is no series in 1/n to check; use a positive delta.")
    if splits > 1:
        raise UnsupportedError("Quadrature takes the joint law of one split at a time; use method='simulation'.")
    if splits and order > 1 and setting.sampling == "mixed":
        raise UnsupportedError(
            "Under mixed sampling a split has no term in 1/n², as its sizes are rounded; use order 1."
        )


def _admit_resamples(averages: Sequence[Average], resamples: set[int], order: int) -> None:
    """Refuse a bootstrap estimator at an order that quadrature does not reach.

    ``resamples`` has the numbers of resamples of those averages that the quantity is not linear in.
    """
    if len(resamples) > 1:
        raise UnsupportedError("Quadrature takes the joint law of one set of resamples at a time; use simulation.")
    if resamples and order > 1:
        raise UnsupportedError(
            "Past 1/n, the spread and the functions of a resampled average may hold half powers of n; use order 1."
        )
    for average in filter(is_bootstrap, averages):
        if average.normal_tail:
            raise UnsupportedError(f"{average.name} cannot take a normal tail over resamples; use left-out points.")
        if average.on == "b632plus" and order > 1:
            raise UnsupportedError(f"Past 1/n, the mean of {average.name} holds half powers of n; use order 1.")
        if order > 2:
            raise UnsupportedError(f"Quadrature follows the counts of {average.name}'s resamples to 1/n²; use order 2.")


def _of_names(function: Smooth) -> Callable[..., Any]:
    return lambda n, values: function.taylor(n, *(values[name] for name in function.arguments))


def _given_the_rule(averages: Sequence[Average], quantity: Quantity) -> tuple[list[Average], Callable[..., Any]]:
    """The averages and their products, and the covariance that finitely many new points have given the rule."""
    products, terms = [], []
    for a, b in itertools.product(averages, repeat=2):
        weight = quantity.weights[0].get(a.name, 0) * quantity.weights[-1].get(b.name, 0)
        if weight and a.additional and a.additional == b.additional:
            products.append(Average(f"{a.name} times {b.name}", a.formula.times(b.formula), on="new"))
            terms.append((weight / a.additional, products[-1].name, a.name, b.name))

    def covariance(n: Any, values: Mapping[str, Any]) -> Any:
        return sum(weight * (values[both] - values[a] * values[b]) for weight, both, a, b in terms)

    return [*averages, *products], covariance


def _added(parts: Sequence[Recovery]) -> Recovery:
    values, resolutions = (
        np.sum(rows, axis=0) for rows in zip(*((p.values, p.resolutions) for p in parts), strict=True)
    )
    reason = next((part.reason for part in parts if part.reason), None)
    return replace(parts[0], values=tuple(values.tolist()), resolutions=tuple(resolutions.tolist()), reason=reason)
