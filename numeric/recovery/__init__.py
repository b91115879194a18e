"""From a quantity's values on a ladder of sample sizes to its coefficients, and from those to a verdict.

Nothing here knows a model. ``onset`` reads from a formula where a ladder may start. ``ladder`` simulates the `Plan`
that an experiment offers and decides which rungs to trust; ``regression`` fits a series to them. ``extrapolation`` does
the same for exact values. ``verdicts`` sets any recovery beside the claims. ``law`` recovers the terms of a
distribution function.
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
