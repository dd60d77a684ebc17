"""The PostgreSQL dialect."""

import math
from collections.abc import Sequence

from treeviz.export.sql.dialects.base import NON_PLAIN_TEXT_PATTERN, Dialect, QueryStage, format_select_list
from treeviz.export.sql.dialects.timestamps import TIME_ZONE_PATTERN_LITERAL, cast_to_utc_timestamp, truncate_timestamp


class PostgreSQLDialect(Dialect):
    """SQL for PostgreSQL."""

    text_type = "TEXT"
    real_type = "float8"
    whitespace_pattern = r"[\t-\r\u001c- \u0085\u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]"

    def format_string(self, value: str) -> str:
        """Return `value` as a string literal that does not depend on standard_conforming_strings."""
        if "\\" in value:
            return "E" + super().format_string(value.replace("\\", "\\\\"))
        return super().format_string(value)

    def format_number(self, value: float) -> str:
        """Return `value` as a float8 constant."""
        return f"'{value}'::float8" if math.isinf(value) else f"{float(value)!r}::float8"

    def is_text(self, expression: str) -> str:
        """Test whether `expression` is a TEXT, VARCHAR or CHAR."""
        return f"pg_typeof({expression}) IN ('text'::regtype, 'varchar'::regtype, 'bpchar'::regtype)"

    def is_timestamp(self, expression: str) -> str | None:
        """Test whether `expression` is a date or a timestamp."""
        return f"pg_typeof({expression}) IN ('date'::regtype, 'timestamp'::regtype, 'timestamptz'::regtype)"

    def cast_to_text(self, expression: str, keep_padding: bool = False) -> str:
        """Cast `expression` to a string with the C collation. `keep_padding` retains the spaces of a CHAR(n)."""
        if keep_padding:
            # A cast strips the padding, but a model that was fitted on fetched rows has it in its labels.
            text = f"CASE WHEN {expression} IS NOT NULL THEN concat({expression}) END"
        else:
            text = f"CAST({expression} AS TEXT)"
        return f'({text} COLLATE "C")'

    def cast_to_real(self, expression: str) -> str:
        """Cast `expression` to float8, with NULL for NaN."""
        # There is no cast from boolean to float. Casting via text also gives a REAL the value that a driver fetches.
        is_boolean = f"pg_typeof({expression}) = 'boolean'::regtype"
        number = f"NULLIF({expression}::text::float8, 'NaN')"
        return f"CASE WHEN {is_boolean} THEN {expression}::text::boolean::int ELSE {number} END"

    def to_epoch_seconds(self, expression: str, time_kind: str) -> str:
        """Convert `expression` to seconds, at the resolution of `time_kind`. Text must be in ISO format."""
        if time_kind == "time":
            return f"EXTRACT(EPOCH FROM {expression}::interval)::float8"
        is_text = self.is_text(expression)
        has_zone_suffix = f"{expression}::text ~ {TIME_ZONE_PATTERN_LITERAL}"
        has_time_zone = f"pg_typeof({expression}) = 'timestamptz'::regtype OR {is_text} AND {has_zone_suffix}"
        # PostgreSQL would guess the order of day and month in 01/02/2024, so force a cast error.
        validation_clause = (
            f"WHEN {is_text} AND {expression}::text !~ '^ *[0-9]{{4}}' THEN ('not ISO: ' || {expression})::timestamp"
        )
        timestamp = truncate_timestamp(cast_to_utc_timestamp(expression, has_time_zone, validation_clause), time_kind)
        return f"EXTRACT(EPOCH FROM {timestamp})::float8"

    def is_plain_text(self, text: str) -> str:
        """Test whether `text` is printable ASCII with single spaces."""
        return f"{text} !~ {self.format_string(NON_PLAIN_TEXT_PATTERN)}"

    def is_any_token(self, text: str, tokens: Sequence[str]) -> str:
        """Test whether `text` equals one of the lowercase `tokens`, ignoring case."""
        # Under the C collation, lower() converts only ASCII letters.
        non_ascii_letters = {letter for letter in "".join(tokens) if not letter.isascii() and len(letter.upper()) == 1}
        if non_ascii_letters:
            lowercase = "".join(sorted(non_ascii_letters))
            text = f"translate({text}, {self.format_string(lowercase.upper())}, {self.format_string(lowercase)})"
        return super().is_any_token(text, tokens)

    def materialize_subquery(self, query: str) -> str:
        """Return `query` as a subquery with an OFFSET clause, which prevents inlining."""
        return f"({query} OFFSET 0)"

    def build_query(self, table: str, stages: Sequence[QueryStage], outputs: QueryStage) -> str:
        """Select the columns of `table` and `outputs`, with `stages` in a lateral join."""
        query = f"SELECT t.*,\n  {self._format_output_list(outputs)}\nFROM {table} AS t"
        if stages:
            query += f" CROSS JOIN LATERAL {self._nest_subqueries(map(format_select_list, stages))}"
        return query
