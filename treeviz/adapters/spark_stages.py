"""Traces the features of a Spark model back through the preceding stages to the pipeline's input columns."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from treeviz.adapters.binary_nodes import make_feature
from treeviz.adapters.errors import make_unsupported_model_error
from treeviz.adapters.pipelines.decoding import decode_model_features
from treeviz.adapters.pipelines.features import (
    TransformedFeature,
    UndecodableStepError,
    encode_category_index,
    make_code_lookup,
)
from treeviz.adapters.spark_readers import SparkStage
from treeviz.exceptions import TreevizError, UnsupportedModelError
from treeviz.schema.features import Feature, Label, Target
from treeviz.tabular.category_encoding import UNSEEN_CODE
from treeviz.tabular.parsing.tokens import BOOLEAN_TOKENS
from treeviz.tree.ensemble import TreeOrForest
from treeviz.tree.model import Model

# Returns the features that a named column holds: one for a scalar column, and several for a vector column.
FeatureResolver = Callable[[str], list[TransformedFeature]]

_LAST_STAGE_REMEDY = "Load only the last stage"


def trace_source_features(stages: Sequence[SparkStage], model: TreeOrForest, params: dict[str, Any]) -> TreeOrForest:
    """Rewrite a model so that it reads the pipeline's input columns and predicts its original labels.

    Parameters
    ----------
    stages : sequence of SparkStage
        The stages that precede the model.
    model : Tree or Forest
        The converted model, whose features are the entries of a vector column.
    params : dict
        The model's Spark parameters.
    """
    for stage in stages:
        if not stage.output_columns and stage.class_name != "IndexToString":
            raise _make_stage_error(stage)
    # By column name, the stage that adds the column and the column's index among the outputs of that stage.
    producers = {name: (stage, index) for stage in stages for index, name in enumerate(stage.output_columns)}
    source_features: dict[str, Feature] = {}

    def resolve_column(name: str) -> list[TransformedFeature]:
        if name not in producers:
            source = source_features.setdefault(name, make_feature(0, name))
            return [TransformedFeature(source, source)]
        stage, index = producers[name]
        if stage.class_name not in _STAGE_DECODERS:
            raise _make_stage_error(stage)
        try:
            return list(_STAGE_DECODERS[stage.class_name](stage, index, resolve_column))
        except UndecodableStepError:
            raise _make_stage_error(stage) from None

    features = resolve_column(params["featuresCol"])
    if len(features) != len(model.features):
        raise make_unsupported_model_error("a vector among the pipeline's input columns", _LAST_STAGE_REMEDY)
    features = _truncate_integer_fills(features, model)
    target = _trace_target(model.targets[0], params["labelCol"], producers)
    return decode_model_features(model, list(source_features.values()), features).with_model_targets((target,))


def _make_stage_error(stage: SparkStage) -> UnsupportedModelError:
    return make_unsupported_model_error(f"a preceding {stage.class_name} stage", _LAST_STAGE_REMEDY)


def _trace_target(target: Target, label_column: str, producers: Mapping[str, tuple[SparkStage, int]]) -> Target:
    """Name `target`, and restore its original labels if a StringIndexer produces `label_column`."""
    if target.classes and label_column in producers:
        stage, index = producers[label_column]
        if stage.class_name == "StringIndexerModel":
            labels = (*stage.fitted_data["labelsArray"][index], "__unknown")[: target.n_values]
            if len(labels) < target.n_values:
                raise TreevizError("This model has more classes than its StringIndexer has labels. Fit it again.")
            return Target(stage.input_columns[index], labels)
    return replace(target, name=label_column)


def _truncate_integer_fills(features: list[TransformedFeature], model: Model) -> list[TransformedFeature]:
    """Truncate the fill values of integer columns, because Imputer casts its fill value to the column's type.

    A model does not record that type. Thresholds are midpoints of adjacent training values, so those of an integer
    column are multiples of 0.5, whereas a fractional fill value would have produced other thresholds around itself.
    """
    features = list(features)
    for index, feature in enumerate(features):
        if feature.fill_value is not None:
            thresholds = np.concatenate([tree.splits.threshold[tree.splits.feature == index] for tree in model.trees])
            if np.array_equal(2 * thresholds, np.round(2 * thresholds)):
                features[index] = _truncate_fill_value(feature)
    return features


def _truncate_fill_value(feature: TransformedFeature) -> TransformedFeature:
    if not isinstance(feature.fill_value, float):
        return feature
    return feature._replace(fill_value=float(np.trunc(feature.fill_value)))


def _resolve_raw_column(name: str, resolve_column: FeatureResolver) -> TransformedFeature:
    feature = resolve_column(name)[0]
    if not feature.is_raw or feature.fill_value is not None:
        raise UndecodableStepError
    return feature


def _parse_indexer_labels(labels: Sequence[str]) -> Sequence[Label]:
    """Restore the type of a boolean or floating-point column, which StringIndexer indexes as strings."""
    if all(label in BOOLEAN_TOKENS for label in labels):
        return [BOOLEAN_TOKENS[label] for label in labels]
    if all(label.endswith(".0") and label[:-2].lstrip("-").isdecimal() for label in labels):
        return list(map(float, labels))
    return labels


# Each decoder yields the features of the output column at `index` of `stage`.


def _decode_vector_assembler(
    stage: SparkStage, index: int, resolve_column: FeatureResolver
) -> Iterator[TransformedFeature]:
    for name in stage.input_columns:
        yield from resolve_column(name)


def _decode_string_indexer(
    stage: SparkStage, index: int, resolve_column: FeatureResolver
) -> Iterator[TransformedFeature]:
    labels = _parse_indexer_labels(stage.fitted_data["labelsArray"][index])
    feature = _resolve_raw_column(stage.input_columns[index], resolve_column)
    # Spark treats an empty string as a label, and a missing value as an unseen label.
    lookup = make_code_lookup(range(len(labels)), len(labels), len(labels))
    yield encode_category_index(feature, labels)._replace(transforms=(lookup,))


def _decode_one_hot_encoder(
    stage: SparkStage, index: int, resolve_column: FeatureResolver
) -> Iterator[TransformedFeature]:
    n_categories = stage.fitted_data["categorySizes"][index]
    n_outputs = n_categories
    if stage.params["handleInvalid"] == "keep":
        n_outputs += 1
    if stage.params["dropLast"]:
        n_outputs -= 1
    feature = _truncate_fill_value(resolve_column(stage.input_columns[index])[0])
    lookup = make_code_lookup(range(n_categories), n_categories, n_categories)
    feature = encode_category_index(feature, range(n_categories)).append_transform(lookup)
    yield from feature.encode_one_hot(range(n_outputs))


def _decode_imputer(stage: SparkStage, index: int, resolve_column: FeatureResolver) -> Iterator[TransformedFeature]:
    name = stage.input_columns[index]
    missing_value = float(stage.params["missingValue"])
    feature = _resolve_raw_column(name, resolve_column)
    if not np.isnan(missing_value):
        feature = feature.add_missing_marker(missing_value)
    yield feature._replace(fill_value=stage.fitted_data[name])


def _decode_vector_indexer(
    stage: SparkStage, index: int, resolve_column: FeatureResolver
) -> Iterator[TransformedFeature]:
    category_maps = {feature_index: dict(pairs) for feature_index, pairs in stage.fitted_data["categoryMaps"]}
    for feature_index, feature in enumerate(resolve_column(stage.input_columns[0])):
        if codes_by_value := category_maps.get(feature_index):
            invalid_code = len(codes_by_value) if stage.params["handleInvalid"] == "keep" else UNSEEN_CODE
            if all(value.is_integer() for value in codes_by_value):
                feature = _truncate_fill_value(feature)
            lookup = make_code_lookup(list(codes_by_value.values()), invalid_code, invalid_code)
            feature = encode_category_index(feature, list(codes_by_value)).append_transform(lookup)
        yield feature


_STAGE_DECODERS = {
    "VectorAssembler": _decode_vector_assembler,
    "StringIndexerModel": _decode_string_indexer,
    "OneHotEncoderModel": _decode_one_hot_encoder,
    "ImputerModel": _decode_imputer,
    "VectorIndexerModel": _decode_vector_indexer,
}
