"""One training point of a linear rule, and the means of functions of it.

Each class is a mixture of spherical components on the first axis. A function depends on the point through its first
coordinate X, the limiting score w = intercept + scale·X, its component's standard deviation, its label, and whether the
label is seen.
"""

import functools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import sympy as sp

from asymptotics._algebra.field import Field, Ratio, product
from asymptotics._algebra.named import Named, calls
from asymptotics._algebra.piecewise import with_steps
from asymptotics._algebra.polynomials import to_sympy
from asymptotics._algebra.special import logit
from asymptotics._algebra.symbols import w
from asymptotics._engines.sample_space import Stratum
from asymptotics._families.classification.components import Component, of_class
from asymptotics._families.classification.conventions import Conventions, own
from asymptotics._families.classification.gaussian import expect
from asymptotics._families.classification.limit import Limit
from asymptotics._families.classification.local import LocalFormula
from asymptotics._families.classification.margin_law import Normal
from asymptotics._families.classification.rule import LABEL, SEEN, RuleEquations, pull, tau

X = sp.Dummy("x", real=True)
SPREAD = sp.Dummy("sd", positive=True)
"""The standard deviation of the point's component. Across the first axis, its coordinates are this times N(0, 1)."""
Powers = tuple[tuple[sp.Expr, int], ...]
ClassMean = Callable[[int, Powers], Ratio]
"""The mean of a product of powers of features, in one class."""


