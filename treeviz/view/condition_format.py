"""Formatting of branch conditions, and the text helpers that all labels share."""

import json
import re
import unicodedata
from collections.abc import Collection, Sequence
from functools import cache, lru_cache

from treeviz._utils.language import (
    format_integer,
    get_language,
    localize_number,
    mark_message,
    translate,
    use_language,
)
from treeviz._utils.text import join_with_conjunction
from treeviz.schema.features import Feature, Label, format_label
from treeviz.tabular.parsing.numbers import parse_number
from treeviz.tree.conditions import Bound, CategorySet, Condition, Interval
from treeviz.view.integer_conditions import list_integers, round_bounds
from treeviz.view.number_format import group_digits

# Control characters, lone surrogates and bidirectional overrides.
_UNPRINTABLE_PATTERN = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_LINE_BREAK_PATTERN = re.compile("[\t\n\r\u2028\u2029]+")
# Categories and feature names that could be mistaken for the syntax of a condition.
_AMBIGUOUS_CATEGORY_PATTERN = re.compile(
    r'^(["(\s]|not |none of |(missing|anything|unreachable|[\d,]+ more)$|$)|, |[ (]"| (or|AND|THEN)( |$)|\s$'
)
_AMBIGUOUS_NAME_PATTERN = re.compile(r'^(["(\s]|$)|[ (]"|(^| )(is|or|AND|THEN|[<>≤≥]=?)( |$)|\s$')
# An abbreviated list has this many categories whatever their length, and more if they fit in the maximum length.
_MIN_LISTED_CATEGORIES = 3
_MAX_CATEGORY_LIST_LENGTH = 36
# A list of at most this length is never abbreviated.
_MAX_FULL_LIST_LENGTH = 64
# A negated set is always replaced by a complement of at most this size.
_MAX_COMPLEMENT_SIZE = 3

# An unsatisfiable condition on an edge, and in a rule.
UNREACHABLE_LABEL = mark_message("unreachable")
FALSE_CLAUSE = mark_message("FALSE")
RULE_TEMPLATE = mark_message("IF {condition} THEN {prediction}")
ASCII_TRANSLATION = str.maketrans(
    {"\xa0": " ", "≤": "<=", "≥": ">=", "·": "|", "→": "->", "◀": "<-", "…": "...", "²": "^2"}
)


def sanitize_label(text: str) -> str:
    """Put the user's `text` on one line, and escape characters that a terminal or file format would interpret."""
    if text.isprintable():
        return text
    return _UNPRINTABLE_PATTERN.sub(lambda match: ascii(match[0])[1:-1], _LINE_BREAK_PATTERN.sub(" ", text))


@cache
def _compile_keyword_pattern(language: str) -> re.Pattern[str]:
    """Return a pattern for text that could be read as the syntax of a condition in `language`."""
    with use_language(language):
        labels = map(translate, ("missing", "not missing", "anything", UNREACHABLE_LABEL))
        messages = (RULE_TEMPLATE, "AND", "{items} or {last}", "not {value}", "none of {values}")
        templates = " ".join(map(translate, messages))
    keywords = re.sub(r"{\w+}|,", " ", templates).split()
    return re.compile(
        f"^({'|'.join(map(re.escape, labels))})$|(^| )({'|'.join(map(re.escape, keywords))}|=)( |$)|:( |$)"
    )


@lru_cache(maxsize=4096)
def _quote_if_ambiguous(text: str, ambiguous_pattern: re.Pattern[str], language: str) -> str:
    has_keyword = language != "en" and _compile_keyword_pattern(language).search(text)
    if not (has_keyword or ambiguous_pattern.search(text) or _UNPRINTABLE_PATTERN.search(text)):
        return text
    quoted_text = json.dumps(text, ensure_ascii=False)
    return _UNPRINTABLE_PATTERN.sub(lambda match: json.dumps(match[0])[1:-1], quoted_text)


def format_category(label: Label) -> str:
    """Format `label`, in double quotes if it could be read as part of the surrounding condition."""
    return _quote_if_ambiguous(format_label(label), _AMBIGUOUS_CATEGORY_PATTERN, get_language())


def format_feature_value(value: Label) -> str:
    """Format a sample's `value` as `format_category` does, or as "missing" if it is None."""
    return translate("missing") if value is None else format_category(value)


def format_missing_label(feature: Feature) -> str:
    """Return the name of the value of `feature` that takes the missing-value branch."""
    return translate("missing") if feature.input_format.fill_value is None else feature.missing_label


def format_present_label(feature: Feature) -> str:
    """Return the negation of `format_missing_label` for `feature`."""
    if feature.input_format.fill_value is None:
        return translate("not missing")
    return translate("not {value}").format(value=feature.missing_label)


