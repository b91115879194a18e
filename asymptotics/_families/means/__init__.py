"""Smooth functions of sample means, and of variables whose laws depend on n. Both go to the delta method.

``formulas`` reads what users type into one of two problems. ``sample_means`` is that of functions of means and
covariances, and ``summands`` gives it the cumulants of what is averaged. ``variables`` is that of expressions such as
log(X/n) for a chi-square variable X.

``smooth_problem`` is their common base, which turns the delta method's moments into cumulants. ``germ`` studies a
formula near its limit. ``laws`` has the named laws, and ``moments`` turns cumulants into moments.
"""
