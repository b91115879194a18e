"""Lines of delimited text as columns. DuckDB reads every line strictly, as text, and casts it to numbers."""

import csv
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import duckdb
import numpy as np

from asymptotics._cli.layout import SPACES, layout_of, records
from asymptotics._cli.lines import Lines, note
from asymptotics._data.columns import Array, Columns, as_array
from asymptotics._data.levels import MISSING
from numeric.errors import InputError

HEAD = 2000


def _number(cell: str, decimal: str) -> str:
    """SQL for a cell as a double: NaN where it is missing, and NULL where it is no number."""
    # DuckDB would read 1_2 as 12. Swapping the two marks makes the wrong one fail.
    text = f"replace({cell}, '_', '?')" if decimal == "." else f"translate({cell}, ',._', '.,?')"
    missing = ", ".join(f"'{marker}'" for marker in sorted({"", *MISSING}))
    return (
        f"coalesce(TRY_CAST({text} AS DOUBLE), "
        f"CASE WHEN lower(trim(coalesce({cell}, ''))) IN ({missing}) THEN 'nan'::DOUBLE END)"
    )


def read_delimited(database: duckdb.DuckDBPyConnection, lines: Lines, path: Path, **given: Any) -> Columns:
    """The rows of data are copied to ``path``. The keywords are those of `layout_of`."""
    rest = iter(lines)
    head = list(islice(rest, HEAD))
    layout = layout_of(head, lines.numbers, **given)
    delimiter, width, body = layout.delimiter, len(layout.names), chain(head[layout.start :], rest)
    with path.open("w", encoding="utf-8", newline="") as target:
        if delimiter == SPACES:
            csv.writer(target, lineterminator="\n").writerows(records(body, SPACES))
        else:
            target.writelines(body)
    if not (places := lines.numbers[layout.start :]):
        raise InputError("The file has no rows below its header; give one row for each case.")
    text = database.read_csv(
        str(path),
        auto_detect=False,
        header=False,
        sep="," if delimiter == SPACES else delimiter,
        quotechar='"',
        escapechar='"',
        columns={f"c{j}": "VARCHAR" for j in range(width)},
        hive_partitioning=False,
    )
    try:
        text.project(", ".join(f"{_number(f'c{j}', layout.decimal)} AS c{j}" for j in range(width))).to_table("numbers")
    except duckdb.InvalidInputException as error:
        raise _malformed(error, places) from None
    numbers = database.table("numbers")

    def fetch(table: duckdb.DuckDBPyRelation, k: int) -> Any:
        return table.project(f"c{kept[k]} AS cell").fetchnumpy()["cell"]

    def written(k: int) -> Array:
        return as_array(fetch(text, k), "FILE")

    def column(k: int) -> Array:
        if not np.ma.is_masked(values := fetch(numbers, k)):
            return np.asarray(values)
        cells, is_number = written(k), ~np.isnan(values.filled(np.nan))
        cells[is_number] = values.data[is_number]
        return cells

    kept = [j for j, name in enumerate(layout.names) if name or len(text.filter(f"trim(c{j}) != ''").limit(1))]
    if len(kept) < width:
        note(f"Columns with no name and no values passed over: {width - len(kept)}.")
    table = Columns(
        names=tuple(layout.names[j] for j in kept),
        rows=len(numbers),
        column=column,
        written=written,
        quoted=frozenset(k for k, j in enumerate(kept) if j in layout.quoted),
        row=lambda i: f"line {places[i]}",
        hint=f" (the decimal mark is {layout.decimal!r}; see --decimal)",
    )
    # A quoted cell that spans lines breaks the match of rows with lines.
    return table if table.rows == len(places) else replace(table, row=lambda i: f"data row {i + 1}")


def _malformed(error: Exception, lines: Sequence[int]) -> Exception:
    line = re.search(r"Error on Line: (\d+)", str(error))
    if not line:
        return error
    fields = re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", str(error))
    fault = "has a stray quote, or is too long"
    if fields:
        fault = f"has {'more' if int(fields[2]) > int(fields[1]) else 'fewer'} fields than the {fields[1]} expected"
    return InputError(
        f"Line {lines[min(int(line[1]), len(lines)) - 1]} {fault}; correct or remove it, or state the layout with "
        "--delimiter and --skip."
    )
