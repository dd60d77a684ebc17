"""Upgrades the document of a tree, in any released version of the file format, to the current one.

Each version so far has only added keys. Keys inside records, such as a feature's, take their fields' defaults.
"""

from typing import Any

from treeviz.schema.notes import Note, NoteCode
from treeviz.tree.metadata import LARGER_CHILD_POLICY

# By the version that introduced them, the keys of a tree and the values that they imply when absent.
_DEFAULTS_BY_VERSION: dict[int, dict[str, Any]] = {
    2: {"settings": {}, "data_summary": None, "scores": [], "tested": None, "evidence": None},
    3: {
        "member": None,
        "footnotes": [],
        "gain_name": "gain",
        "cover_name": "cover",
        "missing_rule": LARGER_CHILD_POLICY,
        "unruled": [],
    },
    4: {"column_checksum": None, "decision_threshold": None},
}
_DEFAULTS = {key: value for defaults in _DEFAULTS_BY_VERSION.values() for key, value in defaults.items()}
# A file stores only a note's text. These fragments identify the notes that have a code, in every release's wording.
_NOTE_FRAGMENTS = {
    NoteCode.TARGET_LEAKAGE: ("gives away the target", "Possible target leakage"),
    NoteCode.PRUNED: ("Size: one leaf", "Pruned "),
}


def migrate_tree_document(document: dict[str, Any]) -> dict[str, Any]:
    """Return `document` with the keys that its version lacks."""
    return _DEFAULTS | document


def restore_note(text: str) -> Note:
    """Return the note that was stored as `text`."""
    for code, fragments in _NOTE_FRAGMENTS.items():
        if any(fragment in text for fragment in fragments):
            return Note(text, code)
    return Note(text)
