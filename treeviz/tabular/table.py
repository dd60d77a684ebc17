"""Raw tabular data, before type inference or encoding."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from treeviz._utils.arrays import Array, IntArray
from treeviz.exceptions import TreevizError, format_suggestion
from treeviz.tabular.parsing.cells import Cells, sample_cells
from treeviz.tabular.parsing.numbers import infer_decimal_separator

_MAX_DUPLICATE_NAME_NOTES = 3


def fold_case(text: str) -> str:
    """Apply `str.casefold` to `text`, extended to the Turkish case pairs İ/i and I/ı.

    >>> fold_case("GÜNEŞLİ") == fold_case("Güneşli"), fold_case("KAPALI") == fold_case("Kapalı")
    (True, True)
    """
    return text.casefold().replace("i\u0307", "i").replace("ı", "i")


def normalize_column_name(name: str) -> str:
    """Return a comparison key for `name` that ignores case, Unicode form, and spacing or underscores."""
    return " ".join(fold_case(unicodedata.normalize("NFKC", name)).replace("_", " ").split())


def normalize_category(text: str) -> str:
    """Return a comparison key for `text` that ignores case, Unicode form, spacing and a trailing period.

    Codes of up to two characters, such as Aa and aa, keep their case.
    """
    key = " ".join(unicodedata.normalize("NFKC", text).split())
    if len(key) > 3:
        key = key.removesuffix(".")
    if len(key) > 2 or key.casefold() == "no":
        return fold_case(key)
    return key


@dataclass(frozen=True, eq=False)
class FileLayout:
    """The layout of a table in a delimited text file or a worksheet."""

    # The one-based line, or worksheet row, on which each row starts.
    line_numbers: IntArray
    # Empty for a worksheet.
    delimiter: str
    has_header: bool
    # For each skipped row of empty cells, the number of data rows before it.
    empty_row_offsets: Sequence[int] = ()


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of raw cells, with their names, their origin and the user's parsing options."""

    # One entry per column. A matrix is stored transposed, so that it is not copied.
    cells: Sequence[Cells] | Array
    # None if the columns are identified by index only.
    names: tuple[str, ...] | None = None
    # The names in the input, if any was blank, duplicated or renamed.
    original_names: tuple[str, ...] | None = None
    # The file name, without its directory.
    source: str | None = None
    # None unless the table was read from delimited text or a worksheet.
    layout: FileLayout | None = None
    # The table was built from a mapping, so its column order has no meaning.
    is_unordered: bool = False
    # The table was built from a sparse matrix.
    is_sparse: bool = False
    # `add_derived_columns` has been applied.
    has_derived_columns: bool = False
    # By name, the columns that are declared categorical, with their categories if those are ordered.
    declared_categories: Mapping[str, tuple[Any, ...] | None] = field(default_factory=dict)
    # By name, the dtypes of a pandas DataFrame. Custom pipeline steps can depend on them.
    pandas_dtypes: Mapping[str, Any] = field(default_factory=dict)
    # The user's parsing options. `na_values` is keyed by column name.
    na_values: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    decimal: str | None = None
    date_order: str | None = None
    # Sentences on what the reader skipped or renamed.
    notes: tuple[str, ...] = ()
    # A sentence to append to the error for a column that is not found.
    missing_column_hint: str = ""

    def __len__(self) -> int:
        return len(self.cells[0]) if len(self.cells) else 0

    @property
    def normalizes_text(self) -> bool:
        """Whether the cells may have been entered manually, so that a category can have several spellings."""
        return self.layout is not None

    @property
    def n_columns(self) -> int:
        """The number of columns."""
        return len(self.cells)

    @property
    def is_headerless_file(self) -> bool:
        """Whether the table was read from a file without a header row."""
        return self.layout is not None and not self.layout.has_header

    @cached_property
    def dominant_decimal(self) -> str | None:
        """The declared decimal separator, or else the one that most cells of a file use."""
        if self.decimal or not self.layout:
            return self.decimal
        return infer_decimal_separator(cell for cells in self.cells for cell in sample_cells(cells))

    @cached_property
    def _index_by_name(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.names or ())}

    @cached_property
    def _indices_by_normalized_name(self) -> dict[str, list[int]]:
        indices_by_name: dict[str, list[int]] = {}
        for name, index in self._index_by_name.items():
            indices_by_name.setdefault(normalize_column_name(name), []).append(index)
        for index, name in enumerate(self.original_names or ()):
            indices_by_name.setdefault(normalize_column_name(name), [index])
        return indices_by_name

    def find_column(self, name: str) -> int | None:
        """Return the index of the column called `name`, or else of the only one with the same normalized name."""
        if name in self._index_by_name:
            return self._index_by_name[name]
        matches = self._indices_by_normalized_name.get(normalize_column_name(name), [])
        return matches[0] if len(matches) == 1 else None

    def require_column(self, name: object) -> int:
        """Return the index of the column called `name`, or raise TreevizError.

        In a table without a header, `name` can also be a column index.
        """
        text = str(name)
        if (column_index := self.find_column(text)) is not None:
            return column_index
        column_names = self.get_column_names()
        if self.names is None or self.is_headerless_file:
            for index, column_name in enumerate(column_names):
                if text in (column_name, str(index)):
                    return index
        if matches := self._indices_by_normalized_name.get(normalize_column_name(text)):
            candidates = " or ".join(repr(column_names[index]) for index in matches)
            raise TreevizError(f"Column name {name!r} is ambiguous: it could be {candidates}. Use the exact name.")
        suggestion = format_suggestion(name, column_names)
        raise TreevizError(f"The table has no column {name!r}. {suggestion} {self.missing_column_hint}".strip())

    def get_column_name(self, column_index: int) -> str:
        """Return the name of the column at `column_index`, which is x0, x1 and so on if the table has no names."""
        return f"x{column_index}" if self.names is None else self.names[column_index]

    def get_column_names(self) -> list[str]:
        """Return `get_column_name` of every column."""
        return [self.get_column_name(index) for index in range(self.n_columns)]

    def get_na_values(self, column_index: int) -> tuple[str, ...]:
        """Return the NA values that the user declared for the column at `column_index`."""
        return self.na_values.get(self.get_column_name(column_index), ())

    def select_columns(self, column_indices: Sequence[int]) -> "Table":
        """Return a table of the columns at `column_indices`."""

        def select_names(names: tuple[str, ...] | None) -> tuple[str, ...] | None:
            return tuple(names[index] for index in column_indices) if names else names

        return replace(
            self,
            cells=[self.cells[index] for index in column_indices],
            names=select_names(self.names),
            original_names=select_names(self.original_names),
            decimal=self.dominant_decimal,
        )

    def take_row(self, row_index: int) -> "Table":
        """Return a table of the one row at `row_index`."""
        return replace(self, cells=[cells.take(np.array([row_index])) for cells in self.cells], layout=None)

    def describe_row_location(self, row_index: int) -> str:
        """Return the location of the row at `row_index` for a message, such as "line 7" or "row 5"."""
        if self.layout is None:
            return f"row {row_index}"
        noun = "line" if self.layout.delimiter else "row"
        return f"{noun} {self.layout.line_numbers[row_index]}"


