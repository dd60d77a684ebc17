"""Selects the category labels that an output may contain."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from treeviz.schema.features import MIN_GROUP_SIZE, Feature
from treeviz.tabular.category_encoding import UNSEEN_CODE, encode_categories, get_boolean_codes
from treeviz.tabular.table import Table
from treeviz.tree.conditions import CategorySet
from treeviz.tree.path_conditions import accumulate_path_conditions, build_exact_conditions
from treeviz.tree.tree import Tree

# By feature index, the sorted codes of the categories that are retained. A feature that retains all has no entry.
RetainedCodes = dict[int, list[int]]


def select_retained_codes(
    features: Sequence[Feature], trees: Sequence[Tree], displayed_codes: Iterable[tuple[int, int]]
) -> RetainedCodes:
    """Select the categories of `features` that are frequent, needed for routing in `trees`, or in `displayed_codes`.

    `displayed_codes` holds pairs of a feature index and a category code.
    """
    frequent_codes = {
        index: set(feature.frequent_codes) for index, feature in enumerate(features) if has_data_labels(feature)
    }
    if all(len(codes) == len(features[index].categories or ()) for index, codes in frequent_codes.items()):
        return {}
    required_codes: dict[int, set[int]] = defaultdict(set)
    for index, code in displayed_codes:
        required_codes[index].add(code)
    for tree in trees:
        for child, listed_codes in tree.splits.categories.items():
            required_codes[tree.splits.feature.item(tree.topology.parent.item(child))].update(listed_codes)
    used_features = {index for tree in trees for index in tree.used_features}

    retained_codes = {}
    for index, codes in frequent_codes.items():
        n_categories = len(features[index].categories or ())
        allowed_codes = codes | required_codes[index]
        if index in used_features and len(allowed_codes) < n_categories:
            for tree in trees:
                allowed_codes |= _infer_frequent_codes(tree, index, n_categories, allowed_codes)
            allowed_codes |= _find_ambiguous_codes(features[index], allowed_codes)
        if len(allowed_codes) < n_categories:
            retained_codes[index] = sorted(allowed_codes)
    return retained_codes


def has_data_labels(feature: Feature) -> bool:
    """Return whether the labels of `feature` are values from the data, and not bin ranges or the codes 0, 1, 2, ..."""
    if not feature.categories or feature.bin_edges is not None:
        return False
    return feature.categories != tuple(range(len(feature.categories)))


def _infer_frequent_codes(tree: Tree, feature_index: int, n_categories: int, allowed_codes: set[int]) -> set[int]:
    """Return the codes that a histogram bar, or a node that only one category reaches, proves to be frequent."""
    feature = tree.features[feature_index]
    if feature.frequent_codes or feature_index not in tree.used_features:
        return set()
    topology, diagnostics = tree.topology, tree.annotations.diagnostics
    frequent_codes = set()
    histograms = diagnostics.get_histograms().by_id if diagnostics else {}
    for node_id in histograms.keys() & set(topology.ids[tree.splits.feature == feature_index].tolist()):
        bars = zip(histograms[node_id].codes, histograms[node_id].counts.sum(axis=1))
        frequent_codes |= {code for code, n_samples in bars if code >= 0 and n_samples >= MIN_GROUP_SIZE}
    # Unlisted categories share every path, so a node can isolate one of them only if there is no other.
    n_node_samples = tree.training.n_node_samples
    if n_node_samples is None or feature.has_unseen or n_categories - len(allowed_codes) != 1:
        return frequent_codes

    children = 1 + np.flatnonzero(tree.splits.feature[topology.parent[1:]] == feature_index)
    path_nodes = topology.include_ancestors(children)[1:]
    conditions_by_child = dict(zip(children.tolist(), build_exact_conditions(tree, children)))
    branch_conditions = [conditions_by_child.get(node) for node in path_nodes.tolist()]
    large_nodes = set(children[n_node_samples[children] >= MIN_GROUP_SIZE].tolist())
    for _, conditions_by_feature in accumulate_path_conditions(tree, path_nodes, branch_conditions, large_nodes):
        condition = conditions_by_feature[feature_index]
        assert isinstance(condition, CategorySet)
        includes_missing_samples = condition.has_missing_clause and feature.has_missing
        if condition.negated and len(condition.codes) == n_categories - 1 and not includes_missing_samples:
            frequent_codes |= set(range(n_categories)) - condition.codes
    return frequent_codes


def _find_ambiguous_codes(feature: Feature, allowed_codes: set[int]) -> set[int]:
    """Return the codes whose label, once removed, would be read as missing or as another category, not as unseen."""
    labels = feature.categories or ()
    other_codes = np.array([code for code in range(len(labels)) if code not in allowed_codes], np.intp)
    # The aliases 1 and 0 of a boolean feature apply only while it has both labels.
    if get_boolean_codes(labels) or not len(other_codes):
        return set(other_codes.tolist())
    table = Table([np.array(labels, dtype=object)[other_codes]], (feature.name,))
    allowed_labels = [labels[code] for code in sorted(allowed_codes)]
    is_ambiguous = np.zeros(len(other_codes), bool)
    for normalizes_text in (False, True):
        is_ambiguous |= (
            encode_categories(table, 0, allowed_labels, feature.input_format, normalizes_text) != UNSEEN_CODE
        )
    return set(other_codes[is_ambiguous].tolist())
