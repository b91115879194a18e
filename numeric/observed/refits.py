"""The rule on chosen rows of one data set. A refit that is separable or singular takes its limit, and is counted."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from numeric.arrays import Array, Indices, Mask
from numeric.errors import InputError
from numeric.observed.ridge import Rule
from numeric.resampling import Needs, Refit, Refitted

_ANY_RANK = Needs(total=4)


@dataclass(kw_only=True, eq=False)
class Refits:
    """A `Refit` of a single sample.

    Attributes
    ----------
    x, among
        All rows, and those of them that are chosen from and scored.
    ordinary
        The model's own fitter, or None where it is known to fail.
    limit
        The rule on rows where that fails, or the reason for none. A user's fitter has no limit.
    on_counts
        A quicker form of ``ordinary`` for many resamples, as `NormalRefit.weighted` is.
    at_limit
        How many refits have taken the limit so far.
    """

    x: Array
    among: Mask
    ordinary: Refit | None
    limit: Callable[[Indices], Rule | str] | None
    needs: Needs = _ANY_RANK
    on_counts: Callable[[Array, Mask], Refitted] | None = None
    at_limit: int = 0

    def __call__(self, samples: Indices, rows: Indices) -> Refitted:
        if self.ordinary:
            try:
                return self._mended(self.ordinary(samples, rows), rows.__getitem__)
            except InputError:
                # The discriminants' fitters refuse too few rows, and the linear one a singular covariance.
                if self.limit is None:
                    raise
        k = len(rows)
        blank = Refitted(
            scores=np.zeros((k, np.count_nonzero(self.among))),
            distance=np.ones(k),
            log_odds=np.zeros(k),
            failures={"no ordinary fit": np.ones(k, dtype=bool)},
        )
        return self._mended(blank, rows.__getitem__)

    @property
    def weighted(self) -> Callable[[Array, Mask], Refitted] | None:
        """The rules of resamples that take row i ``counts[0, :, i]`` times, if the model has a quick way to them."""
        if (on_counts := self.on_counts) is None:
            return None
        return lambda counts, wanted: self._mended(
            on_counts(counts, wanted), lambda k: np.repeat(np.arange(counts.shape[2]), counts[0, k].astype(np.intp))
        )

    def _mended(self, found: Refitted, rows: Callable[[int], Indices]) -> Refitted:
        """The rules with each failed one replaced by its limit. ``rows(k)`` are the rows of the k-th."""
        failed = np.flatnonzero(np.any(list(found.failures.values()), axis=0))
        if self.limit is None or not failed.size:
            return found
        x = self.x[self.among]
        scores = found.scores.reshape(-1, len(x)).copy()
        distance, log_odds = found.distance.flatten(), found.log_odds.flatten()
        failures: dict[str, Mask] = {}
        for k in failed.tolist():
            if isinstance(rule := self.limit(rows(k)), str):
                failures.setdefault(rule, np.zeros(len(scores), dtype=bool))[k] = True
            else:
                scores[k], distance[k], log_odds[k] = rule.scores(x), rule.distance, rule.log_odds
                self.at_limit += 1
        return Refitted(scores=scores, distance=distance, log_odds=log_odds, failures=failures)
