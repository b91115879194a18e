"""New rows for a fitted rule: which of their columns are those that it was fitted on."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from asymptotics._data.coding import coded_alike, dummy_name
from asymptotics._data.columns import Array, Columns, columns_of, listed
from numeric.errors import InputError


def new_rows(X: Any, columns: Sequence[str], factors: Mapping[str, Sequence[str]], offered: Sequence[str]) -> Array:
    """The features of other rows, coded as they were for the `Data` that has these columns and factors."""
    source = {dummy_name(name, level): name for name, levels in factors.items() for level in levels}
    used = list(dict.fromkeys(source.get(name, name) for name in columns))
    return coded_alike(aligned(columns_of(X), used, offered), columns, factors)


def _are_positions(names: Sequence[str]) -> bool:
    return all(name == f"x{j}" for j, name in enumerate(names))


def is_named(table: Columns) -> bool:
    """Whether the columns have other names than those that an array's are given."""
    return not _are_positions(table.names)


def aligned(table: Columns, used: Sequence[str], offered: Sequence[str]) -> Columns:
    """The table under the names of the fitted data, which ``offered`` these columns beside the label.

    Columns go by name where both sides have names, and otherwise by position.
    """
    if not table.rows:
        raise InputError("There are no rows to classify; give at least one.")
    was_named = not _are_positions(offered)
    present = set(table.names)
    if is_named(table) and (was_named or present.issuperset(used)):
        if lacking := [name for name in used if name not in present and table.position(name, "X") is None]:
            raise InputError(f"X lacks {listed(lacking)}, on which the rule was fitted; it has {listed(table.names)}.")
        return table
    for names in (used, offered) if was_named else (offered, used):
        if len(names) == len(table.names):
            return replace(table, names=tuple(names))
    raise InputError(
        f"The rule takes {len(used)} column{'s' * (len(used) > 1)}, {listed(used, 8)}, and X has {len(table.names)}; "
        "give one row for each case, and a single case as [[...]]."
    )
