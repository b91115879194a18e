"""Results as data frames and as tables in a notebook."""

import sys
from xml.etree import ElementTree

import narwhals as nw
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import asymptotics as asy
from asymptotics._expansion.table import Display, Tabular

BACKENDS = ["pandas", "polars", "pyarrow"]


class Two(Tabular):
    def _records(self):
        return [{"name": "a", "value": 1 / 3, "error": None}, {"name": "b", "value": None, "error": None, "n": 4}]


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_frame_has_unrounded_numbers_and_missing_values(backend):
    native = Two().to_frame(backend=backend)
    frame = nw.from_native(native)
    assert type(native).__module__.startswith(backend)
    assert frame.columns == ["name", "value", "error", "n"]
    assert frame["value"][0] == 1 / 3
    assert frame["value"].is_null().to_list() == [False, True]
    assert all(frame.schema[name].is_numeric() for name in ("value", "error", "n"))


def test_the_default_display_is_the_records():
    assert repr(Two()) == "name  value     error  n\na     0.333333  -      -\nb     -         -      4"


def test_a_missing_or_unknown_library_is_named(monkeypatch):
    with pytest.raises(asy.InputError, match="backend must be"):
        Two().to_frame(backend="excel")
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(asy.UnsupportedError, match="pip install pandas"):
        Two().to_frame()


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.sampled_from(["<b>", "</td>", "&amp;", "$", "\\(", '"', "é", "x "]), min_size=1).map("".join))
def test_text_stays_text_in_a_notebook(text):
    page = ElementTree.fromstring(Display(above=[text], rows=[[text], [text]], below=[text]).html())
    assert ["".join(part.itertext()) for part in page.iter() if part.tag in ("pre", "th", "td")] == [text] * 4
    assert all(piece == "$" or "$" not in piece for piece in page.itertext())
    assert {"tex2jax_ignore", "mathjax_ignore"} <= set(page.get("class").split())
