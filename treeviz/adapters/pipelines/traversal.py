"""Follows each column through a scikit-learn pipeline, its column transformers and its feature unions."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from treeviz.adapters.binary_nodes import make_feature
from treeviz.adapters.detection import get_sklearn_class_name
from treeviz.adapters.errors import format_samples_parameter, make_not_fitted_error
from treeviz.adapters.pipelines.decoding import decode_model_features
from treeviz.adapters.pipelines.features import TransformedFeature, UndecodableStepError
from treeviz.adapters.pipelines.opaque import (
    InputTransform,
    build_output_features,
    compose_transform,
    get_step_name,
    is_text_vectorizer,
    make_initial_transform,
)
from treeviz.adapters.pipelines.sparsity import Sparsity, apply_input_sparsity, infer_sparsity
from treeviz.adapters.pipelines.steps import decode_step, get_active_steps
from treeviz.exceptions import TreevizError
from treeviz.schema.features import Feature
from treeviz.tabular.column_matching import match_columns
from treeviz.tabular.dataframes import take_rows, to_table
from treeviz.tabular.table import Table
from treeviz.tree.ensemble import TreeOrForest

# The name, or None, that the following step records for each output of a step. None if their number is unknown.
_ExpectedNames = Sequence[str | None] | None
_DTYPE_PROBE_SIZE = 8


def convert_pipeline(
    pipeline: Any, table: Table | None, convert_estimator: Callable[[Any, Table | None], TreeOrForest]
) -> TreeOrForest:
    """Convert a pipeline to a model that reads the pipeline's input columns.

    Parameters
    ----------
    pipeline : Pipeline
        A fitted pipeline that ends in a tree model.
    table : Table or None
        Samples of the pipeline's input, for their dtypes and categories.
    convert_estimator : callable
        Converts the final estimator, given samples of that estimator's input or None.
    """
    steps, estimator = _flatten_pipeline(pipeline)
    if not steps:
        return convert_estimator(estimator, table)
    source_features = _get_source_features(steps[0], pipeline, table)
    positions = _find_source_columns(source_features, table)
    initial_transform = make_initial_transform(
        steps[0], source_features, _get_pandas_dtypes(source_features, positions, table)
    )
    full_transform = initial_transform
    for step in steps:
        full_transform = compose_transform(step, full_transform)
    source_table = table.select_columns(positions) if table and None not in positions else None
    model = convert_estimator(estimator, _transform_for_adapter(estimator, full_transform, source_table))

    features = [
        TransformedFeature(
            source, source, dtype=table.cells[position].dtype if table and position is not None else None
        )
        for source, position in zip(source_features, positions)
    ]
    expected_names = [feature.name if feature.key else None for feature in model.features]
    features = _trace_steps(steps, features, initial_transform, expected_names)
    if len(features) != len(model.features):
        raise TreevizError(
            f"The pipeline's steps output {len(features):,} features, but its final estimator expects "
            f"{len(model.features):,}. Fit the pipeline again."
        )

    # Only XGBoost distinguishes an absent entry of a sparse matrix from zero.
    absent_is_missing = any(feature.input_format.sparse_zeros_are_missing for feature in model.features)

    @cache
    def get_opaque_features() -> list[TransformedFeature]:
        names = _get_output_names(pipeline[:-1], "input", expected_names)
        return build_output_features("pipeline", names, full_transform, np.nan if absent_is_missing else 0.0)

    sparsity = infer_sparsity(steps) if absent_is_missing else Sparsity.DENSE
    if sparsity is Sparsity.AS_INPUT and source_features[0].key is None:
        features = apply_input_sparsity(features, get_opaque_features if table and table.is_sparse else None)
    elif sparsity is Sparsity.UNKNOWN:
        features = _resolve_unknown_sparsity(features, full_transform, get_opaque_features)
    decoded = decode_model_features(model, source_features, features, sparsity is Sparsity.SPARSE, get_opaque_features)
    return decoded.with_metadata(settings={**decoded.metadata.settings, "steps": list(map(get_step_name, steps))})


def _flatten_pipeline(pipeline: Any) -> tuple[list[Any], Any]:
    """Return the transformers and the final estimator, which may be nested in further pipelines and searches."""
    steps: list[Any] = []
    estimator = pipeline
    while hasattr(estimator, "steps"):
        *leading_steps, last_step = get_active_steps(estimator)
        steps += leading_steps
        estimator = getattr(last_step, "best_estimator_", last_step)
    return steps, estimator


def _get_source_features(first_step: Any, pipeline: Any, table: Table | None) -> tuple[Feature, ...]:
    names = _get_input_names(first_step, table)
    if not len(names):
        raise make_not_fitted_error(pipeline)
    return tuple(map(make_feature, range(len(names)), names))


def _get_input_names(first_step: Any, table: Table | None) -> Any:
    """Return the name, or None, of each column that `first_step` reads."""
    if is_text_vectorizer(first_step):
        return [None]
    if getattr(first_step, "feature_names_in_", None) is not None:
        return first_step.feature_names_in_
    if hasattr(first_step, "n_features_in_"):
        return [None] * first_step.n_features_in_
    if table is None:
        raise TreevizError(
            f"The pipeline's first step, {type(first_step).__name__}, has no feature_names_in_ or n_features_in_. "
            f"Pass {format_samples_parameter()} with exactly the columns that it reads."
        )
    return table.names or [None] * table.n_columns


def _find_source_columns(source_features: Sequence[Feature], table: Table | None) -> list[Any]:
    """Return the position in `table`, or None, of each of `source_features`."""
    if table:
        with suppress(TreevizError):
            return match_columns(source_features, table)
    return [None] * len(source_features)


def _get_pandas_dtypes(
    source_features: Sequence[Feature], positions: Sequence[int | None], table: Table | None
) -> dict[str, Any]:
    if not table:
        return {}
    return {
        source.key: table.pandas_dtypes.get(table.get_column_name(position))
        for source, position in zip(source_features, positions)
        if position is not None and source.key
    }


def _transform_for_adapter(estimator: Any, transform: InputTransform, table: Table | None) -> Table | None:
    """Compute the input of `estimator` from `table`, if its adapter reads category names from that input."""
    if table is None:
        return None
    if hasattr(estimator, "get_cat_feature_indices"):
        return to_table(transform(table)) if estimator.get_cat_feature_indices() else None
    if not getattr(getattr(estimator, "_Booster", None), "pandas_categorical", None):
        return None
    # LightGBM's adapter needs only the dtypes.
    return to_table(transform(take_rows(table, np.arange(min(len(table), _DTYPE_PROBE_SIZE)))))


def _resolve_unknown_sparsity(
    features: list[TransformedFeature],
    full_transform: InputTransform,
    get_opaque_features: Callable[[], list[TransformedFeature]],
) -> list[TransformedFeature]:
    """Compute `features` by running the pipeline, since only that shows which entries a custom step's output stores."""
    if not all(feature.source.pipeline_step and feature.is_raw and feature.fill_value is None for feature in features):
        return get_opaque_features()
    names = [feature.source.name for feature in features]
    return build_output_features(features[0].source.pipeline_step or "", names, full_transform, absent_value=np.nan)


