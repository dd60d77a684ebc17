"""The adapter for scikit-learn's ensembles of DecisionTree* and ExtraTree* estimators."""

import math
import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from treeviz._utils.arrays import FloatArray
from treeviz._utils.language import (
    mark_message,
)
from treeviz.adapters import sklearn_tree
from treeviz.adapters.binary_nodes import convert_binary_nodes, make_tree_builder
from treeviz.adapters.detection import get_package_class_names
from treeviz.adapters.errors import IN_MEMORY_SOURCE, make_not_fitted_error, make_unsupported_model_error
from treeviz.adapters.precision import invert_monotonic_function
from treeviz.adapters.sklearn_tree import (
    convert_single_tree,
    extract_features,
    extract_node_statistics,
    extract_nodes,
    extract_targets,
)
from treeviz.schema.features import Feature, Target
from treeviz.tabular.table import Table
from treeviz.tree.aggregation import Aggregation
from treeviz.tree.ensemble import Forest
from treeviz.tree.metadata import Metadata
from treeviz.tree.outputs import PATH_LENGTH
from treeviz.tree.statistics import TrainingStatistics
from treeviz.tree.tree import Tree

_BASE_CLASS_NAMES = {"BaseForest", "BaseBagging", "BaseWeightBoosting", "BaseGradientBoosting"}
_BOOTSTRAP_FOOTNOTE = mark_message(
    "It was fitted on rows drawn with replacement: rows count each one once, and weighted figures count each draw."
)


def is_supported_model(model: object) -> bool:
    """Return whether `model` is a scikit-learn forest, or a bagging, AdaBoost or gradient boosting estimator."""
    return bool(get_package_class_names(model, "sklearn") & _BASE_CLASS_NAMES)


def convert_estimator(model: Any, table: Table | None = None) -> Forest:
    """Convert the ensemble `model`. `table` is not used."""
    class_names = get_package_class_names(model, "sklearn")
    if not hasattr(model, "estimators_"):
        raise make_not_fitted_error(model)
    members = model.estimators_.ravel() if "BaseGradientBoosting" in class_names else model.estimators_
    _validate_members(members[0], class_names)
    features = extract_features(model)
    targets = extract_targets(model)
    footnotes: tuple[str, ...] = ()
    convert_tree: Callable[[int], Tree]
    if "IsolationForest" in class_names:
        targets = (Target("anomaly", (-1, 1), class_names=("outlier", "inlier")),)
        aggregation = _get_isolation_aggregation(model)
        convert_tree = partial(_convert_isolation_tree, model, features)
    elif "BaseGradientBoosting" in class_names:
        aggregation = _get_boosting_aggregation(model)
        convert_tree = partial(_convert_boosted_tree, model, features)
    else:
        aggregation = _get_voting_aggregation(model, targets)
        convert_tree = partial(_convert_voting_tree, model, features, targets)
        if getattr(model, "bootstrap", False):
            footnotes = (_BOOTSTRAP_FOOTNOTE,)
    return Forest(
        features=features,
        targets=targets,
        aggregation=aggregation,
        n_trees=len(members),
        build_trees=make_tree_builder(convert_tree, IN_MEMORY_SOURCE),
        metadata=Metadata(footnotes=footnotes),
    )


def _validate_members(first_member: Any, ensemble_class_names: set[str]) -> None:
    if "RandomTreesEmbedding" in ensemble_class_names:
        raise make_unsupported_model_error(
            "an embedding instead of predictions", "Pass the estimator that is fitted on the embedding"
        )
    if not sklearn_tree.is_supported_model(first_member):
        raise make_unsupported_model_error(f"{type(first_member).__name__} members instead of trees")
    if "BaseForest" not in ensemble_class_names and getattr(first_member, "is_categorical_", None) is not None:
        raise make_unsupported_model_error(
            "members that each have their own category encoder", "Encode the categories in a pipeline"
        )


def _get_voting_aggregation(model: Any, targets: tuple[Target, ...]) -> Aggregation:
    """Return the aggregation of a forest, or of a bagging or AdaBoost estimator."""
    n_trees = len(model.estimators_)
    n_scores = sum(target.n_values for target in targets)
    base_score = (0.0,) * n_scores
    if not hasattr(model, "estimator_weights_"):
        return Aggregation("mean", base_score, divisor=n_trees)
    weights = tuple(model.estimator_weights_[:n_trees].tolist())
    if targets[0].classes is None:
        return Aggregation("median", base_score, weights=weights)
    # AdaBoost gives each other class -1 / (K - 1) of a vote, and divides by K - 1 again before the softmax.
    link_scale = n_scores / max(n_scores - 1, 1) ** 2
    return Aggregation(
        "vote", base_score, divisor=math.fsum(weights), weights=weights, link="softmax", link_scale=link_scale
    )


