"""A study's rows as CSV and Parquet."""

import csv
import io
import json
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from asymptotics._studies.table import Row

_TYPES = {int: "BIGINT", float: "DOUBLE", str: "VARCHAR"}
_MAY_BE_EMPTY = {"order": int, "value": float, "error": float, "left_out": float, "replicates": int}


def as_csv(rows: Sequence[Row]) -> bytes:
    lines = io.StringIO()
    cells = (map(_inert, row.to_dict().values()) for row in rows)
    csv.writer(lines, lineterminator="\n").writerows([rows[0].to_dict(), *cells])
    return lines.getvalue().encode()


def _inert(cell: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would otherwise read as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def as_parquet(rows: Sequence[Row]) -> bytes:
    """Write the rows as Parquet.

    DuckDB does not tell N from n, so a column that differs from an earlier one only in case gets an underscore.
    """
    import duckdb

    columns: dict[str, str] = {}
    for name, value in rows[0].to_dict().items():
        unique = name
        while unique.lower() in map(str.lower, columns):
            unique += "_"
        columns[unique] = _TYPES[_MAY_BE_EMPTY.get(name, str if isinstance(value, str) else type(value))]
    records = (dict(zip(columns, row.to_dict().values(), strict=True)) for row in rows)
    config: dict[str, Any] = {"autoinstall_known_extensions": False, "threads": 1}
    with TemporaryDirectory() as scratch, duckdb.connect(config=config) as database:
        source, target = Path(scratch, "rows.json"), Path(scratch, "rows.parquet")
        source.write_text("\n".join(map(json.dumps, records)), encoding="utf-8")
        database.read_json(str(source), columns=columns, format="newline_delimited").write_parquet(str(target))
        return target.read_bytes()
