"""The PDF file structure: indirect objects, the cross-reference table and embedded font subsets."""

import zlib
from collections.abc import Mapping
from string import ascii_uppercase

import uharfbuzz

from treeviz.scene.fonts import Font


def encode_pdf_string(text: str) -> str:
    """Encode `text` as a hexadecimal PDF string in UTF-16."""
    return f"<feff{text.encode('utf-16-be').hex()}>"


class PdfFile:
    """A PDF file under construction. Objects are numbered from 1, in the order in which they are added."""

    def __init__(self) -> None:
        self._objects: list[bytes] = []

    def get_object_reference(self, offset: int = 0) -> str:
        """Return an indirect reference to the object `offset` positions after the next one to be added."""
        return f"{len(self._objects) + 1 + offset} 0 R"

    def add_object(self, entries: str, stream: bytes | None = None) -> str:
        """Add a dictionary with `entries` and an optional `stream`, which is compressed. Return its reference."""
        reference = self.get_object_reference()
        if stream is None:
            self._objects.append(f"<<{entries}>>".encode())
        else:
            compressed_stream = zlib.compress(stream, 3)
            header = f"<<{entries}/Filter/FlateDecode/Length {len(compressed_stream)}>>\nstream\n"
            self._objects.append(header.encode() + compressed_stream + b"\nendstream")
        return reference

    def add_font(self, font: Font, glyph_texts: Mapping[int, str]) -> str:
        """Embed a subset of a font, and return the reference of its font dictionary.

        Parameters
        ----------
        font : Font
            The font to embed.
        glyph_texts : mapping of int to str
            The ids of the glyphs to keep, each with its characters, so that the text can be searched and copied.
        """
        font_program = _subset_font(font, glyph_texts)
        font_name = _make_subset_name(font, font_program)
        if "glyf" in font.face.table_tags:
            subtype = "/CIDFontType2/CIDToGIDMap/Identity"
            font_file_entry = "/FontFile2 " + self.add_object(f"/Length1 {len(font_program)}", font_program)
        else:
            subtype = "/CIDFontType0"
            font_file_entry = "/FontFile3 " + self.add_object("/Subtype/OpenType", font_program)

        # PDF font metrics are in thousandths of an em.
        extents = font.harfbuzz_font.get_font_extents("ltr")
        ascent = 1000 * extents.ascender // font.units_per_em
        descent = 1000 * extents.descender // font.units_per_em
        widths = " ".join(
            f"{glyph_id}[{1000 * font.get_glyph_advance(glyph_id):.1f}]" for glyph_id in sorted(glyph_texts)
        )
        descriptor = self.add_object(
            f"/Type/FontDescriptor/FontName{font_name}/Flags 4/FontBBox[-1000 {descent} 2000 {ascent}]/ItalicAngle 0"
            f"/Ascent {ascent}/Descent {descent}/CapHeight {ascent}/StemV 80{font_file_entry}"
        )
        descendant_font = self.add_object(
            f"/Type/Font/Subtype{subtype}/BaseFont{font_name}/FontDescriptor {descriptor}/W[{widths}]"
            "/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>"
        )
        unicode_cmap = self.add_object("", _build_unicode_cmap(glyph_texts))
        return self.add_object(
            f"/Type/Font/Subtype/Type0/BaseFont{font_name}/Encoding/Identity-H/DescendantFonts[{descendant_font}]"
            f"/ToUnicode {unicode_cmap}"
        )

    def to_bytes(self, catalog: str, info: str) -> bytes:
        """Serialize the file. `catalog` and `info` reference the document catalog and the information dictionary."""
        # pdfLaTeX warns about versions above 1.5, and only OpenType fonts require 1.6.
        has_opentype_font = any(b"/Subtype/OpenType" in body[:200] for body in self._objects)
        minor_version = 6 if has_opentype_font else 5
        content = bytearray(b"%%PDF-1.%d\n%%\xe2\xe3\xcf\xd3\n" % minor_version)
        xref_entries = ["0000000000 65535 f \n"]
        for object_number, body in enumerate(self._objects, start=1):
            xref_entries.append(f"{len(content):010} 00000 n \n")
            content += b"%d 0 obj\n%s\nendobj\n" % (object_number, body)
        n_entries = len(xref_entries)
        xref_table = f"xref\n0 {n_entries}\n{''.join(xref_entries)}"
        trailer = f"trailer\n<</Size {n_entries}/Root {catalog}/Info {info}>>\nstartxref\n{len(content)}\n%%EOF\n"
        return bytes(content) + (xref_table + trailer).encode()


def _subset_font(font: Font, glyph_texts: Mapping[int, str]) -> bytes:
    flags = uharfbuzz.SubsetFlags
    subset_input = uharfbuzz.SubsetInput()
    subset_input.glyph_set.update(set(glyph_texts))
    subset_input.layout_feature_tag_set.clear()
    subset_input.flags = flags.RETAIN_GIDS | flags.NO_HINTING | flags.NOTDEF_OUTLINE | flags.CFF_IDENTITY_CHARSET
    return bytes(uharfbuzz.subset(font.face, subset_input).blob.data)


def _make_subset_name(font: Font, font_program: bytes) -> str:
    """Return a name with the six-letter tag that PDF requires of a subset. The tag is a hash of `font_program`."""
    checksum = zlib.crc32(font_program)
    tag = "".join(ascii_uppercase[checksum // 26**exponent % 26] for exponent in range(6))
    base_name = "".join(character for character in font.path.stem if character.isascii() and character.isalnum())
    return f"/{tag}+{base_name}"


def _build_unicode_cmap(glyph_texts: Mapping[int, str]) -> bytes:
    entries = (
        f"1 beginbfchar <{glyph_id:04x}> <{text.encode('utf-16-be').hex()}> endbfchar\n"
        for glyph_id, text in sorted(glyph_texts.items())
        if glyph_id and text
    )
    return (
        "/CIDInit /ProcSet findresource begin 12 dict begin begincmap\n"
        "/CIDSystemInfo <</Registry (Adobe) /Ordering (UCS) /Supplement 0>> def\n"
        "/CMapName /Adobe-Identity-UCS def /CMapType 2 def\n1 begincodespacerange <0000> <ffff> endcodespacerange\n"
        f"{''.join(entries)}endcmap CMapName currentdict /CMap defineresource pop end end\n"
    ).encode()
