"""Which estimator is closest to the true error of a fitted linear discriminant, on normal data and on others.

Run ``python docs/examples/default_estimator.py [replicates]``. It prints the tables of docs/default-estimator.md.
"""

import sys
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import stats

import asymptotics as asy
from numeric.fitters.normal import fit_normal

COUNTS = ["apparent", "leave_one_out", "kfold", "holdout", "bootstrap", "b632", "b632plus"]
NAMES = [*COUNTS, "posterior", "mclachlan"]
# n, p, delta and the prior of class 1, which is also its share of the sample
DESIGNS = [
    (30, 2, 2, 0.5),
    (30, 10, 0.5, 0.5),
    (30, 10, 2, 0.5),
    (40, 20, 0.5, 0.5),
    (40, 20, 2, 0.5),
    (50, 5, 3, 0.5),
    (80, 5, 1.5, 0.25),
    (200, 10, 2, 0.5),
]


@dataclass(frozen=True)
class Law:
    """A mixture of spherical t laws about a class's centre. A part is (weight, offset on every axis, deviation)."""

    parts: tuple[tuple[float, float, float], ...] = ((1, 0, 1),)
    df: float = np.inf

    def draw(self, rng, centre, size):
        """Points of the class."""
        parts = np.array(self.parts)
        _, offset, deviation = parts[rng.choice(len(parts), size, p=parts[:, 0])].T
        if np.isfinite(self.df):
            deviation = deviation * np.sqrt((self.df - 2) / rng.chisquare(self.df, size))
        return centre + offset[:, None] + deviation[:, None] * rng.standard_normal((size, len(centre)))

    def below(self, centre, intercept, slope):
        """The chance that a linear score is negative. Within a part, the score is a univariate t."""
        weight, offset, deviation = np.array(self.parts).T
        scale = deviation * np.linalg.norm(slope) * np.sqrt(1 - 2 / self.df)
        return weight @ stats.t.cdf(-(intercept + slope @ centre + offset * slope.sum()) / scale, self.df)


LAWS = {
    "normal": (Law(), Law()),
    "t3": (Law(df=3), Law(df=3)),
    "unequal": (Law(((1, 0, 0.4**0.5),)), Law(((1, 0, 1.6**0.5),))),
    "skewed": (Law(((0.9, 0, 1), (0.1, 2, 3))),) * 2,
}


def misses(rng, laws, n, p, delta, prior):
    """Each estimate less the true error, on one sample. An estimator that does not apply gives NaN."""
    n1, centres = round(n * prior), (np.zeros(p), delta * np.eye(p)[0])
    x = np.vstack([law.draw(rng, centre, size) for law, centre, size in zip(laws, centres, (n1, n - n1), strict=True)])
    first = np.arange(n) < n1
    rule = fit_normal(x, first, log_odds=np.log(prior / (1 - prior)))
    one, two = (law.below(centre, rule.intercept, rule.slope) for law, centre in zip(laws, centres, strict=True))
    found = asy.estimate(x, np.where(first, 1, 2), classes=(1, 2), estimators=NAMES, prior=prior, rng=rng)
    return np.array([found.rows[name].value for name in NAMES], dtype=float) - (prior * one + (1 - prior) * (1 - two))


def scores(errors):
    """Root mean squared errors by case and estimator, and their ratios to that of the case's best count."""
    rmse = np.sqrt(np.ma.masked_invalid(errors**2).mean(1).filled(np.nan))
    return rmse, rmse / np.nanmin(rmse[:, : len(COUNTS)], axis=1, keepdims=True)


def row(*cells):
    """Print one line of a Markdown table."""
    print("|", " | ".join(map(str, cells)), "|")


def main(replicates=450):
    """Simulate every case and print the tables."""
    rng, cases = np.random.default_rng(1980), list(product(LAWS, DESIGNS))
    errors = np.array([[misses(rng, LAWS[law], *design) for _ in range(replicates)] for law, design in cases])
    rmse, ratios = scores(errors)
    again = [np.nanmean(scores(errors[:, rng.integers(replicates, size=replicates)])[1], 0) for _ in range(200)]
    row("estimator", "average ratio", "its standard error", "worst ratio", "worst bias", "samples without a value")
    row(*["---"] * 6)
    biases = np.ma.masked_invalid(errors).mean(1)
    for k in np.argsort(np.nanmean(ratios, 0)):
        average, worst, bias = np.nanmean(ratios[:, k]), np.nanmax(ratios[:, k]), biases[abs(biases[:, k]).argmax(), k]
        spread, lost = np.std(again, axis=0)[k], np.isnan(errors[..., k]).mean()
        row(f"`{NAMES[k]}`", f"{average:.3f}", f"{spread:.3f}", f"{worst:.2f}", f"{bias:+.3f}", f"{lost:.0%}")
    print()
    row("data", "n", "p", "delta", "prior", *(f"`{name}`" for name in NAMES))
    row(*["---"] * (5 + len(NAMES)))
    for (law, design), values in zip(cases, rmse, strict=True):
        row(law, *design, *("none" if np.isnan(value) else f"{value:.3f}" for value in values))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
