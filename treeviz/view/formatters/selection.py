"""Selects the formatter for a tree's kind of output."""

import numpy as np

from treeviz._utils.arrays import BoolArray, IntArray
from treeviz.tree.outputs import AdditiveScores, ClassProbabilities, UserDefinedOutputs
from treeviz.tree.tree import Tree
from treeviz.view.formatters.additive import AdditiveScoreFormatter
from treeviz.view.formatters.base import OutputFormatter
from treeviz.view.formatters.classification import ClassProbabilityFormatter
from treeviz.view.formatters.regression import RegressionFormatter
from treeviz.view.formatters.user_defined import UserDefinedClassFormatter, UserDefinedNumberFormatter


def make_output_formatter(
    tree: Tree, node_indices: IntArray | None = None, is_leaf: BoolArray | None = None
) -> OutputFormatter:
    """Return the formatter for the kind of output that a tree has.

    Parameters
    ----------
    tree : Tree
        The tree to format.
    node_indices : ndarray of int, optional
        The nodes to format. The default is the root alone, which is enough for properties of the whole tree.
    is_leaf : ndarray of bool, optional
        For each entry of `node_indices`, whether it is displayed as a leaf. By default, whether it has no children.
    """
    if node_indices is None:
        node_indices = np.zeros(1, np.intp)
    if is_leaf is None:
        is_leaf = tree.topology.n_children[node_indices] == 0
    return _select_formatter_class(tree)(tree, node_indices, is_leaf)


def _select_formatter_class(tree: Tree) -> type[OutputFormatter]:
    if isinstance(tree.outputs, UserDefinedOutputs):
        return UserDefinedClassFormatter if tree.is_classifier else UserDefinedNumberFormatter
    if isinstance(tree.outputs, AdditiveScores):
        return AdditiveScoreFormatter
    if isinstance(tree.outputs, ClassProbabilities):
        return ClassProbabilityFormatter
    return RegressionFormatter
