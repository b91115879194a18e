"""Each model's fit of a data set, or a refusal that names the rows or columns at fault."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from numeric.errors import InputError
from numeric.fitters import Fitter, fitter_of
from numeric.fitters.normal import NormalFitter
from numeric.fitters.quadratic import QuadraticFitter
from numeric.fitters.rules import failure
from numeric.observed.columns import checked_whitener, class_masks, is_doubtful, pooled_whitener, require_rows
from numeric.observed.data import Data
from numeric.observed.fit import Fit, InapplicableError
from numeric.setting import CLASSIFIER, Setting

_EXTREME = "The columns are too nearly dependent, or too extreme in size, for a fit; rescale them or use fewer."
_SEPARATED = (
    "The classes are separable{}, so the logistic coefficients are infinite. "
    "The rule is their limit under a vanishing ridge penalty, which has the widest margin."
)


def fit_data(data: Data, setting: Setting, rng: np.random.Generator | int = 0) -> Fit:
    """The mixture is fitted on all rows, and any other rule on the labelled ones. Without a rule it is inapplicable."""
    if setting.model == CLASSIFIER:
        from numeric.observed.classifier import classifier_fit

        return classifier_fit(data, setting, rng)
    return (_other if setting.fitter else _FITS.get(setting.model, _other))(data, setting)


def _normal(data: Data, setting: Setting) -> Fit:
    require_rows(data, each=2, total=setting.p + 2)
    fitter = NormalFitter(setting, **data.sample(), takes_limits=True)
    rules, point = fitter.rules, data.x[data.labelled.argmax()]
    singular = failure(rules.failures)
    if singular or is_doubtful(rules.whitener[0], point, np.abs(rules.residuals[0, 0]), fitter.n):
        pooled_whitener(data)
    if singular:
        raise InputError(_EXTREME)
    return Fit(fitter)


def _quadratic(data: Data, setting: Setting) -> Fit:
    require_rows(data, each=setting.p + 1, total=0)
    fitter = QuadraticFitter(setting, **data.sample(), takes_limits=True)
    rules, singular = fitter.rules, failure(fitter.rules.failures)
    for name, rows, mean, root in zip(data.classes, class_masks(data), rules.means[0], rules.roots[0], strict=True):
        if singular or is_doubtful(np.linalg.inv(root).T, mean, np.abs(root).max(1), 1):
            checked_whitener(data, [rows], f" within class {name!r}")
    if singular:
        raise InputError(_EXTREME)
    return Fit(fitter)


def _logistic(data: Data, setting: Setting) -> Fit:
    from numeric.fitters.logistic_steps import SeparableLogistic, SingleLogistic

    require_rows(data, each=2, total=setting.p + 2)
    try:
        whitener = pooled_whitener(data)
    except InputError:
        # Columns that are dependent within the classes, and not over all rows, separate the classes.
        checked_whitener(data, [data.labelled], " in the labelled rows" * (not data.labelled.all()))
    else:
        fitter = SingleLogistic(setting, **data.sample(), takes_limits=True, whitener=whitener)
        if not failure(fitter.rules.failures):
            return Fit(fitter, whitener=whitener)
    limit = _fitted(SeparableLogistic(setting, **data.sample(), takes_limits=True))
    on_plane = np.count_nonzero(np.isfinite(limit.training().scores))
    note = _SEPARATED.format(f" but for {on_plane} rows on the boundary" if on_plane else "")
    return Fit(limit, remarks=(note,) * math.isinf(limit.rules.distance))


def _mixture(data: Data, setting: Setting) -> Fit:
    from numeric.observed.mixture import mixture_fit

    return mixture_fit(data, setting)


def _other(data: Data, setting: Setting) -> Fit:
    """A linear rule that has no limit. A user's fitter sees the columns as they were given."""
    require_rows(data, each=2, total=setting.p + 2)
    whitener = pooled_whitener(data)
    return Fit(_fitted(fitter_of(setting)(setting, **data.sample())), whitener=whitener)


def _fitted(fitter: Fitter[Any]) -> Fitter[Any]:
    if cause := failure(fitter.rules.failures):
        raise InapplicableError(cause)
    return fitter


# The models that have limits or checks of their own. The imports inside their functions put off loading Numba.
_FITS: dict[str, Callable[[Data, Setting], Fit]] = {
    "normal": _normal,
    "quadratic": _quadratic,
    "logistic": _logistic,
    "mixture": _mixture,
}
