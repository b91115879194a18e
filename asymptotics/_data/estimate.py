"""A classifier's error rate, estimated on a user's own data."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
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
from asymptotics._data.estimated import Estimated, Evidence
from asymptotics._data.estimates import Estimates, Origin, Rows
from asymptotics._data.headline import headline
from asymptotics._data.rule import fitted_rule
from asymptotics._data.theory import Theory, at_its_shares, function_of
from asymptotics._families.classification.averages import ACTUAL, Average, averages_in
from asymptotics._families.classification.catalogue import CATALOGUE, uncorrected
from asymptotics._families.classification.problem import DEFAULT, Classification
from asymptotics._families.classification.settings import is_foreign, read_setting
from asymptotics._problem.estimator import Estimator, inherited, require_distinct_names
from asymptotics._settings import SETTINGS, Settings
from asymptotics._verbs.request import resolve_all
from numeric.errors import InputError, UnsupportedError
from numeric.estimators import definitions
from numeric.observed import Assessment, Data, assess
from numeric.precision import in_turn

_SLOW_SECONDS = 5.0
# The rows that need a derivation wait until they are wanted, unless that would keep the fit to more numbers than this.
_MOST_KEPT = 2**20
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
        ``model`` (normal; mixture where no row has a label; or a scikit-learn classifier), ``divisor``, ``population``,
        ``test``, ``folds``, ``resamples``, and ``prior``, that of class 1, which is otherwise its share of the labels.
    """
    choices: dict[str, Any] = {"features": features, "exclude": exclude, "drop_incomplete": drop_incomplete}
    read: Callable[..., Data] = dataset
    if is_foreign(settings.get("model")):
        from asymptotics._data.as_given import as_given, classifier_model

        settings["model"], read = classifier_model(settings["model"]), as_given
    data = X if isinstance(X, Data) else read(X, y, label=label, classes=classes, **choices)
    chosen = [] if estimators is None else _given(estimators, on)
    given = {key: value for key, value in settings.items() if value is not None}
    usable = {key: value for key, value in inherited(chosen, given).items() if key not in _FROM_THE_DATA}
    problem, size = _settings(data, usable | given)
    entries = chosen or [entry for entry in CATALOGUE.values() if _is_usual(entry, problem)]
    waiting = [] if chosen or not data.labelled.any() else [entry for entry in entries if entry.is_corrected]
    ready = [entry for entry in entries if entry not in waiting]
    functions = _functions(ready, problem)
    bound, model, conventions = _averages(functions), problem.model, problem.conventions
    has_theory = model.estimates_log_odds and not model.knows_covariance
    needs_count = not (has_theory and model.pools) or model.fitter or not all(map(_rests_on_model, entries))
    found = assess(
        data,
        _compiled(bound, problem),
        model=model.name,
        fitter=model.fitter,
        equations=compiled_equations(model),
        prior=None if conventions.mixed else float(conventions.prior),
        divisor=conventions.divisor,
        population=conventions.population,
        rng=rng if isinstance(rng, int) and rng >= 0 else generator(rng)[0],  # A plain seed may never be needed.
        seconds=_SLOW_SECONDS if estimators is None else math.inf,
        to_validate=_SLOW_SECONDS if needs_count else 0,
    )
    if model.fits_unlabelled and found.distance is not None:
        share = sp.Rational(Fraction(min(max(found.share, 0.001), 0.999)).limit_denominator(1000))
        problem = replace(problem, conventions=replace(conventions, prior=share, fraction=share))
    labelled, theory = int(np.count_nonzero(data.labelled)), None
    if has_theory and found.distance is not None:
        mahalanobis = found.mahalanobis if labelled == size else None
        theory = Theory(problem, size, data.p, found.distance, found.posterior, mahalanobis)
    rows_of = partial(_rows, theory=theory, size=size, extra=len(data.x) - size, keep_all=bool(chosen))
    rows = rows_of(ready, functions, found)
    lead = headline(rows, bound, found, labelled=labelled > 0, mixture=model.fits_unlabelled)
    evidence = _evidence(found, theory, lead if lead.name in bound and bound[lead.name].on == "b632plus" else None)
    rows = _judged(sorted(rows, key=lambda row: row is not lead), evidence)

    def later() -> list[Estimated]:
        corrected = _functions(waiting, problem)
        more = found.further(_compiled(_averages(corrected), problem))
        return _judged(rows_of(waiting, corrected, more), evidence)

    order = list(dict.fromkeys([lead.name, *(entry.name for entry in entries)]))
    table = Rows(rows, order, later if waiting else tuple)
    if len(data.x) * data.p > _MOST_KEPT:
        table.completed()
    stated = {"n": size, "unlabelled": len(data.x) - labelled, "p": data.p}
    return Estimates(
        rows=table,
        lead=lead if lead.value is None else rows[0],
        rule=fitted_rule(found.rules, model, data),
        features=data.columns,
        distance=found.distance,
        notes=(*data.notes, *model.notes, *_notes(found, {row.name: row for row in rows})),
        _origin=Origin(problem, tuple(functions.values()), data.classes, stated),
        _validation=found.validation,
        _mahalanobis=found.mahalanobis,
        _theory=theory,
        _is_brief=not chosen,
    )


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
    if found.validation and found.validation.excess:
        yield (
            "The cross-validation is worse than a guess, as happens when holding rows out tips a rule that has learnt "
            "nothing towards the other class. The errors and the interval allow for that."
        )
    if found.slow:
        yield f"left out as slow at this size: {', '.join(found.slow)}; name them in estimators to have them"


