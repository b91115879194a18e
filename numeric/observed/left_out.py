"""Leave-one-out: a model's shortcut where it has one, and a true refit for every other row."""

import numpy as np

from numeric.observed.fits import Fit, InapplicableError, Points, Shortcut, failure


def left_out_points(fit: Fit, shortcut: Shortcut) -> tuple[Points, int]:
    """Each row's numbers under the rule fitted without it, and how many of those rules are limits."""
    known, n = shortcut.points, len(shortcut.pending)
    if not shortcut.pending.any():
        return known, 0
    margins, distance, log_odds = (np.full(n, part) for part in (known.margins, known.distance, known.log_odds))
    refits, rows = fit.refits(), np.arange(n)
    for i in np.flatnonzero(shortcut.pending):
        found = refits(rows[:1], np.delete(rows, i)[None])
        if cause := failure(found.failures):
            raise InapplicableError(f"{cause} when a row is left out")
        sign = 1 if fit.first is None or fit.first[i] else -1
        margins[i], distance[i], log_odds[i] = sign * found.scores[0, i], found.distance[0], sign * found.log_odds[0]
    return Points(margins, distance, log_odds), refits.at_limit
