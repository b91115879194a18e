"""The bias of every parameter of each reference density, to both orders, derived and evaluated in a new process.

Names on the command line choose among the densities.
"""

import multiprocessing
import sys
import time

import asymptotics as asy
from asymptotics._codegen.compiled import has_integrals
from tests.benchmarks.timing import duration
from tests.reference import rows

TARGET = 6


def timed(row):
    """Seconds of CPU to derive and to evaluate, and whether both orders are closed."""
    fit, bias = asy.MLE, asy.bias  # These load the package.
    start = time.process_time()
    fitted = fit(row["logpdf"], **{key: row[key] for key in ("support", "discrete", "positive", "ranges")})
    each = [bias(fitted.of(name)) for name in row["at"]]
    derived = time.process_time()
    for series in each:
        series.coefficients(**row["at"])
    return derived - start, time.process_time() - derived, not any(has_integrals(series.terms) for series in each)


def main():
    print(f"| density | parameters | closed | derive | evaluate | within {TARGET} s |\n|---|---|---|---|---|---|")
    for row in rows("densities"):
        if row["name"] in (sys.argv[1:] or [row["name"]]):
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                derive, evaluate, closed = pool.apply(timed, [row])
            yes = [("no", "yes")[flag] for flag in (closed, derive + evaluate <= TARGET)]
            cells = [row["name"], str(len(row["at"])), yes[0], duration(derive), duration(evaluate), yes[1]]
            print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
