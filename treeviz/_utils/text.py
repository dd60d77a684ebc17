"""Plurals and lists in sentences."""

from collections.abc import Sequence
from itertools import takewhile

from treeviz._utils.language import (
    format_integer,
    get_catalogue,
    select_plural_form,
    translate,
)


def format_count(count: int, noun: str, plural: str = "") -> str:
    """Return `count` followed by `noun`, or by its `plural`, which defaults to `noun` with an "s".

    The phrase is translated if the current language's catalogue has the message "{count} noun".

    >>> format_count(1, "row"), format_count(1200, "row")
    ('1 row', '1,200 rows')
    """
    plural = plural or f"{noun}s"
    if get_catalogue():
        templates = f"{{count}} {noun}", f"{{count}} {plural}"
        if (template := select_plural_form(*templates, count)) not in templates:
            return template.format(count=format_integer(count))
    return f"1 {noun}" if count == 1 else f"{count:,} {plural}"


def join_with_conjunction(items: Sequence[str], conjunction: str = "and") -> str:
    """Join `items` with commas, and the last two with `conjunction`, "and" or "or", in the current language."""
    if len(items) > 1 and get_catalogue():
        template = translate("{items} or {last}") if conjunction == "or" else translate("{items} and {last}")
        return template.format(items=", ".join(items[:-1]), last=items[-1])
    return f" {conjunction} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def find_common_prefix(texts: Sequence[str]) -> str:
    """Return the longest string with which all `texts` begin."""
    common_characters = takewhile(lambda characters: len(set(characters)) == 1, zip(*texts))
    return "".join(characters[0] for characters in common_characters)
