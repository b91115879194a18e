"""Estimators as the numeric layer sees them: definitions in plain callables, with no trace of a derivation."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from scipy.special import expit

from numeric.errors import UnsupportedError


def _no_kinks(*_: Any) -> Sequence[Any]:
    return ()


def no_taylor_form(*_: Any) -> Any:
    """The default for a function of Taylor numbers that was not supplied. Calling it refuses quadrature."""
    raise UnsupportedError("This formula has no form for Taylor numbers, which quadrature needs; use simulation.")


@dataclass(frozen=True, kw_only=True)
class Formula:
    """A function of one point and the fit, written for the point's own class.

    Attributes
    ----------
    function
        ``function(w, D, L, n1, n2, p)`` on floats and arrays. The result broadcasts against the arguments, but need
        not have their full shape. An argument that is not in ``uses`` may be anything.
    uses
        Which of "w", "D" and "L" the value depends on.
    kinks
        ``kinks(D, L, n1, n2, p)``: the values of w, in no particular order, at which the formula jumps or bends,
        or turns so fast that a rule should be split there.
    stepwise
        Whether the formula is constant in w between its kinks.
    sized
        False if the value depends on neither n1 nor n2, which then need not be found for each point.
    precise, precise_kinks
        ``function`` and ``kinks`` in `numeric.precision.mp`.
    outline
        ``function`` without its terms that hold integrals, where it has such. They are costly, and never steep.
    taylor, taylor_kinks
        The same for the Taylor numbers of `numeric.contamination`.
    """

    function: Callable[..., Any]
    uses: frozenset[str]
    kinks: Callable[..., Sequence[Any]] = _no_kinks
    stepwise: bool = False
    sized: bool = True
    precise: Callable[..., Any] | None = None
    precise_kinks: Callable[..., Sequence[Any]] = _no_kinks
    outline: Callable[..., Any] | None = None
    taylor: Callable[..., Any] = no_taylor_form
    taylor_kinks: Callable[..., Sequence[Any]] = _no_kinks

    def times(self, other: "Formula") -> "Formula":
        """The product, in doubles and in Taylor numbers."""
        return Formula(
            function=lambda *given: self.function(*given) * other.function(*given),
            kinks=lambda *given: [*self.kinks(*given), *other.kinks(*given)],
            taylor=lambda *given: self.taylor(*given) * other.taylor(*given),
            taylor_kinks=lambda *given: [*self.taylor_kinks(*given), *other.taylor_kinks(*given)],
            uses=self.uses | other.uses,
        )


@dataclass(frozen=True)
class Average:
    """A formula averaged within each class over the points of the scheme ``on``, then over the classes.

    A ``clipped`` one is then held to [0, 1]. With ``normal_tail`` each class gives Φ(-mean/sd) of the formula's values,
    with the divisor m - 1 for m points. Quadrature at a finite n supports neither.

    "holdout" points are a share ``test`` of each class, and "kfold" points are each of ``folds`` parts of each class in
    turn; the rule is fitted on the rest. "new" points are ``additional`` in number, or by default unlimited.
    An "out_of_bag" point is averaged over the rules of those among ``resamples`` resamples that lack it. "bootstrap",
    "b632" and "b632plus" combine counts under those rules with the training points'.

    Examples
    --------
    The apparent error and the leave-one-out error count the same formula on different points:

    >>> from numeric.estimators.schemes import SCHEMES
    >>> both = Average("apparent", COUNT), Average("loo", COUNT, on="left_out")
    >>> [SCHEMES[average.on].refits(average, 50) for average in both]
    [0, 50]
    """

    name: str
    formula: Formula
    on: str = "training"
    clipped: bool = False
    normal_tail: bool = False
    test: Fraction = Fraction(1, 3)
    folds: int = 10
    additional: int | None = None
    resamples: int = 200


COUNT = Formula(function=lambda w, *_: np.heaviside(-w, 0.5), uses=frozenset("w"), kinks=lambda *_: (0,), stepwise=True)
"""One for a misclassified point, and a half on the boundary."""
ACTUAL = Average("actual", COUNT, "new")
POSTERIOR = Average("posterior", Formula(function=lambda w, *_: expit(-abs(w)), uses=frozenset("w"), kinks=COUNT.kinks))


@dataclass(frozen=True)
class Limit:
    """The constant that an estimator tends to as n grows. That of the actual error is the Bayes error."""

    estimator: Average


Terms = Sequence[tuple[float, Average | Limit]]
"""A weighted sum of means and limits, as quadrature takes it."""
