"""From noisy values at a ladder of sample sizes to the coefficients of their series in 1/n."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtri

from numeric.arrays import Array
from numeric.results import Estimate, Recovery, unrecovered

Ladder = Sequence[tuple[int, Estimate]]

MISFIT = (
    "The values fit no series in 1/n, so the ladder has not reached it; move the point away from a kink or a steep "
    "part of the formula."
)
_ALL_ZERO = "Every sample gave exactly zero, which sets no resolution; move to a point at which the estimator varies."
_NUISANCE_TERMS = 6
_MISFIT_LEVEL = 1e-3
_WIDENINGS = (1.0, 4.0, 16.0, 64.0)
_LARGEST_RATIO = 8.0
_ROUNDING = 1e-14
_MOST_BEYOND = 1e-5
_DECISIVE_MISFIT = 25.0


def regress(
    ladder: Ladder,
    claimed: Sequence[float],
    *,
    growth: float,
    deviations: float,
    shared_error: float = 0.0,
    lead: int = 1,
    half_powers: bool = False,
) -> Recovery:
    """Recover as many coefficients as are claimed, by generalised least squares.

    The terms beyond the claimed ones are nuisance. Coefficient j among them is taken as a random effect with standard
    deviation size·growth^j, where size is the largest |cⱼ|/growth^j, j ≥ 1, that the data show. So the standard
    error of a recovered coefficient includes truncation. Where the ladder does not fit, the growth is widened, and if
    that does not help, nothing is resolved. A resolution is ``deviations`` standard errors.

    Each coefficient that the data do not reject is fixed at its claimed value for the recovery of the higher ones.
    ``shared_error`` is an error common to all the values, such as that of a constant term. ``lead`` is
    the first power of 1/n that is expected: the size is then judged from that one on, but the lower ones stay free.
    With ``half_powers`` the nuisance terms go in steps of n^(-1/2) from the last claimed one.
    """
    if not all(estimate.error or estimate.value for _, estimate in ladder):
        return unrecovered("simulation", len(claimed), _ALL_ZERO, ladder)
    count, lowest = len(claimed), min(n for n, _ in ladder)
    problem, units = _posed(ladder, claimed, shared_error, half_powers)
    lead = problem.first_power(lead)
    for widening in _WIDENINGS:
        spreads = problem.nuisance_spreads(widening * growth / lowest, lead)
        if problem.fit({}, spreads)[2] <= chdtri(len(ladder) - count, _MISFIT_LEVEL):
            break
    else:
        return unrecovered("simulation", count, MISFIT, ladder)
    fixed: dict[int, float] = {}
    recovered, resolutions = [], []
    for k, (claim, unit) in enumerate(zip(claimed, units, strict=True)):
        coefficients, standard_errors, _ = problem.fit(fixed, spreads)
        recovered.append(float(coefficients[k] * unit))
        resolutions.append(float(deviations * standard_errors[k] * unit))
        if abs(claim - recovered[k]) <= resolutions[k]:
            fixed[k] = claim / unit
    return Recovery(method="simulation", values=tuple(recovered), resolutions=tuple(resolutions), ladder=tuple(ladder))


def regress_each(
    ladder: Ladder,
    known: Sequence[float],
    *,
    growth: float,
    deviations: float,
    shared_error: float = 0.0,
    half_powers: bool = False,
) -> Recovery:
    """Recover each coefficient with all the others held at the values ``known`` from quadrature.

    That needs few sizes and few replicates. The terms beyond are random effects as in `regress`, sized from the known
    corrections, which must not all be zero. The result means something only if it agrees with all the known values.
    """
    if not all(estimate.error or estimate.value for _, estimate in ladder):
        return unrecovered("simulation", len(known), _ALL_ZERO, ladder)
    problem, units = _posed(ladder, known, shared_error, half_powers)
    scaled, ratio = np.divide(known, units), growth / units[1]
    sizes = np.abs(scaled) / ratio ** np.arange(len(known))
    spreads = sizes[1:].max() * ratio**problem.beyond
    fits = [problem.fit({j: c for j, c in enumerate(scaled) if j != k}, spreads) for k in range(len(known))]
    return Recovery(
        method="simulation",
        values=tuple(float(fit[0][k] * units[k]) for k, fit in enumerate(fits)),
        resolutions=tuple(float(deviations * fit[1][k] * units[k]) for k, fit in enumerate(fits)),
        ladder=tuple(ladder),
    )


def _posed(
    ladder: Ladder, claimed: Sequence[float], shared_error: float, half_powers: bool
) -> "tuple[_Problem, Array]":
    """The problem in powers of min(n)/n, and its units: there coefficient j is cⱼ/units[j]."""
    sizes = np.array([n for n, _ in ladder], dtype=float)
    values = np.array([estimate.value for _, estimate in ladder])
    errors = np.hypot([estimate.error for _, estimate in ladder], _ROUNDING * values)
    shared = math.hypot(shared_error, _ROUNDING * claimed[0])
    count, step = len(claimed), 0.5 if half_powers else 1.0
    beyond = count - 1 + np.arange(step, _NUISANCE_TERMS + step, step)
    return _Problem(sizes.min() / sizes, values, errors, count, beyond, shared), sizes.min() ** np.arange(count)


@dataclass(frozen=True)
class _Problem:
    """Values with independent errors and one shared error, to be fitted by a series in x.

    It has ``count`` whole powers, and then the nuisance terms' powers, ``beyond``.
    """

    x: Array
    values: Array
    errors: Array
    count: int
    beyond: Array
    shared_error: float

    def first_power(self, expected: int) -> int:
        """The power at which the series starts: the expected one, unless an earlier start fits decisively better."""

        def misfit(lead: int) -> float:
            powers = np.array([0, *range(lead, lead + max(self.count + 1 - expected, 2))])
            found = _least_squares(self.x[:, None] ** powers / self.errors[:, None], self.values / self.errors)[2]
            return found + _DECISIVE_MISFIT * (lead < expected)

        return min(range(1, expected + 1), key=misfit)

    def nuisance_spreads(self, ratio: float, lead: int) -> Array:
        """Standard deviations for the higher coefficients, if each from ``lead`` on may be ``ratio`` times the last."""
        powers = np.array([0, *range(lead, max(self.count + 1, lead + 2))])
        design = self.x[:, None] ** powers / self.errors[:, None]
        coefficients, errors, _ = _least_squares(design, self.values / self.errors)
        # A term counts only as far as it stands out of the noise; the first counts with its noise.
        seen = np.maximum(np.abs(coefficients) - 2 * errors, 0)
        if seen[1] > 0:
            # A formula that varies quickly has a faster growth of its own, which shows in its first corrections.
            # As their ratio nears 1 the fit understates it, so the allowance rises faster than the ratio (a heuristic).
            own = ((seen[2:] / abs(coefficients[1])) ** (1 / (powers[2:] - lead))).max()
            ratio = max(ratio, min(2 * own * (1 + 5 * own), _LARGEST_RATIO))
        seen[1] = abs(coefficients[1]) + errors[1]
        size = (seen / ratio**powers)[1:].max()
        return np.asarray(size * ratio**self.beyond)

    def fit(self, fixed: Mapping[int, float], spreads: Array) -> tuple[dict[int, float], dict[int, float], float]:
        """The free coefficients, their standard errors and the chi-square of the fit."""
        free = [k for k in range(self.count) if k not in fixed]
        powers = self.x[:, None] ** np.r_[np.arange(self.count), self.beyond]
        effects = np.column_stack([powers[:, self.count :] * spreads, np.full(len(self.x), self.shared_error)])
        # Values with almost no noise would show the terms beyond the last effect, so a little of those counts as noise.
        noise = np.hypot(self.errors, np.minimum(effects[:, -2] * self.x, _MOST_BEYOND * np.ptp(self.values)))
        observed = np.column_stack([powers[:, free], effects]) / noise[:, None]
        # A random effect in units of its spread is a parameter with one more observation: 0 ± 1.
        design = np.vstack([observed, np.eye(observed.shape[1])[len(free) :]])
        rest = self.values - sum(value * powers[:, k] for k, value in fixed.items())
        target = np.concatenate([rest / noise, np.zeros(effects.shape[1])])
        coefficients, errors, misfit = _least_squares(design, target)
        return dict(zip(free, coefficients, strict=False)), dict(zip(free, errors, strict=False)), misfit


def _least_squares(design: Array, target: Array) -> tuple[Array, Array, float]:
    q, r = np.linalg.qr(design)
    inverse = np.linalg.inv(r)
    projected = q.T @ target
    return inverse @ projected, np.linalg.norm(inverse, axis=1), float(np.sum((target - q @ projected) ** 2))
