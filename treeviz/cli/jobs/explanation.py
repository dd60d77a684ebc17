"""Runs `explain`, `rules` and `arithmetic`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from treeviz._utils.output_files import validate_output_paths, write_output_files
from treeviz.api.explain import arithmetic, explain, rule_table
from treeviz.cli.inputs import get_input_paths, load_model_inputs, parse_counterfactual_arguments, resolve_row_flags
from treeviz.cli.outputs import format_json, select_table_format, write_file_or_stdout, write_stdout
from treeviz.cli.parameters import Flags, parse_options
from treeviz.exceptions import TreevizError
from treeviz.options.formats import FORMATS, TABLE_FORMATS, get_output_format
from treeviz.options.render import RenderOptions
from treeviz.tabular.table import Table
from treeviz.workflows.explain import to_json_document
from treeviz.workflows.predict import compute_explanation_columns
from treeviz.workflows.render import render_model

_RULE_FORMATS = {".csv": "csv", ".md": "markdown", ".txt": "text"}


def run_explain(flags: Flags) -> None:
    """Explain the row that `flags` selects, or else every row of --data."""
    output_paths = flags["output_paths"]
    validate_output_paths(output_paths, get_input_paths(flags))
    model, table, _ = load_model_inputs(flags)
    row = resolve_row_flags(model, table, flags)
    if row is not None:
        _explain_row(model, row, flags)
    elif table is None or flags["want"] or flags["fix"] or any(map(_is_model_format, output_paths)):
        raise TreevizError("There is no row to explain. Select one with --set COLUMN=VALUE, or --data FILE --row N.")
    else:
        _explain_all_rows(model, table, output_paths, flags["format_name"])


def _explain_row(model: Any, row: dict[str, Any], flags: Flags) -> None:
    explanation = explain(model, row, **parse_counterfactual_arguments(flags))
    options = RenderOptions(row=row, path_only=True, **parse_options(flags, RenderOptions))
    texts = {"json": format_json(to_json_document(explanation)), "text": f"{explanation}\n"}
    formats_by_path = {path: get_output_format(path) for path in flags["output_paths"]}
    write_output_files(
        {
            path: texts.get(name) or render_model(name, model, FORMATS[name].build_options(vars(options)))
            for path, name in formats_by_path.items()
        }
    )
    write_stdout(texts[flags["format_name"]])


def _explain_all_rows(model: Any, table: Table, output_paths: Sequence[Path], stdout_format: str) -> None:
    from treeviz.tabular.writers.predictions import render_prediction_table

    if len(output_paths) > 1:
        raise TreevizError(f"A table of explanations takes one -o; got {len(output_paths)}.")
    output_path = output_paths[0] if output_paths else None
    table_format, columns = select_table_format(output_path), compute_explanation_columns(model, table)
    if stdout_format == "json" and output_path is None:
        rows = zip(*(values.tolist() for values in columns.values()))
        write_stdout(format_json([dict(zip(columns, row)) for row in rows]))
    else:
        write_file_or_stdout(render_prediction_table(table, columns, table_format), output_path)


def _is_model_format(path: Path) -> bool:
    """Return whether the extension of `path` is that of a model's format, and not also that of a table's."""
    return any(path.suffix.lower() in FORMATS[name].extensions for name in FORMATS.keys() - TABLE_FORMATS)


def run_rules(flags: Flags) -> None:
    """Write the rule table of the model in `flags`."""
    output_path = flags["output_path"]
    validate_output_paths([output_path] if output_path else [], get_input_paths(flags))
    format_name = flags["format_name"] or (_RULE_FORMATS.get(output_path.suffix.lower()) if output_path else "text")
    if format_name is None:
        raise TreevizError(f"Cannot infer a format from the path {str(output_path)!r}. End it with .csv, .md or .txt.")
    model, table, target = load_model_inputs(flags)
    records = rule_table(model, X=table, y=target, only=flags["only"])
    if flags["sort"]:
        records = records.sort(flags["sort"], descending=not flags["ascending"])
    write = {"csv": records.to_csv, "markdown": records.to_markdown, "text": records.to_text}[format_name]
    write_file_or_stdout(write(), output_path)


def run_arithmetic(flags: Flags) -> None:
    """Print the calculation of the split that `flags` selects."""
    model, table, target = load_model_inputs(flags)
    calculation = arithmetic(
        model, flags["node"], table, target, criterion=flags["criterion"], **parse_options(flags, RenderOptions)
    )
    is_json = flags["format_name"] == "json"
    write_stdout(format_json(to_json_document(calculation)) if is_json else f"{calculation}\n")
