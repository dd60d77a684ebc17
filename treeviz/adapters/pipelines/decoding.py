"""Converts a model on transformed features to a model on their source columns."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from treeviz._utils.language import mark_message
from treeviz.adapters.pipelines.features import (
    TransformedFeature,
    UndecodableStepError,
    encode_category_index,
    replace_with_nan,
)
from treeviz.adapters.pipelines.splits import rewrite_splits
from treeviz.adapters.precision import invert_monotonic_function
from treeviz.exceptions import UnsupportedModelError, format_items
from treeviz.schema.features import Feature, format_label
from treeviz.tabular.table import normalize_column_name
from treeviz.tree.ensemble import TreeOrForest
from treeviz.tree.tree import Tree


def decode_model_features(
    model: TreeOrForest,
    source_features: Sequence[Feature],
    transformed_features: Sequence[TransformedFeature],
    is_sparse: bool = False,
    get_opaque_features: Callable[[], Sequence[TransformedFeature]] = list,
) -> TreeOrForest:
    """Rewrite a model so that it reads the source columns of its features.

    Parameters
    ----------
    model : Tree or Forest
        The converted final estimator. An ensemble is rewritten lazily.
    source_features : sequence of Feature
        The inputs of the pipeline.
    transformed_features : sequence of TransformedFeature
        One for each feature of `model`.
    is_sparse : bool, default=False
        Whether `model` receives a sparse matrix.
    get_opaque_features : callable, optional
        Returns, for each feature of `model`, a fallback that is computed by running the pipeline. It is used where
        the model's handling of categories or missing values cannot be expressed on the source column.
    """
    if all(feature.is_raw for feature in transformed_features):
        # Steps that only select or impute pass an integer array through unchanged.
        transformed_features = list(map(_copy_integer_rounding, transformed_features, model.features))
    model_inputs = []
    for index, (feature, model_feature) in enumerate(zip(transformed_features, model.features)):
        try:
            model_inputs.append(_apply_model_encoding(feature, model_feature, is_sparse))
        except UndecodableStepError:
            opaque_features = get_opaque_features()
            if not opaque_features:
                raise UnsupportedModelError(
                    f"The model's feature {model_feature.name!r} cannot be decoded. Load only the final estimator."
                ) from None
            model_inputs.append(_apply_model_encoding(opaque_features[index], model_feature, is_sparse))
    features, feature_indices = _collect_features(source_features, model_inputs)
    rewrite_trees = partial(rewrite_splits, features, feature_indices, model_inputs)
    step_footnotes = {model_input.footnote for model_input in model_inputs} - {""}
    footnotes = (*model.metadata.footnotes, *_describe_opaque_steps(features), *step_footnotes)
    if isinstance(model, Tree):
        return rewrite_trees([model])[0].with_metadata(footnotes=footnotes)
    forest = replace(
        model, features=features, tree_cache={}, build_trees=lambda indices: rewrite_trees(model.build_trees(indices))
    )
    return forest.with_metadata(footnotes=footnotes)


def _copy_integer_rounding(feature: TransformedFeature, model_feature: Feature) -> TransformedFeature:
    if not model_feature.input_format.rounds_integer_arrays or feature.source is model_feature:
        return feature
    return feature.replace_input_format(rounds_integer_arrays=True)


def _apply_model_encoding(feature: TransformedFeature, model_feature: Feature, is_sparse: bool) -> TransformedFeature:
    """Extend `feature` with the model's own encoding of its input: its categories, and its missing-value markers."""
    if feature.source is model_feature:
        return feature
    if model_feature.categories is not None:
        return _apply_model_categories(feature, model_feature, is_sparse)
    model_format = model_feature.input_format
    # XGBoost's thresholds equal training values, so the last bit of the scaled value decides how those are routed.
    if feature.assumes_float64 and model_format.sparse_zeros_are_missing and not feature.source.pipeline_step:
        feature = feature.replace_input_format(needs_float64=True)
    markers = _get_missing_markers(model_feature, is_sparse)
    if not markers:
        return feature
    if not feature.is_numeric:
        return feature.append_transform(partial(replace_with_nan, markers))
    if feature.is_raw and feature.fill_value is None:
        na_values = tuple(dict.fromkeys([*feature.input_feature.input_format.na_values, *map(format_label, markers)]))
        feature = feature.replace_input_format(na_values=na_values, zero_tolerance=model_format.zero_tolerance)
        return feature.replace_input_feature(has_missing=True)
    for marker in set(markers):
        feature = _invert_missing_marker(feature, marker, model_format.zero_tolerance)
    return feature


