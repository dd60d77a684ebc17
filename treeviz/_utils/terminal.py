"""Prevents text from data from being interpreted as terminal escape sequences."""

import re

# C0 and C1 controls except tab and line feed, DEL, Unicode line separators, and bidirectional overrides.
_CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def escape_control_characters(text: str) -> str:
    r"""Replace each control character in `text`, except line feed and tab, with its Python escape sequence.

    >>> print(escape_control_characters("\x1b[31mred\r\x9b"))
    \x1b[31mred\r\x9b
    """
    return _CONTROL_CHARACTERS.sub(lambda match: ascii(match[0])[1:-1], text)
