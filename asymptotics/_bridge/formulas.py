"""The formula of an average as the callables that the numeric layer takes."""

import functools
from collections.abc import Callable
from fractions import Fraction
from typing import Any

import numpy as np
import sympy as sp

from asymptotics._algebra.named import Integral, Named, calls, within
from asymptotics._algebra.parser import whole_number
from asymptotics._algebra.piecewise import ROUGH, kinks
from asymptotics._algebra.symbols import D, L, n, n1, n2, p, w
from asymptotics._bridge.posed import for_taylor, only
from asymptotics._codegen import compiled, guarded
from asymptotics._families.classification.averages import Average
from asymptotics._families.classification.integrals import recentred
from numeric import estimators
from numeric.errors import InputError
from numeric.estimators import Formula
from numeric.precision import in_turn
from numeric.tabulated import tabulated

_DISTANCES = (1e-5, 60.0)
"""Beyond these the correction of a clipped rate has long been clipped or has settled, and need not be followed."""
_STEEP, _FENCE = 4, 24
_ARGUMENTS = (w, D, L, n1, n2, p)


def _replaced(formula: sp.Expr, values: dict[sp.Expr, sp.Expr]) -> sp.Expr:
    """Do ``xreplace``, without the seconds that SymPy spends on trying to decide the clip of a long correction."""
    clips = {
        clip: clip.func(*(_replaced(side, values) for side in clip.args), evaluate=False)
        for clip in within([formula], sp.Min | sp.Max)
        if not clip.has(w)
    }
    return formula.xreplace(clips | values)


def _precise(formula: sp.Expr) -> Callable[..., Any]:
    """Return the formula as a function of (w, D, L, n1, n2, p) in mpmath. It is compiled on first use."""
    places = [place for place, symbol in enumerate(_ARGUMENTS) if formula.has(symbol)]
    function = functools.cache(lambda: compiled.for_mpmath([_ARGUMENTS[place] for place in places], [formula]))
    return lambda *args: function()(*(args[place] for place in places))[0]


@functools.lru_cache(maxsize=16)
def _table(integrals: tuple[Named, ...]) -> Callable[[Any, Any], list[Any]]:
    """Named integrals as a function of D and L. They are smooth in log D and L/D, right down to D = 0.

    Quadrature takes one L at a time, which would not pay for tiles of that plane. So a single L gets a table in D
    alone. Each class and each formula asks for the same distances, so the latest values are kept too.
    """
    scale, cut = sp.Dummy(real=True), sp.Dummy(real=True)
    axes = [scale, cut] if any(call.has(L) for call in integrals) else [scale]
    function = compiled.for_numpy(axes, [x.xreplace({D: sp.exp(scale), L: cut * sp.exp(scale)}) for x in integrals])
    table = tabulated(function) if len(axes) > 1 else tabulated(function, fewest=1)
    if len(axes) == 1:
        return lambda distance, _: table(np.log(distance))
    # Where -L gives a multiple of each integral, a positive L serves for both signs.
    factors = [x.xreplace({L: -L}) / x for x in integrals]
    reflected = None if calls(factors) else compiled.for_numpy([L], factors)

    @functools.lru_cache(maxsize=1024)
    def at_odds(odds: float) -> Callable[..., list[Any]]:
        flat = max(abs(odds) / 8, _DISTANCES[0] ** 2)  # Where D is far below L, the integrals have all but settled.

        def along(place: Any) -> list[Any]:
            return function(np.log(distance := flat * np.sinh(place)), odds / distance)

        line = tabulated(along, degree=23)

        @functools.lru_cache(maxsize=32)
        def at(distances: bytes) -> list[Any]:
            distinct, places = np.unique(np.frombuffer(distances), return_inverse=True)
            return [row[places] for row in line(np.arcsinh(distinct / flat))]

        return at

    def values(distance: Any, odds: Any) -> list[Any]:
        own = abs(odds) if reflected else odds
        if np.ndim(odds):
            found = table(np.log(distance), own / distance)
        else:
            rows = at_odds(float(own))(np.asarray(distance, dtype=float).tobytes())
            found = [row.reshape(np.shape(distance)) for row in rows]
        if reflected:
            return [x * np.where(odds < 0, factor, 1) for x, factor in zip(found, reflected(own), strict=True)]
        return found

    return values


