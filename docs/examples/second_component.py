"""How often data without labels get a headline: ``python docs/examples/second_component.py``."""

import numpy as np

import asymptotics as asy

SAMPLES = 100
SIZES = [(20, 1), (300, 1), (30, 2), (100, 2), (1000, 2), (12, 4), (100, 4), (300, 4), (20, 10), (200, 10), (100, 20)]


def mixture(delta, share):
    """Two normal components, ``delta`` apart, of which one has the ``share``."""
    return lambda rng, n, p: rng.standard_normal((n, p)) + delta * np.outer(rng.random(n) < share, np.eye(p)[0])


CASES = {
    "normal": lambda rng, n, p: rng.standard_normal((n, p)),
    "t, 5 df": lambda rng, n, p: rng.standard_normal((n, p)) / np.sqrt(rng.chisquare(5, (n, 1))),
    "exponential": lambda rng, n, p: rng.exponential(size=(n, p)),
    "uniform": lambda rng, n, p: rng.random((n, p)),
    "Δ=2": mixture(2, 0.5),
    "Δ=3": mixture(3, 0.5),
    "Δ=4": mixture(4, 0.5),
    "Δ=4, 1:4": mixture(4, 0.2),
}


def has_headline(x):
    return asy.estimate(x, estimators="posterior").lead.value is not None


if __name__ == "__main__":
    rng = np.random.default_rng(1)
    print("| n | p |", " | ".join(CASES), "|\n" + "|---" * (2 + len(CASES)) + "|")
    for n, p in SIZES:
        rates = [np.mean([has_headline(case(rng, n, p)) for _ in range(SAMPLES)]) for case in CASES.values()]
        print(f"| {n} | {p} |", " | ".join(f"{rate:.0%}" for rate in rates), "|", flush=True)
