"""The log-likelihood of a data set, with its derivatives and the first-order bias of its maximum.

A row depends on a few *local* parameters: its linear predictor, if there is one, and then those that are common to all
rows. A *point* has the coefficients of the design's basis, and then the common parameters.

Small matrices go straight to LAPACK, since on a few hundred rows NumPy's checks would take longer than the work.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, reduce
from operator import add, and_, mul
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import lapack

from numeric.arrays import Array, Mask

Compiled = Callable[..., list[Any]]
_SINGULAR = 1e13
"""The most that the variances may be inflated by the correlations of the estimates."""

_FURTHER = 4
"""How often the length of a sum may double, between the start of a search and a point that it tries."""


@dataclass(frozen=True, kw_only=True)
class Contribution:
    """One row's log-likelihood and its derivatives, in the observation, the known and the local parameters.

    ``second`` lists the value and the derivatives through the second, and ``third`` those from the first to the third.
    Indices rise within each derivative. The value may lack terms that hold no local parameter.
    """

    value: Compiled
    scores: Compiled
    second: Compiled
    third: Compiled


@dataclass(frozen=True, kw_only=True)
class Model:
    """``seen`` serves a row that was observed, and ``unseen`` one that was censored at its value.

    ``moments`` and ``ends`` are functions of the known and the local parameters. The first lists the information
    w[r, s] for r ≤ s, and then c[r, s, t] = (E[l_rst] + E[l_rs l_t] + E[l_rt l_s])/2 for s ≤ t. Without it, each mean
    is replaced by what the row shows. ``ends`` gives those of the support, if they move with the local parameters.

    If the moments hold sums over the support, ``within(k)`` gives them where those settle in 2^k terms, and else NaN.
    """

    seen: Contribution
    unseen: Contribution | None
    moments: Compiled | None
    within: Callable[[int], Compiled] | None = None
    ends: Compiled | None
    ranges: tuple[tuple[float, float], ...]


class Slopes(NamedTuple):
    """The log-likelihood, the score and the observed information. ``rows`` has each row's second derivatives."""

    value: float
    score: Array
    information: Array
    rows: list[Any]


class Bias(NamedTuple):
    """The first-order bias of the maximum, and the inverse and the upper Cholesky factor of the information."""

    bias: Array
    covariance: Array
    root: Array


