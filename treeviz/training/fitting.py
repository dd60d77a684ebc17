"""Fits, scores and annotates a tree."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from treeviz._utils.arrays import Array, IntArray
from treeviz.analysis.aggregates import attach_reference_samples, attach_test_samples
from treeviz.analysis.metrics import Predictions, build_predictions, score_predictions
from treeviz.analysis.pruning import apply_pruning_from
from treeviz.options.training import TreeParams
from treeviz.options.validation import ValidationOptions
from treeviz.schema.features import Feature
from treeviz.tabular.category_counts import count_categories
from treeviz.tabular.dataset import Dataset
from treeviz.tabular.integer_features import mark_integer_features
from treeviz.training import progress
from treeviz.training.cart.builder import resolve_sample_count
from treeviz.training.cross_validation import make_random_generator, make_stratified_folds, split_train_test
from treeviz.training.diagnostics import build_node_diagnostics
from treeviz.training.model_selection import (
    fit_pruned_tree,
    fit_sized_tree,
    resolve_min_samples_leaf,
    select_training_samples,
)
from treeviz.training.weights import compute_sample_weights
from treeviz.tree.diagnostics import EncodedSamples
from treeviz.tree.scores import CROSS_VALIDATED, TEST, TRAINING, Scores
from treeviz.tree.tree import Tree

# A feature that no split uses loses its category list if the list is longer than this.
_MAX_UNUSED_CATEGORIES = 30


def fit_tree(
    dataset: Dataset,
    params: TreeParams,
    validation: ValidationOptions,
    test_set: Dataset | None,
    settings: Mapping[str, Any] | None = None,
) -> Tree:
    """Fit a tree, and attach its scores and sample statistics.

    Parameters
    ----------
    dataset : Dataset
        The samples. Test samples are removed first, so they affect neither the tree nor the cross-validation.
    params : TreeParams
        The hyperparameters.
    validation : ValidationOptions
        The hold-out size and the number of cross-validation folds.
    test_set : Dataset or None
        Separate test samples.
    settings : mapping, optional
        The parameters to record in the tree's metadata. The estimators omit it; as in scikit-learn, their trees
        retain no samples.

    Returns
    -------
    Tree
    """
    X_parts = [dataset.X] if test_set is None else [dataset.X, test_set.X]
    dataset, test_set = split_dataset(dataset, params, validation, test_set)
    if params.prune and not isinstance(params.random_state, Integral):
        # The validation samples are drawn twice, and both draws must agree.
        params = replace(params, random_state=int(make_random_generator(params.random_state).randint(2**31)))
    with progress.track_subtask(0, 1 + (validation.cv or 0)):
        resolved_params = resolve_min_samples_leaf(dataset, params)
        tree = fit_pruned_tree(dataset, resolved_params)

    train_set = select_training_samples(dataset, params)
    leaves = tree.router.route_samples(train_set.X)
    train_predictions = compute_dataset_predictions(tree, train_set, train_set, leaves)
    scores = score_predictions(TRAINING, tree.targets, [train_predictions])
    if test_set:
        scores += score_predictions(TEST, test_set.targets, [compute_dataset_predictions(tree, test_set, train_set)])
    if validation.cv:
        scores += _cross_validate(dataset, params, validation.cv)

    X_all = X_parts[0] if len(X_parts) == 1 else np.vstack(X_parts)
    tree = _attach_sample_statistics(tree, train_set, leaves, test_set, X_all)
    samples = EncodedSamples(
        X=train_set.X,
        y=train_set.y,
        features=train_set.features,
        known_features=tuple(range(len(train_set.features))),
        sample_weight=compute_sample_weights(train_set, params.class_weight),
        multiway=params.multiway,
        min_samples_leaf=resolve_sample_count(resolved_params.min_samples_leaf, len(train_set)),
    )
    diagnostics = None if settings is None else build_node_diagnostics(tree, samples, leaves)
    tree = replace(tree, features=_drop_unused_categories(tree)).with_annotations(diagnostics=diagnostics)
    notes = train_set.notes + tree.metadata.notes
    return tree.with_metadata(notes=notes, scores=scores, data_summary=dataset.summary, settings=settings or {})


def _cross_validate(dataset: Dataset, params: TreeParams, n_folds: int) -> tuple[Scores, ...]:
    """Score `params` on each target. Size selection is repeated within each fold."""
    folds = make_stratified_folds(dataset, n_folds, params.random_state)
    fold_predictions = []
    for subtask_index, (train_indices, test_indices) in enumerate(folds, start=1):
        with progress.track_subtask(subtask_index, 1 + n_folds):
            train_set = dataset.take(train_indices)
            tree = fit_sized_tree(train_set, params)
            fold_predictions.append(compute_dataset_predictions(tree, dataset.take(test_indices), train_set))
    return score_predictions(CROSS_VALIDATED, dataset.targets, fold_predictions)


def _attach_sample_statistics(
    tree: Tree, train_set: Dataset, train_leaves: IntArray, test_set: Dataset | None, X_all: Array
) -> Tree:
    """Annotate `tree` and its pruned branches. Category counts and display thresholds hold for all of `X_all`."""
    full_tree = tree.unpruned or tree
    features = count_categories(full_tree.features, X_all, range(len(full_tree.features)))
    # The used features are marked with the statistics. The others appear in candidate splits.
    features = mark_integer_features(features, X_all, set(range(len(features))) - set(full_tree.used_features))
    full_tree = attach_reference_samples(
        full_tree.replace_unchecked(features=features),
        train_set.X,
        train_set.y,
        leaves=None if tree.unpruned else train_leaves,
        is_training=True,
        X_boundary=X_all,
    )
    if test_set:
        full_tree = attach_test_samples(full_tree, test_set.X, test_set.y)
    if tree.unpruned:
        return apply_pruning_from(full_tree, tree).with_metadata(notes=tree.metadata.notes)
    return full_tree


def split_dataset(
    dataset: Dataset, params: TreeParams, validation: ValidationOptions, test_set: Dataset | None
) -> tuple[Dataset, Dataset | None]:
    """Return `dataset` and `test_set`, or a hold-out split seeded by `params` if `validation` has a `test_size`."""
    if not validation.test_size:
        return dataset, test_set
    train_indices, test_indices = split_train_test(dataset, validation.test_size, params.random_state)
    return dataset.take(train_indices), dataset.take(test_indices)


def compute_dataset_predictions(
    tree: Tree, dataset: Dataset, train_set: Dataset, leaves: IntArray | None = None
) -> Predictions:
    """Predict `dataset` with `tree`, which was fitted on `train_set`. Pass `leaves` if it is already routed."""
    class_counts = None
    if tree.is_classifier and tree.training.weighted_n_node_samples is not None:
        y_by_target = train_set.y.T.astype(np.intp)
        class_counts = np.concatenate(
            [np.bincount(y, minlength=target.n_values) for y, target in zip(y_by_target, tree.targets)]
        )
    if leaves is None:
        leaves = tree.router.route_samples(dataset.X)
    return build_predictions(tree, leaves, dataset.y, class_counts)


def _drop_unused_categories(tree: Tree) -> tuple[Feature, ...]:
    """Return the features without long, unused category lists, which would only copy data into the tree file."""
    features = list(tree.features)
    for index, feature in enumerate(tree.features):
        if len(feature.categories or ()) > _MAX_UNUSED_CATEGORIES and index not in tree.used_features:
            features[index] = replace(feature, categories=(), frequent_codes=())
    return tuple(features)
