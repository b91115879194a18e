"""The one choice by model: which family of samplers and routes serves a setting."""

import importlib
import math

import numpy as np

from numeric.experiments.error_rates.ladders import Family
from numeric.setting import MAX_DELTA, Setting

# The module of each model that has samplers of its own. Every other rule, and any with a fitter, is fitted on data.
_MODULES = {"normal": "normal", "quadratic": "quadratic"}
_FITTED_ON_DATA = "linear"


def family_of(setting: Setting) -> Family:
    """A module is loaded on first use, since all but the normal one need Numba."""
    module = _FITTED_ON_DATA if setting.fitter else _MODULES.get(setting.model, _FITTED_ON_DATA)
    family: Family = importlib.import_module(f"{__package__}.{module}").FAMILY
    return family


def separation(setting: Setting, family: Family) -> float:
    """The Δ at which classes of equal covariance have the same Bhattacharyya distance, Δ²/8, as the setting's.

    A linear rule gains nothing from a difference of covariances, so that part is then left out.
    """
    means, deviations = setting.populations()
    pooled = (deviations**2).mean(0)
    spreads = 0 if family.is_linear else 4 * np.log(pooled / deviations.prod(0))
    return min(math.sqrt(max(((means[0] - means[1]) ** 2 / pooled + spreads).sum(), 0)), MAX_DELTA)
