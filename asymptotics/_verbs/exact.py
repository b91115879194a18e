"""The mean of an estimator at a finite n, by quadrature."""

from dataclasses import replace
from typing import Any, Unpack

from asymptotics._algebra import symbols
from asymptotics._derive import clip
from asymptotics._verbs import derive, witness
from asymptotics._verbs.result import Result
from asymptotics._verbs.settings import Settings, whole_number
from numeric.blas import one_blas_thread
from numeric.errors import UnsupportedError
from numeric.quadrature import exact_mean

_NEGLIGIBLE = 1e-7


@one_blas_thread()
def exact(
    estimator: Any,
    *,
    n: int,
    p: int | None = None,
    delta: float | None = None,
    target: str | None = None,
    on: str | None = None,
    digits: int | None = None,
    **settings: Unpack[Settings],
) -> Result:
    """The mean of an estimator by quadrature, or its bias if a ``target`` is given.

    ``digits`` asks for that many digits through mpmath. The other parameters are those of `bias`. A value that has
    not converged is never returned: `ConvergenceError` is raised instead.

    Examples
    --------
    >>> round(exact("actual", n=40, p=4, delta=2).value, 8)
    0.18088748
    """
    definition = derive.quantity("mean" if target is None else "bias", estimator, target=target, on=on, **settings)
    definition.require_verb("exact")
    where = witness.setting(definition.model, definition.conventions, {symbols.p: p, symbols.delta: delta})
    size = whole_number("n", n, 1)
    precision = {} if digits is None else {"digits": whole_number("digits", digits, 1)}
    rates, quantity = witness.quantity(definition, {}, where, for_quadrature=True)
    estimate = rates.exact(quantity, size, **precision)
    found = definition.terms[0].estimator
    if found.clipped and (bound := clip.neglected(found, definition.conventions)):
        missed = exact_mean(witness.average(bound), where, size).value
        if missed > (10.0 ** -precision["digits"] if precision else _NEGLIGIBLE):
            raise UnsupportedError(
                f"The clip of {found.name} may move its mean by {missed:.1g} here, which exact cannot integrate; "
                "use simulate."
            )
        estimate = replace(estimate, error=estimate.error + missed)
    return Result.of(definition.title, estimate, rates.located(size) | definition.describe() | precision)
