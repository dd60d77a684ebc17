"""The commands that fit a tree."""

from typing import Any

import click

from treeviz.cli.parameters import (
    add_option_flags,
    counterfactual_options,
    format_options,
    make_output_option,
    output_options,
    row_options,
    set_option,
    target_option,
    test_option,
)
from treeviz.options.load import LoadOptions
from treeviz.options.read import ColumnRoles, ReadOptions
from treeviz.options.render import RenderOptions
from treeviz.options.training import TreeParams
from treeviz.options.validation import ValidationOptions


@click.command()
@click.argument("data")
@target_option
@output_options
@row_options
@test_option
@add_option_flags(ValidationOptions, ColumnRoles, TreeParams)
@add_option_flags(LoadOptions, only=("feature_names",))
@format_options
@add_option_flags(ReadOptions)
def fit(**flags: Any) -> None:
    """Fit a tree to a table, and draw it.

    DATA is a CSV or TSV file (gzipped or not), a workbook, a Parquet file, - for standard input, or a dataset
    bundled with scikit-learn: sklearn:iris, sklearn:wine, sklearn:breast_cancer, sklearn:digits or
    sklearn:diabetes, whose target is named "target".

    \b
    Examples:
      treeviz fit sklearn:wine --target target --row 0 -o wine.png
      treeviz fit titanic.csv --target Survived --max-depth 3 --class-names 0=died,1=survived
      treeviz fit drugs.csv --target Drug --test-size 0.4 --cv 5
      treeviz fit drugs.csv --target Drug --ordinal BP=LOW,NORMAL,HIGH --na Age=0
      treeviz fit tennis.csv --target play --criterion entropy --multiway
      treeviz fit titanic.csv --target Survived --prune cv --show-pruned -o pruned.png
      treeviz fit drugs.csv --target Drug --set Na_to_K=11 --set BP=HIGH --set Age=61 -o t.pdf
    """
    from treeviz.cli.jobs.fitting import run_fit

    run_fit(flags)


@click.command()
@click.argument("data")
@target_option
@make_output_option("The page to write.", required=True)
@click.option(
    "--row", "row_indices", type=int, multiple=True, metavar="N", help="Explain this row, counted from 0. Repeatable."
)
@click.option(
    "--row-id",
    "row_ids",
    multiple=True,
    metavar="COLUMN=VALUE",
    help="Explain the row with this identifier. Repeatable.",
)
@set_option
@counterfactual_options
@click.option("--template", metavar="FILE", help='A Jinja template, which may extend "treeviz/report.html".')
@click.option("--model", metavar="FILE", help="Report on this fitted model instead of fitting one.")
@add_option_flags(LoadOptions)
@test_option
@add_option_flags(RenderOptions, only=("depth", "orientation", "theme", "colors", "title", "charts", "static"))
@add_option_flags(ValidationOptions, ColumnRoles, TreeParams, ReadOptions)
def report(**flags: Any) -> None:
    """Write an HTML report on a new tree or a fitted model.

    Without --test, --test-size or --cv, it holds out a quarter of the rows, or cross-validates under 200 rows.

    \b
    Examples:
      treeviz report sklearn:wine --target target -o wine.html
      treeviz report titanic.csv --target Survived --class-names died,survived --row 0 --row 17 -o report.html
    """
    from treeviz.cli.jobs.fitting import run_report

    run_report(flags)


@click.command()
@click.argument("data")
@target_option
@click.option("--over", default="max_depth", metavar="PARAMETER", help="The parameter to vary. [default: max_depth]")
@click.option(
    "--values", metavar="A,B,...", help="The values to try. By default, from a small tree to a fully grown one."
)
@test_option
@make_output_option("Also plot the scores: .png, .svg or .pdf.")
@add_option_flags(RenderOptions, only=("theme", "title"))
@add_option_flags(ValidationOptions, ColumnRoles, TreeParams, ReadOptions)
def sweep(**flags: Any) -> None:
    """Tabulate a tree's size against its held-out score.

    \b
    Examples:
      treeviz sweep titanic.csv --target Survived
      treeviz sweep titanic.csv --target Survived --over ccp_alpha --cv 10 -o sweep.png
      treeviz sweep titanic.csv --target Survived --over min_impurity_decrease --values 0.02,0.005,0
    """
    from treeviz.cli.jobs.fitting import run_sweep

    run_sweep(flags)


@click.command()
@click.argument("model")
@click.argument("data")
@output_options
@row_options
@add_option_flags(
    LoadOptions, ColumnRoles, ValidationOptions, only=("trust", "ignore", "features", "class_names", "test_size", "cv")
)
@add_option_flags(TreeParams, only=("max_depth", "max_leaf_nodes", "min_samples_leaf", "random_state"))
@format_options
@add_option_flags(ReadOptions)
def surrogate(**flags: Any) -> None:
    """Fit one tree to a model's predictions, and report its fidelity.

    \b
    Example:
      treeviz surrogate xgboost.json titanic.csv --max-depth 3 -o surrogate.png
    """
    from treeviz.cli.jobs.fitting import run_surrogate

    run_surrogate(flags)
