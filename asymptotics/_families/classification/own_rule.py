"""Users' own linear rules."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import sympy as sp

from asymptotics._algebra.parser import parse
from asymptotics._algebra.piecewise import kinks
from asymptotics._algebra.special import logit
from asymptotics._algebra.symbols import by_name, delta, w
from asymptotics._families.classification.builtin import MODELS, LinearModel
from asymptotics._families.classification.model import Model
from asymptotics._families.classification.rule import LABEL, TRUE_SHARE, RuleEquations, Scalar
from numeric.errors import InputError, UnsupportedError
from numeric.precision import in_turn


@in_turn()
def linear_rule(
    name: str,
    residual: Any,
    *,
    fitter: Callable[..., Any] | None = None,
    scalars: Mapping[str, tuple[Any, Any]] | None = None,
) -> Model:
    """A model of your own, for the ``model`` keyword, from its estimating equations.

    The rule's log-odds of class 1 is w = β0 + β'x, where the sample mean of (1, x) times ``residual`` is zero. It must
    tend to the true log-odds. D, L and the shift of the intercept under separate sampling are as in the logistic model.

    Parameters
    ----------
    residual
        A smooth formula in ``w``, the label ``y`` (1 in class 1, otherwise 0) and any scalars.
    fitter
        ``fitter(x, y)`` gives (intercept, slope) for one sample, or None where there is no fit. Without it, simulations
        and estimates solve the equations by Newton's method, starting from the linear discriminant.
    scalars
        Further unknowns, each as ``name: (equation, limit)``. The equation is a formula like the residual, whose
        sample mean is zero. The limit is a formula in ``delta``, the ``share`` of class 1 and its log-odds ``L``.

    Examples
    --------
    >>> boosting = linear_rule("exponential loss", "y*exp(-w/2) - (1 - y)*exp(w/2)")
    """
    if name in MODELS:
        raise InputError(f"There is a {name} model already; give yours another name.")
    if fitter is not None and not callable(fitter):
        raise InputError("fitter must be a function of (x, y) that returns (intercept, slope).")
    scalars = by_name(scalars or {})
    own = {key: sp.Dummy(key, real=True) for key in scalars}
    if clash := own.keys() & {"w", "y"}:
        raise InputError(f"The name {clash.pop()} has another meaning; call the scalar something else.")

    def smooth(formula: Any) -> sp.Expr:
        expression = parse(formula, {"w": w, "y": LABEL} | own)
        if kinks(expression)[0]:
            raise UnsupportedError(f"{formula} has a step or kink in w; estimating equations must be smooth.")
        return expression

    limits = {"delta": delta, "share": TRUE_SHARE, "L": logit(TRUE_SHARE)}
    added = [Scalar(own[key], smooth(equation), parse(limit, limits)) for key, (equation, limit) in scalars.items()]
    rule = RuleEquations(residual=smooth(residual))
    return LinearModel(name, replace(rule, scalars=(*rule.scalars, *added)), fitter=fitter)
