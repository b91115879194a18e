"""A study as one HTML page that needs no network and no script."""

import base64
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any, TypeVar

import jinja2

from asymptotics._expansion.expansion import Expansion
from asymptotics._studies.report_math import Formula, formula
from asymptotics._studies.report_trust import TOLERANCE, Case, Trust, ladders, trust, trusted_from, trusted_sizes
from asymptotics._studies.table import Row
from asymptotics._verbs import remainders
from asymptotics._verbs.remainders import Ladder

__all__ = ["report", "trusted_sizes"]

# Points drawn in all the sections together, and in all the comparisons; each of these still gets one.
_MOST_DRAWN = 18
_MOST_COMPARED = 6
_MOST_NOTES = 12

_Item = TypeVar("_Item")
_Key = TypeVar("_Key")


@dataclass(frozen=True, kw_only=True)
class _Line:
    """One order at one point, in the map of trust."""

    cells: list[tuple[Trust, str]]
    start: str
    slope: str


@dataclass(frozen=True, kw_only=True)
class _Section:
    """One quantity of one estimator under one model. ``figures`` and ``lines`` are by point."""

    name: str
    formulas: list[Formula]
    figures: dict[str, tuple[str, str]]
    sizes: list[int]
    lines: dict[str, dict[int, _Line]]
    notes: list[tuple[str, int]]
    conventions: list[str]


@dataclass(frozen=True, kw_only=True)
class _Comparison:
    """One quantity of one estimator under all models. ``starts`` is by point, then model and order."""

    name: str
    figures: dict[str, str]
    orders: dict[str, list[int]]
    starts: dict[str, dict[tuple[str, int], str]]


