"""Inference of a categorical column's labels, their order and each row's code."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from treeviz._utils.arrays import FloatArray, IntArray
from treeviz.exceptions import TreevizError, format_items, format_parameter
from treeviz.options.base import to_name_list
from treeviz.options.read import ColumnRoles
from treeviz.schema.data_summary import SpellingMerge
from treeviz.schema.features import MIN_GROUP_SIZE, Feature, InputFormat, Label, format_label, to_label
from treeviz.tabular.category_encoding import UNSEEN_CODE, encode_categories
from treeviz.tabular.inference.spellings import SpellingMergeResult, TargetValues, merge_spellings
from treeviz.tabular.messages import format_example
from treeviz.tabular.parsing.cells import factorize_cells, is_blank, is_missing, to_cell_array
from treeviz.tabular.parsing.numbers import parse_number
from treeviz.tabular.parsing.numeric import is_na_value
from treeviz.tabular.parsing.tokens import AMBIGUOUS_NA_TOKENS, BOOLEAN_TOKENS, NULL_TOKENS
from treeviz.tabular.table import Table

_INTEGER = re.compile(r"(?P<digits>0|-?[1-9]\d{0,99})(\.0+)?")
# From this fraction of the rows, one of AMBIGUOUS_NA_TOKENS can be a category.
_MIN_AMBIGUOUS_CATEGORY_FRACTION = 0.1
_UPPERCASE_CODE = re.compile(r"[A-Z]{2,5}")
# These match _UPPERCASE_CODE, but indicate a column of ordinary words in upper case.
_UPPERCASE_WORDS = frozenset({"YES", "TRUE", "HIGH"})


def parse_categorical_column(
    table: Table, column_index: int, feature: Feature, target_values: TargetValues | None, is_target: bool
) -> tuple[FloatArray, Feature, tuple[SpellingMerge, ...]]:
    """Infer the categories of a column, and encode it.

    Parameters
    ----------
    table : Table
        The training data.
    column_index : int
        The column of `table`.
    feature : Feature
        The name and NA values of the column.
    target_values : TargetValues or None
        If given, spellings are merged only if the target does not differ between them.
    is_target : bool
        Whether the column is a target.

    Returns
    -------
    codes : ndarray of float
        Each row's index into the categories, or NaN.
    feature : Feature
        The input `feature` with its categories.
    spelling_merges : tuple of SpellingMerge
        The spellings that were merged.
    """
    unique_values, inverse = factorize_cells(table.cells[column_index], f"Column {feature.name!r}")
    na_values = feature.input_format.na_values
    labels = [
        None if is_blank(value) or (na_values and is_na_value(value, na_values)) else to_label(value)
        for value in unique_values
    ]
    category_order = table.declared_categories.get(feature.name)
    merge_result = SpellingMergeResult(labels)
    # Strings in a dataframe are kept as given, because a dataframe has its own null.
    if table.normalizes_text:
        if feature.name in table.declared_categories:
            missing_tokens = _find_declared_missing_tokens(labels)
        else:
            missing_tokens = _infer_missing_tokens(labels, inverse, is_target)
        labels = [None if label in missing_tokens else label for label in labels]
        # A declared order was resolved against labels that were merged before the target was read.
        merge_result = merge_spellings(feature.name, labels, inverse, target_values if category_order is None else None)
        labels = merge_result.labels
        if not merge_result.matches_exactly:
            labels = _convert_label_types(labels, is_target)

    categories: tuple[Label, ...]
    if category_order is None:
        categories = tuple(sorted({label for label in labels if label is not None}, key=_get_sort_key))
    else:
        categories = tuple(map(to_label, category_order))
    code_by_label: dict[Label, float] = {label: code for code, label in enumerate(categories)}
    codes = np.array([code_by_label.get(label, np.nan) for label in labels], dtype=np.float64)
    input_format = replace(
        feature.input_format, normalizes_text=table.normalizes_text, matches_exactly=merge_result.matches_exactly
    )
    feature = replace(
        feature,
        input_format=input_format,
        categories=categories,
        has_missing=None in labels,
        is_ordered=category_order is not None,
    )
    return codes[inverse], feature, merge_result.spelling_merges


def _get_default_na_labels(labels: list[Label]) -> set[str]:
    return {label for label in labels if isinstance(label, str) and is_missing(label)}


def _find_declared_missing_tokens(labels: list[Label]) -> set[str]:
    """Return the `labels` that are missing in a column declared as categorical: NA tokens among numbers."""
    if any(parse_number(label) is None for label in labels):
        return set()
    return {token for token in _get_default_na_labels(labels) if token.lower() != "none"}


def _infer_missing_tokens(labels: list[Label], label_indices: IntArray, is_target: bool) -> set[str]:
    """Return the `labels` that denote a missing value, judged by this column alone.

    `label_indices` holds each row's index into `labels`.
    """
    candidates = _get_default_na_labels(labels)
    if not candidates:
        return set()
    other_labels = [str(label) for label in labels if label is not None and label not in candidates]
    missing_tokens = {
        token for token in candidates if token in NULL_TOKENS | AMBIGUOUS_NA_TOKENS or token.startswith("#")
    }
    if "+" in other_labels:
        missing_tokens -= {"-", "--"}
    # Among codes such as EU and APAC, NA is North America or Namibia.
    n_codes = sum(bool(_UPPERCASE_CODE.fullmatch(label)) for label in other_labels)
    if 2 * n_codes > len(other_labels) and _UPPERCASE_WORDS.isdisjoint(other_labels):
        missing_tokens.discard("NA")
    # A frequent token stays a category if its rows would otherwise be excluded, or be merged with the blank cells.
    if is_target or None in labels:
        min_count = max(MIN_GROUP_SIZE, _MIN_AMBIGUOUS_CATEGORY_FRACTION * len(label_indices))
        frequent_indices = np.flatnonzero(np.bincount(label_indices) >= min_count)
        missing_tokens -= AMBIGUOUS_NA_TOKENS & {labels[index] for index in frequent_indices.tolist()}
    return missing_tokens


def _convert_label_types(labels: list[Label], is_target: bool) -> list[Label]:
    """Convert a file's `labels` to booleans or numbers if all of them are such, as a dataframe reader would."""
    texts = [str(label) for label in labels if label is not None]
    value_by_text: Mapping[Any, Label] = {}
    if not is_target and all(text.lower() in BOOLEAN_TOKENS for text in texts):
        value_by_text = {text: BOOLEAN_TOKENS[text.lower()] for text in texts}
    elif all(_parse_canonical_number(text) is not None for text in texts):
        value_by_text = {text: _parse_canonical_number(text) for text in texts}
    return [value_by_text.get(label, label) for label in labels]


