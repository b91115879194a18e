"""The equations of a censored sample, from those of an observation that is seen and of one that is not."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from numeric.arrays import Array
from numeric.contamination.taylor import Taylor
from numeric.experiments.equations import Equations, Rows, Separated


def censored_equations(seen: Equations, unseen: Equations, covariates: int) -> Equations:
    """The estimating equations of an observation that may be censored.

    ``seen`` takes the variable and the covariates, and ``unseen`` the covariates alone.

    The result takes the indicator of censoring after them. Each kind of observation gets its own formula and not a
    mixture of the two, since the other formula may be costly or infinite there.
    """

    def joined(own: Rows, other: Rows) -> Rows:
        def rows(x: Array, *rest: Any) -> list[Array]:
            given, unknowns, is_censored = rest[:covariates], rest[covariates + 1 :], rest[covariates] > 0
            first = own(x, *given, *unknowns)
            if not covariates:
                return [np.where(is_censored, b, a) for a, b in zip(first, other(*unknowns), strict=True)]
            is_censored, *arguments = np.broadcast_arrays(is_censored, *given, *unknowns)
            second = other(*(a[is_censored] for a in arguments)) if is_censored.any() else [0.0] * len(first)
            return [_put(a, is_censored, b) for a, b in zip(first, second, strict=True)]

        return rows

    def taylor(x: Array, *rest: Any) -> Sequence[Taylor]:
        given, unknowns, is_censored = rest[:covariates], rest[covariates + 1 :], rest[covariates] > 0
        rows = [Taylor.of(unknowns[0].ring, row) for row in seen.taylor(x, *given, *unknowns)]
        # An integral of Taylor numbers takes one atom at a time.
        for place in np.flatnonzero(is_censored) if unseen.cost or not is_censored.any() else [is_censored]:
            where = place if np.ndim(place) else np.arange(len(x)) == place
            for i, other in enumerate(unseen.taylor(*(z[place] for z in given), *unknowns)):
                a, b = rows[i].terms, Taylor.of(rows[i].ring, other).terms
                rows[i] = Taylor(rows[i].ring, {k: _put(a.get(k, 0.0), where, b.get(k, 0.0)) for k in a | b})
        return rows

    return replace(
        seen,
        rows=joined(seen.rows, unseen.rows),
        curvatures=joined(seen.curvatures, unseen.curvatures),
        taylor=taylor,
        separated=_separated(seen.separated, unseen.rows, len(seen.limits))
        if seen.separated and not covariates
        else None,
        cost=unseen.cost,
    )


def _put(values: Any, where: Any, others: Any) -> Array:
    """A copy of the values in the shape of the mask ``where``, with the others in its places."""
    found = np.array(np.broadcast_to(values, where.shape), dtype=float)
    found[where] = others
    return found


def _separated(seen: Separated, unseen: Rows, count: int) -> Separated:
    """A sample enters through its share of censored observations, and the means of the terms over the others."""

    def terms(x: Array, indicator: Array) -> list[Array]:
        return [indicator, *(np.where(indicator > 0, 0.0, term) for term in seen.terms(x))]

    def rows(share: Array, *rest: Any) -> list[Array]:
        sums, unknowns = rest[:-count], rest[-count:]
        own = seen.rows(*(total / (1 - share) for total in sums), *unknowns)
        pairs = zip(own, unseen(*unknowns), strict=True)
        return [np.where(share < 1, (1 - share) * a, 0.0) + np.where(share > 0, share * b, 0.0) for a, b in pairs]

    return Separated(terms=terms, rows=rows)
