"""The mean of an estimator at a finite n, by quadrature."""

from dataclasses import replace
from typing import Any

from asymptotics._bridge.translation import translated
from asymptotics._problem.arguments import whole_number
from asymptotics._verbs.derive import QUANTITIES
from asymptotics._verbs.request import optional_count, request
from asymptotics._verbs.result import Result
from numeric.blas import one_blas_thread
from numeric.errors import UnsupportedError

_NEGLIGIBLE = 1e-7


@one_blas_thread()
def exact(
    estimator: Any, *, n: int, target: Any = None, on: str | None = None, digits: int | None = None, **values: Any
) -> Result:
    """The mean of an estimator by quadrature, or its bias if a ``target`` is given.

    ``values`` has ``p``, ``delta``, any constants, and the settings of `bias`. ``digits`` asks for that many digits
    through mpmath. A value that has not converged is never returned: `ConvergenceError` is raised instead.

    Examples
    --------
    >>> round(exact("actual", n=40, p=4, delta=2).value, 8)
    0.18088748
    """
    asked = request([estimator], {"target": target, "on": on, **values}, with_point=True)
    quantity = QUANTITIES["mean" if target is None else "bias"](asked)
    posed, wanted = translated(quantity, asked.point, "exact")
    size, places = whole_number("n", n, 1), optional_count("digits", digits)
    estimate = posed.experiment.exact(wanted, size, digits=places)
    if (missed := posed.neglected(size)) > (10.0**-places if places else _NEGLIGIBLE):
        raise UnsupportedError(
            f"The clip of {asked.estimators[0].name} may move its mean by {missed:.1g} here, which exact cannot "
            "integrate; use simulate."
        )
    stated = asked.located(posed.experiment.located(size), values)
    stated |= quantity.describe() | ({"digits": places} if places else {})
    return Result.of(quantity.title, replace(estimate, error=estimate.error + missed), stated)
