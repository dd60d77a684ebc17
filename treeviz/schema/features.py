"""The inputs and targets of a model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, cast

import numpy as np

from treeviz._utils.arrays import Array
from treeviz.exceptions import TreevizError, format_suggestion

Label = str | int | float | bool | None
MAX_CLASSES = 1000
# An output shows neither the category label nor the target values of a group with fewer samples than this.
MIN_GROUP_SIZE = 5
# Below this magnitude, float64 holds every integer and prints it without an exponent.
MAX_DISPLAYED_INTEGER = 1e14
# The labels of a binary target that mark its positive class by convention, after their negative counterparts.
_CONVENTIONAL_LABELS = (("0", "1"), ("-1", "1"), ("false", "true"), ("no", "yes"))


def to_label(value: object) -> Label:
    """Convert the class or category `value` to a built-in scalar that JSON can hold."""
    if isinstance(value, np.bool_ | np.number | np.str_) and not isinstance(value, np.timedelta64):
        value = value.item()
    if value is None or type(value) in (str, int, float, bool):
        return cast(Label, value)
    return str(value)


def format_label(label: Label) -> str:
    """Convert `label` to text. A float with an integer value has no decimal point."""
    return repr(label).removesuffix(".0") if isinstance(label, float) else str(label)


@dataclass(frozen=True)
class InputFormat:
    """How the raw values of a feature or target are parsed, so that later samples are read as in training.

    Attributes
    ----------
    na_values : tuple of str
        Additional tokens and numbers that mean a missing value.
    unit : str
        The symbol or word next to each number, such as $ or kg.
    time_kind : str or None
        One of TIME_KINDS for dates and times, which are encoded as seconds.
    date_order : str or None
        One of DATE_ORDERS, which disambiguates a date such as 01/02/2024.
    decimal : str or None
        The decimal separator, if the numbers were text that had one.
    normalizes_text : bool
        Whether the categories came from a file, so that letter case and extra spaces are ignored.
    keeps_na_tokens : bool
        Whether "?" or "unknown" in a dataframe is an ordinary category, as it is to other libraries.
    fill_value : float or None
        The number that replaces an empty cell. The token in `na_values` then takes the missing-value branch.
    sparse_zeros_are_missing : bool
        Whether an entry that a sparse matrix does not store is missing instead of zero.
    needs_float64 : bool
        Whether a pipeline scales the feature, and would route float32 input differently.
    only_nan_is_missing : bool
        Whether None and "" in a dataframe are categories, as in scikit-learn's encoders.
    arrays_hold_codes : bool
        Whether a numeric array holds indices into `Feature.categories` instead of category values.
    truncates_codes : bool
        Whether the categories are integers, and a fractional value is truncated toward zero to select one.
    floors_codes : bool
        As `truncates_codes`, but rounded down, so that no negative value selects a category.
    needs_dense : bool
        Whether a pipeline transforms the feature, and would route a sparse matrix differently.
    rounds_integer_arrays : bool
        Whether an integer NumPy array is converted to float32 before it is compared.
    zero_tolerance : float
        If positive, a number whose magnitude is at most this value is missing.
    matches_exactly : bool
        Whether text must match a category exactly, because some differ only in spelling, as AABB and aabb do.
    first_year, last_year : int or None
        The decades that the training dates span, as 1920 and 1989. They select the century of a two-digit year.
    is_fraction : bool
        Whether the training values are fractions, so that the text 40% is 0.4. It has no effect on numeric cells.
    """

    na_values: tuple[str, ...] = ()
    unit: str = ""
    time_kind: str | None = None
    date_order: str | None = None
    decimal: str | None = None
    normalizes_text: bool = False
    keeps_na_tokens: bool = False
    fill_value: float | None = None
    sparse_zeros_are_missing: bool = False
    needs_float64: bool = False
    only_nan_is_missing: bool = False
    arrays_hold_codes: bool = False
    truncates_codes: bool = False
    floors_codes: bool = False
    needs_dense: bool = False
    rounds_integer_arrays: bool = False
    zero_tolerance: float = 0.0
    matches_exactly: bool = False
    first_year: int | None = None
    last_year: int | None = None
    is_fraction: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class Feature:
    """One input of a model.

    Attributes
    ----------
    name : str
        The displayed name.
    key : str or None
        The column name in training, or None if the model identifies its features by position.
    categories : tuple of Label or None
        The category labels, indexed by category code. None for a numeric feature.
    has_missing, has_unseen : bool
        Whether missing values or unseen categories are known to occur, so that conditions must mention them.
    is_ordered : bool
        Whether `categories` is in ascending order of an ordinal scale.
    input_format : InputFormat
        How raw values are parsed.
    bin_edges : tuple of float or None
        If the categories are bins of a number, the lower edge of each bin but the first.
    copy_of : int or None
        The index of the feature whose column this one reads a second time.
    pipeline_step : str or None
        The name of the pipeline step that outputs this feature.
    frequent_codes : tuple of int
        The codes of the categories that have at least MIN_GROUP_SIZE known samples.
    source_codes : tuple of int or None
        If redaction removed labels, the original code of each remaining category.
    is_integer : bool or None
        Whether every known value of a numeric feature is an integer. None if no value is known.
    integer_range : tuple of int
        The smallest and the largest of those integers, if they are close together. Otherwise empty.
    value_range : tuple of float
        Round numbers that enclose the known values of a numeric feature. Empty if those are unknown.
    original_name : str or None
        The name before a `feature_names` mapping replaced it. It still identifies the column.
    compute_values : callable or None
        Computes the feature's cells from a Table. It is not saved, since it needs the source model.
    """

    name: str
    key: str | None = None
    categories: tuple[Label, ...] | None = None
    has_missing: bool = False
    has_unseen: bool = False
    is_ordered: bool = False
    input_format: InputFormat = InputFormat()
    bin_edges: tuple[float, ...] | None = None
    copy_of: int | None = None
    pipeline_step: str | None = None
    frequent_codes: tuple[int, ...] = field(default=(), compare=False, repr=False)
    source_codes: tuple[int, ...] | None = field(default=None, repr=False)
    is_integer: bool | None = field(default=None, compare=False, repr=False)
    integer_range: tuple[int, ...] = field(default=(), compare=False, repr=False)
    value_range: tuple[float, ...] = field(default=(), compare=False, repr=False)
    original_name: str | None = field(default=None, repr=False)
    compute_values: Callable[[Any], Any] | None = field(default=None, compare=False, repr=False)

    def replace_unchecked(self, **changes: Any) -> "Feature":
        """Return a copy with the field values in `changes`.

        This takes a fifth of the time of `dataclasses.replace`, which matters for a model with 10,000 features.
        """
        feature = object.__new__(Feature)
        feature.__dict__.update(self.__dict__, **changes)
        return feature

    @property
    def source_name(self) -> str:
        """The name by which the model's data knows the feature: `original_name`, or else `name`."""
        return self.name if self.original_name is None else self.original_name

    @property
    def is_derived(self) -> bool:
        """Whether the feature is computed from the input columns instead of being one."""
        return self.copy_of is not None or self.pipeline_step is not None

    @property
    def has_unlisted_categories(self) -> bool:
        """Whether the model was fitted on categories that `categories` omits."""
        return self.source_codes is not None or (self.has_unseen and self.input_format.keeps_na_tokens)

    @property
    def missing_label(self) -> str:
        """The displayed name of the value that takes the missing-value branch."""
        return "missing" if self.input_format.fill_value is None else self.input_format.na_values[0]


