"""The figures of checks and studies. Matplotlib loads with this module, so import it only to draw."""

import io
import itertools
import math
import textwrap
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from asymptotics._verbs.remainders import MOST_LEFT_OUT, NOISE_ERRORS, Ladder
from numeric.results import Estimate

# Okabe and Ito's colours. Dashes and markers repeat what they say, for print in grey.
_COLOURS = ("#CC79A7", "#0072B2", "#D55E00", "#009E73", "#E69F00", "#56B4E9")
_DASHES = ("-.", "--", "-", ":")
_MARKERS = "vosD^P"
_GREY = "#666666"
_PANEL = (4.8, 4.3)
_KEY_LINES = 8  # A longer key makes its figure taller.
_STYLE_TURN = threading.RLock()


@contextmanager
def own_style() -> Iterator[None]:
    """Matplotlib's defaults in place of the user's, which may ask for a LaTeX or a font that is missing.

    The style belongs to the process, so threads take turns.
    """
    with _STYLE_TURN, matplotlib.style.context(["default", {"svg.hashsalt": "asymptotics", "svg.fonttype": "none"}]):
        yield


class Plot(Figure):
    """A figure that a notebook shows without pyplot."""

    def _repr_png_(self) -> bytes:
        return encoded(self, "png")


def encoded(figure: Figure, form: str) -> bytes:
    """The figure as "png", "pdf" or "svg": the same bytes on every run."""
    undated: dict[str, Any] = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}
    stream = io.BytesIO()
    with own_style():
        figure.savefig(stream, format=form, dpi=150, metadata=undated.get(form))
    return stream.getvalue()


def panel() -> tuple[Plot, Axes]:
    figure = Plot(figsize=_PANEL, layout="constrained")
    return figure, figure.add_subplot()


@own_style()
def pair(ladder: Ladder, quantity: str, heading: Iterable[str]) -> Plot:
    """Draw the values beside the remainders. Where there is quadrature, the remainders use it alone."""
    figure = Plot(figsize=(2 * _PANEL[0], _PANEL[1] + 0.6), layout="constrained")
    draw_values(figure.add_subplot(1, 2, 1), ladder, quantity)
    draw_remainders(figure.add_subplot(1, 2, 2), replace(ladder, simulation={}) if ladder.quadrature else ladder)
    lines = [line for text in heading for line in textwrap.wrap(_short(text, 240), 125)]
    figure.suptitle("\n".join(lines), parse_math=False, fontsize=9)
    return figure


def draw_values(axes: Axes, ladder: Ladder, quantity: str) -> None:
    """The quantity against n. A series that strays far from the reference runs off the panel."""
    window = _window(ladder)
    for k in ladder.orders:
        sizes, values = zip(*sorted(ladder.series[k].items()), strict=True)
        hidden = window and (max(values) < window[0] or min(values) > window[1])
        label = f"series, order {k}" + (" (off the panel)" if hidden else "")
        axes.plot(sizes, values, marker="_" if len(sizes) == 1 else "", markersize=24, label=label, **_style(k))
    _points(axes, ladder.quadrature, label="quadrature", color="black", marker="x", markersize=7)
    _points(axes, ladder.simulation, label="simulation ± 2 s.e.", color="black", marker="o", markersize=4)
    _key_left_out(axes, ladder.simulation.values() or ladder.quadrature.values())
    if window:
        axes.set_ylim(*window)
    _finish(axes, [*ladder.reference, *itertools.chain(*ladder.series.values())], quantity)


def draw_remainders(axes: Axes, ladder: Ladder) -> None:
    """|reference - series| on log-log axes, with the fitted lines. A remainder of zero is drawn at the noise level."""
    heights: list[float] = []
    noise: dict[int, float] = {}
    kinds = set()
    for k in ladder.orders:
        style, found = _style(k), ladder.remainders(k)
        for r in found:
            noise[r.n] = NOISE_ERRORS * r.error
            if height := abs(r.value) or noise[r.n]:
                marker = "o" if not r.is_clear else "^" if r.value > 0 else "v"
                face = style["color"] if r.is_clear else "none"
                axes.plot(r.n, height, marker=marker, color=style["color"], markerfacecolor=face, markersize=5.5)
                heights.append(height)
                kinds.add(marker)
        expected = f"−{-ladder.expected_slope(k)}"
        if slope := ladder.slope(k):
            line = [math.exp(slope.intercept + slope.value * math.log(n)) for n in slope.sizes]
            label = f"order {k}: slope {slope}, expected {expected}"
            axes.plot(slope.sizes, line, label=label, **style)
        elif found:
            axes.plot([], [], label=f"order {k}: too few clear points, expected {expected}", **style)
    if not heights:
        _say(axes, "Every remainder is zero." if noise else "No size has both a series and a reference.")
        return
    axes.set_yscale("log")
    bottom = min(heights) / 3
    axes.set_ylim(bottom, max(heights) * 3)
    if max(noise.values()) > bottom:
        sizes = sorted(noise)
        edges = [sizes[0] / 1.1, *(math.sqrt(a * b) for a, b in itertools.pairwise(sizes)), sizes[-1] * 1.1]
        levels = [max(noise[n], bottom) for n in sizes]
        label = f"noise: {NOISE_ERRORS} errors of the reference"
        axes.stairs(levels, edges, baseline=bottom, fill=True, color="#e4e4e4", zorder=0, label=label)
    keys = {"^": "reference above series", "v": "reference below series", "o": "unclear, not fitted"}
    for marker in (marker for marker in keys if marker in kinds):
        axes.plot([], [], marker, color=_GREY, markerfacecolor="none" if marker == "o" else _GREY, label=keys[marker])
    _finish(axes, noise, "|reference − series|")


