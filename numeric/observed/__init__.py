"""Estimators computed on a user's own data, by the fitters and formulas that the simulator uses.

``discriminants``, ``linear`` and ``mixture`` each give a ``fits.Fit``; the last two need Numba. ``refits`` fits a rule
again on chosen rows. Where that is singular or separable it takes a limit, from ``ridge``, ``widest_margin`` or
``mixture_refits``. ``values``, ``left_out`` and ``resampled`` turn a fit into estimates, ``assessment`` gathers those
that ``costs`` allows, and ``columns`` names the columns that stand in the way of a fit.
"""

from numeric.observed.assessment import Assessment, assess
from numeric.observed.data import Data

__all__ = ["Assessment", "Data", "assess"]
