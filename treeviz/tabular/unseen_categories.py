"""Warnings about categories that were not in a model's training data."""

import warnings
from collections.abc import Iterable, Sequence

import numpy as np

from treeviz._utils.arrays import Array
from treeviz._utils.text import format_count
from treeviz.exceptions import TreevizWarning, format_items
from treeviz.schema.features import MIN_GROUP_SIZE, Feature, to_label
from treeviz.tabular.category_encoding import UNSEEN_CODE
from treeviz.tabular.column_matching import ensure_derived_columns, match_columns
from treeviz.tabular.parsing.cells import factorize_cells
from treeviz.tabular.table import Table

_MAX_LISTED_CATEGORIES = 3


def warn_unseen_categories(features: Sequence[Feature], feature_indices: Iterable[int], table: Table, X: Array) -> None:
    """Issue a TreevizWarning for each of the `features` at `feature_indices` that has unseen categories.

    `X` is the encoding of `table`, which supplies the labels for the message.
    """
    for feature_index in feature_indices:
        feature = features[feature_index]
        if not _should_report_unseen(feature):
            continue
        row_indices = np.flatnonzero(X[:, feature_index] == UNSEEN_CODE)
        if not len(row_indices):
            continue
        derived_table = ensure_derived_columns(features, [feature_index], table)
        column_index = match_columns(features, derived_table)[feature_index] or 0
        unseen_values, _ = factorize_cells(derived_table.cells[column_index].take(row_indices))
        message = _format_unseen_message(feature, len(row_indices), unseen_values)
        warnings.warn(message, TreevizWarning, stacklevel=4)


def _should_report_unseen(feature: Feature) -> bool:
    """Return whether a category that `feature` does not list is unusual enough to report."""
    # XGBoost stores only the codes that its splits list.
    if not feature.categories or feature.input_format.floors_codes:
        return False
    if not feature.has_unlisted_categories:
        return True
    # If the samples were counted, redaction removed only rare labels.
    has_sample_counts = bool(feature.frequent_codes) or not feature.input_format.keeps_na_tokens
    return feature.source_codes is not None and has_sample_counts


def _format_unseen_message(feature: Feature, n_rows: int, unseen_values: Sequence[object]) -> str:
    labels = format_items([to_label(value) for value in unseen_values], _MAX_LISTED_CATEGORIES)
    description = "unseen categories"
    if feature.source_codes is not None:
        description += f", or categories with fewer than {MIN_GROUP_SIZE} training samples,"
    return f"Feature {feature.name!r} has {description} in {format_count(n_rows, 'row')}: {labels}."
