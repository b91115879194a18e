"""The result of a simulation, and the statistics that are read from it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations, combinations_with_replacement, product

import numpy as np

from numeric.arrays import Array, Mask
from numeric.errors import InputError
from numeric.results import Estimate
from numeric.simulation.moments import Moments
from numeric.simulation.sampler import Draws

Weights = Mapping[str, float]
"""A weighted sum of a run's estimators, by name."""

REPLICATES_PER_CONTROL = 50
_ROUNDING = 16 * float(np.finfo(float).eps)


@cache
def _monomials(size: int, degree: int) -> dict[tuple[int, ...], int]:
    """The row of each product of up to ``degree`` of ``size`` values, lowest degree first."""
    terms = (term for k in range(degree + 1) for term in combinations_with_replacement(range(size), k))
    return {term: row for row, term in enumerate(terms)}


def features(draws: Draws, kept: Mask, shift: Array, degree: int) -> Array:
    """The rows whose moments a run keeps: 1, the shifted values and their products, then the controls.

    All but the controls are zero on a failed replicate, so a conditional moment is a ratio to the first row's mean.
    """
    size, monomials = len(shift), _monomials(len(shift), degree)
    rows = np.empty((len(monomials) + len(draws.controls), len(kept)))
    rows[0] = kept
    values = np.subtract(draws.values, shift[:, None], out=rows[1 : 1 + size])
    values[:, np.flatnonzero(~kept)] = 0
    for term, place in monomials.items():
        if len(term) > 1:
            np.multiply(rows[monomials[term[:-1]]], values[term[-1]], out=rows[place])
    for row, control in zip(rows[len(monomials) :], draws.controls, strict=True):
        row[:] = control
    return rows


