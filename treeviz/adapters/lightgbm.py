"""The adapter for LightGBM's estimators, its Booster, and its text file."""

import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from treeviz._utils.arrays import Array, BoolArray, FloatArray, IntArray
from treeviz._utils.language import (
    mark_message,
)
from treeviz.adapters.binary_nodes import (
    BinaryNodes,
    CategoricalSplit,
    assign_leaf_first_ids,
    convert_binary_nodes,
    make_tree_builder,
    unpack_bitset,
    validate_acyclic,
)
from treeviz.adapters.detection import get_package_class_names
from treeviz.adapters.errors import IN_MEMORY_SOURCE, make_not_fitted_error, make_unsupported_model_error
from treeviz.adapters.lightgbm_features import ZERO_THRESHOLD, parse_lightgbm_features
from treeviz.adapters.size_limits import limit_declared_sizes, reserve_items
from treeviz.adapters.tasks import convert_to_classifier, convert_to_regressor
from treeviz.exceptions import InvalidModelError
from treeviz.schema.features import Feature, Target, to_label
from treeviz.tabular.table import Table
from treeviz.tree.aggregation import Aggregation
from treeviz.tree.ensemble import Forest
from treeviz.tree.metadata import Metadata
from treeviz.tree.statistics import TrainingStatistics
from treeviz.tree.tree import Tree

_LINK_BY_OBJECTIVE = {
    "binary": "sigmoid",
    "multiclass": "softmax",
    "multiclassova": "sigmoid",
    "cross_entropy": "sigmoid",
    "cross_entropy_lambda": "softplus",
    "poisson": "exp",
    "gamma": "exp",
    "tweedie": "exp",
}
# `decision_type` is a bit field: two flags, then the missing type.
_CATEGORICAL_MASK, _DEFAULT_LEFT_MASK = 1, 2
_MISSING_TYPE_SHIFT = 2
_MISSING_NONE, _MISSING_ZERO, _MISSING_NAN = 0, 1, 2

_MISSING_ZERO_PATTERN = re.compile(r"\ndecision_type=(?:.* )?[46]\b")
_END_OF_TREES_PATTERN = re.compile(r"\n(?:end of trees|feature importances:)")
_CHILDREN_PATTERN = re.compile(r"\nleft_child=(.*)\nright_child=(.*)")
_BASE_SCORE_FOOTNOTE = mark_message("LightGBM folds the score that it starts from into its first round of trees.")


class _SplitArrays(NamedTuple):
    """The splits of one tree. LightGBM stores its leaves in separate arrays."""

    feature: IntArray
    # For a categorical split, an index into `cat_boundaries`.
    threshold: FloatArray
    is_categorical: BoolArray
    missing_type: IntArray
    missing_goes_right: BoolArray


def is_supported_model(model: object) -> bool:
    """Return whether `model` is a LightGBM estimator or Booster."""
    return bool(get_package_class_names(model, "lightgbm") & {"Booster", "LGBMModel"})


def convert_estimator(model: Any, table: Table | None = None) -> Forest:
    """Convert the estimator or Booster `model`. The dtypes of `table` identify its categorical features."""
    is_estimator = hasattr(model, "get_params")
    if is_estimator and not model.__sklearn_is_fitted__():
        raise make_not_fitted_error(model)
    booster = model.booster_ if is_estimator else model
    n_rounds = booster.best_iteration if booster.best_iteration > 0 else booster.current_iteration()
    first_round = read_lightgbm_model(booster.model_to_string(num_iteration=1), IN_MEMORY_SOURCE, table)
    aggregation = first_round.aggregation
    n_trees_per_round = len(aggregation.base_score)

    def build_trees(indices: Sequence[int]) -> list[Tree]:
        start_round = min(indices) // n_trees_per_round
        stop_round = max(indices) // n_trees_per_round + 1
        text = booster.model_to_string(start_iteration=start_round, num_iteration=stop_round - start_round)
        _, tree_texts, _ = _split_sections(text)
        offset = start_round * n_trees_per_round
        return [_convert_tree(tree_texts[index - offset], first_round.features) for index in indices]

    if aggregation.method == "mean":
        aggregation = replace(aggregation, divisor=n_rounds)
    forest = replace(
        first_round, aggregation=aggregation, n_trees=n_rounds * n_trees_per_round, build_trees=build_trees
    )
    if not is_estimator:
        return forest
    # With a custom objective, a classifier predicts raw scores.
    if hasattr(model, "classes_") and not callable(model.objective_):
        return convert_to_classifier(forest, [tuple(map(to_label, model.classes_))])
    return convert_to_regressor(forest)


def is_lightgbm_file(content: bytes) -> bool:
    """Return whether `content` starts as a LightGBM text file does."""
    return content[:20].removeprefix(BOM_UTF8).split(maxsplit=1)[:1] == [b"tree"]


