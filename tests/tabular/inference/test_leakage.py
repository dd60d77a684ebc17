"""The note on features that almost determine the target."""

import numpy as np
import pytest
from support.tables import make_mixed_table

import treeviz
from treeviz.schema.notes import NoteCode
from treeviz.serialization.migrations import restore_note

N_ROWS = 3000


@pytest.mark.parametrize("seed", range(6))
def test_ordinary_features_are_not_reported(seed):
    frame = make_mixed_table(seed, N_ROWS).sort_values("y")
    assert "leakage" not in " ".join(treeviz.fit(frame, "y", max_depth=1).notes)


@pytest.mark.parametrize(
    ("seed", "leak_type"),
    [(0, "category"), (1, "monotonic"), (2, "missing"), (3, "monotonic"), (4, "missing"), (5, "monotonic")],
)
def test_only_leaking_feature_is_reported(seed, leak_type):
    rng = np.random.default_rng(seed)
    frame = make_mixed_table(seed, N_ROWS).sort_values("y")
    if leak_type == "monotonic":
        frame["leak"] = np.exp(frame.y)
    else:
        frame["y"] = rng.random(N_ROWS) < 0.02
        if leak_type == "category":
            frame["leak"] = frame.y.map({True: "gone", False: "here"})
        else:
            frame["leak"] = np.where(frame.y, rng.random(N_ROWS), np.nan)
    (note,) = treeviz.fit(frame, "y", max_depth=1).notes
    assert note.startswith("Possible target leakage: 'leak' alone")
    assert restore_note(note).code is NoteCode.TARGET_LEAKAGE
