"""Selection, type inference and encoding of the target columns."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from treeviz._utils.arrays import Array, FloatArray
from treeviz._utils.text import format_count
from treeviz.exceptions import TreevizError, format_items, format_parameter
from treeviz.schema.data_summary import SpellingMerge
from treeviz.schema.features import MAX_CLASSES, Feature, Label, Target, format_label, to_label
from treeviz.tabular.category_encoding import UNSEEN_CODE, encode_categories
from treeviz.tabular.dataframes import to_table
from treeviz.tabular.derived import get_input_features
from treeviz.tabular.encoding import encode_numbers
from treeviz.tabular.inference.column_types import ColumnParser, TypedColumn
from treeviz.tabular.messages import format_target_parameter
from treeviz.tabular.parsing.cells import Cells, to_cell_array
from treeviz.tabular.parsing.numbers import parse_number
from treeviz.tabular.table import Table

# An integer target with at most this many unique values implies classification.
MAX_INFERRED_INTEGER_CLASSES = 10
_MAX_TARGET_MAGNITUDE = 1e70


class InferredTargets(NamedTuple):
    """The targets of a training table, their encoded values, and what to report about them."""

    targets: tuple[Target, ...]
    # Class codes or numbers, with one column per target and NaN where the target is missing.
    y: FloatArray
    notes: tuple[str, ...]
    spelling_merges: tuple[SpellingMerge, ...]


def resolve_target_columns(table: Table, target: Any) -> tuple[Table, list[int]]:
    """Return the target values as a table, and the indices of the columns of `table` that contain them.

    `target` is a column name or index, a list of column names, or one or more values per row.
    """
    if (names := _get_target_column_names(target, len(table))) is not None:
        column_indices = [table.require_column(name) for name in names]
        return table.select_columns(column_indices), column_indices
    target_table = _convert_target_values(target)
    if len(target_table) != len(table):
        raise TreevizError(
            f"The data has {len(table):,} rows, but {len(target_table):,} target values. Pass one value per row."
        )
    # A Series that was taken from the table must not remain among the features.
    column_indices = []
    for name, cells in zip(target_table.names or (), target_table.cells):
        column_index = table.find_column(name)
        if column_index is not None and _are_cells_equal(table.cells[column_index], cells):
            column_indices.append(column_index)
    return target_table, column_indices


def _get_target_column_names(target: Any, n_rows: int) -> Sequence[Any] | None:
    """Return `target` as a list of column names, or None if it holds values."""
    if isinstance(target, str | int):
        return [target]
    if isinstance(target, list | tuple) and 0 < len(target) < n_rows and all(isinstance(name, str) for name in target):
        return target
    return None


def _convert_target_values(target: Any) -> Table:
    if hasattr(target, "columns"):
        return to_table(target)
    if hasattr(target, "to_frame"):
        target_table = to_table(target.to_frame())
        name = getattr(target, "name", None)
        if name and isinstance(name, str):
            return target_table
        # `infer_targets` calls an unnamed target "y".
        declared_categories = dict(zip(["y"], target_table.declared_categories.values()))
        return Table(target_table.cells, declared_categories=declared_categories)
    cells = to_cell_array(target)
    if cells.ndim == 1:
        return Table([cells])
    if cells.ndim == 2:
        return to_table(target)
    raise TreevizError(f"The target must be a column name or one value per row; got {target!r:.60}.")


def _are_cells_equal(first_cells: Cells, second_cells: Cells) -> bool:
    # As strings, NaN equals NaN.
    return np.array_equal(np.array(first_cells.tolist(), str), np.array(second_cells.tolist(), str))


def find_target_names(targets: Sequence[Target], table: Table) -> str | list[str] | None:
    """Return the name of the only one of `targets`, or a list of names, or None unless `table` has all of them."""
    names = [target.name for target in targets if target.name and table.find_column(target.name) is not None]
    if len(names) < len(targets):
        return None
    return names[0] if len(names) == 1 else names


def drop_target_columns(features: Sequence[Feature], table: Table, target_indices: Sequence[int]) -> Table:
    """Remove the columns at `target_indices` if the rest of `table` can then be matched to `features` by position."""
    if target_indices and table.n_columns == len(get_input_features(features)) + len(target_indices):
        return table.select_columns([index for index in range(table.n_columns) if index not in target_indices])
    return table


def infer_targets(target_table: Table, task: str | None) -> InferredTargets:
    """Encode each column of `target_table` for `task`: "classification", "regression", or None to infer it."""
    names: Sequence[str | None] = target_table.names or [None] * target_table.n_columns
    if not target_table.names:
        target_table = replace(target_table, names=("y",) * target_table.n_columns)
    parser = ColumnParser(target_table, force_classification=task == "classification")
    columns = [parser.parse_column(index, is_target=True) for index in range(target_table.n_columns)]
    for column in columns:
        if np.isnan(column.values).all():
            raise TreevizError(f"The target {column.feature.name!r} is missing in every row. Select another column.")

    is_regression = (task or _infer_task(columns)) == "regression"
    targets = []
    encoded_columns = []
    for name, column in zip(names, columns):
        classes = None
        if is_regression:
            values = _encode_regression_target(column.values, column.feature)
        else:
            values, classes = _encode_classification_target(column.values, column.feature)
        targets.append(Target(name, classes=classes, input_format=column.feature.input_format))
        encoded_columns.append(values)
    return InferredTargets(
        targets=tuple(targets),
        y=np.column_stack(encoded_columns).astype(np.float64, copy=False),
        notes=tuple(note for column in columns for note in column.notes),
        spelling_merges=tuple(merge for column in columns for merge in column.spelling_merges),
    )


def _infer_task(columns: Sequence[TypedColumn]) -> str:
    if all(map(_has_class_labels, columns)):
        return "classification"
    if any(column.feature.categories for column in columns):
        raise TreevizError("The targets mix classes and numbers. Fit separate trees for classification and regression.")
    return "regression"


def _has_class_labels(column: TypedColumn) -> bool:
    if column.feature.categories is not None:
        return True
    unique_values = np.unique(column.values[~np.isnan(column.values)])
    return len(unique_values) <= MAX_INFERRED_INTEGER_CLASSES and bool((unique_values % 1 == 0).all())


def _encode_regression_target(values: Array, feature: Feature) -> Array:
    if feature.categories is not None:
        numbers = [parse_number(label) for label in feature.categories]
        if None in numbers:
            raise TreevizError(
                f"Regression requires a numeric target, but {feature.name!r} contains "
                f"{format_items(feature.categories, 3)}. Set {format_parameter('task', 'classification')}, "
                f"with a {format_parameter('criterion')} such as gini or entropy."
            )
        # A missing code becomes -1, which selects the appended NaN.
        values = np.array([*numbers, np.nan])[np.nan_to_num(values, nan=-1).astype(np.intp)]
    if float(np.nanmax(np.abs(values))) > _MAX_TARGET_MAGNITUDE:
        raise TreevizError(
            f"The target {feature.name!r} has values whose magnitude exceeds the limit of {_MAX_TARGET_MAGNITUDE:g}. "
            "Rescale it."
        )
    return values


def _encode_classification_target(values: Array, feature: Feature) -> tuple[FloatArray, tuple[Label, ...]]:
    """Return the class codes of `values`, and the classes."""
    codes = values
    classes = feature.categories
    if classes is None:
        is_present = ~np.isnan(values)
        unique_values = np.unique(values[is_present])
        classes = tuple(int(value) if value % 1 == 0 else value for value in unique_values.tolist())
        codes = np.where(is_present, np.searchsorted(unique_values, values), np.nan)
    if len(classes) > MAX_CLASSES:
        raise TreevizError(
            f"The target {feature.name!r} has {len(classes):,} classes, and the limit is {MAX_CLASSES:,}. "
            f"Select another target, or set {format_parameter('task', 'regression')} if it is numeric."
        )
    return codes, classes


def encode_targets(targets: Sequence[Target], target_table: Table) -> FloatArray:
    """Encode `target_table` as the class codes or numbers of a fitted model's `targets`."""
    if target_table.n_columns != len(targets):
        raise TreevizError(
            f"The model predicts {format_count(len(targets), 'target')}, but {format_target_parameter()} has "
            f"{format_count(target_table.n_columns, 'column')}. Pass one column per target."
        )
    encoded_columns = []
    for column_index, target in enumerate(targets):
        if target.classes is None:
            encoded_columns.append(encode_numbers(target_table, column_index, target.name or "y", target.input_format))
            continue
        codes = _encode_classes(target, target_table, column_index)
        is_unseen = codes == UNSEEN_CODE
        if is_unseen.any():
            label = to_label(target_table.cells[column_index][int(np.argmax(is_unseen))])
            raise TreevizError(
                f"The label {label!r} is not one of the model's classes: {format_items(target.classes)}. "
                "Use the labels of the training data."
            )
        encoded_columns.append(codes)
    return np.column_stack(encoded_columns).astype(np.float64)


