"""The pieces of work in a study. Each can be pickled, and its rows depend on nothing else."""

import hashlib
import json
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

from asymptotics._expansion.expansion import Expansion
from asymptotics._expansion.text import settings_text
from asymptotics._problem.quantity import Quantity
from asymptotics._studies.arms import Arm
from asymptotics._studies.plan import StudyPlan
from asymptotics._studies.populations import columns
from asymptotics._studies.table import Row, column, grouped
from asymptotics._verbs.derive import QUANTITIES, expand
from asymptotics._verbs.exact import exact
from asymptotics._verbs.request import name_of, request
from asymptotics._verbs.result import Result
from asymptotics._verbs.simulate import simulated
from numeric.blas import one_blas_thread
from numeric.errors import AsymptoticsError, SeriesRangeError
from numeric.precision import in_turn

_PART_REPLICATES = 250_000
_MOST_PARTS = 32
_AGAINST_TARGET = ("bias", "mse")
_MEANS = ("mean", "bias")
_PAST_ORDER = "This series is derived through order {} only."

Point = dict[str, Any]
"""The values of n and then of the plan's parameters."""


@dataclass(frozen=True, kw_only=True)
class Cell:
    """One method applied to one arm.

    A series is derived once and evaluated at all the ``points``. The other methods have one point to a cell, and a long
    simulation has one cell for each ``part``.
    """

    method: Literal["series", "quadrature", "simulation"]
    arm: Arm
    quantities: tuple[str, ...]
    points: tuple[Point, ...]
    seed: int
    order: int = 0
    replicates: int = 0
    part: int = 0

    @property
    def key(self) -> str:
        """The name of its file. Folders on users' disks hold these, so what goes into it must never change."""
        own = {name: getattr(self, name) for name in ("method", "quantities", "seed", "order", "replicates", "part")}
        stated = {"estimator": self.arm.estimator.name, **self.arm.axes, "settings": self.arm.stated}
        return digest(own | stated | {"points": self._values})

    @property
    def stream(self) -> int:
        """The seed of this cell, whatever else is in the plan."""
        return int(digest([self.seed, self.arm.estimator.name, *self.arm.axes.values(), self._values, self.part]), 16)

    @property
    def _values(self) -> list[list[Any]]:
        return [list(point.values()) for point in self.points]


@dataclass(frozen=True)
class Outcome:
    """What a cell gives: its rows, and for a series the expansion behind them."""

    rows: tuple[Row, ...]
    expansion: Expansion | None = None


def digest(data: Any) -> str:
    """128 bits that identify plain data."""
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:32]


