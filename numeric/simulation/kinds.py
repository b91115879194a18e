"""The kinds of training point within a label: its normal components or, for the mixture, whether the label is seen."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from numeric.arrays import Array, Mask
from numeric.setting import Setting

KindOf = NDArray[np.bool_ | np.uint8]
"""Each point's kind. Where there are two at most, it may be a mask of the second."""


class Kinds(NamedTuple):
    """Tables with a row for each kind, and a column for class 2 and then for class 1.

    A point's *group*, 2·kind + (1 in class 1), is its place in a flattened table. A kind that a class lacks has the
    chance zero.
    """

    chances: Array
    means: Array
    deviations: Array

    @classmethod
    def of(cls, setting: Setting) -> "Kinds":
        """The tables for populations that are `Setting.spherical`."""
        classes = [setting.components(sign) for sign in (-1, 1)]
        if not setting.general:
            classes = [[own._replace(weight=w) for w in (1 - setting.labelled, setting.labelled)] for (own,) in classes]
        count = max(map(len, classes))
        chances, means, variances = np.array(
            [own + [own[0]._replace(weight=0)] * (count - len(own)) for own in classes]
        ).T
        return cls(chances, means, np.sqrt(variances))

    def drawn(self, generator: np.random.Generator, first: Mask) -> KindOf:
        """A kind for each point."""
        kinds = np.zeros(first.shape, dtype=np.uint8)
        if len(self.chances) > 1:
            uniform = generator.random(first.shape)
            for two, one in self.chances.cumsum(0)[:-1]:
                kinds += (first & (uniform >= one)) | (~first & (uniform >= two))
        return kinds


def groups_of(first: Mask, kinds: KindOf) -> NDArray[np.uint8]:
    """Each point's place in the flattened tables of `Kinds`."""
    return np.asarray(2 * kinds.view(np.uint8) + first, dtype=np.uint8)


def place(generator: np.random.Generator, setting: Setting, x: Array, first: Mask) -> KindOf:
    """Move standard normal points of shape (batch, n, p) to populations that are `Setting.general`, in place."""
    if not setting.spherical:
        x[...] = setting.placed(x, first)
        return np.zeros_like(first)
    table = Kinds.of(setting)
    groups = groups_of(first, kinds := table.drawn(generator, first))
    x *= table.deviations.take(groups)[..., None]
    x[..., 0] += table.means.take(groups)
    return kinds
