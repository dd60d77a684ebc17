"""A self-contained HTML page: a static image and its rules, which the explorer replaces if scripts run."""

from base64 import b64encode
from dataclasses import replace
from typing import Any, NamedTuple

from markupsafe import Markup

from treeviz.exceptions import TreevizError
from treeviz.options.render import RenderOptions
from treeviz.render import svg
from treeviz.render.html.ensemble import encode_ensemble
from treeviz.render.html.form import build_form_payload
from treeviz.render.html.payload import PageSettings, build_viewer_payload
from treeviz.render.html.templates import get_default_template_environment
from treeviz.render.html.tree_picker import build_tree_picker
from treeviz.scene.picture import build_pages, build_picture
from treeviz.scene.shapes import PIXELS_PER_INCH, ShapeGroup
from treeviz.tree.ensemble import Forest
from treeviz.tree.tree import Tree
from treeviz.view.ensemble import select_representative_tree
from treeviz.view.number_format import format_percentage
from treeviz.view.rules import Rule, build_rules
from treeviz.view.tree_view import TreeView
from treeviz.view.visible_subtree import SCREEN_LIMITS

# The explorer of a larger tree would add megabytes to a notebook each time it is displayed.
_MAX_NOTEBOOK_NODES = 20_000
# This fits A4 and Letter paper inside the page's margins.
_PRINT_INCHES = (7.1, 9.3)
_MAX_PRINTED_NODES = 511
_DEFAULT_TEMPLATE_VALUES = dict.fromkeys(
    ["payload", "tree_picker", "ensemble_summary", "encoded_ensemble", "rule_rows", "notes", "printed_pages"], ()
)


class _RuleRow(NamedTuple):
    rule: Rule
    is_on_path: bool
    # Empty for a leaf.
    collapsed_label: str


def render(tree: Tree, options: RenderOptions) -> str:
    """Render `tree` as an HTML page or fragment, according to `options`."""
    return _render_tree_page(tree, options, None)


def render_forest(forest: Forest, options: RenderOptions) -> str:
    """Render `forest` as an HTML page or fragment that opens on its representative tree, according to `options`."""
    return _render_tree_page(select_representative_tree(forest, options.row), options, forest)


def build_notebook_mimebundle(tree: Tree) -> dict[str, str]:
    """Return the representations of `tree` for a notebook, by MIME type."""
    options = RenderOptions(fragment=True)
    view, svg_text, size = _draw_static_image(tree, options)
    bundle = {"image/svg+xml": svg_text, "text/plain": repr(tree)}
    if tree.n_nodes <= _MAX_NOTEBOOK_NODES and not view.ensemble_summary:
        # A notebook viewer that strips scripts also strips inline SVG, but keeps an img element.
        data_url = f"data:image/svg+xml;base64,{b64encode(svg_text.encode()).decode()}"
        image = Markup('<img src="{}" alt="{}">').format(data_url, f"{view.title}: {view.subtitle}")
        bundle["text/html"] = _render_template(view, options, image, _build_explorer_values(view, options, size, None))
    return bundle


def _render_tree_page(tree: Tree, options: RenderOptions, forest: Forest | None) -> str:
    view, svg_text, size = _draw_static_image(tree, options)
    values: dict[str, Any] = {"rule_rows": _build_rule_rows(view), "notes": tree.notes}
    if not (options.static or options.layout == "graphviz" or options.show_pruned or options.path_only):
        values |= _build_explorer_values(view, options, size, forest)
    elif size[0] > _PRINT_INCHES[0] * PIXELS_PER_INCH and len(view) <= _MAX_PRINTED_NODES:
        values["printed_pages"] = _draw_printed_pages(tree, options)
    return _render_template(view, options, Markup(svg_text), values)


def _draw_static_image(tree: Tree, options: RenderOptions) -> tuple[TreeView, str, tuple[int, int]]:
    """Return the view, the SVG, and its size, which is 0 by 0 if Graphviz draws it."""
    if options.layout == "graphviz":
        return TreeView(tree, options, SCREEN_LIMITS), svg.render(tree, options), (0, 0)
    view, scene = build_picture(tree, options, "SVG", svg.MAX_SVG_NODES)
    return view, svg.serialize_scene(scene), (scene.width, scene.height)


def _draw_printed_pages(tree: Tree, options: RenderOptions) -> list[Markup]:
    """Return the indented layout in light colors, which replaces an image that paper would shrink."""
    depth = "all" if options.depth is None and tree.n_nodes <= _MAX_PRINTED_NODES else options.depth
    theme = None if options.theme == "dark" else options.theme
    options = replace(options, layout="indented", size=_PRINT_INCHES, depth=depth, theme=theme)
    try:
        scenes = build_pages(tree, options, "SVG", svg.MAX_SVG_NODES)
    except TreevizError:
        # The columns do not fit across the paper.
        return []
    # Only the image on the screen identifies its nodes.
    scenes = [scene._replace(groups=[ShapeGroup(*group[:3]) for group in scene.groups]) for scene in scenes]
    return [Markup(svg.serialize_scene(scene)) for scene in scenes]


def _build_rule_rows(view: TreeView) -> list[_RuleRow]:
    """Return a row for each visible leaf and collapsed node, in preorder."""
    is_terminal = ((view.topology.n_children == 0) | view.is_leaf) & ~view.is_pruned
    preorder = view.topology.preorder
    terminal_nodes = preorder[is_terminal[preorder]]
    rules = build_rules(view.source_tree, view.node_indices[terminal_nodes], view.decision_path)
    rows = []
    for node, rule in zip(terminal_nodes.tolist(), rules):
        isolated_rule = rule._replace(
            clauses=tuple(map(view.add_bidi_isolates, rule.clauses)), prediction=view.add_bidi_isolates(rule.prediction)
        )
        collapsed_label = "" if view.is_leaf[node] else view.collapsed_labels[node]
        rows.append(_RuleRow(isolated_rule, view.is_on_path.item(node), collapsed_label))
    return rows


def _build_explorer_values(
    view: TreeView, options: RenderOptions, image_size: tuple[int, int], forest: Forest | None
) -> dict[str, Any]:
    settings = PageSettings(options, image_size[1], build_form_payload(view, forest))
    values: dict[str, Any] = {"payload": build_viewer_payload(view.tree, settings)}
    if forest is not None and (membership := view.tree.metadata.membership):
        values["tree_picker"] = build_tree_picker(forest, membership.index, settings)
        values |= {"ensemble_summary": view.ensemble_summary, "encoded_ensemble": encode_ensemble(forest)}
    return values


def _render_template(view: TreeView, options: RenderOptions, static_image: Markup, values: dict[str, Any]) -> str:
    """Render the page or fragment template. It has an explorer if `values` has a payload."""
    template_name = "treeviz/fragment.html" if options.fragment else "treeviz/page.html"
    template = get_default_template_environment().get_template(template_name)
    return template.render(
        _DEFAULT_TEMPLATE_VALUES | values,
        title=view.title,
        theme=view.theme,
        follows_color_scheme="payload" in values and options.theme is None,
        static_image=static_image,
        format_percentage=format_percentage,
    )
