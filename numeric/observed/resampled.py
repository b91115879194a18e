"""Holdout, k-fold and the bootstrap family on one data set."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from numeric.estimators import Average
from numeric.estimators.schemes import groups, is_split, split_of
from numeric.estimators.splits import TOO_FEW
from numeric.fitters.rules import Scored, failure
from numeric.observed.fit import Fit
from numeric.observed.values import NEEDS_CLASSES, NEEDS_FINITE, NO_DISTANCE, estimate, needs_finite


@dataclass(frozen=True)
class Resampled:
    """Each estimate or its reason, and how many of its refits are limits.

    ``folded`` has the rows as k-fold scored them, by the number of folds. ``notes`` are on resamples that had no rule.
    """

    values: dict[str, float | str] = field(default_factory=dict)
    at_limit: dict[str, int] = field(default_factory=dict)
    folded: dict[int, Scored] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def resampled(estimators: Sequence[Average], fit: Fit, rng: np.random.Generator | int) -> Resampled:
    """The estimates that split or resample the rows.

    Every way of resampling has a stream of its own, so an estimate does not depend on which others are asked for.
    """
    if not estimators or fit.lack or not fit.has_classes:
        return Resampled({e.name: fit.lack or NEEDS_CLASSES for e in estimators})
    fitter, seed = fit.fitter, int(np.random.default_rng(rng).integers(2**63))
    sizes, mixed = (fit.n1, fitter.n - fit.n1), fitter.setting.sampling == "mixed"
    result = Resampled()
    values = result.values
    for e in estimators:
        if "D" in e.formula.uses and fit.distance is None:
            values[e.name] = NO_DISTANCE
        elif is_split(e) and not split_of(e).usable(e, sizes, fitter.needs, mixed=mixed):
            values[e.name] = TOO_FEW
    for scheme, group in groups(e for e in estimators if e.name not in values):
        lead = next(iter(group))
        found = scheme.estimates(group, fitter, np.random.default_rng([seed, *scheme.key(lead)]))
        if cause := failure(found.failures):
            values |= {e.name: cause for e in group}
            continue
        if found.held_out and scheme.scored_share(lead) == 1:
            result.folded[lead.folds] = found.held_out
        refits = scheme.refits(lead, fitter.n)
        for cause, count in found.unused.items():
            result.notes.append(f"The bootstrap leaves out {count[0]} of {refits} resamples: {cause}.")
        for e in group:
            result.at_limit[e.name] = found.limits
            if found.infinite and needs_finite(e):
                values[e.name] = NEEDS_FINITE.format(found.infinite)
            else:
                values[e.name] = estimate(e, float(found.values[e.name][0]))
    return result
