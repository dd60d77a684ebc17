"""Removes from a model what no output may show. Every format is written from the result; see docs/privacy.md."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, overload

import numpy as np

from treeviz._utils.arrays import BoolArray
from treeviz.analysis.decision_path import encode_sample, trace_decision_path
from treeviz.analysis.holdout import compute_pruning_curve, detect_holdout_degradation
from treeviz.analysis.label_selection import RetainedCodes, has_data_labels, select_retained_codes
from treeviz.analysis.suppression import suppress_small_groups
from treeviz.schema.features import MIN_GROUP_SIZE, Feature
from treeviz.tabular.category_encoding import UNSEEN_CODE, get_boolean_codes
from treeviz.tree.diagnostics import (
    CandidateSplit,
    CandidateSplitsById,
    EncodedSamples,
    NodeDiagnostics,
    NodeHistogram,
    NodeHistograms,
)
from treeviz.tree.ensemble import Forest, TreeOrForest
from treeviz.tree.link_key import compute_feature_checksum
from treeviz.tree.scores import TEST
from treeviz.tree.statistics import SampleStatistics
from treeviz.tree.tree import Tree

_PLACEHOLDER_LABEL = "(withheld)"


@overload
def redact_model(model: Tree, row: Any = None, include_pruned: bool = False) -> Tree: ...
@overload
def redact_model(model: Forest, row: Any = None, include_pruned: bool = False) -> Forest: ...
def redact_model(model: TreeOrForest, row: Any = None, include_pruned: bool = False) -> TreeOrForest:
    """Return a model that routes every sample as `model` does, without rare labels or the targets of small groups.

    Parameters
    ----------
    model : Tree or Forest
        It is not modified.
    row : row-like, optional
        A sample that the output shows. The labels that its path reads are retained.
    include_pruned : bool, default=False
        Whether the output shows the pruned branches. If not, `Tree.unpruned` is unchanged.

    Returns
    -------
    Tree or Forest
        The same type as `model`.
    """
    if isinstance(model, Forest):
        return _redact_forest(model, row)
    displayed_codes = _find_displayed_codes(model, row)
    unpruned = model.renamed_unpruned if include_pruned else None
    if unpruned is None:
        return _redact_tree(model, select_retained_codes(model.features, [model], displayed_codes))
    # A feature that only pruned branches use may have its labels in the unpruned tree alone.
    features = [
        feature if feature.categories else unpruned_feature
        for feature, unpruned_feature in zip(model.features, unpruned.features)
    ]
    retained_codes = select_retained_codes(features, [model, unpruned], displayed_codes)
    pruned = _redact_tree(model, retained_codes)
    return pruned.replace_unchecked(unpruned=_redact_tree(unpruned, retained_codes, pruned))


def redact_candidate_splits(
    candidates: Sequence[CandidateSplit], features: Sequence[Feature]
) -> tuple[CandidateSplit, ...]:
    """Remove from `candidates` the labels that are not frequent in `features`. The category counts remain."""
    redacted_candidates = []
    for candidate in candidates:
        feature = features[candidate.feature]
        if candidate.categories and (has_data_labels(feature) or not feature.categories):
            frequent_labels = {(feature.categories or ())[code] for code in feature.frequent_codes}
            labels = tuple(label for label in candidate.categories if label in frequent_labels)
            candidate = candidate._replace(categories=labels)
        redacted_candidates.append(candidate)
    return tuple(redacted_candidates)


def _find_displayed_codes(model: TreeOrForest, row: Any) -> list[tuple[int, int]]:
    """Return the feature index and code of each category of `row` that an output shows."""
    if row is None or not any(feature.categories for feature in model.features):
        return []
    _, encoded, raw_values = encode_sample(model, row)
    indices: Collection[int] = trace_decision_path(model, row).values if isinstance(model, Tree) else raw_values
    return [
        (index, int(encoded[index])) for index in indices if model.features[index].categories and encoded[index] >= 0
    ]


def _redact_forest(forest: Forest, row: Any) -> Forest:
    retained_codes = select_retained_codes(forest.features, forest.trees, _find_displayed_codes(forest, row))

    def build_trees(indices: Sequence[int]) -> list[Tree]:
        return [_remove_labels(tree, retained_codes) for tree in forest.get_unannotated_trees(indices)]

    def annotate_tree(tree: Tree) -> Tree:
        # The reference samples are encoded with the original codes, so they are counted in the original tree.
        assert tree.metadata.membership is not None
        return _redact_tree(forest[tree.metadata.membership.index], retained_codes)

    if not retained_codes:
        return forest.with_annotators((annotate_tree,))
    features = _redact_features(forest.features, retained_codes)
    samples = forest.samples and _recode_samples(forest.samples, features, retained_codes)
    return replace(
        forest, features=features, build_trees=build_trees, tree_cache={}, annotators=(annotate_tree,), samples=samples
    )


def _recode_samples(
    samples: EncodedSamples, features: tuple[Feature, ...], retained_codes: RetainedCodes
) -> EncodedSamples:
    X = samples.X.copy(order="K")
    for index, codes in retained_codes.items():
        values = X[:, index]
        fallback_codes = np.where(np.isnan(values), np.nan, UNSEEN_CODE)
        values[:] = np.where(np.isin(values, codes), np.searchsorted(codes, values), fallback_codes)
    return samples._replace(X=X, features=features)


def _redact_tree(tree: Tree, retained_codes: RetainedCodes, pruned: Tree | None = None) -> Tree:
    reference = tree.annotations.reference_statistics
    if reference and not reference.is_training:
        reference = suppress_small_groups(tree, reference, pruned)
    return _remove_labels(tree, retained_codes).with_annotations(
        reference_statistics=reference,
        test_statistics=_redact_test_statistics(tree, pruned),
        diagnostics=_redact_diagnostics(tree, reference, retained_codes),
    )


def _redact_test_statistics(tree: Tree, pruned: Tree | None) -> SampleStatistics | None:
    test = tree.annotations.test_statistics
    if test is None:
        return None
    redacted_test = suppress_small_groups(tree, test, pruned)
    if redacted_test is test:
        return test
    # The redacted statistics no longer determine the hold-out tests or the pruning curve, so store their results.
    redacted_test = replace(redacted_test, is_degraded=detect_holdout_degradation(tree, np.arange(tree.n_nodes)))
    if tree.training.impurity is None or tree.training.n_node_samples is None or tree.outputs.is_additive:
        return redacted_test
    return replace(redacted_test, pruning_scores=compute_pruning_curve(tree).scores.get(TEST))


def _redact_diagnostics(
    tree: Tree, reference: SampleStatistics | None, retained_codes: RetainedCodes
) -> NodeDiagnostics | None:
    diagnostics = tree.annotations.diagnostics
    if diagnostics is None:
        return None
    return NodeDiagnostics(
        cache(lambda: _redact_histograms(tree, reference, diagnostics.get_histograms(), retained_codes)),
        cache(lambda: _redact_node_candidates(tree, diagnostics.get_candidate_splits())),
        get_exclusive_pairs=diagnostics.get_exclusive_pairs,
    )


def _remove_labels(tree: Tree, retained_codes: RetainedCodes) -> Tree:
    if not retained_codes:
        return tree
    categories = dict(tree.splits.categories)
    for child, listed_codes in tree.splits.categories.items():
        feature_index = tree.splits.feature.item(tree.topology.parent.item(child))
        if feature_index in retained_codes:
            categories[child] = tuple(np.searchsorted(retained_codes[feature_index], listed_codes).tolist())
    checksum = tree.metadata.feature_checksum
    if retained_codes.keys() & set(tree.used_features):
        checksum = compute_feature_checksum(tree)
    features = _redact_features(tree.features, retained_codes)
    splits = replace(tree.splits, categories=categories)
    return tree.replace_unchecked(features=features, splits=splits).with_metadata(feature_checksum=checksum)


def _redact_features(features: Sequence[Feature], retained_codes: RetainedCodes) -> tuple[Feature, ...]:
    redacted_features = list(features)
    for index, codes in retained_codes.items():
        feature = features[index]
        if not feature.categories:
            continue
        labels = [feature.categories[code] for code in codes]
        source_codes = [feature.source_codes[code] if feature.source_codes else code for code in codes]
        if get_boolean_codes(labels):
            # With only a true and a false label left, the feature would start to accept 1 and 0 as their aliases.
            labels.append(_PLACEHOLDER_LABEL)
            source_codes.append(-1)
        frequent_codes = set(feature.frequent_codes)
        redacted_features[index] = feature.replace_unchecked(
            categories=tuple(labels),
            has_unseen=True,
            source_codes=tuple(source_codes),
            frequent_codes=tuple(new_code for new_code, code in enumerate(codes) if code in frequent_codes),
        )
    return tuple(redacted_features)


def _redact_histograms(
    tree: Tree, reference: SampleStatistics | None, histograms: NodeHistograms, retained_codes: RetainedCodes
) -> NodeHistograms:
    topology = tree.topology
    is_suppressed = reference.is_suppressed if reference else None
    if is_suppressed is None:
        is_suppressed = np.zeros(tree.n_nodes, bool)
    nodes = np.flatnonzero(np.isin(topology.ids, list(histograms.by_id)))
    # The class counts of the training samples are the model's own node values.
    are_targets_public = tree.is_classifier and reference is not None and reference.is_training
    histograms_by_id = {}
    for node, node_id in zip(nodes.tolist(), topology.ids[nodes].tolist()):
        histogram = histograms.by_id[node_id]
        if 0 < histogram.counts.sum() < MIN_GROUP_SIZE:
            continue
        if not topology.n_children[node]:
            if not is_suppressed[node]:
                histograms_by_id[node_id] = NodeHistogram(histogram.counts.sum(axis=0, keepdims=True))
            continue
        feature_index = tree.splits.feature.item(node)
        if feature_index in retained_codes:
            histogram = _merge_unlabeled_bars(histogram, retained_codes[feature_index])
        if not are_targets_public:
            is_child_suppressed = is_suppressed[slice(*topology.first_child[node : node + 2])]
            histogram = _hide_small_bar_targets(histogram, tree.splits.missing_child.item(node), is_child_suppressed)
        histograms_by_id[node_id] = histogram
    return histograms._replace(by_id=histograms_by_id)


def _merge_unlabeled_bars(histogram: NodeHistogram, retained_codes: list[int]) -> NodeHistogram:
    """Renumber the bars' codes, and merge the bars that have no label into one for each child."""
    new_codes = {code: new_code for new_code, code in enumerate(retained_codes)}
    # By child position and new code, which is None for the merged bar.
    bars_by_key: dict[tuple[int, int | None], list[int]] = {}
    for bar, (child_position, code) in enumerate(zip(histogram.child_positions, histogram.codes)):
        bars_by_key.setdefault((child_position, new_codes.get(code)), []).append(bar)

    child_positions, codes, counts = [], [], []
    # A bar that spans several children is last, and a merged bar is last within its child.
    for child_position, new_code in sorted(bars_by_key, key=lambda key: (key[0] < 0, key[0], key[1] is None)):
        bars = bars_by_key[child_position, new_code]
        if new_code is None:
            # The code of a merged bar is its negated number of categories.
            new_code = sum(min(histogram.codes[bar], -1) for bar in bars)
        child_positions.append(child_position)
        codes.append(new_code)
        counts.append(histogram.counts[bars].sum(axis=0))
    return NodeHistogram(np.array([*counts, histogram.counts[-1]]), tuple(child_positions), codes=tuple(codes))


