"""Builds the row that the command line's --row, --row-id and --set describe."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from treeviz.analysis.decision_path import decode_feature_value
from treeviz.exceptions import TreevizError, format_items, format_suggestion
from treeviz.schema.features import Feature, format_label
from treeviz.tabular.category_encoding import UNSEEN_CODE, encode_categories
from treeviz.tabular.column_matching import ensure_derived_columns, match_columns
from treeviz.tabular.derived import get_input_features
from treeviz.tabular.encoding import encode_column
from treeviz.tabular.parsing.cells import factorize_cells, is_blank
from treeviz.tabular.table import Table, make_single_cell
from treeviz.tree.model import Model

_MAX_LISTED_CATEGORIES = 30
_MAX_LISTED_ROWS = 5


def resolve_selected_row(
    model: Model, table: Table | None, row_index: int | None, assignments: Sequence[str]
) -> dict[str, Any] | None:
    """Return feature values by name, or None if no row is selected.

    Parameters
    ----------
    model : Model
        The model that reads the row.
    table : Table or None
        The table to take the row from.
    row_index : int or None
        The value of --row, or the result of `find_row_by_id`.
    assignments : sequence of str
        The values of --set, as COLUMN=VALUE. They override the row's.
    """
    if row_index is None and not assignments:
        return None
    row = {} if row_index is None else _read_table_row(model, table, row_index)
    # A feature that `feature_names` renamed has two names.
    features_by_name = {name: feature for feature in model.features for name in (feature.source_name, feature.name)}
    header = Table([], tuple(features_by_name))
    for assignment in assignments:
        if "=" not in assignment:
            raise TreevizError(
                f"--set {assignment!r} has no value. Write COLUMN=VALUE, or COLUMN= for a missing value."
            )
        name, text = _split_assignment(assignment, header)
        feature_index = header.find_column(name)
        if feature_index is None:
            raise TreevizError(f"The model has no feature {name!r}. {format_suggestion(name, header.names or ())}")
        feature = features_by_name[header.get_column_name(feature_index)]
        if _is_computed(feature):
            raise TreevizError(f"The pipeline derives {feature.name!r}. Set the columns that it is derived from.")
        row[feature.name] = _parse_value(
            feature, text, rejects_unseen=model.is_trained and not feature.has_unlisted_categories
        )
    return row


def find_row_by_id(table: Table | None, row_id: str) -> int:
    """Return the index of the only row of `table` that matches `row_id`, the COLUMN=VALUE of --row-id."""
    if table is None:
        raise TreevizError("--row-id needs a table to take the row from. Add --data FILE.")
    name, text = _split_assignment(row_id, table)
    if not text:
        raise TreevizError(f"--row-id {row_id!r} has no value. Write COLUMN=VALUE.")
    unique_cells, cell_indices = factorize_cells(table.cells[table.require_column(name)])
    # Identifiers are compared as text, so that 007 is not 7.
    is_match = np.array([not is_blank(cell) and format_label(cell).strip() == text for cell in unique_cells], bool)
    row_indices = np.flatnonzero(is_match[cell_indices]).tolist()
    if not row_indices:
        raise TreevizError(f"--row-id matches no row: the column {name!r} has no value {text!r}.")
    if len(row_indices) > 1:
        raise TreevizError(
            f"--row-id {row_id!r} matches {len(row_indices):,} rows: {format_items(row_indices, _MAX_LISTED_ROWS)}. "
            "Select one with --row N."
        )
    return int(row_indices[0])


def _read_table_row(model: Model, table: Table | None, row_index: int) -> dict[str, Any]:
    if table is None:
        raise TreevizError("--row needs a table to take the row from. Add --data FILE.")
    if not 0 <= row_index < len(table):
        raise TreevizError(f"--row must be from 0 to {len(table) - 1}; got {row_index}.")
    indices = model.used_features
    if any(model.features[index].is_derived for index in indices):
        # Derived features are recomputed from all the inputs, so that --set affects them.
        indices = [*range(len(get_input_features(model.features))), *indices]
    table = ensure_derived_columns(model.features, model.used_features, table)
    column_indices, row = match_columns(model.features, table), {}
    for index in indices:
        feature, column_index = model.features[index], column_indices[index]
        if column_index is not None and not _is_computed(feature):
            # The whole column is parsed, because the other rows determine its date order and decimal separator.
            value = encode_column(feature, table, column_index).item(row_index)
            row[feature.name] = decode_feature_value(feature, value, table.cells[column_index][row_index])
    return row


def _is_computed(feature: Feature) -> bool:
    return feature.copy_of is not None or bool(feature.pipeline_step and feature.compute_values)


def _split_assignment(assignment: str, table: Table) -> tuple[str, str]:
    """Return the name and the value's text in `assignment`, preferring a name that is a column of `table`."""
    # Both a name and a value can contain "=", so each occurrence is tried.
    for offset, character in enumerate(assignment):
        if character == "=" and table.find_column(assignment[:offset]) is not None:
            return assignment[:offset], assignment[offset + 1 :].strip()
    name, _, text = assignment.partition("=")
    return name, text.strip()


def _parse_value(feature: Feature, text: str, rejects_unseen: bool) -> Any:
    table = Table([make_single_cell(text)], (feature.name,))
    if feature.categories is None or feature.bin_edges:
        value = encode_column(feature, table, 0).item()
        if np.isinf(value):
            raise TreevizError(f"{feature.name!r} cannot be infinite. Give a number such as 7.75.")
    else:
        value = encode_categories(table, 0, feature.categories, feature.input_format, True).item()
        if value == UNSEEN_CODE and feature.categories and rejects_unseen:
            categories = format_items(feature.categories, _MAX_LISTED_CATEGORIES)
            raise TreevizError(f"{text!r} is not a category of {feature.name!r}. Its categories are {categories}.")
    return decode_feature_value(feature, value, text)
