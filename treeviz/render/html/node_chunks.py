"""Per-node arrays and labels, in chunks that the explorer decodes on demand. See templates/viewer/tree_store.js."""

from typing import Any

import numpy as np

from treeviz._utils.arrays import Array, IntArray, find_unique_rows
from treeviz._utils.language import (
    translate,
)
from treeviz._utils.parallel import map_parallel
from treeviz.analysis.holdout import detect_holdout_degradation
from treeviz.render.html.encoding import encode_byte_planes, encode_compressed_json
from treeviz.scene.edges import get_edge_weights
from treeviz.scene.node_boxes import compute_bar_segment_ends
from treeviz.view.edge_labels import format_decimal_edge_labels
from treeviz.view.node_labels import HOLDOUT_WARNING, format_undecided_reasons
from treeviz.view.number_format import StringArray, make_empty_strings, make_string_array
from treeviz.view.rules import format_parent_feature_clauses
from treeviz.view.tree_view import TreeView

NODES_PER_CHUNK = 4096
# To save space, a larger tree has coarsely quantized values, and rules that list a feature's two bounds separately.
MAX_FULL_DETAIL_NODES = 20_000
# These labels are a function of the sample count, so they are stored once per distinct count.
_SAMPLE_COUNT_LABEL_NAMES = ("sampleCount", "sampleFraction")

NodeChunk = dict[str, Any]


def get_max_quantized_value(n_nodes: int) -> int:
    """Return the integer to which a color value of 1 is quantized, in a tree of `n_nodes` nodes."""
    return 10**9 if n_nodes <= MAX_FULL_DETAIL_NODES else 100


def build_node_chunks(view: TreeView, pruning_steps: IntArray, table_labels: dict[str, StringArray]) -> list[NodeChunk]:
    """Split the data of every node into JSON-serializable chunks of `NODES_PER_CHUNK` nodes.

    Parameters
    ----------
    view : TreeView
        A view of the whole tree.
    pruning_steps : ndarray of shape (n_nodes,)
        The pruning step at which each node becomes a leaf.
    table_labels : dict of str to ndarray of str
        The labels of the indented layout, by name.
    """
    topology = view.tree.topology
    splits = view.tree.splits
    arrays = _collect_node_arrays(view, pruning_steps)
    labels = _collect_node_labels(view) | table_labels
    sample_count_labels = {name: labels.pop(name) for name in _SAMPLE_COUNT_LABEL_NAMES if name in labels}

    chunk_starts = range(0, len(view), NODES_PER_CHUNK)
    category_codes_by_chunk: list[dict[int, tuple[int, ...]]] = [{} for _ in chunk_starts]
    for child, codes in splits.categories.items():
        category_codes_by_chunk[child // NODES_PER_CHUNK][child] = codes

    chunks = []
    for start, category_codes in zip(chunk_starts, category_codes_by_chunk):
        nodes = slice(start, start + NODES_PER_CHUNK)
        chunk_arrays = {name: values[nodes].tolist() for name, values in arrays.items()}
        is_split = topology.n_children[nodes] > 0
        chunks.append(
            {
                "firstChild": topology.first_child.item(start),
                "arrays": chunk_arrays,
                # The differences between consecutive nodes are mostly small, so they compress well.
                "deltas": {
                    "nodeId": np.diff(topology.ids[nodes], prepend=0).tolist(),
                    "parent": np.diff(topology.parent[nodes], prepend=0).tolist(),
                },
                "thresholds": encode_byte_planes(splits.threshold[nodes][is_split]),
                "categoryCodes": category_codes,
                "labels": {name: "\n".join(texts[nodes].tolist()) for name, texts in labels.items()},
                "labelsBySampleCount": {
                    name: dict(zip(chunk_arrays["sampleCount"], texts[nodes]))
                    for name, texts in sample_count_labels.items()
                },
            }
        )
    return chunks


def encode_node_chunks(chunks: list[NodeChunk]) -> list[str]:
    """Compress and encode each of `chunks`."""
    return map_parallel(encode_compressed_json, chunks, len(chunks) * NODES_PER_CHUNK)


def _collect_node_arrays(view: TreeView, pruning_steps: IntArray) -> dict[str, Array]:
    """Return the integer arrays, by the name of their field in the explorer's TreeStore."""
    tree = view.tree
    edge_weights = get_edge_weights(tree)
    quantized_values = np.rint(view.formatter.color_values * get_max_quantized_value(tree.n_nodes))
    return {
        "childCount": tree.topology.n_children,
        "feature": tree.splits.feature,
        "missingChild": tree.splits.missing_child,
        "defaultChild": tree.splits.default_child,
        "descendantCount": tree.topology.compute_subtree_sums(np.ones(tree.n_nodes, np.intp)) - 1,
        "sampleCount": np.zeros(tree.n_nodes, np.intp) if edge_weights is None else edge_weights,
        "colorIndex": view.color_indices,
        "fillIndex": view.fill_indices,
        "quantizedValue": quantized_values.astype(np.intp),
        "pruningStep": pruning_steps,
    }


def _collect_node_labels(view: TreeView) -> dict[str, StringArray]:
    """Return the label arrays by name, without those that are empty for every node."""
    node_labels = view.node_labels
    edge_labels = view.edge_labels
    empty = make_empty_strings(len(view))
    is_degraded = detect_holdout_degradation(view.tree, view.node_indices)
    labels = {
        "sampleCount": node_labels.sample_count_label,
        "sampleFraction": node_labels.sample_fraction_label,
        "distribution": node_labels.distribution_label,
        "classCounts": node_labels.class_counts_label,
        "referenceStatistics": node_labels.reference_statistics_label,
        "testStatistics": node_labels.test_statistics_label,
        "impurity": node_labels.impurity_label,
        "gain": node_labels.gain_label,
        # Where this is empty, the explorer uses "distribution".
        "prediction": np.where(view.prediction_labels == node_labels.distribution_label, empty, view.prediction_labels),
        "holdoutWarning": make_string_array(["", translate(HOLDOUT_WARNING)])[is_degraded.astype(np.intp)],
        "holdoutNote": format_undecided_reasons(view.tree, view.node_indices),
        "edge": edge_labels.labels,
        # Where this is empty, the explorer uses "edge".
        "fullEdge": np.where(edge_labels.full_labels == edge_labels.labels, empty, edge_labels.full_labels),
        "nonMissingEdge": edge_labels.non_missing_labels,
        "decimalEdge": format_decimal_edge_labels(view.tree, view.node_indices),
        "edgePrefix": edge_labels.prefixes,
        "ruleClause": format_parent_feature_clauses(view.tree) if len(view) <= MAX_FULL_DETAIL_NODES else empty,
        "classSegments": _format_class_segments(view),
    }
    return {name: texts for name, texts in labels.items() if texts.any()}


def _format_class_segments(view: TreeView) -> StringArray:
    """Format the code of each class in a node, followed by the end of its bar segment, as in "0 0.62 1 1"."""
    class_fractions = view.formatter.class_fractions
    if class_fractions is None:
        return make_empty_strings(len(view))
    unique_fractions, inverse_indices = find_unique_rows(class_fractions[:, view.class_order])
    segment_ends = compute_bar_segment_ends(unique_fractions).round(5).tolist()
    unique_labels = make_string_array(
        " ".join([f"{view.class_order[index]} {ends[index]:g}" for index in np.flatnonzero(fractions).tolist()])
        for fractions, ends in zip(unique_fractions, segment_ends)
    )
    return unique_labels[inverse_indices]
