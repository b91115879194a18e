"""The verbs for what is no series in 1/n: an estimator's law, and the information of a fit."""

from typing import TYPE_CHECKING, Any

import click

import asymptotics as asy
from asymptotics._cli import options, output, own
from asymptotics._cli.check import CHECKING, STATUS, checking, claims
from asymptotics._cli.derive import require_values
from asymptotics._cli.formats import LANGUAGES, as_text, format_of, whole_option
from numeric.errors import InputError

if TYPE_CHECKING:
    from asymptotics import Edgeworth, Information


_checking = options.group(
    click.option("--check", "checks", is_flag=True, help="Test it numerically, with the exit status of check."),
    checking,
)


def _how(given: dict[str, Any], *, checks: bool) -> dict[str, Any]:
    """Take the keywords of a check out of ``given``. They are refused without --check."""
    how = {name: given.pop(name) for name in (*CHECKING, "claim") if name in given}
    if how and not checks:
        raise InputError(f"--{next(iter(how)).replace('rng', 'seed')} is for a check; add --check.")
    return how


def _checked(result: "Edgeworth | Information", point: dict[str, Any], how: dict[str, Any], *, as_json: bool) -> int:
    require_values(result, point, *options.POINT)
    options.require_passable(point, asy.check)
    outcome = asy.check(result, progress=True, **how, **point)
    output.show(outcome, as_json=as_json)
    return STATUS[outcome.verdict]


def _show(result: "Edgeworth | Information", form: str, numbers: dict[str, Any], lines: list[str], whole: bool) -> None:
    if form == "json":
        output.print_json(result.to_dict() | numbers)
        return
    click.echo(result.display().encode() if form == "latex" else as_text(result, whole=whole))
    if numbers:
        where = ", ".join(map("=".join, numbers["point"].items()))
        click.echo("\n".join(["", f"at {where}", *lines]), err=form != "text")


@click.command()
@click.argument("estimator")
@click.option("--studentized", is_flag=True, help="Take the sd at the estimate, and not at the truth.")
@options.conventions
@options.point
@options.at
@own.definition
@own.debiasing
@options.size(required=False)
@click.option("--cdf", multiple=True, metavar="X", help="Give P(T <= X); may be repeated.")
@click.option("--quantile", multiple=True, metavar="Q", help="Give the quantile of T at Q; may be repeated.")
@_checking
@click.option("--claim", multiple=True, metavar="K=FORMULA", help="Test this as polynomial K, 1 or 2, instead of ours.")
@format_of(*LANGUAGES)
@whole_option
@options.function_name
@options.as_json
def edgeworth(
    estimator: str,
    n: str | None,
    cdf: tuple[str, ...],
    quantile: tuple[str, ...],
    checks: bool,
    claim: tuple[str, ...],
    form: str,
    whole: bool,
    name: str,
    as_json: bool,
    **rest: Any,
) -> int:
    """Derive the law of T = sqrt(n)*(estimate - truth)/sd through 1/n.

    ESTIMATOR is as in derive. With --n and values for the symbols, it gives probabilities and quantiles.

    \b
    Examples:
      asymptotics edgeworth r --logpdf "log(r) - r*x" --support 0 oo --positive r --format r
      asymptotics edgeworth plugin --studentized --n 100 --p 3 --delta 2 --quantile 0.05 --cdf 1.5
      asymptotics edgeworth "mean(x)" --studentized --format latex
      asymptotics edgeworth plugin --check --replicates 1e5 --seed 1
    """
    given, form = options.given(rest | {"claim": claims(claim) or None}), "json" if as_json else form
    how, point = _how(given, checks=checks), options.values(given)
    is_asked = bool(cdf or quantile)
    if checks and (is_asked or n):
        raise InputError("A check chooses its own sizes and places; drop --n, --cdf and --quantile.")
    if not checks and (is_asked != bool(n) or (point and not n) or (n and form in LANGUAGES)):
        raise InputError(
            "Numbers need --n with --cdf or --quantile, and no code is written for them; mend the options."
        )
    (found,) = own.estimators([estimator], given)
    law = asy.edgeworth(found, **given)
    if checks:
        return _checked(law, point, how, as_json=form == "json")
    if form in LANGUAGES:
        click.echo(law.code(form, name=name))
        return 0
    numbers: dict[str, Any] = {}
    if n:
        require_values(law, point)
        options.require_passable(point, law.held.coefficients, "n")
        numbers["point"] = point = {"n": n, **point}
        numbers["cdf"] = {x: law.cdf(x, **point) for x in cdf}
        numbers["quantiles"] = {q: law.quantile(q, **point) for q in quantile}
    lines = [f"  cdf({x}) = {value:.6g}" for x, value in numbers.get("cdf", {}).items()]
    lines += [f"  quantile({q}) = {value:.6g}" for q, value in numbers.get("quantiles", {}).items()]
    _show(law, form, numbers, lines, whole)
    return 0


@click.command()
@own.definition
@options.at
@_checking
@format_of()
@whole_option
@options.as_json
def information(checks: bool, form: str, whole: bool, as_json: bool, **rest: Any) -> int:
    """Derive the expected information of one observation from --logpdf.

    With values for the parameters it is evaluated. A check tests its inverse, as the covariances of the MLEs.

    \b
    Examples:
      asymptotics information --logpdf "-(x - m)^2/(2*v) - log(2*pi*v)/2" --positive v --at m=0 --at v=2
      asymptotics information --logpdf "log(r) - r*x" --support 0 oo --positive r --censored c --format latex
      asymptotics information --logpdf "log(r) - r*x" --support 0 oo --positive r --at r=2 --check
    """
    given, form = options.given(rest), "json" if as_json else form
    how, point, reader = _how(given, checks=checks), options.values(given), own.reader_of(given)
    fit = reader.likelihood("The information")
    reader.require_all_used()
    found = fit.information()
    if checks:
        return _checked(found, point, how, as_json=form == "json")
    if point:
        require_values(found, point)
        options.require_passable(point, found.held.coefficients)
    rows = found.evaluate(**point).tolist() if point else []
    lines = ["".join(f"{x:20.12g}" for x in row) for row in rows]
    _show(found, form, {"point": point, "values": rows} if point else {}, lines, whole)
    return 0
