"""Results on standard output, and refusals on standard error."""

import io
import json
import sys
from contextlib import suppress
from typing import Any

import click

from numeric.results import for_json


def escape_what_cannot_be_encoded() -> None:
    """Under a code page that lacks θ, print its code, as Python does on standard error."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")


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


def show(result: Any, *, as_json: bool) -> None:
    if as_json:
        print_json(result.to_dict())
    else:
        click.echo(result)
