"""The experiment of a classification rule's error rates.

``experiment`` holds `ErrorRates`, and ``smooth`` the estimators that are functions of its averages.

To simulate a quantity, ``families`` picks one of ``normal``, ``linear`` and ``quadratic``, and nothing else here
chooses by model. Each of the three names its sampler and *offers* one or more ways to simulate the quantity, with the
cheaper ``equivalents`` of its estimators where there are any. ``ladders`` turns an offer into sample sizes and numbers
of replicates. The smallest size comes from ``growth``, which looks at the setting, and from ``profiles``, which looks
at the formulas.

For quadrature, ``exact_sizes`` gives the sizes from whose exact values a series is extrapolated. Where there are no
exact values, ``contaminated`` poses the quantity to `numeric.contamination`.
"""

from numeric.experiments.error_rates.experiment import ErrorRates
from numeric.experiments.error_rates.smooth import Smooth

__all__ = ["ErrorRates", "Smooth"]
