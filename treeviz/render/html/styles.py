"""The explorer's colors and glyph widths, computed as for the static image."""

from collections.abc import Iterable
from typing import Any

from treeviz.scene.charts import make_chart_builder
from treeviz.scene.edges import compute_edge_band_colors
from treeviz.scene.node_boxes import compute_track_color
from treeviz.scene.shapes import TextStyle
from treeviz.scene.text import measure_text_width
from treeviz.tree.diagnostics import NodeHistograms
from treeviz.view.theme import Theme
from treeviz.view.tree_view import TreeView

# The characters of the text that the explorer's scripts compose.
_BASE_CHARACTERS = "".join(map(chr, range(32, 127))) + "·…▲◀"


def build_theme_payload(view: TreeView, theme: Theme, histograms: NodeHistograms | None) -> dict[str, Any]:
    """Return the colors of `view` in `theme`. The chart palette is empty if `histograms` is None."""
    themed_view = view.copy_with_theme(theme)
    node_colors = themed_view.colors
    leaf_fills, split_fills, leaf_text_colors = themed_view.box_colors
    return {
        "background": theme.background,
        "nodeFill": theme.node_fill,
        "panelFill": theme.panel_fill,
        "border": theme.border,
        "foreground": theme.foreground,
        "muted": theme.muted,
        "alert": theme.alert,
        "accent": theme.accent,
        "nodeColors": node_colors,
        "legendColors": [color for color, _ in themed_view.legend],
        "leafFills": leaf_fills,
        "splitFills": split_fills,
        "leafTextColors": leaf_text_colors,
        "leafTrackColors": [compute_track_color(theme, fill) for fill in leaf_fills],
        "splitTrackColor": compute_track_color(theme, theme.node_fill),
        "edgePalettes": {
            "withoutPath": _build_edge_palettes(theme, node_colors, has_decision_path=False),
            "withPath": _build_edge_palettes(theme, node_colors, has_decision_path=True),
        },
        "chartPalette": make_chart_builder(themed_view, histograms).palette if histograms else [],
    }


def measure_glyph_advances(texts: Iterable[str]) -> dict[str, dict[str, float]]:
    """Return the width in ems of each character in `texts`, in the regular and bold fonts."""
    characters = sorted(set(_BASE_CHARACTERS).union(*texts) - {"\n"})
    styles = {"regular": TextStyle(1, False, ""), "bold": TextStyle(1, True, "")}
    return {
        weight: {character: measure_text_width(character, style) for character in characters}
        for weight, style in styles.items()
    }


def _build_edge_palettes(theme: Theme, node_colors: list[str], has_decision_path: bool) -> dict[str, list[str]]:
    colors = compute_edge_band_colors(theme, node_colors, has_decision_path)
    return {"normal": colors.normal, "thin": colors.thin, "highlighted": colors.highlighted}
