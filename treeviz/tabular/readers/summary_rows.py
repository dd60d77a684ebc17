"""Detection of summary rows (totals, subtotals, means) from their arithmetic, in any language.

A row is a summary if its numbers equal statistics of the other rows, and the estimated probability that an ordinary
row does so by coincidence is below a threshold.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from treeviz._utils.arrays import FloatArray, IntArray
from treeviz.tabular.parsing.cells import Cells, factorize_cells, is_missing, sample_cells
from treeviz.tabular.parsing.numbers import infer_decimal_separator, infer_unit, parse_number, parse_numbers

_MAX_FOOTER_ROWS = 8
_MAX_NUMERIC_COLUMNS = 30
_MAX_SUBTOTAL_LEVELS = 3
_MAX_COINCIDENCE_PROBABILITY = 1e-4
# A totals row can also hold ratios, which match no statistic. Each multiplies the probability by this factor.
_MISMATCH_PENALTY = 10.0
_MAX_PENALIZED_MISMATCHES = 3
# Longer tables are parsed only if a sample suggests a summary row.
_MAX_UNSCREENED_ROWS = 100
_SCREENING_ROWS = 50
# Squares of larger numbers can overflow.
_MAX_MAGNITUDE = 1e100
# A bound on the median group, so that many weak matches do not add up to evidence.
_MAX_GROUP_PROBABILITY = 0.05
_MAX_TESTED_GROUPS = 20
# The search for a subtotal starts with this many rows, and grows geometrically.
_INITIAL_WINDOW_SIZE = 64
# Supporting evidence, for a table too short for arithmetic alone and for a total that is out of date.
_TOTAL_LABEL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt):?", re.IGNORECASE)
_DIGIT = re.compile(r"\d")


@dataclass(frozen=True)
class _ParsedColumn:
    # None for a text column. NaN where a cell is not a number.
    numbers: FloatArray | None
    labels: list[str]
    # Each row's index into `labels`.
    codes: IntArray

    def get_label(self, row_index: int) -> str:
        """Return the text of the cell in `row_index`, which is "0" for any number."""
        return self.labels[int(self.codes[row_index])]

    def has_number(self, row_index: int) -> bool:
        """Return whether the cell in `row_index` is a number."""
        return self.numbers is not None and not self.codes[row_index]


def find_summary_rows(columns: Sequence[Cells]) -> list[int]:
    """Return the sorted indices of the rows of `columns` that summarize other rows."""
    n_rows = len(columns[0])
    if n_rows < 3 or (n_rows > _MAX_UNSCREENED_ROWS and not _may_have_summary(columns)):
        return []
    parsed_columns = _parse_columns(columns)
    data_rows = np.arange(n_rows)
    # A summary can follow its rows or precede them, so the second pass runs in reverse.
    for _ in range(2):
        for _ in range(_MAX_SUBTOTAL_LEVELS):
            subtotal_indices = _find_subtotals(parsed_columns, data_rows)
            if not subtotal_indices:
                break
            data_rows = np.delete(data_rows, subtotal_indices)
        n_footer_rows = _count_footer_rows(parsed_columns, data_rows)
        data_rows = data_rows[: len(data_rows) - n_footer_rows][::-1]
    summary_rows: list[int] = np.setdiff1d(np.arange(n_rows), data_rows, assume_unique=True).tolist()
    return summary_rows


def _may_have_summary(columns: Sequence[Cells]) -> bool:
    """Screen the rows at each end of the table, at a cost that is independent of the row count."""
    n_rows = len(columns[0])
    head_rows = np.arange(_SCREENING_ROWS)
    tail_rows = n_rows - 1 - head_rows
    interior_rows = np.linspace(_MAX_FOOTER_ROWS, n_rows - _MAX_FOOTER_ROWS - 1, _SCREENING_ROWS).astype(np.intp)
    sampled_rows = np.concatenate([head_rows, tail_rows, interior_rows])
    # One entry for the first row and one for the last. A row of means has a new label and typical numbers.
    has_new_label = np.zeros(2, bool)
    is_near_mean = np.ones(2, bool)
    has_numbers = False
    for cells in columns:
        sample = [cell or "" for cell in cells.take(sampled_rows).tolist()]
        end_cells = [sample[0], sample[_SCREENING_ROWS]]
        interior_cells = sample[-_SCREENING_ROWS:]
        new_end_cells = [cell for cell in end_cells if cell not in interior_cells]
        n_numeric_cells = sum(bool(_DIGIT.search(cell)) or is_missing(cell) for cell in interior_cells)
        if 2 * n_numeric_cells < len(interior_cells):
            is_categorical = 2 * len(set(interior_cells)) < len(interior_cells)
            if "" in new_end_cells or (new_end_cells and is_categorical):
                return True
            has_new_label |= [cell in new_end_cells for cell in end_cells]
            continue
        if not all(map(_DIGIT.search, new_end_cells)):
            return True
        decimal, unit = _infer_number_format(interior_cells)
        numbers = np.array([parse_number(cell, decimal, unit) for cell in sample], np.float64)
        head, tail, interior = np.where(np.abs(numbers) < _MAX_MAGNITUDE, numbers, 0).reshape(3, -1)
        if interior.any():
            if _may_start_with_sum(head) or _may_start_with_sum(tail):
                return True
            has_numbers = True
            standard_error = interior.std() / np.sqrt(len(interior))
            is_near_mean &= np.abs(np.array([head[0], tail[0]]) - interior.mean()) <= 4 * standard_error
    return has_numbers and bool((has_new_label & is_near_mean).any())


def _infer_number_format(sample: Sequence[str]) -> tuple[str, str]:
    """Return the decimal separator and the unit of `sample`."""
    return infer_decimal_separator(sample) or ".", infer_unit(sample)


def _may_start_with_sum(values: FloatArray) -> bool:
    """Return whether one of the first `values` is much larger than the rest, or is the sum of those after it."""
    magnitudes = np.abs(values)
    if magnitudes[:_MAX_FOOTER_ROWS].max() > 4 * magnitudes[_MAX_FOOTER_ROWS:].max():
        return True
    # The subtotal of a short group, which a grand total may precede.
    for index in (0, 1):
        running_sums = np.cumsum(values[index + 1 :])
        running_maxima = np.maximum.accumulate(magnitudes[index + 1 :])
        is_sum = np.abs(running_sums - values[index]) <= 1e-9 * magnitudes[index]
        if (is_sum & (running_maxima < magnitudes[index])).any():
            return True
    return False


def _parse_columns(columns: Sequence[Cells]) -> list[_ParsedColumn]:
    parsed_columns: list[_ParsedColumn] = []
    n_numeric_columns = 0
    for cells in columns:
        sample = sample_cells(cells)
        decimal, unit = _infer_number_format(sample)
        is_numeric = 2 * sum(parse_number(cell, decimal, unit) is not None for cell in sample) > len(sample)
        if not is_numeric:
            labels, codes = factorize_cells(cells)
            parsed_columns.append(_ParsedColumn(None, [label or "" for label in labels], codes))
            continue
        n_numeric_columns += 1
        if n_numeric_columns > _MAX_NUMERIC_COLUMNS:
            continue
        numbers, _ = parse_numbers(cells, decimal, unit, "")
        numbers = np.where(np.abs(numbers) < _MAX_MAGNITUDE, numbers, np.nan)
        if numbers[0] in (0, 1) and (np.diff(numbers) == 1).all():
            # A row counter that also numbers the summary rows.
            continue
        # Code 0 represents every number, so only the other cells become Python objects.
        text_rows = np.flatnonzero(np.isnan(numbers))
        text_labels, text_codes = factorize_cells(cells.take(text_rows))
        codes = np.zeros(len(cells), np.intp)
        codes[text_rows] = text_codes + 1
        parsed_columns.append(_ParsedColumn(numbers, ["0", *(label or "" for label in text_labels)], codes))
    return parsed_columns


def _count_footer_rows(columns: Sequence[_ParsedColumn], rows: IntArray) -> int:
    """Return the length of the longest suffix of `rows` in which every row summarizes the rows before the suffix."""
    for footer_size in range(min(_MAX_FOOTER_ROWS, len(rows) - 2), 0, -1):
        data_rows = rows[:-footer_size]
        probabilities = []
        for row_index in rows[-footer_size:].tolist():
            probability = _estimate_row_probability(columns, row_index, data_rows)
            if probability is None:
                break
            probabilities.append(probability)
        if len(probabilities) == footer_size and min(probabilities) < _MAX_COINCIDENCE_PROBABILITY:
            return footer_size
    if len(rows) > 2 and _is_outdated_total(columns, rows.item(-1), rows[:-1]):
        return 1
    return 0


def _estimate_row_probability(columns: Sequence[_ParsedColumn], row_index: int, data_rows: IntArray) -> float | None:
    """Estimate the probability that an ordinary row fits `data_rows` as this one does; None for a non-summary."""
    label_probability = _estimate_label_probability(columns, row_index, data_rows)
    if label_probability is None and any(column.numbers is None for column in columns):
        return None
    cells = [
        (column.numbers.item(row_index), _drop_nan(column.numbers[data_rows]))
        for column in columns
        if column.numbers is not None and column.has_number(row_index)
    ]
    sum_probabilities = [_match_sum(value, terms) for value, terms in cells]
    has_sum = any(probability is not None for probability in sum_probabilities)
    has_count = any(column.get_label(row_index) == str(len(data_rows)) for column in columns)
    if not cells and not has_count:
        return None
    probability = 1.0
    n_mismatches = 0
    for (value, terms), cell_probability in zip(cells, sum_probabilities):
        if cell_probability is None and label_probability is not None:
            cell_probability = _match_statistic(value, terms, len(data_rows))
        if cell_probability is not None:
            probability *= cell_probability
        elif has_sum:
            n_mismatches += 1
        else:
            return None
    if has_sum and _has_total_label(columns, row_index, data_rows):
        return 0.0
    return probability * (label_probability or 1.0) * _compute_mismatch_penalty(n_mismatches)


def _compute_mismatch_penalty(n_mismatches: int) -> float:
    return _MISMATCH_PENALTY ** min(n_mismatches, _MAX_PENALIZED_MISMATCHES)


def _drop_nan(values: FloatArray) -> FloatArray:
    return values[~np.isnan(values)]


def _estimate_label_probability(columns: Sequence[_ParsedColumn], row_index: int, data_rows: IntArray) -> float | None:
    """Estimate the probability of the row's most unusual label or blank. None if data rows have all of them."""
    probabilities = []
    for column in columns:
        label = column.get_label(row_index)
        if column.has_number(row_index):
            continue
        counts = np.bincount(column.codes[data_rows], minlength=len(column.labels))
        if counts[column.codes[row_index]]:
            continue
        used_labels = [column.labels[code] for code in np.flatnonzero(counts)[:50].tolist()]
        if label and not is_missing(label) and not _DIGIT.search(label) and all(map(_DIGIT.search, used_labels)):
            # A word in a column of numbers, dates or codes.
            probabilities.append(0.1 / (len(data_rows) + 1))
        else:
            # The Good-Turing estimate for a new label.
            n_singletons = np.count_nonzero(counts == 1) if label else 0
            probabilities.append((n_singletons + 1) / (len(data_rows) + 1))
    return min(probabilities, default=None)


