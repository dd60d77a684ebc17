"""The view model of one picture or text tree. Every format except the tree file and the rules starts from it."""

from collections.abc import Sequence
from copy import copy
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from treeviz._utils.arrays import BoolArray, IntArray
from treeviz._utils.language import (
    format_integer,
    translate,
    translate_plural,
)
from treeviz._utils.text import format_count
from treeviz.analysis.decision_path import trace_decision_path
from treeviz.exceptions import TreevizError, format_parameter, format_suggestion
from treeviz.options.base import to_name_list
from treeviz.options.render import NODE_FIELDS, RenderOptions
from treeviz.schema.features import Target, format_label, get_target_names
from treeviz.tree.diagnostics import NodeHistograms
from treeviz.tree.tree import Tree
from treeviz.view.charts import ChartView, build_chart_views, build_leaf_chart_view
from treeviz.view.condition_format import sanitize_label
from treeviz.view.edge_labels import EdgeLabels, build_edge_labels
from treeviz.view.ensemble import EnsembleSummaryView, build_ensemble_summary_view
from treeviz.view.footnotes import build_footnotes
from treeviz.view.formatters.base import Legend
from treeviz.view.formatters.selection import make_output_formatter
from treeviz.view.node_labels import NodeLabels
from treeviz.view.number_format import (
    StringArray,
    format_unique_values,
    join_nonempty_strings,
    make_empty_strings,
    make_string_array,
    select_strings,
)
from treeviz.view.results.explanation import Explanation, explain_path
from treeviz.view.text_direction import add_bidi_isolates, contains_rtl
from treeviz.view.theme import THEMES, BoxColors, Theme, build_palette, compute_box_colors
from treeviz.view.visible_subtree import (
    DisplayLimits,
    Expansion,
    VisibleSubtree,
    add_pruned_branches,
    select_expanded_subtree,
    select_path_subtree,
    select_visible_subtree,
)

# By default, a picture with more nodes has no charts.
_MAX_CHARTED_NODES = 64
# A wider tree would be out of proportion to the ensemble summary above it.
_MAX_LEAVES_WITH_ENSEMBLE_SUMMARY = 8
_THEME_DEPENDENT_CACHES = ("colors", "chart_colors", "box_colors", "fills", "legend")
_NODE_INDEPENDENT_ATTRIBUTES = ("tree", "theme", "decision_path", "explanation", "root_index", "_limits", "_draws_mix")


class NodeTextLine(NamedTuple):
    """One line of text in every node box.

    Attributes
    ----------
    texts : ndarray of str
        The text for each visible node. A node whose text is empty omits the line.
    color_role : str
        The name of the `Theme` attribute that holds the text color.
    """

    texts: StringArray
    color_role: str = "foreground"


