"""The columns of the explorer's indented layout, for templates/viewer/indented.js."""

from typing import Any, NamedTuple

import numpy as np

from treeviz.view.node_table import ValueBars, build_table_columns, build_table_footnotes
from treeviz.view.number_format import StringArray, format_with_template
from treeviz.view.tree_view import TreeView

# For a tree that is too large to hold a second set of labels: by column, the node field and the label of its cards.
_CARD_LABELS = {"rows": ("rows", "sampleCount"), "value": ("mix", "distribution"), "impurity": ("impurity", "impurity")}


class TablePayload(NamedTuple):
    """The definitions of the `columns`, the per-node `labels` that they name, and the table's `footnotes`."""

    columns: list[dict[str, Any]]
    labels: dict[str, StringArray]
    footnotes: list[str]


def build_table_payload(view: TreeView, has_own_labels: bool) -> TablePayload:
    """Describe the table of `view`, which shows the whole tree. Unless `has_own_labels`, reuse the cards' labels."""
    if not has_own_labels:
        is_stacked = view.formatter.class_fractions is not None
        definitions = [
            _define_column(name, "", label_name, hasBars=name == "value", isStacked=is_stacked)
            for name, (field, label_name) in _CARD_LABELS.items()
            if field in view.enabled_fields
        ]
        return TablePayload([*definitions, _define_column("id", "", "")], {}, [])

    columns = build_table_columns(view)
    definitions, labels = [], {}
    for column in columns:
        label_name, bars = f"{column.name}Cell", column.bars
        definition = _define_column(column.name, column.heading, label_name, hasBars=bars is not None)
        if column.name == "prediction":
            # Any node becomes a leaf when it is collapsed.
            labels[label_name] = view.formatter.value_labels
            definition["isForLeaves"] = len(view) > 1 and not column.texts[0]
        elif column.name != "id":
            labels[label_name] = column.texts
        if column.name == "value" and isinstance(bars, ValueBars):
            definition |= {"origin": bars.origin, "reference": bars.reference}
            labels["bar"] = format_with_template("%.3f", bars.ends)
            for bounds in () if bars.intervals is None else bars.intervals.T:
                labels["bar"] += format_with_template(" %.3f", bounds)
        definition["isStacked"] = isinstance(bars, np.ndarray)
        definitions.append(definition)
    return TablePayload(definitions, labels, build_table_footnotes(view, columns))


def _define_column(name: str, heading: str, label_name: str, **properties: Any) -> dict[str, Any]:
    return {"name": name, "heading": heading, "labelName": label_name, "origin": 0, "reference": None, **properties}
