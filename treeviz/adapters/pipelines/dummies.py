"""Merges the indicator columns that pandas.get_dummies creates back into categorical features."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from treeviz._utils.arrays import Array
from treeviz.adapters.binary_nodes import make_feature
from treeviz.adapters.errors import format_samples_parameter
from treeviz.adapters.pipelines.decoding import decode_model_features
from treeviz.adapters.pipelines.features import TransformedFeature
from treeviz.exceptions import TreevizError, format_parameter, format_suggestion, is_command_line
from treeviz.schema.features import InputFormat
from treeviz.tabular.encoding import encode_numbers
from treeviz.tabular.table import Table
from treeviz.tree.ensemble import TreeOrForest
from treeviz.tree.model import Model

# The suffixes that get_dummies(dummy_na=True) gives to the indicator of missing values.
_MISSING_SUFFIXES = ("nan", "<NA>", "None")
# The label of a sample whose indicators are all 0.
_DROPPED_CATEGORY = "(other)"


def merge_one_hot_features(model: TreeOrForest, prefixes: Sequence[str]) -> TreeOrForest:
    """Replace the indicator features ``{prefix}_{category}`` of `model` with one feature per entry of `prefixes`."""
    if any(feature.is_derived for feature in model.features):
        raise TreevizError(
            f"{format_parameter('dummies')} does not support a pipeline with a step that cannot be decoded. Omit it."
        )
    # By prefix, the suffix of each indicator feature by its index.
    suffixes_by_prefix: dict[str, dict[int, str]] = {prefix: {} for prefix in prefixes}
    for index, feature in enumerate(model.features):
        matching_prefixes = [prefix for prefix in prefixes if feature.name.startswith(f"{prefix}_")]
        if matching_prefixes and _is_indicator(model, index):
            prefix = max(matching_prefixes, key=len)
            suffixes_by_prefix[prefix][index] = feature.name.removeprefix(f"{prefix}_")

    model_inputs = [TransformedFeature(feature, feature) for feature in model.features]
    for prefix, suffixes in suffixes_by_prefix.items():
        if not suffixes:
            raise _make_unknown_prefix_error(model, prefix)
        labels = [suffix for suffix in suffixes.values() if suffix not in _MISSING_SUFFIXES]
        source = replace(
            make_feature(0, prefix, labels),
            has_missing=len(labels) < len(suffixes),
            # With drop_first=True, one category has no indicator, so the model does not know its name.
            has_unseen=True,
            compute_values=partial(_decode_indicator_columns, prefix, list(suffixes.values())),
        )
        for index, suffix in suffixes.items():
            transform = np.isnan if suffix in _MISSING_SUFFIXES else partial(np.equal, labels.index(suffix))
            model_inputs[index] = TransformedFeature(source, source, transforms=(transform,))
    sources_by_id = {id(model_input.source): model_input.source for model_input in model_inputs}
    return decode_model_features(model, tuple(sources_by_id.values()), model_inputs)


def _make_unknown_prefix_error(model: Model, prefix: str) -> TreevizError:
    message = (
        f"{format_parameter('dummies')} contains {prefix!r}, but the model has no indicator feature whose name "
        f"starts with {prefix + '_'!r}."
    )
    known_prefixes = {feature.name.rpartition("_")[0] for feature in model.features} - {""}
    if known_prefixes:
        return TreevizError(f"{message} {format_suggestion(prefix, sorted(known_prefixes))}")
    # The command line takes feature names only from a table.
    names_parameter = format_samples_parameter() if is_command_line() else format_parameter("feature_names")
    return TreevizError(f"{message} If it was fitted without feature names, pass {names_parameter}.")


def _is_indicator(model: Model, index: int) -> bool:
    """Return whether the feature at `index` is numeric, and every split on it separates 0 from 1."""
    split_features = np.concatenate([tree.splits.feature for tree in model.trees])
    thresholds = np.concatenate([tree.splits.threshold for tree in model.trees])
    thresholds = thresholds[(split_features == index) & np.isfinite(thresholds)]
    return model.features[index].categories is None and bool(((thresholds >= 0) & (thresholds < 1)).all())


def _decode_indicator_columns(prefix: str, suffixes: Sequence[str], table: Table) -> Array | None:
    """Compute the categorical column from the indicator columns of `table`, or return None if it lacks one."""
    positions = []
    for suffix in suffixes:
        position = table.find_column(f"{prefix}_{suffix}")
        if position is None:
            return None
        positions.append(position)
    indicators = np.array(
        [encode_numbers(table, position, table.get_column_name(position), InputFormat()) for position in positions],
        np.float64,
    )
    if not np.isin(indicators, (0, 1)).all() or indicators.sum(axis=0).max(initial=0) > 1:
        raise TreevizError(
            f"The columns whose names start with {prefix + '_'!r} are not one-hot encoded. "
            f"Remove {prefix!r} from {format_parameter('dummies')}."
        )
    labels: list[Any] = [np.nan if suffix in _MISSING_SUFFIXES else suffix for suffix in suffixes]
    label_indices = np.where(indicators.any(axis=0), indicators.argmax(axis=0), len(labels))
    column: Array = np.array([*labels, _DROPPED_CATEGORY], object)[label_indices]
    return column