class Partial(sp.Function):
    """``Partial(which, *counts, *arguments)``: a derivative of the formula number ``which``, left unevaluated.

    The first argument is the margin, and the others are those of its `LocalFormula`.
    """

    @property
    def counts(self) -> list[int]:
        return [int(count) for count in self.args[1 : len(self.args) // 2 + 1]]

    def fdiff(self, argindex: int = 1) -> sp.Expr:
        args = list(self.args)
        args[argindex - 1 - len(args) // 2] += 1
        return Partial(*args)


@dataclass
class Populations:
    """Means within each class. ``formulas`` are those that `Partial` refers to, each with the class that it is for.

    The mean of one that is in ``of_new_points`` is over the true class, and not over the points that have its label.
    """

    field: Field
    conventions: Conventions
    rule: RuleEquations
    limit: Limit

    def __post_init__(self) -> None:
        self._loss = [self.field(self.rule.loss or 0)]
        self.formulas: list[tuple[LocalFormula, int]] = []
        self.of_new_points: set[int] = set()
        self._places: dict[tuple[sp.Expr, int, bool], int] = {}
        self.shares_slopes = True
        """Whether `_product` may share a first derivative between two formulas."""
        self.mean: ClassMean = functools.cache(self._mean)
        self._of_component = functools.cache(self._in_component)
        self._components = functools.cache(functools.partial(of_class, self.conventions))
        self._known: dict[tuple[tuple[str, str], sp.Expr, sp.Expr, sp.Expr], Ratio] = {}
        self._points = functools.cache(self._points_of)
        self._at_root: dict[sp.Expr, Ratio] = {}
        if self.rule.loss is not None:
            self._use_equations()

    def _use_equations(self) -> None:
        """Solve each of the population's two equations for one integral, so that it drops out of every result."""
        for times in ((), ((X, 1),)):
            powers, share = ((pull(0, w), 1), *times), self.conventions.fraction
            gap = self.field.sum(self._mean(i, powers) * own(i, share) for i in (1, 2))
            for atom in reversed(gap.atoms):
                is_integral = isinstance(atom, Named) and atom.definition.index is not None
                if is_integral and not calls([(parts := gap.powers(atom))[1].expr]):
                    value = {atom: -parts.get(0, self.field(0)) / parts[1]}
                    self._at_root = {old: new.replace(value) for old, new in self._at_root.items()} | value
                    break

    def place(self, formula: sp.Expr, population: int, limits: Mapping[sp.Symbol, sp.Expr], *, new: bool) -> int:
        """The index of a formula in ``formulas``, where it is added if it is new.

        The limits of its arguments depend on the class alone.
        """
        key = formula, population, new and self.conventions.mislabelled is not None
        if key not in self._places:
            self.formulas.append((LocalFormula(self.field, formula, limits), population))
            self._places[key] = len(self.formulas) - 1
            self.of_new_points.update([self._places[key]] * key[2])
        return self._places[key]

    def _mean(self, population: int, powers: Powers) -> Ratio:
        places = [int(f.args[0]) for f, _ in powers if isinstance(f, Partial)]
        if any(self.formulas[place][1] != population for place in places):
            return self.field(0)
        spread, rest = dict(powers).get(SPREAD, 0), tuple(pair for pair in powers if pair[0] != SPREAD)
        return self.field.sum(
            self._of_component(part._replace(weight=sp.S.One), rest) * (part.weight * part.sd**spread)
            for part in self._components(population, new=not self.of_new_points.isdisjoint(places))
        )

    def _points_of(self, part: Component) -> "Points":
        return Points(self.field, self.conventions, (3 - part.sign) // 2, lambda _, x: self._of_component(part, x))

    def _in_component(self, part: Component, powers: Powers) -> Ratio:
        """The mean of a product of powers of features, over one normal component.

        The integral is over the component's own score or, if a formula is among the features, over its margin.
        Derivatives of a formula in the margin are first removed by parts.
        """
        field, sign, conventions = self.field, part.sign, self.conventions
        score, scale = self.limit
        partials = [f for f, k in powers if isinstance(f, Partial) for _ in range(k)]
        apart = not self.shares_slopes and len(partials) == 2 and sum(sum(f.counts) for f in partials) == 1
        if not apart and (raised := sum(f.args[1] for f in partials)):
            # This is `Normal.raised`, in X and the score. It leaves means that all the derivatives share.
            rest = product(field, (field(f) ** k for f, k in powers if f not in partials))
            for _ in range(raised):
                along = (rest * (X - part.mean) / part.sd**2 - rest.diff(X)) * sign
                rest = (along / scale - rest.diff(w) * sign) / len(partials)
            rest *= product(field, (Partial(f.args[0], 0, *f.args[2:]) for f in partials))
            return self._points(part).mean(self._points(part).split(rest))
        is_shifted = partials and self.rule.is_log_odds
        odds = score + conventions.log_odds - logit(conventions.fraction) if is_shifted else score
        origin = None if self.rule.is_log_odds and conventions.is_standard else field(sign * odds)
        law = Normal(field(sign * (odds + scale * part.mean)), field(scale * part.sd), origin=origin)
        offset = sign * w - odds
        values = {X: offset / scale, w: score + offset}
        rest = product(field, (self._spelled(f, sign, values) ** k for f, k in powers if f not in partials))
        if not (whole := rest * (self._apart if apart else self._product)(partials) if partials else rest):
            return whole
        size, monic, key = whole.monic()  # At even odds the classes' integrands often differ only in sign.
        if (known := (key, sign * odds, sign * part.mean, part.sd)) not in self._known:
            self._known[known] = expect(monic, law)
        return self._known[known].replace(self._at_root) * field(to_sympy(size))

    def _spelled(self, feature: sp.Expr, sign: int, values: dict[sp.Symbol, sp.Expr]) -> Ratio:
        """A feature as a function of the margin, which ``values`` gives X and the score in."""
        if not isinstance(feature, pull):
            return self.field(feature.xreplace(values).replace(tau, tau.spelled))
        order = int(feature.args[0]) + 1
        while len(self._loss) <= order:
            self._loss.append(self._loss[-1].diff(w))
        own = sp.expand(sign * values[w])
        return (self._loss[order] if own == w else self._loss[order].subs({w: own})) * (-sign if order % 2 else -1)

    def _product(self, partials: list[Partial]) -> Ratio:
        """What a product of partials stands for, where none is a derivative in the margin.

        Where formulas have steps, a product such as h'h' has no mean. But the formulas of one point enter a cumulant
        only through the derivatives of their product, so any split of those that obeys Leibniz's rule gives the right
        total. So each derivative, in the margin too, is shared equally among the formulas that have its argument.
        """
        formulas = [self.formulas[partial.args[0]][0] for partial in partials]
        counts = Counter[sp.Symbol]()
        for partial, formula in zip(partials, formulas, strict=True):
            counts.update(dict(zip(formula.arguments, map(int, partial.args[2:]), strict=False)))
        sharing = Counter(argument for formula in formulas for argument in formula.arguments)
        whole: LocalFormula = formulas[0].times(tuple(formulas[1:]))
        if any(count and argument not in whole.arguments for argument, count in counts.items()):
            return self.field(0)
        shares = math.prod(sharing[argument] ** count for argument, count in counts.items())
        return whole.derivative([counts[argument] for argument in whole.arguments]) / shares

    def _apart(self, partials: list[Partial]) -> Ratio:
        """One formula times a first derivative of another, where they do not jump at the same place."""
        plain, sloped = sorted(partials, key=lambda partial: partial.counts)
        other, slope = self.derivative(plain), self.derivative(sloped)
        slope = slope.diff(w) if sloped.counts[0] else slope
        masses, total = [atom for atom in slope.atoms if isinstance(atom, sp.DiracDelta)], self.field(0)
        for powers, part in slope.collect(masses).items():
            mass, factor = sp.S.One, other.expr
            if any(powers):
                mass = masses[powers.index(1)]
                factor = factor.subs(w, -mass.args[0].subs(w, 0) / mass.args[0].diff(w))
            total += self.field(with_steps(part.expr * factor, lambda x: x)) * mass
        return total

    def derivative(self, partial: Partial) -> Ratio:
        """What ``partial`` stands for at the truth, but for its derivatives in the margin."""
        return self.formulas[int(partial.args[0])][0].derivative(partial.counts[1:])


class Points(Stratum):
    """The points of one class under separate sampling, or, for ``population`` None, all points under mixed sampling."""

    def __init__(
        self,
        field: Field,
        conventions: Conventions,
        population: int | None,
        mean: ClassMean,
        variables: Iterable[sp.Symbol] = (X, w, SPREAD),
        indicators: Iterable[sp.Symbol] = (),
        missing: int = 0,
    ) -> None:
        share = field(1 if population is None else own(population, conventions.fraction))
        super().__init__(share, (*variables, LABEL, SEEN), indicators=(*indicators, LABEL, SEEN), missing=missing)
        self._conventions, self._population, self._in_class = conventions, population, mean

    def restrict(self, function: Ratio) -> Ratio:
        return function if self._population is None else function.replace({LABEL: int(self._population == 1)})

    def expect(self, powers: Mapping[sp.Expr, int]) -> Ratio:
        rest = tuple((feature, k) for feature, k in powers.items() if feature not in (LABEL, SEEN))
        if self._population is not None:
            total = self._in_class(self._population, rest)
        else:
            classes = (1,) if LABEL in powers else (1, 2)
            total = self.share.field.sum(self._in_class(i, rest) * own(i, self._conventions.fraction) for i in classes)
        return total * self._conventions.labelled if SEEN in powers else total
