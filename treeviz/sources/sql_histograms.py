"""The two queries for node histograms: the distances from each threshold select the bins, which are then counted."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from treeviz._utils.arrays import FloatArray, IntArray
from treeviz.analysis.aggregates import LeafAggregates
from treeviz.analysis.binning import DISTANCE_BITS, ThresholdBins, compute_threshold_bins
from treeviz.analysis.histogram_plan import (
    MAX_BINS_WITH_OVERFLOW,
    assign_target_bins,
    build_categorical_histogram,
    build_numeric_histograms,
    compute_bin_origins,
    infer_feature_resolutions,
    select_histogram_nodes,
)
from treeviz.analysis.pruning import collapse_nodes
from treeviz.export.sql.dialects.base import INTERNAL_PREFIX
from treeviz.sources.sql_aggregates import BoundaryValues
from treeviz.sources.sql_scan import TableScan, build_quantization_expression, format_values_cte
from treeviz.tree.diagnostics import NodeHistogram, NodeHistograms
from treeviz.tree.tree import Tree

# Values of the bin_width column for nodes without a threshold: a categorical split, and any other node.
_CATEGORICAL_BIN_WIDTH = -1.0
_UNBINNED_BIN_WIDTH = 0.0


class _TargetBinning(NamedTuple):
    """The SQL for a row's target bin, the number of target bins, and empty histograms that describe them."""

    expression: str
    n_bins: int
    empty_histograms: NodeHistograms


def query_node_histograms(
    scan: TableScan,
    tree: Tree,
    aggregates: LeafAggregates,
    class_labels: Sequence[str | None],
    boundaries: BoundaryValues,
) -> NodeHistograms:
    """Compute the histograms of the top nodes of a tree in at most two passes.

    Parameters
    ----------
    scan : TableScan
        The table.
    tree : Tree
        A tree that has the table's reference statistics.
    aggregates, class_labels
        The results of `query_leaf_aggregates`.
    boundaries : BoundaryValues
        The result of `query_boundary_values`.
    """
    statistics = tree.annotations.reference_statistics
    assert statistics is not None
    splits, topology = tree.splits, tree.topology
    target_binning = _plan_target_bins(scan, tree, aggregates, class_labels, boundaries)

    nodes = select_histogram_nodes(statistics.n_node_samples)
    query = _NodeSampleQuery(scan, tree, len(nodes), target_binning.expression)
    if not target_binning.empty_histograms.target_bin_spec:
        # A leaf has a histogram only for a regression target.
        nodes = nodes[topology.n_children[nodes] > 0]
    has_threshold = np.isfinite(splits.threshold[nodes])
    numeric_nodes = nodes[has_threshold]
    other_nodes = nodes[~has_threshold]

    resolutions = infer_feature_resolutions(tree, boundaries.feature_values)[splits.feature[numeric_nodes]]
    origins = compute_bin_origins(splits.threshold[numeric_nodes], resolutions)
    bins = query.select_bins(numeric_nodes, origins, resolutions)
    node_positions, sides, bin_indices, target_bins, counts = query.count_bins(
        numeric_nodes, origins, bins, other_nodes
    )

    is_numeric = node_positions < len(numeric_nodes)
    numeric_counts = np.zeros((len(numeric_nodes), 2, MAX_BINS_WITH_OVERFLOW, target_binning.n_bins), np.intp)
    numeric_indices = tuple(indices[is_numeric] for indices in (node_positions, sides, bin_indices, target_bins))
    numeric_counts[numeric_indices] = counts[is_numeric]
    histograms = dict(zip(numeric_nodes.tolist(), build_numeric_histograms(numeric_counts, origins, resolutions, bins)))

    for position, node in enumerate(other_nodes.tolist(), start=len(numeric_nodes)):
        is_node = node_positions == position
        node_counts = np.zeros((bin_indices[is_node].max(initial=1) + 1, target_binning.n_bins), np.intp)
        np.add.at(node_counts, (bin_indices[is_node], target_bins[is_node]), counts[is_node])
        if topology.n_children[node]:
            histograms[node] = build_categorical_histogram(tree, node, node_counts)
        else:
            histograms[node] = NodeHistogram(node_counts.sum(axis=0, keepdims=True))

    histograms_by_id = {topology.ids.item(node): histograms[node] for node in sorted(histograms)}
    return target_binning.empty_histograms._replace(by_id=histograms_by_id)


