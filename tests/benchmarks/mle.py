"""Deriving the bias of two-parameter MLEs, and running the emitted Python on 1,000 points."""

import numpy as np

import asymptotics as asy
from tests.benchmarks.timing import duration, first_times, print_cells, print_columns

POINTS = 1000

DENSITIES = {
    "gamma": ("(a-1)*log(x) - x/b - a*log(b) - loggamma(a)", "oo"),
    "beta": ("loggamma(a+b) - loggamma(a) - loggamma(b) + (a-1)*log(x) + (b-1)*log(1-x)", 1),
    "Weibull": ("log(a) - a*log(b) + (a-1)*log(x) - (x/b)^a", "oo"),
    "Lomax": ("log(a/b) - (a+1)*log(1 + x/b)", "oo"),
    "Gompertz (integrals)": ("log(a*b) + a + b*x - a*exp(b*x)", "oo"),
    "Kumaraswamy": ("log(a*b) + (a-1)*log(x) + (b-1)*log(1 - x^a)", 1),
}


def steps(logpdf, upper):
    yield
    shape = asy.MLE(logpdf, support=(0, upper), positive="a b").of("a")
    asy.bias(shape)
    yield
    exec(asy.bias(shape, order=1).code("python", name="bias"), emitted := {})
    yield
    assert np.isfinite(emitted["bias"](n=50, a=np.linspace(1, 5, POINTS), b=np.linspace(4, 1.5, POINTS))).all()
    yield


def main():
    print_columns("density", "derive the second-order bias", "run the emitted first order on 1,000 points")
    for name, density in DENSITIES.items():
        derive, _, run = first_times(steps, *density)
        print_cells(name, duration(derive), duration(run))


if __name__ == "__main__":
    main()
