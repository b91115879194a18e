"""The ``asymptotics`` command. Each verb imports what it needs when it runs, so that --help is quick."""

import atexit
import gc
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import click

from asymptotics._cli import (
    beyond,
    check,
    debias,
    derive,
    estimate,
    listing,
    numbers,
    output,
    planning,
    regression,
    study,
)
from numeric.errors import AsymptoticsError

BAD_INPUT = 2
CRASHED = 70
INTERRUPTED = 130


@contextmanager
def _refusing_system_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        what = f"use {error.filename}" if error.filename else "write the output"
        raise AsymptoticsError(f"Cannot {what} ({error.strerror or error}); mend that and run it again.") from None


class _Verbs(click.Group):
    """Meets a full disk or a closed pipe before Click does, which would exit with the status of a failed check.

    It also words each refusal in the options of the verb that was run.
    """

    @_refusing_system_errors()
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, args or ["--help"])

    @_refusing_system_errors()
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except AsymptoticsError as error:
            raise AsymptoticsError(output.in_options(str(error), self.commands[str(ctx.invoked_subcommand)])) from None


@click.group(cls=_Verbs, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="bias-asymptotics")
def cli() -> None:
    """Derive the 1/n and 1/n^2 bias of an estimator, print it, and check it numerically.

    \b
    Examples:
      asymptotics check posterior
      asymptotics derive "Phi(-w/D)" --prior 0.3 --format latex
      asymptotics exact actual --n 40 --p 4 --delta 2

    Exit status: 0 done, 1 check failed, 2 bad input or no output, 3 check inconclusive.
    """


for command in (
    derive.derive,
    check.check,
    debias.debias,
    beyond.edgeworth,
    beyond.information,
    numbers.exact,
    numbers.simulate,
    estimate.estimate,
    regression.fit,
    planning.plan,
    planning.rank,
    study.study,
    listing.listing,
):
    cli.add_command(command)


def _usage_sentence(error: click.ClickException) -> str:
    cause = error.format_message().rstrip(".?").replace(". Did", "; did").replace(". (Did", " (did")
    if isinstance(error, click.NoSuchOption) and not error.option_name.startswith("--"):
        return f'{cause}; options start with --, and a formula that starts with - goes in brackets, as in "(-w)".'
    return f"{cause}; see --help."


def _spare_the_collector() -> None:
    """Nearly all that a command makes lives until it ends, so Python's searches for garbage are made rare.

    The last of them, as the process exits, is skipped. This is for a process that runs nothing but the command.
    """
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status."""
    if arguments is None:
        _spare_the_collector()
    output.escape_what_cannot_be_encoded()
    try:
        # On Windows, Click would take a formula such as r*x for a pattern of file names.
        return int(cli.main(arguments, prog_name="asymptotics", standalone_mode=False, windows_expand_args=False) or 0)
    except click.ClickException as error:
        output.last_words(f"error: {_usage_sentence(error)}")
    except AsymptoticsError as error:
        output.last_words(f"error: {error}")
    except click.Abort:
        return INTERRUPTED
    except Exception:  # Python's own status would be 1, which says that a check failed.
        output.last_words(traceback.format_exc().rstrip())
        return CRASHED
    return BAD_INPUT
