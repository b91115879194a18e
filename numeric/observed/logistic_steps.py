"""What one Newton step says of each row's part in a logistic fit.

With z = (1, x), the fitted chance π of class 1 and the information H = Σπ(1 - π)zz', a row moves the coefficients by
about H⁻¹z(y - π).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from numeric.arrays import Array, Indices, Mask
from numeric.observed.data import Data
from numeric.observed.fits import Points, Shortcut, class_sizes, signed
from numeric.rules.row_blocks import row_blocks

# More than the error that the fitter leaves in a margin.
_UNSETTLED = 1e-7


@dataclass(frozen=True, eq=False)
class LogisticSteps:
    """``scores`` gives the labelled rows' fitted log-odds of class 1, before any shift to known priors."""

    data: Data
    whitener: Array
    scores: Callable[[], Array]

    @cached_property
    def _rows(self) -> Indices:
        return np.flatnonzero(self.data.labelled)

    @cached_property
    def _first(self) -> Mask:
        return self.data.first[self.data.labelled]

    def _offsets(self, block: slice) -> Array:
        return np.asarray(self.data.x[self._rows[block]] - self.data.x[self._rows[0]])

    def _centred(self, scores: Array) -> Array:
        return np.asarray(scores - np.where(self._first, scores[self._first].mean(), scores[~self._first].mean()))

    @cached_property
    def _sums(self) -> tuple[Array, Array]:
        """On whitened columns: H, and the mean of ez, where e is a row's score less its class's mean."""
        scores, size = self.scores(), len(self.whitener) + 1
        weights, e = expit(scores) * expit(-scores), self._centred(scores)
        information, gradient = np.zeros((size, size)), np.zeros(size)
        for block in row_blocks(len(e)):
            z = np.insert(self._offsets(block) @ self.whitener, 0, 1.0, axis=1)
            information += z.T * weights[block] @ z
            gradient += e[block] @ z / len(e)
        return information, gradient

    def influence(self, distance: float) -> Array:
        """Each row's part in the error of D, where D² = b'Sb for the slope b and the pooled covariance S.

        Beside moving b, the row moves b'Sb by (e² - D²)/n at a fixed b. Sb is the mean of ex.
        """
        scores, direction = self.scores(), np.linalg.solve(*self._sums)
        n, slope = len(scores), self.whitener @ direction[1:]
        reach = direction[0] + np.concatenate([self._offsets(block) @ slope for block in row_blocks(n)])
        spread = (self._centred(scores) ** 2 - distance**2) / (2 * n)
        return np.asarray((reach * (self._first - expit(scores)) + spread) / distance)

    def left_out_signs(self, log_odds: float | None) -> Shortcut:
        """Each row's margin without it, after one step. Rows are pending unless the step proves the margin's sign.

        Let m be the fitted chance of the row's wrong class, and q = z'H⁻¹z for the H without the row. The step lowers
        the margin by mq. Let R² bound that quadratic form over all rows, and a = Rm√q. A change of t in a margin
        changes its weight in H by a factor of at most eᵗ, from which the refit exists if a < 1, and its fall in the
        margin is within mq(-log(1 - a)/a - 1) of the step's. That is at most mqa where a ≤ 1/2.
        """
        first, (values, vectors) = self._first, np.linalg.eigh(self._sums[0])
        root = vectors / np.sqrt(values)
        slopes, margins = self.whitener @ root[1:], signed(first, self.scores())
        parts = (self._offsets(block) @ slopes + root[0] for block in row_blocks(len(first)))
        form, wrong = np.concatenate([np.einsum("ij,ij->i", part, part) for part in parts]), expit(-margins)
        remaining = 1 - wrong * (1 - wrong) * form
        fall, reach = wrong * form / remaining, wrong * np.sqrt(form * form.max()) / remaining
        own = np.where(first, *class_sizes(first))
        own_odds = np.log((own - 1) / (len(first) - own))
        odds = own_odds if log_odds is None else signed(first, log_odds)
        margins += odds - own_odds - fall
        # A row that the rule gets right by far has a small a even if it is all that keeps H from being singular.
        proved = (remaining > 0.1) & (reach <= 0.5) & (np.abs(margins) > fall * reach + _UNSETTLED)
        return Shortcut(Points(margins, 1.0, odds), ~proved)
