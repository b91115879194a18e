"""Files as people save them give the values of the clean file, or a message with the cause."""

import io
import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from click.testing import CliRunner
from sklearn.datasets import load_iris

import asymptotics as asy
from asymptotics._cli.files import opened
from asymptotics._cli.main import cli
from asymptotics._data.datasets import dataset

IRIS = Path(__file__).parents[1] / "docs" / "data" / "iris.csv"
BODY = "7.0,3.2,versicolor\n6.4,3.25,versicolor\n6.3,3.3,virginica\n5.8,2.7,\n"
CLEAN = "length,width,species\n" + BODY
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def read(content, label="species", **layout):
    with opened(io.BytesIO(content.encode() if isinstance(content, str) else content), label=label, **layout) as table:
        return dataset(table, label=label)


def parquet():
    buffer = io.BytesIO()
    pl.read_csv(CLEAN.encode()).write_parquet(buffer)
    return buffer.getvalue()


SAME = {
    "clean": (CLEAN, {}),
    "tabs": (CLEAN.replace(",", "\t"), {}),
    "decimal commas": (EUROPEAN, {}),
    "byte-order mark, CRLF": ("\ufeff" + EUROPEAN.replace("\n", "\r\n"), {}),
    "mixed line ends": (CLEAN.replace("\n", "\r", 2), {}),
    "blank rows": ("\n" + CLEAN.replace("\n", "\n,,\n \n"), {}),
    "title": ("Iris\n\n" + CLEAN, {}),
    "padded title": ("Iris;;\n;;\n" + EUROPEAN, {}),
    "skip": ("a,b,c\n\n" + CLEAN, {"skip": 2}),
    "spaces and case": (CLEAN.replace("species", "Species").replace("versi", "Versi", 1).replace(",", " , "), {}),
    "trailing delimiter": (CLEAN.replace("\n", ",\n"), {}),
    "NA": (CLEAN.replace("2.7,", "2.7,NA"), {}),
    "integer labels": (CLEAN.replace("versicolor", "2", 1).replace("versicolor", "2.0").replace("virginica", "10"), {}),
    "decomposed accent": (CLEAN.replace("versi", "ve\u0301", 1).replace("versi", "v\xe9").replace("vir", "w"), {}),
    "no header": (BODY, {"label": "column3"}),
    "utf-16": (CLEAN.encode("utf-16"), {"encoding": "utf-16"}),
    "parquet": (parquet(), {}),
}


@pytest.mark.parametrize("form", SAME)
def test_same_values(form):
    content, options = SAME[form]
    data = read(content, **options)
    assert data.x.tolist() == [[7.0, 3.2], [6.4, 3.25], [6.3, 3.3], [5.8, 2.7]]
    assert (data.first.tolist(), data.labelled.tolist()) == ([True, True, False, False], [True, True, True, False])


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (CLEAN, {"label": None}, "'species'.*--label"),
        ("Iris\n\n" + CLEAN.replace("6.3", ""), {}, "'length' has no value in line 6"),
        (CLEAN.replace("6.4", "#6.4"), {}, "'#6.4' in line 3"),
        (CLEAN.replace("6.4", "6_4"), {}, "'6_4' in line 3"),
        (CLEAN + "1,2,virginica,4\n", {}, "Line 6 has more fields"),
        (CLEAN.replace("6.4,", ""), {}, "Line 3 has fewer fields"),
        (CLEAN.replace("width", "length"), {}, "2 columns are called 'length'"),
        (CLEAN.replace("length", ""), {}, "no name.*--features"),
        (EUROPEAN.replace("6,4", "6.4"), {}, "--decimal"),
        ("x;species\n1,234;a\n2,500;b\n", {}, "'1,234' on line 2.*--decimal"),
        ("x;species\n1.234;a\n2.500;b\n", {}, "'1.234' on line 2.*--decimal"),
        ("1,5;2,5\n3,5;4,5\n", {"label": None, "delimiter": ";"}, "--no-header"),
        ("0,1,2\n0.5,1.5,2.5\n1.5,0.5,3.5\n", {"label": None}, "--header"),
        (CLEAN.replace(",", " "), {}, "--delimiter"),
        (CLEAN.encode("utf-16"), {}, "--encoding"),
        (CLEAN, {"encoding": "hex"}, "no text encoding"),
        (b"PAR1 cut short", {}, "Cannot read"),
        ("length,species\n", {}, "no rows"),
        ("", {}, "no rows"),
    ],
)
def test_refusals(content, options, message):
    with pytest.raises(asy.InputError, match=message):
        read(content, **options)


def test_iris_is_that_of_scikit_learn():
    frame, iris = pl.read_csv(IRIS), load_iris()
    assert np.array_equal(frame.drop("species").to_numpy(), iris.data)
    assert frame["species"].to_list() == iris.target_names[iris.target].tolist()


def test_command_agrees_with_python(tmp_path):
    path = tmp_path / "it's [1]*.csv"
    path.write_bytes(IRIS.read_bytes())
    options = ["--label", "species", "--classes", "virginica,versicolor", "--prior", "0.3", "--estimator", "plugin"]
    expected = asy.estimate(
        pl.read_csv(IRIS), label="species", classes=["virginica", "versicolor"], prior=0.3, estimators=["plugin"]
    )
    for file in str(path), "-":
        run = CliRunner().invoke(cli, ["estimate", file, *options, "--json"], input=IRIS.read_bytes())
        assert json.loads(run.stdout) == json.loads(json.dumps(expected.to_dict()))
