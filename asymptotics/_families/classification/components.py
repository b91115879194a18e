"""Each class as a mixture of spherical normal components on one line.

Wrong labels, contamination and proportional covariances are all of this kind. The true classes are centred at ±Δ/2.
"""

from collections.abc import Sequence
from typing import NamedTuple

import sympy as sp

from asymptotics._algebra.symbols import delta
from asymptotics._families.classification.conventions import Conventions, own


class Component(NamedTuple):
    """A ``weight`` of the points whose label has this ``sign``, with their ``mean`` on the line and their ``sd``."""

    weight: sp.Expr
    sign: int
    mean: sp.Expr
    sd: sp.Expr = sp.S.One


def of_class(conventions: Conventions, population: int, *, new: bool = False) -> list[Component]:
    """The training points with this label, or the ``new`` points of this class. The weights add up to one."""
    assert not isinstance(conventions.variances, tuple)
    strays = ((conventions if new else conventions.as_labelled).strays or (sp.S.Zero,) * 2)[population - 1]
    share, factor = conventions.contamination or (sp.S.Zero, sp.S.One)
    variances = {1: sp.S.One, 2: conventions.variances}
    return [
        Component(
            sp.factor(mass * part), 3 - 2 * population, (3 - 2 * true) * delta / 2, sp.sqrt(inflation * variances[true])
        )
        for true, mass in ((population, 1 - strays), (3 - population, strays))
        for part, inflation in ((1 - share, 1), (share, factor))
        if mass * part != 0
    ]


def of_training(conventions: Conventions) -> list[Component]:
    """The whole training population."""
    return [
        part._replace(weight=sp.factor(part.weight * own(i, conventions.fraction)))
        for i in (1, 2)
        for part in of_class(conventions, i)
    ]


def class_moments(parts: Sequence[Component]) -> tuple[sp.Expr, sp.Expr, sp.Expr]:
    """The mean of each label's points along the line, and their pooled variance there."""
    means = {
        sign: sp.factor(sum(c.weight * c.mean for c in mine) / sum(c.weight for c in mine))
        for sign in (1, -1)
        for mine in [[c for c in parts if c.sign == sign]]
    }
    return means[1], means[-1], sp.factor(sum(c.weight * (c.sd**2 + (c.mean - means[c.sign]) ** 2) for c in parts))
