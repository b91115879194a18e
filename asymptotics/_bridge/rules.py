"""A linear rule's estimating equations as the callables that the numeric layer's Newton fitter takes."""

import functools
from dataclasses import replace
from typing import Any

import numpy as np
import sympy as sp

from asymptotics._algebra.symbols import delta, w
from asymptotics._bridge.posed import for_taylor, only
from asymptotics._codegen import compiled
from asymptotics._codegen.stability import in_logs, without_overflow
from asymptotics._families.classification.builtin import LinearModel
from asymptotics._families.classification.model import Model
from asymptotics._families.classification.rule import LABEL, LABEL_SHARE, TRUE_SHARE, Scalar, tau
from numeric.fitters import FITTERS
from numeric.precision import in_turn
from numeric.setting import Loss, RuleEquations


@functools.lru_cache(maxsize=64)
@in_turn()
def compiled_equations(model: Model) -> RuleEquations | None:
    """Compile a linear rule's equations, or return None for a rule that has a fitter written for it.

    Beside the coefficients, only the scalars that the residual depends on are solved for.
    """
    if not isinstance(model, LinearModel) or callable(model.equations) or model.name in FITTERS:
        return None
    functions, known = [model.equations.residual], (LABEL_SHARE, *model.equations.scalars)
    scalars: list[Scalar] = []
    while needed := [s for s in known if s not in scalars and any(f.has(s.symbol) for f in functions)]:
        scalars += needed
        functions += [scalar.equation for scalar in needed]
    unknowns = [w, *(scalar.symbol for scalar in scalars)]

    loss = model.equations.loss

    def written(label: int) -> list[sp.Expr]:
        if loss is not None:
            return [-loss.xreplace({w: (2 * label - 1) * w}).diff(w)]
        return [f.replace(tau, tau.spelled).xreplace({LABEL: sp.Integer(label)}) for f in functions]

    def steady(each: list[sp.Expr]) -> list[sp.Expr]:
        return each if loss is None else [without_overflow(f, is_light=False) for f in each]

    def in_class(label: int) -> Any:
        own = written(label)
        return compiled.for_numpy(unknowns, steady([*own, *(f.diff(unknown) for f in own for unknown in unknowns)]))

    # Each class has its own code, so that a term of the other class cannot overflow and spoil it.
    one, two = in_class(1), in_class(0)

    def rows(score: Any, y: Any, *values: Any) -> list[Any]:
        first = y == 1
        found = [np.where(first, *pair) for pair in zip(one(score, *values), two(score, *values), strict=True)]
        # Far out, the slope of a bounded function such as expit comes to ∞/∞. Slopes only guide the steps.
        return found[: len(functions)] + [np.where(np.isnan(slope), 0.0, slope) for slope in found[len(functions) :]]

    expanded = [for_taylor(unknowns, steady(written(label))) for label in (0, 1)]
    equations = RuleEquations(rows=rows, taylor=lambda score, y, *values: expanded[y](score, *values))
    if loss is not None:
        value, slopes = (compiled.for_numpy([w], x) for x in ([in_logs(loss)], [loss.diff(w), loss.diff(w, 2)]))
        return replace(equations, loss=Loss(value=only(value), slopes=slopes))
    if not scalars:
        return equations
    return replace(equations, limits=compiled.for_numpy([delta, TRUE_SHARE], [s.truth for s in scalars]))
