"""The decision regions of a tree over one or two features, with a scatter plot of the samples."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap
from matplotlib.ticker import MaxNLocator

from treeviz._utils.arrays import Array, FloatArray, IntArray, has_fractions
from treeviz._utils.text import format_count
from treeviz.analysis.decision_path import decode_feature_value
from treeviz.exceptions import TreevizError, format_parameter
from treeviz.render.matplotlib.canvas import (
    PlotCanvas,
    make_marker_style,
    set_datetime_ticks,
    subsample_points,
    truncate_plot_label,
)
from treeviz.schema.features import Feature, format_label
from treeviz.tree.diagnostics import EncodedSamples
from treeviz.tree.tree import Tree
from treeviz.view.formatters.selection import make_output_formatter
from treeviz.view.number_format import format_rounded_numbers
from treeviz.view.target_format import format_target_names
from treeviz.view.theme import blend_colors

_MAX_CELL_EDGES = 300
_MAX_CATEGORIES = 60
# With more categories, the labels of the horizontal axis are rotated.
_MAX_UNROTATED_CATEGORIES = 5
_MAX_LISTED_FIXED_FEATURES = 4
_MAX_JITTER = 0.3
# Integer values get no jitter if they span a larger range.
_MAX_JITTERED_RANGE = 20
_CLASS_MARKERS = "os^DvP<X>p"
_CLASS_REGION_OPACITY = 0.25
_VALUE_REGION_OPACITY = 0.5


class _GridAxis(NamedTuple):
    """One axis of the grid of cells, within each of which the prediction is constant.

    Attributes
    ----------
    cell_edges : ndarray of shape (n_cells + 1,)
        The boundaries of the cells.
    cell_values : ndarray of shape (n_cells,)
        An encoded feature value from each cell.
    sample_positions : ndarray of shape (n_plotted_samples,)
        The coordinate of each sample, including jitter.
    """

    cell_edges: FloatArray
    cell_values: FloatArray
    sample_positions: FloatArray


class _RegionColoring(NamedTuple):
    """The palette indices of the cells and samples. A sample without a target has NaN."""

    cell_color_indices: Array
    sample_color_indices: Array
    legend_labels: dict[int, str]
    markers: str
    cell_opacity: float


def draw_decision_regions(
    canvas: PlotCanvas,
    tree: Tree,
    samples: EncodedSamples,
    feature_indices: Sequence[int],
    fixed_sample: FloatArray | None,
    colors: Sequence[str],
) -> Axes:
    """Draw a tree's predictions for its first target as a function of one or two features.

    Parameters
    ----------
    canvas : PlotCanvas
        The canvas to draw on.
    tree : Tree
        The tree whose predictions are drawn.
    samples : EncodedSamples
        The samples to plot. They also determine the axis limits.
    feature_indices : sequence of int
        The feature of the horizontal axis, and optionally that of the vertical axis.
    fixed_sample : ndarray of shape (n_features,) or None
        Encoded values for the other features. If None, predictions are averaged over them (partial dependence).
    colors : sequence of str
        The tree's node palette.
    """
    has_two_features = len(feature_indices) == 2
    sample_indices, count_label = subsample_points(len(samples.X))
    random_state = np.random.RandomState(0)
    ax = canvas.create_axes(7.6, 5 if has_two_features else 4.2)
    grid_axes = [
        _build_grid_axis(tree, feature_index, samples.X[:, feature_index], sample_indices, random_state)
        for feature_index in feature_indices
    ]
    predictions = _predict_grid(tree, feature_indices, grid_axes, fixed_sample)
    x_axis = grid_axes[0]
    y = np.full(len(x_axis.sample_positions), np.nan) if samples.y is None else samples.y[sample_indices, 0]

    class_names = make_output_formatter(tree).class_names
    if class_names is not None:
        coloring = _color_by_class(predictions, y, class_names)
        y_axis = grid_axes[1] if has_two_features else _build_class_axis(y, len(class_names), random_state)
        _draw_regions(canvas, x_axis, y_axis, predictions, coloring, colors)
        if not has_two_features:
            canvas.set_tick_labels(ax.yaxis, range(len(class_names)), class_names)
    elif has_two_features:
        _draw_regions(canvas, x_axis, grid_axes[1], predictions, _color_by_value(predictions, y, len(colors)), colors)
    else:
        ax.scatter(x_axis.sample_positions, y, s=14, c=colors[-1], alpha=0.45, linewidths=0, marker="o")
        ax.stairs(predictions[0, :, 0], x_axis.cell_edges, baseline=None, color=canvas.theme.foreground, linewidth=2)
    for axis, feature_index in zip((ax.xaxis, ax.yaxis), feature_indices):
        _set_feature_ticks(canvas, axis, tree.features[feature_index], samples.X[:, feature_index])

    subtitle = count_label
    if n_missing := int(np.isnan(samples.X[:, list(feature_indices)]).any(axis=1).sum()):
        subtitle += f"; {n_missing:,} with a missing value are not drawn"
    if other_features := [index for index in tree.used_features if index not in feature_indices]:
        subtitle += "\n" + _describe_other_features(tree, other_features, fixed_sample)
    target_name = format_target_names(tree)[0]
    return canvas.finalize_axes(
        f"What the tree predicts for {truncate_plot_label(target_name)}",
        subtitle,
        x_label=truncate_plot_label(tree.features[feature_indices[0]].name),
        y_label=truncate_plot_label(tree.features[feature_indices[1]].name if has_two_features else target_name),
    )


def compute_typical_sample(tree: Tree, samples: EncodedSamples) -> FloatArray:
    """Return an encoded sample with the median or modal value in `samples` of each feature that `tree` uses."""
    typical_sample = np.full(len(tree.features), np.nan)
    for feature_index in tree.used_features:
        values = samples.X[:, feature_index]
        values = values[~np.isnan(values)]
        if not len(values):
            continue
        if tree.features[feature_index].categories is None:
            typical_sample[feature_index] = np.sort(values)[len(values) // 2]
        else:
            # An unseen category has the code -1.
            typical_sample[feature_index] = np.bincount(values.astype(np.intp) + 1).argmax() - 1
    return typical_sample


def _add_jitter(positions: Array, random_state: np.random.RandomState) -> FloatArray:
    return positions + random_state.uniform(-_MAX_JITTER, _MAX_JITTER, len(positions))


def _build_grid_axis(
    tree: Tree, feature_index: int, values: Array, sample_indices: slice | IntArray, random_state: np.random.RandomState
) -> _GridAxis:
    """Divide the range of a feature's `values` into cells: one per category, or one between adjacent thresholds."""
    feature = tree.features[feature_index]
    positions = values[sample_indices]
    if feature.categories is not None:
        n_categories = len(feature.categories)
        if not 0 < n_categories <= _MAX_CATEGORIES:
            raise TreevizError(
                f"Feature {feature.name!r} has {n_categories:,} categories; a regions plot supports 1 to "
                f"{_MAX_CATEGORIES}. Select another feature with {format_parameter('columns')}."
            )
        codes = np.arange(n_categories, dtype=np.float64)
        positions = _add_jitter(np.where(positions < 0, np.nan, positions), random_state)
        return _GridAxis(np.append(codes, n_categories) - 0.5, codes, positions)

    finite_values = values[np.isfinite(values)].astype(np.float64)
    if not len(finite_values):
        raise TreevizError(
            f"Feature {feature.name!r} has no finite value in any sample. "
            f"Select another feature with {format_parameter('columns')}."
        )
    margin = 0.04 * np.ptp(finite_values) or 0.5
    low, high = finite_values.min() - margin, finite_values.max() + margin
    thresholds = tree.splits.find_thresholds(feature_index)
    thresholds = thresholds[(thresholds > low) & (thresholds < high)]
    if _allows_jitter(finite_values, thresholds):
        low, high = finite_values.min() - 0.5, finite_values.max() + 0.5
        positions = _add_jitter(positions, random_state)
    if len(thresholds) > _MAX_CELL_EDGES:
        # Many cells would be narrower than a pixel, so a uniform grid is enough.
        cell_edges = np.linspace(low, high, _MAX_CELL_EDGES)
    else:
        cell_edges = np.concatenate([[low], thresholds, [high]])
    # A value equal to a threshold belongs to the cell below it.
    return _GridAxis(cell_edges, cell_edges[1:], positions)


