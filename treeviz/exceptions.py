"""The exceptions and warnings of treeviz, and helpers for their messages."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import islice
from typing import Any

_is_command_line = ContextVar("is_command_line", default=False)
_NO_VALUE: Any = object()


class TreevizError(ValueError):
    """Invalid input. The message is one line that gives the cause and the remedy."""

    __module__ = "treeviz"


class CorruptFileError(TreevizError):
    """A model file or tree file is truncated or inconsistent."""


class UnsupportedModelError(TreevizError):
    """A model is valid, but treeviz cannot reproduce its predictions."""


class InvalidModelError(TreevizError):
    """A model violates a structural invariant. The message is a clause, which `wrap_parse_errors` completes."""


class TreevizWarning(UserWarning):
    """A result was produced, with the limitation that the message states."""

    __module__ = "treeviz"


@contextmanager
def wrap_parse_errors(source: str, remedy: str) -> Iterator[None]:
    """Convert any error from interpreting a file to CorruptFileError.

    Parameters
    ----------
    source : str
        The file's name, which starts the message.
    remedy : str
        The sentence that ends the message.
    """
    try:
        yield
    except (LookupError, TypeError, ValueError, ArithmeticError, AttributeError, RecursionError) as error:
        if isinstance(error, TreevizError) and not isinstance(error, InvalidModelError):
            raise
        problem = f"the key {error} is missing" if isinstance(error, KeyError) else get_first_line(error)
        raise CorruptFileError(f"{source} is corrupt: {problem}. {remedy}") from None


@contextmanager
def use_command_line_spelling() -> Iterator[None]:
    """Make `format_parameter` spell parameters as flags within the block."""
    token = _is_command_line.set(True)
    try:
        yield
    finally:
        _is_command_line.reset(token)


def is_command_line() -> bool:
    """Return whether messages are for the command line, as opposed to Python."""
    return _is_command_line.get()


def format_parameter(name: str, value: Any = _NO_VALUE, *, flag: str | None = None) -> str:
    """Spell a parameter for the interface in use.

    Parameters
    ----------
    name : str
        The Python keyword.
    value : object, optional
        A value to show with it.
    flag : str, optional
        The command-line flag, if it is not `name` with hyphens.

    Examples
    --------
    >>> format_parameter("max_depth"), format_parameter("task", "regression")
    ('max_depth', "task='regression'")
    >>> with use_command_line_spelling():
    ...     format_parameter("max_depth", None), format_parameter("header", False), format_parameter("X", flag="--data")
    ('--max-depth none', '--no-header', '--data')
    """
    if not is_command_line():
        return name if value is _NO_VALUE else f"{name}={value!r:.60}"
    flag = flag or f"--{name.replace('_', '-')}"
    if value is _NO_VALUE or value is True:
        return flag
    if value is False:
        return f"--no-{flag.removeprefix('--')}"
    from shlex import quote

    argument = "none" if value is None else quote(f"{value!s:.60}")
    return f"{flag} {argument}"


def format_items(items: Collection[object], max_items: int = 12) -> str:
    """Join the `repr` of the first `max_items` of `items`, and count the rest."""
    text = ", ".join(map(repr, islice(items, max_items)))
    return text if len(items) <= max_items else f"{text} and {len(items) - max_items:,} more"


def format_suggestion(name: object, valid_names: Iterable[object], fallback: str = "") -> str:
    """Return a sentence with the entry of `valid_names` closest to `name`; else `fallback`, or a list of all."""
    from difflib import get_close_matches

    names_by_spelling = {str(valid_name).casefold(): valid_name for valid_name in valid_names}
    matches = get_close_matches(str(name).casefold(), names_by_spelling, n=1)
    if matches:
        return f"Did you mean {names_by_spelling[matches[0]]!r}?"
    return fallback or f"Choose from {format_items(names_by_spelling.values())}."


def get_first_line(error: BaseException) -> str:
    """Return the first line of the message of `error`, or its class name if it has none."""
    return str(error).strip().partition("\n")[0] or type(error).__name__
