"""Reads the gettext catalogue of a language, and its number formats from Babel."""

import gettext
import io
import re
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import Path

from babel import Locale
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po
from babel.numbers import format_compact_decimal, get_decimal_symbol, get_group_symbol

from treeviz.exceptions import TreevizError, format_parameter

CATALOGUE_DIRECTORY = Path(__file__).resolve().parent.parent / "locale"
# Enough for every digit of a float that is already rounded.
_MAX_FRACTION_DIGITS = 12


@dataclass(frozen=True, eq=False)
class Catalogue:
    """The messages and number formats of one language.

    Attributes
    ----------
    language : str
        Its ISO 639-1 code.
    translations : GNUTranslations
        Its messages.
    sentences : tuple of str
        The English messages that end in a full stop and have no plural.
    separators : dict of int to str
        The table for `str.translate` from the English separators of a number.
    percent_template : str
        A percentage, with ``{}`` for its number.
    """

    language: str
    translations: gettext.GNUTranslations
    sentences: tuple[str, ...]
    separators: dict[int, str]
    percent_template: str

    def translate_filled_template(self, text: str) -> str:
        """Translate the entry of `sentences` from which `text` was formatted, or return `text` if there is none."""
        for sentence in self.sentences:
            if match := re.fullmatch(re.sub(r"\\{(\w+)\\}", r"(?P<\1>.*)", re.escape(sentence)), text, re.DOTALL):
                return self.translations.gettext(sentence).format_map(match.groupdict())
        return text

    def abbreviate_number(self, value: float) -> str | None:
        """Format `value` with the language's abbreviation for its magnitude, or return None if there is none."""
        text = format_compact_decimal(value, locale=self.language, fraction_digits=_MAX_FRACTION_DIGITS)
        return text if any(map(str.isalpha, text)) else None


def list_languages() -> list[str]:
    """Return the codes of the supported languages."""
    return ["en", *sorted(path.stem for path in CATALOGUE_DIRECTORY.glob("*.po"))]


def find_catalogue(language: object) -> Catalogue | None:
    """Return the catalogue of the code `language`, in any letter case, or None for English."""
    languages = list_languages()
    code = str(language).casefold()
    if code not in languages:
        choices = ", ".join(map(_describe_language, languages))
        matches = " or ".join(map(_describe_language, _find_near_matches(code, languages)))
        suggestion = f"Did you mean {matches}? " if matches else ""
        raise TreevizError(
            f"{format_parameter('language', language)} is not a supported language. {suggestion}Choose from {choices}."
        )
    return None if code == "en" else _read_catalogue(code)


@cache
def _read_catalogue(language: str) -> Catalogue:
    # Compiling takes milliseconds, so the package holds no binary file that could be out of date.
    compiled = io.BytesIO()
    with (CATALOGUE_DIRECTORY / f"{language}.po").open("rb") as file:
        messages = read_po(file)
    write_mo(compiled, messages)
    compiled.seek(0)
    percent_pattern = Locale(language).percent_formats[None]
    return Catalogue(
        language=language,
        translations=gettext.GNUTranslations(compiled),
        sentences=tuple(message.id for message in messages if isinstance(message.id, str) and message.id.endswith(".")),
        separators={ord("."): get_decimal_symbol(language), ord(","): get_group_symbol(language)},
        percent_template=f"{percent_pattern.prefix[0]}{{}}{percent_pattern.suffix[0]}",
    )


def _describe_language(language: str) -> str:
    return f"{language!r} ({Locale(language).english_name})"


def _find_near_matches(text: str, languages: list[str]) -> list[str]:
    """Return those of `languages` whose code, English name or own name resembles `text`."""
    base_code = re.split("[-_.]", text)[0]
    if base_code in languages:
        return [base_code]
    languages_by_spelling = {
        str(spelling).casefold(): language
        for language in languages
        for spelling in (language, Locale(language).english_name, Locale(language).display_name)
    }
    spellings = [spelling for spelling in languages_by_spelling if text and spelling.startswith(text)]
    if len(text) == 2:
        spellings += [language for language in languages if language[0] == text[0]]
    spellings = spellings or get_close_matches(text, languages_by_spelling, cutoff=0.7)
    return list(dict.fromkeys(languages_by_spelling[spelling] for spelling in spellings))
