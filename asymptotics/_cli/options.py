"""Options that several verbs share. Values stay text here, and the Python verbs validate them."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from numeric.errors import InputError

POPULATIONS = ("shift", "variances", "means", "covariances")
SETTINGS = ("model", "prior", "fraction", "sampling", "divisor", "labelled", "population", *POPULATIONS)
Command = TypeVar("Command", bound=Callable[..., Any])


def group(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user set, so that the defaults are those of the Python verbs."""
    return {name: value for name, value in options.items() if value is not None}


def pairs(option: str, items: tuple[str, ...], example: str) -> dict[str, str]:
    from asymptotics._algebra.symbols import canonical  # not at the top, so that --help needs no SymPy

    if malformed := [item for item in items if "=" not in item]:
        raise InputError(f"Cannot read {option} {malformed[0]!r}; write it as {option} {example}.")
    found: dict[str, str] = {}
    for name, value in (item.split("=", 1) for item in items):
        if (name := canonical(name.strip())) in found:
            raise InputError(f"A value for {name!r} is given twice; drop one {option}.")
        found[name] = value
    return found


def point(*, required: bool) -> Callable[[Command], Command]:
    return group(
        click.option("--p", metavar="INT", required=required, help="The dimension."),
        click.option("--delta", metavar="X", required=required, help="The Mahalanobis distance between the classes."),
    )


def size(*, required: bool) -> Callable[[Command], Command]:
    return click.option("--n", metavar="INT", required=required, help="The total training size.")


conventions = group(
    click.option(
        "--on", metavar="POINTS", help="What a formula is averaged over: training (default), new or left_out."
    ),
    click.option("--model", metavar="NAME", help="The rule: normal (default), logistic, mixture or quadratic."),
    click.option("--shift", metavar="X,X,...", help="The mean of class 2, where class 1 is N(0, I)."),
    click.option("--variances", metavar="X[,X,...]", help="Those of class 2: one for all coordinates, or one each."),
    click.option("--means", metavar="JSON", help="Two mean vectors, in place of --shift."),
    click.option("--covariances", metavar="JSON", help="Two covariance matrices, in place of --variances."),
    click.option("--prior", metavar="X", help="The probability of class 1 (default 1/2); a name is a symbol."),
    click.option("--fraction", metavar="X", help="n1/n under separate sampling (default: the prior)."),
    click.option("--sampling", metavar="KIND", help="separate (class sizes fixed) or mixed (labels drawn at random)."),
    click.option("--divisor", metavar="KIND", help="Of the pooled covariance: unbiased (n - 2, default) or mle (n)."),
    click.option("--labelled", metavar="X", help="Mixture model: the chance that a label is seen (default 0)."),
    click.option("--test", metavar="X", help="holdout: the share of the sample that is tested on (default 1/3)."),
    click.option("--folds", metavar="INT", help="kfold: the number of folds (default 10)."),
    click.option("--resamples", metavar="INT", help="The bootstraps: the number of resamples (default 200)."),
    click.option("--additional", metavar="INT", help="The number of new points averaged over (default: unlimited)."),
    click.option("--population", type=int, metavar="1|2", help="One class's error alone; the default weights both."),
)
randomness = group(
    click.option("--replicates", metavar="INT", help="The number of simulated training samples, such as 1e6."),
    click.option("--seed", "rng", type=int, help="The random seed; without it a fresh one is drawn and printed."),
    click.option("--workers", metavar="INT", help="The number of cores to use (default: all)."),
)
target = click.option("--target", metavar="KIND", help="What a bias is taken against: actual, bayes or limit.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
at = click.option("--at", multiple=True, metavar="NAME=X", help="A value for any other symbol; may be repeated.")
function_name = click.option(
    "--name", default="f", metavar="NAME", help="The name of the emitted function (default f)."
)
