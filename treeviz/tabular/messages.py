"""Formatting helpers for the errors and notes of this package."""

from collections.abc import Sequence

from treeviz.exceptions import format_parameter, is_command_line

_MAX_VALUE_LENGTH = 200


def format_example(name: str, *, python_value: object, command_line_value: str) -> str:
    """Spell the parameter `name` with an example value whose syntax depends on the interface.

    >>> format_example("names", python_value={"a": "b"}, command_line_value="a=b")
    "names={'a': 'b'}"
    """
    return format_parameter(name, command_line_value if is_command_line() else python_value)


def format_na_parameter(tokens: Sequence[str]) -> str:
    """Spell the `na` parameter with a value that declares `tokens` as missing.

    >>> format_na_parameter(["refused"]), format_na_parameter(["inf", "-inf"])
    ("na='refused'", "na=['inf', '-inf']")
    """
    # The value is formatted here because `format_parameter` would truncate a list of ten tokens.
    parameter = format_parameter("na")
    if not is_command_line():
        value = tokens[0] if len(tokens) == 1 else list(tokens)
        return f"{parameter}={repr(value)[:_MAX_VALUE_LENGTH]}"
    from shlex import quote

    from treeviz.options.base import join_names

    text = join_names(tokens)
    if not text.isprintable():
        return f"{parameter} VALUE"
    return f"{parameter} {quote(text[:_MAX_VALUE_LENGTH])}"


def format_data_parameter() -> str:
    """Spell the parameter that supplies samples to a model."""
    return format_parameter("X", flag="--data")


def format_target_parameter() -> str:
    """Spell the parameter that supplies target values to a model."""
    return format_parameter("y", flag="--target")
