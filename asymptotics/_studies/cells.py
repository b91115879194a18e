"""The pieces of work in a study. Each is plain data, and its rows depend on nothing else."""

import hashlib
import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from fractions import Fraction
from itertools import product
from typing import Any, Literal

from asymptotics._expansion.expansion import Expansion
from asymptotics._expansion.text import settings_text
from asymptotics._families.classification.catalogue import has_own_points
from asymptotics._studies.plan import StudyPlan
from asymptotics._studies.table import Row
from asymptotics._verbs import derive
from asymptotics._verbs.exact import exact
from asymptotics._verbs.request import request
from asymptotics._verbs.result import Result
from asymptotics._verbs.simulate import simulate
from numeric.blas import one_blas_thread
from numeric.errors import AsymptoticsError, SeriesRangeError

_PART_REPLICATES = 250_000
_MOST_PARTS = 32
_AGAINST_TARGET = ("bias", "mse")

Point = tuple[int, int, float]
"""n, p and delta."""


@dataclass(frozen=True, kw_only=True)
class Cell:
    """One method applied to one estimator, model and prior.

    A series is derived once and evaluated at all the ``points``. The other methods have one point to a cell, and a long
    simulation has one cell for each ``part``.
    """

    method: Literal["series", "quadrature", "simulation"]
    estimator: str
    model: str
    prior: str
    settings: dict[str, Any]
    quantities: tuple[str, ...]
    points: tuple[Point, ...]
    seed: int
    order: int = 0
    replicates: int = 0
    part: int = 0

    @property
    def key(self) -> str:
        return digest(asdict(self))

    @property
    def stream(self) -> int:
        """The seed of this cell, whatever else is in the plan."""
        return int(digest([self.seed, self.estimator, self.model, self.prior, self.points, self.part]), 16)


@dataclass(frozen=True)
class Outcome:
    rows: tuple[Row, ...]
    expansion: Expansion | None = None


def digest(data: Any) -> str:
    """128 bits that identify plain data."""
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:32]


