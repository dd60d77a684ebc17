"""The Mermaid format: a flowchart that GitHub, GitLab and other Markdown hosts render."""

import json
import re
import warnings
from bisect import bisect_left
from dataclasses import replace
from functools import cache

from treeviz._utils.language import (
    translate,
)
from treeviz.exceptions import TreevizError, TreevizWarning, format_parameter
from treeviz.options.render import RenderOptions
from treeviz.tree.tree import Tree
from treeviz.view.tree_view import TreeView
from treeviz.view.visible_subtree import PAGE_LIMITS

# Mermaid's default maxEdges (up to version 12) and maxTextSize. A diagram cannot raise either in its own config.
MAX_EDGES = 500
MAX_TEXT_SIZE = 50_000
_LIMITS_DESCRIPTION = f"Mermaid's limits of {MAX_EDGES} edges and {MAX_TEXT_SIZE:,} characters"
_MAX_EXPLANATION_STEPS = 12
# Mermaid interprets Markdown, HTML, math and icon names in labels, so only known safe characters stay unescaped.
_SPECIAL_CHARACTER = re.compile(
    r"[^\w ,.+=?/()·≤≥…→%-]"
    r"|(?<![^\W_])_|_(?![^\W_])"  # An underscore at either end of a word marks emphasis.
    r"|%(?=%)"  # %% starts a comment.
    r"|^[-+]|(?<=^\d)[.)](?= )"  # List markers.
)


def escape_mermaid_label(text: str) -> str:
    """Replace the special characters of `text` with Mermaid's entity codes.

    Examples
    --------
    >>> escape_mermaid_label('a < "b"')
    'a #60; #34;b#34;'
    """
    return _SPECIAL_CHARACTER.sub(lambda match: f"#{ord(match[0])};", text)


def render(tree: Tree, options: RenderOptions) -> str:
    """Render `tree` as a flowchart, with as many of the levels that `options` requests as Mermaid accepts."""
    view = TreeView(tree, options, PAGE_LIMITS)
    if source := _render_within_limits(view):
        return source

    @cache
    def render_depth(depth: int) -> str | None:
        return _render_within_limits(TreeView(tree, replace(options, depth=depth), PAGE_LIMITS))

    # The depths start at 1, so the index of the first that fails is the last depth that succeeds.
    depths = range(1, min(len(view.topology.levels), MAX_EDGES))
    max_depth = bisect_left(depths, True, key=lambda depth: render_depth(depth) is None)
    source = render_depth(max_depth) if max_depth else None
    if source is None:
        raise TreevizError(
            f"The diagram exceeds {_LIMITS_DESCRIPTION} even with {format_parameter('depth', 1)}. Use SVG, DOT or HTML."
        )
    if options.depth is not None:
        warnings.warn(
            f"{format_parameter('depth', options.depth)} exceeds {_LIMITS_DESCRIPTION}, so the diagram stops at depth "
            f"{max_depth}. Draw a subtree with {format_parameter('root')}, or use SVG, DOT or HTML.",
            TreevizWarning,
            stacklevel=2,
        )
    return source


def _render_within_limits(view: TreeView) -> str | None:
    """Return the flowchart of `view`, or None if Mermaid would reject it."""
    if len(view) - 1 > MAX_EDGES:
        return None
    source = _render_flowchart(view)
    # JavaScript counts UTF-16 code units.
    return source if len(source.encode("utf-16-le")) // 2 <= MAX_TEXT_SIZE else None


def _render_flowchart(view: TreeView) -> str:
    # Mermaid decodes no entities in a title, and removes anything that looks like a tag.
    title = json.dumps(f"{view.title}: {view.subtitle}".replace("<", "＜"), ensure_ascii=False)
    direction = "LR" if view.options.orientation == "left-right" else "TD"
    lines = [
        f"---\ntitle: {title}\nconfig:\n  flowchart:\n    wrappingWidth: 300\n---",
        f"flowchart {direction}",
        *_format_node_statements(view),
        *_format_edge_statements(view),
        *_format_note_statements(view),
        *_format_style_statements(view),
    ]
    return "\n".join(lines) + "\n"


def _format_node_statements(view: TreeView) -> list[str]:
    escape_label = cache(escape_mermaid_label)
    statements = []
    for node_id, style_class, heading, id_label, *text_lines in zip(
        view.node_ids.tolist(),
        _get_style_classes(view),
        view.headings,
        view.id_labels,
        *(line.texts for line in view.text_lines),
    ):
        first_line = f"<b>{escape_label(heading)}</b> {escape_mermaid_label(id_label)}".strip()
        label = "<br/>".join([first_line, *map(escape_label, filter(None, text_lines))])
        statements.append(f'  n{node_id}("{label}"):::{style_class}')
    return statements


def _format_edge_statements(view: TreeView) -> list[str]:
    escape_label = cache(escape_mermaid_label)
    parent_ids = view.node_ids[view.topology.parent[1:]].tolist()
    statements = []
    for parent_id, node_id, label, is_on_path in zip(
        parent_ids, view.node_ids[1:].tolist(), view.edge_labels.labels[1:], view.is_on_path[1:]
    ):
        arrow = "==>" if is_on_path else "-->"
        statements.append(f'  n{parent_id} {arrow}|"{escape_label(label)}"| n{node_id}')
    return statements


def _format_note_statements(view: TreeView) -> list[str]:
    """Return an unconnected node with the highlighted sample's explanation and the footnotes, if there are any."""
    lines = []
    if explanation := view.explanation:
        summary = escape_mermaid_label(translate("This row: {summary}").format(summary=explanation.summary))
        lines.append(f"<b>{summary}</b>")
        steps = explanation.summarize_steps(_MAX_EXPLANATION_STEPS)
        lines += [escape_mermaid_label(condition) for condition, _ in steps]
    lines += map(escape_mermaid_label, view.footnotes)
    if not lines:
        return []
    label = "<br/>".join(lines)
    return [
        f'  notes["{label}"]',
        f"  style notes fill:{view.theme.panel_fill},stroke:none,color:{view.theme.foreground}",
    ]


def _get_style_classes(view: TreeView) -> list[str]:
    """Return each node's class name. Nodes of one class have the same border and fill."""
    names = [f"leaf{index}" if is_leaf else "split" for is_leaf, index in zip(view.is_leaf, view.color_indices)]
    if view.formatter.positive_code is None:
        return names
    return [f"{name}shade{fill_index}" for name, fill_index in zip(names, view.fill_indices)]


def _format_style_statements(view: TreeView) -> list[str]:
    theme = view.theme
    statements = []
    for name, node in sorted(dict(zip(_get_style_classes(view), range(len(view)))).items()):
        border = view.colors[view.color_indices[node]] if view.is_leaf[node] else theme.border
        statements.append(f"  classDef {name} fill:{view.fills[node]},stroke:{border},color:{theme.foreground}")
    for node_id in view.node_ids[view.is_on_path]:
        statements.append(f"  style n{node_id} stroke:{theme.foreground},stroke-width:3px")
    for node_id in view.node_ids[view.is_pruned]:
        statements.append(f"  style n{node_id} opacity:0.5,stroke-dasharray:4")
    return statements