@dataclass(frozen=True, kw_only=True)
class Rows:
    """A model on data. Each of ``known`` is a number, or has one for each row."""

    model: Model
    y: Array
    known: tuple[Array, ...]
    censored: Mask | None
    basis: Array | None

    @property
    def width(self) -> int:
        return 0 if self.basis is None else self.basis.shape[1]

    def only(self, rows: Any) -> "Rows":
        censored, basis = (None if x is None else x[rows] for x in (self.censored, self.basis))
        known = tuple(x[rows] if x.ndim else x for x in self.known)
        return replace(self, y=self.y[rows], known=known, censored=censored, basis=basis)

    def near(self, point: Array) -> "Rows":
        """The same rows, without moments wherever their sums are far longer than at this point."""
        if self.model.moments and (within := self.model.within):
            local = self.local(point)
            for reach in range(7, 18):
                if all(np.isfinite(x).all() for x in self._expected(within(reach), local)):
                    return replace(self, model=replace(self.model, moments=within(reach + _FURTHER)))
        return self

    def local(self, point: Array) -> list[Any]:
        """The local parameters. Several points, each a row, give a row of values for each."""
        basis, width = self.basis, self.width
        if basis is not None and point.shape[-1] == width:
            return [point @ basis.T]
        common = [x[..., None] if point.ndim > 1 else x for x in point.T[width:]]
        return common if basis is None else [point[..., :width] @ basis.T, *common]

    def _each(self, part: str, local: Sequence[Any]) -> list[Any]:
        """One part of every row's `Contribution`."""
        arguments = (self.y, *self.known, *local)
        seen: list[Any] = getattr(self.model.seen, part)(*arguments)
        if self.censored is None:
            return seen
        # A survival function may be an integral, so it is taken only where it is needed.
        unseen = getattr(self.model.unseen, part)(
            *(x[..., self.censored] if x.shape[-1:] == self.y.shape else x for x in arguments)
        )
        whole = np.empty((len(seen), *np.broadcast_shapes(*(x.shape for x in arguments))))
        for row, everywhere, there in zip(whole, seen, unseen, strict=True):
            row[...], row[..., self.censored] = everywhere, there
        return list(whole)

    def is_inside(self, local: Sequence[Any]) -> Any:
        """Whether the parameters are in their ranges and the observations in the support, for one point or several."""
        tests = [
            (low < x) & (x < high)
            for x, (low, high) in zip(local, self.model.ranges, strict=True)
            if low > -np.inf or high < np.inf
        ]
        if self.model.ends:
            lower, upper = self.model.ends(*self.known, *local)
            tests.append((lower < self.y) & (self.y < upper))
        return reduce(and_, (np.atleast_1d(test).all(axis=-1) for test in tests), True)

    def value(self, point: Array) -> Any:
        """The log-likelihood of one point or of several. It is -inf where it is not finite."""
        local = self.local(point)
        total = self._each("value", local)[0].sum(axis=-1)
        return np.where(np.isfinite(total) & self.is_inside(local), total, -np.inf)

    def _total(self, x: Any) -> Any:
        """A formula that is the same in every row gives a single number."""
        return x.sum() if getattr(x, "ndim", 0) else x * len(self.y)

    def _along(self, x: Any) -> Any:
        assert self.basis is not None
        return x @ self.basis if getattr(x, "ndim", 0) else x * self.basis.sum(axis=0)

    def _vector(self, each: Sequence[Any]) -> Any:
        """The sum over the rows of a local vector, in the coordinates of a point."""
        if self.basis is None:
            return np.array([self._total(x) for x in each], dtype=float)
        first = self._along(each[0])
        return first if len(each) == 1 else np.concatenate([first, [self._total(x) for x in each[1:]]])

    def _matrix(self, each: Sequence[Any]) -> Any:
        """The same for a symmetric matrix."""
        gram = None if self.basis is None else (self.basis.T * each[0]) @ self.basis
        if gram is not None and len(each) == 1:
            return gram
        width, count = self.width, len(self.model.ranges)
        shift = max(width - 1, 0)
        matrix = np.empty((count + shift, count + shift))
        for (r, s), x in zip(_pairs(count), each, strict=True):
            if r or gram is None:
                matrix[r + shift, s + shift] = matrix[s + shift, r + shift] = self._total(x)
            elif s:
                matrix[:width, s + shift] = matrix[s + shift, :width] = self._along(x)
            else:
                matrix[:width, :width] = gram
        return matrix

    def score(self, point: Array) -> Any:
        return self._vector(self._each("scores", self.local(point)))

    def slopes(self, point: Array) -> Slopes | None:
        """None outside the ranges, and where anything is not finite."""
        if not self.is_inside(local := self.local(point)):
            return None
        (value, *each), count = self._each("second", local), len(local)
        found = Slopes(float(self._total(value)), self._vector(each[:count]), -self._matrix(each[count:]), each[count:])
        return found if math.isfinite(found.value + found.score @ found.information @ found.score) else None

    def _expected(self, moments: Compiled, local: Sequence[Any]) -> list[Any]:
        """Sums are slow, so rows that are alike share them."""
        if not self.model.within:
            return moments(*self.known, *local)
        table = np.array([np.broadcast_to(x, self.y.shape) for x in (*self.known, *local)])
        distinct, back = np.unique(table, axis=1, return_inverse=True)
        return [x[back.ravel()] if np.ndim(x) else x for x in moments(*distinct)]

    def _observed(self, local: Sequence[Any]) -> list[Any]:
        """What each row shows of `Model.moments`. The sums are consistent whatever the law of the censoring times."""
        indices, pairs = range(len(local)), _pairs(len(local))
        keys = (key for order in (1, 2, 3) for key in itertools.combinations_with_replacement(indices, order))
        found = dict(zip(keys, self._each("third", local), strict=True))

        def at(*key: int) -> Any:
            return found[tuple(sorted(key))]

        skews = [(at(r, s, t) + at(r, s) * at(t) + at(r, t) * at(s)) / 2 for r in indices for s, t in pairs]
        return [*(-found[pair] for pair in pairs), *skews]

    def bias(self, point: Array) -> Bias | None:
        """None outside the ranges, and where the information is not finite and positive definite."""
        if not self.is_inside(local := self.local(point)):
            return None
        moments = self._expected(self.model.moments, local) if self.model.moments else self._observed(local)
        size = len(pairs := _pairs(len(local)))
        root, failed = lapack.dpotrf(information := self._matrix(moments[:size]))
        if failed:
            return None
        inverse = lapack.dtrtri(root)[0]
        covariance = inverse @ inverse.T
        spreads = [self._spread(covariance, s, t) for s, t in pairs]
        skews = (moments[start : start + size] for start in range(size, len(moments), size))
        bias = covariance @ self._vector([reduce(add, map(mul, own, spreads)) for own in skews])
        is_regular = covariance.diagonal() @ information.diagonal() < _SINGULAR and math.isfinite(bias @ bias)
        return Bias(bias, covariance, root) if is_regular else None

    def _spread(self, covariance: Array, s: int, t: int) -> Any:
        """The covariance of the estimates of two of each row's local parameters, counted twice if they differ."""
        width = self.width
        shift = max(width - 1, 0)
        if s or self.basis is None:
            return (1 + (s < t)) * covariance[s + shift, t + shift]
        if t:
            return self.basis @ (2 * covariance[:width, t + shift])
        return ((covariance[:width, :width] @ self.basis.T) * self.basis.T).sum(axis=0)  # The hat matrix's diagonal.


@cache
def _pairs(count: int) -> list[tuple[int, int]]:
    return list(itertools.combinations_with_replacement(range(count), 2))
