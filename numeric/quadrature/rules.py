"""Quadrature rules that know nothing of the model."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from numeric.arrays import Array

Rule = tuple[Array, Array]
"""Nodes and weights, along the last axis."""

ROUNDING = 2e-15
"""The relative error that doubles leave in a weighted sum of formula values."""

_DEGREE = 32
_MAX_PANELS = 2000


class Integral(NamedTuple):
    """A mean, its error, and the mean absolute value against which that error is judged."""

    value: float
    error: float
    size: float


def rounding(size: float) -> float:
    """The relative rounding in a mean of this size. A small one is taken for a far tail, which magnifies rounding."""
    return ROUNDING * max(1, -math.log(size + 1e-300) - 1)


@cache
def legendre(count: int) -> Rule:
    """The Gauss-Legendre rule on (0, 1). The library's weights lose two digits, so they are formed afresh."""
    nodes = np.polynomial.legendre.leggauss(count)[0]
    squares = np.polynomial.legendre.legvander(nodes, count - 1) ** 2
    return (nodes + 1) / 2, 1 / (squares @ (2 * np.arange(count) + 1.0))


def gauss(points: Array, masses: Array, count: int) -> Rule:
    """The Gauss rule of each discrete law along the last axis, with weights that sum to one.

    The Lanczos recurrence gives the Jacobi matrix. Its eigenvalues are the nodes, and the squared first components of
    its eigenvectors are the weights.
    """
    masses = masses / masses.sum(-1, keepdims=True)
    if count >= masses.shape[-1]:
        return np.broadcast_to(points, masses.shape), masses
    centre = np.vecdot(masses, points)[..., None]
    points = points - centre
    jacobi = np.zeros((*masses.shape[:-1], count, count))
    vector, carried = np.sqrt(masses), np.zeros_like(masses)
    for k in range(count):
        following = points * vector - carried
        jacobi[..., k, k] = diagonal = np.vecdot(following, vector)
        if k + 1 < count:
            following -= diagonal[..., None] * vector
            jacobi[..., k + 1, k] = norm = np.sqrt(np.vecdot(following, following))
            carried, vector = norm[..., None] * vector, following / norm[..., None]
    nodes, vectors = np.linalg.eigh(jacobi)
    weights = vectors[..., 0, :] ** 2
    return centre + nodes, weights / weights.sum(-1, keepdims=True)


def gauss_basis(points: Array, masses: Array, count: int) -> tuple[Rule, Array]:
    """The Gauss rule of one discrete law of mass one, and a matrix that interpolates from its nodes to the points.

    Values at the nodes times the matrix give the polynomial through them at each point, times the root of the point's
    mass. The orthonormal polynomials are kept orthogonal by force, so no two nodes can coincide.
    """
    if count >= len(points):
        return (points, masses), np.diag(np.sqrt(masses))
    centre = masses @ points
    basis = np.sqrt(masses)[None]
    for _ in range(count - 1):
        row = (points - centre) * basis[-1]
        for _ in range(2):
            row -= basis @ row @ basis
        basis = np.vstack([basis, row / np.linalg.norm(row)])
    nodes, vectors = np.linalg.eigh(basis * (points - centre) @ basis.T)
    return (nodes + centre, vectors[0] ** 2), (vectors * vectors[0]).T @ basis


@cache
def _chebyshev() -> tuple[Array, Array, Array]:
    """Chebyshev points on [0, 1], their weights, and the map from values to the last six coefficients."""
    points = -np.cos(np.pi * np.arange(_DEGREE + 1) / _DEGREE)
    coefficients = np.linalg.inv(np.polynomial.chebyshev.chebvander(points, _DEGREE))
    even = np.arange(0, _DEGREE + 1, 2)
    return (points + 1) / 2, 1 / (1 - even**2) @ coefficients[even], np.array(coefficients[-6:].T, float)


def adaptive(function: Callable[[Array], Array], edges: Array, *, tolerance: float, offset: float) -> Integral:
    """``offset`` plus the integral of ``function``; see `_panels`."""
    return _panels(function, edges, tolerance, offset)[0]


def adapted_rule(function: Callable[[Array], Array], edges: Array, *, tolerance: float) -> tuple[Rule, Array, float]:
    """The rule by which `adaptive` integrates the function, the edges of its panels, and its error there."""
    integral, starts = _panels(function, edges, tolerance, 0.0)
    (points, weights, _), edges = _chebyshev(), np.r_[np.sort(starts), edges[-1]]
    widths = np.diff(edges)[:, None]
    return ((edges[:-1, None] + widths * points).ravel(), (widths * weights).ravel()), edges, integral.error


def _panels(
    function: Callable[[Array], Array], edges: Array, tolerance: float, offset: float
) -> tuple[Integral, Array]:
    """The integral by Clenshaw-Curtis panels that are halved where they are rough, and where those start.

    A panel's error is read from its last Chebyshev coefficients. Its ends are among its nodes, so a jump or a bend
    cannot hide between two panels. ``tolerance`` is relative; the error says how near to it the panels came.
    """
    points, weights, last = _chebyshev()
    starts, widths = edges[:-1], np.diff(edges)
    panels = np.empty((5, 0))
    spent = 0
    while True:
        values = function(starts[:, None] + widths[:, None] * points) * widths[:, None]
        fresh = [starts, widths, values @ weights, 3 * abs(values @ last).max(1), abs(values) @ weights]
        panels = np.hstack([panels, fresh])
        spent += len(starts)
        value, error, size = panels[2:].sum(1)
        size += abs(offset)
        if error <= tolerance * size + 1e-290 or spent > _MAX_PANELS:
            return Integral(offset + value, error + ROUNDING * size, size), panels[0]
        rough = panels[3] >= max(tolerance * size / panels.shape[1], panels[3].max() / 1000)
        starts, widths = panels[0, rough], panels[1, rough] / 2
        starts, widths, panels = np.r_[starts, starts + widths], np.r_[widths, widths], panels[:, ~rough]
