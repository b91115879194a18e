"""Users' own linear rules."""

import functools
import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import sympy as sp

from asymptotics._algebra.parser import parse
from asymptotics._algebra.piecewise import ROUGH, kinks
from asymptotics._algebra.special import logit
from asymptotics._algebra.symbols import by_name, delta, w
from asymptotics._codegen import compiled
from asymptotics._expansion.text import text
from asymptotics._families.classification.builtin import CLASSIFIER, MODELS, SPELLINGS, LinearModel, by_loss
from asymptotics._families.classification.components import of_training
from asymptotics._families.classification.conventions import Conventions
from asymptotics._families.classification.limit import least_risk
from asymptotics._families.classification.model import Model
from asymptotics._families.classification.rule import LABEL, TRUE_SHARE, RuleEquations, Scalar
from numeric.errors import InputError, NoExpansionError, UnsupportedError
from numeric.precision import in_turn


@in_turn()
def linear_rule(
    name: str,
    residual: Any = None,
    *,
    loss: Any = None,
    fitter: Callable[..., Any] | None = None,
    scalars: Mapping[str, tuple[Any, Any]] | None = None,
) -> Model:
    """A model of your own, for the ``model`` keyword, from a loss or from its estimating equations.

    The rule's score for class 1 is β0 + β'x. D and L are as in the logistic model. So is the shift of the intercept
    under separate sampling, if the score tends to the true log-odds; any other score stays as it was fitted.

    Parameters
    ----------
    residual
        A smooth formula in the score ``w``, the label ``y`` (1 in class 1, otherwise 0) and any scalars. The sample
        mean of (1, x) times it is zero. Such a rule must tend to the true log-odds.
    loss
        In place of a residual, a smooth formula in the margin ``w``, whose sample mean the rule minimises. Its limit
        is found for you.
    fitter
        ``fitter(x, y)`` gives (intercept, slope) for one sample, or None where there is no fit. Without it, simulations
        and estimates solve the equations by Newton's method, starting from the linear discriminant.
    scalars
        Further unknowns, each as ``name: (equation, limit)``. The equation is a formula like the residual, whose
        sample mean is zero. The limit is a formula in ``delta``, the ``share`` of class 1 and its log-odds ``L``.

    Examples
    --------
    >>> boosting = linear_rule("exponential loss", "y*exp(-w/2) - (1 - y)*exp(w/2)")
    >>> steeper = linear_rule("squared exponential", loss="exp(-2*w)")
    """
    if name in (*MODELS, *SPELLINGS, CLASSIFIER):
        raise InputError(f"There is a {name} model already; give yours another name.")
    if fitter is not None and not callable(fitter):
        raise InputError("fitter must be a function of (x, y) that returns (intercept, slope).")
    if (residual is None) == (loss is None):
        raise InputError("Give the rule either a loss or a residual, as in linear_rule('mine', loss='exp(-w)').")
    if loss is not None:
        if scalars:
            raise InputError("A loss has no further unknowns; drop scalars, or give a residual.")
        return by_loss(name, _checked_loss(parse(loss, {"w": w})), fitter)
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
    return LinearModel(name, replace(rule, scalars=(*rule.scalars, *added)), fitter=fitter, any_populations=True)


@functools.lru_cache(maxsize=64)
def _checked_loss(loss: sp.Expr) -> sp.Expr:
    """The loss, once it is seen to be smooth, to fall at 0, and to give a finite rule at one ordinary point."""
    if rough := sorted((node for node in loss.atoms(*ROUGH) if node.has(w)), key=str):
        raise UnsupportedError(
            f"The loss {text(loss)} has a step or kink, from {text(rough[0])}, and the expansion needs its "
            "derivatives; use a smooth loss, such as log(1 + exp(1 - w)) for the hinge."
        )
    slope = loss.diff(w).subs(w, 0)
    if not (loss.subs(w, 0).is_real and slope.is_real and slope.is_negative):
        raise InputError(
            f"The loss {text(loss)} must be finite and falling at w = 0, so that a right answer costs less than a "
            "wrong one; w is the margin, which is positive where the rule is right."
        )
    share = sp.Rational(2, 5)
    limit = least_risk(loss, of_training(Conventions(prior=share, fraction=share, sampling="mixed")))
    if not all(map(math.isfinite, compiled.for_numpy([delta], limit)(1.7))):
        raise NoExpansionError(
            f"The rule has no finite limit: the mean of the loss {text(loss)} has no minimum at finite coefficients. "
            "Use a loss that is finite for all w and rises as w falls, such as exp(-w)."
        )
    return loss
