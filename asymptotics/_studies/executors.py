"""Where cells run: in this process, in a pool of processes, on a Dask cluster or on the user's executor."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, as_completed
from contextlib import contextmanager
from functools import partial
from typing import Any

from asymptotics._algebra.parser import whole_number
from asymptotics._studies import remote
from asymptotics._studies.cells import Cell, Outcome, compute
from numeric.errors import AsymptoticsError, InputError, require_count
from numeric.simulation.blocks import MAX_WORKERS

_ATTEMPTS = 3
_CONNECT_SECONDS = 10
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)

Finish = Callable[[int, Outcome], None]
Runner = Callable[[Mapping[int, Cell], Finish], None]
"""Computes numbered cells, and reports each as it is finished."""


@contextmanager
def runner(workers: Any, executor: Any, scheduler: Any) -> Iterator[Runner]:
    """Give the `Runner` for whichever of the three the user named. It serves until the block ends."""
    if sum(given is not None for given in (workers, executor, scheduler)) > 1:
        raise InputError("Give only one of workers, executor and scheduler.")
    if scheduler is not None:
        with _cluster(scheduler) as cluster:
            yield lambda cells, finish: _on_executor(cluster, cells, finish)
    elif executor is not None:
        if not isinstance(executor, Executor):
            raise InputError("executor must be a concurrent.futures executor; for Dask give client.get_executor().")
        yield lambda cells, finish: _on_executor(executor, cells, finish)
    else:
        from joblib import cpu_count

        count = min(cpu_count(), MAX_WORKERS) if workers is None else whole_number("workers", workers, 1)
        require_count("workers", count, 1, MAX_WORKERS)
        yield lambda cells, finish: _locally(count, cells, finish)


def _drain(
    submit: Callable[[Cell], Future[Outcome]],
    left: dict[int, Cell],
    finish: Finish,
    futures: dict[Future[Outcome], int],
) -> None:
    """Run the cells, taking each out of ``left`` and ``futures`` when it is finished. A failure is raised last."""
    for index, cell in left.items():
        futures[submit(cell)] = index
    for future in as_completed(futures):
        if not future.cancelled() and not future.exception():
            finish(futures[future], future.result())
            del left[futures.pop(future)]
    for future in futures:
        future.result()


def _lost(cause: str) -> AsymptoticsError:
    return AsymptoticsError(f"{cause}; run the study again, which resumes from its output folder.")


def _on_executor(executor: Executor, cells: Mapping[int, Cell], finish: Finish) -> None:
    futures: dict[Future[Outcome], int] = {}
    try:
        _drain(
            lambda cell: executor.submit(remote.guarded(partial(compute, cell))),
            dict(cells),
            lambda index, result: finish(index, remote.accepted(result)),
            futures,
        )
    except (BrokenExecutor, CancelledError):
        raise _lost("The executor stopped before the study was done") from None
    finally:
        for future in futures:
            future.cancel()


def _locally(workers: int, cells: Mapping[int, Cell], finish: Finish) -> None:
    """Run cells in this process or in a pool of our own, which is started again if its workers are killed.

    loky starts fresh interpreters that do not import the user's script, so it needs no guard and forks no thread.
    """
    if min(workers, len(cells)) <= 1:
        for index, cell in cells.items():
            finish(index, compute(cell))
        return
    from joblib.externals.loky import ProcessPoolExecutor

    left, failures = dict(cells), 0
    while left:
        before = len(left)
        pool = ProcessPoolExecutor(min(workers, before), env=_ONE_THREAD, initializer=_follow, initargs=(os.getpid(),))
        try:
            _drain(partial(pool.submit, compute), left, finish, {})
        except BrokenExecutor:
            failures = failures + 1 if len(left) == before else 1
            if failures == _ATTEMPTS:
                raise _lost("Worker processes keep being killed, perhaps for want of memory") from None
        finally:
            # Nothing is cancelled first: loky hangs if it has to abort a cancelled future.
            pool.shutdown(kill_workers=True)


def _follow(parent: int) -> None:
    """Make a worker end when the study's process does, even if that is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(address: Any) -> Iterator[Executor]:
    if not isinstance(address, str) or not address.strip():
        raise InputError(f"scheduler must be an address such as tcp://127.0.0.1:8786, not {address!r}.")
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("A scheduler needs Dask; install bias-asymptotics[cluster].") from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"No Dask scheduler answers at {address}; check the address and that it runs.") from None
    with client:
        remote.require_alike(client)
        try:
            yield client.get_executor(pure=False)
        except KilledWorker:
            raise _lost("One cell keeps killing Dask workers, perhaps for want of memory") from None
