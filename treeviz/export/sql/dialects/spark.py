"""The Spark SQL dialect."""

from collections.abc import Sequence

from treeviz.exceptions import TreevizError, format_parameter
from treeviz.export.sql.dialects.base import (
    NON_PLAIN_TEXT_PATTERN,
    Dialect,
    QueryStage,
    format_select_list,
    validate_sql_text,
)


class SparkDialect(Dialect):
    """SQL for Spark 4.0 and later."""

    text_type = "STRING"
    real_type = "DOUBLE"
    quote_character = "`"

    def quote_identifier(self, name: str) -> str:
        """Return `name` as a quoted identifier, or raise TreevizError if Spark would substitute a variable in it."""
        if "${" in name:
            raise TreevizError(
                f"The identifier {name!r} contains '${{', which Spark interprets as a variable reference. "
                f"Rename it in Spark, and map a feature to its new column name with {format_parameter('rename')}."
            )
        return super().quote_identifier(name)

    def format_string(self, value: str) -> str:
        """Return `value` as a string literal with backslash escapes."""
        validate_sql_text(value)
        escaped = value.replace("\\", "\\\\").replace("'", "\\'")
        # Spark substitutes ${...} before parsing, even inside quotes.
        return "'" + escaped.replace("${", "$\\u007B") + "'"

    def is_text(self, expression: str) -> str:
        """Test whether `expression` is a STRING, with any collation."""
        return f"typeof({expression}) LIKE 'string%'"

    def cast_to_text(self, expression: str, keep_padding: bool = False) -> str:
        """Cast `expression` to a string via BINARY, which drops its collation. `keep_padding` has no effect."""
        return f"decode(CAST(CAST({expression} AS STRING) AS BINARY), 'UTF-8')"

    def to_epoch_seconds(self, expression: str, time_kind: str) -> str:
        """Convert `expression` to seconds, at the resolution of `time_kind`."""
        if time_kind == "utc":
            return f"(unix_micros(CAST({expression} AS TIMESTAMP)) / 1e6)"
        if time_kind == "time":
            expression = f"'1970-01-01 ' || {expression}"
        elif time_kind == "date":
            expression = f"CAST({expression} AS DATE)"
        elif time_kind == "month":
            expression = f"trunc({expression}, 'MM')"
        return f"(timestampdiff(MICROSECOND, TIMESTAMP_NTZ'1970-01-01', CAST({expression} AS TIMESTAMP_NTZ)) / 1e6)"

    def truncate_number(self, number: str) -> str:
        """Round `number` toward zero."""
        return f"({number} - mod({number}, 1))"

    def is_plain_text(self, text: str) -> str:
        """Test whether `text` is printable ASCII with single spaces."""
        return f"{text} NOT RLIKE {self.format_string(NON_PLAIN_TEXT_PATTERN)}"

    def _replace_pattern(self, text: str, pattern: str, replacement: str) -> str:
        return f"regexp_replace({text}, {self.format_string(pattern)}, {self.format_string(replacement)})"

    def bind_expressions(self, stage: QueryStage, alias: str, body: str) -> str:
        """Evaluate `body` in a lambda function whose parameter `alias` is a struct of `stage`."""
        fields = ", ".join(f"'{name}', {expression}" for name, expression in stage.items())
        return f"transform(array(named_struct({fields})), {alias} -> {body})[0]"

    def build_query(self, table: str, stages: Sequence[QueryStage], outputs: QueryStage) -> str:
        """Select the columns of `table` and `outputs`, via `stages`. An output replaces a column of its name."""
        # EXCEPT requires its columns to exist. A natural join with an empty relation adds those that do not.
        output_names = self._quote_output_names(outputs)
        placeholders = ", ".join(f"NULL AS {name}" for name in output_names)
        from_item = f"(SELECT * FROM {table} NATURAL LEFT JOIN (SELECT {placeholders} WHERE FALSE)) AS t"

        # A struct carries the table's columns through the stages.
        for stage_index, stage in enumerate(stages):
            row_column = "struct(t.*) AS _row" if stage_index == 0 else "_row"
            from_item = f"(SELECT {row_column},\n  {format_select_list(stage)}\nFROM {from_item}) AS s"
        table_columns = f"{'_row' if stages else 't'}.* EXCEPT ({', '.join(output_names)})"
        return f"SELECT {table_columns},\n  {self._format_output_list(outputs)}\nFROM {from_item}"
