"""The DuckDB dialect."""

from collections.abc import Sequence

from treeviz.export.sql.dialects.base import NON_PLAIN_TEXT_PATTERN, Dialect, QueryStage, format_select_list
from treeviz.export.sql.dialects.timestamps import TIME_ZONE_PATTERN_LITERAL, cast_to_utc_timestamp, truncate_timestamp


class DuckDBDialect(Dialect):
    """SQL for DuckDB 1.3 and later."""

    text_type = "VARCHAR"
    real_type = "DOUBLE"

    def is_text(self, expression: str) -> str:
        """Test whether `expression` is a VARCHAR, with any collation."""
        return f"typeof({expression}) LIKE 'VARCHAR%'"

    def cast_to_text(self, expression: str, keep_padding: bool = False) -> str:
        """Cast `expression` to a string with binary collation. `keep_padding` has no effect."""
        return f'(CAST({expression} AS VARCHAR) COLLATE "binary")'

    def to_epoch_seconds(self, expression: str, time_kind: str) -> str:
        """Convert `expression` to seconds, at the resolution of `time_kind`."""
        if time_kind == "time":
            return f"epoch(CAST(CAST({expression} AS VARCHAR) AS INTERVAL))"
        has_zone_suffix = f"regexp_matches({expression}::VARCHAR, {TIME_ZONE_PATTERN_LITERAL})"
        has_time_zone = f"typeof({expression}) LIKE '%ZONE' OR {self.is_text(expression)} AND {has_zone_suffix}"
        timestamp = truncate_timestamp(cast_to_utc_timestamp(expression, has_time_zone), time_kind)
        return f"(epoch_us({timestamp}) / 1e6)"

    def is_plain_text(self, text: str) -> str:
        """Test whether `text` is printable ASCII with single spaces."""
        return f"NOT regexp_matches({text}, {self.format_string(NON_PLAIN_TEXT_PATTERN)})"

    def bind_expressions(self, stage: QueryStage, alias: str, body: str) -> str:
        """Evaluate `body` in a list comprehension whose variable `alias` is a struct of `stage`."""
        fields = ", ".join(f"{name} := {expression}" for name, expression in stage.items())
        return f"[{body} FOR {alias} IN [struct_pack({fields})]][1]"

    def build_query(self, table: str, stages: Sequence[QueryStage], outputs: QueryStage) -> str:
        """Select the columns of `table` and `outputs`, via `stages`. An output replaces a column of its name."""
        from_item = f"{table} AS t"
        for stage in stages:
            from_item = f"(SELECT *,\n  {format_select_list(stage)}\nFROM {from_item}) AS s"
        # Unlike EXCLUDE, a COLUMNS filter can name columns that the table does not have.
        output_names = ", ".join(f"lower({self.format_string(name)})" for name in outputs)
        from_item = f"(SELECT COLUMNS(lambda c: lower(c) NOT IN ({output_names})) FROM {from_item}) AS s"

        intermediate_names = ", ".join(name for stage in stages for name in stage)
        table_columns = f"* EXCLUDE ({intermediate_names})" if intermediate_names else "*"
        return f"SELECT {table_columns},\n  {self._format_output_list(outputs)}\nFROM {from_item}"
