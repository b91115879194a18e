"""A study's rows as CSV, Parquet and LaTeX."""

import csv
import io
import json
from collections.abc import Sequence
from dataclasses import asdict, astuple, fields
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from asymptotics._studies.latex_text import text
from asymptotics._studies.table import Row

_WHOLE = ("n", "p", "order", "replicates", "seed", "format_version")
_REAL = ("delta", "prior", "value", "error", "left_out")
_COLUMNS = {
    field.name: "BIGINT" if field.name in _WHOLE else "DOUBLE" if field.name in _REAL else "VARCHAR"
    for field in fields(Row)
}
_ORDERS_ACROSS = 2


def as_csv(rows: Sequence[Row]) -> bytes:
    lines = io.StringIO()
    csv.writer(lines, lineterminator="\n").writerows([_COLUMNS, *(map(_inert, astuple(row)) for row in rows)])
    return lines.getvalue().encode()


def _inert(cell: Any) -> Any:
    """An apostrophe keeps a spreadsheet from reading text as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def as_parquet(rows: Sequence[Row]) -> bytes:
    import duckdb

    config: dict[str, Any] = {"autoinstall_known_extensions": False, "threads": 1}
    with TemporaryDirectory() as scratch, duckdb.connect(config=config) as database:
        source, target = Path(scratch, "rows.json"), Path(scratch, "rows.parquet")
        source.write_text("\n".join(json.dumps(asdict(row)) for row in rows), encoding="utf-8")
        database.read_json(str(source), columns=_COLUMNS, format="newline_delimited").write_parquet(str(target))
        return target.read_bytes()


def as_latex(title: str, rows: Sequence[Row]) -> str:
    """A ``longtable`` with one line for each n, and more where the series has over two orders."""
    orders = sorted({row.order for row in rows if row.order is not None})
    across = min(len(orders), _ORDERS_ACROSS)
    heads = [", ".join(map(str, orders[start::across])) for start in range(across)]

    def spanning(content: str) -> str:
        """A paragraph across the page, in a box of no width so that it stretches no column."""
        paragraph = rf"\parbox[b]{{\linewidth}}{{\raggedright\strut {content}\strut}}"
        return rf"\multicolumn{{{across + 4}}}{{@{{}}l@{{}}}}{{\makebox[0pt][l]{{{paragraph}}}}}"

    header = " & ".join(["$n$", *(f"order {head}" for head in heads), "quadrature", "simulation", "left out"])
    legend = (
        r"$\pm$ is a standard error. Brackets mark a series that is of no use at that $n$, and a dash a method that "
        f"does not apply. Seed {rows[0].seed}."
    )
    lines = [
        r"% Needs \usepackage{amsmath,longtable}.",
        r"\begingroup\footnotesize\setlength{\tabcolsep}{3pt}\setlength{\LTleft}{0pt}\setlength{\LTright}{0pt}",
        rf"\begin{{longtable}}{{@{{\extracolsep{{\fill}}}}{'r' * (across + 4)}@{{}}}}",
        rf"\caption{{{text(title)}}}\\",
        rf"\hline {header} \\ \hline \endfirsthead",
        rf"\hline {header} \\ \hline \endhead",
        rf"\hline {spanning(legend)} \\ \endfoot",
    ]
    # Not by the conventions: cells that another version finished may put the same ones in other words.
    for (quantity, estimator, _, _, p, delta), group in groupby(
        rows, lambda row: (row.quantity, row.estimator, row.model, row.prior, row.p, row.delta)
    ):
        block = list(group)
        heading = text(f"{quantity}({estimator}) at p={p}, delta={delta:g}; {block[0].conventions}")
        lines.append(rf"\noalign{{\smallskip}}{spanning(heading)} \\*")
        for n, point in groupby(block, lambda row: row.n):
            *series, quadrature, simulation = point
            share = "" if simulation.left_out is None else rf"{100 * simulation.left_out:.2f}\%"
            first = [str(n), *map(_figure, series[:across]), _figure(quadrature), _figure(simulation), share]
            later = [["", *map(_figure, series[k : k + across])] for k in range(across, len(series), across)]
            lines += [" & ".join(line) + r" \\" for line in (first, *later)]
    return "\n".join([*lines, r"\end{longtable}", r"\endgroup", ""])


def _number(value: float, digits: int) -> str:
    mantissa, _, power = f"{value:#.{digits}g}".partition("e")
    return mantissa.rstrip(".") + (rf"{{\cdot}}10^{{{int(power)}}}" if power else "")


def _figure(row: Row) -> str:
    if row.value is None:
        return "--"
    if row.error is None:
        return f"$({_number(row.value, 5)})$"
    spread = rf" \pm {_number(row.error, 2)}" if row.method == "simulation" else ""
    return f"${_number(row.value, 5)}{spread}$"