def _hide_small_bar_targets(
    histogram: NodeHistogram, missing_child: int, is_child_suppressed: BoolArray
) -> NodeHistogram:
    """Move the samples of a small or suppressed child, or of a small category's bar, to the bin of unknown targets."""
    # Adding 1 makes the child position -1, of a bar that spans several children, a valid index.
    bar_children = np.array([*histogram.child_positions, missing_child]) + 1
    bar_sizes = histogram.counts.sum(axis=1)
    is_small = np.bincount(bar_children, bar_sizes)[bar_children] < MIN_GROUP_SIZE
    is_small |= np.append(is_child_suppressed.any(), is_child_suppressed)[bar_children]
    if histogram.codes:
        is_small |= bar_sizes < MIN_GROUP_SIZE
    counts = np.where(is_small[:, None], 0, histogram.counts)
    counts[is_small, -1] = bar_sizes[is_small]
    return histogram._replace(counts=counts)


def _redact_node_candidates(tree: Tree, candidates_by_id: CandidateSplitsById) -> CandidateSplitsById:
    """Drop the candidate splits of small nodes, and the rare labels from those of the others."""
    small_node_ids = set()
    if reference := tree.annotations.reference_statistics:
        small_node_ids = set(tree.topology.ids[reference.n_node_samples < MIN_GROUP_SIZE].tolist())
    return {
        node_id: redact_candidate_splits(candidates, tree.features)
        for node_id, candidates in candidates_by_id.items()
        if node_id not in small_node_ids
    }
