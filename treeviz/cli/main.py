"""The entry point, which reports errors and warnings as single lines."""

import atexit
import gc
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import click

from treeviz import __version__
from treeviz.cli.commands.drawing import draw, plot, tune_threshold
from treeviz.cli.commands.explanation import arithmetic, explain, rules
from treeviz.cli.commands.fitting import fit, report, surrogate, sweep
from treeviz.cli.commands.prediction import evaluate, predict
from treeviz.cli.streams import buffer_stdout, discard_unwritable_stdout, print_message
from treeviz.exceptions import TreevizError, TreevizWarning, use_command_line_spelling

_GC_THRESHOLD = 100_000


class _CommandGroup(click.Group):
    """Prints invalid input and failed writes as one line on standard error."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        # Garbage collection during imports and at exit frees nothing, and takes a tenth of a small job's time.
        gc.set_threshold(_GC_THRESHOLD)
        atexit.register(gc.freeze)
        return super().__call__(*args, **kwargs)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        buffer_stdout()
        with _report_errors(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        # treeviz does no linear algebra, and starting threads for it is a third of NumPy's start-up.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        with use_command_line_spelling(), _report_errors(ctx), warnings.catch_warnings():
            # A command can encode the same table twice. Each distinct warning is printed once.
            print_once = cache(print_message)
            warnings.showwarning = lambda message, *_: print_once(f"Warning: {message}")
            warnings.simplefilter("always", TreevizWarning)
            return super().invoke(ctx)


@contextmanager
def _report_errors(context: click.Context) -> Iterator[None]:
    try:
        yield
    except (BrokenPipeError, click.exceptions.NoArgsIsHelpError):
        # click ends quietly on the first, and prints the help for the second.
        raise
    except TreevizError as error:
        print_message(f"Error: {error}")
        sys.exit(1)
    except OSError as error:
        discard_unwritable_stdout()
        print_message(f"Error: {error.strerror or error}. Check the output's destination.")
        sys.exit(1)
    except click.UsageError as error:
        print_message(f"Error: {error.format_message()} See '{(error.ctx or context).command_path} --help'.")
        sys.exit(error.exit_code)


@click.group(
    cls=_CommandGroup,
    commands=[fit, report, sweep, draw, explain, predict, evaluate, tune_threshold, rules, arithmetic, plot, surrogate],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(__version__, prog_name="treeviz")
def main() -> None:
    """Fit or load a decision tree, and draw it.

    \b
    Examples:
      treeviz fit sklearn:iris --target target -o iris.png
      treeviz fit titanic.csv --target Survived --max-depth 3 -o tree.json
      treeviz draw tree.json --set Sex=female --set Pclass=3 --set Fare=7.75 -o tree.svg
      treeviz report titanic.csv --target Survived -o report.html
      treeviz predict tree.json passengers.csv
    """
