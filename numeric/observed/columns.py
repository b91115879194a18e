"""Refusals of data on which a covariance matrix is singular, with the columns at fault named."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from numeric.arrays import Array, Mask
from numeric.errors import InputError
from numeric.fitters.row_blocks import row_blocks, triangular_factor
from numeric.observed.data import Data

# A column counts as dependent when less than this share of it is its own.
_DEPENDENT = 1e-9
_ROUNDING = 4 * float(np.finfo(float).eps)
# A value is wild if it is this many times as far from the median as is usual.
_WILD = 1e6
_NAMES_SHOWN = 100


def require_rows(data: Data, *, each: int, total: int) -> None:
    """Refuse classes that are too small."""
    p, sizes = data.x.shape[1], [int(np.count_nonzero(rows)) for rows in class_masks(data)]
    remedy = "add rows" + (" or use fewer columns." if p > 1 else ".")
    if sum(sizes) < total:
        raise InputError(f"{sum(sizes)} labelled rows are too few for p={p}: the rule needs {total}; {remedy}")
    for name, size in zip(data.classes, sizes, strict=True):
        if size < each:
            raise InputError(
                f"Class {name!r} has too few labelled rows: it has {size}, and the rule needs {each}"
                + (f" for p={p}; {remedy}" if each > 2 else "; label more rows.")
            )


def is_doubtful(whitener: Array, point: Array, spread: Array, n: int) -> bool:
    """Whether a covariance that a fitter accepted is near enough to singular to be worth `checked_whitener`.

    ``whitener`` is R⁻¹ for the scatter R'R of n points, ``point`` is one of them, and ``spread`` a scale by column.
    """
    return not ((_ROUNDING * np.abs(point) + _DEPENDENT * spread) @ np.abs(whitener)).max() * math.sqrt(n) < 0.1


def checked_whitener(data: Data, groups: Sequence[Mask], where: str) -> Array:
    """A matrix that takes the covariance, pooled over groups of rows, to the identity.

    A column is refused if what the earlier ones leave of it is a negligible share of it, or is no more than the
    rounding of the stored numbers, which is what remains of an exact relation after a large shift.
    """
    x, members = data.x, [np.flatnonzero(group) for group in groups]
    n = sum(map(len, members))

    def residuals() -> Iterator[Array]:
        for rows in members:
            origin, blocks = x[rows[0]], [rows[block] for block in row_blocks(len(rows))]
            mean = sum((x[block] - origin).sum(0) for block in blocks) / len(rows)
            yield from (x[block] - origin - mean for block in blocks)

    root = triangular_factor(residuals()) / math.sqrt(n)
    spread = np.hypot.reduce(root, axis=0)
    noise = _ROUNDING * np.abs(x[[rows[0] for rows in members]]).max(0)
    if (flat := np.flatnonzero(spread <= noise)).size:
        everywhere = (x[:, flat] == x[0, flat]).all()
        verb, them = ("is", "it") if len(flat) == 1 else ("are", "them")
        names = _named(data, flat.tolist())
        raise InputError(f"The {names} {verb} constant{'' if everywhere else where}; leave {them} out with exclude=.")
    root, noise = root / spread, noise / spread
    whitener, kept, faults, involved = np.zeros_like(root), list(range(len(root))), list[str](), []
    for column in range(len(root)):
        j = column - len(faults)
        weights, own = whitener[:j, :j] @ root[:j, j], root[j, j]
        if abs(own) > _DEPENDENT + noise[column] + np.abs(weights) @ noise[kept[:j]]:
            whitener[:j, j], whitener[j, j] = -weights / own, 1 / own
            continue
        if not faults:
            _refuse_wild_rows(data, groups, where, column)
        others = [kept[k] for k in np.flatnonzero(np.abs(weights) > 1e-5 * np.abs(weights).max(initial=0))]
        faults.append(f"{_named(data, [kept.pop(j)])} is a linear function of the {_named(data, others)}")
        involved += [data.columns[k] for k in (column, *others)]
        root = triangular_factor([np.delete(root, j, axis=1)])
    if faults:
        remedy = "one column of each relation" if faults[1:] else "one of them"
        if factors := [repr(name) for name in data.factors if any(x.startswith(f"{name}=") for x in involved)]:
            remedy += f", or the whole of {' or '.join(factors)},"
        raise InputError(f"The {', and the '.join(faults)}{where}; leave {remedy} out with exclude=.")
    return np.asarray(whitener / spread[:, None])


def _refuse_wild_rows(data: Data, groups: Sequence[Mask], where: str, j: int) -> None:
    """Rows that are huge in several columns drown the rest, so that column j only looks dependent on the others."""
    rows = np.any(groups, axis=0)
    away = np.abs(data.x[:, j] - np.median(data.x[rows, j])) * rows
    wild = away > _WILD * np.median(away[away > 0])
    if wild.any() and all(np.count_nonzero(group & ~wild) > data.x.shape[1] for group in groups):
        checked_whitener(data, [group & ~wild for group in groups], where)
        raise InputError(
            f"The {_named(data, [j])} has the value {data.x[away.argmax(), j]:.12g}, in a row so far from the others "
            "that rounding hides their covariance; correct the row, or if that is a code for no value, make it missing."
        )


def pooled_whitener(data: Data) -> Array:
    """`checked_whitener` for the covariance within the two classes."""
    return checked_whitener(data, class_masks(data), " within each class")


def class_masks(data: Data) -> tuple[Mask, Mask]:
    """The rows labelled as class 1, and as class 2."""
    return data.labelled & data.first, data.labelled & ~data.first


def _named(data: Data, columns: Sequence[int]) -> str:
    names = [repr(data.columns[j]) for j in columns[:_NAMES_SHOWN]]
    if len(columns) > _NAMES_SHOWN:
        names.append(f"{len(columns) - _NAMES_SHOWN} more")
    return f"column {names[0]}" if len(names) == 1 else f"columns {', '.join(names[:-1])} and {names[-1]}"
