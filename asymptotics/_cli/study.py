"""The verb that runs a study from its plan."""

from pathlib import Path
from typing import Any

import click

import asymptotics as asy
from asymptotics._cli import options, output


@click.command()
@click.argument("plan")
@click.option("--out", metavar="DIR", help="The folder for the results.  [default: the plan's name and -results]")
@click.option("--workers", metavar="INT", help="The number of processes.  [default: one for each core]")
@click.option("--scheduler", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
@options.as_json
def study(plan: str, out: str | None, as_json: bool, **rest: Any) -> None:
    """Set series beside quadrature and simulation over a grid.

    PLAN is a TOML file. The results are a table, a LaTeX table and an HTML report. A study that was stopped resumes
    when it is run again.

    The estimators may be error rates, or your own under [define], whose keys are logpdf, variable, support, positive,
    ranges, known, discrete, censored, covariates, equations, limits, distribution, variables, constants and let. The
    grid has values for each parameter and constant. This plan sets an MLE beside its corrected form:

    \b
      quantities = ["bias", "mse"]
      [define]
      logpdf = "log(r) - r*x"
      support = [0, "oo"]
      positive = ["r"]
      [grid]
      estimators = ["r", "debias(r, order=1)"]
      n = [10, 20, 50]
      r = [0.5, 2]

    \b
    Examples:
      asymptotics study plan.toml
      asymptotics study plan.toml --out results --scheduler tcp://127.0.0.1:8786
    """
    output.show(asy.study(plan, out=out or f"{Path(plan).stem}-results", progress=True, **rest), as_json=as_json)
