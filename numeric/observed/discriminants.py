"""The linear and quadratic discriminants on the labelled rows."""

import numpy as np

from numeric.arrays import Array
from numeric.errors import InputError
from numeric.observed.columns import checked_whitener, class_masks, is_doubtful, pooled_whitener, require_rows
from numeric.observed.data import Data
from numeric.observed.fits import Fit, Points, Shortcut, Training, class_sizes, labelled_points, signed
from numeric.observed.refits import Refits
from numeric.observed.ridge import normal_limit, quadratic_limit
from numeric.resampling import normal_refit
from numeric.resampling.quadratic import quadratic_needs, quadratic_refit
from numeric.rules.normal import SingularError, fit_normal
from numeric.rules.quadratic import fit_quadratic

_EXTREME = "The columns are too nearly dependent, or too extreme in size, for a fit; rescale them or use fewer."


def normal_fit(data: Data, training: Training) -> Fit:
    """The rule with a pooled covariance."""
    x, first = labelled_points(data), data.first[data.labelled]
    (n, p), sizes = x.shape, class_sizes(first)
    require_rows(data, sizes, each=2, total=p + 2)
    try:
        rule = fit_normal(x, first, divisor=training.divisor, log_odds=training.log_odds, overwrite=x is not data.x)
    except SingularError:
        pooled_whitener(data)
        raise InputError(_EXTREME) from None
    if is_doubtful(rule.whitener, data.x[data.labelled.argmax()], np.abs(rule.residuals[0]), n):
        pooled_whitener(data)
    distance, log_odds = float(rule.distance), float(rule.log_odds)

    def left_out() -> Shortcut:
        found = rule.leave_one_out(strict=False)
        return Shortcut(Points(found.margins, found.distances, found.log_odds), found.essential)

    def refits() -> Refits:
        points, divisor, odds = labelled_points(data), training.divisor, training.log_odds
        ordinary = normal_refit(points[None], first[None], divisor=divisor, log_odds=odds)
        return Refits(
            x=data.x,
            among=data.labelled,
            ordinary=ordinary,
            limit=lambda rows: normal_limit(points[rows], first[rows], divisor=divisor, log_odds=odds),
            on_counts=ordinary.weighted,
        )

    def influence() -> Array:
        # The slope maximises the standardised gap, so to first order only the means and spread along it count.
        along = rule.residuals @ rule.slope / distance
        return np.asarray(along / np.where(first, sizes[0], -sizes[1]) - distance * (along**2 - 1) / (2 * n))

    return Fit(
        first=first,
        sizes=sizes,
        distance=distance,
        log_odds=log_odds,
        training=lambda: Points(rule.margins(), distance, signed(first, log_odds)),
        left_out=left_out,
        scores=lambda points: rule.intercept + points @ rule.slope,
        refits=refits,
        influence=influence,
    )


def quadratic_fit(data: Data, training: Training) -> Fit:
    """The rule with a covariance for each class."""
    x, first = labelled_points(data), data.first[data.labelled]
    sizes, needs = class_sizes(first), quadratic_needs(x.shape[1])
    require_rows(data, sizes, each=needs.each, total=0)
    rule = fit_quadratic(x, first, log_odds=training.log_odds)
    for name, rows, mean, root in zip(data.classes, class_masks(data), rule.means, rule.roots, strict=True):
        if rule.singular or is_doubtful(np.linalg.inv(root).T, mean, np.abs(root).max(1), 1):
            checked_whitener(data, [rows], f" within class {name!r}")
    if rule.singular:
        raise InputError(_EXTREME)
    log_odds = float(rule.log_odds)

    def left_out() -> Shortcut:
        found = rule.leave_one_out()
        return Shortcut(Points(found.margins, 1.0, found.log_odds), found.essential)

    return Fit(
        first=first,
        sizes=sizes,
        distance=None,
        log_odds=log_odds,
        training=lambda: Points(rule.margins(), 1.0, signed(first, log_odds)),
        left_out=left_out,
        scores=rule.scores,
        refits=lambda: Refits(
            x=data.x,
            among=data.labelled,
            ordinary=quadratic_refit(x[None], first[None], log_odds=training.log_odds),
            limit=lambda rows: quadratic_limit(x[rows], first[rows], log_odds=training.log_odds),
        ),
    )
