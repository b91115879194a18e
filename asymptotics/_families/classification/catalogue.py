"""The named estimators, and formulas that users type. Each is a definition; none has a formula for its bias stored."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import sympy as sp

from asymptotics._algebra.parser import parse, suggestion
from asymptotics._algebra.special import Phi
from asymptotics._algebra.symbols import FORMULA_SYMBOLS, D, L, n, p, w
from asymptotics._expansion.text import text
from asymptotics._families.classification import support
from asymptotics._families.classification.averages import ACTUAL, SCHEMES, Average, averages_in
from asymptotics._families.classification.model import Model
from asymptotics._families.classification.problem import DEFAULT, Classification
from asymptotics._problem.arguments import read_constants, require_used
from asymptotics._problem.debiased import Debiased
from asymptotics._problem.estimator import Combined, Defined, Estimator, Several
from asymptotics._problem.problem import Problem
from numeric.errors import InputError
from numeric.precision import in_turn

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
    _rate("bootstrap", _COUNT, "bootstrap"),
    _rate("b632", _COUNT, "b632"),
    _rate("b632plus", _COUNT, "b632plus"),
)
CATALOGUE = {entry.name: entry for entry in _ENTRIES}
_TYPED_SCHEMES = [name for name, scheme in SCHEMES.items() if scheme.fit in ("whole", "but one")]
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{2,}(-[A-Za-z]{2,})*")


def uncorrected(estimator: Estimator) -> list[Average]:
    """The averages that an error-rate estimator is made from, found without deriving its corrections."""
    while isinstance(estimator, Debiased):
        estimator = estimator.base
    if isinstance(estimator, _AtDistance):
        return [Average(estimator.name, D)]
    if isinstance(estimator, Combined):
        return [average for _, part in estimator.parts for average in uncorrected(part)]
    return averages_in([estimator.function(DEFAULT)])


def stated_points(estimators: Sequence[Estimator]) -> dict[str, str]:
    """The points of typed formulas, as a convention. A name from the catalogue says them itself."""
    averages = [average for e in estimators if e.home == DEFAULT for average in uncorrected(e)]
    points = dict.fromkeys(average.on for average in averages if average.name not in CATALOGUE)
    return {"on": ", ".join(points)} if points else {}


def verbs_of(entry: Estimator, model: Model) -> tuple[str, ...]:
    """Those of "derive", "exact" and "simulate" that apply to a named estimator, found without deriving anything."""
    (average,), order = uncorrected(entry), entry.order if isinstance(entry, Debiased) else 2 * entry.is_corrected
    refused = order and support.correction_refusal(model, DEFAULT.conventions, [average], order)
    return () if refused else support.verbs(model, average)


def has_own_points(estimator: Any) -> bool:
    """Whether it is a named or finished estimator, and not a bare formula."""
    return isinstance(estimator, Estimator) or (isinstance(estimator, str) and estimator.strip() in CATALOGUE)


@in_turn()
def formula(expression: Any, *, on: str = "training", name: str | None = None, constants: Any = None) -> Estimator:
    """An estimator that is accepted wherever a name is: ``expression`` averaged over the points that ``on`` names.

    Parameters
    ----------
    constants
        The open interval of each further name in the formula, as in ``{"h": (0, "oo")}``. It stays a symbol in a
        series, and gets a value wherever p and delta do.

    Examples
    --------
    >>> print(formula("Phi(-w/D)", on="left_out", name="smoothed"))
    smoothed: Phi(-w/D) on left-out points
    """
    found = resolve(expression, on, constants)
    if name is None:
        return found
    is_plain = isinstance(found, Defined) and found.home == DEFAULT
    return estimator_of(replace(uncorrected(found)[0], name=str(name))) if is_plain else replace(found, name=str(name))


@in_turn()
def resolve(estimator: Any, on: str | None = None, constants: Any = None) -> Estimator:
    """An estimator from its name, or from a formula and the points that it is averaged over."""
    if on is not None and on not in _TYPED_SCHEMES:
        raise InputError(f"on must be one of {', '.join(_TYPED_SCHEMES)}, not {on!r}.")
    own = read_constants(constants, [*FORMULA_SYMBOLS, "delta", "ratio"])
    if isinstance(estimator, str) and _NAME.fullmatch(name := estimator.strip()) and name not in own:
        estimator = named(name)
    if isinstance(estimator, Estimator):
        require_used(own)
        if on is not None and (estimator.home != DEFAULT or {a.on for a in uncorrected(estimator)} != {on}):
            raise InputError(
                f"on does not apply to {estimator.name}, which has its points fixed; give a formula for it."
            )
        return estimator
    if not isinstance(estimator, str | sp.Expr | Real):
        hint = (
            'name what it estimates, as in fit.of("r")'
            if isinstance(estimator, Several)
            else "give a name or a formula"
        )
        raise InputError(f"This {type(estimator).__name__} is no estimator; {hint}.")
    expression = parse(estimator, FORMULA_SYMBOLS | own)
    if expression.has(sp.oo, -sp.oo):
        raise InputError(f"The formula {estimator} is not finite; take oo out of it.")
    require_used(own, expression)
    name = " ".join(estimator.split()) if isinstance(estimator, str) else text(expression)
    return estimator_of(Average(name, expression, on or "training"))


def named(name: str) -> Estimator:
    if name not in CATALOGUE:
        hint, known = suggestion(name, CATALOGUE), ", ".join(CATALOGUE)
        raise InputError(f"Unknown estimator {name!r}{hint}; use a formula or one of {known}.")
    return CATALOGUE[name]


def resolve_all(estimators: Any, on: str | None) -> list[Estimator]:
    """One estimator or a list of them. ``on`` is for the bare formulas among them."""
    estimators = estimators.each() if isinstance(estimators, Several) else estimators
    given = list(estimators) if isinstance(estimators, list | tuple) else [estimators]
    fixed = [has_own_points(item) for item in given]
    return [resolve(item, on if all(fixed) or not own else None) for item, own in zip(given, fixed, strict=True)]
