"""A likelihood fitted to a user's data, with the first-order bias of the maximum removed."""

import functools
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from asymptotics._bridge.rows import row_model
from asymptotics._data.columns import Array, require_distinct
from asymptotics._data.fitted import Fitted, Solution
from asymptotics._data.observations import Source, as_table, censoring, has_names, require_support, require_whole
from asymptotics._families.likelihood.density import Density, Fit
from asymptotics._families.likelihood.expectations.known import means
from asymptotics._families.likelihood.weights import in_order, one_row, require_moments, weights
from asymptotics._problem.arguments import choice
from numeric.blas import one_blas_thread
from numeric.errors import ConvergenceError, InputError
from numeric.likelihood.climb import Climb, maximum, undetermined
from numeric.likelihood.design import orthonormal
from numeric.likelihood.firth import adjusted_root
from numeric.likelihood.rows import Model, Rows
from numeric.precision import in_turn

METHODS = ("correction", "firth")
_AT_AN_END = 1e-8
_OWN_TIMES = "at each row's own time, which is taken to be independent of the response given the covariates"


@one_blas_thread()
def corrected(
    fit: Fit,
    sample: Any,
    *,
    design: Any,
    data: Any,
    intercept: bool,
    status: Any,
    method: Any,
    drop_incomplete: bool,
    known: Mapping[str, Any],
) -> Fitted:
    """Fit the likelihood to the data, and remove the first-order bias. The arguments are those of `MLE.estimate`."""
    density, method = fit.density, choice("method", method, METHODS)
    has_predictor = density.predictor is not None
    if has_predictor and design is None and not intercept:
        raise InputError(f"{density.predictor} is a linear predictor, so it needs its columns; give design=.")
    if not has_predictor and (intercept or (design is not None and not density.covariates.symbols)):
        raise InputError("This fit has no linear predictor; define one with predictor='eta', or drop the design.")
    if data is None and has_names(sample) and len(as_table(sample).names) > 1:
        data, sample = sample, density.variable.name
    source = Source.of(data, may_drop=True)
    if drop_incomplete:
        unasked = source.named_as([x for x in density.known if x not in dict(density.given)])
        source.drop_incomplete({"sample": sample, "design": design, "status": status}, unasked | dict(known))
    y = source.vector(sample, "sample")
    x, columns = source.design(design, intercept=intercept) if has_predictor or design is not None else (None, [])
    if not has_predictor and x is not None:
        known = _covariates_in(density, source.in_all_rows(x), columns) | dict(known)
    model, described, may_diverge = _prepared(fit)
    rows = _rows(fit, model, y, status, known, source)
    common = in_order(fit)[has_predictor:]
    require_distinct(names := [*columns * has_predictor, *(symbol.name for symbol in common)], "columns or parameters")
    back = np.eye(len(names))
    if has_predictor and x is not None:
        basis, back[: len(columns), : len(columns)] = orthonormal(x, columns)
        rows = replace(rows, basis=basis)
    with np.errstate(all="ignore"):
        climb = maximum(rows)
        lost = None if climb.is_maximum else _no_maximum(climb, rows, names, back @ climb.step, x)
        if may_diverge and not lost:
            _require_regular(fit, rows, climb.point)
        try:
            solution, notes = (_by_firth if method == "firth" else _by_correction)(rows, climb, lost)
        except ConvergenceError:
            if density.covariates.symbols:
                _require_determined(rows, climb, names)
            raise
        if may_diverge and method == "firth":
            _require_regular(fit, rows, solution.point)
    stated = dict(described)
    if rows.censored is not None:
        time = known.get(str(density.censored))
        when = f"above {time!s}" if np.isscalar(time) else stated["censored"]
        stated["censored"] = f"{np.count_nonzero(rows.censored)} rows, {when if rows.model.moments else _OWN_TIMES}"
    scalars = {x: float(v) for x, v in zip(density.known, rows.known, strict=True) if not v.ndim and np.isfinite(v)}
    return Fitted(
        method=method,
        n=len(y),
        conventions=stated | {x.name: f"{scalars[x]:g}" for x in scalars if x != density.censored},
        notes=(*source.notes, *notes),
        names=tuple(names),
        ranges=((-np.inf, np.inf),) * rows.width + rows.model.ranges[has_predictor:],
        known={x.name: value for x, value in scalars.items()},
        solution=solution.mapped(back),
    )


