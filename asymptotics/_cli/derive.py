"""The verb that derives a series, and the reading of its options, which check shares."""

import inspect
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

import asymptotics as asy
from asymptotics._cli import options, output, own, quantities, regression
from asymptotics._cli.formats import LANGUAGES, as_text, format_of, whole_option
from numeric.errors import InputError, SeriesRangeError

if TYPE_CHECKING:
    from asymptotics import Expansion, Expansions
    from asymptotics._expansion.formulas import Formulas


derivation_options = options.group(
    click.argument("texts", nargs=-1, metavar="[ESTIMATOR] [SECOND]"),
    quantities.choosing("the bias; for actual with no target, a likelihood_ratio, and with --variable, the mean"),
    click.option("--order", metavar="INT", help="The last power of 1/n to keep (default 2)."),
    options.target,
    options.conventions,
    options.point,
    options.at,
    own.definition,
    own.debiasing,
    regression.on_design,
)


def require_values(expansion: "Expansion | Expansions | Formulas", point: dict[str, Any], *defaults: str) -> None:
    missing = [symbol.name for symbol in expansion.parameters if symbol.name not in (*point, *defaults)]
    if missing:
        wanted = " and ".join(f"--{name}" if name in options.POINT else f"--at {name}=X" for name in missing)
        raise InputError(f"A value is needed for {' and '.join(missing)}; add {wanted}.")


def _expanded(texts: tuple[str, ...], keywords: dict[str, Any]) -> "Expansion | Expansions":
    is_test = any("likelihood_ratio(" in text for text in texts)
    has_no_bias = "target" not in keywords and (texts == ("actual",) or "variables" in keywords or is_test)
    quantity, more = quantities.chosen(keywords)
    quantity = quantity or ("mean" if has_no_bias else "bias")
    verb = getattr(asy, quantity)
    if "target" in keywords and "target" not in inspect.signature(verb).parameters:
        raise InputError(f"A {quantity} has no target; drop --target, or ask for --quantity bias.")
    if len(texts) > 1 and quantity != "covariance":
        raise InputError(
            f"A {quantity} is of one estimator, not {len(texts)}; quote a formula, or add --quantity covariance."
        )
    found = quantities.arguments(quantity, own.estimators(texts, keywords))
    each: dict[str, Expansion] = {given[0].name: verb(*given, *more, **keywords) for given in found}
    return each.popitem()[1] if texts or quantity == "covariance" else asy.Expansions(each)


def derived(
    texts: tuple[str, ...], size: str | None = None, **rest: Any
) -> tuple["Expansion | Expansions", dict[str, Any]]:
    """Derive the expansion, or one for each parameter of a fit, and return it with the point that the options give."""
    keywords = options.given(rest)
    point = options.values(keywords)
    expansion = _expanded(texts, keywords)
    names = [symbol.name for symbol in expansion.parameters]
    if "ratio" in names and "p" in point:
        if size is None:
            raise InputError("In the proportional regime p needs n; give --at ratio=X, or --n where the verb takes it.")
        point["ratio"] = "/".join(x if x.isdecimal() else f"({x})" for x in (point.pop("p"), size))
    for name in point:
        if name not in names:
            raise InputError(f"The expansion has no symbol {name!r}; --at takes {', '.join(names) or 'none'}.")
    options.require_passable(point, expansion.coefficients)
    return expansion, point


def _numbers(expansion: "Expansion", point: dict[str, Any], size: str | None, *, alone: bool) -> dict[str, Any]:
    """Evaluate the coefficients, and the series at any size. Among several series, one that is of no use says why."""
    found: dict[str, Any] = {"values": expansion.coefficients(**point)}
    try:
        return found if size is None else found | {"series": asdict(expansion.evaluate(n=size, **point))}
    except SeriesRangeError as error:
        if alone:
            raise
        return found | {"series": None, "reason": output.in_options(str(error), click.get_current_context().command)}


def _lines(numbers: dict[str, Any], size: str | None) -> list[str]:
    lines = [f"  c{k} = {c:.12g}" for k, c in enumerate(numbers["values"])]
    if series := numbers.get("series"):
        lines.append(f"  series at n={size}: {series['value']:.8g} ± {series['error']:.2g}")
    return lines + ([f"  {numbers['reason']}"] if "reason" in numbers else [])


