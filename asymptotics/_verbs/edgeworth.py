"""The law of an estimator, beyond its normal limit."""

from typing import Any, Unpack

from asymptotics._expansion.law import Edgeworth
from asymptotics._problem.standardized import Standardized
from asymptotics._settings import Settings
from asymptotics._verbs.derive import expansion_of
from asymptotics._verbs.request import request
from numeric.errors import InputError
from numeric.precision import in_turn


@in_turn()
def edgeworth(
    estimator: Any, *, studentized: bool = False, on: str | None = None, **settings: Unpack[Settings]
) -> Edgeworth:
    """Derive the law of sqrt(n)·(estimate - truth)/sd through 1/n, with its distribution function and its quantiles.

    The truth is what the estimator tends to. The sd is the root of the coefficient of 1/n in its variance: at the
    truth or, if ``studentized``, at the estimate. The other parameters are those of `mean`.

    An estimator that rests on a count, or is not asymptotically normal, is refused.

    Examples
    --------
    >>> from asymptotics import MLE
    >>> law = edgeworth(MLE("log(r) - r*x", support=(0, "oo"), positive="r").of("r"))
    >>> law.cumulants
    (1, 4, 4, 30)
    >>> round(law.quantile(0.95, n=40, r=2), 2)
    2.04
    """
    if studentized not in (True, False):
        raise InputError(f"studentized must be True or False, not {studentized!r}.")
    asked = request([estimator], {"on": on, **settings})
    name = asked.estimators[0].name
    subject = Standardized(name, asked.joint("law", 4), bool(studentized))
    return Edgeworth(expansion_of(subject.formulas(), subject, asked.problem), name)
