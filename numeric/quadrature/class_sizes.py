"""The class sizes that a mean is averaged over, and how finely."""

import math
from dataclasses import dataclass

import numpy as np

from numeric.arrays import Array
from numeric.errors import UnsupportedError
from numeric.estimators import Average, Formula
from numeric.estimators.schemes import is_split, split_of, tested_share
from numeric.fitters import Needs
from numeric.quadrature import laws
from numeric.quadrature.refinement import COUNTS
from numeric.quadrature.rules import Rule, gauss
from numeric.setting import Setting

_MAX_SUMMED = 400
_MAX_REMAINDERS = 20
_UNUSABLE_SHARE = 1e-8


@dataclass(frozen=True)
class ClassSizes:
    """The law of n1, in parts that each get a Gauss rule, and the counts that those rules may have."""

    parts: list[Rule]
    counts: list[int]
    dropped: float = 0.0
    """The share of the law that cannot be split, and is not in the parts."""

    def rule(self, count: int) -> list[tuple[float, float, int]]:
        """Values of n1, whole only where the count covers the law, each with its weight and a size from its part."""
        return [
            (float(size), masses.sum() * chance, round(sizes[0]))
            for sizes, masses in self.parts
            for size, chance in zip(*gauss(sizes, masses, count), strict=True)
        ]


def class_sizes(estimator: Average, setting: Setting, n: int, n1: float, depth: float, probe: int = 8) -> ClassSizes:
    """The given n1 under separate sampling; the binomial law under mixed sampling.

    Where nΔ² is small the mean bends sharply at n1 = n2, as L changes sign, so the law is cut there. A formula that
    itself bends in L or n1 could do so beyond the nodes of a short rule, and gets the whole sum or a long rule. It
    is taken to bend if a rule of ``probe`` nodes does not average it.
    """
    formula = estimator.formula
    if setting.sampling == "separate":
        if is_split(estimator):
            split_of(estimator).require(estimator, (round(n1), n - round(n1)), Needs.linear(setting.p))
        return ClassSizes([(np.array([n1]), np.ones(1))], [1])
    sizes, masses = laws.class_size_law(n, setting.prior, depth)
    if is_split(estimator):
        return _by_remainder(estimator, setting, n, sizes, masses)
    parts = [(sizes, masses)]
    smooth = _is_smooth(formula, setting, n, sizes, masses, min(probe, max(8, len(sizes) // 3)))
    if not smooth and len(sizes) <= _MAX_SUMMED:
        return ClassSizes(parts, [len(sizes)])
    if n >= 100 and (n * setting.delta**2 < 100 or not smooth):
        parts = [(sizes[side], masses[side]) for side in (2 * sizes <= n, 2 * sizes > n) if side.any()]
    most = max(len(part) for part, _ in parts)
    counts = [count for count in COUNTS if (0 if smooth else 20) <= count < most]
    return ClassSizes(parts, counts + [most] * 3 if most <= _MAX_SUMMED else counts)


def _by_remainder(estimator: Average, setting: Setting, n: int, sizes: Array, masses: Array) -> ClassSizes:
    """The mean of a split is smooth in n1 only among sizes that are rounded alike, and on one side of n1 = n2."""
    period = tested_share(estimator).denominator
    kept = split_of(estimator).usable(
        estimator, np.array([sizes, n - sizes], dtype=int), Needs.linear(setting.p), mixed=True
    )
    dropped = float(masses[~kept].sum())
    if dropped > _UNUSABLE_SHARE or period > _MAX_REMAINDERS:
        raise UnsupportedError(
            f"Under mixed sampling, quadrature for {estimator.name} needs n so large that nearly every sample can be "
            f"split, and at most {_MAX_REMAINDERS} folds or a test share with such a denominator; use simulate."
        )
    labels = 2 * (sizes % period) + (2 * sizes > n) * (n * setting.delta**2 < 100)
    chosen = [kept & (labels == label) for label in np.unique(labels[kept])]
    most = max(int(part.sum()) for part in chosen)
    counts = [count for count in COUNTS if count < most] + [most] * 3 * (most <= _MAX_SUMMED)
    return ClassSizes([(sizes[part], masses[part]) for part in chosen], counts, dropped)


def _is_smooth(formula: Formula, setting: Setting, n: int, sizes: Array, masses: Array, probe: int) -> bool:
    """Whether a short Gauss rule averages the formula itself over n1, at two typical points."""
    distance = math.hypot(setting.delta, 0.5) * np.array([[1.0], [1.3]])

    def means(n1: Array, weights: Array) -> Array:
        own = np.array([n1, n - n1])[:, None]
        values = formula.function(distance - 1.2, distance, np.log(own / (n - own)), own, n - own, float(setting.p))
        return np.asarray(np.broadcast_to(values, (2, 2, len(n1))) @ weights)

    with np.errstate(all="ignore"):
        return np.allclose(means(*gauss(sizes, masses, probe)), means(sizes, masses), rtol=1e-11, atol=1e-15)
