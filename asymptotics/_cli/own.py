"""The options by which users bring an estimator of their own, or have one debiased."""

from typing import Any

import click

import asymptotics as asy
from asymptotics._cli import options
from asymptotics._settings import SETTINGS
from numeric.errors import InputError

_DENSITY = ("support", "range", "known", "discrete", "equation", "limit")

definition = options.group(
    click.option("--logpdf", metavar="FORMULA", help="A log-density in x; ESTIMATOR is then a function of its MLEs."),
    click.option("--support", nargs=2, metavar="LOW HIGH", help="The range of x (default: -oo oo)."),
    click.option("--discrete", is_flag=True, help="x takes whole values, and --logpdf is a log-probability."),
    click.option("--positive", multiple=True, metavar="NAMES", help="Positive parameters, with commas between."),
    click.option("--range", multiple=True, metavar="NAME=LOW,HIGH", help="The range of a parameter; may be repeated."),
    click.option("--known", multiple=True, metavar="NAMES", help="Parameters that are not estimated."),
    click.option(
        "--equation", multiple=True, metavar="FORMULA", help="An estimating equation, in place of the scores."
    ),
    click.option("--limit", multiple=True, metavar="NAME=FORMULA", help="What an unknown of the equations tends to."),
    click.option(
        "--distribution", multiple=True, metavar="x=LAW", help='For formulas in mean(...), as "x=gamma(a, s)".'
    ),
    click.option(
        "--variable", multiple=True, metavar="X=LAW", help='A variable that grows with n, as "X=chi_square(n)".'
    ),
)
debiasing = click.option("--debias", metavar="ORDER", help="First remove the estimator's bias through this order.")


def _names(items: tuple[str, ...]) -> list[str]:
    return [name.strip() for item in items for name in item.split(",") if name.strip()]


def estimator(text: str, given: dict[str, Any]) -> Any:
    """What ESTIMATOR means under these options. Those that define it are taken out of ``given``."""
    own = {name: given.pop(name, None) for name in ("logpdf", "positive", "distribution", "variable", *_DENSITY)}
    found = _defined(text, {name: value for name, value in own.items() if value})
    if (order := given.pop("debias", None)) is not None:
        settings = {name: given.get(name) for name in (*SETTINGS, "target")}
        found = asy.debias(found, order=order, on=given.pop("on", None), **options.given(settings))
    return found


def _defined(text: str, own: dict[str, Any]) -> Any:
    positive = _names(own.pop("positive", ()))
    found: Any
    if "logpdf" in own:
        ranges = options.pairs("--range", own.pop("range", ()), "q=0,1")
        keywords = {
            "support": own.pop("support", ("-oo", "oo")),
            "positive": positive,
            "ranges": {name: tuple(ends.split(",")) for name, ends in ranges.items()},
            "known": _names(own.pop("known", ())),
            "discrete": own.pop("discrete", False),
        }
        if "equation" in own:
            limits = options.pairs("--limit", own.pop("limit", ()), "m=a*s") or None
            found = asy.EstimatingEquations(own.pop("equation"), own.pop("logpdf"), limits=limits, **keywords).of(text)
        else:
            found = asy.MLE(own.pop("logpdf"), **keywords).of(text)
    elif "variable" in own:
        found = asy.of_variables(text, options.pairs("--variable", own.pop("variable"), '"X=chi_square(n)"'))
    elif "distribution" in own or any(f"{name}(" in text for name in ("mean", "var", "sd", "cov", "corr")):
        laws = options.pairs("--distribution", own.pop("distribution", ()), '"x=gamma(a, s)"')
        found = asy.of_means(text, laws or None, positive=positive)
    else:
        found, own = text, own | ({"positive": positive} if positive else {})
    if own:
        needs = "--equation" if "limit" in own else "--logpdf" if own.keys() & {*_DENSITY, "positive"} else None
        raise InputError(f"--{next(iter(own))} does not apply here; {f'add {needs}, or ' if needs else ''}drop it.")
    return found
