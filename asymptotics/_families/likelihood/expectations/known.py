"""The `Means` of each density, kept so that a moment is found only once."""

import functools
import threading

from asymptotics._families.likelihood.density import Density
from asymptotics._families.likelihood.expectations.means import Means


def means(density: Density) -> Means:
    """The means under this density. They are added to as they are used, so each thread has its own."""
    return _means(density, threading.get_ident())


@functools.lru_cache(maxsize=32)
def _means(density: Density, thread: int) -> Means:
    if density.censored is None:
        return Means(density)
    from asymptotics._families.likelihood.expectations.censored import Censored  # SymPy's integrals load slowly.

    return Censored(density)
