"""The verb that tests a derived series, and the options and exit statuses that every check shares."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import asymptotics as asy
from asymptotics._cli import options, output, regression
from asymptotics._cli.derive import derivation_options, derived, require_values
from numeric.errors import InputError

if TYPE_CHECKING:
    from asymptotics import Check

CHECKING = ("method", "tolerance", "replicates", "rng", "workers")
"""The keywords that the options in `checking` give."""
STATUS = {"pass": 0, "fail": 1, "inconclusive": 3}
_PICTURES = (".png", ".pdf", ".svg")
checking = options.group(
    click.option("--method", metavar="KIND", help="quadrature, simulation or both (default)."),
    click.option("--tolerance", metavar="X", help="The resolution that a pass needs, as a share (default 0.01)."),
    options.randomness,
)


def claims(items: tuple[str, ...]) -> dict[int, str]:
    """Read the options --claim K=FORMULA into formulas by order."""
    found = options.pairs("--claim", items, '"1=p*phi(delta/2)"')
    if not all(order.isdecimal() for order in found):
        raise InputError('A claim starts with its order; write it as --claim "1=p*phi(delta/2)".')
    return {int(order): formula for order, formula in found.items()}


def _require_picture(path: Path) -> None:
    if path.suffix.lower() not in _PICTURES:
        raise InputError(f"--plot takes its format from the file's name; end it in one of {', '.join(_PICTURES)}.")
    if not (os.path.isdir(path.parent) and (os.path.exists(path) or os.access(path.parent, os.W_OK))):
        raise InputError(f"--plot cannot write in {str(path.parent)!r}; name a folder that exists and is writable.")


def _save_plot(result: "Check", path: Path) -> None:
    from asymptotics._verbs.plots import encoded

    try:
        path.write_bytes(encoded(result.plot(), path.suffix.lower()[1:]))
    except OSError as error:
        raise InputError(f"Cannot write the plot ({error.strerror}); give --plot another file.") from None


@click.command()
@derivation_options
@click.option("--claim", multiple=True, metavar="K=FORMULA", help="Test this coefficient of 1/n^K instead of ours.")
@checking
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, readable=False, writable=True, path_type=Path),
    help="Draw the values and remainders in this .png, .pdf or .svg file.",
)
@options.as_json
def check(claim: tuple[str, ...], plot: Path | None, as_json: bool, **rest: Any) -> int:
    """Derive an expansion, then test it by quadrature and simulation.

    The point is p=3, delta=2 (mixture: p=2, delta=3) unless given. Exit status: 0 pass, 1 fail, 3 inconclusive.

    \b
    Examples:
      asymptotics check posterior
      asymptotics check "Phi(-w/D)" --p 7 --delta 1.5 --prior 0.3
      asymptotics check plugin --method simulation --tolerance 0.1
      asymptotics check actual --claim "1=phi(delta/2)*(delta^2*p + 4*p - 4)/(4*delta)"
      asymptotics check r --logpdf "log(r) - r*x" --support 0 oo --positive r --at r=1.5
      asymptotics check "(1 - t)*apparent + t*leave_one_out" --constant t=0,1 --at t=0.25
      asymptotics check "mean(x)" "var(x)" --quantity covariance --distribution "x=poisson(m)" --at m=2
      asymptotics check --logpdf "-(x - m)^2/(2*v) - log(2*pi*v)/2" --positive v --at m=0 --at v=2
      asymptotics check --logpdf "x*eta - log(1 + exp(eta))" --support 0 1 --discrete --predictor eta \\
        --data data.csv --design dose --intercept --beta 0.5,1
    """
    how = options.given({name: rest.pop(name) for name in CHECKING})
    if regression.has_predictor(rest):
        with regression.matrix_bias(rest | {"plot": plot}, needs_point=True) as (formula, point):
            found = formula.check(claim=options.pairs("--claim", claim, "dose=0.3"), progress=True, **how, **point)
        output.show(found, as_json=as_json)
        return STATUS[found.verdict]
    if (plot or claim) and not rest["texts"]:
        raise InputError(f"{'--plot' if plot else '--claim'} is for one series; name the ESTIMATOR.")
    if plot:
        _require_picture(plot)
    claimed = claims(claim)
    expansion, point = derived(**rest)
    require_values(expansion, point, *options.POINT, "ratio")
    options.require_passable(point, asy.check)
    result = asy.check(expansion, claim=claimed, progress=True, **how, **point)
    output.show(result, as_json=as_json)
    if plot:
        _save_plot(result, plot)
    return STATUS[result.verdict]
