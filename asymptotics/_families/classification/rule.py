"""Linear rules as estimating equations, and the built-in ones.

A rule's score for class 1 is w = β0 + β'x. Its coefficients solve E[(1, x) residual] = 0 on the sample, and
any further scalar that the residual uses has an equation of its own.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import sympy as sp

from asymptotics._algebra.special import logit
from asymptotics._algebra.symbols import w
from asymptotics._families.classification.components import Component, of_training
from asymptotics._families.classification.conventions import Conventions
from asymptotics._families.classification.kernels import LOG_LOSS
from asymptotics._families.classification.limit import (
    Limit,
    log_odds_unit,
    of_discriminant,
    of_loss,
    of_nearest_mean,
    of_residual,
)
from numeric.errors import UnsupportedError

LABEL = sp.Symbol("y'", real=True)  # a name that no user can type
"""1 for a point of class 1, and 0 for one of class 2."""
SEEN = sp.Dummy("seen", real=True)
"""1 where the fit is told a point's label."""
TRUE_SHARE = sp.Dummy("share", positive=True)
"""The share of class 1 in a large training sample."""
INTERCEPT, SCALE = sp.Symbol("intercept'", real=True), sp.Symbol("scale'", positive=True)
"""The intercept and the scale of the score that a rule tends to; see `Limit`."""
_CENTRE_1, _CENTRE_2 = sp.symbols("first' second'", real=True)
_POOLED = sp.Symbol("pooled'", positive=True)
MOMENTS = _CENTRE_1, _CENTRE_2, _POOLED
"""The `class_moments` of the training population."""


class tau(sp.Function):
    """``tau(x, c)`` is the logistic function less c, kept whole so that its derivatives are polynomials in it.

    With c = 1/2 those are odd or even, and so have fewer terms.
    """

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return (self + self.args[1]) * (1 - self.args[1] - self)

    @staticmethod
    def spelled(x: sp.Expr, c: sp.Expr) -> sp.Expr:
        return 1 / (1 + sp.exp(-x)) - c


class pull(sp.Function):
    """``pull(k, w)`` is derivative k in w of the residual that a loss gives in the point's own class.

    Kept whole, it serves both classes at once, and the engine's work does not depend on the form of the loss.
    """

    def fdiff(self, argindex: int = 2) -> sp.Expr:
        return pull(self.args[0] + 1, self.args[1])


@dataclass(frozen=True)
class Scalar:
    """An unknown that makes the sample mean of ``equation`` zero, and tends to ``truth``."""

    symbol: sp.Symbol
    equation: sp.Expr
    truth: sp.Expr


_SHARE, _SQUARE, _FIRST, _SECOND = (sp.Dummy(name, real=True) for name in ("n1/n", "D²", "mean 1", "mean 2"))
_FITTED_SHARE = sp.Symbol("fitted share", positive=True)
LABEL_SHARE = Scalar(_SHARE, LABEL - _SHARE, TRUE_SHARE)
_POOLED_SCORE = (
    Scalar(_FIRST, LABEL * (w - _FIRST), INTERCEPT + SCALE * _CENTRE_1),
    Scalar(_SECOND, (1 - LABEL) * (w - _SECOND), INTERCEPT + SCALE * _CENTRE_2),
    Scalar(_SQUARE, LABEL * (w - _FIRST) ** 2 + (1 - LABEL) * (w - _SECOND) ** 2 - _SQUARE, SCALE**2 * _POOLED),
)


