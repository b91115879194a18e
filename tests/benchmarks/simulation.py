"""One replicate of `simulate`, on its defaults, beside its baselines: ``python -m tests.benchmarks.simulation``."""

import math
from functools import partial

import numpy as np
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis

import asymptotics as asy
from tests.benchmarks.baselines import batched_numpy
from tests.benchmarks.timing import print_header, print_row, ratio, side_by_side

REPLICATES = 100_000
"""The default of `simulate`."""
NUMBERS = 10**7
"""The baseline draws this many in one timing."""
TEST_POINTS = 10_000


def replicate_times(baseline, n, p, estimator="posterior", **keywords):
    """The seconds of one replicate of the actual error and the estimator, here and in batched NumPy."""
    count, replicates = NUMBERS // (n * p), keywords.get("replicates", REPLICATES)
    work = partial(asy.simulate, ["actual", estimator], n=n, p=p, delta=2, rng=0, **keywords)
    ours, theirs = side_by_side(work, partial(batched_numpy, baseline, n, p, count, 0, estimator), repeats=3)
    return ours / replicates, theirs / count


def normal():
    print_header("the same method")
    for n, p, targets in [(40, 4, (10, 3)), (200, 20, (200, 12))]:
        for estimator, target in zip(("plugin", "posterior"), targets, strict=True):
            ours, theirs = replicate_times("normal", n, p, estimator, raw=True, replicates=20_000)
            work = f"`{estimator}` at n={n}, p={p}, from seven scalars"
            print_row(work, *replicate_times("normal", n, p, estimator), target, ratio(theirs / ours))
    print_row("`posterior` at n=100, p=8, with `raw=True`", *replicate_times("normal", 100, 8, raw=True), 2, "this row")


def regressions():
    print_header()
    own = asy.linear_rule("own", loss="log(1 + exp(-w))")
    for n, p, target in [(100, 4, 4), (400, 10, 2.5)]:
        times = partial(replicate_times, n=n, p=p, replicates=REPLICATES * 100 // n)
        print_row(f"logistic replicate at n={n}, p={p}", *times("logistic", model="logistic"), target)
        print_row("the same, typed as a loss", *times("logistic", model=own), 1)
        print_row(f"probit replicate at n={n}, p={p}", *times("probit", model="probit"), 2)


def quadratic_by_scikit_learn(replicates):
    """Fit on a fresh sample, and count the errors on a fresh test set."""
    generator = np.random.default_rng(0)

    def sample(size):
        x, y = generator.standard_normal((size, 8)), np.arange(size) % 2
        x[:, 0] += 2 * y
        return x, y

    return [QuadraticDiscriminantAnalysis().fit(*sample(200)).score(*sample(TEST_POINTS)) for _ in range(replicates)]


def better_methods():
    print_header("the same method")
    work = partial(asy.simulate, ["actual", "posterior"], model="logistic", n=200, p=3, delta=2, rng=0, replicates=5000)
    error = work().bias("posterior").error
    count = math.ceil(np.nanvar(np.diff(batched_numpy("logistic", 200, 3, 20_000, 0))) / error**2)
    times = side_by_side(work, partial(batched_numpy, "logistic", 200, 3, count, 0), repeats=2)
    ours, theirs = replicate_times("logistic", 200, 3, model="logistic", controls=False)
    words = f"logistic bias of `posterior` to ±{error:.0e} at n=200, p=3, with control variates"
    print_row(words, *times, 150, ratio(theirs / ours))

    work = partial(asy.simulate, model="quadratic", n=200, p=8, delta=2, rng=0)
    count = asy.formula("Heaviside(-w)", on="new")
    tested = partial(work, count, raw=True, additional=TEST_POINTS, replicates=500)
    same = side_by_side(tested, partial(quadratic_by_scikit_learn, 500), repeats=2)
    ours, theirs = side_by_side(partial(work, "actual"), partial(quadratic_by_scikit_learn, 200), repeats=2)
    words = "quadratic replicate at n=200, p=8, with its exact error, beside scikit-learn and a test set"
    print_row(words, ours / REPLICATES, theirs / 200, 50, ratio(same[1] / same[0]))


if __name__ == "__main__":
    normal()
    regressions()
    better_methods()
