"""Detection of columns that are uninformative or that a tree would overfit: constants, indices and identifiers."""

import re
from typing import NamedTuple

import numpy as np

from treeviz._utils.arrays import Array, has_fractions
from treeviz.schema.features import MIN_GROUP_SIZE, Feature

# Above this many unique values, most of them rare, a column identifies rows instead of grouping them.
_MAX_LOW_CARDINALITY = 20
# The ratio of unique values to rows above which a column is an identifier or free text.
_MIN_IDENTIFIER_RATIO = 0.7
_MIN_SMALL_TABLE_IDENTIFIER_RATIO = 0.8
_MIN_FREE_TEXT_RATIO = 0.2
_MIN_FREE_TEXT_WORDS = 5
# With fewer rows, a ratio is unreliable, and a pattern must hold in every row.
_MIN_ROWS_FOR_RATIO = 8
# A row counter skips numbers where rows were deleted.
_MIN_UNIT_STEP_FRACTION = 0.8

_INDEX_NAME = re.compile(r"Unnamed: 0(\.\d+)?|__index_level_\d+__|level_0|row\.?names|X|\.\.\.1|#")
_IDENTIFIER_NAME = re.compile(r"(^|[ _.-])(?i:id|uuid|key|ssn|phone|mobile)$|[a-z]I[dD]$|^(?i:id)[ _.-]")
# These can also name counts, so the column is an identifier only if all its values are unique.
_NUMBER_NAME = re.compile(r"(^|[ _.-])(?i:no|nr|num|number|code|serial|row|#)\.?$|[a-z](No|Number)$|^(?i:index|idx)$")
# These can be the end of an ordinary word such as "paid", so the values must also be large.
_IDENTIFIER_SUFFIX = re.compile(r"(?i)(id|num|no|number|code|^account)$")
_MIN_SUFFIX_IDENTIFIER_VALUE = 10_000
_MEASUREMENT_NAME = re.compile(r"(?i)x\d*|t|n|time|step|day|week|month|year|age|rank")
# A single letter names a variable, except for the usual indices i and j.
_VARIABLE_NAME = re.compile(r"[a-hk-z]\d*")

_EXPLANATION_BY_REASON = {
    "empty": "every value is missing",
    "lists": "the cells contain lists",
    "constant": "the value is constant",
    "index": "the values are a row index",
    "identifier": "{n_unique:,} unique values indicate an identifier",
    "free text": "{n_unique:,} unique values indicate free text",
}


class Exclusion(NamedTuple):
    """Why a column is not used as a feature."""

    # "empty", "lists", "constant", "index", "identifier" or "free text", as in `DataSummary.left_out`.
    reason: str
    # The number of unique values, or 0 if the column has no usable value.
    n_unique: int

    def format_explanation(self) -> str:
        """Return the reason as a clause for a note."""
        return _EXPLANATION_BY_REASON[self.reason].format(n_unique=self.n_unique)


def has_identifier_name(name: str) -> bool:
    """Return whether the column `name` denotes an identifier, as customer_id does."""
    return bool(_IDENTIFIER_NAME.search(name))


def is_row_counter(values: Array, feature: Feature) -> bool:
    """Return whether `values` count up from 0 or 1, and the name of `feature` does not denote a measurement."""
    input_format = feature.input_format
    if feature.categories is not None or input_format.time_kind or input_format.unit or feature.has_missing:
        return False
    if len(values) < MIN_GROUP_SIZE or values[0] not in (0, 1) or values[-1] < len(values) - 1:
        return False
    if _MEASUREMENT_NAME.fullmatch(feature.name) or _VARIABLE_NAME.fullmatch(feature.name):
        return False
    steps = np.diff(values.astype(np.float64))
    min_fraction = _MIN_UNIT_STEP_FRACTION if len(values) >= _MIN_ROWS_FOR_RATIO else 1
    return bool(steps.min() >= 1 and np.mean(steps == 1) >= min_fraction and not has_fractions(steps))


