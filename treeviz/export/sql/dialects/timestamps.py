"""Timestamp expressions in the syntax that DuckDB and PostgreSQL have in common."""

# A SQL string literal with a regular expression that matches the time zone suffix of an ISO timestamp.
TIME_ZONE_PATTERN_LITERAL = "':[0-9.]+ ?(Z|UTC|[-+][0-9:]+)$'"
_TRUNCATION_UNITS = {"date": "day", "month": "month"}


def cast_to_utc_timestamp(expression: str, has_time_zone: str, validation_clause: str | None = None) -> str:
    """Cast a SQL expression to a timestamp in UTC, independently of the session's time zone.

    Parameters
    ----------
    expression : str
        A date, timestamp or string expression.
    has_time_zone : str
        A predicate that is true if the value of `expression` has a time zone.
    validation_clause : str, optional
        A WHEN clause that is evaluated before the conversion.
    """
    clauses = [f"WHEN {has_time_zone} THEN {expression}::timestamptz AT TIME ZONE 'UTC'"]
    if validation_clause:
        clauses.insert(0, validation_clause)
    return f"CASE {' '.join(clauses)} ELSE {expression}::timestamp END"


def truncate_timestamp(timestamp: str, time_kind: str) -> str:
    """Truncate the SQL expression `timestamp` to the day or the month if `time_kind` is "date" or "month"."""
    if time_kind not in _TRUNCATION_UNITS:
        return timestamp
    return f"date_trunc('{_TRUNCATION_UNITS[time_kind]}', {timestamp})"
