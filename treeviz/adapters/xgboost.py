"""The adapter for XGBoost's estimators, its Booster, and its JSON and UBJSON files."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from treeviz._utils.arrays import FloatArray
from treeviz.adapters.binary_nodes import (
    BinaryNodes,
    CategoricalSplit,
    convert_binary_nodes,
    make_tree_builder,
    validate_acyclic,
)
from treeviz.adapters.detection import get_package_class_names
from treeviz.adapters.errors import IN_MEMORY_SOURCE, make_not_fitted_error, make_unsupported_model_error
from treeviz.adapters.precision import convert_strict_float32_threshold
from treeviz.adapters.size_limits import OUTPUT_COST, reserve_items
from treeviz.adapters.tasks import convert_to_classifier, convert_to_regressor
from treeviz.adapters.xgboost_features import parse_xgboost_features
from treeviz.adapters.xgboost_file import LazyTreeDocuments, get_booster_model
from treeviz.exceptions import InvalidModelError
from treeviz.schema.features import Feature, Target
from treeviz.tabular.table import Table
from treeviz.tree.aggregation import Aggregation
from treeviz.tree.ensemble import Forest
from treeviz.tree.metadata import Metadata
from treeviz.tree.statistics import TrainingStatistics
from treeviz.tree.tree import Tree

_MAX_OUTPUTS = 100_000
_MAX_FEATURES = 10_000_000
_OBJECTIVES_BY_LINK = {
    "sigmoid": ("binary:logistic", "reg:logistic"),
    "softmax": ("multi:softprob", "multi:softmax"),
    "exp": ("count:poisson", "reg:gamma", "reg:tweedie", "survival:cox", "survival:aft"),
    "identity": (
        "reg:squarederror",
        "reg:linear",
        "reg:squaredlogerror",
        "reg:pseudohubererror",
        "reg:absoluteerror",
        "reg:quantileerror",
        "binary:hinge",
        "binary:logitraw",
        "rank:pairwise",
        "rank:ndcg",
        "rank:map",
    ),
}
_LINK_BY_OBJECTIVE = {objective: link for link, objectives in _OBJECTIVES_BY_LINK.items() for objective in objectives}
_LINEAR_BOOSTER = "a linear booster (booster='gblinear')"


def is_supported_model(model: object) -> bool:
    """Return whether `model` is an XGBoost estimator or Booster."""
    return bool(get_package_class_names(model, "xgboost") & {"Booster", "XGBModel"})


def convert_estimator(model: Any, table: Table | None = None) -> Forest:
    """Convert the estimator or Booster `model`. `table` supplies the category names that it does not store."""
    is_estimator = hasattr(model, "get_booster")
    if is_estimator and not model.__sklearn_is_fitted__():
        raise make_not_fitted_error(model)
    booster = model.get_booster() if is_estimator else model
    if '"name":"gblinear"' in booster.save_config():
        raise make_unsupported_model_error(_LINEAR_BOOSTER)
    # After early stopping, an estimator predicts with the rounds up to the best one, and a Booster with all of them.
    best_iteration = booster.attr("best_iteration") if is_estimator else None
    n_rounds = booster.num_boosted_rounds() if best_iteration is None else int(best_iteration) + 1
    if not n_rounds:
        raise make_not_fitted_error(model)

    @cache
    def export_rounds(start: int, stop: int) -> dict[str, Any]:
        return _export_learner(booster[start:stop])

    learner = export_rounds(0, 1)
    n_trees_per_round = len(get_booster_model(learner)["trees"])
    # Older versions omit the category names from a slice. If there are none at all, only the trees list the codes.
    if "c" in learner["feature_types"] and not get_booster_model(learner).get("cats", {}).get("enc"):
        learner = _export_learner(booster)
    missing_value = getattr(model, "missing", None)
    is_nan = missing_value != missing_value
    partial_forest = _convert_learner(learner, IN_MEMORY_SOURCE, table, None if is_nan else missing_value)

    def build_trees(indices: Sequence[int]) -> list[Tree]:
        start_round = min(indices) // n_trees_per_round
        sliced_learner = export_rounds(start_round, max(indices) // n_trees_per_round + 1)
        export_rounds.cache_clear()
        offset = start_round * n_trees_per_round
        return [_convert_tree(sliced_learner, index - offset, partial_forest.features) for index in indices]

    forest = replace(partial_forest, n_trees=n_rounds * n_trees_per_round, build_trees=build_trees)
    return _apply_estimator_type(forest, model.__sklearn_tags__().estimator_type) if is_estimator else forest


def is_xgboost_document(document: dict[str, Any]) -> bool:
    """Return whether the parsed JSON `document` is an XGBoost model."""
    return "learner" in document


def read_xgboost_model(document: dict[str, Any], source: str, table: Table | None = None) -> Forest:
    """Convert the `document` of the file `source`. `table` supplies the category names that it does not store."""
    learner = _get_learner(document)
    if learner["gradient_booster"]["name"] == "gblinear":
        raise make_unsupported_model_error(_LINEAR_BOOSTER)
    _validate_trees_acyclic(get_booster_model(learner)["trees"])
    forest = _convert_learner(learner, source, table)
    attributes = learner.get("attributes", {})
    # Only an estimator writes this attribute; a Booster does not.
    if "scikit_learn" not in attributes:
        return forest
    forest = _apply_estimator_type(forest, json.loads(attributes["scikit_learn"]).get("_estimator_type"))
    if "best_iteration" not in attributes:
        return forest
    n_trees = (int(attributes["best_iteration"]) + 1) * _count_trees_per_round(learner)
    return replace(forest, n_trees=min(n_trees, forest.n_trees))


def _export_learner(booster: Any) -> dict[str, Any]:
    return _get_learner(json.loads(booster.save_raw("json")))


def _get_learner(document: dict[str, Any]) -> dict[str, Any]:
    """Return the "learner" object of `document`, with the XGBoost version added."""
    return {**document["learner"], "version": document["version"]}


def _apply_estimator_type(forest: Forest, estimator_type: str | None) -> Forest:
    if estimator_type == "classifier" and not forest.is_classifier:
        return convert_to_classifier(forest, [(0, 1)] * len(forest.targets))
    # With these objectives the Booster itself returns class indices.
    returns_classes = forest.metadata.settings["objective"] in ("multi:softmax", "binary:hinge")
    if estimator_type == "regressor" and not returns_classes:
        return convert_to_regressor(forest)
    return forest


def _validate_trees_acyclic(trees: Any) -> None:
    root: bytes | int
    no_child: bytes | int
    if isinstance(trees, LazyTreeDocuments):
        root, no_child = b"0", b"-1"
        child_arrays = trees.iter_child_arrays()
    else:
        root, no_child = 0, -1
        child_arrays = ((tree["left_children"], tree["right_children"], "leaf_weights" in tree) for tree in trees)
    for left, right, has_vector_leaves in child_arrays:
        if has_vector_leaves:
            # A vector leaf stores its index into "leaf_weights" as its right child.
            right = [right_child for left_child, right_child in zip(left, right) if left_child != no_child]
        validate_acyclic([*left, *right], root, no_child)


def _count_parallel_trees(booster_model: dict[str, Any]) -> int:
    return int(booster_model["gbtree_model_param"].get("num_parallel_tree", 1))


def _count_trees_per_round(learner: dict[str, Any]) -> int:
    booster_model = get_booster_model(learner)
    return _count_parallel_trees(booster_model) * (1 + int(max(booster_model["tree_info"])))


def _convert_learner(
    learner: dict[str, Any], source: str, table: Table | None, missing_value: float | None = None
) -> Forest:
    n_trees = len(get_booster_model(learner)["trees"])
    params = learner["learner_model_param"]
    objective = learner["objective"]["name"]
    if objective not in _LINK_BY_OBJECTIVE:
        raise make_unsupported_model_error(f"the objective {objective}")
    n_classes = int(params["num_class"])
    n_targets = int(params.get("num_target", 1))
    n_outputs = max(n_classes, n_targets)
    if n_outputs > _MAX_OUTPUTS or int(params["num_feature"]) > _MAX_FEATURES:
        raise InvalidModelError(f"it declares over {_MAX_OUTPUTS:,} outputs or over {_MAX_FEATURES:,} features")
    reserve_items(n_outputs, "outputs", OUTPUT_COST)
    aggregation = _parse_aggregation(learner, objective, n_outputs)
    default_classes = (0, 1) if objective.startswith("binary") else None
    target = Target(classes=tuple(range(n_classes)) if n_classes > 0 else default_classes)
    features, footnotes = parse_xgboost_features(learner, table, missing_value)
    return Forest(
        features=features,
        targets=(target,) if n_classes else (target,) * n_targets,
        aggregation=aggregation,
        n_trees=n_trees,
        build_trees=make_tree_builder(lambda index: _convert_tree(learner, index, features), source),
        metadata=Metadata(footnotes=footnotes, settings={"model": "XGBoost", "objective": objective}),
    )


def _parse_aggregation(learner: dict[str, Any], objective: str, n_outputs: int) -> Aggregation:
    booster_model = get_booster_model(learner)
    trees = booster_model["trees"]
    link = _LINK_BY_OBJECTIVE[objective]
    base_score = np.broadcast_to(_parse_float32(json.loads(learner["learner_model_param"]["base_score"])), n_outputs)
    # For these links, XGBoost stores the base score after the link function.
    with np.errstate(all="ignore"):
        if link == "sigmoid":
            base_score = np.log(base_score / (1 - base_score))
        elif link == "exp":
            base_score = np.log(base_score)
    has_vector_leaves = bool(trees) and int(trees[0]["tree_param"]["size_leaf_vector"]) > 1
    aggregation = Aggregation(
        "sum",
        tuple(base_score.tolist()),
        n_consecutive_trees=0 if has_vector_leaves else _count_parallel_trees(booster_model),
        link=link,
        # XGBClassifier compares a raw logit with 0.5, as it would a probability.
        decision_threshold=0.5 if objective == "binary:logitraw" else 0.0,
    )
    if list(map(aggregation.get_output_index, range(len(trees)))) != list(booster_model["tree_info"]):
        raise InvalidModelError("tree_info does not assign the trees to the outputs in round-robin order")
    return aggregation


def _parse_float32(values: Any) -> FloatArray:
    """Round `values` to float32, because the JSON has only enough digits to identify a float32."""
    with np.errstate(over="ignore"):
        return np.array(values, np.float32).astype(np.float64)


def _convert_tree(learner: dict[str, Any], index: int, features: tuple[Feature, ...]) -> Tree:
    booster_model = get_booster_model(learner)
    document = booster_model["trees"][index]
    left = np.array(document["left_children"], np.intp)
    right = np.array(document["right_children"], np.intp)
    # This array holds the threshold of a split and the value of a scalar leaf.
    split_conditions = _parse_float32(document["split_conditions"])

    leaf_size = int(document["tree_param"]["size_leaf_vector"])
    if leaf_size <= 1:
        values = split_conditions
    elif "leaf_weights" in document:
        values = _parse_float32(document["leaf_weights"]).reshape(-1, leaf_size)[np.where(left < 0, right, 0)]
    else:
        values = _parse_float32(document["base_weights"]).reshape(-1, leaf_size)
    if dart_weights := booster_model.get("weight_drop") or learner["gradient_booster"].get("weight_drop"):
        values = values * _parse_float32(dart_weights[index])

    category_segments = zip(
        document.get("categories_nodes", ()),
        document.get("categories_segments", ()),
        document.get("categories_sizes", ()),
    )
    nodes = BinaryNodes(
        left=left,
        right=np.where(left < 0, -1, right),
        feature=np.array(document["split_indices"], np.intp),
        threshold=convert_strict_float32_threshold(split_conditions),
        missing_goes_right=np.array(document["default_left"]) == 0,
        values=values,
        categorical_splits={
            node: CategoricalSplit(document["categories"][start : start + size], go_right=True, unseen_go_right=False)
            for node, start, size in category_segments
            if left[node] >= 0
        },
    )
    training = TrainingStatistics(
        gain=_parse_float32(document["loss_changes"]) if "loss_changes" in document else None,
        cover=_parse_float32(document["sum_hessian"]) if "sum_hessian" in document else None,
    )
    return convert_binary_nodes(nodes, features, training=training, precision="float32", missing_policy_text="")
