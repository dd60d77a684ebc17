"""The functions that prune a fitted tree."""

from typing import Unpack

from treeviz.analysis.pruning import PruningPath, compute_pruning_path
from treeviz.api.arguments import LoadRequest, collect_arguments, load_from_arguments
from treeviz.api.types import LoadKwargs, ModelLike, PruneKwargs, TableLike, TargetLike, Weights
from treeviz.options.training import PruningMethod
from treeviz.tree.tree import Tree
from treeviz.workflows.prune import prune_tree, require_prunable_tree


def prune(
    model: ModelLike,
    X: TableLike | None = None,
    y: TargetLike | None = None,
    *,
    prune: PruningMethod | None = None,
    ccp_alpha: float | None = None,
    merge_leaves: bool = False,
    sample_weight: Weights = None,
    **kwargs: Unpack[PruneKwargs],
) -> Tree:
    """Prune a tree. The remaining nodes keep their ids and statistics.

    Parameters
    ----------
    model : Tree, estimator or path-like
        A single tree, in any form that `load` accepts.
    X : dataframe, array-like or path-like, optional
        The validation set, or for ``prune="cv"`` the training set.
    y : array-like or str, optional
        The targets of `X`. By default, the column with the tree's target name.
    prune : {"reduced_error", "cv"}, optional
        Reduced-error pruning, which is the default with `X`, or cost-complexity pruning with a cross-validated alpha.
    ccp_alpha : float, optional
        Cost-complexity pruning with this alpha.
    merge_leaves : bool, default=False
        Merge sibling leaves that have the same prediction. It combines with the other methods.
    sample_weight : array-like, optional
        One weight per sample of `X`.
    **kwargs
        The parameters of `load`, `class_weight`, and for ``prune="cv"`` those of `fit` that grow the folds' trees.

    Returns
    -------
    Tree
        The pruned tree.

    Examples
    --------
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:iris", "target", max_depth=None)
    >>> tree.n_leaves, treeviz.prune(tree, ccp_alpha=0.1).n_leaves
    (9, 3)
    """
    # The parameter `prune` shadows this function's name.
    arguments = collect_arguments(_PRUNE, locals())
    request = LoadRequest.pop_from(arguments)
    tree = require_prunable_tree(request.load_model(model))
    return prune_tree(tree, request.read_samples(X, y), arguments)


_PRUNE = prune


def pruning_path(model: ModelLike, **load_kwargs: Unpack[LoadKwargs]) -> PruningPath:
    """Compute the steps of cost-complexity pruning, from the whole tree to its root.

    Parameters
    ----------
    model : Tree, estimator or path-like
        A single tree, in any form that `load` accepts.
    **load_kwargs
        Passed to `load`.

    Returns
    -------
    PruningPath
        A named tuple of the arrays `ccp_alphas`, `impurities` and `n_leaves`, with one entry per step.

    Examples
    --------
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:iris", "target", max_depth=2)
    >>> treeviz.pruning_path(tree).n_leaves.tolist()
    [3, 2, 1]
    """
    loaded = load_from_arguments(model, collect_arguments(pruning_path, locals()))
    return compute_pruning_path(require_prunable_tree(loaded))
