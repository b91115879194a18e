"""Plans, the numbers of a study, and the files that hold them."""

import csv
import json
import math
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import duckdb
import pytest

import asymptotics as asy
from asymptotics._cli.main import main
from asymptotics._studies import formats, latex
from asymptotics._studies.cells import cells, pooled
from asymptotics._studies.plan import read_plan

POINT = {"p": 2, "delta": 2}


def plan(grid=(), **top):
    return {"replicates": 2000, "grid": {"estimators": "plugin", "n": 40, **POINT, **dict(grid)}, **top}


def run(grid=(), out=None, **top):
    return asy.study(plan(grid, **top), out=out, workers=1)


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return run({"estimators": ["plugin", "-w/D"], "n": [4, 40]}, tmp_path_factory.mktemp("study"))


def test_rows_are_those_of_the_verbs():
    settings = {"prior": "1/4", "divisor": "mle"}
    first, second, quadrature, simulation = run({"prior": 0.25}, settings={"divisor": "mle", "target": "bayes"}).rows
    for row in (first, second):
        series = asy.bias("plugin", order=row.order, target="bayes", **settings).evaluate(n=40, **POINT)
        assert (row.value, row.error) == (series.value, series.error)
    exact = asy.exact("plugin", n=40, target="bayes", **POINT, **settings)
    assert abs(quadrature.value - exact.value) <= exact.error
    assert abs(simulation.value - exact.value) < 4 * simulation.error
    assert {"divisor=mle", "target=bayes", "prior=1/4"} <= set(simulation.conventions.split(", "))


def test_pooled_parts_agree_with_one_long_run():
    quantities = ["mean", "bias", "variance", "mse"]
    found = run(replicates=500_001, quantities=quantities)
    whole = asy.simulate("plugin", n=40, **POINT, replicates=500_001, rng=1, workers=1)
    simulated = [row for row in found.rows if row.method == "simulation"]
    assert [row.quantity for row in simulated] == quantities
    for row in simulated:
        other = getattr(whole, row.quantity)()
        assert row.replicates == 500_001
        assert abs(row.value - other.value) < 4 * math.hypot(row.error, other.error)
        assert row.error == pytest.approx(other.error, rel=0.1)
    assert len({cell.stream for cell in cells(read_plan(plan(replicates=500_001))) if cell.replicates}) == 3


def test_parts_weigh_as_their_usable_samples(finished):
    part = replace(finished.rows[-1], replicates=100)
    both = pooled([replace(part, value=1, error=3, left_out=0), replace(part, value=4, error=8, left_out=0.5)])
    assert (both.value, both.error, both.left_out, both.replicates) == pytest.approx((2, 10 / 3, 0.25, 200))


def test_a_cell_depends_on_the_seed_and_not_on_the_rest_of_the_grid(finished):
    alone = run().rows
    assert set(alone) < set(finished.rows)
    assert run(seed=1).rows[-1].value != alone[-1].value


def test_what_does_not_apply_is_a_note(finished):
    assert {(row.value, "too small" in row.note) for row in finished.rows if row.n == 4} == {(None, True)}
    *series, quadrature, simulation = run({"delta": 0}, quantity="variance").rows
    assert all(row.value is None and row.note for row in (*series, quadrature))
    assert simulation.value > 0


def test_a_useless_series_keeps_its_value():
    row = run({"n": 14, "p": 10, "delta": 0.5}, order=1).rows[0]
    assert row.value == pytest.approx(asy.bias("plugin", order=1).coefficients(p=10, delta=0.5)[1] / 14)
    assert row.error is None
    assert "no use" in row.note


def test_the_proportional_regime_takes_p_over_n():
    row = run(
        {"estimators": "actual", "n": 400, "p": 20}, quantity="mean", order=1, settings={"regime": "proportional"}
    ).rows[0]
    assert row.value == asy.mean("actual", order=1, regime="proportional").evaluate(n=400, p=20, delta=2).value


def test_a_setting_is_kept_from_an_estimator_that_has_no_use_for_it():
    rows = run({"estimators": ["actual", "posterior_additional"]}, order=1, settings={"additional": 50}).rows
    assert all(row.value is not None for row in rows if row.method != "quadrature")
    assert {row.estimator for row in rows if "additional=50" in row.conventions} == {"posterior_additional"}


