"""Every verb by the clock on all cores, as a command and in Python: ``python -m tests.benchmarks.verbs``.

A unit is the time of ``asymptotics derive apparent``, which is mostly that of starting Python and importing SymPy.
"""

import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from tests.benchmarks.timing import command_time, duration, print_cells, print_columns

# Short names for the options that define a likelihood.
LIKELIHOODS = {
    "GAMMA": '--logpdf "(a-1)*log(x)-x/s-a*log(s)-loggamma(a)" --support 0 oo --positive a,s',
    "WEIBULL": '--logpdf "log(k/s)+(k-1)*log(x/s)-(x/s)^k" --support 0 oo --positive k,s',
    "LOGIT": '--logpdf "x*eta-log(1+exp(eta))" --support 0 1 --discrete --predictor eta',
}
FILES = {"small.csv": (70, 6), "large.csv": (200_000, 30), "huge.csv": (2_000_000, 10)}
TARGETS = {
    "estimate small.csv --label y": 2.5,
    "rank --n 60 --p 4 --delta 1.7": 5,
    "derive posterior --model mixture --prior 0.35 --labelled 0.1 --n 900 --p 3 --delta 2.5": 6,
    "exact posterior_corrected --n 60 --p 3 --delta 1.5 --sampling mixed --prior 0.3": 10,
}
COMMANDS = [
    "--help",
    "list",
    'derive "expit(-w/D)" --prior prior --sampling mixed --order 3 --format c',
    "derive posterior_additional --model mixture --prior 0.35 --labelled 0.1 --n 900 --p 3 --delta 2.5",
    'derive "a*s^2" GAMMA --quantity mse',
    "derive k WEIBULL --censored 1.7 --n 80 --at k=1.3 --at s=1",
    "debias apparent --order 3 --prior 0.35",
    "edgeworth a GAMMA --studentized --n 45 --at a=3 --at s=2 --quantile 0.9",
    "information WEIBULL --censored c",
    "exact posterior --n 33 --p 5 --delta 1.3",
    "exact posterior_additional --n 3000000 --p 700 --delta 4.5 --sampling mixed --prior 0.2",
    "simulate plugin posterior --n 33 --p 5 --delta 1.3",
    "simulate plugin posterior --n 330 --p 50 --delta 1.3",
    "simulate leave_one_out kfold --n 900 --p 30 --delta 2.5 --replicates 1000",
    "check apparent --p 2 --delta 1.3",
    "check leave_one_out --p 40 --delta 3.5 --prior 0.2 --sampling mixed",
    "plan --p 5 --delta 1.3 --excess 0.02",
    "plan --p 50 --delta 1.3 --excess 0.002",
    "plan --p 5 --delta 1.3 --n 130",
    "plan --p 25 --delta 2.5 --excess 0.004 --model logistic",
    "rank --n 50 --p 5 --delta 1.3 --prior 0.4",
    "rank --n 500 --p 50 --delta 1.3",
    "estimate small.csv --label y --all",
    "estimate small.csv --label y --model logistic",
    "estimate large.csv --label y",
    "estimate huge.csv --label y",
    "fit small.csv --response y --design x0,x1,x2 --intercept LOGIT",
    "fit huge.csv --response y --design x0,x1,x2 --intercept LOGIT --method firth",
]
IN_PYTHON = """
import contextlib, io, sys, time
import asymptotics as asy
from asymptotics._cli.main import main
asy.simulate, asy.check, asy.estimate
start = time.perf_counter()
with contextlib.redirect_stdout(io.StringIO()):
    main(sys.argv[1:])
print(time.perf_counter() - start)
"""


def write_data(path, n, p):
    rng = np.random.default_rng(0)
    y = rng.random(n) < 0.4
    table = np.c_[rng.standard_normal((n, p)) + y[:, None] * 2 / p**0.5, y]
    np.savetxt(path, table, "%.6g", ",", header=",".join([*(f"x{j}" for j in range(p)), "y"]), comments="")


def words(command):
    return [part for word in shlex.split(command) for part in shlex.split(LIKELIHOODS.get(word, shlex.quote(word)))]


def main():
    with tempfile.TemporaryDirectory() as folder:

        def whole(command):
            return command_time(words(command), cwd=folder, check=True)[0]

        for name, shape in FILES.items():
            write_data(Path(folder, name), *shape)
        print_columns("command", "time", "unit", "units", "target")
        for command, target in TARGETS.items():
            unit, seconds = np.min([[whole("derive apparent"), whole(command)] for _ in range(3)], axis=0)
            print_cells(f"`{command}`", duration(seconds), duration(unit), f"{seconds / unit:.1f}", target)
        print_columns("command", "in Python, after the imports", "as a command")
        for command in COMMANDS:
            inside = float(subprocess.check_output([sys.executable, "-c", IN_PYTHON, *words(command)], cwd=folder))
            print_cells(f"`{command}`", duration(inside), duration(whole(command)))


if __name__ == "__main__":
    main()
