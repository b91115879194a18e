"""The random arguments of a classification problem: formulas averaged over the points of a scheme."""

from __future__ import annotations

import functools
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import sympy as sp

from asymptotics._algebra.special import Phi
from asymptotics._algebra.symbols import L, n, n1, n2, w
from asymptotics._algebra.tagged import Tagged
from asymptotics._expansion.notation import Notation
from asymptotics._expansion.text import text
from asymptotics._families.classification.conventions import Conventions, Population, own


@dataclass(frozen=True)
class Scheme:
    """The points that an average is over, and the ``fit`` of the rule that scores them.

    The rule is fitted on the "whole" sample, on all "but one" point, on a "part" that excludes the tested points, or on
    a "resample". ``keyword`` is the setting that sizes the scheme, and ``words`` stand in for its formula in a list.
    A scheme with ``parts`` is derived as that weighted sum of others, whose mean it shares through ``order``.
    """

    fit: Literal["whole", "but one", "part", "resample"]
    keyword: str | None = None
    own_points: bool = True
    words: str | None = None
    parts: tuple[tuple[sp.Expr | int, str], ...] = ()
    order: int = 2


_NAMES = {"training": "apparent"}
_B632 = (sp.Rational("0.368"), "training"), (sp.Rational("0.632"), "out_of_bag")

SCHEMES = {
    "training": Scheme("whole"),
    "new": Scheme("whole", "additional", own_points=False),
    "left_out": Scheme("but one"),
    "holdout": Scheme("part", "test"),
    "kfold": Scheme("part", "folds"),
    "out_of_bag": Scheme("resample", "resamples"),
    "resampled": Scheme("resample", "resamples", words="the sample's points, under the rule of a resample"),
    "in_bag": Scheme("resample", "resamples", words="a resample's points, under its own rule"),
    "bootstrap": Scheme(
        "resample",
        "resamples",
        words="apparent, plus its optimism over bootstrap resamples",
        parts=((1, "training"), (1, "resampled"), (-1, "in_bag")),
    ),
    "b632": Scheme("resample", "resamples", words="0.368 apparent + 0.632 out_of_bag", parts=_B632),
    # It adds the square of out_of_bag less apparent, whose mean is of the order n^(-3/2).
    "b632plus": Scheme(
        "resample", "resamples", words="b632, with more weight on the second as the rule overfits", parts=_B632, order=1
    ),
}


@dataclass(frozen=True)
class Average:
    """A formula in w, D, L, n1, n2, n and p, averaged within each class over the points of the scheme ``on``.

    ``is_rate`` says that it estimates a probability, and ``clipped`` that it is then held to [0, 1]. With
    ``normal_tail`` each class gives Φ(-mean/sd) of the formula's values in place of their mean. ``detail`` is the
    value of the scheme's keyword. ``plain`` is the average that a corrected one was made from. With a
    class as its ``part``, it is the sum over that class's points, divided by n.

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
    part: Population | None = None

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
    def is_resampled(self) -> bool:
        return self.scheme.fit == "resample"

    @property
    def is_simulated_only(self) -> bool:
        """Whether it resamples in a way that is no weighted sum of those that are derived."""
        return self.is_resampled and not self.scheme.parts and self.on not in ("out_of_bag", "resampled", "in_bag")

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

    def classes(self, conventions: Conventions) -> tuple[Population, ...]:
        return (self.part,) if self.part else conventions.classes

    def in_parts(self, conventions: Conventions) -> sp.Expr:
        """The average as a function of those that a model derives.

        A scheme with ``parts`` gives their weighted sum. A normal tail gives a function of each class's share, mean and
        mean square.
        """
        if self.normal_tail:
            return self._tail(conventions)
        parts = (
            weight
            * Average(_NAMES.get(on, on), self.formula, on, detail=self.detail if on != "training" else None).symbol
            for weight, on in self.scheme.parts
        )
        return sp.Add(*parts) or self.symbol

    def _tail(self, conventions: Conventions) -> sp.Expr:
        def part(population: Population, power: int) -> sp.Expr:
            on = self.on if power else "training"
            return Average(self.name, self.formula**power, on, part=population).symbol

        first, total = part(1, 0) if conventions.mixed else conventions.fraction, sp.S.Zero
        for i in conventions.classes:
            share = own(i, first)
            mean = part(i, 1) / share
            variance = (part(i, 2) / share - mean**2) / (1 - 1 / (n * share))
            weight = 1 if conventions.population else share if conventions.mixed else own(i, conventions.prior)
            total += weight * Phi(-mean / sp.sqrt(variance))
        return total

    def split(self) -> tuple[sp.Expr, sp.Expr]:
        """The formula in two parts: the terms that vary from point to point, and those that do not."""
        if self.scheme.fit != "whole":
            return self.formula, sp.S.Zero
        rest, averaged = self.formula.as_independent(w, as_Add=True)
        return averaged, rest

    def over_classes(self, formula: sp.Expr, conventions: Conventions) -> sp.Expr:
        """The weighted sum over the classes of a formula without w, with L, n1 and n2 as class 1 sees them."""
        weight = n1 / n if conventions.mixed and self.scheme.own_points else conventions.prior
        weight = {None: weight, 1: 1, 2: 0}[conventions.population]
        first = sp.Add(*(term for term in sp.Add.make_args(formula) if term.has(L, n1, n2)))
        return formula - first + weight * first + (1 - weight) * first.xreplace({L: -L, n1: n2, n2: n1})


class Averaged(Tagged):
    """The symbol by which an `Average`, its tag, enters an estimator."""

    __slots__ = ()


ACTUAL = Average("actual", sp.Heaviside(-w), "new", is_rate=True)
"""The fitted rule's true error, the target of all the others."""
BAYES = Average("the best rule's error", ACTUAL.formula, "new", is_rate=True)
"""The Bayes error. Only its limit is used, as the target "bayes" where the fitted rule tends to another rule."""


class Term(NamedTuple):
    weight: sp.Expr
    average: Average


Sum = tuple[Term, ...]


def alone(average: Average) -> Sum:
    """The weighted sum that holds only this average."""
    return (Term(sp.S.One, average),)


def on_whole_fit(terms: Sum, but: str | None = None) -> Sum:
    """The sum with all the sample's points scored by the whole sample's rule, except in the scheme ``but``.

    To the leading order of a cumulant, points that are left out, tested or resampled vary as training points do. The
    averages lose their names, so that equal ones merge.
    """
    weights: dict[Average, sp.Expr] = defaultdict(lambda: sp.S.Zero)
    for weight, average in terms:
        on = average.on if average.on == but else "training" if average.scheme.own_points else "new"
        weights[Average("", average.formula, on, part=average.part)] += weight
    return tuple(Term(weight, average) for average, weight in weights.items() if weight != 0)


def by_class(terms: Sum, conventions: Conventions) -> list[tuple[sp.Expr, Average, Population]]:
    """Each term of a sum once for each class that it is averaged over, as (weight, average, class)."""
    return [(weight, average, i) for weight, average in terms for i in average.classes(conventions)]


@functools.lru_cache(maxsize=256)
def _symbol(average: Average) -> Averaged:
    return Averaged(average.name, average, real=True)


def averages_in(functions: Iterable[sp.Expr]) -> list[Average]:
    return [symbol.tag for symbol in Averaged.within(functions)]


def in_plain_averages(functions: Iterable[sp.Expr], conventions: Conventions) -> tuple[sp.Expr, ...]:
    """The functions as they are derived, with each average in its parts."""
    return tuple(f.xreplace({a.symbol: a.in_parts(conventions) for a in averages_in([f])}) for f in functions)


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
