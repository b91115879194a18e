"""Definitions in the numeric layer's terms: floats and callables, with nothing of a derivation in them."""

import functools
import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np
import sympy as sp

from asymptotics._algebra import compiled
from asymptotics._algebra.gaussian import recentred
from asymptotics._algebra.named import Integral, calls
from asymptotics._algebra.parser import exact_number
from asymptotics._algebra.piecewise import kinks
from asymptotics._algebra.symbols import D, L, delta, n, n1, n2, p, w
from asymptotics._derive import clip
from asymptotics._derive.error_rate import ErrorRateQuantity
from asymptotics._models.error_rates.conventions import Conventions
from asymptotics._models.error_rates.estimator import DETAILS, Estimator
from asymptotics._models.error_rates.model import Model
from asymptotics._verbs.settings import whole_number
from numeric.errors import InputError
from numeric.estimators import Average, Formula
from numeric.experiment import Quantity
from numeric.experiments import ErrorRates
from numeric.precision import in_turn
from numeric.setting import Setting
from numeric.tabulated import tabulated

_DISTANCES = (1e-5, 60.0)
"""Beyond these the correction of a clipped rate has long been clipped or has vanished, and need not be followed."""
_ARGUMENTS = (w, D, L, n1, n2, p)


def _precise(formula: sp.Expr) -> Callable[..., Any]:
    """Compiled on first use."""
    places = [place for place, symbol in enumerate(_ARGUMENTS) if formula.has(symbol)]
    function = functools.cache(lambda: compiled.for_mpmath([_ARGUMENTS[place] for place in places], [formula]))
    return lambda *args: function()(*(args[place] for place in places))[0]


def _fast(formula: sp.Expr, *, clipped: bool = False) -> Callable[..., Any]:
    """Only the arguments that the formula has are passed on. Named integrals of D and L are interpolated."""
    places = [place for place, symbol in enumerate(_ARGUMENTS) if formula.has(symbol)]
    costly = [c for c in calls([formula]) if isinstance(c.definition, Integral) and D in c.free_symbols <= {D, L}]
    stand_ins = {call: sp.Dummy() for call in costly}
    function = compiled.for_numpy(
        [*(_ARGUMENTS[i] for i in places), *stand_ins.values()], [formula.xreplace(stand_ins)]
    )
    if not costly:
        return lambda *args: function(*(args[place] for place in places))[0]
    # The integrals are smooth in log D and L/D, right down to D = 0.
    scale, cut = sp.Dummy(real=True), sp.Dummy(real=True)
    axes = [scale, cut] if any(call.has(L) for call in costly) else [scale]
    moved = [call.xreplace({D: sp.exp(scale), L: cut * sp.exp(scale)}) for call in costly]
    table = tabulated(compiled.for_numpy(axes, moved))

    def interpolated(*args: Any) -> Any:
        distance = np.clip(args[1], *_DISTANCES) if clipped else args[1]
        args = (args[0], distance, *args[2:])
        integrals = table(np.log(distance), *([args[2] / distance] if len(axes) > 1 else []))
        return function(*(args[place] for place in places), *integrals)[0]

    return interpolated


def _by_fit(formula: sp.Expr, *, clipped: bool) -> Callable[..., Any]:
    """A correction that is added to a function of w is computed once for each fit, and not for each point."""
    rest, averaged = formula.as_independent(w, as_Add=True)
    if averaged == 0 or not rest.has(D):
        return _fast(formula, clipped=clipped)
    per_point, per_fit = _fast(averaged), _fast(rest if clipped else recentred(rest), clipped=clipped)

    def function(margin: Any, *fit: Any) -> Any:
        arrays = np.broadcast_arrays(*fit[:-1])
        rows = np.array([array.ravel() for array in arrays], dtype=float)
        fresh = (np.diff(rows, prepend=np.nan) != 0).any(0)
        once = np.broadcast_to(per_fit(None, *rows[:, fresh], fit[-1]), fresh.sum())
        return per_point(margin, *fit) + once[fresh.cumsum() - 1].reshape(arrays[0].shape)

    return function


def _formula(expression: sp.Expr, *, clipped: bool) -> Formula:
    expression = expression.xreplace({n: n1 + n2})
    places, stepwise = kinks(expression)
    fast, precise = ([compiler(place) for place in sp.ordered(places)] for compiler in (_fast, _precise))
    return Formula(
        function=_by_fit(expression, clipped=clipped),
        precise=_precise(expression),
        kinks=lambda *fit: [place(None, *fit) for place in fast],
        precise_kinks=lambda *fit: [place(None, *fit) for place in precise],
        uses=frozenset(symbol.name for symbol in (w, D, L) if expression.has(symbol)),
        stepwise=stepwise,
    )


