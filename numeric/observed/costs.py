"""A rough model of the time that an estimator takes on data."""

from numeric.estimators import Average
from numeric.resampling import is_bootstrap

# The seconds of one fit: a fixed part, and a part for each of the n(p + 1)(p + 30) units of its work.
_FITS = {"normal": (1e-4, 3e-10), "quadratic": (2e-4, 7e-10), "logistic": (1e-4, 5e-10), "mixture": (2e-4, 5e-9)}
_USER_FIT = (1e-3, 2e-9)


def refit_count(estimator: Average, n: int) -> int:
    """How many rules a split or a bootstrap of n rows needs."""
    if is_bootstrap(estimator):
        return estimator.resamples
    return {"holdout": 1, "kfold": min(estimator.folds, n)}.get(estimator.on, 0)


def refit_seconds(estimator: Average, model: str, n: int, p: int) -> float:
    """Rough seconds of one of the estimator's refits on n rows. Any other model counts as a user's fitter."""
    fixed, unit = _FITS.get(model, _USER_FIT)
    # A refit also copies its rows and scores every row, and those of a split or a bootstrap are first gathered.
    return fixed + unit * n * (p + 1) * (p + 30) + (1e-8 if estimator.on == "left_out" else 1e-7) * n * p