def _plan_target_bins(
    scan: TableScan,
    tree: Tree,
    aggregates: LeafAggregates,
    class_labels: Sequence[str | None],
    boundaries: BoundaryValues,
) -> _TargetBinning:
    """Select the bins of the first target. The last bin holds missing targets and infrequent classes."""
    if aggregates.y is None:
        return _TargetBinning("0", 1, NodeHistograms({}))
    dialect = scan.dialect
    target = scan.target_aliases[0]

    if class_labels:
        group_bins, n_bins, histograms = assign_target_bins(tree, aggregates.y[:, 0], aggregates.counts)
        clauses = " ".join(
            f"WHEN {target} = {dialect.format_string(label)} THEN {target_bin}"
            for label, target_bin in dict(zip(class_labels, group_bins.tolist())).items()
            if label is not None and target_bin < n_bins - 1
        )
        return _TargetBinning(f"CASE {clauses} ELSE {n_bins - 1} END" if clauses else "0", n_bins, histograms)

    _, n_bins, histograms = assign_target_bins(tree, boundaries.target_values, boundaries.target_counts)
    bin_spec = histograms.target_bin_spec
    if bin_spec is None:
        return _TargetBinning("0", n_bins, histograms)
    position = f"({target} - ({dialect.format_number(bin_spec.start)})) / {dialect.format_number(bin_spec.bin_width)}"
    last_value_bin = n_bins - 2
    expression = (
        f"CASE WHEN {target} IS NULL THEN {n_bins - 1} WHEN {position} < 0 THEN 0 "
        f"WHEN {position} >= {last_value_bin} THEN {last_value_bin} ELSE floor({position}) END"
    )
    return _TargetBinning(expression, n_bins, histograms)