class TreeView:
    """The visible nodes of a tree, with their labels and colors. Arrays have one entry per visible node.

    Parameters
    ----------
    tree : Tree
        The tree to display.
    options : RenderOptions
        The user's display options.
    limits : DisplayLimits
        The format's default size limits.
    draws_mix : bool, default=False
        Whether the format draws the field "mix" as a bar or chart.
    expansion : Expansion, optional
        The splits to display, in place of the levels that `options` and `limits` select.

    Attributes
    ----------
    source_tree : Tree
        The tree that `node_indices` refers to: `tree`, or its unpruned tree if pruned branches are displayed.
    root_index : int
        The index in `tree` of the top visible node.
    is_compact : bool
        Whether the picture is dense, with smaller text and fewer details.
    formatter : OutputFormatter
        Formats the outputs of the visible nodes.
    is_leaf, is_pruned, is_on_path : ndarray of bool
        Whether a node is a leaf of either tree, was removed by pruning, or is on the highlighted decision path.
    """

    def __init__(
        self,
        tree: Tree,
        options: RenderOptions,
        limits: DisplayLimits,
        draws_mix: bool = False,
        expansion: Expansion | None = None,
    ) -> None:
        self.tree = tree
        self.theme = THEMES[options.theme or "light"]
        self.decision_path = None if options.row is None else trace_decision_path(tree, options.row)
        self.root_index = 0 if options.root is None else tree.find_node(options.root)
        self._limits, self._draws_mix = limits, draws_mix
        self._select_nodes(options, expansion, is_compact=False)

    def copy_with_nodes(
        self, options: RenderOptions, expansion: Expansion | None, is_compact: bool = False
    ) -> "TreeView":
        """Return a view of the same tree and sample, with other `options`, `expansion` and `is_compact`."""
        view = object.__new__(TreeView)
        vars(view).update({name: getattr(self, name) for name in _NODE_INDEPENDENT_ATTRIBUTES})
        view._select_nodes(options, expansion, is_compact)
        return view

    def _select_nodes(self, options: RenderOptions, expansion: Expansion | None, is_compact: bool) -> None:
        tree = self.tree
        self.options, self.is_compact = options, is_compact
        path_indices = self.decision_path.nodes if self.decision_path else []
        shows_pruned_branches = options.show_pruned and not options.path_only
        self.source_tree = (tree.renamed_unpruned or tree) if shows_pruned_branches else tree
        self.visible_subtree = self._select_subtree(path_indices, expansion)
        self.node_indices = self.visible_subtree.node_indices
        self.topology = self.visible_subtree.topology
        self.node_ids: IntArray = self.source_tree.topology.ids[self.node_indices]

        self.is_leaf: BoolArray = self.source_tree.topology.n_children[self.node_indices] == 0
        self.is_pruned: BoolArray = np.zeros(len(self), bool)
        if self.source_tree is not tree:
            self.is_pruned = ~np.isin(self.node_ids, tree.topology.ids)
            self.is_leaf |= np.isin(self.node_ids, tree.topology.ids[tree.topology.n_children == 0])
        self.is_on_path: BoolArray = np.isin(self.node_ids, tree.topology.ids[path_indices])

        self.node_labels = NodeLabels(self.source_tree, self.node_indices, self.is_leaf & ~self.is_pruned)
        self.formatter = self.node_labels.formatter
        # A constrained tree's bar shows clipped values, so it does not replace the observed counts.
        self.enabled_fields = _resolve_fields(options, self._draws_mix and not tree.outputs.is_constrained)
        if is_compact and options.fields is None and tree.training.impurity is not None:
            self.enabled_fields.remove("gain")

    def __len__(self) -> int:
        return len(self.node_indices)

    def _select_subtree(self, path_indices: list[int], expansion: Expansion | None) -> VisibleSubtree:
        tree, options, limits, root_index = self.tree, self.options, self._limits, self.root_index
        if tree.metadata.membership and tree.metadata.membership.ensemble_summary:
            limits = limits._replace(
                max_leaves_without_collapse=_MAX_LEAVES_WITH_ENSEMBLE_SUMMARY,
                max_terminal_nodes=_MAX_LEAVES_WITH_ENSEMBLE_SUMMARY,
            )
        if options.path_only:
            limits = limits._replace(max_path_length=expansion.max_path_splits) if expansion else limits
            return select_path_subtree(tree, path_indices, root_index, limits)

        if expansion:
            subtree = select_expanded_subtree(tree, root_index, expansion)
        else:
            subtree = select_visible_subtree(tree, root_index, options.depth, path_indices, limits)
        if self.source_tree is tree:
            return subtree
        is_within_limits = self.source_tree.n_leaves <= limits.max_leaves_without_collapse
        is_within_limits &= expansion is None or expansion.shows_all_pruned
        shows_all_levels = options.depth == "all" or (options.depth is None and is_within_limits)
        return add_pruned_branches(subtree, tree, self.source_tree, np.inf if shows_all_levels else 1)

    @cached_property
    def is_collapsed(self) -> BoolArray:
        """Whether each node hides all of its children."""
        is_collapsed: BoolArray = (self.visible_subtree.n_hidden_descendants > 0) & (self.topology.n_children == 0)
        return is_collapsed

    @cached_property
    def is_drawn_as_leaf(self) -> BoolArray:
        """Whether each node shows its prediction and not its split. In a picture, a collapsed node does."""
        return self.is_leaf | (self.is_collapsed & self._draws_mix & self.formatter.has_internal_values)

    @cached_property
    def histograms(self) -> NodeHistograms | None:
        """The histograms of the nodes, if the picture has charts."""
        if not self._draws_mix:
            return None
        diagnostics = self.tree.annotations.diagnostics
        shows_charts = self.options.charts
        if shows_charts and diagnostics is None:
            raise TreevizError(
                f"{format_parameter('charts', True)} requires samples, and this tree has none. "
                f"Pass {format_parameter('X', flag='--data')} and {format_parameter('y', flag='--target')}."
            )
        if shows_charts is None:
            shows_charts = "mix" in self.enabled_fields and len(self) <= _MAX_CHARTED_NODES
        return diagnostics.get_histograms() if diagnostics and shows_charts else None

    def copy_with_theme(self, theme: Theme) -> "TreeView":
        """Return a view that uses `theme` and shares this view's labels."""
        view = copy(self)
        view.theme = theme
        for cache_name in _THEME_DEPENDENT_CACHES:
            vars(view).pop(cache_name, None)
        return view

    def add_bidi_isolates(self, text: str) -> str:
        """Return `text` with a directional isolate around each name that has right-to-left characters."""
        return add_bidi_isolates(text, self._rtl_labels) if contains_rtl(text) else text

    @cached_property
    def _rtl_labels(self) -> list[str]:
        features = self.source_tree.features
        labels = [self.options.title or "", *(feature.name for feature in features)]
        for feature_index in self.source_tree.used_features:
            labels += map(format_label, features[feature_index].categories or ())
        for target in self.tree.model_targets:
            labels += [target.name or "", *target.names]
        return [sanitize_label(label) for label in labels if contains_rtl(label)]

    @cached_property
    def chart_views(self) -> list[ChartView | None]:
        """Each node's chart, which is None for a pruned node. The list is empty if the picture has no charts."""
        if self.histograms is None:
            return []
        node_indices = self.node_indices
        if self.source_tree is not self.tree:
            index_by_id = dict(zip(self.tree.topology.ids.tolist(), range(self.tree.n_nodes)))
            node_indices = np.array([index_by_id.get(node_id, -1) for node_id in self.node_ids.tolist()])
        is_collapsed_leaf = self.is_drawn_as_leaf & ~self.is_leaf
        charts = build_chart_views(
            self.tree, self.histograms, np.where(is_collapsed_leaf, -1, node_indices), self.decision_path
        )
        if target_bins := self.histograms.target_bin_spec:
            for position in np.flatnonzero(is_collapsed_leaf & (node_indices >= 0)).tolist():
                if histogram := self.histograms.by_id.get(self.node_ids.item(position)):
                    charts[position] = build_leaf_chart_view(
                        self.tree, node_indices.item(position), histogram, target_bins
                    )
        return charts

    @property
    def id_labels(self) -> StringArray:
        """The node ids, or empty strings if the field "id" is disabled."""
        return self.node_labels.id_label if "id" in self.enabled_fields else make_empty_strings(len(self))

    @property
    def sample_count_labels(self) -> StringArray:
        """The training sample counts, or empty strings if the field "rows" is disabled."""
        return self.node_labels.sample_count_label if "rows" in self.enabled_fields else make_empty_strings(len(self))

    @cached_property
    def holdout_warnings(self) -> StringArray:
        """The hold-out warnings of leaves, or empty strings if the field "test" is disabled."""
        return self.node_labels.holdout_warning if "test" in self.enabled_fields else make_empty_strings(len(self))

    @property
    def prediction_labels(self) -> StringArray:
        """The predictions, with their probability or statistic if the field "mix" is enabled."""
        return self.formatter.headings if "mix" in self.enabled_fields else self.formatter.value_labels

    @cached_property
    def headings(self) -> StringArray:
        """The split feature of an internal node, or the prediction of a leaf."""
        features = self.tree.features
        feature_names = format_unique_values(
            lambda feature_index: sanitize_label(features[feature_index].name) if feature_index >= 0 else "",
            self.source_tree.splits.feature[self.node_indices],
        )
        return np.where(self.is_drawn_as_leaf, self.prediction_labels, feature_names)

    @cached_property
    def text_lines(self) -> list[NodeTextLine]:
        """The lines below the heading, without those that are empty in every node."""
        labels, fields = self.node_labels, self.enabled_fields
        empty_labels = make_empty_strings(len(self))
        fraction_labels = labels.sample_fraction_label if "rows" in fields and not self.is_compact else empty_labels
        distribution_labels = labels.distribution_label if "mix" in fields else empty_labels
        impurity_labels = labels.impurity_label if "impurity" in fields else empty_labels
        gain_labels = (
            np.where(self.is_drawn_as_leaf & ~self.is_leaf, "", labels.gain_label) if "gain" in fields else empty_labels
        )
        sample_details = np.where(self.is_drawn_as_leaf, fraction_labels, distribution_labels)
        rate_labels = self.formatter.leaf_rate_labels if "mix" in fields else empty_labels
        lines = [
            NodeTextLine(np.where(self.is_drawn_as_leaf, rate_labels, empty_labels)),
            NodeTextLine(join_nonempty_strings(" · ", self.sample_count_labels, sample_details)),
            NodeTextLine(labels.class_counts_label if "counts" in fields else empty_labels),
            NodeTextLine(labels.reference_statistics_label if "rows" in fields else empty_labels),
            NodeTextLine(labels.test_statistics_label if "test" in fields else empty_labels),
            NodeTextLine(join_nonempty_strings(" · ", impurity_labels, gain_labels), color_role="muted"),
            NodeTextLine(self.holdout_warnings, color_role="alert"),
            NodeTextLine(labels.holdout_note if "test" in fields else empty_labels, color_role="muted"),
            NodeTextLine(self.collapsed_labels),
        ]
        if self.is_compact:
            lines = _shorten_lines(lines)
            lines = _narrow_lines(lines) if self.options.orientation == "top-down" else lines
        return [line for line in lines if line.texts.astype(bool).any()]

    @cached_property
    def collapsed_labels(self) -> StringArray:
        """Whether each node was pruned, and the number of its hidden descendants."""
        hidden_labels = format_unique_values(
            lambda n_hidden: (
                translate_plural("+ {count} node hidden", "+ {count} nodes hidden", n_hidden) if n_hidden else ""
            ),
            self.visible_subtree.n_hidden_descendants,
        )
        if not self.is_pruned.any():
            return hidden_labels
        return join_nonempty_strings(" · ", select_strings(self.is_pruned, translate("pruned")), hidden_labels)

    @cached_property
    def edge_labels(self) -> EdgeLabels:
        """The labels of the edge into each node."""
        edges = build_edge_labels(self.source_tree, self.node_indices, self.decision_path)
        # A leaf's heading does not name the feature of its pruned split, so the edges below it must.
        below_leaf_indices = 1 + np.flatnonzero(self.is_leaf[self.topology.parent[1:]])
        for labels in (edges.labels, edges.full_labels):
            labels[below_leaf_indices] = edges.prefixes[below_leaf_indices] + labels[below_leaf_indices]
        edges.prefixes[below_leaf_indices] = ""
        if self.visible_subtree.elided_path:
            resume_index, n_steps = self.visible_subtree.elided_path
            edges.prefixes[resume_index] = ""
            edges.labels[resume_index] = edges.full_labels[resume_index] = translate_plural(
                "{count} step later", "{count} steps later", n_steps
            )
        return edges

    @cached_property
    def explanation(self) -> Explanation | None:
        """The explanation of the highlighted sample, if there is one."""
        return explain_path(self.tree, self.decision_path) if self.decision_path else None

    @cached_property
    def colors(self) -> list[str]:
        """The palette of the nodes."""
        return build_node_palette(self.theme, self.tree, self.options.colors)

    @cached_property
    def chart_colors(self) -> list[str]:
        """The palette of the model's first target."""
        return build_palette(self.theme, self.tree.model_targets[0], self.options.colors, self.formatter.accent_code)

    @cached_property
    def color_indices(self) -> IntArray:
        """Each node's index in `colors`."""
        return self.formatter.compute_color_indices(self.formatter.color_limits)

    @cached_property
    def box_colors(self) -> BoxColors:
        """The fills and heading colors of the node boxes."""
        return compute_box_colors(self.theme, self.colors, self.formatter.positive_code)

    @cached_property
    def fill_indices(self) -> IntArray:
        """Each node's index in the fills of `box_colors`."""
        return self.formatter.compute_fill_indices(self.color_indices)

    @cached_property
    def fills(self) -> StringArray:
        """The fill color of each node."""
        leaf_fills, split_fills = map(make_string_array, self.box_colors[:2])
        return np.where(self.is_drawn_as_leaf, leaf_fills[self.fill_indices], split_fills[self.fill_indices])

    @cached_property
    def class_order(self) -> list[int]:
        """The class codes in the order of a stacked bar. The positive class is first, so that rates are comparable."""
        return sorted(range(len(self.colors)), key=lambda code: code != self.formatter.positive_code)

    @cached_property
    def legend(self) -> Legend:
        """Pairs of color and label: the classes, or the ends of a sequential palette."""
        if self.options.legend is False:
            return []
        return self.formatter.build_legend(self.tree, self.colors, self.chart_colors)

    @property
    def title(self) -> str:
        """The `title` option, or a default that names the targets."""
        noun = "model" if self.tree.metadata.membership else "tree"
        return format_model_title(self.tree.model_targets, self.options.title, noun)

    @property
    def subtitle(self) -> str:
        """The size of the tree, and how much of it is visible."""
        tree = self.tree
        parts = []
        if membership := tree.metadata.membership:
            parts.append(
                translate("tree {index} ({count} in all)").format(
                    index=membership.index, count=format_integer(membership.n_trees)
                )
            )
        if tree.training.n_node_samples is not None:
            parts.append(format_count(tree.training.n_node_samples.item(0), "row"))
        parts += [
            format_count(tree.n_leaves, "leaf", "leaves"),
            translate("depth {depth}").format(depth=format_integer(tree.depth)),
        ]
        n_visible_nodes = len(self) - int(self.is_pruned.sum())
        if n_visible_nodes < tree.n_nodes:
            parts.append(
                translate_plural(
                    "{shown} of {count} node shown",
                    "{shown} of {count} nodes shown",
                    tree.n_nodes,
                    shown=format_integer(n_visible_nodes),
                )
            )
        if self.source_tree is not tree:
            parts.append(
                translate_plural("pruned from {count} leaf", "pruned from {count} leaves", self.source_tree.n_leaves)
            )
        return " · ".join(parts)

    @cached_property
    def ensemble_summary(self) -> EnsembleSummaryView | None:
        """The summary of the ensemble that the tree represents, if it represents one."""
        metadata = self.tree.metadata
        if metadata.membership is None or metadata.membership.ensemble_summary is None:
            return None
        return build_ensemble_summary_view(metadata.membership.ensemble_summary, metadata.provenance.model_name)

    @cached_property
    def footnotes(self) -> list[str]:
        """The sentences below the picture."""
        return build_footnotes(self)


