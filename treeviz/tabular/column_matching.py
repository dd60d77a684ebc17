"""Matching of a model's features to the columns of a table, by name or by position."""

import re
from collections.abc import Iterable, Sequence

from treeviz._utils.text import format_count
from treeviz.exceptions import TreevizError
from treeviz.schema.features import Feature
from treeviz.tabular.derived import add_derived_columns, get_input_features
from treeviz.tabular.table import Table

_DEFAULT_NAME = re.compile(r"x\d+")


def has_default_names(features: Sequence[Feature]) -> bool:
    """Return whether the input `features` were fitted without names and are still called x0, x1 and so on."""
    input_features = get_input_features(features)
    return all(feature.key is None and feature.name == f"x{index}" for index, feature in enumerate(input_features))


def ensure_derived_columns(features: Sequence[Feature], required_indices: Iterable[int], table: Table) -> Table:
    """Return `table` with a column for each derived feature among the `features` at `required_indices`."""
    if table.has_derived_columns or not any(feature.is_derived or feature.compute_values for feature in features):
        return table
    column_indices = match_columns(get_input_features(features), table)
    return add_derived_columns(features, required_indices, table, column_indices)


def match_columns(features: Sequence[Feature], table: Table) -> list[int | None]:
    """Return the index in `table` of each of `features`, or None for a feature that has no column.

    Raises
    ------
    TreevizError
        If the columns must be matched by position and their number differs from that of `features`.
    """
    if table.has_derived_columns:
        index_by_name = {name: index for index, name in enumerate(table.names or ())}
        return [index_by_name.get(feature.name) for feature in features]
    if any(feature.original_name is not None for feature in features):
        return _match_renamed_features(features, table)
    # The reader generates the names x0, x1 and so on for a file without a header.
    has_generated_names = table.is_headerless_file and table.original_names is None
    if table.names is not None and not (has_generated_names and table.n_columns == len(features)):
        column_indices = _match_by_name(features, table)
        if _should_match_by_name(features, table, column_indices):
            return column_indices
    return _match_by_position(features, table)


def _match_renamed_features(features: Sequence[Feature], table: Table) -> list[int | None]:
    """Match as before a `feature_names` mapping, except that a column may have a feature's displayed name."""
    restored_features = []
    for feature in features:
        has_original_column = any(
            name is not None and table.find_column(name) is not None for name in (feature.key, feature.source_name)
        )
        if not has_original_column and table.find_column(feature.name) is not None:
            feature = feature.replace_unchecked(key=feature.key and feature.name)
        else:
            feature = feature.replace_unchecked(name=feature.source_name)
        restored_features.append(feature.replace_unchecked(original_name=None))
    return match_columns(restored_features, table)


def _match_by_name(features: Sequence[Feature], table: Table) -> list[int | None]:
    """Match by the fitted keys or by the display names, whichever finds more columns."""
    key_matches = [None if feature.key is None else table.find_column(feature.key) for feature in features]
    name_matches = [table.find_column(feature.name) for feature in features]
    candidates = (name_matches, key_matches) if table.original_names else (key_matches, name_matches)
    return min(candidates, key=lambda column_indices: column_indices.count(None))


def _should_match_by_name(features: Sequence[Feature], table: Table, column_indices: list[int | None]) -> bool:
    """Return whether `column_indices`, which were matched by name, take precedence over the column order."""
    can_match_by_position = table.n_columns == len(features) and all(feature.key is None for feature in features)
    is_order_meaningful = can_match_by_position and not table.is_unordered
    if not has_default_names(features):
        return not is_order_meaningful or any(index is not None for index in column_indices)
    if is_order_meaningful and features[0].input_format.keeps_na_tokens:
        # A third-party model that was fitted on an array reads a dataframe by position, whatever its names.
        return False
    if None not in column_indices:
        return True
    # In a table whose names count from x1, that column is not the feature x1, which is the second one.
    return not can_match_by_position and table.find_column(f"x{len(features)}") is None


def _match_by_position(features: Sequence[Feature], table: Table) -> list[int | None]:
    if table.n_columns == len(features):
        return list(range(len(features)))
    # If fitting excluded some columns of an array, the names of the remaining features contain their indices.
    name_indices = [
        int(feature.name[1:]) for feature in features if feature.key is None and _DEFAULT_NAME.fullmatch(feature.name)
    ]
    if len(name_indices) == len(features) <= max(name_indices) < table.n_columns and table.names is None:
        return list(name_indices)
    raise TreevizError(
        f"The model has {format_count(len(features), 'feature')}, but the data has "
        f"{format_count(table.n_columns, 'column')}. Pass the training columns in the same order, or name the columns."
    )
