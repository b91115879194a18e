"""Study folders outlive the version that wrote them, and a worker with other code than ours is refused.

Version 0.1.0 wrote the folders in ``reference/studies``, less their reports. Never write them again.
"""

import csv
import json
import os
import pickle
import re
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from importlib.metadata import version
from multiprocessing import get_context
from pathlib import Path

import pytest
from distributed import Client, LocalCluster

import asymptotics as asy
from asymptotics._problem.quantity import Quantity
from asymptotics._studies import folder, latex, remote
from asymptotics._studies.cells import cells
from asymptotics._studies.plan import read_plan

ROOT = Path(__file__).parents[1]
SAVED = ROOT / "tests/reference/studies"
PLAN = {"replicates": 200, "order": 1, "grid": {"estimators": "plugin", "n": [20, 30], "p": 2, "delta": 2}}


@pytest.fixture
def reopen(tmp_path, monkeypatch):
    monkeypatch.setattr(folder, "version", lambda name: "7.0.0")
    shutil.copytree(SAVED, tmp_path, dirs_exist_ok=True)
    return lambda name: asy.study(SAVED / "plan.toml", out=tmp_path / name, workers=1)


def cell_files(path):
    return {file.name: file.read_bytes() for file in (path / "cells").iterdir()}


def test_a_finished_study_keeps_its_values(reopen, tmp_path):
    found = reopen("finished")
    assert (found.cells, found.resumed, len(found.expansions)) == (12, 12, 4)
    assert found.paths["table"].read_bytes() == (SAVED / "finished/table.csv").read_bytes()
    assert cell_files(tmp_path / "finished") == cell_files(SAVED / "finished")
    assert "Écart à Łódź" in found.paths["report"].read_text(encoding="utf-8")


def test_a_stopped_study_keeps_its_cells(reopen, tmp_path, monkeypatch):
    monkeypatch.setattr("asymptotics._studies.report.report", lambda *given: "")  # Drawing is slow.
    found = reopen("stopped")
    assert (found.cells, found.resumed) == (12, 7)
    assert cell_files(tmp_path / "stopped").items() > cell_files(SAVED / "stopped").items()
    finished = csv.DictReader((SAVED / "finished/table.csv").read_text(encoding="utf-8").splitlines())
    for new, old in zip(found.rows, finished, strict=True):
        # A simulation may draw other samples than it did, so two values can be several errors apart.
        assert new.value == (pytest.approx(float(old["value"]), abs=5 * float(old["error"])) if old["value"] else None)


def test_a_plan_of_error_rates_is_stored_as_it_was():
    stored = json.loads((SAVED / "finished/cells/plan.json").read_bytes())["plan"]
    assert json.loads(json.dumps(read_plan(SAVED / "plan.toml").stamp)) == stored


def test_a_simulation_keeps_its_stream():
    """The number is that of version 0.1.0."""
    assert list(cells(read_plan(SAVED / "plan.toml")))[-1].stream == 0x7AA130D940756C8E6DF7BE98A7E9CB27


def test_a_series_that_now_goes_further_is_kept_and_shown_as_it_was(tmp_path, monkeypatch):
    plan = PLAN | {"order": 2, "quantity": "variance"}
    with monkeypatch.context() as earlier:
        earlier.setattr(Quantity, "max_order", 1)
        first = asy.study(plan, out=tmp_path, workers=1)
    again = asy.study(plan, out=tmp_path, workers=1)
    assert "through order 1 only" in first.rows[1].note
    assert (again.rows, again.expansions[0].order) == (first.rows, 1)
    assert asy.study(plan, workers=1).rows[1].value > 0


def test_rows_may_word_their_conventions_differently():
    rows = asy.study(PLAN, workers=1).rows
    reworded = [replace(row, conventions="") if row.method == "simulation" else row for row in rows]
    assert latex.as_latex("", reworded) == latex.as_latex("", rows)


def test_a_later_format_is_refused(reopen, tmp_path):
    stamp = tmp_path / "stopped/cells/plan.json"
    stamp.write_text(json.dumps(json.loads(stamp.read_bytes()) | {"format_version": 2}))
    with pytest.raises(asy.InputError, match="another format"):
        reopen("stopped")


def install(place, *, number=None, edit=None):
    """A copy of the package as a Windows checkout has it, with another version number or a changed file."""
    for package in ("asymptotics", "numeric"):
        shutil.copytree(ROOT / package, place / package, ignore=shutil.ignore_patterns("__pycache__"))
    for path in place.rglob("*.py"):
        path.write_text(path.read_text(encoding="utf-8"), encoding="utf-8", newline="\r\n")
    number = number or version("bias-asymptotics")
    (about := place / f"bias_asymptotics-{number}.dist-info").mkdir()
    (about / "METADATA").write_text(f"Name: bias-asymptotics\nVersion: {number}\n")
    if edit:
        edit(place)


def append(place):
    with (place / "numeric/quadrature/laws.py").open("a") as file:
        file.write("changed = True\n")


def forget_build(place):
    (place / "asymptotics/_studies/build.py").unlink()


@pytest.mark.parametrize(
    ("copy", "flags", "answer"),
    [
        ({}, "-E", "^done$"),
        ({"number": "0.0.1"}, "-E", "has version 0.0.1"),
        ({"edit": append}, "-E", "has other code"),
        ({"edit": forget_build}, "-E", "has other code"),
        ({}, "-ES", "cannot import all"),  # -S leaves out every installed library.
        (None, "-ES", "does not have"),
    ],
)
def test_a_worker_says_how_it_differs(copy, flags, answer, tmp_path):
    if copy is not None:
        install(tmp_path, **copy)
    command = [sys.executable, flags, "-c", "import pickle, sys; print(pickle.load(sys.stdin.buffer)())"]
    said = subprocess.check_output(command, input=pickle.dumps(remote.guarded("DONE".lower)), cwd=tmp_path)
    assert re.search(answer, said.decode().strip())


def test_an_executor_with_other_code_is_refused(tmp_path):
    install(tmp_path, edit=append)
    prefer = (f"import sys; sys.path.insert(0, {str(tmp_path)!r})",)
    with ProcessPoolExecutor(1, get_context("spawn"), exec, prefer) as pool:
        worker = pool.submit(os.getpid).result()
        with pytest.raises(asy.InputError, match=rf"\(process {worker}\) has other code"):
            asy.study(PLAN, executor=pool)


def test_a_cluster_is_refused_for_a_worker_that_joins_early_or_late(tmp_path, monkeypatch):
    install(tmp_path, number="0.0.1")
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    started, survey = [], remote.require_alike
    with LocalCluster(n_workers=0, processes=False, protocol="tcp", **local) as cluster, Client(cluster) as client:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address, "--no-nanny"]
        command += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--nthreads", "1"]

        def survey_then_join(surveyed):
            survey(surveyed)
            started.append(subprocess.Popen(command, cwd=tmp_path))

        try:
            with monkeypatch.context() as patch, pytest.raises(asy.InputError) as late:
                patch.setattr(remote, "require_alike", survey_then_join)
                asy.study(PLAN, out=tmp_path / "late", scheduler=cluster.scheduler_address)
            with pytest.raises(asy.InputError) as early:
                asy.study(PLAN, out=tmp_path / "early", scheduler=cluster.scheduler_address)
            (address,) = client.nthreads()
        finally:
            for process in started:
                process.kill()
                process.wait()
    assert f"worker {address} has version 0.0.1" in str(late.value) == str(early.value)
    assert list(cell_files(tmp_path / "late")) == ["plan.json"]
    assert not (tmp_path / "early").exists()
