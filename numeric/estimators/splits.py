"""Stratified holdout and k-fold: the sizes of their parts, and their estimates."""

import math
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from numeric.arrays import Array, Indices, Mask
from numeric.errors import InputError
from numeric.estimators.averages import average, finished, own_values
from numeric.estimators.definitions import Average
from numeric.estimators.scheme import Found, Group, Scheme
from numeric.fitters import Fitter, Needs
from numeric.fitters.rules import Scored, first_causes

TOO_FEW = "too few points for a design or test set"


class Split(Scheme):
    """Each test set is scored by the rule fitted on the other rows. A formula's n1 and n2 are the whole sample's."""

    is_random = True
    keyword: str
    """The setting that sizes a test set."""
    demand: str
    """What a test set needs, in words."""

    def parts(self, estimator: Average, ranks: Indices, fitter: Fitter[Any], generator: np.random.Generator) -> Indices:
        """The number of the test set that each row is in, or -1 for none, from its random rank within its class."""
        raise NotImplementedError

    def tests_enough(self, least: NDArray[np.int64]) -> Any:
        """Whether test sets of these sizes, with the classes along the first axis, meet the ``demand``."""
        raise NotImplementedError

    def part_law(self, estimator: Average, size: int, *, mixed: bool) -> tuple[int, Fraction]:
        """The size of any one of a class's test sets, and the chance that it has one point more."""
        exact = size * self.tested_share(estimator)
        return math.floor(exact), exact % 1

    def part_laws(self, estimator: Average, sizes: Any, *, mixed: bool) -> tuple[NDArray[np.int64], Array]:
        """`part_law` for an array of class sizes."""
        values, places = np.unique(sizes, return_inverse=True)
        least, chance = zip(*(self.part_law(estimator, int(size), mixed=mixed) for size in values), strict=True)
        return np.array(least)[places], np.array(chance, dtype=float)[places]

    def usable(self, estimator: Average, sizes: Any, needs: Needs, *, mixed: bool) -> Mask:
        """Whether class sizes, of shape (2, ...), give large enough sets however the rounding falls."""
        least, chance = self.part_laws(estimator, sizes, mixed=mixed)
        design = np.asarray(sizes) - least - (chance > 0)
        return np.asarray(self.tests_enough(least) & (design.min(0) >= needs.each) & (design.sum(0) >= needs.total))

    def require(self, estimator: Average, sizes: tuple[int, int], needs: Needs, *, mixed: bool = False) -> None:
        """Refuse class sizes that the estimator cannot split."""
        if not self.usable(estimator, sizes, needs, mixed=mixed):
            raise InputError(
                f"Classes of {sizes[0]} and {sizes[1]} points are too small for {estimator.name} with "
                f"{self.keyword}={float(getattr(estimator, self.keyword)):g}: {self.demand}, and a design set "
                f"{needs.each} of each class and {needs.total} in all; use more points or change {self.keyword}."
            )

    def estimates(self, group: Group, fitter: Fitter[Any], generator: np.random.Generator) -> Found:
        first, (batch, n), mixed = fitter.first, fitter.first.shape, fitter.setting.sampling == "mixed"
        lead = next(iter(group))
        if not mixed:
            for n1 in np.unique(fitter.n1).tolist():
                self.require(lead, (n1, n - n1), fitter.needs)
        wanted = self.usable(lead, _sizes(fitter), fitter.needs, mixed=mixed)
        # Sorting puts class 1 before class 2, each in a random order.
        places = np.empty((batch, n), dtype=np.intp)
        np.put_along_axis(places, np.argsort(generator.random((batch, n)) - first, axis=1), np.arange(n), axis=1)
        parts = self.parts(lead, places - ~first * fitter.n1, fitter, generator)[:, None]
        tested, failures = Scored.blank(batch, 1, n, by_row=True), [{TOO_FEW: ~wanted}]
        for part in range(parts.max() + 1):
            held = parts == part
            rule = fitter.refit(~held, wanted[:, None])
            np.copyto(tested.scores, rule.scores, where=held)
            np.copyto(tested.distance, rule.distance, where=held)
            np.copyto(tested.log_odds, rule.log_odds, where=held)
            tested.limits += rule.limits
            failures.append({f"{cause} on a design set": failed[:, 0] for cause, failed in rule.failures.items()})
        rows = parts >= 0
        errors = {e: np.where(rows, own_values(e.formula, tested, fitter), 0.0) for e in group}
        values = {e.name: finished(e, average(errors[e], fitter, rows.astype(float))[:, 0]) for e in group}
        return Found(values, first_causes(failures), limits=tested.limits, held_out=tested)


class Holdout(Split):
    """One test set, with a share ``test`` of each class. Its size is rounded half up, or at random if sizes vary."""

    keyword, demand = "test", "the test set needs a point of each class"

    def key(self, estimator: Average) -> tuple[int, ...]:
        return 0, *estimator.test.as_integer_ratio()

    def refits(self, estimator: Average, n: int) -> int:
        return 1

    def tested_share(self, estimator: Average) -> Fraction:
        return estimator.test

    scored_share = tested_share

    def tests_enough(self, least: NDArray[np.int64]) -> Any:
        return least.min(0) >= 1

    def part_law(self, estimator: Average, size: int, *, mixed: bool) -> tuple[int, Fraction]:
        least, chance = super().part_law(estimator, size, mixed=mixed)
        return (least, chance) if mixed else (least + (2 * chance >= 1), Fraction(0))

    def parts(self, estimator: Average, ranks: Indices, fitter: Fitter[Any], generator: np.random.Generator) -> Indices:
        least, chance = self.part_laws(estimator, _sizes(fitter), mixed=fitter.setting.sampling == "mixed")
        tested = least + (generator.random(least.shape) < chance)
        return np.where(ranks < np.where(fitter.first, *tested[..., None]), 0, -1)


class KFold(Split):
    """Each class is dealt round the ``folds`` in an order of its own. A fold may lack the smaller class."""

    keyword, demand = "folds", "the larger class needs a point for each fold"

    def key(self, estimator: Average) -> tuple[int, ...]:
        return 1, 1, estimator.folds

    def refits(self, estimator: Average, n: int) -> int:
        return min(estimator.folds, n)  # More folds than points are never usable.

    def tested_share(self, estimator: Average) -> Fraction:
        return Fraction(1, estimator.folds)

    def tests_enough(self, least: NDArray[np.int64]) -> Any:
        return least.max(0) >= 1

    def parts(self, estimator: Average, ranks: Indices, fitter: Fitter[Any], generator: np.random.Generator) -> Indices:
        batch, folds = len(ranks), self.refits(estimator, fitter.n)
        orders = generator.permuted(np.tile(np.arange(folds), (2, batch, 1)), axis=2)
        return np.asarray(orders[(~fitter.first).astype(np.intp), np.arange(batch)[:, None], ranks % folds])


def _sizes(fitter: Fitter[Any]) -> Indices:
    return np.concatenate([fitter.n1.T, fitter.n - fitter.n1.T])