@functools.lru_cache(maxsize=32)
@in_turn()
def _prepared(fit: Fit) -> tuple[Model, Mapping[str, str], bool]:
    """The compiled model, what a table states of it, and whether a moment may diverge at an estimate."""
    stated = {key: x for key, x in fit.describe().items() if key not in ("method", "known", "covariates")}
    return row_model(fit), stated, weights(fit).may_diverge


def distinct_rows(data: Any, columns: Mapping[str, str]) -> dict[str, Array]:
    """A design to declare covariates by: the distinct, complete rows of the column that each name maps to."""
    (source := Source.of(data)).drop_incomplete(columns, {})
    x = [source.vector(column, name) for name, column in columns.items()]
    return dict(zip(columns, np.unique(x, axis=1), strict=True))


def _covariates_in(density: Density, x: Array, columns: list[str]) -> dict[str, Array]:
    """A design's columns, by name or else in the order in which the covariates were declared."""
    wanted = [symbol.name for symbol in density.covariates.symbols]
    if set(wanted) <= set(columns):
        return {name: x[:, columns.index(name)] for name in wanted}
    if columns != [f"x{j}" for j in range(len(wanted))]:
        raise InputError(f"The design needs a column for each of {', '.join(wanted)}, and has {', '.join(columns)}.")
    return dict(zip(wanted, x.T, strict=True))


def _rows(fit: Fit, model: Model, y: Array, status: Any, given: Mapping[str, Any], source: Source) -> Rows:
    """The data under the model, before any design."""
    density = fit.density
    ranges, fixed = density.range_of, dict(density.given)
    open_ = {x: ranges[x] for x in density.known if x not in fixed}
    in_table = source.named_as(open_)
    known = source.values(open_, in_table | dict(given)) | {x: np.array(float(value)) for x, value in fixed.items()}
    for symbol in (x for x in open_ if x not in known and x != density.censored):
        if symbol not in density.covariates.fixed or len(density.covariates.rows) != len(y):
            if density.log_density.has(symbol) or density.upper.has(symbol) or density.lower.has(symbol):
                raise InputError(f"A value is needed for {symbol}; give {symbol}=..., as a number or one for each row.")
            known[symbol] = np.array(np.nan)  # It is only in the law of a covariate, and the fit is given those.
        else:
            known[symbol] = np.array(density.covariates.column(symbol), dtype=float)
    censored = None
    if density.censored is not None:
        time = known.get(density.censored)
        censored = censoring(density, y, None if status is None else source.vector(status, "status"), time, source)
        if censored.all():
            raise InputError(
                "Every row is censored, so the likelihood has no maximum; a fit needs events that were seen."
            )
        if time is None:
            model, known[density.censored] = replace(model, moments=None), np.array(np.nan)
        else:
            y = np.where(censored, time, y)
    elif status is not None:
        raise InputError("This fit has no censoring; define it with censored='c' to use a status.")
    require_whole(density, known)
    require_support(density, y, known, source)
    rows = Rows(model=model, y=y, known=tuple(known[x] for x in density.known), censored=censored, basis=None)
    if not density.discrete:
        _require_density_at_ends(fit, rows, source)
    return rows


def _require_density_at_ends(fit: Fit, rows: Rows, source: Source) -> None:
    """Refuse an observation on an end of the support, unless the density is positive and finite there."""
    density, y = fit.density, rows.y
    if (ends := np.isin(y, [float(end) for end in (density.lower, density.upper) if end.is_number])).any():
        with in_turn():
            trial = means(one_row(fit).density).trials[0].point
        with np.errstate(all="ignore"):
            value = rows.model.seen.value(y, *rows.known, *(np.float64(trial[x]) for x in in_order(fit)))[0]
        source.refuse(
            ends & ~np.isfinite(value),
            lambda i, where: (
                f"{density.variable} is {y[i]:g} in {where}, outside the support, which is the open interval "
                f"({density.lower}, {density.upper}); correct or remove such rows."
            ),
        )


def _require_determined(rows: Rows, climb: Climb, names: list[str]) -> None:
    """Name a singular design that is written into the density. `orthonormal` has named that of a predictor."""
    if places := undetermined(rows, climb):
        raise InputError(
            f"The design is singular: these rows do not determine {' and '.join(names[j] for j in places)}; leave out "
            "a covariate that is constant or a combination of others, and centre one that is far from zero."
        ) from None


