"""Files as people save them give the values of the clean file, or a message with the cause."""

import bz2
import csv
import gzip
import io
import json
import lzma
import shutil
import subprocess
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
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


def workbook(merged=None, **sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if merged:
        sheet.merge_cells(merged)
    book.save(buffer)
    return buffer.getvalue()


CELLS = [["length", "width", "species"], *pl.read_csv(CLEAN.encode()).rows()]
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
    "utf-16": (CLEAN.encode("utf-16"), {}),
    "utf-16, big end first": (("\ufeff" + CLEAN).encode("utf-16-be"), {}),
    "utf-16 with no mark": (CLEAN.encode("utf-16-le"), {"encoding": "utf-16-le"}),
    "cp1252": (CLEAN.replace("width", "gr\xf6\xdfe").encode("cp1252"), {"encoding": "cp1252"}),
    "bzip2": (bz2.compress(CLEAN.encode()), {}),
    "xz": (lzma.compress(EUROPEAN.encode("utf-16")), {}),
    "single spaces": (CLEAN.replace(",", " "), {"delimiter": " "}),
    "spaces and decimal commas": (EUROPEAN.replace("2,7;", "2,7;NA").replace(";", "  "), {}),
    "padding, and a title of three words": ("Sizes of irises\n" + CLEAN.replace(",", ", "), {}),
    "a name on two lines": (CLEAN.replace("width", '"width\n(cm)"'), {}),
    "a trailing delimiter below the header": ("length,width,species\n" + BODY.replace("\n", ",\n"), {}),
    "a later sheet": (workbook(Empty=[], About=[["Irises"]], Data=[[None, *row] for row in CELLS]), {}),
    "merged cells": (workbook("C2:C3", Data=CELLS), {}),
    "a named sheet": (workbook(Old=CELLS[:3], New=CELLS), {"sheet": "New"}),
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
        ("x\n1,5\n2,5\n", {"label": None}, "Line 1 has fewer fields.*--delimiter"),
        ("Iris\n" + BODY, {"label": "column3"}, "Line 1 has fewer fields.*--skip"),
        ("width,species\n" + BODY, {}, "no name"),
        ("0,1,2\n0.5,1.5,2.5\n1.5,0.5,3.5\n", {"label": None}, "--header"),
        (CLEAN.replace(",", " "), {}, "Line 5 has fewer fields.*--delimiter"),
        (CLEAN.encode("utf-16-le"), {}, "--encoding"),
        (CLEAN.replace("i", "\xed").encode("cp1252"), {}, "--encoding cp1252"),
        (gzip.compress(CLEAN.encode())[:-9], {}, "Cannot read"),
        (b"PK\x03\x04 cut short", {}, "as a workbook"),
        (workbook(Flowers=CELLS), {"sheet": "Trees"}, "no sheet 'Trees'.*'Flowers'"),
        (
            workbook(Flowers=[["Iris"], [], CELLS[0], [None, 1, "a"], *CELLS[1:3]]),
            {},
            "'length' has no value in line 4",
        ),
        (CLEAN, {"sheet": "Trees"}, "--sheet does not apply"),
        (CLEAN, {"delimiter": "::"}, "one character"),
        (CLEAN, {"encoding": "hex"}, "no text encoding"),
        (b"PAR1 cut short", {}, "Cannot read"),
        ("length,species\n", {}, "no rows"),
        ("", {}, "no rows"),
    ],
    ids=lambda value: "file" if isinstance(value, bytes) else None,
)
def test_refusals(content, options, message):
    with pytest.raises(asy.InputError, match=message):
        read(content, **options)


def test_iris_is_that_of_scikit_learn():
    frame, iris = pl.read_csv(IRIS), load_iris()
    assert np.array_equal(frame.drop("species").to_numpy(), iris.data)
    assert frame["species"].to_list() == iris.target_names[iris.target].tolist()


def test_command_agrees_with_python(tmp_path):
    path = tmp_path / "it's [1]*.csv.gz"
    path.write_bytes(IRIS.read_bytes())
    options = ["--label", "species", "--classes", "virginica,versicolor", "--prior", "0.3", "--estimator", "plugin"]
    expected = asy.estimate(
        pl.read_csv(IRIS), label="species", classes=["virginica", "versicolor"], prior=0.3, estimators=["plugin"]
    )
    for file in str(path), "-":
        run = CliRunner().invoke(cli, ["estimate", file, *options, "--json"], input=IRIS.read_bytes())
        assert json.loads(run.stdout) == json.loads(json.dumps(expected.to_dict()))


