"""The first-order bias of a fit with a linear predictor, as a formula in a design of any width."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp

from asymptotics._algebra.parser import exact_number
from asymptotics._bridge.translation import generator
from asymptotics._data.columns import Array, require_distinct
from asymptotics._data.matrix_check import MatrixChecks, as_expansion
from asymptotics._data.observations import Source, require_whole
from asymptotics._expansion.emit import document, known_language
from asymptotics._expansion.latex import displayed, stacked
from asymptotics._expansion.matrix import MatrixFormula
from asymptotics._expansion.matrix_code import matrix_code
from asymptotics._expansion.signs import between
from asymptotics._families.likelihood.density import Fit
from asymptotics._families.likelihood.predictor import on_design
from asymptotics._families.likelihood.weights import in_order, require_moments, weights
from asymptotics._problem.arguments import mapping
from asymptotics._verbs.check import check
from numeric.errors import InputError, SeriesRangeError, UnsupportedError
from numeric.likelihood.design import orthonormal
from numeric.precision import in_turn

_MOST_CHECKED = 8
_ROUNDING = 1e-10


@functools.lru_cache(maxsize=32)
@in_turn()
def _formula(fit: Fit) -> MatrixFormula:
    density, found = fit.density, weights(fit)
    given = dict(density.given)
    return MatrixFormula(
        in_order(fit),
        [x for x in density.known if x not in given],
        {key: x.xreplace(given) for key, x in found.information.items()},
        {key: x.xreplace(given) for key, x in found.skews.items()},
        [x.xreplace(given) for x in found.over_first],
        fit.describe(),
        [x for s, ends in density.range_of.items() if s not in given for x in between(s, *ends)],
    )


@functools.lru_cache(maxsize=32)
@in_turn()
def _function(formula: MatrixFormula) -> Callable[..., Array]:
    """The emitted code itself, so that what is printed, emitted, evaluated and checked is one formula."""
    namespace: dict[str, Any] = {}
    exec(matrix_code(formula, "python", "f"), namespace)
    function: Callable[..., Array] = namespace["f"]
    return function


@dataclass(frozen=True, repr=False)
class MatrixBias:
    """The first-order bias of every parameter of a fit with a ``predictor``, in matrix notation.

    `bias` returns one for such a fit. It prints as a formula in the design X. `evaluate` gives its numbers on a design,
    `check` tests them, and `code` writes a function that computes them.

    The formula is the whole term of order 1/n, since its sums run over the n rows of the design.

    Examples
    --------
    The logarithm of the mean of 25 Poisson counts, whose true mean is 1, has the bias -1/50:

    >>> from asymptotics import MLE, bias
    >>> counts = MLE("x*eta - exp(eta) - loggamma(x + 1)", support=(0, "oo"), discrete=True, predictor="eta")
    >>> bias(counts).evaluate(design=[1] * 25, beta=[0])  # doctest: +ELLIPSIS
    {'x0': -0.02...}
    """

    fit: Fit

    def __post_init__(self) -> None:
        _formula(self.fit)

    @property
    def parameters(self) -> tuple[sp.Symbol, ...]:
        """The symbols that need a value beside the design and the coefficients: the common ones, then the known."""
        return *_formula(self.fit).common, *_formula(self.fit).known

    @property
    def conventions(self) -> dict[str, str]:
        """The density, its support and the method, as the formula states them."""
        return dict(_formula(self.fit).conventions)

    @property
    def coefficients_keyword(self) -> str:
        """What `evaluate` calls the coefficients: ``beta``, unless the density has a parameter of that name."""
        return "coefficients" if "beta" in map(str, self.parameters) else "beta"

    def _point(self, values: Mapping[str, Any]) -> tuple[Array, list[str], Array, dict[sp.Symbol, Array]]:
        """The design, the names of the estimates, the coefficients, and the other parameters' values, all validated."""
        density, formula, values = self.fit.density, _formula(self.fit), dict(values)
        ranges = density.range_of
        key, intercept = self.coefficients_keyword, bool(values.pop("intercept", False))
        design, beta, data = values.pop("design", None), values.pop(key, None), values.pop("data", None)
        if (design is None and not (intercept and data is not None)) or beta is None:
            raise InputError(f"This formula needs a design and its coefficients; give design=... and {key}=[...].")
        source = Source.of(data)
        x, names = source.design(design, intercept=intercept)
        orthonormal(x, names)
        beta = np.array([float(exact_number(value, key)) for value in np.ravel(beta).tolist()])
        if len(beta) != len(names):
            raise InputError(f"The design has {len(names)} columns, so it needs as many coefficients, not {len(beta)}.")
        point = source.values({s: ranges[s] for s in self.parameters}, values)
        for symbol in self.parameters:
            if symbol not in point:
                raise InputError(f"A value is needed for {symbol}; give {symbol}=... as well.")
            if symbol in formula.common and point[symbol].ndim:
                raise InputError(f"{symbol} is common to all rows; give it one number.")
        eta = source.values({formula.eta: ranges[formula.eta]}, {formula.eta.name: x @ beta})
        whole = point | eta | {s: np.array(float(value)) for s, value in density.given}
        require_whole(density, whole)
        require_moments(self.fit, whole)
        require_distinct(names := [*names, *(symbol.name for symbol in formula.common)], "columns or parameters")
        return x, names, beta, {symbol: point[symbol] for symbol in self.parameters}

    def evaluate(self, design: Any = None, **values: Any) -> dict[str, float]:
        """The bias of each coefficient and common parameter, at a design and the coefficients ``beta``.

        The design is given as in `MLE.estimate`. A known parameter is a number, or has one for each row.
        """
        return self._value(*self._point({"design": design, **values}))

    def _value(self, x: Array, names: list[str], beta: Array, point: Mapping[sp.Symbol, Array]) -> dict[str, float]:
        try:
            with np.errstate(all="ignore"):
                found = _function(_formula(self.fit))(x, beta, *point.values())
        except np.linalg.LinAlgError:
            found = np.array(np.nan)
        if not np.isfinite(found).all():
            raise SeriesRangeError(
                "The information is singular, or a weight cannot be computed, at these values; "
                "choose coefficients that keep the predictor moderate."
            )
        # Only rounding keeps a coefficient's bias from zero, if its part in the predictor's is so small.
        parts = np.abs(found[: len(beta)]) * np.linalg.norm(x, axis=0)
        found[: len(beta)][parts < _ROUNDING * parts.max()] = 0
        return dict(zip(names, found.tolist(), strict=True))

    def check(self, design: Any = None, *, claim: Mapping[str, Any] | None = None, **keywords: Any) -> MatrixChecks:
        """Test the value at a design and a point, which are given as in `evaluate`. The other keywords are `check`'s.

        ``claim`` maps the name of a column or common parameter to a bias to test in place of the formula's.
        """
        settings = ("method", "tolerance", "replicates", "rng", "workers", "progress")
        how = {key: keywords.pop(key) for key in settings if key in keywords}
        x, names, beta, point = found = self._point({"design": design, **keywords})
        if len(names) > _MOST_CHECKED:
            raise UnsupportedError(
                f"A check takes at most {_MOST_CHECKED} parameters, not {len(names)}; "
                "the formula is the same at any width, so check it on fewer columns."
            )
        if any(value.ndim for symbol, value in point.items() if symbol == self.fit.density.censored):
            raise UnsupportedError("A check simulates one censoring time for all rows; give it one number.")
        claims = {
            key: float(exact_number(value, "A claim")) for key, value in mapping(claim, "claim", '{"x1": 0.3}').items()
        }
        if not claims.keys() <= set(names):
            raise InputError(f"A claim is the bias of one of {', '.join(names)}, as in claim={{{names[0]!r}: 0.3}}.")
        with in_turn():
            fit, at = on_design(self.fit, x.tolist(), beta.tolist(), {s: value.tolist() for s, value in point.items()})
            biases = zip(fit.unknowns, (self._value(*found) | claims).items(), strict=True)
            series = {name: as_expansion(fit, at, unknown, name, bias) for unknown, (name, bias) in biases}
        stated = {"rows": len(x), self.coefficients_keyword: beta.tolist()}
        stated |= {s.name: float(value) for s, value in point.items() if not value.ndim}
        if how.get("method") != "quadrature":
            stated |= (seed := generator(how.get("rng"))[1])
            how["rng"] = seed.get("seed", how.get("rng"))
        return MatrixChecks({name: check(each, **how) for name, each in series.items()}, self, stated)

    @in_turn()
    def latex(self) -> str:
        """The formulas and their definitions as an ``aligned`` block, for use in math mode with amsmath."""
        return stacked([_formula(self.fit).latex_lines()])

    @in_turn()
    def display(self) -> str:
        """The `latex` block as a displayed equation, to paste into a document's text."""
        return displayed([_formula(self.fit).latex_lines()])

    @in_turn()
    def code(self, language: str, *, name: str = "f") -> str:
        """A self-contained ``name(design, beta, ...)`` in "python" or "r", or the formula as "latex" or "json".

        The further arguments are `parameters`. It returns the bias of each coefficient, then of each common parameter.
        """
        if written := document(self, language := known_language(language)):
            return written
        if language == "c":
            raise UnsupportedError("A formula in a design needs matrices, which C lacks; choose python or r.")
        return matrix_code(_formula(self.fit), language, name)

    @in_turn()
    def to_dict(self) -> dict[str, Any]:
        """Plain data, fit for JSON."""
        stated = {"quantity": "bias", "conventions": self.conventions, "order": 1}
        names = [symbol.name for symbol in self.parameters]
        return stated | {"parameters": names, **_formula(self.fit).lines(), "latex": self.latex()}

    @in_turn()
    def __repr__(self) -> str:
        return _formula(self.fit).text()

    def _repr_latex_(self) -> str:
        return f"$${self.latex()}$$"
