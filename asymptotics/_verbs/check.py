"""An expansion set against quadrature and simulation of the quantity that it claims to describe."""

import itertools
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import sympy as sp

from asymptotics._algebra.parser import exact_number, parse
from asymptotics._algebra.symbols import by_name
from asymptotics._bridge.translation import generator, translated_for_check
from asymptotics._expansion.composed import Composed
from asymptotics._expansion.expansion import Expansion
from asymptotics._expansion.formulas import Formulas
from asymptotics._expansion.law import Edgeworth
from asymptotics._expansion.several import Expansions
from asymptotics._expansion.subject import Point, Subject
from asymptotics._families.classification.conventions import at
from asymptotics._problem.arguments import choice
from asymptotics._problem.estimator import Several, home_of
from asymptotics._problem.quantity import Quantity
from asymptotics._verbs.check_law import check_law
from asymptotics._verbs.checked import Check, Checks
from asymptotics._verbs.derive import bias
from asymptotics._verbs.progress import reporter
from asymptotics._verbs.request import optional_count, request, resolve_all
from numeric.blas import one_blas_thread
from numeric.errors import ConvergenceError, InputError, UnsupportedError
from numeric.precision import in_turn
from numeric.recovery import TOLERANCE, Comparison, compare
from numeric.results import Method, Progress, Recovery, unrecovered

METHODS = ("both", "quadrature", "simulation")
_WAYS: tuple[Method, ...] = ("quadrature", "simulation")
# Where a formula has a budget of its own, a brief simulation gets one part in so many.
_BRIEF_PARTS = 10
_ROUNDING = 1e-9


@one_blas_thread()
def check(
    expansion: Any,
    *,
    claim: Mapping[int, Any] | None = None,
    method: str | None = None,
    tolerance: float | str = TOLERANCE,
    replicates: int | None = None,
    rng: Any = None,
    workers: int | None = None,
    progress: Progress | bool = False,
    **values: Any,
) -> Any:
    """Test each coefficient of a series against its value as recovered from the estimator's definition alone.

    Parameters
    ----------
    expansion
        An `Expansion`, or an estimator, whose bias is then derived with the keywords of `bias`. It may also be
        `Expansions`, an `Edgeworth` law, or an `Information`, whose inverse is checked as the covariances of the
        estimates. A `MatrixBias` needs a ``design`` and its coefficients ``beta`` among the values.
    claim
        Formulas or numbers, by order, to test in place of the derived coefficients. They may use the names that the
        printed expansion defines, such as ``L`` and ``J_1``. For a law, 1 and 2 are its two polynomials.
    method
        "quadrature", "simulation", or "both" (the default), which means each that applies.
    tolerance
        The resolution that a pass needs, as a share of the coefficient's size.
    replicates
        The total that is simulated. The default is about a second's worth where quadrature has settled every
        coefficient, and up to a minute's otherwise.
    rng, workers, progress
        As in `simulate`.
    **values
        The point: p, delta and any other symbol of the expansion. The default is p=3, delta=2; for the mixture model,
        whose series needs well-separated classes, p=2, delta=3.

    Returns
    -------
    Check
        Its ``verdict`` is "pass", "fail" or "inconclusive". Several series give `Checks`, and a law a `LawCheck`.

    Examples
    --------
    >>> from asymptotics import MLE, bias
    >>> b = bias(MLE("log(r) - r*x", support=(0, "oo"), positive="r").of("r"), order=1)
    >>> check(b, r=2, method="quadrature").verdict
    'pass'
    >>> check(b, r=2, method="quadrature", claim={1: "2*r"}).verdict
    'fail'
    """
    values, method = by_name(values), choice("method", method, METHODS)
    how: Any = {"method": method, "replicates": replicates, "rng": rng, "workers": workers, "progress": progress}
    if isinstance(expansion, Several) and expansion.matrix_bias():
        expansion = bias(expansion, order=values.pop("order", None))
    if hasattr(expansion, "check"):  # A formula in a design poses one series for each parameter.
        return expansion.check(claim=claim, tolerance=tolerance, **how, **values)
    if not isinstance(expansion, Expansion | Expansions | Formulas):
        own = (*home_of(resolve_all(expansion, None)).keywords, "order", "target", "on")
        expansion = bias(expansion, **{key: values.pop(key) for key in own if key in values})
    if "seed" in values:
        raise InputError("The seed is called rng in Python; give rng=... instead.")
    share = float(exact_number(tolerance, "tolerance"))
    if not 0 < share < 1:
        raise InputError(f"tolerance is a share of a coefficient, between 0 and 1, not {share:g}; for 5% give 0.05.")
    count, threads = optional_count("replicates", replicates), optional_count("workers", workers)
    ways = [way for way in _WAYS if method in ("both", way)]
    if isinstance(expansion, Edgeworth):
        means: Any = {"replicates": count, "rng": rng, "workers": threads, "progress": progress}
        return check_law(expansion, values, claim=claim or {}, ways=ways, tolerance=share, **means)
    if isinstance(expansion, Formulas):
        if claim:
            raise InputError("The information takes no claim; check a covariance of the estimates against yours.")
        expansion = _as_covariances(expansion, values)
    if isinstance(expansion, Expansions):
        if claim:
            raise InputError(f"A claim is about one series; pick it first, as in [{next(iter(expansion))!r}].")
        return Checks({name: check(each, tolerance=share, **how, **values) for name, each in expansion.items()})
    problem, names = _first(expansion.subject).problem, [symbol.name for symbol in expansion.parameters]
    if reason := (None if problem.has_law else problem.refusal("simulate", ())):
        raise UnsupportedError(reason)
    values = {name: value for name, value in problem.usual_point.items() if name in names} | values
    quantity, point = _as_one(expansion.subject, by_name(expansion.point(values)))
    expansion = _with_claims(expansion, claim or {}, problem.shorthands)
    claimed, (stream, seed) = expansion.coefficients(**values), generator(rng)
    recoveries: list[Recovery] = []
    rows: list[Comparison] = []
    refusals: list[Exception] = []
    with reporter(progress, "checking") as report:
        for way in ways:
            scale = 0.0
            try:
                posed, wanted = translated_for_check(quantity, point, way)
                if way == "quadrature":
                    found = posed.experiment.by_quadrature(wanted, len(claimed) - 1, progress=report)
                else:
                    known = _settled(rows)
                    brief = bool(known) and not count and not posed.needs_samples
                    fixed = posed.replicates and posed.replicates // (_BRIEF_PARTS if brief else 1)
                    budget: Any = {"replicates": count or fixed, "workers": threads, "known": known, "brief": brief}
                    found = posed.experiment.by_simulation(wanted, claimed, rng=stream, progress=report, **budget)
                scale = 0.0 if any(claimed) else posed.experiment.scale(wanted)
            except UnsupportedError as refusal:
                refusals.append(refusal)
                continue
            except ConvergenceError as refusal:
                refusals.append(refusal)
                found = unrecovered(way, len(claimed), str(refusal))
            recoveries.append(found)
            rows += compare(claimed, found, scale, share)
    if len(refusals) == len(ways):
        raise refusals[-1]
    # The point comes first, and its numbers take the place of any symbols among the conventions.
    stated = values | ({} if method == "quadrature" else seed) | expansion.conventions | values
    rows.sort(key=lambda row: row.order)
    return Check(
        expansion=expansion, rows=tuple(rows), recoveries=tuple(recoveries), conventions=stated, tolerance=share
    )


