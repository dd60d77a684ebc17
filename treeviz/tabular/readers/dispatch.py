"""Selection of the reader for a path, a stream, a bundled dataset or an in-memory table."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from treeviz._utils.input_files import decompress_gzip, read_file_bytes, transcode_to_utf8
from treeviz._utils.input_registry import record_input_file
from treeviz._utils.text import format_count
from treeviz.exceptions import TreevizError, format_parameter, format_suggestion
from treeviz.options.read import ReadOptions
from treeviz.schema.data_summary import STDIN_SOURCE, STREAM_SOURCE
from treeviz.schema.features import format_label, to_label
from treeviz.tabular.dataframes import to_table
from treeviz.tabular.messages import format_example
from treeviz.tabular.readers.arff import ARFF_SIGNATURE, read_arff
from treeviz.tabular.readers.delimited import read_delimited_text
from treeviz.tabular.readers.parquet import read_parquet
from treeviz.tabular.table import Table, rename_columns

_SKLEARN_PREFIX = "sklearn:"
_SKLEARN_DATASETS = ("iris", "wine", "breast_cancer", "digits", "diabetes")
# Formats are detected by their first bytes, because standard input has no name and an extension can be wrong.
_GZIP_SIGNATURE = b"\x1f\x8b"
_PARQUET_SIGNATURE = b"PAR1\x15"
# A ZIP archive, and an OLE compound file.
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_table(data: Any, options: ReadOptions) -> Table:
    """Read `data` as a Table.

    Parameters
    ----------
    data : object
        A path, an open file, "-" for standard input, "sklearn:NAME", or anything that `to_table` accepts.
        A Table is returned unchanged.
    options : ReadOptions
        The user's parsing options.
    """
    if isinstance(data, Table):
        return data
    is_stream = hasattr(data, "read") and not hasattr(data, "columns")
    if isinstance(data, str) and data.startswith(_SKLEARN_PREFIX):
        table = _load_sklearn_dataset(data.removeprefix(_SKLEARN_PREFIX))
    elif isinstance(data, str | PathLike) or is_stream:
        table = _read_file(data, options)
    else:
        table = to_table(data)
    if options.names is not None:
        table = _apply_names(table, options.names)
    na_values = _resolve_na_values(table, options.na)
    return replace(table, na_values=na_values, decimal=options.decimal, date_order=options.date_order)


def _read_file(file: Any, options: ReadOptions) -> Table:
    record_input_file(file)
    content, source = _read_content(file)
    if isinstance(content, str):
        content = content.encode()
        options = replace(options, encoding="utf-8")
    if content.startswith(_GZIP_SIGNATURE):
        content = decompress_gzip(content, source)
    if content.startswith(_WORKBOOK_SIGNATURES):
        from treeviz.tabular.readers.workbook import read_workbook

        return read_workbook(content, source, options)
    if options.sheet is not None:
        raise TreevizError(
            f"{format_parameter('sheet', options.sheet)} requires a workbook, but {source} is not a workbook. "
            f"Omit {format_parameter('sheet')}."
        )
    if content.startswith(_PARQUET_SIGNATURE):
        return read_parquet(content, source)
    content = transcode_to_utf8(content, options.encoding, source)
    if ARFF_SIGNATURE.match(content):
        return read_arff(content, source)
    return read_delimited_text(content, source, options)


def _read_content(file: Any) -> tuple[bytes | str, str]:
    """Return the content of a path, a stream or "-", and its name for messages."""
    if file == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise TreevizError("'-' reads standard input, but nothing is piped to it. Pipe a table, or pass a path.")
        return sys.stdin.buffer.read(), STDIN_SOURCE
    if hasattr(file, "read"):
        return file.read(), STREAM_SOURCE
    path = Path(file)
    return read_file_bytes(path), path.name


def _load_sklearn_dataset(name: str) -> Table:
    """Load a dataset that is bundled with scikit-learn, with its target in a column called "target"."""
    if name not in _SKLEARN_DATASETS:
        raise TreevizError(
            f"scikit-learn has no bundled dataset {name!r}. {format_suggestion(name, _SKLEARN_DATASETS)}"
        )
    from sklearn import datasets

    bunch = datasets.load_diabetes(scaled=False) if name == "diabetes" else getattr(datasets, f"load_{name}")()
    y = bunch.target_names[bunch.target] if "target_names" in bunch else bunch.target
    names = (*map(str, bunch.feature_names), "target")
    return Table([*bunch.data.T, y], names, source=f"{_SKLEARN_PREFIX}{name}")


def _apply_names(table: Table, names: Any) -> Table:
    """Rename the columns of `table` from a list of all `names`, or from a mapping of old to new ones."""
    if isinstance(names, Mapping):
        name_by_index = {table.require_column(old_name): str(new_name) for old_name, new_name in names.items()}
        names = [name_by_index.get(index, name) for index, name in enumerate(table.get_column_names())]
    if len(names) != table.n_columns:
        example = format_example("names", python_value={"OLD": "NEW"}, command_line_value="OLD=NEW")
        raise TreevizError(
            f"{format_parameter('names')} has {format_count(len(names), 'name')}, but the table has "
            f"{format_count(table.n_columns, 'column')}. Pass one name per column, or rename some with {example}."
        )
    return rename_columns(table, list(map(str, names)))


def _resolve_na_values(table: Table, na: Any) -> dict[str, tuple[str, ...]]:
    """Convert the `na` option to tokens by column name. In a mapping, the key "" applies to every column."""
    if na is None:
        return {}
    values_by_name = na if isinstance(na, Mapping) else {"": na}
    tokens_by_name: dict[str, tuple[str, ...]] = {}
    for name, values in values_by_name.items():
        if isinstance(values, str) or not isinstance(values, Iterable):
            values = [values]
        tokens = tuple(format_label(to_label(value)).strip() for value in values)
        column_names = table.get_column_names() if name == "" else [table.get_column_name(table.require_column(name))]
        for column_name in column_names:
            tokens_by_name[column_name] = tokens_by_name.get(column_name, ()) + tokens
    return tokens_by_name
