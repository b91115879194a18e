"""How a derived result is printed: the options --format and --whole."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import click

from asymptotics._cli import options, output

if TYPE_CHECKING:
    from asymptotics import Estimator, Printed
    from asymptotics._expansion.formulas import Formulas


LANGUAGES = ("python", "r", "c")
whole_option = click.option("--whole", is_flag=True, help="In a terminal too, print what is longer than a screen.")


def format_of(*languages: str) -> Callable[[options.Command], options.Command]:
    choice = click.Choice(["text", "latex", "json", *languages])
    return click.option("--format", "form", type=choice, default="text", help="How to print.")


def as_text(result: "Printed | Estimator | Formulas", *, whole: bool) -> str:
    """Return a result as text. In a terminal, what is longer than a screen is left out unless ``whole`` is set."""
    return str(result) if whole or not output.is_terminal() else result.summary("add --whole to print it")