def format_membership(name: str, label: str, is_negation: bool = False) -> str:
    """Join a feature's `name` to the `label` of its values, which is last in every language: "Sex is female".

    With `is_negation`, the label excludes values. Some languages then need another connector.
    """
    if is_negation:
        return translate("{feature} is {negation}").format(feature=name, negation=label)
    return translate("{feature} is {value}").format(feature=name, value=label)


def format_omitted_count(n_omitted: int) -> str:
    """Return the last item of a list that omits `n_omitted` items."""
    return translate("{count} more").format(count=format_integer(n_omitted))


def format_text_table(rows: Sequence[Sequence[str]], left_aligned_columns: Collection[int] = (0,)) -> str:
    """Align the cells of `rows`: to the left at the indices in `left_aligned_columns`, and otherwise to the right."""
    columns = []
    for column_index, cells in enumerate(zip(*rows)):
        widths = list(map(_count_terminal_columns, cells))
        max_width = max(widths)
        justify = str.ljust if column_index in left_aligned_columns else str.rjust
        columns.append([justify(cell, max_width - width + len(cell)) for cell, width in zip(cells, widths)])
    return "\n".join("  ".join(row).rstrip() for row in zip(*columns))


def _count_terminal_columns(text: str) -> int:
    """Return the width of `text` in a terminal, where a Chinese or Korean character takes two columns."""
    if text.isascii():
        return len(text)
    return len(text) + sum(unicodedata.east_asian_width(character) in "WF" for character in text)


def get_comparison_operator(is_lower_bound: bool, is_display_greater: bool) -> str:
    """Return the operator that compares a feature with a printed bound.

    Parameters
    ----------
    is_lower_bound : bool
        Whether the values of the branch lie above the bound.
    is_display_greater : bool
        Whether the printed number exceeds the exact threshold, and so belongs to the upper branch.
    """
    if is_lower_bound:
        return "≥" if is_display_greater else ">"
    return "<" if is_display_greater else "≤"


def format_edge_label(condition: Condition, feature: Feature, abbreviate: bool = False, has_unit: bool = True) -> str:
    """Format a condition without its feature name: "≤ 6.5" or "red or missing".

    Parameters
    ----------
    condition : Interval or CategorySet
        The condition. An interval must have at most one bound, unless `list_integers` lists its values.
    feature : Feature
        Supplies the categories, the unit and the label for missing values.
    abbreviate : bool, default=False
        Truncate a long list of categories.
    has_unit : bool, default=True
        Include the feature's unit, and thousands separators.
    """
    if condition.is_unsatisfiable:
        return translate(UNREACHABLE_LABEL)
    if isinstance(condition, CategorySet):
        return _format_category_set(condition, feature, abbreviate)
    if not condition.includes_numbers:
        return format_missing_label(feature)
    if integers := list_integers(condition, feature):
        labels = [format_with_unit(str(value), feature) if has_unit else str(value) for value in integers]
        return join_with_conjunction([*labels, translate("missing")] if condition.has_missing_clause else labels, "or")
    condition = round_bounds(condition, feature)
    bound = condition.low or condition.high
    if bound is None:
        return translate("anything") if condition.has_missing_clause else format_present_label(feature)
    operator = get_comparison_operator(bound is condition.low, bound.is_display_greater)
    return _add_missing_clause(f"{operator} {_format_bound(bound, feature, has_unit)}", condition, feature)


def _format_bound(bound: Bound, feature: Feature, has_unit: bool) -> str:
    if has_unit:
        return format_with_unit(bound.text, feature)
    return bound.text if feature.input_format.time_kind else localize_number(bound.text)


def format_with_unit(number: str, feature: Feature) -> str:
    """Add the unit of `feature` and thousands separators to the formatted `number`."""
    if not feature.input_format.time_kind:
        number = group_digits(number)
    unit = sanitize_label(feature.input_format.unit)
    # A percentage is displayed as a fraction, as it is in charts.
    if unit in ("", "%"):
        return number
    is_currency = unicodedata.category(unit[-1]) == "Sc"
    if is_currency:
        return re.sub("^-?", lambda sign: sign[0] + unit, number)
    return f"{number} {unit}"


def _add_missing_clause(comparison: str, interval: Interval, feature: Feature) -> str:
    if not _needs_missing_clause(interval, feature):
        return comparison
    return join_with_conjunction([comparison, format_missing_label(feature)], "or")


def _needs_missing_clause(interval: Interval, feature: Feature) -> bool:
    """Return whether `interval` includes missing values and its bounds do not already imply that."""
    if not interval.has_missing_clause:
        return False
    # With a fill value, one number takes the branch for missing values, and the label is that number.
    sentinel = None if feature.input_format.fill_value is None else parse_number(feature.missing_label)
    if sentinel is not None:
        is_above_low = not interval.low or sentinel > interval.low.exact
        is_below_high = not interval.high or sentinel <= interval.high.exact
        return not (is_above_low and is_below_high)
    return True


