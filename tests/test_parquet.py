"""A Parquet file gives the columns that pandas reads from it."""

import io
import json
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner

import asymptotics as asy
from asymptotics._cli.files import opened
from asymptotics._cli.main import cli
from asymptotics._data.datasets import dataset

RNG = np.random.default_rng(0)
FRAME = pd.DataFrame({"a": RNG.normal(size=40), "b": RNG.normal(size=40), "y": np.repeat(["u", "v"], 20)})
SERIAL = pd.Index(np.sort(RNG.choice(1000, 40, replace=False)), name="specimen")
FRAMES = {
    "names that differ in case": FRAME.rename(columns={"a": "d", "b": "D"}).assign(D_1=FRAME.a**2),
    "a label that differs from a feature in case": FRAME.rename(columns={"a": "Y"}),
    "a named index": FRAME.set_axis(SERIAL),
    "an unnamed index": FRAME.set_axis(SERIAL.rename(None)),
    "a named range": FRAME.rename_axis("case"),
    "an index of dates": FRAME.set_axis(pd.date_range("2020", periods=40, tz="UTC")),
    "an index of two levels": FRAME.set_axis(pd.MultiIndex.from_arrays([SERIAL, FRAME.y.rename(None)])),
    "an index named like a column": FRAME.set_axis(SERIAL.rename("a")),
    "an index named like a column but for case": FRAME.set_axis(SERIAL.rename("A")),
    "odd names": FRAME.rename(columns={"a": 'x "1".z', "b": "é #1"}),
    "other types": FRAME.assign(a=FRAME.a.astype("float16"), b=FRAME.b > 0, c=[Decimal(k**2) / 4 for k in range(40)]),
    "categories and gaps": FRAME.assign(y=FRAME.y.astype("category").mask(FRAME.a > 1), b=SERIAL.astype("Int64")),
}


def read(content, **keywords):
    with opened(io.BytesIO(content), label="y") as table:
        return dataset(table, label="y", **keywords)


@pytest.mark.parametrize("form", FRAMES)
def test_the_columns_are_those_of_pandas(form):
    content = FRAMES[form].to_parquet()
    found, expected = read(content), dataset(pd.read_parquet(io.BytesIO(content)), label="y")
    assert (found.columns, found.classes) == (expected.columns, expected.classes)
    for name in ("x", "first", "labelled"):
        assert np.array_equal(getattr(found, name), getattr(expected, name))


@pytest.mark.parametrize("writer", ["pandas", "polars", "text"])
def test_a_name_chooses_the_column_of_its_own_case(writer):
    frame, buffer = FRAME.rename(columns={"a": "ab", "b": "AB"}), io.BytesIO()
    if writer == "polars":
        pl.from_pandas(frame).write_parquet(buffer)
    else:
        (frame.to_parquet if writer == "pandas" else frame.to_csv)(buffer, index=False)
    for name in ("ab", "AB"):
        assert read(buffer.getvalue(), features=name).x[:, 0].tolist() == frame[name].tolist()
    with pytest.raises(asy.InputError, match="'Ab' may be any of 'AB', 'ab'; spell it exactly in --features"):
        read(buffer.getvalue(), features="Ab")


def test_nested_fields_are_not_columns():
    nested = pd.DataFrame({"s": [{"b": 1.0, "t": {"a": 2.0}}] * 40, "l": [[1.0]] * 40})
    assert read(nested.join(FRAME).to_parquet(), features=["b", "a"]).x.tolist() == FRAME[["b", "a"]].values.tolist()


def written(table):
    buffer = io.BytesIO()
    pq.write_table(table, buffer)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (FRAME.assign(a=pd.to_timedelta(SERIAL, "s")).to_parquet(), "'a' holds durations"),
        (FRAME.assign(a=pd.period_range("2020", periods=40, freq="2M")).to_parquet(), "'a' holds dates"),
        (FRAME.rename(columns={"a": ""}).to_parquet(), "has no name"),
        (FRAME.set_index("y").to_parquet(), "no column 'y'"),
        (written(pa.table([FRAME.a, FRAME.b, FRAME.y], names=["a", "a", "y"])), "2 columns are called 'a'"),
        (written(pa.table(FRAME).replace_schema_metadata({"pandas": "{"})), "damaged"),
    ],
    ids=range(6),
)
def test_refusals(content, message):
    with pytest.raises(asy.InputError, match=message):
        read(content)


def test_an_index_that_follows_the_classes_does_not_lower_the_error():
    command = ["estimate", "-", "--label", "y", "--estimator", "leave_one_out", "--json"]
    run = CliRunner().invoke(cli, command, input=FRAMES["a named index"].to_parquet())
    expected = asy.estimate(FRAME, label="y", estimators="leave_one_out").lead.value
    assert json.loads(run.stdout)["estimates"]["leave_one_out"]["value"] == expected > 0.3
    assert "'specimen', is passed over" in run.stderr


def test_a_categorical_of_whole_numbers_is_a_factor():
    content = FRAME.assign(stage=pd.Categorical([1, 2, 10, 2] * 10)).to_parquet()
    assert read(content).columns == ("a", "b", "stage=2", "stage=10")
