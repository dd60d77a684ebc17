"""The DOT format of Graphviz, with HTML-like labels."""

import re
from functools import cache, partial

import numpy as np

from treeviz._utils.language import (
    translate,
)
from treeviz.options.render import RenderOptions
from treeviz.tree.tree import Tree
from treeviz.view.number_format import (
    StringArray,
    join_nonempty_strings,
    make_empty_strings,
    make_string_array,
    select_strings,
)
from treeviz.view.theme import blend_colors
from treeviz.view.tree_view import TreeView
from treeviz.view.visible_subtree import SCREEN_LIMITS, DisplayLimits

PADDING_INCHES = 0.2

_ENTITIES = {
    "&": "&amp;",
    "<": "&lt;",
    ">": "&gt;",
    '"': "&quot;",
    "'": "&#39;",
    # pydotplus parses these two as the start of a comment.
    "#": "&#35;",
    "/": "&#47;",
    # Graphviz expands escape sequences such as \N even if the backslash is an entity, so it is doubled.
    "\\": "&#92;&#92;",
}
_SPECIAL_CHARACTER = re.compile(f"[{re.escape(''.join(_ENTITIES))}]")
_escape_entities = partial(_SPECIAL_CHARACTER.sub, lambda match: _ENTITIES[match[0]])

# Lengths in characters.
_EDGE_LINE_LENGTH = 24
_NODE_LINE_LENGTH = 40
_HEADING_LINE_LENGTH = 100
_MAX_LABEL_LENGTH = 500
# Graphviz rejects a quoted string of more than 16,384 bytes.
_MAX_TOOLTIP_BYTES = 16_000
_MAX_EXPLANATION_STEPS = 30
_LEGEND_ENTRIES_PER_LINE = 6


def escape_dot_label(text: str, line_length: int = _NODE_LINE_LENGTH) -> str:
    """Escape `text` for an HTML-like label, and wrap it at `line_length` characters.

    Examples
    --------
    >>> escape_dot_label('a < "b"')
    'a &lt; &quot;b&quot;'
    """
    if len(text) <= line_length:
        return _escape_entities(text)
    if len(text) > _MAX_LABEL_LENGTH:
        text = text[:_MAX_LABEL_LENGTH] + "…"
    # Each line is the longest prefix that ends before whitespace, or else `line_length` characters of a long word.
    lines = re.findall(rf"\S.{{0,{line_length - 1}}}(?<=\S)(?=\s|$)|\S{{{line_length}}}", text)
    return _escape_entities("\n".join(lines)).replace("\n", "<br/>")


def render(tree: Tree, options: RenderOptions, limits: DisplayLimits = SCREEN_LIMITS) -> str:
    """Render `tree` as DOT source with one statement per line. `limits` applies unless `options` sets a depth."""
    view = TreeView(tree, options, limits)
    theme = view.theme
    rank_direction = "LR" if options.orientation == "left-right" else "TB"
    font = f'fontname="Helvetica", fontcolor="{theme.foreground}", fontsize=12'
    node_names = make_string_array(map(str, view.node_ids.tolist()))
    # Statements have no semicolons, because pydotplus parses one after a default attribute list as a node.
    statements = [
        "digraph tree {",
        f'graph [rankdir={rank_direction}, ordering=out, bgcolor="{theme.background}", pad={PADDING_INCHES}, '
        f"nodesep=0.2, ranksep=0.3, {font}, labelloc=t, labeljust=l, label=<{_format_graph_label(view)}>]",
        f'node [shape=box, style="rounded,filled", fillcolor="{theme.node_fill}", color="{theme.border}", '
        f'{font}, margin="0.15,0.08"]',
        f'edge [color="{blend_colors(theme.border, theme.muted, 0.5)}", arrowsize=0.6, {font}]',
        *_format_node_statements(view, node_names).tolist(),
        *_format_edge_statements(view, node_names).tolist(),
        "}\n",
    ]
    return "\n".join(statements)


def _escape_labels(
    texts: StringArray, start_tag: str = "", end_tag: str = "", line_length: int = _NODE_LINE_LENGTH
) -> StringArray:
    """Escape each of `texts` and enclose it in the tags. Blank text becomes an empty string."""

    @cache
    def escape_label(text: str) -> str:
        return f"{start_tag}{escape_dot_label(text, line_length)}{end_tag}" if text.strip() else ""

    return make_string_array(map(escape_label, texts))


