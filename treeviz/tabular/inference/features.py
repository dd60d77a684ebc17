"""Selection of the feature columns of a training table, and their encoding as one matrix."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from treeviz._utils.arrays import Array
from treeviz._utils.parallel import map_parallel
from treeviz.exceptions import TreevizError, format_items, format_parameter
from treeviz.schema.data_summary import SpellingMerge
from treeviz.schema.features import Feature
from treeviz.tabular.inference.column_types import ColumnParser
from treeviz.tabular.inference.screening import Exclusion, get_exclusion_reason, is_row_counter
from treeviz.tabular.parsing.cells import is_nested, sample_cells
from treeviz.tabular.table import Table

# If every column is excluded, those with at most this many unique values are kept.
_MAX_FALLBACK_CARDINALITY = 20


class InferredFeatures(NamedTuple):
    """The selected features, their encoded values, and what to report about them."""

    features: tuple[Feature, ...]
    X: Array
    # `Exclusion.reason` by the name of each excluded column.
    exclusion_reasons: dict[str, str]
    notes: tuple[str, ...]
    spelling_merges: tuple[SpellingMerge, ...] = ()


class _Candidate(NamedTuple):
    feature: Feature
    exclusion: Exclusion | None
    notes: tuple[str, ...] = ()
    spelling_merges: tuple[SpellingMerge, ...] = ()


def infer_features(
    parser: ColumnParser, column_indices: Sequence[int], forced_indices: Collection[int]
) -> InferredFeatures:
    """Encode the candidate columns, and exclude those that are uninformative or that identify rows.

    Parameters
    ----------
    parser : ColumnParser
        The parser of the training table.
    column_indices : sequence of int
        The candidate columns.
    forced_indices : collection of int
        The columns that the user selected explicitly, which are never excluded.
    """
    table = parser.table
    if (float_features := _infer_float_matrix_features(table, column_indices)) is not None:
        return float_features
    encoded_columns = np.empty((len(column_indices), len(table)))

    def parse_candidate(candidate_index: int) -> _Candidate:
        column_index = column_indices[candidate_index]
        is_forced = column_index in forced_indices
        if not is_forced and _has_nested_cells(table, column_index):
            return _Candidate(Feature(table.get_column_name(column_index)), Exclusion("lists", 0))
        values, feature, notes, spelling_merges = parser.parse_column(column_index)
        encoded_columns[candidate_index] = values
        exclusion = None if is_forced else _screen_column(table, column_index, len(column_indices), values, feature)
        return _Candidate(feature, exclusion, notes, spelling_merges)

    candidates = map_parallel(parse_candidate, range(len(column_indices)), len(table))
    kept_indices = _select_candidates(candidates)
    exclusions = {
        candidate.feature.name: candidate.exclusion
        for index, candidate in enumerate(candidates)
        if candidate.exclusion and index not in kept_indices
    }
    exclusion_notes = _format_exclusion_notes(exclusions)
    if not kept_indices:
        sentences = [
            "The table has no usable feature column besides the target.",
            *exclusion_notes[:1],
            table.missing_column_hint,
        ]
        raise TreevizError(" ".join(sentences).strip())

    # Compacting in place avoids a second copy of the matrix.
    for feature_index, candidate_index in enumerate(kept_indices):
        if feature_index < candidate_index:
            encoded_columns[feature_index] = encoded_columns[candidate_index]
    kept_candidates = [candidates[index] for index in kept_indices]
    return InferredFeatures(
        features=tuple(candidate.feature for candidate in kept_candidates),
        X=encoded_columns[: len(kept_indices)].T,
        exclusion_reasons={name: exclusion.reason for name, exclusion in exclusions.items()},
        notes=(*exclusion_notes, *(note for candidate in kept_candidates for note in candidate.notes)),
        spelling_merges=tuple(merge for candidate in kept_candidates for merge in candidate.spelling_merges),
    )


def _infer_float_matrix_features(table: Table, column_indices: Sequence[int]) -> InferredFeatures | None:
    """Return the features without copying if `table` is an unnamed float matrix that is used in full, else None."""
    if not isinstance(table.cells, np.ndarray) or table.cells.dtype not in (np.float32, np.float64):
        return None
    if table.declared_categories or table.na_values or table.names:
        return None
    X = table.cells.T
    if not column_indices or list(column_indices) != list(range(table.n_columns)) or np.isinf(X).any():
        return None
    missing_flags = [False] * table.n_columns
    # The global minimum is faster to compute than the minimum of each column.
    if np.isnan(X.min()):
        missing_flags = np.isnan(X.min(axis=0)).tolist()
    features = tuple(
        Feature(table.get_column_name(index), has_missing=has_missing)
        for index, has_missing in enumerate(missing_flags)
    )
    return InferredFeatures(features, X, {}, ())


def _has_nested_cells(table: Table, column_index: int) -> bool:
    cells = table.cells[column_index]
    return not table.normalizes_text and cells.dtype.kind == "O" and any(map(is_nested, sample_cells(cells)))


def _screen_column(
    table: Table, column_index: int, n_candidates: int, values: Array, feature: Feature
) -> Exclusion | None:
    """Return why the column must be excluded, or None to keep it."""
    exclusion = get_exclusion_reason(values, feature, is_leading_column=column_index == 0 and n_candidates > 2)
    may_be_counter = n_candidates > 1 and (column_index == 0 or table.normalizes_text)
    if exclusion is None and may_be_counter and is_row_counter(values, feature):
        exclusion = Exclusion("index", len(values))
    # The columns of an array are identified by index, so empty and constant ones, which are harmless, are kept.
    if exclusion is not None and not table.names and exclusion.n_unique <= 1:
        return None
    return exclusion


def _select_candidates(candidates: Sequence[_Candidate]) -> list[int]:
    """Return the indices of the `candidates` to keep."""
    if kept_indices := [index for index, candidate in enumerate(candidates) if candidate.exclusion is None]:
        return kept_indices
    # Without any other column, a row counter or a few row names are probably the intended feature.
    return [
        index
        for index, (_, exclusion, *_) in enumerate(candidates)
        if exclusion and (exclusion.reason == "index" or 0 < exclusion.n_unique <= _MAX_FALLBACK_CARDINALITY)
    ]


def _format_exclusion_notes(exclusions: dict[str, Exclusion]) -> list[str]:
    """Return one note for each distinct explanation in `exclusions`, which is keyed by column name."""
    names_by_explanation: dict[str, list[str]] = {}
    for name, exclusion in exclusions.items():
        names_by_explanation.setdefault(exclusion.format_explanation(), []).append(name)
    notes = [f"Excluded {format_items(names)}: {explanation}." for explanation, names in names_by_explanation.items()]
    if any(exclusion.n_unique > 1 for exclusion in exclusions.values()):
        notes[-1] += f" To keep a column, list it in {format_parameter('features')}."
    return notes
