"""Lookup tables with which an exported program matches a cell to a category, as `tabular.encoding` does."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple, TypeVar

from treeviz.export.inputs import ExportInput
from treeviz.schema.features import Feature, InputFormat, format_label
from treeviz.tabular.category_encoding import get_boolean_codes, strip_trailing_zeros
from treeviz.tabular.float_precision import MAX_EXACT_INTEGER
from treeviz.tabular.parsing.cells import is_missing
from treeviz.tabular.parsing.numbers import parse_number
from treeviz.tabular.parsing.numeric import is_na_value
from treeviz.tabular.parsing.tokens import BOOLEAN_TOKENS, DEFAULT_NA_VALUES
from treeviz.tabular.table import normalize_category

_Key = TypeVar("_Key", bound=Hashable)

_ISO_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d:\d\d)?)?")
_INTEGER_ENDPOINT = re.compile(r"(?<![\d.])\d+(?=[,)\]])")


class CategoryLookup(NamedTuple):
    """The lookup tables of one feature with text categories, in order of precedence. Their values are labels.

    Attributes
    ----------
    labels : list of str
        Labels that match a cell's text exactly.
    missing_tokens : list of str
        Case-folded tokens that the user declared as missing.
    normalized : dict of str to str
        Keyed by the result of `normalize_category`.
    aliases : dict of str to str
        Keyed by the cell's lowercase text.
    non_text_aliases : dict of str to str
        As `aliases`, but only for a cell that is a number or a boolean.
    timestamps : dict of float to str
        Keyed by Unix time, for a cell that has a date or timestamp type.
    default_missing_tokens : list of str
        Lowercase tokens that are missing if no label matches.
    """

    labels: list[str]
    missing_tokens: list[str]
    normalized: dict[str, str]
    aliases: dict[str, str]
    non_text_aliases: dict[str, str]
    timestamps: dict[float, str]
    default_missing_tokens: list[str]

    @property
    def has_time_zone(self) -> bool:
        """Whether any timestamp label has a UTC offset."""
        return any(datetime.fromisoformat(label).tzinfo for label in self.timestamps.values())


def build_category_lookup(export_input: ExportInput) -> CategoryLookup:
    """Return the lookup tables of `export_input`. They hold only the labels that routing depends on."""
    feature = export_input.feature
    input_format = feature.input_format
    labels = {code: format_label(label) for code, label in enumerate(feature.categories or ()) if label is not None}
    aliases, non_text_aliases = _build_aliases(feature, labels)
    required_labels = _find_required_labels(export_input, labels, [aliases, non_text_aliases])

    def select_required(table: dict[_Key, str]) -> dict[_Key, str]:
        return {key: label for key, label in table.items() if label in required_labels}

    normalized = {}
    if input_format.normalizes_text and not input_format.matches_exactly and not _compares_text_exactly(feature):
        normalized = _index_by_unique_key((normalize_category(label), label) for label in labels.values())
    timestamps = _index_by_unique_key((_parse_timestamp(label), label) for label in labels.values())
    missing_tokens = [token.casefold() for token in input_format.na_values]
    missing_tokens += [f"{token}.0" for token in missing_tokens if token.removeprefix("-").isdigit()]
    return CategoryLookup(
        labels=sorted(required_labels),
        missing_tokens=missing_tokens,
        normalized=select_required(normalized),
        aliases=select_required(aliases),
        non_text_aliases=select_required(non_text_aliases),
        timestamps={seconds: label for seconds, label in select_required(timestamps).items() if seconds is not None},
        default_missing_tokens=_get_default_missing_tokens(input_format),
    )


def _compares_text_exactly(feature: Feature) -> bool:
    return feature.input_format.keeps_na_tokens and any(isinstance(label, str) for label in feature.categories or ())


def _build_aliases(feature: Feature, labels: Mapping[int, str]) -> tuple[dict[str, str], dict[str, str]]:
    """Return the `aliases` and `non_text_aliases` tables of `feature`, whose `labels` are keyed by category code."""
    categories = feature.categories or ()
    aliases: dict[str, str] = {}
    non_text_aliases: dict[str, str] = {}
    # The table for other spellings of booleans and integers.
    value_aliases = non_text_aliases if _compares_text_exactly(feature) else aliases

    value_aliases.update({token: labels[code] for token, code in get_boolean_codes(categories).items()})
    boolean_labels = (label for label in labels.values() if label.lower() in BOOLEAN_TOKENS)
    value_aliases.update(_index_by_unique_key((label.lower(), label) for label in boolean_labels))
    for code, label in labels.items():
        if isinstance(categories[code], int) and not isinstance(categories[code], bool):
            # A column of integers with missing values is often stored as floats.
            value_aliases[f"{label}.0"] = label
        if feature.input_format.keeps_na_tokens:
            aliases.update({spelling.lower(): label for spelling in _list_padded_spellings(label)})

    for number, label in _index_by_unique_key((parse_number(label), label) for label in labels.values()).items():
        if number is not None and abs(number) < MAX_EXACT_INTEGER:
            spellings = (format_label(float(number)), repr(float(number)))
            non_text_aliases.update({spelling: label for spelling in spellings if spelling != label})
    return aliases, non_text_aliases


def _find_required_labels(
    export_input: ExportInput, labels: Mapping[int, str], alias_tables: Sequence[Mapping[str, str]]
) -> set[str]:
    """Return the entries of `labels` that the program must recognize.

    A label that no split lists is routed as an unseen one is. It is therefore required only if it would otherwise be
    parsed as a missing value, or as an alias of another label.
    """
    input_format = export_input.feature.input_format

    def is_declared_missing(label: str) -> bool:
        return bool(input_format.na_values) and is_na_value(label, input_format.na_values)

    required_labels = {labels[code] for code in export_input.category_codes if code in labels}
    for label in labels.values():
        is_missing_token = is_missing(normalize_category(label)) or is_missing(label) or is_declared_missing(label)
        is_alias = any(table.get(label.lower(), label) != label for table in alias_tables)
        if is_missing_token or is_alias:
            required_labels.add(label)
    if input_format.keeps_na_tokens:
        return required_labels
    return {label for label in required_labels if label and not is_declared_missing(label)}


def _get_default_missing_tokens(input_format: InputFormat) -> list[str]:
    if input_format.only_nan_is_missing:
        return []
    return [""] if input_format.keeps_na_tokens else sorted(DEFAULT_NA_VALUES)


def _index_by_unique_key(key_label_pairs: Iterable[tuple[_Key, str]]) -> dict[_Key, str]:
    """Map each key to its label, and omit the keys that several labels have in common."""
    labels_by_key: dict[_Key, list[str]] = {}
    for key, label in key_label_pairs:
        labels_by_key.setdefault(key, []).append(label)
    return {key: labels[0] for key, labels in labels_by_key.items() if len(labels) == 1}


def _parse_timestamp(label: str) -> float | None:
    """Return the Unix time of `label` if it is an ISO date or timestamp, and otherwise None."""
    if _ISO_TIMESTAMP.fullmatch(label):
        with suppress(ValueError):
            timestamp = datetime.fromisoformat(label)
            return timestamp.replace(tzinfo=timestamp.tzinfo or UTC).timestamp()
    return None


def _list_padded_spellings(label: str) -> list[str]:
    """Return pandas' and NumPy's spellings of a timestamp or interval that `strip_trailing_zeros` maps to `label`."""
    if _ISO_TIMESTAMP.fullmatch(label):
        date, _, time = label.partition(" ")
        fractions = ("", ".000", ".000000", ".000000000")
        spellings = [f"{date}{separator}{time or '00:00:00'}{zeros}" for separator in " T" for zeros in fractions]
    else:
        spellings = [_INTEGER_ENDPOINT.sub(r"\g<0>.0", label)]
    return [spelling for spelling in spellings if spelling != label and strip_trailing_zeros(spelling) == label]
