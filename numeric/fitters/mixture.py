"""The maximum likelihood fit of two normal components with a common covariance."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from numeric.arrays import Array, Mask
from numeric.errors import InputError
from numeric.fitters.fitter import Fitter, Which
from numeric.fitters.linear import as_columns, at_priors
from numeric.fitters.mixture_climb import CAUSES, fit_batch
from numeric.fitters.rules import LinearRules
from numeric.setting import Setting


@dataclass(frozen=True, kw_only=True)
class MixtureFit(LinearRules):
    """Fitted rules with the log-likelihood that each attains, constants included."""

    log_likelihood: Array


class MixtureFitter(Fitter[LinearRules]):
    """Each climb starts from the true classes, as a simulation knows them."""

    data_cost = (2e-4, 5e-9)

    def fit(self, x: Array, first: Mask, seen: Mask | None, which: Which) -> LinearRules:
        return at_priors(fit_mixture(x, first, seen), self.setting)

    @staticmethod
    def cost(setting: Setting, n: int) -> float:
        p = setting.p
        return (2e-6 + n * (8e-9 + 2e-9 * p + 3e-10 * p * p)) * (1 + 4 / max(setting.delta, 0.5) ** 2)

    @staticmethod
    def stated_size(n: int, n1: Any, log_odds: Array) -> Any:
        """The labels are not all known, so a formula takes n times the fitted proportion for the size of class 1."""
        return n * expit(log_odds)


def fit_mixture(x: Array, first: Mask, seen: Mask | None = None) -> MixtureFit:
    """Climb from the labelled fit to a local maximum of the mixture's likelihood.

    An unlabelled point contributes π₁f₁(x) + π₂f₂(x), and a point known to be of class i contributes πᵢfᵢ(x). The
    proportions are free and the covariance has divisor n. Where the components overlap the likelihood often has
    several maxima, and the one reached need not be the highest: compare ``log_likelihood`` over several starts.

    Parameters
    ----------
    x
        Points, of shape (batch, n, p).
    first
        Of shape (batch, n): which points start in class 1.
    seen
        Of shape (batch, n): for which points ``first`` is the known class. None means for no point.

    Returns
    -------
    MixtureFit
        The causes in its ``failures`` are these.

        - ``singular covariance``: the points lie in one hyperplane, or the components in two parallel ones (D → ∞).
        - ``vanishing component``: a component holds less than a thousandth of a point.
        - ``merged components``: no label is seen and D falls below 0.001, which leaves the proportions undetermined.
        - ``not converged``: no strict maximum was reached, as when symmetry holds the climb at a saddle.
    """
    x = np.asarray(x, dtype=np.float64)
    first = np.ascontiguousarray(first, dtype=np.bool_)
    seen = np.zeros_like(first) if seen is None else np.ascontiguousarray(seen, dtype=np.bool_)
    if x.ndim != 3 or 0 in x.shape[1:] or not first.shape == seen.shape == x.shape[:2]:
        raise InputError("Give points of shape (batch, n, p) and labels of shape (batch, n), with n and p at least 1.")
    status, coefficients, summaries = fit_batch(*as_columns(x, first), seen)
    if not np.isfinite(x[status != 0]).all():
        raise InputError("The points hold a missing or infinite value; remove or replace it.")
    return MixtureFit(
        intercept=coefficients[:, 0],
        slope=coefficients[:, 1:],
        distance=summaries[0],
        log_odds=summaries[1],
        log_likelihood=summaries[2],
        failures={cause: status == code for code, cause in CAUSES.items()},
    )
