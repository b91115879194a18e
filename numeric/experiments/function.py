"""The function of the fitted values that is estimated."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from numeric.arrays import Array
from numeric.estimators.definitions import no_taylor_form
from numeric.experiments.equations import Rows, stacked
from numeric.experiments.law import from_line, to_line
from numeric.fitters.newton import Start
from numeric.tabulated import tabulated

PART_ERROR = 1e-10

_PEDESTAL = 1e3
_MOST_TABULATED = 2
_INTEGRAL_SECONDS = 5e-3


@dataclass(frozen=True, kw_only=True)
class Parts:
    """Costly parts of a function, such as integrals. ``rows`` takes only the unknowns at ``places``."""

    rows: Rows
    places: tuple[int, ...]

    @property
    def cost(self) -> float:
        """Rough seconds for one point of `prepared`."""
        return 1e-6 if len(self.places) <= _MOST_TABULATED else _INTEGRAL_SECONDS

    def prepared(self, start: Start, scale: float) -> Callable[[Array], Array]:
        """The parts at columns of fitted values, interpolated if they depend on few unknowns.

        The coordinates are free of the ranges, and put most fits in one tile. Each part stands on a constant pedestal,
        so that its error is judged against its size at the limits or ``scale``, even where it is zero but for rounding.
        """
        places = list(self.places)
        if len(places) > _MOST_TABULATED:
            return lambda roots: stacked(self.rows(*roots[places]), roots.shape[1])
        ends = [(start.lower[i], start.upper[i]) for i in places]
        centres = [to_line(start.values[i], *end) for i, end in zip(places, ends, strict=True)]
        slopes = np.exp([from_line(centre, *end)[1] for centre, end in zip(centres, ends, strict=True)])
        units = np.linalg.norm(start.axes[places], axis=1) / slopes
        units = np.where(np.isinf(ends).all(1), 2 * units, 2.0)
        frames = list(zip(centres, units, ends, strict=True))
        pedestals = _PEDESTAL * np.maximum(np.abs(stacked(self.rows(*start.values[places]), 1)), scale)

        def raised(*coordinates: Array) -> list[Array]:
            at = [from_line(c + (u - 0.25) * w, *end)[0] for u, (c, w, end) in zip(coordinates, frames, strict=True)]
            return [row + pedestal for row, pedestal in zip(self.rows(*at), pedestals, strict=True)]

        table = tabulated(raised)

        def parts(roots: Array) -> Array:
            at = [0.25 + (to_line(root, *end) - c) / w for root, (c, w, end) in zip(roots[places], frames, strict=True)]
            return np.asarray(table(*at) - pedestals)

        return parts


@dataclass(frozen=True, kw_only=True)
class Function:
    """An estimator that is a function of n and of the fitted values.

    ``value(n, *unknowns, *parts)``, which tends to ``limit(*unknowns)``. Each gives one row.

    ``taylor(n, *unknowns)`` is the whole function for Taylor numbers.
    """

    value: Rows
    limit: Rows
    parts: Parts | None = None
    taylor: Rows = no_taylor_form

    def shape(self, start: Start) -> tuple[float, float, float]:
        """The true value, and the sizes of the first two derivatives along the axes of the estimate's law."""
        step = 1e-3 / max(1.0, float((np.abs(start.axes) / start.room[:, None]).max()))
        value = float(self.limit(*start.values)[0])
        above, below = (self.limit(*(start.values[:, None] + sign * step * start.axes))[0] for sign in (1, -1))
        slope, bend = (above - below) / (2 * step), (above + below - 2 * value) / step**2
        return value, float(np.linalg.norm(slope)), float(np.linalg.norm(bend))
