"""The two engines that produce every coefficient. They know nothing of any model or estimator.

- ``delta`` is the delta method, for a smooth function of a few variables whose moments are known.
- ``cumulants`` is the recursion of cumulants, for a fit that solves estimating equations. ``equations`` states those
  and differentiates them, and ``sample_space`` takes the means and cumulants of functions of one point. ``refits`` adds
  what leaving out each point does to a covariance.

``smooth`` goes from the joint cumulants of statistics to those of smooth functions of them. Both it and the recursion
take the cumulants of products apart by the formula in ``products``.
"""
