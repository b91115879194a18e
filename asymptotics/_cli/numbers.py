"""The verbs that compute at one sample size: exact and simulate."""

from typing import Any

import click

import asymptotics as asy
from asymptotics._cli import options, output, own, quantities


@click.command()
@click.argument("estimators", nargs=-1, required=True)
@click.option(
    "--quantity",
    metavar="NAME",
    help="mean, bias, variance, mse, or the covariance of two estimators (default: mean, or bias with --target).",
)
@options.size(required=True)
@options.point
@options.at
@options.conventions
@own.definition
@own.debiasing
@options.target
@click.option("--digits", metavar="INT", help="Work in mpmath, to this many digits.")
@options.as_json
def exact(estimators: tuple[str, ...], as_json: bool, **rest: Any) -> None:
    """Find the mean, bias, variance or mse of an estimator by quadrature.

    Second moments are of actual and of formulas without w.

    \b
    Examples:
      asymptotics exact actual --n 40 --p 4 --delta 2
      asymptotics exact posterior --n 40 --p 4 --delta 2 --target actual
      asymptotics exact plugin --quantity mse --n 40 --p 4 --delta 2
      asymptotics exact plugin --n 50 --p 5 --delta 0.001 --digits 30
      asymptotics exact "Phi(-w/(h*D))" --constant h=0,oo --at h=0.3 --n 40 --p 4 --delta 2 --target new
    """
    keywords = options.given(rest)
    found = own.estimators(estimators, keywords)
    output.show(asy.exact(found, **options.with_values(keywords, asy.exact)), as_json=as_json)


@click.command()
@click.argument("estimators", nargs=-1)
@quantities.choosing("a table of the first four")
@options.target
@options.size(required=True)
@options.point
@options.at
@options.conventions
@own.definition
@own.debiasing
@options.randomness
@click.option("--raw", is_flag=True, help="Draw and fit whole data sets, not the scalars that have the same law.")
@click.option("--controls/--no-controls", default=True, help="Use control variates (default: yes).")
@options.as_json
def simulate(estimators: tuple[str, ...], as_json: bool, **rest: Any) -> None:
    """Simulate the mean, bias, variance and mse of estimators, all on the same samples.

    With --logpdf and no estimator, those are all the MLEs.

    \b
    Examples:
      asymptotics simulate actual posterior plugin --n 40 --p 4 --delta 2 --seed 0
      asymptotics simulate posterior out_of_bag --n 60 --p 3 --delta 2 --mislabelled 0.1,0.2 --replicates 1000
      asymptotics simulate "expit(-w)" --on out_of_bag --n 60 --p 3 --delta 2 --contamination 0.1,9 --replicates 1000
      asymptotics simulate "Phi(-w/D)" --n 60 --p 3 --delta 1.5 --raw --replicates 1e4
      asymptotics simulate r "debias(r)" --logpdf "log(r) - r*x" --support 0 oo --positive r --n 20 --at r=2
      asymptotics simulate leave_one_out actual --quantity covariance --n 40 --p 4 --delta 2
      asymptotics simulate "sd(x)" --cumulant 3 --distribution "x=normal(0, 1)" --n 20
    """
    keywords = options.given(rest)
    quantity, more = quantities.chosen(keywords)
    found = own.estimators(estimators, keywords)
    wanted = quantities.arguments(quantity or "", found)
    keywords |= {"cumulants": more[0]} if more else {}
    run = asy.simulate(found, progress=True, **options.with_values(keywords, asy.simulate))
    if quantity is None:
        output.show(run, as_json=as_json)
        return
    results = [getattr(run, quantity)(*given, *more) for given in wanted]
    if as_json:
        output.print_json({"results": [result.to_dict() for result in results]})
    else:
        click.echo("\n\n".join(map(str, results)))
