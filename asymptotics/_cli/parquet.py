"""Parquet, with the columns that pandas would give: under their own names, and without a stored index."""

import json
from pathlib import Path

import duckdb

from asymptotics._cli.lines import note
from asymptotics._data.columns import Array, Columns, as_array, listed
from numeric.errors import InputError

# Parquet stores these types of pandas as plain integers.
_TIMES = {"timedelta64": "m8[ns]", "period": "M8[ns]"}


def read_parquet(database: duckdb.DuckDBPyConnection, path: Path) -> Columns:
    table = database.read_parquet(str(path), hive_partitioning=False)
    names, (index, times, factors) = _names(database, path), _pandas_layout(database, path)
    kept = [j for j, name in enumerate(names) if name not in index]
    if stored := [name for name in names if name in index]:
        note(f"The pandas index, {listed(stored)}, is passed over; to use it, save the frame after reset_index().")

    def column(k: int) -> Array:
        values = table.project(f"#{kept[k] + 1} AS cell").fetchnumpy()["cell"]
        return as_array(values.astype(times[name]) if (name := names[kept[k]]) in times else values, "FILE")

    return Columns(
        names=tuple(names[j] for j in kept),
        rows=len(table),
        column=column,
        row=lambda i: f"row {i + 1}",
        factors={k: () for k, j in enumerate(kept) if names[j] in factors},
    )


def _names(database: duckdb.DuckDBPyConnection, path: Path) -> list[str]:
    """The names in the file. DuckDB renames a column whose name is empty, or is another's but for the letter case.

    The schema lists a root and then each column, followed by the fields that are nested in it.
    """
    schema = database.execute("SELECT name, num_children FROM parquet_schema(?)", [str(path)]).fetchall()
    names, nested = [], 0
    for name, children in schema[1:]:
        if nested:
            nested -= 1
        else:
            names.append(name)
        nested += children or 0
    return names


def _pandas_layout(database: duckdb.DuckDBPyConnection, path: Path) -> tuple[set[str], dict[str, str], set[str]]:
    """The columns that hold a pandas index, the NumPy types of durations and periods, and the categorical columns."""
    query = "SELECT value FROM parquet_kv_metadata(?) WHERE key = 'pandas'::BLOB"
    if not (found := database.execute(query, [str(path)]).fetchall()):
        return set(), {}, set()
    try:
        layout = json.loads(found[0][0])
        # A range index is described by a dictionary, and has no column.
        index = {name for name in layout["index_columns"] if isinstance(name, str)}
        columns = {column.get("field_name", column["name"]): column for column in layout["columns"]}
        kinds = {name: str(column["numpy_type"]).partition("[")[0] for name, column in columns.items()}
        factors = {name for name, column in columns.items() if column.get("pandas_type") == "categorical"}
    except (ValueError, KeyError, TypeError, AttributeError):
        raise InputError("The file's record of its pandas index is damaged; save it again.") from None
    return index, {name: _TIMES[kind] for name, kind in kinds.items() if kind in _TIMES}, factors
