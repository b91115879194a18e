"""The definition of an error-rate estimator."""

from dataclasses import dataclass
from typing import Literal

import sympy as sp

from asymptotics._algebra.symbols import L, n, n1, n2, w
from asymptotics._expansion.notation import Notation
from asymptotics._expansion.text import text
from asymptotics._models.error_rates.conventions import Conventions
from numeric.precision import in_turn

Points = Literal["training", "new", "left_out", "holdout", "kfold", "bootstrap", "b632", "b632plus"]
BOOTSTRAPS = {
    "bootstrap": "apparent, plus its optimism over bootstrap resamples",
    "b632": "0.368 apparent + 0.632 leave-one-out bootstrap error",
    "b632plus": "b632, with more weight on the second as the rule overfits",
}
DETAILS = {"new": "additional", "holdout": "test", "kfold": "folds"} | dict.fromkeys(BOOTSTRAPS, "resamples")
"""The keyword that says how many such points there are."""


@dataclass(frozen=True)
class Estimator:
    """A formula in w, D, L, n1, n2, n and p, averaged within each class over the points that ``on`` names.

    ``is_rate`` says that it estimates a probability, and ``clipped`` that it is then held to [0, 1]. With
    ``normal_tail`` each class gives Φ(-mean/sd) of the formula's values in place of their mean. ``detail`` is the
    value of the keyword that `DETAILS` names.
    """

    name: str
    formula: sp.Expr
    on: Points = "training"
    is_rate: bool = False
    clipped: bool = False
    normal_tail: bool = False
    detail: sp.Expr | None = None

    @property
    @in_turn()
    def definition(self) -> str:
        if self.on in BOOTSTRAPS:
            return BOOTSTRAPS[self.on]
        formula = text(Notation([self.formula]).expressions[0])
        return f"{f'Phi(-mean/sd) of {formula}' if self.normal_tail else formula} on {self.on.replace('_', '-')} points"

    @property
    def is_count(self) -> bool:
        """Whether it counts errors, and so is right whatever the law of the data."""
        return bool(self.formula == ACTUAL.formula)

    @property
    def is_simulated_only(self) -> bool:
        return self.normal_tail or self.on in BOOTSTRAPS

    @property
    def is_actual(self) -> bool:
        return (self.formula, self.on, self.detail) == (ACTUAL.formula, "new", None)

    @property
    def is_split(self) -> bool:
        """Whether the rule is fitted on a share of the sample and tested on the rest."""
        return self.on in ("holdout", "kfold")

    def split(self) -> tuple[sp.Expr, sp.Expr]:
        """The terms that vary from point to point, and those that do not."""
        if self.on == "left_out" or self.is_split:
            return self.formula, sp.S.Zero
        rest, averaged = self.formula.as_independent(w, as_Add=True)
        return averaged, rest

    def over_classes(self, formula: sp.Expr, conventions: Conventions) -> sp.Expr:
        """The weighted sum over the classes of a formula without w, with L, n1 and n2 as class 1 sees them."""
        weight = n1 / n if conventions.mixed and self.on != "new" else conventions.prior
        weight = {None: weight, 1: 1, 2: 0}[conventions.population]
        own = [term for term in sp.Add.make_args(formula) if term.has(L, n1, n2)]
        first = sp.Add(*own)
        return formula - first + weight * first + (1 - weight) * first.xreplace({L: -L, n1: n2, n2: n1})

    def __str__(self) -> str:
        return f"{self.name}: {self.definition}"


ACTUAL = Estimator("actual", sp.Heaviside(-w), "new", is_rate=True)
"""The fitted rule's true error, the target of all the others."""


@dataclass(frozen=True)
class Term:
    """``weight`` times an estimator or, with ``at_limit``, times the constant that it tends to."""

    weight: int
    estimator: Estimator
    at_limit: bool = False
