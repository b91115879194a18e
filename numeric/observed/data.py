"""A user's data set, once it has been read and validated."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from numeric.arrays import Array, Mask


@dataclass(frozen=True, kw_only=True, eq=False)
class Data:
    """Finite features ``x`` of shape (n, p), which may be the user's own array and are never written to.

    ``labelled`` marks the rows that have a label, and ``first`` those labelled as class 1. ``classes`` has the names of
    the two classes. ``notes`` says what the reader left out or interpreted.

    Attributes
    ----------
    factors
        The names of the factors that ``columns`` codes, under names such as ``colour=red``.
    labels
        The two classes as the user's own values, which need not be text.
    given
        For a scikit-learn classifier, the rows in the user's own container. ``x`` is then one column that numbers them.
    read
        Takes new rows, as the user has them, to the form of ``given`` or else of ``x``. It holds none of the data.
    """

    x: Array
    first: Mask
    labelled: Mask
    columns: tuple[str, ...]
    classes: tuple[str, str]
    notes: tuple[str, ...] = ()
    factors: tuple[str, ...] = ()
    labels: tuple[Any, Any] = (1, 2)
    given: Any = None
    read: Callable[[Any], Any] = np.asarray

    @property
    def p(self) -> int:
        """The number of features."""
        return len(self.columns)

    def sample(self) -> dict[str, Any]:
        """The labelled rows, as a fitter's arguments for a batch of one."""
        among = None if self.labelled.all() else np.flatnonzero(self.labelled)
        return {"x": self.x[None], "first": self.first[self.labelled][None], "among": among}