def read_lightgbm_model(text: str, source: str, table: Table | None = None) -> Forest:
    """Convert the `text` of the file `source`. The dtypes of `table` identify its categorical features."""
    # The first line is "tree", so a space after it indicates trailing whitespace throughout.
    if "\r" in text or text[4] == " ":
        text = "\n".join(map(str.rstrip, text.splitlines()))
    header, tree_texts, trailer = _split_sections(text)
    if "\nis_linear=1" in text:
        raise make_unsupported_model_error("linear models in the leaves", "Train with linear_tree=False")
    for left, right in _CHILDREN_PATTERN.findall(text):
        validate_acyclic(f"{left} {right}".split(), "0")

    objective, *option_texts = header.get("objective", "custom").split()
    objective_options = dict(option.partition(":")[::2] for option in option_texts)
    n_trees = len(tree_texts)
    n_scores = int(header["num_tree_per_iteration"])
    tree_sizes = header.get("tree_sizes", "").split()
    if n_trees % n_scores or (tree_sizes and n_trees != len(tree_sizes)):
        raise InvalidModelError("some of its trees are missing")
    is_averaged = "average_output" in header
    base_score = (0.0,) * min(n_scores, n_trees)
    aggregation = Aggregation(
        "mean" if is_averaged else "sum",
        base_score,
        divisor=n_trees // n_scores if is_averaged else 1,
        n_consecutive_trees=1,
        link="square" if "sqrt" in objective_options else _LINK_BY_OBJECTIVE.get(objective, "identity"),
        link_scale=float(objective_options.get("sigmoid", 1)),
    )
    features, footnotes = parse_lightgbm_features(header, trailer, _has_zero_as_missing(text), table)
    return Forest(
        features=features,
        targets=_make_targets(objective, len(base_score)),
        aggregation=aggregation,
        n_trees=n_trees,
        build_trees=make_tree_builder(lambda index: _convert_tree(tree_texts[index], features), source),
        metadata=Metadata(
            footnotes=footnotes if is_averaged else (_BASE_SCORE_FOOTNOTE, *footnotes),
            settings={"model": "LightGBM", "objective": objective},
        ),
    )


def _make_targets(objective: str, n_scores: int) -> tuple[Target, ...]:
    if objective == "binary":
        return (Target(classes=(0, 1)),)
    if objective.startswith("multiclass"):
        return (Target(classes=tuple(range(n_scores))),)
    return (Target(),) * n_scores


def _split_sections(text: str) -> tuple[dict[str, str], list[str], str]:
    """Return the header fields, the text of each tree, and the trailer.

    A version 2 file has no "end of trees" line and no parameters.
    """
    end_match = _END_OF_TREES_PATTERN.search(text)
    trailer = text[end_match.end() :] if end_match else ""
    last_line = trailer.rstrip().rpartition("\n")[2]
    has_unclosed_parameters = "\nparameters:" in trailer and "\nend of parameters" not in trailer
    has_unclosed_categories = last_line.startswith("pandas_cat") and not last_line.endswith(("]", ":null"))
    if end_match is None or has_unclosed_parameters or has_unclosed_categories:
        raise InvalidModelError("it is truncated")
    header, *tree_texts = text[: end_match.start()].split("\nTree=")
    return _parse_fields(header), tree_texts, trailer


def _has_zero_as_missing(text: str) -> bool:
    if "\n[zero_as_missing: " in text:
        return "\n[zero_as_missing: 1]" in text and "\n[use_missing: 0]" not in text
    return bool(_MISSING_ZERO_PATTERN.search(text))


def _parse_fields(section: str) -> dict[str, str]:
    return dict(line.partition("=")[::2] for line in section.split("\n"))


def _parse_array(text: str, dtype: type = float) -> Array:
    return np.array(text.split(), dtype)


def _append_leaves(split_values: Array, leaf_value: float = 0) -> Array:
    """Extend `split_values`, which has an entry per split, with `leaf_value` for each leaf."""
    return np.concatenate([split_values, np.full(len(split_values) + 1, leaf_value, split_values.dtype)])


