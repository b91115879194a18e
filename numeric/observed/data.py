"""A user's data set, once it has been read and validated."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from numeric.arrays import Array, Mask


@dataclass(frozen=True, kw_only=True, eq=False)
class Data:
    """Finite features ``x`` of shape (n, p), which may be the user's own array and are never written to.

    ``labelled`` marks the rows that have a label, and ``first`` those labelled as class 1. ``classes`` has the names of
    the two classes. ``notes`` says what the reader left out or interpreted.
    """

    x: Array
    first: Mask
    labelled: Mask
    columns: tuple[str, ...]
    classes: tuple[str, str]
    notes: tuple[str, ...] = ()

    def sample(self) -> dict[str, Any]:
        """The labelled rows, as a fitter's arguments for a batch of one."""
        among = None if self.labelled.all() else np.flatnonzero(self.labelled)
        return {"x": self.x[None], "first": self.first[self.labelled][None], "among": among}
