"""Subsets of the fonts in use, embedded in SVG and HTML for readers who have not installed them."""

from base64 import b64encode
from collections.abc import Iterable

import uharfbuzz

from treeviz.scene.fonts import Font, get_font_stack


def format_font_face_rules(texts: Iterable[str]) -> str:
    """Return CSS rules that embed the glyphs of `texts`, or "" without reading them for the default font."""
    families = get_font_stack().families
    if not families:
        return ""
    characters = sorted(set().union(*texts))
    rules = [
        _format_font_face_rule(family.embedded_name, weight, font, characters)
        for family in families
        for weight, font in (("normal", family.regular), ("bold", family.bold))
    ]
    return "".join(rules)


def _format_font_face_rule(family_name: str, weight: str, font: Font, characters: list[str]) -> str:
    code_points = [ord(character) for character in characters if font.has_glyph(character)]
    if not code_points:
        return ""
    subset_input = uharfbuzz.SubsetInput()
    subset_input.unicode_set.update(set(code_points))
    subset_input.flags = uharfbuzz.SubsetFlags.NO_HINTING
    font_program = b64encode(uharfbuzz.subset(font.face, subset_input).blob.data).decode()
    # With ranges, the subsets of several pictures on one page combine.
    ranges = ",".join(f"U+{code_point:x}" for code_point in code_points)
    return (
        f"@font-face{{font-family:{family_name};font-weight:{weight};unicode-range:{ranges};"
        f"src:url(data:font/otf;base64,{font_program})}}"
    )
