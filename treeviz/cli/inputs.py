"""Reads the tables and the model that a command's arguments name."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from treeviz.api.load import load
from treeviz.cli.parameters import Flags, parse_options
from treeviz.cli.streams import print_messages
from treeviz.exceptions import TreevizError
from treeviz.options.constraints import split_repeated_names
from treeviz.options.load import LoadOptions
from treeviz.options.read import ColumnRoles, ReadOptions
from treeviz.options.training import TreeParams
from treeviz.options.validation import ValidationOptions
from treeviz.tabular.table import Table
from treeviz.workflows.load import load_model
from treeviz.workflows.row_selection import find_row_by_id, resolve_selected_row


class ModelInputs(NamedTuple):
    """The inputs of a command that takes a saved model."""

    # A Tree or a Forest, with the statistics of --test.
    model: Any
    # The samples of --data or DATA.
    table: Any
    # The names of their target columns, if the table has them.
    target: str | list[str] | None


def read_input_table(path: str, flags: Flags, expected_names: Iterable[str]) -> Any:
    """Read the table at `path` with the read options in `flags`. `expected_names` help to locate its header."""
    from treeviz.tabular.readers.dispatch import read_table

    return read_table(path, ReadOptions(**parse_options(flags, ReadOptions), expected_names=tuple(expected_names)))


def get_target_argument(flags: Flags) -> str | list[str]:
    """Return --target from `flags` as the API takes it: one name, or a list of several."""
    names = flags["target"]
    return str(names[0]) if len(names) == 1 else list(names)


def parse_fit_arguments(flags: Flags) -> dict[str, Any]:
    """Return the keyword arguments of `fit` that `flags` sets."""
    arguments = parse_options(flags, ReadOptions, ColumnRoles, TreeParams, ValidationOptions)
    if flags["test"]:
        arguments["test"] = read_input_table(flags["test"], flags, flags["target"])
    return arguments


def parse_counterfactual_arguments(flags: Flags) -> dict[str, Any]:
    """Return --want and --fix from `flags` as keyword arguments of `explain`."""
    return {"wanted": flags["want"], "fixed": split_repeated_names(flags["fix"])}


def get_input_paths(flags: Flags) -> list[str | None]:
    """Return the files that `flags` names as inputs, which no output may replace."""
    return [flags.get(name) for name in ("model", "data", "test", "template")]


def load_model_inputs(flags: Flags, includes_test: bool = True) -> ModelInputs:
    """Load the model and its table, as `flags` names them, and with `includes_test` its test set."""
    data_path = flags["data"]
    # Converting a library's file can need the table. Otherwise, the model's feature names help to find the header.
    table = read_input_table(data_path, flags, ()) if data_path and _needs_table(flags["model"]) else None
    roles = parse_options(flags, ColumnRoles)
    options = LoadOptions(
        **parse_options(flags, LoadOptions), class_names=roles.get("class_names"), pos_label=roles.get("pos_label")
    )
    model = load_model(flags["model"], options, hint_table=table)
    if includes_test:
        model = add_test_flag(model, flags)
    if data_path is None:
        return ModelInputs(model, None, None)
    if table is None:
        table = read_input_table(data_path, flags, _get_expected_names(model))
    print_messages(table.notes)
    return ModelInputs(model, table, _find_target(model, table, flags))


def add_test_flag(model: Any, flags: Flags) -> Any:
    """Return `model` with the statistics of the table that --test names in `flags`, if it names one."""
    if not flags.get("test"):
        return model
    table = read_input_table(flags["test"], flags, _get_expected_names(model))
    print_messages(table.notes)
    return load(model, test=(table, _find_target(model, table, flags)))


def _get_expected_names(model: Any) -> list[str]:
    return [model.features[index].source_name for index in model.used_features if not model.features[index].is_derived]


def _find_target(model: Any, table: Table, flags: Flags) -> Any:
    from treeviz.tabular.inference.targets import find_target_names

    return get_target_argument(flags) if flags.get("target") else find_target_names(model.model_targets, table)


def _needs_table(model_path: str) -> bool:
    """Return whether the file is XGBoost's JSON or a binary format, whose category names can come from the table."""
    with suppress(OSError), Path(model_path).open("rb") as file:
        prefix = file.read(12).lstrip()
        return prefix.startswith(b'{"learner"') or not prefix.startswith((b"{", b"tree"))
    return False


def resolve_row_flags(model: Any, table: Table | None, flags: Flags) -> dict[str, Any] | None:
    """Return the feature values for `model` that --row or --row-id, and --set, in `flags` select from `table`."""
    row_index = flags["row_index"]
    if flags["row_id"] is not None:
        if row_index is not None:
            raise TreevizError("--row and --row-id both select a row. Remove one.")
        row_index = find_row_by_id(table, flags["row_id"])
    return resolve_selected_row(model, table, row_index, flags["assignments"])
