"""Whether rows without labels show a second component at all.

A mixture can be fitted to any cloud of points, and the error rate of its two halves then means nothing. So the mixture
has to beat two rivals. ``docs/examples/second_component.py`` measures how often it does.

The first is one normal law, and the evidence is twice the gain in log-likelihood. On a normal cloud its law depends
only on n and p, since neither the fit nor its starts change under affine maps. It is not chi-square, and hardly changes
with n unless n is near p, so neither the usual test nor BIC holds its level. The threshold is a curve drawn above its
simulated 99th percentiles.

The second is one cloud that is skewed, or has heavy or light tails. The mixture is normal in all directions but that of
its score, so the two are compared on the scores, where neither has more than four parameters.
"""

import math

import numpy as np

from numeric.arrays import Array

# A component that is expected to hold fewer rows than this is taken for outliers.
_FEWEST = 4.5
_MOST_SCORES = 20_000


def doubt(scores: Array, distance: float, log_odds: float, log_likelihood: float, p: int) -> str | None:
    """Why a mixture of whitened rows, which gives them these log-odds of class 1, is no evidence of two classes."""
    n = len(scores)
    gain = 2 * log_likelihood + n * p * (1 + math.log(2 * math.pi))
    needed = (4 * p + 4 * math.sqrt(p) + 3) * (1 + 2 / (n - p - 2))
    if gain < needed:
        found = f"twice its gain in log-likelihood is {max(gain, 0):.1f}, and {needed:.1f} is needed to rule out chance"
    elif (smaller := n / (1 + math.exp(abs(log_odds)))) < _FEWEST:
        found = f"it holds about {smaller:.0f} of the {n} rows, which may be outliers"
    elif _one_cloud_is_likelier((scores - log_odds) / distance, distance, log_odds):
        found = "one cloud that is not normal fits better"
    else:
        return None
    return f"the data show no second component ({found}); label some rows of each class"


def _one_cloud_is_likelier(u: Array, distance: float, log_odds: float) -> bool:
    """Whether a uniform or a sinh-arcsinh law fits u better than the mixture, which has it as N(±D/2, 1).

    Under the second, sinh(δ·asinh((u - μ)/σ) - ε) is standard normal, where ε sets the skew and δ the tails. All three
    densities are multiplied by √(2π).
    """
    from scipy.optimize import minimize

    step = -(-len(u) // _MOST_SCORES)
    u = np.sort(u)[step // 2 :: step]
    components = log_odds - (u - distance / 2) ** 2 / 2, -((u + distance / 2) ** 2) / 2
    mixture = np.logaddexp(*components).mean() - np.logaddexp(log_odds, 0)

    def loss(point: Array) -> float:
        centre, log_scale, skew, log_tails = point
        v = (u - centre) * np.exp(-log_scale)
        angle = np.exp(log_tails) * np.arcsinh(v) - skew
        return float((np.sinh(angle) ** 2 / 2 - np.log(np.cosh(angle) / np.hypot(1, v))).mean() + log_scale - log_tails)

    shaped = -minimize(loss, [np.median(u), np.log(u.std()), 0, 0], method="Nelder-Mead").fun
    return bool(max(shaped, math.log(math.sqrt(2 * math.pi) / np.ptp(u))) > mixture)
