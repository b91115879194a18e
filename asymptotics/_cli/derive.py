"""The verbs that start from a derivation: derive and check."""

import os
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import asymptotics as asy
from asymptotics._cli import options, output, own
from numeric.errors import InputError

if TYPE_CHECKING:
    from asymptotics import Check, Expansion

_STATUS = {"pass": 0, "fail": 1, "inconclusive": 3}
_CODE = ("python", "r", "c")
_PICTURES = (".png", ".pdf", ".svg")
_POINT = ("p", "delta")
# A point is passed on as keywords, beside these.
_KEYWORDS = ("self", "expansion", "claim", "method", "replicates", "rng", "workers", "progress")

_derivation = options.group(
    click.argument("estimator"),
    click.option(
        "--quantity",
        type=click.Choice(["bias", "mean", "variance", "mse"]),
        help="What to expand (default: the bias; for actual with no target, and with --variable, the mean).",
    ),
    click.option("--order", metavar="INT", help="The last power of 1/n to keep (default 2)."),
    options.target,
    options.conventions,
    options.point(required=False),
    options.at,
    own.definition,
    own.debiasing,
)


def _require_values(expansion: "Expansion", point: dict[str, Any], *, defaults: tuple[str, ...] = ()) -> None:
    missing = [symbol.name for symbol in expansion.parameters if symbol.name not in (*point, *defaults)]
    if missing:
        wanted = " and ".join(f"--{name}" if name in _POINT else f"--at {name}=X" for name in missing)
        raise InputError(f"A value is needed for {' and '.join(missing)}; add {wanted}.")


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


def _derived(
    estimator: str, quantity: str | None, at: tuple[str, ...], size: str | None = None, **rest: Any
) -> tuple["Expansion", dict[str, Any]]:
    """The expansion, and the point that was given for it."""
    keywords = options.given(rest)
    direct = tuple(f"{name}={keywords.pop(name)}" for name in _POINT if name in keywords)
    point = options.pairs("--at", direct + at, "prior=0.3")
    has_no_bias = (estimator == "actual" and "target" not in keywords) or keywords["variable"]
    quantity = quantity or ("mean" if has_no_bias else "bias")
    found = own.estimator(estimator, keywords)
    if quantity in ("mean", "variance") and "target" in keywords:
        raise InputError(f"A {quantity} has no target; drop --target, or ask for --quantity bias.")
    expansion = getattr(asy, quantity)(found, **keywords)
    names = [symbol.name for symbol in expansion.parameters]
    if "ratio" in names and "p" in point:
        if size is None:
            raise InputError("In the proportional regime p needs n; give --at ratio=X, or --n where the verb takes it.")
        point["ratio"] = "/".join(x if x.isdecimal() else f"({x})" for x in (point.pop("p"), size))
    for name in point:
        if name not in names:
            raise InputError(f"The expansion has no symbol {name!r}; --at takes {', '.join(names)}.")
        if name in _KEYWORDS:
            raise InputError(f"{name!r} is the name of a setting; give the symbol another name.")
    return expansion, point


