"""Runs `predict` and `evaluate`."""

from treeviz._utils.output_files import validate_output_paths
from treeviz.cli.inputs import get_input_paths, load_model_inputs
from treeviz.cli.outputs import select_table_format, write_file_or_stdout, write_stdout
from treeviz.cli.parameters import Flags


def run_predict(flags: Flags) -> None:
    """Write the table in `flags` with the model's predictions."""
    from treeviz.tabular.writers.predictions import render_prediction_table
    from treeviz.workflows.predict import compute_prediction_columns

    output_path = flags["output_path"]
    validate_output_paths([output_path] if output_path else [], get_input_paths(flags))
    table_format = select_table_format(output_path)
    model, table, _ = load_model_inputs(flags)
    columns = compute_prediction_columns(model, table, add_probabilities=flags["probabilities"], add_leaf=flags["leaf"])
    write_file_or_stdout(render_prediction_table(table, columns, table_format), output_path)


def run_evaluate(flags: Flags) -> None:
    """Print the scores or the gains table of the model in `flags`."""
    from treeviz.api.evaluate import evaluate
    from treeviz.api.gains import compute_gains

    inputs = load_model_inputs(flags)
    write_stdout(compute_gains(*inputs).to_text() if flags["gains"] else f"{evaluate(*inputs)}\n")
