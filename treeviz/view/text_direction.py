"""Directional isolates around right-to-left user text.

Every line has a left-to-right base direction. An isolate gives a name its own direction, and keeps it from reordering
the numbers and operators next to it. templates/viewer/text_direction.js applies the same rules.
"""

import re
import unicodedata
from collections.abc import Iterable

LRI, RLI, PDI = "\u2066", "\u2067", "\u2069"
ISOLATE_CONTROLS = LRI + RLI + PDI
# The Unicode blocks of Hebrew, Arabic and the other right-to-left scripts.
_RTL = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
_RTL_CHARACTER = re.compile(_RTL)
_EXISTING_ISOLATE = f"[{LRI}{RLI}][^{PDI}]*{PDI}?"
# Right-to-left words, with the punctuation between them and any brackets that start with such a word.
_RTL_PHRASE = rf"""{_RTL}(?:[\s_./'"-]*{_RTL}|\s*\({_RTL}[^(){ISOLATE_CONTROLS}]*\))*"""


def contains_rtl(text: str) -> bool:
    """Return whether `text` has a character of a right-to-left script."""
    return not text.isascii() and _RTL_CHARACTER.search(text) is not None


def wrap_in_bidi_isolate(label: str) -> str:
    """Return `label` in one isolate, whose direction is that of its first strong character."""
    if not contains_rtl(label) or label[0] in ISOLATE_CONTROLS:
        return label
    first_strong = next((kind for kind in map(unicodedata.bidirectional, label) if kind in ("L", "R", "AL")), "L")
    return f"{LRI if first_strong == 'L' else RLI}{label}{PDI}"


def add_bidi_isolates(text: str, labels: Iterable[str] = ()) -> str:
    """Isolate each of `labels` in `text`, and any other right-to-left phrase. Existing isolates are unchanged."""
    if not contains_rtl(text):
        return text
    known_labels = sorted((label for label in labels if label in text), key=len, reverse=True)
    # A label must not match the start of a longer word.
    label_patterns = [f"{re.escape(label)}(?!{_RTL})" for label in known_labels]
    pattern = "|".join([_EXISTING_ISOLATE, *label_patterns, _RTL_PHRASE])
    return re.sub(pattern, lambda match: wrap_in_bidi_isolate(match[0]), text)


def balance_isolates(lines: Iterable[str]) -> list[str]:
    """Close an isolate that spans a line break, and reopen it on the next line."""
    balanced_lines, opener = [], ""
    for line in lines:
        line = opener + line
        index = max(line.rfind(LRI), line.rfind(RLI))
        opener = line[index] if index > line.rfind(PDI) else ""
        balanced_lines.append(line + PDI if opener else line)
    return balanced_lines