def _convert_tree(tree_text: str, features: tuple[Feature, ...]) -> Tree:
    """Convert one "Tree=" section. In the intermediate arrays, the splits precede the leaves."""
    fields = _parse_fields(tree_text)
    n_splits = int(fields["num_leaves"]) - 1

    def parse_children(key: str) -> IntArray:
        children = _parse_array(fields[key], np.intp)
        # A negative child is the bitwise complement of a leaf index.
        return _append_leaves(np.where(children < 0, n_splits + ~children, children), -1)

    def parse_statistic(name: str, dtype: type) -> Array | None:
        values = _parse_array(f"{fields.get(f'internal_{name}', '')} {fields.get(f'leaf_{name}', '')}", dtype)
        # A version 2 file has no weights.
        return values if len(values) == 2 * n_splits + 1 else None

    left = parse_children("left_child")
    right = parse_children("right_child")
    splits = _parse_splits(fields)
    for index in np.unique(splits.feature[splits.missing_type == _MISSING_NAN]).tolist():
        if features[index].input_format.zero_tolerance:
            raise make_unsupported_model_error("trees that were trained with different values of zero_as_missing")
    used_features = sorted(set(splits.feature.tolist()))
    categorical_features = [index for index in used_features if features[index].categories is not None]
    with limit_declared_sizes(len(tree_text)):
        categorical_splits = _convert_categorical_splits(fields, splits, features, categorical_features)
    nodes = BinaryNodes(
        left=left,
        right=right,
        feature=_append_leaves(splits.feature),
        threshold=_append_leaves(splits.threshold),
        missing_goes_right=_append_leaves(splits.missing_goes_right),
        values=np.append(np.zeros(len(splits.feature)), _parse_array(fields["leaf_value"])),
        categorical_splits=categorical_splits,
        ids=assign_leaf_first_ids(left < 0),
    )
    has_missing = (splits.missing_type > _MISSING_NONE) & ~splits.is_categorical
    return convert_binary_nodes(
        nodes,
        features,
        features_with_missing=set(splits.feature[has_missing].tolist()),
        training=TrainingStatistics(
            n_node_samples=parse_statistic("count", np.intp),
            cover=parse_statistic("weight", float),
            cover_name="weight",
            gain=_append_leaves(_parse_array(fields["split_gain"])),
        ),
        precision="decimal",
        missing_policy_text="count as 0",
        missing_policy_exceptions=tuple(categorical_features),
    )


def _parse_splits(fields: dict[str, str]) -> _SplitArrays:
    decision_type = _parse_array(fields["decision_type"], np.intp)
    threshold = _parse_array(fields["threshold"])
    # LightGBM reads -ZERO_THRESHOLD itself as zero, which goes right.
    threshold = np.where(threshold == -ZERO_THRESHOLD, np.nextafter(-ZERO_THRESHOLD, -1), threshold)
    is_categorical = (decision_type & _CATEGORICAL_MASK) > 0
    is_default_right = (decision_type & _DEFAULT_LEFT_MASK) == 0
    missing_type = decision_type >> _MISSING_TYPE_SHIFT
    # A split that saw no missing value in training routes one as it routes 0.
    missing_goes_right = is_categorical | np.where(missing_type > _MISSING_NONE, is_default_right, threshold < 0)
    split_features = _parse_array(fields["split_feature"], np.intp)
    return _SplitArrays(split_features, threshold, is_categorical, missing_type, missing_goes_right)


def _convert_categorical_splits(
    fields: dict[str, str], splits: _SplitArrays, features: Sequence[Feature], categorical_features: list[int]
) -> dict[int, CategoricalSplit]:
    """Convert the splits on the features at the indices `categorical_features`, by node index."""
    if not categorical_features:
        return {}
    is_on_categorical_feature = np.isin(splits.feature, categorical_features)
    # A numeric split on such a feature is expanded to a set of codes, whose size the file declares.
    expanded_features = [
        features[index] for index in splits.feature[is_on_categorical_feature & ~splits.is_categorical]
    ]
    code_count = sum(
        len(feature.categories or ()) for feature in expanded_features if not feature.input_format.arrays_hold_codes
    )
    reserve_items(code_count, "category codes in numeric splits")

    if splits.is_categorical.any():
        bitset_words = _parse_array(fields["cat_threshold"], np.uint32)
        bitset_boundaries = _parse_array(fields["cat_boundaries"], np.uint32)
    categorical_splits = {}
    for node in np.flatnonzero(is_on_categorical_feature).tolist():
        threshold = splits.threshold[node]
        if splits.is_categorical[node]:
            start, stop = bitset_boundaries[int(threshold) :][:2]
            codes = unpack_bitset(bitset_words[start:stop])
            categorical_splits[node] = CategoricalSplit(codes, go_right=False, unseen_go_right=True)
        else:
            # An ordered category is split by its code, and an unseen one counts as missing.
            missing_goes_right = splits.missing_goes_right.item(node)
            first_code = 1 if splits.missing_type[node] == _MISSING_ZERO and missing_goes_right else 0
            last_code = int(min(threshold, len(features[splits.feature[node]].categories or ())))
            categorical_splits[node] = CategoricalSplit(
                range(first_code, last_code + 1), go_right=False, unseen_go_right=missing_goes_right
            )
    return categorical_splits
