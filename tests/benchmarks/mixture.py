"""One mixture replicate beside mclust and scikit-learn, on one thread: ``python -m tests.benchmarks.mixture``.

The toolkit's time includes drawing the sample and computing the estimators. The baselines are timed on the fit alone,
from the labelled start, at a tolerance of 1e-10.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

import asymptotics as asy
from tests.benchmarks.timing import best_time, duration, print_header, print_row

REPLICATES = 20_000
CASES = [(200, 2, 100), (500, 4, 50)]
MCLUST = """
suppressMessages(library(mclust))
arguments <- commandArgs(TRUE)
samples <- lapply(split(table <- read.table(arguments[1]), table[[1]]), as.matrix)
control <- emControl(tol = 1e-10)
fit <- function(s) meEEE(s[, -(1:2)], cbind(s[, 2], 1 - s[, 2]), control = control)
cat(min(replicate(3, system.time(lapply(samples, fit))[["user.self"]])) / length(samples))
"""
FIRST_FIT = """
import time, numba, numpy as np
from numeric.fitters.mixture import fit_mixture
start = time.process_time()
fit_mixture(np.arange(6.0).reshape(1, 6, 1), np.arange(6)[None] < 3)
print(time.process_time() - start)
"""


def draw(count, n, p, *, delta=2, seed=0):
    """Samples from two equally likely classes, and their labels."""
    rng = np.random.default_rng(seed)
    x, first = rng.normal(size=(count, n, p)), rng.random((count, n)) < 0.5
    x[..., 0] += delta * first
    return x, first


def labelled_fit(x, first):
    """The proportions, means and common covariance, given each point's weight in class 1."""
    weights = np.stack([1.0 * first, 1.0 - first])
    means = weights @ x / weights.sum(1, keepdims=True)
    scatter = sum((x - mean).T * weight @ (x - mean) for mean, weight in zip(means, weights, strict=True))
    return weights.mean(1), means, scatter / len(x)


def gaussian_mixture(x, first, *, tol):
    """scikit-learn's model, set to start from the labelled fit."""
    priors, means, covariance = labelled_fit(x, first)
    start = {"weights_init": priors, "means_init": means, "precisions_init": np.linalg.inv(covariance)}
    return GaussianMixture(
        2, covariance_type="tied", tol=tol, reg_covar=0, max_iter=100_000, init_params="random", **start
    )


def scikit_learn_time(x, first):
    models = [gaussian_mixture(*sample, tol=1e-10) for sample in zip(x, first, strict=True)]
    return best_time(lambda: list(map(GaussianMixture.fit, models, x)), repeats=2) / len(x)


def printed_time(command, **environment):
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"} | environment
    return float(subprocess.check_output(command, env=environment, text=True))


def mclust_time(x, first):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "samples.txt")
        np.savetxt(path, np.c_[np.arange(len(x)).repeat(x.shape[1]), first.ravel(), np.concatenate(x)])
        return printed_time(["Rscript", "-e", MCLUST, path])


def why_no_mclust():
    if shutil.which("Rscript") is None:
        return "R is not installed"
    if subprocess.run(["Rscript", "-e", "library(mclust)"], capture_output=True, check=False).returncode:
        return "R has no mclust package"
    return None


def main():
    reason = why_no_mclust()
    print_header()
    for n, p, target in CASES:
        work = partial(asy.simulate, ["actual", "posterior"], model="mixture", n=n, p=p, delta=2, rng=0, workers=1)
        ours = best_time(partial(work, replicates=REPLICATES), repeats=3) / REPLICATES
        x, first = draw(200, n, p)
        name = f"mixture replicate at n={n}, p={p}"
        if reason:
            print(f"| {name}, beside mclust | {duration(ours)} | skipped: {reason} | | 25x |")
        else:
            print_row(f"{name}, beside mclust", ours, mclust_time(x, first), 25)
        print_row(f"{name}, beside scikit-learn", ours, scikit_learn_time(x[:40], first[:40]), target)
    with tempfile.TemporaryDirectory() as cache:
        cold, warm = (printed_time([sys.executable, "-c", FIRST_FIT], NUMBA_CACHE_DIR=cache) for _ in range(2))
    print(f"\nThe fitter compiles once, in {duration(cold)}; a later process loads it in {duration(warm)}.")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