@dataclass(frozen=True)
class Target:
    """One variable that a model predicts.

    Attributes
    ----------
    name : str or None
        The target's name, if it is known.
    classes : tuple of Label or None
        The class labels, indexed by class code. None for regression.
    class_names : tuple of str or None
        The displayed name of each class, if it is not the label.
    positive_code : int or None
        The code of the positive class, if the user chose one. `Model.positive_code` applies the default.
    input_format : InputFormat
        How raw values are parsed.
    """

    name: str | None = None
    classes: tuple[Label, ...] | None = None
    class_names: tuple[str, ...] | None = None
    input_format: InputFormat = InputFormat()
    positive_code: int | None = None

    @property
    def n_values(self) -> int:
        """The number of columns of `NodeOutputs.values` that belong to this target."""
        return 1 if self.classes is None else len(self.classes)

    @property
    def metric_name(self) -> str:
        """The name of the metric that `Scores.score` returns."""
        return "R²" if self.classes is None else "accuracy"

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The displayed name of each class. Empty for regression."""
        return self.class_names or self._format_classes()

    @cached_property
    def labels(self) -> Array:
        """`classes` as an array that preserves their types."""
        has_mixed_types = len(set(map(type, self.classes or ()))) > 1
        return np.array(self.classes, dtype=object if has_mixed_types else None)

    @cached_property
    def labeled_positive_code(self) -> int | None:
        """`positive_code`, or else the code of the conventional positive label of two, such as 1 or "yes"."""
        if self.positive_code is not None or self.n_values != 2:
            return self.positive_code
        labels = [label.casefold() for label in self._format_classes()]
        return next((labels.index(pair[1]) for pair in _CONVENTIONAL_LABELS if set(pair) == set(labels)), None)

    def find_class(self, label: object) -> int:
        """Return the code of the class whose label, displayed name or formatted label is `label`."""
        if self.classes and label in self.classes:
            return self.classes.index(label)
        text = format_label(to_label(label))
        for names in (self.names, self._format_classes()):
            if text in names:
                return names.index(text)
        raise TreevizError(f"There is no class {label!r}. {format_suggestion(text, self.names)}")

    def _format_classes(self) -> tuple[str, ...]:
        return tuple(map(format_label, self.classes or ()))


def get_output_slices(targets: Sequence[Target]) -> list[slice]:
    """Return the columns of each of `targets` in an array that holds their values side by side."""
    boundaries = accumulate((target.n_values for target in targets), initial=0)
    return [slice(start, stop) for start, stop in pairwise(boundaries)]


def get_target_names(targets: Sequence[Target]) -> list[str]:
    """Return the name of each of `targets`. Unnamed ones are y0, y1 and so on, by index."""
    return [target.name or f"y{index}" for index, target in enumerate(targets)]
