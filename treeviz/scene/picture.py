"""Selects the style and the visible nodes of a picture, so that it fits its size without shrinking its text."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from treeviz._utils.language import translate
from treeviz.exceptions import TreevizError, format_parameter
from treeviz.options.render import RenderOptions
from treeviz.scene.cards import build_card_body
from treeviz.scene.compose import SceneDraft, compose_scene, format_reduce_size_hint, get_margin
from treeviz.scene.indented.table import IndentedTable, split_into_pages
from treeviz.scene.shapes import PIXELS_PER_INCH, Scene
from treeviz.scene.styles import COMPACT_INDENTED, INDENTED, Style, select_styles
from treeviz.tree.tree import Tree
from treeviz.view.expansion import rank_splits
from treeviz.view.tree_view import TreeView
from treeviz.view.visible_subtree import PAGE_LIMITS, Expansion

PAPER_INCHES = {"a4": (210 / 25.4, 297 / 25.4), "letter": (8.5, 11)}
PAPER_MARGIN_INCHES = 20 / 25.4
_SLIDE_INCHES = (40 / 3, 7.5)
_DEFAULT_MAX_PIXELS = 1400
# By default, cards with charts are kept if they show this many leaves and collapsed nodes.
_MIN_USEFUL_LEAVES = 5
# The shortest form of a long highlighted path: its first and its last split.
_MIN_PATH_SPLITS = 2


class Picture(NamedTuple):
    """A `scene`, and the `view` that it shows."""

    view: TreeView
    scene: Scene


class _Attempt(NamedTuple):
    view: TreeView
    draft: SceneDraft


def build_picture(tree: Tree, options: RenderOptions, format_name: str, max_nodes: int) -> Picture:
    """Draw `tree` with `options`, for the format `format_name`, which supports `max_nodes` visible nodes."""
    fitter = _PictureFitter(tree, options, format_name, max_nodes)
    view, draft = fitter.fit_picture() or fitter.reject_size()
    return Picture(view, draft.build_scene())


def build_pages(tree: Tree, options: RenderOptions, format_name: str, max_nodes: int) -> list[Scene]:
    """Draw as `build_picture` does with `tree`, `options`, `format_name` and `max_nodes`, on one or more pages.

    If `depth` asks for more nodes than fit in `size`, the indented layout continues over pages.
    """
    fitter = _PictureFitter(tree, options, format_name, max_nodes)
    attempt = fitter.fit_picture()
    pages = [] if attempt else fitter.fit_pages()
    return [draft.build_scene() for draft in pages or [(attempt or fitter.reject_size()).draft]]


def get_size_inches(size: str | Sequence[float]) -> tuple[float, float]:
    """Return the largest width and height that the option `size` allows."""
    if not isinstance(size, str):
        return size[0], size[1]
    if size not in PAPER_INCHES:
        return _SLIDE_INCHES
    width, height = PAPER_INCHES[size]
    return width - 2 * PAPER_MARGIN_INCHES, height - 2 * PAPER_MARGIN_INCHES


class _PictureFitter:
    """Tries styles and sets of nodes. Estimates rule out most of them before any text is measured."""

    def __init__(self, tree: Tree, options: RenderOptions, format_name: str, max_nodes: int) -> None:
        self._tree, self._options = tree, options
        self._format_name, self._max_nodes = format_name, max_nodes
        self._styles = select_styles(options)
        self._max_width = self._max_height = _DEFAULT_MAX_PIXELS if options.depth is None else math.inf
        if options.size is not None:
            pixels = (math.floor(inches * PIXELS_PER_INCH + 1e-6) for inches in get_size_inches(options.size))
            self._max_width, self._max_height = pixels
        self._base_view = view = TreeView(tree, options, PAGE_LIMITS, draws_mix=True, expansion=Expansion(()))
        self._root_index = view.root_index
        path = view.decision_path.nodes[:-1] if view.decision_path else []
        self._path_splits = path[path.index(self._root_index) :] if self._root_index in path else []
        self._has_fixed_nodes = options.depth is not None or options.path_only
        self._rank_splits = cache(self._rank_splits_uncached)

    def fit_picture(self) -> _Attempt | None:
        """Return the preferred picture that fits, if there is one."""
        styles, options = self._styles, self._options
        if self._max_width == math.inf:
            return self._draw_attempt(styles[0], None)
        diagnostics = self._tree.annotations.diagnostics
        if options.size is None and diagnostics and options.charts is not False and styles[0].layout == "tidy":
            rich_styles = [style for style in styles if style.layout == "tidy" and not style.is_compact]
            attempt = self._fit_whole_tree(rich_styles) or self._fit_collapsed_tree(rich_styles[0])
            if attempt and (
                not attempt.view.is_collapsed.any() or attempt.view.topology.n_leaves >= _MIN_USEFUL_LEAVES
            ):
                return attempt
            styles = [style for style in styles if style not in rich_styles] or styles
        # The indented layout shows the most nodes, but without a size, cards are the default.
        if options.size is None and self._styles[0].layout == "tidy" and not diagnostics:
            collapsed_styles = styles
        else:
            collapsed_styles = styles[-2:] if INDENTED in styles else styles[::-1]
        attempt = self._fit_whole_tree(styles)
        for style in collapsed_styles:
            attempt = attempt or self._fit_collapsed_tree(style)
        attempt = attempt or self._fit_elided_path(styles[-1])
        # The estimates may have ruled out a picture that fits.
        return attempt or next(filter(self._fits_size, [self._draw_smallest()]), None)

    def _fit_whole_tree(self, styles: Sequence[Style]) -> _Attempt | None:
        expansion = None
        if not self._has_fixed_nodes:
            max_splits = max(map(self._estimate_max_splits, styles))
            if self._root_index == 0 and self._tree.n_nodes - self._tree.n_leaves > max_splits:
                return None
            splits = self._rank_splits(max_splits + 1, math.inf)
            if len(splits) > max_splits:
                return None
            expansion = Expansion(splits, shows_all_pruned=True)
        view = self._base_view.copy_with_nodes(self._options, expansion)
        attempts = (self._draw_attempt(style, expansion) for style in styles if self._may_fit(style, view))
        return next(filter(self._fits_size, attempts), None)

    def _fit_collapsed_tree(self, style: Style) -> _Attempt | None:
        if self._has_fixed_nodes:
            return None
        cross_limit, depth_limit = self._order_axes(style, self._max_width, self._max_height)
        n_splits, min_splits = self._estimate_max_splits(style, is_typical=True), max(len(self._path_splits), 1)
        max_depth = depth_limit // style.level_length - 1 if style.level_length else math.inf
        if min_splits > self._estimate_max_splits(style) or min_splits > max_depth:
            return None
        while True:
            splits = self._rank_splits(n_splits, max_depth)
            attempt = view, draft = self._draw_attempt(style, Expansion(splits))
            if self._fits_size(attempt):
                return attempt
            cross_size, depth_size = self._order_axes(style, draft.width, draft.height)
            body_breadth, body_length = self._order_axes(style, draft.body.width, draft.body.height)
            n_levels = len(view.topology.levels)
            if depth_size > depth_limit and min(max_depth, n_levels - 1) > 1:
                excess_levels = math.ceil((depth_size - depth_limit) / body_length * n_levels)
                max_depth = max(min(max_depth, n_levels - 1) - excess_levels, 1)
            elif len(splits) > min_splits:
                fraction = 1 - max(cross_size - cross_limit, 0) / body_breadth
                n_splits = min(len(splits) - 1, int((len(splits) + 1) * fraction) - 1)
            else:
                return None

    def _fit_elided_path(self, style: Style) -> _Attempt | None:
        """Shorten the highlighted path until it fits."""
        n_splits = min(len(self._path_splits) - 2, 2 * self._estimate_max_splits(style))
        while self._options.depth is None and n_splits >= _MIN_PATH_SPLITS:
            attempt = self._draw_attempt(style, Expansion(self._path_splits, n_splits))
            if self._fits_size(attempt):
                return attempt
            fraction = min(self._max_width / attempt.draft.width, self._max_height / attempt.draft.height)
            n_splits = min(n_splits - 1, max(int(n_splits * fraction), _MIN_PATH_SPLITS))
        return None

    def fit_pages(self) -> list[SceneDraft]:
        """Return the pages of the indented layout, or none if the options or the size rule it out."""
        if self._options.depth is None or INDENTED not in self._styles:
            return []
        view = self._make_view(COMPACT_INDENTED, None)
        table = IndentedTable(view, self._max_width - 2 * get_margin(self._max_width))

        def compose_page(positions: list[int], number: int, n_pages: int) -> SceneDraft:
            body = table.build_body(positions)
            page_label = translate("Page {number} of {count}.").format(number=number, count=n_pages)
            return compose_scene(view, body._replace(footnotes=[*body.footnotes, page_label]), self._max_width)

        empty_page = compose_page([], 1, 1)
        max_rows_height = int(self._max_height) - empty_page.height
        if empty_page.width > self._max_width or max(table.row_heights) > max_rows_height:
            return []
        pages = split_into_pages(table, view, max_rows_height)
        return [compose_page(positions, number, len(pages)) for number, positions in enumerate(pages, start=1)]

    def _draw_smallest(self) -> _Attempt:
        """Return the root, its children and the ends of the highlighted path, in the style that overflows least."""
        expansion = None
        if self._options.depth is None:
            expansion = Expansion(self._rank_splits(1, math.inf), _MIN_PATH_SPLITS)
        return min(
            (self._draw_attempt(style, expansion) for style in self._styles[-2:]),
            key=lambda attempt: max(attempt.draft.width / self._max_width, attempt.draft.height / self._max_height),
        )

    def reject_size(self) -> _Attempt:
        """Raise the error that names a sufficient size. Without the option `size`, return the smallest picture."""
        options, fitter, attempt = self._options, self, self._draw_smallest()
        if options.size is None:
            return attempt
        width = height = 0.0
        # Margins and columns grow with the size, so a larger size may need a little more again.
        while not fitter._fits_size(attempt):
            sizes = (math.ceil(10 * pixels / PIXELS_PER_INCH) / 10 for pixels in attempt.draft[:2])
            width, height = map(max, (width, height), sizes)
            fitter = _PictureFitter(
                self._tree, replace(options, size=(width, height)), self._format_name, self._max_nodes
            )
            attempt = fitter._draw_smallest()
        remedy = "Use a size of at least that."
        if options.depth is not None:
            remedy = f"Use that size, remove {format_parameter('depth')}, or save as PDF, which continues over pages."
        raise TreevizError(
            f"The picture needs {width:g} by {height:g} inches to keep its text legible, and has "
            f"{self._max_width / PIXELS_PER_INCH:.3g} by {self._max_height / PIXELS_PER_INCH:.3g}. {remedy}"
        )

    def _rank_splits_uncached(self, max_count: int, max_depth: float) -> list[int]:
        return rank_splits(self._tree, self._root_index, self._path_splits, max_count, max_depth)

    def _estimate_max_splits(self, style: Style, is_typical: bool = False) -> int:
        """Return a bound on the splits that fit in `style`, or with `is_typical`, a little more than usually do."""
        cross_limit, _ = self._order_axes(style, self._max_width, self._max_height)
        n_leaves = cross_limit / style.leaf_breadth
        if style.layout == "indented":
            n_leaves /= 2
        elif not is_typical:
            # Leaves at different depths can share their space.
            n_leaves *= 2
        elif style.is_vertical_list:
            n_leaves *= 0.6
        return max(min(int(n_leaves) - is_typical, self._max_nodes // 2 - 1), 1)

    def _may_fit(self, style: Style, view: TreeView) -> bool:
        cross_limit, depth_limit = self._order_axes(style, self._max_width, self._max_height)
        levels = view.topology.levels
        n_abreast = len(view) if style.layout == "indented" else max(level.stop - level.start for level in levels)
        # The estimates are for the default fields.
        tolerance = 1 if self._options.fields is None or style.layout == "indented" else 0.6
        breadth, length = n_abreast * style.leaf_breadth, (len(levels) - 1) * style.level_length
        return tolerance * breadth <= cross_limit and tolerance * length <= depth_limit

    @staticmethod
    def _order_axes(style: Style, width: float, height: float) -> tuple[float, float]:
        """Return `width` and `height` as the extents on the cross axis and the depth axis of `style`."""
        return (height, width) if style.is_vertical_list else (width, height)

    def _fits_size(self, attempt: _Attempt) -> bool:
        return attempt.draft.width <= self._max_width and attempt.draft.height <= self._max_height

    def _make_view(self, style: Style, expansion: Expansion | None) -> TreeView:
        view = self._base_view.copy_with_nodes(style.apply_to(self._options), expansion, style.is_compact)
        if len(view) > self._max_nodes:
            raise TreevizError(
                f"The picture would have {len(view):,} nodes; {self._format_name} output supports at most "
                f"{self._max_nodes:,}. {format_reduce_size_hint()}, or save the tree as rules."
            )
        return view

    def _draw_attempt(self, style: Style, expansion: Expansion | None) -> _Attempt:
        view = self._make_view(style, expansion)
        if style.layout == "indented":
            body = IndentedTable(view, self._max_width - 2 * get_margin(self._max_width)).build_body()
        else:
            body = build_card_body(view)
        return _Attempt(view, compose_scene(view, body, self._max_width))