def _convert_voting_tree(model: Any, features: tuple[Feature, ...], targets: tuple[Target, ...], index: int) -> Tree:
    member = model.estimators_[index]
    if not hasattr(model, "estimators_features_"):
        return convert_single_tree(member, features, targets)
    feature_indices = model.estimators_features_[index]
    if targets[0].classes is None:
        return convert_single_tree(member, features, targets, feature_indices)
    # The `classes_` of a bagged tree are the indices of the ensemble's classes that occur in its sample.
    tree = convert_single_tree(member, features, extract_targets(member), feature_indices)
    values = np.zeros((tree.n_nodes, targets[0].n_values))
    values[:, member.classes_.astype(np.intp)] = tree.outputs.values
    return replace(tree, targets=targets, outputs=replace(tree.outputs, values=values))


def _get_boosting_aggregation(model: Any) -> Aggregation:
    if not _is_constant_estimator(model.init_):
        raise make_unsupported_model_error(
            f"a non-constant initial estimator (init={type(model.init_).__name__})", "Fit with the default init"
        )
    with warnings.catch_warnings(action="ignore"):
        base_score = tuple(model._raw_predict_init(np.zeros((1, model.n_features_in_), np.float32))[0].tolist())
    link = "identity"
    if hasattr(model, "classes_"):
        link = "sigmoid" if len(base_score) == 1 else "softmax"
    return Aggregation(
        "sum",
        base_score,
        n_consecutive_trees=1,
        link=link,
        link_scale=2.0 if model.loss == "exponential" else 1.0,
        # A score of exactly 0 selects the second class.
        decision_threshold=math.nextafter(0, -1),
    )


def _is_constant_estimator(estimator: Any) -> bool:
    if estimator == "zero":
        return True
    return type(estimator).__name__.startswith("Dummy") and estimator.strategy not in ("stratified", "uniform")


def _convert_boosted_tree(model: Any, features: tuple[Feature, ...], index: int) -> Tree:
    member = model.estimators_.flat[index]
    nodes = extract_nodes(member, features)
    training = replace(extract_node_statistics(member), impurity_name="gradient MSE")
    return convert_binary_nodes(
        nodes._replace(values=nodes.values * model.learning_rate), features, training=training, precision="float32"
    )


def _get_isolation_aggregation(model: Any) -> Aggregation:
    from sklearn.ensemble._iforest import _average_path_length

    n_trees = len(model.estimators_)
    normalizer = n_trees * _average_path_length([model._max_samples]).item() or 1

    def compute_decision_function(total_path_length: FloatArray) -> FloatArray:
        decision: FloatArray = -(2 ** -(total_path_length / normalizer)) - model.offset_
        return decision

    # `offset_` is often the score of a training sample, so the boundary between the classes must be exact.
    max_outlier_total = invert_monotonic_function(compute_decision_function, np.array([math.nextafter(0, -1)])).item()
    min_inlier_total = math.nextafter(min(max_outlier_total, 1e300), math.inf)
    decision_threshold = math.nextafter(min_inlier_total / n_trees, -math.inf)
    return Aggregation("mean", (0.0,), divisor=n_trees, decision_threshold=decision_threshold)


def _convert_isolation_tree(model: Any, features: tuple[Feature, ...], index: int) -> Tree:
    member = model.estimators_[index]
    feature_indices = model.estimators_features_[index]
    # An isolation forest does not permute the features if it uses them all.
    nodes = extract_nodes(member, features, feature_indices if len(feature_indices) < len(features) else None)
    path_lengths = model._decision_path_lengths[index] + model._average_path_length_per_tree[index] - 1.0
    tree = convert_binary_nodes(
        nodes._replace(values=path_lengths),
        features,
        training=TrainingStatistics(n_node_samples=member.tree_.n_node_samples),
        precision="float32",
        statistic=PATH_LENGTH,
    )
    return tree.replace_unchecked(targets=(Target("path length"),))
