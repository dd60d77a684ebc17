"""The adapter for scikit-learn's DecisionTree* and ExtraTree* estimators."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from treeviz._utils.arrays import IntArray
from treeviz.adapters.binary_nodes import BinaryNodes, CategoricalSplit, convert_binary_nodes, make_feature
from treeviz.adapters.detection import get_package_class_names
from treeviz.adapters.errors import make_not_fitted_error
from treeviz.adapters.precision import convert_float32_threshold
from treeviz.exceptions import UnsupportedModelError
from treeviz.schema.features import Feature, Label, Target, to_label
from treeviz.tabular.parsing.cells import is_blank
from treeviz.tabular.table import Table
from treeviz.tree.outputs import CLASS_FRACTION, CONSTRAINED, MEAN, MEDIAN
from treeviz.tree.statistics import TrainingStatistics
from treeviz.tree.tree import Tree

_IMPURITY_NAME_BY_CRITERION = {
    "gini": "gini",
    "entropy": "entropy",
    "log_loss": "entropy",
    "squared_error": "MSE",
    "friedman_mse": "MSE",
    "absolute_error": "MAE",
    "poisson": "Poisson",
}
# The values of `tree_.split_kind` for categorical splits.
_BITSET_SPLIT, _HASH_SPLIT = 1, 2
_MAX_USER_SEED = 10_000


def is_supported_model(model: object) -> bool:
    """Return whether `model` is a single scikit-learn tree."""
    return "BaseDecisionTree" in get_package_class_names(model, "sklearn")


def convert_estimator(model: Any, table: Table | None = None) -> Tree:
    """Convert the tree `model`. `table` is not used."""
    if not hasattr(model, "tree_"):
        raise make_not_fitted_error(model)
    targets = extract_targets(model)
    # A forest seeds each member with a random 31-bit integer, and fits it to class indices.
    if isinstance(model.random_state, int) and model.random_state > _MAX_USER_SEED:
        targets = tuple(name_class_indices(target) for target in targets)
    return convert_single_tree(model, extract_features(model), targets)


def has_index_classes(target: Target) -> bool:
    """Return whether the classes of `target` are 0.0, 1.0 and so on, as in a member of a forest."""
    classes = target.classes or ()
    return set(map(type, classes)) == {float} and classes == tuple(range(len(classes)))


def name_class_indices(target: Target) -> Target:
    """Name the class indices of `target`, so that they cannot be mistaken for labels such as 1 and 2."""
    if not has_index_classes(target):
        return target
    return replace(target, class_names=tuple(f"class index {index}" for index in range(target.n_values)))


def convert_single_tree(
    model: Any, features: tuple[Feature, ...], targets: tuple[Target, ...], feature_indices: IntArray | None = None
) -> Tree:
    """Convert a tree whose node values predict `targets`. The other parameters are as in `extract_nodes`."""
    padded_values = model.tree_.value
    values = np.hstack([padded_values[:, index, : target.n_values] for index, target in enumerate(targets)])
    return convert_binary_nodes(
        extract_nodes(model, features, feature_indices)._replace(values=values),
        features,
        targets,
        statistic=_get_statistic(model),
        precision="float32",
        training=extract_node_statistics(model),
    )


def extract_nodes(model: Any, features: Sequence[Feature], feature_indices: IntArray | None = None) -> BinaryNodes:
    """Read the node arrays of a tree.

    Parameters
    ----------
    model : BaseDecisionTree
        The fitted tree.
    features : sequence of Feature
        The features of the tree, or of its ensemble.
    feature_indices : ndarray of int, optional
        For a member of an ensemble that was fitted on a subset, its indices into `features`.
    """
    sklearn_tree = model.tree_
    split_features = sklearn_tree.feature
    if feature_indices is not None:
        split_features = np.asarray(feature_indices)[split_features.clip(0)]
    missing_goes_right = sklearn_tree.missing_go_to_left == 0
    categorical_splits = {}
    if hasattr(sklearn_tree, "split_kind"):
        for node in np.flatnonzero((sklearn_tree.split_kind > 0) & (sklearn_tree.children_left >= 0)).tolist():
            codes = _find_left_codes(sklearn_tree, node, len(features[split_features[node]].categories or ()))
            categorical_splits[node] = CategoricalSplit(
                codes, go_right=False, unseen_go_right=missing_goes_right.item(node)
            )
    return BinaryNodes(
        left=sklearn_tree.children_left,
        right=sklearn_tree.children_right,
        feature=split_features,
        threshold=convert_float32_threshold(sklearn_tree.threshold),
        missing_goes_right=missing_goes_right,
        values=sklearn_tree.value,
        categorical_splits=categorical_splits,
    )


def extract_node_statistics(model: Any) -> TrainingStatistics:
    """Read the sample counts, weights and impurities of the tree `model`."""
    counts = model.tree_.n_node_samples
    weights = model.tree_.weighted_n_node_samples
    return TrainingStatistics(
        n_node_samples=counts,
        weighted_n_node_samples=None if np.allclose(weights, counts, rtol=1e-9, atol=0) else weights,
        # Rounding can leave a pure node's impurity slightly below zero. Adding 0.0 converts -0.0 to 0.0.
        impurity=np.maximum(model.tree_.impurity, 0.0) + 0.0,
        impurity_name=_IMPURITY_NAME_BY_CRITERION.get(str(model.criterion), "impurity"),
    )


def extract_features(model: Any, categories: Sequence[Sequence[Label] | None] | None = None) -> tuple[Feature, ...]:
    """Read the features of `model`. `categories`, with None for a numeric feature, replaces its encoder's."""
    names = getattr(model, "feature_names_in_", [None] * model.n_features_in_)
    return tuple(map(make_feature, range(len(names)), list(names), categories or _extract_categories(model)))


