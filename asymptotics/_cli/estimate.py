"""The verb that works on a user's data file."""

from typing import Any, BinaryIO

import click

import asymptotics as asy
from asymptotics._cli import options, output
from asymptotics._cli.file_options import LAYOUT, column_names, incomplete, layout
from asymptotics._settings import SETTINGS

_HELP = {
    "model": "normal (default), mixture (default if no label), another of list's models, or 'loss(exp(-w))'.",
    "prior": "The probability of class 1 (default: its share of the labelled rows).",
}


@click.command()
@click.argument("file", type=click.File("rb"))
@click.option("--label", metavar="COLUMN", help="The column of classes; an empty cell is a row without a label.")
@click.option("--features", multiple=True, metavar="A,B,...", help="The columns to use (default: all but the label).")
@click.option("--exclude", multiple=True, metavar="A,B,...", help="The columns to leave out.")
@incomplete
@click.option("--classes", multiple=True, metavar="A,B", help="The two classes to use, class 1 first.")
@click.option("--estimator", "estimators", multiple=True, metavar="NAME", help="A name or formula; may be repeated.")
@options.on
@options.group(*(options.setting(name, _HELP.get(name)) for name, entry in SETTINGS.items() if not entry.from_data))
@click.option("--seed", "rng", type=int, help="The random seed (default 0).")
@click.option("--all", "all_rows", is_flag=True, help="Show every estimator, with its bias, and the conventions.")
@layout
@options.as_json
def estimate(
    file: BinaryIO,
    label: str | None,
    features: tuple[str, ...],
    exclude: tuple[str, ...],
    drop_incomplete: bool,
    classes: tuple[str, ...],
    estimators: tuple[str, ...],
    all_rows: bool,
    as_json: bool,
    **rest: Any,
) -> None:
    """Estimate a classifier's error rate on your own data.

    FILE is a text file, a workbook or Parquet, or - for standard input. Without --label no row has a label.
    For the estimates of a likelihood, see `asymptotics fit`.

    \b
    Examples:
      asymptotics estimate docs/data/iris.csv --label species --classes versicolor,virginica
      asymptotics estimate data.csv --label group --features height,weight --prior 0.3 --json
      asymptotics estimate data.xlsx --label group --exclude name --factors site --drop-incomplete
      asymptotics estimate data.parquet --label group --estimator posterior --estimator "Phi(-w/D)"
    """
    from asymptotics._cli.files import opened
    from asymptotics._data.datasets import dataset

    layout = options.given({name: rest.pop(name) for name in LAYOUT})
    with opened(file, label=label, **layout) as table:
        names = {"features": column_names(features), "exclude": column_names(exclude), "classes": column_names(classes)}
        data = dataset(table, label=label, drop_incomplete=drop_incomplete, **names)
    settings = options.given({**rest, "estimators": list(estimators) or None})
    found = asy.estimate(data, **settings)
    output.show(found.all_rows() if all_rows else found, as_json=as_json)
