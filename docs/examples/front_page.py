"""The formula and the figure at the top of the README: the bias of the plug-in estimate of an error rate.

Run ``python docs/examples/front_page.py``. It writes the formula into README.md and draws docs/figures/plugin-bias.svg.
"""

import re
from pathlib import Path

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure

import asymptotics as asy

ROOT = Path(__file__).parents[2]
POINT = {"p": 4, "delta": 2}
SIZES = [16, 20, 24, 30, 40, 50, 60, 80]


def formula():
    """The first-order bias as a block of GitHub's Markdown.

    GitHub refuses the ``operatorname`` and ``phantom`` macros in the heading of ``latex()``, so only the coefficient
    is taken from it.
    """
    (c1,) = re.findall(r"^c_\{1\} &= (.*) \\\\$", asy.bias("plugin", order=1).latex(), re.MULTILINE)
    return f"```math\n\\text{{bias}} = {c1} \\frac{{1}}{{n}} + O(n^{{-2}})\n```"


def figure():
    """The series of one and of two terms as lines, and the exact bias as points."""
    drawing = Figure(figsize=(5.6, 2.3), layout="constrained")
    axes = drawing.subplots()
    grid = np.linspace(SIZES[0], SIZES[-1], 60)
    for order, style, label in ((1, "--", "the 1/n term"), (2, "-", "the 1/n and 1/n² terms")):
        axes.plot(grid, asy.bias("plugin", order=order).lambdify()(n=grid, **POINT), style, label=label)
    exact = [asy.exact("plugin", target="actual", n=n, **POINT).value for n in SIZES]
    axes.plot(SIZES, exact, "o", color="black", markersize=4, label="exact, by quadrature")
    axes.set(xlabel="sample size n, at p = {p} and Δ = {delta}".format(**POINT), ylabel="bias", ylim=(None, 0))
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
    return drawing


def main():
    """Renew both in place."""
    readme = ROOT / "README.md"
    text = re.sub(r"```math\n.*?```", lambda _: formula(), readme.read_text(encoding="utf-8"), count=1, flags=re.DOTALL)
    readme.write_text(text, encoding="utf-8")
    with mpl.rc_context({"svg.hashsalt": "front", "svg.fonttype": "none"}):
        figure().savefig(ROOT / "docs/figures/plugin-bias.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
