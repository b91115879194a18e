"""Where an error-rate series holds, and how fast its terms grow there."""

import math
from collections.abc import Sequence

import sympy as sp

from asymptotics._algebra.symbols import ratio
from asymptotics._expansion.subject import Point
from asymptotics._families.classification.averages import Average
from asymptotics._families.classification.components import class_moments, of_training
from asymptotics._families.classification.conventions import Conventions, at
from asymptotics._families.classification.faults import require_faults
from asymptotics._families.classification.model import Model
from asymptotics._families.classification.quadratic.closed import require_boundary
from asymptotics._families.classification.quadratic.fit import far_branch
from asymptotics._families.classification.splits import design_share
from numeric.errors import InputError

_LEAST_RESAMPLES = 40


def symbolic(conventions: Conventions, averages: Sequence[Average]) -> tuple[list[sp.Symbol], list[sp.Symbol]]:
    """The settings that are symbols: the shares, and the counts."""
    tests = [average.detail for average in averages if average.scheme.keyword == "test"]
    shares = [conventions.prior, conventions.fraction, conventions.labelled, *tests]
    counts = [average.detail for average in averages if average.scheme.keyword != "test"]
    return [x for x in shares if isinstance(x, sp.Symbol)], [x for x in counts if isinstance(x, sp.Symbol)]


def few_resamples(average: Average, point: Point) -> str | None:
    """Why a series for points out of bag does not hold with this many resamples, if so."""
    if not average.is_resampled or average.on == "bootstrap":
        return None
    if not (count := at(average.detail, point)).is_number or count >= _LEAST_RESAMPLES:
        return None
    return (
        f"With {count} resamples a share 0.632^{count} of the points is never out of bag, which the series neglects; "
        f"use at least {_LEAST_RESAMPLES}, or simulate."
    )


def require(model: Model, conventions: Conventions, averages: Sequence[Average], point: Point) -> None:
    """Refuse values of the parameters, and of n, at which there is no series. Any may be absent."""
    (shares, counts), grows = symbolic(conventions, averages), conventions.regime == "proportional"
    dimension = point.get("p", conventions.geometry.get("p", sp.S.One))
    if not dimension.is_Integer or dimension < 1:
        raise InputError(f"p must be a whole number of at least 1, not {float(dimension):g}.")
    require_faults(conventions, point)
    variances = _variances(conventions, point)
    if isinstance(conventions.variances, sp.Symbol) and variances.is_nonpositive:
        raise InputError(f"{conventions.variances} must be positive, not {float(variances):g}.")
    if isinstance(conventions.variances, sp.Symbol) and variances == 1 and not model.pools:
        raise InputError(f"{conventions.variances} must be positive and not 1; for 1, drop variances.")
    needs_distance = model.pools or variances == 1
    if point.get("delta", 1) < 0 and not needs_distance:
        raise InputError(f"delta must be at least 0, not {float(point['delta']):g}.")
    if point.get("delta", 1) <= 0 and needs_distance:
        raise InputError("An expansion needs delta > 0; at delta = 0 use exact or simulate.")
    for symbol in (*shares, *[ratio] * grows):
        if not 0 < point.get(symbol.name, sp.S.Half) < 1:
            raise InputError(f"{symbol.name} must lie strictly between 0 and 1, not {float(point[symbol.name]):g}.")
    for symbol in counts:
        if point.get(symbol.name, 2) < 2:
            raise InputError(f"{symbol.name} must be at least 2, not {float(point[symbol.name]):g}.")
    for average in averages:
        if cause := few_resamples(average, point):
            raise InputError(cause)
    if grows and {"n", "ratio"} <= point.keys():
        dimension = point["n"] * point["ratio"]
    if "n" in point and point["n"] < dimension + 4:
        raise InputError(f"n={point['n']} is too small for p={dimension}; use n of at least {dimension + 4}.")
    if model.pools:
        return
    require_boundary(conventions, point)
    if "n" in point and _smaller_class(conventions, averages, point) < dimension + 2:
        raise InputError(
            f"n={point['n']} is too small for each class's covariance at p={dimension}; "
            f"raise it until each class is fitted on {dimension + 2} points."
        )


def growth(model: Model, conventions: Conventions, averages: Sequence[Average], point: Point) -> float:
    """The least that the ratio of successive coefficients should be taken to be."""
    if conventions.regime == "proportional":
        return float(4 / (1 - point["ratio"]))
    dimension, share = int((conventions.geometry | dict(point))["p"]), float(at(conventions.fraction, point))
    spare = _design_share(averages, point) - float(dimension / point["n"])  # the degrees of freedom left, over n
    if not model.pools:
        return model.growth(dimension, _apart(conventions, point), share) / max(spare, 1e-9)
    # Where the normal rule's series has only two corrections, they may not show how fast those of a weak signal grow.
    is_short = not conventions.is_standard or any(average.is_resampled for average in averages)
    own = model.growth(dimension, labels_apart(conventions, point), share)
    return max(own, boundary_noise(conventions, point) if is_short else 0) / max(spare, 1e-9)


def labels_apart(conventions: Conventions, point: Point) -> float:
    """The distance between the means of the two labels' points, in their pooled metric."""
    first, second, pooled = (float(at(x, point)) for x in class_moments(of_training(conventions)))
    return (first - second) / math.sqrt(pooled)


def boundary_noise(conventions: Conventions, point: Point) -> float:
    """About n times the variance of the normal rule's boundary, with an allowance for the points' kurtosis."""
    parts, share = of_training(conventions), float(at(conventions.fraction, point))
    square, fourth = (float(at(sp.Add(*(c.weight * c.sd**k for c in parts)), point)) for k in (2, 4))
    weak = 1 / (share * (1 - share) * labels_apart(conventions, point) ** 2)
    return float(point["p"] + 1) * (1 + weak) * fourth / square**2


def wrong_way(model: Model, conventions: Conventions, averages: Sequence[Average], point: Point) -> float:
    """The chance that the difference of the sample means points the wrong way, or that a curve bends back."""
    share = at(conventions.fraction, point)
    size = float(point["n"] * share * (1 - share)) * _design_share(averages, point)
    if not model.pools:
        return far_branch(_apart(conventions, point), size)
    return (
        math.erfc(labels_apart(conventions, point) * math.sqrt(size / 2)) / 2 if conventions.regime == "fixed" else 0.0
    )


def _variances(conventions: Conventions, point: Point) -> sp.Expr:
    variances = conventions.variances
    return sp.Tuple(*variances) if isinstance(variances, tuple) else at(variances, point)


def _smaller_class(conventions: Conventions, averages: Sequence[Average], point: Point) -> float:
    share = at(conventions.fraction, point)
    return float(point["n"] * min(share, 1 - share)) * _design_share(averages, point)


def _apart(conventions: Conventions, point: Point) -> float:
    """Delta, with what a difference in the covariances adds to the spread of the margin."""
    known, variances = conventions.geometry | dict(point), _variances(conventions, point)
    each = variances if isinstance(variances, sp.Tuple) else [variances]
    unequal = sum(math.log(variance) ** 2 / 2 for variance in each) * int(known["p"]) / len(each)
    return math.hypot(known["delta"], math.sqrt(unequal))


def _design_share(averages: Sequence[Average], point: Point) -> float:
    """The least share of the sample that a rule is fitted on. That of a resample varies as one on half of it does."""
    splits = [float(at(design_share(average), point)) for average in averages if average.is_split]
    return min([1.0, *splits, *(0.5 for average in averages if average.is_resampled)])