def _get_missing_markers(model_feature: Feature, is_sparse: bool) -> list[float]:
    """Return the numbers that the model treats as missing in `model_feature`."""
    markers = list(map(float, model_feature.input_format.na_values))
    if is_sparse and model_feature.input_format.sparse_zeros_are_missing:
        markers.append(0.0)
    return markers


def _apply_model_categories(feature: TransformedFeature, model_feature: Feature, is_sparse: bool) -> TransformedFeature:
    model_format = model_feature.input_format
    if model_format.arrays_hold_codes or not (model_format.truncates_codes or model_format.floors_codes):
        return encode_category_index(feature, model_feature.categories)
    markers = _get_missing_markers(model_feature, is_sparse)
    if feature.is_raw:
        source_na_values = feature.input_feature.input_format.na_values
        if markers and (feature.fill_value is not None or source_na_values):
            raise UndecodableStepError
        na_values = (*source_na_values, *map(format_label, markers))
        feature = feature.replace_input_feature(input_format=replace(model_format, na_values=na_values))
    else:
        round_to_code = np.floor if model_format.floors_codes else np.trunc
        feature = feature.append_transform(lambda values: round_to_code(replace_with_nan(markers, values)))
    return encode_category_index(feature, model_feature.categories)


def _invert_missing_marker(feature: TransformedFeature, marker: float, tolerance: float) -> TransformedFeature:
    """Treat as missing the source value, if any, that `feature` maps to within `tolerance` of `marker`."""
    limits = np.array([np.nextafter(marker - tolerance, -np.inf), marker + tolerance])
    last_below, last_match = invert_monotonic_function(feature.transform_values, limits).tolist()
    if last_below == last_match:
        return feature
    first_match = np.nextafter(last_below, np.inf)
    # A feature can declare one source value as missing, but not an interval.
    is_single_value = np.isclose(first_match, last_match, rtol=1e-6, atol=1e-25 if tolerance else 1e-300)
    if feature.is_piecewise_constant or feature.input_feature.input_format.na_values or not is_single_value:
        raise UndecodableStepError
    short_values = (0.0, float(f"{last_match:.14g}"))
    source_marker = next((value for value in short_values if first_match <= value <= last_match), last_match)

    # `source_marker` takes the missing branch, whereas an imputer may turn a missing cell into an ordinary number.
    imputed_value = feature.transform_value(np.nan)
    if np.isnan(imputed_value) or imputed_value == marker:
        fill_value = None
    elif isinstance(feature.fill_value, int | float):
        fill_value = float(feature.fill_value)
    else:
        last_smaller = invert_monotonic_function(feature.transform_values, np.nextafter([imputed_value], -np.inf))
        fill_value = np.nextafter(last_smaller, np.inf).item()
    marked_feature = feature.replace_input_format(na_values=(format_label(source_marker),), fill_value=fill_value)
    return marked_feature.replace_input_feature(has_missing=True)._replace(
        fill_value=None,
        transforms=(lambda values: np.where(np.isnan(values), np.nan, feature.transform_values(values)),),
    )


