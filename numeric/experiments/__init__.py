"""The kinds of `numeric.experiment.Experiment`.

``error_rates`` is the kind for classification rules. ``own`` is the kind for estimators that users bring, and three
files build one from a definition:

- ``refit`` serves functions of the root of estimating equations, such as maximum likelihood estimates. It takes the
  ``equations``, the ``function`` of their root and the ``law`` of an observation. ``observations`` and ``censoring``
  add covariates and censoring, and ``refit_draws`` simulates the fits.
- ``means`` serves functions of sample means and covariances, under the named laws of ``means_laws``.
- ``means_variables`` serves expressions in independent variables whose laws depend on n.

``average_controls`` gives the first two their control variates.
"""

from numeric.experiments.censoring import censored_equations
from numeric.experiments.equations import Equations, Separated
from numeric.experiments.error_rates import ErrorRates, Smooth
from numeric.experiments.function import Function, Parts
from numeric.experiments.law import law_of
from numeric.experiments.means import MeansDefinition, means_experiment
from numeric.experiments.means_laws import NamedLaw
from numeric.experiments.means_variables import VariablesDefinition, variables_experiment
from numeric.experiments.observations import Observations
from numeric.experiments.refit import refit_experiment

__all__ = [
    "Equations",
    "ErrorRates",
    "Function",
    "MeansDefinition",
    "NamedLaw",
    "Observations",
    "Parts",
    "Separated",
    "Smooth",
    "VariablesDefinition",
    "censored_equations",
    "law_of",
    "means_experiment",
    "refit_experiment",
    "variables_experiment",
]
