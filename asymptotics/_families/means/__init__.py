"""Smooth functions of sample means (``sample_means``) and of variables whose laws depend on n (``variables``).

``formulas`` reads what users type, and ``laws`` has the named laws. ``germ`` studies a formula near its limit, and
``smooth_problem`` turns the delta method's moments into cumulants for both problems.
"""