@in_turn()
def _as_covariances(information: Any, values: dict[str, Any]) -> Expansions:
    """The covariances of the estimates, with the inverse of the information at the point as the terms in 1/n."""
    inverse, found = np.linalg.inv(information.evaluate(**values)), {}
    inverse[np.abs(inverse) < _ROUNDING * np.sqrt(np.outer(*[np.diag(inverse)] * 2))] = 0
    for (j, a), (k, b) in itertools.combinations_with_replacement(enumerate(information.estimators), 2):
        terms = sp.S.Zero, sp.Float(inverse[j, k]) if inverse[j, k] else sp.S.Zero
        found[f"({a.name}, {b.name})"] = Expansion(
            terms, information.parameters, request([a, b], {}).joint("covariance")
        )
    return Expansions(found)


def _settled(rows: list[Comparison]) -> list[float]:
    """Return the coefficients that quadrature settled, or [] if it left any open.

    A claim that passed stands for the recovered value, since it is the sharper.
    """
    if any(row.verdict == "inconclusive" for row in rows):
        return []
    return [row.claimed if row.verdict == "pass" else row.recovered for row in rows]


_UNDEFINED = "This expansion has no definition to check it against; check its parts, which must share their settings."


def _first(subject: Subject | None) -> Quantity:
    if isinstance(subject, Composed):
        return _first(subject.parts[0].subject)
    if not isinstance(subject, Quantity):
        raise UnsupportedError(_UNDEFINED)
    return subject


@in_turn()
def _as_one(subject: Subject | None, point: Point) -> tuple[Quantity, Point]:
    """Return the single quantity that a series expands, and its point. A sum of means is the mean of a sum."""
    if not isinstance(subject, Composed):
        return _first(subject), point
    function, centre, first = at(subject.constant, point), sp.S.Zero, _first(subject)
    whole: dict[str, sp.Rational] = {}
    for part in subject.parts:
        one, own = _as_one(part.subject, part.point(point))
        agrees = all(whole.setdefault(name, value) == value for name, value in own.items())
        if not agrees or one.problem != first.problem or len(one.factors) > 1 or not part.size.is_Symbol:
            raise UnsupportedError(_UNDEFINED)
        function += at(part.weight, point) * one.functions[0]
        centre += at(part.weight, point) * one.centre
    return replace(first, name=subject.title, functions=(function,), centre=centre), whole


@in_turn()
def _with_claims(expansion: Expansion, claims: Mapping[int, Any], extra: Mapping[str, sp.Expr]) -> Expansion:
    if not isinstance(claims, Mapping):
        raise InputError('claim must give a formula for each order that it covers, as in claim={1: "p/delta"}.')
    fixed = dict(expansion.fixed)
    names = {name: value.xreplace(fixed) for name, value in extra.items()} | expansion.notation().meanings
    # A name means what it does in the printed series: after subs(p="p + 1"), the new p.
    names |= by_name(fixed) | {symbol.name: symbol for symbol in expansion.parameters}
    terms = list(expansion.terms)
    for order, formula in claims.items():
        expansion.coefficient(order)
        terms[order] = parse(formula, names)
    return replace(expansion, terms=tuple(terms))
