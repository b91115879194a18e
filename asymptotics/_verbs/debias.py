"""Estimators with their bias removed."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Unpack

import sympy as sp

from asymptotics._algebra.special import logit
from asymptotics._algebra.symbols import D, L, n, n1, n2, p
from asymptotics._catalogue import resolve
from asymptotics._derive.clip import held
from asymptotics._derive.error_rate import describe
from asymptotics._derive.recipes import Recipe
from asymptotics._expansion.emit import emit
from asymptotics._expansion.notation import Notation
from asymptotics._expansion.text import coefficient_names, definition_text, settings_text, text
from asymptotics._models.error_rates.conventions import own
from asymptotics._models.error_rates.estimator import Estimator
from asymptotics._models.statistic import Statistic
from asymptotics._verbs.derive import refuse_settings, target_term
from asymptotics._verbs.settings import Settings, require_free, resolve_settings, whole_number
from numeric.errors import InputError
from numeric.precision import in_turn, methods_in_turn

_ESTIMATE = sp.Symbol("estimate", real=True)
_SHARE = sp.Symbol("share", positive=True)


@dataclass(frozen=True, kw_only=True, repr=False)
@methods_in_turn
class Debiased(Recipe):
    """An error-rate estimator less its estimated bias. It is accepted wherever a name is.

    It prints and emits under the settings that `debias` was given. A verb that is given others derives it afresh.
    """

    def _view(self) -> tuple[Estimator, sp.Expr, dict[str, str]]:
        """The estimator, its value before the clip in terms of the whole sample, and the conventions."""
        settings: Any = dict(self.settings)
        model, conventions = resolve_settings(settings)
        own_symbols = [value for value in vars(conventions).values() if isinstance(value, sp.Symbol)]
        require_free(own_symbols, [_ESTIMATE.name, _SHARE.name])
        found = self.bound(model, conventions)
        averaged, rest = self.plain.split()
        seen_as_first = replace(conventions, population=conventions.population and 1)
        value = self.plain.over_classes(rest, seen_as_first) + found.formula - self.plain.formula
        population = conventions.population or 1
        share = _SHARE if conventions.mixed else own(population, conventions.fraction)
        odds = logit(_SHARE) if conventions.mixed else conventions.log_odds * (3 - 2 * population)
        value = value.xreplace({L: odds, n1: share * n, n2: (1 - share) * n}) + (_ESTIMATE if averaged != 0 else 0)
        return found, value, describe(model, conventions)

    @property
    def expr(self) -> sp.Expr:
        """The estimator before its clip, in D, n, p and, under mixed sampling, the ``share`` of class 1.

        The part that is an average over points appears as the symbol ``estimate``.
        """
        return Notation([self._view()[1]]).as_calls()[0]

    def _notes(self) -> list[str]:
        found, value, conventions = self._view()
        notes = ["clipped to [0, 1]"] * found.clipped
        if value.has(_SHARE):
            notes.append(f"share is the sample's share of class {2 if conventions['population'] == '2' else 1}")
        if found.on == "left_out":
            notes.append("each correction is averaged over the refits that leave one point out")
        if value.has(_ESTIMATE):
            notes.append(f"estimate is the average of {Estimator('', self.plain.split()[0], found.on).definition}")
        return [*notes, f"with {settings_text(conventions)}"]

    def code(self, language: str, *, name: str = "f") -> str:
        """Source text of the estimator in "python", "r" or "c", as a function of the symbols in `expr`."""
        found, value, _ = self._view()
        arguments = [symbol for symbol in (_ESTIMATE, D, n, p, _SHARE) if symbol in (D, n, p) or value.has(symbol)]
        arguments += sp.ordered(value.free_symbols - set(arguments))
        clipped = held(value, 0, 1) if found.clipped else value
        return emit(language, name, arguments, clipped, [self.name, *self._notes()])

    def __repr__(self) -> str:
        value = self._view()[1]
        orders = [value.coeff(n, -k) for k in range(1, self.order + 1)]
        lead = value - sp.Add(*(term / n**k for k, term in enumerate(orders, 1)))
        notation = Notation([lead, *orders])
        first, *rest = map(text, notation.expressions)
        names = coefficient_names("b", self.order + 1, notation)[1:]
        lines = [f"{self.name} = {first}" + "".join(f" + {b}/n" + f"^{k}" * (k > 1) for k, b in enumerate(names, 1))]
        lines += ["", *(f"  {b} = {term}" for b, term in zip(names, rest, strict=True))]
        if notation.entries:
            lines += ["", "where", *(f"  {definition_text(entry)}" for entry in notation.entries)]
        return "\n".join([*lines, "", *self._notes()])


@in_turn()
def debias(
    estimator: Any, *, order: int = 1, target: str | None = None, on: str | None = None, **settings: Unpack[Settings]
) -> Any:
    """An estimator of the same thing whose bias is of order n^-(order + 1).

    The leading term of the bias is subtracted with estimates in place of the parameters, the bias of the result is
    derived, and so on. The corrections have poles at D = 0, so an error rate is then clipped to [0, 1], which changes
    no coefficient. The other parameters are those of `bias`.

    Examples
    --------
    >>> from asymptotics import bias
    >>> bias(debias("plugin", order=2)).terms
    (0, 0, 0)
    """
    count = whole_number("order", order, 1)
    if isinstance(estimator, Statistic):
        refuse_settings(estimator, {"target": target, "on": on, **settings})
        if count > estimator.max_order:
            raise InputError(f"order={count} is past the limit of {estimator.max_order} here; lower it.")
        return estimator.debiased(count)
    base = resolve(estimator, on)
    goal = target_term(base if isinstance(base, Estimator) else base.plain, target)
    name = f"debias({base.name}, order={count}{f', target={target}' if goal.at_limit else ''})"
    debiased = Debiased(
        name=name,
        base=base,
        target=None if target == "limit" else goal.estimator,
        target_at_limit=goal.at_limit,
        order=count,
        definition=name,
        settings=tuple((dict(getattr(base, "settings", ())) | settings).items()),
    )
    debiased._view()  # A refusal comes now, and not at first use.
    return debiased
