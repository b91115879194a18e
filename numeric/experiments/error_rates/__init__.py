"""The experiment of a classification rule's error rates.

``experiment`` holds `ErrorRates`, and ``smooth`` its functions of averages. ``families`` is the one place that chooses
by model, among ``normal``, ``linear`` and ``quadratic``. Each of those names its sampler and offers the routes to a
quantity, using the cheaper ``equivalents`` where it can. ``ladders`` turns any offer into a plan, and ``exact_sizes``
gives the ladders of exact values. ``profiles`` says where a formula lets either ladder start. ``contaminated`` poses a
quantity to the general quadrature.
"""

from numeric.experiments.error_rates.experiment import ErrorRates
from numeric.experiments.error_rates.smooth import Smooth

__all__ = ["ErrorRates", "Smooth"]
