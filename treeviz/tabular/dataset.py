"""Encoded samples with their features and targets, for fitting and evaluation."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from treeviz._utils.arrays import Array, FloatArray
from treeviz.exceptions import TreevizError, format_items, format_parameter
from treeviz.options.base import to_name_list
from treeviz.options.read import ColumnRoles
from treeviz.schema.data_summary import ColumnSummary, DataSummary
from treeviz.schema.features import Feature, InputFormat, Target
from treeviz.schema.notes import Note, NoteCode
from treeviz.tabular.encoding import encode_features, encode_numbers
from treeviz.tabular.inference.categories import declare_categorical_columns
from treeviz.tabular.inference.column_types import ColumnParser
from treeviz.tabular.inference.features import infer_features
from treeviz.tabular.inference.leakage import detect_target_leakage
from treeviz.tabular.inference.spellings import TargetValues
from treeviz.tabular.inference.targets import (
    add_unseen_classes,
    apply_class_names,
    apply_pos_label,
    drop_target_columns,
    encode_targets,
    find_target_names,
    infer_targets,
    resolve_target_columns,
)
from treeviz.tabular.messages import format_target_parameter
from treeviz.tabular.table import Table

_SUMMARY_TYPE_BY_TIME_KIND = {
    "month": "date",
    "date": "date",
    "datetime": "datetime",
    "utc": "datetime",
    "time": "time",
}


@dataclass(frozen=True, eq=False)
class Dataset:
    """Encoded samples, target values and weights, with the schema that describes them."""

    features: tuple[Feature, ...]
    targets: tuple[Target, ...]
    # Numbers and category codes, with NaN where a value is missing.
    X: Array
    # Class codes or numbers, with one column per target.
    y: FloatArray
    sample_weight: FloatArray | None
    notes: tuple[Note, ...] = ()
    summary: DataSummary | None = None

    def __len__(self) -> int:
        return len(self.X)

    @property
    def is_classification(self) -> bool:
        """Whether the targets have classes."""
        return self.targets[0].classes is not None

    def take(self, sample_indices: Array) -> "Dataset":
        """Return the samples at `sample_indices`, preserving the memory order of `X`."""
        if self.X.flags.f_contiguous:
            X = self.X.T.take(sample_indices, axis=1).T
        else:
            X = self.X.take(sample_indices, axis=0)
        sample_weight = None if self.sample_weight is None else self.sample_weight[sample_indices]
        return replace(self, X=X, y=self.y[sample_indices], sample_weight=sample_weight)

    def filter_samples(self, is_kept: Array, note: str) -> "Dataset":
        """Keep the samples for which `is_kept`, recompute `has_missing` of each feature, and append `note`."""
        subset = self.take(np.flatnonzero(is_kept))
        missing_flags = np.isnan(subset.X.min(axis=0)).tolist()
        features = tuple(
            replace(feature, has_missing=has_missing) for feature, has_missing in zip(self.features, missing_flags)
        )
        return replace(subset, features=features, notes=(*self.notes, Note(note)))


def build_dataset(table: Table, target: Any, roles: ColumnRoles) -> Dataset:
    """Infer the features and targets of a training table, and encode it.

    Parameters
    ----------
    table : Table
        The raw training data.
    target : str, int, sequence or array-like
        The names of the target columns, or the target values.
    roles : ColumnRoles
        The user's selection of features, weights, column types and task.
    """
    if not len(table):
        raise TreevizError("The table has no rows. At least one is required.")
    table = declare_categorical_columns(table, roles, _parse_feature)
    target_table, target_indices = resolve_target_columns(table, target)
    candidate_indices = _select_feature_columns(table, target_indices, roles)

    inferred_targets = infer_targets(target_table, roles.task)
    y = inferred_targets.y
    is_classification = inferred_targets.targets[0].classes is not None
    parser = ColumnParser(table, target_values=TargetValues(y, is_classification))
    forced_names = to_name_list(roles.features) + to_name_list(roles.categorical) + to_name_list(roles.ordinal)
    inferred_features = infer_features(parser, candidate_indices, set(map(table.require_column, forced_names)))
    features = inferred_features.features
    X = inferred_features.X

    sample_weight = validate_sample_weight(_resolve_sample_weight(table, roles), len(table))
    targets = apply_pos_label(apply_class_names(inferred_targets.targets, roles.class_names), roles.pos_label)
    notes = tuple(map(Note, table.notes + inferred_targets.notes + inferred_features.notes))
    dataset = _drop_unlabeled_samples(Dataset(features, targets, X, y, sample_weight, notes))
    summary = DataSummary(
        source=table.source,
        rows=len(table),
        rows_left_out=len(table) - len(dataset),
        columns=tuple(map(_summarize_feature, features, X.T)),
        left_out=inferred_features.exclusion_reasons,
        targets=tuple(map(_summarize_target, targets, y.T)),
        task="classification" if is_classification else "regression",
        is_task_inferred=roles.task is None,
        merges=inferred_features.spelling_merges + inferred_targets.spelling_merges,
    )
    return replace(dataset, notes=dataset.notes + _build_leakage_notes(dataset), summary=summary)


def encode_dataset(
    features: Sequence[Feature],
    required_indices: Iterable[int],
    targets: Sequence[Target],
    table: Table,
    y: Any,
    sample_weight: Any = None,
) -> Dataset:
    """Encode a table with the schema of an existing model or dataset.

    Parameters
    ----------
    features : sequence of Feature
        The existing features.
    required_indices : iterable of int
        The features that `table` must contain.
    targets : sequence of Target
        The existing targets. Classes that occur only in `y` are appended.
    table : Table
        The raw data.
    y : str, sequence, array-like or None
        The names of the target columns, or the target values. If None, the names are those of `targets`.
    sample_weight : array-like, optional
        One weight per row of `table`.
    """
    if y is None:
        y = find_target_names(targets, table)
    if y is None:
        parameter = format_target_parameter()
        if not targets[0].name:
            raise TreevizError(f"The model does not store the name of its target. Pass {parameter}.")
        raise TreevizError(f"The data has no target column {targets[0].name!r}. Add it, or pass {parameter}.")
    target_table, target_indices = resolve_target_columns(table, y)
    table = drop_target_columns(features, table, target_indices)
    targets = add_unseen_classes(targets, target_table)
    encoded_y = encode_targets(targets, target_table)
    sample_weight = validate_sample_weight(sample_weight, len(table))
    X = encode_features(features, required_indices, table)
    notes = tuple(map(Note, table.notes))
    return _drop_unlabeled_samples(Dataset(tuple(features), targets, X, encoded_y, sample_weight, notes))


def validate_sample_weight(sample_weight: Any, n_samples: int) -> FloatArray | None:
    """Return `sample_weight` as `n_samples` finite, non-negative floats that are not all zero, or None for None."""
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight)
    if weights.shape != (n_samples,) or weights.dtype.kind not in "biuf":
        raise TreevizError(
            f"{format_parameter('sample_weight', flag='--weight')} must have one number for each of the "
            f"{n_samples:,} samples; got shape {weights.shape} and dtype {weights.dtype}."
        )
    if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.max() > 0):
        raise TreevizError(
            f"{format_parameter('sample_weight', flag='--weight')} must be finite, non-negative and not all zero; "
            f"got values from {float(weights.min()):g} to {float(weights.max()):g}."
        )
    return weights.astype(np.float64)


def _parse_feature(table: Table, column_index: int) -> Feature:
    return ColumnParser(table).parse_column(column_index).feature


def _drop_unlabeled_samples(dataset: Dataset) -> Dataset:
    is_labeled = np.asarray(~np.isnan(dataset.y).any(axis=1))
    if not is_labeled.any():
        raise TreevizError("Every row has a missing target value. At least one row must have a value for each target.")
    if is_labeled.all():
        return dataset
    note = f"Excluded {np.sum(~is_labeled):,} of {len(dataset):,} rows, where the target is missing."
    return dataset.filter_samples(is_labeled, note)


def _select_feature_columns(table: Table, target_indices: list[int], roles: ColumnRoles) -> list[int]:
    """Return the indices of the columns that are candidates for features."""
    if roles.features is None:
        column_indices = [index for index in range(table.n_columns) if index not in target_indices]
    else:
        column_indices = list(dict.fromkeys(map(table.require_column, to_name_list(roles.features))))
        if selected_targets := set(column_indices) & set(target_indices):
            raise TreevizError(
                f"Column {table.get_column_name(min(selected_targets))!r} is the target. "
                f"Remove it from {format_parameter('features')}."
            )
    ignored_indices = set(map(table.require_column, to_name_list(roles.ignore) + to_name_list(roles.weight)))
    if table.original_names and roles.features is None:
        # A second column with the target's name is most likely a copy of the target.
        target_names = {table.original_names[index] for index in target_indices} - {""}
        ignored_indices |= {index for index, name in enumerate(table.original_names) if name in target_names}
    return [index for index in column_indices if index not in ignored_indices]


def _resolve_sample_weight(table: Table, roles: ColumnRoles) -> Any:
    """Return the values of the column `roles.weight` if it is set, and otherwise `roles.sample_weight`."""
    if roles.weight is None:
        return roles.sample_weight
    if roles.sample_weight is not None:
        raise TreevizError(
            f"{format_parameter('weight')} and {format_parameter('sample_weight')} are mutually exclusive. Pass one."
        )
    column_index = table.require_column(roles.weight)
    weights = encode_numbers(table, column_index, table.get_column_name(column_index), InputFormat(is_fraction=True))
    invalid_indices = np.flatnonzero(~((weights >= 0) & (weights < np.inf)))
    if len(invalid_indices):
        row_index = invalid_indices.item(0)
        raise TreevizError(
            f"With {format_parameter('weight', roles.weight)}, the weight on {table.describe_row_location(row_index)} "
            f"is {float(weights[row_index]):g}. Each weight must be finite and non-negative."
        )
    return weights


def _summarize_feature(feature: Feature, values: Array) -> ColumnSummary:
    n_missing = int(np.isnan(values).sum()) if feature.has_missing else 0
    categories = feature.categories
    if categories is None:
        time_kind = feature.input_format.time_kind
        column_type = _SUMMARY_TYPE_BY_TIME_KIND[time_kind] if time_kind else "number"
        return ColumnSummary(feature.name, column_type, n_missing)
    if 1 <= len(categories) <= 2 and all(isinstance(label, bool) for label in categories):
        column_type = "boolean"
    elif feature.is_ordered:
        column_type = "ordered"
    else:
        column_type = "category"
    return ColumnSummary(feature.name, column_type, n_missing, len(categories))


def _summarize_target(target: Target, values: Array) -> ColumnSummary:
    summary = _summarize_feature(Feature(target.name or "y", categories=target.classes, has_missing=True), values)
    is_numeric = all(type(label) in (int, float) for label in target.classes or ())
    return replace(summary, type="number") if is_numeric else summary


def _build_leakage_notes(dataset: Dataset) -> tuple[Note, ...]:
    """Return a note on the features that almost determine the first target, if there are any."""
    if len(dataset.features) < 2:
        return ()
    feature_indices = detect_target_leakage(dataset.X, dataset.features, dataset.y[:, 0], dataset.is_classification)
    if not feature_indices:
        return ()
    subject = format_items([dataset.features[index].name for index in feature_indices])
    if len(feature_indices) > 1:
        subject = f"each of {subject}"
    # `serialization.migrations` restores the note's code from the words "Possible target leakage".
    text = (
        f"Possible target leakage: {subject} alone predicts the target almost perfectly. "
        f"If a column is not available at prediction time, list it in {format_parameter('ignore')}."
    )
    return (Note(text, NoteCode.TARGET_LEAKAGE),)
