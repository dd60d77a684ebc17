"""The summary of the table on which a tree was fitted."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

from treeviz.exceptions import format_parameter

# The values of `DataSummary.source` for a table that has no file name.
STDIN_SOURCE = "standard input"
STREAM_SOURCE = "the stream"
_MAX_LISTED_ITEMS = 12
_HEADINGS_BY_TYPE = {
    "number": "Numbers",
    "category": "Categories",
    "ordered": "Ordered categories",
    "boolean": "Booleans",
    "date": "Dates",
    "datetime": "Dates with times",
    "time": "Times",
}


@dataclass(frozen=True)
class ColumnSummary:
    """The inferred type of one column, and its counts.

    Attributes
    ----------
    name : str
        The column's name.
    type : {"number", "category", "ordered", "boolean", "date", "datetime", "time"}
        The inferred type.
    missing : int
        The number of missing values.
    categories : int
        The number of categories or classes; 0 for numbers and times.
    """

    name: str
    type: str
    missing: int
    categories: int = 0

    def __str__(self) -> str:
        details = []
        if self.categories > 0 and self.type != "boolean":
            details.append(f"{self.categories:,} values")
        if self.missing > 0:
            details.append(f"{self.missing:,} missing")
        name = self.name if self.name.isprintable() else ascii(self.name)
        return f"{name} ({', '.join(details)})" if details else name


@dataclass(frozen=True)
class SpellingMerge:
    """Spellings that were read as one category.

    Attributes
    ----------
    column : str
        The column's name.
    category : str or None
        The retained spelling. None if the category has fewer than MIN_GROUP_SIZE rows.
    spellings : tuple of str
        The replaced spellings. Empty if `category` is None.
    row_count : int
        The number of rows that had a replaced spelling.
    """

    column: str
    category: str | None
    spellings: tuple[str, ...]
    row_count: int

    def __str__(self) -> str:
        row_count = _format_row_count(self.row_count)
        if self.category is None:
            return f"spellings of a rare category ({row_count})"
        return f"{' and '.join(map(repr, self.spellings))} as {self.category!r} ({row_count})"


@dataclass(frozen=True, repr=False)
class DataSummary:
    """What `fit` read from a table. Its `repr` is a report of several lines.

    Attributes
    ----------
    source : str or None
        The file name, or None for a table in memory.
    rows : int
        The number of rows that were read.
    rows_left_out : int
        The number of those whose target is missing.
    columns : tuple of ColumnSummary
        The columns that became features.
    left_out : dict of str to str
        By column name, the reason for excluding it, such as "identifier", "free text" or "constant".
    targets : tuple of ColumnSummary
        The target columns.
    task : {"classification", "regression"}
        The task.
    is_task_inferred : bool
        Whether the task was inferred from the targets.
    merges : tuple of SpellingMerge
        The merged spellings, grouped by column.
    """

    __module__ = "treeviz"

    source: str | None
    rows: int
    rows_left_out: int
    columns: tuple[ColumnSummary, ...]
    left_out: dict[str, str]
    targets: tuple[ColumnSummary, ...]
    task: str
    is_task_inferred: bool
    merges: tuple[SpellingMerge, ...] = ()

    @property
    def missing(self) -> int:
        """The number of missing values in all of `columns`."""
        return sum(column.missing for column in self.columns)

    def __repr__(self) -> str:
        origin = f" from {self.source}" if self.source else ""
        lines = [f"Read {_format_row_count(self.rows)}{origin}."]
        for column_type, heading in _HEADINGS_BY_TYPE.items():
            if columns := [column for column in self.columns if column.type == column_type]:
                lines.append(f"  {heading}: {_format_list(columns)}")
        for name, merges in groupby(self.merges, key=lambda merge: merge.column):
            lines.append(f"  Merged in {name!r}: {_format_list(merges)}")
        if self.left_out:
            exclusions = (f"{name!r} ({reason})" for name, reason in self.left_out.items())
            lines.append(f"  Left out: {_format_list(exclusions)}")
        lines.append(f"  Target: {self._format_targets()}")
        return "\n".join(lines)

    def _format_targets(self) -> str:
        text = f"{_format_list(self.targets)}, for {self.task}."
        is_ambiguous = all(target.type == "number" and target.categories != 2 for target in self.targets)
        if self.is_task_inferred and is_ambiguous:
            other_task = "regression" if self.task == "classification" else "classification"
            text += f" If it is meant for {other_task}, add {format_parameter('task', other_task)}."
        return text


def _format_row_count(row_count: int) -> str:
    return "1 row" if row_count == 1 else f"{row_count:,} rows"


def _format_list(items: Iterable[object]) -> str:
    texts = list(map(str, items))
    listed_text = ", ".join(texts[:_MAX_LISTED_ITEMS])
    n_omitted = len(texts) - _MAX_LISTED_ITEMS
    return f"{listed_text} and {n_omitted:,} more" if n_omitted > 0 else listed_text