def make_single_cell(value: Any) -> Array:
    """Return an object array whose only element is `value`, even if that is a sequence."""
    return np.fromiter([value], object, 1)


def rename_columns(table: Table, names: Sequence[str]) -> Table:
    """Return `table` with the given `names`, after making blank and duplicate names unique."""
    unique_names = _make_names_unique(names)
    original_names = table.original_names or table.names or tuple(names)
    declared_categories = {
        new_name: table.declared_categories[old_name]
        for old_name, new_name in zip(map(table.get_column_name, range(len(names))), unique_names)
        if old_name in table.declared_categories
    }
    notes = [
        f"Renamed the duplicate column {name!r} to {unique_name!r}."
        for name, unique_name in zip(names, unique_names)
        if name and name != unique_name
    ]
    return replace(
        table,
        names=unique_names,
        original_names=None if original_names == unique_names else original_names,
        declared_categories=declared_categories,
        notes=(*table.notes, *notes[:_MAX_DUPLICATE_NAME_NOTES]),
    )


def _make_names_unique(names: Sequence[str]) -> tuple[str, ...]:
    occurrence_counts = dict.fromkeys(names, 0)
    unique_names = []
    for index, name in enumerate(names):
        occurrence_counts[name] += 1
        if not name:
            unique_names.append(f"Unnamed: {index}")
        elif occurrence_counts[name] == 1:
            unique_names.append(name)
        else:
            # The input can already have a column with the numbered name.
            while f"{name} ({occurrence_counts[name]})" in occurrence_counts:
                occurrence_counts[name] += 1
            unique_names.append(f"{name} ({occurrence_counts[name]})")
    return tuple(unique_names)
