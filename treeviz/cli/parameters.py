"""The flags that several commands share, and those generated from the option groups."""

from collections.abc import Callable, Mapping
from dataclasses import Field, fields
from pathlib import Path
from typing import Any, TypeVar

import click

from treeviz.options.base import Options
from treeviz.options.export import SqlOptions
from treeviz.options.formats import FORMATS
from treeviz.options.load import LoadOptions
from treeviz.options.render import RenderOptions

CommandT = TypeVar("CommandT", bound=Callable[..., Any])
# The values of a command's arguments and flags, by parameter name, as click parsed them.
Flags = Mapping[str, Any]


def compose_decorators(*decorators: Callable[[CommandT], CommandT]) -> Callable[[CommandT], CommandT]:
    """Combine `decorators` into one, with the effect of stacking them in this order."""

    def decorate_command(command: CommandT) -> CommandT:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate_command


def add_option_flags(*groups: type[Options], only: tuple[str, ...] = ()) -> Callable[[CommandT], CommandT]:
    """Return a decorator that adds a flag for each option of `groups`, or for those named in `only`."""
    options = [option for group in groups for option in fields(group) if option.metadata]
    return compose_decorators(*(_make_flag(option) for option in options if not only or option.name in only))


def _make_flag(option: Field[Any]) -> Callable[[CommandT], CommandT]:
    constraint, name = option.metadata["constraint"], option.name.replace("_", "-")
    attributes: dict[str, Any] = {"multiple": True} if constraint.is_repeatable else {"default": None}
    declaration = f"--{name}"
    if constraint.metavar:
        attributes["metavar"] = constraint.metavar
    else:
        attributes["is_flag"] = True
        if option.default is None:
            # treeviz infers this option by default, so the user can force either value.
            declaration += f"/--no-{name}"
    return click.option(declaration, help=option.metadata["help"], **attributes)


def parse_options(flags: Flags, *groups: type[Options]) -> dict[str, Any]:
    """Return the parsed values of those options of `groups` that `flags` sets."""
    return {
        option.name: option.metadata["constraint"].parse(flags[option.name])
        for group in groups
        for option in fields(group)
        if option.metadata and flags.get(option.name) not in (None, ())
    }


def make_output_option(help: str, name: str = "output_path", **attributes: Any) -> Callable[[CommandT], CommandT]:
    """Return the decorator for -o, with the text `help`, the parameter `name` and further click `attributes`."""
    return click.option(
        "-o", "--output", name, type=click.Path(path_type=Path), metavar="FILE", help=help, **attributes
    )


model_argument = compose_decorators(click.argument("model"), add_option_flags(LoadOptions))
set_option = click.option(
    "--set",
    "assignments",
    multiple=True,
    metavar="COLUMN=VALUE",
    help="A feature value of the highlighted row. Repeatable.",
)
row_options = compose_decorators(
    set_option,
    click.option("--row", "row_index", type=int, metavar="N", help="Highlight this row of the table, counted from 0."),
    click.option("--row-id", metavar="COLUMN=VALUE", help="Highlight the row of the table that has this identifier."),
)
counterfactual_options = compose_decorators(
    click.option(
        "--want", metavar="OUTCOME", help="The counterfactuals' class, or a value to reach: 30, '>=30' or 20..30."
    ),
    click.option("--fix", multiple=True, metavar="A,B,...", help="Features that no counterfactual may change."),
)
output_options = compose_decorators(
    make_output_option(
        f"A file to write: {' '.join(output_format.extensions[0] for output_format in FORMATS.values())}. Repeatable.",
        "output_paths",
        multiple=True,
    ),
    click.option(
        "--format",
        "format_name",
        type=click.Choice(list(FORMATS), case_sensitive=False),
        help="The format for standard output. [default: text, if there is no -o]",
    ),
)
format_options = add_option_flags(RenderOptions, SqlOptions)
target_option = click.option(
    "--target", required=True, multiple=True, metavar="COLUMN", help="The column to predict. Repeatable."
)
optional_target_option = click.option(
    "--target", multiple=True, metavar="COLUMN", help="The target column of DATA, if its name differs from the model's."
)
test_option = click.option("--test", metavar="FILE", help="A table to use as the test set.")
data_option = click.option("--data", metavar="DATA", help="A table of samples.")
text_or_json_option = click.option(
    "--format", "format_name", type=click.Choice(["text", "json"]), default="text", help="[default: text]"
)
criterion_option = click.option(
    "--criterion", type=click.Choice(["gini", "entropy"]), help="By default, the one that the tree was fitted with."
)
