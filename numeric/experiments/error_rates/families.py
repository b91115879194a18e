"""The one choice by model: which family of samplers and routes serves a setting."""

import importlib
import math

import numpy as np

from numeric.experiments.error_rates.ladders import Family
from numeric.fitters.limit import class_moments
from numeric.setting import MAX_DELTA, Setting

# The module of each model that has samplers of its own. Every other rule, and any with a fitter, is fitted on data.
_MODULES = {"normal": "normal", "quadratic": "quadratic"}
_FITTED_ON_DATA = "linear"


def family_of(setting: Setting, *, on_data: bool = False) -> Family:
    """The samplers and routes for the setting's rule.

    Each family is loaded on first use, since all but the normal one need Numba.

    The normal rule has no scalars to draw on other spherical populations, or where ``on_data`` says so. It then joins
    the other linear rules, for their controls.
    """
    joins = setting.model == "normal" and setting.spherical and (setting.general or on_data)
    module = _FITTED_ON_DATA if setting.fitter or joins else _MODULES.get(setting.model, _FITTED_ON_DATA)
    family: Family = importlib.import_module(f"{__package__}.{module}").FAMILY
    return family


def separation(setting: Setting) -> float:
    """The Δ at which classes of equal covariance have the same Bhattacharyya distance, Δ²/8, as the setting's.

    A linear rule gains nothing from a difference of covariances, so that part is then left out. Mixtures count as
    normal classes with their means and variances.
    """
    if setting.has_faults:
        (one, two), variances = zip(class_moments(setting, 1), class_moments(setting, -1), strict=True)
        return min((one - two) / math.sqrt(sum(variances) / 2), MAX_DELTA)
    means, deviations = setting.populations()
    pooled = (deviations**2).mean(0)
    spreads = 0 if family_of(setting).is_linear else 4 * np.log(pooled / deviations.prod(0))
    return min(math.sqrt(max(((means[0] - means[1]) ** 2 / pooled + spreads).sum(), 0)), MAX_DELTA)
