"""The default `check` as a whole command, by the clock on all cores, and how sharply it resolves the last coefficient.

The argument, if any, is the folder of another checkout. Its commands are run beside ours, as the baseline.
"""

import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

from tests.benchmarks.timing import duration

HALF = "--support 0 oo"
CHECKS = {
    "bias of `posterior`, logistic": "posterior --model logistic",
    "the same, mixture at p=3, delta=2": "posterior --model mixture --p 3 --delta 2",
    "the same, mixture at its usual point": "posterior --model mixture",
    "bias of the gamma shape": (
        f'a --logpdf "(a-1)*log(x)-x/s-a*log(s)-loggamma(a)" {HALF} --positive a,s --at a=2 --at s=1'
    ),
    "bias of the generalised gamma's power": (
        f'k --logpdf "log(k)-a*k*log(s)+(a*k-1)*log(x)-(x/s)^k-loggamma(a)" {HALF} --positive a,k,s '
        "--at a=1 --at k=1.5 --at s=1"
    ),
    "bias of a correlation": '"corr(x, y)" --distribution "x,y=bivariate_normal(0, 0, 1, 1, 0.6)"',
    "mse of `plugin`": "plugin --quantity mse",
    "mse of `apparent`": "apparent --quantity mse",
    "bias of `apparent`, quadratic": "apparent --model quadratic",
}


def run(checkout, arguments):
    """The seconds, and the resolution as a share of the coefficient."""
    command = [sys.executable, "-m", "asymptotics", "check", *shlex.split(arguments), "--seed", "0", "--json"]
    start = time.perf_counter()
    done = subprocess.run(command, cwd=checkout, env=os.environ | {"PYTHONPATH": ""}, capture_output=True, check=False)
    seconds, rows = time.perf_counter() - start, json.loads(done.stdout)["rows"]
    last = [row for row in rows if row["order"] == rows[-1]["order"]]
    return seconds, min((row["resolution"] or float("inf")) / abs(row["claimed"] or 1) for row in last)


def main():
    checkouts = [Path(__file__).parents[2], *map(Path, sys.argv[1:2])]
    for checkout in checkouts:  # Numba compiles on first use.
        for model in ("normal", "logistic", "mixture", "quadratic"):
            run(checkout, f"apparent --model {model} --order 1 --replicates 20000")
    print("| check | time | resolution | baseline | its resolution | ratio |\n|---|---|---|---|---|---|")
    for name, arguments in CHECKS.items():
        found = [run(checkout, arguments) for checkout in checkouts]
        cells = [f"{duration(seconds)} | {share:.1g}" for seconds, share in found]
        ratio = [f"{seconds / found[0][0]:.2g}x" for seconds, _ in found[1:]]
        print(f"| {' | '.join([name, *cells, *ratio])} |", flush=True)


if __name__ == "__main__":
    main()
