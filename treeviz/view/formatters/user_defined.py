"""Presents the leaf values of a manually specified tree."""

from functools import cached_property

from treeviz._utils.arrays import IntArray
from treeviz.view.formatters.base import OutputFormatter
from treeviz.view.formatters.classification import ClassProbabilityFormatter
from treeviz.view.formatters.regression import RegressionFormatter
from treeviz.view.number_format import (
    StringArray,
    format_feature_numbers,
    make_empty_strings,
)


class UserDefinedFormatter(OutputFormatter):
    """Formats `UserDefinedOutputs`, which have values at the leaves only and no statistics."""

    has_internal_values = False

    @cached_property
    def headings(self) -> StringArray:
        """The same as `value_labels`."""
        return self.value_labels

    @cached_property
    def distribution_labels(self) -> StringArray:
        """Empty strings."""
        return make_empty_strings(len(self.node_indices))

    def format_support(self, sample_counts: IntArray | None) -> StringArray:
        """Return an empty string for each node, whatever the `sample_counts`."""
        return make_empty_strings(len(self.node_indices))


class UserDefinedClassFormatter(UserDefinedFormatter, ClassProbabilityFormatter):
    """Formats the leaves of a manually specified classifier."""


class UserDefinedNumberFormatter(UserDefinedFormatter, RegressionFormatter):
    """Formats the leaves of a manually specified regressor, without rounding."""

    def _format_target_values(self, target_index: int) -> StringArray:
        return format_feature_numbers(self.node_values[:, target_index])
