"""The adapter for Spark MLlib's tree models, alone or in a PipelineModel, in memory or saved to a directory."""

from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from treeviz.adapters.binary_nodes import (
    BinaryNodes,
    CategoricalSplit,
    assign_leaf_first_ids,
    convert_binary_nodes,
    make_feature,
    make_tree_builder,
)
from treeviz.adapters.detection import get_package_class_names
from treeviz.adapters.errors import IN_MEMORY_SOURCE, make_unsupported_model_error
from treeviz.adapters.spark_readers import SparkStage, extract_stages, read_saved_stages
from treeviz.adapters.spark_stages import trace_source_features
from treeviz.exceptions import TreevizError
from treeviz.schema.features import Feature, Target
from treeviz.tabular.table import Table
from treeviz.tree.aggregation import Aggregation
from treeviz.tree.ensemble import Forest, TreeOrForest
from treeviz.tree.outputs import CLASS_FRACTION, CONTRIBUTION, MEAN
from treeviz.tree.statistics import TrainingStatistics
from treeviz.tree.tree import Tree


def is_supported_model(model: object) -> bool:
    """Return whether `model` is a Spark ML transformer or estimator."""
    return bool(get_package_class_names(model, "pyspark") & {"Transformer", "Estimator"})


def convert_estimator(model: Any, table: Table | None = None) -> TreeOrForest:
    """Convert the tree model, PipelineModel or tuning result `model`. `table` is not used."""
    if "Estimator" in get_package_class_names(model, "pyspark"):
        raise TreevizError(f"This {type(model).__name__} is not fitted. Pass the model that its fit() method returns.")
    return _convert_stages(extract_stages(model))


def read_spark_model(directory: Path) -> TreeOrForest:
    """Convert the model saved in `directory`, without starting Spark."""
    return _convert_stages(read_saved_stages(directory))


def _convert_stages(stages: list[SparkStage]) -> TreeOrForest:
    model_indices = [index for index, stage in enumerate(stages) if stage.is_tree_model]
    if len(model_indices) != 1:
        raise TreevizError(
            f"This Spark model contains {len(model_indices)} tree models. Pass a tree model, or a pipeline that "
            "contains exactly one."
        )
    model_stage = stages[model_indices[0]]
    model = _convert_tree_model(model_stage)
    if preceding_stages := stages[: model_indices[0]]:
        model = trace_source_features(preceding_stages, model, model_stage.params)
    return model.with_metadata(settings={"model": model_stage.class_name})


def _convert_tree_model(stage: SparkStage) -> TreeOrForest:
    if stage.params.get("thresholds"):
        raise make_unsupported_model_error("per-class thresholds", "Clear the thresholds parameter")
    records_by_tree = [sorted(records, key=itemgetter("id")) for records in stage.fitted_data["trees"]]
    features = _extract_features(records_by_tree, stage.params["numFeatures"])
    is_boosted = stage.class_name.startswith("GBT")
    is_classifier = "Classification" in stage.class_name
    n_classes = 2 if is_boosted else len(records_by_tree[0][0]["impurityStats"])
    target = Target(classes=tuple(range(n_classes)) if is_classifier else None)

    def convert_tree(index: int) -> Tree:
        tree_weight = stage.fitted_data["weights"][index]
        tree_targets = None if is_boosted else (target,)
        return _convert_tree(records_by_tree[index], features, tree_targets, tree_weight, stage.params["impurity"])

    if stage.class_name.startswith("DecisionTree"):
        return convert_tree(0)
    if not is_boosted:
        aggregation = Aggregation("mean", (0.0,) * target.n_values, divisor=len(records_by_tree))
    elif is_classifier:
        aggregation = Aggregation("sum", (0.0,), link="sigmoid", link_scale=2.0)
    else:
        aggregation = Aggregation("sum", (0.0,))
    return Forest(
        features=features,
        targets=(target,),
        aggregation=aggregation,
        n_trees=len(records_by_tree),
        build_trees=make_tree_builder(convert_tree, IN_MEMORY_SOURCE),
    )


def _extract_features(records_by_tree: list[list[Any]], n_features: int) -> tuple[Feature, ...]:
    """Create unnamed features. Only the splits record which of them are categorical."""
    splits = (record["split"] for records in records_by_tree for record in records)
    codes_by_feature = {
        split["featureIndex"]: range(split["numCategories"]) for split in splits if split["numCategories"] > 0
    }
    return tuple(make_feature(index, None, codes_by_feature.get(index)) for index in range(n_features))


def _convert_tree(
    records: list[Any],
    features: tuple[Feature, ...],
    targets: tuple[Target, ...] | None,
    tree_weight: float,
    impurity_name: str,
) -> Tree:
    """Convert the node `records` of one tree. `targets` is None for a boosted tree."""
    nodes = _extract_nodes(records)
    n_node_samples = np.array([record["rawCount"] for record in records])
    # For classification, the weight of each class. For regression, the first column is the total weight.
    impurity_stats = np.array([record["impurityStats"] for record in records])
    node_weight = impurity_stats[:, 0]
    if targets is None:
        nodes = nodes._replace(values=nodes.values * tree_weight)
        statistic, impurity_name = CONTRIBUTION, "gradient MSE"
    elif targets[0].classes:
        node_weight = impurity_stats.sum(axis=1)
        nodes = nodes._replace(values=impurity_stats / np.maximum(node_weight, 1e-300)[:, None])
        statistic = CLASS_FRACTION
    else:
        statistic, impurity_name = MEAN, "MSE"
    is_unweighted = np.allclose(node_weight, n_node_samples, rtol=1e-9, atol=0)
    return convert_binary_nodes(
        nodes,
        features,
        targets,
        training=TrainingStatistics(
            n_node_samples=n_node_samples,
            weighted_n_node_samples=None if is_unweighted else node_weight,
            # Adding 0.0 converts -0.0 to 0.0.
            impurity=np.array([record["impurity"] for record in records]).clip(0) + 0.0,
            impurity_name=impurity_name,
        ),
        missing_policy_text="take the second branch",
        missing_policy_exceptions=tuple({nodes.feature.item(node) for node in nodes.categorical_splits}),
        statistic=statistic,
    )


def _extract_nodes(records: list[Any]) -> BinaryNodes:
    left = np.array([record["leftChild"] for record in records])
    split_features = np.zeros(len(records), np.intp)
    threshold = np.full(len(records), np.inf)
    missing_goes_right = np.ones(len(records), bool)
    categorical_splits = {}
    for node in np.flatnonzero(left >= 0).tolist():
        split = records[node]["split"]
        split_features[node] = split["featureIndex"]
        if split["numCategories"] < 0:
            threshold[node] = split["leftCategoriesOrThreshold"][0]
        else:
            left_codes = list(map(int, split["leftCategoriesOrThreshold"]))
            # Spark tests membership in the smaller set of categories, so any other value goes with the larger set.
            missing_goes_right[node] = len(left_codes) <= split["numCategories"] // 2
            categorical_splits[node] = CategoricalSplit(
                left_codes, go_right=False, unseen_go_right=missing_goes_right.item(node)
            )
    return BinaryNodes(
        left=left,
        right=np.array([record["rightChild"] for record in records]),
        feature=split_features,
        threshold=threshold,
        missing_goes_right=missing_goes_right,
        values=np.array([record["prediction"] for record in records]),
        categorical_splits=categorical_splits,
        ids=assign_leaf_first_ids(left < 0),
    )
