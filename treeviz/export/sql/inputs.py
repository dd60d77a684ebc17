"""SQL expressions that parse a raw column to a double or a category label, with NULL for a missing value."""

from collections.abc import Iterable, Sequence

from treeviz.export.inputs import ExportInput, InputKind, get_code_rounding
from treeviz.export.matching import CategoryLookup, build_category_lookup
from treeviz.export.sql.dialects.base import Dialect
from treeviz.export.sql.expressions import format_sql_literal, format_string_lookup
from treeviz.export.sql.normalization import build_normalized_lookups
from treeviz.schema.features import InputFormat, Label
from treeviz.tabular.category_encoding import UNSEEN_CODE
from treeviz.tabular.float_precision import get_missing_sentinels
from treeviz.tabular.parsing.tokens import DEFAULT_NA_VALUES, SQL_BOOLEAN_TOKENS, SQL_NA_VALUES


def build_input_expression(dialect: Dialect, export_input: ExportInput, column: str) -> str:
    """Return an expression in `dialect` that parses the column reference `column` as `export_input` describes.

    SQL has one NULL for both None and NaN. It is the category None if the feature has one, and otherwise missing.
    """
    if export_input.kind is InputKind.TEXT_CATEGORY:
        parsed = _parse_text_category(dialect, export_input, column)
    elif export_input.kind is InputKind.BOOLEAN_CATEGORY:
        parsed = _parse_boolean(dialect, column)
    else:
        parsed = _parse_numeric_column(dialect, export_input.feature.input_format, column)
    if not export_input.has_none_category:
        return parsed
    return f"CASE WHEN {column} IS NULL THEN {format_sql_literal(dialect, export_input.none_value)} ELSE {parsed} END"


def build_encoding_expression(dialect: Dialect, export_input: ExportInput, parsed: str) -> str:
    """Return an expression in `dialect` that converts `parsed` to the category code or number of `export_input`."""
    feature = export_input.feature
    if feature.categories is None:
        return parsed
    if feature.bin_edges is None:
        clauses = [
            f"WHEN {parsed} = {format_sql_literal(dialect, export_input.get_category_value(code))} THEN {code}"
            for code in export_input.category_codes
        ]
        default_code = int(UNSEEN_CODE)
    else:
        clauses = [
            f"WHEN {parsed} < {dialect.format_number(edge)} THEN {code}" for code, edge in enumerate(feature.bin_edges)
        ]
        default_code = len(feature.bin_edges)
    clauses.append(f"WHEN {parsed} IS NOT NULL THEN {default_code}")
    return f"CASE {' '.join(clauses)} END"


def has_padding(labels: Sequence[Label] | None) -> bool:
    """Return whether any of `labels` ends with a space, as the values of a CHAR(n) column can."""
    return any(isinstance(label, str) and label.endswith(" ") for label in labels or ())


def _parse_boolean(dialect: Dialect, column: str) -> str:
    """Parse `column` to 0 or 1, with -1 for a value that is neither a boolean nor missing."""
    text = f"lower(trim({dialect.cast_to_text(column)}))"
    clauses = " ".join(f"WHEN '{token}' THEN {value}" for token, value in SQL_BOOLEAN_TOKENS.items())
    unseen_value = f"CASE WHEN {text} NOT IN ({_format_string_list(dialect, DEFAULT_NA_VALUES)}) THEN -1 END"
    return f"CASE {text} {clauses} ELSE {unseen_value} END"


def _parse_numeric_column(dialect: Dialect, input_format: InputFormat, column: str) -> str:
    """Parse `column` as a number or a timestamp, and apply the missing-value and rounding rules of `input_format`."""
    text = f"CAST({column} AS {dialect.text_type})"
    if input_format.time_kind:
        value = dialect.to_epoch_seconds(column, input_format.time_kind)
    else:
        value = _parse_number(dialect, input_format, column)

    # A text column can hold missing-value tokens among its numbers or dates.
    declared_tokens = [token.casefold() for token in input_format.na_values if not _is_decimal_number(token)]
    is_missing_token = dialect.is_any_token(f"trim({text})", [*SQL_NA_VALUES, *declared_tokens])
    value = f"CASE WHEN {dialect.is_text(column)} AND {is_missing_token} THEN NULL ELSE {value} END"
    if input_format.fill_value is not None:
        value = f"COALESCE({value}, {dialect.format_number(input_format.fill_value)})"
    for sentinel in get_missing_sentinels(input_format):
        value = f"NULLIF({value}, {dialect.format_number(sentinel)})"

    if input_format.unit == "%":
        # A bare 12 could be 12% or 1200%. The failing cast raises an error that shows the value.
        failing_cast = dialect.cast_to_real(f"('percentage without its sign: ' || {text})")
        is_ambiguous = f"replace({text}, '%', '') = {text} AND abs({value}) > 1"
        value = f"CASE WHEN {is_ambiguous} THEN {failing_cast} ELSE {value} END"
    if input_format.zero_tolerance:
        value = f"CASE WHEN abs({value}) > {dialect.format_number(input_format.zero_tolerance)} THEN {value} END"

    rounding = get_code_rounding(input_format)
    if rounding == "floor":
        # Every negative code is unseen.
        return f"CASE WHEN {value} < 0 THEN -1 ELSE {dialect.truncate_number(value)} END"
    return dialect.truncate_number(value) if rounding else value


