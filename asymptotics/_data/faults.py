"""Refusals of columns, and the rows that lack a value. A message names every column at fault, and the way on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from asymptotics._data.columns import Array, Columns, listed
from numeric.errors import InputError

_EXPLAINED = 5


@dataclass
class Fault(Exception):
    """Why a column cannot be used, in words that follow its name, and a way to use it all the same."""

    cause: str
    remedy: str = ""


def refusal(faults: Mapping[str, Fault], table: Columns, excluded: Sequence[Any] | None = None) -> InputError:
    """One error for all the columns at fault.

    ``excluded`` has the columns that the user has left out so far, and is None where there is no such setting.
    """
    names = list(faults)
    said = [
        f"Column {name!r} {faults[name].cause}{'; ' * bool(faults[name].remedy)}{faults[name].remedy}."
        for name in names[:_EXPLAINED]
    ]
    if rest := names[_EXPLAINED:]:
        said.append(f"Also at fault: {listed(rest, len(rest))}.")
    if excluded is not None:
        said.append(
            f"To leave {'them' if names[1:] else 'it'} out, pass {table.option('exclude', [*excluded, *names])}."
        )
    return InputError(" ".join(said))


def complete_rows(
    x: Array,
    names: Sequence[str],
    rows: NDArray[np.intp] | None,
    table: Columns,
    *,
    drop: bool | None,
    remedy: str = "",
) -> tuple[NDArray[np.bool_] | None, tuple[str, ...]]:
    """Which rows of x to keep, or None for all, and a note on the others. ``rows`` has their places in the table.

    ``drop`` is None where the user has no such setting.
    """

    def found(faulty: NDArray[np.bool_], what: str) -> str:
        counts, firsts = faulty.sum(0), faulty.argmax(0) if rows is None else rows[faulty.argmax(0)]
        places = {
            k: table.row(firsts[k]) + f" and {counts[k] - 1} more" * int(counts[k] > 1) for k in counts.nonzero()[0]
        }
        return " ".join(f"Column {names[k]!r} has {what} in {where}." for k, where in places.items())

    if np.isfinite(x).all():
        return None, ()
    missing = np.isnan(x)
    kept = np.asarray(~missing.any(axis=1))
    if (infinite := np.isinf(x) & kept[:, None]).any():
        raise InputError(f"{found(infinite, 'an infinite value')} Correct such values{remedy}.")
    if not kept.any():
        raise InputError(f"{found(missing, 'no value')} No row is complete; fill in the values{remedy}.")
    lost = f"{len(x) - np.count_nonzero(kept)} of {len(x)} rows"
    if not drop:
        how = "remove" if drop is None else f"pass {table.option('drop_incomplete')} to leave out"
        raise InputError(f"{found(missing, 'no value')} Fill in the values, or {how} {lost}{remedy}.")
    counts = ", ".join(f"{name!r} in {count}" for name, count in zip(names, missing.sum(0), strict=True) if count)
    return kept, (f"Left out as incomplete: {lost}, which lack {counts}.",)
