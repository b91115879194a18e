"""The two populations and the way a rule is trained on them: everything but the sample size."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Literal, NamedTuple

import numpy as np

from numeric.arrays import Array, Mask
from numeric.errors import InputError, UnsupportedError

MAX_DIMENSION = 10**5
MAX_SIZE = 10**9
MAX_DELTA = 40.0
MAX_VARIANCE = 1e8
MAX_SHIFT = 1e4
CLASSIFIER = "scikit-learn"
"""The model whose ``fitter(seed)`` gives an unfitted classifier. It is fitted only to data."""

Divisor = Literal["unbiased", "mle"]


def covariance_divisor(n: Any, divisor: Divisor) -> Any:
    """What the pooled scatter of n points is divided by."""
    return n - 2 if divisor == "unbiased" else n


class Component(NamedTuple):
    """A ``weight`` of one class's points. They are normal, with this ``variance`` on every axis.

    Their ``mean`` lies on the first axis, on which the two true classes are centred at Δ/2 and -Δ/2.
    """

    weight: float
    mean: float
    variance: float


@dataclass(frozen=True, kw_only=True)
class Loss:
    """A loss, on arrays of margins. ``slopes`` gives its first and second derivatives."""

    value: Callable[[Array], Any]
    slopes: Callable[[Array], Sequence[Any]]


@dataclass(frozen=True, kw_only=True)
class RuleEquations:
    """A linear rule w = β0 + β'x that makes the sample mean of (1, x) times a residual zero.

    The residual may hold m further scalars, each of which makes the mean of a function of its own zero.

    Attributes
    ----------
    rows
        ``rows(w, y, *scalars)`` on arrays, where y is 1 in class 1 and otherwise 0. It gives the residual and the m
        functions, and then for each of those in turn its derivatives in w and in the scalars.
    limits
        ``limits(delta, share)`` on arrays: what the scalars tend to where class 1 has that share. A fit starts there.
    taylor
        ``taylor(w, y, *scalars)`` gives the residual and the m functions for Taylor numbers, with y either 0 or 1.
    loss
        The loss whose mean the rule minimises, if it is given by one. Any other rule tends to the true log-odds.

    Examples
    --------
    Least squares on the labels:

    >>> squares = RuleEquations(rows=lambda w, y: [y - w, -1.0])
    """

    rows: Callable[..., Sequence[Any]]
    limits: Callable[..., Sequence[Any]] = lambda delta, share: ()
    taylor: Callable[..., Sequence[Any]] | None = None
    loss: Loss | None = None


@dataclass(frozen=True, kw_only=True)
class Setting:
    """Two p-variate normal classes, a Mahalanobis distance ``delta`` apart.

    ``fraction`` is the limit of n1/n: under mixed sampling, the chance of the label 1. ``population`` restricts
    every estimator to one class; None weights both. ``labelled`` is the chance that the mixture model sees a point's
    label. ``fitter`` is that of a user's linear rule: ``fitter(x, y)`` gives (intercept, slope) for one sample, with y
    true in class 1, or None where there is no fit. A rule with no fitter, of the user's or built in, is fitted by
    solving its ``equations``.

    In `populations`, class 1 is N(0, I), and class 2 has the diagonal covariance ``variances`` and the mean ``shift``,
    by default ``delta`` along the first axis. Every model but the mixture takes them.

    ``mislabelled`` is the chance that a training point of each class is given the other label. With ``contamination``
    (e, v), a share e of each class has v times its covariance. Both need `spherical` populations.

    Examples
    --------
    >>> setting = Setting(p=4, delta=2.0, fraction=Fraction(1, 3))
    >>> setting.class_sizes(50), setting.general
    ((17, 33), False)
    """

    p: int
    delta: float
    prior: float = 0.5
    fraction: Fraction = Fraction(1, 2)
    sampling: Literal["separate", "mixed"] = "separate"
    divisor: Divisor = "unbiased"
    population: Literal[1, 2] | None = None
    model: str = "normal"
    labelled: float = 0.0
    shift: tuple[float, ...] | None = None
    variances: tuple[float, ...] | float = 1.0
    mislabelled: tuple[float, float] = (0.0, 0.0)
    contamination: tuple[float, float] = (0.0, 1.0)
    fitter: Callable[..., Any] | None = None
    equations: RuleEquations | None = None

    def __post_init__(self) -> None:
        if not 1 <= self.p <= MAX_DIMENSION and self.model != CLASSIFIER:
            raise InputError(f"p must be a whole number from 1 to {MAX_DIMENSION}, not {self.p}.")
        if not 0 <= self.delta <= MAX_DELTA:
            raise InputError(f"delta must lie between 0 and {MAX_DELTA:g}, not {self.delta:g}.")
        for name, given in (("shift", self.shift), ("variances", self.variances)):
            if isinstance(given, tuple) and len(given) != self.p:
                raise InputError(f"{name} needs one number for each of the p={self.p} axes, not {len(given)}.")
        if not all(1 / MAX_VARIANCE <= variance <= MAX_VARIANCE for variance in self._variances):
            raise InputError(f"variances must lie between {1 / MAX_VARIANCE:g} and {MAX_VARIANCE:g}.")
        if not 1 / MAX_VARIANCE <= self.contamination[1] <= MAX_VARIANCE:
            raise InputError(f"The factor of contamination must lie between {1 / MAX_VARIANCE:g} and {MAX_VARIANCE:g}.")
        if not all(abs(part) <= MAX_SHIFT for part in self.shift or ()):
            raise InputError(f"Each number in shift must lie between -{MAX_SHIFT:g} and {MAX_SHIFT:g}.")
        if self.has_faults and not (self.spherical and self.model not in ("mixture", "quadratic")):
            raise UnsupportedError("mislabelled and contamination need a linear rule with labels, and no shift.")
        if self.model == "mixture" and self.general:
            raise UnsupportedError("The mixture model has equal covariances; give delta, without shift or variances.")

    @property
    def _variances(self) -> tuple[float, ...]:
        return self.variances if isinstance(self.variances, tuple) else (self.variances,)

    @property
    def general(self) -> bool:
        """Whether ``delta`` alone does not describe the populations."""
        return self.unequal or self.has_faults

    @property
    def has_faults(self) -> bool:
        """Whether some labels are wrong, or the classes are contaminated."""
        return any(self.mislabelled) or bool(self.contamination[0])

    @property
    def unequal(self) -> bool:
        """Whether the classes are given by a shift, or differ in their covariances."""
        return self.shift is not None or any(variance != 1 for variance in self._variances)

    @property
    def spherical(self) -> bool:
        """Whether each class is a mixture of `components`."""
        return self.shift is None and not isinstance(self.variances, tuple)

    def components(self, sign: int, *, new: bool = False) -> list[Component]:
        """The training points whose label has this sign (1 for class 1), or the ``new`` points of that class."""
        assert not isinstance(self.variances, tuple)
        (share, factor), flips = self.contamination, (0.0, 0.0) if new else self.mislabelled
        masses = {
            true: prior * (1 - flip if true == sign else flip)
            for true, prior, flip in zip((1, -1), (self.prior, 1 - self.prior), flips, strict=True)
        }
        return [
            Component(weight, true * self.delta / 2, inflation * (1.0 if true == 1 else self.variances))
            for true, mass in masses.items()
            for part, inflation in ((1 - share, 1.0), (share, factor))
            if (weight := part * mass / sum(masses.values()))
        ]

    def populations(self) -> tuple[Array, Array]:
        """The means and the standard deviations, with a row for each class and a column for each axis."""
        means, deviations = np.zeros((2, self.p)), np.ones((2, self.p))
        means[1] = self.delta * np.eye(1, self.p)[0] if self.shift is None else self.shift
        deviations[1] = np.sqrt(self.variances)
        return means, deviations

    def placed(self, normals: Array, first: Mask) -> Array:
        """Points of the `populations`, from standard normal ones of shape (..., n, p) and which are of class 1."""
        means, deviations = self.populations()
        return np.where(first[..., None], normals, means[1] + deviations[1] * normals)

    def with_equal_covariances(self, delta: float) -> "Setting":
        """The same training, on populations that ``delta`` describes. The labels keep their shares."""
        right = replace(self, prior=self.label_prior, mislabelled=(0.0, 0.0), contamination=(0.0, 1.0))
        return replace(right, delta=delta, shift=None, variances=1.0)

    @property
    def label_prior(self) -> float:
        """The prior of class 1 as the rule comes to know it. It is the true one, unless labels are wrong."""
        return float(self.fraction) if any(self.mislabelled) else self.prior

    @property
    def log_odds(self) -> float:
        """What the rule's log prior odds of class 1 tend to."""
        return math.log(self.label_prior / (1 - self.label_prior))

    @property
    def known_odds(self) -> float | None:
        """The log prior odds that the rule is given, unless it estimates them."""
        return self.log_odds if self.sampling == "separate" else None

    def weight(self, share: Any) -> Any:
        """The weight of class 1 in an average over a sample's own points, of which it has this share."""
        return share if self.sampling == "mixed" and not self.population else self.class_weight

    @property
    def class_weight(self) -> float:
        """The weight of class 1 in an average over new points: its prior, unless one ``population`` is taken alone."""
        return 2.0 - self.population if self.population else self.prior

    def require_size(self, n: int) -> None:
        """Refuse a total training size at which the rule cannot be studied."""
        if n < self.p + 4:
            raise InputError(f"n={n} is too small for p={self.p}; use n of at least p + 4 = {self.p + 4}.")
        if n > MAX_SIZE:
            raise InputError(f"n={n} is past the limit of {MAX_SIZE}; the expansion serves better there.")
        if self.sampling == "separate" and min(self.class_sizes(n)) < 2:
            raise InputError(
                f"n={n} with fraction={float(self.fraction):g} leaves a class with fewer than two points; raise n."
            )

    def class_sizes(self, n: int) -> tuple[int, int]:
        """(n1, n2) under separate sampling, with n1 rounded half up."""
        n1 = math.floor(self.fraction * n + Fraction(1, 2))
        return n1, n - n1
