"""The normal rule fitted on simulated data. It shares no distribution theory with the scalar route."""

import numpy as np

from numeric.arrays import Array
from numeric.fitters.normal import NormalFitter
from numeric.setting import Setting


def raw_samples(
    generator: np.random.Generator, count: int, setting: Setting, n: int, n1: Array | float
) -> NormalFitter:
    """Samples from the classes of `linear_law`, with class 1 in the first n1 rows, and their rules."""
    first = np.broadcast_to(np.arange(n) < np.reshape(n1, (-1, 1)), (count, n))
    x = generator.standard_normal((count, n, setting.p))
    if setting.general:
        x = setting.placed(x, first)
    else:
        x[..., 0] += np.where(first, setting.delta / 2, -setting.delta / 2)
    return NormalFitter(setting, x, first)
