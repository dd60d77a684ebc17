"""The adapter for scikit-learn's HistGradientBoosting estimators."""

from typing import Any

import numpy as np

from treeviz._utils.arrays import IntArray
from treeviz.adapters.binary_nodes import (
    BinaryNodes,
    CategoricalSplit,
    convert_binary_nodes,
    make_tree_builder,
    unpack_bitset,
)
from treeviz.adapters.detection import get_package_class_names
from treeviz.adapters.errors import IN_MEMORY_SOURCE, make_not_fitted_error, make_unsupported_model_error
from treeviz.adapters.sklearn_tree import extract_category_labels, extract_features, extract_targets
from treeviz.schema.features import Feature, Label
from treeviz.tabular.table import Table
from treeviz.tree.aggregation import Aggregation
from treeviz.tree.ensemble import Forest
from treeviz.tree.statistics import TrainingStatistics
from treeviz.tree.tree import Tree

_LINK_BY_CLASS_NAME = {
    "IdentityLink": "identity",
    "LogLink": "exp",
    "LogitLink": "sigmoid",
    "MultinomialLogit": "softmax",
}


def is_supported_model(model: object) -> bool:
    """Return whether `model` is a HistGradientBoosting estimator."""
    return "BaseHistGradientBoosting" in get_package_class_names(model, "sklearn")


def convert_estimator(model: Any, table: Table | None = None) -> Forest:
    """Convert the ensemble `model`. `table` is not used."""
    if not hasattr(model, "_predictors"):
        raise make_not_fitted_error(model)
    link_class_name = type(model._loss.link).__name__
    if link_class_name not in _LINK_BY_CLASS_NAME:
        raise make_unsupported_model_error(f"the link function {link_class_name}")
    categories: list[tuple[Label, ...] | None] = [None] * model.n_features_in_
    feature_order = np.arange(model.n_features_in_)
    if model.is_categorical_ is not None:
        # The preprocessor moves the categorical features to the front, and the trees index its output.
        feature_order = np.argsort(~model.is_categorical_, kind="stable")
        for index, labels in zip(feature_order, model._preprocessor.named_transformers_["encoder"].categories_):
            categories[index] = extract_category_labels(labels)
    features = extract_features(model, categories)
    predictors = [predictor for round_predictors in model._predictors for predictor in round_predictors]
    base_score = tuple(model._baseline_prediction.ravel().tolist())
    return Forest(
        features=features,
        targets=extract_targets(model),
        aggregation=Aggregation("sum", base_score, n_consecutive_trees=1, link=_LINK_BY_CLASS_NAME[link_class_name]),
        n_trees=len(predictors),
        build_trees=make_tree_builder(
            lambda index: _convert_tree(predictors[index], features, feature_order), IN_MEMORY_SOURCE
        ),
    )


def _convert_tree(predictor: Any, features: tuple[Feature, ...], feature_order: IntArray) -> Tree:
    records = predictor.nodes
    is_leaf = records["is_leaf"] != 0
    missing_goes_right = records["missing_go_to_left"] == 0
    categorical_splits = {}
    for node in np.flatnonzero((records["is_categorical"] != 0) & ~is_leaf).tolist():
        codes = unpack_bitset(predictor.raw_left_cat_bitsets[records["bitset_idx"][node]])
        categorical_splits[node] = CategoricalSplit(
            codes, go_right=False, unseen_go_right=missing_goes_right.item(node)
        )
    nodes = BinaryNodes(
        left=np.where(is_leaf, -1, records["left"].astype(np.intp)),
        right=np.where(is_leaf, -1, records["right"].astype(np.intp)),
        feature=feature_order[records["feature_idx"]],
        threshold=records["num_threshold"],
        missing_goes_right=missing_goes_right,
        values=records["value"],
        categorical_splits=categorical_splits,
    )
    training = TrainingStatistics(
        n_node_samples=records["count"].astype(np.intp), gain=np.where(is_leaf, 0, records["gain"])
    )
    return convert_binary_nodes(nodes, features, training=training)
