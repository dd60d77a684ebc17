"""The keys of the tree file, each mapped to the attribute that holds its value.

Released files fix the keys on the left. docs/tree-file.md describes them.
"""

FORMAT_VERSION = 4

Keys = dict[str, str]


def _map_to_same_names(*keys: str) -> Keys:
    return {key: key for key in keys}


INPUT_FORMAT_KEYS = {
    "missing": "na_values",
    "unit": "unit",
    "time": "time_kind",
    "date_order": "date_order",
    "decimal": "decimal",
    "is_typed": "normalizes_text",
    "is_literal": "keeps_na_tokens",
    "fill": "fill_value",
    "skips_zeros": "sparse_zeros_are_missing",
    **_map_to_same_names(
        "needs_float64", "only_nan_is_missing", "arrays_hold_codes", "truncates_codes", "floors_codes"
    ),
    **_map_to_same_names("needs_dense", "rounds_integer_arrays", "zero_tolerance", "matches_exactly"),
    **_map_to_same_names("first_year", "last_year", "is_fraction"),
}
FEATURE_KEYS = {
    **_map_to_same_names("name", "key", "categories", "has_missing", "has_unseen", "is_ordered"),
    "notation": "input_format",
    "bins": "bin_edges",
    "copy_of": "copy_of",
    "step": "pipeline_step",
    **_map_to_same_names(
        "frequent_codes", "source_codes", "is_integer", "integer_range", "value_range", "original_name"
    ),
}
TARGET_KEYS = {**_map_to_same_names("name", "classes", "class_names", "positive_code"), "notation": "input_format"}
MEMBERSHIP_KEYS = {
    "index": "index",
    "count": "n_trees",
    "rule": "aggregation_method",
    "n_scores": "n_scores",
    "output": "output_index",
    "targets": "targets",
}
AGGREGATION_KEYS = {
    "rule": "method",
    "base": "base_score",
    "divisor": "divisor",
    "weights": "weights",
    "run": "n_consecutive_trees",
    "link": "link",
    "steepness": "link_scale",
    "cutoff": "decision_threshold",
    **_map_to_same_names("min_probability", "positive_class"),
}
ENSEMBLE_SUMMARY_KEYS = {
    "importance": "importances",
    "measure": "importance_type",
    "splits": "split_counts",
    "representative": "representative_index",
    "likeness": "similarity",
    "basis": "similarity_metric",
    **_map_to_same_names("n_trees", "n_leaves"),
}
SCORES_KEYS = {
    **_map_to_same_names("kind", "target", "rows"),
    "cells": "confusion_entries",
    **_map_to_same_names("roc_auc_by_class", "average_precision_by_class", "log_loss", "brier_score"),
    **_map_to_same_names("r2", "rmse", "mae", "folds", "baseline"),
}
DATA_SUMMARY_KEYS = _map_to_same_names(
    "source", "rows", "rows_left_out", "columns", "left_out", "targets", "task", "is_task_inferred", "merges"
)
COLUMN_SUMMARY_KEYS = _map_to_same_names("name", "type", "missing", "categories")
SPELLING_MERGE_KEYS = _map_to_same_names("column", "category", "spellings", "row_count")
THRESHOLD_KEYS = _map_to_same_names(
    "positive_class", "threshold", "is_probability", "cost_fp", "cost_fn", "max_fraction"
)
