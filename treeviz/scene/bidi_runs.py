"""Directional runs of a line of text, by the Unicode Bidirectional Algorithm (UAX #9)."""

import re
from itertools import accumulate, groupby
from operator import itemgetter

from treeviz.view.text_direction import ISOLATE_CONTROLS, add_bidi_isolates, contains_rtl


def split_visual_runs(text: str) -> list[tuple[str, bool]]:
    """Return the runs of `text` from left to right: each run's text in logical order, and whether it is RTL."""
    text = add_bidi_isolates(text)
    levels = _get_embedding_levels(text) if contains_rtl(text) else [0] * len(text)
    characters = [(level, character) for level, character in zip(levels, text) if character not in ISOLATE_CONTROLS]
    runs = [(level, "".join(map(itemgetter(1), group))) for level, group in groupby(characters, itemgetter(0))]
    # Rule L2: from the highest level down to 1, reverse every sequence of runs at that level or higher.
    for min_level in range(max(levels, default=0), 0, -1):
        runs = _reverse_sequences(runs, min_level)
    return [(run_text, level % 2 == 1) for level, run_text in runs]


def _reverse_sequences(runs: list[tuple[int, str]], min_level: int) -> list[tuple[int, str]]:
    reordered_runs: list[tuple[int, str]] = []
    for is_reversed, sequence in groupby(runs, lambda run: run[0] >= min_level):
        sequence_runs = list(sequence)
        reordered_runs += sequence_runs[::-1] if is_reversed else sequence_runs
    return reordered_runs


def _get_embedding_levels(text: str) -> list[int]:
    """Return the embedding level of each character, in a left-to-right paragraph."""
    import bidi

    # python-bidi returns the levels only as text, with debug=True, and has one level for each UTF-8 byte.
    description = bidi.get_display(text, base_dir="L", debug=True)
    byte_levels = re.findall(r"Level\(\s*(\d+)", str(description).rpartition("levels: [")[2])
    offsets = accumulate((len(character.encode()) for character in text[:-1]), initial=0)
    return [int(byte_levels[offset]) for offset in offsets]