@functools.lru_cache(maxsize=256)
@in_turn()
def average(estimator: Estimator) -> Average:
    formula = _formula(estimator.formula, clipped=estimator.clipped or estimator.is_rate)
    details: dict[str, Any] = {}
    if (detail := estimator.detail) is not None:
        keyword = DETAILS[estimator.on]
        if not detail.is_Rational:
            raise InputError(f"A symbol for {keyword} is for derivations only; give a number.")
        details[keyword] = Fraction(detail.p, detail.q) if keyword == "test" else whole_number(keyword, detail, 1)
    return Average(
        estimator.name, formula, estimator.on, clipped=estimator.clipped, normal_tail=estimator.normal_tail, **details
    )


@in_turn()
def quantity(
    definition: ErrorRateQuantity, point: Mapping[sp.Symbol, Any], where: Setting, *, for_quadrature: bool = False
) -> tuple[ErrorRates, Quantity]:
    """``point`` has values for any symbolic shares. For quadrature, a clipped estimator is taken apart."""
    shares = {symbol: value for symbol, value in point.items() if symbol not in (p, delta)}
    names: dict[Average, str] = {}
    terms: list[tuple[float, str]] = []
    limits: list[tuple[float, str]] = []
    for term in definition.terms:
        estimator = replace(term.estimator, formula=term.estimator.formula.xreplace(shares))
        if estimator.detail is not None:
            estimator = replace(estimator, detail=estimator.detail.xreplace(shares))
        parts = [estimator]
        if estimator.clipped and for_quadrature and not term.at_limit:
            parts = clip.parts(
                estimator, replace(definition.conventions, prior=definition.conventions.prior.xreplace(shares))
            )
        for found in map(average, parts):
            name = names.setdefault(
                found, f"{found.name} ({len(names)})" if found.name in names.values() else found.name
            )
            (limits if term.at_limit else terms).append((float(term.weight), name))
    rates = ErrorRates(tuple(replace(found, name=name) for found, name in names.items()), where)
    sums = (tuple(terms),) * (2 if definition.statistic == "variance" else 1)
    return rates, Quantity(sums, tuple(limits), squared=definition.statistic == "mean_square")


def _populations(conventions: Conventions, point: Mapping[sp.Symbol, Any]) -> dict[str, Any]:
    """A p or delta that is given beside ``shift`` must agree with it."""
    given = {symbol.name: point[symbol] for symbol in (p, delta) if point.get(symbol) is not None}
    for name, value in conventions.geometry.items():
        if name in given and not math.isclose(exact_number(given[name], name), value, rel_tol=1e-9):
            raise InputError(f"The populations have {name}={float(value):g}, not {given[name]}; drop {name}.")
    given |= conventions.geometry
    if missing := [name for name in ("p", "delta") if name not in given]:
        raise InputError(f"A value is needed for {' and '.join(missing)}; give {missing[0]}=... as well.")
    found = {"p": whole_number("p", given["p"], 1), "delta": float(exact_number(given["delta"], "delta"))}
    if isinstance(conventions.variances, tuple):
        shift, variances = (tuple(map(float, numbers)) for numbers in (conventions.shift or (), conventions.variances))
        return found | {"shift": shift, "variances": variances}
    common = point.get(conventions.variances, conventions.variances)
    if not common.is_Rational:
        raise InputError("A symbol for variances is for derivations only; give a number.")
    return found | {"variances": float(common)}


def setting(model: Model, conventions: Conventions, point: Mapping[sp.Symbol, Any]) -> Setting:
    """``point`` has values for p, delta, and the prior and fraction where they are symbols."""
    shares = (conventions.prior, conventions.fraction, conventions.labelled)
    prior, fraction, labelled = (point.get(share, share) for share in shares)
    if not (prior.is_Rational and fraction.is_Rational and labelled.is_Rational):
        raise InputError(
            "A symbolic prior, fraction or labelled share is for derivations only; give a number between 0 and 1."
        )
    return Setting(
        model=model.name,
        **_populations(conventions, point),
        prior=float(prior),
        fraction=Fraction(fraction.p, fraction.q),
        sampling=conventions.sampling,
        divisor=conventions.divisor,
        population=conventions.population,
        labelled=float(labelled),
        fitter=model.fitter,
    )


def generator(rng: Any) -> tuple[np.random.Generator, dict[str, Any]]:
    """A generator, and the seed to report. Without one from the user, a fresh seed is drawn and reported."""
    if rng is None:
        rng = int(np.random.default_rng().integers(10**9))
    try:
        return np.random.default_rng(rng), {"seed": int(rng)} if isinstance(rng, int | np.integer) else {}
    except (TypeError, ValueError):
        raise InputError(f"The seed must be a whole number of at least 0 or a NumPy generator, not {rng!r}.") from None
