"""The text format: an indented tree with one line per node."""

from typing import NamedTuple

import numpy as np

from treeviz._utils.language import (
    translate,
)
from treeviz.options.render import RenderOptions
from treeviz.tree.topology import Topology
from treeviz.tree.tree import Tree
from treeviz.view.condition_format import ASCII_TRANSLATION
from treeviz.view.node_labels import NodeLabels
from treeviz.view.number_format import (
    StringArray,
    format_with_template,
    join_nonempty_strings,
    make_empty_strings,
    make_string_array,
    select_strings,
)
from treeviz.view.tree_view import TreeView
from treeviz.view.visible_subtree import TEXT_LIMITS

# A deeper line states its depth as a number, so that the output size is not quadratic in the depth.
_MAX_INDENT_DEPTH = 60


class _Guides(NamedTuple):
    """The strings that make up one level of indentation."""

    branch: str
    last_branch: str
    continuation: str
    blank: str = "   "


_UNICODE_GUIDES = _Guides("├─ ", "└─ ", "│  ")
_ASCII_GUIDES = _Guides("|- ", "`- ", "|  ")


def render(tree: Tree, options: RenderOptions) -> str:
    """Render `tree` as indented text with the given `options`."""
    view = TreeView(tree, options, TEXT_LIMITS)
    indents = _build_indents(view.topology, _ASCII_GUIDES if options.ascii else _UNICODE_GUIDES)
    if "id" in view.enabled_fields:
        id_labels = format_with_template("#%d ", view.node_ids)
    else:
        id_labels = make_empty_strings(len(view))
    conditions = view.edge_labels.labels.copy()
    conditions[view.node_indices == 0] = translate("all rows")
    separators = select_strings(view.is_leaf, " → ", ": " if _shows_distributions(view) else " ")

    line_fragments = np.column_stack(
        [
            indents,
            id_labels,
            view.edge_labels.prefixes,
            conditions,
            separators,
            _format_node_statistics(view),
            _format_line_endings(view),
        ]
    )
    body_fragments = line_fragments.take(view.topology.preorder, axis=0).ravel().tolist()
    footnote_lines = [f"{footnote}\n" for footnote in view.footnotes]
    text = "".join([_format_heading(view), *body_fragments, *footnote_lines])
    return text.translate(ASCII_TRANSLATION) if options.ascii else text


def _shows_distributions(view: TreeView) -> bool:
    return "mix" in view.enabled_fields and view.formatter.has_internal_values


def _format_heading(view: TreeView) -> str:
    if summary := view.ensemble_summary:
        tree_heading = translate("The most representative: {description}").format(description=view.subtitle)
        heading = f"{view.title}: {summary.subtitle}\n{summary}\n\n{tree_heading}\n"
    else:
        heading = f"{view.title}: {view.subtitle}\n"
    if view.explanation:
        heading += translate("This row: {summary}").format(summary=view.explanation.summary) + "\n"
    return heading


def _format_line_endings(view: TreeView) -> StringArray:
    """Return each node's newline, preceded by a marker if the node is on the highlighted decision path."""
    endings = make_string_array(["\n"]).repeat(len(view))
    if view.explanation:
        conditions_by_id = {step.child: f": {step.text}" for step in view.explanation.steps}
        path_ids = view.node_ids[view.is_on_path].tolist()
        marker = translate("this row")
        endings[view.is_on_path] = [f"  ◀ {marker}{conditions_by_id.get(node_id, '')}\n" for node_id in path_ids]
    return endings


def _format_node_statistics(view: TreeView) -> StringArray:
    """Return each node's prediction or distribution, followed by its enabled fields."""
    texts = make_empty_strings(len(view))
    # Leaves and internal nodes are formatted separately, so that each computes only the labels that it shows.
    for is_leaf in (False, True):
        indices = np.flatnonzero(view.is_leaf == is_leaf)
        if not len(indices):
            continue
        labels = NodeLabels(view.source_tree, view.node_indices[indices])
        if _shows_distributions(view):
            formatter = labels.formatter
            value_labels = formatter.distribution_labels
            if is_leaf:
                value_labels = join_nonempty_strings(" · ", formatter.headings, formatter.leaf_rate_labels)
        elif is_leaf:
            value_labels = labels.formatter.value_labels
        else:
            value_labels = make_string_array(["…"]).repeat(len(indices))
        statistic_labels = labels.get_statistic_labels(view.enabled_fields)
        texts[indices] = join_nonempty_strings(" · ", value_labels, *statistic_labels, view.collapsed_labels[indices])
    return texts


def _build_indents(topology: Topology, guides: _Guides) -> StringArray:
    n_nodes = len(topology)
    is_last_child = np.arange(n_nodes) + 1 == topology.first_child[topology.parent + 1]
    branches = select_strings(is_last_child, guides.last_branch, guides.branch)
    continuations = select_strings(is_last_child, guides.blank, guides.continuation)

    indents = make_empty_strings(n_nodes)
    # The start of every line below a node.
    descendant_prefixes = make_empty_strings(n_nodes)
    for depth, level in enumerate(topology.levels[1:], start=1):
        prefixes = descendant_prefixes[topology.parent[level]]
        if depth <= _MAX_INDENT_DEPTH:
            indents[level] = prefixes + branches[level]
            descendant_prefixes[level] = prefixes + continuations[level]
        else:
            indents[level] = prefixes + f"({translate('depth {depth}').format(depth=depth)}) " + branches[level]
            descendant_prefixes[level] = prefixes
    return indents
