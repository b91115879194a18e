"""The table of schemes, and what is read from it for several estimators at once."""

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import Any

import numpy as np

from numeric.errors import UnsupportedError
from numeric.estimators.averages import average, finished, formula_values
from numeric.estimators.bootstrap import Bootstrap, b632, b632plus
from numeric.estimators.definitions import Average
from numeric.estimators.scheme import Found, Group, Scheme
from numeric.estimators.splits import Holdout, KFold, Split
from numeric.fitters import Fitter
from numeric.fitters.rules import Scored, first_causes
from numeric.setting import Setting


class Training(Scheme):
    """Each row is scored by the rule of the whole sample."""

    def scored(self, fitter: Fitter[Any]) -> tuple[Scored, str]:
        """The rows' scores, and the words to add to the cause of a failed fit."""
        return fitter.training(), ""

    def needs_rows(self, estimator: Average) -> bool:
        return "w" in estimator.formula.uses

    def turn(self, estimator: Average) -> int:
        return -1

    def estimates(self, group: Group, fitter: Fitter[Any], generator: np.random.Generator) -> Found:
        (scored, when), n, values = self.scored(fitter), fitter.n, {}
        n1 = fitter.stated_size(n, fitter.n1[..., None], scored.log_odds)
        for e in group:
            rows = formula_values(e.formula, scored, fitter.sign, n1, n, fitter.setting.p)
            values[e.name] = finished(e, average(rows, fitter, tail=e.normal_tail)[:, 0])
        return Found(values, {cause + when: failed[:, 0] for cause, failed in scored.failures.items()})


class LeftOut(Training):
    """Each row is scored by the rule fitted without it."""

    def scored(self, fitter: Fitter[Any]) -> tuple[Scored, str]:
        return fitter.left_out(), LEFT_OUT

    def needs_rows(self, estimator: Average) -> bool:
        return True

    def refits(self, estimator: Average, n: int) -> int:
        return n


LEFT_OUT = " once a point is left out"
SCHEMES: dict[str, Scheme] = {
    "new": Scheme(),
    "training": Training(),
    "left_out": LeftOut(),
    "holdout": Holdout(),
    "kfold": KFold(),
    "out_of_bag": Bootstrap(lambda errors: errors.left_out),
    "bootstrap": Bootstrap(lambda errors: np.clip(errors.apparent + errors.optimism, 0, 1), leaves_out=False),
    "b632": Bootstrap(lambda errors: b632(errors.apparent, errors.left_out)),
    "b632plus": Bootstrap(lambda e: b632plus(e.apparent, e.left_out, e.no_information()), is_linear=False),
}


def groups(estimators: Iterable[Average]) -> list[tuple[Scheme, Group]]:
    """The estimators that share their refits, in the order in which they are drawn, with a scheme that serves them."""
    found: dict[object, dict[Average, Scheme]] = {}
    for estimator in sorted(estimators, key=lambda e: SCHEMES[e.on].turn(e)):
        scheme = SCHEMES[estimator.on]
        if scheme.is_random and estimator.normal_tail:
            raise UnsupportedError(
                f"{estimator.name} cannot take a normal tail over a split or a resample; use left-out points."
            )
        found.setdefault((type(scheme), scheme.key(estimator)), {})[estimator] = scheme
    return [(next(iter(group.values())), group) for group in found.values()]


def estimates(estimators: Iterable[Average], fitter: Fitter[Any], generator: np.random.Generator) -> Found:
    """The estimators on the rows of each sample. A sample fails by its own fit's cause before any refit's."""
    parts = [scheme.estimates(group, fitter, generator) for scheme, group in groups(estimators)]
    return Found(
        values={name: values for part in parts for name, values in part.values.items()},
        failures=first_causes([fitter.rules.failures, *(part.failures for part in parts)]),
    )


def needs_rows(estimator: Average) -> bool:
    """Whether the estimator takes more than the whole sample's rule."""
    return SCHEMES[estimator.on].needs_rows(estimator)


def is_resampled(estimator: Average) -> bool:
    """Whether the estimator is a split or a bootstrap."""
    return SCHEMES[estimator.on].is_random


def is_split(estimator: Average) -> bool:
    """Whether the rule is fitted on a share of the sample and tested on the rest."""
    return isinstance(SCHEMES[estimator.on], Split)


def is_bootstrap(estimator: Average) -> bool:
    """Whether the rule is refitted on resamples."""
    return isinstance(SCHEMES[estimator.on], Bootstrap)


def split_of(estimator: Average) -> Split:
    """The scheme of an estimator for which `is_split` holds."""
    scheme = SCHEMES[estimator.on]
    assert isinstance(scheme, Split)
    return scheme


def tested_share(estimator: Average) -> Fraction:
    """The share of each class that one rule is tested on, in a split."""
    return SCHEMES[estimator.on].tested_share(estimator)


def refit_counts(estimators: Iterable[Average], n: int) -> tuple[int, int]:
    """For costs: how many rules the splits of a sample of n points need at most, and how many its resamples do."""
    drawn = list(filter(is_resampled, estimators))
    splits = sum(SCHEMES[e.on].refits(e, n) for e in drawn if is_split(e))
    return splits, sum({SCHEMES[e.on].refits(e, n) + 1 for e in drawn if not is_split(e)})


def whole_step(estimators: Iterable[Average], setting: Setting) -> int:
    """The least n whose multiples split without rounding. Under mixed sampling only the total can be made to."""
    classes = [Fraction(1)] if setting.sampling == "mixed" else [Fraction(1), setting.fraction]
    shares = [Fraction(1), *map(tested_share, estimators)]
    return math.lcm(*((part * share).denominator for part in classes for share in shares))


def least_design_share(estimators: Iterable[Average]) -> float:
    """The smallest share of the sample that any of the estimators fits a rule on."""
    return float(1 - max(map(tested_share, estimators), default=0))