def cells(plan: StudyPlan) -> Iterator[Cell]:
    """Cut a plan into its pieces of work."""
    points = tuple({"n": n} | point for point in plan.points for n in plan.sizes)
    parts = min(math.ceil(plan.replicates / _PART_REPLICATES), _MOST_PARTS)
    for arm in plan.arms:
        whole = Cell(method="simulation", arm=arm, quantities=plan.quantities, points=points, seed=plan.seed)
        for quantity in plan.quantities:
            yield replace(whole, method="series", quantities=(quantity,), order=plan.order)
        for point in points:
            yield replace(whole, method="quadrature", points=(point,))
            for part in range(parts):
                yield replace(whole, points=(point,), part=part, replicates=(plan.replicates + part) // parts)


def formula_only(cell: Cell, saved: Iterable[Row]) -> Cell:
    """Return a cell that derives a finished series again, to the order of its saved rows, and evaluates nothing."""
    notes = {row.note for row in saved}
    reached = next((k for k in range(cell.order) if _PAST_ORDER.format(k) in notes), cell.order)
    return replace(cell, points=(), order=reached)


@one_blas_thread()
def compute(cell: Cell) -> Outcome:
    """The cell's rows. A refusal becomes a row with a note."""
    return {"series": _series, "quadrature": _quadrature, "simulation": _simulation}[cell.method](cell)


def _keywords(arm: Arm, *kinds: str) -> dict[str, Any]:
    """The settings, and the target if one of these quantities has it."""
    return arm.settings | ({"target": arm.target} if set(kinds) & set(_AGAINST_TARGET) else {})


def _needed(arm: Arm, point: Point) -> Point:
    """Return the values that this arm needs, without the constants of other estimators."""
    return {name: point[name] for name in ("n", *(symbol.name for symbol in arm.parameters))}


def _quantity(arm: Arm, kind: str) -> Quantity:
    return QUANTITIES[kind](request([arm.estimator], _keywords(arm, kind)))


@in_turn()
def _blank(cell: Cell, kind: str) -> list[Row]:
    """A row with no value for each point. It has a note if the quantity cannot even be stated."""
    arm, note = cell.arm, ""
    try:
        stated = _quantity(arm, kind).describe()
    except AsymptoticsError as error:
        stated, note = {key: name_of(value) for key, value in sorted(_keywords(arm, kind).items())}, str(error)
    shared = {"estimator": arm.estimator.name, "quantity": kind, "method": cell.method, "seed": cell.seed}
    shared |= {"note": note, "conventions": settings_text(stated)}
    words = {name: value for name, value in arm.axes.items() if name == "model"}
    numbers = {k: x for name, value in arm.axes.items() if name not in words for k, x in columns(name, value).items()}
    located = [{name if name == "n" else column(name): x for name, x in point.items()} for point in cell.points]
    return [Row.of(shared | words | point | numbers) for point in located]


def _filled(row: Row, find: Callable[..., Result], *given: Any, **keywords: Any) -> Row:
    """Call ``find``, and return the row with its result, or with its refusal as the note."""
    try:
        result = find(*given, **keywords)
    except AsymptoticsError as error:
        return replace(row, note=str(error))
    return replace(row, value=float(result.value), error=float(result.error), left_out=float(result.left_out), note="")


def _series(cell: Cell) -> Outcome:
    (kind,), arm = cell.quantities, cell.arm
    blanks = zip(_blank(cell, kind), cell.points, strict=True)
    rows = [(replace(row, order=k), _needed(arm, point)) for row, point in blanks for k in range(1, cell.order + 1)]
    try:
        with in_turn():
            quantity = _quantity(arm, kind)
            expansion = expand(quantity, min(cell.order, quantity.max_order))
    except AsymptoticsError as error:
        return Outcome(tuple(replace(row, note=str(error)) for row, _ in rows))
    return Outcome(tuple(_evaluated(row, point, expansion, quantity) for row, point in rows), expansion)


def _evaluated(row: Row, point: Point, expansion: Expansion, quantity: Quantity) -> Row:
    if (order := row.order or 0) > expansion.order:
        return replace(row, note=_PAST_ORDER.format(expansion.order))
    series = expansion.truncate(order)
    known = dict(point)
    for symbol, size in quantity.in_sizes.items():
        known[symbol.name] = size.subs({x: point[x.name] for x in size.free_symbols})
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
    arm, (point,) = cell.arm, cell.points
    return Outcome(
        tuple(
            _filled(row, exact, arm.estimator, **_needed(arm, point), **_keywords(arm, kind))
            if kind in _MEANS
            else replace(row, note="A study takes only means and biases by quadrature.")
            for kind in cell.quantities
            for row in _blank(cell, kind)
        )
    )


def _simulation(cell: Cell) -> Outcome:
    arm, (point,) = cell.arm, cell.points
    rows = [row for kind in cell.quantities for row in _blank(cell, kind)]
    keywords = _needed(arm, point) | _keywords(arm, *(row.quantity for row in rows if not row.note))
    n, means_only = keywords.pop("n"), set(cell.quantities) <= set(_MEANS)
    try:
        run = simulated(arm.estimator, keywords, n, cell.replicates, cell.stream, workers=1, means_only=means_only)
    except AsymptoticsError as error:
        return Outcome(tuple(replace(row, note=str(error)) for row in rows))
    rows = [row if row.note else _filled(row, getattr(run, row.quantity)) for row in rows]
    return Outcome(tuple(row if row.note else replace(row, replicates=run.replicates) for row in rows))


def assemble(plan: StudyPlan, rows: Iterable[Row]) -> tuple[Row, ...]:
    """The table, in the plan's order, from the rows of `cells` in their order."""
    by_quantity = sorted(rows, key=lambda row: plan.quantities.index(row.quantity))
    points = grouped(by_quantity, lambda row: (row.quantity, row.estimator, row.place, row.n)).values()
    return tuple(pooled(parts) for own in points for parts in grouped(own, lambda r: (r.method, r.order)).values())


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
