"""Studies of users' own estimators, over their own parameters.

The MLE of an exponential rate r is nr/G, with G gamma of shape n. So its bias is r/(n - 1), and (1 - 1/n) times it is
unbiased, with variance r²/(n - 2).
"""

import base64
import csv
import os
import pickle
import re
import shutil
import subprocess
import sys
from dataclasses import asdict, replace
from itertools import pairwise
from pathlib import Path

import duckdb
import pytest
from distributed import LocalCluster
from hypothesis import given, settings
from hypothesis import strategies as st

import asymptotics as asy
from asymptotics._studies import formats, latex
from asymptotics._studies.plan import read_plan
from asymptotics._studies.table import Row

DEFINE = {"logpdf": "log(r) - r*x", "support": [0, "oo"], "positive": ["r"]}
RATE = asy.MLE(**DEFINE).of("r")
BOTH = [RATE, asy.debias(RATE)]


def plan(grid=(), **top):
    grid = {"estimators": BOTH, "n": [12, 30], "r": [0.5, 2], **dict(grid)}
    grid = {key: value for key, value in grid.items() if value is not None}
    return {"replicates": 2000, "quantities": ["bias", "mse"], "grid": grid, **top}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    return asy.study(plan(), out=tmp_path_factory.mktemp("rate"), workers=1)


def test_the_rate_and_its_corrected_form(finished):
    simulated = [row for row in finished.rows if row.method == "simulation"]
    assert len(simulated) == 16
    for row in simulated:
        n, r = row.n, row.r
        plain = {"bias": r / (n - 1), "mse": r**2 * (n + 2) / ((n - 1) * (n - 2))}
        truth = plain if row.estimator == "r" else {"bias": 0, "mse": r**2 / (n - 2)}
        assert abs(row.value - truth[row.quantity]) < 4 * row.error < r / (n - 1)
    for row in (row for row in finished.rows if (row.quantity, row.order) == ("bias", 2)):
        assert row.value == pytest.approx((row.r / row.n + row.r / row.n**2) * (row.estimator == "r"))


def test_a_written_plan_gives_the_same_rows(finished):
    written = plan({"estimators": ["r", "debias(r, order=1)"]}, define=DEFINE)
    assert asy.study(written, workers=1).rows == finished.rows


def test_a_cluster_gives_the_same_rows(finished):
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=1, threads_per_worker=1, processes=False, protocol="tcp", **local) as cluster:
        assert asy.study(plan(), scheduler=cluster.scheduler_address).rows == finished.rows


