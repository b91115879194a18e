"""A study's speed-up on two cores, and its memory: ``python -m tests.benchmarks.study``.

Each study runs in a fresh interpreter, so the times include starting the workers and deriving the series.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.timing import command_time, duration, print_cells, print_columns, ratio

THREE_MODELS = Path(__file__).parents[2] / "docs" / "examples" / "three_models.toml"

SCRIPT = """
import resource, sys, time
start = time.perf_counter()
import asymptotics as asy
asy.study({plan}, workers={workers})
peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
print(time.perf_counter() - start, peak / (2**20 if sys.platform == "darwin" else 2**10))
"""


def measure(estimator, sizes, replicates, workers):
    """Seconds of wall time, and the peak memory of the largest process in MiB."""
    plan = {"replicates": replicates, "grid": {"estimators": estimator, "n": sizes, "p": 3, "delta": 2}}
    script = SCRIPT.format(plan=plan, workers=workers)
    return map(float, subprocess.run([sys.executable, "-c", script], stdout=subprocess.PIPE, check=True).stdout.split())


def main():
    print_columns("study of `posterior`", "one core", "two cores", "ratio", "target")
    for label, sizes, replicates in [
        ("eight sizes", [25 * 2**k for k in range(8)], 4_000_000),
        ("one size", 100, 30_000_000),
    ]:
        (one, _), (two, _) = (measure("posterior", sizes, replicates, workers) for workers in (1, 2))
        print_cells(label, duration(one), duration(two), ratio(one / two), ratio(1.8))
    for power in (6, 8):
        _, peak = measure("plugin", 100, 10**power, 1)
        print(f"10^{power} replicates: peak memory {peak:.0f} MiB")
    with tempfile.TemporaryDirectory() as folder:
        seconds, _ = command_time(["study", THREE_MODELS, "--out", Path(folder, "study")], check=True)
    print(f"The three-model study: {duration(seconds)}")


if __name__ == "__main__":
    main()