@dataclass(frozen=True, kw_only=True, eq=False)
class Run:
    """The accumulated moments of a simulation.

    ``replicates`` counts every sample drawn, and ``failures`` those left out, by cause. ``halves`` holds the moments
    of `features`, whose products go up to ``degree``, in two independent halves of the replicates.
    """

    names: tuple[str, ...]
    method: str
    failures: Mapping[str, int]
    degree: int
    shift: Array
    value_errors: tuple[float, ...]
    halves: tuple[Moments, Moments]

    def __repr__(self) -> str:
        return f"Run(names={self.names}, replicates={self.replicates}, left_out={self.left_out:g})"

    @property
    def replicates(self) -> int:
        """The number of training samples drawn."""
        return self.halves[0].count + self.halves[1].count

    @property
    def left_out(self) -> float:
        """The share of the samples on which the estimators were not defined."""
        return sum(self.failures.values()) / self.replicates

    def mean(self, name: str) -> Estimate:
        """The mean of one estimator."""
        return self.value([{name: 1.0}])

    def variance(self, name: str) -> Estimate:
        """The variance of one estimator over training samples."""
        return self.value([{name: 1.0}] * 2)

    def value(self, sums: Sequence[Weights], *, constant: float = 0.0, squared: bool = False) -> Estimate:
        """The joint cumulant of the sums, given that the estimators are defined.

        ``constant`` is added to a single sum, and ``squared`` asks for its mean square. Each is a function of the
        moments, and its standard error is that of its linearisation in them.
        """
        if len(sums) > self.degree:
            raise InputError(f"This run keeps moments up to degree {self.degree}; simulate with degree={len(sums)}.")
        vectors = [self._vector(weights) for weights in sums]
        numerical = [float(np.abs(w) @ (self.value_errors + _ROUNDING * np.abs(self.shift))) for w in vectors]
        w, offset = vectors[0], float(vectors[0] @ self.shift) + constant
        if len(sums) == 1 and not squared:
            mean, error = self._conditional_mean(self._product([w]))
            value, slack = offset + mean, numerical[0]
        elif squared or (len(sums) == 2 and np.array_equal(w, vectors[1])):
            value, error = self._square(w, offset if squared else None)
            slack = numerical[0] * (2 * math.sqrt(value))
        else:
            value, error = self._cumulant(vectors)
            # A numerical error in one sum enters multiplied by the deviations of the others.
            spreads = [math.sqrt(self._square(w, None)[0]) for w in vectors]
            slack = sum(e * math.prod(spreads[:i] + spreads[i + 1 :]) for i, e in enumerate(numerical))
        return Estimate(
            value=value,
            error=math.hypot(error, slack),
            error_kind="standard error",
            method=self.method,
            left_out=self.left_out,
        )

    def _vector(self, weights: Weights) -> Array:
        for name in weights:
            if name not in self.names:
                raise InputError(f"{name!r} was not simulated; this run has {', '.join(self.names)}.")
        return np.array([weights.get(name, 0.0) for name in self.names], dtype=float)

    def _product(self, vectors: Sequence[Array], centres: Sequence[float] | None = None) -> Array:
        """The product of weighted sums of the shifted values, each less its centre, as a combination of features."""
        monomials = _monomials(len(self.names), self.degree)
        factors: list[list[tuple[tuple[int, ...], float]]] = [
            [((), -centre), *(((i,), weight) for i, weight in enumerate(w) if weight)]
            for w, centre in zip(vectors, centres or [0.0] * len(vectors), strict=True)
        ]
        combination = np.zeros(len(monomials))
        for terms in product(*factors):
            term = tuple(sorted(i for index, _ in terms for i in index))
            combination[monomials[term]] += math.prod(weight for _, weight in terms)
        return combination

    def _square(self, w: Array, centre: float | None) -> tuple[float, float]:
        """The mean of (y + centre)² for a sum y of the shifted values, or without a centre its variance."""
        linear, lost = self._product([w]), 0.0
        if centre is None:
            # Centring on the estimated mean loses that estimate's variance.
            mean, error = self._conditional_mean(linear)
            centre, lost = -mean, error**2
        value, error = self._conditional_mean(self._product([w, w]) + 2 * centre * linear)
        return max(value + centre**2 + lost, 0.0), error

    def _cumulant(self, vectors: Sequence[Array]) -> tuple[float, float]:
        """A joint cumulant of two to four sums, as the mean of a polynomial that is also its influence function.

        With a, b, c, d the centred sums, and each sum below over the distinct ways to choose the letters, these are

            ab,    abc - Σ a E(bc),    abcd - Σ a E(bcd) - Σ ab E(cd) + Σ E(ab) E(cd).

        The lower moments in them are estimated first, with the controls. Their errors enter only in pairs, so the bias
        is smaller than the standard error by the root of the number of replicates.
        """
        means, everyone = [self._conditional_mean(self._product([w]))[0] for w in vectors], range(len(vectors))

        def centred(chosen: Sequence[int]) -> Array:
            return self._product([vectors[i] for i in chosen], [means[i] for i in chosen])

        groups = [group for size in range(2, len(vectors)) for group in combinations(everyone, size)]
        moments = {group: self._conditional_mean(centred(group))[0] for group in groups}
        influence, pairs = centred(everyone), 0.0
        for group, moment in moments.items():
            others = tuple(i for i in everyone if i not in group)
            influence -= moment * centred(others)
            pairs += moment * moments.get(others, 0.0) / 2
        constant, influence[0] = float(influence[0]) + pairs, 0.0
        value, error = self._conditional_mean(influence)
        return value + constant, error

    def _conditional_mean(self, combination: Array) -> tuple[float, float]:
        """The mean of a combination of the features over the kept samples, and its standard error."""
        own = len(combination)
        pooled = self.halves[0] + self.halves[1]
        share = 1 - self.left_out
        plain = float(combination @ pooled.mean[:own]) / share
        # The influence function of the ratio of two means.
        influence = np.concatenate([[-plain], combination[1:]]) / share
        variance = max(float(influence @ pooled.scatter[:own, :own] @ influence), 0.0)
        size = np.abs(influence) @ np.sqrt(np.diag(pooled.scatter)[:own])
        correction, controls = 0.0, len(pooled.mean) - own
        if controls and pooled.count * share >= REPLICATES_PER_CONTROL * controls:
            correction, variance = min((0.0, variance), self._controlled(influence), key=lambda pair: pair[1])
        return plain + correction, math.sqrt((variance + _ROUNDING * size**2) / (pooled.count * (pooled.count - 1)))

    def _controlled(self, influence: Array) -> tuple[float, float]:
        """The controls' correction to a mean, and the sum of squares that they leave.

        Each half uses the regression fitted on the other. The correction then has mean zero, and the residuals are
        out of sample, so overfitting cannot shrink the standard error.
        """
        own = len(influence)
        correction = squares = 0.0
        for half, other in (self.halves, self.halves[::-1]):
            slopes = np.linalg.lstsq(other.scatter[own:, own:], other.scatter[own:, :own] @ influence)[0]
            residual = np.concatenate([influence, -slopes])
            correction -= float(slopes @ half.mean[own:]) * half.count / self.replicates
            squares += float(residual @ half.scatter @ residual)
        return correction, max(squares, 0.0)