@click.command()
@_derivation
@options.size(required=False)
@click.option(
    "--format", "form", type=click.Choice(["text", "latex", "json", *_CODE]), default="text", help="How to print."
)
@options.function_name
@options.as_json
def derive(n: str | None, form: str, name: str, as_json: bool, **derivation: Any) -> None:
    """Derive an expansion in 1/n and print its formulas.

    ESTIMATOR is a name from `asymptotics list`, or a formula in w, D, L, n1, n2, n and p. With --p and --delta the
    coefficients are evaluated; with --n too, the series.

    \b
    Examples:
      asymptotics derive posterior
      asymptotics derive actual --order 3 --prior prior --format latex
      asymptotics derive "Phi(-w/D)" --on new --n 100 --p 4 --delta 2
      asymptotics derive r --logpdf "log(r) - r*x" --support 0 oo --positive r --format r
      asymptotics derive "sd(x)/mean(x)" --distribution "x=gamma(a, s)" --quantity mse
      asymptotics derive "log(X/n)" --variable "X=chi_square(n - 1)" --order 4
    """
    expansion, point = _derived(size=n, **derivation)
    if n is not None:
        _require_values(expansion, point)
    complete = len(point) == len(expansion.parameters)
    if point and not complete:
        expansion = expansion.subs(point)
    numbers = expansion.coefficients(**point) if complete and (point or n) else None
    value = None if n is None else expansion.evaluate(n=n, **point)
    if as_json or form == "json":
        extra = {"point": point or None, "values": numbers, "series": value and asdict(value)}
        output.print_json(expansion.to_dict() | options.given(extra))
        return
    if form in _CODE:
        click.echo(expansion.code(form, name=name))
    elif form == "latex":  # LaTeX reads UTF-8, whatever the code page of the output.
        click.echo(f"\\begin{{equation*}}\n{expansion.latex()}\n\\end{{equation*}}".encode())
    else:
        click.echo(expansion)
    if numbers is not None:
        lines = [f"at {', '.join(map('='.join, point.items()))}"] + [
            f"  c{k} = {c:.12g}" for k, c in enumerate(numbers)
        ]
        lines += [] if value is None else [f"  series at n={n}: {value.value:.8g} ± {value.error:.2g}"]
        click.echo("\n".join(["", *lines]), err=form != "text")


@click.command()
@_derivation
@click.option("--claim", multiple=True, metavar="K=FORMULA", help="Test this coefficient of 1/n^K instead of ours.")
@click.option("--method", metavar="KIND", help="quadrature, simulation or both (default).")
@click.option(
    "--plot",
    type=click.Path(dir_okay=False, readable=False, writable=True, path_type=Path),
    help="Draw the values and remainders in this .png, .pdf or .svg file.",
)
@options.randomness
@options.as_json
def check(claim: tuple[str, ...], plot: Path | None, as_json: bool, **rest: Any) -> int:
    """Derive an expansion, then test it by quadrature and simulation.

    The point is p=3, delta=2 (mixture: p=2, delta=3) unless given. Exit status: 0 pass, 1 fail, 3 inconclusive.

    \b
    Examples:
      asymptotics check posterior
      asymptotics check "Phi(-w/D)" --p 7 --delta 1.5 --prior 0.3
      asymptotics check actual --claim "1=phi(delta/2)*(delta^2*p + 4*p - 4)/(4*delta)"
      asymptotics check r --logpdf "log(r) - r*x" --support 0 oo --positive r --at r=1.5
    """
    if plot:
        _require_picture(plot)
    how = options.given({name: rest.pop(name) for name in ("method", "replicates", "rng", "workers")})
    claims = options.pairs("--claim", claim, '"1=p*phi(delta/2)"')
    if not all(order.isdecimal() for order in claims):
        raise InputError('A claim starts with its order; write it as --claim "1=p*phi(delta/2)".')
    expansion, point = _derived(**rest)
    _require_values(expansion, point, defaults=(*_POINT, "ratio"))
    result = asy.check(expansion, claim={int(k): c for k, c in claims.items()}, progress=True, **how, **point)
    output.show(result, as_json=as_json)
    if plot:
        _save_plot(result, plot)
    return _STATUS[result.verdict]


@click.command()
@click.argument("estimator")
@click.option("--order", default="1", metavar="INT", help="The last power of 1/n to remove (default 1).")
@options.target
@options.conventions
@own.definition
@click.option("--format", "form", type=click.Choice(["text", *_CODE]), default="text", help="How to print.")
@options.function_name
@options.as_json
def debias(estimator: str, order: str, form: str, name: str, as_json: bool, **rest: Any) -> None:
    """Remove an estimator's bias, and print the new estimator.

    To expand, check or simulate the result, give --debias to those verbs.

    \b
    Examples:
      asymptotics debias plugin --order 2
      asymptotics debias r --logpdf "log(r) - r*x" --support 0 oo --positive r --format c
    """
    found = own.estimator(estimator, options.given(rest) | {"debias": order})
    if as_json:
        output.print_json({"name": found.name, "text": str(found)} | {key: found.code(key, name=name) for key in _CODE})
    else:
        click.echo(found if form == "text" else found.code(form, name=name))
