"""Presents class probabilities."""

from functools import cached_property

import numpy as np

from treeviz._utils.arrays import Array, FloatArray, IntArray
from treeviz._utils.language import (
    format_integer,
    translate,
)
from treeviz.analysis.aggregates import compute_class_counts
from treeviz.tree.tree import Tree
from treeviz.view.condition_format import sanitize_label
from treeviz.view.formatters.base import N_SCALE_NODES, Legend, OutputFormatter
from treeviz.view.message_templates import fill_template, translate_plurals
from treeviz.view.number_format import (
    StringArray,
    format_class_impurities,
    format_percentages,
    make_empty_strings,
    make_string_array,
)
from treeviz.view.target_format import (
    format_class_distributions,
    format_class_names,
    format_class_prefixes,
    format_class_rates,
)
from treeviz.view.theme import N_COLOR_STEPS


class ClassProbabilityFormatter(OutputFormatter):
    """Formats `ClassProbabilities`."""

    task_name = "classification"
    has_categorical_colors = True

    @cached_property
    def positive_code(self) -> int | None:
        """The positive class of a fitted tree with one target."""
        return self.tree.positive_code if self.has_internal_values and self._has_one_target else None

    @property
    def _has_one_target(self) -> bool:
        return len(self.tree.targets) == 1

    @cached_property
    def _predicted_classes(self) -> list[IntArray]:
        return list(self.tree.outputs.predict_values(self.node_indices, self.tree.targets).T)

    @cached_property
    def _displayed_classes(self) -> list[IntArray]:
        """For each target, the class whose probability each node states."""
        if self.positive_code is None:
            return self._predicted_classes
        return [np.full(len(self.node_indices), self.positive_code)]

    @cached_property
    def _probability_labels(self) -> list[StringArray]:
        positions = np.arange(len(self.node_indices))
        return [
            format_percentages(self.node_values[positions, columns.start + codes])
            for columns, codes in zip(self.tree.output_slices, self._displayed_classes)
        ]

    def _format_names(self, codes_by_target: list[IntArray]) -> list[StringArray]:
        targets = zip(self.tree.targets, codes_by_target)
        return [format_class_names(target, self._has_one_target)[codes] for target, codes in targets]

    @cached_property
    def value_labels_by_target(self) -> list[StringArray]:
        """For each target, the name of the predicted class."""
        return self._format_names(self._predicted_classes)

    @cached_property
    def value_labels(self) -> StringArray:
        """The predicted classes, without the prefix of a numeric class name."""
        labels_by_target = [
            make_string_array(map(sanitize_label, target.names))[codes]
            for target, codes in zip(self.tree.targets, self._predicted_classes)
        ]
        return self._join_targets(labels_by_target, " = ")

    @cached_property
    def headings(self) -> StringArray:
        """The predicted class, then its probability unless the node states the positive rate."""
        if self.positive_code is not None:
            return self.value_labels_by_target[0]
        labels = [
            format_class_prefixes(target, self._has_one_target)[codes] + percentages
            for target, codes, percentages in zip(self.tree.targets, self._predicted_classes, self._probability_labels)
        ]
        return self._append_qualifier(self._join_targets(labels))

    @cached_property
    def _rate_labels(self) -> StringArray:
        targets = zip(self._probability_labels, self._format_names(self._displayed_classes))
        return self._join_targets([format_class_rates(percentages, names) for percentages, names in targets])

    @cached_property
    def distribution_labels(self) -> StringArray:
        """The probability of the positive class, or else of the predicted one, then that class."""
        return self._append_qualifier(self._rate_labels)

    @property
    def leaf_rate_labels(self) -> StringArray:
        """The same as `distribution_labels`, if there is a positive class."""
        return super().leaf_rate_labels if self.positive_code is None else self.distribution_labels

    @property
    def path_labels(self) -> StringArray:
        """The probability, at each node, of the positive class, or else of the class that the last node predicts."""
        if not self._has_one_target or self.class_fractions is None or self.positive_code is not None:
            return self.distribution_labels
        percentages = format_percentages(self.class_fractions[:, self._predicted_classes[0][-1]])
        labels = format_class_rates(percentages, self._repeat_label(self.value_labels_by_target[0][-1]))
        return fill_template(translate("{heading} (weighted)"), heading=labels) if self.weighted_prefix else labels

    def format_support(self, sample_counts: IntArray | None) -> StringArray:
        """Return the stated probability, with its class unless that is the prediction, and `sample_counts`."""
        percentages = self._probability_labels[0]
        for other_percentages in self._probability_labels[1:]:
            percentages = fill_template(translate("{items} and {last}"), items=percentages, last=other_percentages)
        is_predicted = self._displayed_classes[0] == self._predicted_classes[0]
        labels = np.where(is_predicted, percentages, self._rate_labels)
        if self.tree.outputs.is_constrained:
            return self._format_constrained_support(labels, sample_counts)
        if sample_counts is not None:
            is_other = ~is_predicted
            labels[is_predicted] = translate_plurals(
                "{rate} of {count} row",
                "{rate} of {count} rows",
                sample_counts[is_predicted],
                rate=labels[is_predicted],
            )
            labels[is_other] = translate_plurals(
                "{rate} in {count} row", "{rate} in {count} rows", sample_counts[is_other], rate=labels[is_other]
            )
        return self.mark_weighted(labels)

    def format_sample_details(self) -> StringArray:
        """Return the class counts of impure nodes, or their class fractions if the counts are unknown."""
        tree = self.tree
        labels = make_empty_strings(len(self.node_indices))
        if tree.outputs.is_constrained:
            counts = compute_class_counts(tree, self.node_indices)
            if counts is None:
                return labels
            return fill_template(
                translate("observed {counts}"), counts=format_class_distributions(tree.targets[0], counts)
            )

        impure_indices = np.flatnonzero(np.count_nonzero(self.node_values, axis=1) > len(tree.targets))
        if len(impure_indices):
            counts = compute_class_counts(tree, self.node_indices[impure_indices])
            distributions = self.node_values[impure_indices] if counts is None else counts
            labels_by_target = [
                format_class_distributions(target, distributions[:, columns], self._has_one_target)
                for target, columns in zip(tree.targets, tree.output_slices)
            ]
            details = self._join_targets(labels_by_target)
            labels[impure_indices] = self.mark_weighted(details) if counts is None else details
        return labels

    def format_impurities(self, impurities: FloatArray, name: str) -> StringArray:
        """Format `impurities` with three decimals after their `name`."""
        return format_class_impurities(impurities, name)

    def get_prediction_column(self) -> tuple[str, Array]:
        """Return the column of predicted classes."""
        target = self.tree.targets[0]
        return "prediction", np.array(target.class_names or target.classes, dtype=object)[self._predicted_classes[0]]

    def select_compared_classes(self, class_counts: FloatArray) -> IntArray:
        """Return the predicted class, or the largest of `class_counts` at a node that predicts none."""
        has_prediction = self.is_leaf | self.has_internal_values
        return np.where(has_prediction, self._predicted_classes[0], class_counts.argmax(axis=1))

    @property
    def class_names(self) -> list[str]:
        """The printable class names of the first target."""
        return list(format_class_names(self.tree.targets[0]))

    @property
    def class_fractions(self) -> FloatArray | None:
        """The class probabilities of the first target."""
        return self.node_values[:, self.tree.output_slices[0]] if self.has_internal_values else None

    @property
    def color_values(self) -> FloatArray:
        """The probability of the positive class, or else of the predicted one."""
        return self.node_values[np.arange(len(self.node_indices)), self._displayed_classes[0]]

    def compute_color_indices(self, limits: tuple[float, float]) -> IntArray:
        """Return the code of the predicted class, whatever the `limits`."""
        return self._predicted_classes[0]

    def compute_fill_indices(self, color_indices: IntArray) -> IntArray:
        """Return the step of the positive rate, up to the tree's highest, or else `color_indices`."""
        if self.positive_code is None:
            return color_indices
        max_rate = self.tree.outputs.values[:N_SCALE_NODES, self.positive_code].max()
        levels = np.minimum(self.node_values[:, self.positive_code] / (max_rate or 1), 1)
        indices: IntArray = np.rint(levels * (N_COLOR_STEPS - 1)).astype(np.intp)
        return indices

    def build_legend(self, pruned_tree: Tree, node_colors: list[str], chart_colors: list[str]) -> Legend:
        """Pair `node_colors` with the class names, and with the class counts of the first node if they are known."""
        labels = self.class_names
        counts = compute_class_counts(self.tree, self.node_indices[:1])
        if counts is not None:
            labels = [f"{name} ({format_integer(count)})" for name, count in zip(labels, counts[0].tolist())]
        return list(zip(node_colors, labels))

    def _append_qualifier(self, labels: StringArray) -> StringArray:
        if self.tree.outputs.is_constrained:
            return fill_template(translate("{heading} (constrained)"), heading=labels)
        return fill_template(translate("{heading} (weighted)"), heading=labels) if self.weighted_prefix else labels
