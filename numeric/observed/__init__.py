"""Error-rate estimates on a user's own data.

To `numeric.fitters` and `numeric.estimators` a data set is a batch of one sample, so this folder holds only what real
data add. Start at ``assessment``, which gathers every estimate that there is time for.

``data`` is the input, and ``fit`` is a rule fitted to it. ``fits`` makes one for each model, and ``columns`` names the
columns that stand in the way. ``classifier`` wraps a scikit-learn classifier. ``mixture`` fits two normal components
from many starts, ``mixture_refits`` refits them on chosen rows, and ``second_component`` asks whether the data show two
at all. ``values``, ``averages`` and ``resampled`` give each estimate, or the reason that there is none.

How far an estimate is from the fitted rule's actual error comes from a cross-validation, in ``actual``, or from a
simulation of the model, in ``modelled``. ``distance`` takes the optimism out of D.
"""

from numeric.observed.assessment import Assessment, assess
from numeric.observed.data import Data

__all__ = ["Assessment", "Data", "assess"]
