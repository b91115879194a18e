"""The likelihood ratio statistic, for the hypothesis that some parameters have their true values.

Let the *gain* of a fit be the mean log-likelihood at its estimate less that at the truth. The statistic is 2n times the
gain of the full fit less that of the restricted one, which estimates only the nuisance parameters. The engine gives
the mean of each gain through 1/n², and so Bartlett's term. The leading term is the number of parameters that are
tested, by Wilks's theorem.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import sympy as sp

from asymptotics._algebra.coefficients import product
from asymptotics._algebra.growth import Growth, Level
from asymptotics._algebra.tagged import Tagged
from asymptotics._expansion.subject import Point, numbers
from asymptotics._expansion.truncation import Unseen
from asymptotics._families.likelihood.density import GAIN, Fit
from asymptotics._families.likelihood.problem import Likelihood
from asymptotics._families.likelihood.series import in_powers
from asymptotics._problem.estimator import Defined, Estimator, Typed
from asymptotics._problem.problem import Coefficients, Functions, Problem
from numeric.errors import InputError, UnsupportedError

_POISSON_GROWTH = 6
"""For a Poisson mean, the coefficient of 1/n² is this times the square of Bartlett's term."""


class Tested(Tagged):
    """The symbol of a likelihood ratio statistic. Its tag has the parameters that are tested."""

    __slots__ = ()


class MeanRatio(Tagged):
    """The statistic over n, as one more unknown of a numerical fit. Its tag is the number of parameters tested."""

    __slots__ = ()


def restricted(fit: Fit, tested: Sequence[sp.Symbol]) -> Fit:
    """The fit of the other parameters. Those that are tested stay in its equations, for their true values."""
    kept = {x: score for x, score in zip(fit.unknowns, fit.equations, strict=True) if x not in tested}
    return replace(fit, unknowns=tuple(kept), equations=tuple(kept.values()), limits=tuple(kept))