def get_exclusion_reason(values: Array, feature: Feature, is_leading_column: bool) -> Exclusion | None:
    """Return why `feature`, with the encoded `values`, must be excluded, or None to keep it.

    `is_leading_column` is True for the first of several columns, which is where programs write a row index.
    """
    if feature.has_missing and np.isnan(values).all():
        return Exclusion("empty", 0)
    # Comparing the last value first avoids a pass over most columns.
    if not feature.has_missing and values[0] == values[-1] and (values == values[0]).all():
        return Exclusion("constant", 1)
    if feature.is_ordered or feature.input_format.time_kind:
        return None
    n_present = len(values)
    if feature.has_missing:
        n_present -= int(np.isnan(values).sum())
    if feature.categories is not None:
        return _screen_categorical_column(feature.categories, values, n_present)
    return _screen_numeric_column(feature.name, values, n_present, is_leading_column)


def _screen_numeric_column(name: str, values: Array, n_present: int, is_leading_column: bool) -> Exclusion | None:
    # R calls a row index X, but that is also a common name for a feature.
    has_index_name = _INDEX_NAME.fullmatch(name) and (name != "X" or is_leading_column)
    may_be_index = is_leading_column and len(values) > _MAX_LOW_CARDINALITY and not _MEASUREMENT_NAME.fullmatch(name)
    has_number_name = _NUMBER_NAME.search(name)
    is_named_identifier = has_identifier_name(name) or (
        _IDENTIFIER_SUFFIX.search(name) and np.nanmin(values) >= _MIN_SUFFIX_IDENTIFIER_VALUE
    )
    if not (has_index_name or may_be_index or has_number_name or is_named_identifier) or has_fractions(values):
        return None

    if has_index_name and name != "X":
        return Exclusion("index", n_present)
    # A sequence that starts at a value such as 10 or 1960 is a measurement.
    starts_as_measurement = 1 < values[0] < 100 or 1800 <= values[0] <= 2100
    if (has_index_name or (may_be_index and not starts_as_measurement)) and (np.diff(values) == 1).all():
        return Exclusion("index", n_present)
    if not (has_number_name or is_named_identifier):
        return None

    n_unique = len(np.unique(values[~np.isnan(values)]))
    is_unique = n_unique == n_present and n_present > 2
    is_mostly_unique = n_unique > _MAX_LOW_CARDINALITY and n_unique > _MIN_IDENTIFIER_RATIO * n_present
    if is_unique or (is_named_identifier and is_mostly_unique):
        return Exclusion("identifier", n_unique)
    return None


def _screen_categorical_column(categories: tuple[object, ...], codes: Array, n_present: int) -> Exclusion | None:
    n_categories = len(categories)
    sample = categories[:: 1 + n_categories // 50]
    n_words = sum(str(label).count(" ") + 1 for label in sample)
    has_long_labels = n_words >= _MIN_FREE_TEXT_WORDS * len(sample)
    if _has_identifier_categories(codes, n_categories, n_present):
        return Exclusion("free text" if has_long_labels else "identifier", n_categories)
    if has_long_labels and n_categories > _MAX_LOW_CARDINALITY and n_categories > _MIN_FREE_TEXT_RATIO * n_present:
        return Exclusion("free text", n_categories)
    return None


def _has_identifier_categories(codes: Array, n_categories: int, n_present: int) -> bool:
    """Return whether a typical category has too few rows to be a group."""
    if n_categories > _MAX_LOW_CARDINALITY:
        category_sizes = np.bincount(codes[~np.isnan(codes)].astype(np.intp))
        return bool(np.median(category_sizes[category_sizes > 0]) < MIN_GROUP_SIZE)
    if n_present < _MIN_ROWS_FOR_RATIO:
        return n_categories == len(codes) and n_categories >= MIN_GROUP_SIZE
    return n_categories >= _MIN_SMALL_TABLE_IDENTIFIER_RATIO * n_present