def run(*arguments, content=None):
    result = CliRunner().invoke(cli, [*map(str, arguments), "--json"], input=content, catch_exceptions=False)
    return json.loads(result.stdout)


RNG = np.random.default_rng(0)
PATIENTS = pd.DataFrame(
    {
        "height": RNG.normal(175, 8, 30).round(1),
        "marker": RNG.normal(4, 1, 30).round(2),
        "smoker": RNG.integers(2, size=30),
        "group": ["ill"] * 14 + ["well"] * 16,
    }
)
AS_IN_R = {"quoting": csv.QUOTE_NONNUMERIC}
NUMBERED = PATIENTS.set_axis([str(i + 1) for i in range(30)])
SAVED = {
    "to_csv": PATIENTS.to_csv(),
    "to_csv of a selection": PATIENTS.set_axis(RNG.permutation(100)[:30]).to_csv(),
    "to_csv, read and saved again": pd.read_csv(io.StringIO(PATIENTS.to_csv())).to_csv(),
    "to_string": PATIENTS.to_string(index=False),
    "to_string with the index": PATIENTS.to_string(),
    "logical": PATIENTS.astype({"smoker": bool}).to_csv(index=False).replace("True", "TRUE"),
    "write.csv": NUMBERED.to_csv(**AS_IN_R),
    "write.csv of repeated rows": NUMBERED.rename({"2": "1.1"}).to_csv(**AS_IN_R),
    "write.csv2": NUMBERED.to_csv(sep=";", **AS_IN_R).replace(".", ","),
    "write.table": NUMBERED.to_csv(sep=" ", index_label=False, **AS_IN_R),
    "write.table with tabs": NUMBERED.to_csv(sep="\t", index_label=False, **AS_IN_R),
    "write.table with names": NUMBERED.rename("van Dam, {}".format).to_csv(sep=" ", index_label=False, **AS_IN_R),
    "write.table, each line ended by a tab": NUMBERED.to_csv(sep="\t", index_label=False, lineterminator="\t\n"),
    "gzip": gzip.compress(PATIENTS.to_csv(index=False).encode()),
    "Excel's Unicode text": PATIENTS.to_csv(index=False, sep="\t", lineterminator="\r\n").encode("utf-16"),
    "workbook": workbook(Sheet=[list(PATIENTS), *PATIENTS.astype({"smoker": bool}).itertuples(index=False, name=None)]),
}


@pytest.mark.parametrize("form", SAVED)
def test_ordinary_files_give_the_result_of_the_clean_one(form, tmp_path):
    (path := tmp_path / "data").write_bytes(SAVED[form].encode() if isinstance(SAVED[form], str) else SAVED[form])
    found = run("estimate", path, "--label", "group", "--estimator", "posterior")
    expected = asy.estimate(PATIENTS, label="group", estimators="posterior")
    assert found["estimates"]["posterior"]["value"] == pytest.approx(expected["posterior"].value, rel=1e-12)
    has_row_names = form.startswith(("to_csv", "write", "to_string with"))
    assert any("row names" in note for note in found["notes"]) == has_row_names


@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    st.sampled_from(",;\t| "),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_NONNUMERIC, csv.QUOTE_ALL]),
    st.sampled_from([{"index": False}, {}, {"index_label": False}]),
    st.sampled_from(["", "Patients\n", "Ward 3, May; a first look\n\n"]),
    st.text('ab ,;|"\xe9', max_size=4),
)
def test_any_layout_gives_the_values_that_were_written(delimiter, quoting, index, title, text):
    frame = PATIENTS.assign(site=[f"x{text}x", "y"] * 15)
    data = read(title + frame.to_csv(sep=delimiter, quoting=quoting, **index), label="group")
    expected = dataset(frame, label="group")
    assert (data.columns, data.x.tolist()) == (expected.columns, expected.x.tolist())


def test_labels_are_read_as_they_were_typed():
    content = "x,version\n" + "".join(f"{k**2},{label}\n" for k, label in enumerate(["1.1", "1.10", "2.1"] * 4))
    with pytest.raises(asy.InputError, match=r"3 classes, '1.1', '1.10', '2.1'"):
        read(content, label="version")
    found = run("estimate", "-", "--label", "version", "--classes", "1.10,1.1", "--estimator=apparent", content=content)
    assert found["rule"]["classes"] == ["1.10", "1.1"]


