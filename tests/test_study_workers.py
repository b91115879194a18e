"""The table is the same wherever a study runs, and whatever is killed on the way."""

import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from distributed import Client, LocalCluster

import asymptotics as asy
from asymptotics._studies import executors
from asymptotics._studies.formats import as_csv

PLAN = {
    "replicates": 30_000,
    "quantities": ["bias", "variance"],
    "order": 1,
    "grid": {"estimators": "plugin", "n": list(range(20, 140, 10)), "p": 2, "delta": 2},
}
posix = pytest.mark.skipif(os.name != "posix", reason="sends signals")


@pytest.fixture(scope="module")
def table():
    return as_csv(asy.study(PLAN, workers=1).rows)


@pytest.fixture
def start(tmp_path):
    """Runs the plan from a script that has no main guard."""
    started = []

    def launch(workers, progress="False"):
        script = tmp_path / f"script{len(started)}.py"
        script.write_text(
            "import signal, time, asymptotics as asy\n"
            "import asymptotics._studies.report as page; page.report = lambda *given: ''  # Drawing is slow.\n"
            f"asy.study({PLAN}, out={str(tmp_path / 'out')!r}, workers={workers}, progress={progress})"
        )
        started.append(subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE))
        return started[-1]

    yield launch
    for process in started:
        process.kill()
        process.wait()
        process.stdout.close()


def once(action):
    """A progress function that acts when a few cells are done."""
    return lambda done, total: done == 3 and action()


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_threads(table):
    with ThreadPoolExecutor(3) as pool:
        assert as_csv(asy.study(PLAN, executor=pool).rows) == table


def test_a_killed_pool_process_loses_nothing(table):
    earlier, killed = set(psutil.Process().children()), []

    def kill():
        new = set(psutil.Process().children()) - earlier
        killed.append(next(child for child in new if "LokyProcess" in " ".join(child.cmdline())))
        killed[0].kill()

    assert as_csv(asy.study(PLAN, workers=2, progress=once(kill)).rows) == table
    assert len(killed) == 1


@posix
def test_a_killed_study_resumes_and_leaves_no_worker(table, start, tmp_path, monkeypatch):
    monkeypatch.setattr("asymptotics._studies.report.report", lambda *given: "")
    process = start(2, "lambda done, total: done == 9 and (print(flush=True), time.sleep(600))")
    assert process.stdout.readline()
    children = psutil.Process(process.pid).children()
    process.kill()
    assert process.wait() == -signal.SIGKILL
    assert not (tmp_path / "out/table.csv").exists()
    found = asy.study(PLAN, out=tmp_path / "out", workers=1)
    assert found.resumed == 9
    assert len(found.expansions) == 2
    assert found.paths["table"].read_bytes() == table
    patience = time.monotonic() + 60
    while any(map(is_running, children)) and time.monotonic() < patience:
        time.sleep(0.1)
    assert len(children) >= 2
    assert not any(map(is_running, children))


@posix
def test_an_interrupted_study_ends(start):
    process = start(2, "lambda done, total: signal.raise_signal(signal.SIGINT)")
    assert process.wait(timeout=120) == -signal.SIGINT


def test_two_runs_share_a_folder(table, start, tmp_path):
    assert [process.wait() for process in [start(1), start(1)]] == [0, 0]
    assert (tmp_path / "out/table.csv").read_bytes() == table
    assert not list(tmp_path.rglob("*.part"))


@posix
def test_a_cluster_that_loses_a_worker(table):
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=2, threads_per_worker=2, **local) as cluster, Client(cluster) as client:
        victim = next(iter(client.run(os.getpid).values()))
        kill = once(lambda: os.kill(victim, signal.SIGKILL))
        assert as_csv(asy.study(PLAN, scheduler=cluster.scheduler_address, progress=kill).rows) == table
        assert victim not in client.run(os.getpid).values()


def test_an_unreachable_scheduler_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(executors, "_CONNECT_SECONDS", 0.5)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        with pytest.raises(asy.InputError, match="No Dask scheduler answers"):
            asy.study(PLAN, out=tmp_path / "out", scheduler=f"tcp://127.0.0.1:{held.getsockname()[1]}")
    assert not (tmp_path / "out").exists()
