"""The commands that draw a saved model."""

from typing import Any

import click

from treeviz.cli.parameters import (
    add_option_flags,
    criterion_option,
    data_option,
    format_options,
    make_output_option,
    model_argument,
    optional_target_option,
    output_options,
    row_options,
    test_option,
)
from treeviz.options.read import ColumnRoles, ReadOptions
from treeviz.options.render import RenderOptions
from treeviz.options.threshold import CostOptions
from treeviz.options.training import PRUNING_OPTIONS, TreeParams


@click.command()
@model_argument
@data_option
@optional_target_option
@test_option
@output_options
@row_options
@add_option_flags(ColumnRoles, TreeParams, only=("class_names", "pos_label", "class_weight"))
@add_option_flags(TreeParams, only=PRUNING_OPTIONS)
@format_options
@add_option_flags(ReadOptions)
def draw(**flags: Any) -> None:
    """Draw a saved tree or model.

    MODEL is a tree.json, a manually specified tree, or a file of XGBoost, LightGBM, CatBoost, YDF or skops.
    An ensemble gets a summary, unless --tree selects one tree. With --data or --test, nodes also count those rows.

    \b
    Examples:
      treeviz draw tree.json -o tree.png --theme dark
      treeviz draw xgboost.json --tree 3 -o tree3.png
      treeviz draw tree.json --root 4 --depth 2 -o branch.svg
      treeviz draw tree.json --prune reduced_error --data validation.csv -o smaller.json
      treeviz draw tree.json --data new.csv --row 17 --format rules
    """
    from treeviz.cli.jobs.drawing import run_draw

    run_draw(flags)


@click.command("tune-threshold")
@model_argument
@data_option
@optional_target_option
@test_option
@add_option_flags(CostOptions)
@output_options
@row_options
@add_option_flags(ColumnRoles, only=("class_names", "pos_label"))
@format_options
@add_option_flags(ReadOptions)
def tune_threshold(**flags: Any) -> None:
    """Choose the cheapest decision threshold, and draw or save the result.

    Errors are counted on --data, or else on the tree's training rows. --test only scores the result.

    \b
    Examples:
      treeviz tune-threshold tree.json --cost-fn 5 -o tuned.json
      treeviz tune-threshold xgboost.json --data titanic.csv --target Survived --max-fraction 0.1 -o tuned.sql
    """
    from treeviz.cli.jobs.drawing import run_tune_threshold

    run_tune_threshold(flags)


@click.command()
@click.argument(
    "kind",
    type=click.Choice(
        [
            "importance",
            "confusion",
            "predictions",
            "leaves",
            "pruning",
            "regions",
            "gain",
            "roc",
            "cumulative-gains",
            "calibration",
        ]
    ),
    metavar="KIND",
)
@model_argument
@make_output_option("The file to write: .png, .svg or .pdf.", required=True)
@data_option
@optional_target_option
@test_option
@click.option(
    "--columns", multiple=True, metavar="A,B", help="The features to plot: one or two for regions, and one for gain."
)
@click.option("--node", type=int, metavar="ID", help="The node id, for gain. [default: the root]")
@criterion_option
@row_options
@add_option_flags(ColumnRoles, only=("pos_label",))
@add_option_flags(RenderOptions, only=("theme", "colors", "title"))
@add_option_flags(ReadOptions)
def plot(**flags: Any) -> None:
    """Make a diagnostic plot of a saved tree.

    KIND is importance, confusion, leaves, pruning, roc, cumulative-gains, calibration, or one that needs --data:
    predictions, regions or gain.

    \b
    Examples:
      treeviz plot importance tree.json -o importance.png
      treeviz plot pruning tree.json --test next-month.csv -o pruning.svg
      treeviz plot regions tree.json --data titanic.csv --columns Age,Fare -o regions.png
    """
    from treeviz.cli.jobs.drawing import run_plot

    run_plot(flags)
