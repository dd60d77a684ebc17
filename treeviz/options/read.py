"""The options for reading a table, and for assigning roles to its columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from treeviz.options.base import Options, define_option
from treeviz.options.constraints import (
    BOOLEAN,
    CLASS_LABEL,
    MAPPING_OR_LIST,
    NAME_LIST,
    STRING,
    Constraint,
    make_choice_constraint,
    make_integer_constraint,
    split_names,
    split_repeated_names,
)

DateOrder = Literal["dmy", "mdy", "ymd"]
TaskName = Literal["classification", "regression"]


def _parse_na_values(texts: Sequence[str]) -> dict[str, list[str]]:
    """Group items of the form [COLUMN=]VALUE by column. The key "" applies to every column."""
    values_by_column: dict[str, list[str]] = {}
    for item in split_repeated_names(texts):
        column, _, value = item.rpartition("=")
        if column.strip("<> ") and value:
            values_by_column.setdefault(column.strip(), []).append(value.strip())
        else:
            values_by_column.setdefault("", []).append(item)
    return values_by_column


def _parse_category_orders(texts: Sequence[str]) -> dict[str, list[str]]:
    orders = {}
    for text in texts:
        column, _, values = text.partition("=")
        orders[column.strip()] = split_names(values if "," in values else values.replace("<", ","))
    return orders


def _is_category_order_mapping(value: Any) -> bool:
    return isinstance(value, Mapping) and not any(isinstance(order, str | int) for order in value.values())


def _is_ascii_character(value: Any) -> bool:
    return isinstance(value, str) and len(value) == 1 and value.isascii()


_DECIMAL_ALIASES = {"point": ".", "comma": ","}
_DELIMITER_ALIASES = {"tab": "\t", "\\t": "\t", "space": " "}
_DECIMAL = Constraint(
    "'.' or ','",
    lambda value: _is_ascii_character(value) and value in ".,",
    "point|comma",
    lambda text: _DECIMAL_ALIASES.get(text, text),
)
_DELIMITER = Constraint(
    "one ASCII character other than a quote or a line break",
    lambda value: _is_ascii_character(value) and value not in '"\n\r',
    "CHARACTER",
    lambda text: _DELIMITER_ALIASES.get(text, text),
)
_NA_VALUES = Constraint(
    "a value, a list, or a mapping by column",
    lambda value: True,
    "[COLUMN=]VALUE,...",
    _parse_na_values,
    is_repeatable=True,
)
_CATEGORY_ORDERS = Constraint(
    "a mapping from each column to its categories, in ascending order",
    _is_category_order_mapping,
    "COLUMN=LOW,...,HIGH",
    _parse_category_orders,
    is_repeatable=True,
)


@dataclass(frozen=True, kw_only=True, eq=False)
class ReadOptions(Options):
    """How a file or dataframe is parsed."""

    sheet: str | int | None = define_option(
        None,
        STRING | make_integer_constraint(1),
        "Name of the workbook's sheet, or its number from 1. [default: the first with a table]",
    )
    header: bool | None = define_option(
        None, BOOLEAN, "Whether the first row holds the column names. Without names, the columns are x0, x1 and so on."
    )
    names: Any = define_option(None, MAPPING_OR_LIST, "A name for each column, in order, or OLD=NEW to rename some.")
    na: Any = define_option(None, _NA_VALUES, "Additional values to read as missing, such as -999 or Insulin=0.")
    date_order: str | None = define_option(
        None, make_choice_constraint(*get_args(DateOrder)), "Order of day, month and year in a date such as 01/02/2024."
    )
    decimal: str | None = define_option(None, _DECIMAL, "The decimal separator, for numbers such as 1,234 and 1.234.")
    delimiter: str | None = define_option(None, _DELIMITER, "The field delimiter. [default: , ; | or tab]")
    encoding: str = define_option("utf-8", STRING, "The file's text encoding, such as cp1252. [default: UTF-8]")
    # Column names that the header is known to contain. They help to locate it.
    expected_names: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True, eq=False)
class ColumnRoles(Options):
    """Which columns are features and weights, and how they and the target are typed."""

    features: Any = define_option(
        None, NAME_LIST, "Use only these columns as features, even if they resemble identifiers."
    )
    ignore: Any = define_option(None, NAME_LIST, "Exclude these columns from the features.")
    categorical: Any = define_option(None, NAME_LIST, "Treat these columns as categorical, even if they hold numbers.")
    ordinal: Any = define_option(None, _CATEGORY_ORDERS, "Treat a column as ordered categories. Repeatable.")
    weight: str | None = define_option(None, STRING._replace(metavar="COLUMN"), "The column of sample weights.")
    task: str | None = define_option(
        None, make_choice_constraint(*get_args(TaskName)), "By default, inferred from the criterion or the target."
    )
    class_names: Any = define_option(None, MAPPING_OR_LIST, "Display names of the classes, such as 0=died,1=survived.")
    pos_label: Any = define_option(
        None, CLASS_LABEL, "The positive class. [default, of two classes: 1, true or yes, or else the rarer]"
    )
    # One number per sample.
    sample_weight: Any = None
