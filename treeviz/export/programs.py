"""Code generation for the Python and JavaScript exports: one function per tree, and the template variables."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from treeviz._utils.resources import get_template_directory
from treeviz.export.branches import BranchChains
from treeviz.export.comparisons import format_comparison
from treeviz.export.inputs import UNSEEN_SENTINEL, ExportInput, InputKind, build_export_inputs, get_code_rounding
from treeviz.export.matching import build_category_lookup
from treeviz.schema.features import to_label
from treeviz.tabular.float_precision import get_missing_sentinels
from treeviz.tabular.parsing.datetimes import format_datetime
from treeviz.tabular.parsing.tokens import DEFAULT_NA_VALUES
from treeviz.tree.aggregation import Aggregation
from treeviz.tree.conditions import CategorySet, Condition, Interval
from treeviz.tree.ensemble import Forest, TreeOrForest
from treeviz.tree.flat_ensemble import compute_weighted_node_values
from treeviz.tree.tree import Tree

# Maps the index of a leaf to the expression that the generated function returns there.
_LeafFormatter = Callable[[int], str]


class LanguageSyntax(NamedTuple):
    """The syntax of one export language.

    Attributes
    ----------
    template_name : str
        The Jinja template in templates/export.
    format_literal : callable
        Converts a string, number, list or mapping to a literal.
    indent : str
        One level of indentation.
    block_end : str
        The line that closes an if block; empty if the language has none.
    if_statement, return_statement, trailing_comment, missing_number_test, missing_text_test, negation : str
        Format strings with one ``%s``.
    disjunction : str
        A format string with two ``%s``.
    membership_test : str
        A format string with the fields ``{operand}`` and ``{categories}``.
    distinguishes_none : bool
        Whether None is distinct from NaN in the input. JSON, like SQL, has one null for both.
    """

    template_name: str
    format_literal: Callable[[Any], str]
    indent: str
    if_statement: str
    block_end: str
    return_statement: str
    trailing_comment: str
    missing_number_test: str
    missing_text_test: str
    membership_test: str
    negation: str
    disjunction: str
    distinguishes_none: bool


class _InputParser(NamedTuple):
    """The call that creates one feature's parser. The templates define the function and its arguments."""

    feature_name: str
    column_name: str
    function_name: str
    arguments: dict[str, Any]


def generate_program(model: TreeOrForest, syntax: LanguageSyntax, rename: Mapping[str, str] | None) -> str:
    """Generate a standalone program that reproduces the predictions of `model`.

    Parameters
    ----------
    model : Tree or Forest
        The model to export.
    syntax : LanguageSyntax
        The export language.
    rename : mapping of str to str, or None
        Maps feature names to the keys of the program's input rows.

    Returns
    -------
    str
        The source code.
    """
    inputs = build_export_inputs(model, rename)
    writer = _TreeFunctionWriter(syntax, inputs)
    if isinstance(model, Forest):
        aggregation = model.aggregation
        model_variables: dict[str, Any] = {
            "tree_bodies": [
                writer.format_body(tree, _make_score_formatter(tree, aggregation, tree_index))
                for tree_index, tree in enumerate(model.trees)
            ],
            "aggregation": aggregation,
            "has_decision_threshold": model.has_decision_threshold,
            "output_indices": [aggregation.get_output_index(tree_index) for tree_index in range(len(model))],
        }
    else:
        tree_body = writer.format_body(model, _make_prediction_formatter(model, syntax))
        model_variables = {"tree_bodies": [tree_body], "aggregation": None}

    # A model that was fitted without feature names also accepts a row as a sequence.
    positional_names = []
    if model.features[0].key is None:
        positional_names = [feature.source_name for feature in model.features if not feature.is_derived]
    parsers = [_build_input_parser(export_input, syntax) for export_input in inputs.values()]
    template = _get_template_environment().get_template(f"export/{syntax.template_name}")
    return template.render(
        model_variables,
        format_literal=syntax.format_literal,
        parsers=parsers,
        parser_functions={parser.function_name for parser in parsers},
        na_values=sorted(DEFAULT_NA_VALUES),
        positional_names=positional_names,
        classes=[list(target.classes or ()) for target in model.targets] if model.is_classifier else None,
        is_single_target=len(model.targets) == 1,
        has_probabilities=model.has_probabilities,
    )


