"""Font discovery, the fonts in use, and a fallback font for each character."""

import os
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from treeviz.exceptions import TreevizError, format_items, format_parameter
from treeviz.scene.font_faces import BOLD_WEIGHT, REGULAR_WEIGHT, load_faces, select_bold_sibling, select_face
from treeviz.scene.font_faces import Font as Font

_DEFAULT_CSS_FAMILIES = "'Liberation Sans',Arial,Helvetica,sans-serif"
_CSS_ESCAPED_CHARACTER = re.compile(r"[^\w .-]")
_FONT_DIRECTORIES = (
    "/usr/share/fonts",
    "/usr/local/share/fonts",
    "~/.local/share/fonts",
    "~/.fonts",
    "/System/Library/Fonts",
    "/Library/Fonts",
    "~/Library/Fonts",
    "${WINDIR}/Fonts",
    "${LOCALAPPDATA}/Microsoft/Windows/Fonts",
)
_FONT_SUFFIXES = (".ttf", ".otf", ".ttc")
# These fonts have the same advance widths as those in _DEFAULT_CSS_FAMILIES.
_PREFERRED_REGULAR_FILES = ("liberationsans-regular.ttf", "arial.ttf")
_PREFERRED_BOLD_FILES = ("liberationsans-bold.ttf", "arial bold.ttf", "arialbd.ttf")
_VARIANT_KEYWORDS = ("italic", "oblique", "mono", "condensed", "light", "thin")
_MAX_SUGGESTIONS = 5


class FontFamily(NamedTuple):
    """The `regular` and `bold` faces of a family. `is_installed` is whether its name alone selects them."""

    regular: Font
    bold: Font
    is_installed: bool

    @property
    def embedded_name(self) -> str:
        """The CSS family name of an embedded copy, which differs between fonts with one family name."""
        # The head table holds the checksum of the whole file.
        headers = b"".join(font.face.reference_table("head").data for font in (self.regular, self.bold))
        return f"treeviz-{zlib.crc32(self.regular.family_name.encode() + headers):08x}"


class FontStack(NamedTuple):
    """Everything that the width of a text depends on.

    Attributes
    ----------
    families : tuple of FontFamily
        The families that precede the default font, in order of preference.
    east_asian_gap : float
        The space between East Asian and other text, in ems, which office applications insert.
    """

    families: tuple[FontFamily, ...] = ()
    east_asian_gap: float = 0


_DEFAULT_FONT_STACK = FontStack()
_font_stack = ContextVar("font_stack", default=_DEFAULT_FONT_STACK)
# Returns the stack in use. Every cache of text measurements has it in its key.
get_font_stack = _font_stack.get


@contextmanager
def use_font(font: str | os.PathLike[str] | FontStack | None) -> Iterator[None]:
    """Measure and draw text in `font` within the block. Other threads are not affected.

    Parameters
    ----------
    font : str, path, FontStack or None
        The name of an installed family, a font file, or a whole stack. None keeps the font in use.
    """
    if isinstance(font, str | os.PathLike):
        font = FontStack((_resolve_font_family(os.fspath(font)),))
    token = _font_stack.set(get_font_stack() if font is None else font)
    try:
        yield
    finally:
        _font_stack.reset(token)


def get_css_font_family() -> str:
    """Return the CSS font-family of the font in use. It is safe in a style sheet and a double-quoted attribute."""
    names: list[str] = []
    for family in get_font_stack().families:
        # Vector editors ignore embedded fonts, and some read only the first name.
        family_names = [family.regular.family_name, family.embedded_name]
        names += family_names if family.is_installed else reversed(family_names)
    escaped_names = (_CSS_ESCAPED_CHARACTER.sub(lambda match: f"\\{ord(match[0]):x} ", name) for name in names)
    return "".join(f"'{name}'," for name in escaped_names) + _DEFAULT_CSS_FAMILIES


def get_primary_font(is_bold: bool) -> Font:
    """Return the first font in use, in the weight that `is_bold` selects."""
    for family in get_font_stack().families:
        return family.bold if is_bold else family.regular
    return _get_default_font(is_bold)


def find_font_for_character(character: str, is_bold: bool) -> Font | None:
    """Return the best font with a glyph for `character`, or None. `is_bold` selects the preferred weight."""
    for family in get_font_stack().families:
        font = family.bold if is_bold else family.regular
        if font.has_glyph(character):
            return font
    return _find_fallback_font(character, is_bold)


def _resolve_font_family(font: str) -> FontFamily:
    """Return the family that `font` names, or whose file it is."""
    path = Path(os.path.expanduser(font))  # noqa: PTH111 - Path.expanduser raises for an unknown user.
    if path.suffix.lower() not in _FONT_SUFFIXES and _normalize_family_name(font) in _index_installed_families():
        faces = _index_installed_families()[_normalize_family_name(font)]
        return FontFamily(select_face(faces, REGULAR_WEIGHT), select_face(faces, BOLD_WEIGHT), is_installed=True)
    if path.suffix.lower() in _FONT_SUFFIXES or os.path.isfile(path):  # noqa: PTH113 - False for too long a name.
        return _load_font_family(path.resolve(), font)
    raise TreevizError(
        f"{format_parameter('font', font)} is neither an installed font family nor a file. {_suggest_families(font)}"
    )


