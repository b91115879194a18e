"""The list verb."""

from dataclasses import asdict

import click

import asymptotics as asy
from asymptotics._cli import options, output

_LEGEND = """
These are estimators too:
  a formula in w, D, L, n1, n2, n and p  "Phi(-w/D)" --on new
  an estimator, debiased                 "debias(plugin, order=2)"
  a smooth function of estimators        "(1 - t)*apparent + t*leave_one_out" --constant t=0,1
  a function of MLEs                     "1/r" --logpdf "log(r) - r*x" --support 0 oo --positive r
  a function of sample means             "sd(x)/mean(x)" --distribution "x=gamma(a, s)"
  a function of variables that hold n    "log(X/n)" --variable "X=chi_square(n)"\
"""


@click.command("list")
@options.as_json
def listing(as_json: bool) -> None:
    """List the estimators, and what can be done with each under each model.

    \b
    Examples:
      asymptotics list
      asymptotics list --json
    """
    found = asy.estimators()
    if as_json:
        output.print_json([asdict(entry) for entry in found])
        return
    click.echo(found)
    click.echo(_LEGEND)
