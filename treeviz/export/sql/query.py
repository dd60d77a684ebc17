"""Export a model as a prediction query, a prediction expression, or the predicate of one node."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from treeviz.exceptions import TreevizError, format_parameter
from treeviz.export.inputs import ExportInput, build_export_inputs
from treeviz.export.sql.cases import CaseExpressionBuilder
from treeviz.export.sql.dialects.base import INTERNAL_PREFIX, Dialect
from treeviz.export.sql.dialects.registry import DIALECTS
from treeviz.export.sql.expressions import join_expressions
from treeviz.export.sql.inputs import build_input_expression
from treeviz.export.sql.outputs import build_output_expressions
from treeviz.options.export import SqlOptions
from treeviz.schema.features import Target, get_target_names
from treeviz.tree.ensemble import Forest, TreeOrForest
from treeviz.tree.path_conditions import accumulate_path_conditions, build_exact_conditions
from treeviz.tree.tree import Tree

# The number of characters of a column name that its intermediate alias retains.
_MAX_ALIAS_SUFFIX_LENGTH = 30


def render(model: TreeOrForest, options: SqlOptions) -> str:
    """Return the query or expression for `model` that `options` selects."""
    dialect = DIALECTS[options.dialect]
    inputs = build_export_inputs(model, options.rename)
    table = dialect.format_table_name(options.table)
    if not options.expression and options.where is None:
        return _build_prediction_query(dialect, model, inputs, table, options)

    operands = {
        feature_index: build_input_expression(dialect, export_input, dialect.quote_identifier(export_input.column_name))
        for feature_index, export_input in inputs.items()
    }
    case_builder = CaseExpressionBuilder(dialect, inputs, operands, has_inline_operands=True)
    if options.where is None:
        return _build_prediction_expression(dialect, case_builder, model)
    predicate = _build_node_predicate(case_builder, model, options.where)
    return predicate if options.expression else f"SELECT *\nFROM {table}\nWHERE {predicate}\n"


render_forest = render


def build_input_stage(
    dialect: Dialect, inputs: Mapping[int, ExportInput]
) -> tuple[dict[str, str], CaseExpressionBuilder]:
    """Build the query stage that parses each feature once, from the table ``t``.

    Parameters
    ----------
    dialect : Dialect
        The SQL dialect.
    inputs : mapping of int to ExportInput
        The model's inputs, by feature index.

    Returns
    -------
    stage : dict of str to str
        The parsing expressions in the order of `inputs`, by aliases that need no quoting.
    case_builder : CaseExpressionBuilder
        A builder whose expressions refer to the stage as ``s``.
    """
    stage = {}
    operands = {}
    for feature_index, export_input in inputs.items():
        suffix = re.sub("[^a-z0-9]+", "_", export_input.column_name.lower())[:_MAX_ALIAS_SUFFIX_LENGTH]
        alias = f"{INTERNAL_PREFIX}{feature_index}_{suffix}".rstrip("_")
        column = f"t.{dialect.quote_identifier(export_input.column_name)}"
        stage[alias] = build_input_expression(dialect, export_input, column)
        operands[feature_index] = f"s.{alias}"
    return stage, CaseExpressionBuilder(dialect, inputs, operands, has_inline_operands=False)


def _build_prediction_query(
    dialect: Dialect, model: TreeOrForest, inputs: Mapping[int, ExportInput], table: str, options: SqlOptions
) -> str:
    input_stage, case_builder = build_input_stage(dialect, inputs)
    expressions = build_output_expressions(dialect, case_builder, model)
    score_stage = dict(expressions.score_stage)
    outputs = dict(zip(_get_output_names("prediction", model.targets), expressions.predictions))

    if options.probabilities:
        if not model.has_probabilities:
            raise TreevizError(
                f"{format_parameter('probabilities', True)} requires a model with class probabilities, and this "
                "model has none. Omit it."
            )
        prefixes = _get_output_names("probability", model.targets)
        names = [f"{prefix}_{name}" for prefix, target in zip(prefixes, model.targets) for name in target.names]
        outputs.update(zip(names, expressions.build_probabilities()))

    if options.leaf and isinstance(model, Forest):
        # An ensemble's outputs can refer only to the score stage, so the leaf ids are computed there.
        for tree_index, tree in enumerate(model.trees):
            alias = f"{INTERNAL_PREFIX}leaf{tree_index}"
            score_stage[alias] = _build_leaf_id_expression(case_builder, tree)
            outputs[f"leaf_{tree_index}"] = f"s.{alias}"
    elif options.leaf:
        outputs["leaf"] = _build_leaf_id_expression(case_builder, model.trees[0])

    stages = [stage for stage in (input_stage, score_stage) if stage]
    return dialect.build_query(table, stages, outputs) + "\n"


def _get_output_names(prefix: str, targets: Sequence[Target]) -> list[str]:
    if len(targets) == 1:
        return [prefix]
    return [f"{prefix}_{name}" for name in get_target_names(targets)]


def _build_leaf_id_expression(case_builder: CaseExpressionBuilder, tree: Tree) -> str:
    node_ids = tree.topology.ids
    return case_builder.compile_tree(tree).fill_leaves(lambda leaf: str(node_ids[leaf]))


def _build_prediction_expression(dialect: Dialect, case_builder: CaseExpressionBuilder, model: TreeOrForest) -> str:
    stage_alias = f"{INTERNAL_PREFIX}scores"
    score_stage, predictions, _ = build_output_expressions(dialect, case_builder, model, stage_alias=stage_alias)
    if len(predictions) > 1:
        raise TreevizError(
            f"{format_parameter('expression', True)} requires a model with one target; this model has "
            f"{len(predictions)}. Omit it to export a query with one column per target."
        )
    prediction = predictions[0]
    if not score_stage:
        return prediction
    if len(score_stage) == 1:
        # A single score that is referenced once can be inlined.
        ((name, score),) = score_stage.items()
        reference = f"{stage_alias}.{name}"
        if prediction.count(reference) == 1:
            return prediction.replace(reference, f"({score})")
    return dialect.bind_expressions(score_stage, stage_alias, prediction)


def _build_node_predicate(case_builder: CaseExpressionBuilder, model: TreeOrForest, node_id: int) -> str:
    if not isinstance(model, Tree):
        raise TreevizError(
            f"{format_parameter('where', node_id)} requires a single tree; the model is an ensemble of "
            f"{len(model):,}. Select one with {format_parameter('tree')}."
        )
    node = model.find_node(node_id)
    # The root has no incoming condition.
    path = model.topology.include_ancestors(np.array([node]))[1:]
    predicates = [
        case_builder.format_condition(feature_index, condition)
        for _, conditions in accumulate_path_conditions(model, path, build_exact_conditions(model, path), [node])
        for feature_index, condition in conditions.items()
    ]
    return join_expressions("\n  AND ", predicates) or "1 = 1"
