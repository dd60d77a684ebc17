"""Matches raw cells to a feature's categories."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import numpy as np

from treeviz._utils.arrays import FloatArray
from treeviz.schema.features import InputFormat, Label, format_label, to_label
from treeviz.tabular.float_precision import MAX_EXACT_INTEGER
from treeviz.tabular.parsing.arrow_strings import ArrowStringColumn
from treeviz.tabular.parsing.cells import factorize_cells, is_blank, is_missing
from treeviz.tabular.parsing.numbers import parse_number
from treeviz.tabular.parsing.numeric import get_na_values, is_na_value
from treeviz.tabular.parsing.tokens import BOOLEAN_INPUT_TOKENS, BOOLEAN_LABEL_TOKENS, BOOLEAN_TOKENS
from treeviz.tabular.table import Table, normalize_category

# The code of a category that is not in `Feature.categories`.
UNSEEN_CODE = -1.0

_TIMESTAMP_PREFIX = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:")

_ZONED_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d[T ][\d:.]+(Z|[-+]\d\d:\d\d)")


def encode_categories(
    table: Table,
    column_index: int,
    categories: Sequence[Label],
    input_format: InputFormat,
    normalizes_text: bool = False,
) -> FloatArray:
    """Encode a column as indices into `categories`, with NaN for missing values and UNSEEN_CODE for the rest.

    A cell matches by value and then by text, so that the string "3" from a file matches the category 3.

    Parameters
    ----------
    table : Table
        The raw data.
    column_index : int
        The column of `table`.
    categories : sequence of Label
        The known categories.
    input_format : InputFormat
        The matching rules and NA values of the feature.
    normalizes_text : bool, default=False
        The cells were entered manually, so they also match a category that differs only in case or spacing.
    """
    encoder = _CategoryEncoder(table, column_index, categories, input_format, normalizes_text or table.normalizes_text)
    subject = f"Column {table.get_column_name(column_index)!r}"
    unique_values, inverse = factorize_cells(table.cells[column_index], subject)
    return np.array([encoder.encode_cell(value) for value in unique_values], dtype=np.float64)[inverse]


class _CategoryEncoder:
    """Finds the category code of each cell in one column."""

    def __init__(
        self,
        table: Table,
        column_index: int,
        categories: Sequence[Label],
        input_format: InputFormat,
        normalizes_text: bool,
    ) -> None:
        self._table = table
        self._categories = categories
        self._input_format = input_format
        self._na_values = get_na_values(table, column_index, input_format)
        self._table_na_values = table.get_na_values(column_index)
        # A third-party library compares strings exactly: "?" is a category, and "True" is not its category "true".
        self._is_literal = input_format.keeps_na_tokens and not normalizes_text
        self._has_text_labels = any(isinstance(label, str) for label in categories)
        # In a pandas column that was converted to Arrow, null represents NaN.
        self._none_is_nan = isinstance(table.cells[column_index], ArrowStringColumn) and bool(table.pandas_dtypes)

        texts = [format_label(label) for label in categories]
        ignores_case = not input_format.matches_exactly and (normalizes_text or input_format.normalizes_text)
        self._code_by_value: dict[object, int] = {label: code for code, label in enumerate(categories)}
        self._code_by_text = {text: code for code, text in enumerate(texts)}
        self._code_by_normalized_text = _index_unique_keys(
            normalize_category(text) if ignores_case or text.lower() in BOOLEAN_TOKENS else None for text in texts
        )
        self._code_by_boolean_token = get_boolean_codes(categories)

    @cached_property
    def _code_by_number(self) -> dict[object, int | None]:
        return _index_unique_keys(map(parse_number, self._categories))

    def encode_cell(self, cell: Any) -> float:
        """Return the code of `cell`, NaN or UNSEEN_CODE."""
        if cell is None and self._none_is_nan:
            return np.nan
        if isinstance(cell, bytes) and (text := cell.decode(errors="replace")) in self._code_by_value:
            return self._code_by_value[text]

        is_literal_text = self._is_literal and (cell is None or isinstance(cell, str))
        if is_literal_text and cell in self._code_by_value:
            return self._code_by_value[cell]
        if is_literal_text and self._input_format.only_nan_is_missing:
            if cell in self._input_format.na_values:
                return np.nan
            if self._table_na_values and is_na_value(cell, self._table_na_values):
                return np.nan
            if not cell:
                # Parquet has one null, which pandas reads as NaN.
                return np.nan if cell is None and self._table.source else UNSEEN_CODE
        elif is_blank(cell) or (self._na_values and is_na_value(cell, self._na_values)):
            return np.nan

        text = format_label(to_label(cell))
        if is_literal_text and self._has_text_labels:
            code = self._code_by_text.get(strip_trailing_zeros(text))
            return UNSEEN_CODE if code is None or self._categories[code] is None else code
        if (code := self._find_label_code(cell, text)) is not None:
            return code
        if is_missing(cell) and not self._is_literal:
            return np.nan
        code = self._find_number_code(cell)
        return UNSEEN_CODE if code is None else code

    def _find_label_code(self, cell: Any, text: str) -> int | None:
        """Match `cell` by value, and then its `text` by successively looser rules."""
        code = self._code_by_value.get(cell)
        if code is None:
            code = self._code_by_text.get(text)
        if code is None:
            code = self._code_by_normalized_text.get(normalize_category(text))
        if code is None:
            code = self._code_by_boolean_token.get(text.lower())
        if code is None and self._input_format.keeps_na_tokens:
            code = self._code_by_text.get(strip_trailing_zeros(text))
        return code

    def _find_number_code(self, cell: Any) -> int | None:
        """Match by numeric value: "3.0" matches 3, and 501 matches "00501". Two different strings never match."""
        number = parse_number(cell, self._table.dominant_decimal or ".")
        if number is not None and not abs(number) < MAX_EXACT_INTEGER:
            return None
        if isinstance(cell, str):
            return self._code_by_value.get(number)
        return None if number is None else self._code_by_number.get(number)


def _index_unique_keys(keys: Iterable[object]) -> dict[object, int | None]:
    """Map each of `keys` to its index, or to None if it occurs more than once."""
    index_by_key: dict[object, int | None] = {}
    for index, key in enumerate(keys):
        index_by_key[key] = None if key in index_by_key else index
    return index_by_key


def get_boolean_codes(categories: Sequence[Label]) -> dict[str, int]:
    """Map BOOLEAN_INPUT_TOKENS to their codes if `categories` is a pair such as yes and no; else return {}."""
    if len(categories) != 2:
        return {}
    booleans = [BOOLEAN_LABEL_TOKENS.get(format_label(label).lower()) for label in categories]
    if set(booleans) != {True, False}:
        return {}
    return {token: booleans.index(boolean) for token, boolean in BOOLEAN_INPUT_TOKENS.items()}


def strip_trailing_zeros(text: str) -> str:
    """Remove from a timestamp or an interval in `text` the zeros that pandas prints inconsistently."""
    if _ZONED_TIMESTAMP.fullmatch(text):
        # A Table stores a timestamp with a time zone in UTC.
        with suppress(ValueError, OverflowError):
            return datetime.fromisoformat(text).astimezone(UTC).isoformat(" ")
    if _TIMESTAMP_PREFIX.match(text):
        return re.sub(r"\.0+$", "", text.replace("T", " ", 1)).removesuffix(" 00:00:00")
    if text.startswith(("(", "[")):
        return re.sub(r"\.0+(?!\d)", "", text)
    return text
