"""The timers and the tables that every benchmark uses."""

import math
import multiprocessing
import os
import subprocess
import sys
import time
from itertools import pairwise

from threadpoolctl import threadpool_limits

import asymptotics as asy


def best_time(work, *, repeats=5):
    """The least CPU time of several calls of ``work()``, in seconds summed over all threads."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def side_by_side(ours, baseline, *, repeats=5):
    """The `best_time` of each, taken in turns so that a change in the machine's speed reaches both.

    The baseline has one BLAS thread, since idle ones would spin and add to its time.
    """
    best = math.inf, math.inf
    for _ in range(repeats):
        own = best_time(ours, repeats=1)
        with threadpool_limits(1):
            best = min(best[0], own), min(best[1], best_time(baseline, repeats=1))
    return best


def first_times(steps, *arguments):
    """The CPU seconds between the yields of ``steps(*arguments)``, in a new process that has imported the package."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(_between_yields, [steps, *arguments])


def _between_yields(steps, *arguments):
    asy.bias, asy.MLE, asy.exact  # noqa: B018  (these load the package)
    return [later - earlier for earlier, later in pairwise(time.process_time() for _ in steps(*arguments))]


def in_r(script, *arguments):
    """What an R script prints, on one thread."""
    one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    return subprocess.check_output(["Rscript", "-e", script, *map(str, arguments)], env=one_thread, text=True)


def command_time(arguments, **how):
    """The seconds by the clock of one ``asymptotics`` command, and what it prints."""
    start = time.perf_counter()
    printed = subprocess.run([sys.executable, "-m", "asymptotics", *arguments], stdout=subprocess.PIPE, **how).stdout
    return time.perf_counter() - start, printed


def duration(seconds):
    """Seconds in the unit that suits them."""
    unit, size = next((pair for pair in [("s", 1), ("ms", 1e-3), ("µs", 1e-6)] if seconds >= pair[1]), ("ns", 1e-9))
    return f"{float(f'{seconds / size:.3g}'):g} {unit}"


def ratio(value):
    return f"{float(f'{value:.3g}'):,g}x"


def print_cells(*cells):
    """One line of a Markdown table."""
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_columns(*names):
    """Start a Markdown table."""
    print()
    print_cells(*names)
    print("|---" * len(names) + "|")


def print_header(*more):
    """Start a table of comparisons."""
    print_columns("work", "toolkit", "baseline", "ratio", "target", *more)


def print_row(work, ours, baseline, target, *more):
    """One comparison: both times in seconds, and the ratio that is aimed at, if there is one."""
    print_cells(
        work, duration(ours), duration(baseline), ratio(baseline / ours), ratio(target) if target else "-", *more
    )
