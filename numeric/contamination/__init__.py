"""Quadrature for any fit: the coefficients of a series, from populations that are contaminated by a few points.

A sample is its population with a small mass added at each of its points. So the terms of a statistic's mean follow from
how the statistic moves when one, two or more points are added. ``series`` states that identity and integrates over the
added points. ``recovery`` turns the resulting moments into a quantity's coefficients and their resolutions. Both work
on a ``population``.

The added masses are ``taylor`` numbers, which pass through special ``functions`` and through the equations of a
``fit``. ``nodes`` keeps the quadrature rules small.

There are two kinds of population. ``sample`` serves likelihoods, estimating equations and functions of means.
``classes`` serves error rates: ``cells`` has the normal laws that its points come from, and ``margins`` integrates a
formula over one of them. ``rules`` says what a classification rule must offer, and ``linear`` and ``quadratic`` offer
it. ``scoring`` evaluates formulas under a fitted rule, and ``resamples`` has the bootstrap family.

Throughout, ``most`` is the highest degree that the Taylor numbers keep. ``grade`` is 0 for the finest grids, and 1 or 2
for the coarser ones on which the work is repeated to judge its error.
"""

from numeric.contamination.functions import SPECIAL, under_the_integral
from numeric.contamination.recovery import Source, by_contamination

__all__ = ["SPECIAL", "Source", "by_contamination", "under_the_integral"]
