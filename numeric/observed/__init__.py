"""Estimators on a user's own data, which are a batch of one to `numeric.fitters` and `numeric.estimators`.

Here is only what a real data set adds. ``fits`` checks it and chooses its fitter, with ``columns`` naming those that
stand in the way. ``mixture`` has no true classes to start from, so it tries many. ``values``, ``averages`` and
``resampled`` give each estimate or a reason, and ``assessment`` gathers those that there is time for.

How far an estimate is from the fitted rule's actual error comes from a cross-validation, in ``actual``, or from a
simulation of the model, in ``modelled``. ``distance`` takes the optimism out of D.
"""

from numeric.observed.assessment import Assessment, assess
from numeric.observed.data import Data

__all__ = ["Assessment", "Data", "assess"]
