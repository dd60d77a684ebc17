"""Presents regression values."""

from functools import cached_property

import numpy as np

from treeviz._utils.arrays import Array, FloatArray, IntArray
from treeviz._utils.language import (
    mark_message,
    translate,
)
from treeviz.tree.outputs import CONSTRAINED, MEAN, MEDIAN
from treeviz.tree.tree import Tree
from treeviz.view.formatters.base import Legend, OutputFormatter, compute_value_range
from treeviz.view.message_templates import fill_template, translate_plurals
from treeviz.view.number_format import (
    StringArray,
    format_rounded_numbers,
    make_empty_strings,
)
from treeviz.view.theme import N_COLOR_STEPS

_VALUE_TEMPLATES = {
    MEAN: mark_message("mean {value}"),
    MEDIAN: mark_message("median {value}"),
    CONSTRAINED: mark_message("value {value}"),
}


class RegressionFormatter(OutputFormatter):
    """Formats `RegressionValues`."""

    task_name = "regression"

    @cached_property
    def value_labels_by_target(self) -> list[StringArray]:
        """For each target, the formatted value."""
        return [self._format_target_values(target_index) for target_index in range(len(self.tree.targets))]

    @cached_property
    def value_labels(self) -> StringArray:
        """The values, after their target names if there are several."""
        return self._join_targets(self.value_labels_by_target, " = ")

    @property
    def headings(self) -> StringArray:
        """The same as `distribution_labels`."""
        return self.distribution_labels

    @cached_property
    def distribution_labels(self) -> StringArray:
        """The name of the statistic, then its value."""
        statistic = self.tree.outputs.statistic
        template = translate(_VALUE_TEMPLATES.get(statistic, _VALUE_TEMPLATES[CONSTRAINED]))
        prefix, _, suffix = template.partition("{value}")
        labels_by_target = []
        for target_index, values in enumerate(self.node_values.T):
            labels = format_rounded_numbers(
                values, compute_value_range(self.tree, target_index), prefix, abbreviate=True
            )
            labels = labels + suffix if suffix else labels
            if self.tree.outputs.is_constrained:
                labels_by_target.append(fill_template(translate("constrained {figure}"), figure=labels))
            else:
                labels_by_target.append(self.mark_weighted(labels))
        return self._join_targets(labels_by_target)

    def format_support(self, sample_counts: IntArray | None) -> StringArray:
        """Return the name of the statistic, followed by `sample_counts`."""
        if self.tree.outputs.is_constrained:
            return self._format_constrained_support(self._repeat_label(translate("value")), sample_counts)
        is_median = self.tree.outputs.statistic == MEDIAN
        if sample_counts is None:
            labels = self._repeat_label(translate("median") if is_median else translate("mean"))
        elif is_median:
            labels = translate_plurals("median of {count} row", "median of {count} rows", sample_counts)
        else:
            labels = translate_plurals("mean of {count} row", "mean of {count} rows", sample_counts)
        return self.mark_weighted(labels)

    def format_sample_details(self) -> StringArray:
        """Return the observed training means of a constrained tree, and empty strings for other trees."""
        statistics = self.tree.annotations.reference_statistics
        if self.tree.outputs.is_constrained and statistics and statistics.is_training and statistics.values is not None:
            means = self.format_sample_means(statistics.values[self.node_indices, 0])
            return fill_template(translate("observed mean {value}"), value=means)
        return make_empty_strings(len(self.node_indices))

    def format_impurities(self, impurities: FloatArray, name: str) -> StringArray:
        """Format `impurities` with four significant digits after their `name`."""
        return format_rounded_numbers(impurities, prefix=f"{name} ", abbreviate=True)

    def get_prediction_column(self) -> tuple[str, Array]:
        """Return the column of values, named after their statistic if it is a mean or a median."""
        statistic = self.tree.outputs.statistic
        name = self.weighted_prefix + statistic if statistic in (MEAN, MEDIAN) else "prediction"
        return name.replace(" ", "_"), self.node_values[:, 0]

    @property
    def gauge_levels(self) -> FloatArray | None:
        """The same as `color_values`."""
        return self.color_values if self.has_internal_values else None

    @property
    def color_values(self) -> FloatArray:
        """The value's position within `color_limits`."""
        return self._normalize_values(self.color_limits)

    def compute_color_indices(self, limits: tuple[float, float]) -> IntArray:
        """Return the nearest step of a sequential palette that spans `limits`."""
        return np.rint(self._normalize_values(limits) * (N_COLOR_STEPS - 1)).astype(np.intp)

    def build_legend(self, pruned_tree: Tree, node_colors: list[str], chart_colors: list[str]) -> Legend:
        """Label the ends of `node_colors`, at the precision of the values of `pruned_tree`."""
        low_label, high_label = format_rounded_numbers(
            np.array(self.color_limits), compute_value_range(pruned_tree), abbreviate=True
        )
        if low_label == high_label:
            return []
        return [
            (node_colors[0], translate("low {value}").format(value=low_label)),
            (node_colors[-1], translate("high {value}").format(value=high_label)),
        ]

    def get_chart_mark(self, node_index: int) -> float | None:
        """Return the prediction of the node at `node_index`."""
        return self.tree.outputs.values.item(node_index, 0)

    def _format_target_values(self, target_index: int) -> StringArray:
        return format_rounded_numbers(self.node_values[:, target_index], compute_value_range(self.tree, target_index))

    def _normalize_values(self, limits: tuple[float, float]) -> FloatArray:
        low, high = limits
        return (self.node_values[:, 0] - low) / (high - low or 1)
