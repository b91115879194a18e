"""Logistic regression on a single data set, and what one Newton step says of leaving each row out.

With z = (1, x), the fitted chance π of class 1 and the information H = Σπ(1 - π)zz', a row moves the coefficients by
about H⁻¹z(y - π).
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from numeric.arrays import Array, Indices, Mask
from numeric.fitters.fitter import Fitter, Updates, Which
from numeric.fitters.linear import SEPARABLE, at_priors
from numeric.fitters.logistic import LogisticFitter, fit_logistic_rows
from numeric.fitters.row_blocks import row_blocks
from numeric.fitters.rules import LinearRules, Rule, Rules, Scored
from numeric.setting import Setting

# Above this many numbers, memory matters more than the time to compile a second entry to Newton's method.
_LARGE = 2**22
# More than the error that the fitter leaves in a margin.
_UNSETTLED = 1e-7


def _limit(x: Array, first: Mask, setting: Setting) -> Rule | str:
    # Imported late, because SciPy's optimisers are slow to load and most data do not need them.
    from numeric.fitters.widest_margin import logistic_limit

    return logistic_limit(x, first, log_odds=setting.known_odds)


class SeparableLogistic(Fitter[Rule]):
    """The fitter for data whose classes are separable, where the rule is the limit that ``widest_margin`` finds.

    Every refit is such a limit too, since any part of the data is separable or singular.
    """

    data_cost = LogisticFitter.data_cost

    @property
    def work(self) -> tuple[int, int]:
        return 5, self.n

    def fit(self, x: Array, first: Mask, seen: Mask | None, which: Which) -> Rule:
        rule = _limit(x[0], first[0], self.setting)
        return Rule(np.zeros_like, 1.0, 0.0, {rule: np.ones(1, dtype=bool)}) if isinstance(rule, str) else rule

    def weighted(self, weights: NDArray[Any], wanted: Mask, found: Scored | None = None) -> Scored:
        return replace(Scored.blank(*weights.shape), failures={SEPARABLE: wanted})

    def limit(self, rows: Indices) -> Rule | str:
        return _limit(*self.taken(rows), self.setting)


@dataclass(eq=False, kw_only=True)
class SingleLogistic(LogisticFitter):
    """The fitter for one data set that has a fit. It makes only one copy of a large sample.

    The columns of ``x @ whitener`` should have a spread near 1.
    """

    whitener: Array

    has_quick_signs = True

    def __post_init__(self) -> None:
        self._first: Mask = self.first[0]
        self._rows: Indices = self.places(np.arange(len(self._first)))
        self._is_large = len(self._rows) * self.setting.p > _LARGE
        self.whole = self._in_blocks(np.arange(len(self._rows))) if self._is_large else None
        super().__post_init__()

    def _in_blocks(self, rows: Indices) -> LinearRules:
        return at_priors(fit_logistic_rows(self.x[0], self._rows[rows], self._first[rows], self.whitener), self.setting)

    def fit_rows(self, samples: Indices, rows: Indices) -> Rules:
        if self._is_large:
            return LinearRules.joined([self._in_blocks(part) for part in rows])
        return super().fit_rows(samples, rows)

    def limit(self, rows: Indices) -> Rule | str:
        return _limit(*self.taken(rows), self.setting)

    def _own_scores(self) -> Array:
        """The fitted log-odds of class 1, before any shift to known priors."""
        own_odds = math.log(self.n1.item() / (self.n - self.n1.item()))
        return np.asarray(self.scores(self.rules)[0] - self.rules.log_odds[0] + own_odds)

    def _offsets(self, block: slice) -> Array:
        return np.asarray(self.x[0, self._rows[block]] - self.x[0, self._rows[0]])

    def _information(self) -> Array:
        """H, on whitened columns."""
        scores, size = self._own_scores(), len(self.whitener) + 1
        weights, information = expit(scores) * expit(-scores), np.zeros((size, size))
        for block in row_blocks(len(scores)):
            z = np.insert(self._offsets(block) @ self.whitener, 0, 1.0, axis=1)
            information += z.T * weights[block] @ z
        return information

    def updates(self, *, signs_only: bool = False) -> Updates:
        """Each row's margin without it, after one step. Rows are pending unless the step proves the margin's sign.

        Let m be the fitted chance of the row's wrong class, and q = z'H⁻¹z for the H without the row. The step lowers
        the margin by mq. Let R² bound that quadratic form over all rows, and a = Rm√q. A change of t in a margin
        changes its weight in H by a factor of at most eᵗ, from which the refit exists if a < 1, and its fall in the
        margin is within mq(-log(1 - a)/a - 1) of the step's. That is at most mqa where a ≤ 1/2.
        """
        if not signs_only:
            return super().updates()
        sign, log_odds = self.sign[0, 0], self.setting.known_odds
        first, (values, vectors) = self._first, np.linalg.eigh(self._information())
        root = vectors / np.sqrt(values)
        slopes, margins = self.whitener @ root[1:], sign * self._own_scores()
        parts = (self._offsets(block) @ slopes + root[0] for block in row_blocks(len(first)))
        form, wrong = np.concatenate([np.einsum("ij,ij->i", part, part) for part in parts]), expit(-margins)
        remaining = 1 - wrong * (1 - wrong) * form
        fall, reach = wrong * form / remaining, wrong * np.sqrt(form * form.max()) / remaining
        own = np.where(first, self.n1[0], self.n - self.n1[0])
        own_odds = np.log((own - 1) / (len(first) - own))
        odds = own_odds if log_odds is None else sign * log_odds
        margins += odds - own_odds - fall
        # A row that the rule gets right by far has a small a even if it is all that keeps H from being singular.
        proved = (remaining > 0.1) & (reach <= 0.5) & (np.abs(margins) > fall * reach + _UNSETTLED)
        return Scored(self.sign * margins, np.ones(self.sign.shape), self.sign * odds), ~proved[None]
