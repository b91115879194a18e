"""Fitting a classification rule to a batch of samples, simulated or observed.

Start at ``fitter``, the one protocol: fit the samples, and fit them again with weights on the rows. ``rules`` has what
it returns. ``normal``, ``nearest_mean``, ``quadratic``, ``logistic`` and ``mixture`` each hold one model's fitter. A
model's compiled loops are in the file whose name begins with the model's, and ``kernels`` has those that they share.

``linear`` has the steps that the linear rules share, and calls a user's own fitter. Any other linear rule is fitted
from its ``loss``, or from its ``equations`` by ``newton``, which solves users' likelihoods too. ``limit`` finds what
such a rule tends to as n grows. On data, a refit that is singular or separable is replaced by the limit of a penalised
fit, from ``ridge`` or ``widest_margin``.
"""

import pkgutil
from typing import Any

from numeric.errors import UnsupportedError
from numeric.fitters.fitter import Fitter, Needs
from numeric.setting import Setting

__all__ = ["FITTERS", "Fitter", "Needs", "fitter_of"]

# The models that have a fitter written for them. Each is loaded on first use, since the linear rules need Numba.
FITTERS = {
    "normal": "normal:NormalFitter",
    "quadratic": "quadratic:QuadraticFitter",
    "logistic": "logistic:LogisticFitter",
    "mixture": "mixture:MixtureFitter",
    "nearest_mean": "nearest_mean:NearestMeanFitter",
}


def fitter_of(setting: Setting) -> type[Fitter[Any]]:
    """The user's own fitter, or else the model's, or else Newton's method on the rule's equations."""
    if not (setting.fitter or setting.model in FITTERS or setting.equations):
        raise UnsupportedError(f"The model {setting.model!r} cannot be fitted; give it a fitter or its equations.")
    general = "loss:LossFitter" if setting.equations and setting.equations.loss else "equations:NewtonFitter"
    name = "linear:OwnFitter" if setting.fitter else FITTERS.get(setting.model, general)
    found: type[Fitter[Any]] = pkgutil.resolve_name(f"{__name__}.{name}")
    return found
