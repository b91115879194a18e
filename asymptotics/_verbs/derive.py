"""The verbs that derive an expansion."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Unpack

import sympy as sp

from asymptotics._catalogue import CATALOGUE, resolve
from asymptotics._derive.error_rate import STATISTICS, ErrorRateQuantity
from asymptotics._derive.parametric import Kind, ParametricQuantity
from asymptotics._derive.recipes import Recipe, bind
from asymptotics._expansion.expansion import Expansion
from asymptotics._expansion.subject import Subject
from asymptotics._models.error_rates.conventions import Conventions
from asymptotics._models.error_rates.estimator import ACTUAL, Estimator, Term
from asymptotics._models.error_rates.model import Model
from asymptotics._models.statistic import Statistic
from asymptotics._verbs.settings import Settings, choice, resolve_settings, whole_number
from numeric.errors import InputError, UnsupportedError
from numeric.precision import in_turn

TARGETS = ("actual", "bayes", "limit")


def mean(estimator: Any, *, order: int | None = None, on: str | None = None, **settings: Unpack[Settings]) -> Expansion:
    """Expand the mean of an estimator in powers of 1/n.

    Parameters
    ----------
    estimator
        A name from the catalogue, a formula in w, D, L, n1, n2, n and p (text or SymPy), or an estimator of your own,
        such as ``MLE(...).of("r")``, to which no other setting applies.
    order
        The last power of 1/n that is kept: by default 2, or 1 where no more can be derived.
    on
        The points that a formula is averaged over: "training" (the default), "new" or "left_out".
    **settings
        model, prior, fraction, sampling, and the others in the manual. The shares may be symbols.

    Examples
    --------
    >>> mean("actual").coefficient(0)
    Phi(-delta/2)
    """
    return expand(subject("mean", estimator, on=on, **settings), order)


def bias(
    estimator: Any,
    *,
    order: int | None = None,
    target: str | None = None,
    on: str | None = None,
    **settings: Unpack[Settings],
) -> Expansion:
    """Expand E[estimator] - E[target] in powers of 1/n.

    ``target`` is "actual" (the fitted rule's true error, the default), "bayes" (the best rule's) or "limit" (what the
    estimator tends to). The bias of an estimator of your own is against the true value.
    The other parameters are those of `mean`.
    """
    return expand(subject("bias", estimator, target=target, on=on, **settings), order)


def variance(
    estimator: Any, *, order: int | None = None, on: str | None = None, **settings: Unpack[Settings]
) -> Expansion:
    """Expand the variance of an estimator over samples. The parameters are those of `mean`."""
    return expand(subject("variance", estimator, on=on, **settings), order)


def mse(
    estimator: Any,
    *,
    order: int | None = None,
    target: str | None = None,
    on: str | None = None,
    **settings: Unpack[Settings],
) -> Expansion:
    """Expand E[(estimator - target)²]. The parameters are those of `bias`."""
    return expand(subject("mse", estimator, target=target, on=on, **settings), order)


@in_turn()
def expand(what: Subject, order: int | None) -> Expansion:
    count = min(what.max_order, 2) if order is None else whole_number("order", order, 0)
    terms, parameters = what.derive(count), what.parameters
    if isinstance(what, ParametricQuantity) and not what.statistic.has_law:
        parameters = tuple(symbol for symbol in parameters if sp.Tuple(*terms).has(symbol))
    return Expansion(terms, parameters, what, of_error_rate=isinstance(what, ErrorRateQuantity))


@in_turn()
def subject(kind: Kind, estimator: Any, **keywords: Any) -> Subject:
    if not isinstance(estimator, Statistic):
        return quantity(kind, estimator, **keywords)
    refuse_settings(estimator, keywords)
    return ParametricQuantity(kind, estimator)


def refuse_settings(statistic: Statistic, keywords: Mapping[str, Any]) -> None:
    if given := [name for name, value in keywords.items() if value is not None]:
        raise InputError(
            f"{given[0]} does not apply to {statistic.name}; give values to coefficients or check instead."
        )


def settings_for(estimators: Iterable[Estimator | Recipe], settings: Mapping[str, Any]) -> tuple[Model, Conventions]:
    """The user's settings, over those that a debiased estimator was made for."""
    inherited, given = inherited_settings(estimators, settings)
    return resolve_settings(inherited | given)


def inherited_settings(estimators: Iterable[Estimator | Recipe], settings: Mapping[str, Any]) -> tuple[Any, Any]:
    """The settings that debiased estimators bring and the user leaves open, and those that the user gives."""
    given = {key: value for key, value in settings.items() if value is not None}
    merged: Any = {}
    for key, value in (pair for e in estimators if isinstance(e, Recipe) for pair in e.settings if pair[1] is not None):
        if key not in given and str(merged.setdefault(key, value)) != str(value):
            raise InputError(f"The estimators were debiased under different values of {key}; give the {key} to use.")
    return merged, given


def require_used(estimators: Sequence[Estimator], conventions: Conventions) -> None:
    """Refuse ``additional`` where it could only be meant for the actual error, which is over all new points."""
    if conventions.additional is not None and {e.name for e in estimators if e.on == "new"} == {ACTUAL.name}:
        raise InputError(
            "actual is the error on all new points, so additional does not apply to it; "
            'for a count on that many, use the formula "Heaviside(-w)" with on="new".'
        )


def target_term(estimator: Estimator, target: str | None) -> Term:
    """What is subtracted from an estimator to give its error."""
    target = choice("target", target, TARGETS)
    return Term(-1, estimator if target == "limit" else ACTUAL, at_limit=target != "actual")


@in_turn()
def quantity(
    kind: str, estimator: Any, *, target: str | None = None, on: str | None = None, **settings: Unpack[Settings]
) -> ErrorRateQuantity:
    """The definition of the "mean", "bias", "variance" or "mse" of an estimator."""
    if isinstance(estimator, Statistic):
        raise UnsupportedError(f"exact does not apply to {estimator.name}; use simulate, or expand it.")
    chosen = resolve(estimator, on)
    model, conventions = settings_for([chosen], settings)
    found = bind(chosen, model, conventions)
    require_used([found], conventions)
    if target is not None and kind in ("mean", "variance"):
        raise InputError(f"A {kind} has no target; drop it, or ask for the {'bias' if kind == 'mean' else 'mse'}.")
    terms = [Term(1, found)]
    notes: dict[str, str] = {} if found.name in CATALOGUE else {"on": found.on}
    if target == "limit" and conventions.regime != "fixed":
        raise UnsupportedError("In the proportional regime use target='actual' or 'bayes', or read c0 off the mean.")
    if kind in ("bias", "mse"):
        terms.append(target_term(found, target))
        notes["target"] = target or TARGETS[0]
    return ErrorRateQuantity(
        name=f"{kind}({found.name})",
        terms=tuple(terms),
        statistic=STATISTICS[kind],
        model=model,
        conventions=conventions,
        notes=tuple(notes.items()),
        limits=(-1.0 if kind == "bias" else 0.0, 1.0) if found.is_rate else (-math.inf, math.inf),
    )
