"""From a quantity's values on a ladder of sample sizes to its coefficients, and from those to a verdict.

Nothing here knows a model. ``ladder`` simulates the `Plan` that an experiment offers and decides which rungs to trust;
``regression`` fits a series to them. ``extrapolation`` does the same for exact values. ``verdicts`` sets either
recovery beside the claims.
"""

from numeric.recovery.extrapolation import by_extrapolation, extrapolate
from numeric.recovery.ladder import MIN_LADDER_REPLICATES, Budget, Plan, Regularity, Rung, climb
from numeric.recovery.verdicts import Comparison, Verdict, coefficient_verdict, compare, worst

__all__ = [
    "MIN_LADDER_REPLICATES",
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
    "worst",
]
