"""Grows a tree and selects its size. "The default tree size" in docs/fitting.md describes the selection."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from treeviz.analysis import losses, pruning
from treeviz.exceptions import format_items, format_parameter
from treeviz.options.training import TreeParams
from treeviz.schema.features import MIN_GROUP_SIZE
from treeviz.schema.notes import Note, NoteCode
from treeviz.tabular.dataset import Dataset
from treeviz.training import progress
from treeviz.training.alpha_selection import FoldTree, compute_min_loss, select_collapsed_nodes
from treeviz.training.cart.builder import grow_cart_tree, resolve_sample_count
from treeviz.training.cross_validation import IndexSplit, make_stratified_folds, split_train_test
from treeviz.training.weights import compute_sample_weights
from treeviz.tree.tree import Tree

_N_FOLDS = 5
_DEFAULT_MAX_LEAF_NODES = 256
# Size selection is skipped below the first count. Above the second, one hold-out split replaces cross-validation,
# and uses at most the third.
_MIN_SELECTION_SAMPLES, _MAX_CV_SAMPLES, _MAX_HOLDOUT_SAMPLES = 30, 10_000, 100_000
# The held-out loss is nearly flat over many sizes. Fixed folds keep random_state from choosing among them.
_SELECTION_SEED = 0

# min_samples_leaf of a classifier, as a multiple of the square root of the sample count, and its upper bound.
_BINARY_LEAF_FACTOR, _MULTICLASS_LEAF_FACTOR, _MAX_MIN_SAMPLES_LEAF = 0.5, 0.1, 60
# With two classes, a leaf at the base rate has at least this many samples of the minority class.
_MIN_EXPECTED_MINORITY_SAMPLES = 2
# With more classes, or in a large dataset, min_samples_leaf allows the rarest class to fill this many leaves.
_LEAVES_PER_RAREST_CLASS = 4
# min_samples_leaf is dropped if that reduces the description length of a tree of this size to this fraction.
_MAX_PROBE_LEAVES, _SMALL_LEAF_MARGIN = 32, 0.9

# Nominal features with more categories than this are tested for overfitting, up to this many of them.
_MAX_LOW_CARDINALITY, _MAX_TESTED_FEATURES = 20, 4


def grow_tree(dataset: Dataset, params: TreeParams) -> Tree:
    """Grow an unpruned tree on `dataset`, with the learner that `params` selects."""
    if params.uses_sklearn:
        from treeviz.training.sklearn_learner import grow_sklearn_tree

        return grow_sklearn_tree(dataset, params)
    return grow_cart_tree(dataset, params)


def fit_sized_tree(dataset: Dataset, params: TreeParams) -> Tree:
    """Grow and prune a tree on `dataset` as `params` specifies. Its notes state how its size was selected."""
    return fit_pruned_tree(dataset, resolve_min_samples_leaf(dataset, params))


def _is_size_automatic(params: TreeParams) -> bool:
    return params.max_depth == "auto" and not params.prune and not params.ccp_alpha


def resolve_min_samples_leaf(dataset: Dataset, params: TreeParams) -> TreeParams:
    """Return `params` with the default `min_samples_leaf` for `dataset`, or unchanged if the caller set the size."""
    if not _is_size_automatic(params):
        return params
    n_samples = len(dataset)
    if not dataset.is_classification:
        # The mean of a smaller leaf would disclose the targets of individual samples.
        min_samples_leaf = max(resolve_sample_count(params.min_samples_leaf, n_samples), MIN_GROUP_SIZE)
        return replace(params, min_samples_leaf=min_samples_leaf)
    # A limit would exclude every multiway split on a feature that has one rare category.
    if params.min_samples_leaf != 1 or params.multiway or n_samples < _MIN_SELECTION_SAMPLES:
        return params
    y = select_training_samples(dataset, params).y
    class_counts = np.concatenate([np.unique(codes, return_counts=True)[1] for codes in y.T])
    rarest_count = int(class_counts.min())
    rarest_class_limit = rarest_count // _LEAVES_PER_RAREST_CLASS
    if len(class_counts) == 2:
        base_rate_limit = min(_MIN_EXPECTED_MINORITY_SAMPLES * len(y) / rarest_count, len(y) / 10)
        unrounded_limit = max(_BINARY_LEAF_FACTOR * len(y) ** 0.5, base_rate_limit)
    else:
        unrounded_limit = min(_MULTICLASS_LEAF_FACTOR * len(y) ** 0.5, rarest_class_limit)
    min_samples_leaf = min(round(unrounded_limit), _MAX_MIN_SAMPLES_LEAF)
    if n_samples > _MAX_CV_SAMPLES:
        min_samples_leaf = min(min_samples_leaf, rarest_class_limit)
    elif min_samples_leaf > 1 and _needs_small_leaves(dataset, params, min_samples_leaf):
        return params
    return replace(params, min_samples_leaf=max(min_samples_leaf, 1))


def _needs_small_leaves(dataset: Dataset, params: TreeParams, min_samples_leaf: int) -> bool:
    """Return whether `min_samples_leaf` would hide structure that is too clear to be noise."""
    params = replace(params, max_depth=None, max_leaf_nodes=_MAX_PROBE_LEAVES)
    tree = grow_tree(dataset, params)
    assert tree.training.n_node_samples is not None
    is_pure = np.count_nonzero(tree.outputs.values[tree.topology.n_children == 0], axis=1) == len(tree.targets)
    if is_pure.all() and tree.training.n_node_samples.min() > 1:
        return True
    limited_tree = grow_tree(dataset, replace(params, min_samples_leaf=min_samples_leaf))
    return _compute_description_length(tree) < _SMALL_LEAF_MARGIN * _compute_description_length(limited_tree)


def _compute_description_length(tree: Tree) -> float:
    """Return the minimum over subtrees of the training log loss plus the cost of encoding the splits, in nats."""
    tree = losses.use_scoring_impurity(tree)
    assert tree.training.n_node_samples is not None
    n_samples = tree.training.n_node_samples.item(0)
    split_cost = float(np.log(n_samples * len(tree.features)))
    subtree = pruning.prune_by_cost_complexity(tree, split_cost / n_samples)
    impurity, node_weight = subtree.training.impurity, subtree.training.node_weight
    assert impurity is not None
    assert node_weight is not None
    is_leaf = subtree.topology.n_children == 0
    mean_loss = np.average(impurity[is_leaf], weights=node_weight[is_leaf])
    return float(n_samples * mean_loss + split_cost * (subtree.n_leaves - 1))


def fit_pruned_tree(dataset: Dataset, params: TreeParams) -> Tree:
    """Grow and prune a tree on `dataset`. `params` is a result of `resolve_min_samples_leaf`."""
    is_size_automatic = _is_size_automatic(params)
    if params.max_depth == "auto":
        params = replace(params, max_depth=None)
    if is_size_automatic:
        tree = _fit_default_tree(dataset, params)
    elif params.prune == "reduced_error":
        train_indices, validation_indices = _split_train_validation(dataset, params)
        validation_set = apply_class_weights(dataset, params).take(validation_indices)
        tree = prune_on_validation_set(grow_tree(dataset.take(train_indices), params), validation_set)
    elif params.prune == "cv":
        with progress.track_subtask(0, _N_FOLDS + 1):
            unpruned_tree = grow_tree(dataset, params)
        tree = prune_by_cross_validation(unpruned_tree, dataset, params)
    else:
        tree = pruning.prune_by_cost_complexity(grow_tree(dataset, params), params.ccp_alpha)
    return pruning.prune_redundant_splits(tree) if params.merge_leaves else tree


def select_training_samples(dataset: Dataset, params: TreeParams) -> Dataset:
    """Return the samples of `dataset` on which `fit_pruned_tree` grows the tree, given `params`."""
    if params.prune == "reduced_error":
        train_indices, _ = _split_train_validation(dataset, params)
        dataset = dataset.take(train_indices)
    sample_weight = compute_sample_weights(dataset, params.class_weight)
    if sample_weight is None or sample_weight.all():
        return dataset
    note = f"Excluded {np.sum(sample_weight == 0):,} of {len(dataset):,} samples, whose weight is 0."
    return dataset.filter_samples(sample_weight > 0, note)


def _split_train_validation(dataset: Dataset, params: TreeParams) -> IndexSplit:
    return split_train_test(dataset, params.validation_size, params.random_state, "validation_size")


def apply_class_weights(dataset: Dataset, params: TreeParams) -> Dataset:
    """Return `dataset` with sample weights that include the class weights of `params` and have a mean of 1."""
    sample_weight = compute_sample_weights(dataset, params.class_weight)
    return replace(dataset, sample_weight=None if sample_weight is None else sample_weight / sample_weight.mean())


def prune_on_validation_set(tree: Tree, validation_set: Dataset) -> Tree:
    """Return the smallest subtree of `tree` with the least error on `validation_set` (reduced-error pruning)."""
    leaves = tree.router.route_samples(validation_set.X)
    node_losses, _ = losses.compute_node_losses(
        tree, losses.make_error_loss(tree), leaves, validation_set.y, validation_set.sample_weight
    )
    pruned_tree = pruning.prune_to_min_loss(tree, node_losses)
    note = (
        f"Pruned from {tree.n_leaves:,} to {pruned_tree.n_leaves:,} leaves "
        f"on {len(validation_set):,} validation samples."
    )
    return _add_note(pruned_tree, note, NoteCode.PRUNED)


def prune_by_cross_validation(tree: Tree, dataset: Dataset, params: TreeParams) -> Tree:
    """Return the smallest subtree whose cross-validated error is within one standard error of the best.

    This is Breiman's rule. `tree` must have been grown on `dataset` with `params`.
    """
    if tree.n_nodes == 1:
        return tree
    folds = make_stratified_folds(dataset, min(_N_FOLDS, len(dataset)), params.random_state)
    # Each subtree is optimal over an interval of alphas, which its geometric mean represents.
    path_alphas = np.unique(pruning.compute_pruning_path(tree).ccp_alphas)
    alphas = np.append(np.sqrt(path_alphas[:-1]) * np.sqrt(path_alphas[1:]), np.finfo(float).max)
    sums = np.zeros((2, len(alphas)))
    for fold in _grow_fold_trees(dataset, params, folds):
        sums += pruning.sum_leaves_by_alpha(fold.tree, fold.sum_losses(losses.make_error_loss(fold.tree)), alphas)
    loss_sums, squared_loss_sums = sums
    best_index = loss_sums.argmin()
    standard_error = np.sqrt(max(squared_loss_sums[best_index] - loss_sums[best_index] ** 2 / len(dataset), 0))
    max_loss = loss_sums[best_index] + standard_error + 1e-9 * loss_sums[-1]
    alpha = min(alphas[loss_sums <= max_loss].max(), 2 * path_alphas[-1])
    pruned_tree = pruning.prune_by_cost_complexity(tree, alpha)
    alpha_setting = format_parameter("ccp_alpha", float(f"{alpha:.3g}"))
    note = (
        f"Pruned from {tree.n_leaves:,} to {pruned_tree.n_leaves:,} leaves ({alpha_setting}), "
        f"by {len(folds)}-fold cross-validation and the one-standard-error rule."
    )
    return _add_note(pruned_tree, note, NoteCode.PRUNED)


def _fit_default_tree(dataset: Dataset, params: TreeParams) -> Tree:
    """Grow a tree, and prune it with the `ccp_alpha` that is best on held-out samples."""
    params = replace(params, max_leaf_nodes=params.max_leaf_nodes or _DEFAULT_MAX_LEAF_NODES)
    min_samples_leaf = resolve_sample_count(params.min_samples_leaf, len(dataset))
    leaf_limit = f", with at least {min_samples_leaf:,} samples per leaf" if min_samples_leaf > 1 else ""
    if len(dataset) < _MIN_SELECTION_SAMPLES:
        note = (
            f"Size: fully grown{leaf_limit}, because size selection requires at least {_MIN_SELECTION_SAMPLES} "
            f"samples. Set {format_parameter('max_depth')} to limit the depth."
        )
        return _add_note(grow_tree(dataset, params), note)

    folds, method = _make_selection_folds(dataset)
    with progress.track_subtask(0, len(folds) + 1):
        tree = grow_tree(dataset, params)
    if tree.n_nodes == 1 or losses.use_scoring_impurity(tree).training.impurity is None:
        return tree
    fold_trees = list(_grow_fold_trees(dataset, params, folds))

    # Among many categories, some subset always appears to gain. Exclude such a feature if that lowers the loss.
    excluded_names = []
    suspect_features = [] if params.uses_sklearn else _find_high_cardinality_features(tree)
    for feature_index in suspect_features:
        reduced_dataset = _make_feature_constant(dataset, feature_index)
        reduced_fold_trees = list(_grow_fold_trees(reduced_dataset, params, folds))
        if compute_min_loss(tree, reduced_fold_trees) < compute_min_loss(tree, fold_trees) * (1 - 1e-9):
            dataset, fold_trees = reduced_dataset, reduced_fold_trees
            excluded_names.append(dataset.features[feature_index].name)
    if excluded_names:
        note = (
            f"Did not split on {format_items(excluded_names)}: splits on that many categories overfit, "
            "and increased the held-out loss."
        )
        tree = _add_note(grow_tree(dataset, params), note)

    pruned_tree = pruning.prune_nodes(tree, select_collapsed_nodes(tree, fold_trees, len(dataset)))

    remedy = (
        f"Set {format_parameter('max_depth')} to choose the depth, "
        f"or {format_parameter('max_depth', None)} for a fully grown tree."
    )
    if pruned_tree.n_nodes == 1:
        note = f"Size: one leaf, because no split improved enough on the baseline in {method}. {remedy}"
        return _add_note(pruned_tree, note, NoteCode.PRUNED)
    note = f"Size: {pruned_tree.n_leaves:,} of {tree.n_leaves:,} leaves{leaf_limit}, selected by {method}. {remedy}"
    return _add_note(pruned_tree, note)


def _make_selection_folds(dataset: Dataset) -> tuple[list[IndexSplit], str]:
    """Return the splits on which to select the size, and a description of the method."""
    if len(dataset) <= _MAX_CV_SAMPLES:
        return make_stratified_folds(dataset, _N_FOLDS, _SELECTION_SEED), f"{_N_FOLDS}-fold cross-validation"
    n_validation = min(len(dataset), _MAX_HOLDOUT_SAMPLES) // 4
    train_indices, validation_indices = split_train_test(dataset, n_validation, _SELECTION_SEED)
    n_train = min(len(train_indices), 3 * n_validation)
    train_indices = train_indices[np.linspace(0, len(train_indices) - 1, n_train).astype(np.intp)]
    method = f"hold-out validation ({n_train:,} training and {n_validation:,} validation samples)"
    return [(train_indices, validation_indices)], method


def _find_high_cardinality_features(tree: Tree) -> list[int]:
    """Return the indices of the used nominal features that have the most categories, in descending order."""
    cardinalities = {}
    for index in tree.used_features:
        feature = tree.features[index]
        n_categories = len(feature.categories or ())
        if n_categories > _MAX_LOW_CARDINALITY and not feature.is_ordered:
            cardinalities[index] = n_categories
    return sorted(cardinalities, key=lambda index: -cardinalities[index])[:_MAX_TESTED_FEATURES]


def _make_feature_constant(dataset: Dataset, feature_index: int) -> Dataset:
    X = dataset.X.copy(order="K")
    X[:, feature_index] = 0
    return replace(dataset, X=X)


def _grow_fold_trees(dataset: Dataset, params: TreeParams, folds: Sequence[IndexSplit]) -> Iterator[FoldTree]:
    """Grow a tree on the training samples of each of `folds`, and route its held-out samples."""
    weighted_dataset = apply_class_weights(dataset, params)
    for subtask_index, (train_indices, test_indices) in enumerate(folds, start=1):
        with progress.track_subtask(subtask_index, len(folds) + 1):
            tree = grow_tree(dataset.take(train_indices), params)
        test_set = weighted_dataset.take(test_indices)
        yield FoldTree(tree, tree.router.route_samples(test_set.X), test_set.y, test_set.sample_weight)


def _add_note(tree: Tree, text: str, code: NoteCode = NoteCode.GENERAL) -> Tree:
    return tree.with_metadata(notes=(*tree.metadata.notes, Note(text, code)))
