"""One mixture replicate beside mclust and scikit-learn: ``python -m tests.benchmarks.mixture``.

The toolkit's time includes drawing the sample and computing the estimators. The baselines are timed on the fit alone,
from the labelled start, at a tolerance of 1e-10.
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.mixture import GaussianMixture

import asymptotics as asy
from tests.benchmarks.timing import best_time, in_r, print_header, print_row, side_by_side

REPLICATES, FITS = 100_000, 40
CASES = [(200, 2, 100), (500, 4, 50)]
MCLUST = """
suppressMessages(library(mclust))
arguments <- commandArgs(TRUE)
samples <- lapply(split(table <- read.table(arguments[1]), table[[1]]), as.matrix)
control <- emControl(tol = 1e-10)
fit <- function(s) meEEE(s[, -(1:2)], cbind(s[, 2], 1 - s[, 2]), control = control)
cat(min(replicate(3, system.time(lapply(samples, fit))[["user.self"]])) / length(samples))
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


def by_scikit_learn(x, first):
    return [gaussian_mixture(sample, labels, tol=1e-10).fit(sample) for sample, labels in zip(x, first, strict=True)]


def mclust_time(x, first):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "samples.txt")
        np.savetxt(path, np.c_[np.arange(len(x)).repeat(x.shape[1]), first.ravel(), np.concatenate(x)])
        return float(in_r(MCLUST, path))


def main():
    print_header()
    for n, p, target in CASES:
        work = partial(asy.simulate, ["actual", "posterior"], model="mixture", n=n, p=p, delta=2, rng=0)
        (x, first), name = draw(200, n, p), f"mixture replicate at n={n}, p={p}"
        ours, theirs = side_by_side(work, partial(by_scikit_learn, x[:FITS], first[:FITS]), repeats=2)
        print_row(f"{name}, by Newton's method beside scikit-learn's EM", ours / REPLICATES, theirs / FITS, target)
        ours = best_time(work, repeats=1) / REPLICATES
        print_row(f"{name}, by Newton's method beside mclust's EM", ours, mclust_time(x, first), 25)


if __name__ == "__main__":
    main()
