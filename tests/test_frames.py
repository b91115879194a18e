"""Results as data frames and as tables in a notebook."""

import sys
from xml.etree import ElementTree

import narwhals as nw
import numpy as np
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


def cells(result):
    """The rows of the notebook's tables, each of which must be in the text too."""
    page = ElementTree.fromstring(result._repr_html_())
    rows = [["".join(cell.itertext()) for cell in row] for row in page.iter("tr")]
    assert {" ".join(" ".join(row).split()) for row in rows} <= {" ".join(x.split()) for x in repr(result).splitlines()}
    return rows


def records(result):
    """The frame's rows, which every library must agree on."""
    frames = [nw.from_native(result.to_frame(backend=backend)) for backend in BACKENDS]
    assert frames[0].shape == frames[1].shape
    assert frames[1].rows(named=True) == frames[2].rows(named=True)
    return frames[1].rows(named=True)


def test_a_simulation_and_a_ranking():
    mine = asy.formula("Phi(-w/D)", name="<b>$x$")
    point = {"n": 30, "p": 2, "delta": 2, "replicates": 200, "rng": 0}
    run, ranking = asy.simulate(["plugin", mine], **point), asy.rank([mine], **point)
    row = records(run)[1]
    assert (row["estimator"], row["bias"], row["mse_error"]) == ("<b>$x$", run.bias(mine).value, run.mse(mine).error)
    assert [(row["estimator"], row["mse"]) for row in records(ranking)] == [(row.name, row.mse) for row in ranking]
    assert cells(run)[2][0] == cells(ranking)[1][0] == "<b>$x$"


def test_checks_of_every_kind():
    how = {"method": "quadrature"}
    one = asy.check(asy.mean("plugin", order=1), **how)
    assert [(r["claimed"], r["recovered"]) for r in records(one)] == [(r.claimed, r.recovered) for r in one.rows]
    several = asy.Checks({"a": one, "b": one})
    assert [row["name"] for row in records(several)] == ["a", "a", "b", "b"]
    assert cells(several) == cells(one) * 2
    law = asy.check(asy.edgeworth(asy.of_means("mean(x)", {"x": "gamma(2, 1)"})), **how)
    assert [row["z"] for row in records(law)] == [z for z, rows in law.rows.items() for _ in rows]
    assert cells(law)[0][0] == "term in"


def test_a_fit_and_the_check_of_its_matrix_formula():
    poisson = asy.MLE(
        "y*eta - exp(eta) - loggamma(y + 1)", variable="y", support=(0, "oo"), discrete=True, predictor="eta"
    )
    fitted = poisson.estimate([2, 5, 3, 6], design=np.ones((4, 1)))
    (row,) = records(fitted)
    assert (row["mle"], row["value"], row["error"]) == pytest.approx(
        (np.log(4), np.log(4) + 1 / 32, fitted["x0"].error)
    )
    assert cells(fitted)[1][0] == "x0"
    checked = asy.check(asy.bias(poisson), design=[1, 1], beta=[np.log(4)], method="quadrature")
    assert [row["claimed"] for row in records(checked)] == pytest.approx([0, -1 / 16])
    assert cells(checked)[1][2] == "-0.0625"


def test_a_study_a_plan_and_the_list():
    grid = {"estimators": "plugin", "n": [20, 40], "p": 2, "delta": [2, 2.5]}
    study = asy.study({"replicates": 100, "order": 1, "grid": grid}, workers=1)
    assert records(study) == [row.to_dict() for row in study.rows]
    assert cells(study)[0][0] == "method"
    (row,) = records(asy.plan(p=10, delta=2, excess=0.01))
    assert (row["n"], row["n1"], row["n2"], row["delta"]) == (234, 117, 117, 2)
    listed = asy.estimators()
    exact = {(row["estimator"], row["model"]) for row in records(listed) if row["exact"]}
    assert exact == {(e.name, model) for e in listed for model, verbs in e.verbs.items() if "exact" in verbs}
    assert [row[0] for row in cells(listed)[1:]] == [entry.name for entry in listed]
