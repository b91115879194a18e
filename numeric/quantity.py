"""What is asked of an experiment: a joint cumulant, or a mean square, of weighted sums of its estimators."""

from dataclasses import dataclass

from numeric.errors import InputError

Sum = tuple[tuple[float, str], ...]
"""A weighted sum of an experiment's estimators, by name."""

MAX_DEGREE = 4


@dataclass(frozen=True)
class Quantity:
    """The joint cumulant of ``sums``: one gives a mean, two a variance or covariance, and so on up to four.

    Attributes
    ----------
    limits
        What these estimators tend to, weighted, is added to a single sum. A weight of -1 makes a bias.
    constant
        This is added too.
    squared
        Whether the mean square of the single sum is meant, in place of its mean.

    Examples
    --------
    The mean squared error of an estimator about its own limit, and its third cumulant:

    >>> rate = ((1.0, "rate"),)
    >>> Quantity((rate,), limits=((-1.0, "rate"),), squared=True).degree, Quantity((rate,) * 3).degree
    (2, 3)
    """

    sums: tuple[Sum, ...]
    limits: Sum = ()
    constant: float = 0.0
    squared: bool = False

    def __post_init__(self) -> None:
        if not 1 <= len(self.sums) <= (1 if self.squared else MAX_DEGREE):
            raise InputError(f"A cumulant is of 1 to {MAX_DEGREE} sums and a mean square of one, not {len(self.sums)}.")

    @property
    def degree(self) -> int:
        """The highest moment that the quantity holds."""
        return 2 if self.squared else len(self.sums)

    @property
    def names(self) -> tuple[str, ...]:
        """The estimators that must be simulated."""
        return tuple(dict.fromkeys(name for terms in self.sums for _, name in terms))

    @property
    def weights(self) -> list[dict[str, float]]:
        """For each sum, the total weight of each of its estimators."""
        return [{name: sum(w for w, same in terms if same == name) for _, name in terms} for terms in self.sums]
