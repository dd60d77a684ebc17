"""The language of the fixed words and number formats in an output. docs/languages.md describes the catalogues."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from treeviz._utils.catalogues import Catalogue

# None is English, which needs neither a catalogue nor Babel.
_current_catalogue: ContextVar["Catalogue | None"] = ContextVar("catalogue", default=None)


@contextmanager
def use_language(language: str) -> Iterator[None]:
    """Write fixed words and numbers in `language` within the block, in this thread or task only."""
    catalogue = None
    if language != "en":
        from treeviz._utils.catalogues import find_catalogue

        catalogue = find_catalogue(language)
    token = _current_catalogue.set(catalogue)
    try:
        yield
    finally:
        _current_catalogue.reset(token)


def get_catalogue() -> "Catalogue | None":
    """Return the catalogue of the current language, or None for English."""
    return _current_catalogue.get()


def get_language() -> str:
    """Return the code of the current language."""
    catalogue = _current_catalogue.get()
    return catalogue.language if catalogue else "en"


def translate(message: str) -> str:
    """Return the English `message` in the current language, or unchanged if the catalogue lacks it."""
    catalogue = _current_catalogue.get()
    # In gettext, the empty message is the catalogue's header.
    return catalogue.translations.gettext(message) if catalogue and message else message


def translate_stored_sentence(sentence: str) -> str:
    """Translate a `sentence` that a model stores in English: a message, possibly with its placeholders filled."""
    catalogue = _current_catalogue.get()
    return catalogue.translate_filled_template(sentence) if catalogue else sentence


def mark_message(message: str) -> str:
    """Return `message` unchanged. The call makes it part of the catalogues, for a later `translate`."""
    return message


def select_plural_form(singular: str, plural: str, count: int) -> str:
    """Return the current language's template for `count`, given the English `singular` and `plural` ones."""
    catalogue = _current_catalogue.get()
    if catalogue:
        return catalogue.translations.ngettext(singular, plural, count)
    return singular if count == 1 else plural


def translate_plural(singular: str, plural: str, count: int, **fields: object) -> str:
    """Translate the template `singular` or `plural`, and fill in `count` and the other `fields`.

    >>> translate_plural("{count} row", "{count} rows", 1200)
    '1,200 rows'
    """
    return select_plural_form(singular, plural, count).format(count=format_integer(count), **fields)


def localize_number(number: str) -> str:
    """Replace the English decimal and thousands separators of the formatted `number` by the current language's."""
    catalogue = _current_catalogue.get()
    return number.translate(catalogue.separators) if catalogue else number


def localize_percentage(number: str) -> str:
    """Apply `localize_number` to `number`, and add the percent sign where the current language puts it."""
    catalogue = _current_catalogue.get()
    if not catalogue:
        return f"{number}%"
    digits = number.lstrip("+-")
    return number.removesuffix(digits) + catalogue.percent_template.format(localize_number(digits))


def format_integer(value: int) -> str:
    """Format `value` with the current language's thousands separators."""
    return localize_number(f"{value:,}")