def test_populations_in_the_settings_take_the_place_of_p_and_delta():
    settings = {"means": [[0, 0], [2, 0.5]], "covariances": [[[1, 0], [0, 1]], [[2, 0.5], [0.5, 1]]]}
    grid = {"estimators": "actual", "models": "quadratic", "n": 200}
    found = asy.study(
        {"replicates": 2000, "order": 1, "quantity": "mean", "grid": grid, "settings": settings}, workers=1
    )
    series, _, simulation = found.rows
    assert series.value == pytest.approx(
        asy.mean("actual", order=1, model="quadratic", **settings).lambdify()(200), rel=1e-6
    )
    assert abs(simulation.value - series.value) < 4 * simulation.error + series.error
    assert series.place == (("model", "quadratic"), ("prior", 0.5))


@pytest.mark.parametrize("target", ["new", "apparent"])
def test_a_formula_with_a_constant_against_any_target(target):
    text, constants = "Phi(-w/(h*D))", {"h": [0, "oo"]}
    grid = {"estimators": text, "h": 0.5}
    rows = run(grid, order=1, define={"constants": constants}, settings={"target": target}).rows
    exact = asy.exact(asy.formula(text, constants=constants), n=40, h=0.5, target=target, **POINT)
    assert rows[1].value == exact.value
    assert abs(rows[2].value - exact.value) < 4 * rows[2].error
    assert {(row.h, f"target={target}" in row.conventions) for row in rows} == {(0.5, True)}


def test_a_debiased_estimator_brings_its_prior():
    (arm,) = read_plan(plan({"estimators": asy.debias("plugin", prior="1/4")})).arms
    assert arm.axes == {"model": "normal", "prior": "1/4"}


def test_the_shipped_plan_gives_each_model_its_settings():
    found = read_plan(Path(__file__).parents[1] / "docs/examples/three_models.toml")
    mixed = {"sampling": "mixed"}
    stated = {arm.axes["model"]: arm.stated for arm in found.arms}
    assert stated == {"normal": mixed | {"divisor": "mle"}, "logistic": mixed, "mixture": mixed}
    assert found.points == ({"p": 3, "delta": 2}, {"p": 2, "delta": 3})


@pytest.mark.parametrize(
    ("bad", "named"),
    [
        (plan(replicate=10), "'replicate'.*replicates"),
        (plan(seed=True), "seed must"),
        (plan(seed=-1), "seed must"),
        (plan(order=1.5), "order must"),
        (plan(title=3), "title must"),
        (plan(format="xls"), "format must"),
        (plan(quantity="bias", quantities=["mse"]), "both quantity"),
        ({}, "no grid"),
        (plan({"size": 3}), "grid.size"),
        (plan({"n": []}), "grid.n has 0"),
        (plan({"n": [[40]]}), "grid.n must"),
        (plan({"delta": math.nan}), "grid.delta"),
        (plan({"prior": 1}), "grid.prior"),
        (plan({"prior": "q"}), "grid.prior"),
        (plan({"models": "tobit"}), "grid.models"),
        (plan({"estimators": "open('x')"}), "grid.estimators"),
        (plan({"points": [POINT]}), "grid.points"),
        (plan({"p": 2.5}), "grid.p must"),
        (plan({"delta": -1}), "grid.delta must"),
        (plan(settings={"shift": [1, 1]}), "Unknown key 'grid.p'"),
        (plan({"models": ["normal", "quadratic"]}, settings={"quadratic": {"shift": [1, 1]}}), "split the study"),
        (plan({"n": range(10, 200), "p": range(1, 100)}), "past the limit"),
        (plan(settings={"logistic": {}}), "settings.logistic"),
        (plan(settings={"normal": {"folds": [2]}}), "settings.normal.folds"),
        (plan(settings={"target": "truth"}), "target must"),
        (plan(settings={"on": "new"}), "points fixed"),
        (plan({"models": "logistic"}, settings={"divisor": "mle"}), "settings.logistic.*no divisor"),
        ("no such plan.toml", "Cannot read"),
        (3, "path of a TOML file"),
    ],
)
def test_bad_plans_are_refused_before_any_work(bad, named, tmp_path):
    with pytest.raises(asy.InputError, match=named):
        asy.study(bad, out=tmp_path / "out")
    assert not contents(tmp_path)


