"""A covariate that is drawn from a named law: its measure, the means that are closed, and values to test at."""

from collections.abc import Callable
from typing import Any

import sympy as sp

from asymptotics._algebra.named import Measure
from asymptotics._families.means.laws import Law
from asymptotics._families.means.moments import Moments
from numeric.errors import UnsupportedError


def measure(law: Law, z: sp.Symbol) -> Measure:
    law = law.basic
    a, b = law.arguments[0], law.arguments[-1]
    if law.name == "normal":
        return Measure.gaussian(z, a, b)
    laws: dict[str, Callable[[], tuple[sp.Expr, Any, Any]]] = {
        "gamma": lambda: (z ** (a - 1) * sp.exp(-z / b) / (sp.gamma(a) * b**a), 0, sp.oo),
        "poisson": lambda: (a**z * sp.exp(-a) / sp.gamma(z + 1), 0, sp.oo),
        "binomial": lambda: (sp.binomial(a, z, evaluate=False) * b**z * (1 - b) ** (a - z), 0, a),
        "uniform": lambda: (1 / (b - a), a, b),
        "lognormal": lambda: (sp.exp(-((sp.log(z) - a) ** 2) / (2 * b**2)) / (z * b * sp.sqrt(2 * sp.pi)), 0, sp.oo),
        "beta": lambda: (z ** (a - 1) * (1 - z) ** (b - 1) * sp.gamma(a + b) / (sp.gamma(a) * sp.gamma(b)), 0, 1),
    }
    density, lower, upper = laws[law.name]()
    return Measure(
        variable=z, density=density, lower=sp.S(lower), upper=sp.S(upper), knots=(), discrete=law.is_discrete
    )


def closed_mean(law: Law, term: sp.Expr, z: sp.Symbol) -> sp.Expr | None:
    """The mean of a product of powers, logarithms and exponentials, where it is closed and always finite."""
    if law.divergence(term, z) is not None:
        return None
    try:
        value = law.moment(term, z)
    except UnsupportedError:
        return None
    return Moments(law.cumulant, sp.S.One).moment((int(sp.degree(term, z)),)) if value is None else value


def values(law: Law) -> list[sp.Rational]:
    """Three typical values of a law whose arguments are numbers, and then one far out on each side."""
    law = law.basic
    a, b = float(law.arguments[0]), float(law.arguments[-1])
    if law.name == "normal":
        found = [a + b * k for k in (1.3, -0.7, 0.43, -5, 5)]
    elif law.name in ("uniform", "beta"):
        lower, upper = (a, b) if law.name == "uniform" else (0, 1)
        found = [lower + (upper - lower) * share for share in (0.83, 0.37, 0.58, 1e-4, 1 - 1e-4)]
    elif law.is_discrete:
        last = a if law.name == "binomial" else int(a + 5 * a**0.5 + 5)
        found = [min(3, last), 1, min(2, last), 0, last]
    else:
        centre = a * b if law.name == "gamma" else float(sp.exp(a))
        found = [centre * k for k in (1.3, 0.37, 2.1, 1e-3, 10)]
    return [sp.Rational(f"{x:.8g}") for x in found]
