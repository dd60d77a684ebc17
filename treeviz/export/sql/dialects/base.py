"""The interface of a SQL dialect, with the syntax that several engines have in common."""

import math
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

from treeviz.exceptions import TreevizError, format_parameter

# The select list of one subquery, as expressions by alias. They can refer to the aliases of the previous stage.
QueryStage = Mapping[str, str]
# The prefix of every intermediate name, which prevents collisions with the user's columns and tables.
INTERNAL_PREFIX = "_tv_"
# Matches a character outside printable ASCII, or two consecutive spaces.
NON_PLAIN_TEXT_PATTERN = "[^ -~]|  "


class Dialect(ABC):
    """Generates the SQL whose syntax depends on the engine.

    A parameter called `expression`, `text` or `number` is a SQL expression, of any, string or numeric type. Methods
    return SQL, and those whose names start with ``is_`` return a SQL predicate.

    Attributes
    ----------
    text_type, real_type : str
        The names of the string type and the double-precision type.
    quote_character : str
        The delimiter of a quoted identifier.
    greatest_function : str
        The name of the function that returns the largest of its arguments.
    max_nesting_depth : int
        The maximum depth of the nested CASE expressions of a tree.
    whitespace_pattern : str
        A regular expression that matches the characters for which `str.isspace` is true.
    """

    text_type: ClassVar[str]
    real_type: ClassVar[str]
    quote_character: ClassVar[str] = '"'
    greatest_function: ClassVar[str] = "GREATEST"
    max_nesting_depth: ClassVar[int] = 24
    whitespace_pattern: ClassVar[str] = r"[\t-\r\x1c-\x1f\x85\p{Z}]"

    # Identifiers and literals

    def quote_identifier(self, name: str) -> str:
        """Return `name` as a quoted identifier."""
        validate_sql_text(name)
        quote = self.quote_character
        return quote + name.replace(quote, 2 * quote) + quote

    def format_table_name(self, table: str | Sequence[str]) -> str:
        """Quote `table`, which is a dotted name, or a sequence of identifiers that can contain dots."""
        identifiers = table.split(".") if isinstance(table, str) else list(map(str, table))
        if not identifiers or not all(identifiers):
            raise TreevizError(
                f"{format_parameter('table', table)} is not a valid table name; "
                "expected a name such as 'customers' or 'sales.customers'."
            )
        return ".".join(map(self.quote_identifier, identifiers))

    def format_string(self, value: str) -> str:
        """Return `value` as a string literal."""
        validate_sql_text(value)
        return "'" + value.replace("'", "''") + "'"

    def format_number(self, value: float) -> str:
        """Return `value` as a double-precision literal that parses to exactly the same float."""
        if math.isinf(value):
            return f"CAST('{value}' AS DOUBLE)"
        literal = repr(float(value))
        # A literal without an exponent has the type DECIMAL.
        return literal if "e" in literal else f"{literal.removesuffix('.0')}e0"

    def format_boolean(self, value: bool) -> str:
        """Return `value` as a boolean literal."""
        return "TRUE" if value else "FALSE"

    # Types and conversions

    @abstractmethod
    def is_text(self, expression: str) -> str:
        """Test whether `expression` has a string type."""

    def is_timestamp(self, expression: str) -> str | None:
        """Test whether `expression` has a date or timestamp type. Return None if the engine has no such types."""
        return f"upper(typeof({expression})) = 'DATE' OR upper(typeof({expression})) LIKE 'TIMESTAMP%'"

    @abstractmethod
    def cast_to_text(self, expression: str, keep_padding: bool = False) -> str:
        """Cast `expression` to a string that compares bytewise, whatever the collation of its column.

        With `keep_padding`, a CHAR(n) value must retain its trailing spaces.
        """

    def cast_to_real(self, expression: str) -> str:
        """Cast `expression` to a double. NaN becomes NULL, because SQL engines order it above every number."""
        return f"NULLIF(CAST({expression} AS {self.real_type}), CAST('NaN' AS {self.real_type}))"

    @abstractmethod
    def to_epoch_seconds(self, expression: str, time_kind: str) -> str:
        """Convert `expression` to Unix time, or to seconds since midnight if `time_kind` is "time".

        The `time_kind` values "date" and "month" truncate to the start of the day and of the month.
        """

    def truncate_number(self, number: str) -> str:
        """Round `number` toward zero."""
        return f"trunc({number})"

    # Text

    @abstractmethod
    def is_plain_text(self, text: str) -> str:
        """Test whether `text` is printable ASCII with single spaces. This is far cheaper than normalizing it."""

    def is_any_token(self, text: str, tokens: Sequence[str]) -> str:
        """Test whether `text` equals one of the lowercase `tokens`, ignoring case."""
        return f"lower({text}) IN ({', '.join(map(self.format_string, tokens))})"

    def strip_whitespace(self, text: str) -> str:
        """Remove the leading and trailing whitespace of `text`, as `str.strip` does."""
        stripped = self._replace_pattern(text, f"^{self.whitespace_pattern}+|{self.whitespace_pattern}+$", "")
        return f"CASE WHEN {self.is_plain_text(text)} THEN trim({text}) ELSE {stripped} END"

    def normalize_text(self, text: str, translation: Mapping[str, str]) -> str:
        """Map the non-ASCII characters of `text` by `translation`, collapse each run of whitespace, and trim."""
        translated = self._translate_characters(text, translation)
        return f"trim(CASE WHEN {self.is_plain_text(text)} THEN {text} ELSE {translated} END)"

    def _translate_characters(self, text: str, translation: Mapping[str, str]) -> str:
        """Map the characters of `text` by `translation`, and replace each run of whitespace with one space."""
        if translation:
            source_characters = self.format_string("".join(translation))
            target_characters = self.format_string("".join(translation.values()))
            text = f"translate({text}, {source_characters}, {target_characters})"
        return self._replace_pattern(text, f"{self.whitespace_pattern}+", " ")

    def _replace_pattern(self, text: str, pattern: str, replacement: str) -> str:
        """Replace every match of the regular expression `pattern` in `text` with `replacement`."""
        return f"regexp_replace({text}, {self.format_string(pattern)}, {self.format_string(replacement)}, 'g')"

    # Queries

    def materialize_subquery(self, query: str) -> str:
        """Return `query` as a subquery whose expressions the optimizer does not inline at every reference."""
        return f"({query})"

    def bind_expressions(self, stage: QueryStage, alias: str, body: str) -> str:
        """Return a scalar expression for `body`, which refers to each expression of `stage` as ``alias.name``."""
        subquery = self.materialize_subquery(f"SELECT {format_select_list(stage)}")
        return f"(SELECT {body} FROM {subquery} AS {alias})"

    @abstractmethod
    def build_query(self, table: str, stages: Sequence[QueryStage], outputs: QueryStage) -> str:
        """Build a query that appends output columns to the columns of a table.

        Parameters
        ----------
        table : str
            The quoted table name.
        stages : sequence of mapping of str to str
            Intermediate expressions. The first stage refers to the table as ``t``, and each later stage refers to
            the previous one as ``s``.
        outputs : mapping of str to str
            Expressions by unquoted column name. They refer to the last stage as ``s``.
        """

    def _format_output_list(self, outputs: QueryStage) -> str:
        return format_select_list(dict(zip(self._quote_output_names(outputs), outputs.values())))

    def _quote_output_names(self, names: Iterable[str]) -> list[str]:
        return [name if re.fullmatch(r"[a-z_0-9]+", name) else self.quote_identifier(name) for name in names]

    def _nest_subqueries(self, select_lists: Iterable[str]) -> str:
        """Return a FROM item in which each of `select_lists` reads the previous one as ``s``; "" if there are none."""
        from_item = ""
        for select_list in select_lists:
            query = f"SELECT\n  {select_list}"
            if from_item:
                query += f" FROM {from_item}"
            from_item = f"{self.materialize_subquery(query)} AS s"
        return from_item


def format_select_list(stage: QueryStage) -> str:
    """Return the expressions of `stage` with their aliases, one per line."""
    return ",\n  ".join(f"{expression} AS {alias}" for alias, expression in stage.items())


def validate_sql_text(value: str) -> None:
    """Raise TreevizError if `value` contains a character that SQL source cannot represent."""
    has_surrogate = not value.isascii() and any("\ud800" <= character <= "\udfff" for character in value)
    if "\0" in value or has_surrogate:
        raise TreevizError(
            f"{value!r} contains a null character or an unpaired surrogate, which SQL cannot represent. "
            "Rename the column or label, and refit the model."
        )
