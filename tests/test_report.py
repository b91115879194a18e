"""The HTML report, and its judgement of where a series can be trusted."""

import base64
import math
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import asymptotics as asy
from asymptotics._expansion.expansion import Expansion
from asymptotics._studies.report import report
from asymptotics._studies.report_math import formula
from asymptotics._studies.report_trust import ladders, trusted_from
from asymptotics._studies.table import Row
from asymptotics._verbs import plots

BLANK = Row.of(
    {"estimator": "plugin", "quantity": "bias", "model": "normal", "n": 10, "p": 3, "delta": 2.0, "prior": 0.5}
    | {"method": "simulation", "conventions": "sampling=separate", "seed": 4711}
)


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text = [], ""
        self.feed(source)
        self.cells = [own["class"] for tag, own in self.tags if tag == "td" and "class" in own]
        self.pictures = [
            "".join(ElementTree.fromstring(base64.b64decode(own["src"].split(",")[1])).itertext())
            for tag, own in self.tags
            if tag == "img"
        ]

    def handle_starttag(self, tag, attrs):
        self.tags.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data


def at(n, series, value, error=0.0, left_out=0.0, **rest):
    row = replace(BLANK, n=n, **rest)
    return [
        replace(row, method="series", order=1, value=series),
        replace(row, value=value, error=error, left_out=left_out),
    ]


def start(rows):
    (ladder,) = ladders(rows).values()
    sizes = {order: trusted_from(ladder, order) for order in ladder.series}
    return sizes[1]


def test_each_kind_of_cell():
    rows = [
        *at(10, 1, 1, left_out=0.02),
        *at(20, 1.08, 1, 0.01),
        *at(30, 1.06, 1, 0.01),
        *at(40, 1, 1, 0.03),
        *at(50, 1, None),
        *at(60, 2, 1, 0.03),
    ]
    assert Page(report("", rows, [])).cells == ["partial", "off", "trusted", "noisy", "missing", "off"]
    assert start(rows) is None
    assert start(rows[:-2]) == 30


def test_a_lucky_crossing_or_noise_earns_no_trust():
    assert start([*at(10, 1, 1), *at(20, 2, 1), *at(40, 1, 1, 0.5), *at(80, 1, 1)]) == 80


def test_quadrature_outranks_simulation():
    rows = at(10, 1, 2)
    assert start(rows) is None
    assert start([*rows, replace(BLANK, method="quadrature", value=1.0, error=1e-12)]) == 10


def test_page_is_whole_self_contained_and_repeatable():
    rows = [row for m in ("normal", "logistic") for n in (10, 20, 40) for row in at(n, 1 / n, 1 / n + n**-2, model=m)]
    expansions = [asy.bias("plugin", order=1)]
    source = report("A study", rows, expansions)
    page = Page(source)
    assert source == report("A study", rows, expansions)
    assert all(own[key].startswith(("#", "data:")) for _, own in page.tags for key in ("src", "href") if key in own)
    assert "script" not in dict(page.tags)
    assert source.index('id="part-1"') < source.index("<mfrac>") < source.index('id="part-2"')
    assert "logistic: order 1" in page.pictures[0]
    assert "slope −2.00, expected −2" in page.pictures[2]
    assert "4711" in page.text
    assert "sampling=separate" in page.text


def test_users_text_stays_text():
    text = r'<u>$\x$ {{1}} &lt; "'
    own = {"estimator": text, "note": text, "conventions": text}
    symbol = sp.Symbol("<u>a&lt;b</u>")
    rows = [*at(10, 1, 1, model=text, **own), *at(10, 1, 1, **own)]
    page = Page(report(text, rows, [Expansion((symbol,), (symbol,))]))
    assert "u" not in dict(page.tags)
    assert f"Bias of {text}, {text} model" in page.text
    assert f"{text}: order 1" in page.pictures[0]
    assert "".join(ElementTree.fromstring(formula(Expansion((symbol,), (symbol,))).lines[1]).itertext()) == (
        "c0=<u>a&lt;b</u>"
    )


def test_no_latex_is_left_in_the_mathematics():
    found = formula(asy.bias("posterior", prior="3/10", order=1))
    shown = "".join(text for line in found.lines for text in ElementTree.fromstring(line).itertext())
    assert found.is_whole
    assert "Δ" in shown
    assert not set(shown) & set("\\&")


def test_a_long_formula_is_set_to_a_lower_order():
    x = sp.Symbol("x")
    found = formula(Expansion((x, sp.Add(*(x**k for k in range(900)))), (x,)))
    assert (found.is_whole, len(found.lines)) == (False, 2)
    assert "899" in found.text


def test_rows_with_only_a_note():
    page = Page(report("", [replace(BLANK, note="No such rule.")], []))
    assert "No such rule." in page.text
    assert page.pictures == []
    assert "no rows" in report("", [], [])


def test_large_grid_is_mapped_whole_but_drawn_in_part(monkeypatch):
    monkeypatch.setattr("asymptotics._studies.report._MOST_DRAWN", 2)
    page = Page(report("", [row for p in range(1, 301) for row in at(1000, 1, 1, p=p)], []))
    assert (len(page.cells), len(page.pictures)) == (300, 4)
    assert "2 of the 300 points" in page.text


@pytest.mark.filterwarnings("error::UserWarning")
def test_many_rivals_leave_room_for_their_figure():
    (ladder,) = ladders([*at(10, 1, 1), *at(20, 1, 1)]).values()
    figure, axes = plots.panel()
    plots.draw_rivals(axes, {f"{k}: an estimator with a long name": ladder for k in range(15)}, "bias")
    figure.draw_without_rendering()
    assert axes.get_position().height * figure.get_figheight() > 1.5


VALUES = st.sampled_from([None, 0.0, 1.0, -1.0, 1e-30, -1e30, 0.01, math.inf, math.nan])


@pytest.mark.filterwarnings("error::UserWarning")
@settings(max_examples=12, derandomize=True, deadline=None)
@given(st.lists(st.tuples(VALUES, VALUES, st.sampled_from([0.0, 0.1, math.inf])), min_size=1, max_size=4))
def test_odd_values_are_drawn_without_complaint(values):
    rows = [row for i, own in enumerate(values) for row in at(10 * 2**i, *own)]
    has_series = any(series is not None and math.isfinite(series) for series, _, _ in values)
    assert len(Page(report("", rows, [])).cells) == len(values) * has_series