class _NodeSampleQuery:
    """Aggregates the rows that pass through each of the first `n_histogram_nodes` nodes of `tree`.

    The tree is truncated below those nodes, and each row is routed once, to the preorder rank of a leaf. A subtree
    is a range of ranks, so a range join yields every node on the row's path.
    """

    def __init__(self, scan: TableScan, tree: Tree, n_histogram_nodes: int, target_bin_expression: str) -> None:
        self._scan = scan
        self._tree = collapse_nodes(tree, np.arange(tree.n_nodes) >= n_histogram_nodes)
        ranks = self._tree.topology.preorder_rank.tolist()
        self._stage = {f"value{index}": scan.build_feature_expression(index) for index in self._tree.used_features}
        self._stage["leaf_rank"] = scan.case_builder.compile_tree(self._tree).fill_leaves(lambda leaf: str(ranks[leaf]))
        self._stage["target_bin"] = target_bin_expression

    def select_bins(self, nodes: IntArray, origins: FloatArray, resolutions: FloatArray) -> ThresholdBins:
        """Select the bins of the numeric splits `nodes` from the distances between their rows and `origins`."""
        if not len(nodes):
            return ThresholdBins(np.zeros(0), np.zeros((0, 2), np.intp), np.zeros((0, 2), np.intp))
        quantized_distance = build_quantization_expression(self._scan.dialect, "distance", DISTANCE_BITS)
        groups = self._aggregate_by_node(nodes, {"bin_origin": origins}, [quantized_distance], ["MAX(distance)"])
        # Sort by node, and then by side.
        node_positions, sides, _, counts, max_distances = groups[:, np.lexsort((groups[1], groups[0]))]
        groups_per_side = np.bincount((2 * node_positions + sides).astype(np.intp), minlength=2 * len(nodes))
        return compute_threshold_bins(max_distances.copy(), groups_per_side, resolutions, counts.astype(np.intp))

    def count_bins(
        self, numeric_nodes: IntArray, origins: FloatArray, bins: ThresholdBins, other_nodes: IntArray
    ) -> IntArray:
        """Count the rows of `numeric_nodes`, which have `origins` and `bins`, and of `other_nodes`.

        The result has one column per group, and five rows: the node's position in the concatenation of both node
        arrays, the side, the bin index, the target bin and the count.
        """
        nodes = np.append(numeric_nodes, other_nodes)
        if not len(nodes):
            return np.zeros((5, 0), np.intp)
        features = self._tree.features
        is_categorical = [
            index >= 0 and features[index].categories is not None for index in self._tree.splits.feature[other_nodes]
        ]
        other_widths = np.where(is_categorical, _CATEGORICAL_BIN_WIDTH, _UNBINNED_BIN_WIDTH)
        padding = np.zeros(len(other_nodes))
        node_columns = {
            "bin_origin": np.append(origins, padding),
            "bin_width": np.append(bins.bin_width, other_widths),
            "last_left_bin": np.append(bins.n_bins[:, 0] - 1.0, padding),
            "last_right_bin": np.append(bins.n_bins[:, 1] - 1.0, padding),
        }

        last_bin = "CASE side WHEN 0 THEN last_left_bin ELSE last_right_bin END"
        # The first comparison with the distance keeps the division from overflowing.
        numeric_bin = (
            f"CASE WHEN distance IS NULL THEN {MAX_BINS_WITH_OVERFLOW - 1} "
            f"WHEN distance >= bin_width * {MAX_BINS_WITH_OVERFLOW} THEN {last_bin} "
            f"WHEN distance / bin_width >= {last_bin} THEN {last_bin} ELSE floor(distance / bin_width) END"
        )
        # Without a threshold, bin 0 is missing, bin 1 is unseen or any number, and category codes start at bin 2.
        bin_index = (
            f"CASE WHEN bin_width > 0 THEN {numeric_bin} WHEN split_value IS NULL THEN 0 "
            "WHEN bin_width < 0 THEN split_value + 2 ELSE 1 END"
        )
        return self._aggregate_by_node(nodes, node_columns, [bin_index, "target_bin"], []).astype(np.intp)

    def _aggregate_by_node(
        self, nodes: IntArray, node_columns: Mapping[str, FloatArray], group_keys: list[str], aggregates: list[str]
    ) -> FloatArray:
        """Group the rows by position in `nodes`, side of the split and `group_keys`, with one result column per group.

        `group_keys` and `aggregates` can refer to `node_columns`, to ``target_bin``, to the ``split_value`` of the
        node's feature, and to its ``distance`` from ``bin_origin``.
        """
        scan = self._scan
        paths_name = f"{INTERNAL_PREFIX}paths"
        value_clauses = " ".join(f"WHEN {index} THEN value{index}" for index in self._tree.used_features)
        if value_clauses:
            split_value = f"CASE feature_index {value_clauses} END"
        else:
            split_value = f"CAST(NULL AS {scan.dialect.real_type})"
        side = "CASE WHEN s.leaf_rank >= second_child_rank THEN 1 ELSE 0 END"
        node_samples = scan.to_from_item(
            f"SELECT node_position, target_bin, {', '.join(node_columns)}, "
            f"{side} AS side, {split_value} AS split_value "
            f"FROM {scan.build_subquery(self._stage)} JOIN {paths_name} ON s.leaf_rank = {paths_name}.leaf_rank"
        )
        from_item = scan.to_from_item(f"SELECT *, abs(split_value - bin_origin) AS distance FROM {node_samples}")

        group_keys = ["node_position", "side", *group_keys]
        ctes = self._build_path_ctes(paths_name, nodes, node_columns)
        groups = scan.execute_aggregation(group_keys, aggregates, from_item, ctes)
        return np.array(groups, np.float64).reshape(-1, len(group_keys) + 1 + len(aggregates)).T

    def _build_path_ctes(self, paths_name: str, nodes: IntArray, node_columns: Mapping[str, FloatArray]) -> list[str]:
        """Define the table `paths_name`, which pairs each leaf with the entries of `nodes` on its path."""
        dialect = self._scan.dialect
        topology = self._tree.topology
        ranks = topology.preorder_rank
        # The value is unused at a leaf, where it can be out of range.
        second_children = (topology.first_child[nodes] + 1).clip(max=len(topology) - 1)
        columns = {
            "node_position": list(range(len(nodes))),
            "first_rank": ranks[nodes].tolist(),
            "second_child_rank": ranks[second_children].tolist(),
            "last_rank": (ranks[nodes] + topology.count_descendants(nodes)).tolist(),
            "feature_index": self._tree.splits.feature[nodes].tolist(),
        }
        for name, values in node_columns.items():
            columns[name] = list(map(dialect.format_number, values.tolist()))

        leaves_name = f"{INTERNAL_PREFIX}leaves"
        nodes_name = f"{INTERNAL_PREFIX}nodes"
        range_join = f"SELECT * FROM {leaves_name} JOIN {nodes_name} ON leaf_rank BETWEEN first_rank AND last_rank"
        return [
            format_values_cte(leaves_name, ["leaf_rank"], ranks[topology.n_children == 0, None].tolist()),
            format_values_cte(nodes_name, list(columns), list(zip(*columns.values()))),
            f"{paths_name} AS {dialect.materialize_subquery(range_join)}",
        ]