def test_another_interpreter_resumes_on_its_own_workers(finished, tmp_path):
    shutil.copytree(finished.paths["table"].parent / "cells", tmp_path / "cells")
    for cell in sorted(tmp_path.glob("cells/" + "?" * 32 + ".json"))[:5]:
        cell.unlink()
    script = (
        f"import asymptotics as asy; rate = asy.MLE(**{DEFINE}).of('r'); plan = {plan({'estimators': 0})}\n"
        "import asymptotics._studies.report as page; page.report = lambda *given: ''  # Drawing is slow.\n"
        "plan['grid']['estimators'] = [rate, asy.debias(rate)]\n"
        f"print(asy.study(plan, out={str(tmp_path)!r}, workers=2).resumed)"
    )
    said = subprocess.check_output([sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": "5"})
    assert int(said) == finished.cells - 5
    assert (tmp_path / "table.csv").read_bytes() == finished.paths["table"].read_bytes()


@pytest.mark.parametrize(
    ("first", "second", "values"),
    [
        (RATE, asy.MLE(**DEFINE).of("2*r", name="r"), {"r": 1}),
        (asy.debias(RATE, name="c"), asy.debias(RATE, order=2, name="c"), {"r": 1}),
        (asy.formula("Phi(-w)", name="f"), asy.formula("Phi(-w)", on="new", name="f"), {"p": 2, "delta": 2}),
        (asy.of_means("var(x)", {"x": "poisson(m)"}), asy.of_means("var(x)", {"x": "exponential(m)"}), {"m": 1}),
    ],
)
def test_estimators_of_one_name_are_different_plans(first, second, values):
    def stamp(estimator):
        return read_plan({"grid": {"estimators": estimator, "n": 20, **values}}).stamp

    assert stamp(pickle.loads(pickle.dumps(first))) == stamp(first) != stamp(second)


def test_another_definition_is_another_plan():
    first, second = (
        plan({"estimators": "r"}, define=DEFINE | {"logpdf": f}) for f in ("log(r) - r*x", "-log(r) - x/r")
    )
    assert read_plan(first).stamp != read_plan(second).stamp


@pytest.mark.parametrize(
    ("define", "estimator", "values", "bias"),
    [
        ({"distribution": {"x": "normal(m, 2)"}}, "mean(x)^2", {"m": -1}, 4 / 20),
        ({"distribution": {"x": "poisson(m)"}}, "debias(var(x), order=1)", {"m": 3}, 0),
        ({"logpdf": "-(y - ratio)^2/2 - log(2*pi)/2", "variable": "y"}, "ratio^2", {"ratio": 1}, 1 / 20),
        ({"variables": {"X": "chi_square(n)"}}, "(X/n)^2", {}, 2 / 20),
        (DEFINE | {"equations": ["x - m"], "limits": {"m": "1/r"}}, "m^2", {"r": 2}, 1 / 80),
        (
            DEFINE | {"constants": {"t": [0, 1]}, "let": {"c": "debias(r)"}},
            "t*r + (1 - t)*c",
            {"r": 1, "t": 0.5},
            1 / 38,
        ),
    ],
)
def test_each_kind_of_definition(define, estimator, values, bias):
    grid = {"estimators": estimator, "n": 20, **values}
    _, series, _, simulation = asy.study({"replicates": 2000, "define": define, "grid": grid}, workers=1).rows
    assert series.value == pytest.approx(bias, rel=0.01)
    assert abs(simulation.value - bias) < 4 * simulation.error
    assert dict(simulation.place) == values


def test_an_estimator_as_the_target():
    grid = {"estimators": RATE, "n": 12, "r": 2}
    row = asy.study(plan(grid, settings={"target": BOTH[1]}), workers=1).rows[3]
    assert abs(row.value - 2 / 11) < 4 * row.error < 0.01
    assert "target=debias(r, order=1)" in row.conventions


def test_points_are_crossed_with_the_other_parameters():
    estimator = asy.of_means("c*mean(x)", {"x": "gamma(a, s)"}, constants={"c": (0, 1)})
    grid = {"estimators": estimator, "n": 9, "points": [{"s": 2, "a": 1}, {"a": 3, "s": 4}], "c": [0.25, "1/2"]}
    found = [tuple(point.items()) for point in read_plan({"grid": grid}).points]
    assert found == [(("a", a), ("s", s), ("c", c)) for a, s in ((1, 2), (3, 4)) for c in (0.25, 0.5)]


def test_parameters_with_awkward_names(tmp_path):
    estimator = asy.of_means("value*mean(x)^2", {"x": "binomial(N, p)"}, constants={"value": (0, 9)})
    grid = {"estimators": estimator, "n": 10, "N": 4, "p": 0.25, "value": 2}
    rows = asy.study({"replicates": 100, "grid": grid}, workers=1).rows
    assert (rows[0].N, rows[0].p, rows[0].value_, rows[0].value) == pytest.approx((4, 0.25, 2, 0.15))
    (tmp_path / "table").write_bytes(formats.as_parquet(rows))
    assert duckdb.read_parquet(str(tmp_path / "table")).select("n, N_, p, value_").fetchall()[0] == (10, 4, 0.25, 2)


@pytest.mark.parametrize(
    ("bad", "named"),
    [
        (plan({"r": None}), "no grid.r"),
        (plan({"r": -1}), "grid.r must"),
        (plan({"delta": 2}), "Unknown key 'grid.delta'.*takes estimators, n, points, r"),
        (plan({"models": "normal"}), "Unknown key 'grid.models'"),
        (plan({"r": None, "points": [{"r": 1}, {}]}), "no grid.points.r"),
        (plan({"estimators": [RATE, replace(BOTH[1], name="r")]}), "one name"),
        (plan({"estimators": "mean(x)^2"}), "name a distribution"),
        (plan({"estimators": "q"}, define=DEFINE), "grid.estimators"),
        (plan({"estimators": asy.of_means("mean(x)", {"x": "poisson(target)"})}), "target has another meaning"),
        (plan(define=DEFINE), "define.logpdf does not apply"),
        (plan(define={"logpfd": "x"}), "did you mean 'logpdf'"),
        (plan(settings={"folds": 5}), "folds does not apply to r"),
        (plan(settings={"target": "plugin"}), "target must"),
    ],
)
def test_bad_plans_are_refused_before_any_work(bad, named, tmp_path):
    with pytest.raises(asy.InputError, match=named):
        asy.study(bad, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_table_has_a_column_for_each_parameter(finished):
    with finished.paths["table"].open(encoding="utf-8", newline="") as file:
        header = next(csv.reader(file))
    assert header[:5] == ["estimator", "quantity", "n", "r", "method"]
    assert set(header) == set(asdict(finished.rows[0]))
    assert pickle.loads(pickle.dumps(finished.rows)) == finished.rows


def test_latex_sets_the_estimators_side_by_side(finished):
    lines = finished.paths["latex"].read_text(encoding="ascii").splitlines()
    values, errors = next(pair for pair in pairwise(lines) if "{2} & 12 &" in pair[0])
    shown = [[float(x) for x in re.findall(r"-?\d\.\d+", line)] for line in (values, errors)]
    rows = {(r.estimator, r.quantity): r for r in finished.rows if (r.n, r.r, r.method) == (12, 2, "simulation")}
    wanted = [rows[estimator.name, quantity] for estimator in BOTH for quantity in ("bias", "mse")]
    for value, error, row in zip(*shown, wanted, strict=True):
        assert (value, error) == pytest.approx((row.value, row.error), abs=row.error / 20)


def test_latex_typesets_formulas_and_leaves_names_as_text(finished):
    table = finished.paths["latex"].read_text(encoding="ascii")
    assert r"$\operatorname{bias}\!\left(r\right)$" in table
    assert r"\text{log-density} = \log\!\left(r\right) - r\,x" in table
    named = asy.bias(asy.MLE(**DEFINE).of("r", name="1/r"))
    rows = [replace(row, estimator="1/r") for row in finished.rows if row.estimator == "r"]
    assert r"\mbox{bias(1/r)}" in latex.as_latex("", rows, [named])


@settings(max_examples=200, derandomize=True)
@given(st.floats(-1, 1), st.integers(-12, 12), st.floats(-5, 1))
def test_rounding_hides_nothing_that_the_error_shows(mantissa, power, noise):
    value, error = mantissa * 10.0**power, 10.0 ** (power + noise)
    row = Row(estimator="a", quantity="bias", n=1, method="simulation", value=value, error=error)
    shown = [float(x.replace("{\\cdot}10^{", "e").strip("$()}")) for x in latex._with_error(row)]
    assert shown == pytest.approx([value, error], abs=error / 15, rel=0)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_many_estimators_with_long_names_fit_the_page(finished, tmp_path):
    names = [f"{k}: " + "a_b^2&{c" * k for k in range(7)]
    own = [row for row in finished.rows if row.estimator == "r"]
    rows = [replace(row, estimator=name, left_out=0.02) for name in names for row in own]
    start = r"\documentclass{article}\usepackage{amsmath,longtable}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{start}\n{latex.as_latex('', rows)}\\end{{document}}", encoding="ascii")
    for _ in range(2):
        command = ["pdflatex", "-halt-on-error", "paper"]
        done = subprocess.run(command, cwd=tmp_path, input="", capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout


def test_the_report_sets_the_estimators_side_by_side(finished):
    page = finished.paths["report"].read_text(encoding="utf-8")
    assert "Bias: the estimators side by side" in page
    assert "r = 0.5" in page
    assert "Mahalanobis" not in page
    assert "<h2>Formulas" not in page  # Each formula has found its section.
    picture = base64.b64decode(re.search(r"base64,([^\"]+)", page)[1]).decode()
    assert "debias(r, order=1): reference" in picture


def test_the_shipped_plan():
    found = read_plan(Path(__file__).parents[1] / "docs/examples/weibull_shape.toml")
    assert [(arm.estimator.name, arm.estimator.is_corrected) for arm in found.arms] == [
        ("mle", False),
        ("corrected", True),
    ]
