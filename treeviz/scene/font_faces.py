"""The faces of font files, and the selection of a family's regular and bold face."""

import os
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path

import uharfbuzz

REGULAR_WEIGHT = 400
BOLD_WEIGHT = 700
_NORMAL_WIDTH = 100
_OUTLINE_TABLES = frozenset({"glyf", "CFF "})
_FAMILY_NAME_IDS = (uharfbuzz.OTNameIdPredefined.FONT_FAMILY, uharfbuzz.OTNameIdPredefined.TYPOGRAPHIC_FAMILY)


class Font:
    """One face of a font file, loaded by HarfBuzz.

    Parameters
    ----------
    path : Path
        A TrueType or OpenType file, or a collection.
    face_index : int
        The index of the face in a collection.
    face : uharfbuzz.Face
        The face, or a static instance of it.

    Attributes
    ----------
    get_glyph_id : callable
        Returns the glyph id of a character, or 0 if the font has none. Results are cached.
    """

    def __init__(self, path: Path, face_index: int, face: uharfbuzz.Face) -> None:
        self.path = path
        self.face_index = face_index
        self.face = face
        self.harfbuzz_font = uharfbuzz.Font(face)
        self.units_per_em: int = face.upem
        self.get_glyph_id = cache(self._look_up_glyph_id)

    def _look_up_glyph_id(self, character: str) -> int:
        return int(self.harfbuzz_font.get_nominal_glyph(ord(character)) or 0)

    def has_glyph(self, character: str) -> bool:
        """Return whether the font has a glyph for `character`."""
        return bool(self.get_glyph_id(character))

    def get_glyph_advance(self, glyph_id: int) -> float:
        """Return the horizontal advance of the glyph `glyph_id`, in ems."""
        return float(self.harfbuzz_font.get_glyph_h_advance(glyph_id)) / self.units_per_em

    @property
    def family_name(self) -> str:
        """The name that the face shares with its bold and italic styles."""
        return str(self.face.get_name(_FAMILY_NAME_IDS[0]) or self.path.stem)

    @property
    def family_aliases(self) -> set[str]:
        """The face's family name and typographic family name, in every language that it has."""
        entries = (entry for entry in self.face.list_names() if entry.name_id in _FAMILY_NAME_IDS)
        return {self.family_name, *filter(None, (self.face.get_name(*entry) for entry in entries))}

    @property
    def weight(self) -> float:
        """The weight, on the scale of CSS."""
        return float(self.harfbuzz_font.get_style_value(uharfbuzz.StyleTag.WEIGHT))

    @property
    def width(self) -> float:
        """The width, as a percentage of the family's normal width."""
        return float(self.harfbuzz_font.get_style_value(uharfbuzz.StyleTag.WIDTH))

    @property
    def is_bold(self) -> bool:
        """Whether the face is the bold one of `family_name`."""
        style_name = self.face.get_name(uharfbuzz.OTNameIdPredefined.FONT_SUBFAMILY) or ""
        return self.weight == BOLD_WEIGHT or "bold" in style_name.lower()

    @property
    def is_italic(self) -> bool:
        """Whether the face is italic or oblique."""
        get_style_value = self.harfbuzz_font.get_style_value
        return bool(get_style_value(uharfbuzz.StyleTag.ITALIC) or get_style_value(uharfbuzz.StyleTag.SLANT_ANGLE))


def load_faces(path: Path) -> tuple[Font, ...]:
    """Return the outline faces in the file `path`. An unreadable file, a bitmap font or another format has none."""
    if not (os.access(path, os.R_OK) and path.is_file()):
        return ()
    status = path.stat()
    return _load_faces(path, (status.st_mtime_ns, status.st_size))


@cache
def _load_faces(path: Path, file_version: tuple[int, int]) -> tuple[Font, ...]:
    """Load the faces of `path`. `file_version` is only a cache key, which changes if the file is replaced."""
    if not path.stat().st_size:
        return ()
    blob = uharfbuzz.Blob.from_file_path(str(path))
    faces = (uharfbuzz.Face(blob, index) for index in range(uharfbuzz.Face(blob).count))
    return tuple(
        Font(path, index, face)
        for index, face in enumerate(faces)
        if _OUTLINE_TABLES.intersection(face.table_tags) and face.glyph_count
    )


def select_face(faces: Sequence[Font], weight: int) -> Font:
    """Return the upright face of normal width among `faces` that is nearest to `weight`."""

    def get_distance(font: Font) -> tuple[bool, float, float]:
        return font.is_italic, abs(font.width - _NORMAL_WIDTH), abs(_get_nearest_weight(font, weight) - weight)

    return _instantiate_face(min(faces, key=get_distance), weight)


def select_bold_sibling(regular_font: Font, faces: Iterable[Font]) -> Font:
    """Return the face nearest to bold among `faces`, which include the source of `regular_font`, in its style."""

    def get_style(font: Font) -> tuple[str, bool, float]:
        return font.family_name, font.is_italic, font.width

    siblings = [font for font in faces if get_style(font) == get_style(regular_font)]
    return select_face(siblings, BOLD_WEIGHT)


def _get_nearest_weight(font: Font, weight: int) -> float:
    for axis in font.face.axis_infos:
        if axis.tag == "wght":
            return float(min(max(weight, axis.min_value), axis.max_value))
    return font.weight


@cache
def _instantiate_face(font: Font, weight: int) -> Font:
    """Return a static instance of a variable `font` at `weight`, because PDF has no variable fonts."""
    if not font.face.has_var_data:
        return font
    subset_input = uharfbuzz.SubsetInput()
    subset_input.keep_everything()
    subset_input.pin_all_axes_to_default(font.face)
    subset_input.pin_axis_location(font.face, "wght", _get_nearest_weight(font, weight))
    return Font(font.path, font.face_index, uharfbuzz.Face(uharfbuzz.subset(font.face, subset_input).blob))