def cells(plan: StudyPlan) -> Iterator[Cell]:
    points = tuple((n, p, delta) for p, delta in plan.points for n in plan.sizes)
    parts = min(math.ceil(plan.replicates / _PART_REPLICATES), _MOST_PARTS)
    for estimator, (model, settings), prior in product(plan.estimators, plan.models.items(), plan.priors):
        whole = Cell(
            method="simulation",
            estimator=estimator,
            model=model,
            prior=prior,
            settings=settings,
            quantities=plan.quantities,
            points=points,
            seed=plan.seed,
        )
        for quantity in plan.quantities:
            yield replace(whole, method="series", quantities=(quantity,), order=plan.order)
        for point in points:
            yield replace(whole, method="quadrature", points=(point,))
            for part in range(parts):
                yield replace(whole, points=(point,), part=part, replicates=(plan.replicates + part) // parts)


@one_blas_thread()
def compute(cell: Cell) -> Outcome:
    """The cell's rows. A refusal becomes a row with a note."""
    return {"series": _series, "quadrature": _quadrature, "simulation": _simulation}[cell.method](cell)


def _keywords(cell: Cell, quantity: str | None = None) -> dict[str, Any]:
    keywords = cell.settings | {"model": cell.model, "prior": cell.prior, "target": _target(cell, quantity)}
    if has_own_points(cell.estimator):
        keywords["on"] = None
    if cell.estimator == "actual":  # the settings are shared with the estimators that do take it
        keywords["additional"] = None
    return {name: value for name, value in keywords.items() if value is not None}


def _target(cell: Cell, quantity: str | None) -> str | None:
    return cell.settings.get("target", "actual") if quantity in _AGAINST_TARGET else None


def _blank_rows(cell: Cell, quantity: str) -> list[Row]:
    """A row with no value for each point."""
    keywords = _keywords(cell, quantity)
    try:
        stated = derive.QUANTITIES[quantity](request([cell.estimator], keywords)).describe()
    except AsymptoticsError:
        stated = dict(sorted(keywords.items()))
    return [
        Row(
            estimator=cell.estimator,
            quantity=quantity,
            model=cell.model,
            n=n,
            p=p,
            delta=delta,
            prior=float(Fraction(cell.prior)),
            method=cell.method,
            value=None,
            error=None,
            conventions=settings_text(stated),
            seed=cell.seed,
        )
        for n, p, delta in cell.points
    ]


def _filled(row: Row, result: Result) -> Row:
    return replace(row, value=float(result.value), error=float(result.error), left_out=float(result.left_out))


def _series(cell: Cell) -> Outcome:
    (quantity,) = cell.quantities
    rows = [replace(row, order=k) for row in _blank_rows(cell, quantity) for k in range(1, cell.order + 1)]
    try:
        what = derive.QUANTITIES[quantity](request([cell.estimator], _keywords(cell, quantity)))
        expansion = derive.expand(what, min(cell.order, what.max_order))
    except AsymptoticsError as error:
        return Outcome(tuple(replace(row, note=str(error)) for row in rows))
    return Outcome(tuple(_evaluated(row, expansion) for row in rows), expansion)


def _evaluated(row: Row, expansion: Expansion) -> Row:
    if (order := row.order or 0) > expansion.order:
        return replace(row, note=f"This series is derived through order {expansion.order} only.")
    series = expansion.truncate(order)
    known = {"p": row.p, "delta": row.delta, "ratio": Fraction(row.p, row.n)}
    values = {symbol.name: known[symbol.name] for symbol in series.parameters}
    try:
        try:
            found = series.evaluate(n=row.n, **values)
        except SeriesRangeError as error:
            value = math.fsum(c / row.n**k for k, c in enumerate(series.coefficients(**values)))
            return replace(row, value=value, note=str(error))
    except AsymptoticsError as error:
        return replace(row, note=str(error))
    return replace(row, value=float(found.value), error=float(found.error))


def _quadrature(cell: Cell) -> Outcome:
    return Outcome(tuple(_integrated(cell, row) for kind in cell.quantities for row in _blank_rows(cell, kind)))


def _integrated(cell: Cell, row: Row) -> Row:
    if row.quantity not in ("mean", "bias"):
        return replace(row, note="Quadrature gives means and biases only.")
    try:
        return _filled(row, exact(row.estimator, n=row.n, p=row.p, delta=row.delta, **_keywords(cell, row.quantity)))
    except AsymptoticsError as error:
        return replace(row, note=str(error))


def _simulation(cell: Cell) -> Outcome:
    ((n, p, delta),) = cell.points
    rows = [row for quantity in cell.quantities for row in _blank_rows(cell, quantity)]
    how: dict[str, Any] = {"replicates": cell.replicates, "rng": cell.stream, "workers": 1}
    try:
        run = simulate(cell.estimator, n=n, p=p, delta=delta, **how, **_keywords(cell))
    except AsymptoticsError as error:
        return Outcome(tuple(replace(row, note=str(error)) for row in rows))

    def read(row: Row) -> Row:
        against = {"target": target} if (target := _target(cell, row.quantity)) else {}
        try:
            return replace(_filled(row, getattr(run, row.quantity)(**against)), replicates=run.replicates)
        except AsymptoticsError as error:
            return replace(row, note=str(error))

    return Outcome(tuple(map(read, rows)))


def assemble(plan: StudyPlan, rows: Iterable[Row]) -> tuple[Row, ...]:
    """The table, in the plan's order, from the rows of `cells` in their order."""
    at: dict[tuple[Any, ...], dict[tuple[str, int | None], list[Row]]] = {}
    for row in rows:
        point = row.quantity, row.estimator, row.model, row.prior, row.p, row.delta, row.n
        at.setdefault(point, {}).setdefault((row.method, row.order), []).append(row)
    points = sorted(at, key=lambda point: plan.quantities.index(point[0]))
    return tuple(pooled(parts) for point in points for parts in at[point].values())


def pooled(parts: list[Row]) -> Row:
    """One row from the independent parts of a simulation.

    With w_i the share of the usable samples that part i holds, the value is Σ w_i v_i and its error √Σ (w_i e_i)².
    Each part's variance is about its own mean and corrected for that, so variances pool in the same way.
    """
    if len(parts) == 1 or any(row.value is None for row in parts):
        return next((row for row in parts if row.value is None), parts[0])
    drawn = sum(row.replicates or 0 for row in parts)
    lost = [round((row.replicates or 0) * (row.left_out or 0)) for row in parts]
    shares = [((row.replicates or 0) - k) / (drawn - sum(lost)) for row, k in zip(parts, lost, strict=True)]
    return replace(
        parts[0],
        value=math.fsum(w * (row.value or 0) for w, row in zip(shares, parts, strict=True)),
        error=math.hypot(*(w * (row.error or 0) for w, row in zip(shares, parts, strict=True))),
        left_out=sum(lost) / drawn,
        replicates=drawn,
    )