def _parse_canonical_number(text: str) -> int | float | None:
    """Return the number in `text` if the conversion loses nothing, such as a leading zero or a plus sign."""
    if match := _INTEGER.fullmatch(text):
        return int(match["digits"])
    number = parse_number(text)
    return number if format_label(number) == text else None


def _get_sort_key(label: Label) -> tuple[float, str]:
    """Order numbers by value, before strings."""
    number = np.inf if isinstance(label, str) or label is None else label
    return number, format_label(label)


def declare_categorical_columns(
    table: Table, roles: ColumnRoles, parse_feature: Callable[[Table, int], Feature]
) -> Table:
    """Return `table` with the categorical and ordinal columns of `roles` among its `declared_categories`.

    `parse_feature` infers the feature of a table's column. It supplies the categories that an order must cover.
    """
    order_by_name: Mapping[Any, Any] = roles.ordinal or {}
    names = [*to_name_list(roles.categorical), *order_by_name]
    if not names:
        return table
    declared_categories: dict[str, tuple[Any, ...] | None] = {
        table.get_column_name(table.require_column(name)): None for name in names
    }
    declared_categories |= table.declared_categories
    for name, order in order_by_name.items():
        column_index = table.require_column(name)
        column_name = table.get_column_name(column_index)
        feature = parse_feature(replace(table, declared_categories={column_name: None}), column_index)
        declared_categories[column_name] = _resolve_category_order(feature, [] if order is None else list(order))
    return replace(table, declared_categories=declared_categories)


def _resolve_category_order(feature: Feature, order: list[Any]) -> tuple[Label, ...]:
    """Return the user's `order` in the spelling of `feature.categories`. For numbers, it can be empty."""
    categories = feature.categories or ()
    if not order and None not in map(parse_number, categories):
        return tuple(sorted(categories, key=lambda label: parse_number(label) or 0))
    codes = []
    if order:
        codes = encode_categories(
            Table([to_cell_array(order)]), 0, categories, InputFormat(), normalizes_text=True
        ).tolist()
    ordered_labels = tuple(
        categories[int(code)] if code > UNSEEN_CODE else to_label(value) for value, code in zip(order, codes)
    )
    if len(set(ordered_labels)) < len(ordered_labels):
        raise TreevizError(
            f"The {format_parameter('ordinal')} order of {feature.name!r} has a duplicate: "
            f"{format_items(ordered_labels)}. List each category once."
        )
    if unlisted_labels := [label for label in categories if label not in ordered_labels]:
        example = format_example(
            "ordinal", python_value={"size": ["small", "medium", "large"]}, command_line_value="size=small,medium,large"
        )
        raise TreevizError(
            f"The {format_parameter('ordinal')} order of {feature.name!r} omits {format_items(unlisted_labels)}. List "
            f"every category in ascending order, as in {example}, or list missing values in {format_parameter('na')}."
        )
    return ordered_labels