def _format_highlight_attributes(view: TreeView) -> str:
    return f', color="{view.theme.foreground}", penwidth=2.5, class="path"'


def _format_node_statements(view: TreeView, node_names: StringArray) -> StringArray:
    theme = view.theme
    leaf_borders = make_string_array(f', color="{color}"' for color in view.colors)
    attributes = np.where(view.fills == theme.node_fill, "", ', fillcolor="' + view.fills + '"')
    attributes += np.where(view.is_leaf, leaf_borders[view.color_indices], "")
    attributes[view.visible_subtree.n_hidden_descendants > 0] += ', style="rounded,filled,dashed"'
    attributes[view.is_pruned] = f', style="rounded,dotted", fontcolor="{theme.muted}"'
    for node_index in np.flatnonzero(view.is_on_path).tolist():
        # The highlight replaces a leaf's border color.
        attributes[node_index] = attributes[node_index].partition(", color=")[0] + _format_highlight_attributes(view)
    statements: StringArray = node_names + " [label=<" + _format_node_labels(view, node_names) + ">" + attributes + "]"
    return statements


def _format_node_labels(view: TreeView, node_names: StringArray) -> StringArray:
    muted_start_tag = f'<font color="{view.theme.muted}">'
    if "id" in view.enabled_fields:
        id_labels = f"{muted_start_tag}{_ENTITIES['#']}" + node_names + "</font>"
    else:
        id_labels = make_empty_strings(len(view))
    lines = [join_nonempty_strings("  ", _escape_labels(view.headings, "<b>", "</b>"), id_labels)]
    for line in view.text_lines:
        if line.color_role == "muted":
            lines.append(_escape_labels(line.texts, muted_start_tag, "</font>"))
        else:
            lines.append(_escape_labels(line.texts))
    return join_nonempty_strings("<br/>", *lines)


def _format_edge_statements(view: TreeView, node_names: StringArray) -> StringArray:
    edges = view.edge_labels
    labels = _escape_labels(edges.labels, line_length=_EDGE_LINE_LENGTH)
    labels[view.is_on_path] = _escape_labels(edges.labels[view.is_on_path], "<b>", "</b>", _EDGE_LINE_LENGTH)

    attributes = select_strings(view.is_on_path, _format_highlight_attributes(view))
    attributes[view.is_pruned] = f', style=dotted, fontcolor="{view.theme.muted}"'
    for node_index in np.flatnonzero(edges.labels != edges.full_labels).tolist():
        tooltip = _escape_entities(edges.full_labels[node_index])
        if len(tooltip.encode()) < _MAX_TOOLTIP_BYTES:
            attributes[node_index] += f', labeltooltip="{tooltip}"'

    parent_names = node_names[view.topology.parent]
    statements: StringArray = parent_names + " -> " + node_names + " [label=< " + labels + " >" + attributes + "]"
    # The root has no incoming edge.
    return statements[1:]


def _format_graph_label(view: TreeView) -> str:
    """Return a table with the title, the legend, the footnotes and the highlighted sample's explanation."""
    escape_text = partial(escape_dot_label, line_length=_HEADING_LINE_LENGTH)
    lines = []
    if view.title.strip():
        lines.append(f'<font point-size="18"><b>{escape_text(view.title)}</b></font>')
    lines.append(view.subtitle)
    legend_entries = [f'<font color="{color}">■</font> {escape_text(label)}' for color, label in view.legend]
    for start in range(0, len(legend_entries), _LEGEND_ENTRIES_PER_LINE):
        lines.append("   ".join(legend_entries[start : start + _LEGEND_ENTRIES_PER_LINE]))
    lines += map(escape_text, view.footnotes)
    if view.explanation:
        summary = translate("This row: {summary}").format(summary=view.explanation.summary)
        lines.append(f"<b>{escape_text(summary)}</b>")
        for condition, prediction in view.explanation.summarize_steps(_MAX_EXPLANATION_STEPS):
            lines.append(escape_text(f"{condition} → {prediction}" if prediction else condition))
    table_rows = "".join(f'<tr><td align="left" balign="left">{line}</td></tr>' for line in lines)
    return f'<table border="0" cellspacing="0" cellpadding="1">{table_rows}</table>'
