"""A user's likelihood on observed rows: its maximum, the first-order bias there, and the root of the adjusted score.

It gets the density and its moments as compiled callables. ``rows`` sums them over the data, in the orthonormal basis
that ``design`` finds. ``starts`` proposes points from which ``climb`` seeks the maximum, and ``firth`` solves the
adjusted score. Nothing here is larger than the design itself.
"""
