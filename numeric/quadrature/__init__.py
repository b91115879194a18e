"""Means and second moments of error rates under the normal model, by quadrature.

``means`` is the way in. It averages over ``class_sizes`` and ``fits``, along the ``routes`` through the rule's
``laws``, with the ``integrand`` on ``rules`` that ``refinement`` lengthens until they agree. ``precise`` and
``precise_rules`` do the same in arbitrary precision. ``second_moments`` averages over the class sizes too, what
``given_sizes`` finds from the same laws.
"""

from numeric.quadrature.means import exact_mean, exact_sum, limit

__all__ = ["exact_mean", "exact_sum", "limit"]