def _encode_classes(target: Target, target_table: Table, column_index: int) -> FloatArray:
    """Match each cell to a class label, or else to a class name."""
    codes = encode_categories(target_table, column_index, target.classes or (), target.input_format)
    is_unseen = codes == UNSEEN_CODE
    if not is_unseen.any():
        return codes
    name_codes = encode_categories(target_table, column_index, target.names, target.input_format)
    return np.where(is_unseen, name_codes, codes)


def add_unseen_classes(targets: Sequence[Target], target_table: Table) -> tuple[Target, ...]:
    """Append to `targets` the classes that occur only in `target_table`, so that their samples count as errors."""
    extended_targets = list(targets)
    for column_index, (target, cells) in enumerate(zip(targets, target_table.cells)):
        if target.classes is None:
            continue
        is_unseen = _encode_classes(target, target_table, column_index) == UNSEEN_CODE
        unseen_classes = tuple(dict.fromkeys(map(to_label, cells.take(np.flatnonzero(is_unseen)).tolist())))
        # If every label is unseen, the column is not this model's target, and `encode_targets` reports it.
        if unseen_classes and not is_unseen.all() and len(unseen_classes) < MAX_CLASSES:
            extended_targets[column_index] = replace(
                target,
                classes=target.classes + unseen_classes,
                class_names=(*target.names, *map(format_label, unseen_classes)),
            )
    return tuple(extended_targets)


