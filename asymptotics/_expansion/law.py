"""Edgeworth's series for a distribution function, and Cornish and Fisher's for its quantiles.

With e = 1/sqrt(n), let T have the cumulants a₁e, 1 + a₂e², a₃e and a₄e². Its moment generating function is then the
normal one times

    exp(e·(a₁s + a₃s³/6) + e²·(a₂s²/2 + a₄s⁴/24)).

Each sʲ in that series adds -φ(z)·Heⱼ₋₁(z) to Φ(z), where He is Hermite's polynomial. That gives Φ + φ·(e·p₁ + e²·p₂).
Setting it to Φ(z) at z + e·q₁ + e²·q₂ gives q₁ = -p₁ and q₂ = p₁p₁' - z·p₁²/2 - p₂.
"""

import functools
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp
from numpy.polynomial import Polynomial

from asymptotics._algebra.named import Integral, Named
from asymptotics._algebra.parser import exact_number, whole_number
from asymptotics._algebra.special import Phi, phi, qnorm
from asymptotics._algebra.symbols import by_name, n
from asymptotics._expansion.emit import document, emit, known_language
from asymptotics._expansion.formulas import Formulas, Statement
from asymptotics._expansion.text import settings_text
from numeric.errors import InputError, SeriesRangeError
from numeric.precision import methods_in_turn

_Z, _CUMULANTS = sp.Dummy(real=True), sp.symbols("a1:5", cls=sp.Dummy, real=True)
_GRID = np.linspace(-40, 40, 16001)
"""Beyond it the normal density is zero in doubles."""
_LARGEST_TERMS = (0.2, 0.05)
"""The most that the terms in 1/sqrt(n) and 1/n may add to a probability anywhere, if the series is to be of use."""


@functools.cache
def _polynomials() -> tuple[sp.Poly, ...]:
    """Derive p₁, p₂, q₁ and q₂ as polynomials in z, with symbols for the four cumulants."""
    (a1, a2, a3, a4), s = _CUMULANTS, sp.Dummy()
    first = a1 * s + a3 * s**3 / 6
    second = a2 * s**2 / 2 + a4 * s**4 / 24 + first**2 / 2
    terms = (sp.Poly(x, s).terms() for x in (first, second))
    p1, p2 = (-sp.Add(*(c * sp.hermite_prob(j - 1, _Z) for (j,), c in own)) for own in terms)
    return tuple(sp.Poly(x, _Z) for x in (p1, p2, -p1, p1 * p1.diff(_Z) - _Z * p1**2 / 2 - p2))


def _written(cumulants: Sequence[sp.Expr], z: sp.Expr) -> list[sp.Expr]:
    values = dict(zip(_CUMULANTS, cumulants, strict=True))
    return [sp.Add(*(sp.factor(c).xreplace(values) * z**j for (j,), c in x.terms())) for x in _polynomials()]


