"""A classification problem in the numeric layer's terms."""

import math
from collections.abc import Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any

import sympy as sp

from asymptotics._algebra.named import definitions
from asymptotics._algebra.parser import whole_number
from asymptotics._algebra.symbols import n, w
from asymptotics._bridge.formulas import compiled_average
from asymptotics._bridge.posed import Posed, Row, for_taylor, only, values_of
from asymptotics._bridge.rules import compiled_equations
from asymptotics._codegen import compiled
from asymptotics._expansion.subject import Point
from asymptotics._families.classification import clip, faults
from asymptotics._families.classification.averages import BAYES, Average, Averaged, as_sum, averages_in
from asymptotics._families.classification.conventions import Conventions, at
from asymptotics._families.classification.problem import Classification
from numeric.errors import InputError
from numeric.experiment import Quantity
from numeric.experiments import ErrorRates, Smooth
from numeric.experiments.error_rates.experiment import BEST
from numeric.setting import Setting

_LONG_FORMULA, _REPLICATES_IF_LONG = 40, 50_000


def error_rates(problem: Classification, functions: Mapping[sp.Expr, str], point: Point, verb: str) -> Posed:
    """Pose functions of averages as an `ErrorRates` experiment.

    A weighted sum of averages stays a sum, and any other function is compiled whole. For quadrature, a clipped average
    is taken apart.
    """
    constants = values_of(problem.constants(tuple(functions)), point)
    conventions = replace(problem.conventions, prior=at(problem.conventions.prior, point))
    ratio = Fraction(point["ratio"].p, point["ratio"].q) if "ratio" in point else None
    where = setting(problem, {**point, "p": sp.S.One} if ratio else point)
    fixed = {name: value for name, value in point.items() if name not in ("p", "n")}
    names: dict[Average, str] = {}
    smooth: list[Smooth] = []
    rows, clipped = {BAYES.symbol: Row(((1.0, BEST),))}, []

    def name_of(average: Average) -> str:
        if average == BAYES:
            return BEST
        taken = average.name in names.values() or average.name in (function.name for function in smooth)
        return names.setdefault(average, f"{average.name} ({len(names)})" if taken else average.name)

    def at_point(average: Average) -> Average:
        detail = None if average.detail is None else at(average.detail, fixed)
        return replace(average, formula=at(average.formula, fixed), detail=detail, plain=None)

    for function, name in functions.items():
        if linear := as_sum(function.xreplace(constants)):
            terms = [(float(weight), at_point(average)) for weight, average in linear[0]]
            if verb == "exact":
                clipped += [(abs(weight), average) for weight, average in terms if average.clipped]
                terms = [(u, part) for u, a in terms for part in (clip.parts(a, conventions) if a.clipped else [a])]
            rows[function] = Row(tuple((weight, name_of(average)) for weight, average in terms), float(linear[1]))
        else:
            symbols = Averaged.within([function])
            arguments = tuple(name_of(at_point(symbol.tag)) for symbol in symbols)
            forms = (form([n, *symbols], [function.xreplace(constants)]) for form in (compiled.for_numpy, for_taylor))
            smooth.append(Smooth(f"{name} ", arguments, *map(only, forms)))
            rows[function] = Row(((1.0, smooth[-1].name),))
    averages = tuple(replace(compiled_average(average), name=name) for average, name in names.items())
    experiment = ErrorRates(averages, where, tuple(smooth), ratio)
    for average, name in names.items():
        if verb == "simulate" and where.delta and average.formula.has(w) and not average.is_rate:
            experiment.limit(name)  # refuses a formula with no mean, which replicates would hide

    def neglected(size: int) -> float:
        bounds = [(weight, bound) for weight, average in clipped if (bound := clip.neglected(average, conventions))]
        means = [ErrorRates((compiled_average(b),), where).exact(Quantity((((u, b.name),),)), size) for u, b in bounds]
        return sum(mean.value for mean in means)

    is_long = len(definitions(average.formula for average in averages_in(functions))) > _LONG_FORMULA
    return Posed(experiment, rows, neglected, _REPLICATES_IF_LONG if is_long else None, bool(where.fitter))


def _populations(conventions: Conventions, point: Point) -> dict[str, Any]:
    """Return the fields of a `Setting` that describe the two classes.

    A p or delta beside ``shift`` must agree with it.
    """
    for name, value in conventions.geometry.items():
        if name in point and not math.isclose(point[name], value, rel_tol=1e-9):
            raise InputError(f"The populations have {name}={float(value):g}, not {float(point[name]):g}; drop {name}.")
    dimension, distance = values_of(sp.symbols("p delta"), {**point, **conventions.geometry}).values()
    found: dict[str, Any] = {"p": whole_number("p", dimension, 1), "delta": float(distance)}
    if isinstance(conventions.variances, tuple):
        shift, variances = (tuple(map(float, numbers)) for numbers in (conventions.shift or (), conventions.variances))
        return found | {"shift": shift, "variances": variances}
    if not (common := at(conventions.variances, point)).is_Rational:
        raise InputError("A symbol for variances is for derivations only; give a number.")
    faults.require_faults(conventions, point)
    for name in ("mislabelled", "contamination"):
        if pair := [at(x, point) for x in getattr(conventions, name) or ()]:
            if not all(x.is_Rational for x in pair):
                raise InputError(f"A symbol in {name} is for derivations only; give a number.")
            found[name] = tuple(map(float, pair))
    return found | {"variances": float(common)}


def setting(problem: Classification, point: Point) -> Setting:
    """Return the problem as a numeric `Setting`.

    ``point`` has values for p, delta, and any setting that is a symbol.
    """
    model, conventions = problem.model, problem.conventions
    populations = _populations(conventions, point)
    prior, fraction, labelled = (at(x, point) for x in (conventions.prior, conventions.fraction, conventions.labelled))
    if not (prior.is_Rational and fraction.is_Rational and labelled.is_Rational):
        raise InputError(
            "A symbolic prior, fraction or labelled share is for derivations only; give a number between 0 and 1."
        )
    if not (0 < prior < 1 and 0 < fraction < 1 and 0 <= labelled <= 1):
        raise InputError("A prior, fraction or labelled share must lie between 0 and 1; choose another value.")
    return Setting(
        model=model.name,
        **populations,
        prior=float(prior),
        fraction=Fraction(fraction.p, fraction.q),
        sampling=conventions.sampling,
        divisor=conventions.divisor,
        population=conventions.population,
        labelled=float(labelled),
        fitter=model.fitter,
        equations=compiled_equations(model),
    )
