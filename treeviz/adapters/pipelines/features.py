"""Represents an intermediate column of a pipeline as a function of one source column."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from treeviz._utils.arrays import Array, FloatArray
from treeviz.schema.features import Feature, Label, format_label, to_label
from treeviz.tabular.category_encoding import UNSEEN_CODE, strip_trailing_zeros
from treeviz.tabular.parsing.cells import is_blank

# An elementwise function of one column.
ValueTransform = Callable[[Any], Array]

# Fill values of SimpleImputer(strategy="constant") that only name a missing value.
_MISSING_PLACEHOLDERS = ("missing_value", "missing")


class UndecodableStepError(Exception):
    """A split on the output of a step cannot be expressed as a split on one source column."""


class TransformedFeature(NamedTuple):
    """An intermediate column of a pipeline, as a function of one source column.

    Attributes
    ----------
    source : Feature
        An input of the pipeline, or an output of a step that cannot be decoded. It is compared by identity.
    input_feature : Feature
        How the cells of `source` are encoded: as numbers, until an encoder step assigns categories.
    fill_value : label
        The value with which an imputer replaces a missing cell, before `transforms`.
    fills_none, fills_nan : bool
        Whether that imputer replaces None, and NaN, in a column of objects.
    converts_nan_to_none : bool
        Whether that imputer's fill value is None, so that a later encoder receives no NaN.
    has_indicator : bool
        Whether that imputer also outputs an indicator, which tells an imputed cell from one that holds `fill_value`.
    transforms : tuple of callable
        Applied in order to the encoded values. Their composition is non-decreasing if `is_numeric`.
    is_missing_indicator : bool
        Whether the value depends only on whether the source is missing.
    is_piecewise_constant : bool
        Whether a transform maps whole intervals to one value.
    dtype : dtype or None
        The dtype of the intermediate column, if it is known.
    assumes_float64 : bool
        Whether a scaler is assumed to compute in float64, because the dtype of its input is unknown.
    footnote : str
        A sentence that every picture of the model must carry.
    """

    source: Feature
    input_feature: Feature
    fill_value: Label = None
    fills_none: bool = False
    fills_nan: bool = True
    converts_nan_to_none: bool = False
    has_indicator: bool = False
    transforms: tuple[ValueTransform, ...] = ()
    is_missing_indicator: bool = False
    is_piecewise_constant: bool = False
    dtype: Any = None
    assumes_float64: bool = False
    footnote: str = ""

    @property
    def is_raw(self) -> bool:
        """Whether the source is neither transformed nor encoded as categories. It may be imputed."""
        return not self.transforms and self.input_feature.categories is None

    @property
    def is_numeric(self) -> bool:
        """Whether a threshold on this feature corresponds to a threshold on its source."""
        return self.input_feature.categories is None and not self.is_missing_indicator

    def append_transform(self, transform: ValueTransform, **changes: Any) -> "TransformedFeature":
        """Return a copy that applies `transform` last, and has the field values in `changes`."""
        if self.is_raw and isinstance(self.fill_value, str):
            raise UndecodableStepError
        return self._replace(transforms=(*self.transforms, transform), **changes)

    def encode_one_hot(self, codes: Iterable[float]) -> list["TransformedFeature"]:
        """Return, for each entry of `codes`, the feature that indicates whether this one equals it."""
        # An encoder can have ten thousand outputs, for which `append_transform` is too slow.
        leading_fields = self[:_TRANSFORMS_INDEX]
        trailing_fields = self[_TRANSFORMS_INDEX + 1 :]
        return [
            TransformedFeature._make((*leading_fields, (*self.transforms, partial(np.equal, code)), *trailing_fields))
            for code in codes
        ]

    def replace_input_feature(self, **changes: Any) -> "TransformedFeature":
        """Return a copy whose `input_feature` has the field values in `changes`."""
        return self._replace(input_feature=self.input_feature.replace_unchecked(**changes))

    def replace_input_format(self, **changes: Any) -> "TransformedFeature":
        """Return a copy whose `input_feature.input_format` has the field values in `changes`."""
        return self.replace_input_feature(input_format=replace(self.input_feature.input_format, **changes))

    def add_missing_marker(self, marker: Any) -> "TransformedFeature":
        """Return a copy that reads a source cell equal to `marker` as missing."""
        na_values = self.input_feature.input_format.na_values
        return self.replace_input_format(na_values=(*na_values, format_label(to_label(marker))))

    def transform_values(self, source_values: FloatArray) -> FloatArray:
        """Compute this feature from the encoded `source_values`."""
        values: Array = source_values
        if isinstance(self.fill_value, int | float) and self.input_feature.categories is None:
            values = np.where(np.isnan(values), self.fill_value, values)
        for transform in self.transforms:
            values = transform(values)
        return np.asarray(values, np.float64)

    def transform_value(self, source_value: float) -> float:
        """Compute this feature from one encoded `source_value`."""
        return self.transform_values(np.array([source_value])).item()


_TRANSFORMS_INDEX = TransformedFeature._fields.index("transforms")


def make_code_lookup(known_values: Any, unseen_value: float, missing_value: float) -> ValueTransform:
    """Create a transform from code `i` to `known_values[i]`, UNSEEN_CODE to `unseen_value`, NaN to `missing_value`."""
    # UNSEEN_CODE is -1, so it indexes the last entry.
    lookup_table = np.append(np.asarray(known_values, np.float64), [missing_value, unseen_value])
    return lambda codes: lookup_table[np.nan_to_num(codes, nan=-2).astype(np.intp)]


def replace_with_nan(markers: Iterable[float], values: Array) -> Array:
    """Replace the entries of `values` that equal one of `markers` with NaN."""
    return np.where(np.isin(values, list(markers)), np.nan, values)


def encode_category_index(
    feature: TransformedFeature, categories: Any, only_nan_is_missing: bool = False, accepts_unseen: bool = False
) -> TransformedFeature:
    """Map a feature to its index among an encoder's categories.

    Parameters
    ----------
    feature : TransformedFeature
        The encoder's input.
    categories : iterable
        The encoder's categories, which may include None and NaN.
    only_nan_is_missing : bool, default=False
        As in `InputFormat`.
    accepts_unseen : bool, default=False
        Whether the encoder accepts a value that is not in `categories`, instead of raising an error.

    Returns
    -------
    TransformedFeature
        The index. It is UNSEEN_CODE for an unlisted value, and NaN for a missing value that is not a category.
    """
    index_by_label: dict[Label, float] = {}
    nan_index: int | None = None
    none_index: int | None = None
    for index, category in enumerate(categories):
        if type(category) is str:
            index_by_label[category] = index
        elif category is None:
            none_index = index
        elif not isinstance(category, str) and is_blank(category):
            nan_index = index
        else:
            index_by_label[to_category_label(category)] = index
    # An encoder distinguishes NaN from None and from "". They are merged only if it cannot receive NaN.
    merges_nan = nan_index is None and (feature.converts_nan_to_none or not accepts_unseen)
    missing_index = np.nan if nan_index is None else nan_index
    if merges_nan:
        missing_index = index_by_label.get("", np.nan) if none_index is None else none_index

    if not feature.is_raw:
        if feature.is_numeric:
            raise UndecodableStepError
        return feature.append_transform(partial(_look_up_indices, index_by_label, missing_index))

    fill_value = feature.fill_value
    if none_index is not None:
        if not merges_nan or fill_value is not None:
            index_by_label[None] = none_index
        else:
            only_nan_is_missing = False
    na_values = feature.input_feature.input_format.na_values
    if fill_value is not None:
        fill_index = index_by_label.get(fill_value, UNSEEN_CODE)
        if feature.fills_nan:
            missing_index = fill_index
        if feature.fills_none:
            index_by_label[None] = fill_index
        is_placeholder = feature.fills_nan and not feature.has_indicator and fill_value in _MISSING_PLACEHOLDERS
        if is_placeholder and fill_value in index_by_label:
            # The imputer's placeholder is shown as a missing value instead of as a category.
            del index_by_label[fill_value]
            na_values = (*na_values, str(fill_value))
    feature = feature.replace_input_feature(
        categories=tuple(index_by_label),
        has_missing=nan_index is not None or none_index is not None or feature.input_feature.has_missing,
        input_format=replace(
            feature.input_feature.input_format,
            keeps_na_tokens=True,
            only_nan_is_missing=only_nan_is_missing,
            na_values=na_values,
        ),
    )
    lookup = make_code_lookup(list(index_by_label.values()), UNSEEN_CODE, missing_index)
    return feature._replace(fill_value=None, dtype=None, transforms=(lookup,))


def to_category_label(category: Any) -> Label:
    """Convert an encoder's `category` to a label. A timestamp or an interval becomes a string."""
    label = to_label(category)
    return strip_trailing_zeros(label) if isinstance(label, str) and not isinstance(category, str) else label


def _look_up_indices(index_by_label: dict[Label, float], missing_index: float, values: Array) -> Array:
    return np.array(
        [missing_index if value != value else index_by_label.get(value, UNSEEN_CODE) for value in values.tolist()]
    )
