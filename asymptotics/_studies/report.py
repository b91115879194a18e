"""A study as one HTML page that needs no network and no script."""

import base64
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any, TypeVar

import jinja2

from asymptotics._expansion.expansion import Expansion
from asymptotics._families.classification.builtin import SPELLINGS
from asymptotics._studies.report_math import Formula, formula
from asymptotics._studies.report_trust import TOLERANCE, Case, Trust, ladders, trust, trusted_from
from asymptotics._studies.table import Row, grouped, place_text
from asymptotics._verbs import remainders
from asymptotics._verbs.remainders import Ladder

# Points drawn in all the sections together, and in all the comparisons; each of these still gets one.
_MOST_DRAWN = 18
_MOST_COMPARED = 6
_MOST_NOTES = 12

_Item = TypeVar("_Item")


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
    """One quantity, with the models or the estimators as ``rivals``. ``starts`` is by point, then rival and order."""

    name: str
    rivals: str
    figures: dict[str, str]
    orders: dict[str, list[int]]
    starts: dict[str, dict[tuple[str, int], str]]


def report(title: str, rows: Sequence[Row], expansions: Sequence[Expansion]) -> str:
    """The page for a study's rows and the expansions behind their series. The same input gives the same text.

    The tables cover the whole grid. Figures are drawn for a limited number of points, spread evenly over it.
    """
    found = ladders(rows)
    parts = grouped(rows, lambda row: Case.of(row)[:3])
    cases = grouped(found, lambda case: case[:3])
    formulas = grouped(expansions, lambda expansion: next((key for key in parts if _expands(expansion, *key)), None))
    sections = [
        _section(own, {case: found[case] for case in cases[key]}, formulas.get(key, []), _MOST_DRAWN // len(parts))
        for key, own in parts.items()
    ]
    several = [rivals for rivals in ("estimator", "model") if len({getattr(case, rivals) for case in found}) > 1]
    subjects = grouped(
        ((rivals, case) for rivals in several or ["model"] for case in found),
        lambda pair: (pair[0], _subject(pair[1], without=pair[0])),
    )
    comparisons = [
        _comparison(name, rivals, {case: found[case] for _, case in own}, _MOST_COMPARED // len(subjects))
        for (rivals, name), own in subjects.items()
    ]
    pages = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    return pages.from_string(files(__package__).joinpath("report.html").read_text(encoding="utf-8")).render(
        title=title,
        has_models=any(case.model for case in found),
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


def _expands(expansion: Expansion, quantity: str, estimator: str, model: str | None) -> bool:
    return (
        expansion.conventions.get("model") == SPELLINGS.get(model or "", model)
        and expansion.title == f"{quantity}({estimator})"
    )


def _section(rows: list[Row], found: Mapping[Case, Ladder], expansions: list[Expansion], most: int) -> _Section:
    from asymptotics._verbs import plots

    first, sizes = rows[0], sorted({row.n for row in rows})
    drawable = [case for case, ladder in found.items() if ladder.series or ladder.reference]
    notes = grouped((row for row in rows if row.note), lambda row: f"{row.method}: {row.note}")
    return _Section(
        name=_subject(Case.of(first)),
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


def _comparison(name: str, rivals: str, found: Mapping[Case, Ladder], most: int) -> _Comparison:
    from asymptotics._verbs import plots

    def rival(case: Case) -> str:
        return getattr(case, rivals) or case.estimator

    quantity, points = next(iter(found)).quantity, grouped(found, _point)
    orders = {key: sorted({k for c in own for k in found[c].orders}) for key, own in grouped(found, rival).items()}
    shared = [point for point, own in points.items() if sum(bool(found[case].reference) for case in own) > 1]
    return _Comparison(
        name=name,
        rivals=rivals,
        figures={
            point: _image(plots.draw_rivals, {rival(case): found[case] for case in points[point]}, quantity)
            for point in _spread(shared, most)
        },
        orders={key: own for key, own in orders.items() if own},
        starts={
            point: {(rival(case), k): _start(found[case], k) for case in own for k in found[case].orders}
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
    """Say from what n an order is trusted. Failing that, give the last n at which it is off, or "unknown"."""
    if size := trusted_from(ladder, order):
        return str(size)
    off = [n for n, found in ladder.reference.items() if trust(ladder.series[order].get(n), found) == "off"]
    return f"> {max(off)}" if off else "unknown"


def _per_cent(share: float) -> str:
    if 0 < share < 0.001:
        return "<0.1%"
    return ">999%" if share > 9.99 else f"{share:.0%}" if share >= 0.0995 else f"{share:.1%}"


def _subject(case: Case, without: str = "") -> str:
    """Return a heading such as "Bias of plugin, normal model". ``without`` leaves out the estimator or the model."""
    quantity = "MSE" if case.quantity == "mse" else case.quantity.capitalize()
    model = f", {case.model} model" if case.model and without != "model" else ""
    return quantity + f" of {case.estimator}" * (without != "estimator") + model


def _point(case: Case) -> str:
    return place_text(case.point, " = ") or "no parameters"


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