def _settings(data: Data, given: Any) -> tuple[Classification, int]:
    """The problem, with the conventions as the data set them, and the number of rows that are fitted."""
    if fixed := [key for key in _FROM_THE_DATA if key in given]:
        raise InputError(f"{fixed[0]} describes how data are drawn, and estimate takes yours as they are; drop it.")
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
def _functions(entries: Sequence[Estimator], problem: Classification) -> dict[str, sp.Expr]:
    """Those that the model has, by name."""
    found = {}
    for entry in entries:
        try:
            function = function_of(entry, problem)
        except UnsupportedError:
            continue
        if constants := problem.constants((function,)):
            raise InputError(f"On data the constant {constants[0]} needs a number; write that in the formula.")
        if not any(map(problem.model.objection, averages_in([function]))):
            found[entry.name] = function
    return found


def _averages(functions: Mapping[str, sp.Expr]) -> dict[str, Average]:
    return {average.name: average for function in functions.values() for average in averages_in([function])}


def _compiled(averages: Mapping[str, Average], problem: Classification) -> list[definitions.Average]:
    return [compiled_average(at_its_shares(average, problem)) for average in averages.values()]


def _given(estimators: Any, on: str | None) -> list[Estimator]:
    chosen = resolve_all(estimators, on)
    require_distinct_names(chosen)
    if other := [entry.name for entry in chosen if entry.home != DEFAULT]:
        raise UnsupportedError(f"{other[0]} is no error-rate estimator; estimate takes only those.")
    if not chosen or any(ACTUAL in uncorrected(entry) for entry in chosen):
        raise InputError("Name at least one estimator, and not actual, which is what they estimate.")
    return chosen


def _rests_on_model(entry: Estimator) -> bool:
    return entry.is_corrected or not all(average.is_count for average in uncorrected(entry))


def _evidence(found: Assessment, theory: Theory | None, steadier: Estimated | None) -> Evidence:
    if found.doubt:
        return Evidence("the data may not hold two classes", None)
    if not found.validation:
        return Evidence("no cross-validation has a value to judge it by", theory)
    return Evidence(found.validation.actual(steadier.value if steadier else None), theory)


def _judged(rows: Sequence[Estimated], evidence: Evidence) -> list[Estimated]:
    return [row if row.value is None else replace(row, _evidence=evidence) for row in rows]


def _rows(
    entries: Sequence[Estimator],
    functions: Mapping[str, sp.Expr],
    found: Assessment,
    *,
    theory: Theory | None,
    size: int,
    extra: int,
    keep_all: bool,
) -> list[Estimated]:
    """An estimator that the model lacks has a row only if it was asked for."""
    kept = [entry for entry in entries if entry.name not in found.slow and (keep_all or entry.name in functions)]
    return [_row(entry, functions.get(entry.name), found, theory, size, extra) for entry in kept]


def _row(
    entry: Estimator, function: sp.Expr | None, found: Assessment, theory: Theory | None, size: int, extra: int
) -> Estimated:
    row = partial(Estimated, name=entry.name, rests_on_model=_rests_on_model(entry))
    if function is None:
        return row(reason="does not apply under this model")
    averages = averages_in([function])
    outcomes: dict[sp.Expr, Any] = {average.symbol: found.values[average.name] for average in averages}
    if reasons := [outcome for outcome in outcomes.values() if isinstance(outcome, str)]:
        return row(reason=reasons[0])
    value = outcomes[function] if function in outcomes else _real(function.xreplace(outcomes | {n: size}))
    if not math.isfinite(value):
        return row(reason="the formula has no finite real value on these data")
    # A corrected estimator is judged by the series of the one that it was made from, if there is one.
    plain = {a.symbol: a.plain.symbol for a in averages if a.plain and a.plain.formula != 0}
    judged = function.xreplace(plain)
    if extra:
        new = [average for average in averages_in([judged]) if not average.scheme.own_points]
        judged = judged.xreplace({a.symbol: replace(a, detail=sp.Integer(extra)).symbol for a in new})
    if entry.is_corrected and theory and not theory.has_series(judged):
        return row(reason="the correction's series is of no use at this n and D")
    if not 0 <= value <= 1:
        return row(reason=f"its value, {value:.3g}, is not a probability")
    # The mixture's series are for averages over all rows, and a bootstrap's takes seconds and needs a large sample.
    has_bias = not (entry.is_corrected or any(a.name in found.on_labelled or a.is_resampled for a in averages))
    limits = found.at_limit.get(entry.name, (0, 0))[0]
    return row(value=value, refits_at_limit=limits, _function=judged if has_bias else None)


def _real(number: Any) -> float:
    """NaN for a number that is not real."""
    value = complex(number)
    return math.nan if value.imag else value.real
