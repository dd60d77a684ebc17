"""Color themes and palettes."""

import colorsys
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from treeviz.exceptions import TreevizError, format_parameter
from treeviz.schema.features import Target

# The number of colors in a sequential palette.
N_COLOR_STEPS = 9
_MIN_TEXT_CONTRAST_RATIO = 5
_GOLDEN_RATIO_CONJUGATE = 0.618034


@dataclass(frozen=True)
class Theme:
    """The colors of a picture, as ``#rrggbb`` strings.

    Attributes
    ----------
    background, node_fill, panel_fill, border : str
        Colors of the page, node boxes, side panels and outlines.
    foreground, muted, alert : str
        Colors of normal, secondary and warning text.
    class_colors : tuple of str
        The categorical palette. The first is the accent color, which a positive class takes.
    negative_color : str
        The color of the other class of two, if one is positive.
    scale_low, scale_high : str
        The ends of the sequential palette.
    leaf_tint : float
        The fraction of a leaf's color that is blended into its fill. The highest positive rate gets twice as much.
    """

    background: str
    node_fill: str
    panel_fill: str
    border: str
    foreground: str
    muted: str
    alert: str
    class_colors: tuple[str, ...]
    negative_color: str
    scale_low: str
    scale_high: str
    leaf_tint: float

    @property
    def accent(self) -> str:
        """The color of links and of the selection on a page."""
        return "#0b62d6" if compute_contrast_ratio("#0b62d6", self.background) > _MIN_TEXT_CONTRAST_RATIO else "#7ab8ff"


# Okabe and Ito's colors, then some of Paul Tol's. They stay distinct under the common color vision deficiencies.
_LIGHT_CLASS_COLORS = (
    "#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e6b800", "#56b4e9", "#332288", "#8c8c8c", "#882255", "#999933",
)  # fmt: skip
_DARK_CLASS_COLORS = (
    "#f07f2e", "#3d9bdc", "#22b98c", "#dd8fba", "#f0e442", "#a5dbfa", "#9a86ee", "#a6a6a6", "#c2477f", "#a8a83a",
)  # fmt: skip
_GRAY_CLASS_COLORS = ("#262626", "#b3b3b3", "#6e6e6e", "#dedede", "#4a4a4a", "#919191")
THEMES = {
    "light": Theme(
        background="#ffffff", node_fill="#ffffff", panel_fill="#f3f4f6", border="#c3cad4",
        foreground="#1f2733", muted="#566173", alert="#b3261e",
        class_colors=_LIGHT_CLASS_COLORS, negative_color="#94a3b8",
        scale_low="#e6a23c", scale_high="#005a9c", leaf_tint=0.11,
    ),
    "dark": Theme(
        background="#14181f", node_fill="#1e242e", panel_fill="#232a35", border="#465063",
        foreground="#eef1f5", muted="#a7b0bf", alert="#ff9c94",
        class_colors=_DARK_CLASS_COLORS, negative_color="#6f7f97",
        scale_low="#f0b45a", scale_high="#3d9bdc", leaf_tint=0.14,
    ),
    "print": Theme(
        background="#ffffff", node_fill="#ffffff", panel_fill="#f2f2f2", border="#808080",
        foreground="#000000", muted="#404040", alert="#000000",
        class_colors=_GRAY_CLASS_COLORS, negative_color="#b3b3b3",
        scale_low="#cccccc", scale_high="#1a1a1a", leaf_tint=0.07,
    ),
}  # fmt: skip


@cache
def parse_hex_color(color: str) -> tuple[int, ...]:
    """Return the red, green and blue channels of the ``#rrggbb`` string `color`, from 0 to 255."""
    return tuple(bytes.fromhex(color[1:]))


@cache
def blend_colors(start_color: str, end_color: str, fraction: float) -> str:
    """Interpolate linearly from `start_color` (`fraction` 0) to `end_color` (`fraction` 1)."""
    channel_pairs = zip(parse_hex_color(start_color), parse_hex_color(end_color))
    return "#" + bytes(round(start + (end - start) * fraction) for start, end in channel_pairs).hex()


def compute_contrast_ratio(first_color: str, second_color: str) -> float:
    """Return the WCAG contrast ratio of `first_color` and `second_color`."""
    darker, lighter = sorted(map(_compute_luminance, (first_color, second_color)))
    return (lighter + 0.05) / (darker + 0.05)


def _compute_luminance(color: str) -> float:
    red, green, blue = (
        channel / 3294.6 if channel <= 10 else ((channel / 255 + 0.055) / 1.055) ** 2.4
        for channel in parse_hex_color(color)
    )
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)