def _allows_jitter(values: Array, thresholds: FloatArray) -> bool:
    """Return whether `values` are integers in a small range that jitter cannot move across `thresholds`."""
    if np.ptp(values) > _MAX_JITTERED_RANGE or has_fractions(values):
        return False
    return bool((np.abs(thresholds % 1 - 0.5) < 0.1).all())


def _build_class_axis(y: FloatArray, n_classes: int, random_state: np.random.RandomState) -> _GridAxis:
    """Return an axis of one cell, with each sample at its class code, or in the middle if its class is missing."""
    positions = _add_jitter(np.nan_to_num(y, nan=(n_classes - 1) / 2), random_state)
    return _GridAxis(np.array([-0.5, n_classes - 0.5]), np.zeros(1), positions)


def _predict_grid(
    tree: Tree, feature_indices: Sequence[int], grid_axes: Sequence[_GridAxis], fixed_sample: FloatArray | None
) -> FloatArray:
    """Return the first target's output in each cell, as an array of shape (n_y_cells, n_x_cells, n_values).

    A split on another feature routes `fixed_sample`. If that is None, it averages its children by node weight.
    """
    cell_values = [grid_axis.cell_values for grid_axis in grid_axes]
    if len(cell_values) == 1:
        cell_values.append(np.zeros(1))
    n_x_cells, n_y_cells = map(len, cell_values)
    predictions = np.zeros((n_y_cells, n_x_cells, tree.targets[0].n_values))
    node_weight = tree.training.node_weight

    # Each entry is a node, the indices on each axis of the cells that reach it, and their weight.
    stack = [(0, [np.arange(n_x_cells), np.arange(n_y_cells)], 1.0)]
    while stack:
        node, cell_indices, weight = stack.pop()
        feature_index = tree.splits.feature.item(node)
        if feature_index < 0:
            x_indices, y_indices = cell_indices
            predictions[np.ix_(y_indices, x_indices)] += weight * tree.outputs.values[node, tree.output_slices[0]]
        elif feature_index in feature_indices:
            axis_index = feature_indices.index(feature_index)
            axis_cells = cell_indices[axis_index]
            children = tree.router.route_one_level(np.full(len(axis_cells), node), cell_values[axis_index][axis_cells])
            for child in set(children.tolist()):
                child_cell_indices = cell_indices.copy()
                child_cell_indices[axis_index] = axis_cells[children == child]
                stack.append((child, child_cell_indices, weight))
        elif fixed_sample is not None:
            child = tree.router.route_one_level(np.array([node]), fixed_sample[[feature_index]]).item()
            stack.append((child, cell_indices, weight))
        elif node_weight is not None:
            for child in range(*tree.topology.first_child[node : node + 2]):
                stack.append((child, cell_indices, weight * node_weight[child] / (node_weight[node] or 1)))
    return predictions


