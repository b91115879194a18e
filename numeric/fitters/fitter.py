"""The protocol of every fitter: fit a batch of samples, and fit them again with weights on the rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from numeric.arrays import Array, Indices, Mask
from numeric.errors import InputError
from numeric.fitters.rules import Rule, Rules, Scored
from numeric.setting import Setting

R = TypeVar("R", bound=Rules)
Which = Indices | slice | None
"""In a refit, which samples of the batch its points come from. It is None in the fit of the whole samples."""
Updates = tuple[Scored, Mask]
"""Each row's score under the rule without it, and of shape (batch, n), the rows for which that still takes a refit."""


@dataclass(frozen=True, kw_only=True)
class Needs:
    """The fewest points that a refit may have: in each class, and in all."""

    each: int = 2
    total: int

    @classmethod
    def linear(cls, p: int) -> "Needs":
        """A linear rule in p dimensions needs p + 4 points, in a refit as in a whole sample."""
        return cls(total=p + 4)


@dataclass(eq=False)
class Fitter(Generic[R]):
    """A model's ``rules`` on a batch of samples. Observed data are a batch of one.

    A model has only to write `fit`. It may also offer quicker routes (`weighted`, `updates`), and a `limit` for the
    fits that fail.

    Attributes
    ----------
    x, among
        Points of shape (batch, rows, p), and the n of those rows that make up a sample, by default all.
    first, seen
        Of shape (batch, n): which rows are of class 1, and for the mixture, which labels it is told.
    takes_limits
        Whether a refit that fails is replaced by its `limit`. Otherwise it is marked, to be dropped.
    whole
        The ``rules``, if the caller has them already.

    Examples
    --------
    The discriminant of five points on a line, and then the one that counts the first point twice and omits the third:

    >>> from numeric.fitters.normal import NormalFitter
    >>> x, first = np.array([[[3.0], [5], [7], [0], [2]]]), np.array([[True, True, True, False, False]])
    >>> fitter = NormalFitter(Setting(p=1, delta=0), x, first)
    >>> fitter.training().scores.round(2)
    array([[[ 0. ,  2.4,  4.8, -3.6, -1.2]]])
    >>> fitter.refit(np.array([[[2, 1, 0, 1, 1]]])).scores.round(2)
    array([[[ 1.14,  4.57,  8.  , -4.  , -0.57]]])
    """

    setting: Setting
    x: Array
    first: Mask
    seen: Mask | None = None
    among: Indices | None = None
    takes_limits: bool = False
    whole: R | None = None

    has_distance: ClassVar[bool] = True
    # Whether `updates` serve for nearly every row of a simulated sample.
    has_updates: ClassVar[bool] = False
    # Whether `updates` can do more when only signs are wanted.
    has_quick_signs: ClassVar[bool] = False
    # The seconds of one fit on data: a fixed part, and a part for each of the n(p + 1)(p + 30) units of its work.
    data_cost: ClassVar[tuple[float, float]] = (1e-3, 2e-9)

    def __post_init__(self) -> None:
        self.n: int = self.first.shape[1]
        # The sum is taken in doubles, which is several times quicker than NumPy's count of booleans.
        self.sign: Array = self.first[:, None].astype(float)
        self.n1: Indices = np.einsum("ijk->ij", self.sign).astype(np.intp)
        self.sign *= 2
        self.sign -= 1
        self.rules: R = self.whole or self.fit(self.points(), self.first, self.seen, None)

    def fit(self, x: Array, first: Mask, seen: Mask | None, which: Which) -> R:
        """The rules of these points. A refit may start from the ``rules`` of the samples that ``which`` names."""
        raise NotImplementedError

    def limit(self, rows: Indices) -> Rule | str:
        """The limit of a single sample's rule on these rows as a ridge vanishes, or the reason that there is none."""
        raise NotImplementedError

    def notes(self) -> tuple[str, ...]:
        """Remarks for the user on the fits so far, such as a classifier's warnings."""
        return ()

    def updates(self, *, signs_only: bool = False) -> Updates:
        """Each row's score without that row, where the model can find it with no refit. By default it never can.

        With ``signs_only``, only the sign of a score has to be right.
        """
        return Scored.blank(len(self.x), 1, self.n, by_row=True), np.ones_like(self.first)

    @staticmethod
    def cost(setting: Setting, n: int) -> float:
        """Rough seconds for fitting one of many simulated samples, by default those of a short NumPy routine."""
        return 2e-4 + 1e-7 * n * setting.p

    @classmethod
    def resample_cost(cls, setting: Setting, n: int) -> float:
        """Rough seconds for drawing one resample, fitting it and counting its errors."""
        return cls.cost(setting, n) + n * (5e-8 + 1e-8 * setting.p)

    @staticmethod
    def stated_size(n: int, n1: Any, log_odds: Array) -> Any:
        """What a formula takes for the size of class 1, under a rule with these log prior odds."""
        return n1

    @property
    def needs(self) -> Needs:
        """The fewest points of a refit. A `limit` needs no full rank, so it does with fewer."""
        return Needs(total=4) if self.takes_limits else Needs.linear(self.setting.p)

    @property
    def work(self) -> tuple[int, int]:
        """About how many ordinary fits one refit costs, and on how many rows."""
        return 1, self.n

    @cached_property
    def members(self) -> Array:
        """The indicators of the two classes, of shape (batch, n, 2)."""
        return np.stack([self.first, ~self.first], axis=1, dtype=float).mT

    def points(self) -> Array:
        """The samples' points: ``x`` itself if that is all of them."""
        return self.x if self.among is None else self.x.take(self.among, axis=1)

    def places(self, rows: Any) -> Any:
        """Where these rows of a sample are in ``x``."""
        return rows if self.among is None else self.among[rows]

    def taken(self, rows: Indices) -> tuple[Array, Mask]:
        """The points and labels at these rows of a single sample."""
        return self.x[0, self.places(rows)], self.first[0, rows]

    def scores(self, rules: Rules, samples: Indices | slice = slice(None)) -> Array:
        """The rules' scores at the rows of these samples."""
        return rules.scores(self.x if len(self.x) == 1 else self.x[samples])[:, self.places(slice(None))]

    def training(self) -> Scored:
        """The rows under the rule that is fitted on them all."""
        return Scored.by(self.rules, self.scores(self.rules))

    def refit(self, weights: NDArray[Any], wanted: Mask | None = None) -> Scored:
        """Every row under k rules a sample, each fitted with row i taken ``weights[sample, rule, i]`` times.

        Only the ``wanted`` rules, of shape (batch, k), are fitted.
        """
        found = self.weighted(weights, np.ones(weights.shape[:2], dtype=bool) if wanted is None else wanted)
        if self.takes_limits:
            failed, found.failures = np.flatnonzero(found.failed), {}
            for k in failed.tolist():
                rule = self.limit(np.repeat(np.arange(self.n), weights[0, k].astype(np.intp)))
                if isinstance(rule, str):
                    found.fail(rule, (0, k))
                else:
                    found.put((0, k), rule, self.scores(rule)[0])
                    found.limits += 1
        return found

    def weighted(self, weights: NDArray[Any], wanted: Mask, found: Scored | None = None) -> Scored:
        """`refit`, but a fit that fails is only marked. The scores are written into ``found``, if that is given.

        Each rule's rows are copied out as often as their weights say, and samples of equal size are fitted together.
        """
        found, totals = found or Scored.blank(*weights.shape), weights.sum(2).astype(np.intp)
        for total in set(totals[wanted].tolist()):
            where = samples, _ = np.nonzero(wanted & (totals == total))
            rows = np.repeat(np.tile(np.arange(self.n), len(samples)), weights[where].ravel().astype(np.intp))
            try:
                rules = self.fit_rows(samples, rows.reshape(-1, total))
            except InputError:
                if not self.takes_limits:
                    raise
                found.fail("too few rows for an ordinary fit", where)
            else:
                found.put(where, rules, self.scores(rules, samples))
        return found

    def fit_rows(self, samples: Indices, rows: Indices) -> Rules:
        """Fit sample ``samples[i]`` on its rows ``rows[i]``, which are in order and may repeat."""
        chosen = samples[:, None], rows
        seen = None if self.seen is None else self.seen[chosen]
        return self.fit(self.x[chosen[0], self.places(rows)], self.first[chosen], seen, samples)

    def without(self, row: int) -> R:
        """Every sample's rule without one row. It is quicker than weights."""
        seen = None if self.seen is None else np.delete(self.seen, row, 1)
        return self.fit(np.delete(self.points().mT, row, 2).mT, np.delete(self.first, row, 1), seen, slice(None))

    def left_out(self, updates: Updates | None = None) -> Scored:
        """Each row under the rule fitted without it: by the `updates`, and by a refit wherever they do not serve."""
        found, pending = updates or self.updates()
        for row in np.flatnonzero(pending.any(0)).tolist():
            wanted = pending[:, row]
            if wanted.all() and not self.takes_limits:
                rules = self.without(row)
                refit, at = Scored.by(rules, rules.scores(self.x[:, self.places(row), None])), 0
            else:
                weights = np.broadcast_to(np.arange(self.n) != row, found.scores.shape)
                refit, at = self.refit(weights, wanted[:, None]), row
            np.copyto(found.scores[:, 0, row], refit.scores[:, 0, at], where=wanted)
            np.copyto(found.distance[:, 0, row], refit.distance[:, 0, 0], where=wanted)
            np.copyto(found.log_odds[:, 0, row], refit.log_odds[:, 0, 0], where=wanted)
            found.limits += refit.limits
            for cause, failed in refit.failures.items():
                if failed.any():
                    found.fail(cause, ..., failed & ~found.failed)
            if found.failures and found.failed.all():
                break
        return found
