"""Estimators with their bias removed."""

from __future__ import annotations

import functools
from dataclasses import dataclass, replace

import sympy as sp

from asymptotics._algebra.symbols import n
from asymptotics._problem.estimator import Estimator
from asymptotics._problem.problem import Problem
from asymptotics._problem.quantity import target_of


@dataclass(frozen=True, kw_only=True, repr=False)
class Debiased(Estimator):
    """The estimator ``base``, corrected so that its bias against ``target`` has no terms through n^-order.

    A correction belongs to a problem, so a verb that is given other settings derives it afresh.
    """

    base: Estimator
    target: Estimator | str
    order: int
    words: str | None = None
    """The definition in words, for an estimator of the catalogue."""

    def function(self, problem: Problem) -> sp.Expr:
        return _corrected(replace(self, settings=()), problem)

    @property
    def texts(self) -> tuple[str, ...]:
        return *super().texts, *self.base.texts, *(self.target.texts if isinstance(self.target, Estimator) else ())

    @property
    def before_debiasing(self) -> Estimator:
        return self.base.before_debiasing

    @property
    def is_corrected(self) -> bool:
        return True

    @property
    def definition(self) -> str:
        return self.words or self.name


@functools.lru_cache(maxsize=64)
def _corrected(debiased: Debiased, problem: Problem) -> sp.Expr:
    """Subtract the leading term of the bias with estimates for the parameters, expand the new bias, and repeat."""
    function, order = debiased.base.function(problem), debiased.order
    general, target = problem.for_correction(function, order), target_of(problem, debiased.base, debiased.target)
    goal = list(general.cumulant((target.function,), order)) if target.function != 0 else [sp.S.Zero] * (order + 1)
    goal[0] += general.limit(target.centre) if target.centre != 0 else 0
    for k, wanted in enumerate(goal):
        found = general.cumulant((function,), k)[k]
        if (gap := -found if wanted == 0 else general.tidy(wanted - found)) != 0:
            function = problem.corrected(function, gap / n**k)
    return problem.finished(function, debiased.name, target)