def _color_by_class(predictions: FloatArray, y: FloatArray, class_names: Sequence[str]) -> _RegionColoring:
    legend_labels = dict(enumerate(class_names))
    return _RegionColoring(predictions.argmax(axis=2), y, legend_labels, _CLASS_MARKERS, _CLASS_REGION_OPACITY)


def _color_by_value(predictions: FloatArray, y: FloatArray, n_colors: int) -> _RegionColoring:
    cell_predictions = predictions[..., 0]
    all_values = np.append(y, cell_predictions)
    low, high = np.nanmin(all_values), np.nanmax(all_values)

    def compute_color_indices(values: FloatArray) -> Array:
        return np.asarray(np.rint((values - low) / (high - low or 1) * (n_colors - 1)))

    # The legend has every second color, from high to low.
    legend_indices = range(n_colors - 1, -1, -2)
    legend_labels = dict(zip(legend_indices, format_rounded_numbers(np.linspace(high, low, len(legend_indices)))))
    return _RegionColoring(
        compute_color_indices(cell_predictions), compute_color_indices(y), legend_labels, "o", _VALUE_REGION_OPACITY
    )


def _draw_regions(
    canvas: PlotCanvas,
    x_axis: _GridAxis,
    y_axis: _GridAxis,
    predictions: FloatArray,
    coloring: _RegionColoring,
    colors: Sequence[str],
) -> None:
    """Draw the cells, the boundaries between different predictions, the samples and the legend."""
    ax, theme = canvas.ax, canvas.theme
    x_edges, y_edges = x_axis.cell_edges, y_axis.cell_edges
    ax.pcolormesh(
        x_edges,
        y_edges,
        coloring.cell_color_indices,
        cmap=ListedColormap([blend_colors(theme.background, color, coloring.cell_opacity) for color in colors]),
        vmin=-0.5,
        vmax=len(colors) - 0.5,
        shading="flat",
        linewidth=0,
    )
    boundaries = _find_boundary_segments(predictions, x_edges, y_edges)
    ax.add_collection(LineCollection(boundaries, colors=theme.muted, linewidths=0.6, linestyles="-"), autolim=False)

    def get_marker(color_index: int) -> str:
        return coloring.markers[color_index % len(coloring.markers)]

    sample_color_indices = np.nan_to_num(coloring.sample_color_indices, nan=-1).astype(np.intp)
    for color_index in np.unique(sample_color_indices).tolist():
        has_color = sample_color_indices == color_index
        ax.scatter(
            x_axis.sample_positions[has_color],
            y_axis.sample_positions[has_color],
            s=20,
            c=colors[color_index] if color_index >= 0 else theme.muted,
            marker=get_marker(color_index),
            linewidths=0.4,
            edgecolors=theme.background,
        )
    ax.set(xlim=x_edges[[0, -1]], ylim=y_edges[[0, -1]])
    canvas.draw_legend(
        [
            (label, make_marker_style(colors[color_index], get_marker(color_index)))
            for color_index, label in coloring.legend_labels.items()
        ]
    )


