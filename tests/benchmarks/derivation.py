"""Derivation and quadrature, beside their yardsticks."""

import functools
import resource

import numpy as np
from sympy.core.cache import clear_cache

import asymptotics as asy
from asymptotics._families.classification import sums
from asymptotics._problem import quantity
from tests.benchmarks.baselines import batched_numpy, sympy_plugin
from tests.benchmarks.timing import best_time, duration, print_header, print_row

SECOND_ORDERS = [
    (asy.mse, "ubar", {}),
    (asy.mse, "leave_one_out", {"model": "logistic"}),
    (asy.bias, "bootstrap", {"prior": 0.35}),
    (asy.bias, "b632", {"model": "mixture"}),
    (asy.bias, "posterior", {"model": "probit", "prior": 0.35}),
    (asy.mse, "posterior", {"model": "probit", "prior": 0.35}),
    (asy.bias, "posterior", {"mislabelled": "a"}),
    (asy.bias, "ubar", {"contamination": (0.1, 9)}),
    (asy.bias, "posterior", {"model": "logistic", "variances": 3, "prior": 0.35}),
    (asy.bias, "posterior", {"model": "logistic", "mislabelled": 0.1, "prior": 0.35}),
    (asy.bias, "bootstrap", {"model": "logistic", "contamination": (0.1, 9), "prior": 0.35}),
]


def uncached(work):
    def run():
        clear_cache()
        quantity._coefficients.cache_clear()
        sums.cumulant.cache_clear()
        work()

    return run


def main():
    high = best_time(uncached(lambda: asy.mean("actual", order=8)), repeats=2)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    series = best_time(uncached(lambda: sympy_plugin(3)), repeats=1)
    print_header()
    print_row("derive `plugin` to order 3", best_time(uncached(lambda: asy.mean("plugin", order=3))), series, 100)
    print_row(f"derive `actual` to order 8 (peak {memory:.0f} MB)", high, series, 1)
    quadrature = best_time(lambda: asy.exact("actual", n=40, p=4, delta=2))
    print_row("`exact` of `actual`, n=40, p=4", quadrature, best_time(lambda: batched_numpy("normal", 40, 4, 10**4)), 1)
    print("\n| second-order bias of `posterior`, symbolic prior | derive | then 1,000 points |\n|---|---|---|")
    for model in ("logistic", "mixture"):
        bias = functools.partial(asy.bias, "posterior", model=model, prior="prior")
        derived = best_time(uncached(bias), repeats=1)
        grid = {"n": 500, "p": 3, "delta": np.linspace(1, 4, 1000), "prior": np.linspace(0.2, 0.8, 1000)}
        evaluated = best_time(lambda bias=bias, grid=grid: bias().lambdify()(**grid), repeats=1)
        print(f"| {model} | {duration(derived)} | {duration(evaluated)} |")
    print("\n| second order of | settings | derive |\n|---|---|---|")
    for verb, name, settings in SECOND_ORDERS:
        seconds = best_time(uncached(functools.partial(verb, name, **settings)), repeats=1)
        stated = ", ".join(f"{key}={value}" for key, value in settings.items()) or "default"
        print(f"| {verb.__name__} of `{name}` | {stated} | {duration(seconds)} |", flush=True)


if __name__ == "__main__":
    main()