def _is_comparison(condition: Condition, feature: Feature) -> bool:
    has_bound = isinstance(condition, Interval) and condition.includes_numbers and bool(condition.low or condition.high)
    return has_bound and not list_integers(condition, feature)


def format_condition_prefix(name: str, condition: Condition, feature: Feature) -> str:
    """Return the printed `name` of `feature`, with the text that joins it to the edge label of `condition`."""
    if _is_comparison(condition, feature):
        return f"{name} "
    if isinstance(condition, CategorySet):
        return format_membership(name, "", simplify_category_set(condition, feature).negated)
    return format_membership(name, "", condition.includes_numbers and not (condition.low or condition.high))


def format_clause(condition: Condition, feature: Feature, has_unit: bool = False) -> str:
    """Format `condition` with the name of `feature`, parenthesized if necessary for joining with AND.

    Without `has_unit`, the numbers have no unit or thousands separator, so that a program can parse the clause.
    """
    if condition.is_unsatisfiable:
        return translate(FALSE_CLAUSE)
    name = _quote_if_ambiguous(feature.name, _AMBIGUOUS_NAME_PATTERN, get_language())
    if isinstance(condition, Interval) and _is_comparison(condition, feature):
        clause = _format_comparison(name, round_bounds(condition, feature), feature, has_unit)
        return (
            f"({_add_missing_clause(clause, condition, feature)})"
            if _needs_missing_clause(condition, feature)
            else clause
        )
    label = format_edge_label(condition, feature, has_unit=has_unit)
    clause = format_condition_prefix(name, condition, feature) + label
    return f"({clause})" if _is_disjunction(condition, feature) else clause


def _format_comparison(name: str, interval: Interval, feature: Feature, has_unit: bool) -> str:
    """Compare the feature `name` with the bounds of `interval`, which has at least one."""
    low, high = interval.low, interval.high
    bound = high or low
    assert bound
    operator = get_comparison_operator(high is None, bound.is_display_greater)
    comparison = f"{name} {operator} {_format_bound(bound, feature, has_unit)}"
    if low and high:
        return f"{_format_bound(low, feature, has_unit)} {'≤' if low.is_display_greater else '<'} {comparison}"
    return comparison


def _is_disjunction(condition: Condition, feature: Feature) -> bool:
    """Return whether the text of `condition`, which is not a comparison, joins alternatives with "or"."""
    if integers := list_integers(condition, feature):
        return len(integers) + condition.has_missing_clause > 1
    if isinstance(condition, Interval):
        return False
    category_set = simplify_category_set(condition, feature)
    if category_set.negated:
        return bool(category_set.codes) and category_set.has_missing_clause
    return len(category_set.codes) + category_set.has_missing_clause > 1


def simplify_category_set(category_set: CategorySet, feature: Feature) -> CategorySet:
    """Replace a negated `category_set` by its complement, if that is small and `feature` has no unseen categories."""
    if not category_set.negated or not category_set.codes or feature.has_unseen:
        return category_set
    n_categories = len(feature.categories or ())
    complement_size = n_categories - len(category_set.codes)
    is_empty = not complement_size and not category_set.has_missing_clause
    if is_empty or complement_size > max(_MAX_COMPLEMENT_SIZE, len(category_set.codes)):
        return category_set
    return CategorySet(frozenset(range(n_categories)) - category_set.codes, False, category_set.has_missing_clause)


def _format_category_set(category_set: CategorySet, feature: Feature, abbreviate: bool) -> str:
    category_set = simplify_category_set(category_set, feature)
    categories = feature.categories or ()
    labels = [format_category(categories[code]) for code in sorted(category_set.codes)]
    if abbreviate:
        labels = _truncate_labels(labels)
    if not category_set.negated:
        if category_set.has_missing_clause:
            labels.append(translate("missing"))
        return join_with_conjunction(labels, "or")
    if not labels:
        return translate("anything") if category_set.has_missing_clause else translate("not missing")
    if len(category_set.codes) == 1:
        negation = translate("not {value}").format(value=labels[0])
    else:
        negation = translate("none of {values}").format(values=", ".join(labels))
    if not category_set.has_missing_clause:
        return negation
    # An edge label has no parentheses, so a trailing "or missing" would read as part of the excluded list.
    template = translate("missing, or {negation}") if abbreviate else translate("{negation}, or missing")
    return template.format(negation=negation)


def _truncate_labels(labels: list[str]) -> list[str]:
    if len(", ".join(labels)) <= _MAX_FULL_LIST_LENGTH:
        return labels
    n_listed = _MIN_LISTED_CATEGORIES
    while n_listed < len(labels) and len(", ".join(labels[: n_listed + 1])) <= _MAX_CATEGORY_LIST_LENGTH:
        n_listed += 1
    n_omitted = len(labels) - n_listed
    return labels if n_omitted <= 1 else [*labels[:n_listed], format_omitted_count(n_omitted)]
