"""The quadratic rule, which fits a covariance to each class.

``fit`` expands the error of a fitted log-density at one fixed point, and ``expansions`` turns that into the mean of an
error count. The average over the point is taken in ``closed`` where the Bayes boundary is a plane or a sphere, and in
``fourier`` otherwise. ``covariances`` gives second moments, by the recursion of cumulants.
"""