def test_numerals_are_levels_where_r_or_the_user_says_so():
    frame = PATIENTS.assign(engine=["4", "6", "rotary"] * 10, test=["N/A", "low"] * 15)
    assert read(frame.to_csv(**AS_IN_R), label="group").columns[3:] == ("engine=6", "engine=rotary", "test=N/A")
    content = frame.drop(columns="test").to_csv()
    with pytest.raises(asy.InputError, match=r"'rotary' in line 4.*--factors.*--exclude engine"):
        read(content, label="group")
    options = ["--label", "group", "--factors", "engine,smoker", "--exclude", "height", "--estimator", "apparent"]
    found = run("estimate", "-", *options, content=content)
    assert found["rule"]["features"] == ["marker", "smoker=1", "engine=6", "engine=rotary"]


NORMAL = {"logpdf": "-(x - m)^2/(2*v) - log(2*pi*v)/2", "positive": "v"}
GAPS = PATIENTS.assign(site=["n", "s", "e"] * 10, unused=np.nan)
GAPS.loc[3, "height"] = GAPS.loc[7, "site"] = np.nan


@pytest.mark.parametrize("intercept", [True, False])
def test_a_regression_codes_factors_and_drops_incomplete_rows(intercept):
    options = [f"--{key}={value}" for key, value in NORMAL.items()] + ["--intercept"] * intercept
    options += ["--predictor", "m", "--response", "height", "--design", "marker,site"]
    with pytest.raises(asy.AsymptoticsError, match=r"'height' has no value in line 5.*--drop-incomplete"):
        run("fit", "-", *options, content=GAPS.to_csv())
    found = run("fit", "-", *options, "--drop-incomplete", content=GAPS.to_csv())
    rows = GAPS.dropna(subset=["height", "site"])
    design = pd.get_dummies(rows[["marker", "site"]], prefix_sep="=", drop_first=intercept, dtype=float)
    design = design.assign(intercept=1.0) if intercept else design
    expected = dict(zip(design, np.linalg.lstsq(design, rows.height)[0], strict=True))
    assert {row["name"]: row["mle"] for row in found["rows"][:-1]} == pytest.approx(expected)
    assert "2 of 30 rows" in found["notes"][0]


def test_a_response_of_two_levels_and_covariates_with_gaps():
    logpdf = "y*(a + b*z) - log(1 + exp(a + b*z))"
    fit = asy.MLE(logpdf, variable="y", support=(0, 1), discrete=True, covariates={"z": "normal(0, 1)"})
    frame = pd.DataFrame({"y": GAPS.group, "z": GAPS.height - 175})
    expected = fit.estimate(frame.dropna().assign(y=lambda rows: rows.y == "well"))["b"].value
    for sample, design in (frame, None), (frame.y, frame[["z"]]):
        found = fit.estimate(sample, design=design, drop_incomplete=True)
        assert (found.n, found["b"].value) == (29, pytest.approx(expected))
        assert "is 0 for 'ill' and 1 for 'well'" in found.notes[1]


# Each has its label, its classes, and the terms of the same analysis in R.
MASS = {
    "Pima.tr2": ("type", "No,Yes", "."),
    "biopsy": ("class", "benign,malignant", ". - ID"),
    "crabs": ("sex", "F,M", ". - index"),
    "fgl": ("type", "WinF,Veh", "."),
    "bacteria": ("y", "n,y", "ap + hilo + week + I(trt == 'drug+')"),
    "quine": ("Age", "F0,F3", "."),
    "snails": ("Species", "A,B", ". - N"),
    "OME": ("Noise", "coherent,incoherent", ". - ID"),
}


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R")
def test_data_sets_of_mass_as_r_saves_them(tmp_path):
    script = ["if (!requireNamespace('MASS', quietly = TRUE)) quit()"]
    for name, (label, classes, terms) in MASS.items():
        script += [
            f"d <- MASS::{name}; write.csv(d, '{name}.1'); write.csv2(d, '{name}.2'); write.table(d, '{name}.3')",
            f"d <- droplevels(na.omit(d[d${label} %in% strsplit('{classes}', ',')[[1]], ]))",
            f"cat(mean(predict(MASS::lda({label} ~ {terms}, d))$class != d${label}), '')",
        ]
    (tmp_path / "save.R").write_text("\n".join(script))
    errors = subprocess.run(["Rscript", "save.R"], cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    if not errors:
        pytest.skip("needs MASS")
    for (name, (label, classes, _)), error in zip(MASS.items(), errors.split(), strict=True):
        for path in (tmp_path / f"{name}.{k}" for k in (1, 2, 3)):
            options = ["--label", label, "--classes", classes, "--drop-incomplete", "--estimator", "apparent"]
            assert run("estimate", path, *options)["estimates"]["apparent"]["value"] == pytest.approx(float(error))
