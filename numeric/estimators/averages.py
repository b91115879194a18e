"""A formula's values at the rows of a batch of samples, and their average within and then over the classes."""

from typing import Any

import numpy as np
from scipy.special import ndtr

from numeric.arrays import Array
from numeric.estimators.definitions import Average, Formula
from numeric.fitters import Fitter
from numeric.fitters.row_blocks import row_blocks
from numeric.fitters.rules import Scored


def formula_values(formula: Formula, scored: Scored, sign: Any, n1: Any, n: float, p: int) -> Array:
    """The formula at each score, for a row of class 1 where ``sign`` is 1 and of class 2 where it is -1.

    The formula is told that class 1 has n1 of n points. Overflow in it is often harmless, as in 1/(1 + exp(w)), so it
    passes in silence and the caller tests the result.
    """
    values = np.empty(scored.scores.shape)
    parts = [np.asarray(part) for part in (scored.scores, scored.distance, scored.log_odds, sign, n1 - n / 2)]
    for rows in (blocks := row_blocks(scored.scores.shape[2])):
        scores, distance, odds, side, lead = (a[..., rows] if blocks[1:] and a.shape[-1:] > (1,) else a for a in parts)
        own = side * lead + n / 2 if formula.sized else n / 2
        with np.errstate(all="ignore"):
            odds = side * odds if "L" in formula.uses else odds
            values[..., rows] = formula.function(side * scores, distance, odds, own, n - own, p)
    return values


def own_values(formula: Formula, scored: Scored, fitter: Fitter[Any]) -> Array:
    """`formula_values` with each row in its own class, and the whole sample's class sizes."""
    return formula_values(formula, scored, fitter.sign, fitter.n1[..., None], fitter.n, fitter.setting.p)


def class_means(values: Array, fitter: Fitter[Any], counts: Array | None = None, *, tail: bool = False) -> Array:
    """The mean of the values in each class, from the shape (batch, k, n) to (batch, k, 2).

    Row i counts ``counts[..., i]`` times.

    With ``tail``, each class gives Φ(-mean/sd) instead. A class with no rows has the mean zero.
    """
    members = fitter.members
    sizes = np.maximum(np.dstack([fitter.n1, fitter.n - fitter.n1]) if counts is None else counts @ members, 1)
    means: Array = (values if counts is None else values * counts) @ members / sizes
    if tail:
        squares = class_means((values - means @ members.mT) ** 2, fitter, counts)
        return np.asarray(ndtr(-means / np.sqrt(squares * sizes / (sizes - 1))))
    return means


def average(
    values: Array, fitter: Fitter[Any], counts: Array | None = None, *, share: Array | None = None, tail: bool = False
) -> Array:
    """The `class_means` weighted by the priors, or else by the ``share`` of class 1, by default the whole sample's."""
    setting = fitter.setting
    with np.errstate(all="ignore"):
        if setting.population:  # The formula need not be finite in the other class.
            own = np.where(fitter.first[:, None] == (setting.population == 1), values, 0.0)
            return class_means(own, fitter, counts, tail=tail)[..., setting.population - 1]
        if setting.sampling == "mixed" and counts is None and share is None and not tail:
            return np.asarray(np.einsum("ijk->ij", values) / fitter.n)
        means = class_means(values, fitter, counts, tail=tail)
        return blend(setting.weight(fitter.n1 / fitter.n if share is None else share), means)


def blend(weight: Any, pairs: Array) -> Array:
    """The weighted mean of the two classes' numbers, which lie along the last axis. ``weight`` is that of class 1."""
    return np.asarray(weight * pairs[..., 0] + (1 - weight) * pairs[..., 1])


def finished(estimator: Average, values: Array) -> Array:
    """The values, held to [0, 1] if the estimator is clipped."""
    return np.clip(values, 0, 1) if estimator.clipped else values
