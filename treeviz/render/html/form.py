"""The fields of the explorer's form, and their initial values. See templates/viewer/sample_form.js."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from treeviz._utils.arrays import FloatArray
from treeviz.analysis.decision_path import encode_sample
from treeviz.schema.features import Feature, Label, format_label
from treeviz.tabular.category_encoding import UNSEEN_CODE
from treeviz.tabular.float_precision import get_missing_sentinels
from treeviz.tabular.parsing.datetimes import format_datetime
from treeviz.tabular.value_ranges import mark_value_ranges
from treeviz.tree.ensemble import Forest
from treeviz.tree.tree import Tree
from treeviz.view.condition_format import sanitize_label
from treeviz.view.results.forest_explanation import explain_ensemble_prediction
from treeviz.view.tree_view import TreeView


class FormPayload(NamedTuple):
    """By feature index, the description of each field, and its initial text if there is a highlighted sample.

    A category is given as its code, and a missing value as "". A feature that no decision path reads is None, so
    that the page does not disclose its value.
    """

    features: dict[int, dict[str, Any]]
    values: dict[int, str | None] | None


def build_form_payload(view: TreeView, forest: Forest | None) -> FormPayload:
    """Describe the features of the tree of `view`, or those of its whole ensemble `forest`."""
    model: Tree | Forest = view.tree if forest is None else forest
    features, indices = model.features, model.used_features
    if forest is not None and forest.samples:
        features = mark_value_ranges(features, forest.samples.X, indices)
    fields = {index: _describe_feature(features[index]) for index in indices}
    if view.decision_path is None:
        return FormPayload(fields, None)

    values, encoded = view.decision_path.values, view.decision_path.encoded
    if forest is not None:
        values_by_name = explain_ensemble_prediction(forest, view.options.row).values
        values = {
            index: values_by_name[features[index].name] for index in indices if features[index].name in values_by_name
        }
        _, encoded, _ = encode_sample(forest, view.options.row)
    return FormPayload(fields, dict.fromkeys(indices) | _format_form_values(features, values, encoded))


def _describe_feature(feature: Feature) -> dict[str, Any]:
    input_format = feature.input_format
    category_labels = None
    if feature.categories is not None:
        category_labels = [sanitize_label(format_label(category)) for category in feature.categories]
    time_kind = input_format.time_kind
    range_labels = [
        format_datetime(end, time_kind) if time_kind else format_label(float(end)) for end in feature.value_range
    ]
    return {
        "name": sanitize_label(feature.name),
        "categories": category_labels,
        "sourceCodes": feature.source_codes,
        "timeKind": time_kind,
        "unit": input_format.unit,
        "fillValue": input_format.fill_value,
        # These are strings, because JSON has no Infinity.
        "missingSentinels": [json.dumps(sentinel) for sentinel in get_missing_sentinels(input_format)],
        "zeroTolerance": input_format.zero_tolerance,
        "allowsPercent": input_format.unit == "%" or input_format.is_fraction,
        "isInteger": bool(feature.is_integer),
        "integerRange": feature.integer_range or None,
        "range": feature.value_range or None,
        "rangeLabel": " to ".join(range_labels),
    }


def _format_form_values(
    features: Sequence[Feature], values: Mapping[int, Label], encoded: FloatArray
) -> dict[int, str]:
    form_values = {}
    for index, value in values.items():
        if value is None:
            form_values[index] = ""
        elif features[index].categories is not None:
            form_values[index] = str(int(np.fmax(encoded[index], UNSEEN_CODE)))
        else:
            form_values[index] = format_label(value)
    return form_values
