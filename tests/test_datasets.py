"""Arrays, lists and frames are read as meant, or refused by row or column."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from asymptotics import InputError
from asymptotics._data.datasets import dataset

X = np.random.default_rng(0).normal(size=(12, 2))
Y = ["b", "a"] * 6
COLUMNS = {"u": X[:, 0], "v": X[:, 1], "kind": Y}


def test_a_float_array_is_not_copied():
    assert dataset(X, Y).x is X
    assert np.shares_memory(dataset(X[:, 0], Y).x, X)


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame])
def test_frames(frame):
    table = frame(COLUMNS)
    for data in dataset(table, label="Kind"), dataset(table, table["kind"], features=["u", 1]):
        assert np.array_equal(data.x, X)
        assert (data.columns, data.classes, data.first.tolist()) == (("u", "v"), ("a", "b"), [False, True] * 6)
    assert np.array_equal(dataset(table["v"]).x, X[:, 1:])


@pytest.mark.parametrize(
    "y",
    [
        [10, 2, None],
        ["10", "2", " "],
        ["b", "a", float("nan")],
        ["b", "a", "NA"],
        np.array([1, 0, np.nan]),
        np.ma.array([1, 0, 1], mask=[0, 0, 1]),
        np.ma.array(["b", "a", "a"], mask=[0, 0, 1]),
        pd.Series([1, 0, None], dtype="Int64"),
        pd.Series([True, False, None], dtype="boolean"),
        pd.Series(["b", "a", None], dtype="string"),
        pd.Series(["b", "a", None], dtype="category"),
        pl.Series([True, False, None]),
        pl.Series(["b", "a", None], dtype=pl.Categorical),
    ],
)
def test_missing_labels(y):
    data = dataset(X[:3], y)
    assert (data.first.tolist(), data.labelled.tolist()) == ([False, True, False], [True, True, False])


@settings(derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["a", " A", "b", "B ", "c", ""]), max_size=9), st.sampled_from([list, np.array]))
def test_rows_keep_their_labels(more, container):
    y = ["a", "b", *more]
    data = dataset(X[: len(y)], container(y), classes=["b", "a"])
    kept = [i for i, label in enumerate(y) if label != "c"]
    assert np.array_equal(data.x, X[kept])
    assert data.first.tolist() == [y[i] in ("b", "B ") for i in kept]
    assert data.labelled.tolist() == [y[i] != "" for i in kept]
    assert any(f"Left out: {y.count('c')} of" in note for note in data.notes) == ("c" in y)


def test_spellings():
    data = dataset(X[:4], ["a", "A ", "a", "b"])
    assert data.classes == ("a", "b")
    assert "one class" in data.notes[0]
    assert dataset(X[:2], ["a", "A"]).classes == ("A", "a")
    assert dataset(X[:2], ["EU", "NA"], classes=["NA", "EU"]).first.tolist() == [False, True]


def test_listed_features_override_suspicion():
    assert dataset({"id": range(12), "u": X[:, 0]}, Y, features=["id", "u"]).columns == ("id", "u")


@pytest.mark.parametrize(
    ("x", "y", "keywords", "message"),
    [
        ([[1, 2], [3, None]], [0, 1], {}, "'x1' has no value in row 1"),
        ([[1, 2], [np.inf, 1]], [0, 1], {}, "'x0' has an infinite value in row 1"),
        (np.ma.array([1, 2], mask=[0, 1]), [0, 1], {}, "no value in row 1"),
        ([[1, 2], [3]], [0, 1], {}, "differ in length"),
        ([[1, 2], [3, "x"]], [0, 1], {}, "'x1' holds 'x' in row 1"),
        (X + 1j, Y, {}, "complex"),
        (COLUMNS, None, {}, "'kind'.*label="),
        (pd.DataFrame({"day": pd.date_range("2020", periods=12)}), Y, {}, "'day' holds dates.*features="),
        ({"PatientID": X[:, 0]}, Y, {}, "identifier.*features="),
        (np.column_stack([X, np.arange(12)[::-1]]), Y, {}, "'x2' counts the rows"),
        (X, [*Y[:-1], "c"], {}, "3 classes.*row 11.*classes="),
        (X, ["a"] * 12, {}, "Every labelled row"),
        (X, [None] * 12, {}, "Every label is missing"),
        (X, Y[1:], {}, "12 rows and y has 11"),
        (X, Y, {"classes": ["a", "z"]}, "label 'z'"),
        (X, Y, {"classes": ["a", "a"]}, "two different"),
        (COLUMNS, None, {"label": "sort"}, "no column 'sort'"),
        (COLUMNS, None, {"label": "kind", "features": ["u", "u"]}, "twice"),
        (pd.DataFrame(X, columns=["u", "u"]), Y, {}, "2 columns are called 'u'"),
        (pd.DataFrame(X), pd.Series(Y)[::-1], {}, "different indexes"),
        ("data.csv", None, {}, "X is a str"),
    ],
)
def test_refusals(x, y, keywords, message):
    with pytest.raises(InputError, match=message):
        dataset(x, y, **keywords)