def _is_decimal_number(token: str) -> bool:
    return token.lstrip("-").replace(".", "", 1).isdigit()


def _parse_number(dialect: Dialect, input_format: InputFormat, column: str) -> str:
    """Cast `column` to a double. Text can have the unit and the separators of `input_format`."""
    number = dialect.cast_to_real(column)
    if not input_format.unit and not input_format.decimal:
        return number

    text = f"CAST({column} AS {dialect.text_type})"
    if input_format.unit:
        replacement = "e-2" if input_format.unit == "%" else ""
        text = f"replace({text}, {dialect.format_string(input_format.unit)}, '{replacement}')"
    if input_format.decimal == ",":
        text = f"replace(replace({text}, '.', ''), ',', '.')"
    else:
        # A comma is a thousands separator only if at least three characters follow it.
        text = f"CASE WHEN {text} LIKE '%,___%' THEN replace({text}, ',', '') ELSE {text} END"
    return f"CASE WHEN {dialect.is_text(column)} THEN {dialect.cast_to_real(text)} ELSE {number} END"


def _parse_text_category(dialect: Dialect, export_input: ExportInput, column: str) -> str:
    """Parse `column` to a category label. A value that matches no category keeps its text."""
    lookup = build_category_lookup(export_input)
    input_format = export_input.feature.input_format
    text = dialect.cast_to_text(column, keep_padding=has_padding(export_input.feature.categories))

    # The expression is built from the lowest precedence to the highest.
    value = text
    if export_input.distinguishes_missing and lookup.default_missing_tokens:
        token = text if input_format.keeps_na_tokens else f"lower({dialect.strip_whitespace(text)})"
        missing_tokens = _format_string_list(dialect, lookup.default_missing_tokens)
        value = f"CASE WHEN {token} IN ({missing_tokens}) THEN NULL ELSE {text} END"
    if inexact_lookups := _build_inexact_lookups(dialect, lookup, column, text):
        value = f"COALESCE({', '.join(inexact_lookups)}, {value})"

    clauses = []
    if lookup.labels and (value != text or input_format.na_values):
        clauses.append(f"WHEN {text} IN ({_format_string_list(dialect, lookup.labels)}) THEN {text}")
    if input_format.na_values and input_format.only_nan_is_missing:
        clauses.append(f"WHEN {text} IN ({_format_string_list(dialect, input_format.na_values)}) THEN NULL")
    elif input_format.na_values:
        clauses.append(f"WHEN {dialect.is_any_token(dialect.strip_whitespace(text), lookup.missing_tokens)} THEN NULL")
    return f"CASE {' '.join(clauses)} ELSE {value} END" if clauses else value


def _build_inexact_lookups(dialect: Dialect, lookup: CategoryLookup, column: str, text: str) -> list[str]:
    """Return expressions that map other forms of a category to its label. `text` is `column` cast to a string."""
    expressions = build_normalized_lookups(dialect, text, lookup.normalized)
    if lookup.aliases:
        expressions.append(format_string_lookup(dialect, f"lower({text})", lookup.aliases))
    if lookup.non_text_aliases:
        alias_lookup = format_string_lookup(dialect, f"lower({text})", lookup.non_text_aliases)
        expressions.append(f"CASE WHEN NOT ({dialect.is_text(column)}) THEN {alias_lookup} END")
    if lookup.timestamps and (is_timestamp := dialect.is_timestamp(column)):
        time_kind = "utc" if lookup.has_time_zone else "datetime"
        # Cast via text, because the expression must be valid for a column of any type.
        epoch_seconds = dialect.to_epoch_seconds(f"CAST({column} AS {dialect.text_type})", time_kind)
        clauses = " ".join(
            f"WHEN {dialect.format_number(seconds)} THEN {dialect.format_string(label)}"
            for seconds, label in lookup.timestamps.items()
        )
        expressions.append(f"CASE WHEN {is_timestamp} THEN CASE {epoch_seconds} {clauses} END END")
    return expressions


def _format_string_list(dialect: Dialect, values: Iterable[str]) -> str:
    return ", ".join(map(dialect.format_string, sorted(values)))
