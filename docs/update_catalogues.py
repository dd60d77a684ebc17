"""Adds the source's new messages to every catalogue, untranslated, and removes those that it no longer has."""

import ast
from collections.abc import Iterator
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.pofile import read_po, write_po

PACKAGE_DIRECTORY = Path(__file__).resolve().parent.parent / "treeviz"
# The number of leading arguments that are messages.
_MESSAGE_FUNCTIONS = {"translate": 1, "mark_message": 1, "translate_plural": 2, "translate_plurals": 2}
# The nouns of `format_count` are messages only in these paths. Elsewhere they belong to English text, such as errors.
_TRANSLATED_PATHS = ("view/", "scene/", "render/")
_ENGLISH_PATHS = (
    "view/report/",
    "view/summary.py",
    "view/results/evaluation.py",
    "view/results/records.py",
    "render/matplotlib/",
)


def extract_messages() -> Iterator[str | tuple[str, str]]:
    """Yield each message in the package's source, or its singular and plural."""
    for path in sorted(PACKAGE_DIRECTORY.rglob("*.py")):
        name = path.relative_to(PACKAGE_DIRECTORY).as_posix()
        has_translated_counts = name.startswith(_TRANSLATED_PATHS) and not name.startswith(_ENGLISH_PATHS)
        # Babel's own extractor takes the literal part of an f-string for a message.
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Name)):
                continue
            texts = [str(argument.value) if isinstance(argument, ast.Constant) else "" for argument in node.args]
            if node.func.id == "format_count" and has_translated_counts and texts[1]:
                yield f"{{count}} {texts[1]}", f"{{count}} {texts[2] if len(texts) > 2 else texts[1] + 's'}"
            elif node.func.id in _MESSAGE_FUNCTIONS and texts[0]:
                yield (texts[0], texts[1]) if _MESSAGE_FUNCTIONS[node.func.id] == 2 else texts[0]


def update_catalogues() -> None:
    """Rewrite each catalogue with the messages of `extract_messages`, and print those without a translation."""
    template = Catalog()
    for message_id in extract_messages():
        template.add(message_id)
    for path in sorted((PACKAGE_DIRECTORY / "locale").glob("*.po")):
        with path.open("rb") as file:
            catalogue = read_po(file)
        catalogue.update(template, no_fuzzy_matching=True, update_creation_date=False)
        with path.open("wb") as file:
            write_po(file, catalogue, width=0, sort_output=True, ignore_obsolete=True)
        for message in catalogue:
            if message.id and not all(message.string if message.pluralizable else [message.string]):
                print(f"{path.name}: {message.id}")


if __name__ == "__main__":
    update_catalogues()