def _fast(formula: sp.Expr, *, clipped: bool = False) -> Callable[..., Any]:
    """Compile the formula to a function of (w, D, L, n1, n2, p) in doubles, with its integrals interpolated."""
    places = [place for place, symbol in enumerate(_ARGUMENTS) if formula.has(symbol)]
    costly = [c for c in calls([formula]) if isinstance(c.definition, Integral) and D in c.free_symbols <= {D, L}]
    stand_ins = {call: sp.Dummy() for call in costly}
    function = compiled.for_numpy(
        [*(_ARGUMENTS[i] for i in places), *stand_ins.values()], [_replaced(formula, stand_ins)]
    )
    if not costly:
        return lambda *args: function(*(args[place] for place in places))[0]
    table = _table(tuple(costly))

    def interpolated(*args: Any) -> Any:
        distance = np.clip(args[1], *_DISTANCES) if clipped else args[1]
        args = (args[0], distance, *args[2:])
        values = np.array(function(*(args[place] for place in places), *table(distance, args[2]))[0])
        if clipped and (lost := np.isnan(values)).any():  # Products of the integrals underflow from about D = 37.
            again = guarded.in_doubles([_ARGUMENTS[place] for place in places], formula)
            values[lost] = again(*(np.broadcast_to(args[place], values.shape)[lost] for place in places))
        return values

    return interpolated


def _by_fit(formula: sp.Expr, *, clipped: bool) -> Callable[..., Any]:
    """Compile as `_fast` does, but compute the terms without w once for each fit, and not for each point."""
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


def _steep_places(formula: sp.Expr) -> set[sp.Expr]:
    """The values of w around which a smooth part turns so fast that a Gauss rule must be split there as at a kink.

    They are the root of a steep line, or the vertex of a steep parabola, inside a function or a fractional or negative
    power. A very steep one is also fenced in on both sides.
    """
    inner = [node.args[0] for node in formula.atoms(sp.Function) if not isinstance(node, ROUGH)]
    inner += [node.base for node in formula.atoms(sp.Pow) if not (node.exp.is_Integer and node.exp > 0)]
    places = set()
    for part in inner:
        if part.has(w) and (polynomial := part.as_poly(w)) is not None and 0 < (degree := polynomial.degree()) <= 2:
            first, second = polynomial.all_coeffs()[:2]
            rate = abs(first.xreplace(dict.fromkeys(first.free_symbols, sp.S.One))) ** sp.Rational(1, degree)
            if rate.is_finite and rate >= _STEEP:
                centre, width = -second / (degree * first), _FENCE / abs(first) ** sp.Rational(1, degree)
                places |= {centre, centre - width, centre + width} if rate > _FENCE else {centre}
    return places


def _formula(expression: sp.Expr, *, clipped: bool) -> Formula:
    expression = _replaced(expression, {n: n1 + n2})
    places, stepwise = kinks(expression)
    cuts = places if stepwise else places | _steep_places(expression)
    fast, precise = ([compiler(place) for place in sp.ordered(cuts)] for compiler in (_fast, _precise))
    plain = sp.Add(*(term for term in sp.Add.make_args(expression) if not compiled.has_integrals((term,))))
    return Formula(
        function=_by_fit(expression, clipped=clipped),
        precise=_precise(expression),
        kinks=lambda *fit: [place(None, *fit) for place in fast],
        precise_kinks=lambda *fit: [place(None, *fit) for place in precise],
        outline=None if plain == expression else _fast(plain),
        taylor=only(for_taylor(_ARGUMENTS, [expression])),
        taylor_kinks=for_taylor(_ARGUMENTS[1:], [*sp.ordered(places)]),
        uses=frozenset(symbol.name for symbol in (w, D, L) if expression.has(symbol)),
        stepwise=stepwise,
        sized=expression.has(n1, n2),
    )


@functools.lru_cache(maxsize=256)
@in_turn()
def compiled_average(estimator: Average) -> estimators.Average:
    formula = _formula(estimator.formula, clipped=estimator.clipped or estimator.is_rate)
    details: dict[str, Any] = {}
    if (detail := estimator.detail) is not None:
        keyword = str(estimator.scheme.keyword)
        if not detail.is_Rational:
            raise InputError(f"A symbol for {keyword} is for derivations only; give a number.")
        details[keyword] = Fraction(detail.p, detail.q) if keyword == "test" else whole_number(keyword, detail, 1)
    details["on"] = estimator.on
    return estimators.Average(
        estimator.name, formula, clipped=estimator.clipped, normal_tail=estimator.normal_tail, **details
    )
