"""SQL expressions for the predictions and class probabilities of a model."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from treeviz._utils.arrays import Array
from treeviz.exceptions import UnsupportedModelError
from treeviz.export.comparisons import format_comparison
from treeviz.export.sql.cases import CaseExpressionBuilder, CaseTemplate
from treeviz.export.sql.dialects.base import INTERNAL_PREFIX, Dialect
from treeviz.export.sql.expressions import format_sql_literal, join_expressions
from treeviz.schema.features import Target, format_label, get_output_slices
from treeviz.tree.aggregation import Aggregation
from treeviz.tree.ensemble import Forest, TreeOrForest
from treeviz.tree.flat_ensemble import compute_weighted_node_values
from treeviz.tree.tree import Tree

# The weighted median compares every pair of trees, so its SQL grows quadratically.
_MAX_MEDIAN_TREES = 300
# SQLite limits a function call to about a hundred arguments.
_MAX_FUNCTION_ARGUMENTS = 90
# PostgreSQL raises an error if exp() underflows.
_MIN_EXPONENT = -700


class OutputExpressions(NamedTuple):
    """The SQL for the outputs of a model.

    Attributes
    ----------
    score_stage : dict of str to str
        An ensemble's intermediate expressions, by name. The outputs refer to them through the stage's alias.
    predictions : list of str
        One expression per target.
    build_probabilities : callable
        Returns one expression per class of each target. It is lazy because most queries need no probabilities.
    """

    score_stage: dict[str, str]
    predictions: list[str]
    build_probabilities: Callable[[], list[str]] = list


def build_output_expressions(
    dialect: Dialect,
    case_builder: CaseExpressionBuilder,
    model: TreeOrForest,
    *,
    as_codes: bool = False,
    stage_alias: str = "s",
) -> OutputExpressions:
    """Build the expressions that compute the outputs of a model.

    Parameters
    ----------
    dialect : Dialect
        The SQL dialect.
    case_builder : CaseExpressionBuilder
        Converts the model's trees to CASE expressions.
    model : Tree or Forest
        The model.
    as_codes : bool, default=False
        Predict class indices instead of class labels.
    stage_alias : str, default="s"
        The alias through which the outputs refer to `OutputExpressions.score_stage`.
    """
    if as_codes:
        class_literals = [list(map(str, range(target.n_values))) for target in model.targets]
    else:
        class_literals = [_format_class_literals(dialect, target) for target in model.targets]
    if isinstance(model, Forest):
        return _build_ensemble_outputs(dialect, case_builder, model, class_literals, stage_alias)
    return _build_tree_outputs(dialect, case_builder, model, class_literals)


def _format_class_literals(dialect: Dialect, target: Target) -> list[str]:
    classes = target.classes or ()
    label_types = set(map(type, classes))
    if len(label_types) > 1 and label_types != {int, float}:
        # All results of a CASE expression must have one type.
        return [dialect.format_string(format_label(label)) for label in classes]
    return [
        dialect.format_boolean(label) if isinstance(label, bool) else format_sql_literal(dialect, label)
        for label in classes
    ]


def _fill_with_numbers(dialect: Dialect, template: CaseTemplate, node_values: Array) -> str:
    return template.fill_leaves(lambda leaf: dialect.format_number(node_values.item(leaf)))


def _build_tree_outputs(
    dialect: Dialect, case_builder: CaseExpressionBuilder, tree: Tree, class_literals: list[list[str]]
) -> OutputExpressions:
    template = case_builder.compile_tree(tree)
    values = tree.outputs.values

    def build_value_expressions() -> list[str]:
        return [_fill_with_numbers(dialect, template, node_values) for node_values in values.T]

    if not tree.is_classifier:
        return OutputExpressions({}, build_value_expressions())

    predictions = []
    for literals, class_codes in zip(
        class_literals, tree.outputs.predict_values(np.arange(tree.n_nodes), tree.targets).T
    ):
        node_literals = np.array(literals, object)[class_codes]
        predictions.append(template.fill_leaves(node_literals.item))
    return OutputExpressions({}, predictions, build_value_expressions)


def _build_ensemble_outputs(
    dialect: Dialect,
    case_builder: CaseExpressionBuilder,
    forest: Forest,
    class_literals: list[list[str]],
    stage_alias: str,
) -> OutputExpressions:
    aggregation = forest.aggregation
    terms_by_score = _build_score_terms(dialect, case_builder, forest)
    if aggregation.method == "median":
        return _build_weighted_median(dialect, terms_by_score[0], aggregation.weights, stage_alias)

    score_stage = _build_score_stage(dialect, aggregation, terms_by_score)
    scores = [f"{stage_alias}.{name}" for name in score_stage]
    if not forest.is_classifier:
        return OutputExpressions(score_stage, _apply_link(dialect, aggregation, scores))

    def build_probabilities() -> list[str]:
        probabilities = _apply_link(dialect, aggregation, scores)
        if not forest.has_decision_threshold:
            return probabilities
        return [expression for positive in probabilities for expression in (f"1 - {positive}", positive)]

    predictions = _build_class_predictions(dialect, forest, scores, class_literals)
    return OutputExpressions(score_stage, predictions, build_probabilities)


def _build_score_terms(dialect: Dialect, case_builder: CaseExpressionBuilder, forest: Forest) -> list[list[str]]:
    """Return, for each raw score of `forest`, the CASE expressions of the trees that contribute to it."""
    aggregation = forest.aggregation
    terms_by_score: list[list[str]] = [[] for _ in aggregation.base_score]
    for tree_index, tree in enumerate(forest.trees):
        template = case_builder.compile_tree(tree)
        weighted_values = compute_weighted_node_values(tree, aggregation, tree_index)
        for score_index, node_values in enumerate(weighted_values.T, start=aggregation.get_output_index(tree_index)):
            terms_by_score[score_index].append(_fill_with_numbers(dialect, template, node_values))
    return terms_by_score


def _build_score_stage(dialect: Dialect, aggregation: Aggregation, terms_by_score: list[list[str]]) -> dict[str, str]:
    score_stage = {}
    for score_index, (terms, base_score) in enumerate(zip(terms_by_score, aggregation.base_score)):
        score = join_expressions("\n  + ", terms) or dialect.format_number(0)
        if aggregation.divisor != 1:
            score = f"({score}) / {dialect.format_number(aggregation.divisor)}"
        if base_score:
            score = f"{score} + {dialect.format_number(base_score)}"
        score_stage[f"{INTERNAL_PREFIX}score{score_index}"] = score
    return score_stage


def _build_class_predictions(
    dialect: Dialect, forest: Forest, scores: list[str], class_literals: list[list[str]]
) -> list[str]:
    """Return one expression per target that selects a class from the raw `scores`."""
    aggregation = forest.aggregation
    if forest.has_decision_threshold:
        predictions = []
        for score, literals in zip(scores, class_literals):
            is_positive = format_comparison(score, aggregation.decision_threshold, dialect.format_number, is_above=True)
            predictions.append(f"CASE WHEN {is_positive} THEN {literals[1]} ELSE {literals[0]} END")
        return predictions

    if aggregation.min_probability is not None:
        literals = class_literals[0]
        positive_class = aggregation.positive_class
        probability = _apply_link(dialect, aggregation, scores)[positive_class]
        is_positive = f"{probability} >= {dialect.format_number(aggregation.min_probability)}"
        return [f"CASE WHEN {is_positive} THEN {literals[positive_class]} ELSE {literals[1 - positive_class]} END"]

    return [
        _format_argmax(dialect, scores[columns], literals)
        for columns, literals in zip(get_output_slices(forest.targets), class_literals)
    ]


def _format_maximum(dialect: Dialect, operands: Sequence[str]) -> str:
    while len(operands) > 1:
        group_starts = range(0, len(operands), _MAX_FUNCTION_ARGUMENTS)
        groups = [operands[start : start + _MAX_FUNCTION_ARGUMENTS] for start in group_starts]
        operands = [
            f"{dialect.greatest_function}({', '.join(group)})" if len(group) > 1 else group[0] for group in groups
        ]
    return operands[0]


def _format_argmax(dialect: Dialect, scores: Sequence[str], literals: Sequence[str]) -> str:
    """Select the entry of `literals` with the largest of `scores`. A tie selects the first."""
    clauses = " ".join(f"WHEN {score} THEN {literal}" for score, literal in zip(scores, literals))
    return f"CASE {_format_maximum(dialect, scores)} {clauses} END"


def _apply_link(dialect: Dialect, aggregation: Aggregation, scores: list[str]) -> list[str]:
    """Apply the link function of `aggregation` to the expressions `scores`."""

    def clip_below(operand: str, minimum: float) -> str:
        return f"{dialect.greatest_function}({operand}, {dialect.format_number(minimum)})"

    def format_exp(exponent: str) -> str:
        return f"exp({clip_below(exponent, _MIN_EXPONENT)})"

    def format_sigmoid(score: str) -> str:
        # This is min(score, -_MIN_EXPONENT), which prevents overflow.
        clipped_score = "-" + clip_below(f"-{score}", _MIN_EXPONENT)
        return f"1 / (1 + 1 / {format_exp(clipped_score)})"

    def format_softplus(score: str) -> str:
        return f"{clip_below(score, 0)} + ln(1 + {format_exp(f'-abs({score})')})"

    if aggregation.link_scale != 1:
        scores = [f"({dialect.format_number(aggregation.link_scale)} * {score})" for score in scores]
    if aggregation.link == "softmax":
        max_score = _format_maximum(dialect, scores)
        exponentials = [format_exp(f"{score} - {max_score}") for score in scores]
        denominator = join_expressions(" + ", exponentials)
        return [f"{exponential} / ({denominator})" for exponential in exponentials]

    elementwise_links: dict[str, Callable[[str], str]] = {
        "identity": lambda score: score,
        "sigmoid": format_sigmoid,
        "exp": format_exp,
        "softplus": format_softplus,
        "square": lambda score: f"{score} * abs({score})",
    }
    return list(map(elementwise_links[aggregation.link], scores))


def _build_weighted_median(
    dialect: Dialect, tree_expressions: list[str], weights: Sequence[float], stage_alias: str
) -> OutputExpressions:
    """Select the smallest of `tree_expressions` whose cumulative weight is at least half of the total."""
    if len(tree_expressions) > _MAX_MEDIAN_TREES:
        raise UnsupportedModelError(
            f"The SQL export supports a weighted median of at most {_MAX_MEDIAN_TREES} trees; the model has "
            f"{len(tree_expressions):,}. Export it as Python or JavaScript instead."
        )
    score_stage = {f"{INTERNAL_PREFIX}tree{index}": expression for index, expression in enumerate(tree_expressions)}
    tree_values = [f"{stage_alias}.{name}" for name in score_stage]
    weight_literals = list(map(dialect.format_number, weights))
    half_weight = dialect.format_number(sum(weights) / 2)
    lowest_number = dialect.format_number(-1e308)

    # The minimum of the candidates is computed as the negated maximum of their negations.
    negated_candidates = []
    for value in tree_values:
        weight_terms = (
            f"CASE WHEN {other_value} <= {value} THEN {weight} ELSE 0 END"
            for other_value, weight in zip(tree_values, weight_literals)
        )
        is_candidate = f"{join_expressions(' + ', weight_terms)} >= {half_weight}"
        negated_candidates.append(f"CASE WHEN {is_candidate} THEN -{value} ELSE {lowest_number} END")
    return OutputExpressions(score_stage, [f"-{_format_maximum(dialect, negated_candidates)}"])
