"""Control variates: polynomials in independent variables whose low moments are known."""

from collections.abc import Sequence
from dataclasses import dataclass

from numeric.arrays import Array


@dataclass(frozen=True)
class Standardised:
    """Draws of a variable with mean 0, variance 1 and the given third moment. The fourth is given if it is known."""

    values: Array
    skewness: float = 0.0
    kurtosis: float | None = None


def polynomial_controls(
    leading: Sequence[Standardised], small: Sequence[tuple[int, Array]], degree: int
) -> list[Array]:
    """Rows of mean zero that span a smooth statistic's Taylor terms through ε^degree, for a degree of at most 3.

    Degree 4 adds the leading variables' terms of that order, which are most of a fourth cumulant's noise.

    The ``leading`` variables are independent, and each enters the statistic at order ε = n^(-1/2). Each of ``small``
    is an order of 2 or more and a variable of mean zero, independent of the leading ones. A row is a product of
    centred powers of distinct variables, at most one of them small, so its mean is zero by independence.
    """
    terms = [(order, values) for order, values in small if order <= degree]
    for variable in leading:
        x = variable.values
        square = x * x
        powers = [(1, x), (2, square - 1)]
        if degree >= 3:
            powers.append((3, square * x - variable.skewness))
        if degree == 4 and variable.kurtosis:
            powers.append((4, square * square - variable.kurtosis))
        terms += [(i + j, a * b) for i, a in powers for j, b in terms if i + j <= degree] + powers[:degree]
    return [values for _, values in terms]
