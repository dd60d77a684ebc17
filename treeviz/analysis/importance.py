"""Feature importances of a single tree."""

from typing import NamedTuple

import numpy as np

from treeviz._utils.arrays import FloatArray
from treeviz.analysis.pruning import compute_impurity_decreases
from treeviz.tree.model import Model
from treeviz.tree.tree import Tree


class RawImportances(NamedTuple):
    """Unnormalized feature importances.

    Attributes
    ----------
    values : ndarray of shape (n_features,)
        The total over each feature's splits.
    importance_type : str
        The display name of the quantity. To identify it in code, use `has_impurity_importances`.
    """

    values: FloatArray
    importance_type: str


def compute_feature_importances(tree: Tree) -> FloatArray | None:
    """Return each feature's fraction of the total gain or impurity decrease, or None if `tree` stores neither."""
    if tree.training.gain is None and not has_impurity_importances(tree):
        return None
    importances = compute_raw_importances(tree).values
    return importances / (importances.sum() or 1)


def has_impurity_importances(model: Model) -> bool:
    """Return whether the feature importances of `model` are impurity decreases, and not gains or split counts."""
    training = model.trees[0].training
    return training.gain is None and training.impurity is not None and training.node_weight is not None


def compute_raw_importances(tree: Tree) -> RawImportances:
    """Sum the stored gains of `tree` by feature; failing that its impurity decreases; or else count its splits."""
    training = tree.training
    if training.gain is not None:
        node_importances = np.maximum(training.gain, 0)
        # YDF's split score is per sample. The other libraries' gains are totals.
        if training.gain_name == "split score" and training.node_weight is not None:
            node_importances = node_importances * training.node_weight
        importance_type = training.gain_name
    elif has_impurity_importances(tree):
        node_importances = compute_impurity_decreases(tree)
        importance_type = f"{training.impurity_name} removed"
    else:
        node_importances = np.ones(tree.n_nodes)
        importance_type = "splits"
    # The first bin collects the leaves, whose feature index is -1.
    totals = np.bincount(tree.splits.feature + 1, node_importances, len(tree.features) + 1)[1:]
    return RawImportances(totals.astype(np.float64), importance_type)
