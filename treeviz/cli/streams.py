"""Standard output and standard error. This module loads no NumPy, because `--help` uses it."""

import io
import sys
from collections.abc import Iterable
from contextlib import suppress

import click

from treeviz._utils.terminal import escape_control_characters


def print_message(message: str) -> None:
    """Write `message` to standard error. It is escaped even in a pipe, because logs are read on terminals."""
    click.echo(escape_control_characters(message), err=True)


def print_messages(messages: Iterable[str]) -> None:
    """Write each of `messages` to standard error."""
    for message in messages:
        print_message(message)


def buffer_stdout() -> None:
    """Make a short write raise OSError. Under PYTHONUNBUFFERED it only returns a count, which callers ignore."""
    stream = getattr(sys.stdout, "buffer", None)
    if isinstance(stream, io.RawIOBase):
        sys.stdout = io.TextIOWrapper(io.BufferedWriter(stream), sys.stdout.encoding, sys.stdout.errors)


def discard_unwritable_stdout() -> None:
    """Drop output that cannot be flushed, so that the interpreter does not report the failure again at exit."""
    try:
        if sys.stdout is not None:
            sys.stdout.flush()
    except OSError:
        with suppress(OSError):
            sys.stdout.close()
