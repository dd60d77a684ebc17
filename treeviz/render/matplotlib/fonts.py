"""The conversion of fonts between treeviz and matplotlib."""

import zlib
from collections.abc import Mapping
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path
from typing import Any

from matplotlib import font_manager, rcParams, rcParamsDefault

from treeviz.scene.font_faces import load_faces
from treeviz.scene.fonts import Font, FontFamily, FontStack, find_font_for_character, get_primary_font, use_font
from treeviz.view.text_direction import ISOLATE_CONTROLS, add_bidi_isolates

_CONTROL_CHARACTERS = "\n" + ISOLATE_CONTROLS
_MISSING_GLYPH_PLACEHOLDER = "□"
_GENERIC_FAMILY_KEYS = {
    **{name: f"font.{name}" for name in ("serif", "sans-serif", "cursive", "fantasy", "monospace")},
    "sans": "font.sans-serif",
    "sans serif": "font.sans-serif",
}


def use_plot_font(font: str | None) -> AbstractContextManager[None]:
    """Return a context that uses `font`; if that is None, matplotlib's font families unless they are the defaults."""
    if font is None and (families := _read_configured_families()):
        return use_font(FontStack(families))
    return use_font(font)


def _read_configured_families() -> tuple[FontFamily, ...]:
    """Return the available families in ``font.family``, or none if it and its lists have their default values."""
    settings: Mapping[Any, Any] = rcParams
    defaults: Mapping[Any, Any] = rcParamsDefault
    names = settings["font.family"]
    list_keys = [_GENERIC_FAMILY_KEYS[name.lower()] for name in names if name.lower() in _GENERIC_FAMILY_KEYS]
    if all(settings[key] == defaults[key] for key in ("font.family", *list_keys)):
        return ()
    faces = [(_find_matplotlib_face(name, False), _find_matplotlib_face(name, True)) for name in names]
    return tuple(FontFamily(regular, bold, is_installed=True) for regular, bold in faces if regular and bold)


def _find_matplotlib_face(family_name: str, is_bold: bool) -> Font | None:
    """Return the face that matplotlib selects for `family_name`, which may be a generic family, or None."""
    weight = "bold" if is_bold else "normal"
    properties = font_manager.FontProperties(
        family=[family_name], style="normal", variant="normal", weight=weight, stretch="normal"
    )
    try:
        path = font_manager.findfont(properties, fallback_to_default=False, rebuild_if_missing=False)
    except ValueError:
        return None
    return next((font for font in load_faces(Path(path.path)) if font.face_index == path.face_index), None)


def resolve_font_families(text: str, is_bold: bool = False) -> list[str]:
    """Return the family names of the primary font and of the fallback fonts for `text`, in the weight `is_bold`."""
    fonts = [
        get_primary_font(is_bold),
        *(find_font_for_character(character, is_bold) for character in dict.fromkeys(text)),
    ]
    return list(dict.fromkeys(_register_font(font, is_bold) for font in fonts if font))


def prepare_matplotlib_text(text: str) -> str:
    """Add directional isolates to `text`, and replace each character that no font has with a placeholder.

    `warn_missing_glyphs` reports those characters once. Without the placeholder, matplotlib would warn about each.
    """
    characters = (
        character
        if character in _CONTROL_CHARACTERS or find_font_for_character(character, False)
        else _MISSING_GLYPH_PLACEHOLDER
        for character in text
    )
    return add_bidi_isolates("".join(characters))


@cache
def _register_font(font: Font, is_bold: bool) -> str:
    """Add `font` to matplotlib's font list, and return a family name that selects it in the weight `is_bold`."""
    name = font.family_name
    if not any(entry.name == name for entry in font_manager.fontManager.ttflist):
        # The list may predate the font's installation.
        font_manager.fontManager.addfont(font.path)
    selected_font = _find_matplotlib_face(name, is_bold)
    if selected_font and _get_face_key(selected_font) == _get_face_key(font):
        return name
    # The family name selects another face, such as the upright one of an italic file.
    alias = f"{name} {zlib.crc32(_get_face_key(font)):08x}"
    entry = font_manager.FontEntry(
        fname=str(font.path), index=font.face_index, name=alias, weight="bold" if is_bold else "normal", size="scalable"
    )
    font_manager.fontManager.ttflist.append(entry)
    return alias


def _get_face_key(font: Font) -> bytes:
    """Return bytes that are equal for copies of one face. The head table holds the checksum of the file."""
    return bytes(font.face.reference_table("head").data) + str(font.face_index).encode()
