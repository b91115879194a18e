"""How often the errors and the interval of `estimate` cover the fitted rule's actual error.

Run ``python -m tests.benchmarks.coverage [samples] [model ...]``. It prints the tables of docs/errors.md.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import stats

import asymptotics as asy

TEST_POINTS = 40_000


class Case(NamedTuple):
    """Two classes of spherical t laws with unit variance. The normal law has ``df`` infinite."""

    model: str
    n: int
    p: int
    delta: float
    df: float = np.inf
    prior: float = 0.5
    labelled: float = 1.0
    in_class_1: int | None = None
    """A fixed size for class 1, in which case `estimate` is told the prior."""

    def points(self, rng, first):
        x = rng.standard_normal((len(first), self.p))
        if np.isfinite(self.df):
            x *= np.sqrt((self.df - 2) / rng.chisquare(self.df, (len(first), 1)))
        x[first, 0] += self.delta
        return x

    def table(self, rng, **keywords):
        """The estimates on a new sample."""
        first = np.arange(self.n) < self.in_class_1 if self.in_class_1 else rng.random(self.n) < self.prior
        labels = np.where(np.arange(self.n) < self.labelled * self.n, 2 - first, np.nan) if self.labelled else None
        given = {"prior": self.prior} if self.in_class_1 else {}
        return asy.estimate(self.points(rng, first), labels, model=self.model, rng=rng, **given, **keywords)

    def actual(self, rule, rng):
        """Exact for a linear rule. Without labels, the components are matched to the classes in the better way."""
        if rule.quadratic:
            scores = [rule.score(self.points(rng, np.full(TEST_POINTS // 2, first))) for first in (True, False)]
            below = np.mean(np.less(scores, 0), axis=1)
        else:
            slope = np.array(list(rule.coefficients.values()))
            scale = np.linalg.norm(slope) * np.sqrt(1 - 2 / self.df)
            below = stats.t.cdf(-(rule.intercept + slope[0] * np.array([self.delta, 0])) / scale, self.df)
        error = self.prior * below[0] + (1 - self.prior) * (1 - below[1])
        return error if self.labelled else min(error, 1 - error)

    @property
    def words(self):
        parts = [f"t, {self.df} df" if np.isfinite(self.df) else "normal"]
        parts += [f"prior {self.prior}"] * (self.prior != 0.5) + [f"n1={self.in_class_1}"] * bool(self.in_class_1)
        return ", ".join(parts + [f"{self.labelled:.0%} labelled"] * (self.labelled < 1))


def _cases():
    for model, middle in (("normal", 10), ("logistic", 5), ("quadratic", 5), ("mixture", 5)):
        case = partial(Case, model, labelled=0.5 if model == "mixture" else 1.0)
        small = 60 if model == "mixture" else 30
        sizes = [(small, 2), (small, middle), (100, 10), (400, 4)]
        yield from (case(n, p, delta) for n, p in sizes for delta in (0.5, 2, 3))
        yield from (case(n, p, delta, df=3) for n, p, delta in [(small, middle, 2), (100, 10, 1), (400, 4, 3)])
        yield case(100, 4, 0)
        yield case(100, 4, 1.5, prior=0.2)
        yield case(2 * small, 12 if model == "quadratic" else 30, 3)
        if model != "mixture":
            yield case(100, 4, 2, prior=0.1, in_class_1=50)
    yield from (Case("mixture", n, p, delta, labelled=0) for n, p, delta in [(100, 2, 4), (400, 4, 3), (1000, 2, 2.5)])


def covered(case, samples, seed=0, **keywords):
    """Whether each sample's actual error is in the headline's interval, and in each row's ± 1.96 errors, by name.

    A row that rests on the model counts only on normal data, and is marked with a star.
    """
    rng, hits = np.random.default_rng([seed, case.n, case.p, round(10 * case.delta)]), {}
    while len(hits.get("interval", ())) < samples:
        try:
            table = case.table(rng, **keywords)
        except asy.InputError:  # A class is too small for the rule.
            continue
        if not table.interval:
            continue
        actual = case.actual(table.rule, rng)
        hits.setdefault("interval", []).append(table.interval[0] <= actual <= table.interval[1])
        rows = table.rows.ready if np.isfinite(case.df) else table  # Those that wait all rest on the model.
        for name, row in [("headline", table.lead), *((k + "*" * r.rests_on_model, r) for k, r in rows.items())]:
            if not (row.rests_on_model and np.isfinite(case.df)) and row.error is not None:
                hits.setdefault(name, []).append(abs(row.value - actual) <= 1.96 * row.error)
    return hits


def _line(samples, case):
    """Rows that have a value in under a quarter of the samples are too uncertain to count."""
    shares = {name: 100 * np.mean(hits) for name, hits in covered(case, samples).items() if 4 * len(hits) >= samples}
    first = [f"{shares.pop(name):.1f}" for name in ("interval", "headline")]
    ranges = []
    for starred in (False, True):
        own = {name.rstrip("*"): share for name, share in shares.items() if name.endswith("*") == starred}
        least = min(own, key=own.get, default=None)
        ranges.append(f"{own[least]:.1f} (`{least}`) to {max(own.values()):.1f}" if own else "-")
    return f"| {' | '.join(map(str, [case.model, case.words, case.n, case.p, case.delta, *first, *ranges]))} |"


def main(samples=1000, *models):
    print("| model | data | n | p | Δ | interval | headline's ± | counts | rows that rest on the model |")
    print("|---" * 9 + "|")
    cases = [case for case in _cases() if case.model in models or not models]
    with ProcessPoolExecutor() as pool:
        for line in pool.map(partial(_line, int(samples)), cases):
            print(line, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
