"""The named estimators, and formulas that users type. Each is a definition; none has a formula for its bias stored."""

import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from asymptotics._algebra.parser import parse
from asymptotics._algebra.special import Phi
from asymptotics._algebra.spelling import suggestion
from asymptotics._algebra.symbols import FORMULA_SYMBOLS, D, L, n, p, w
from asymptotics._expansion.text import text
from asymptotics._families.classification import support
from asymptotics._families.classification.averages import ACTUAL, SCHEMES, Average, averages_in
from asymptotics._families.classification.model import Model
from asymptotics._families.classification.problem import DEFAULT, Classification
from asymptotics._problem.arguments import require_used
from asymptotics._problem.debiased import Debiased
from asymptotics._problem.estimator import Combined, Defined, Estimator, title_of
from asymptotics._problem.problem import Problem
from numeric.errors import InputError

_COUNT = ACTUAL.formula
_SMALLER_POSTERIOR = 1 / (1 + sp.exp(abs(w)))
_PLUGIN = Phi(-D / 2 - L / D)
_SHRUNK = D * sp.sqrt((n - p - 3) / (n - 2))


def estimator_of(average: Average) -> Defined:
    return Defined(name=average.name, home=DEFAULT, expression=average.symbol)


@dataclass(frozen=True, kw_only=True, repr=False)
class _AtDistance(Estimator):
    """The expansion of the actual error through 1/n², with an estimate of the distance put for delta."""

    distance: sp.Expr
    words: str

    @functools.lru_cache(maxsize=32)  # noqa: B019  (the two instances live as long as the catalogue)
    def function(self, problem: Problem) -> sp.Expr:
        assert isinstance(problem, Classification)
        series = problem.for_correction(ACTUAL.symbol, 2).cumulant((ACTUAL.symbol,), 2)
        formula = sp.Add(*(problem.estimated(term, self.distance) / n**k for k, term in enumerate(series)))
        return Average(self.name, formula, is_rate=True, clipped=True, plain=Average(self.name, sp.S.Zero)).symbol

    @property
    def is_corrected(self) -> bool:
        return True

    @property
    def definition(self) -> str:
        return f"the expansion of actual through 1/n^2, at {self.words}"


def _rate(name: str, formula: sp.Expr, on: str = "training", *, normal_tail: bool = False) -> Defined:
    return estimator_of(Average(name, formula, on, is_rate=True, normal_tail=normal_tail))


def _debiased(name: str, base: Estimator, order: int) -> Debiased:
    words = f"{base.name}, debiased through 1/n" + f"^{order}" * (order > 1)
    return Debiased(name=name, home=DEFAULT, base=base, target="actual", order=order, words=words)


_POSTERIOR, _PLAIN = _rate("posterior", _SMALLER_POSTERIOR), _rate("plugin", _PLUGIN)
_ENTRIES: tuple[Estimator, ...] = (
    estimator_of(ACTUAL),
    _rate("apparent", _COUNT),
    _rate("leave_one_out", _COUNT, "left_out"),
    _rate("holdout", _COUNT, "holdout"),
    _rate("kfold", _COUNT, "kfold"),
    _POSTERIOR,
    _rate("posterior_additional", _SMALLER_POSTERIOR, "new"),
    _PLAIN,
    _rate("plugin_ds", _PLUGIN.subs(D, _SHRUNK)),
    _AtDistance(name="okamoto", home=DEFAULT, distance=D, words="D"),
    _AtDistance(name="okamoto_ds", home=DEFAULT, distance=_SHRUNK, words="the shrunk D"),
    _debiased("mclachlan", _PLAIN, 2),
    _debiased("posterior_corrected", _POSTERIOR, 1),
    _rate("ubar", w, "left_out", normal_tail=True),
    _rate("out_of_bag", _COUNT, "out_of_bag"),
    _rate("bootstrap", _COUNT, "bootstrap"),
    _rate("b632", _COUNT, "b632"),
    _rate("b632plus", _COUNT, "b632plus"),
)
CATALOGUE = {entry.name: entry for entry in _ENTRIES}
TYPED_SCHEMES = [name for name, scheme in SCHEMES.items() if scheme.fit != "part" and not scheme.words]
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{2,}(-[A-Za-z]{2,})*")


def uncorrected(estimator: Estimator) -> list[Average]:
    """The averages that an error-rate estimator is made from, found without deriving its corrections."""
    estimator = estimator.before_debiasing
    if isinstance(estimator, _AtDistance):
        return [Average(estimator.name, D)]
    if isinstance(estimator, Combined):
        return [average for _, part in estimator.parts for average in uncorrected(part)]
    assert isinstance(estimator, Defined)
    return averages_in([estimator.expression])


def stated_points(estimators: Sequence[Estimator]) -> dict[str, str]:
    """The convention ``on`` for the typed formulas among the estimators. A name from the catalogue needs none."""
    averages = [average for e in estimators if e.home == DEFAULT for average in uncorrected(e)]
    points = dict.fromkeys(average.on for average in averages if average.name not in CATALOGUE)
    return {"on": ", ".join(points)} if points else {}


def verbs_of(entry: Estimator, model: Model) -> tuple[str, ...]:
    """The verbs among "derive", "exact" and "simulate" that apply to a named estimator. Nothing is derived."""
    (average,), order = uncorrected(entry), entry.order if isinstance(entry, Debiased) else 2 * entry.is_corrected
    refused = order and support.correction_refusal(model, DEFAULT.conventions, [average], order)
    return () if refused else support.verbs(model, average)


def typed(given: Any, on: str | None, constants: Mapping[str, sp.Symbol]) -> Estimator:
    """The estimator that a name stands for, or the average of a formula over the points that ``on`` names."""
    if isinstance(given, str) and _NAME.fullmatch(name := given.strip()) and name not in constants:
        require_used(constants)
        return named(name)
    expression = parse(given, {**FORMULA_SYMBOLS, **constants})
    if expression.has(sp.oo, -sp.oo):
        raise InputError(f"The formula {given} is not finite; take oo out of it.")
    require_used(constants, expression)
    name = title_of(given if isinstance(given, str) else text(expression), None)
    return estimator_of(Average(name, expression, on or "training"))


def is_over(estimator: Estimator, on: str) -> bool:
    """Whether the estimator is made only of averages over the points of the scheme ``on``."""
    return estimator.home == DEFAULT and {average.on for average in uncorrected(estimator)} == {on}


def renamed(estimator: Estimator, name: str) -> Estimator:
    """The estimator under a new name. A single average takes the name too, since results are known by it."""
    is_plain = isinstance(estimator, Defined) and estimator.home == DEFAULT
    return estimator_of(replace(uncorrected(estimator)[0], name=name)) if is_plain else replace(estimator, name=name)


def named(name: str) -> Estimator:
    """The catalogue's estimator of this name."""
    if name not in CATALOGUE:
        hint, known = suggestion(name, CATALOGUE), ", ".join(CATALOGUE)
        raise InputError(f"Unknown estimator {name!r}{hint}; use a formula or one of {known}.")
    return CATALOGUE[name]
