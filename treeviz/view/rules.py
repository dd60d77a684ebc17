"""Decision rules: the conjunction of the conditions on the path to a node."""

from functools import cache
from typing import NamedTuple

import numpy as np

from treeviz._utils.arrays import IntArray
from treeviz._utils.language import (
    translate,
)
from treeviz.analysis.decision_path import DecisionPath
from treeviz.tree.conditions import Condition
from treeviz.tree.path_conditions import accumulate_path_conditions, build_branch_conditions
from treeviz.tree.tree import Tree
from treeviz.view.condition_format import FALSE_CLAUSE, UNREACHABLE_LABEL, format_clause
from treeviz.view.edge_labels import get_display_features
from treeviz.view.node_labels import NodeLabels
from treeviz.view.number_format import StringArray, make_string_array


class Rule(NamedTuple):
    """The rule that leads to one node.

    Attributes
    ----------
    id_label : str
        The node id, such as "#12".
    clauses : tuple of str
        One clause per feature on the path.
    prediction, support : str
        The node's prediction and the evidence for it, such as "59% of 117 rows".
    """

    id_label: str
    clauses: tuple[str, ...]
    prediction: str
    support: str

    @property
    def condition_text(self) -> str:
        """The clauses joined with AND, or "TRUE" at the root."""
        return f" {translate('AND')} ".join(self.clauses) or translate("TRUE")


def build_rules(tree: Tree, node_indices: IntArray, path: DecisionPath | None, has_units: bool = False) -> list[Rule]:
    """Return the rule of each of some nodes.

    Parameters
    ----------
    tree : Tree
        The tree that holds the nodes.
    node_indices : ndarray of int
        The nodes, in the order of the result.
    path : DecisionPath or None
        The highlighted sample, which the printed thresholds must route correctly.
    has_units : bool, default=False
        Print the features' units.
    """
    features = get_display_features(tree, path)
    path_indices = tree.topology.include_ancestors(node_indices)[1:]
    branch_conditions = build_branch_conditions(tree, features, path_indices, path.encoded if path else None)

    @cache
    def format_feature_condition(feature_condition: tuple[int, Condition]) -> str:
        feature_index, condition = feature_condition
        return format_clause(condition, features[feature_index], has_units)

    path_conditions = accumulate_path_conditions(tree, path_indices, branch_conditions, set(node_indices.tolist()))
    clauses_by_node = {
        node_index: tuple(map(format_feature_condition, conditions_by_feature.items()))
        for node_index, conditions_by_feature in path_conditions
    }
    clauses = [clauses_by_node.get(node_index, ()) for node_index in node_indices.tolist()]
    labels = NodeLabels(tree, node_indices)
    return list(map(_make_rule, labels.id_label, clauses, labels.predicted_value_label, labels.support_label))


def _make_rule(id_label: str, clauses: tuple[str, ...], prediction: str, support: str) -> Rule:
    # Every other clause has a feature name and an operator, so no user text can equal FALSE_CLAUSE.
    if (false_clause := translate(FALSE_CLAUSE)) in clauses:
        return Rule(id_label, (false_clause,), prediction, translate(UNREACHABLE_LABEL))
    return Rule(id_label, clauses, prediction, support)


def format_parent_feature_clauses(tree: Tree) -> StringArray:
    """Return, for each node of `tree`, the clause of its rule for the feature on which its parent splits."""
    child_indices = np.arange(1, tree.n_nodes)
    branch_conditions = build_branch_conditions(tree, get_display_features(tree, None), child_indices, None)
    path_conditions = accumulate_path_conditions(tree, child_indices, branch_conditions, range(tree.n_nodes))
    parent_features = tree.splits.feature[tree.topology.parent[1:]].tolist()
    clauses = (
        format_clause(conditions_by_feature[feature_index], tree.features[feature_index])
        for feature_index, (_, conditions_by_feature) in zip(parent_features, path_conditions)
    )
    return make_string_array(["", *clauses])