def _find_boundary_segments(
    predictions: FloatArray, x_edges: FloatArray, y_edges: FloatArray
) -> list[list[tuple[float, float]]]:
    """Return the end points of each cell side that separates two different predictions."""
    tolerance = 1e-12 * np.abs(predictions).max()
    changes_along_x = (np.abs(np.diff(predictions, axis=1)) > tolerance).any(axis=2)
    changes_along_y = (np.abs(np.diff(predictions, axis=0)) > tolerance).any(axis=2)
    vertical_segments = [
        [(x_edges[column + 1], y_edges[row]), (x_edges[column + 1], y_edges[row + 1])]
        for row, column in np.argwhere(changes_along_x)
    ]
    horizontal_segments = [
        [(x_edges[column], y_edges[row + 1]), (x_edges[column + 1], y_edges[row + 1])]
        for row, column in np.argwhere(changes_along_y)
    ]
    return vertical_segments + horizontal_segments


def _set_feature_ticks(canvas: PlotCanvas, axis: Axis, feature: Feature, values: Array) -> None:
    if feature.categories is not None:
        labels = list(map(format_label, feature.categories))
        label_style: dict[str, Any] = {}
        if axis is canvas.ax.xaxis and len(labels) > _MAX_UNROTATED_CATEGORIES:
            label_style = {"rotation": 45, "ha": "right"}
        canvas.set_tick_labels(axis, range(len(labels)), labels, **label_style)
    elif not has_fractions(values):
        axis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    set_datetime_ticks(axis, feature)


def _describe_other_features(tree: Tree, feature_indices: Sequence[int], fixed_sample: FloatArray | None) -> str:
    """Return the line of the subtitle that states how the features without an axis are treated."""
    if fixed_sample is None:
        return f"Averaged over the {format_count(len(feature_indices), 'other column')} that it reads"
    assignments = []
    for feature_index in feature_indices[:_MAX_LISTED_FIXED_FEATURES]:
        feature = tree.features[feature_index]
        value = decode_feature_value(feature, fixed_sample.item(feature_index), "a new category")
        if value is None:
            value_label = "missing"
        elif isinstance(value, float):
            value_label = f"{value:.6g}"
        else:
            value_label = str(value)
        assignments.append(f"{truncate_plot_label(feature.name)} {truncate_plot_label(value_label)}")
    description = f"The regions are drawn at {', '.join(assignments)}"
    if n_unlisted := len(feature_indices) - len(assignments):
        description += f" and {n_unlisted:,} more"
    return description
