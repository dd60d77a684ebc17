"""Renames the features of a model."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from treeviz.exceptions import TreevizError, format_items, format_parameter, format_suggestion
from treeviz.schema.features import Feature
from treeviz.sources.base import ModelT
from treeviz.tabular.column_matching import has_default_names, match_columns
from treeviz.tabular.derived import get_input_features
from treeviz.tabular.table import Table
from treeviz.tree.ensemble import Forest, TreeOrForest


def rename_features(model: TreeOrForest, feature_names: Any) -> TreeOrForest:
    """Return `model` with one entry of `feature_names` for each input. Derived features follow their sources."""
    is_sequence = hasattr(feature_names, "__iter__") and not isinstance(feature_names, str)
    names = [str(name) for name in feature_names] if is_sequence else [str(feature_names)]
    n_inputs = len(get_input_features(model.features))
    if len(names) != n_inputs:
        raise TreevizError(
            f"feature_names has {len(names)} names, but the model has {n_inputs} features. "
            "Pass one name per feature, in the model's order."
        )
    for feature in model.features[n_inputs:]:
        if feature.copy_of is None:
            names.append(feature.name)
        else:
            names.append(names[feature.copy_of] + feature.name.removeprefix(model.features[feature.copy_of].name))
    features = [
        feature.replace_unchecked(name=name, original_name=None) for feature, name in zip(model.features, names)
    ]
    return _replace_features(model, features)


def map_feature_names(model: ModelT, display_names: Mapping[Any, Any]) -> ModelT:
    """Return `model` with the names in `display_names`, which is keyed by present name. It reads the same columns."""
    parameter = format_parameter("feature_names")
    index_by_name = {feature.source_name: index for index, feature in enumerate(model.features)}
    source_indices = dict(index_by_name)
    index_by_name |= {feature.name: index for index, feature in enumerate(model.features)}
    summary = model.metadata.data_summary
    names_by_index = {}
    for key, name in display_names.items():
        if not isinstance(name, str) or not name.strip():
            raise TreevizError(f"{parameter} must map {key!r} to a non-empty string; got {name!r:.60}.")
        index = index_by_name.get(str(key))
        if index is None and summary and str(key) in summary.left_out:
            continue
        if index is None:
            suggestion = format_suggestion(str(key), [feature.name for feature in model.features])
            raise TreevizError(f"{parameter} has the key {key!r}, which is not a feature of the model. {suggestion}")
        if source_indices.get(name, index) != index:
            raise TreevizError(f"{parameter} maps {key!r} to {name!r}, which is another feature's column. Change it.")
        names_by_index[index] = name

    features = list(model.features)
    for index, feature in enumerate(model.features):
        name = names_by_index.get(index)
        if name is None and feature.copy_of in names_by_index:
            name = names_by_index[feature.copy_of] + feature.name.removeprefix(model.features[feature.copy_of].name)
        if name is not None:
            features[index] = feature.replace_unchecked(name=name, original_name=feature.source_name)
    return _replace_features(model, features)


def _replace_features(model: ModelT, features: list[Feature]) -> ModelT:
    names = [feature.name for feature in features]
    if len(set(names)) < len(names):
        duplicates = dict.fromkeys(name for name in names if names.count(name) > 1)
        raise TreevizError(f"feature_names repeats {format_items(duplicates)}. Each name must be unique.")
    changes: dict[str, Any] = {"features": tuple(features)}
    if isinstance(model, Forest) and (summary := model.saved_summary):
        new_names = {feature.name: name for feature, name in zip(model.features, names)}
        importances = {new_names.get(name, name): value for name, value in summary.importances.items()}
        changes["saved_summary"] = replace(summary, importances=importances)
    return model.replace_unchecked(**changes)


def infer_feature_names(model: TreeOrForest, header: Table) -> TreeOrForest:
    """Return `model` with the column names of `header`, where it has no names of its own or has altered them."""
    features, column_names = get_input_features(model.features), header.names or ()
    if column_names and header.n_columns == len(features) and has_default_names(features):
        return rename_features(model, [header.get_column_name(index or 0) for index in match_columns(features, header)])
    # LightGBM replaces each space in a name with an underscore.
    original_names = {name.replace(" ", "_"): name for name in column_names if " " in name}
    if any(feature.name in original_names and feature.name not in column_names for feature in features):
        return rename_features(model, [original_names.get(feature.name, feature.name) for feature in features])
    return model