def _collect_features(
    source_features: Sequence[Feature], model_inputs: Sequence[TransformedFeature]
) -> tuple[tuple[Feature, ...], list[int]]:
    """Return the features of the decoded model, and the index among them of each entry of `model_inputs`.

    `source_features` come first. A derived feature follows for each additional encoding of a source, and for each
    output of an opaque step.
    """
    # An empty category list accepts any value, which suits a column that the pipeline drops.
    features = [source.replace_unchecked(categories=()) for source in source_features]
    used_names = {normalize_column_name(source.name) for source in source_features}
    # The keys of these dictionaries are object ids, because equal features can be different columns.
    index_by_source = {id(source): index for index, source in enumerate(source_features)}
    encodings_by_source: dict[int, dict[int, int]] = {}
    index_by_encoding: dict[int, int] = {}

    for model_input in _sort_distinct_inputs(model_inputs):
        encoding = model_input.input_feature
        source_id = id(model_input.source)
        source_encodings = encodings_by_source.setdefault(source_id, {})
        if id(encoding) in source_encodings:
            continue
        sibling_indices = list(source_encodings.values())
        index = next((index for index in sibling_indices if _is_compatible(features[index], model_input)), None)
        if index is None:
            feature = _make_input_feature(model_input, [features[index] for index in sibling_indices])
            if not sibling_indices and source_id in index_by_source:
                index = index_by_source[source_id]
                features[index] = feature
            else:
                index = len(features)
                name = _reserve_derived_name(encoding, used_names, is_copy=bool(sibling_indices))
                copy_of = None if encoding.pipeline_step else index_by_source[source_id]
                features.append(replace(feature, name=name, key=name, copy_of=copy_of))
        elif encoding.has_missing and not features[index].has_missing:
            features[index] = replace(features[index], has_missing=True)
        source_encodings[id(encoding)] = index
        index_by_encoding[id(encoding)] = index
    return tuple(features), [index_by_encoding[id(model_input.input_feature)] for model_input in model_inputs]


def _sort_distinct_inputs(model_inputs: Sequence[TransformedFeature]) -> list[TransformedFeature]:
    """Keep one input per encoding, such as one output of a one-hot encoder, with the preferred encodings first."""
    distinct_inputs = {(id(feature.input_feature), feature.is_missing_indicator): feature for feature in model_inputs}
    # A missing-value indicator comes last because it can share any encoding of its source.
    return sorted(
        distinct_inputs.values(),
        key=lambda feature: (feature.is_missing_indicator, feature.input_feature.bin_edges is not None),
    )


def _is_compatible(feature: Feature, model_input: TransformedFeature) -> bool:
    """Return whether `model_input` can be computed from the values that `feature` encodes."""
    encoding = model_input.input_feature
    if model_input.is_missing_indicator and encoding.categories is None:
        return (
            feature.input_format.na_values == encoding.input_format.na_values
            and feature.input_format.fill_value == encoding.input_format.fill_value
        )
    return (
        feature.categories == encoding.categories
        and feature.bin_edges == encoding.bin_edges
        and feature.input_format == encoding.input_format
    )


def _make_input_feature(model_input: TransformedFeature, siblings: Sequence[Feature]) -> Feature:
    """Return the feature that encodes the source of `model_input`. `siblings` are the source's other encodings."""
    encoding = model_input.input_feature
    if not model_input.is_missing_indicator or encoding.categories is not None:
        return encoding
    if siblings:
        is_numeric = any(sibling.categories is None or sibling.bin_edges for sibling in siblings)
    else:
        is_numeric = model_input.dtype is not None and np.dtype(model_input.dtype).kind in "biuf"
    if is_numeric:
        return encoding
    # A missing-value indicator also accepts text.
    return encoding.replace_unchecked(
        categories=(), input_format=replace(encoding.input_format, only_nan_is_missing=True)
    )


def _reserve_derived_name(feature: Feature, used_names: set[str], *, is_copy: bool) -> str:
    """Return a name for `feature` that is not in `used_names`, and add it to them."""
    if not is_copy:
        qualifier = f"after {feature.pipeline_step}"
    elif feature.bin_edges:
        qualifier = "binned"
    else:
        qualifier = "read again"
    name = feature.name
    while normalize_column_name(name) in used_names:
        name += f" ({qualifier})"
    used_names.add(normalize_column_name(name))
    return name


def _describe_opaque_steps(features: Sequence[Feature]) -> list[str]:
    names_by_step: dict[str, list[str]] = {}
    for feature in features:
        if feature.pipeline_step:
            names_by_step.setdefault(feature.pipeline_step, []).append(feature.name)
    template = mark_message("The step {step} cannot be decoded, so its outputs keep their own names: {names}.")
    return [template.format(step=step_name, names=format_items(names, 3)) for step_name, names in names_by_step.items()]
