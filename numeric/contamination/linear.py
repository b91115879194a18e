"""Linear rules on contaminated populations, from their estimating equations."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.special import expit, logit

from numeric.arrays import Array
from numeric.contamination.fit import inverse_jacobian, root
from numeric.contamination.functions import normal_density
from numeric.contamination.nodes import Marks
from numeric.contamination.rules import SIGNS, Fitted, Law, Rule, Weighted, laws
from numeric.contamination.taylor import Ring, Substitution, Taylor, beside, degree, full_ring
from numeric.errors import ConvergenceError, UnsupportedError
from numeric.fitters.limit import class_moments, distance_limit, is_shifted, scalar_limits, score_limit
from numeric.setting import Setting, covariance_divisor

_REACH, _FARTHEST = 12.0, 38.0


class LinearRule(Rule):
    """A rule w = β0 + β'x that solves estimating equations.

    The mean of (1, x) times a residual is zero, and so is the mean of one more function for each further scalar.

    ``rows(w, y, seen, *scalars)`` gives the residual and those functions, and the scalars tend to ``limits``. D is the
    pooled standard deviation of w. The expansion is about the `score_limit`.
    """

    def __init__(
        self, setting: Setting, rows: Callable[..., Sequence[Any]], limits: Sequence[float], most: int, grade: int
    ) -> None:
        self._setting, self._rows, self._limits, self._most = setting, rows, limits, max(most, 1)
        self._share, self._grade = float(setting.fraction), grade
        self._intercept, self._scale = score_limit(setting)
        self._holds_odds = setting.sampling == "mixed" or is_shifted(setting)
        # Laws with one mean move together, so they are summed here: by their mean, and then by their label's sign.
        self._means: dict[float, dict[int, list[Taylor]]] = {}
        for law, chance in (laws(setting, 1) | laws(setting, -1)).items():
            own, by_sign = self._law_means(law, chance), self._means.setdefault(law.mean, {})
            by_sign[law.sign] = [a + b for a, b in zip(own, by_sign.get(law.sign, [0.0] * len(own)), strict=True)]
        self._inverse = functools.cache(self._new_inverse)

    def _at(self, w: Any, sign: int, seen: bool, moves: Sequence[Taylor]) -> list[Taylor]:
        scalars = (move + limit for move, limit in zip(moves, self._limits, strict=True))
        return [Taylor.of(w.ring, row) for row in self._rows(w, (1 + sign) // 2, seen, *scalars)]

    def _law_means(self, law: Law, chance: float) -> list[Taylor]:
        """A law's part in the means of the rows and of sd·z·residual/|β|, in w's mean and |β| and the scalars."""
        steepness, sign = law.steepness(self._setting), law.sign
        reach, step = min(_REACH + steepness, _FARTHEST) - self._grade, 0.2 / max(steepness, 1) * (1 + self._grade / 4)
        z = np.arange(-reach, reach, step)
        z, weights = law.sd * z, normal_density(z) * step * chance
        ring = full_ring(2 + len(self._limits), self._most)
        centre, spread, *moves = (Taylor.variable(ring, place + 1) for place in range(2 + len(self._limits)))
        w = centre + self._intercept + self._scale * law.mean + (spread + self._scale) * z
        chances = {True: self._setting.labelled, False: 1 - self._setting.labelled}
        each = [[row * (c * weights) for row in self._at(w, sign, seen, moves)] for seen, c in chances.items() if c]
        rows = [sum(own[1:], own[0]) for own in zip(*each, strict=True)]
        return [row.map(np.sum) for row in (*rows, rows[0] * z / (spread + self._scale))]

    def marks(self, sign: int, seen: bool, x: Array, weights: Array) -> Marks:
        ring = full_ring(1 + len(self._limits), self._most)
        w, *moves = (Taylor.variable(ring, place + 1) for place in range(1 + len(self._limits)))
        graded: list[list[Array]] = [[np.ones_like(x)], *([] for _ in range(self._most))]
        for row in self._at(w + self._intercept + self._scale * x, sign, seen, moves):
            size = (
                float(
                    np.linalg.norm(np.nan_to_num(row.constant * np.sqrt(weights / weights.sum()), posinf=0, neginf=0))
                )
                or 1.0
            )
            for key, c in row.terms.items():
                graded[degree(key)] += [c / size * x**j for j in range(degree(key) + 2)]
        return [np.array(rows or [0 * x]) for rows in graded]

    def _parts(self, moves: Sequence[Taylor]) -> tuple[Taylor, list[Taylor], Sequence[Taylor]]:
        """β0, β and the scalars' moves."""
        first_scalar = len(moves) - len(self._limits)
        return moves[0] + self._intercept, [moves[1] + self._scale, *moves[2:first_scalar]], moves[first_scalar:]

    def _system(self, sample: Weighted, ring: Ring, moves: Sequence[Taylor]) -> list[Taylor]:
        """The means of the estimating equations over a weighted sample, once the unknowns have made these moves.

        Under a normal law, E[x·residual] is its mean times E[residual], plus β/|β| times E[sd·z·residual].
        """
        intercept, slope, scalars = self._parts(moves)
        spread, parts = np.sqrt(sum(b * b for b in slope)).rest, []
        for mean, by_sign in self._means.items():
            at = Substitution(ring, [moves[0] + moves[1] * mean, spread, *scalars])
            for sign, means in by_sign.items():
                own = [at(row, sample.masses[SIGNS.index(sign)]) for row in means]
                parts.append([*own, own[0] * mean])
        residual, *others, along, first = (sum(column[1:], column[0]) for column in zip(*parts, strict=True))
        rows = [residual, slope[0] * along + first, *(b * along for b in slope[1:]), *others]
        for atom in sample.atoms:
            room = beside(ring, atom.weight)
            w = sum((b.within(room) * x for b, x in zip(slope, atom.x, strict=False)), intercept)
            own = self._at(w, atom.sign, atom.seen, [move.within(room) for move in scalars])
            residual, *others = (row.within(ring) * atom.weight for row in own)
            for place, x in enumerate((1.0, *atom.x)):
                rows[place] += residual * x
            for place, other in enumerate(others, 1 + len(slope)):
                rows[place] += other
        return rows

    def _new_inverse(self, axes: int) -> Array:
        count = 1 + axes + len(self._limits)
        ring = full_ring(count, 1)
        masses = [Taylor.of(ring, self._share), Taylor.of(ring, 1 - self._share)]
        system = functools.partial(self._system, Weighted(masses, [], Taylor.of(ring, 1.0)))
        inverse = inverse_jacobian(system, count)
        gaps = np.array([row.constant for row in system(ring, [Taylor(ring, {})] * count)])
        if not np.abs(inverse @ gaps).max() < 1e-7:
            cause = "a residual this steep, or one with another root" if abs(gaps).max() > 1e-13 else "so weak a fit"
            raise ConvergenceError(f"Quadrature cannot follow {cause}; use simulation, or another delta.")
        return inverse

    def _solved(self, sample: Weighted) -> tuple[Taylor, list[Taylor], Sequence[Taylor]]:
        return self._parts(root(functools.partial(self._system, sample), self._inverse(sample.axes), sample.ring))

    def fit(self, sample: Weighted) -> Fitted:
        intercept, slope, _ = self._solved(sample)
        odds = logit(sample.share) if self._holds_odds else self._setting.log_odds
        rule = Fitted(constant=intercept - odds, slope=slope, distance=lambda: self._spread(rule, sample))
        return rule

    def _spread(self, rule: Fitted, sample: Weighted) -> Any:
        along, across = rule.slope[0] ** 2, sum(b * b for b in rule.slope[1:])
        scatter = Taylor(sample.ring, {})
        for sign in SIGNS:
            mean, variance = class_moments(self._setting, sign)
            square = along * variance + across * sum(c * law.sd**2 for law, c in laws(self._setting, sign).items())
            centre = rule.score([mean])
            gaps = {atom: rule.score(atom.x) - centre for atom in sample.atoms if atom.sign == sign}
            scatter += sample.total(sign, square, {atom: gap**2 for atom, gap in gaps.items()}.get)
            scatter -= sample.total(sign, 0.0, gaps.get) ** 2 / sample.total(sign)
        return np.sqrt(scatter / (sample.total(1) + sample.total(-1)) * (sample.size / (sample.size - 2)))


