"""The bias of every parameter of each reference density, to both orders, derived and evaluated in a new process.

Names on the command line choose among the densities.
"""

import sys

import asymptotics as asy
from tests.benchmarks.timing import duration, first_times, print_cells, print_columns
from tests.reference import rows

TARGET = 6


def steps(row):
    yield
    fit = asy.MLE(row["logpdf"], **{key: row[key] for key in ("support", "discrete", "positive", "ranges")})
    each = [asy.bias(fit.of(name)) for name in row["at"]]
    yield
    for series in each:
        series.coefficients(**row["at"])
    yield


def main():
    print_columns("density", "parameters", "derive", "evaluate", f"within {TARGET} s")
    for row in rows("densities"):
        if row["name"] in (sys.argv[1:] or [row["name"]]):
            times = first_times(steps, row)
            print_cells(row["name"], len(row["at"]), *map(duration, times), "yes" if sum(times) <= TARGET else "no")


if __name__ == "__main__":
    main()