def draw_rivals(axes: Axes, ladders: Mapping[str, Ladder], quantity: str) -> None:
    """Each model's or estimator's reference, and its highest series. Values of one sign get a log scale."""
    values = [found.value for ladder in ladders.values() for found in ladder.reference.values()]
    sign = -1 if values and max(values) < 0 else 1
    sizes: list[int] = []
    for place, (rival, ladder) in enumerate(ladders.items(), start=1):
        colour, name = _COLOURS[place % len(_COLOURS)], _short(rival, 30)
        marker = _MARKERS[(place + place // len(_COLOURS)) % len(_MARKERS)]
        _points(axes, ladder.reference, sign, label=f"{name}: reference", color=colour, marker=marker, markersize=4.5)
        sizes += ladder.reference
        for k in ladder.orders[-1:]:
            ns, series = zip(*sorted(ladder.series[k].items()), strict=True)
            style: dict[str, Any] = _style(place) | {"marker": "_" if len(ns) == 1 else "", "markersize": 24}
            axes.plot(ns, [sign * value for value in series], label=f"{name}: order {k}", **style)
            sizes += ns
    _key_left_out(axes, [found for ladder in ladders.values() for found in ladder.reference.values()])
    if values:
        low, high = min(sign * value for value in values), max(sign * value for value in values)
        if low > 0 and high > 10 * low:
            axes.set_yscale("log", nonpositive="mask")
            axes.set_ylim(low / 2, high * 2)
        elif margin := 0.3 * (high - low):
            axes.set_ylim(low - margin, high + margin)
    _finish(axes, sizes, quantity if sign > 0 else f"−{quantity}")


def _window(ladder: Ladder) -> tuple[float, float] | None:
    """The range that holds all the bars, and those values of the series that are of a like size."""
    found = [*ladder.quadrature.values(), *ladder.simulation.values()]
    ends = [estimate.value + side * estimate.error for estimate in found for side in (-2, 2)]
    if not ends:
        return None
    low, high = min(ends), max(ends)
    reach = max(high - low, abs(low), abs(high))
    ends += [
        value for k in ladder.orders for value in ladder.series[k].values() if low - reach <= value <= high + reach
    ]
    margin = max(0.06 * (max(ends) - min(ends)), 1e-9 * reach) or 1.0
    return min(ends) - margin, max(ends) + margin


def _style(k: int) -> dict[str, Any]:
    return {"color": _COLOURS[k % len(_COLOURS)], "linestyle": _DASHES[k % len(_DASHES)], "linewidth": 1.4}


def _short(line: str, width: int) -> str:
    line = " ".join("".join(c if c.isprintable() else " " for c in line).split())
    return line if len(line) <= width else textwrap.wrap(line, width - 1)[0] + "…"


def _points(axes: Axes, found: Mapping[int, Estimate], sign: int = 1, **style: Any) -> None:
    """Values with bars of two errors, ringed where many samples were left out."""
    if not found:
        return
    values, errors = [sign * e.value for e in found.values()], [2 * e.error for e in found.values()]
    axes.errorbar(list(found), values, errors, linestyle="", elinewidth=1, zorder=3, **style)
    if partial := {n: sign * e.value for n, e in found.items() if e.left_out > MOST_LEFT_OUT}:
        axes.plot(list(partial), list(partial.values()), "o", color=_GREY, markerfacecolor="none", markersize=11)


def _key_left_out(axes: Axes, found: Iterable[Estimate]) -> None:
    if any(estimate.left_out > MOST_LEFT_OUT for estimate in found):
        label = f"over {MOST_LEFT_OUT:.0%} of samples left out"
        axes.plot([], [], "o", color=_GREY, markerfacecolor="none", markersize=9, label=label)


def _say(axes: Axes, sentence: str) -> None:
    axes.set_axis_off()
    axes.text(0.5, 0.5, sentence, ha="center", color=_GREY, transform=axes.transAxes)


def _finish(axes: Axes, sizes: Iterable[int], quantity: str) -> None:
    """Label the axes, with ticks at as many of the sizes as have room, and put the key below them."""
    ordered = sorted(set(sizes))
    if not ordered:
        _say(axes, "There are no values to draw.")
        return
    ticks = ordered[:1]
    for n in ordered[1:]:
        if math.log(n / ticks[-1]) >= math.log(ordered[-1] / ordered[0]) * max(len(str(n)), 4) / 36:
            ticks.append(n)
    axes.set_xscale("log")
    axes.set_xlim(ordered[0] / 1.2, ordered[-1] * 1.2)
    axes.set_xticks(ticks, map(str, ticks))
    axes.xaxis.set_minor_locator(NullLocator())
    axes.set_xlabel("sample size n")
    axes.set_ylabel(_short(quantity, 36), parse_math=False)
    axes.tick_params(which="both", labelsize=8.5)
    axes.spines[["top", "right"]].set_visible(False)
    handles, labels = axes.get_legend_handles_labels()
    columns = 2 if max(map(len, labels), default=0) <= 30 else 1
    key = axes.legend(
        handles, labels, loc="upper center", bbox_to_anchor=(0.5, -0.19), ncols=columns, fontsize=8.5, frameon=False
    )
    if (extra := len(labels) / columns - _KEY_LINES) > 0:
        figure: Any = axes.figure
        figure.set_figheight(figure.get_figheight() + 0.18 * extra)
    for entry in key.get_texts():
        entry.set_parse_math(False)
