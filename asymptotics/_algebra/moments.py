"""The moments of the random variables that a series is expanded in, each a series in ε = n^(-1/2) itself.

A *small* variable keeps its law as n grows. A *large* one is written as its limit plus ε times a standardised
variable, and the moments are those of the standardised one.
"""

import math
from collections.abc import Callable

from asymptotics._algebra.series import Series

Moments = Callable[[int], list[Series]]
"""A function that takes r and returns the moments of orders 0 to r."""


def from_cumulants(cumulant: Callable[[int], Series]) -> Moments:
    """Return the moments that have the given cumulants, by m_r = Σ_j C(r-1, j-1) κ_j m_(r-j)."""

    def moments(highest: int) -> list[Series]:
        cumulants = [cumulant(j) for j in range(1, max(highest, 1) + 1)]
        ring = cumulants[0].ring
        found = [ring(1)]
        for r in range(1, highest + 1):
            found.append(sum((found[r - 1 - j] * (cumulants[j] * math.comb(r - 1, j)) for j in range(r)), ring(0)))
        return found

    return moments


def normal(variance: Series) -> Moments:
    return from_cumulants(lambda j: variance * int(j == 2))


def chi_square_cumulant(j: int) -> int:
    """Return 2^(j-1) (j-1)!, the j-th cumulant of a chi-square on one degree of freedom."""
    return int(2 ** (j - 1)) * math.factorial(j - 1)


def chi_square(freedom: Series) -> Moments:
    return from_cumulants(lambda j: freedom * chi_square_cumulant(j))


def signed_root(square: Moments) -> Moments:
    """Return the moments of ±√X with a random sign, given those of X. The odd ones are zero."""

    def moments(highest: int) -> list[Series]:
        even = square(highest // 2)
        return [even[r // 2] * (1 - r % 2) for r in range(highest + 1)]

    return moments


def standardised(cumulant_over_n: Callable[[int], Series]) -> Moments:
    """Return the moments of (X/n - its limit)/ε, for an X whose j-th cumulant is n times ``cumulant_over_n(j)``."""

    def cumulant(j: int) -> Series:
        value = cumulant_over_n(j)
        return (value - value.limit).shift(-1) if j == 1 else value.shift(j - 2)

    return from_cumulants(cumulant)


def binomial_share(probability: Series) -> Moments:
    """Return the moments of the standardised share of successes in n trials."""
    raw = [probability]  # Every moment of one trial is the probability; invert the recursion of `from_cumulants`.

    def cumulant(r: int) -> Series:
        while len(raw) < r:
            k = len(raw)
            raw.append(probability - probability * sum(raw[j] * math.comb(k, j) for j in range(k)))
        return raw[r - 1]

    return standardised(cumulant)


def sphere_factor(inverse_dimension: Series) -> Moments:
    """The formal variable Y - 1 that makes a coordinate r of a uniform unit vector in N dimensions look normal.

    E exp(x r) = E exp(x² Y/(2N)) term by term when E Y^k = Π_(j<k) 1/(1 + 2j/N). The k-th central moment of Y is of
    order ε^k, so the moments given are those of (Y - 1)/ε. They lose their last k terms in the division, which no
    expectation reaches, since the k-th power of the variable comes with ε^k.
    """
    ring = inverse_dimension.ring

    def moments(highest: int) -> list[Series]:
        raw = [ring(1)]
        for j in range(highest):
            raw.append(raw[-1] * (1 + inverse_dimension * (2 * j)) ** -1)
        return [
            sum((raw[j] * ((-1) ** (k - j) * math.comb(k, j)) for j in range(k + 1)), ring(0)).shift(-k)
            for k in range(highest + 1)
        ]

    return moments
