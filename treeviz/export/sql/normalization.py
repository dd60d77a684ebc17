"""The SQL equivalent of `normalize_category`.

Of the four engines only PostgreSQL implements NFKC, so characters are mapped through a translation table.
"""

import unicodedata
from collections.abc import Mapping
from functools import cache

from treeviz.export.sql.dialects.base import Dialect
from treeviz.export.sql.expressions import format_string_lookup
from treeviz.tabular.table import fold_case

# Keys up to this length keep their letter case and their trailing period.
_MAX_CODE_LENGTH = 2
_CASED_SCRIPT_RANGES = (range(0xA1, 0x590), range(0x10A0, 0x1100), range(0x1C90, 0x1CC0), range(0x1E00, 0x1FC0))
# The fullwidth and halfwidth forms.
_WIDTH_VARIANT_RANGE = range(0xFF01, 0xFFEF)
# The lowercase form of İ is an i with a combining dot.
_DOTTED_I = "i\u0307"


def build_normalized_lookups(dialect: Dialect, text: str, labels_by_key: Mapping[str, str]) -> list[str]:
    """Build expressions that look up a label by the normalized form of a string.

    Parameters
    ----------
    dialect : Dialect
        The SQL dialect.
    text : str
        A SQL string expression.
    labels_by_key : mapping of str to str
        Labels, keyed by the result of `normalize_category`.

    Returns
    -------
    list of str
        At most one case-sensitive and one case-insensitive lookup. Each is NULL if no key matches.
    """
    lookups = []
    for folds_case in (False, True):
        labels_by_spelling = {
            spelling: label
            for key, label in labels_by_key.items()
            if _is_case_insensitive(key) == folds_case
            for spelling in _list_spellings(key, label, folds_case)
        }
        if labels_by_spelling:
            alphabet = set("".join(labels_by_spelling))
            normalized = _normalize_text(dialect, text, alphabet, folds_case)
            lookups.append(format_string_lookup(dialect, normalized, labels_by_spelling))
    return lookups


def _is_case_insensitive(key: str) -> bool:
    return len(key) > _MAX_CODE_LENGTH or key == "no"


def _normalize_text(dialect: Dialect, text: str, alphabet: set[str], folds_case: bool) -> str:
    """Normalize the expression `text`. A character whose normal form is not in `alphabet` cannot match, and is kept."""
    translation = {source: target for source, target in _build_translation(folds_case).items() if target in alphabet}
    normalized = dialect.normalize_text(text, translation)
    if not folds_case:
        return normalized
    if "i" in alphabet:
        return f"replace(lower({normalized}), {dialect.format_string(_DOTTED_I)}, 'i')"
    return f"lower({normalized})"


def _list_spellings(key: str, label: str, folds_case: bool) -> list[str]:
    """Return the results of `_normalize_text` for the strings whose normalized form is `key`.

    There are several, because the SQL cannot compose or expand characters.
    """
    translated = " ".join(label.split()).translate(str.maketrans(_build_translation(folds_case)))
    if folds_case:
        translated = translated.lower() if key.endswith(".") else translated.lower().removesuffix(".")
    spellings = [key, unicodedata.normalize("NFD", key), translated]
    if folds_case:
        spellings.append(key.replace("ss", "ß"))
    if len(key) > _MAX_CODE_LENGTH:
        spellings_with_period = [f"{spelling}." for spelling in spellings]
        if key.endswith(".") and len(key) > _MAX_CODE_LENGTH + 1:
            # Normalization removes one trailing period, so only a string with two produces this key.
            spellings = spellings_with_period
        else:
            spellings += spellings_with_period
    return list(dict.fromkeys(spellings))


@cache
def _build_translation(folds_case: bool) -> dict[str, str]:
    """Map each non-ASCII character to its normal form, where that is a different single character."""
    translation = {"ẞ": "ß"} if folds_case else {}
    for code_points in (*_CASED_SCRIPT_RANGES, _WIDTH_VARIANT_RANGE):
        for character in map(chr, code_points):
            normalized = unicodedata.normalize("NFKC", character)
            if folds_case:
                normalized = fold_case(normalized)
            if len(normalized) == 1 and normalized != character:
                translation[character] = normalized
    return translation
