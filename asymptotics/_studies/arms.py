"""What a study follows over its grid: one estimator under one choice of settings."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import sympy as sp

from asymptotics._algebra.symbols import n
from asymptotics._problem.debiased import Debiased
from asymptotics._problem.estimator import Combined, Estimator, parameters_of, posed
from asymptotics._problem.problem import Functions, Problem
from asymptotics._verbs.request import read_target
from numeric.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Arm:
    """One estimator, ready for the verbs. It is picklable, so it goes to a worker with each of its cells.

    Attributes
    ----------
    axes
        The settings that the grid varies, which are an error rate's model and prior, and any of `populations`.
    stated
        The other settings as the plan gives them, which name its cells.
    settings
        Those of both kinds that the verbs are given.
    parameters
        The symbols that need a value from the grid.
    """

    estimator: Estimator
    target: Estimator | str
    axes: dict[str, str]
    stated: dict[str, Any]
    settings: dict[str, Any]
    parameters: tuple[sp.Symbol, ...]
    problem: Problem


def arm(estimator: Estimator, target: Any, axes: dict[str, str], stated: Mapping[str, Any]) -> Arm:
    """Validate an estimator under its settings, and return it as an `Arm`.

    Nothing is derived here, so a plan is checked in a moment, and a correction that fails costs only its own rows.
    """
    goal = read_target(target, estimator.home) or estimator.home.targets[0]
    everyone = [estimator, *([goal] if isinstance(goal, Estimator) else [])]
    settings = {name: value for name, value in stated.items() if name not in ("on", "target")} | axes
    if foreign := [name for name in settings if name not in estimator.home.keywords]:
        raise InputError(f"{foreign[0]} does not apply to {estimator.name}; drop it.")
    problem = posed(everyone, settings)
    if not problem.has_law:
        raise InputError(f"A study draws samples, and {estimator.name} has no law; name a distribution.")
    functions = tuple(function for each in everyone for function in _uncorrected(each, problem))
    symbols = [symbol.xreplace(problem.in_sizes) for symbol in parameters_of(problem, functions)]
    idle = problem.idle(_uncorrected(estimator, problem))  # The settings are shared with estimators that do use them.
    return Arm(
        estimator=estimator,
        target=goal,
        axes=axes,
        stated=dict(stated),
        settings={name: value for name, value in settings.items() if name not in idle},
        parameters=tuple(x for symbol in symbols for x in sp.ordered(symbol.free_symbols - {n})),
        problem=problem,
    )


def _uncorrected(estimator: Estimator, problem: Problem) -> Functions:
    """Return functions that between them have all the estimator's symbols, without deriving any correction."""
    if isinstance(estimator, Debiased):
        parts = [part for part in (estimator.base, estimator.target) if isinstance(part, Estimator)]
        return tuple(function for part in parts for function in _uncorrected(part, problem))
    if isinstance(estimator, Combined):
        constants = estimator.expression.free_symbols - {n, *dict(estimator.parts)}
        return *(f for _, part in estimator.parts for f in _uncorrected(part, problem)), *sp.ordered(constants)
    return () if estimator.is_corrected else (estimator.function(problem),)
