"""Arrays, lists and frames are read as meant, or refused by row or column."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from numpy.linalg import matrix_rank

import asymptotics as asy
from asymptotics import InputError
from asymptotics._data.datasets import dataset

X = np.random.default_rng(0).normal(size=(12, 2))
Y = ["b", "a"] * 6
COLUMNS = {"u": X[:, 0], "v": X[:, 1], "kind": Y}


def test_a_float_array_is_not_copied():
    assert dataset(X, Y).x is X
    assert np.shares_memory(dataset(X[:, 0], Y).x, X)


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame, pa.table])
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
        (pd.DataFrame({"day": pd.date_range("2020", periods=12)}), Y, {}, "'day' holds dates.*exclude="),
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
        (pl.LazyFrame(COLUMNS), Y, {}, "lazy frame"),
        (X, [0, 1, -1] * 4, {}, "If -1 marks a row without a label, as in scikit-learn, make those labels missing"),
        (X, np.array([0, 1, -1.0] * 4), {}, "scikit-learn.*classes="),
        (COLUMNS, None, {"label": "kind", "exclude": ["a", "u", "b"]}, "no columns 'a', 'b'; for exclude= choose"),
        (COLUMNS, None, {"label": "kind", "exclude": "u=1"}, "no column 'u=1'"),
        (COLUMNS, None, {"label": "kind", "exclude": ["u", "v"]}, "no feature column"),
        (pd.DataFrame(COLUMNS), pd.Series(Y, name="kind"), {}, "'kind' has the name of y"),
        ({"name": list("abcdefghijkl")}, Y, {}, r"12 different values in 12 rows.*exclude=\['name'\]"),
        ({"n": ["1", "2", "O"] * 4}, Y, {}, "'n' holds 'O' in row 2.*make it categorical"),
        ({"n": ["1", "2"] * 6}, Y, {}, "numbers stored as text"),
        ({"n": ["1,5", "2,5"] * 6}, Y, {}, "holds '1,5'"),
        ({"n": [f"{k} kg" for k in range(11)] * 4}, Y[:4] * 11, {}, "holds '0 kg'"),
        ({"index": X[:, 0], "u": X[:, 1]}, Y, {}, "'index' is named like an index"),
        ({"c": ["p", "q"] * 6, "c=q": X[:, 0]}, Y, {}, "both called 'c=q'"),
        ({"u": [1, None], "v": [None, 1]}, [0, 1], {"drop_incomplete": True}, "No row is complete"),
        ({"u": [1, np.inf, None]}, [0, 1, 1], {"drop_incomplete": True}, "infinite value in row 1"),
    ],
)
def test_refusals(x, y, keywords, message):
    with pytest.raises(InputError, match=message):
        dataset(x, y, **keywords)


def test_labels_that_are_equal_only_as_numbers_stay_apart():
    y = ["1.1", "1.10", "2.1"] * 4
    with pytest.raises(InputError, match=r"3 classes, '1.1', '1.10', '2.1'"):
        dataset(X, y)
    for pair in ("1.10", "1.1"), ("1.10", "2.1"):
        assert np.array_equal(dataset(X, y, classes=pair).x, X[np.isin(y, pair)])
    assert dataset(X, ["1", "1.0", "2"] * 4).first.tolist() == [True, True, False] * 4
    assert len(dataset(X, ["1", "1.0", "2"] * 4, classes=["1.0", "1"]).x) == 8
    assert dataset(X, ["01", "02", "03"] * 4, classes=[3, 1]).classes == ("03", "01")


def test_minus_one_is_a_class_among_two_and_gets_advice_among_three():
    assert dataset(X, [-1, 1] * 6).classes == ("-1", "1")
    assert "scikit-learn" in dataset(X, [0, 1, -1] * 4, classes=[0, 1]).notes[1]


STAGE = [3, 1, 2, 2] * 3


@pytest.mark.parametrize(
    ("frame", "levels"),
    [
        (pd.DataFrame({"stage": pd.Categorical(STAGE)}), [2, 3]),
        ({"stage": pd.Categorical(STAGE, categories=[9, 3, 2, 1])}, [2, 1]),
        (pd.Series(pd.Categorical(STAGE, categories=[2, 3, 1], ordered=True), name="stage"), [3, 1]),
        (pl.DataFrame({"stage": pl.Series(map(str, STAGE), dtype=pl.Categorical)}), [2, 3]),
        (pl.DataFrame({"stage": pl.Series(map(str, STAGE), dtype=pl.Enum(["3", "2", "1"]))}), [2, 1]),
        (pa.table({"stage": pa.array(STAGE).dictionary_encode()}), [2, 3]),
    ],
)
def test_a_categorical_of_whole_numbers_is_a_factor(frame, levels):
    data = dataset(frame, Y)
    assert data.columns == tuple(f"stage={level}" for level in levels)
    assert np.array_equal(data.x, np.equal.outer(STAGE, levels))
    assert "Factors are coded" in data.notes[0]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 10**6), st.integers(20, 40))
def test_coded_factors_span_what_all_their_levels_do_and_no_more(seed, n):
    rng = np.random.default_rng(seed)
    fine, y = rng.integers(6, size=n), np.r_[0, 1, 0, 1, rng.integers(3, size=n - 4)]
    frame = pd.DataFrame({"fine": np.array(list("pqrstu"))[fine], "coarse": np.where(fine < 2, "low", "high")})
    frame = frame.assign(u=rng.normal(size=n), is_p=fine == 0).mask(rng.random((n, 4)) < 0.03)
    used = frame[y < 2].dropna().astype({"is_p": float})
    assume(len(used) > 12)
    data = dataset(frame, y, classes=[0, 1], drop_incomplete=True)
    assert data.first.tolist() == (y[used.index] == 0).tolist()
    ours, every = np.c_[np.ones(len(used)), data.x], pd.get_dummies(used).to_numpy(float)
    assert ours.shape[1] == matrix_rank(ours) == matrix_rank(every) == matrix_rank(np.c_[ours, every])


def test_what_is_left_out_is_counted():
    frame = pd.DataFrame(COLUMNS).assign(ID=[5, 5, 8] * 4, case=range(1, 13), site="Oslo", text=list("abcdefghijkl"))
    frame.loc[[2, 3], "u"] = frame.loc[3, "v"] = np.nan
    with pytest.raises(InputError, match=r"'u' has no value in row 2.* 1 more.*'v'.*drop_incomplete=True.* 2 of 12"):
        dataset(frame, label="kind", exclude="text")
    data = dataset(frame, label="kind", exclude="text", drop_incomplete=True)
    assert np.array_equal(data.x, np.delete(X, [2, 3], axis=0))
    assert data.notes == (
        "Left out as incomplete: 2 of 12 rows, which lack 'u' in 2, 'v' in 1.",
        "Left out as asked: 1 of 7 columns, 'text'.",
        "Passed over as row names or an index: 'ID'.",
        "Passed over as row names or an index: 'case'.",
        "Left out as constant in the rows used: 'site'.",
    )


def test_a_refusal_names_every_column_and_its_remedy_works():
    faulty = {f"name{k}": list("abcdefghijkl") for k in range(10)} | {"patient_id": X[:, 0], "n": [1, 2, "x"] * 4}
    with pytest.raises(InputError) as refusal:
        dataset(COLUMNS | faulty, label="kind", exclude="v")
    assert str(refusal.value).endswith(f"pass exclude={['v', *faulty]}.")
    assert dataset(COLUMNS | faulty, label="kind", exclude=["v", *faulty]).columns == ("u",)


def test_every_dependent_column_is_named():
    frame = {"u": X[:, 0], "twice": 2 * X[:, 0], "v": X[:, 1], "sum": X.sum(1)}
    with pytest.raises(InputError, match=r"'twice' is a .* column 'u', and the column 'sum' .* 'u' and 'v'.*exclude="):
        asy.estimate(frame, Y, estimators="apparent")
    frame = {"u": X[:, 0], "ward": list("pqrs") * 3}
    with pytest.raises(InputError, match=r"'ward=s' is a linear function of the column 'ward=q'.*whole of 'ward'"):
        asy.estimate(frame, Y, estimators="apparent")
    assert asy.estimate(frame, Y, estimators="apparent", exclude="ward=s").rule.features == ("u", "ward=q", "ward=r")


def test_the_fitted_rule_codes_new_rows_as_it_did_the_old():
    frame = {"u": X[:, 0], "colour": ["red", "blue", "green"] * 4, "stage": pd.Categorical([1] * 6 + [2] * 6)}
    rule = asy.estimate(frame, Y, estimators="apparent").rule
    weights = rule.coefficients
    new = {"stage": [2, 1], "colour": ["Red", "red"], "u": [0.0, 1.0]}
    expected = rule.intercept + weights["colour=red"] + np.array([weights["stage=2"], weights["u"]])
    assert rule.score(new) == pytest.approx(expected)
    with pytest.raises(InputError, match="'colour' holds 'pink'; the levels that were fitted are 'blue'"):
        rule.predict(new | {"colour": ["red", "pink"]})
    with pytest.raises(InputError, match="'colour' has no value in row 1"):
        rule.predict(new | {"colour": ["red", None]})
