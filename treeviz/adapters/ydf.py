"""The adapter for YDF's CART, random forest and gradient boosted trees models."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from treeviz.adapters.binary_nodes import (
    BinaryNodes,
    CategoricalSplit,
    assign_leaf_first_ids,
    convert_binary_nodes,
    flatten_nodes,
    make_feature,
    make_tree_builder,
)
from treeviz.adapters.detection import get_package_class_names
from treeviz.adapters.errors import IN_MEMORY_SOURCE, make_unsupported_model_error
from treeviz.adapters.precision import convert_strict_float32_threshold
from treeviz.schema.features import Feature, Label, Target
from treeviz.tabular.table import Table
from treeviz.tree.aggregation import Aggregation
from treeviz.tree.ensemble import Forest, TreeOrForest
from treeviz.tree.outputs import CLASS_FRACTION, MEAN
from treeviz.tree.statistics import TrainingStatistics
from treeviz.tree.tree import Tree

# YDF resolves a tie between two classes in favor of the second. These offsets to their scores do the same.
_TIE_MARGIN = 1e-12
_TIE_OFFSETS = (-_TIE_MARGIN, _TIE_MARGIN)
_UNSUPPORTED_CONDITIONS = {
    "NumericalSparseObliqueCondition": "oblique splits",
    "CategoricalSetContainsCondition": "splits on categorical sets",
}
_LINK_BY_ACTIVATION = {
    "IDENTITY": "identity",
    "SIGMOID": "sigmoid",
    "SOFTMAX": "softmax",
    "EXPONENTIAL": "exp",
    "EXP": "exp",
}


def is_supported_model(model: object) -> bool:
    """Return whether `model` is a YDF model."""
    return "GenericModel" in get_package_class_names(model, "ydf")


def convert_estimator(model: Any, table: Table | None = None) -> TreeOrForest:
    """Convert `model`, to a `Tree` if it is a CART model. `table` is not used."""
    task = model.task().name
    if task not in ("CLASSIFICATION", "REGRESSION", "RANKING"):
        raise make_unsupported_model_error(f"the task {task}")
    column_specs = model.data_spec().columns
    input_features = model.input_features()
    feature_index_by_column = {feature.column_idx: index for index, feature in enumerate(input_features)}
    features = tuple(
        _convert_feature(index, feature.semantic.name, column_specs[feature.column_idx])
        for index, feature in enumerate(input_features)
    )
    classes = _get_classes(model, column_specs[model.label_col_idx()]) if task == "CLASSIFICATION" else None
    target = Target(model.label(), classes)
    n_trees = model.num_trees()
    is_boosted = hasattr(model, "initial_predictions")
    aggregation = _get_boosting_aggregation(model, target) if is_boosted else _get_forest_aggregation(model, target)

    def convert_tree(index: int) -> Tree:
        nodes, ydf_nodes = _extract_nodes(model.get_tree(index).root, feature_index_by_column, column_specs)
        training = _extract_statistics(model, index, ydf_nodes, is_boosted)
        convert_nodes = partial(convert_binary_nodes, training=training, precision="float32", missing_policy_text="")
        if is_boosted:
            return convert_nodes(nodes, features)
        if n_trees == 1 and target.n_values == 2:
            nodes.values[nodes.values[:, 0] == nodes.values[:, 1]] += _TIE_OFFSETS
        return convert_nodes(nodes, features, (target,), statistic=CLASS_FRACTION if classes else MEAN)

    if n_trees == 1 and aggregation.method == "mean":
        return convert_tree(0)
    forest = Forest(
        features=features,
        targets=(target,),
        aggregation=aggregation,
        n_trees=n_trees,
        build_trees=make_tree_builder(convert_tree, IN_MEMORY_SOURCE),
    )
    # An unsupported condition in the first tree is reported now instead of on first use.
    forest.get_unannotated_trees([0])
    return forest


def _get_forest_aggregation(model: Any, target: Target) -> Aggregation:
    method = "vote" if target.classes and model.winner_takes_all() else "mean"
    base_score = _TIE_OFFSETS if target.n_values == 2 else (0.0,) * target.n_values
    return Aggregation(method, base_score, divisor=model.num_trees())


def _get_boosting_aggregation(model: Any, target: Target) -> Aggregation:
    # predict_class compares the output with 0.5 even if it is a logit.
    decision_threshold = 0.5 if target.classes and model.output_logits() else 0.0
    return Aggregation(
        "sum",
        tuple(model.initial_predictions().tolist()),
        n_consecutive_trees=1,
        link=_get_link(model),
        decision_threshold=decision_threshold - _TIE_MARGIN,
    )


def _get_link(model: Any) -> str:
    """Return the link function that `predict` applies to a boosted model's score."""
    from yggdrasil_decision_forests.model.gradient_boosted_trees import gradient_boosted_trees_pb2

    if model._model.loss() != gradient_boosted_trees_pb2.Loss.POISSON:
        return _LINK_BY_ACTIVATION[model.activation().name]
    # activation() reports the identity for this loss, and only the saved header records apply_link_function.
    with TemporaryDirectory() as directory:
        model.save(directory)
        header = next(Path(directory).glob("*gradient_boosted_trees_header.pb")).read_bytes()
    return "identity" if gradient_boosted_trees_pb2.Header.FromString(header).output_logits else "exp"


