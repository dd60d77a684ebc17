"""The family of Noto fonts that covers each script."""

import unicodedata

from fontTools import unicodedata as script_data

_CJK_FAMILY = "Noto Sans CJK"
# Keys are ISO 15924 codes. Every other script's family is "Noto Sans" and the script's name.
_FAMILIES_BY_SCRIPT = {
    **dict.fromkeys(("Latn", "Grek", "Cyrl", "Zinh"), "Noto Sans"),
    **dict.fromkeys(("Hani", "Hira", "Kana", "Hang", "Bopo"), _CJK_FAMILY),
    "Brai": "Noto Sans Symbols 2",
    "Nkoo": "Noto Sans NKo",
    "Tibt": "Noto Serif Tibetan",
}
_COMMON_SCRIPT = "Zyyy"
_EMOJI_BLOCK_KEYWORDS = ("Emoticons", "Pictographs", "Transport", "Dingbats")


def recommend_font_family(character: str) -> str:
    """Return the name of a free font family that covers the script of `character`."""
    script = min(script_data.script_extension(character))
    if script != _COMMON_SCRIPT:
        return _FAMILIES_BY_SCRIPT.get(script) or f"Noto Sans {script_data.script_name(script)}"
    # Symbols and punctuation belong to no script.
    block = script_data.block(character)
    if any(keyword in block for keyword in _EMOJI_BLOCK_KEYWORDS):
        return "Noto Emoji"
    if "CJK" in block or "Fullwidth" in block:
        return _CJK_FAMILY
    if "Math" in block:
        return "Noto Sans Math"
    if "Music" in block:
        return "Noto Music"
    return "Noto Sans Symbols 2" if unicodedata.category(character) == "So" else "Noto Sans"