def _match_sum(value: float, terms: FloatArray) -> float | None:
    """Return the coincidence probability if `value` is the sum of `terms`, else None."""
    if np.count_nonzero(terms) < 2:
        return None
    total = terms.sum()
    step = _get_decimal_step(value)
    # Displayed terms are rounded, so their sum can differ from the displayed total.
    tolerance = max(min(step / 2, abs(total) / 100), min(step * np.sqrt(len(terms)), abs(total) / 1000))
    tolerance += 1e-12 * np.abs(terms).sum()
    if abs(value - total) > tolerance:
        return None
    probability = _estimate_match_probability(value, terms, abs(value - total))
    max_magnitude = np.abs(terms).max()
    if abs(value) > max_magnitude:
        probability *= (max_magnitude / value) ** 2 / (len(terms) + 1)
    return probability


def _match_statistic(value: float, terms: FloatArray, n_rows: int) -> float | None:
    """Return the coincidence probability if `value` is the mean or another usual statistic of `terms`, else None."""
    if len(terms) < 2:
        return None
    tolerance = _get_decimal_step(value) / 2 + 1e-12 * abs(value)
    if abs(value - terms.mean()) <= tolerance:
        return _estimate_match_probability(value, terms, tolerance)
    # These are no evidence on their own, but may accompany a sum or a mean.
    statistics = [terms.min(), terms.max(), np.median(terms), terms.std(), terms.std(ddof=1), terms.sum()]
    if value in (len(terms), n_rows) or any(abs(value - statistic) <= tolerance for statistic in statistics):
        return 1.0
    return None


