"""Means within the strata of a law on atoms.

The strata have equal shares of every sample. ``strata`` numbers that of each atom, from 0 upwards and in order.
"""

import numpy as np

from numeric.arrays import Array, Indices


def firsts(strata: Indices) -> Indices:
    """The place of each stratum's first atom."""
    return np.searchsorted(strata, np.arange(strata[-1] + 1))


def stratum_means(values: Array, probabilities: Array, strata: Indices) -> Array:
    """The mean of the values within each stratum.

    The atoms lie along the last axis of ``values``, and the strata along that of the result.
    """
    return np.asarray(np.add.reduceat(values * probabilities, firsts(strata), axis=-1) * (strata[-1] + 1))


def levelled(values: Array, probabilities: Array, strata: Indices) -> Array:
    """The values, shifted to have the same mean in every stratum. No sample's mean of them changes."""
    means = stratum_means(values, probabilities, strata)
    return np.asarray(values - (means - means.mean())[strata])
