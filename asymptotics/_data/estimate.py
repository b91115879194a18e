"""A classifier's error rate, estimated on a user's own data."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from typing import Any, Unpack

import numpy as np
import sympy as sp

from asymptotics._algebra.symbols import n
from asymptotics._bridge.formulas import compiled_average
from asymptotics._bridge.rules import compiled_equations
from asymptotics._bridge.translation import generator
from asymptotics._data.datasets import dataset
from asymptotics._data.estimates import Estimated, Estimates, Origin, Theory
from asymptotics._data.headline import headline
from asymptotics._data.rule import fitted_rule
from asymptotics._families.classification.averages import ACTUAL, averages_in
from asymptotics._families.classification.catalogue import CATALOGUE, uncorrected
from asymptotics._families.classification.problem import DEFAULT, Classification
from asymptotics._families.classification.settings import read_setting
from asymptotics._problem.estimator import Estimator, inherited, require_distinct_names
from asymptotics._settings import SETTINGS, Settings
from asymptotics._verbs.request import resolve_all
from numeric.errors import AsymptoticsError, InputError, UnsupportedError
from numeric.observed import Assessment, Data, assess
from numeric.precision import in_turn

_SLOW_SECONDS = 5.0
_FROM_THE_DATA = [name for name, setting in SETTINGS.items() if setting.from_data]


def estimate(
    X: Any,
    y: Any = None,
    *,
    estimators: Any = None,
    label: str | None = None,
    features: Sequence[str] | None = None,
    exclude: Sequence[str] | None = None,
    classes: Sequence[Any] | None = None,
    drop_incomplete: bool = False,
    on: str | None = None,
    rng: Any = 0,
    **settings: Unpack[Settings],
) -> Estimates:
    """Estimate the error rate of a two-class rule that is fitted to the data.

    Parameters
    ----------
    X, y
        Features and labels, as NumPy arrays or pandas or Polars objects. A row whose label is missing is unlabelled: it
        is a point of ``posterior_additional``, or, under the mixture model, is fitted like the others.
    estimators
        Names, formulas or combinations. The default is every named one that applies, but for those that would be slow.
    label, features, classes
        The label's column in a frame, the columns to use, and the two classes to keep, class 1 first.
    exclude, drop_incomplete
        The columns to leave out, and whether to leave out the rows in which a feature is missing.
    rng
        The seed of the splits, the resamples and the mixture's starts.
    **settings
        ``model`` (normal; mixture where no row has a label), ``divisor``, ``population``, ``test``, ``folds``,
        ``resamples``, and ``prior``, that of class 1, which is otherwise its share of the labels.
    """
    choices: dict[str, Any] = {"features": features, "exclude": exclude, "drop_incomplete": drop_incomplete}
    data = X if isinstance(X, Data) else dataset(X, y, label=label, classes=classes, **choices)
    chosen = [] if estimators is None else _given(estimators, on)
    given = {key: value for key, value in settings.items() if value is not None}
    usable = {key: value for key, value in inherited(chosen, given).items() if key not in _FROM_THE_DATA}
    problem, size = _settings(data, usable | given)
    entries = chosen or [entry for entry in CATALOGUE.values() if _is_usual(entry, problem)]
    functions = {entry.name: f for entry in entries if (f := _function(entry, problem)) is not None}
    chosen = chosen or [entry for entry in entries if entry.name in functions]
    bound = {average.name: average for function in functions.values() for average in averages_in([function])}
    model, conventions = problem.model, problem.conventions
    p = data.p
    found = assess(
        data,
        [compiled_average(average) for average in bound.values()],
        model=model.name,
        fitter=model.fitter,
        equations=compiled_equations(model),
        prior=None if conventions.mixed else float(conventions.prior),
        divisor=conventions.divisor,
        population=conventions.population,
        rng=rng if isinstance(rng, int) and rng >= 0 else generator(rng)[0],  # A plain seed may never be needed.
        seconds=_SLOW_SECONDS if estimators is None else math.inf,
    )
    if model.fits_unlabelled and found.distance is not None:
        share = sp.Rational(Fraction(min(max(found.share, 0.001), 0.999)).limit_denominator(1000))
        problem = replace(problem, conventions=replace(conventions, prior=share, fraction=share))
    distance = found.distance if model.estimates_log_odds and not model.knows_covariance else None
    theory = None if distance is None else Theory(problem, size, p, distance)
    extra = len(data.x) - size
    rows = [_row(e, functions.get(e.name), found, theory, size, extra) for e in chosen if e.name not in found.slow]
    labelled = int(np.count_nonzero(data.labelled))
    lead = headline(rows, bound, found, labelled=labelled > 0, mixture=model.fits_unlabelled)
    stated = {"n": size, "unlabelled": len(data.x) - labelled, "p": p}
    origin = Origin(problem, tuple(functions.values()), data.classes, stated)
    ordered = {row.name: row for row in sorted(rows, key=lambda row: row is not lead)}
    notes = (*data.notes, *model.notes, *_notes(found, ordered))
    rule = fitted_rule(found.rules, model, data)
    return Estimates(rows=ordered, lead=lead, distance=found.distance, rule=rule, _origin=origin, notes=notes)


def _is_usual(entry: Estimator, problem: Classification) -> bool:
    return entry.name != ACTUAL.name and all(map(problem.model.is_usual, uncorrected(entry)))


def _notes(found: Assessment, rows: Mapping[str, Estimated]) -> Iterator[str]:
    yield from found.notes
    limits: dict[tuple[int, int], list[str]] = {}
    for name, row in rows.items():
        if row.refits_at_limit:
            limits.setdefault(found.at_limit[name], []).append(name)
    if limits:
        counts = "; ".join(f"{k} of {total} for {', '.join(names)}" for (k, total), names in limits.items())
        yield f"Separable or singular refits take the limit of a vanishing ridge penalty: {counts}."
    if counted := [name for name, row in rows.items() if name in found.on_labelled and row.value is not None]:
        yield f"Taken over the labelled rows, with any unlabelled ones in every fit: {', '.join(counted)}."
    if found.slow:
        yield f"left out as slow at this size: {', '.join(found.slow)}; name them in estimators to have them"


def _settings(data: Data, given: Any) -> tuple[Classification, int]:
    """The problem, with the conventions as the data set them, and the number of rows that are fitted."""
    if fixed := [key for key in _FROM_THE_DATA if key in given]:
        raise InputError(f"{fixed[0]} is read from the data; drop it.")
    labelled, first, rows = int(np.count_nonzero(data.labelled)), int(np.count_nonzero(data.first)), len(data.x)
    given["model"] = model = read_setting("model", given.get("model", None if labelled else "mixture"))
    if model.fits_unlabelled:
        if "prior" in given:
            raise InputError(f"The {model.name} model estimates the priors; drop prior.")
        seen = sp.Rational(Fraction(labelled, rows).limit_denominator(1000))
        return DEFAULT.posed(given | {"labelled": seen}), rows
    if min(first, labelled - first) < 2:
        counts = f"{data.classes[0]} has {first} and {data.classes[1]} has {labelled - first}"
        raise InputError(f"Each class needs two labelled rows, but {counts}; label more, or use the mixture model.")
    share = sp.Rational(first, labelled)
    given |= {"sampling": "separate", "fraction": share} if "prior" in given else {"sampling": "mixed", "prior": share}
    problem = DEFAULT.posed(given)
    if not problem.conventions.prior.is_Rational:
        raise InputError(f"prior must be a number between 0 and 1, not {problem.conventions.prior}.")
    return problem, labelled


@in_turn()
def _function(entry: Estimator, problem: Classification) -> sp.Expr | None:
    """None where the model does not have the estimator."""
    try:
        function = entry.function(problem)
    except UnsupportedError:
        return None
    if constants := problem.constants((function,)):
        raise InputError(f"On data the constant {constants[0]} needs a number; write that in the formula.")
    return None if any(map(problem.model.objection, averages_in([function]))) else function


def _given(estimators: Any, on: str | None) -> list[Estimator]:
    chosen = resolve_all(estimators, on)
    require_distinct_names(chosen)
    if other := [entry.name for entry in chosen if entry.home != DEFAULT]:
        raise UnsupportedError(f"{other[0]} is no error-rate estimator; estimate takes only those.")
    if not chosen or any(ACTUAL in uncorrected(entry) for entry in chosen):
        raise InputError("Name at least one estimator, and not actual, which is what they estimate.")
    return chosen


def _row(
    entry: Estimator, function: sp.Expr | None, found: Assessment, theory: Theory | None, size: int, extra: int
) -> Estimated:
    counts = all(average.is_count for average in uncorrected(entry))
    row = partial(Estimated, name=entry.name, rests_on_model=entry.is_corrected or not counts)
    if function is None:
        return row(reason="does not apply under this model")
    averages = averages_in([function])
    outcomes: dict[sp.Expr, Any] = {average.symbol: found.values[average.name] for average in averages}
    if reasons := [outcome for outcome in outcomes.values() if isinstance(outcome, str)]:
        return row(reason=reasons[0])
    single = outcomes.get(function)
    value = (
        single.value
        if single
        else complex(function.xreplace({x: o.value for x, o in outcomes.items()} | {n: size})).real
    )
    # A corrected estimator is judged by the series of the one that it was made from, if there is one.
    plain = {a.symbol: a.plain.symbol for a in averages if a.plain and a.plain.formula != 0}
    judged = function.xreplace(plain)
    if extra:
        new = [average for average in averages_in([judged]) if not average.scheme.own_points]
        judged = judged.xreplace({a.symbol: replace(a, detail=sp.Integer(extra)).symbol for a in new})
    if entry.is_corrected and theory:
        try:
            theory.bias(judged)
        except AsymptoticsError:
            return row(reason="the correction's series is of no use at this n and D")
    if not 0 <= value <= 1:
        return row(reason=f"its value, {value:.3g}, is not a probability")
    return row(
        value=value,
        _sampling_error=single.error if single else None,
        _function=judged,
        refits_at_limit=found.at_limit.get(entry.name, (0, 0))[0],
        # The mixture's series are for averages over all rows.
        _theory=None if any(average.name in found.on_labelled for average in averages) else theory,
        _is_corrected=bool(plain) or (entry.is_corrected and not single),
    )