def _load_font_family(path: Path, font: str) -> FontFamily:
    """Return the first family in the file `path`, with its bold face from the same directory."""
    faces = load_faces(path)
    if not faces:
        problem = "is not a readable outline font" if os.path.lexists(path) else "does not exist"
        raise TreevizError(
            f"The file {format_parameter('font', font)} {problem}. "
            f"Pass a file of type {', '.join(_FONT_SUFFIXES)}, or the name of an installed font family."
        )
    regular = select_face([face for face in faces if face.family_name == faces[0].family_name], REGULAR_WEIGHT)
    sibling_paths = sorted(sibling for sibling in path.parent.glob("*") if sibling.suffix.lower() in _FONT_SUFFIXES)
    sibling_faces = [*faces, *(face for sibling in sibling_paths for face in load_faces(sibling))]
    return FontFamily(regular, select_bold_sibling(regular, sibling_faces), is_installed=False)


def _suggest_families(font: str) -> str:
    """Return a sentence with the installed families whose names are nearest to `font`."""
    from difflib import get_close_matches

    names = {
        key: min(name for name in faces[0].family_aliases if _normalize_family_name(name) == key)
        for key, faces in sorted(_index_installed_families().items())
    }
    query = _normalize_family_name(font)
    keys = get_close_matches(query, names, _MAX_SUGGESTIONS) + [key for key in names if query and query in key]
    if not keys:
        return f"Choose from {format_items(names.values())}."
    return f"Near matches: {format_items([names[key] for key in dict.fromkeys(keys)][:_MAX_SUGGESTIONS])}."


def _normalize_family_name(name: str) -> str:
    return "".join(name.casefold().split())


@cache
def _index_installed_families() -> dict[str, list[Font]]:
    """Return the faces of each installed family, and of those that matplotlib ships, by normalized name."""
    faces_by_name = defaultdict(list)
    for path in (*_find_installed_fonts(), *sorted(_get_bundled_font_path(False).parent.glob("*.ttf"))):
        for face in _load_text_faces(path):
            for name in set(map(_normalize_family_name, face.family_aliases)):
                faces_by_name[name].append(face)
    return dict(faces_by_name)


@cache
def _get_default_font(is_bold: bool) -> Font:
    """Return Liberation Sans or Arial if installed, else DejaVu Sans, in the weight that `is_bold` selects."""
    file_names = _PREFERRED_BOLD_FILES if is_bold else _PREFERRED_REGULAR_FILES
    paths = [path for file_name in file_names for path in _find_installed_fonts() if path.name.lower() == file_name]
    return next(face for path in (*paths, _get_bundled_font_path(is_bold)) for face in load_faces(path))


@cache
def _find_fallback_font(character: str, is_bold: bool) -> Font | None:
    return next((font for font in _iter_fallback_fonts(is_bold) if font.has_glyph(character)), None)


def _iter_fallback_fonts(is_bold: bool) -> Iterator[Font]:
    """Yield the default font, and then the other usable fonts, starting with those most similar to it."""

    def get_sort_key(path: Path) -> tuple[bool, bool, bool]:
        file_name = path.name.lower()
        is_variant = any(keyword in file_name for keyword in _VARIANT_KEYWORDS)
        has_other_weight = ("bold" in file_name) != is_bold
        return is_variant, "serif" in file_name, has_other_weight

    yield _get_default_font(is_bold)
    for path in (_get_bundled_font_path(is_bold), *sorted(_find_installed_fonts(), key=get_sort_key)):
        yield from _load_text_faces(path)[:1]


@cache
def _load_text_faces(path: Path) -> tuple[Font, ...]:
    # The Last Resort font maps every character to a placeholder glyph.
    return () if "lastresort" in path.name.lower() else load_faces(path)


def _get_bundled_font_path(is_bold: bool) -> Path:
    """Return the path of DejaVu Sans, which matplotlib ships and which is therefore always available."""
    module_spec = find_spec("matplotlib")
    assert module_spec is not None
    assert module_spec.origin is not None
    file_name = "DejaVuSans-Bold.ttf" if is_bold else "DejaVuSans.ttf"
    return Path(module_spec.origin).parent / "mpl-data/fonts/ttf" / file_name


@cache
def _find_installed_fonts() -> list[Path]:
    file_paths: list[str] = []
    for directory in _FONT_DIRECTORIES:
        for parent, _, file_names in os.walk(Path(os.path.expandvars(directory)).expanduser()):
            file_paths += [f"{parent}/{file_name}" for file_name in file_names]
    return [Path(path) for path in sorted(file_paths) if path.lower().endswith(_FONT_SUFFIXES)]