def apply_class_names(targets: Sequence[Target], class_names: Any) -> tuple[Target, ...]:
    """Return `targets` with display names for their classes.

    `class_names` is None, a mapping from label to name, a list in class order, or a list with one of these per target.
    """
    if class_names is None:
        return tuple(targets)
    parameter = format_parameter("class_names")
    if targets[0].classes is None:
        raise TreevizError(f"{parameter} requires classification, but a regression model has no classes. Omit it.")
    if not hasattr(class_names, "__iter__") or isinstance(class_names, str):
        raise TreevizError(f"{parameter} must be a list or a mapping; got {class_names!r:.60}.")
    is_per_target = False
    if not isinstance(class_names, Mapping):
        class_names = list(class_names)
        is_per_target = len(class_names) == len(targets) and not any(map(np.isscalar, class_names))
    names_by_target = class_names if is_per_target else [class_names] * len(targets)
    return tuple(
        replace(target, class_names=_resolve_class_names(target, names))
        for target, names in zip(targets, names_by_target)
    )


def apply_pos_label(targets: tuple[Target, ...], pos_label: Any) -> tuple[Target, ...]:
    """Make `pos_label`, a class label or its displayed name, the positive class of the first of `targets`."""
    if pos_label is None:
        return targets
    target, parameter = targets[0], format_parameter("pos_label", pos_label)
    if target.classes is None:
        raise TreevizError(f"{parameter} selects a class, and a regression target has no classes. Remove it.")
    try:
        return (replace(target, positive_code=target.find_class(pos_label)), *targets[1:])
    except TreevizError:
        raise TreevizError(f"{parameter} is not a class. The classes are {format_items(target.names)}.") from None


def _resolve_class_names(target: Target, class_names: Any) -> tuple[str, ...]:
    if isinstance(class_names, Mapping):
        names = list(target.names)
        for label, name in class_names.items():
            names[target.find_class(label)] = str(name)
        return tuple(names)
    classes = target.classes or ()
    if len(class_names) != len(classes):
        raise TreevizError(
            f"{format_parameter('class_names')} needs {len(classes)} names, for {format_items(classes)}; got "
            f"{len(class_names)}. List them in that order, or pass a mapping from label to name."
        )
    return tuple(map(str, class_names))
