"""From a quantity's values at several sample sizes to its coefficients, and from those to a verdict.

The sizes are called a *ladder*, and each of them a *rung*. A coefficient's *resolution* is the smallest error in it
that the method would have seen. Nothing here knows a model.

``onset`` reads from a formula where a ladder may start. ``ladder`` simulates the `Plan` that an experiment offers and
decides which rungs to trust, and ``regression`` fits a series to them. ``extrapolation`` does the same for exact
values. ``verdicts`` compares any recovery with the claimed coefficients. ``law`` recovers the terms of a distribution
function.
"""

from numeric.recovery.extrapolation import by_extrapolation, extrapolate
from numeric.recovery.ladder import (
    BRIEF_SECONDS,
    MIN_LADDER_REPLICATES,
    TOO_LATE,
    Budget,
    Plan,
    Regularity,
    Rung,
    climb,
    too_costly,
)
from numeric.recovery.verdicts import TOLERANCE, Comparison, Verdict, coefficient_verdict, compare, worst

__all__ = [
    "BRIEF_SECONDS",
    "MIN_LADDER_REPLICATES",
    "TOLERANCE",
    "TOO_LATE",
    "Budget",
    "Comparison",
    "Plan",
    "Regularity",
    "Rung",
    "Verdict",
    "by_extrapolation",
    "climb",
    "coefficient_verdict",
    "compare",
    "extrapolate",
    "too_costly",
    "worst",
]
