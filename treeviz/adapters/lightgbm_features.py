"""Reads the features of a LightGBM model, and matches its lists of pandas categories to them."""

import json
import re
from collections.abc import Sequence

import numpy as np

from treeviz._utils.language import mark_message
from treeviz.adapters.binary_nodes import make_feature
from treeviz.adapters.errors import format_samples_parameter
from treeviz.adapters.size_limits import reserve_items
from treeviz.exceptions import TreevizError, format_items
from treeviz.schema.features import Feature
from treeviz.tabular.table import Table

# LightGBM reads any number of at most this magnitude as zero.
ZERO_THRESHOLD = float(np.float32(1e-35))
_MAX_CODE_COUNT = 2**24
_MAX_ASSIGNMENT_STEPS = 10_000_000


def parse_lightgbm_features(
    header: dict[str, str], trailer: str, zero_as_missing: bool, table: Table | None
) -> tuple[tuple[Feature, ...], tuple[str, ...]]:
    """Return the features of a model, and the footnotes about them.

    Parameters
    ----------
    header : dict of str to str
        The fields before the first tree of the model file.
    trailer : str
        The text after the last tree.
    zero_as_missing : bool
        Whether the model treats zero as a missing value.
    table : Table or None
        Samples whose categorical dtypes identify the features that the category lists belong to.
    """
    names = header["feature_names"].split(" ")
    value_ranges = header["feature_infos"].split(" ")
    is_unnamed = names == [f"Column_{index}" for index in range(len(names))]
    category_lists = json.loads(trailer.partition("\npandas_categorical:")[2] or "null") or []
    indices = _find_declared_features(names, is_unnamed, table)
    footnotes: tuple[str, ...] = ()
    if category_lists and len(indices) != len(category_lists):
        indices, ambiguous_indices = _infer_category_features(list(map(len, category_lists)), value_ranges, trailer)
        if ambiguous_indices:
            ambiguous_names = [names[index] for index in ambiguous_indices]
            template = mark_message(
                "LightGBM does not record which columns its category names belong to. They are inferred for "
                "{names}; the training dataframe as X settles it."
            )
            footnotes = (template.format(names=format_items(ambiguous_names, 3)),)
    labels_by_index = dict(zip(indices, category_lists))

    def parse_feature(index: int) -> Feature:
        name = None if is_unnamed else names[index]
        value_range = value_ranges[index]
        if index in labels_by_index:
            return make_feature(index, name, labels_by_index[index], truncates_codes=True, arrays_hold_codes=True)
        if _is_categorical(value_range):
            code_count = reserve_items(min(_count_codes(value_range), _MAX_CODE_COUNT), "category codes")
            return make_feature(index, name, range(code_count), truncates_codes=True)
        if zero_as_missing:
            return make_feature(
                index, name, na_values=("0",), zero_tolerance=ZERO_THRESHOLD, rounds_integer_arrays=True
            )
        return make_feature(index, name, rounds_integer_arrays=True)

    return tuple(map(parse_feature, range(len(names)))), footnotes


def _is_categorical(value_range: str) -> bool:
    """Test an entry of `feature_infos`: "[min:max]" if numeric, codes if categorical, and "none" if constant."""
    return value_range != "none" and not value_range.startswith("[")


def _count_codes(value_range: str) -> int:
    """Return the least number of categories whose codes cover `value_range`, or 0 if it cannot hold codes."""
    if _is_categorical(value_range):
        return max(map(int, value_range.split(":"))) + 1
    if value_range == "none":
        return 1
    low, high = map(float, value_range.strip("[]").split(":"))
    return int(high) + 1 if low >= 0 and low.is_integer() and high.is_integer() else 0


def _find_declared_features(names: Sequence[str], is_unnamed: bool, table: Table | None) -> list[int]:
    """Return the indices of the features whose columns in `table` have a categorical dtype."""
    if table is None or not table.declared_categories:
        return []
    positions = range(table.n_columns) if is_unnamed or table.names is None else map(table.find_column, names)
    return [
        index
        for index, position in enumerate(positions)
        if position is not None and table.get_column_name(position) in table.declared_categories
    ]


def _infer_category_features(
    list_sizes: Sequence[int], value_ranges: Sequence[str], trailer: str
) -> tuple[list[int], list[int]]:
    """Return the feature index of each category list, and those indices for which another feature also fits.

    The file does not record them. The lists are in feature order, and an ordered categorical is a numeric feature.
    """
    parameter_match = re.search(r"\[categorical_feature: ([\d,]+)\]", trailer)
    categorical_indices = set(map(int, parameter_match[1].split(","))) if parameter_match else set()
    categorical_indices |= {index for index, value_range in enumerate(value_ranges) if _is_categorical(value_range)}
    code_counts = list(map(_count_codes, value_ranges))
    indices = sorted(categorical_indices)
    if len(indices) != len(list_sizes) or any(code_counts[index] > size for index, size in zip(indices, list_sizes)):
        assignment = _find_best_assignment(list_sizes, code_counts, categorical_indices)
        if assignment is None:
            raise TreevizError(
                "This LightGBM model does not record which features its categories belong to, because some are "
                f"ordered or are integer codes. Pass the training dataframe as {format_samples_parameter()}."
            )
        indices = assignment
    unassigned_counts = {code_counts[index] for index in set(range(len(code_counts))).difference(indices)} - {0}
    ambiguous_indices = []
    for index, size in zip(indices, list_sizes):
        has_closer_match = code_counts[index] != size and size in unassigned_counts
        has_alternative = index not in categorical_indices and min(unassigned_counts, default=size + 1) <= size
        if has_closer_match or has_alternative:
            ambiguous_indices.append(index)
    return indices, ambiguous_indices


def _find_best_assignment(
    list_sizes: Sequence[int], code_counts: Sequence[int], categorical_indices: set[int]
) -> list[int] | None:
    """Find the best order-preserving assignment of lists to features by dynamic programming; None unless unique."""
    if len(list_sizes) ** 2 * len(code_counts) > _MAX_ASSIGNMENT_STEPS:
        return None
    # By the number of lists assigned: the best score, and up to two assignments that have it.
    best_by_count: dict[int, tuple[int, list[list[int]]]] = {0: (0, [[]])}
    for index, code_count in enumerate(code_counts):
        for n_assigned, (score, assignments) in sorted(best_by_count.items(), reverse=True):
            if n_assigned == len(list_sizes) or not 0 < code_count <= list_sizes[n_assigned]:
                continue
            if index in categorical_indices:
                score += 2
            if code_count == list_sizes[n_assigned]:
                score += 1
            extended_assignments = [[*assignment, index] for assignment in assignments]
            best_score, best_assignments = best_by_count.get(n_assigned + 1, (-1, []))
            if score > best_score:
                best_by_count[n_assigned + 1] = score, extended_assignments
            elif score == best_score:
                best_by_count[n_assigned + 1] = score, (best_assignments + extended_assignments)[:2]
    _, candidates = best_by_count.get(len(list_sizes), (0, []))
    return candidates[0] if len(candidates) == 1 else None
