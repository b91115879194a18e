"""Speed beside batched NumPy on one thread, then the default resolutions: ``python -m tests.benchmarks.logistic``."""

import time
from fractions import Fraction
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

import asymptotics as asy
from asymptotics._bridge.rules import compiled_equations
from numeric.setting import Setting
from tests.benchmarks.baselines import batched_numpy
from tests.benchmarks.timing import best_time, duration, print_header, print_row
from tests.numeric_layer.by_hand import ESTIMATORS, bias, rates, simulate

ACTUAL, POSTERIOR = ESTIMATORS["actual"], ESTIMATORS["posterior"]
# The model, p, delta, the prior, and the coefficients of the bias of the posterior estimator.
BIASES = [
    ("logistic", 3, 2, "0.5", (0, -1.7005574, -5.15419)),
    ("mixture", 2, 3, "0.4", (0, -1.3414064, -26.89836)),
]


def logistic(n, p, replicates, loss=None):
    """With a ``loss``, the rule is a user's, and is fitted by the general fitter."""
    equations = loss and compiled_equations(asy.linear_rule("own", loss=loss))
    setting = Setting(model="own" if loss else "logistic", p=p, delta=2, sampling="mixed", equations=equations)
    return simulate([ACTUAL, POSTERIOR], setting, n, replicates=replicates, rng=0, workers=1)


def replicate_times(n, p, replicates, loss=None):
    """The seconds for one replicate here and in the baseline."""
    ours = best_time(partial(logistic, n, p, replicates, loss)) / replicates
    return ours, best_time(partial(batched_numpy, "logistic", n, p, replicates // 5, 0)) / (replicates // 5)


def speeds():
    first_call = best_time(partial(logistic, 100, 4, 100), repeats=1)
    print(f"First call, which compiles unless Numba's cache is filled: {duration(first_call)}\n")
    print_header()
    for n, p, replicates in [(100, 4, 100_000), (400, 10, 20_000)]:
        print_row(f"logistic replicate at n={n}, p={p}", *replicate_times(n, p, replicates), 2.5)
        for loss in ("log(1 + exp(-w))", "-log(Phi(w))"):
            print_row(f"replicate of the loss {loss} at n={n}, p={p}", *replicate_times(n, p, replicates, loss), 1)
    replicates, error = 100_000, 1e-6
    variance = replicates * logistic(200, 3, replicates).value([{"posterior": 1, "actual": -1}]).error ** 2
    plain = np.nanvar(np.diff(batched_numpy("logistic", 200, 3, 20_000, 0)))
    ours, baseline = replicate_times(200, 3, replicates)
    work = f"logistic bias of posterior to ±{error:g} at n=200, p=3"
    print_row(work, ours * variance / error**2, baseline * plain / error**2, 150)


def resolutions():
    print(
        "\n| bias of posterior | order | claimed | recovered | resolution | on all cores |\n|---|---|---|---|---|---|"
    )
    for model, p, delta, prior, claimed in BIASES:
        setting = Setting(model=model, p=p, delta=delta, prior=float(prior), fraction=Fraction(prior), sampling="mixed")
        start = time.perf_counter()
        found = rates(setting).by_simulation(bias("posterior"), claimed, rng=0)
        elapsed = duration(time.perf_counter() - start)
        for k in (1, 2):
            figures = f"{claimed[k]:.4f} | {found.values[k]:.4f} | {found.resolutions[k] / abs(claimed[k]):.2%}"
            print(f"| {model}, p={p}, delta={delta}, prior={prior} | {k} | {figures} | {elapsed} |", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        speeds()
        resolutions()
