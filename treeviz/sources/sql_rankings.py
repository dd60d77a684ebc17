"""Queries that rank a table by an ensemble's probabilities. Window functions keep the individual rows in the engine."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from treeviz._utils.arrays import BoolArray, FloatArray
from treeviz.analysis.gains import NO_LEAF, RankedGroups
from treeviz.export.sql.outputs import build_output_expressions
from treeviz.sources.sql_scan import TableScan
from treeviz.tree.ensemble import Forest
from treeviz.tree.scores import Scores

# A multiple of 10, so that the quantiles merge into exact deciles.
_N_QUANTILES = 1000
_EPSILON = float(np.finfo(np.float64).eps)


class ClassRanking(NamedTuple):
    """The rows by their probability of one class, and the sums from which its metrics follow."""

    groups: RankedGroups
    # Pairs of a positive and a negative row that are ranked correctly. A tie counts half.
    concordant_pairs: float
    precision_sum: float
    log_likelihood: float
    squared_error: float


def query_class_ranking(
    scan: TableScan, forest: Forest, class_code: int, labels: Sequence[str | None], y: FloatArray
) -> ClassRanking:
    """Rank the labeled rows of `scan` by the probability that `forest` gives to `class_code`, in one pass.

    `labels` are the engine's spellings of the target's values, and `y` has their class codes or NaN.
    """
    dialect = scan.dialect
    number = dialect.format_number

    def format_label_test(is_selected: BoolArray) -> str:
        literals = {
            dialect.format_string(label) for label, is_listed in zip(labels, is_selected) if is_listed and label
        }
        return f"{scan.target_aliases[0]} IN ({', '.join(sorted(literals))})" if literals else "1 = 0"

    expressions = build_output_expressions(dialect, scan.case_builder, forest, as_codes=True)
    rows = scan.build_subquery(expressions.score_stage, {"p": expressions.build_probabilities()[class_code]})
    is_positive, is_labeled = format_label_test(y == class_code), format_label_test(~np.isnan(y))
    # For each distinct probability p: its number of rows n, and of positive rows k.
    ties = scan.to_from_item(
        f"SELECT p, CAST(COUNT(*) AS {dialect.real_type}) AS n, "
        f"CAST(SUM(CASE WHEN {is_positive} THEN 1 ELSE 0 END) AS {dialect.real_type}) AS k "
        f"FROM {rows} WHERE {is_labeled} GROUP BY p"
    )
    ranked = scan.to_from_item(
        "SELECT p, n, k, SUM(n) OVER (ORDER BY p DESC) AS cumulative_n, SUM(k) OVER (ORDER BY p DESC) AS cumulative_k, "
        f"SUM(n) OVER () AS total FROM {ties}"
    )
    low, high = number(_EPSILON), number(1 - _EPSILON)
    aggregates = [
        "SUM(n)",
        "SUM(k)",
        "SUM(n * p)",
        "MIN(p)",
        "MAX(p)",
        "SUM((n - k) * (cumulative_k - k / 2))",
        "SUM(k * cumulative_k / cumulative_n)",
        f"SUM(k * ln(CASE WHEN p < {low} THEN {low} WHEN p > {high} THEN {high} ELSE p END))",
        "SUM(k * (1 - p) * (1 - p) + (n - k) * p * p)",
    ]
    result = scan.execute_aggregation([f"floor((cumulative_n - n) * {_N_QUANTILES} / total)"], aggregates, ranked)
    _, _, counts, positives, score_sums, minimums, maximums, *sums = np.array(sorted(result), np.float64).T
    groups = RankedGroups(
        scores=score_sums / counts,
        sample_counts=counts.astype(np.intp),
        positive_counts=positives.astype(np.intp),
        leaf_ids=np.full(len(counts), NO_LEAF),
        min_scores=minimums,
        max_scores=maximums,
    )
    return ClassRanking(groups, *(float(terms.sum()) for terms in sums))


def add_ranking_metrics(scores: Scores, rankings: Sequence[ClassRanking]) -> Scores:
    """Return `scores` with the probability metrics that follow from `rankings`, one for each class of the model."""
    roc_aucs: list[float | None] = [None] * scores.target.n_values
    average_precisions = roc_aucs.copy()
    n_unseen_rows = scores.rows
    for code, ranking in enumerate(rankings):
        n_positive = int(ranking.groups.positive_counts.sum())
        n_unseen_rows -= n_positive
        if 0 < n_positive < scores.rows:
            roc_aucs[code] = ranking.concordant_pairs / (n_positive * (scores.rows - n_positive))
            average_precisions[code] = ranking.precision_sum / n_positive
    # A class that the model lacks has a probability of 0.
    log_likelihood = sum(ranking.log_likelihood for ranking in rankings) + n_unseen_rows * float(np.log(_EPSILON))
    squared_error = sum(ranking.squared_error for ranking in rankings) + n_unseen_rows
    return replace(
        scores,
        roc_auc_by_class=tuple(roc_aucs),
        average_precision_by_class=tuple(average_precisions),
        log_loss=-log_likelihood / scores.rows,
        brier_score=squared_error / scores.rows / (2 if len(rankings) == 2 else 1),
    )