@cache
def _get_template_environment() -> Environment:
    return Environment(
        loader=FileSystemLoader(get_template_directory()),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )


def _make_score_formatter(tree: Tree, aggregation: Aggregation, tree_index: int) -> _LeafFormatter:
    """Return a formatter for the addends that one tree of an ensemble contributes to the raw scores."""
    weighted_values = compute_weighted_node_values(tree, aggregation, tree_index).tolist()
    return lambda leaf: repr(weighted_values[leaf])


def _make_prediction_formatter(tree: Tree, syntax: LanguageSyntax) -> _LeafFormatter:
    """Return a formatter for the prediction, the leaf id and any class probabilities of a single tree."""
    node_predictions = tree.predict_nodes(np.arange(tree.n_nodes)).reshape(tree.n_nodes, -1).tolist()
    is_single_target = len(tree.targets) == 1

    def format_leaf(leaf: int) -> str:
        predictions = [to_label(prediction) for prediction in node_predictions[leaf]]
        outputs: list[Any] = [predictions[0] if is_single_target else predictions, tree.topology.ids.item(leaf)]
        if tree.is_classifier:
            probabilities = [tree.outputs.values[leaf, columns].tolist() for columns in tree.output_slices]
            outputs.append(probabilities[0] if is_single_target else probabilities)
        return syntax.format_literal(outputs)

    return format_leaf


def _build_input_parser(export_input: ExportInput, syntax: LanguageSyntax) -> _InputParser:
    feature = export_input.feature
    input_format = feature.input_format
    function_name, arguments = _select_parser_function(export_input)
    # A false or empty value is the default of each of these arguments.
    arguments = {name: value for name, value in arguments.items() if value}

    if input_format.fill_value is not None:
        arguments["fill"] = input_format.fill_value
    if feature.bin_edges is not None:
        arguments["edges"] = list(feature.bin_edges)
    if export_input.kind in (InputKind.NUMERIC_CATEGORY, InputKind.BOOLEAN_CATEGORY) and "rounding" not in arguments:
        arguments["other"] = UNSEEN_SENTINEL
    if export_input.has_none_category or (input_format.only_nan_is_missing and syntax.distinguishes_none):
        arguments["none"] = export_input.none_value
    return _InputParser(feature.name, export_input.column_name, function_name, arguments)


def _select_parser_function(export_input: ExportInput) -> tuple[str, dict[str, Any]]:
    """Return the name of the template function that parses `export_input`, and the arguments specific to it."""
    input_format = export_input.feature.input_format
    if export_input.kind is InputKind.TEXT_CATEGORY:
        lookup = build_category_lookup(export_input)
        return "word", {
            "labels": lookup.labels,
            "words": list(input_format.na_values) if input_format.only_nan_is_missing else lookup.missing_tokens,
            "normalized": list(lookup.normalized.items()),
            "aliases": list(lookup.aliases.items()),
            "non_text_aliases": list(lookup.non_text_aliases.items()),
            "timestamps": list(lookup.timestamps.items()),
            "exact": input_format.keeps_na_tokens,
            "only_nan": input_format.only_nan_is_missing,
        }

    missing_value_arguments = {
        "marks": get_missing_sentinels(input_format),
        "words": [token.casefold() for token in input_format.na_values],
    }
    if export_input.kind is InputKind.DATETIME:
        return "seconds", {"kind": input_format.time_kind, "order": input_format.date_order, **missing_value_arguments}
    return "number", {
        "unit": input_format.unit,
        "comma": input_format.decimal == ",",
        **missing_value_arguments,
        "zero_tolerance": input_format.zero_tolerance,
        "rounding": get_code_rounding(input_format),
        "percent": input_format.unit == "%" or input_format.is_fraction,
    }


