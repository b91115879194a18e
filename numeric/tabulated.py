"""Interpolation of a costly smooth function of one or two arguments, for use on millions of points."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.polynomial import chebyshev

_DEGREE = 15
_TOLERANCE = 1e-13
_SHORT_STEP, _MOST_ROUNDING = 1e-9, 1e-4
_FEWEST = 12
_WIDTH, _HALVINGS = 0.5, 3


def _on(function: Callable[..., Sequence[Any]], points: Any) -> Any:
    """The function's values as one array, with a row for each."""
    return np.array(np.broadcast_arrays(points[0], *function(*points))[1:])


def _rounding(function: Callable[..., Sequence[Any]], nodes: Any) -> Any:
    """How much rounding moves each value on each tile: a second difference over a step that no curvature shows in."""
    some = nodes[:, :, :: nodes.shape[2] // 5, None]
    values = _on(function, some + _SHORT_STEP * np.array([-1, 0, 1]))
    return np.abs(np.diff(values, 2)).max(axis=(2, 3))


def _fitted(function: Callable[..., Sequence[Any]], corners: list[Any], width: float, degree: int) -> list[Any]:
    """The Chebyshev coefficients on each tile, or None where the last ones are above the function's rounding."""
    shape, unit = (degree + 1,) * len(corners[0]), chebyshev.chebpts1(degree + 1)
    degrees = np.indices(shape).reshape(len(shape), 1, -1)
    nodes = (np.transpose(corners)[:, :, None] + (unit[degrees] + 1) / 2) * width
    table = _on(function, nodes).reshape(-1, len(corners), *shape)
    for _ in shape:
        table = np.tensordot(table, np.linalg.inv(chebyshev.chebvander(unit, degree)), (2, 1))
    sizes = np.abs(table).reshape(*table.shape[:2], -1)
    last, allowed = sizes[..., degrees.max(0)[0] >= degree - 1].max(2), _TOLERANCE * sizes.max(2)
    if (doubted := (last > allowed).any(0) & (last <= _MOST_ROUNDING * sizes.max(2)).all(0)).any():
        allowed[:, doubted] += _rounding(function, nodes[:, doubted])
    return [table[:, place] if settled else None for place, settled in enumerate((last <= allowed).all(0))]


def tabulated(
    function: Callable[..., Sequence[Any]], *, fewest: int = _FEWEST, degree: int = _DEGREE
) -> Callable[..., list[Any]]:
    """``function``, which maps arrays to a list of arrays, by Chebyshev interpolation on tiles.

    A tile is built when a call first has ``fewest`` points in it, and halved until its last coefficients are down to
    rounding. For other points the function itself is called. The values of a call do not depend on earlier calls.
    """
    built: dict[tuple[tuple[float, ...], float], Any] = {}

    def tiles(corners: list[tuple[float, ...]], width: float) -> list[Any]:
        """The new ones are fitted together, since each call of the function has a cost of its own."""
        if new := [corner for corner in corners if (corner, width) not in built]:
            built.update(zip(((corner, width) for corner in new), _fitted(function, new, width, degree), strict=True))
        return [built[corner, width] for corner in corners]

    def on_tiles(points: Any, width: float) -> Any:
        if width < _WIDTH / 2**_HALVINGS or not points.size or not np.isfinite(points).all():
            return _on(function, points)
        corners = np.floor(points / width)
        keys = corners[0] + 1j * corners[-1]
        _, first, places, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
        is_dense = counts >= (fewest if width == _WIDTH else _FEWEST)
        dense, is_rough = np.flatnonzero(is_dense), np.zeros(len(counts), bool)
        parts: list[tuple[Any, Any]] = []
        for place, table in zip(dense, tiles(list(map(tuple, corners.T[first[dense]])), width), strict=True):
            if table is None:
                is_rough[place] = True
                continue
            inside, corner = np.flatnonzero(places == place), corners[:, first[place]]
            local = 2 * (points[:, inside] / width - corner[:, None]) - 1
            values = table @ chebyshev.chebvander(local[-1], degree).T
            if len(corner) == 2:
                values = np.einsum("kim,mi->km", values, chebyshev.chebvander(local[0], degree))
            parts.append((inside, values))
        for chosen, narrower in ((~is_dense, 0), (is_rough, width / 2)):
            if chosen.any():
                parts.append((chosen[places], on_tiles(points[:, chosen[places]], narrower)))
        found = np.empty((len(parts[0][1]), len(keys)))
        for inside, values in parts:
            found[:, inside] = values
        return found

    def interpolated(*arguments: Any) -> list[Any]:
        arrays = np.broadcast_arrays(*arguments)
        points = np.array([array.ravel() for array in arrays], dtype=float)
        return [row.reshape(arrays[0].shape) for row in on_tiles(points, _WIDTH)]

    return interpolated