def report(title: str, rows: Sequence[Row], expansions: Sequence[Expansion]) -> str:
    """The page for a study's rows and the expansions behind their series. The same input gives the same text.

    The tables cover the whole grid. Figures are drawn for a limited number of points, spread evenly over it.
    """
    found = ladders(rows)
    parts = _grouped(rows, lambda row: (row.quantity, row.estimator, row.model))
    cases = _grouped(found, lambda case: (case.quantity, case.estimator, case.model))
    subjects = _grouped(found, lambda case: (case.quantity, case.estimator))
    formulas = _grouped(expansions, lambda expansion: next((key for key in parts if _expands(expansion, *key)), None))
    sections = [
        _section(own, {case: found[case] for case in cases[key]}, formulas.get(key, []), _MOST_DRAWN // len(parts))
        for key, own in parts.items()
    ]
    comparisons = [
        _comparison({case: found[case] for case in own}, _MOST_COMPARED // len(subjects)) for own in subjects.values()
    ]
    pages = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    return pages.from_string(files(__package__).joinpath("report.html").read_text(encoding="utf-8")).render(
        title=title,
        comparisons=comparisons,
        sections=sections,
        other_formulas=[formula(expansion) for expansion in formulas.get(None, [])],
        seeds=sorted({row.seed for row in rows}),
        replicates=[f"{count:,}" for count in sorted({row.replicates for row in rows if row.replicates})],
        versions=sorted({row.format_version for row in rows}),
        tolerance=f"{TOLERANCE:.0%}",
        most_left_out=f"{remainders.MOST_LEFT_OUT:.0%}",
        noise_errors=remainders.NOISE_ERRORS,
        fitted_sizes=remainders.FITTED_SIZES,
        most_notes=_MOST_NOTES,
    )


def _expands(expansion: Expansion, quantity: str, estimator: str, model: str) -> bool:
    return expansion.conventions.get("model") == model and expansion.title == f"{quantity}({estimator})"


def _section(rows: list[Row], found: Mapping[Case, Ladder], expansions: list[Expansion], most: int) -> _Section:
    from asymptotics._verbs import plots

    first, sizes = rows[0], sorted({row.n for row in rows})
    drawable = [case for case, ladder in found.items() if ladder.series or ladder.reference]
    notes = _grouped((row for row in rows if row.note), lambda row: f"{row.method}: {row.note}")
    return _Section(
        name=f"{_subject(first)}, {first.model} model",
        formulas=[formula(expansion) for expansion in expansions],
        figures={
            _point(case): (
                _image(plots.draw_values, found[case], first.quantity),
                _image(plots.draw_remainders, found[case]),
            )
            for case in _spread(drawable, most)
        },
        sizes=sizes,
        lines={
            _point(case): {k: _line(ladder, k, sizes) for k in ladder.orders}
            for case, ladder in found.items()
            if ladder.series
        },
        notes=sorted(((note, len(noted)) for note, noted in notes.items()), key=lambda entry: -entry[1]),
        conventions=list(dict.fromkeys(row.conventions for row in rows)),
    )


def _comparison(found: Mapping[Case, Ladder], most: int) -> _Comparison:
    from asymptotics._verbs import plots

    first, points = next(iter(found)), _grouped(found, _point)
    models = _grouped(found, lambda case: case.model)
    orders = {model: sorted({k for case in own for k in found[case].orders}) for model, own in models.items()}
    shared = [point for point, own in points.items() if sum(bool(found[case].reference) for case in own) > 1]
    return _Comparison(
        name=_subject(first),
        figures={
            point: _image(plots.draw_models, {case.model: found[case] for case in points[point]}, first.quantity)
            for point in _spread(shared, most)
        },
        orders={model: own for model, own in orders.items() if own},
        starts={
            point: {(case.model, k): _start(found[case], k) for case in own for k in found[case].orders}
            for point, own in points.items()
        },
    )


def _line(ladder: Ladder, order: int, sizes: list[int]) -> _Line:
    cells, references = [], ladder.reference
    for n in sizes:
        series, reference = ladder.series[order].get(n), references.get(n)
        verdict, shown = trust(series, reference), ""
        if series is not None and reference is not None:
            gap = abs(series / reference.value - 1) if reference.value else float("inf") if series else 0.0
            shown = {"partial": _per_cent(reference.left_out), "noisy": ""}.get(verdict, _per_cent(gap))
        cells.append((verdict, shown))
    slope = f"{ladder.slope(order) or 'no fit'} (−{-ladder.expected_slope(order)})"
    return _Line(cells=cells, start=_start(ladder, order), slope=slope)


def _start(ladder: Ladder, order: int) -> str:
    """The trusted size; else the last size at which the series is off; else that the grid cannot tell."""
    if size := trusted_from(ladder, order):
        return str(size)
    off = [n for n, found in ladder.reference.items() if trust(ladder.series[order].get(n), found) == "off"]
    return f"> {max(off)}" if off else "unknown"


def _per_cent(share: float) -> str:
    if 0 < share < 0.001:
        return "<0.1%"
    return ">999%" if share > 9.99 else f"{share:.0%}" if share >= 0.0995 else f"{share:.1%}"


def _subject(case: Case | Row) -> str:
    return f"{'MSE' if case.quantity == 'mse' else case.quantity.capitalize()} of {case.estimator}"


def _point(case: Case) -> str:
    return f"p = {case.p}, Δ = {case.delta:.12g}, π₁ = {case.prior:.12g}"


def _image(draw: Callable[..., None], *what: Any) -> str:
    from asymptotics._verbs import plots

    with plots.own_style():
        figure, axes = plots.panel()
        draw(axes, *what)
    return "data:image/svg+xml;base64," + base64.b64encode(plots.encoded(figure, "svg")).decode()


def _spread(items: list[_Item], most: int) -> list[_Item]:
    """At most that many of the items, but at least one, evenly spaced from the first to the last."""
    if len(items) <= most or most <= 1:
        return items[: max(most, 1)]
    return [items[round(i * (len(items) - 1) / (most - 1))] for i in range(most)]


def _grouped(items: Iterable[_Item], key: Callable[[_Item], _Key]) -> dict[_Key, list[_Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)
