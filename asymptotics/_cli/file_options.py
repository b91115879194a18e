"""The options that say how a data file is laid out, which estimate and fit share."""

import csv
from collections.abc import Sequence

import click

from asymptotics._cli import options

LAYOUT = ("delimiter", "decimal", "skip", "header", "encoding", "sheet", "factors")
layout = options.group(
    click.option(
        "--delimiter", metavar="CHAR", help="What separates the fields, such as ';', tab or space (default: sniffed)."
    ),
    click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark (default: the one in the file)."),
    click.option("--skip", type=click.IntRange(min=0), metavar="INT", help="The number of lines above the table."),
    click.option("--header/--no-header", default=None, help="Whether the table starts with names (default: sniffed)."),
    click.option("--encoding", metavar="NAME", help="Such as cp1252 (default: UTF-8, or as a byte-order mark says)."),
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook (default: the first that has the label)."),
    click.option(
        "--factors",
        multiple=True,
        callback=lambda context, option, lists: column_names(lists),
        metavar="A,B,...",
        help="Columns whose numbers are the levels of a factor.",
    ),
)
incomplete = click.option("--drop-incomplete", is_flag=True, help="Leave out the rows that lack a value.")


def column_names(lists: Sequence[str]) -> list[str] | None:
    """Split lists of names at their commas. A name that holds a comma goes in double quotes."""
    rows = csv.reader((" ".join(text.splitlines()) for text in lists), skipinitialspace=True)
    return [name for row in rows for name in row] if lists else None
