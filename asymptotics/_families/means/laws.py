"""Named laws of one observation: how they are written, what they ask of their parameters, and their moments."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp

from asymptotics._algebra.held import applied
from asymptotics._algebra.parser import split_arguments
from asymptotics._algebra.spelling import misspelling
from asymptotics._families.means.moments import Moments, Powers
from numeric.errors import InputError, UnsupportedError

SIGNATURES: dict[str, dict[str, str]] = {
    "normal": {"mean": "real", "sd": "positive"},
    "bivariate_normal": {"mean1": "real", "mean2": "real", "sd1": "positive", "sd2": "positive", "rho": "correlation"},
    "exponential": {"rate": "positive"},
    "gamma": {"shape": "positive", "scale": "positive"},
    "chi_square": {"df": "positive"},
    "poisson": {"mean": "positive"},
    "bernoulli": {"probability": "probability"},
    "binomial": {"trials": "count", "probability": "probability"},
    "uniform": {"low": "real", "high": "real"},
    "lognormal": {"meanlog": "real", "sdlog": "positive"},
    "beta": {"a": "positive", "b": "positive"},
}
POSITIVE_KINDS = ("positive", "probability", "count")
_FROM_SYMPY = {f"{name.replace('_', '')}distribution": name for name in SIGNATURES} | {
    "chisquareddistribution": "chi_square"
}
_WHOLE = "a whole number"


@dataclass(frozen=True)
class Condition:
    """A demand that ``value`` be "positive", "nonzero" or "a whole number", with the ``message`` that refuses it."""

    value: sp.Expr
    must_be: str
    message: str

    def holds(self, point: Mapping[str, sp.Rational]) -> bool:
        """False only where the values at hand show that it fails."""
        given = {symbol: point[symbol.name] for symbol in self.value.free_symbols if symbol.name in point}
        value = self.value.xreplace(given) if self.value.is_rational_function() else self.value.evalf(30, subs=given)
        holds = {"positive": value.is_positive, "nonzero": value.is_nonzero, _WHOLE: value.is_integer}[self.must_be]
        return holds is not False and value is not sp.nan

    def require(self, point: Mapping[str, sp.Rational], error: type[InputError] = InputError) -> None:
        if not self.holds(point):
            raise error(self.message)


@dataclass(frozen=True)
class Law:
    """A law of one variable, or of a pair, with its parameters in the order of `SIGNATURES`.

    Examples
    --------
    >>> law = Law("chi_square", (sp.Integer(6),))
    >>> str(law.basic), law.cumulant((2,))
    ('gamma(3, 2)', 12)
    """

    name: str
    arguments: tuple[sp.Expr, ...]

    def __str__(self) -> str:
        return f"{self.name}({', '.join(map(str, self.arguments))})"

    @property
    def basic(self) -> Law:
        """The same law, with special cases of the gamma and the binomial written as those."""
        first = self.arguments[0]
        return {
            "exponential": lambda: Law("gamma", (sp.S.One, 1 / first)),
            "chi_square": lambda: Law("gamma", (first / 2, sp.S(2))),
            "bernoulli": lambda: Law("binomial", (sp.S.One, first)),
        }.get(self.name, lambda: self)()

    @property
    def is_discrete(self) -> bool:
        return self.basic.name in ("poisson", "binomial")

    @property
    def is_positive(self) -> bool:
        """Whether no value is negative."""
        return (
            bool(self.arguments[0].is_nonnegative)
            if self.name == "uniform"
            else not self.name.endswith("_normal") and self.name != "normal"
        )

    def conditions(self) -> Iterator[Condition]:
        for (role, kind), x in zip(SIGNATURES[self.name].items(), self.arguments, strict=True):
            value, words = {
                "probability": (x * (1 - x), "between 0 and 1"),
                "correlation": (1 - x**2, "between -1 and 1"),
            }.get(kind, (x, "positive"))
            if kind != "real":
                yield Condition(value, "positive", f"In {self}, {role} must be {words}; choose another value.")
            if kind == "count":
                yield Condition(x, _WHOLE, f"In {self}, {role} must be a whole number; choose another value.")
        if self.name == "uniform":
            low, high = self.arguments
            yield Condition(high - low, "positive", f"In {self}, high must exceed low; choose other values.")

    def cumulant(self, powers: Powers) -> sp.Expr:
        """A cumulant of a normal, gamma, Poisson or binomial law."""
        law, j = self.basic, sum(powers)
        if law.name == "bivariate_normal":
            m1, m2, s1, s2, rho = law.arguments
            known: dict[Powers, sp.Expr] = {(1, 0): m1, (0, 1): m2, (2, 0): s1**2, (0, 2): s2**2, (1, 1): rho * s1 * s2}
            return known.get(powers, sp.S.Zero)
        a, b = law.arguments[0], law.arguments[-1]
        if law.name == "normal":
            return {1: a, 2: b**2}.get(j, sp.S.Zero)
        if law.name == "gamma":
            return a * b**j * math.factorial(j - 1)
        if law.name == "poisson":
            return a
        q = sp.Dummy()
        one_trial = sp.Poly(q, q)
        for _ in range(j - 1):  # κ_(j+1) = q (1 - q) dκ_j/dq
            one_trial = one_trial.diff() * sp.Poly(q * (1 - q), q)
        return a * one_trial.as_expr(b)

    def by_moments(
        self, variables: Sequence[sp.Symbol], average: Callable[..., sp.Expr]
    ) -> Iterator[tuple[sp.Expr, sp.Expr]]:
        """Each argument with its estimate, in ``average(x)`` for a mean and ``average(x, y)`` for a covariance."""
        x, y = (sp.log(variables[0]),) * 2 if self.name == "lognormal" else (variables[0], variables[-1])
        mean, variance = average(x), average(x, x)
        sd, size = sp.sqrt(variance), mean * (1 - mean) / variance - 1
        estimates = {
            "bivariate_normal": (
                mean,
                average(y),
                sd,
                sp.sqrt(average(y, y)),
                average(x, y) / sd / sp.sqrt(average(y, y)),
            ),
            "exponential": (1 / mean,),
            "gamma": (mean**2 / variance, variance / mean),
            "binomial": (self.arguments[0], mean / self.arguments[0]),
            "uniform": (mean - sp.sqrt(3) * sd, mean + sp.sqrt(3) * sd),
            "beta": (mean * size, (1 - mean) * size),
        }.get(self.name, (mean, sd))
        return zip(self.arguments, estimates, strict=False)

    def divergence(self, term: sp.Expr, x: sp.Symbol) -> Condition | None:
        """What it takes for a term with a negative power of x to have a mean."""
        power = term.as_powers_dict().get(x, sp.S.Zero)
        if self.basic.name not in ("gamma", "beta") or not sp.S(power).is_negative:
            return None
        shape = self.basic.arguments[0]
        return Condition(
            shape + power,
            "positive",
            f"The expansion uses the mean of {x**power}, which diverges under {self}; "
            f"use a shape above {-power}, or a lower order.",
        )

    def moment(self, term: sp.Expr, x: sp.Symbol) -> sp.Expr | None:
        """E[x^r log(x)^j exp(t x)] where it is closed, or None for a whole power that the cumulants give.

        The mean of x^r log(x)^j is derivative j of E x^r in r.
        That of x^r exp(t x) is derivative r of E exp(t x) in t.
        """
        r, j, t, closed = sp.S.Zero, sp.S.Zero, sp.S.Zero, True
        for factor in sp.Mul.make_args(term):
            base, power = factor.as_base_exp()
            if base == x and power.is_Rational:
                r += power
            elif base == sp.log(x) and power.is_Integer and power > 0:
                j += power
            elif base == sp.E and not (power / x).has(x):
                t += power / x
            else:
                closed = False
        law, whole = self.basic, r.is_Integer and r >= 0 and not j
        a, b = law.arguments[0], law.arguments[-1]
        if closed and not t and law.name in ("gamma", "beta", "lognormal"):
            return _mellin(law, r, int(j))
        if closed and whole and not t:
            return sum(a**k * b ** (r - k) for k in range(r + 1)) / (r + 1) if law.name == "uniform" else None
        if closed and whole and law.name in ("normal", "poisson", "binomial"):
            u = sp.Dummy()
            generating = {
                "normal": sp.exp(a * u + b**2 * u**2 / 2),
                "poisson": sp.exp(a * (sp.exp(u) - 1)),
                "binomial": (1 - b + b * sp.exp(u)) ** a,
            }[law.name]
            return generating.diff(u, r).xreplace({u: t})
        raise no_closed_mean(term, f"under {self}")


def no_closed_mean(term: sp.Expr, where: str) -> UnsupportedError:
    return UnsupportedError(
        f"No finite closed form is known for the mean of {term} {where}; average polynomials, or powers and logarithms "
        "of a gamma, beta or lognormal variable, or exp(t*x) of a normal, Poisson or binomial one."
    )


def _mellin(law: Law, r: sp.Rational, j: int) -> sp.Expr:
    """E[x^r log(x)^j] under a gamma, beta or lognormal law.

    It is derivative j of M(r) = E x^r. The derivatives of log M are to those of M as cumulants are to moments.
    """
    a, b = law.arguments
    if law.name == "lognormal":
        size, slopes = sp.exp(r * a + r**2 * b**2 / 2), [a + r * b**2, b**2, *[sp.S.Zero] * j]
    elif law.name == "gamma":
        size, slopes = b**r * _rising(a, r), [_polygamma(k, a, r) + sp.log(b) * int(k == 0) for k in range(j)]
    else:
        size, slopes = (
            _rising(a, r) / _rising(a + b, r),
            [_polygamma(k, a, r) - _polygamma(k, a + b, r) for k in range(j)],
        )
    return size * Moments(lambda powers: slopes[powers[0] - 1], sp.S.One).moment((j,))


def _rising(a: sp.Expr, r: sp.Rational) -> sp.Expr:
    """Γ(a + r)/Γ(a), with whole steps written out so that they cancel."""
    return sp.rf(a + r % 1, r // 1) * (applied(sp.gamma, a + r % 1) / applied(sp.gamma, a) if r % 1 else 1)


def _polygamma(k: int, a: sp.Expr, r: sp.Rational) -> sp.Expr:
    """The polygamma function of order k at a + r, with whole steps written out so that they cancel."""
    start, steps = a + r % 1, int(r // 1)
    between = sum((start + i) ** (-k - 1) for i in range(min(steps, 0), max(steps, 0)))
    return applied(sp.polygamma, k, start) + sp.sign(steps) * (-1) ** k * math.factorial(k) * between


def written_law(law: Any) -> tuple[str, Sequence[Any]]:
    """The name and the unread arguments of a law given as text or as a variable of ``sympy.stats``."""
    if isinstance(law, str) and (match := re.fullmatch(r"\s*(\w+)\s*\((.*)\)\s*", law, re.DOTALL)):
        name, arguments = match[1].lower(), tuple[Any, ...](split_arguments(match[2]))
    elif type(law).__name__ == "RandomSymbol" and hasattr(law.pspace, "distribution"):
        found = law.pspace.distribution
        name, arguments = _FROM_SYMPY.get(type(found).__name__.lower(), type(found).__name__), found.args
        if name in ("bernoulli", "binomial"):
            if arguments[-2:] != (1, 0):
                raise UnsupportedError(f"{law} must count a success as 1 and a failure as 0; rescale it afterwards.")
            arguments = arguments[:-2]
    else:
        raise InputError(f"Cannot read the law {law!r}; write it as in 'gamma(a, s)', or give a sympy.stats variable.")
    if name not in SIGNATURES:
        raise UnsupportedError(
            f"Unknown law {name!r}{misspelling(name, SIGNATURES)}; use one of {', '.join(SIGNATURES)}."
        )
    if len(arguments) != len(SIGNATURES[name]):
        raise InputError(f"{name} has other parameters; write {name}({', '.join(SIGNATURES[name])}).")
    return name, arguments
