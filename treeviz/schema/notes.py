"""Messages about how a table was read and a tree was fitted."""

from enum import Enum, auto
from typing import NamedTuple


class NoteCode(Enum):
    """What a note reports. Logic tests the code, and never the text."""

    GENERAL = auto()
    TARGET_LEAKAGE = auto()
    # Pruning or size selection removed splits.
    PRUNED = auto()


class Note(NamedTuple):
    """A sentence for the user, with a code for the program."""

    text: str
    code: NoteCode = NoteCode.GENERAL