def _estimate_match_probability(value: float, terms: FloatArray, error: float) -> float:
    """Estimate the probability that a cell distributed like `terms` lies within `error` of a given value."""
    sample = np.append(terms[:100], value)
    step = min(map(_get_decimal_step, sample.tolist()))
    multiples = np.round(sample / step)
    if np.abs(multiples).max() < 2**53:
        # 100, 200, 300 is no less likely than 1, 2, 3.
        step *= max(1, int(np.gcd.reduce(multiples.astype(np.int64))))
    width = max(step, 2 * error)
    return float(max(width / max(2.5 * terms.std(), width), np.mean(terms == value)))


def _get_decimal_step(value: float) -> float:
    """Return the place value of the last decimal digit: 0.01 for 247.97, and 1 for an integer."""
    return next((10.0**-n_decimals for n_decimals in range(12) if round(value, n_decimals) == value), 1e-12)


def _has_total_label(columns: Sequence[_ParsedColumn], row_index: int, data_rows: IntArray) -> bool:
    return any(
        _TOTAL_LABEL.fullmatch(column.get_label(row_index)) and column.codes[row_index] not in column.codes[data_rows]
        for column in columns
    )


def _is_outdated_total(columns: Sequence[_ParsedColumn], row_index: int, data_rows: IntArray) -> bool:
    """Return whether a row labelled as a total cannot be data, though rows were edited after it was computed."""
    if not _has_total_label(columns, row_index, data_rows):
        return False
    numeric_columns = [column.numbers for column in columns if column.numbers is not None]
    has_blank_cell = any(not column.get_label(row_index) for column in columns)
    if has_blank_cell and all(np.isnan(numbers[row_index]) for numbers in numeric_columns):
        return True
    return any(
        abs(numbers[row_index]) > 2 * np.nan_to_num(np.abs(numbers[data_rows])).max() for numbers in numeric_columns
    )


