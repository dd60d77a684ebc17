"""Text measurement, line wrapping and glyph shaping."""

import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import accumulate, groupby, pairwise, repeat
from typing import NamedTuple

import uharfbuzz

from treeviz.exceptions import TreevizWarning, format_items, format_parameter
from treeviz.scene.bidi_runs import split_visual_runs
from treeviz.scene.fonts import Font, FontStack, find_font_for_character, get_font_stack, get_primary_font
from treeviz.scene.shapes import TextStyle
from treeviz.view.text_direction import balance_isolates, wrap_in_bidi_isolate
from treeviz.view.theme import Theme, compute_contrast_ratio

# Without kerning and ligatures, the width of simple text is the sum of its advances, so it needs no shaping.
_OPENTYPE_FEATURES = {"kern": False, "liga": False}
_COMPLEX_CHARACTER = re.compile("[^\x00-\u02ff≤≥]")
# A word and its trailing separators. A line may break after each match.
_LINE_SEGMENT = re.compile(r"[^ _/-]*[ _/-]*")
_MAX_WRAPPED_LINES = 12
_MAX_TRUNCATED_LENGTH = 40
# The advance of a character without a font, in ems: the widest glyph that a browser may substitute.
_MISSING_GLYPH_ADVANCE = 1.0


class Glyph(NamedTuple):
    """A positioned glyph.

    Attributes
    ----------
    font : Font
        The font that contains the glyph.
    glyph_id : int
        The glyph's index in `font`.
    x, y : float
        The offset from the start of the baseline, in ems.
    text : str
        The characters that the glyph represents. Empty for all but the first glyph of a cluster.
    """

    font: Font
    glyph_id: int
    x: float
    y: float
    text: str


class _AdvanceTable(dict[str, float]):
    """The advance of each character in ems, measured on first access."""

    def __init__(self, is_bold: bool) -> None:
        self.is_bold = is_bold

    def __missing__(self, character: str) -> float:
        _, advance = shape_text(character, self.is_bold)
        self[character] = advance
        return advance


# Each cached function takes the `font_stack` in use, so that it is part of the key.
@cache
def _get_advance_table(is_bold: bool, font_stack: FontStack) -> _AdvanceTable:
    return _AdvanceTable(is_bold)


def measure_text_width(text: str, style: TextStyle) -> float:
    """Return the width of `text` in `style`, in pixels."""
    return style.font_size * _measure_em_width(text, style.is_bold, get_font_stack())


@lru_cache(maxsize=4096)
def _measure_em_width(text: str, is_bold: bool, font_stack: FontStack) -> float:
    """Return the width of `text` in ems, in the weight that `is_bold` selects."""
    if _COMPLEX_CHARACTER.search(text):
        gap = font_stack.east_asian_gap
        return shape_text(text, is_bold)[1] + (gap and gap * _count_east_asian_boundaries(text))
    return sum(map(_get_advance_table(is_bold, font_stack).__getitem__, text))


def is_east_asian(character: str) -> bool:
    """Return whether `character` is a wide or full-width one, as in Chinese, Japanese and Korean."""
    return unicodedata.east_asian_width(character) in ("W", "F")


def _count_east_asian_boundaries(text: str) -> int:
    return sum(left != right for left, right in pairwise(map(is_east_asian, text.replace(" ", ""))))


def wrap_text(text: str, style: TextStyle, max_width: float) -> list[tuple[str, float]]:
    """Break `text` into lines of at most `max_width` pixels in `style`, and return each line with its width."""
    width = measure_text_width(text, style)
    if width <= max_width:
        return [(text, width)]
    lines = [""]
    for segment in _iter_line_segments(text, style, max_width):
        if not lines[-1] or measure_text_width((lines[-1] + segment).rstrip(), style) <= max_width:
            lines[-1] += segment
        elif len(lines) < _MAX_WRAPPED_LINES:
            lines.append(segment)
        else:
            lines[-1] = lines[-1][:-2] + "…"
            break
    return [(line, measure_text_width(line, style)) for line in balance_isolates(map(str.rstrip, lines))]


def _iter_line_segments(text: str, style: TextStyle, max_width: float) -> Iterator[str]:
    """Yield the unbreakable segments of `text`. A word wider than `max_width` is split into characters."""
    for match in _LINE_SEGMENT.finditer(text):
        segment = match[0]
        if measure_text_width(segment.rstrip(), style) > max_width:
            yield from segment
        else:
            yield segment


def truncate_text(text: str, style: TextStyle, max_width: float) -> str:
    """Shorten `text` with an ellipsis to `max_width` pixels in `style`, keeping at least one character."""
    if measure_text_width(text, style) <= max_width:
        return wrap_in_bidi_isolate(text)
    text = text[:_MAX_TRUNCATED_LENGTH]
    while len(text) > 1 and measure_text_width(text + "…", style) > max_width:
        text = text[:-1]
    return wrap_in_bidi_isolate(text.rstrip() + "…")


