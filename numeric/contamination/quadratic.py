"""The quadratic rule on contaminated populations."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from numeric.arrays import Array
from numeric.contamination.nodes import Marks
from numeric.contamination.rules import SIGNS, Atom, Fitted, Rule, Weighted
from numeric.contamination.taylor import Taylor
from numeric.setting import Setting


class QuadraticRule(Rule):
    """Each class has its own mean and its own covariance, with the divisor n_i - 1."""

    degree = 2

    def __init__(self, setting: Setting, most: int, grade: int) -> None:
        self._setting = setting

    def marks(self, sign: int, seen: bool, x: Array, weights: Array) -> Marks:
        return [x ** np.arange(3)[:, None]]

    def _log_density(self, sample: Weighted, sign: int) -> list[Any]:
        """A class's fitted log-density: its constant, slope and curvature, and the curvature on the other axes."""
        axes, mass, centre = sample.axes, sample.total(sign), np.eye(sample.axes)[0] * sign * self._setting.delta / 2

        def gap(atom: Atom, i: int) -> Any:
            return atom.x[i] - centre[i] if i < len(atom.x) else 0.0

        def mean(*own: int) -> Taylor:
            return (
                sample.total(sign, float(own[1:] == own[:1]), lambda atom: math.prod(gap(atom, i) for i in own)) / mass
            )

        count = sample.size * mass / (sample.total(1) + sample.total(-1))
        means, unbiased = _array([mean(i) for i in range(axes)]), count / (count - 1)
        covariance = [[(mean(i, j) - means[i] * means[j]) * unbiased for j in range(axes)] for i in range(axes)]
        precision, log_determinant = _inverted(covariance)
        elsewhere = sample.total(sign, 1.0, lambda _: 0.0) / mass * unbiased
        log_determinant += (self._setting.p - axes) * np.log(elsewhere)
        slope = precision @ (means + centre)
        return [-(slope @ (means + centre) + log_determinant) / 2, slope, -precision, -1 / elsewhere]

    def fit(self, sample: Weighted) -> Fitted:
        one, two = (self._log_density(sample, sign) for sign in SIGNS)
        constant, slope, curvature, elsewhere = (a - b for a, b in zip(one, two, strict=True))
        return Fitted(
            constant=constant,
            slope=list(slope),
            curvature=curvature.tolist(),
            elsewhere=elsewhere,
        )


def _array(entries: Sequence[Any]) -> Any:
    return np.array(entries, dtype=object)


def _inverted(matrix: list[list[Taylor]]) -> tuple[Any, Any]:
    """The inverse and the log-determinant, by the sweep operator."""
    log_determinant, size = 0, range(len(matrix))
    for k in size:
        log_determinant += np.log(matrix[k][k])
        inverse = 1 / matrix[k][k]
        row = [-inverse if j == k else matrix[k][j] * inverse for j in size]
        matrix = [
            [row[j] if i == k else row[i] if j == k else matrix[i][j] - matrix[i][k] * row[j] for j in size]
            for i in size
        ]
    return -_array(matrix), log_determinant


def moments_across(rule: Fitted, x: Array, p: int, most: int) -> list[Any]:
    """At first coordinates x, the moments of the log-odds' move over the other coordinates, which are standard normal.

    For b'z + z'Az/2, the cumulant of order r is (r - 1)!/2 times tr(A^r) + r·b'A^(r-2)b.
    """
    assert rule.curvature
    whole = _array([[entry.rest for entry in row] for row in rule.curvature])
    across, elsewhere = whole[1:, 1:], rule.elsewhere.rest
    slope = _array([b.rest + a * x for b, a in zip(rule.slope[1:], whole[0, 1:], strict=True)])
    cumulants, moments, power, pushed, scalar = [], [1.0], across, slope, elsewhere
    for r in range(1, most + 1):
        total = sum(np.diagonal(power), scalar * (p - len(whole)))
        if r > 1 and len(slope):
            total, pushed = total + r * (slope @ pushed), across @ pushed
        cumulants.append(total * (math.factorial(r - 1) / 2) + (rule.score([x]).rest if r == 1 else 0))
        moments.append(sum(math.comb(r - 1, j) * cumulants[j].rest * moments[r - 1 - j] for j in range(r)))
        power, scalar = power @ across, scalar * elsewhere
    return moments
