"""The commands that explain a saved model."""

from typing import Any

import click

from treeviz.cli.parameters import (
    add_option_flags,
    counterfactual_options,
    criterion_option,
    data_option,
    make_output_option,
    model_argument,
    optional_target_option,
    row_options,
    test_option,
    text_or_json_option,
)
from treeviz.options.read import ColumnRoles, ReadOptions
from treeviz.options.render import RenderOptions


@click.command()
@model_argument
@data_option
@row_options
@counterfactual_options
@text_or_json_option
@make_output_option(
    "A picture of the decision path, or the explanation as .txt or .json. Repeatable.", "output_paths", multiple=True
)
@add_option_flags(RenderOptions, only=("orientation", "theme", "colors", "title", "charts", "dpi"))
@add_option_flags(ReadOptions)
def explain(**flags: Any) -> None:
    """Explain a row's prediction, with counterfactuals.

    With --data and no row, write the table with each row's prediction, leaf and rule, in the formats of predict.

    \b
    Examples:
      treeviz explain tree.json --set Age=30 --set Sex=male --set Pclass=3
      treeviz explain tree.json --data titanic.csv --row 17
      treeviz explain tree.json --data titanic.csv --row 17 --set Age=5
      treeviz explain tree.json --data titanic.csv --row 0 --want survived --fix Sex -o why.png
      treeviz explain tree.json --data titanic.csv > explained.csv
    """
    from treeviz.cli.jobs.explanation import run_explain

    run_explain(flags)


@click.command()
@model_argument
@data_option
@optional_target_option
@test_option
@click.option("--sort", metavar="COLUMN", help="Sort by this column, such as lift or support, in descending order.")
@click.option("--ascending", is_flag=True, help="Sort in ascending order.")
@click.option("--only", metavar="CLASS", help="Keep only the leaves that predict this class.")
@click.option("--format", "format_name", type=click.Choice(["text", "csv", "markdown"]), help="[default: text]")
@make_output_option("Write the table here: .csv, .md or .txt.")
@add_option_flags(ColumnRoles, only=("pos_label",))
@add_option_flags(ReadOptions)
def rules(**flags: Any) -> None:
    """Tabulate the rules, with support, confidence and lift.

    \b
    Examples:
      treeviz rules tree.json --only survived --sort lift
      treeviz rules tree.json --test next-month.csv -o rules.csv
    """
    from treeviz.cli.jobs.explanation import run_rules

    run_rules(flags)


@click.command()
@model_argument
@click.option("--node", type=int, metavar="ID", help="The node id. [default: the root]")
@criterion_option
@add_option_flags(RenderOptions, only=("language",))
@data_option
@optional_target_option
@text_or_json_option
@add_option_flags(ReadOptions)
def arithmetic(**flags: Any) -> None:
    """Calculate a node's impurity and gain, and rank its candidate splits.

    \b
    Examples:
      treeviz arithmetic tree.json
      treeviz arithmetic tree.json --node 1 --criterion entropy --data titanic.csv
    """
    from treeviz.cli.jobs.explanation import run_arithmetic

    run_arithmetic(flags)
