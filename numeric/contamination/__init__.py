"""Quadrature for any fit: the coefficients of a series, from populations that are contaminated by a few points.

``series`` states the identity and takes the means over the points; ``recovery`` makes a quantity and its resolutions
from them. Both work on a ``population``. The points' weights are ``taylor`` numbers, which pass through ``functions``
and through the equations of a ``fit``, and ``nodes`` keeps the rules small.

There are two kinds of population. ``sample`` serves likelihoods, estimating equations and functions of means.
``classes`` serves error rates. Its points fall in ``cells``, with ``margins`` for their formulas. The ``rules`` in
``linear`` and ``quadratic`` meet the formulas in ``scoring``, and ``resamples`` has the bootstrap family.
"""

from numeric.contamination.functions import SPECIAL, under_the_integral
from numeric.contamination.recovery import Source, by_contamination

__all__ = ["SPECIAL", "Source", "by_contamination", "under_the_integral"]