class Discriminant(LinearRule):
    """Maximum likelihood for two normal classes with one covariance. An unseen label counts as its posterior.

    Let t be the label or the posterior, π its mean, and logit(π) ± q the two classes' means of w. The pooled covariance
    times β is E[x (w - logit(π) - (2t - 1) q)], and it must equal the gap of the means, E[x (t/π - (1 - t)/(1 - π))].
    """

    def __init__(self, setting: Setting, most: int, grade: int) -> None:
        self._labels = setting.model != "mixture"
        limits = float(setting.fraction), distance_limit(setting) ** 2 / 2
        super().__init__(setting, self._equations, limits, most, grade)

    def _equations(self, w: Taylor, y: int, seen: bool, share: Taylor, q: Taylor) -> list[Any]:
        t, centred = y if seen or self._labels else expit(w), w - logit(share)
        return [centred - (2 * t - 1) * q - t / share + (1 - t) / (1 - share), t - share, (2 * t - 1) * centred - q]

    def fit(self, sample: Weighted) -> Fitted:
        intercept, slope, moves = self._solved(sample)
        share, q = (move + limit for move, limit in zip(moves, self._limits, strict=True))
        shrink = covariance_divisor(sample.size, self._setting.divisor) / sample.size if self._labels else 1.0
        return Fitted(
            constant=(intercept - logit(share)) * shrink,
            slope=[b * shrink for b in slope],
            distance=lambda: np.sqrt(2 * q * shrink),
            share=None if self._labels else share,
        )