def _find_subtotals(columns: Sequence[_ParsedColumn], rows: IntArray) -> list[int]:
    """Return indices into `rows` of subtotals that partition the table into at least two groups."""
    for column in columns:
        if column.numbers is None:
            continue
        group_ends = _find_group_ends(np.nan_to_num(column.numbers[rows]))
        # The last of them can be a coincidence within the footer.
        for ends in (group_ends, group_ends[:-1]):
            if len(ends) > 1 and len(rows) - ends[-1] <= _MAX_FOOTER_ROWS and _are_subtotals(columns, rows, ends):
                return ends
    return []


def _find_group_ends(values: FloatArray) -> list[int]:
    """Return each index whose nonzero value is the sum of the values since the previous such index."""
    ends: list[int] = []
    start = 0
    window_size = _INITIAL_WINDOW_SIZE
    while start < len(values) - 1:
        window = values[start : start + window_size]
        sums = np.cumsum(window)[:-1]
        is_sum = (np.abs(window[1:] - sums) <= 1e-9 * np.abs(sums)) & (sums != 0)
        matches = np.flatnonzero(is_sum)
        if len(matches):
            # In 5, 5, 10 the subtotal is the 10, although the second 5 also equals the sum before it.
            offset = matches.item(0)
            if len(matches) > 1 and matches[1] == offset + 1 and start + offset + 3 < len(values):
                offset += 1
            ends.append(start + offset + 1)
            start = ends[-1] + 1
            window_size = _INITIAL_WINDOW_SIZE
            if len(ends) >= 20 and start < 2.2 * len(ends):
                # Repeated values, not groups.
                return []
        elif start + window_size >= len(values):
            break
        else:
            window_size *= 8
    return ends


def _are_subtotals(columns: Sequence[_ParsedColumn], rows: IntArray, ends: list[int]) -> bool:
    """Return whether the entries of `rows` at `ends` are subtotals of the groups that they end."""
    subtotal_rows = rows[ends]
    data_rows = np.delete(rows[: ends[-1]], ends[:-1])
    # One column must mark every subtotal with a label or a blank that no data row has.
    if all(np.isin(column.codes[subtotal_rows], column.codes[data_rows]).any() for column in columns):
        return False
    log_probabilities = []
    starts = [0, *(end + 1 for end in ends)]
    for start, end in zip(starts, ends[:_MAX_TESTED_GROUPS]):
        # The subtotal of a single row is a copy of it, and no evidence either way.
        if end - start > 1:
            log_probabilities.append(np.log(_estimate_group_probability(columns, rows.item(end), rows[start:end])))
    if 3 * len(log_probabilities) < min(len(ends), _MAX_TESTED_GROUPS):
        return False
    return bool(
        np.median(log_probabilities) < np.log(_MAX_GROUP_PROBABILITY)
        and np.sum(log_probabilities) < np.log(_MAX_COINCIDENCE_PROBABILITY)
    )


def _estimate_group_probability(columns: Sequence[_ParsedColumn], row_index: int, group_rows: IntArray) -> float:
    """Estimate the probability that an ordinary row fits `group_rows` as this one does. It is never 0."""
    # The search tried every row of the group as its end.
    probability = float(len(group_rows))
    n_mismatches = 0
    for column in columns:
        if column.numbers is None or np.isnan(value := column.numbers.item(row_index)):
            continue
        terms = _drop_nan(column.numbers[group_rows])
        if (sum_probability := _match_sum(value, terms)) is not None:
            probability *= sum_probability
        elif _match_statistic(value, terms, len(group_rows)) is None:
            n_mismatches += 1
    return max(probability * _compute_mismatch_penalty(n_mismatches), 1e-300)
