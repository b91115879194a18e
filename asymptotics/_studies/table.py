"""The tidy table of a study: one row for each number."""

import functools
import keyword
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, make_dataclass
from typing import Any, Literal, TypeVar

FORMAT_VERSION = 1

Place = tuple[tuple[str, Any], ...]
"""The grid's coordinates other than n, each with its name."""

_Item = TypeVar("_Item")
_Key = TypeVar("_Key")


@dataclass(frozen=True, kw_only=True)
class Row:
    """One method's value of one quantity at one point of the grid.

    Each coordinate of the grid is a field too: ``model``, ``p``, ``delta`` and ``prior`` for an error rate, with any
    wrong labels, contamination or variances, and otherwise the parameters. So `of` makes a row,
    in the subclass that has those fields.

    Attributes
    ----------
    quantity
        "mean", "bias", "variance" or "mse".
    conventions
        All the settings, as `Expansion.conventions` states them, in the form "key=value, key=value".
    order
        The last power of 1/n, for the method "series".
    value, error
        None where the method does not apply, which ``note`` explains. A series' value is given even where it is of no
        use; its error is then None, and the note says so. The error of a simulation is a standard error.
    left_out
        The share of samples with no fit.

    Examples
    --------
    >>> row = Row.of({"estimator": "k", "quantity": "bias", "n": 20, "k": 2.0, "method": "series"})
    >>> row.k, row.place
    (2.0, (('k', 2.0),))
    """

    estimator: str
    quantity: str
    n: int
    method: Literal["series", "quadrature", "simulation"]
    order: int | None = None
    value: float | None = None
    error: float | None = None
    left_out: float | None = None
    replicates: int | None = None
    note: str = ""
    conventions: str = ""
    seed: int = 0
    format_version: int = FORMAT_VERSION

    @staticmethod
    def of(columns: dict[str, Any]) -> "Row":
        """Make a row from its columns by name. This is the inverse of `to_dict`."""
        return _with_fields(tuple(name for name in columns if name not in _FIXED))(**columns)

    def __reduce__(self) -> tuple[Any, ...]:
        return Row.of, (self.to_dict(),)

    @property
    def place(self) -> Place:
        return tuple((field.name, getattr(self, field.name)) for field in fields(self)[len(_FIXED) :])

    def to_dict(self) -> dict[str, Any]:
        """The columns in the table's order, in which a coordinate that is a word comes before n, and a number after."""
        words = [name for name, value in self.place if isinstance(value, str)]
        names = ["estimator", "quantity", *words, "n", *dict(self.place), *_FIXED]
        return {name: getattr(self, name) for name in names}


_FIXED = tuple(field.name for field in fields(Row))


@functools.cache
def _with_fields(names: tuple[str, ...]) -> type[Row]:
    return make_dataclass("Row", names, bases=(Row,), frozen=True, kw_only=True)


def column(parameter: str) -> str:
    """A parameter's column. It gets an underscore if the name is Python's own, as ``lambda`` is, or a row's."""
    is_taken = keyword.iskeyword(bare := parameter.rstrip("_")) or bare in (*_FIXED, *vars(Row), "model")
    return parameter + "_" * is_taken


def place_text(place: Iterable[tuple[str, Any]], equals: str = "=") -> str:
    return ", ".join(f"{name}{equals}{coordinate_text(value)}" for name, value in place)


def coordinate_text(value: Any) -> str:
    return f"{value:.10g}" if isinstance(value, float) else str(value)


def grouped(items: Iterable[_Item], key: Callable[[_Item], _Key]) -> dict[_Key, list[_Item]]:
    """The items by key, both in the order in which they come."""
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)
