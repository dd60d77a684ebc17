"""Runs `fit`, `report`, `sweep` and `surrogate`."""

from typing import Any

from treeviz._utils.output_files import validate_output_paths
from treeviz.api.fit import fit, surrogate, sweep
from treeviz.cli.inputs import (
    get_input_paths,
    get_target_argument,
    load_model_inputs,
    parse_counterfactual_arguments,
    parse_fit_arguments,
    read_input_table,
)
from treeviz.cli.outputs import FigureWriter, ModelWriter, write_stdout
from treeviz.cli.parameters import Flags, parse_options
from treeviz.cli.streams import print_message, print_messages
from treeviz.exceptions import TreevizError, format_parameter
from treeviz.options.constraints import split_names
from treeviz.options.formats import FORMATS
from treeviz.options.load import LoadOptions
from treeviz.options.read import ColumnRoles
from treeviz.options.render import RenderOptions
from treeviz.options.training import TreeParams
from treeviz.options.validation import ValidationOptions
from treeviz.tabular.table import Table
from treeviz.workflows.row_selection import find_row_by_id, resolve_selected_row
from treeviz.workflows.summaries import describe_fidelity, describe_fit, describe_scores

# `report` holds out a test set from this many rows, and cross-validates from the smaller number.
_MIN_ROWS_FOR_TEST_SET = 200
_MIN_ROWS_FOR_CV = 10


def run_fit(flags: Flags) -> None:
    """Fit a tree, and write it as `flags` specifies."""
    writer, table = ModelWriter(flags), read_input_table(flags["data"], flags, flags["target"])
    tree = fit(table, get_target_argument(flags), **parse_fit_arguments(flags), **parse_options(flags, LoadOptions))
    writer.write_model(tree, table, [*describe_fit(tree), describe_scores(tree)])


def run_report(flags: Flags) -> None:
    """Write the report that `flags` specifies, on a new tree or on --model."""
    from treeviz.api.report import report

    output_path = flags["output_path"]
    if output_path.suffix.lower() not in FORMATS["html"].extensions:
        raise TreevizError(f"A report is HTML, so it cannot be saved as {output_path.name!r}. End the name with .html.")
    validate_output_paths([output_path], get_input_paths(flags))
    arguments = parse_counterfactual_arguments(flags) | parse_options(flags, RenderOptions)
    if flags["model"]:
        _reject_options(parse_options(flags, TreeParams, ValidationOptions), "does not apply to a fitted --model")
        model, table, target = load_model_inputs(flags)
        arguments |= {"X": table, "y": target}
    else:
        load_arguments = parse_options(flags, LoadOptions)
        feature_names = load_arguments.pop("feature_names", None)
        _reject_options(load_arguments, "applies only to a fitted --model")
        table = read_input_table(flags["data"], flags, flags["target"])
        fit_arguments = _add_default_validation(parse_fit_arguments(flags), len(table))
        model = fit(table, get_target_argument(flags), feature_names=feature_names, **fit_arguments)
    report(
        model,
        output_path,
        rows=_select_report_rows(model, table, flags) or None,
        template=flags["template"],
        **arguments,
    )
    if not flags["model"]:
        print_messages([*describe_fit(model), describe_scores(model, is_brief=True)])
    print_message(f"Wrote {output_path}")


def _reject_options(arguments: dict[str, Any], reason: str) -> None:
    if arguments:
        raise TreevizError(f"{format_parameter(next(iter(arguments)))} {reason}. Remove it.")


def _add_default_validation(arguments: dict[str, Any], n_rows: int) -> dict[str, Any]:
    if arguments.keys() & {"test", "test_size", "cv"} or n_rows < _MIN_ROWS_FOR_CV:
        return arguments
    return arguments | ({"test_size": 0.25} if n_rows >= _MIN_ROWS_FOR_TEST_SET else {"cv": 5})


def _select_report_rows(model: Any, table: Table, flags: Flags) -> dict[str, Any]:
    """Return the rows of --row, --row-id and --set, by heading."""
    assignments = flags["assignments"]
    indices_by_heading = {f"Row {index}": index for index in flags["row_indices"]}
    indices_by_heading |= {row_id: find_row_by_id(table, row_id) for row_id in flags["row_ids"]}
    if assignments and not indices_by_heading:
        return {"A row of your own": resolve_selected_row(model, table, None, assignments)}
    suffix = ", with changes" if assignments else ""
    return {
        heading + suffix: resolve_selected_row(model, table, index, assignments)
        for heading, index in indices_by_heading.items()
    }


def run_sweep(flags: Flags) -> None:
    """Print the sweep that `flags` specifies, and plot it if -o is set."""
    figure_writer = FigureWriter(flags) if flags["output_path"] else None
    parameter, values = flags["over"].lstrip("-").replace("-", "_"), None
    if flags["values"] is not None:
        values = [parse_options({parameter: text}, TreeParams).get(parameter) for text in split_names(flags["values"])]
    table = read_input_table(flags["data"], flags, flags["target"])
    result = sweep(table, get_target_argument(flags), parameter, values, **parse_fit_arguments(flags))
    if figure_writer:
        from treeviz.api.plots import plot_sweep

        figure_writer.write_figure(lambda: plot_sweep(result, **parse_options(flags, RenderOptions)))
    write_stdout(f"{result}\n")


def run_surrogate(flags: Flags) -> None:
    """Fit a surrogate tree, and write it as `flags` specifies."""
    writer, table = ModelWriter(flags), read_input_table(flags["data"], flags, ())
    arguments = parse_options(flags, ColumnRoles, TreeParams, ValidationOptions)
    tree = surrogate(flags["model"], table, trust=bool(flags["trust"]), **arguments)
    # Text on standard output already states the fidelity.
    fidelity = describe_fidelity(tree) if writer.formats_by_path else []
    writer.write_model(tree, table, [*tree.notes, *fidelity])
