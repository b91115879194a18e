"""The list verb."""

from dataclasses import asdict

import click

import asymptotics as asy
from asymptotics._cli import options, output
from asymptotics._expansion.table import table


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
    rows = [
        [e.name, *(" ".join(verb[0] for verb in verbs) or "-" for verbs in e.verbs.values()), e.definition]
        for e in found
    ]
    click.echo(table([["estimator", *found[0].verbs, "definition"], *rows]))
    click.echo(
        "\nd: derive and check, e: exact, s: simulate. A formula in w, D, L, n1, n2, n and p is an estimator too."
    )
