"""The verbs that derive an expansion. Each names a quantity; `expand` does the rest."""

from collections.abc import Callable
from typing import Any, Unpack

import sympy as sp

from asymptotics._algebra.parser import whole_number
from asymptotics._expansion.expansion import Expansion
from asymptotics._expansion.several import Expansions
from asymptotics._expansion.subject import Subject
from asymptotics._problem.estimator import Several
from asymptotics._problem.problem import Problem
from asymptotics._problem.quantity import MOST_JOINT, Quantity
from asymptotics._settings import Settings
from asymptotics._verbs.request import Request, request
from numeric.errors import InputError
from numeric.precision import in_turn

QUANTITIES: dict[str, Callable[[Request], Quantity]] = {
    "mean": lambda asked: asked.joint("mean"),
    "bias": lambda asked: asked.against("bias", squared=False),
    "variance": lambda asked: asked.joint("variance", 2),
    "mse": lambda asked: asked.against("mse", squared=True),
}
"""The quantities of one estimator, which a simulation's table and a study offer too."""


def mean(estimator: Any, *, order: int | None = None, on: str | None = None, **settings: Unpack[Settings]) -> Any:
    """Expand the mean of an estimator in powers of 1/n, as an `Expansion`.

    Parameters
    ----------
    estimator
        A name from the catalogue, a formula in w, D, L, n1, n2, n and p (text or SymPy), or any `Estimator`, such as
        ``MLE(...).of("r")``. A fit itself gives `Expansions`, with one for each of its parameters.
    order
        The last power of 1/n that is kept: by default 2, or 1 where no more can be derived.
    on
        The points that a formula is averaged over: "training" (the default), "new" or "left_out".
    **settings
        For error rates: model, prior, fraction, sampling, and the others in the manual. The shares may be symbols.

    Examples
    --------
    >>> mean("actual").coefficient(0)
    Phi(-delta/2)
    """
    return _derived(QUANTITIES["mean"], estimator, order, {"on": on, **settings})


def bias(
    estimator: Any, *, order: int | None = None, target: Any = None, on: str | None = None, **settings: Unpack[Settings]
) -> Any:
    """Expand E[estimator] - E[target] in powers of 1/n, as an `Expansion`.

    A fit with a linear ``predictor`` gives a `MatrixBias` instead.

    Parameters
    ----------
    target
        Any estimator on the same sample, or a word. For error rates the word is "actual" (the fitted rule's true error,
        the default), "bayes" (the best rule's), "limit" (what the estimator tends to) or "new" (the same formula on new
        points). Other estimators have only "limit", which is the true value.
    estimator, order, on, **settings
        As in `mean`.

    Examples
    --------
    >>> bias("leave_one_out", target="apparent", order=1).coefficient(1)
    (p*(delta**2 + 4) - 4)*phi(delta/2)/(2*delta)
    """
    is_plain = order in (None, 1) and target in (None, "limit") and on is None and not settings
    if is_plain and isinstance(estimator, Several) and (formula := estimator.matrix_bias()):
        return formula
    return _derived(QUANTITIES["bias"], estimator, order, {"target": target, "on": on, **settings})


def variance(estimator: Any, *, order: int | None = None, on: str | None = None, **settings: Unpack[Settings]) -> Any:
    """Expand the variance of an estimator over samples, in powers of 1/n. The parameters are those of `mean`.

    Examples
    --------
    >>> from asymptotics import MLE
    >>> variance(MLE("log(r) - r*x", support=(0, "oo"), positive="r").of("r")).terms
    (0, r**2, 4*r**2)
    """
    return _derived(QUANTITIES["variance"], estimator, order, {"on": on, **settings})


def mse(
    estimator: Any, *, order: int | None = None, target: Any = None, on: str | None = None, **settings: Unpack[Settings]
) -> Any:
    """Expand the mean squared error E[(estimator - target)²] in powers of 1/n. The parameters are those of `bias`.

    Examples
    --------
    >>> from asymptotics import MLE
    >>> mse(MLE("log(r) - r*x", support=(0, "oo"), positive="r").of("r")).terms
    (0, r**2, 5*r**2)
    """
    return _derived(QUANTITIES["mse"], estimator, order, {"target": target, "on": on, **settings})


def covariance(
    first: Any, second: Any, *, order: int | None = None, on: str | None = None, **settings: Unpack[Settings]
) -> Expansion:
    """Expand the covariance of two estimators on the same sample. The parameters are those of `mean`.

    Examples
    --------
    >>> from asymptotics import MLE
    >>> fit = MLE("log(r) - r*x", support=(0, "oo"), positive="r")
    >>> covariance(fit.of("r"), fit.of("1/r")).terms
    (0, -1, -1)
    """
    return expand(request([first, second], {"on": on, **settings}).joint("covariance"), order)


def cumulant(
    estimator: Any, k: int, *, order: int | None = None, on: str | None = None, **settings: Unpack[Settings]
) -> Any:
    """Expand an estimator's cumulant of order ``k``, from 1 to 4. The other parameters are those of `mean`.

    By default the series runs to its leading term, which is that in n^-(k - 1) or the next, and at least to n^-2.

    Examples
    --------
    >>> from asymptotics import MLE
    >>> cumulant(MLE("log(r) - r*x", support=(0, "oo"), positive="r").of("r"), 4).terms
    (0, 0, 0, 30*r**4)
    """
    if (count := whole_number("k", k, 1)) > MOST_JOINT:
        raise InputError(f"Cumulants are derived through the fourth; give k from 1 to {MOST_JOINT}, not {k}.")
    return _derived(lambda asked: asked.joint("cumulant", count), estimator, order, {"on": on, **settings})


def _derived(
    quantity: Callable[[Request], Quantity], estimator: Any, order: int | None, keywords: dict[str, Any]
) -> Any:
    if isinstance(estimator, Several):
        return Expansions({each.name: _derived(quantity, each, order, keywords) for each in estimator.each()})
    return expand(quantity(request([estimator], keywords)), order)


@in_turn()
def expand(quantity: Quantity, order: int | None) -> Expansion:
    """Derive a quantity's series. By default it runs through n^-2, or to its leading term if that comes later."""
    joint = len(quantity.functions)
    terms = quantity.derive(
        min(quantity.max_order, max(joint - 1, 2)) if order is None else whole_number("order", order, 0)
    )
    if order is None and joint > 2 and not any(terms) and quantity.max_order >= joint:
        terms = quantity.derive(joint)
    return expansion_of(terms, quantity, quantity.problem)


def expansion_of(terms: tuple[sp.Expr, ...], subject: Subject, problem: Problem) -> Expansion:
    """Wrap derived terms in an `Expansion`. Under a general law, its parameters are only the cumulants that occur."""
    parameters = tuple(x for x in subject.parameters if problem.has_law or sp.Tuple(*terms).has(x))
    return Expansion(terms, parameters, subject, of_error_rate=problem.of_error_rate)
