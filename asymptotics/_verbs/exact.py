"""The mean or a second moment of an estimator at a finite n, by quadrature."""

from dataclasses import replace
from typing import Any

from asymptotics._algebra.parser import whole_number
from asymptotics._bridge.translation import translated
from asymptotics._problem.arguments import choice
from asymptotics._verbs.derive import QUANTITIES
from asymptotics._verbs.request import optional_count, request
from asymptotics._verbs.result import Result
from numeric.blas import one_blas_thread
from numeric.errors import InputError, UnsupportedError

_NEGLIGIBLE = 1e-7


@one_blas_thread()
def exact(
    estimator: Any,
    *,
    n: int,
    quantity: str | None = None,
    target: Any = None,
    on: str | None = None,
    digits: int | None = None,
    **values: Any,
) -> Result:
    """Compute the mean, bias, variance or mse of an estimator, or the covariance of two, by quadrature at a given n.

    A value that has not converged is never returned: `ConvergenceError` is raised instead.

    Parameters
    ----------
    quantity
        "mean", "bias", "variance", "mse", or "covariance" for a list of two estimators. The default is the mean, or the
        bias if a ``target`` is given. The last three are for ``actual`` and formulas without w.
    digits
        Work in mpmath, to this many digits. It is for a mean or a bias.
    **values
        ``p``, ``delta``, any constants, and the settings of `bias`.

    Examples
    --------
    >>> round(exact("actual", n=40, p=4, delta=2).value, 8)
    0.18088748
    >>> round(exact("plugin", quantity="mse", n=80, p=3, delta=2).value, 5)
    0.00129
    """
    name = choice("quantity", quantity, (None, *QUANTITIES, "covariance")) or ("mean" if target is None else "bias")
    given = list(estimator) if isinstance(estimator, list | tuple) else [estimator]
    if len(given) != 1 + (name == "covariance"):
        raise InputError(f"exact takes one estimator, or two for a covariance, not {len(given)} for a {name}.")
    asked = request(given, {"target": target, "on": on, **values}, with_point=True)
    subject = asked.joint(name) if name == "covariance" else QUANTITIES[name](asked)
    posed, wanted = translated(subject, asked.point, "exact")
    size, places = whole_number("n", n, 1), optional_count("digits", digits)
    estimate = posed.experiment.exact(wanted, size, digits=places)
    if (missed := posed.neglected(size)) > (10.0**-places if places else _NEGLIGIBLE):
        raise UnsupportedError(
            f"The clip of {asked.estimators[0].name} may move its mean by {missed:.1g} here, which exact cannot "
            "integrate; use simulate."
        )
    stated = asked.located(posed.experiment.located(size), values)
    stated |= subject.describe() | ({"digits": places} if places else {})
    return Result.of(subject.title, replace(estimate, error=estimate.error + missed), stated)
