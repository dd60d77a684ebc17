"""The commands that apply a saved model to a table."""

from typing import Any

import click

from treeviz.cli.parameters import add_option_flags, make_output_option, model_argument, optional_target_option
from treeviz.options.read import ColumnRoles, ReadOptions


@click.command()
@model_argument
@click.argument("data")
@make_output_option("The file to write: .csv, .tsv, .csv.gz, .tsv.gz, .parquet or .xlsx.")
@click.option("--probabilities", is_flag=True, help="Add a probability_CLASS column for each class.")
@click.option("--leaf", is_flag=True, help="Add a leaf column, with the id of each row's leaf.")
@add_option_flags(ReadOptions)
def predict(**flags: Any) -> None:
    """Write a table with a `prediction` column added, by default as CSV.

    \b
    Examples:
      treeviz predict tree.json passengers.csv > predicted.csv
      treeviz predict tree.json passengers.csv --probabilities --leaf -o predicted.xlsx
    """
    from treeviz.cli.jobs.prediction import run_predict

    run_predict(flags)


@click.command()
@model_argument
@click.argument("data", required=False)
@optional_target_option
@click.option("--gains", is_flag=True, help="Show the gains table of the positive class instead of the scores.")
@add_option_flags(ColumnRoles, only=("pos_label",))
@add_option_flags(ReadOptions)
def evaluate(**flags: Any) -> None:
    """Score a saved model on a table, or show its stored scores.

    \b
    Example:
      treeviz evaluate tree.json next-month.csv
    """
    from treeviz.cli.jobs.prediction import run_evaluate

    run_evaluate(flags)
