"""Estimating on data beside R, and on large data: ``python -m tests.benchmarks.estimation``."""

import multiprocessing
import resource
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np

import asymptotics as asy
from tests.benchmarks.timing import best_time, duration, in_r, print_cells, print_columns, print_header, print_row

# The estimator, the call in R, n, p, the calls in one timing here and in R, and the target.
CASES = [
    ("leave_one_out", "MASS::lda", 200, 10, 300, 300, 2),
    ("leave_one_out", "MASS::lda", 20_000, 20, 5, 5, 2),
    ("b632plus", "ipred::errorest", 200, 10, 10, 1, 50),
]
BASELINES = """
suppressMessages({library(MASS); library(ipred)})
d <- read.csv(commandArgs(TRUE)[1], header = FALSE)
y <- factor(d$V1); x <- as.matrix(d[-1]); d <- data.frame(y, x)
classes <- function(object, newdata) predict(object, newdata)$class
work <- switch(commandArgs(TRUE)[2], leave_one_out = function() lda(x, y, CV = TRUE),
               b632plus = function() errorest(y ~ ., d, model = lda, predict = classes, estimator = "632plus",
                                              est.para = control.errorest(nboot = 200)))
calls <- as.integer(commandArgs(TRUE)[3])
cat(min(replicate(5, sum(system.time(for (i in 1:calls) work())[1:2]))) / calls)
"""


def sample(n, p):
    x, y = np.random.default_rng(0).standard_normal((n, p)), np.arange(n) % 2
    x[:, 0] += 2 * y
    return x, y


def against_r():
    print_header()
    for name, rival, n, p, calls, calls_in_r, target in CASES:
        x, y = sample(n, p)
        with tempfile.TemporaryDirectory() as folder:
            np.savetxt(path := Path(folder) / "sample.csv", np.column_stack([y, x]), delimiter=",")
            baseline = float(in_r(BASELINES, path, name, calls_in_r))
        ours = best_time(partial(repeated, x, y, name, calls)) / calls
        print_row(f"`{name}` at n={n:,}, p={p}, beside `{rival}`", ours, baseline, target)


def repeated(x, y, name, calls):
    for _ in range(calls):
        asy.estimate(x, y, estimators=name)


def large_case(model, n):
    """The seconds, and the peak memory of the whole process over the size of the data."""
    x, y = sample(n, 50)
    seconds = best_time(lambda: str(asy.estimate(x, y, model=model)), repeats=1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return seconds, peak / x.nbytes


def large_cases():
    print_columns("the default table at n=10^6, p=50", "time", "peak memory over the data's", "target")
    for model in ("normal", "logistic", "quadratic"):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            seconds, memory = pool.submit(large_case, model, 10**6).result()
        print_cells(model, duration(seconds), f"{memory:.2f}", 3)


if __name__ == "__main__":
    against_r()
    large_cases()
