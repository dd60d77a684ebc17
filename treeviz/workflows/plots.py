"""Computes the data of each diagnostic plot, and draws it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from treeviz._utils.arrays import Array, FloatArray
from treeviz.analysis.aggregates import LeafAggregates, attach_reference_samples, is_training_data
from treeviz.analysis.decision_path import trace_decision_path
from treeviz.analysis.gains import Ranking
from treeviz.analysis.holdout import compute_unpruned_tree_curve
from treeviz.analysis.importance import compute_feature_importances, has_impurity_importances
from treeviz.analysis.metrics import compute_predictions, score_predictions
from treeviz.analysis.redaction import redact_model
from treeviz.exceptions import TreevizError, format_parameter
from treeviz.options.render import RenderOptions
from treeviz.render.matplotlib import ranking_plots, region_plots, score_plots, split_plots
from treeviz.render.matplotlib.canvas import PlotCanvas
from treeviz.sources.array import ArraySource
from treeviz.sources.base import SampleSource
from treeviz.training.candidate_splits import compute_gain_curve
from treeviz.training.diagnostics import CRITERION_BY_IMPURITY
from treeviz.tree.diagnostics import EncodedSamples
from treeviz.tree.ensemble import TreeOrForest
from treeviz.tree.scores import GIVEN, TRAINING
from treeviz.tree.tree import Tree
from treeviz.view.results.evaluation import Sweep
from treeviz.view.tree_view import build_node_palette
from treeviz.workflows.evaluate import evaluate_model, rank_feature_importances
from treeviz.workflows.explain import format_samples_caveat, resolve_impurity_name
from treeviz.workflows.gains import rank_samples
from treeviz.workflows.load import require_single_tree
from treeviz.workflows.samples import format_samples_parameter, resolve_samples


class Plotter:
    """Draws one diagnostic plot. In each method, a `source` of None selects the samples stored in the model.

    Parameters
    ----------
    ax : Axes or None
        The matplotlib axes to draw on. None creates a figure.
    options : RenderOptions
        The theme, colors and title.
    """

    def __init__(self, ax: Axes | None, options: RenderOptions) -> None:
        self._canvas = PlotCanvas(ax, options.theme, options.title)
        self._colors = options.colors

    def draw_importances(self, model: TreeOrForest) -> Axes:
        """Draw the feature importances of `model`."""
        importances, measure = rank_feature_importances(model)
        if importances is None:
            raise TreevizError("The tree has no impurities, so its features have no importance.")
        if has_impurity_importances(model):
            measure = f"{model.trees[0].training.impurity_name} that the splits remove"
        return score_plots.draw_feature_importances(self._canvas, importances, measure)

    def draw_confusion_matrix(self, model: TreeOrForest, source: ArraySource | None) -> Axes:
        """Draw the confusion matrix of `model` on `source`."""
        if not model.model_targets[0].classes:
            raise TreevizError("A regression model has no confusion matrix. Plot its predictions instead.")
        return score_plots.draw_confusion_matrix(self._canvas, evaluate_model(model, source).primary_scores)

    def draw_predictions(self, model: TreeOrForest, source: ArraySource | None) -> Axes:
        """Draw the predictions of `model` on `source` against the true values."""
        if model.model_targets[0].classes:
            raise TreevizError("A classifier predicts no numbers. Plot its confusion matrix instead.")
        samples = _require_samples(model, source, needs_targets=True)
        assert samples.y is not None
        is_labeled = ~np.isnan(samples.y).any(axis=1)
        X, y = samples.X[is_labeled], samples.y[is_labeled]
        predictions = compute_predictions(model, X, y)
        is_training = isinstance(model, Tree) and _matches_training_statistics(model, X, y)
        scores = score_predictions(TRAINING if is_training else GIVEN, model.targets, [predictions])[0]
        return score_plots.draw_predicted_vs_actual(
            self._canvas, predictions.actual[:, 0], predictions.predicted[:, 0], scores
        )

    def draw_roc_curve(self, model: TreeOrForest, source: SampleSource | None) -> Axes:
        """Draw the ROC curve of `model` on `source`."""
        return ranking_plots.draw_roc_curve(self._canvas, _rank_both_classes(model, source))

    def draw_cumulative_gains(self, model: TreeOrForest, source: SampleSource | None) -> Axes:
        """Draw the cumulative gains of `model` on `source`."""
        return ranking_plots.draw_cumulative_gains(self._canvas, _rank_both_classes(model, source))

    def draw_calibration(self, model: TreeOrForest, source: SampleSource | None) -> Axes:
        """Draw the calibration of `model` on `source`."""
        return ranking_plots.draw_calibration(self._canvas, rank_samples(model, source))

    def draw_leaves(self, model: TreeOrForest) -> Axes:
        """Draw the size and class distribution of the largest leaves of `model`."""
        tree = require_single_tree(model, "This plot")
        if tree.training.n_node_samples is None and tree.annotations.reference_statistics is None:
            raise TreevizError(f"The tree has no sample counts. Pass {format_samples_parameter()}.")
        return split_plots.draw_leaf_sizes(self._canvas, redact_model(tree), self._build_palette(tree))

    def draw_pruning_curve(self, model: TreeOrForest) -> Axes:
        """Draw the scores of `model` along its cost-complexity pruning path."""
        tree = require_single_tree(model, "This plot")
        if tree.outputs.is_additive:
            raise TreevizError(
                "This tree only adds to its ensemble's score, so it has no score to plot. Plot its leaves."
            )
        curve = compute_unpruned_tree_curve(tree)
        if not curve.scores:
            raise TreevizError(
                f"The tree's own statistics give no score. Pass a test set as {format_parameter('test')}."
            )
        return score_plots.draw_pruning_curve(self._canvas, curve, tree.n_leaves, tree.targets[0].metric_name)

    def draw_sweep(self, sweep: Sweep) -> Axes:
        """Draw the scores in `sweep` against its parameter."""
        return score_plots.draw_sweep_curve(self._canvas, sweep)

    def draw_gain_curve(
        self,
        model: TreeOrForest,
        source: ArraySource | None,
        node_id: int | None,
        feature_name: str | None,
        criterion: str | None,
    ) -> Axes:
        """Draw the gain under `criterion` of each threshold of `feature_name`, in the node `node_id` of `model`."""
        tree = require_single_tree(model, "This plot")
        node_id = tree.topology.ids.item(0) if node_id is None else node_id
        node, impurity_name = tree.find_node(node_id), resolve_impurity_name(tree, criterion)
        samples = _require_samples(tree, source, needs_targets=True)
        index = (
            tree.splits.feature.item(node) if feature_name is None else _find_features(tree, samples, [feature_name])[0]
        )
        if impurity_name not in CRITERION_BY_IMPURITY:
            raise TreevizError(f"treeviz cannot search for thresholds by this tree's impurity, {impurity_name}.")
        if index < 0 or tree.features[index].categories is not None:
            parameter = format_parameter("column", flag="--columns")
            raise TreevizError(
                f"Node {node_id} has no threshold on that feature. Name a numeric feature in {parameter}."
            )
        curve = compute_gain_curve(tree, samples, CRITERION_BY_IMPURITY[impurity_name], node, index)
        if not len(curve[0]):
            raise TreevizError(f"{tree.features[index].name!r} has fewer than two distinct values in node {node_id}.")
        label = impurity_name if samples.sample_weight is None else f"weighted {impurity_name}"
        return split_plots.draw_gain_curve(
            self._canvas, tree, node, index, curve, label, format_samples_caveat(tree, samples)
        )

    def draw_regions(
        self, model: TreeOrForest, source: ArraySource | None, feature_names: Sequence[str] | None, row: Any
    ) -> Axes:
        """Draw the predictions of `model` over `feature_names`, with the other features at their values in `row`."""
        tree = require_single_tree(model, "This plot")
        samples = _require_samples(tree, source, needs_targets=False)
        if feature_names is None:
            importances = compute_feature_importances(tree)
            indices = sorted(tree.used_features, key=lambda index: 0 if importances is None else -importances[index])[
                :2
            ]
        else:
            indices = _find_features(tree, samples, feature_names)
        if len(indices) not in (1, 2) or len(set(indices)) < len(indices):
            raise TreevizError(f"{format_parameter('columns')} must name one feature, or two different features.")
        # With None, the other features are averaged out by the tree's sample counts.
        fixed_values = None
        if row is not None or tree.training.n_node_samples is None:
            fixed_values = region_plots.compute_typical_sample(tree, samples)
            if row is not None:
                path = trace_decision_path(tree, row)
                fixed_values[list(path.raw_values)] = path.encoded[list(path.raw_values)]
        return region_plots.draw_decision_regions(
            self._canvas, tree, samples, indices, fixed_values, self._build_palette(tree)
        )

    def _build_palette(self, tree: Tree) -> list[str]:
        return build_node_palette(self._canvas.theme, tree, self._colors)


def _rank_both_classes(model: TreeOrForest, source: SampleSource | None) -> Ranking:
    ranking = rank_samples(model, source)
    n_positive, n_samples = ranking.groups.positive_counts.sum(), ranking.groups.sample_counts.sum()
    if n_positive in (0, n_samples):
        raise TreevizError(
            f"The curve is undefined, because {n_positive:,} of {n_samples:,} rows are {ranking.class_name}. "
            "It needs rows in and outside the positive class."
        )
    return ranking


def _require_samples(model: TreeOrForest, source: ArraySource | None, needs_targets: bool) -> EncodedSamples:
    samples = resolve_samples(model, source)
    if samples is None or (needs_targets and samples.y is None):
        raise TreevizError(f"This plot needs the individual samples. Pass {format_samples_parameter()}.")
    return samples


def _find_features(tree: Tree, samples: EncodedSamples, names: Sequence[str]) -> list[int]:
    indices = list(map(tree.find_feature, names))
    for index in indices:
        if index not in samples.known_features:
            raise TreevizError(f"The samples lack the column {tree.features[index].name!r}. Add it, or choose another.")
    return indices


def _matches_training_statistics(tree: Tree, X: Array, y: FloatArray) -> bool:
    """Return whether the encoded samples `X` and `y` reproduce the sample counts and node values of `tree`."""
    leaves = tree.router.route_samples(X)
    if not is_training_data(tree, LeafAggregates(leaves, y)):
        return False
    if tree.training.weighted_n_node_samples is None:
        return True
    # Weighted node values cannot be recomputed, so only stored unweighted means can confirm the targets.
    stored = tree.annotations.reference_statistics
    observed = attach_reference_samples(tree, X, y, leaves).annotations.reference_statistics
    if not (stored and stored.is_training and observed) or stored.values is None or observed.values is None:
        return False
    return bool(np.allclose(stored.values, observed.values, rtol=1e-9, atol=0, equal_nan=True))