@dataclass(frozen=True, kw_only=True)
class RuleEquations:
    """The estimating equations of a linear rule: its ``residual``, and the further ``scalars`` that it needs.

    ``share`` is the fit's own proportion of class 1. Its D² is ``square`` times n/(n - ``lost``).

    By default they are the share of the labels, and the pooled within-class variance of the fitted score. D tends to
    ``distance``. The score less its log prior odds, and D², are then multiplied by (n - ``shrunk``)/n.

    A rule with a ``loss`` has the residual `pull`, and finds its own limit. Any other tends to the true log-odds under
    the normal model, and may have an ``explicit`` limit on other populations. With a ``ridge``, the mean of x times
    the residual is that multiple of the slope, and not zero.
    """

    residual: sp.Expr
    scalars: tuple[Scalar, ...] = _POOLED_SCORE
    share: sp.Symbol = _SHARE
    square: sp.Symbol = _SQUARE
    distance: sp.Expr = SCALE * sp.sqrt(_POOLED)
    lost: int = 2
    shrunk: int = 0
    loss: sp.Expr | None = None
    explicit: Callable[[Sequence[Component]], Limit] | None = None
    ridge: int = 0
    finds_odds: bool = False
    """Whether L comes from the fit even where the class sizes are fixed, as they are in a stratified split."""

    @property
    def is_log_odds(self) -> bool:
        """Whether the score is meant as a log-odds. Only then does separate sampling shift it to the priors."""
        return self.loss is None or log_odds_unit(self.loss) == 1

    def limit(self, conventions: Conventions) -> Limit:
        parts = of_training(conventions)
        if self.loss is not None:
            return of_loss(self.loss, parts, is_standard=conventions.is_standard)
        if self.explicit or conventions.is_standard:
            return (self.explicit or of_discriminant)(parts)
        residual = self.residual.xreplace({_SHARE: conventions.fraction})
        if residual.free_symbols - {w, LABEL}:
            raise UnsupportedError(
                "The limits of the rule's scalars are known only for two normal classes with one covariance; "
                "give the rule without scalars, or use simulate."
            )
        slope = sp.Add(*(residual.diff(w).subs({w: 0, LABEL: y}) for y in (0, 1)))
        falling = -residual if slope.is_positive else residual
        return of_residual({2 * y - 1: falling.xreplace({LABEL: sp.Integer(y)}) for y in (0, 1)}, parts)


def minimising(loss: sp.Expr) -> RuleEquations:
    """The equations of the rule that minimises the sample mean of a loss in the margin."""
    return RuleEquations(residual=pull(0, w), loss=loss)


_BY_LOSS = minimising(LOG_LOSS)


def logistic(conventions: Conventions) -> RuleEquations:
    """The equations of logistic regression.

    On other populations than the normal model's it is given by its loss, from which its limit is found.
    """
    return RuleEquations(residual=LABEL - tau(w, 0)) if conventions.is_standard else _BY_LOSS


# The residual has mean zero where the classes' mean scores lie either side of L. Its mean times x is then x̄1 - x̄2.
NEAREST_MEAN = RuleEquations(
    residual=LABEL / _SHARE - (1 - LABEL) / (1 - _SHARE) + 2 * logit(_SHARE) - _FIRST - _SECOND,
    scalars=(*_POOLED_SCORE[:2], Scalar(_SQUARE, _FIRST - _SECOND - _SQUARE, SCALE**2)),
    distance=SCALE,
    explicit=of_nearest_mean,
    lost=0,
    ridge=1,
)


def discriminant(weight: sp.Expr, share: sp.Symbol = _FITTED_SHARE) -> RuleEquations:
    """Maximum likelihood for two normal classes, where each point counts as class 1 with ``weight``.

    With π = E[weight], the class means of w are logit(π) ± D²/2. And Σβ = μ1 - μ2 is the same as
    Cov(x, w) = Cov(x, weight) (D² + 1/(π(1 - π))), because the total covariance is Σ + π(1 - π)(μ1 - μ2)(μ1 - μ2)'.
    """
    square = sp.Symbol("fitted D²", positive=True)
    centred = w - logit(share)
    return RuleEquations(
        residual=centred - (weight - sp.S.Half) * square - (weight - share) / (share * (1 - share)),
        scalars=(
            Scalar(share, weight - share, TRUE_SHARE),
            Scalar(square, (2 * weight - 1) * centred - square / 2, SCALE**2 * _POOLED),
        ),
        share=share,
        square=square,
        lost=0,
        explicit=of_discriminant,
    )


def mixture(conventions: Conventions) -> RuleEquations:
    """The equations of the normal mixture.

    A point whose label is not seen counts with its fitted posterior probability.
    """
    seen = conventions.labelled if conventions.labelled in (0, 1) else SEEN
    return replace(discriminant(seen * LABEL + (1 - seen) * (tau(w, sp.S.Half) + sp.S.Half)), finds_odds=True)