def select_text_color(theme: Theme, fill: str) -> str:
    """Return the foreground or background color of `theme`, whichever has more contrast with `fill`."""
    return max(theme.foreground, theme.background, key=lambda color: compute_contrast_ratio(color, fill))


def is_simple_text(text: str, is_bold: bool) -> bool:
    """Return whether `text` needs no shaping, and the primary font for `is_bold` has all its glyphs."""
    return (
        not _COMPLEX_CHARACTER.search(text)
        and text.isprintable()
        and all(map(get_primary_font(is_bold).get_glyph_id, text))
    )


def shape_text(text: str, is_bold: bool) -> tuple[list[Glyph], float]:
    """Convert one line of text to positioned glyphs.

    Parameters
    ----------
    text : str
        The line, in logical order.
    is_bold : bool
        Whether to use bold fonts.

    Returns
    -------
    glyphs : list of Glyph
        The glyphs from left to right.
    width : float
        The width of the line, in ems.
    """
    return _shape_text(text, is_bold, get_font_stack())


def clear_text_caches() -> None:
    """Discard the cached widths and glyphs of whole lines."""
    _measure_em_width.cache_clear()
    _shape_text.cache_clear()


@lru_cache(maxsize=4096)
def _shape_text(text: str, is_bold: bool, font_stack: FontStack) -> tuple[list[Glyph], float]:
    # Single characters go through HarfBuzz, because the advance table is filled from them.
    if len(text) > 1 and is_simple_text(text, is_bold):
        font = get_primary_font(is_bold)
        offsets = [0.0, *accumulate(map(_get_advance_table(is_bold, font_stack).__getitem__, text))]
        glyph_ids = map(font.get_glyph_id, text)
        return list(map(Glyph, repeat(font), glyph_ids, offsets, repeat(0.0), text)), offsets[-1]
    return _shape_with_harfbuzz(text, is_bold)


def _shape_with_harfbuzz(text: str, is_bold: bool) -> tuple[list[Glyph], float]:
    glyphs = []
    pen_x = 0.0
    for font, run_text, is_rtl in _iter_font_runs(text, is_bold):
        buffer = uharfbuzz.Buffer()
        buffer.add_codepoints(list(map(ord, run_text)))
        buffer.direction = "rtl" if is_rtl else "ltr"
        buffer.guess_segment_properties()
        uharfbuzz.shape(font.harfbuzz_font, buffer, _OPENTYPE_FEATURES)

        cluster_starts = sorted({info.cluster for info in buffer.glyph_infos})
        cluster_texts = {start: run_text[start:stop] for start, stop in pairwise([*cluster_starts, len(run_text)])}
        for info, position in zip(buffer.glyph_infos, buffer.glyph_positions):
            # After shaping, HarfBuzz stores the glyph id in `codepoint`.
            glyph_id = info.codepoint
            x = pen_x + position.x_offset / font.units_per_em
            y = position.y_offset / font.units_per_em
            glyphs.append(Glyph(font, glyph_id, x, y, cluster_texts.pop(info.cluster, "")))
            pen_x += position.x_advance / font.units_per_em if glyph_id else _MISSING_GLYPH_ADVANCE
    return glyphs, pen_x


def _iter_font_runs(text: str, is_bold: bool) -> Iterator[tuple[Font, str, bool]]:
    """Yield the runs of one font and one direction from left to right, each with whether it is right-to-left."""
    primary_font = get_primary_font(is_bold)
    for run_text, is_rtl in split_visual_runs(text):
        font_groups = groupby(run_text, lambda character: find_font_for_character(character, is_bold) or primary_font)
        font_runs = [(font, "".join(characters), is_rtl) for font, characters in font_groups]
        yield from reversed(font_runs) if is_rtl else font_runs


def warn_missing_glyphs(texts: Iterable[str]) -> None:
    """Issue one TreevizWarning if `texts` contain printable characters that no installed font has."""
    missing_characters = [
        character
        for character in sorted(set("".join(texts)))
        if character.isprintable() and not find_font_for_character(character, False)
    ]
    if missing_characters:
        from treeviz.scene.script_fonts import recommend_font_family

        families = list(dict.fromkeys(map(recommend_font_family, missing_characters)))
        warnings.warn(
            f"No installed font has a glyph for {format_items(missing_characters, 5)}. "
            f"Install {format_items(families, 5)}, pass a font file as {format_parameter('font')}, or save as SVG.",
            TreevizWarning,
            stacklevel=2,
        )