@dataclass(frozen=True)
class Ratios(Likelihood):
    """The problem of a maximum likelihood fit whose random arguments include likelihood ratios, as `Tested` symbols."""

    def joined(self, other: Problem) -> Problem:
        if isinstance(other, Likelihood) and other.fits == self.fits:
            return self
        raise InputError(
            "A likelihood ratio goes only with estimators from its own fit; give the others to a call of their own."
        )

    def refusal(self, verb: str, functions: Functions) -> str | None:
        ratios = Tested.within(functions)
        if verb == "derive" and ratios:
            if len(functions) > 1:
                return "Of a likelihood ratio only the mean is derived; use simulate."
            if sp.Tuple(*map(functions[0].diff, ratios)).has(*ratios, *self.fits[0].unknowns):
                return "A likelihood ratio is derived only in sums, with weights that are not estimated; use simulate."
        return super().refusal(verb, functions)

    def max_order(self, functions: Functions) -> int:
        return super().max_order(functions) - bool(Tested.within(functions))

    def cumulant(self, functions: Functions, order: int) -> Coefficients:
        if not (ratios := Tested.within(functions)):
            return super().cumulant(functions, order)
        self.require_verb("derive", functions)
        rest = functions[0].xreplace(dict.fromkeys(ratios, sp.S.Zero))
        parts = [product(in_powers(functions[0].diff(x), order), self._mean(x, order)) for x in ratios]
        parts += [list(super().cumulant((rest,), order))] if rest != 0 else []
        return tuple(self.tidy(sp.Add(*terms)) for terms in zip(*parts, strict=True))

    def _fits(self, ratio: Tested) -> list[tuple[int, Likelihood]]:
        """The two fits, each with the multiple of n times its gain. One with nothing to estimate has no gain."""
        both = (2, self.fits[0]), (-2, restricted(self.fits[0], ratio.tag))
        return [(weight, Likelihood((fit,))) for weight, fit in both if fit.unknowns]

    def _mean(self, ratio: Tested, order: int) -> Coefficients:
        gains = (weight * problem.cumulant((GAIN,), 2)[2] for weight, problem in self._fits(ratio))
        return (sp.S(len(ratio.tag)), sp.Add(*gains)) if order else (sp.S(len(ratio.tag)),)

    def definition(self, function: sp.Expr) -> str | None:
        if isinstance(function, Tested):
            held = " and ".join(x.name for x in function.tag)
            return f"twice the log-likelihood at its maximum, less at its maximum with {held} at the truth"
        return None

    def _sizes(self, ratio: Tested, point: Point) -> list[float]:
        """Bartlett's term for each degree of freedom: of the ratio, and of a test of all that each fit estimates."""
        each = [self._mean(ratio, 1)[1] / len(ratio.tag)]
        each += [2 * own.cumulant((GAIN,), 2)[2] / len(own.fits[0].unknowns) for _, own in self._fits(ratio)]
        return [abs(size) for size in numbers(each, self.parameters(()), point, 3)]

    def growth(self, functions: Functions, point: Point) -> float:
        """The least ratio of successive coefficients.

        Where the information comes from a count of events, the terms grow as those of a Poisson mean do.
        """
        density = self.fits[0].density
        ratios = Tested.within(functions) if density.discrete or density.censored is not None else []
        return max([1.0, *(_POISSON_GROWTH * self._sizes(ratio, point)[0] for ratio in ratios)])

    def unseen(self, functions: Functions, point: Point, terms: Sequence[float]) -> Iterator[Unseen]:
        """An allowance for the term in 1/n², in which the two fits need not cancel as they may in 1/n."""
        yield from super().unseen(functions, point, terms)
        for ratio in Tested.within(functions):
            slope = functions[0].diff(ratio)
            (weight,) = numbers([slope], list(slope.free_symbols), point, 3)
            size = 2 * len(ratio.tag) * (max(self._sizes(ratio, point)) / float(point["n"])) ** 2
            yield Unseen(abs(weight) * size, "the term in 1/n^2, which is not derived, may be as large")

    def last_order(self, functions: Functions) -> int | None:
        return None if Tested.within(functions) else super().last_order(functions)

    def tails(self, functions: Functions) -> Mapping[sp.Expr, Growth]:
        """The statistic is taken to have moments where all the estimates are known to."""
        own = super().tails(functions)
        level = max(Level.TAME, *(own[x].above.level for x in self.fits[0].unknowns))
        return {**own, **{x: Growth.of(x, level, Level.UNKNOWN, 1) for x in Tested.within(functions)}}

    def bounds(self, function: sp.Expr) -> tuple[float, float] | None:
        return (0.0, float("inf")) if isinstance(function, Tested) else None

    def require(self, functions: Functions, point: Point, order: int) -> None:
        ratios = Tested.within(functions)
        plain = tuple(function.xreplace(dict.fromkeys(ratios, sp.S.Zero)) for function in functions)
        Likelihood(self.fits).require(plain, point, order)
        for _, problem in (pair for ratio in ratios for pair in self._fits(ratio)):
            problem.require((GAIN,), point, order + 1)

    def for_correction(self, function: sp.Expr, order: int) -> Problem:
        if Tested.within([function]):
            raise UnsupportedError(
                "A likelihood ratio is corrected by a factor, not by a term; take Bartlett's from its mean, and divide "
                "by that with combine."
            )
        return super().for_correction(function, order)


def likelihood_ratio(fit: Fit, names: Sequence[str]) -> Estimator:
    """The statistic that tests the named parameters."""
    estimated = [x.name for x in fit.unknowns]
    if not names or not set(names) <= set(estimated):
        wrong = next((f"{name!r} is not estimated" for name in names if name not in estimated), "No parameter is named")
        raise InputError(f"{wrong}; a likelihood ratio tests one or more of {', '.join(estimated)}.")
    tested = tuple(x for x in fit.unknowns if x.name in names)
    name = Typed(f"likelihood_ratio({', '.join(x.name for x in tested)})")
    return Defined(name=name, home=Ratios((fit,)), expression=Tested(str(name), tested, nonnegative=True))
