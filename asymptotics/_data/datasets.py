"""A user's arrays or frames as validated data. Whatever is left out or interpreted is noted; the rest is refused."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from asymptotics._data.columns import Array, Columns, as_array, columns_of, items, numbers
from asymptotics._data.labels import no_labels, read_labels
from numeric.errors import InputError
from numeric.observed.data import Data

IDENTIFIER = re.compile(
    r"(?i:|unnamed: \d+|__index_level_\d+__|index|idx|level_0|#|row[ _.]?(names?|n[or]|num|number|id|index)?"
    r"|(.*[ _.-])?id|id[ _.]?(n[or]|num|number))|.*[a-z]I[Dd]"
)
# A shorter run of whole numbers is too likely to be a measurement.
SHORTEST_COUNTER = 10


def dataset(
    X: Any,
    y: Any = None,
    *,
    label: Any = None,
    features: Any = None,
    exclude: Any = None,
    classes: Any = None,
    drop_incomplete: bool = False,
) -> Data:
    """Validate features and labels. A float64 array is not copied, unless rows or columns are left out.

    Parameters
    ----------
    X
        An array, a list of rows, a dictionary of columns, or a pandas or Polars frame or series. The columns of an
        array are called x0, x1, ...
    y, label
        The labels, or the column of X that has them. A missing label makes its row unlabelled.
    features
        The columns to use, by name or position. The default is all but the label, and refuses identifiers.
    classes
        The two classes to use, class 1 first. The default is the two that occur, in sorted order.
    """
    table = X if isinstance(X, Columns) else columns_of(X)
    if not table.rows:
        raise InputError("The data have no rows; give one row for each case.")
    at = None if label is None else table.find(label, "label")
    if at is not None and y is not None:
        raise InputError("The labels are given twice; pass either y or label=.")
    if at is not None or y is not None:
        labels = read_labels(_one_per_row(y if at is None else table.column(at), X, table), classes, table)
    elif classes is None:
        labels = no_labels(table.rows)
    else:
        raise InputError(f"{table.option('classes')} needs labels; name their column with {table.option('label')}.")

    used = _features(table, features, at)
    excluded = set() if exclude is None else {table.find(name, "exclude") for name in items(exclude)}
    used = [j for j in used if j not in excluded]
    names = tuple([table.names[j] for j in used])
    if table.matrix is None:
        _refuse_names(names, table, suspicious=features is None)
        x = np.empty((len(labels.first), len(used)))
        for k, j in enumerate(used):
            x[:, k] = numbers(table, j, labels.rows, has_labels=at is not None or y is not None)
    else:
        x = table.matrix if names == table.names else table.matrix[:, used]
        x = np.asarray(x if labels.rows is None else x[labels.rows], dtype=np.float64)
    if drop_incomplete and not (kept := ~np.isnan(x).any(axis=1)).all():
        note = f"Left out: {len(x) - kept.sum()} of {len(x)} rows, which are incomplete."
        rows = np.flatnonzero(kept) if labels.rows is None else labels.rows[kept]
        first, labelled, x = labels.first[kept], labels.labelled[kept], x[kept]
        labels = replace(labels, first=first, labelled=labelled, rows=rows, notes=(*labels.notes, note))
    _refuse_missing(x, names, labels.rows, table)
    if features is None and len(used) > 1:
        _refuse_counters(table, used, x)
    return Data(
        x=x, first=labels.first, labelled=labels.labelled, columns=names, classes=labels.classes, notes=labels.notes
    )


def _one_per_row(y: Any, frame: Any, table: Columns) -> Array:
    if isinstance(y, str):
        raise InputError(f"y is the text {y[:40]!r}; to name the column of labels, pass label={y[:40]!r}.")
    values = np.asarray(y, dtype=object) if isinstance(y, list | tuple) else as_array(y, "y")
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1 or values.dtype.kind in "cV":
        raise InputError(f"The labels are {values.dtype} of shape {values.shape}; give one number or name a row.")
    if len(values) != table.rows:
        raise InputError(f"X has {table.rows} rows and y has {len(values)}; give one label a row, None if unknown.")
    if hasattr(y, "iloc") and hasattr(frame, "iloc") and not y.index.equals(frame.index):
        raise InputError(
            "X and y have different indexes; pass y.loc[X.index] to match rows by index, or y.to_numpy() by position."
        )
    return values


def _features(table: Columns, features: Any, label: int | None) -> list[int]:
    if features is None:
        used = [j for j in range(len(table.names)) if j != label]
    else:
        used = [table.find(name, "features") for name in items(features)]
        for j, count in Counter(used).items():
            if count > 1 or j == label:
                fault = "is the label" if j == label else "is named twice"
                raise InputError(f"Column {table.names[j]!r} {fault}; drop it from {table.option('features')}.")
    if not used:
        raise InputError("The data have no feature column; give at least one column of numbers.")
    return used


def _identifier(name: str, reason: str, table: Columns) -> InputError:
    return InputError(
        f"Column {name!r} {reason}, so it looks like an identifier; list the columns to use with "
        f"{table.option('features')}, this one too if it is a measurement."
    )


def _refuse_names(names: Sequence[str], table: Columns, *, suspicious: bool) -> None:
    for name, count in Counter(name.strip() for name in names).items():
        if suspicious and IDENTIFIER.fullmatch(name):
            raise _identifier(name, "is named like an index or ID" if name else "has no name", table)
        if count > 1:
            raise InputError(f"{count} columns are called {name!r}; give each a name of its own.")


def _refuse_missing(x: Array, names: Sequence[str], rows: NDArray[np.intp] | None, table: Columns) -> None:
    finite = np.isfinite(x)
    if bad := x.size - np.count_nonzero(finite):
        i, k = divmod(int(finite.argmin()), x.shape[1])
        more = f" ({bad} values in all are missing or infinite)" if bad > 1 else ""
        raise InputError(
            f"Column {names[k]!r} has {'no' if np.isnan(x[i, k]) else 'an infinite'} value in "
            f"{table.row(i if rows is None else int(rows[i]))}{more}; fill in or remove the row, or choose the "
            f"columns with {table.option('features')}."
        )


def _refuse_counters(table: Columns, used: Sequence[int], x: Array) -> None:
    """A counter has each whole number of a range once, in any order, or whole numbers that rise in every row."""
    if len(x) < SHORTEST_COUNTER:
        return
    for k, start in enumerate(x[0].tolist()):
        if not start.is_integer() or len(set(x[:SHORTEST_COUNTER, k].tolist())) < SHORTEST_COUNTER:
            continue
        values = x[:, k]
        if (values != np.rint(values)).any() or np.abs(values).max() > 2**53:
            continue
        steps = np.diff(values)
        # Rows sorted by a measurement rise too, but seldom by exactly 1 in most steps.
        if ((steps > 0).all() and np.median(steps) == 1) or (np.diff(np.sort(values)) == 1).all():
            raise _identifier(table.names[used[k]], "counts the rows", table)
