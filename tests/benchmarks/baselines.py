"""Yardsticks: the same jobs done well without the toolkit. Equal classes, identity covariance, delta = 2."""

from functools import partial

import numpy as np
from scipy.special import log_ndtr, ndtr


def _discriminant(x, sign):
    """Intercepts and slopes of the linear discriminant, for samples of shape (batch, p, n)."""
    n = len(sign)
    summary = x @ (np.column_stack([np.ones(n), sign]) / n)
    covariance = (x @ x.mT - n * (summary @ summary.mT)) / (n - 2)
    slope = np.linalg.solve(covariance, 2 * summary[..., 1:])[..., 0]
    return -np.einsum("bp,bp->b", slope, summary[..., 0]), slope


def _logistic_slopes(margins):
    miss = 1 / (1 + np.exp(margins))
    return miss, miss - miss * miss


def _probit_slopes(margins):
    hazard = np.exp(-margins * margins / 2 - log_ndtr(margins)) / np.sqrt(2 * np.pi)
    return hazard, hazard * (hazard + margins)


def _regression(slopes, x, sign):
    """The same by Newton's method, which drops each sample as it converges. NaN where it never does."""
    batch, p, n = x.shape
    signed = np.concatenate([np.ones((batch, 1, n)), x], axis=1) * sign
    result, pending = np.full((batch, p + 1), np.nan), np.arange(batch)
    current, ridge = np.zeros((batch, p + 1, 1)), 1e-12 * np.eye(p + 1)
    for _ in range(50):
        pull, curvature = slopes(current.mT @ signed)
        step = np.linalg.solve((signed * curvature) @ signed.mT + ridge, signed @ pull.mT)
        current += step
        settled = np.abs(step[..., 0]).max(1) <= 1e-6
        if settled.any():
            result[pending[settled]] = current[settled, :, 0]
            pending, current, signed = pending[~settled], current[~settled], signed[~settled]
        if not len(pending):
            break
    return result[:, 0], result[:, 1:]


_FITS = {
    "normal": _discriminant,
    "logistic": partial(_regression, _logistic_slopes),
    "probit": partial(_regression, _probit_slopes),
}


def batched_numpy(model, n, p, replicates, rng=None, estimator="posterior"):
    """The actual error and one estimate for each replicate, from raw data in batches that fit the cache."""
    fit = _FITS[model]
    generator, sign = np.random.default_rng(rng), np.repeat([1.0, -1.0], n // 2)
    results = np.empty((replicates, 2))
    for out in np.array_split(results, min(replicates, 1 + replicates * n * p // 60_000)):
        x = generator.standard_normal((len(out), p, n))
        x[:, 0] += sign
        with np.errstate(over="ignore"):
            intercept, slope = fit(x, sign)
            length = np.sqrt(np.einsum("bp,bp->b", slope, slope))
            out[:, 0] = (ndtr(-(slope[:, 0] + intercept) / length) + ndtr((intercept - slope[:, 0]) / length)) / 2
            if estimator == "plugin":
                out[:, 1] = ndtr(-np.sqrt(np.einsum("bp,bp->b", slope, x @ sign) * 2 / n) / 2)
            else:
                scores = (slope[:, None] @ x)[:, 0] + intercept[:, None]
                out[:, 1] = (1 / (1 + np.exp(np.abs(scores)))).mean(1)
    return results


def sympy_plugin(order):
    """The coefficients of the mean of Phi(-D/2), by SymPy's ``series`` in e = n^(-1/2) and then moments."""
    import sympy as sp

    e, p, delta = sp.symbols("e p delta", positive=True)
    normal, small, large = variables = sp.symbols("z q u", real=True)
    freedom = 1 - (p + 1) * e**2
    squared = (1 - 2 * e**2) * ((delta + 2 * e * normal) ** 2 + 4 * e**2 * small) / (freedom + e * large)
    taylor = sp.series(sp.erfc(sp.sqrt(squared) / sp.sqrt(8)) / 2, e, 0, 2 * order + 1).removeO()

    # Integration by parts gives each moment from the two before it.
    z, q, u = [1, 0], [1, p - 1], [1, 0]
    for k in range(1, 2 * order):
        z.append(k * z[k - 1])
        q.append(sp.expand((p - 1 + 2 * k) * q[k]))
        u.append(sp.expand(2 * k * (e * u[k] + freedom * u[k - 1])))
    monomials = sp.Poly(sp.expand(taylor), *variables).terms()
    mean = sp.expand(sp.Add(*(factor * z[a] * q[b] * u[c] for (a, b, c), factor in monomials)))
    return [mean.coeff(e, 2 * k) for k in range(order + 1)]
