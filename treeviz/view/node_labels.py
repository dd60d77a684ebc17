"""The text labels of nodes: predictions, sample counts, impurities and statistics of reference samples."""

from collections.abc import Collection
from functools import cached_property

import numpy as np

from treeviz._utils.arrays import BoolArray, FloatArray, IntArray
from treeviz._utils.language import (
    mark_message,
    translate,
)
from treeviz._utils.text import format_count
from treeviz.analysis.aggregates import compute_split_gains
from treeviz.analysis.holdout import detect_holdout_degradation, has_too_few_test_samples
from treeviz.tree.statistics import SampleStatistics
from treeviz.tree.tree import Tree
from treeviz.view.formatters.selection import make_output_formatter
from treeviz.view.message_templates import fill_template
from treeviz.view.number_format import (
    StringArray,
    format_class_impurities,
    format_percentages,
    format_rounded_numbers,
    format_unique_values,
    format_with_template,
    join_nonempty_strings,
    make_empty_strings,
    select_strings,
)
from treeviz.view.statistic_names import format_statistic_name
from treeviz.view.target_format import format_class_names, format_class_rates

HOLDOUT_WARNING = mark_message("does not hold up")
HOLDOUT_UNDECIDED = mark_message("too few test rows")


class NodeLabels:
    """Lazily formatted labels, with one string per node. A string is empty if the tree lacks its statistic.

    Parameters
    ----------
    tree : Tree
        The tree that holds the nodes.
    node_indices : ndarray of int
        The nodes to label.
    is_leaf : ndarray of bool, optional
        For each entry of `node_indices`, whether it is displayed as a leaf. By default, whether it has no children.
    """

    def __init__(self, tree: Tree, node_indices: IntArray, is_leaf: BoolArray | None = None) -> None:
        self.tree = tree
        self.node_indices = node_indices
        self.formatter = make_output_formatter(tree, node_indices, is_leaf)
        self.node_values: FloatArray = self.formatter.node_values

    @cached_property
    def id_label(self) -> StringArray:
        """The node id: "#12"."""
        return format_with_template("#%d", self.tree.topology.ids[self.node_indices])

    @cached_property
    def sample_count_label(self) -> StringArray:
        """The number of training samples: "117 rows"."""
        return self.formatter.format_sample_counts(self._sample_counts)

    @property
    def _sample_counts(self) -> IntArray | None:
        n_node_samples = self.tree.training.n_node_samples
        return None if n_node_samples is None else n_node_samples[self.node_indices]

    @cached_property
    def sample_fraction_label(self) -> StringArray:
        """The percentage of all training samples that reach the node: "13% of all"."""
        n_node_samples = self.tree.training.n_node_samples
        if n_node_samples is None:
            return self._make_empty_labels()
        percentages = format_percentages(n_node_samples[self.node_indices] / max(n_node_samples[0], 1))
        return fill_template(translate("{rate} of all"), rate=percentages)

    @property
    def predicted_value_label(self) -> StringArray:
        """The prediction without statistics: "survived", "22.5" or "a = 1; b = 2"."""
        return self.formatter.value_labels

    @property
    def prediction_label(self) -> StringArray:
        """The heading of a leaf: "survived 59%" or "mean 22.5"."""
        return self.formatter.headings

    @property
    def distribution_label(self) -> StringArray:
        """The value of an internal node: "59% survived" or "mean 22.5"."""
        return self.formatter.distribution_labels

    @cached_property
    def support_label(self) -> StringArray:
        """The evidence for a prediction: "59% of 117 rows" or "mean of 117 rows"."""
        if self.tree.training.n_node_samples is None and not self.formatter.predicts_targets:
            # A boosted tree that has no sample counts shows its cover.
            return self.impurity_label
        return self.formatter.format_support(self._sample_counts)

    @cached_property
    def class_counts_label(self) -> StringArray:
        """The classes of an impure node ("died 48, survived 69"), or the observed statistics of a constrained tree."""
        return self.formatter.format_sample_details()

    @cached_property
    def impurity_label(self) -> StringArray:
        """The impurity, or the cover if the tree has no impurities."""
        training = self.tree.training
        if training.impurity is not None:
            impurities = training.impurity[self.node_indices]
            # Rounding error would make a pure node look impure.
            impurities = np.where(impurities > 1e-12 * training.impurity[0], impurities, 0)
            name = format_statistic_name(training.impurity_name)
            return self.formatter.mark_weighted(self.formatter.format_impurities(impurities, name))
        if training.cover is not None:
            prefix = f"{format_statistic_name(training.cover_name)} "
            return format_rounded_numbers(training.cover[self.node_indices], prefix=prefix, abbreviate=True)
        return self._make_empty_labels()

    @cached_property
    def gain_label(self) -> StringArray:
        """The gain of an internal node's split."""
        labels = self._make_empty_labels()
        split_indices = np.flatnonzero(self.tree.topology.n_children[self.node_indices])
        gains = compute_split_gains(self.tree, self.node_indices[split_indices])
        if gains is not None:
            labels[split_indices] = self.formatter.format_impurities(
                gains, format_statistic_name(self.tree.training.gain_name)
            )
        return labels

    @cached_property
    def reference_statistics_label(self) -> StringArray:
        """The statistics of the samples in `X`, unless they are the training samples."""
        statistics = self.tree.annotations.reference_statistics
        if statistics is None or statistics.is_training:
            return self._make_empty_labels()
        return self._format_sample_statistics(statistics, is_test=False)

    @cached_property
    def test_statistics_label(self) -> StringArray:
        """The statistics of the test samples."""
        statistics = self.tree.annotations.test_statistics
        if statistics is None:
            return self._make_empty_labels()
        return self._format_sample_statistics(statistics, is_test=True)

    @cached_property
    def holdout_warning(self) -> StringArray:
        """The warning for a leaf whose test samples differ significantly from its prediction."""
        is_degraded = self.formatter.is_leaf & detect_holdout_degradation(self.tree, self.node_indices)
        return select_strings(is_degraded, translate(HOLDOUT_WARNING))

    @cached_property
    def holdout_note(self) -> StringArray:
        """The note for a leaf that has too few test samples for the hold-out test."""
        return np.where(self.formatter.is_leaf, format_undecided_reasons(self.tree, self.node_indices), "")

    def get_statistic_labels(self, enabled_fields: Collection[str]) -> list[StringArray]:
        """Return the labels that follow the prediction on a one-line node, for the names in `enabled_fields`."""
        labels = []
        if "rows" in enabled_fields:
            labels.append(self.sample_count_label)
        if "counts" in enabled_fields:
            labels.append(self.class_counts_label)
        if "rows" in enabled_fields:
            labels.append(self.reference_statistics_label)
        if "test" in enabled_fields:
            labels.append(self.test_statistics_label)
        if "impurity" in enabled_fields:
            labels.append(self.impurity_label)
        if "gain" in enabled_fields:
            labels.append(self.gain_label)
        if "test" in enabled_fields:
            labels += [self.holdout_warning, self.holdout_note]
        return labels

    def _make_empty_labels(self) -> StringArray:
        return make_empty_strings(len(self.node_indices))

    def _format_sample_statistics(self, statistics: SampleStatistics, is_test: bool) -> StringArray:
        training = self.tree.training
        prefix = f"{translate('test') if is_test else translate('given')}: "
        count_labels = format_unique_values(
            lambda count: prefix + format_count(count, "row"), statistics.n_node_samples[self.node_indices]
        )
        if statistics.values is None or len(self.tree.model_targets) > 1:
            return count_labels

        values = statistics.values[self.node_indices]
        if self.tree.model_targets[0].classes:
            value_labels, impurity_labels = self._format_class_statistics(statistics, values, is_test)
        else:
            value_labels, impurity_labels = self._format_numeric_statistics(statistics, values[:, 0])
        has_stored_target_impurity = self.formatter.predicts_targets and training.impurity is not None
        if not is_test and not has_stored_target_impurity:
            value_labels = join_nonempty_strings(" · ", value_labels, impurity_labels)

        repeats_stored_counts = (
            not self.formatter.predicts_targets
            and training.n_node_samples is not None
            and np.array_equal(training.n_node_samples, statistics.n_node_samples)
        )
        if repeats_stored_counts:
            return prefix + value_labels
        return join_nonempty_strings(" · ", count_labels, value_labels)

    def _format_class_statistics(
        self, statistics: SampleStatistics, class_counts: FloatArray, is_test: bool
    ) -> tuple[StringArray, StringArray]:
        """Return labels for the fraction of the class that the node's value refers to, and for the Gini impurity."""
        totals = statistics.n_node_samples[self.node_indices] if is_test else class_counts.sum(axis=1)
        known_indices = np.flatnonzero(totals * statistics.has_targets(self.node_indices))
        class_codes = self.formatter.select_displayed_classes(class_counts)[known_indices]
        fractions = class_counts[known_indices] / totals[known_indices, None]
        percentages = format_percentages(fractions[np.arange(len(fractions)), class_codes])

        value_labels = self._make_empty_labels()
        # With a positive class, the node's own rate names it.
        if self.formatter.positive_code is None:
            percentages = format_class_rates(percentages, format_class_names(self.tree.model_targets[0])[class_codes])
        value_labels[known_indices] = percentages
        impurity_labels = self._make_empty_labels()
        impurity_labels[known_indices] = format_class_impurities(
            1 - np.square(fractions).sum(axis=1), translate("gini")
        )
        return value_labels, impurity_labels

    def _format_numeric_statistics(
        self, statistics: SampleStatistics, means: FloatArray
    ) -> tuple[StringArray, StringArray]:
        """Return labels for the target's mean and for its mean squared error."""
        known_indices = np.flatnonzero(np.isfinite(means))
        value_labels = self._make_empty_labels()
        value_labels[known_indices] = fill_template(
            translate("mean {value}"), value=self.formatter.format_sample_means(means[known_indices])
        )
        impurity_labels = self._make_empty_labels()
        if statistics.target_std is not None:
            variances = np.square(statistics.target_std[self.node_indices[known_indices]])
            impurity_labels[known_indices] = format_rounded_numbers(
                variances, prefix=f"{translate('MSE')} ", abbreviate=True
            )
        return value_labels, impurity_labels


def format_undecided_reasons(tree: Tree, node_indices: IntArray) -> StringArray:
    """Return why the hold-out test of `tree` has no result at each of `node_indices`, or "" where it has one."""
    return select_strings(has_too_few_test_samples(tree, node_indices), translate(HOLDOUT_UNDECIDED))
