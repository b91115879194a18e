"""The fitted log-density of one class at a fixed point x, whose true squared distance from that class is R.

From m points with mean x̄ and scatter W, Bartlett's decomposition gives, in independent variables,

    (x - x̄)'W⁻¹(x - x̄) = V/u        m V ~ χ²(p, m R),  u ~ χ²(m - p)
    log |W| = log u + Σ_j log χ²(m - j),  j = 1 … p - 1

A training point is x added to m others. With a = m V/((m + 1) u) that multiplies |W| by 1 + a, and its squared
distance from the fit is m²/(m + 1) times the beta variable a/(1 + a).
"""

import functools
import math

import sympy as sp

from asymptotics._algebra import moments
from asymptotics._algebra.series import Series
from asymptotics._algebra.symbols import p
from asymptotics._engines.delta import DeltaMethod


def log_density_error(method: DeltaMethod, distance: Series, scale: Series, *, includes_point: bool) -> Series:
    """The fitted log-density less the true one. ``distance`` is R, and ``scale`` is n over the class's size."""
    ring = method.ring
    if includes_point:
        scale *= (1 - scale.shift(2)) ** -1
    inverse, dimension = scale.shift(2), ring(p)

    def of_offset(j: int) -> Series:
        central = (dimension * scale**j).shift(j)
        return central + (distance * scale ** (j - 1) * j).shift(j - 2) if j > 1 else central

    def of_pivot(j: int) -> Series:
        return ((1 - dimension * inverse) * scale ** (j - 1)).shift(j - 2) if j > 1 else -(dimension * scale).shift(1)

    offset, pivot = (
        method.variable(moments.from_cumulants(lambda j, f=f: f(j) * moments.chi_square_cumulant(j))).shift(1)  # type: ignore[misc]
        for f in (of_offset, of_pivot)
    )
    (others,) = method.jointly(1, lambda t: _sum_of_logs(t[0], inverse))
    square, log_volume = (distance + offset) * (1 + pivot) ** -1, (1 + pivot).log() + others
    if includes_point:
        shrink = (1 + inverse) ** -1
        growth = 1 + square * shrink * inverse
        square, log_volume = square * shrink**2 * growth**-1, log_volume + growth.log()
    else:
        square, log_volume = square * (1 - inverse), log_volume - dimension * (1 - inverse).log()
    return (distance - square - log_volume) / 2


def far_branch(apart: float, size: float) -> float:
    """About the chance that a point lies beyond a second branch of the fitted boundary, which no series sees.

    That happens where the margin's mean slope from the boundary to the point has the wrong sign. At a distance x the
    slope is ``apart`` plus noise of variance (1 + x²/2)/``size``, for ``size`` = n1 n2/n.
    """
    step = 0.25
    return step * sum(
        math.exp(-(z**2) / 2 - math.log(2 * math.pi) / 2)
        * math.erfc(apart * math.sqrt(size / (2 + (z + apart / 2) ** 2)))
        / 2
        for z in (step * k for k in range(-40, 41))
    )


def _sum_of_logs(t: Series, inverse: Series) -> Series:
    """The cumulant generating function of Σ_j log(χ²(m - j)/m), for ``inverse`` = 1/m."""
    ring = t.ring
    total = ring(0)
    for r in range(1, ring.degree // 2 + 1):
        for (a, b), coefficient in _stirling(r).terms():
            total += t**a * ring(p) ** b * inverse**r * coefficient
    return total


@functools.cache
def _stirling(r: int) -> sp.Poly:
    """The coefficient of m^-r, from Stirling's series for log Γ(m/2 - j/2 + t), as a polynomial in t and p."""
    t, j = sp.Dummy(), sp.Dummy()
    step = sp.Poly(sp.bernoulli(r + 1, t - j / 2) - sp.bernoulli(r + 1, -j / 2), j)
    total = sum(c * (sp.bernoulli(k + 1, p) - sp.bernoulli(k + 1, sp.S.One)) / (k + 1) for (k,), c in step.terms())
    return sp.Poly(-total * (-2) ** r / (r * (r + 1)), t, p)
