"""The options that name a quantity. A name is that of a verb in Python, and of a method of a `Simulation`."""

from collections.abc import Callable, Sequence
from typing import Any

import click

from asymptotics._cli import options
from numeric.errors import InputError


def choosing(default: str) -> Callable[[options.Command], options.Command]:
    return options.group(
        click.option(
            "--quantity",
            metavar="NAME",
            help=f"Such as bias, mean, variance, mse, or the covariance of two estimators (default: {default}).",
        ),
        click.option("--cumulant", metavar="K", help="The quantity is the cumulant of this order, from 1 to 4."),
    )


def chosen(given: dict[str, Any]) -> tuple[str | None, tuple[str, ...]]:
    """Take --quantity and --cumulant out of ``given``. Return the quantity's name, and its verb's further arguments."""
    from asymptotics._problem.arguments import choice  # not at the top, so that --help needs no SymPy
    from asymptotics._verbs.derive import QUANTITIES

    k = given.pop("cumulant", None)
    name = given.pop("quantity", None if k is None else "cumulant")
    name = choice("--quantity", name, (None, *QUANTITIES, "covariance", "cumulant"))
    if name == "cumulant" and k is None:
        raise InputError("A cumulant needs its order; add --cumulant 3 for the third.")
    if name != "cumulant" and k is not None:
        raise InputError(f"--cumulant names a quantity, and so does --quantity {name}; drop one.")
    return name, () if k is None else (k,)


def arguments(name: str, estimators: Sequence[Any]) -> list[tuple[Any, ...]]:
    """The estimators of each result: the pair for a covariance, and otherwise one at a time."""
    if name != "covariance":
        return [(estimator,) for estimator in estimators]
    if len(estimators) != 2:
        raise InputError(f"A covariance is of two estimators, not {len(estimators)}; name both, one after the other.")
    return [tuple(estimators)]
