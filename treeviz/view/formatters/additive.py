"""Presents the values that one tree adds to an ensemble's score."""

from functools import cached_property
from typing import Any

import numpy as np

from treeviz._utils.arrays import Array, FloatArray, IntArray
from treeviz._utils.language import (
    translate,
    translate_plural,
)
from treeviz.tree.outputs import CONTRIBUTION
from treeviz.tree.tree import Tree
from treeviz.view.formatters.base import Legend, compute_value_range
from treeviz.view.formatters.regression import RegressionFormatter
from treeviz.view.message_templates import fill_template
from treeviz.view.number_format import (
    StringArray,
    format_rounded_numbers,
    join_nonempty_strings,
    select_strings,
)
from treeviz.view.target_format import (
    TARGET_SEPARATOR,
    format_class_names,
    format_target_names,
)
from treeviz.view.theme import Theme, blend_colors, build_palette, build_sequential_palette


class AdditiveScoreFormatter(RegressionFormatter):
    """Formats `AdditiveScores`: boosting contributions, which have a sign, and isolation path lengths."""

    predicts_targets = False

    @cached_property
    def value_labels(self) -> StringArray:
        """The name of each score, then its value."""
        scores = zip(format_target_names(self.tree), self.value_labels_by_target)
        return join_nonempty_strings(TARGET_SEPARATOR, *(f"{name} " + labels for name, labels in scores))

    @property
    def headings(self) -> StringArray:
        """The same as `value_labels`."""
        return self.value_labels

    @cached_property
    def distribution_labels(self) -> StringArray:
        """The value, which is marked as an average at an internal node."""
        template = translate("average {value}")
        return self._join_targets(
            [
                np.where(self.is_leaf, labels, fill_template(template, value=labels))
                for labels in self.value_labels_by_target
            ]
        )

    @property
    def sentence_labels(self) -> StringArray:
        """The same as `value_labels`, because a score is meaningless without its name."""
        return self.value_labels

    def format_support(self, sample_counts: IntArray | None) -> StringArray:
        """Return `sample_counts` alone, because a score is not a statistic of the samples."""
        return self.format_sample_counts(sample_counts)

    def get_prediction_column(self) -> tuple[str, Array]:
        """Return the column of scores, named after their statistic."""
        return self.tree.outputs.statistic.replace(" ", "_"), self.node_values[:, 0]

    def format_sample_means(self, means: FloatArray) -> StringArray:
        """Format `means` at the default precision, because they are not on the scale of the scores."""
        return format_rounded_numbers(means, abbreviate=True)

    def select_compared_classes(self, class_counts: FloatArray) -> IntArray:
        """Return the scored class, or the largest of `class_counts` if the tree scores several."""
        if self.scored_class_index is None:
            return super().select_compared_classes(class_counts)
        return np.full(len(class_counts), self.scored_class_index)

    @property
    def scored_class_index(self) -> int | None:
        """The class to whose score the tree adds, if there is exactly one."""
        membership = self.tree.metadata.membership
        if membership is None or len(self.tree.targets) > 1 or not membership.targets[0].classes:
            return None
        if membership.n_scores == len(membership.targets):
            # A binary classifier has one score, which is that of the positive class.
            return 1
        return membership.output_index % membership.targets[0].n_values

    @property
    def accent_code(self) -> int | None:
        """The model's positive class. One tree does not know the rarer of two classes, and takes the scored one."""
        target = self.tree.model_targets[0]
        if target.labeled_positive_code is None and target.n_values == 2:
            return 1
        return target.labeled_positive_code

    @property
    def color_limits(self) -> tuple[float, float]:
        """Symmetric limits if contributions have both signs, so that zero has the middle color."""
        low, high = self.value_limits
        if self.tree.outputs.statistic == CONTRIBUTION and low < 0 < high:
            return min(low, -high), max(high, -low)
        return low, high

    def build_palette(self, theme: Theme, custom_colors: Any) -> list[str]:
        """Return a sequential palette. For a classifier, it ends in the color of the scored class."""
        model_target = self.tree.model_targets[0]
        if model_target.classes is None:
            return super().build_palette(theme, custom_colors)
        class_colors = build_palette(theme, model_target, custom_colors, self.accent_code)
        scored_class = self.scored_class_index or 0
        if len(class_colors) == 2:
            low_color = class_colors[1 - scored_class]
        else:
            low_color = blend_colors(theme.border, theme.muted, 0.4)
        return build_sequential_palette(low_color, class_colors[scored_class])

    def build_legend(self, pruned_tree: Tree, node_colors: list[str], chart_colors: list[str]) -> Legend:
        """Label the ends of `node_colors`, after the classes of `chart_colors` if samples with targets were given."""
        class_entries = list(zip(chart_colors, format_class_names(pruned_tree.model_targets[0])))
        if len(class_entries) == 2 and self.scored_class_index == 1:
            # The ends of the palette are the colors of the two classes.
            return class_entries

        scale_entries = super().build_legend(pruned_tree, node_colors, chart_colors)
        low, high = self.color_limits
        if low < 0 < high:
            scale_entries = [(node_colors[0], translate("lowers the score")), (node_colors[-1], translate("raises it"))]
        statistics = pruned_tree.annotations.reference_statistics
        return class_entries + scale_entries if statistics and statistics.values is not None else scale_entries

    def get_chart_mark(self, node_index: int) -> float | None:
        """Return None for every `node_index`, because a score is not on the scale of the target."""
        return None

    def describe_ensemble_role(self, aggregation_method: str, n_trees: int) -> str:
        """Explain the scores of one of `n_trees`. Their meaning does not depend on `aggregation_method`."""
        names = format_target_names(self.tree)
        if self.tree.outputs.statistic != CONTRIBUTION:
            role = translate("A row whose paths are short on average is an outlier.")
        else:
            role = translate(
                "A leaf is its contribution to the {score}, not a prediction. A split has its leaves' average."
            )
            role = role.format(score=names[0] if len(names) == 1 else translate("scores"))
        return f"{translate_plural('This is one of {count} tree.', 'This is one of {count} trees.', n_trees)} {role}"

    def _format_target_values(self, target_index: int) -> StringArray:
        if self.tree.outputs.statistic != CONTRIBUTION:
            return super()._format_target_values(target_index)
        value_range = compute_value_range(self.tree, target_index)
        values = self.node_values[:, target_index]
        # The average at the root is often zero up to rounding error.
        values = np.where(np.abs(values) < 1e-4 * value_range, 0, values)
        labels: StringArray = select_strings(values >= 0, "+") + format_rounded_numbers(values, value_range)
        return labels
