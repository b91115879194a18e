"""Two normal classes, and a rule that is fitted to a training sample from them."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp

from asymptotics._algebra.growth import Growth, Level, growth
from asymptotics._algebra.named import Integral, calls
from asymptotics._algebra.symbols import D, L, delta, n, n1, n2, p, ratio, w
from asymptotics._algebra.tagged import Constant, inside
from asymptotics._algebra.tidy import tidied
from asymptotics._codegen import compiled
from asymptotics._engines.smooth import grows_with_n, smooth_limit
from asymptotics._expansion.subject import Point
from asymptotics._expansion.text import text
from asymptotics._expansion.truncation import Unseen
from asymptotics._families.classification import domain, sums, support, unseen
from asymptotics._families.classification.averages import (
    ACTUAL,
    BAYES,
    Average,
    Averaged,
    as_sum,
    averages_in,
    in_plain_averages,
)
from asymptotics._families.classification.builtin import NORMAL, QUADRATIC
from asymptotics._families.classification.conventions import OWN_PRIOR, Conventions, at, at_estimates, half_up
from asymptotics._families.classification.model import Model
from asymptotics._families.classification.settings import resolve_settings
from asymptotics._families.classification.written import SAMPLE_SHARE, written_out
from asymptotics._problem.problem import Coefficients, Functions, Problem, Target, Written
from asymptotics._settings import SETTINGS
from numeric.errors import InputError, NoExpansionError, UnsupportedError


@dataclass(frozen=True)
class Classification(Problem):
    """The problem of error rates: a model, and the conventions of its training sample.

    Its random arguments are the symbols of `Average`s.

    Examples
    --------
    The true error of the default model tends to the Bayes error:

    >>> DEFAULT.limit(ACTUAL.symbol)
    Phi(-delta/2)
    """

    model: Model
    conventions: Conventions

    targets = ("actual", "bayes", "limit", "new")
    keywords = tuple(SETTINGS)
    counts = ("p",)
    of_error_rate = True

    def posed(self, settings: Mapping[str, Any]) -> Classification:
        return Classification(*resolve_settings(settings))

    def joined(self, other: Problem) -> Problem:
        return self if isinstance(other, Classification) else super().joined(other)

    def adopted(self, function: sp.Expr, home: Problem) -> sp.Expr:
        """The function with each scheme sized by the settings. The actual error stays over all new points."""
        open_ = [a for a in averages_in([function]) if a.scheme.keyword and a.detail is None and a != ACTUAL]
        sized = {a.symbol: replace(a, detail=getattr(self.conventions, str(a.scheme.keyword))).symbol for a in open_}
        return function.xreplace(sized)

    def target(self, word: str, function: sp.Expr) -> Target:
        if word == "limit" and self.conventions.regime != "fixed":
            raise UnsupportedError(
                "In the proportional regime use target='actual' or 'bayes', or read c0 off the mean."
            )
        if (
            word == "bayes"
            and self.model.pools
            and not (self.model.estimates_log_odds and self.conventions.is_standard)
        ):
            return Target(centre=BAYES.symbol)
        if word == "new":
            return Target(function.xreplace({a.symbol: _on_new_points(a).symbol for a in averages_in([function])}))
        return (
            Target(ACTUAL.symbol) if word == "actual" else Target(centre=function if word == "limit" else ACTUAL.symbol)
        )

    def idle(self, functions: Functions) -> tuple[str, ...]:
        new = {average for average in averages_in(functions) if not average.scheme.own_points}
        return ("additional",) * (self.conventions.additional is not None and new == {ACTUAL})

    def require_meant(self, functions: Functions) -> None:
        if self.idle(functions):
            raise InputError(
                "actual is the error on all new points, so additional does not apply to it; "
                'for a count on that many, use the formula "Heaviside(-w)" with on="new".'
            )

    def parameters(self, functions: Functions) -> tuple[sp.Symbol, ...]:
        shares, counts = domain.symbolic(self.conventions, averages_in(functions))
        return tuple(dict.fromkeys([*self.model.parameters(self.conventions), *shares, *counts]))

    def constants(self, functions: Functions) -> list[Constant]:
        return Constant.within([*functions, *(average.formula for average in averages_in(functions))])

    def cumulant(self, functions: Functions, order: int) -> Coefficients:
        """A weighted sum goes to the model whole, so that its terms cancel early. Any other function is expanded."""
        self.require_verb("derive", functions)
        typed, functions = functions[0], in_plain_averages(functions, self.conventions)
        linear = [found for found in map(as_sum, functions) if found]
        if len(linear) < len(functions):
            return self._of_smooth(functions, order, typed)
        first, *rest = sums.cumulant(self.model, self.conventions, tuple(terms for terms, _ in linear), order)
        self._require_finite(functions, [first, *rest])
        return (tidied(first + linear[0][1]) if len(linear) == 1 and linear[0][1] != 0 else first, *rest)

    def _of_smooth(self, functions: Functions, order: int, typed: sp.Expr) -> Coefficients:
        limits = {symbol: self.cumulant((symbol,), 0)[0] for symbol in Averaged.within(functions)}
        try:
            found = sums.of_functions(self.model, self.conventions, functions, limits, order)
        except ZeroDivisionError:
            if any(map(grows_with_n, functions)):
                raise UnsupportedError(
                    f"{text(typed)} holds a factor that grows with n; derive it without that factor, or use simulate."
                ) from None
            raise NoExpansionError(
                f"{text(typed)} is not smooth and finite where its estimators tend, so it has no power series; "
                "use simulate."
            ) from None
        self._require_finite(functions, found)
        return found

    def _require_finite(self, functions: Functions, coefficients: Sequence[sp.Expr]) -> None:
        """Try a user's integrals at one ordinary point, so that a formula with no mean is refused and not printed."""
        integrals = [
            c for c in calls(coefficients) if isinstance(c.definition, Integral) and not c.definition.reflection
        ]
        if integrals:
            symbols, usual = list(sp.Tuple(*integrals).free_symbols), {p: 3, delta: 1.7}
            point = [float(inside(s.tag, 0.8)) if isinstance(s, Constant) else usual.get(s, 0.45) for s in symbols]
            if not all(map(math.isfinite, compiled.for_numpy(symbols, integrals)(*point))):
                name = next((a for a in averages_in(functions) if not a.is_count), ACTUAL).name
                raise NoExpansionError(
                    f"An integral over w in {name} diverges or is not real; keep the formula finite for all w."
                )

    def limit(self, function: sp.Expr) -> sp.Expr:
        """What the function tends to at a fixed p, in either regime.

        It is the same whichever points are averaged over.
        """
        fixed = replace(self, conventions=replace(self.conventions, regime="fixed"))
        homes = {x: fixed._best() if x == BAYES.symbol else fixed for x in Averaged.within([function])}
        limits = {x: home.cumulant((x,), 0)[0] for x, home in homes.items()}
        return limits.get(function) or smooth_limit(function, limits)

    def _best(self) -> Classification:
        """The problem with the same new points whose rule tends to the Bayes rule."""
        known = replace(self.conventions, mislabelled=None, fraction=self.conventions.prior, sampling="separate")
        if known.contamination and not known.is_mirrored:
            raise UnsupportedError(
                "With contamination the Bayes error has a formula only for equal priors and covariances; "
                "use target='actual' or 'limit', or simulate."
            )
        return Classification(NORMAL if NORMAL.tends_to_best(known) else QUADRATIC, known)

    def max_order(self, functions: Functions) -> int:
        return support.max_order(self.model, self.conventions, functions)

    def remainder(self, functions: Functions, order: int) -> sp.Rational:
        return (
            sp.Rational(3, 2) if order == 1 and support.has_half_power(self.conventions, functions) else sp.S(order + 1)
        )

    def is_quick(self, functions: Functions) -> bool:
        """Whether the functions are weighted sums. Any other needs the joint cumulants of all its averages."""
        return all(map(as_sum, in_plain_averages(functions, self.conventions)))

    def cheap_order(self, functions: Functions) -> int:
        cheap = [self.model.cheap_order(average, self.conventions) for average in averages_in(functions)]
        return min([self.max_order(functions), *cheap, *[3] * (len(functions) > 1)])

    def refusal(self, verb: str, functions: Functions) -> str | None:
        return support.refusal(verb, self.model, self.conventions, functions)

    def describe(self, functions: Functions) -> dict[str, str]:
        model, conventions = self.model, self.conventions
        stated = {"model": model.name, "prior": text(conventions.prior), "sampling": conventions.sampling}
        if not conventions.mixed:
            stated["fraction"] = text(conventions.fraction)
        stated |= {keyword: str(getattr(conventions, keyword)) for keyword in model.keywords}
        if isinstance(conventions.variances, tuple):
            stated |= {"shift": _listed(conventions.shift or ()), "variances": _listed(conventions.variances)}
        elif (model.any_populations and not model.pools) or conventions.variances != 1:
            stated["variances"] = text(conventions.variances)
        if flips := conventions.mislabelled:
            stated["mislabelled"] = text(flips[0]) if flips[0] == flips[1] else _pair(flips)
        if conventions.contamination:
            stated["contamination"] = _pair(conventions.contamination)
        if conventions.regime == "fixed":
            stated.pop("regime", None)
        stated |= {str(a.scheme.keyword): text(a.detail) for a in averages_in(functions) if a.detail is not None}
        return stated | {"population": str(conventions.population or "both")}

    def tails(self, functions: Functions) -> Mapping[sp.Expr, Growth]:
        def of(average: Average) -> Growth:
            rate = Growth.of(average.name, Level.BOUNDED, sign=1)
            if average.is_rate:
                return rate
            return replace(growth(average.formula, self.model.tails), below=rate.below)

        return {symbol: of(symbol.tag) for symbol in Averaged.within(functions)}

    def lattice(self, function: sp.Expr) -> str | None:
        for average in averages_in([function]):
            if average.by_points and support.may_jump(average.formula):
                return "a count of errors" if average.is_count else f"a step in w at each point of {average.name}"
            if self.conventions.mixed and average.formula.has(L, n1, n2) and not average.formula.has(w, D):
                return "the number of points in a class"
        return None

    def positives(self, functions: Functions) -> list[sp.Expr]:
        shares, counts = domain.symbolic(self.conventions, averages_in(functions))
        return [*(1 - share for share in (*shares, ratio, SAMPLE_SHARE)), *(count - 1 for count in (*counts, p))]

    def bounds(self, function: sp.Expr) -> tuple[float, float] | None:
        return (0.0, 1.0) if isinstance(function, Averaged) and function.tag.is_rate else None

    def require(self, functions: Functions, point: Point, order: int) -> None:
        domain.require(self.model, self.conventions, averages_in(functions), point)

    def require_limit(self, function: sp.Expr, point: Point) -> None:
        if function.has(BAYES.symbol):
            self._best().require((), {name: value for name, value in point.items() if name != "n"}, 0)

    @property
    def usual_point(self) -> dict[str, Any]:
        return dict(zip(("p", "delta"), self.model.usual_point, strict=True)) | {"ratio": 0.25}

    @property
    def usual_replicates(self) -> int:
        return self.model.usual_replicates

    @property
    def shorthands(self) -> dict[str, sp.Expr]:
        return {"L": self.conventions.log_odds}

    @property
    def in_sizes(self) -> dict[sp.Symbol, sp.Expr]:
        return {ratio: p / n} if self.conventions.regime == "proportional" else {}

    def growth(self, functions: Functions, point: Point) -> float:
        return domain.growth(self.model, self.conventions, averages_in(functions), point)

    def unseen(self, functions: Functions, point: Point, terms: Sequence[float]) -> Iterator[Unseen]:
        """The errors that no term shows: a rule that points the wrong way, rounded splits, kinks and half powers.

        An error in one average counts with the largest slope that a function has in it.
        """
        model, conventions, averages = self.model, self.conventions, averages_in(functions)
        limits = {} if all(map(as_sum, functions)) else {a.symbol: self.limit(a.symbol) for a in averages}
        slopes = {
            a: max(abs(unseen.value(f.diff(a.symbol).xreplace(limits), point)) for f in functions) for a in averages
        }
        size = domain.wrong_way(model, conventions, averages, point) * max(1, abs(terms[0]))
        size *= max(slopes.values(), default=0) ** len(functions)
        yield Unseen(size, "the fitted rule too often points the wrong way, which no power of 1/n shows")
        for average, slope in slopes.items():
            for source in (unseen.rounded_split, unseen.kinks_in_reach):
                yield from source(average, slope, model, conventions, point, len(functions), sum(map(abs, terms)))
            if average.is_resampled:
                bends = (functions[0].diff(average.symbol, other.symbol).xreplace(limits) for other in averages)
                weight = slope**2 if len(functions) > 1 else sum(abs(unseen.value(x, point)) for x in bends)
                yield from unseen.half_power(average, weight, model, conventions, point, len(functions))

    def rounded(self, point: Point) -> tuple[Problem, float] | None:
        fraction = at(self.conventions.fraction, point)
        actual = min(max(half_up(fraction * point["n"]), 1), point["n"] - 1) / point["n"]
        if self.conventions.mixed or actual == fraction:
            return None
        relative = float(abs(actual - fraction) / min(fraction, 1 - fraction))
        return replace(self, conventions=replace(self.conventions, fraction=actual)), relative

    def remedy(self, functions: Functions, point: Point) -> str:
        ways = super().remedy(functions, point)
        crowded = "regime" in self.model.keywords and point.get("p", 0) * 20 >= point["n"] and point.get("p", 0) >= 4
        return f"{ways}, or, as p/n is not small, regime='proportional'" if crowded else ways

    def for_correction(self, function: sp.Expr, order: int) -> Classification:
        """The problem whose bias a correction removes, which has the populations that the model assumes.

        Under mixed sampling the correction estimates the prior. The bias is then derived for a point's own class and a
        symbolic prior, which makes the correction a formula like any other.
        """
        conventions = self.conventions.assumed
        if reason := support.correction_refusal(self.model, conventions, averages_in([function]), order):
            raise UnsupportedError(reason)
        population: Any = conventions.population and 1
        general = replace(conventions, prior=OWN_PRIOR, fraction=OWN_PRIOR, population=population)
        return replace(self, conventions=general if conventions.mixed else conventions)

    def estimated(self, term: sp.Expr, distance: sp.Expr = D) -> sp.Expr:
        """A term of `for_correction`'s series, as a formula in D, L and the sizes."""
        return at_estimates(term, distance)

    def corrected(self, function: sp.Expr, term: sp.Expr) -> sp.Expr:
        """The correction of one average joins its formula, and so is refitted with it."""
        if isinstance(function, Averaged):
            average = function.tag
            return replace(
                average, formula=average.formula + self.estimated(term), plain=average.plain or average
            ).symbol
        return function + Average(f"correction {len(averages_in([function]))}", self.estimated(term)).symbol

    def estimate(self, function: sp.Expr, term: sp.Expr) -> sp.Expr:
        if not self.conventions.is_standard:
            raise UnsupportedError("D estimates delta only for two normal classes with one covariance and true labels.")
        return Average("estimate", self.estimated(term)).symbol

    def finished(self, function: sp.Expr, name: str, target: Target) -> sp.Expr:
        """The corrected average under its name.

        The corrections have poles at D = 0, so a rate is clipped to [0, 1], which changes no coefficient.
        """
        if not isinstance(function, Averaged):
            return function
        is_rate = function.tag.is_rate or any(map(self.bounds, target))
        plain = function.tag.plain or function.tag
        return replace(function.tag, name=name, is_rate=is_rate, clipped=is_rate, plain=plain).symbol

    def written(self, function: sp.Expr) -> Written:
        return written_out(function, self.conventions, self.describe(()))

    def definition(self, function: sp.Expr) -> str | None:
        return function.tag.definition if isinstance(function, Averaged) else None


def _on_new_points(average: Average) -> Average:
    if average.normal_tail:
        raise UnsupportedError(f"{average.name} has no form on new points; use another target.")
    moved = replace(average, name=f"{average.name} on new points", on="new", detail=None)
    return ACTUAL if moved.is_actual else moved


def _listed(numbers: Iterable[sp.Expr]) -> str:
    return f"[{', '.join(f'{float(number):.12g}' for number in numbers)}]"


def _pair(values: Iterable[sp.Expr]) -> str:
    return f"[{', '.join(map(text, values))}]"


DEFAULT = Classification(*resolve_settings({}))
