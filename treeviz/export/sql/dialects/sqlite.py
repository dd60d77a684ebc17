"""The SQLite dialect."""

import math
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal

from treeviz.export.sql.dialects.base import Dialect, QueryStage, format_select_list

# The code points for which `str.isspace` is true.
_WHITESPACE_CODE_POINTS = (
    *range(0x09, 0x0E),
    *range(0x1C, 0x21),
    0x85,
    0xA0,
    0x1680,
    *range(0x2000, 0x200B),
    0x2028,
    0x2029,
    0x202F,
    0x205F,
    0x3000,
)
_WHITESPACE_EXPRESSION = f"char({','.join(map(str, _WHITESPACE_CODE_POINTS))})"
_TRUNCATION_MODIFIERS = {"month": "start of month", "date": "start of day"}


class SQLiteDialect(Dialect):
    """SQL for SQLite, which has dynamic types and no regular expressions."""

    text_type = "TEXT"
    real_type = "REAL"
    # SQLite interprets a double-quoted name as a string literal if no such column exists.
    quote_character = "`"
    greatest_function = "max"
    max_nesting_depth = 9

    def format_number(self, value: float) -> str:
        """Return `value` as a literal that SQLite parses to exactly the same float."""
        if math.isinf(value):
            return "9e999" if value > 0 else "-9e999"
        # SQLite can round a decimal incorrectly if it lies almost halfway between two floats.
        literal = repr(float(value))
        if abs(Decimal(literal) - Decimal(value)) <= Decimal(0.45 * math.ulp(value)):
            return literal
        return f"{value:.17e}"

    def format_boolean(self, value: bool) -> str:
        """Return `value` as 0 or 1."""
        return str(int(value))

    def is_text(self, expression: str) -> str:
        """Test whether the value of `expression` has the storage class TEXT."""
        return f"typeof({expression}) = 'text'"

    def is_timestamp(self, expression: str) -> str | None:
        """Return None for any `expression`, because SQLite has no date or timestamp type."""
        return None

    def cast_to_text(self, expression: str, keep_padding: bool = False) -> str:
        """Convert `expression` to a string without a collation. `keep_padding` has no effect."""
        return f"({expression} || '')"

    def cast_to_real(self, expression: str) -> str:
        """Cast `expression` to a double. Text that is neither a number nor a boolean raises an error in the query."""
        # Any column can hold text, and a plain cast would convert non-numeric text to 0.
        number_clause = f"WHEN CAST({expression} AS NUMERIC) = {expression} THEN CAST({expression} AS REAL)"
        boolean_clause = f"WHEN lower({expression}) IN ('true', 'false') THEN 1.0 * (lower({expression}) = 'true')"
        return f"CASE {number_clause} {boolean_clause} {_format_error_clause(expression)} END"

    def to_epoch_seconds(self, expression: str, time_kind: str) -> str:
        """Convert the ISO text `expression` to seconds, at the resolution of `time_kind`."""
        timestamp = f"'1970-01-01 ' || {expression}" if time_kind == "time" else expression
        if time_kind in _TRUNCATION_MODIFIERS:
            seconds = f"1.0 * strftime('%s', {timestamp}, '{_TRUNCATION_MODIFIERS[time_kind]}')"
        else:
            fraction = f"strftime('%f', {timestamp}) - strftime('%S', {timestamp})"
            seconds = f"1.0 * strftime('%s', {timestamp}) + ({fraction})"
        is_valid = f"{self.is_text(expression)} AND julianday({timestamp}) IS NOT NULL"
        return f"CASE WHEN {is_valid} THEN {seconds} {_format_error_clause(expression)} END"

    def truncate_number(self, number: str) -> str:
        """Round `number` toward zero."""
        return f"CAST({number} AS INTEGER)"

    def is_plain_text(self, text: str) -> str:
        """Test whether `text` is printable ASCII with single spaces."""
        return f"{text} NOT GLOB '*[^ -~]*' AND NOT instr({text}, '  ')"

    def is_any_token(self, text: str, tokens: Sequence[str]) -> str:
        """Test whether `text` equals one of the lowercase `tokens`, ignoring case."""
        lowercase_test = super().is_any_token(text, tokens)
        # lower() converts only ASCII letters.
        patterns = ["".join(map(_to_case_insensitive_glob, token)) for token in tokens if not token.isascii()]
        if not patterns:
            return lowercase_test
        glob_tests = [f"{text} GLOB {self.format_string(pattern)}" for pattern in patterns]
        return f"({' OR '.join([lowercase_test, *glob_tests])})"

    def strip_whitespace(self, text: str) -> str:
        """Remove the leading and trailing whitespace of `text`, as `str.strip` does."""
        return f"trim({text}, {_WHITESPACE_EXPRESSION})"

    def _translate_characters(self, text: str, translation: Mapping[str, str]) -> str:
        # SQLite has no translate(), so a recursive query consumes one character per step.
        source_characters = f"{self.format_string(''.join(translation))} || {_WHITESPACE_EXPRESSION}"
        target_characters = self.format_string("".join(translation.values()) + " " * len(_WHITESPACE_CODE_POINTS))
        character = f"substr({target_characters} || _rest, instr({source_characters} || _rest, substr(_rest, 1, 1)), 1)"
        step = f"SELECT substr(_rest, 2), replace(_done || {character}, '  ', ' ') FROM _scan WHERE _rest <> ''"
        with_clause = f"WITH _scan(_rest, _done) AS (SELECT {text}, '' UNION ALL {step})"
        return f"({with_clause} SELECT _done FROM _scan WHERE _rest = '')"

    def materialize_subquery(self, query: str) -> str:
        """Return `query` as a subquery with an OFFSET clause, which prevents flattening."""
        return f"({query} LIMIT -1 OFFSET 0)"

    def build_query(self, table: str, stages: Sequence[QueryStage], outputs: QueryStage) -> str:
        """Select the columns of `table` and `outputs`. Each output evaluates `stages` in its own scalar subquery.

        SQLite cannot exclude columns from ``*``, so shared stages would appear in the result.
        """
        # SQLite resolves a duplicate name to the first column, which is the table's. This check makes it an error.
        output_names = self._quote_output_names(outputs)
        placeholders = ", ".join(f"0 AS {name}" for name in output_names)
        name_check = f"NOT EXISTS (SELECT {', '.join(output_names)} FROM {table}, (SELECT {placeholders}) LIMIT 0)"

        subqueries = {name: self._build_scalar_subquery(expression, stages) for name, expression in outputs.items()}
        return (
            f"SELECT t.*,\n  {self._format_output_list(subqueries)}\nFROM {table} AS t JOIN (SELECT 0) ON {name_check}"
        )

    def _build_scalar_subquery(self, expression: str, stages: Sequence[QueryStage]) -> str:
        """Return a subquery for `expression` that evaluates only the entries of `stages` on which it depends."""
        if not stages:
            return expression
        select_lists: list[str] = []
        dependent_sql = expression
        for stage in reversed(stages):
            referenced_names = set(re.findall(r"s\.(\w+)", dependent_sql))
            required_entries = {name: sql for name, sql in stage.items() if name in referenced_names}
            dependent_sql = format_select_list(required_entries) or "0"
            select_lists.insert(0, dependent_sql)
        return f"(SELECT {expression} FROM {self._nest_subqueries(select_lists)})"


def _format_error_clause(expression: str) -> str:
    """Return a WHEN clause that raises an error with the value of `expression`, unless it is NULL."""
    # An expression can raise an error only through an invalid function argument, here a JSON path.
    return f"WHEN {expression} IS NOT NULL THEN json_extract('0', 'cannot read ' || {expression})"


def _to_case_insensitive_glob(character: str) -> str:
    uppercase = character.upper()
    if len(uppercase) == 1 and uppercase != character:
        return f"[{character}{uppercase}]"
    return f"[{character}]" if character in "*?[" else character
