"""Small SQL expressions that several parts of the export use."""

from collections.abc import Iterable, Mapping

from treeviz.export.sql.dialects.base import Dialect
from treeviz.schema.features import Label, format_label

# Engines evaluate a + b + c recursively, so longer chains are split into parenthesized groups.
_MAX_CHAINED_OPERANDS = 100


def format_sql_literal(dialect: Dialect, value: Label) -> str:
    """Return the class or category `value` as a literal of `dialect`. A boolean becomes 0 or 1."""
    if isinstance(value, bool | int):
        return str(int(value))
    if isinstance(value, float):
        return dialect.format_number(value)
    return dialect.format_string(format_label(value))


def format_string_lookup(dialect: Dialect, text: str, values_by_key: Mapping[str, str]) -> str:
    """Return a CASE expression in `dialect` that looks up the expression `text` in `values_by_key`, or is NULL."""
    clauses = " ".join(
        f"WHEN {dialect.format_string(key)} THEN {dialect.format_string(value)}" for key, value in values_by_key.items()
    )
    return f"CASE {text} {clauses} END"


def join_expressions(operator: str, expressions: Iterable[str]) -> str:
    """Join `expressions` with the associative `operator`, in groups that limit the depth of the parse tree."""
    operands = list(expressions)
    while len(operands) > _MAX_CHAINED_OPERANDS:
        group_starts = range(0, len(operands), _MAX_CHAINED_OPERANDS)
        operands = [f"({operator.join(operands[start : start + _MAX_CHAINED_OPERANDS])})" for start in group_starts]
    return operator.join(operands)
