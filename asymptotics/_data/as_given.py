"""A user's data for a scikit-learn classifier, which does its own coding: the rows stay in the user's container.

Only the labels and the choice of rows and columns are read here. Text, missing values and sparseness pass through.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import narwhals as nw
import numpy as np
from scipy.sparse import issparse

from asymptotics._data.coding import read_columns
from asymptotics._data.columns import Columns, absent, columns_of, items, listed
from asymptotics._data.datasets import ROW_NAMES, chosen_columns, labels_of
from asymptotics._data.faults import complete_rows
from asymptotics._data.identifiers import row_names, suspects
from asymptotics._data.new_rows import aligned, is_named
from asymptotics._families.classification.model import Model
from numeric.errors import InputError
from numeric.observed.classifier import rows_of
from numeric.observed.data import Data

_SUSPECT = (
    "The classifier is given {}, which may be an identifier or the label, and so give the class away; "
    "unless the pipeline drops it, leave it out with exclude=."
)


def classifier_model(given: Any) -> Model:
    """The model of a scikit-learn classifier. This is the only place that loads scikit-learn."""
    try:
        from asymptotics._families.classification.classifier import ClassifierModel
    except ImportError as error:
        raise InputError(f"A model with a fit method needs scikit-learn 1.6 or later ({error}); install it.") from error
    return given if isinstance(given, Model) else ClassifierModel(given)


def as_given(X: Any, y: Any, *, label: Any, features: Any, exclude: Any, classes: Any, drop_incomplete: bool) -> Data:
    """Validate the data of a scikit-learn classifier. The arguments are those of `dataset`."""
    table = _table(X)
    at, labels = labels_of(table, X, y, label, classes)
    used, excluded = chosen_columns(table, features, [] if exclude is None else items(exclude), at)
    first, labelled, rows, notes = labels.first, labels.labelled, labels.rows, list(labels.notes)
    if features is None and is_named(table):
        passed = row_names(table, used)
        used = [j for j in used if j not in passed]
        doubted = list(suspects(read_columns(table, used, rows)[0], table))
        doubted += [table.names[j] for j in used if table.names[j] == getattr(y, "name", None)]
        notes += [ROW_NAMES.format(listed([table.names[j] for j in passed]))] * bool(passed)
        notes += [_SUSPECT.format(listed(doubted))] * bool(doubted)
    notes += [f"Left out as asked: {listed(excluded)}."] * bool(excluded)
    if not used:
        raise InputError(" ".join([*notes, "The data have no feature column; give at least one."]))
    names, given = tuple([table.names[j] for j in used]), _taken(X, table, used)
    if drop_incomplete:
        gaps, places = _gaps(given, table, used), np.arange(table.rows) if rows is None else rows
        kept, said = complete_rows(gaps[places], ["X"] if issparse(given) else names, rows, table, drop=True)
        if kept is not None:
            first, labelled, rows, notes = first[kept], labelled[kept], places[kept], [*notes, *said]
    return Data(
        x=np.arange(len(first), dtype=float)[:, None],
        first=first,
        labelled=labelled,
        columns=names,
        classes=labels.classes,
        labels=labels.values,
        notes=tuple(notes),
        given=given if rows is None else rows_of(given, rows),
        read=partial(_new_rows, used=names, offered=tuple(name for j, name in enumerate(table.names) if j != at)),
    )


def _new_rows(X: Any, used: Sequence[str], offered: Sequence[str]) -> Any:
    table = aligned(_table(X), used, offered)
    places = {name: j for j, name in enumerate(table.names)}  # There may be a million of them.
    found = [places[name] for name in used] if places.keys() >= set(used) else table.find_all(used, "features")
    return _taken(X, table, found)


def _is_documents(X: Any) -> bool:
    """Whether each row is one text or one dictionary, as a vectorizer takes them."""
    is_flat = isinstance(X, list | tuple) or len(getattr(X, "shape", ())) == 1
    return is_flat and any(isinstance(row, str | bytes | dict) for row in X[:100])


def _table(X: Any) -> Columns:
    if issparse(X) and X.ndim == 2:
        names = tuple([f"x{j}" for j in range(X.shape[1])])
        return Columns(names=names, rows=X.shape[0], column=lambda j: X.tocsc()[:, [j]].toarray()[:, 0])
    # As an array of text, every document would take the room of the longest.
    return columns_of(np.array(X, dtype=object) if isinstance(X, list | tuple) and _is_documents(X) else X)


def _taken(X: Any, table: Columns, used: list[int]) -> Any:
    """These columns, in a frame or sparse matrix if X is one, and otherwise in an array."""
    is_all = used == list(range(len(table.names)))
    if isinstance(frame := nw.from_native(X, pass_through=True), nw.DataFrame):
        return X if is_all else frame[:, used].to_native()
    if (matrix := X.tocsr() if issparse(X) else table.matrix) is not None:
        return matrix if is_all else matrix[:, used]
    columns = [table.column(j) for j in used]
    if is_all and len(used) == 1 and _is_documents(X):
        return columns[0]
    return np.stack(columns, axis=1, dtype=float if all(x.dtype.kind in "fiub" for x in columns) else object)


def _gaps(given: Any, table: Columns, used: list[int]) -> Any:
    """NaN where a value is missing, and otherwise zero. A sparse matrix gets a single column."""
    if issparse(given):
        return np.where(np.isnan(np.asarray(abs(given).sum(1)).reshape(-1, 1)), np.nan, 0.0)
    columns = map(table.column, used)
    missing = [np.isnan(x) if x.dtype.kind in "fiubmM" else list(map(absent, x)) for x in columns]
    return np.where(np.array(missing), np.nan, 0.0).T
