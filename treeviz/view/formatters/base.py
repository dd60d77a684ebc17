"""The interface through which scenes and renderers present node outputs, whatever the task."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from treeviz._utils.arrays import Array, BoolArray, FloatArray, IntArray
from treeviz._utils.language import (
    translate,
    translate_plural,
)
from treeviz._utils.text import format_count
from treeviz.tree.tree import Tree
from treeviz.view.message_templates import fill_template
from treeviz.view.number_format import (
    StringArray,
    format_rounded_numbers,
    format_unique_values,
    join_nonempty_strings,
    make_string_array,
)
from treeviz.view.target_format import (
    TARGET_SEPARATOR,
    format_target_names,
)
from treeviz.view.theme import Theme, build_palette

# The first nodes of a tree set the precision and shades of its values, so that a value looks the same in every view.
N_SCALE_NODES = 1023

# Pairs of color and label.
Legend = list[tuple[str, str]]


class OutputFormatter(ABC):
    """Formats the outputs of some nodes of a tree. `make_output_formatter` selects the subclass.

    Arrays have one entry per node. Labels cover all targets; colors, bars and chart marks show the first.

    Parameters
    ----------
    tree : Tree
        The tree that holds the outputs.
    node_indices : ndarray of int
        The nodes to format.
    is_leaf : ndarray of bool
        For each entry of `node_indices`, whether the node is displayed as a leaf.
    """

    task_name: ClassVar[str]
    # The palette has one color per class, as opposed to a sequential scale.
    has_categorical_colors: ClassVar[bool] = False
    # Internal nodes have a value to label and to color.
    has_internal_values: ClassVar[bool] = True
    # The values are predictions of the model's targets, and the stored impurity is that of the targets.
    predicts_targets: ClassVar[bool] = True

    def __init__(self, tree: Tree, node_indices: IntArray, is_leaf: BoolArray) -> None:
        self.tree = tree
        self.node_indices = node_indices
        self.is_leaf = is_leaf
        self.node_values: FloatArray = tree.outputs.values[node_indices]
        self.weighted_prefix = "" if tree.training.weighted_n_node_samples is None else "weighted "

    @property
    @abstractmethod
    def value_labels_by_target(self) -> list[StringArray]:
        """For each target, the predicted class or number alone."""

    @property
    @abstractmethod
    def value_labels(self) -> StringArray:
        """The prediction without statistics: "survived", "22.5" or "a = 1; b = 2"."""

    @property
    @abstractmethod
    def headings(self) -> StringArray:
        """The heading of a leaf: "survived 59%" or "mean 22.5"."""

    @property
    @abstractmethod
    def distribution_labels(self) -> StringArray:
        """The text line of an internal node: "59% survived" or "mean 22.5"."""

    @property
    def leaf_rate_labels(self) -> StringArray:
        """The line below a leaf's heading that states the positive rate, or empty strings without a positive class."""
        return self._repeat_label("")

    @property
    def short_labels(self) -> StringArray:
        """The prediction, with target names only if there are several targets."""
        return self.value_labels if len(self.tree.targets) > 1 else self.value_labels_by_target[0]

    @property
    def sentence_labels(self) -> StringArray:
        """The prediction as the object of a sentence."""
        return self.short_labels

    @property
    def path_labels(self) -> StringArray:
        """For nodes that form a decision path, the state of the last node's prediction at each of them."""
        return self.distribution_labels

    @abstractmethod
    def format_support(self, sample_counts: IntArray | None) -> StringArray:
        """Combine each value's statistic with its entry of `sample_counts`: "59% of 117 rows" or "mean of 117 rows"."""

    @abstractmethod
    def format_sample_details(self) -> StringArray:
        """Return the line for the field "counts", such as "died 48, survived 69"."""

    @abstractmethod
    def format_impurities(self, impurities: FloatArray, name: str) -> StringArray:
        """Format `impurities` or gains after their `name`."""

    @abstractmethod
    def get_prediction_column(self) -> tuple[str, Array]:
        """Return the name and the unformatted values of a table column for the first target's predictions."""

    def format_sample_means(self, means: FloatArray) -> StringArray:
        """Format the target `means` of reference samples, for comparison with the node values."""
        return format_rounded_numbers(means, compute_value_range(self.tree), abbreviate=True)

    def select_displayed_classes(self, class_counts: FloatArray) -> IntArray:
        """Return the positive class, or without one, the result of `select_compared_classes` for `class_counts`."""
        if self.positive_code is None:
            return self.select_compared_classes(class_counts)
        return np.full(len(class_counts), self.positive_code)

    def select_compared_classes(self, class_counts: FloatArray) -> IntArray:
        """Return the class whose fraction of the supplied `class_counts` is comparable with each node's value."""
        majority_classes: IntArray = class_counts.argmax(axis=1)
        return majority_classes

    @property
    def positive_code(self) -> int | None:
        """The class whose rate every node shows and is shaded by, if there is one."""
        return None

    @property
    def accent_code(self) -> int | None:
        """The class of the model's first target that takes the accent color, if one does."""
        return self.positive_code

    @property
    def class_names(self) -> list[str] | None:
        """The printable names of the classes that the tree predicts, or None if it predicts numbers."""
        return None

    @property
    def scored_class_index(self) -> int | None:
        """The class to whose score a boosted tree adds, if there is exactly one."""
        return None

    @property
    def supports_pruning_curve(self) -> bool:
        """Whether the tree has the statistics for cost-complexity pruning."""
        training = self.tree.training
        return self.predicts_targets and training.impurity is not None and training.n_node_samples is not None

    @property
    def class_fractions(self) -> FloatArray | None:
        """The segments of a stacked bar, of shape (n_nodes, n_classes), or None if the nodes have no such bar."""
        return None

    @property
    def gauge_levels(self) -> FloatArray | None:
        """The filled fraction of a gauge bar, or None if the nodes have no such bar."""
        return None

    @property
    @abstractmethod
    def color_values(self) -> FloatArray:
        """From 0 to 1: the probability that a node states, or the value's position within `color_limits`."""

    @cached_property
    def value_limits(self) -> tuple[float, float]:
        """The lowest and highest value among the nodes."""
        return float(self.node_values[:, 0].min()), float(self.node_values[:, 0].max())

    @property
    def color_limits(self) -> tuple[float, float]:
        """The values at the ends of a sequential palette."""
        return self.value_limits

    @abstractmethod
    def compute_color_indices(self, limits: tuple[float, float]) -> IntArray:
        """Return each node's index in the palette. A sequential palette spans the values in `limits`."""

    def compute_fill_indices(self, color_indices: IntArray) -> IntArray:
        """Return each node's index in the fills of `BoxColors`, given its entry of `color_indices`."""
        return color_indices

    def build_palette(self, theme: Theme, custom_colors: Any) -> list[str]:
        """Return the node colors for `theme`, with the `colors` option `custom_colors` applied."""
        return build_palette(theme, self.tree.targets[0], custom_colors, self.accent_code)

    @abstractmethod
    def build_legend(self, pruned_tree: Tree, node_colors: list[str], chart_colors: list[str]) -> Legend:
        """Return the legend of a picture of the nodes.

        Parameters
        ----------
        pruned_tree : Tree
            The tree that the picture describes. It differs from `tree` when pruned branches are displayed.
        node_colors, chart_colors : list of str
            The palettes of the nodes and of the model's first target.
        """

    def get_chart_mark(self, node_index: int) -> float | None:
        """Return the value to mark on a chart's target axis for any `node_index` of the tree, or None for no mark."""
        return None

    def describe_ensemble_role(self, aggregation_method: str, n_trees: int) -> str:
        """Return the footnote of a tree that is one of `n_trees`, which are combined by `aggregation_method`."""
        if aggregation_method == "vote":
            return translate_plural(
                "This is one of {count} tree, which each vote for their leaf's leading class.",
                "This is one of {count} trees, which each vote for their leaf's leading class.",
                n_trees,
            )
        if aggregation_method == "median":
            return translate_plural(
                "This is one of {count} tree, of whose predictions the model takes the weighted median.",
                "This is one of {count} trees, of whose predictions the model takes the weighted median.",
                n_trees,
            )
        return translate_plural(
            "This is one of {count} tree, whose predictions the model averages.",
            "This is one of {count} trees, whose predictions the model averages.",
            n_trees,
        )

    def mark_weighted(self, labels: StringArray) -> StringArray:
        """Say in each of `labels` that its figure is weighted, if the tree has sample weights."""
        return fill_template(translate("weighted {figure}"), figure=labels) if self.weighted_prefix else labels

    def format_sample_counts(self, sample_counts: IntArray | None) -> StringArray:
        """Format `sample_counts`, such as "117 rows", or return empty strings if they are None."""
        if sample_counts is None:
            return self._repeat_label("")
        return format_unique_values(lambda count: format_count(count, "row"), sample_counts)

    def _join_targets(self, labels_by_target: list[StringArray], connector: str = ": ") -> StringArray:
        if len(labels_by_target) == 1:
            return labels_by_target[0]
        named_labels = (
            name + connector + labels for name, labels in zip(format_target_names(self.tree), labels_by_target)
        )
        return join_nonempty_strings(TARGET_SEPARATOR, *named_labels)

    def _repeat_label(self, label: str) -> StringArray:
        return make_string_array([label]).repeat(len(self.node_indices))

    def _format_constrained_support(self, value_labels: StringArray, sample_counts: IntArray | None) -> StringArray:
        # A clipped value is not a statistic of the samples, so the observed statistics follow it separately.
        sample_labels = join_nonempty_strings(
            ", ", self.format_sample_counts(sample_counts), self.format_sample_details()
        )
        return join_nonempty_strings(
            "; ", fill_template(translate("constrained {figure}"), figure=value_labels), sample_labels
        )


def compute_value_range(tree: Tree, target_index: int = 0) -> float:
    """Return the range of the values of target `target_index` in the top nodes of `tree`."""
    return float(np.ptp(tree.outputs.values[:N_SCALE_NODES, target_index]))
