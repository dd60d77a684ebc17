"""Themed axes for the diagnostic plots, and helpers that several plots use.

Every property is set explicitly, so the plots neither depend on the active matplotlib style nor modify it.
"""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, MaxNLocator

from treeviz._utils.arrays import IntArray
from treeviz._utils.text import format_count
from treeviz.exceptions import TreevizError, format_parameter
from treeviz.render.matplotlib.fonts import prepare_matplotlib_text, resolve_font_families
from treeviz.scene.text import warn_missing_glyphs
from treeviz.schema.features import Feature
from treeviz.tabular.parsing.datetimes import SECONDS_PER_DAY, format_datetime
from treeviz.view.condition_format import sanitize_label
from treeviz.view.text_direction import wrap_in_bidi_isolate
from treeviz.view.theme import THEMES, blend_colors

# A line with more points has no markers.
MAX_POINTS_WITH_MARKERS = 60
_MAX_SCATTER_POINTS = 5000
_MAX_LABEL_LENGTH = 32
_MAX_LEGEND_ENTRIES = 60
_MAX_LEGEND_ROWS = 20
# A legend with more entries has a smaller font.
_MAX_FULL_SIZE_LEGEND_ENTRIES = 12

# A label, and the keyword arguments of the Line2D that is its legend handle.
LegendEntry = tuple[str, dict[str, Any]]


class PlotCanvas:
    """Matplotlib axes with a treeviz theme. A plot calls `create_axes`, draws, and calls `finalize_axes`.

    Parameters
    ----------
    ax : Axes or None
        The axes to draw on, or None for a new figure.
    theme : str or None
        The name of a theme. By default "light", or "dark" for a subplot of a dark figure.
    title : str or None
        Replaces the plot's default title.
    """

    def __init__(self, ax: Axes | None, theme: str | None, title: str | None) -> None:
        validate_axes(ax)
        self.theme = THEMES[theme or _infer_theme_name(ax)]
        self._user_axes = ax
        self._user_title = title
        # `finalize_axes` selects the fonts of these.
        self._text_artists: list[Text] = []

    def create_axes(self, width: float = 6.4, height: float = 4.2) -> Axes:
        """Apply the theme to the user's axes, or to those of a new figure of `width` by `height` inches."""
        ax = self._user_axes
        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.figure(figsize=(width, height), layout="constrained").add_subplot()
        self.ax = ax
        theme = self.theme
        if len(ax.figure.axes) == 1:
            ax.figure.set_facecolor(theme.background)
        ax.set(facecolor=theme.background, axisbelow=True)
        ax.grid(False)
        ax.tick_params(which="both", colors=theme.border, labelcolor=theme.foreground, labelsize=9, direction="out")
        primary_family = resolve_font_families("")[0]
        ax.tick_params(top=False, right=False, bottom=True, left=True, length=3, labelfontfamily=primary_family)
        for axis in (ax.xaxis, ax.yaxis):
            # The default formatter can draw a multiplier at the position of the subtitle.
            axis.set_major_formatter(_format_tick)
        for side, spine in ax.spines.items():
            spine.set(visible=side in ("left", "bottom"), color=theme.border, linewidth=1)
        return ax

    def draw_grid(self, axis: Literal["both", "x", "y"]) -> None:
        """Draw grid lines at the ticks of `axis`."""
        color = blend_colors(self.theme.background, self.theme.border, 0.4)
        self.ax.grid(True, axis=axis, color=color, linewidth=0.8, linestyle="-")

    def draw_text(self, x: float, y: float, text: str, **style: Any) -> None:
        """Draw `text` at the data coordinates (`x`, `y`). `style` is passed to `Axes.text`."""
        style = {"color": self.theme.foreground, "fontsize": 9, **style}
        self._text_artists.append(self.ax.text(x, y, text, **style))

    def set_tick_labels(self, axis: Axis, positions: Sequence[float], labels: Sequence[str], **style: Any) -> None:
        """Put ticks with `labels` at `positions` on `axis`. `style` is passed to `Axis.set_ticklabels`."""
        axis.set_ticks(positions)
        texts = [prepare_matplotlib_text(truncate_plot_label(label)) for label in labels]
        self._text_artists += axis.set_ticklabels(texts, **style)

    def draw_legend(self, entries: Sequence[LegendEntry]) -> None:
        """Draw a legend with the first 60 `entries` to the right of the axes."""
        entries = entries[:_MAX_LEGEND_ENTRIES]
        legend = self.ax.legend(
            [Line2D([], [], **style) for _, style in entries],
            # The space keeps matplotlib from hiding a label that starts with an underscore.
            [" " + truncate_plot_label(label) for label, _ in entries],
            loc="upper left",
            bbox_to_anchor=(1.01, 1),
            frameon=False,
            fontsize=8 if len(entries) > _MAX_FULL_SIZE_LEGEND_ENTRIES else 9,
            labelcolor=self.theme.foreground,
            ncols=1 + (len(entries) - 1) // _MAX_LEGEND_ROWS,
            handletextpad=0.2,
        )
        self._text_artists += legend.get_texts()

    def finalize_axes(self, default_title: str, subtitle: str, x_label: str = "", y_label: str = "") -> Axes:
        """Add the titles and axis labels, select fonts for all text, and return the axes.

        Parameters
        ----------
        default_title : str
            The title, unless the user gave one.
        subtitle : str
            Any number of lines below the title.
        x_label, y_label : str, optional
            The axis labels.
        """
        ax, theme = self.ax, self.theme
        title = default_title if self._user_title is None else sanitize_label(self._user_title)
        title_padding = 10 + 12 * len(subtitle.splitlines())
        self._text_artists += [
            ax.set_title(title, loc="left", fontsize=13, fontweight="bold", color=theme.foreground, pad=title_padding),
            ax.annotate(subtitle, (0, 1), (0, 7), "axes fraction", "offset points", fontsize=9, color=theme.muted),
            ax.set_xlabel(x_label, fontsize=10, color=theme.muted),
            ax.set_ylabel(y_label, fontsize=10, color=theme.muted),
        ]
        warn_missing_glyphs(artist.get_text() for artist in self._text_artists)
        for artist in self._text_artists:
            text = artist.get_text()
            font_families = resolve_font_families(text, artist.get_fontweight() == "bold")
            artist.set(text=prepare_matplotlib_text(text), fontfamily=font_families, parse_math=False, usetex=False)
        return ax


