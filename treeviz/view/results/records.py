"""A table of results, with conversions to text, CSV, Markdown and dataframes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from treeviz._utils.arrays import Array
from treeviz.exceptions import TreevizError, format_parameter, format_suggestion
from treeviz.schema.features import format_label
from treeviz.tabular.writers.predictions import escape_csv_cell
from treeviz.view.condition_format import format_text_table, sanitize_label
from treeviz.view.node_labels import HOLDOUT_UNDECIDED

_MAX_REPR_ROWS = 200
_MARKDOWN_SYNTAX_PATTERN = re.compile(r"[\\`*\[\]|&~$]|<(?![ =])|(?<![^\W_])_|_(?![^\W_])")


@dataclass(frozen=True, repr=False)
class Records:
    """A table, as returned by `rule_table`, `explain_table` and `compute_gains`.

    ``len(records)`` is the number of rows, ``records["name"]`` is a column, and iteration gives a dict per row.

    Attributes
    ----------
    columns : dict of str to list
        The values of each column. None marks an undefined value.
    index : pandas.Index or None
        The index of the pandas DataFrame that was explained, which `to_frame` restores.

    Examples
    --------
    >>> from treeviz import Records
    >>> records = Records({"leaf": [1, 2], "lift": [0.5, 1.5]})
    >>> records.sort("lift")["leaf"]
    [2, 1]
    """

    __module__ = "treeviz"

    columns: dict[str, list[Any]]
    index: Any = field(default=None, compare=False)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return (dict(zip(self.columns, row)) for row in zip(*self.columns.values()))

    def __getitem__(self, name: str) -> list[Any]:
        if name not in self.columns:
            raise TreevizError(f"The table has no column {name!r}. {format_suggestion(name, self.columns)}")
        return self.columns[name]

    def __repr__(self) -> str:
        return self.to_text(_MAX_REPR_ROWS).rstrip("\n")

    def sort(self, by: str, descending: bool = True) -> "Records":
        """Sort the rows by one column. The sort is stable, and None is always last.

        Parameters
        ----------
        by : str
            The name of the column.
        descending : bool, default=True
            Put the largest value first.

        Returns
        -------
        Records
            A sorted copy.

        Raises
        ------
        TreevizError
            If the table has no column `by`.
        """
        keys = self[by]
        order = [index for index, key in enumerate(keys) if key is not None]
        # Class labels can mix numbers and strings, which cannot be compared with each other.
        order.sort(key=lambda index: (isinstance(keys[index], str), keys[index]), reverse=descending)
        order += [index for index, key in enumerate(keys) if key is None]
        columns = {name: [values[index] for index in order] for name, values in self.columns.items()}
        return Records(columns, None if self.index is None else self.index.take(order))

    def to_frame(self, library: str = "pandas") -> Any:
        """Convert the table to a dataframe.

        Parameters
        ----------
        library : {"pandas", "polars", "pyarrow"}, default="pandas"
            The dataframe library.

        Returns
        -------
        pandas.DataFrame, polars.DataFrame or pyarrow.Table
            The same columns, unrounded. A pandas DataFrame has the `index`.

        Raises
        ------
        TreevizError
            If `library` is unknown or not installed.
        """
        import narwhals
        from narwhals.dependencies import is_pandas_dataframe

        try:
            frame = narwhals.from_dict(self.columns, backend=library).to_native()  # type: ignore[arg-type]
        except (ImportError, ValueError):
            raise TreevizError(
                f"Cannot create a dataframe with {format_parameter('library', library)}. "
                "Use 'pandas', 'polars' or 'pyarrow', and check that it is installed."
            ) from None
        if self.index is not None and is_pandas_dataframe(frame):
            frame.index = self.index
        return frame

    def to_csv(self) -> str:
        """Format the table as CSV.

        Returns
        -------
        str
            A header line and one line per row, with unrounded numbers. None is an empty cell, and text that a
            spreadsheet would run as a formula is escaped.
        """
        lines = []
        for row in [self.columns, *zip(*self.columns.values())]:
            cells = ("" if value is None else escape_csv_cell(format_label(value)) for value in row)
            lines.append(",".join(cells) + "\n")
        return "".join(lines)

    def to_markdown(self) -> str:
        """Format the table as Markdown.

        Returns
        -------
        str
            A pipe table with rounded numbers, in which Markdown syntax in the cells is escaped.
        """
        header, *rows = ([_MARKDOWN_SYNTAX_PATTERN.sub(r"\\\g<0>", cell) for cell in row] for row in self.format_rows())
        text_columns = self._find_text_columns()
        alignments = [":--" if index in text_columns else "--:" for index in range(len(header))]
        return "".join(f"| {' | '.join(row)} |\n" for row in (header, alignments, *rows))

    def to_text(self, max_rows: int | None = None) -> str:
        """Format the table as aligned text.

        Parameters
        ----------
        max_rows : int, optional
            The maximum number of rows. A last line counts the others.

        Returns
        -------
        str
            The table with rounded numbers. The column "rule" is last, because it is the widest.
        """
        names = list(self.columns)
        column_order = sorted(range(len(names)), key=lambda index: names[index] == "rule")
        rows = [[row[index] for index in column_order] for row in self.format_rows(max_rows)]
        text = format_text_table(rows, [column_order.index(index) for index in self._find_text_columns()])
        n_omitted_rows = len(self) - (len(rows) - 1)
        if n_omitted_rows:
            text += f"\n… {n_omitted_rows:,} more rows"
        return text + "\n"

    def format_rows(self, max_rows: int | None = None) -> list[list[str]]:
        """Format the cells as they are printed.

        Parameters
        ----------
        max_rows : int, optional
            The maximum number of rows, not counting the header.

        Returns
        -------
        list of list of str
            The header, then the rows.
        """
        columns = (
            [sanitize_label(name), *(_format_cell(value, name) for value in values[:max_rows])]
            for name, values in self.columns.items()
        )
        return list(map(list, zip(*columns)))

    def _find_text_columns(self) -> list[int]:
        return [index for index, values in enumerate(self.columns.values()) if values and isinstance(values[0], str)]


def to_python_values(values: Array | list[Any]) -> list[Any]:
    """Convert `values` to a list of Python scalars, with None for a float that is not finite."""
    if isinstance(values, list):
        return values
    if values.dtype.kind == "f":
        values = np.where(np.isfinite(values), values.astype(object), np.array(None))
    return list(values.tolist())


def _format_cell(value: Any, column_name: str) -> str:
    if value is None:
        return HOLDOUT_UNDECIDED if column_name == "holds_up" else ""
    if not isinstance(value, float):
        return sanitize_label(str(value))
    # Only exactly 1 is printed as 1.000.
    if 0.999 < value < 1:
        return "0.999"
    if value == 0 or 0.01 <= abs(value) < 1e15:
        return f"{value:.3f}"
    return f"{value:.3g}"
