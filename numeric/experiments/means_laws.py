"""Named laws of one observation: draws, draws of what a sample mean depends on, and quadrature rules.

A law arrives by the name and the arguments that the user gave, and is taken from `scipy.stats`. The derivation's own
account of it, in cumulants, plays no part.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np
from scipy.special import betaincinv, ndtr

from numeric.arrays import Array
from numeric.errors import UnsupportedError
from numeric.quadrature.rules import gauss_basis

_MOST_NODES = 2 * 10**5
_TAIL = 1e-60

_SOURCES: dict[str, Callable[..., Any]] = {
    "normal": lambda stats, k, mean, sd: stats.norm(k * mean, math.sqrt(k) * sd),
    "bivariate_normal": lambda stats, k, *_: stats.norm(0, math.sqrt(k)),
    "exponential": lambda stats, k, rate: stats.erlang(k, scale=1 / rate),
    "gamma": lambda stats, k, shape, scale: stats.gamma(k * shape, scale=scale),
    "chi_square": lambda stats, k, df: stats.chi2(k * df),
    "poisson": lambda stats, k, mean: stats.poisson(k * mean),
    "bernoulli": lambda stats, k, probability: stats.binom(k, probability),
    "binomial": lambda stats, k, trials, probability: stats.binom(k * round(trials), probability),
    "uniform": lambda stats, _, low, high: stats.uniform(low, high - low),
    "lognormal": lambda stats, _, meanlog, sdlog: stats.lognorm(sdlog, scale=math.exp(meanlog)),
    "beta": lambda stats, _, a, b: stats.beta(a, b),
}
"""The law of a sum of k sources. For the last three k must be 1."""


@lru_cache(maxsize=256)
def scipy_law(law: "NamedLaw", pooled: int = 1) -> Any:
    """SciPy's law of one source, or of the sum of ``pooled`` of them if the law is additive."""
    from scipy import stats  # slow to import, and error rates never need it

    return _SOURCES[law.name](stats, pooled, *law.numbers)


@dataclass(frozen=True)
class NamedLaw:
    """A law of one observation, by its name and its numerical arguments.

    It is built from independent *sources*. A normal pair has two, which are standard normal, and any other law is its
    own single source.
    """

    name: str
    numbers: tuple[float, ...]

    @property
    def width(self) -> int:
        return 2 if self.name == "bivariate_normal" else 1

    @property
    def is_normal(self) -> bool:
        return self.name in ("normal", "bivariate_normal")

    @property
    def is_additive(self) -> bool:
        """Whether the law of a sum of such observations is known, so that a sample mean takes one draw."""
        return self.name not in ("uniform", "lognormal", "beta")

    def observed(self, sources: Sequence[Array]) -> Sequence[Array]:
        if self.width == 1:
            return sources
        (m1, m2, s1, s2, rho), (first, second) = self.numbers, sources
        return [m1 + s1 * first, m2 + s2 * (rho * first + math.sqrt(1 - rho**2) * second)]

    def source(self, generator: np.random.Generator, shape: tuple[int, ...], pooled: int = 1) -> Array:
        """Draws of one source, or of the mean of ``pooled`` of them."""
        return np.asarray(scipy_law(self, pooled).rvs(shape, random_state=generator) / pooled)

    def rule(self, step: float, reach: float) -> tuple[Array, Array]:
        """Nodes and weights for one source: its whole support, or the trapezoidal rule in its normal score."""
        law = scipy_law(self)
        if hasattr(law, "pmf"):
            half = reach * (law.std() + 5)
            if half > _MOST_NODES:
                raise UnsupportedError(f"The {self.name} law is too wide to sum over; choose smaller parameters.")
            x = np.arange(max(math.floor(law.mean() - half), 0), law.mean() + half, dtype=float)
            weights = law.pmf(x)
            return x[weights > _TAIL], weights[weights > _TAIL] / weights.sum()
        z = np.arange(-reach, reach + step / 2, step)
        weights = np.exp(-(z**2) / 2)
        # The ppf of scipy.stats.beta(0.5, 2) is wrong below 1e-8, and the special function is not.
        below = partial(betaincinv, *self.numbers) if self.name == "beta" else law.ppf
        return np.r_[below(ndtr(z[z < 0])), law.isf(ndtr(-z[z >= 0]))], weights / weights.sum()


def observations(laws: Sequence[NamedLaw], sources: Sequence[Array]) -> list[Array]:
    """The variables of all the laws, from all their sources in the same order."""
    rest = iter(sources)
    return [x for law in laws for x in law.observed([next(rest) for _ in range(law.width)])]


def grid(laws: Sequence[NamedLaw], degree: int | None, step: float, reach: float) -> tuple[list[Array], Array]:
    """A product rule for one observation. A large one is thinned, if it need only be exact to 4·``degree``."""
    each = [law for law in laws for _ in range(law.width)]
    rules = [law.rule(step, reach) for law in each]
    if degree and math.prod(len(x) for x, _ in rules) > _MOST_NODES:
        rules = [
            rule if law.name == "lognormal" else gauss_basis(*rule, 2 * degree + 1)[0]
            for law, rule in zip(each, rules, strict=True)
        ]
    if math.prod(len(x) for x, _ in rules) > 10 * _MOST_NODES:
        raise UnsupportedError("The observation has too many variables to integrate over; simulate fewer at a time.")
    nodes, weights = (np.meshgrid(*part, indexing="ij") for part in zip(*rules, strict=True))
    return observations(laws, [x.ravel() for x in nodes]), np.prod(weights, axis=0).ravel()


def sufficient_sample(
    laws: Sequence[NamedLaw], degree: int, generator: np.random.Generator, count: int, n: int
) -> list[Array]:
    """A few points whose polynomials up to ``degree`` have the same means, in law, as those of n observations.

    For degree 1, the sample mean. For degree 2 in d normal sources, the 2d points mean ± sd·√(d/n)·column, over
    the columns of Bartlett's triangular factor of the matrix of sums of squares.
    """
    each = [law for law in laws for _ in range(law.width)]
    means = [law.source(generator, (count, 1), n) for law in each]
    if degree == 1:
        return observations(laws, means)
    d, sources = len(means), []
    for i, (law, mean) in enumerate(zip(each, means, strict=True)):
        row = np.zeros((count, d))
        row[:, :i] = generator.standard_normal((count, i))
        row[:, i] = np.sqrt(generator.chisquare(n - 1 - i, count))
        sources.append(mean + math.sqrt(scipy_law(law).var() * d / n) * np.hstack([row, -row]))
    return observations(laws, sources)
