"""The default `check` by the clock, and how sharp it is: ``python -m tests.benchmarks.checks``."""

import json
import shlex

from tests.benchmarks.timing import command_time, duration, print_cells, print_columns

HALF = "--support 0 oo"
CHECKS = {
    "bias of `posterior`, logistic": "posterior --model logistic",
    "the same, mixture at p=3, delta=2": "posterior --model mixture --p 3 --delta 2",
    "the same, mixture at its usual point": "posterior --model mixture",
    "bias of the gamma shape": (
        f'a --logpdf "(a-1)*log(x)-x/s-a*log(s)-loggamma(a)" {HALF} --positive a,s --at a=2 --at s=1'
    ),
    "bias of the generalised gamma's power": (
        f'k --logpdf "log(k)-a*k*log(s)+(a*k-1)*log(x)-(x/s)^k-loggamma(a)" {HALF} --positive a,k,s '
        "--at a=1 --at k=1.5 --at s=1"
    ),
    "bias of a correlation": '"corr(x, y)" --distribution "x,y=bivariate_normal(0, 0, 1, 1, 0.6)"',
    "mse of `plugin`": "plugin --quantity mse",
    "mse of `apparent`": "apparent --quantity mse",
    "bias of `apparent`, quadratic": "apparent --model quadratic",
}


def run(arguments):
    """The seconds, and the resolution as a share of the coefficient."""
    seconds, printed = command_time(["check", *shlex.split(arguments), "--seed", "0", "--json"])
    rows = json.loads(printed)["rows"]
    last = [row for row in rows if row["order"] == rows[-1]["order"]]
    return seconds, min((row["resolution"] or float("inf")) / abs(row["claimed"] or 1) for row in last)


def main():
    for model in ("normal", "logistic", "mixture", "quadratic"):  # Numba compiles on first use.
        run(f"apparent --model {model} --order 1 --replicates 20000")
    print_columns("check", "time", "resolution")
    for name, arguments in CHECKS.items():
        seconds, share = run(arguments)
        print_cells(name, duration(seconds), f"{share:.1g}")


if __name__ == "__main__":
    main()
