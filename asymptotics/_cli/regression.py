"""The command that fits a likelihood to a data file, and what derive and check do under a linear predictor."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import click

from asymptotics._cli import options, output, own
from asymptotics._cli.file_options import LAYOUT, column_names, incomplete, layout
from numeric.errors import InputError

_columns = options.group(
    click.option("--design", multiple=True, metavar="A,B,...", help="The file's columns that make the design."),
    click.option("--intercept", is_flag=True, default=None, help="Put a column of ones before the design."),
)
on_design = options.group(
    click.option("--data", type=click.File("rb"), metavar="FILE", help="With --predictor, a file that has the design."),
    _columns,
    click.option("--beta", metavar="X,X,...", help="With --predictor, the coefficients of the design."),
)
_ON_DESIGN = ("data", "design", "intercept", "beta")


def _table(file: BinaryIO, **how: Any) -> Any:
    from asymptotics._cli.files import opened

    return opened(file, label=None, **how)


def _fit(given: dict[str, Any]) -> Any:
    """Build the likelihood that the options define, and take those options out of ``given``."""
    if "logpdf" not in given:
        raise InputError("A fit needs a density; give --logpdf.")
    if "equations" in given:
        raise InputError("Only maximum likelihood is fitted to data or has a predictor; drop --equation.")
    reader = own.reader_of(given)
    fit = reader.fit().fit
    reader.require_all_used()
    return fit


def has_predictor(rest: dict[str, Any]) -> bool:
    """Say whether the bias is a matrix formula.

    If not, refuse any option for a design, and take them out of ``rest``.
    """
    if rest["predictor"] and not rest["texts"]:
        return True
    if extra := [key for key in _ON_DESIGN if rest.pop(key)]:
        raise InputError(f"--{extra[0]} is for the whole fit under a linear predictor; add --predictor, or drop it.")
    return False


@contextmanager
def matrix_bias(rest: dict[str, Any], *, needs_point: bool = False) -> Iterator[tuple[Any, dict[str, Any]]]:
    """The formula, and the keywords for its design and point, which serve until the block ends."""
    from asymptotics._data.matrix_bias import MatrixBias
    from asymptotics._families.likelihood.predictor import require_no_predictor

    given = options.given(rest)
    point: dict[str, Any] = options.values(given)
    data, design, intercept, beta = (given.pop(key, None) for key in _ON_DESIGN)
    fit = _fit(given)
    for key, value in given.items():
        if key in ("quantity", "order", "cumulant", "debias") and value != {"quantity": "bias", "order": "1"}.get(key):
            require_no_predictor(fit.density)
        if key not in ("texts", "quantity", "order"):
            raise InputError(f"--{key.replace('_', '-')} does not apply to a formula in a design; drop it.")
    formula = MatrixBias(fit)
    if not (needs_point or data or design or intercept or beta or point):
        yield formula, {}
        return
    if not (data and beta and (design or intercept)):
        raise InputError("A value needs a design and its coefficients; give --data FILE --design A,B --beta X,X.")
    with _table(data) as table:
        where = {"data": table, "design": column_names(design), "intercept": intercept}
        yield formula, point | where | {formula.coefficients_keyword: beta.split(",")}


def derive(rest: dict[str, Any], form: str, name: str) -> None:
    with matrix_bias(rest) as (formula, point):
        values = formula.evaluate(**point) if point else {}
    if form == "json":
        output.print_json(formula.to_dict() | ({"values": values} if values else {}))
        return
    if form == "latex":  # LaTeX reads UTF-8, whatever the code page of the output.
        click.echo(formula.display().encode())
    else:
        click.echo(formula if form == "text" else formula.code(form, name=name))
    if values:
        click.echo("\n".join(["", *(f"  bias({key}) = {x:.8g}" for key, x in values.items())]), err=form != "text")


@click.command()
@click.argument("file", type=click.File("rb"))
@own.likelihood
@click.option("--response", metavar="COLUMN", help="The column of observations (default: the one named as x is).")
@_columns
@click.option("--status", metavar="COLUMN", help="With --censored, the column with 1 for an event and 0 if censored.")
@click.option(
    "--at", multiple=True, metavar="NAME=X", help="A number or column for a known parameter; may be repeated."
)
@click.option("--method", metavar="KIND", help="correction (default), or firth for the root of the adjusted score.")
@click.option("--of", "functions", multiple=True, metavar="FORMULA", help="A function of the parameters to add.")
@incomplete
@layout
@options.as_json
def fit(
    file: BinaryIO,
    response: str | None,
    design: tuple[str, ...],
    intercept: bool | None,
    status: str | None,
    method: str | None,
    functions: tuple[str, ...],
    drop_incomplete: bool,
    as_json: bool,
    **rest: Any,
) -> None:
    """Fit a likelihood to your own data, and correct the bias of its estimates.

    FILE is a text file, a workbook or Parquet, or - for standard input. A covariate or known parameter is read from
    the column of its name, unless --at gives it another.

    \b
    Examples:
      asymptotics fit docs/data/iris.csv --response petal_width --of "sqrt(v)" \\
        --logpdf "-(x - m)^2/(2*v) - log(2*pi*v)/2" --positive v
      asymptotics fit data.csv --response dead --design dose,age --intercept --method firth \\
        --logpdf "x*eta - log(1 + exp(eta))" --support 0 1 --discrete --predictor eta
      asymptotics fit data.csv --response rate --covariate dose \\
        --logpdf "-(x - V*dose/(K + dose))^2/(2*v) - log(2*pi*v)/2" --positive V,K,v
      asymptotics fit data.csv --response days --status dead --censored c --json \\
        --logpdf "log(r) - r*x" --support 0 oo --positive r
    """
    from asymptotics._data.corrected import corrected, distinct_rows

    how, given = options.given({name: rest.pop(name) for name in LAYOUT}), options.given(rest)
    known = options.values(given)
    with _table(file, **how) as table:
        if bare := [name for name, rows in given.get("covariates", {}).items() if not rows]:
            given["covariates"] |= distinct_rows(table, {name: known.get(name, name) for name in bare})
        model = _fit(given)
        column = table.names[table.find(response or model.density.variable.name, "response")]
        columns: Any = {"design": column_names(design), "intercept": bool(intercept), "status": status}
        found = corrected(
            model, column, data=table, method=method, known=known, drop_incomplete=drop_incomplete, **columns
        )
    output.show(found.including(*functions), as_json=as_json)
