"""Runs `draw` and `plot`."""

from treeviz.api.load import load
from treeviz.cli.inputs import add_test_flag, load_model_inputs, resolve_row_flags
from treeviz.cli.outputs import FigureWriter, ModelWriter
from treeviz.cli.parameters import Flags, parse_options
from treeviz.exceptions import TreevizError
from treeviz.options.constraints import split_repeated_names
from treeviz.options.render import RenderOptions
from treeviz.options.threshold import CostOptions
from treeviz.options.training import TreeParams
from treeviz.workflows.summaries import describe_threshold


def run_draw(flags: Flags) -> None:
    """Write the model in `flags`, after pruning it if a pruning flag is set."""
    writer = ModelWriter(flags)
    model, table, target = load_model_inputs(flags)
    model = load(model, table, target)
    n_old_notes = len(model.metadata.notes)
    if arguments := parse_options(flags, TreeParams):
        from treeviz.api.prune import prune

        model = prune(model, table, target, **arguments) if "prune" in arguments else prune(model, **arguments)
    writer.write_model(model, table, [note.text for note in model.metadata.notes[n_old_notes:]])


def run_tune_threshold(flags: Flags) -> None:
    """Write the model in `flags` with the decision threshold that its cost flags select."""
    from treeviz.api.threshold import tune_threshold

    writer = ModelWriter(flags)
    model, table, target = load_model_inputs(flags, includes_test=False)
    model = add_test_flag(tune_threshold(model, table, target, **parse_options(flags, CostOptions)), flags)
    writer.write_model(model, table, describe_threshold(model) if writer.formats_by_path else [])


def run_plot(flags: Flags) -> None:
    """Write the diagnostic plot that `flags` specifies."""
    from treeviz.api import public

    figure_writer, kind = FigureWriter(flags), flags["kind"]
    model, table, target = load_model_inputs(flags)
    arguments = parse_options(flags, RenderOptions) | {"X": table, "y": target}
    columns = split_repeated_names(flags["columns"])
    if kind == "gain" and len(columns) < 2:
        arguments |= {"node": flags["node"], "column": next(iter(columns), None), "criterion": flags["criterion"]}
    elif kind == "regions":
        row = resolve_row_flags(model, table, flags)
        arguments |= {"columns": columns or None, "row": row}
    elif columns or flags["node"] is not None:
        raise TreevizError("--node applies to gain, and --columns to gain (one feature) and regions (one or two).")
    figure_writer.write_figure(lambda: getattr(public, f"plot_{kind.replace('-', '_')}")(model, **arguments))
