"""Corrected logistic and Poisson fits, against brglmFit of R's brglm2 on the same data in the same run.

Both sides use their defaults, and are timed in CPU seconds once they are warm. It needs Debian's r-cran-brglm2.
"""

import functools
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.special import expit

import asymptotics as asy
from tests.benchmarks.timing import best_time, in_r, print_header, print_row

SIZES = {(200, 5): 50, (20_000, 20): 1}
"""Rows and columns, with the number of fits in one timing. R's clock counts milliseconds."""
TYPES = {"correction": "correction", "firth": "AS_mean"}
FAMILIES = {
    "binomial": ("y*eta - log(1 + exp(eta))", 1, lambda rng, eta: rng.binomial(1, expit(eta))),
    "poisson": ("y*eta - exp(eta) - loggamma(y + 1)", "oo", lambda rng, eta: rng.poisson(np.exp(eta))),
}
REPEATS = 3
SCRIPT = """
given <- commandArgs(TRUE)
suppressMessages(library(brglm2))
table <- matrix(readBin(given[1], "double", file.size(given[1])/8), nrow = as.integer(given[2]), byrow = TRUE)
y <- table[, 1]
x <- table[, -1]
colnames(x) <- seq_len(ncol(x))
family <- get(given[3])()
for (type in given[-(1:5)]) {
  run <- function() brglmFit(x, y, family = family, control = list(type = type))
  found <- run()
  seconds <- replicate(as.integer(given[5]), sum(system.time(for (i in seq_len(as.integer(given[4]))) run())[1:2]))
  cat(min(seconds), format(found$coefficients, digits = 12), fill = 1e4)
}
"""


def by_r(y, design, family, fits):
    """For each type, the seconds that so many fits take, and then the coefficients."""
    with TemporaryDirectory() as folder:
        np.column_stack([y, design]).tofile(data := Path(folder, "data"))
        lines = in_r(SCRIPT, data, len(y), family, fits, REPEATS, *TYPES.values()).splitlines()
    return [[float(word) for word in line.split()] for line in lines]


def ours(model, y, design, method, fits):
    return [[row.value for row in model.estimate(y, design=design, method=method).values()] for _ in range(fits)]


def main():
    print_header()
    rng = np.random.default_rng(0)
    for family, (logpdf, upper, draw) in FAMILIES.items():
        model = asy.MLE(logpdf, variable="y", support=(0, upper), discrete=True, predictor="eta")
        for (n, p), fits in SIZES.items():
            design = np.column_stack([np.ones(n), rng.normal(size=(n, p - 1))])
            y = draw(rng, design @ rng.normal(size=p) / np.sqrt(p))
            for method, (seconds, *theirs) in zip(TYPES, by_r(y, design, family, fits), strict=True):
                run = functools.partial(ours, model, y, design, method, fits)
                np.testing.assert_allclose(run()[0], theirs, atol=1e-5)
                work = f"{family} regression, n={n:,}, {p} columns, against brglmFit's {TYPES[method]}"
                print_row(work, best_time(run, repeats=REPEATS) / fits, seconds / fits, 2)


if __name__ == "__main__":
    main()
