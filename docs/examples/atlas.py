"""Writes docs/atlas.md: the formulas of every derivable estimator and model, each with its check."""

import sys
from pathlib import Path

import asymptotics as asy

PAGE = Path(__file__).parents[1] / "atlas.md"
LONGEST_TYPESET = 4000
BRIEF = ("probit", "least_squares", "nearest_mean")
INTRODUCTION = """\
# Formula atlas

The bias of each estimator against the actual error, and the mean of the actual error itself, under each model and its
default [conventions](conventions.md). `python docs/examples/atlas.py` writes this page, in a few minutes.

Each table is the default `check` with seed 0, by the sharper method: a coefficient that is wrong by more than the
resolution would have failed. Where only
$c_1$ is shown, the second order is not derived,
for [a split](planning.md#holdout-and-k-fold) or [`b632plus`](resampling.md).
The probit, least-squares and
nearest-mean models show `actual` alone. Other estimators, priors and settings are one `derive` away.
"""


def combinations():
    """Each (model, estimator) that `asymptotics list` marks as derivable, but for the brief models."""
    entries = asy.estimators()
    pairs = [(model, entry.name) for model in entries[0].verbs for entry in entries if "derive" in entry.verbs[model]]
    return [(model, name) for model, name in pairs if model not in BRIEF or name == "actual"]


def expansion(model, estimator):
    return (asy.mean if estimator == "actual" else asy.bias)(estimator, model=model)


def heading(model, estimator):
    return f"### `{estimator}`, {model} model"


def typeset(series):
    """The orders that are short enough to set as mathematics."""
    while series.order and (series.is_long or len(str(series)) > LONGEST_TYPESET):
        series = series.truncate(series.order - 1)
    return series


def section(model, estimator):
    series = expansion(model, estimator)
    short, result = typeset(series), asy.check(series, rng=0)
    lines = [heading(model, estimator), "", "$$", short.latex(), "$$", ""]
    if short.order < series.order:
        command = f"asymptotics derive {estimator} --model {model}" + " --quantity mean" * (estimator == "actual")
        lines += [f"The second order is too long to read. `{command}` prints it.", ""]
    point = f"p={result.conventions['p']}, delta={result.conventions['delta']}"
    lines += [f"| at {point} | formula | recovered | resolution | method | verdict |", "|---|---|---|---|---|---|"]
    for k in range(1, series.order + 1):
        row = min((row for row in result.rows if row.order == k), key=lambda row: row.resolution)
        figures = f"{row.claimed:.8g} | {row.recovered:.6g} | {row.resolution:.2g}"
        lines.append(f"| $c_{k}$ | {figures} | {row.method} | {result.verdicts[k]} |")
    return "\n".join(lines) + "\n"


def main():
    parts, last = [INTRODUCTION], None
    for model, estimator in combinations():
        if model != last:
            parts.append(f"## {model.capitalize().replace('_', ' ')} model\n")
        print(model, estimator, file=sys.stderr)
        parts.append(section(model, estimator))
        last = model
    PAGE.write_text("\n".join(parts), encoding="utf-8")


if __name__ == "__main__":
    main()
