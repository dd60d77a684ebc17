"""Traces one sample from the root of a tree to its leaf."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from treeviz._utils.arrays import FloatArray
from treeviz.exceptions import TreevizError, format_suggestion
from treeviz.schema.features import Feature, Label, to_label
from treeviz.tabular.category_encoding import UNSEEN_CODE
from treeviz.tabular.column_matching import ensure_derived_columns, match_columns
from treeviz.tabular.dataframes import to_single_row_table
from treeviz.tabular.encoding import encode_column
from treeviz.tabular.parsing.datetimes import format_datetime
from treeviz.tabular.parsing.numbers import parse_number
from treeviz.tabular.table import Table
from treeviz.tree.model import Model
from treeviz.tree.tree import Tree


@dataclass(frozen=True, eq=False)
class DecisionPath:
    """The nodes that one sample visits, and its feature values. The mappings are by feature index.

    Attributes
    ----------
    nodes : list of int
        Node indices, from the root to the leaf.
    encoded : ndarray of float
        The encoded sample, as `encode_sample` returns it.
    values : dict of int to label
        The decoded value of each feature on the path, or None where it is missing.
    raw_values : dict of int to object
        The raw value of each used feature that the sample specifies.
    absent_features : frozenset of int
        The used features that the sample does not specify.
    """

    nodes: list[int]
    encoded: FloatArray
    values: dict[int, Label]
    raw_values: dict[int, Any]
    absent_features: frozenset[int]


def encode_sample(model: Model, row: Any) -> tuple[Table, FloatArray, dict[int, Any]]:
    """Encode one sample, which need not specify every feature.

    Parameters
    ----------
    model : Model
        Defines the features.
    row : row-like
        The raw feature values.

    Returns
    -------
    table : Table
        The sample as a table with one row.
    encoded : ndarray of shape (n_features + 1,)
        NaN for an absent or unused feature. The last entry is a NaN for the feature index -1 of leaves.
    raw_values : dict of int to object
        By feature index, the value of each used feature that is present.
    """
    table = ensure_derived_columns(model.features, model.used_features, to_single_row_table(row))
    column_indices = match_columns(model.features, table)
    encoded = np.full(len(model.features) + 1, np.nan)
    raw_values = {}
    for feature_index in model.used_features:
        column_index = column_indices[feature_index]
        if column_index is not None:
            encoded[feature_index] = encode_column(model.features[feature_index], table, column_index)[0]
            raw_values[feature_index] = table.cells[column_index][0]
    return table, encoded, raw_values


def build_absent_feature_error(model: Model, table: Table, feature_index: int, reason: str) -> TreevizError:
    """Return the error for a `table` that lacks the feature of `model` at `feature_index`.

    `reason` is a relative clause that states where the feature is required.
    """
    feature = model.features[feature_index]
    matched_indices = match_columns(model.features, table)
    unmatched_names = [name for index, name in enumerate(table.names or ()) if index not in matched_indices]
    fallback = (
        table.missing_column_hint if feature.pipeline_step else "Specify its value; an empty value counts as missing."
    )
    remedy = format_suggestion(feature.name, unmatched_names, fallback)
    return TreevizError(f"The row has no {feature.name!r}, {reason}. {remedy}")


def trace_decision_path(tree: Tree, row: Any) -> DecisionPath:
    """Route the raw sample `row` through `tree`. Only the features on its path are required."""
    table, encoded, raw_values = encode_sample(tree, row)
    node = 0
    nodes = [node]
    values: dict[int, Label] = {}
    while (index := tree.splits.feature.item(node)) >= 0:
        if index not in raw_values:
            raise build_absent_feature_error(
                tree, table, index, f"which its path needs at node {tree.topology.ids[node]}"
            )
        values[index] = decode_feature_value(tree.features[index], encoded.item(index), raw_values[index])
        node = tree.router.route_one_level(np.array([node]), encoded[index : index + 1]).item()
        nodes.append(node)
    return DecisionPath(nodes, encoded, values, raw_values, frozenset(tree.used_features) - raw_values.keys())


def decode_feature_value(feature: Feature, encoded_value: float, raw_value: Any) -> Label:
    """Convert `encoded_value` of `feature` to a number, label or timestamp string, or to None if it is missing.

    `raw_value` supplies what encoding discards: an unseen category, a binned number, or a number that means missing.
    """
    input_format = feature.input_format
    if feature.bin_edges or input_format.fill_value is not None:
        number = parse_number(raw_value)
        if number is not None and not math.isnan(number):
            return number
    if math.isnan(encoded_value):
        return None
    if feature.categories is not None:
        return to_label(raw_value) if encoded_value == UNSEEN_CODE else feature.categories[int(encoded_value)]
    return format_datetime(encoded_value, input_format.time_kind) if input_format.time_kind else encoded_value
