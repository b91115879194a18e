"""Deriving the bias of two-parameter MLEs, and running the emitted Python on 1,000 points."""

import functools

import numpy as np
from sympy.core.cache import clear_cache

import asymptotics as asy
from asymptotics._algebra import named
from asymptotics._codegen import compiled
from asymptotics._families.likelihood import series
from asymptotics._families.likelihood.expectations.means import _means
from asymptotics._problem import quantity
from tests.benchmarks.timing import best_time, print_header, print_row

MLE_TOOLS = 5e-3
"""Seconds that R's mle.tools takes for the first-order bias at one point: a fixed figure, not measured in this run."""
POINTS = 1000

DENSITIES = {
    "gamma": ("(a-1)*log(x) - x/b - a*log(b) - loggamma(a)", "oo", 100),
    "beta": ("loggamma(a+b) - loggamma(a) - loggamma(b) + (a-1)*log(x) + (b-1)*log(1-x)", 1, 100),
    "Weibull": ("log(a) - a*log(b) + (a-1)*log(x) - (x/b)^a", "oo", 100),
    "Lomax": ("log(a/b) - (a+1)*log(1 + x/b)", "oo", 100),
    "Gompertz (integrals)": ("log(a*b) + a + b*x - a*exp(b*x)", "oo", 5),
    "Kumaraswamy": ("log(a*b) + (a-1)*log(x) + (b-1)*log(1 - x^a)", 1, 5),
}


def derived(logpdf, upper, order):
    clear_cache()
    shared = (named.abbreviation, named._parts, named._of_expression, compiled._code)
    for cached in (_means, series.coefficient, quantity._coefficients, *shared):
        cached.cache_clear()
    return asy.bias(asy.MLE(logpdf, support=(0, upper), positive="a b").of("a"), order=order)


def emitted(expansion):
    namespace = {}
    exec(expansion.code("python", name="bias"), namespace)
    return namespace["bias"]


def main():
    print_header()
    for name, (logpdf, upper, _) in DENSITIES.items():
        seconds = best_time(functools.partial(derived, logpdf, upper, 2), repeats=2)
        print_row(f"derive the second-order bias, {name}, against 2 s", seconds, 2, 1)
    grid = {"n": 50, "a": np.linspace(1, 5, POINTS), "b": np.linspace(4, 1.5, POINTS)}
    for name, (logpdf, upper, target) in DENSITIES.items():
        run = functools.partial(emitted(derived(logpdf, upper, 1)), **grid)
        assert np.isfinite(run()).all()
        print_row(f"emitted first-order bias on 1,000 points, {name}", best_time(run), MLE_TOOLS * POINTS, target)


if __name__ == "__main__":
    main()