@pytest.mark.parametrize("how", [{"workers": 0}, {"executor": 2}, {"scheduler": ""}, {"workers": 1, "executor": 1}])
def test_bad_ways_to_run_are_refused(how):
    with pytest.raises(asy.InputError, match=next(iter(how))):
        asy.study(plan(), **how)


def test_csv_keeps_every_digit_and_no_formula(finished):
    with finished.paths["table"].open(encoding="utf-8", newline="") as file:
        lines = list(csv.DictReader(file))
    assert [float(line["value"]) if line["value"] else None for line in lines] == [row.value for row in finished.rows]
    assert {line["estimator"] for line in lines} == {"plugin", "'-w/D"}
    assert {(line["seed"], line["format_version"]) for line in lines} == {("0", "1")}


def test_parquet_holds_the_rows(finished, tmp_path):
    (tmp_path / "table").write_bytes(formats.as_parquet(finished.rows))
    assert duckdb.read_parquet(str(tmp_path / "table")).fetchall() == [
        tuple(row.to_dict().values()) for row in finished.rows
    ]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
@pytest.mark.parametrize("order", [1, 2, 3])
def test_latex_compiles_over_several_pages(order, tmp_path):
    point = run({"n": 4000}, order=order).rows
    rows = [replace(row, n=n, estimator="a_b^2 & {c") for n in range(100, 220) for row in point]
    table = latex.as_latex("50% of $x_1 \\undefined{ #~ Δ\x01\n\n]", rows)
    start = r"\documentclass{article}\usepackage{amsmath,longtable}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{start}\n{table}\\end{{document}}", encoding="ascii")
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, input="", capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout
    assert int(re.search(r"\((\d+) pages", done.stdout)[1]) > 1


def test_damaged_cells_are_redone(tmp_path):
    first = run(out=tmp_path)
    table = first.paths["table"].read_bytes()
    saved = {
        json.loads(path.read_bytes())["rows"][0]["method"]: path
        for path in tmp_path.glob("cells/" + "?" * 32 + ".json")
    }
    saved["series"].write_bytes(saved["series"].read_bytes()[:100])
    saved["simulation"].write_text(saved["simulation"].read_text().replace('"value": -', '"value": '))
    again = run(out=tmp_path)
    assert (again.resumed, again.paths["table"].read_bytes()) == (1, table)


def test_another_plan_is_refused(finished):
    folder = finished.paths["table"].parent
    before = contents(folder)
    with pytest.raises(asy.InputError, match="different plan"):
        run(out=folder)
    assert contents(folder) == before


@pytest.mark.parametrize("name", ["table.csv", "table.tex", "report.html", "cells"])
def test_foreign_files_are_refused(name, tmp_path):
    (tmp_path / name).write_text("mine")
    with pytest.raises(asy.InputError, match=f"holds {name}"):
        run(out=tmp_path)
    with pytest.raises(asy.InputError, match="Cannot write"):
        run(out=tmp_path / name)
    assert contents(tmp_path) == {tmp_path / name: b"mine"}


def test_command(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    text = 'replicates = 2000\nformat = "parquet"\n[grid]\nestimators = "plugin"\nn = 40\np = 2\ndelta = 2\n'
    Path("mine.toml").write_text(text, encoding="utf-8-sig")
    assert main(["study", "mine.toml", "--workers", "1", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed["rows"] == run().to_dict()["rows"]
    assert Path(printed["paths"]["table"]) == Path("mine-results/table.parquet")
    assert Path("mine-results/table.parquet").read_bytes().startswith(b"PAR1")
    Path("mine.toml").write_text("n = ")
    assert main(["study", "mine.toml"]) == 2
    assert "must be TOML" in capsys.readouterr().err


@pytest.mark.parametrize("quantity", ["bias", ["bias", "variance"]])
def test_only_a_study_of_means_averages_over_the_law_of_the_training_points(quantity):
    grid = {"estimators": "posterior", "n": 300, "p": 3, "delta": 2}
    rows = asy.study({"replicates": 3000, "order": 1, "quantity": quantity, "grid": grid}, workers=1).rows
    found = {row.method: row for row in rows if row.quantity == "bias"}
    assert abs(found["simulation"].value - found["quadrature"].value) < 4 * found["simulation"].error
    assert (found["simulation"].error < 1e-5) == (quantity == "bias")