def _convert_feature(index: int, semantic: str, column_spec: Any) -> Feature:
    """Convert a column. A category's code is its YDF index minus 1, because index 0 is for rare and unseen values."""
    labels: Sequence[Label] | None = None
    has_unseen = False
    if semantic == "BOOLEAN":
        labels = [False, True]
    elif semantic == "CATEGORICAL":
        vocabulary = column_spec.categorical.items
        if vocabulary:
            labels = sorted(vocabulary, key=lambda label: vocabulary[label].index)[1:]
        else:
            labels = range(1, column_spec.categorical.number_of_unique_values)
        has_unseen = any(entry.count and entry.index == 0 for entry in vocabulary.values())
    feature = make_feature(index, column_spec.name, labels)
    return replace(feature, has_missing=column_spec.count_nas > 0, has_unseen=has_unseen)


def _get_classes(model: Any, label_spec: Any) -> tuple[Label, ...]:
    """Return the classes in the label column's type. YDF reports every class as a string."""
    dtype_name = label_spec.DESCRIPTOR.fields_by_name["dtype"].enum_type.values_by_number[label_spec.dtype].name
    class_names = model.label_classes()
    if "INT" in dtype_name:
        return tuple(map(int, class_names))
    if "BOOL" in dtype_name:
        return tuple(name == "true" for name in class_names)
    return tuple(class_names)


def _extract_statistics(model: Any, tree_index: int, ydf_nodes: Sequence[Any], is_boosted: bool) -> TrainingStatistics:
    n_examples = np.array([node.value.num_examples if node.value else np.nan for node in ydf_nodes])
    if is_boosted and not n_examples[0]:
        # With use_hessian_gain, only the node protos hold the sample counts.
        n_examples = np.array([node.regressor.sum_weights for node in model._model.GetTree(tree_index)])
    gain = np.array([node.condition.score if hasattr(node, "condition") else 0.0 for node in ydf_nodes])
    training = TrainingStatistics(gain=gain, gain_name="split score")
    if model._model.weighted_training():
        return replace(training, cover=n_examples, cover_name="weight")
    if not is_boosted and model.num_trees() != 1:
        # A random forest counts bootstrap draws, so a sample can count several times.
        return replace(training, cover=n_examples, cover_name="examples")
    return replace(training, n_node_samples=n_examples.astype(np.intp))


def _extract_nodes(
    root: Any, feature_index_by_column: Mapping[int, int], column_specs: Any
) -> tuple[BinaryNodes, list[Any]]:
    """Return the node arrays and YDF's node objects, in preorder. The left child is that of a false condition."""
    ydf_nodes, left, right = flatten_nodes(
        root, lambda node: (node.neg_child, node.pos_child) if hasattr(node, "condition") else ()
    )
    split_features = np.zeros(len(ydf_nodes), np.intp)
    threshold = np.full(len(ydf_nodes), np.inf)
    missing_goes_right = np.zeros(len(ydf_nodes), bool)
    categorical_splits = {}
    for node in np.flatnonzero(right >= 0).tolist():
        condition = ydf_nodes[node].condition
        condition_type = type(condition).__name__
        if condition_type == "NumericalHigherThanCondition":
            threshold[node] = condition.threshold
        elif condition_type == "DiscretizedNumericalHigherThanCondition":
            boundaries = column_specs[condition.attribute].discretized_numerical.boundaries
            threshold[node] = boundaries[condition.threshold_idx - 1]
        elif condition_type == "CategoricalIsInCondition":
            codes = [index - 1 for index in condition.mask]
            categorical_splits[node] = CategoricalSplit(codes, go_right=True, unseen_go_right=0 in condition.mask)
        elif condition_type == "IsTrueCondition":
            categorical_splits[node] = CategoricalSplit([1], go_right=True, unseen_go_right=False)
        elif condition_type == "IsMissingInCondition":
            if not column_specs[condition.attribute].HasField("numerical"):
                categorical_splits[node] = CategoricalSplit([], go_right=True, unseen_go_right=False)
        else:
            description = _UNSUPPORTED_CONDITIONS.get(condition_type, f"splits of type {condition_type}")
            raise make_unsupported_model_error(description)
        split_features[node] = feature_index_by_column[condition.attribute]
        missing_goes_right[node] = condition.missing or condition_type == "IsMissingInCondition"
    values = [getattr(node.value, "probability", None) or node.value.value for node in ydf_nodes]
    nodes = BinaryNodes(
        left=left,
        right=right,
        feature=split_features,
        threshold=np.where(np.isinf(threshold), np.inf, convert_strict_float32_threshold(threshold)),
        missing_goes_right=missing_goes_right,
        values=np.array(values, np.float64),
        categorical_splits=categorical_splits,
        ids=assign_leaf_first_ids(left < 0),
    )
    return nodes, ydf_nodes
