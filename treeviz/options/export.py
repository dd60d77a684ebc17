"""The options of the SQL, Python and JavaScript exports."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from treeviz.exceptions import TreevizError, format_parameter
from treeviz.options.base import Options, define_option
from treeviz.options.constraints import (
    BOOLEAN,
    MAPPING_OR_LIST,
    STRING,
    make_choice_constraint,
    make_integer_constraint,
)

DialectName = Literal["duckdb", "sqlite", "postgresql", "postgres", "spark"]
_TABLE_NAME = STRING._replace(accepts=lambda value: isinstance(value, str | list | tuple), metavar="NAME")


def _define_rename() -> Any:
    return define_option(None, MAPPING_OR_LIST, "SQL and code: maps feature names to the input's column names.")


@dataclass(frozen=True, kw_only=True, eq=False)
class CodeOptions(Options):
    """The options of `to_python` and `to_javascript`."""

    rename: Mapping[str, str] | None = _define_rename()


@dataclass(frozen=True, kw_only=True, eq=False)
class SqlOptions(Options):
    """The options of `to_sql`."""

    table: str | Sequence[str] = define_option("t", _TABLE_NAME, "SQL: the table to select from. [default: t]")
    dialect: str = define_option(
        "duckdb", make_choice_constraint(*get_args(DialectName)), "SQL: the dialect. [default: duckdb]"
    )
    rename: Mapping[str, str] | None = _define_rename()
    probabilities: bool = define_option(False, BOOLEAN, "SQL: add one probability column per class.")
    leaf: bool = define_option(False, BOOLEAN, "SQL: add the leaf id.")
    where: int | None = define_option(
        None, make_integer_constraint(0), "SQL: select the rows that reach the node with this id."
    )
    expression: bool = define_option(
        False, BOOLEAN, "SQL: write only the prediction expression, or the predicate of --where."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        is_prediction_query = not self.expression and self.where is None
        if (self.probabilities or self.leaf) and not is_prediction_query:
            added = format_parameter("probabilities" if self.probabilities else "leaf", True)
            conflict = (
                format_parameter("expression", True) if self.expression else format_parameter("where", self.where)
            )
            raise TreevizError(f"{added} adds columns to the prediction query, and cannot be combined with {conflict}.")