@methods_in_turn
@dataclass(frozen=True, repr=False)
class Edgeworth(Formulas):
    """The law of T = sqrt(n)·(estimate - truth)/sd through 1/n, as `edgeworth` derives it.

    Printing it shows the cumulants of T, Edgeworth's series for its distribution function, and Cornish and Fisher's for
    its quantiles. `cdf` and `quantile` give numbers, and `code` gives functions to take away.

    Attributes
    ----------
    estimator
        The name of the estimate.

    Examples
    --------
    >>> from asymptotics import MLE, edgeworth
    >>> law = edgeworth(MLE("log(r) - r*x", support=(0, "oo"), positive="r").of("r"))
    >>> law.variance, law.polynomials[0]
    (r**2, -2*z**2/3 - 1/3)
    >>> round(law.cdf(1, n=40, r=2), 2)
    0.8
    """

    estimator: str

    @property
    def variance(self) -> sp.Expr:
        """The square of the sd at the truth, which is the coefficient of 1/n in the estimator's variance."""
        first = self.held.terms[0]
        is_abbreviated = isinstance(first, Named) and not isinstance(first.definition, Integral)
        return first.spelled_out() if is_abbreviated else first

    @property
    def cumulants(self) -> tuple[sp.Expr, ...]:
        """The coefficients (a1, a2, a3, a4), where T has the cumulants a1/sqrt(n), 1 + a2/n, a3/sqrt(n) and a4/n."""
        return self.held.terms[1:]

    @property
    def variable(self) -> sp.Symbol:
        """The variable of the polynomials: z, unless that name is taken."""
        return sp.Symbol(self._free("z", "t", "u", "y"), real=True)

    @property
    def polynomials(self) -> tuple[sp.Expr, ...]:
        """The polynomials (p1, p2), where P(T <= z) = Phi(z) + phi(z)·(p1/sqrt(n) + p2/n)."""
        return tuple(_written(self.cumulants, self.variable)[:2])

    def _free(self, *names: str) -> str:
        taken = {*self.held.notation().symbols, *re.findall(r"\w+", f"{self.title} {settings_text(self.conventions)}")}
        return next(x for x in (*names, *(names[0] * k for k in range(2, len(taken) + 3))) if x not in taken)

    def statements(self) -> list[Statement]:
        v, a, p, q = map(self._stem, ("vwus", "abeg", "phfl", "qrxy"))
        t, z, big_o = self._free("T", "U", "W"), self.variable, self.held.notation().word("O")
        are_numbers = all(x.is_Rational for x in self.cumulants)
        p1, p2, q1, q2 = _written(self.cumulants if are_numbers else sp.symbols(f"{a}1:5", real=True), z)
        estimate = self.estimator if re.fullmatch(r"\w+(\([^()]*\))?", self.estimator) else f"({self.estimator})"
        sd = f"sqrt(estimated({v}1))" if self.conventions["sd"] == "at the estimate" else f"sqrt({v}1)"
        named = {x: sp.Symbol(f"{v}1", positive=True) for x in self.held.terms[:1] if isinstance(x, Named)}
        rest = f"{big_o}(n^(-3/2))"
        return [
            (t, f"sqrt(n)*({estimate} - limit)/{sd}", {(v, "1"): self.variance}),
            (
                f"cumulants({t})",
                f"({a}1/sqrt(n), 1 + {a}2/n, {a}3/sqrt(n), {a}4/n) + {rest}",
                {(a, str(j)): x.xreplace(named) for j, x in enumerate(self.cumulants, 1)},
            ),
            (f"Pr({t} <= {z})", f"Phi({z}) + phi({z})*({p}1/sqrt(n) + {p}2/n) + {rest}", {(p, "1"): p1, (p, "2"): p2}),
            (f"quantile(Phi({z}))", f"{z} + {q}1/sqrt(n) + {q}2/n + {rest}", {(q, "1"): q1, (q, "2"): q2}),
        ]

    def at(self, **values: Any) -> list[Polynomial]:
        """Return p1, p2, q1 and q2 at the given values of the parameters, as NumPy polynomials in z.

        The first two are the `polynomials`. The quantile of T at the level Phi(z) is z + q1/sqrt(n) + q2/n.
        """
        cumulants = dict(zip(_CUMULANTS, self.held.coefficients(**values)[1:], strict=True))
        return [Polynomial([float(c.xreplace(cumulants)) for c in x.all_coeffs()[::-1]]) for x in _polynomials()]

    def _terms(self, size: Any, values: dict[str, Any]) -> tuple[list[Polynomial], str]:
        """Return the four polynomials over their powers of n, and the point in words. Refuse too small an n."""
        count, where = sp.Integer(whole_number("n", size, 1)), settings_text({"n": size, **values})
        self.subject.require(by_name(self.held.point(values)) | {"n": count}, 0)
        terms = [x / float(count) ** k for x, k in zip(self.at(**values), (0.5, 1, 0.5, 1), strict=True)]
        for term, most, name in zip(terms, _LARGEST_TERMS, ("1/sqrt(n)", "1/n"), strict=False):
            if (largest := np.abs(_density(_GRID) * term(_GRID)).max()) > most:
                raise SeriesRangeError(
                    f"The series is of no use at {where}: its term in {name} moves a probability by {largest:.2g}, "
                    f"which is more than {most}; raise n."
                )
        return terms, where

    def cdf(self, x: Any, /, *, n: Any, **values: Any) -> Any:
        """Return P(T <= x) at the sample size n and the given values of the parameters.

        ``x`` is a number or an array. The error is of order n^(-3/2).

        Raises
        ------
        SeriesRangeError
            Where the terms are too large for the series to be of use, or x is outside the interval around zero on
            which the series rises and stays in [0, 1].
        """
        from scipy.special import ndtr

        points, ((first, second, _, _), where) = _numbers(x, "x"), self._terms(n, values)
        added = first + second

        def below(z: Any, sign: int = 1) -> Any:
            """With the sign -1, it is the probability above z."""
            return ndtr(sign * z) + sign * _density(z) * added(z)

        density = 1 + added.deriv() - Polynomial([0, 1]) * added
        low, high = _around_zero((density(_GRID) >= 0) & (below(_GRID) >= 0) & (below(_GRID, -1) >= 0))
        if ((points < low) | (points > high)).any():
            raise SeriesRangeError(
                f"At {where} the series is a distribution function only for x from {low:.4g} to {high:.4g}: beyond, it "
                "falls or leaves [0, 1]; stay within those, or raise n."
            )
        return _like(below(points.clip(_GRID[0], _GRID[-1])))

    def quantile(self, q: Any, /, *, n: Any, **values: Any) -> Any:
        """Return the value that T stays below with probability q, at the sample size n and the given parameters.

        ``q`` is a number or an array. The error is of order n^(-3/2).

        Raises
        ------
        SeriesRangeError
            Where the terms are too large for the series to be of use, or q is outside the interval around 1/2 on which
            the series rises and its corrections stay under half the larger of 1 and the normal quantile.
        """
        from scipy.special import ndtr, ndtri

        if not (((levels := _numbers(q, "q")) > 0) & (levels < 1)).all():
            raise InputError(f"q is a probability, and must lie strictly between 0 and 1, not {q}.")
        z, ((_, _, first, second), where) = ndtri(levels), self._terms(n, values)
        are_small = 2 * (np.abs(first(_GRID)) + np.abs(second(_GRID))) <= np.maximum(np.abs(_GRID), 1)
        low, high = _around_zero(are_small & ((first + second).deriv()(_GRID) > -1))
        if ((z < low) | (z > high)).any():
            within = f"only for q from {ndtr(low):.3g} to 1 - {ndtr(-high):.3g}" if low < high else "for no q"
            raise SeriesRangeError(
                f"At {where} the series gives a quantile {within}: elsewhere it falls, or its corrections are not "
                "small; raise n."
            )
        return _like(z + first(z) + second(z))

    def code(self, language: str, *, name: str = "f") -> str:
        """Return source for ``name_cdf(z, n, ...)`` and ``name_quantile(q, n, ...)`` in "python", "r" or "c".

        The languages "latex" and "json" give the formulas instead.

        Each is right to six digits or gives NaN, as it does at an argument where the series falls or leaves [0, 1].
        Unlike `cdf` and `quantile`, they do not judge the size of the terms.
        """
        if written := document(self, language := known_language(language)):
            return written
        z, level = self.variable, sp.Symbol(self._free("q", "level"), positive=True)
        p1, p2, q1, q2 = _written(self.cumulants, z)
        added, moved = p1 / sp.sqrt(n) + p2 / n, z + q1 / sp.sqrt(n) + q2 / n
        slopes = [
            x.diff(_Z).as_expr().xreplace({_Z: z, **dict(zip(_CUMULANTS, self.cumulants, strict=True))})
            for x in _polynomials()
        ]
        density = 1 + slopes[0] / sp.sqrt(n) + slopes[1] / n - z * added
        below, above = Phi(z) + phi(z) * added, Phi(-z) - phi(z) * added
        quantile = moved + _unless_negative(1 + slopes[2] / sp.sqrt(n) + slopes[3] / n)
        functions = {
            "cdf": (z, below + _unless_negative(density, below, above)),
            "quantile": (level, quantile.xreplace({z: qnorm(level)})),
        }
        (t, definition, _), *_ = self.statements()
        header = [
            f"The law of {t} = {definition}, where the root is the sd, through 1/n: the remainder is O(n^(-3/2)).",
            "The value is NaN where the series falls, or is no probability.",
            f"Conventions: {settings_text(self.conventions)}.",
        ]
        return "\n".join(
            emit(language, f"{name}_{key}", (first, n, *self.parameters), formula, header)
            for key, (first, formula) in functions.items()
        )


def _unless_negative(*values: sp.Expr) -> sp.Expr:
    """Return an expression that is zero, but computes to NaN where any of the values is negative."""
    return sp.Add(*(sp.sqrt(sp.Min(x, 0, evaluate=False), evaluate=False) for x in values))


def _density(z: Any) -> Any:
    return np.exp(-(z**2) / 2) / math.sqrt(2 * math.pi)


def _around_zero(holds: Any) -> tuple[float, float]:
    """The ends of the widest interval around zero on which something holds at the grid's points. It may be empty."""
    step, broken = _GRID[1] - _GRID[0], _GRID[~holds]
    return broken[broken <= 0].max(initial=-np.inf) + step, broken[broken >= 0].min(initial=np.inf) - step


def _numbers(given: Any, name: str) -> Any:
    try:
        found = np.asarray(float(exact_number(given, name)) if isinstance(given, str) else given, dtype=float)
    except (TypeError, ValueError):
        found = np.array(np.nan)
    if np.isnan(found).any():
        raise InputError(f"{name} must be a number or an array of numbers, not {given!r}.")
    return found


def _like(values: Any) -> Any:
    return values if np.ndim(values) else float(values)
