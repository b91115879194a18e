"""The conventions of an error-rate problem: how its sample is drawn, and from which populations."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import sympy as sp

from asymptotics._algebra.special import logit
from asymptotics._algebra.symbols import D, L, delta, n, n1
from asymptotics._settings import SETTINGS

Sampling = Literal["separate", "mixed"]
Divisor = Literal["unbiased", "mle"]
Population = Literal[1, 2]
OWN_PRIOR = sp.Symbol("own prior", positive=True)
"""The prior of a point's own class, in a term that is to be estimated from the sample."""

_USUAL = {name: sp.Rational(SETTINGS[name].default) for name in ("labelled", "test", "folds", "resamples")}


@dataclass(frozen=True, kw_only=True)
class Conventions:
    """How the training sample is drawn and which class's error is meant.

    ``prior`` and ``fraction`` are rationals or symbols. Under mixed sampling the fraction is the chance of the label 1.
    In the proportional ``regime`` p grows with n. Class 1 is N(0, I), and class 2 has the diagonal covariance
    ``variances``: one number for every coordinate, with p and delta left free, or a tuple, with the mean ``shift``.

    ``mislabelled`` is the chance that a training point of each class is given the other label. With ``contamination``
    (e, v), a share e of each class has v times its covariance. ``strays`` is set by `as_labelled` alone.

    Examples
    --------
    >>> conventions = Conventions(prior=sp.S.Half, fraction=sp.Rational(1, 3), sampling="separate")
    >>> conventions.is_standard, conventions.symmetric, conventions.classes
    (True, False, (1, 2))
    """

    prior: sp.Expr
    fraction: sp.Expr
    sampling: Sampling
    divisor: Divisor = "unbiased"
    population: Population | None = None
    labelled: sp.Expr = _USUAL["labelled"]
    regime: Literal["fixed", "proportional"] = "fixed"
    test: sp.Expr = _USUAL["test"]
    folds: sp.Expr = _USUAL["folds"]
    resamples: sp.Expr = _USUAL["resamples"]
    additional: sp.Expr | None = None
    variances: sp.Expr | tuple[sp.Expr, ...] = sp.S.One
    shift: tuple[sp.Expr, ...] | None = None
    mislabelled: tuple[sp.Expr, sp.Expr] | None = None
    contamination: tuple[sp.Expr, sp.Expr] | None = None
    strays: tuple[sp.Expr, sp.Expr] | None = None

    @property
    def mixed(self) -> bool:
        return self.sampling == "mixed"

    @property
    def is_standard(self) -> bool:
        """Whether the populations are known by p and delta alone."""
        return bool(self.shift is None and self.variances == 1 and not self.faults)

    @property
    def faults(self) -> tuple[sp.Expr, ...]:
        """The numbers that describe wrong labels and contamination."""
        return *(self.mislabelled or ()), *(self.strays or ()), *(self.contamination or ())

    @property
    def is_mirrored(self) -> bool:
        """Whether a reflection swaps the two classes, in training and after it."""
        flips = self.mislabelled or self.strays or (0, 0)
        return bool(self.symmetric and self.variances == 1 and flips[0] == flips[1])

    @property
    def as_labelled(self) -> "Conventions":
        """The same training, with classes that are defined by the labels, for new points too.

        ``strays`` is then the share of each class that follows the law of the other.
        """
        if not (flips := self.mislabelled):
            return self
        strays = (1 - self.prior) * flips[1] / self.fraction, self.prior * flips[0] / (1 - self.fraction)
        return replace(self, prior=self.fraction, mislabelled=None, strays=strays)

    @property
    def assumed(self) -> "Conventions":
        """The same conventions on the populations that the normal model assumes: one covariance and true labels."""
        fraction = self.prior if self.mixed else self.fraction
        return replace(self, fraction=fraction, variances=sp.S.One, shift=None, mislabelled=None, contamination=None)

    @property
    def geometry(self) -> dict[str, sp.Expr]:
        """The values of p and delta, where ``shift`` fixes them."""
        if self.shift is None:
            return {}
        return {"p": sp.Integer(len(self.shift)), "delta": sp.Float(math.hypot(*self.shift))}

    @property
    def log_odds(self) -> sp.Expr:
        """What the rule's L tends to."""
        return logit(self.fraction if self.mixed else self.prior)

    @property
    def symmetric(self) -> bool:
        """Whether both the priors and the shares of the sample are equal."""
        return bool(self.prior == self.fraction == sp.S.Half)

    @property
    def classes(self) -> tuple[Population, ...]:
        """The classes whose averages make up an estimator."""
        return (1, 2) if self.population is None else (self.population,)


def at(setting: sp.Expr, point: Mapping[str, sp.Rational]) -> sp.Expr:
    """A setting or a formula, with the point's values for its symbols."""
    return setting.xreplace({symbol: point[symbol.name] for symbol in setting.free_symbols if symbol.name in point})


def at_estimates(term: sp.Expr, distance: sp.Expr = D) -> sp.Expr:
    """A term in delta and `OWN_PRIOR`, with their estimates put in: the ``distance``, and n1/n with its log-odds L."""
    return term.xreplace({delta: distance, logit(OWN_PRIOR): L, OWN_PRIOR: n1 / n})


def half_up(size: sp.Expr) -> sp.Expr:
    """A size, rounded as `exact` and `simulate` round it."""
    return sp.floor(size + sp.S.Half)


def own(population: int, share: sp.Expr) -> sp.Expr:
    """A class's share, from that of class 1."""
    return share if population == 1 else 1 - share