class _TreeFunctionWriter:
    """Generates the body of each tree's function, whose parameter `x` maps feature names to parsed values."""

    def __init__(self, syntax: LanguageSyntax, inputs: Mapping[int, ExportInput]) -> None:
        self._syntax = syntax
        self._inputs = inputs
        self._operands = {
            feature_index: f"x[{syntax.format_literal(export_input.feature.name)}]"
            for feature_index, export_input in inputs.items()
        }
        # Boosted trees choose among a few hundred thresholds, so their conditions repeat.
        self._if_statement_cache: dict[tuple[int, Condition], str] = {}

    def format_body(self, tree: Tree, format_leaf: _LeafFormatter) -> str:
        """Return the statements for `tree`, with `format_leaf` as the return value of each leaf."""
        syntax = self._syntax
        chains = BranchChains(tree)
        lines: list[str] = []

        def write_subtree(node: int, indent: str) -> None:
            # Every branch returns, so no else clause is needed.
            branches, else_leaf = chains.get_branch_chain(node)
            for feature_index, condition, child in branches:
                lines.append(indent + self._format_if_statement(feature_index, condition))
                write_subtree(child, indent + syntax.indent)
                if syntax.block_end:
                    lines.append(indent + syntax.block_end)
            lines.append(indent + syntax.return_statement % format_leaf(else_leaf))

        write_subtree(0, syntax.indent)
        return "\n".join(lines)

    def _format_if_statement(self, feature_index: int, condition: Condition) -> str:
        cache_key = (feature_index, condition)
        statement = self._if_statement_cache.get(cache_key)
        if statement is None:
            if isinstance(condition, CategorySet):
                statement = self._syntax.if_statement % self._format_category_test(feature_index, condition)
            else:
                statement = self._syntax.if_statement % self._format_interval_test(feature_index, condition)
                statement += self._format_datetime_comment(feature_index, condition)
            self._if_statement_cache[cache_key] = statement
        return statement

    def _format_missing_test(self, feature_index: int) -> str:
        is_text = self._inputs[feature_index].kind is InputKind.TEXT_CATEGORY
        test = self._syntax.missing_text_test if is_text else self._syntax.missing_number_test
        return test % self._operands[feature_index]

    def _format_category_test(self, feature_index: int, condition: CategorySet) -> str:
        syntax = self._syntax
        categories = [self._inputs[feature_index].get_category_value(code) for code in sorted(condition.codes)]
        # The program parses booleans as numbers.
        categories = [int(category) if isinstance(category, bool) else category for category in categories]
        test = syntax.membership_test.format(
            operand=self._operands[feature_index], categories=syntax.format_literal(categories)
        )
        # Add the missing test to a plain condition that includes missing values, or a negated one that excludes them.
        if condition.has_missing_clause != condition.negated:
            test = syntax.disjunction % (test, self._format_missing_test(feature_index))
        return syntax.negation % test if condition.negated else test

    def _format_interval_test(self, feature_index: int, condition: Interval) -> str:
        syntax = self._syntax
        missing_test = self._format_missing_test(feature_index)
        if bound := condition.low or condition.high:
            test = format_comparison(self._operands[feature_index], bound.exact, repr, is_above=bound is condition.low)
            return syntax.disjunction % (test, missing_test) if condition.has_missing_clause else test
        if condition.includes_numbers == condition.has_missing_clause:
            return syntax.format_literal(condition.includes_numbers)
        return missing_test if condition.has_missing_clause else syntax.negation % missing_test

    def _format_datetime_comment(self, feature_index: int, condition: Interval) -> str:
        """Return a comment with the readable form of a threshold that is compared in seconds."""
        time_kind = self._inputs[feature_index].feature.input_format.time_kind
        bound = condition.low or condition.high
        if not time_kind or not bound:
            return ""
        return self._syntax.trailing_comment % format_datetime(bound.exact, time_kind)