def extract_targets(model: Any) -> tuple[Target, ...]:
    """Read the targets of the classifier or regressor `model`."""
    n_outputs = int(getattr(model, "n_outputs_", 1))
    if not hasattr(model, "classes_"):
        return (Target(),) * n_outputs
    classes_per_output = [model.classes_] if n_outputs == 1 else model.classes_
    return tuple(Target(classes=tuple(map(to_label, classes))) for classes in classes_per_output)


def extract_category_labels(categories: Any) -> tuple[Label, ...]:
    """Convert an encoder's `categories` to labels, without the NaN that it lists last."""
    return tuple(
        to_label(category)
        for category in categories
        if category is None or isinstance(category, str) or not is_blank(category)
    )


def _get_statistic(model: Any) -> str:
    if model.monotonic_cst is not None and np.any(model.monotonic_cst):
        return CONSTRAINED
    if hasattr(model, "classes_"):
        return CLASS_FRACTION
    return MEDIAN if model.criterion == "absolute_error" else MEAN


def _extract_categories(model: Any) -> list[tuple[Label, ...] | None]:
    categories: list[tuple[Label, ...] | None] = [None] * model.n_features_in_
    if getattr(model, "is_categorical_", None) is not None:
        encoder = model._categorical_encoder
        for encoder_index, feature_index in enumerate(np.flatnonzero(model.is_categorical_)):
            # A member of a forest has no encoder, so only its codes are known.
            labels = encoder.categories_[encoder_index] if encoder else range(model._categorical_counts[feature_index])
            categories[feature_index] = extract_category_labels(labels)
    return categories


def _find_left_codes(sklearn_tree: Any, node: int, n_categories: int) -> list[int]:
    bitset = sklearn_tree._left_cat_bitset[node]
    codes = np.arange(n_categories, dtype=np.uint32)
    split_kind = sklearn_tree.split_kind[node]
    if split_kind == _BITSET_SPLIT:
        bits = bitset[codes // 32] >> (codes % 32)
    elif split_kind == _HASH_SPLIT:
        # The random splitter stores only a seed, and combines it with the code by the lowbias32 hash.
        bits = codes ^ bitset[0]
        for shift, factor in ((16, 0x7FEB352D), (15, 0x846CA68B), (16, 1)):
            bits = (bits ^ (bits >> shift)) * np.uint32(factor)
    else:
        raise UnsupportedModelError(
            f"This version of treeviz does not support scikit-learn's split_kind={split_kind}. Upgrade treeviz."
        )
    left_codes: list[int] = np.flatnonzero(bits % 2 == 1).tolist()
    return left_codes
