"""Results on standard output, and refusals on standard error."""

import io
import json
import re
import sys
from contextlib import suppress
from typing import Any

import click

from numeric.results import for_json

# A keyword with a word in quotes, a list, a mapping, an order, or no value. A number states a point, and is left alone.
_KEYWORD = re.compile(r"""(?<![\w"'-])(\w+)=(["']\w+["']|\['\w+'\]|\{'[^{}]*\}|(?<=order=)\d+|(?=\.$))(?![^()]*\))""")


def escape_what_cannot_be_encoded() -> None:
    """Under a code page that lacks θ, print its code, as Python does on standard error."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


def in_options(message: str, command: click.Command) -> str:
    """Reword a message, with the command's options in place of Python's keywords. A call in brackets stays as it is.

    >>> ranged = click.Command("derive", params=[click.Option(["--range", "ranges"])])
    >>> in_options("give it, as in ranges={'q': (0, 1)}.", ranged)
    'give it, as in --range q=0,1.'
    """
    options = {option.name: option.opts[0] for option in command.params if isinstance(option, click.Option)}

    def spelled(keyword: re.Match[str]) -> str:
        value = re.sub(r"""^[\[{]|[]}]$|["' ]""", "", keyword[2])
        value = re.sub(r":\((.*)\)", r":\1", value).replace(":", "=")
        value = f'"{value}"' if "(" in value else value
        return f"{options[keyword[1]]} {value}".strip() if keyword[1] in options else keyword[0]

    return _KEYWORD.sub(spelled, message)


def last_words(message: str) -> None:
    """Print on standard error. A stream that takes no more is closed, or Python would fail on it again as it exits."""
    for stream, text in ((sys.stdout, ""), (sys.stderr, f"{message}\n")):
        try:
            print(text, end="", file=stream, flush=True)
        except OSError:
            with suppress(OSError):
                stream.close()


def print_json(data: Any) -> None:
    click.echo(json.dumps(for_json(data), indent=2))


def is_terminal() -> bool:
    return sys.stdout.isatty()


def show(result: Any, *, as_json: bool) -> None:
    """Print a result. A terminal gets what Python's prompt would show, in which a long formula is summarised."""
    if as_json:
        print_json(result.to_dict())
    else:
        click.echo(repr(result) if is_terminal() else result)
