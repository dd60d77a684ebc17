"""A string column that stays in Arrow memory, so that its cells do not become Python objects."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from treeviz._utils.arrays import Array, BoolArray, FloatArray, IntArray

# `take` returns an object array for up to this many rows.
_MAX_OBJECT_ARRAY_ROWS = 500
# Arrow's `take` copies the whole column, so indexing cell by cell is faster for less than one row in this many.
_MIN_ROWS_PER_INDEXED_CELL = 1000
_ASCII_PUNCTUATION = re.compile(r"([ -/:-@\[-`{-~])")


class ArrowStringColumn:
    """A string column with the subset of the object-array interface that treeviz uses.

    pyarrow is imported on first use, because small tables do not need it.

    Parameters
    ----------
    strings : pyarrow.ChunkedArray
        The cells, with null for a blank cell.
    """

    dtype = np.dtype(object)

    def __init__(self, strings: Any) -> None:
        self.strings = strings
        # Set by `sample_cells`, which type inference calls several times per column.
        self.cached_sample: list[Any] | None = None

    @classmethod
    def from_strings(cls, cells: Iterable[str]) -> "ArrowStringColumn":
        """Build a column from `cells`, converting empty strings to null."""
        import pyarrow

        return cls(pyarrow.chunked_array([pyarrow.array([cell or None for cell in cells], pyarrow.string())]))

    @classmethod
    def from_chunks(cls, columns: Sequence["ArrowStringColumn"]) -> "ArrowStringColumn":
        """Concatenate `columns` without copying."""
        import pyarrow

        return cls(pyarrow.chunked_array([chunk for column in columns for chunk in column.strings.chunks]))

    def __len__(self) -> int:
        return len(self.strings)

    def __getitem__(self, row_index: int) -> Any:
        return self.strings[int(row_index)].as_py()

    def take(self, row_indices: IntArray) -> "ArrowStringColumn | Array":
        """Return the cells at `row_indices`, as an object array if they are few."""
        if len(row_indices) <= min(_MAX_OBJECT_ARRAY_ROWS, len(self) // _MIN_ROWS_PER_INDEXED_CELL):
            return np.array([self[row_index] for row_index in row_indices.tolist()], dtype=object)
        selection = ArrowStringColumn(self.strings.take(_convert_to_arrow(row_indices)))
        if len(row_indices) <= _MAX_OBJECT_ARRAY_ROWS:
            return np.array(selection.tolist(), dtype=object)
        return selection

    def tolist(self) -> list[Any]:
        """Return the cells as a list, with None for null."""
        cells: list[Any] = self.strings.to_pylist()
        return cells

    @cached_property
    def factorization(self) -> tuple[list[Any], Array]:
        """The unique values, and each cell's index into them."""
        encoded = self.strings.dictionary_encode(null_encoding="encode").combine_chunks()
        return encoded.dictionary.to_pylist(), np.from_dlpack(encoded.indices)

    def match_pattern(self, pattern: str, matches_null: bool = False) -> BoolArray:
        """Return which cells match the RE2 `pattern`. The result for a null cell is `matches_null`."""
        from pyarrow import compute

        is_match = compute.match_substring_regex(self.strings, pattern)
        if matches_null:
            is_match = compute.or_kleene(is_match, is_match.is_null())
        else:
            is_match = compute.and_kleene(is_match, is_match.is_valid())
        return _convert_to_numpy(is_match.cast("uint8")).view(bool)

    def match_text_or_blank(self, text: str) -> BoolArray:
        """Return which cells are blank or equal `text`, ignoring case."""
        escaped_text = _ASCII_PUNCTUATION.sub(r"\\\1", text)
        return self.match_pattern(f"(?i)^({escaped_text})?$", matches_null=True)

    def count_substring(self, substring: str) -> IntArray:
        """Return the number of occurrences of `substring` in each cell."""
        from pyarrow import compute

        return _convert_to_numpy(compute.count_substring(self.strings, substring))

    def has_match(self, prefix: str, pattern: str) -> bool:
        """Return whether any cell starts with `prefix` and matches `pattern`."""
        from pyarrow import compute

        # The prefix filter is much faster than the regular expression, and removes most cells.
        candidates = ArrowStringColumn(self.strings.filter(compute.starts_with(self.strings, prefix)))
        return bool(candidates.match_pattern(pattern).any())

    def parse_plain_numbers(self, decimal: str) -> tuple[FloatArray, IntArray]:
        """Parse the cells that are numbers without a unit or a thousands separator.

        Parameters
        ----------
        decimal : {".", ","}
            The decimal separator.

        Returns
        -------
        values : ndarray of float
            The numbers, with NaN for every other cell.
        unparsed_indices : ndarray of int
            The rows that need the general parser.
        """
        from pyarrow import ArrowInvalid, compute

        if decimal == ".":
            try:
                return _convert_to_numpy(self.strings.cast("float64"), np.nan), np.empty(0, np.intp)
            except ArrowInvalid:
                pass
        is_plain = self.match_pattern(rf"^-?\d+(\{decimal}\d+)?$")
        plain_strings = self.strings.filter(_convert_to_arrow(is_plain.view(np.uint8)).cast("bool"))
        if decimal != ".":
            plain_strings = compute.replace_substring(plain_strings, ",", ".")
        values = np.full(len(self), np.nan)
        values[is_plain] = _convert_to_numpy(plain_strings.cast("float64"))
        return values, np.flatnonzero(~is_plain)

    def parse_iso_datetimes(self) -> Array | None:
        """Return the cells as datetime64, or None unless all are in ISO 8601 format."""
        from pyarrow import ArrowInvalid, timestamp

        for time_zone in (None, "UTC"):
            try:
                microseconds = self.strings.cast(timestamp("us", time_zone)).cast("int64")
            except ArrowInvalid:
                continue
            # The smallest int64 is NaT.
            return _convert_to_numpy(microseconds, np.iinfo(np.int64).min).view("M8[us]")
        return None

    def replace_matching_cells(self, pattern: str, transform: Callable[[Any], str]) -> Any:
        """Return an Arrow array in which `transform` is applied to the cells that match `pattern`."""
        import pyarrow
        from pyarrow import compute

        # Arrow compiles the pattern once per chunk, so the chunks are combined first.
        strings = self.strings.cast("large_string").combine_chunks().fill_null("")
        is_match = ArrowStringColumn(pyarrow.chunked_array([strings])).match_pattern(pattern)
        if not is_match.any():
            return strings
        unique_values, inverse = ArrowStringColumn(self.strings.filter(is_match)).factorization
        replacements = pyarrow.array(map(transform, unique_values), strings.type).take(inverse)
        return compute.replace_with_mask(strings, is_match, replacements)


# pyarrow's conversions to and from NumPy import pandas if it is installed, which takes as long as reading 100 MB.
def _convert_to_arrow(values: Array) -> Any:
    import pyarrow

    buffer = pyarrow.py_buffer(np.ascontiguousarray(values))
    return pyarrow.Array.from_buffers(pyarrow.from_numpy_dtype(values.dtype), len(values), [None, buffer])


def _convert_to_numpy(chunked_array: Any, fill_value: float = 0) -> Array:
    dtype = np.dtype(str(chunked_array.type))
    if chunked_array.null_count:
        chunked_array = chunked_array.fill_null(_convert_to_arrow(np.array([fill_value], dtype))[0])
    chunks = [np.from_dlpack(chunk) for chunk in chunked_array.chunks if len(chunk)]
    return np.concatenate([np.empty(0, dtype), *chunks])