@click.command()
@derivation_options
@options.size(required=False)
@format_of(*LANGUAGES)
@click.option("--digits", type=int, metavar="INT", help="Fold constants such as pi into decimals of so many digits.")
@click.option("--class-sizes", is_flag=True, help="Write an error rate in 1/n1, 1/n2 and 1/n.")
@whole_option
@options.function_name
@options.as_json
def derive(
    n: str | None,
    form: str,
    digits: int | None,
    class_sizes: bool,
    whole: bool,
    name: str,
    as_json: bool,
    **derivation: Any,
) -> None:
    """Derive an expansion in 1/n and print its formulas.

    ESTIMATOR is a name from `asymptotics list`, a formula in w, D, L, n1, n2, n and p, or a function of named
    estimators, in which debias(X, order=K) is X debiased. With --logpdf it is a function of the MLEs, or is left out
    to expand them all. With values for the symbols the coefficients are evaluated; with --n too, the series.

    \b
    Examples:
      asymptotics derive posterior
      asymptotics derive actual --order 3 --prior prior --format latex
      asymptotics derive actual --population 1 --class-sizes
      asymptotics derive k --logpdf "log(k) + (k - 1)*log(x) - x^k" --support 0 oo --positive k --digits 5
      asymptotics derive posterior --model mixture --whole
      asymptotics derive "Phi(-w/D)" --on new --n 100 --p 4 --delta 2
      asymptotics derive "Phi(-w/(h*D))" --constant h=0,oo --order 1 --p 3 --delta 2 --at h=0.3
      asymptotics derive "(1 - t)*apparent + t*leave_one_out" --constant t=0,1 --order 1
      asymptotics derive "(a + debias(plugin))/2" --let "a=Phi(-w/D)" --order 1
      asymptotics derive "expit(-w)^2" --target new --order 1
      asymptotics derive leave_one_out actual --quantity covariance
      asymptotics derive r --logpdf "log(r) - r*x" --support 0 oo --positive r --censored c
      asymptotics derive b --logpdf "a + b*z - x*exp(a + b*z)" --support 0 oo --covariate z=-1,0,2
      asymptotics derive r --cumulant 3 --logpdf "log(r) - r*x" --support 0 oo --positive r
      asymptotics derive --logpdf "-(x - m)^2/(2*v) - log(2*pi*v)/2" --positive v
      asymptotics derive r --logpdf "log(r) - r*x" --support 0 oo --positive r --format r
      asymptotics derive "likelihood_ratio(m)" --logpdf "-(x - m)^2/(2*v) - log(2*pi*v)/2" --positive v
      asymptotics derive --logpdf "x*eta - log(1 + exp(eta))" --support 0 1 --discrete --predictor eta
      asymptotics derive "sd(x)/mean(x)" --distribution "x=gamma(a, s)" --quantity mse
      asymptotics derive "log(X/n)" --variable "X=chi_square(n - 1)" --order 4
    """
    if regression.has_predictor(derivation):
        unused = {"n": n, "digits": digits, "class_sizes": class_sizes or None}
        regression.derive(derivation | unused, "json" if as_json else form, name)
        return
    is_restyled = class_sizes or digits is not None
    if is_restyled and form in LANGUAGES:
        raise InputError("--digits and --class-sizes are for text, LaTeX and JSON; drop them to get code.")
    if class_sizes and not any(derivation[key] for key in ("fraction", "logpdf", "distribution", "variables")):
        derivation["fraction"] = "fraction"
    expansion, point = derived(size=n, **derivation)
    if n is not None:
        require_values(expansion, point)
    complete = len(point) == len(expansion.parameters)
    if point and not complete:
        expansion = expansion.subs(point)
    parts = expansion if isinstance(expansion, asy.Expansions) else {"": expansion}
    alone, wanted = "" in parts, complete and (point or n)
    numbers = {key: _numbers(each, point, n, alone=alone) for key, each in parts.items() if wanted}
    printed = expansion.printed(digits=digits, class_sizes=class_sizes)
    if as_json or form == "json":
        data = {key: each.to_dict() | ({"point": point} if point else {}) for key, each in parts.items()}
        for key in parts if is_restyled else ():
            data[key]["printed"] = parts[key].printed(digits=digits, class_sizes=class_sizes).to_dict()
        data = {key: each | numbers.get(key, {}) for key, each in data.items()}
        output.print_json(data[""] if alone else expansion.to_dict() | {"expansions": data})
        return
    if form in LANGUAGES:
        click.echo(expansion.code(form, name=name))
    elif form == "latex":  # LaTeX reads UTF-8, whatever the code page of the output.
        click.echo(printed.display().encode())
    else:
        click.echo(as_text(printed, whole=whole))
    if numbers:
        lines = [f"at {', '.join(map('='.join, point.items()))}"]
        for key, each in numbers.items():
            lines += _lines(each, n) if alone else [parts[key].title, *_lines(each, n)]
        click.echo("\n".join(["", *lines]), err=form != "text")
