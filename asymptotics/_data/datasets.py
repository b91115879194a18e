"""A user's arrays or frames as validated data. Whatever is left out or interpreted is noted; the rest is refused."""

from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from asymptotics._data.coding import Coded, read_columns, with_dummies
from asymptotics._data.columns import Array, Columns, as_array, columns_of, items, listed, require_distinct
from asymptotics._data.faults import Fault, complete_rows, refusal
from asymptotics._data.identifiers import row_names, row_numbers, suspects
from asymptotics._data.labels import Labels, no_labels, read_labels
from asymptotics._data.new_rows import new_rows
from numeric.errors import InputError
from numeric.observed.data import Data

ROW_NAMES = "Passed over as row names or an index: {}."
_CONSTANT = "Left out as constant in the rows used: {}."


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
        An array, a list of rows, a dictionary of columns, or a frame or series. The columns of an array are called x0,
        x1, ...
    y, label
        The labels, or the column of X that has them. A missing label makes its row unlabelled.
    features
        The columns to use, by name or position. The default is all but the label and row names, and refuses what looks
        like an identifier.
    exclude
        The columns to leave out. One such as ``colour=red`` is a column of a coded factor.
    classes
        The two classes to use, class 1 first. The default is the two that occur, in sorted order.
    drop_incomplete
        Whether to leave out the rows in which a feature is missing.

    Examples
    --------
    >>> data = dataset({"id": [7, 4, 9], "size": [1.5, 2, 3], "colour": ["red", "blue", "red"]}, ["a", "b", "b"])
    >>> data.columns, data.x[0].tolist()
    (('size', 'colour=red'), [1.5, 1.0])
    """
    table = X if isinstance(X, Columns) else columns_of(X)
    at, labels = labels_of(table, X, y, label, classes)
    excluded = [] if exclude is None else items(exclude)
    levels = [name for name in excluded if "=" in str(name) and table.position(name, "exclude") is None]
    used, left_out = chosen_columns(table, features, [name for name in excluded if name not in levels], at)
    coded = _read(
        table,
        used,
        labels.rows,
        excluded,
        is_listed=features is not None,
        has_labels=at is not None or y is not None,
        y_name=getattr(y, "name", None),
    )
    first, labelled = labels.first, labels.labelled
    remedy = f", or leave out columns with {table.option('exclude')}"
    kept, notes = complete_rows(coded.x, coded.names, labels.rows, table, drop=drop_incomplete, remedy=remedy)
    if left_out:
        notes += (f"Left out as asked: {len(left_out)} of {len(table.names)} columns, {listed(left_out)}.",)
    if kept is not None:
        coded, first, labelled = replace(coded, x=coded.x[kept]), first[kept], labelled[kept]
    if features is None and table.matrix is None and len(coded.x) > 1:
        is_constant = {
            name: x[0] == x[-1] and (x == x[0]).all() for name, x in zip(coded.names, coded.x.T, strict=True)
        }
        coded = coded.without([name for name in coded.names if is_constant[name]], _CONSTANT)
    coded = with_dummies(coded, without=levels)
    if not coded.names:
        raise InputError(" ".join([*coded.notes, "The data have no feature column; give at least one."]))
    notes = (*labels.notes, *notes, *coded.notes)
    offered = table.names if at is None else table.names[:at] + table.names[at + 1 :]
    return Data(
        x=coded.x,
        first=first,
        labelled=labelled,
        columns=coded.names,
        factors=tuple(coded.levels),
        read=partial(new_rows, columns=coded.names, factors=coded.levels, offered=offered),
        classes=labels.classes,
        labels=labels.values,
        notes=notes,
    )


def labels_of(table: Columns, X: Any, y: Any, label: Any, classes: Any) -> tuple[int | None, Labels]:
    """Which column of the table, if any, has the labels, and the labels."""
    if not table.rows:
        raise InputError("The data have no rows; give one row for each case.")
    at = None if label is None else table.find(label, "label")
    if at is not None and y is not None:
        raise InputError("The labels are given twice; pass either y or label=.")
    if at is not None or y is not None:
        labels = read_labels(_one_per_row(y if at is None else table.labels(at), X, table), classes, table)
    elif classes is None:
        labels = no_labels(table.rows)
    else:
        raise InputError(f"{table.option('classes')} needs labels; name their column with {table.option('label')}.")
    return at, labels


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


def chosen_columns(
    table: Columns, features: Any, excluded: list[Any], label: int | None
) -> tuple[list[int], list[str]]:
    """The columns to read, and the names of those that would be read if they were not excluded."""
    if features is None:
        used = [j for j in range(len(table.names)) if j != label]
    else:
        used = table.find_all(items(features), "features")
        for j, count in Counter(used).items():
            if count > 1 or j == label:
                fault = "is the label" if j == label else "is named twice"
                raise InputError(f"Column {table.names[j]!r} {fault}; drop it from {table.option('features')}.")
    left_out = set(table.find_all(excluded, "exclude"))
    return [j for j in used if j not in left_out], [table.names[j] for j in used if j in left_out]


def _read(
    table: Columns,
    used: list[int],
    rows: NDArray[np.intp] | None,
    excluded: list[Any],
    *,
    is_listed: bool,
    has_labels: bool,
    y_name: Any,
) -> Coded:
    """The columns but for row names, or one refusal for all that are at fault. Listed columns are not suspected."""
    is_named = table.matrix is None
    passed = row_names(table, used) if is_named and not is_listed else []
    used = [j for j in used if j not in passed]
    if is_named:
        require_distinct([table.names[j].strip() for j in used])
    coded, faults = read_columns(table, used, rows)
    if passed:
        names = ", ".join(listed([table.names[j]]) if table.names[j] else f"the unnamed column {j + 1}" for j in passed)
        coded = replace(coded, notes=(ROW_NAMES.format(names), *coded.notes))
    if not is_listed:
        coded = coded.without(row_numbers(coded, rows) if is_named else [], ROW_NAMES)
        faults = suspects(coded, table) | faults
        # Labels that were left among the features would be coded like any factor.
        remedy = f"name it with {table.option('label')} if it has the classes, or list it in {table.option('features')}"
        for name in coded.levels:
            if not has_labels or name == y_name:
                faults[name] = Fault(
                    "has the name of y" if has_labels else "is a factor, and no labels are given", remedy
                )
    if faults:
        raise refusal({name: faults[name] for name in coded.names if name in faults}, table, excluded)
    return coded