class BoxColors(NamedTuple):
    """The colors of node boxes.

    Attributes
    ----------
    leaf_fills, split_fills : list of str
        The fills of leaves and internal nodes, by fill index.
    leaf_headings : list of str
        The heading colors of leaves, by color index. Each is legible on every fill that its leaves can have.
    """

    leaf_fills: list[str]
    split_fills: list[str]
    leaf_headings: list[str]


def compute_box_colors(theme: Theme, colors: list[str], positive_code: int | None) -> BoxColors:
    """Derive the box colors in `theme` from the node palette `colors`.

    With a `positive_code`, the fills are a scale of that class's rate. Otherwise, a leaf is tinted with its own color.
    """
    if positive_code is None:
        fills = [blend_colors(theme.node_fill, color, theme.leaf_tint) for color in colors]
        headings = [_make_legible(theme, color, fill) for color, fill in zip(colors, fills)]
        return BoxColors(fills, [theme.node_fill] * len(fills), headings)
    strongest_fill = blend_colors(theme.node_fill, colors[positive_code], 2 * theme.leaf_tint)
    fills = build_sequential_palette(theme.node_fill, strongest_fill)
    return BoxColors(fills, fills, [_make_legible(theme, color, strongest_fill) for color in colors])


@cache
def _make_legible(theme: Theme, color: str, fill: str) -> str:
    """Blend `color` with the foreground of `theme` until it is legible on `fill`."""
    for step in range(2, 11):
        text_color = blend_colors(color, theme.foreground, step / 10)
        if compute_contrast_ratio(text_color, fill) >= _MIN_TEXT_CONTRAST_RATIO:
            return text_color
    return theme.foreground


def build_palette(theme: Theme, target: Target, custom_colors: Any, positive_code: int | None = None) -> list[str]:
    """Return one color per class of a categorical target, or a sequential palette for a numeric target.

    Parameters
    ----------
    theme : Theme
        Supplies the default colors.
    target : Target
        The target to color.
    custom_colors : mapping, sequence or None
        The `colors` option: colors by class (or by "low" and "high"), or all of them in order.
    positive_code : int, optional
        The class that takes the accent color.
    """
    if target.classes is None:
        scale_ends = Target(classes=("low", "high"))
        low_color, high_color = _apply_custom_colors([theme.scale_low, theme.scale_high], scale_ends, custom_colors)
        return build_sequential_palette(low_color, high_color)
    extra_colors = [_generate_class_color(code, theme) for code in range(len(theme.class_colors), target.n_values)]
    colors = [*theme.class_colors[: target.n_values], *extra_colors]
    if positive_code is not None:
        if len(colors) == 2:
            colors[1] = theme.negative_color
        colors[0], colors[positive_code] = colors[positive_code], colors[0]
    return _apply_custom_colors(colors, target, custom_colors)


def build_sequential_palette(low_color: str, high_color: str) -> list[str]:
    """Return N_COLOR_STEPS evenly spaced colors from `low_color` to `high_color`."""
    return [blend_colors(low_color, high_color, step / (N_COLOR_STEPS - 1)) for step in range(N_COLOR_STEPS)]


def _generate_class_color(class_code: int, theme: Theme) -> str:
    # Golden-ratio steps keep consecutive classes far apart, for any number of classes.
    hue = class_code * _GOLDEN_RATIO_CONJUGATE % 1
    if theme.class_colors == _GRAY_CLASS_COLORS:
        return blend_colors("#1a1a1a", "#e0e0e0", hue)
    lightness = (0.38, 0.52, 0.66)[class_code % 3]
    return "#" + bytes(round(255 * channel) for channel in colorsys.hls_to_rgb(hue, lightness, 0.55)).hex()


def _apply_custom_colors(default_colors: list[str], target: Target, custom_colors: Any) -> list[str]:
    if custom_colors is None:
        return default_colors
    if isinstance(custom_colors, Mapping):
        colors = default_colors.copy()
        for class_name, color in custom_colors.items():
            colors[target.find_class(class_name)] = _parse_color(color)
        return colors
    n_colors = len(default_colors)
    if len(custom_colors) < n_colors:
        raise TreevizError(
            f"{format_parameter('colors')} has {len(custom_colors)} of the {n_colors} required colours. "
            f"List {n_colors} colours, or map class names to colours."
        )
    return [_parse_color(color) for color in list(custom_colors)[:n_colors]]


def _parse_color(color: Any) -> str:
    if isinstance(color, str) and re.fullmatch("#[0-9a-fA-F]{6}", color):
        return color.lower()
    from matplotlib.colors import to_hex

    try:
        return to_hex(color)
    except (ValueError, TypeError):
        raise TreevizError(
            f"{color!r} in {format_parameter('colors')} is not a colour. "
            "Use a name such as 'teal' or a hex code such as '#0072b2'."
        ) from None
