"""Expectations with known values, at locations and scales far from one: (integral, closed form, points (a, b))."""

import sympy as sp

from asymptotics._algebra.named import Integral, Measure
from asymptotics._algebra.special import phi

a, b = sp.symbols("a b", positive=True)
x = sp.Symbol("x", real=True)


def mean(body, density, lower=-sp.oo, upper=sp.oo, discrete=False):
    law = Measure(variable=x, density=density, lower=sp.S(lower), upper=sp.S(upper), knots=(), discrete=discrete)
    return Integral(stem="I", parameters=(a, b), body=body, law=law)(a, b)


GAMMA = x ** (a - 1) * sp.exp(-x / b) / sp.gamma(a) / b**a
BETA = x ** (a - 1) * (1 - x) ** (b - 1) * sp.gamma(a + b) / sp.gamma(a) / sp.gamma(b)
CAUCHY = 1 / (sp.pi * b * (1 + ((x - a) / b) ** 2))
POISSON = a**x * sp.exp(-a) / sp.gamma(x + 1)
FAR = [(2, 3), (1e6, 1e-6), (1e-6, 1e6), (1e9, 1), (1, 1e-9)]
CASES = {
    "normal": (mean((x - a) ** 2, phi((x - a) / b) / b), b**2, FAR),
    "cauchy": (mean(1 / (b**2 + (x - a) ** 2), CAUCHY), 1 / (2 * b**2), FAR),
    "laplace": (mean(abs(x - a), sp.exp(-abs(x - a) / b) / (2 * b)), b, FAR),
    "gumbel": (mean((x - a) / b, sp.exp(-(x - a) / b - sp.exp(-(x - a) / b)) / b), sp.EulerGamma + 0 * a, FAR),
    "two modes": (mean(x**2, (phi(x) + phi((x - a) / b) / b) / 2), (1 + a**2 + b**2) / 2, FAR),
    "gamma": (mean(sp.log(x / b), GAMMA, 0), sp.polygamma(0, a), [(0.5, 2), (0.1, 1e-6), (1e6, 1e6), (3, 1e12)]),
    "beta": (mean(sp.log(1 - x), BETA, 0, 1), sp.polygamma(0, b) - sp.polygamma(0, a + b), [(0.5, 0.25), (2e3, 1e3)]),
    "lomax": (mean(sp.log(1 + x / b), a / b * (1 + x / b) ** (-a - 1), 0), 1 / a, [(0.5, 2), (0.2, 1e6), (1e6, 1e-6)]),
    "poisson": (mean((x - a) ** 2, POISSON, 0, discrete=True), a, [(3, 1), (1e-6, 1), (1e6, 1)]),
    "binomial": (
        mean(x, sp.binomial(b, x) * a**x * (1 - a) ** (b - x), 0, b, discrete=True),
        a * b,
        [(0.25, 7), (0.5, 1), (0.9, 1e5)],
    ),
    "two-sided": (
        mean(x**2, (1 - a) / (1 + a) * a ** abs(x), discrete=True),
        2 * a / (1 - a) ** 2,
        [(0.5, 1), (0.99, 1)],
    ),
}
DIVERGENT = {
    "cauchy mean": mean(x - a, CAUCHY),
    "cauchy fifth moment": mean((x - a) ** 5, CAUCHY),
    "pole at an end": mean(1 / x, GAMMA, 0),
    "pole inside": mean(1 / (x - a), phi(x - a)),
    "growing kernel": mean(sp.exp(x), GAMMA, 0),
    "harmonic sum": mean(x, 1 / (x * (x + 1)), 1, discrete=True),
    "level sum": mean(2**x, 2**-x, 1, discrete=True),
}
