"""Means and second moments of error rates under the normal model, by quadrature.

Start at ``means``. It averages over the ``class_sizes`` and, for each, over the ``fits`` that the two classes see.
``routes`` integrates one class's ``integrand`` over the few scalars that determine the rule, whose distributions are in
``laws``. ``rules`` has the quadrature rules, and ``refinement`` lengthens them until they agree. ``precise`` and
``precise_rules`` do the same in arbitrary precision.

``second_moments`` averages over the class sizes the variances and covariances that ``given_sizes`` finds. ``best_rule``
has the Bayes error of contaminated classes.
"""

from numeric.quadrature.means import exact_mean, exact_sum, limit

__all__ = ["exact_mean", "exact_sum", "limit"]