def _no_maximum(climb: Climb, rows: Rows, names: list[str], moves: Array, design: Any) -> str:
    """Why there is no MLE, from what the last step did to each parameter."""
    if rows.width:
        eta = rows.local(climb.point)[0]
        for end in rows.model.ranges[0]:
            if np.abs(eta - end).min() < _AT_AN_END * np.ptp(eta):
                return f"The likelihood rose until the predictor reached the end of its range, {end:g}, in some row"
        moves[: rows.width] *= np.linalg.norm(design, axis=0) / np.sqrt(len(design))
    ways = []
    ranges = ((-np.inf, np.inf),) * rows.width + rows.model.ranges[rows.basis is not None :]
    if not rows.width and any(x.ndim for x in rows.known) and (first := rows.slopes(climb.start)):
        sizes = np.sqrt(np.abs(first.information.diagonal()) / len(rows.y))  # They take out the covariates' units.
        moves = moves * np.where(np.isinf(ranges).all(axis=1) & (sizes > 0), sizes, 1)
    for name, move, (lower, upper) in zip(names, moves, ranges, strict=True):
        if abs(move) > 0.01 * np.abs(moves).max():
            is_upper = (move > 0) != (lower == -np.inf and upper < np.inf)
            ways.append(f"{name} tends to {upper if is_upper else lower:g}".replace("to inf", "to +inf"))
    if not ways:
        return "No maximum of the likelihood was found: it is level, so these data do not determine the parameters"
    is_separated = rows.width and np.abs(moves[rows.width :]).max(initial=0) <= 0.01 * np.abs(moves).max()
    ways = ways if len(ways) < 6 else [*ways[:4], f"{len(ways) - 4} more run off too"]
    if not climb.is_level:
        return f"The likelihood has no maximum that could be found: it kept rising as {' and '.join(ways)}"
    cause = ", which is separation" * bool(is_separated)
    return f"The likelihood has no maximum: it keeps rising as {' and '.join(ways)}{cause}"


def _require_regular(fit: Fit, rows: Rows, point: Array) -> None:
    """Refuse an estimate at which a moment of the bias diverges.

    Where the rows have censoring times of their own, the moments are judged at the last.
    """
    values = dict(zip((*fit.density.known, *in_order(fit)), (*rows.known, *rows.local(point)), strict=True))
    require_moments(fit, values | ({} if rows.model.moments else {fit.density.censored: rows.y.max()}))


def _by_correction(rows: Rows, climb: Climb, lost: str | None) -> tuple[Solution, list[str]]:
    if lost:
        raise ConvergenceError(f"{lost}; method='firth' may give finite estimates, or else simplify the model.")
    if (found := rows.bias(climb.point)) is None:
        raise ConvergenceError(
            "The information is singular or not finite at the maximum, so these data do not determine the parameters; "
            "add rows, or simplify the model."
        )
    again, notes = rows.bias(climb.point - found.bias), []
    if again is None:
        notes.append("The standard errors are taken at the MLE, since the model has none at the corrected values.")
    elif ((again.bias - found.bias) ** 2 > again.covariance.diagonal()).any():
        notes.append(
            "The bias changes by more than a standard error between the MLE and the corrected values, so one "
            "correction is doubtful here; method='firth' takes the bias at the estimate itself."
        )
    at, spread = (climb.point, found) if again is None else (climb.point - found.bias, again)
    return Solution(climb.point, climb.point, found.bias, found.covariance, at, spread.covariance), notes


def _by_firth(rows: Rows, climb: Climb, lost: str | None) -> tuple[Solution, list[str]]:
    root = next(filter(None, (adjusted_root(rows, start) for start in (climb.near, climb.start))), None)
    if root is None:
        if lost:
            raise ConvergenceError(f"{lost}. Nor was a root of the adjusted score found; simplify the model.")
        raise ConvergenceError("No root of the adjusted score was found in the ranges; use method='correction'.")
    point, found = root
    solution = Solution(None if lost else climb.point, point, 0 * point, found.covariance, point, found.covariance)
    return solution, [f"{lost}."] * bool(lost)
