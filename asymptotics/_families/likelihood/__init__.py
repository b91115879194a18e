"""Maximum likelihood and other estimating equations, on a sample from a user's density.

``fits`` reads what users type into a `Fit` (``density``), which ``regularity`` tests; ``exceptions`` rewrites a mass
function that treats some values apart. ``problem`` is the `Problem`.

``series`` poses it to the second engine through ``sample``, whose moments come from ``expectations``. ``escapes`` says
what is known of the tails of the estimates.

``covariates`` reads a design or the laws of covariates. ``regression`` averages the moments given them over the design,
or over the laws of ``drawn``, and ``rows`` picks the values at which the density is tested.

``weights`` has what one row adds to the first-order bias, for fits on data and for a linear ``predictor``.
"""