def _narrow_lines(lines: list[NodeTextLine]) -> list[NodeTextLine]:
    """Break each of `lines` at its first separator, unless only a bare number follows."""

    def break_text(text: str) -> tuple[str, str]:
        head, _, tail = text.partition(" · ")
        return (head, tail) if " " in tail else (text, "")

    return [
        line._replace(texts=make_string_array(break_text(text)[part] for text in line.texts))
        for line in lines
        for part in (0, 1)
    ]


def _shorten_lines(lines: list[NodeTextLine]) -> list[NodeTextLine]:
    """Join a leaf's rate to its sample count, as in an internal node."""
    rates, counts, *other_lines = lines
    return [NodeTextLine(join_nonempty_strings(" · ", counts.texts, rates.texts)), *other_lines]


def build_node_palette(theme: Theme, tree: Tree, custom_colors: Any) -> list[str]:
    """Return the node colors of `tree` in `theme`, with the `colors` option `custom_colors` applied."""
    return make_output_formatter(tree).build_palette(theme, custom_colors)


def format_model_title(targets: Sequence[Target], title: str | None, noun: str) -> str:
    """Return `title` if it is set, else the names of `targets`, else their task followed by `noun`."""
    if title is not None:
        return sanitize_label(title)
    if any(target.name for target in targets):
        return ", ".join(map(sanitize_label, get_target_names(targets)))
    if targets[0].classes is None:
        return translate("Regression model") if noun == "model" else translate("Regression tree")
    return translate("Classification model") if noun == "model" else translate("Classification tree")


def _resolve_fields(options: RenderOptions, bar_replaces_counts: bool) -> set[str]:
    if options.fields is None:
        return set(NODE_FIELDS) - {"counts"} if bar_replaces_counts else set(NODE_FIELDS)
    field_names = to_name_list(options.fields)
    for name in field_names:
        if name not in NODE_FIELDS:
            raise TreevizError(
                f"{format_parameter('fields')} has the unknown node field {name!r}. "
                f"{format_suggestion(name, NODE_FIELDS)}"
            )
    return set(field_names)