def validate_axes(ax: object) -> None:
    """Raise TreevizError unless `ax` is None or a single matplotlib Axes."""
    if ax is not None and not isinstance(ax, Axes):
        raise TreevizError(
            f"{format_parameter('ax')} must be a single matplotlib Axes or None; got {type(ax).__name__}. "
            "From an array of axes, select one, such as axes[0]."
        )


def _infer_theme_name(ax: Axes | None) -> str:
    # A figure with other axes keeps its face color, which is then the background of the labels.
    if ax is None or len(ax.figure.axes) <= 1:
        return "light"
    red, green, blue, alpha = to_rgba(ax.figure.get_facecolor())
    return "dark" if alpha > 0.5 and red + green + blue < 1.2 else "light"


def _format_tick(value: float, _position: float) -> str:
    thousands_separator = "," if abs(value) >= 1e4 else ""
    # Adding 0.0 converts -0.0 to 0.0.
    return f"{value + 0.0:{thousands_separator}.12g}"


def truncate_plot_label(label: str) -> str:
    """Sanitize `label`, and shorten it with an ellipsis to 32 characters."""
    label = sanitize_label(label)
    if len(label) > _MAX_LABEL_LENGTH:
        label = label[: _MAX_LABEL_LENGTH - 1] + "…"
    return wrap_in_bidi_isolate(label)


def make_marker_style(color: str, marker: str = "o") -> dict[str, Any]:
    """Return the Line2D keyword arguments for a `marker` in `color`, without a line."""
    return {"color": color, "marker": marker, "linestyle": "none", "markeredgewidth": 0, "markersize": 7}


def subsample_points(n_samples: int) -> tuple[slice | IntArray, str]:
    """Select the points of a scatter plot from `n_samples` samples. Return their indices and a label with the count."""
    if n_samples <= _MAX_SCATTER_POINTS:
        return slice(None), format_count(n_samples, "row")
    indices = np.random.RandomState(0).choice(n_samples, _MAX_SCATTER_POINTS, replace=False)
    return indices, f"{_MAX_SCATTER_POINTS:,} of {n_samples:,} rows"


def set_datetime_ticks(axis: Axis, feature: Feature) -> None:
    """If `feature` is a date or time, put the ticks of `axis` at multiples of a day, hour, minute or second."""
    time_kind = feature.input_format.time_kind
    if not time_kind:
        return
    low, high = axis.get_view_interval()
    unit_seconds = next((seconds for seconds in (SECONDS_PER_DAY, 3600, 60) if high - low > 3 * seconds), 1)
    ticks = np.multiply(MaxNLocator(4, integer=True).tick_values(low / unit_seconds, high / unit_seconds), unit_seconds)
    axis.set_ticks([tick for tick in ticks if low <= tick <= high])
    if unit_seconds == SECONDS_PER_DAY and time_kind in ("datetime", "utc"):
        time_kind = "date"
    axis.set_major_formatter(
        FuncFormatter(lambda seconds, _: format_datetime(seconds, time_kind).replace(" ", "\n", 1))
    )
