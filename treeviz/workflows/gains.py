"""Ranks a classifier's samples by their probability of the positive class, and tabulates the gains."""

import numpy as np

from treeviz._utils.arrays import Array
from treeviz.analysis.aggregates import compute_class_counts
from treeviz.analysis.gains import (
    NO_LEAF,
    RankedGroups,
    Ranking,
    compute_cumulative_fractions,
    rank_encoded_samples,
    rank_groups,
)
from treeviz.analysis.probability_metrics import compute_ranking_metrics
from treeviz.exceptions import TreevizError, format_items, format_parameter
from treeviz.schema.features import MIN_GROUP_SIZE
from treeviz.sources.base import SampleSource
from treeviz.tree.ensemble import Forest, TreeOrForest
from treeviz.tree.scores import GIVEN, TEST, TRAINING
from treeviz.tree.statistics import SampleStatistics
from treeviz.tree.tree import Tree
from treeviz.view.results.records import Records, to_python_values
from treeviz.view.target_format import format_class_names
from treeviz.workflows.samples import format_samples_parameter

_N_DECILES = 10


def require_positive_code(model: TreeOrForest) -> int:
    """Return the code of the positive class of `model`, or raise TreevizError."""
    if not model.has_probabilities:
        raise TreevizError("The model has no class probabilities by which to rank samples.")
    code = model.positive_code
    if code is None:
        raise TreevizError(
            f"The model has no positive class. Set {format_parameter('pos_label')} to one of "
            f"{format_items(model.targets[0].names)}."
        )
    return code


def rank_samples(model: TreeOrForest, source: SampleSource | None) -> Ranking:
    """Rank the samples of `source` with `model`. Without a source, rank its test, reference or training samples."""
    code = require_positive_code(model)
    class_name = format_class_names(model.targets[0])[code]
    if isinstance(model, Forest):
        groups, kind = _rank_by_ensemble(model, source, code), GIVEN
    else:
        tree = source.bind_test(model).annotate_tree(model) if source else model
        statistics, kind = _select_statistics(tree, prefers_test=True)
        groups = _rank_leaves(tree, statistics, code)
    roc_auc = _compute_auc(groups)
    if source is None:
        # The groups of a redacted tree pool its suppressed leaves, and its stored scores do not.
        stored_scores = [scores.with_positive_code(code) for scores in model.metadata.scores if scores.kind == kind]
        roc_auc = next((scores.roc_auc for scores in stored_scores if kind == TEST and scores.roc_auc), roc_auc)
    if kind != TRAINING:
        groups = groups.merge_small_groups(MIN_GROUP_SIZE)
    return Ranking(groups, GIVEN if source else kind, class_name, roc_auc)


def rank_tuning_samples(model: TreeOrForest, source: SampleSource | None) -> RankedGroups:
    """Rank the samples of `source` with `model`, unmerged. Without a source, rank its reference or training samples."""
    code = require_positive_code(model)
    if isinstance(model, Forest):
        return _rank_by_ensemble(model, source, code)
    tree = source.bind_test(model).annotate_tree(model) if source else model
    return _rank_leaves(tree, _select_statistics(tree, prefers_test=source is not None)[0], code)


def _compute_auc(groups: RankedGroups) -> float | None:
    negative_counts = groups.sample_counts - groups.positive_counts
    return compute_ranking_metrics(groups.scores, groups.positive_counts, negative_counts)[0]


def _rank_by_ensemble(forest: Forest, source: SampleSource | None, code: int) -> RankedGroups:
    if source is not None:
        return source.rank_by_ensemble(forest, code)
    samples = forest.samples
    if samples is None or samples.y is None or np.isnan(samples.y[:, 0]).all():
        raise TreevizError(f"The model has no samples with targets. Pass {format_samples_parameter()}.")
    return rank_encoded_samples(forest, samples.X, samples.y[:, 0], code)


def _rank_leaves(tree: Tree, statistics: SampleStatistics, code: int) -> RankedGroups:
    assert statistics.values is not None
    leaves = np.flatnonzero(tree.topology.n_children == 0)
    positive_counts = statistics.values[:, code]
    sample_counts: Array = statistics.n_node_samples
    if statistics is tree.annotations.reference_statistics and not statistics.is_redacted:
        # Reference samples can lack a target, whereas test samples can have a class that the tree lacks.
        sample_counts = statistics.values[:, tree.output_slices[0]].sum(axis=1)
    known_leaves, suppressed_leaves = leaves[statistics.has_targets(leaves)], leaves[~statistics.has_targets(leaves)]
    # The suppressed leaves form one group, whose count the root determines.
    sizes, scores = sample_counts[suppressed_leaves], tree.outputs.values[:, code]
    return rank_groups(
        np.append(scores[known_leaves], scores[suppressed_leaves] @ sizes / max(sizes.sum(), 1)),
        np.append(sample_counts[known_leaves], sizes.sum()),
        np.append(positive_counts[known_leaves], positive_counts[0] - positive_counts[known_leaves].sum()),
        np.append(tree.topology.ids[known_leaves], NO_LEAF),
    )


def _select_statistics(tree: Tree, prefers_test: bool) -> tuple[SampleStatistics, str]:
    """Return class counts by node, and the kind of their samples."""
    test, reference = tree.annotations.test_statistics, tree.annotations.reference_statistics
    if prefers_test and test:
        if test.n_node_samples[0] < MIN_GROUP_SIZE:
            raise TreevizError(f"Ranking needs at least {MIN_GROUP_SIZE} samples; got {test.n_node_samples[0]}.")
        return test, TEST
    if reference and reference.values is not None and reference.values[0].sum() >= MIN_GROUP_SIZE:
        return reference, TRAINING if reference.is_training else GIVEN
    class_counts = compute_class_counts(tree, np.arange(tree.n_nodes))
    if class_counts is None or tree.training.n_node_samples is None:
        raise TreevizError(f"The tree does not store its class counts. Pass {format_samples_parameter()}.")
    return SampleStatistics(tree.training.n_node_samples, class_counts.astype(np.float64), is_training=True), TRAINING


def build_gains_table(model: TreeOrForest, source: SampleSource | None) -> Records:
    """Return one record per leaf of `model`, or per decile of an ensemble, for the samples of `rank_samples`."""
    ranking = rank_samples(model, source)
    groups = ranking.groups.merge_into_quantiles(_N_DECILES) if isinstance(model, Forest) else ranking.groups
    fractions = compute_cumulative_fractions(groups.sample_counts)
    recalls = compute_cumulative_fractions(groups.positive_counts)
    columns: dict[str, Array] = {
        "score": groups.scores,
        "rows": groups.sample_counts,
        "positive_count": groups.positive_counts,
        "positive_rate": groups.positive_counts / groups.sample_counts,
        "cumulative_fraction": fractions,
        "cumulative_recall": recalls,
        "cumulative_lift": recalls / fractions,
    }
    if isinstance(model, Forest):
        columns = {"decile": 1 + groups.compute_quantile_indices(_N_DECILES)} | columns
    else:
        columns = {"leaf": np.where(groups.leaf_ids == NO_LEAF, np.array(None), groups.leaf_ids)} | columns
    return Records({name: to_python_values(values) for name, values in columns.items()})
