"""Writes and reads the "evidence" entry of a tree file: node histograms and candidate splits."""

from typing import Any

import numpy as np

from treeviz.schema.features import to_label
from treeviz.tree.diagnostics import (
    BinSpec,
    CandidateSplit,
    ExclusivePair,
    NodeDiagnostics,
    NodeHistogram,
    NodeHistograms,
    make_precomputed_diagnostics,
)
from treeviz.tree.tree import Tree
from treeviz.tree.validation import require_invariant

# A negative code is the negated size of a group of merged categories.
_MIN_CATEGORY_CODE = -(2**31)


def write_diagnostics(tree: Tree) -> dict[str, Any] | None:
    """Return the "evidence" entry of `tree`. It omits the nodes and splits that pruning removed."""
    diagnostics, topology = tree.annotations.diagnostics, tree.topology
    if diagnostics is None:
        return None
    histograms = diagnostics.get_histograms()
    candidate_splits = diagnostics.get_candidate_splits()
    is_diagnosed = np.isin(topology.ids, list(histograms.by_id.keys() | candidate_splits.keys()))
    node_ids = set(topology.ids[is_diagnosed].tolist())
    split_ids = set(topology.ids[is_diagnosed & (topology.n_children > 0)].tolist())
    used_features = set(tree.used_features)

    histogram_entries = []
    for node_id, histogram in histograms.by_id.items():
        if node_id in split_ids:
            histogram_entries.append(_write_histogram(node_id, histogram))
        elif node_id in node_ids and histograms.target_bin_spec:
            # A regression leaf has only the target's distribution, even if it was a split before pruning.
            leaf_histogram = NodeHistogram(histogram.counts.sum(axis=0, keepdims=True))
            histogram_entries.append(_write_histogram(node_id, leaf_histogram))
    return {
        "classes": histograms.classes,
        "target": histograms.target_bin_spec,
        "charts": histogram_entries,
        "rivals": [
            [node_id, candidate_splits[node_id]] for node_id in sorted(candidate_splits) if node_id in split_ids
        ],
        "exclusive_pairs": [pair for pair in diagnostics.get_exclusive_pairs() if used_features.issuperset(pair[::2])],
    }


def _write_histogram(node_id: int, histogram: NodeHistogram) -> list[Any]:
    return [node_id, histogram.counts.tolist(), histogram.child_positions, histogram.bin_spec, histogram.codes]


def read_diagnostics(entry: dict[str, Any], tree: Tree) -> NodeDiagnostics:
    """Read the "evidence" `entry` of a tree file, and validate it against `tree`."""
    classes = _read_indices(entry["classes"], 0, tree.model_targets[0].n_values, "a histogram's class code")
    target_bin_spec = _read_bin_spec(entry["target"])
    histograms_by_id = {
        node_id: _read_histogram(tree, tree.find_node(node_id), *fields) for node_id, *fields in entry["charts"]
    }
    target_bin_counts = {histogram.counts.shape[1] for histogram in histograms_by_id.values()}
    require_invariant(len(target_bin_counts) <= 1, "the histograms differ in their number of target bins")
    if target_bin_counts:
        n_target_bins = target_bin_counts.pop()
        is_valid = n_target_bins != 1 if target_bin_spec else n_target_bins == len(classes) + 1
        require_invariant(is_valid, "the histograms do not match their target bins")
    candidate_splits = {
        int(node_id): tuple(_read_candidate_split(tree, fields) for fields in split_entries)
        for node_id, split_entries in entry["rivals"]
    }
    exclusive_pairs = tuple(_read_exclusive_pair(tree, fields) for fields in entry.get("exclusive_pairs", ()))
    histograms = NodeHistograms(histograms_by_id, classes, target_bin_spec)
    return make_precomputed_diagnostics(histograms, candidate_splits, exclusive_pairs)


def _read_exclusive_pair(tree: Tree, fields: Any) -> ExclusivePair:
    pair = ExclusivePair._make(map(to_label, fields))
    _read_indices(pair[::2], 0, len(tree.features), "an exclusive pair's feature index")
    return pair


def _read_histogram(
    tree: Tree, node: int, counts: Any, child_positions: Any, bin_spec: Any, codes: Any
) -> NodeHistogram:
    n_children = tree.topology.n_children.item(node)
    categories = tree.features[tree.splits.feature[node]].categories if n_children else ()
    histogram = NodeHistogram(
        counts=np.array(counts, np.intp),
        child_positions=_read_indices(child_positions, -1, n_children, "a histogram's child position"),
        bin_spec=_read_bin_spec(bin_spec),
        codes=_read_indices(codes, _MIN_CATEGORY_CODE, len(categories or ()), "a histogram's category code"),
    )
    if categories is not None:
        matches_split = bin_spec is None and len(codes) == len(child_positions)
    elif bin_spec is None:
        matches_split = histogram.child_positions == (0,)
    else:
        matches_split = set(histogram.child_positions) == {0, 1}
    require_invariant(matches_split, "a histogram's bins do not match its split")
    has_valid_shape = histogram.counts.ndim == 2 and len(counts) == len(child_positions) + 1
    require_invariant(has_valid_shape, "a histogram's counts do not match its bins")
    require_invariant(histogram.counts.min() >= 0, "a histogram has a negative count")
    return histogram


def _read_bin_spec(entry: Any) -> BinSpec | None:
    if entry is None:
        return None
    bin_spec = BinSpec(float(entry[0]), float(entry[1]), *map(bool, entry[2:]))
    # These limits keep every bin edge finite.
    is_in_range = abs(bin_spec.start) < 1e304 and 1e-304 < bin_spec.bin_width < 1e302
    require_invariant(is_in_range, "a histogram's start or bin width is out of range")
    return bin_spec


def _read_candidate_split(tree: Tree, fields: Any) -> CandidateSplit:
    unchecked = CandidateSplit._make(fields)
    (feature,) = _read_indices([unchecked.feature], 0, len(tree.features), "a candidate split's feature index")
    return CandidateSplit(
        feature=feature,
        gain=float(unchecked.gain),
        split_information=float(unchecked.split_information),
        n_branches=int(unchecked.n_branches),
        threshold=None if unchecked.threshold is None else float(unchecked.threshold),
        categories=tuple(unchecked.categories),
        n_categories=int(unchecked.n_categories),
        has_missing_clause=bool(unchecked.has_missing_clause),
        is_withheld=bool(unchecked.is_withheld),
    )


def _read_indices(values: Any, start: int, stop: int, description: str) -> tuple[int, ...]:
    is_in_range = all(isinstance(value, int) and start <= value < stop for value in values)
    require_invariant(is_in_range, f"{description} is out of range")
    return tuple(values)
