"""Options that several verbs share. Values stay text here, and the Python verbs validate them."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

import click

from asymptotics._settings import SETTINGS
from numeric.errors import InputError

POINT = ("p", "delta")
_METAVARS = {"model": "NAME", "count": "INT", "numbers": "X[,X,...]", "array": "JSON"}
Command = TypeVar("Command", bound=Callable[..., Any])


def group(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def given(options: dict[str, Any]) -> dict[str, Any]:
    """The options that the user set, so that the defaults are those of the Python verbs."""
    return {name: value for name, value in options.items() if value is not None}


def pairs(option: str, items: tuple[str, ...], example: str) -> dict[str, str]:
    """Read repeated options of the form NAME=VALUE into a mapping. ``example`` shows the form in an error."""
    from asymptotics._algebra.symbols import canonical  # not at the top, so that --help needs no SymPy

    if malformed := [item for item in items if "=" not in item]:
        raise InputError(f"Cannot read {option} {malformed[0]!r}; write it as {option} {example}.")
    found: dict[str, str] = {}
    for name, value in (item.split("=", 1) for item in items):
        if (name := canonical(name.strip())) in found:
            raise InputError(f"A value for {name!r} is given twice; drop one {option}.")
        found[name] = value
    return found


def values(given: dict[str, Any]) -> dict[str, Any]:
    """Take the values of --p, --delta and --at out of ``given``, and return them by name."""
    direct = tuple(f"{name}={given.pop(name)}" for name in POINT if name in given)
    return pairs("--at", direct + given.pop("at"), "prior=0.3")


def require_passable(point: dict[str, Any], verb: Callable[..., Any], *others: str) -> None:
    """Refuse a symbol that has the name of one of the verb's keywords, since the point is passed on as keywords."""
    own = [name for name, each in inspect.signature(verb).parameters.items() if each.kind != each.VAR_KEYWORD]
    if clash := [name for name in point if name in ("self", *own, *others)]:
        raise InputError(
            f"{clash[0]!r} is the name of a setting; give that by its own option, or the symbol another name."
        )


def with_values(given: dict[str, Any], verb: Callable[..., Any]) -> dict[str, Any]:
    """The options as keywords of a verb that takes the point beside them."""
    point = values(given)
    require_passable(point, verb, *given)
    return given | point


point = group(
    click.option("--p", metavar="INT", help="The dimension."),
    click.option("--delta", metavar="X", help="The Mahalanobis distance between the classes."),
)


def size(*, required: bool) -> Callable[[Command], Command]:
    return click.option("--n", metavar="INT", required=required, help="The total sample size.")


def setting(name: str, described: str | None = None) -> Callable[[Command], Command]:
    """The option for an entry of `SETTINGS`. ``described`` replaces its help."""
    entry = SETTINGS[name]
    metavar = "|".join(map(str, entry.choices)) or _METAVARS.get(entry.kind, "X")
    usual = entry.help if entry.default is None else f"{entry.help.removesuffix('.')} (default {entry.default})."
    return click.option(f"--{name}", metavar=metavar, help=described or usual)


on = click.option(
    "--on", metavar="POINTS", help="What a formula is averaged over: training (default), new, left_out or out_of_bag."
)
conventions = group(on, *map(setting, SETTINGS))
randomness = group(
    click.option("--replicates", metavar="INT", help="The number of simulated samples, such as 1e6."),
    click.option("--seed", "rng", type=int, help="The random seed; without it a fresh one is drawn and printed."),
    click.option("--workers", metavar="INT", help="The number of cores to use (default: all)."),
)
target = click.option(
    "--target", metavar="ESTIMATOR", help="What a bias is taken against: actual, bayes, limit, new, or any estimator."
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
at = click.option("--at", multiple=True, metavar="NAME=X", help="A value for a parameter or constant; may be repeated.")
function_name = click.option(
    "--name", default="f", metavar="NAME", help="The name of the emitted function (default f)."
)
