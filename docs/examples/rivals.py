"""The three figures of docs/rivals.md: formulas as lines, and simulations as points with two standard errors.

Run ``python docs/examples/rivals.py [replicates]``. It writes them to docs/figures, in a few minutes.
"""

import sys
from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure

import asymptotics as asy

POINT = {"p": 3, "delta": 2}
GAIN = asy.combine("(leave_one_out - actual)^2 - (posterior - actual)^2")


def gain(**settings):
    """How much smaller the mean squared error of posterior is."""
    return (asy.mse("leave_one_out", **settings) - asy.mse("posterior", **settings)).lambdify()


def compare(axes, line, places, simulated, scale, label):
    """Draw a formula, and simulated values in its colour."""
    grid = np.linspace(min(places), max(places), 200)
    (drawn,) = axes.plot(grid, scale(grid) * line(grid), label=label)
    values, errors = np.array([[scale(x) * y.value, scale(x) * y.error] for x in places for y in [simulated(x)]]).T
    axes.errorbar(places, values, 2 * errors, fmt="o", markersize=3, color=drawn.get_color())


def weight(axes, replicates):
    """The bias of a blend, against its weight."""
    blend = asy.combine("(1 - t)*apparent + t*out_of_bag", constants={"t": (0, 1)})
    bias = asy.bias(blend).lambdify()
    for n in (50, 200):

        def simulated(t, n=n):
            own = asy.combine(f"(1 - {t})*apparent + {t}*out_of_bag", name="blend")
            return asy.simulate(own, n=n, replicates=replicates, resamples=10, rng=0, **POINT).bias("blend")

        compare(
            axes,
            lambda t, n=n: bias(n=n, t=t, **POINT),
            [0, 0.25, 0.5, 0.75, 1],
            simulated,
            lambda _, n=n: n,
            f"n = {n}",
        )
    axes.axvline(2 / 3, color="grey", linewidth=0.5)
    axes.set(xlabel="weight t on out_of_bag", ylabel="n × bias")


def size(axes, replicates):
    """The gain against n, in three dimensions."""
    formula = gain()
    for p in (3, 5, 8):

        def simulated(n, p=p):
            return asy.simulate(GAIN, n=n, p=p, delta=2, replicates=replicates, rng=0).mean()

        compare(
            axes, lambda n, p=p: formula(n=n, p=p, delta=2), [40, 66, 120, 250, 400], simulated, lambda n: n, f"p = {p}"
        )
    axes.set(xlabel="n", ylabel="n × gain", ylim=(-0.12, 0.05))


def faults(axes, replicates):
    """The gain against the share of wrong labels, and that of outliers."""
    for label, settings in (
        ("mislabelled = x", lambda x: {"mislabelled": x}),
        ("contamination = (x, 9)", lambda x: {"contamination": (x, 9)}),
    ):
        formula = gain(**settings("x"))

        def simulated(x, settings=settings):
            return asy.simulate(GAIN, n=400, replicates=replicates, rng=0, **POINT, **settings(x)).mean()

        compare(
            axes,
            lambda x, f=formula: f(n=400, x=x, **POINT),
            [0, 0.01, 0.02, 0.04, 0.06],
            simulated,
            lambda _: 400,
            label,
        )
    axes.set(xlabel="x", ylabel="n × gain, at n = 400")


def main(replicates=40_000):
    """Write each figure under the name of the function that draws it."""
    for draw in (weight, size, faults):
        figure = Figure(figsize=(5.5, 3.4), layout="constrained")
        axes = figure.subplots()
        axes.axhline(0, color="grey", linewidth=0.5)
        draw(axes, replicates)
        axes.legend(frameon=False)
        with mpl.rc_context({"svg.hashsalt": "rivals", "svg.fonttype": "none"}):
            figure.savefig(
                Path("docs/figures") / f"rivals-{draw.__name__}.svg", metadata={"Date": None, "Creator": None}
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
