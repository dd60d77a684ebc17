"""Merging of a category's spellings, such as North, NORTH and "north.", if no information is lost."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from treeviz._utils.arrays import Array, FloatArray, IntArray
from treeviz.schema.data_summary import SpellingMerge
from treeviz.schema.features import MIN_GROUP_SIZE, Label
from treeviz.tabular.table import normalize_category

_WORD = re.compile(r"[^\W\d_]+")
# The family-wise error rate of the tests on one column.
_SIGNIFICANCE_LEVEL = 0.01
# Beside a mixed-case spelling such as iPhone, other cases are typing errors only up to this fraction of the rows.
_MAX_TYPO_FRACTION = 0.1


class TargetValues(NamedTuple):
    """The encoded targets of a training table."""

    # Class codes or numbers, with one column per target and NaN where the target is missing.
    y: FloatArray
    is_classification: bool


class SpellingMergeResult(NamedTuple):
    """A column's labels after merging, and the merges that were applied."""

    labels: list[Label]
    spelling_merges: tuple[SpellingMerge, ...] = ()
    # Spelling distinguishes categories in this column, so nothing was merged.
    matches_exactly: bool = False


def merge_spellings(
    column_name: str, labels: list[Label], codes: IntArray, target_values: TargetValues | None
) -> SpellingMergeResult:
    """Replace each label with its most frequent spelling, unless spelling carries information in the column.

    Parameters
    ----------
    column_name : str
        The name to record in each SpellingMerge.
    labels : list of Label
        The unique values of the column.
    codes : ndarray of int
        Each row's index into `labels`.
    target_values : TargetValues or None
        If None, only the spellings themselves are examined.
    """
    codes_by_key: dict[str, list[int]] = {}
    for code, label in enumerate(labels):
        if isinstance(label, str):
            codes_by_key.setdefault(normalize_category(label), []).append(code)
    row_counts = np.bincount(codes, minlength=len(labels)).tolist()
    # Each group holds the codes of one category's spellings, most frequent first.
    groups = [sorted(group, key=row_counts.__getitem__)[::-1] for group in codes_by_key.values() if len(group) > 1]
    if not groups:
        return SpellingMergeResult(labels)
    group_spellings = [[str(labels[code]) for code in group] for group in groups]
    group_counts = [[row_counts[code] for code in group] for group in groups]
    if any(map(_is_case_significant, group_spellings, group_counts)):
        return SpellingMergeResult(labels, matches_exactly=True)
    if target_values is not None and _has_target_difference(groups, codes, target_values):
        return SpellingMergeResult(labels, matches_exactly=True)

    merged_labels = list(labels)
    merges = []
    n_rare_rows = 0
    for group, (category, *variants), counts in zip(groups, group_spellings, group_counts):
        for code in group:
            merged_labels[code] = category
        n_replaced_rows = sum(counts[1:])
        if sum(counts) >= MIN_GROUP_SIZE:
            merges.append(SpellingMerge(column_name, category, tuple(variants), n_replaced_rows))
        else:
            n_rare_rows += n_replaced_rows
    if n_rare_rows:
        merges.append(SpellingMerge(column_name, None, (), n_rare_rows))
    return SpellingMergeResult(merged_labels, tuple(merges))


def _is_case_significant(spellings: Sequence[str], row_counts: Sequence[int]) -> bool:
    """Return whether `spellings`, most frequent first, look like different values."""
    variants = [tuple(_WORD.findall(unicodedata.normalize("NFKC", spelling))) for spelling in spellings]
    pattern_by_variant = {variant: tuple(map(_get_case_pattern, variant)) for variant in variants}
    # Two variants with the same case pattern differ in their letters, as Turkish kır and kir do, or in mixed case.
    if len(set(pattern_by_variant.values())) < len(pattern_by_variant):
        return True
    mixed_variants = [variant for variant, pattern in pattern_by_variant.items() if "mixed" in pattern]
    if not mixed_variants:
        return False
    dominant_variant = variants[0]
    n_other_rows = sum(count for variant, count in zip(variants, row_counts) if variant != dominant_variant)
    return mixed_variants != [dominant_variant] or n_other_rows > _MAX_TYPO_FRACTION * sum(row_counts)


def _get_case_pattern(word: str) -> str:
    if word == word.lower():
        return "lower"
    if word == word.upper():
        return "upper"
    return "title" if word[1:] == word[1:].lower() else "mixed"


def _has_target_difference(groups: Sequence[Sequence[int]], codes: IntArray, target_values: TargetValues) -> bool:
    """Test each spelling against the rest of its group, with Fisher's exact test and Bonferroni's correction."""
    rows_by_code = np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes))[:-1])
    log_factorials = np.concatenate([[0.0], np.cumsum(np.log(np.arange(1, len(codes) + 1)))])
    p_values = []
    for group in groups:
        # With two spellings, both give the same test.
        first_tested = 1 if len(group) == 2 else 0
        for y in target_values.y.T:
            samples = [y[rows_by_code[code]] for code in group]
            samples = [values[~np.isnan(values)] for values in samples]
            sample_sizes = [len(values) for values in samples]
            for event_counts in _count_events(samples, target_values.is_classification):
                for n_events, n_rows in zip(event_counts[first_tested:], sample_sizes[first_tested:]):
                    p_values.append(
                        _compute_fisher_p(n_events, n_rows, sum(event_counts), sum(sample_sizes), log_factorials)
                    )
    return bool(p_values) and min(p_values) * len(p_values) < _SIGNIFICANCE_LEVEL


def _count_events(samples: Sequence[FloatArray], is_classification: bool) -> Iterator[list[int]]:
    """For each class, or each quartile boundary of a numeric target, yield the matching rows per sample."""
    pooled_values = np.concatenate(samples)
    if not len(pooled_values):
        return
    if is_classification:
        class_codes = np.unique(pooled_values)
        # With two classes, both give the same test.
        tested_codes = class_codes[1:] if len(class_codes) <= 2 else class_codes
        for code in tested_codes:
            yield [int(np.sum(values == code)) for values in samples]
    else:
        for boundary in np.unique(np.quantile(pooled_values, [0.25, 0.5, 0.75])):
            compare = np.less if boundary == pooled_values.max() else np.less_equal
            yield [int(np.sum(compare(values, boundary))) for values in samples]


def _compute_fisher_p(
    n_events: int, n_rows: int, total_events: int, total_rows: int, log_factorials: FloatArray
) -> float:
    """Return the two-sided p-value of `n_events` in `n_rows` drawn without replacement from the totals."""

    def compute_log_binomial(n_items: int, n_chosen: Array | int) -> Array:
        return np.asarray(log_factorials[n_items] - log_factorials[n_chosen] - log_factorials[n_items - n_chosen])

    support = np.arange(max(0, n_rows + total_events - total_rows), min(n_rows, total_events) + 1)
    log_combinations = compute_log_binomial(total_events, support)
    log_combinations += compute_log_binomial(total_rows - total_events, n_rows - support)
    is_as_extreme = log_combinations <= log_combinations[n_events - support[0]] + 1e-7
    return float(np.exp(log_combinations[is_as_extreme] - compute_log_binomial(total_rows, n_rows)).sum())
