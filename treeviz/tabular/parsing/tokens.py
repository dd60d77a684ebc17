"""The one definition of every set of missing-value tokens and boolean tokens.

Exported programs embed several of these sets, so a change to their contents or order changes the exported text.
"""

# Missing in a numeric or datetime column. Compared after stripping and case folding.
DEFAULT_NA_VALUES = frozenset(
    {"", "na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "\\n", "none", "missing", "unknown"}
    | {"?", ".", "..", "-", "--", "–", "—"}
    | {"#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!"}
)
# The subset of DEFAULT_NA_VALUES that generated SQL recognizes in a numeric or datetime column.
SQL_NA_VALUES = ("", "na", "n/a", "#n/a", "nan", "null", "none", "?", "-", ".")
# Lowercase operands that select missing values in a manually specified condition, as in "age is missing".
MISSING_CONDITION_KEYWORDS = ("missing", "null", "blank", "empty")

# The next three sets apply to categorical columns and are case-sensitive.
# Programs write these for a null. Words such as "None" and "Unknown" are ordinary categories.
NULL_TOKENS = frozenset({"NA", "NaN", "nan", "NaT", "NULL", "null", "<NA>", "\\N"})
# These denote either a missing value or the category "not applicable".
AMBIGUOUS_NA_TOKENS = frozenset({"N/A", "n/a", "N.A.", "n.a.", "?", ".", "..", "-", "--", "–", "—"})
# A note reports these when they are parsed as categories, because they usually denote a missing value.
LIKELY_NA_TOKENS = frozenset({"?", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null"})

# The keys of the boolean mappings are lowercase.
BOOLEAN_TOKENS = {"false": False, "true": True}
# Inputs that select a category of a boolean feature. Databases store booleans as such, or as 0 and 1.
BOOLEAN_INPUT_TOKENS = BOOLEAN_TOKENS | {"0": False, "1": True}
# Category labels that identify a feature with two categories as boolean.
BOOLEAN_LABEL_TOKENS = BOOLEAN_INPUT_TOKENS | {"f": False, "t": True, "no": False, "yes": True, "n": False, "y": True}
# The results of casting a boolean, integer or floating-point SQL value to text, with their integer values.
SQL_BOOLEAN_TOKENS = {"true": 1, "1": 1, "1.0": 1, "false": 0, "0": 0, "0.0": 0}
