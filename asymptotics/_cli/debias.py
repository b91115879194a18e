"""The verb that removes an estimator's bias."""

from typing import Any

import click

import asymptotics as asy
from asymptotics._cli import options, output, own
from asymptotics._cli.formats import LANGUAGES, as_text, whole_option


@click.command()
@click.argument("estimator", required=False)
@click.option("--order", default="1", metavar="INT", help="The last power of 1/n to remove (default 1).")
@options.target
@options.conventions
@own.definition
@click.option("--format", "form", type=click.Choice(["text", *LANGUAGES]), default="text", help="How to print.")
@whole_option
@options.function_name
@options.as_json
def debias(estimator: str | None, form: str, whole: bool, name: str, as_json: bool, **rest: Any) -> None:
    """Remove an estimator's bias, and print the new estimator.

    To expand, check or simulate the result, give those verbs --debias, or debias(X, order=K) as the ESTIMATOR.

    \b
    Examples:
      asymptotics debias plugin --order 2
      asymptotics debias r --logpdf "log(r) - r*x" --support 0 oo --positive r --format c
      asymptotics debias "sd(x)" --distribution "x=normal(m, s)" --order 2
      asymptotics debias --logpdf "-(x - m)^2/(2*v) - log(2*pi*v)/2" --positive v
    """
    from asymptotics._codegen.identifiers import identifier

    keywords = options.given(rest)
    found = own.estimators([estimator] if estimator else [], keywords)
    names = [name] if estimator else [identifier(f"{name}_{each.name}", str.isascii) for each in found]
    named = {key: asy.debias(each, **keywords) for key, each in zip(names, found, strict=True)}
    if as_json:
        data = [
            {"name": each.name, "text": str(each)} | {language: each.code(language, name=key) for language in LANGUAGES}
            for key, each in named.items()
        ]
        output.print_json(data[0] if estimator else {"estimators": data})
    else:
        texts = (
            as_text(each, whole=whole) if form == "text" else each.code(form, name=key) for key, each in named.items()
        )
        click.echo("\n\n".join(texts))
