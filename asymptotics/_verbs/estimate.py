"""A classifier's error rate, estimated on a user's own data."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any, Unpack

import numpy as np
import sympy as sp

from asymptotics._catalogue import CATALOGUE, resolve_all
from asymptotics._derive.recipes import Recipe, bind
from asymptotics._models.error_rates.conventions import Conventions
from asymptotics._models.error_rates.estimator import ACTUAL, Estimator
from asymptotics._models.error_rates.model import Model
from asymptotics._verbs import witness
from asymptotics._verbs.datasets import dataset
from asymptotics._verbs.derive import inherited_settings
from asymptotics._verbs.estimates import Estimated, Estimates, Origin, Theory
from asymptotics._verbs.headline import headline
from asymptotics._verbs.settings import Settings, resolve_settings
from numeric.blas import one_blas_thread
from numeric.errors import AsymptoticsError, InputError
from numeric.observed import Assessment, Data, assess

_SLOW_SECONDS = 5.0
_FROM_THE_DATA = (
    "fraction",
    "sampling",
    "labelled",
    "additional",
    "regime",
    "shift",
    "variances",
    "means",
    "covariances",
)


@one_blas_thread()
def estimate(
    X: Any,
    y: Any = None,
    *,
    estimators: Any = None,
    label: str | None = None,
    features: Sequence[str] | None = None,
    classes: Sequence[Any] | None = None,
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
        Names or formulas. The default is every named one that applies, but for those that would be slow.
    label, features, classes
        The label's column in a frame, the columns to use, and the two classes to keep, class 1 first.
    rng
        The seed of the splits, the resamples and the mixture's starts.
    **settings
        ``model`` (normal; mixture where no row has a label), ``divisor``, ``population``, ``test``, ``folds``,
        ``resamples``, and ``prior``, that of class 1, which is otherwise its share of the labels.
    """
    data = X if isinstance(X, Data) else dataset(X, y, label=label, features=features, classes=classes)
    chosen = [] if estimators is None else _given(estimators, on)
    inherited, given = inherited_settings(chosen, settings)
    usable = {key: value for key, value in inherited.items() if key not in _FROM_THE_DATA}
    model, conventions, size = _settings(data, usable | given)
    chosen = chosen or _applicable(model)
    bound = {entry.name: bind(entry, model, conventions) for entry in chosen if _computable(entry, model)}
    p = data.x.shape[1]
    found = assess(
        data,
        [witness.average(estimator) for estimator in bound.values()],
        model=model.name,
        fitter=model.fitter,
        prior=None if conventions.mixed else float(conventions.prior),
        divisor=conventions.divisor,
        population=conventions.population,
        rng=witness.generator(rng)[0],
        seconds=_SLOW_SECONDS if estimators is None else math.inf,
    )
    if model.name == "mixture" and found.distance is not None:
        share = sp.Rational(Fraction(min(max(found.share, 0.001), 0.999)).limit_denominator(1000))
        conventions = replace(conventions, prior=share, fraction=share)
    theory = None if found.distance is None else Theory(model, conventions, size, p, found.distance)
    extra = len(data.x) - size
    rows = [_row(e, bound.get(e.name), found, theory, extra) for e in chosen if e.name not in found.slow]
    lead = headline(rows, bound, found, labelled=bool(data.labelled.any()), mixture=model.name == "mixture")
    stated = {"n": size, "unlabelled": len(data.x) - int(np.count_nonzero(data.labelled)), "p": p}
    origin = Origin(model, conventions, tuple(bound.values()), data.classes, stated)
    ordered = {row.name: row for row in sorted(rows, key=lambda row: row is not lead)}
    notes = (*data.notes, *_notes(found, ordered))
    return Estimates(rows=ordered, lead=lead, distance=found.distance, _origin=origin, notes=notes)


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


def _settings(data: Data, given: Any) -> tuple[Model, Conventions, int]:
    """The model, the conventions as the data set them, and the number of rows that are fitted."""
    if fixed := [key for key in _FROM_THE_DATA if key in given]:
        raise InputError(f"{fixed[0]} is read from the data; drop it.")
    labelled, first, rows = int(np.count_nonzero(data.labelled)), int(np.count_nonzero(data.first)), len(data.x)
    given.setdefault("model", "normal" if labelled else "mixture")
    if given["model"] == "mixture":
        if "prior" in given:
            raise InputError("The mixture model estimates the priors; drop prior.")
        seen = sp.Rational(Fraction(labelled, rows).limit_denominator(1000))
        return *resolve_settings(given | {"labelled": seen}), rows
    if min(first, labelled - first) < 2:
        counts = f"{data.classes[0]} has {first} and {data.classes[1]} has {labelled - first}"
        raise InputError(f"Each class needs two labelled rows, but {counts}; label more, or use the mixture model.")
    share = sp.Rational(first, labelled)
    given |= {"sampling": "separate", "fraction": share} if "prior" in given else {"sampling": "mixed", "prior": share}
    model, conventions = resolve_settings(given)
    if not conventions.prior.is_Rational:
        raise InputError(f"prior must be a number between 0 and 1, not {conventions.prior}.")
    return model, conventions, labelled


def _computable(entry: Estimator | Recipe, model: Model) -> bool:
    return entry.applies(model) if isinstance(entry, Recipe) else model.computes(entry)


def _applicable(model: Model) -> list[Estimator | Recipe]:
    return [entry for entry in CATALOGUE.values() if entry is not ACTUAL and _computable(entry, model)]


def _given(estimators: Any, on: str | None) -> list[Estimator | Recipe]:
    chosen = resolve_all(estimators, on)
    if not chosen or ACTUAL in chosen:
        raise InputError("Name at least one estimator, and not actual, which is what they estimate.")
    return chosen


def _row(
    entry: Estimator | Recipe, estimator: Estimator | None, found: Assessment, theory: Theory | None, extra: int
) -> Estimated:
    plain = entry.plain if isinstance(entry, Recipe) else entry
    row = Estimated(name=entry.name, rests_on_model=plain is not entry or not plain.is_count)
    if estimator is None:
        return replace(row, reason="does not apply under this model")
    outcome = found.values[entry.name]
    if isinstance(outcome, str):
        return replace(row, reason=outcome)
    if estimator.on == "new" and extra:
        estimator = replace(estimator, detail=sp.Integer(extra))
    corrected = isinstance(entry, Recipe) and entry.base is not None
    if isinstance(entry, Recipe) and theory:
        try:
            theory.bias(plain if corrected else estimator)
        except AsymptoticsError:
            return replace(row, reason="the correction's series is of no use at this n and D")
    if not 0 <= outcome.value <= 1:
        return replace(row, reason=f"its value, {outcome.value:.3g}, is not a probability")
    return replace(
        row,
        value=outcome.value,
        _sampling_error=outcome.error,
        _estimator=plain if corrected else estimator,
        refits_at_limit=found.at_limit.get(entry.name, (0, 0))[0],
        # The mixture's series are for averages over all rows.
        _theory=None if entry.name in found.on_labelled else theory,
        _is_corrected=corrected,
    )