def _trace_steps(
    steps: Sequence[Any],
    features: list[TransformedFeature],
    input_transform: InputTransform,
    expected_names: _ExpectedNames,
) -> list[TransformedFeature]:
    """Return the outputs of consecutive `steps` for the inputs `features`, which `input_transform` computes."""
    for index, step in enumerate(steps):
        is_last = index == len(steps) - 1
        step_names = expected_names if is_last else _get_expected_names(steps[index + 1])
        features = _trace_step(step, features, input_transform, step_names)
        input_transform = compose_transform(step, input_transform)
    return features


def _get_expected_names(next_step: Any) -> _ExpectedNames:
    placeholders = [None] * getattr(next_step, "n_features_in_", 0)
    return list(getattr(next_step, "feature_names_in_", placeholders)) or None


def _trace_step(
    step: Any, features: list[TransformedFeature], input_transform: InputTransform, expected_names: _ExpectedNames
) -> list[TransformedFeature]:
    if hasattr(step, "steps"):
        return _trace_steps(get_active_steps(step), features, input_transform, expected_names)
    if not getattr(step, "transformer_weights", None):
        class_name = get_sklearn_class_name(step)
        if class_name == "ColumnTransformer":
            return _trace_column_transformer(step, features, input_transform)
        if class_name == "FeatureUnion":
            return _trace_feature_union(step, features, input_transform)
    try:
        return decode_step(step, features)
    except UndecodableStepError:
        step_name = get_step_name(step)
        input_names = [feature.source.name for feature in features]
        output_names = _get_output_names(step, step_name, expected_names, input_names)
        return build_output_features(step_name, output_names, compose_transform(step, input_transform))


def _trace_column_transformer(
    step: Any, features: list[TransformedFeature], input_transform: InputTransform
) -> list[TransformedFeature]:
    outputs = []
    for name, transformer, columns in step.transformers_:
        output_slice = step.output_indices_[name]
        n_outputs = output_slice.stop - output_slice.start
        inputs = [features[index] for index in step._transformer_to_input_indices[name]]
        if n_outputs == 0 or transformer == "passthrough":
            outputs += inputs[:n_outputs]
        else:
            outputs += _trace_step(transformer, inputs, _select_columns(input_transform, columns), [None] * n_outputs)
    return outputs


def _select_columns(input_transform: InputTransform, columns: Any) -> InputTransform:
    from sklearn.utils import _safe_indexing

    return lambda table: _safe_indexing(input_transform(table), columns, axis=1)


def _trace_feature_union(
    step: Any, features: list[TransformedFeature], input_transform: InputTransform
) -> list[TransformedFeature]:
    outputs = []
    for _, transformer in step.transformer_list:
        if transformer == "passthrough":
            outputs += features
        elif transformer != "drop":
            outputs += _trace_step(transformer, features, input_transform, None)
    return outputs


def _get_output_names(
    step: Any, step_name: str, expected_names: _ExpectedNames, input_names: Sequence[str] = ()
) -> list[str]:
    """Name the outputs of `step`: by its `get_feature_names_out`, else by `expected_names`, else by their indices."""
    for input_features in (input_names, None) if input_names else (None,):
        with suppress(AttributeError, ValueError, TypeError):
            return list(map(str, step.get_feature_names_out(input_features)))
    if isinstance(getattr(step, "func", None), np.ufunc):
        return [f"{step_name}({name})" for name in input_names]
    if expected_names is None:
        raise TreevizError(
            f"The outputs of the pipeline step {step_name} are unknown. Define its get_feature_names_out method, "
            "or set feature_names_out if it is a FunctionTransformer."
        )
    return [f"{step_name.lower()}{index}" if name is None else str(name) for index, name in enumerate(expected_names)]
