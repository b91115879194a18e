"""The options that say what an ESTIMATOR means. Here they become plain data, and ``_verbs/described`` reads that."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

import asymptotics as asy
from asymptotics._cli import options
from asymptotics._settings import SETTINGS

if TYPE_CHECKING:
    from asymptotics import Estimator
    from asymptotics._verbs.described import Reader

_OPTIONS = {
    "ranges": "range",
    "equations": "equation",
    "limits": "limit",
    "variables": "variable",
    "variable": "observation",
    "constants": "constant",
    "covariates": "covariate",
}
"""The options that are not named as Python's keywords are.

One that may be repeated is in the singular. That takes --variable, so the keyword ``variable`` is --observation.
"""
_COVARIATE = 'z=-1,0,2 or "z=normal(0, 1)"'


def _option(key: str) -> str:
    return f"--{_OPTIONS.get(key, key)}"


def _repeated(key: str, metavar: str, described: str, read: Callable[[tuple[str, ...]], Any]) -> Any:
    def convert(context: click.Context, option: click.Parameter, items: tuple[str, ...]) -> Any:
        return read(items) if items else None

    return click.option(_option(key), key, multiple=True, metavar=metavar, help=described, callback=convert)


def _names(key: str, described: str) -> Any:
    return _repeated(key, "NAMES", described, lambda items: " ".join(items).replace(",", " ").split())


def _pairs(key: str, metavar: str, described: str, example: str, value: Callable[[str], Any] = str) -> Any:
    def read(items: tuple[str, ...]) -> dict[str, Any]:
        return {name: value(text) for name, text in options.pairs(_option(key), items, example).items()}

    return _repeated(key, metavar, f"{described}, as {example}; may be repeated.", read)


def _ends(text: str) -> list[str]:
    return text.split(",")


def _covariates(items: tuple[str, ...]) -> dict[str, list[str] | str]:
    """A bare name has no rows yet. The command ``fit`` takes them from its file."""
    whole = tuple(f"{item}=" if item.isidentifier() else item for item in items)
    found = options.pairs("--covariate", whole, _COVARIATE)
    return {name: text if "(" in text else text.split(",") if text else [] for name, text in found.items()}


likelihood = options.group(
    click.option("--logpdf", metavar="FORMULA", help="A log-density in x; ESTIMATOR is then a function of its MLEs."),
    click.option("--support", nargs=2, metavar="LOW HIGH", help="The range of x (default: -oo oo)."),
    click.option("--observation", "variable", metavar="NAME", help="What --logpdf calls x, if not x."),
    click.option("--discrete", is_flag=True, help="x takes whole values, and --logpdf is a log-probability."),
    click.option("--censored", metavar="TIME", help="An x above this is known only to be so; a name is a symbol."),
    _repeated("covariates", "z=ROWS|LAW", f"A covariate's rows or law, as {_COVARIATE}; may be repeated.", _covariates),
    _names("positive", "Positive parameters, with commas between."),
    _pairs("ranges", "NAME=LOW,HIGH", "The range of a parameter", "q=0,1", _ends),
    _names("known", "Parameters that are not estimated."),
    click.option("--predictor", metavar="NAME", help="A parameter that is a linear predictor, for any design."),
)
definition = options.group(
    _pairs("constants", "NAME=LOW,HIGH", "A name that stays a symbol, with its range", "h=0,oo", _ends),
    _pairs("let", "NAME=ESTIMATOR", "A name for an estimator or a part of one", '"a=Phi(-w/D)"'),
    likelihood,
    _repeated("equations", "FORMULA", "An estimating equation, in place of the scores; may be repeated.", list),
    _pairs("limits", "NAME=FORMULA", "What an unknown of the equations tends to", "m=a*s"),
    _pairs("distribution", "x=LAW", "For formulas in mean(...), a variable's law", '"x=gamma(a, s)"'),
    _pairs("variables", "X=LAW", "A variable that grows with n", '"X=chi_square(n)"'),
)
debiasing = click.option("--debias", metavar="ORDER", help="First remove each estimator's bias through this order.")


def _settings(given: dict[str, Any]) -> dict[str, Any]:
    return {name: given[name] for name in SETTINGS if name in given}


def reader_of(given: dict[str, Any]) -> "Reader":
    """The reader of texts under these options. Those that define estimators are taken out of ``given``."""
    from asymptotics._verbs.described import DEFINING, Reader

    return Reader({key: given.pop(key, None) for key in DEFINING} | _settings(given), _option)


def estimators(texts: Sequence[str], given: dict[str, Any]) -> list["Estimator"]:
    """What the texts mean under these options; no text means each parameter of the fit.

    The options that define them are taken out of ``given``, and a target in it is read too.
    """
    settings, reader = _settings(given), reader_of(given)
    found = [reader.estimator(text) for text in texts] or reader.fit().each()
    if "target" in given:
        given["target"] = reader.target(given["target"])
    reader.require_all_used()
    if (order := given.pop("debias", None)) is not None:
        return [asy.debias(each, order=order, target=given.get("target"), **settings) for each in found]
    return found
