"""Columns for derived features: copies of an input column, and outputs of a pipeline step."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from treeviz.schema.features import Feature
from treeviz.tabular.table import Table


def get_input_features(features: Sequence[Feature]) -> Sequence[Feature]:
    """Return the `features` that are not derived. They precede the derived ones."""
    if features and features[-1].is_derived:
        return [feature for feature in features if not feature.is_derived]
    return features


def add_derived_columns(
    features: Sequence[Feature], required_indices: Iterable[int], table: Table, column_indices: Sequence[int | None]
) -> Table:
    """Return a table of the input columns and the required derived columns, under the names of their features.

    Parameters
    ----------
    features : sequence of Feature
        All features of the model.
    required_indices : iterable of int
        The features to compute. One that cannot be computed is omitted.
    table : Table
        The raw data.
    column_indices : sequence of int or None
        For each input feature, its column in `table`, or None if it is absent.
    """
    column_by_feature = {
        feature_index: column_index
        for feature_index, column_index in enumerate(column_indices)
        if column_index is not None
    }
    input_table = _select_input_columns(features, table, column_by_feature)
    has_all_inputs = len(column_by_feature) == len(column_indices)
    cells_by_feature = dict(zip(column_by_feature, input_table.cells))
    na_values = {
        features[feature_index].name: table.get_na_values(column_index)
        for feature_index, column_index in column_by_feature.items()
    }

    for feature_index in required_indices:
        if feature_index in cells_by_feature:
            continue
        feature = features[feature_index]
        if feature.copy_of in cells_by_feature:
            cells_by_feature[feature_index] = cells_by_feature[feature.copy_of]
            source_index = column_indices[feature.copy_of]
            na_values[feature.name] = () if source_index is None else table.get_na_values(source_index)
        elif feature.pipeline_step and feature.compute_values and has_all_inputs:
            cells_by_feature[feature_index] = feature.compute_values(input_table)
        elif (column_index := table.find_column(feature.source_name)) is not None:
            cells_by_feature[feature_index] = table.cells[column_index]
        elif feature.compute_values and not feature.pipeline_step:
            computed_cells = feature.compute_values(table)
            if computed_cells is not None:
                cells_by_feature[feature_index] = computed_cells

    return replace(
        input_table,
        cells=list(cells_by_feature.values()),
        names=tuple(features[feature_index].name for feature_index in cells_by_feature),
        na_values={name: tokens for name, tokens in na_values.items() if tokens},
        decimal=table.dominant_decimal,
        is_unordered=True,
        has_derived_columns=True,
        missing_column_hint=_format_pipeline_hint(features, column_indices) or table.missing_column_hint,
    )


def _select_input_columns(features: Sequence[Feature], table: Table, column_by_feature: dict[int, int]) -> Table:
    """Return the matched columns of `table`, renamed after their features."""
    pandas_dtypes = {}
    for feature_index, column_index in column_by_feature.items():
        column_name = table.get_column_name(column_index)
        if column_name in table.pandas_dtypes:
            pandas_dtypes[features[feature_index].name] = table.pandas_dtypes[column_name]
    return replace(
        table,
        cells=[table.cells[column_index] for column_index in column_by_feature.values()],
        names=tuple(features[feature_index].name for feature_index in column_by_feature),
        original_names=None,
        pandas_dtypes=pandas_dtypes,
    )


def _format_pipeline_hint(features: Sequence[Feature], column_indices: Sequence[int | None]) -> str:
    """Return the remedy for an absent output of a pipeline step, or "" if `features` have no such output."""
    if not any(feature.pipeline_step for feature in features):
        return ""
    absent_names = [feature.name for feature, column_index in zip(features, column_indices) if column_index is None]
    if absent_names and any(feature.compute_values for feature in features):
        return f"A pipeline step computes it from all input columns, so add {absent_names[0]!r}."
    return "It is the output of a pipeline step, which a tree file cannot hold. Add the column, or load the pipeline."
