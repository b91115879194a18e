"""Maximum likelihood and other estimating equations, on a sample from a user's density.

Start at ``fits``, which has the public classes. ``reading`` turns what users type into a `Density`, with ``exceptions``
for laws that are given by cases, ``censoring`` and ``covariates``. A density with its equations is a `Fit`, and both
are in ``density``. ``regularity`` refuses a fit that has no expansion.

``problem`` is the `Problem`, and ``ratio`` extends it to likelihood ratios. ``series`` poses it to the recursion of
cumulants through ``sample``, whose moments come from the folder ``expectations``. ``information`` uses the same
moments. ``escapes`` says what is known of the tails of the estimates, and ``lattice`` whether their law has jumps.

With covariates, ``regression`` averages the moments over the design or over the laws in ``drawn``, and ``rows`` picks
the values at which the density is tested. ``weights`` has what one row adds to the first-order bias, for fits on data
and for a linear ``predictor``.
"""
