"""Every estimator asked for, on one data set."""

import math
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from numeric.blas import one_blas_thread
from numeric.errors import InputError
from numeric.estimators import Average
from numeric.estimators.definitions import COUNT, POSTERIOR
from numeric.estimators.schemes import is_resampled
from numeric.fitters.rules import Score, failure
from numeric.observed.actual import Validation
from numeric.observed.averages import Averages
from numeric.observed.data import Data
from numeric.observed.distance import Mahalanobis
from numeric.observed.fit import Fit, InapplicableError
from numeric.observed.fits import fit_data
from numeric.observed.resampled import Resampled, resampled
from numeric.observed.values import is_count, over_either
from numeric.setting import Divisor, RuleEquations, Setting

# BLAS takes a matrix of so few numbers on one thread anyway, and telling it to would add a tenth to the time.
_SMALL = 2**12
_VALIDATIONS = (Average("left out", COUNT, "left_out"), Average("folded", COUNT, "kfold"))


@dataclass(frozen=True, kw_only=True)
class Assessment:
    """What `assess` finds.

    Attributes
    ----------
    values
        Each estimate by name, or the reason that there is none. Those in ``slow`` are left out.
    distance, share
        The fit's D, if it has a finite one, and its share of class 1, which is NaN where there is no fit.
    at_limit
        For an estimate that has such refits: how many were separable or singular, and how many there are in all.
    on_labelled
        The estimates that are taken over the labelled rows of a mixture.
    doubt
        Why data without labels may not hold two classes at all.
    rules
        The score of the fitted rule, where there is one.
    validation
        The count by leave-one-out or, failing that, by k-fold.
    mahalanobis, posterior
        What a model is judged by: the distance between the labelled classes, and the posterior estimate.
    further
        Gives the values of more averages over the fitted rows. It keeps the fit, but reads the features no more.
    """

    values: dict[str, float | str]
    distance: float | None
    share: float
    at_limit: dict[str, tuple[int, int]] = field(default_factory=dict)
    on_labelled: frozenset[str] = frozenset()
    slow: tuple[str, ...] = ()
    doubt: str | None = None
    notes: tuple[str, ...] = ()
    rules: Score | None = None
    validation: Validation | None = None
    mahalanobis: Mahalanobis | None = None
    posterior: float = math.nan
    further: Callable[[Sequence[Average]], "Assessment"]


def assess(
    data: Data,
    estimators: Sequence[Average],
    *,
    model: str,
    fitter: Callable[..., Any] | None = None,
    equations: RuleEquations | None = None,
    prior: float | None,
    divisor: Divisor,
    population: Literal[1, 2] | None,
    rng: np.random.Generator | int,
    seconds: float = math.inf,
    to_validate: float = 0.0,
) -> Assessment:
    """Fit the model's rule, or that of the ``fitter`` or the ``equations``, and compute the estimators.

    With no ``prior`` the sampling is mixed. The mixture is fitted on all rows, and any other rule on the labelled ones,
    which leaves the rest as its new points. The mixture's errors are counted on the labelled rows.

    An estimator whose refits would take more than about ``seconds`` is left out. The quickest cross-validation is
    kept however slow it is, so that there is always a count to quote. If none is asked for, one is run for the
    ``validation`` alone, provided that it takes less than ``to_validate`` seconds.
    """
    if prior is not None and not 0 < prior < 1:
        raise InputError(f"prior must lie strictly between 0 and 1, not {prior:g}.")
    # The setting says how the rule is trained. Its populations mean nothing.
    setting = Setting(
        p=data.p,
        delta=0.0,
        prior=prior or 0.5,
        sampling="mixed" if prior is None else "separate",
        divisor=divisor,
        population=population,
        model=model,
        fitter=fitter,
        equations=equations,
    )
    is_small = data.x.size <= _SMALL and not any(map(is_resampled, estimators))
    # Overflow inside a formula is often harmless, as in 1/(1 + exp(w)). The results are tested.
    with np.errstate(all="ignore"), nullcontext() if is_small else one_blas_thread():
        try:
            fit = fit_data(data, setting, rng)
        except InapplicableError as reason:
            return _without_fit(str(reason), estimators)
        found = _assessed(data, fit, estimators, rng, seconds, to_validate)
        posterior = over_either(POSTERIOR, fit.training, fit) if fit.distance else math.nan
        rules = fit.fitter.rules.single()
        return replace(found, rules=rules, mahalanobis=Mahalanobis.of(data, fit), posterior=posterior)


def _without_fit(reason: str, estimators: Sequence[Average]) -> Assessment:
    values: dict[str, float | str] = {e.name: reason for e in estimators}
    return Assessment(values=values, distance=None, share=math.nan, further=partial(_without_fit, reason))


@np.errstate(all="ignore")
def _assessed(
    data: Data,
    fit: Fit,
    estimators: Sequence[Average],
    rng: np.random.Generator | int = 0,
    seconds: float = math.inf,
    to_validate: float = 0.0,
) -> Assessment:
    whole = Averages(data, fit)
    labelled = Averages(data, fit.labelled) if fit.labelled else whole
    on_labelled = frozenset(e.name for e in estimators if fit.labelled and e.on != "new" and whole.needs_classes(e))
    graded = Averages(data, fit.graded) if fit.graded else whole
    source = {e.name: labelled if e.name in on_labelled else whole if is_count(e) else graded for e in estimators}
    slow = _slow(estimators, lambda e: source[e.name].seconds(e), seconds) if seconds < math.inf else []
    kept = [e for e in estimators if e not in slow]
    apart = [e for e in kept if is_resampled(e) and fit.graded and not is_count(e)]
    drawn = resampled([e for e in kept if is_resampled(e) and e not in apart], labelled.fit, rng)
    drawn.values.update(resampled(apart, graded.fit, rng).values)
    values = {e.name: drawn.values[e.name] if is_resampled(e) else source[e.name].outcome(e) for e in kept}
    limits = drawn.at_limit | whole.at_limit | labelled.at_limit
    return Assessment(
        values=values,
        distance=None if fit.distance == math.inf else fit.distance,
        share=fit.share,
        at_limit={e.name: (limits[e.name], source[e.name].refits(e)) for e in kept if limits.get(e.name)},
        on_labelled=on_labelled,
        slow=tuple(e.name for e in slow),
        doubt=fit.doubt,
        validation=_validation(labelled, drawn, rng, to_validate),
        notes=(*fit.notes, *drawn.notes),
        further=partial(_assessed, data, fit),
    )


def _validation(rows: Averages, drawn: Resampled, rng: np.random.Generator | int, seconds: float) -> Validation | None:
    """A cross-validated count of errors, from the held-out scores at hand, or from new ones if ``seconds`` allow."""
    fit, (left_out, folded) = rows.fit, _VALIDATIONS
    if not fit.has_classes:
        return None
    if seconds and not (rows.left_out or drawn.folded):
        if rows.seconds(left_out) <= seconds:
            rows.outcome(left_out)
        elif rows.seconds(folded) <= seconds:
            drawn = resampled([folded], fit, rng)
    for scored in rows.left_out.values():
        if not failure(scored.failures):
            return Validation.of(fit, scored, None)
    folds = max(drawn.folded, default=0)
    return Validation.of(fit, drawn.folded[folds], folds) if folds else None


def _slow(estimators: Sequence[Average], seconds: Callable[[Average], float], most: float) -> list[Average]:
    validations = [e for e in estimators if e.on in ("left_out", "kfold") and is_count(e)]
    quickest = min(validations, key=seconds, default=None)
    return [e for e in estimators if e is not quickest and seconds(e) > most]
