"""The verbs that help to design a study: plan and rank."""

import json
from typing import Any, BinaryIO

import click

import asymptotics as asy
from asymptotics._cli import options, output, own
from numeric.errors import InputError


@click.command()
@click.option("--excess", metavar="X", help="Find the n at which the error is within this of the Bayes error.")
@click.option("--n", metavar="INT", help="Find the best design/test split of this many points.")
@click.option(
    "--pilot", type=click.File("rb"), metavar="FILE", help="What estimate --json printed, or - for standard input."
)
@options.point
@options.conventions
@options.randomness
@options.as_json
def plan(pilot: BinaryIO | None, as_json: bool, **rest: Any) -> None:
    """Find a sample size, a holdout split, or where the quadratic rule wins.

    With neither --excess nor --n, it finds the n beyond which the quadratic rule beats the linear one.

    A pilot gives p, the prior, the model, the sampling and a corrected distance, unless options do. The answer is
    then also shown over the 95% interval of that distance.

    \b
    Examples:
      asymptotics plan --p 10 --delta 2 --excess 0.01
      asymptotics plan --p 4 --delta 2 --n 100
      asymptotics plan --p 4 --delta 2 --excess 0.02 --mislabelled 0.1
      asymptotics plan --p 4 --delta 2 --variances 2
      asymptotics estimate data.csv --label group --json > pilot.json
      asymptotics plan --pilot pilot.json --excess 0.01
    """
    try:
        result = pilot and (json.load(pilot) or {})
    except ValueError as error:
        raise InputError(f"The pilot is not JSON ({error}); make it with asymptotics estimate --json.") from None
    output.show(asy.plan(result, progress=True, **options.given(rest)), as_json=as_json)


@click.command()
@click.argument("estimators", nargs=-1)
@options.size(required=True)
@options.point
@options.at
@options.target
@options.conventions
@own.definition
@own.debiasing
@options.randomness
@options.as_json
def rank(estimators: tuple[str, ...], as_json: bool, **rest: Any) -> None:
    """Rank estimators by mean squared error.

    The default is the named error-rate estimators, but for the bootstraps.

    \b
    Examples:
      asymptotics rank --n 60 --p 4 --delta 2
      asymptotics rank posterior leave_one_out --n 100 --p 3 --delta 2 --contamination 0.1,9
      asymptotics rank posterior apparent "Phi(-w/D)" --n 200 --p 3 --delta 2 --model logistic
      asymptotics rank r "debias(r)" "r*(n - 2)/n" --logpdf "log(r) - r*x" --support 0 oo --positive r --n 20 --at r=2
    """
    from asymptotics._verbs.rank import usual

    keywords = options.given(rest)
    if not estimators and keywords.keys().isdisjoint({"logpdf", "distribution", "variables"}):
        estimators = tuple(usual(keywords["n"], keywords))
    found = own.estimators(estimators, keywords)
    output.show(asy.rank(found, progress=True, **options.with_values(keywords, asy.simulate)), as_json=as_json)
