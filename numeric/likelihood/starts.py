"""Points to start from, for a density of which nothing is known but its parameters' ranges.

A parameter is most often a pure number, or the size or the spread of the data, or a logarithm or reciprocal of those.
Combinations of such guesses are ranked by their likelihood on a few of the rows.
"""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from numeric.arrays import Array
from numeric.likelihood.rows import Rows

_ROWS, _MOST_COMBINATIONS, _MOST_TESTED = 48, 1500, 200


def starts(rows: Rows) -> Iterator[Array]:
    """Points at which those few rows have a finite log-likelihood, the most promising first."""
    guesses = [_guesses(rows, *ends) for ends in rows.model.ranges]
    if math.prod(map(len, guesses)) <= _MOST_COMBINATIONS:
        points = np.array(list(itertools.product(*guesses)))
    else:
        rng = np.random.default_rng(0)
        points = np.column_stack([rng.choice(own, _MOST_COMBINATIONS) for own in guesses])
    if rows.basis is not None:  # The predictor is as near to a constant as the design allows.
        points = np.concatenate([points[:, :1] * rows.basis.sum(axis=0), points[:, 1:]], axis=1)
    values = rows.only(rows.y.argsort()[:: len(rows.y) // _ROWS + 1]).value(points)
    return (points[place] for place in (-values).argsort()[:_MOST_TESTED].tolist() if values[place] > -np.inf)


def _guesses(rows: Rows, lower: float, upper: float) -> list[float]:
    y = rows.y
    mean, size = float(y.sum()) / len(y), float(abs(y).sum()) / len(y) or 1.0
    spread = math.sqrt((gaps := y - mean) @ gaps / len(y)) or 1.0
    if math.isfinite(upper - lower):
        found = [lower + share * (upper - lower) for share in (0.5, 0.1, 0.9)] + [mean]
    elif math.isfinite(end := min(lower, upper, key=abs)):
        others = [own for x in rows.known if x.ndim and (own := float(np.abs(x).mean()))]
        sizes = [1.0, 3.0, 0.3, spread**2, *(x**k for x in (size, spread, *others) for k in (1, -1))]
        found = [end + (x if end == lower else -x) for x in sizes]
    else:
        found = [0.0, 1.0, -1.0, mean, 1 / size, math.log(size), -math.log(size), math.log(spread)]
        if rows.basis is None:  # A heavy tail may put the mean far from every peak.
            found += np.quantile(y, [0.25, 0.5, 0.75]).tolist()
    if rows.model.ends:
        found += [y.min() - spread, y.max() + spread, y.min() / 2, 2 * y.max()]
    return [x for x in dict.fromkeys(found) if lower < x < upper]
