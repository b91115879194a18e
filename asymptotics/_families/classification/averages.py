"""The random arguments of a classification problem: formulas averaged over the points of a scheme."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import sympy as sp

from asymptotics._algebra.symbols import L, n, n1, n2, w
from asymptotics._algebra.tagged import Tagged
from asymptotics._expansion.notation import Notation
from asymptotics._expansion.text import text
from asymptotics._families.classification.conventions import Conventions


@dataclass(frozen=True)
class Scheme:
    """The points that an average is over, and the ``fit`` of the rule that scores them.

    The rule is fitted on the "whole" sample, on all "but one" point, on a "part" that excludes the tested points, or on
    a "resample". ``keyword`` is the setting that sizes the scheme, and ``words`` stand in for its formula in a list.
    """

    fit: Literal["whole", "but one", "part", "resample"]
    keyword: str | None = None
    own_points: bool = True
    words: str | None = None


SCHEMES = {
    "training": Scheme("whole"),
    "new": Scheme("whole", "additional", own_points=False),
    "left_out": Scheme("but one"),
    "holdout": Scheme("part", "test"),
    "kfold": Scheme("part", "folds"),
    "bootstrap": Scheme("resample", "resamples", words="apparent, plus its optimism over bootstrap resamples"),
    "b632": Scheme("resample", "resamples", words="0.368 apparent + 0.632 leave-one-out bootstrap error"),
    "b632plus": Scheme("resample", "resamples", words="b632, with more weight on the second as the rule overfits"),
}


@dataclass(frozen=True)
class Average:
    """A formula in w, D, L, n1, n2, n and p, averaged within each class over the points of the scheme ``on``.

    ``is_rate`` says that it estimates a probability, and ``clipped`` that it is then held to [0, 1]. With
    ``normal_tail`` each class gives Φ(-mean/sd) of the formula's values in place of their mean. ``detail`` is the
    value of the scheme's keyword. ``plain`` is the average that a corrected one was made from.

    Examples
    --------
    >>> Average("smoothed", 1 / (1 + sp.exp(w)), "left_out").definition
    '1/(exp(w) + 1) on left-out points'
    """

    name: str
    formula: sp.Expr
    on: str = "training"
    is_rate: bool = False
    clipped: bool = False
    normal_tail: bool = False
    detail: sp.Expr | None = None
    plain: Average | None = None

    @property
    def scheme(self) -> Scheme:
        return SCHEMES[self.on]

    @property
    def symbol(self) -> Averaged:
        return _symbol(self)

    @property
    def definition(self) -> str:
        formula = text(Notation([self.formula]).expressions[0])
        formula = f"Phi(-mean/sd) of {formula}" if self.normal_tail else formula
        return self.scheme.words or f"{formula} on {self.on.replace('_', '-')} points"

    @property
    def is_count(self) -> bool:
        """Whether it counts errors, and so is right whatever the law of the data."""
        return bool(self.formula == ACTUAL.formula)

    @property
    def is_simulated_only(self) -> bool:
        return self.normal_tail or self.scheme.fit == "resample"

    @property
    def is_actual(self) -> bool:
        return self.is_count and not self.scheme.own_points and self.detail is None

    @property
    def is_split(self) -> bool:
        """Whether the rule is fitted on a share of the sample and tested on the rest."""
        return self.scheme.fit == "part"

    @property
    def by_points(self) -> bool:
        """Whether it varies with the sample's own points, given the rule."""
        return self.scheme.own_points and self.formula.has(w)

    @property
    def additional(self) -> sp.Expr | None:
        """The number of new points, if it is finite."""
        return None if self.scheme.own_points else self.detail

    def split(self) -> tuple[sp.Expr, sp.Expr]:
        """The terms that vary from point to point, and those that do not."""
        if self.scheme.fit != "whole":
            return self.formula, sp.S.Zero
        rest, averaged = self.formula.as_independent(w, as_Add=True)
        return averaged, rest

    def over_classes(self, formula: sp.Expr, conventions: Conventions) -> sp.Expr:
        """The weighted sum over the classes of a formula without w, with L, n1 and n2 as class 1 sees them."""
        weight = n1 / n if conventions.mixed and self.scheme.own_points else conventions.prior
        weight = {None: weight, 1: 1, 2: 0}[conventions.population]
        own = [term for term in sp.Add.make_args(formula) if term.has(L, n1, n2)]
        first = sp.Add(*own)
        return formula - first + weight * first + (1 - weight) * first.xreplace({L: -L, n1: n2, n2: n1})


class Averaged(Tagged):
    """The symbol by which an `Average`, its tag, enters an estimator."""

    __slots__ = ()


ACTUAL = Average("actual", sp.Heaviside(-w), "new", is_rate=True)
"""The fitted rule's true error, the target of all the others."""
BAYES = Average("the best rule's error", ACTUAL.formula, "new", is_rate=True)
"""It has only a limit, which is the target "bayes" where the fitted rule tends to another."""


class Term(NamedTuple):
    weight: sp.Expr
    average: Average


Sum = tuple[Term, ...]


def alone(average: Average) -> Sum:
    return (Term(sp.S.One, average),)


@functools.lru_cache(maxsize=256)
def _symbol(average: Average) -> Averaged:
    return Averaged(average.name, average, real=True)


def averages_in(functions: Iterable[sp.Expr]) -> list[Average]:
    return [symbol.tag for symbol in Averaged.within(functions)]


@functools.lru_cache(maxsize=256)
def as_sum(function: sp.Expr) -> tuple[Sum, sp.Expr] | None:
    """The function as a weighted sum of averages and a constant, if it is one whose weights are free of n."""
    symbols = Averaged.within([function])
    weights = [function.diff(symbol) for symbol in symbols]
    if function.has(n) or Averaged.within(weights):
        return None
    terms = (Term(weight, symbol.tag) for weight, symbol in zip(weights, symbols, strict=True) if weight != 0)
    return tuple(sorted(terms, key=lambda term: term.average.is_actual)), function.xreplace(
        dict.fromkeys(symbols, sp.S.Zero)
    )