class NearestMean(Rule):
    """The slope is the difference of the class means, and the score less L is zero midway between them."""

    def __init__(self, setting: Setting, most: int, grade: int) -> None:
        self._means, self._most = {sign: class_moments(setting, sign)[0] for sign in SIGNS}, max(most, 1)

    def marks(self, sign: int, seen: bool, x: Array, weights: Array) -> Marks:
        return [np.array([np.ones_like(x), x]), *[np.array([0 * x])] * self._most]

    def _mean(self, sample: Weighted, sign: int, axis: int) -> Taylor:
        centre = 0.0 if axis else self._means[sign]
        return sample.total(sign, centre, lambda atom: atom.x[axis] if axis < len(atom.x) else 0.0) / sample.total(sign)

    def fit(self, sample: Weighted) -> Fitted:
        means = [[self._mean(sample, sign, axis) for sign in SIGNS] for axis in range(sample.axes)]
        slope = [one - two for one, two in means]
        constant = sum(((two * two - one * one) / 2 for one, two in means), Taylor(sample.ring, {}))
        return Fitted(constant=constant, slope=slope, distance=lambda: np.sqrt(sum(b * b for b in slope)))


def logistic(setting: Setting, most: int, grade: int) -> LinearRule:
    return LinearRule(setting, lambda w, y, seen: [expit(-w) if y else -expit(w)], (), most, grade)


def from_equations(setting: Setting, most: int, grade: int) -> LinearRule:
    """The rule that the setting's own estimating equations define."""
    if not (equations := setting.equations) or not (rows := equations.taylor):
        raise UnsupportedError("Quadrature needs the rule's estimating equations; use method='simulation'.")
    return LinearRule(setting, lambda w, y, seen, *scalars: rows(w, y, *scalars), scalar_limits(setting), most, grade)
