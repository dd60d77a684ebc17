"""Fixtures that run a test through both the small-file and the large-file code paths."""

import pytest

import treeviz
from treeviz.tabular.parsing import arrow_strings
from treeviz.tabular.readers import body, delimited


@pytest.fixture(params=["small", "large"])
def reader_mode(request, monkeypatch):
    """Run the test once with the default size thresholds, and once with thresholds that select Arrow."""
    if request.param == "large":
        monkeypatch.setattr(delimited, "MIN_ARROW_CSV_BYTES", 0)
        monkeypatch.setattr(body, "BATCH_SIZE_CELLS", 100)
        monkeypatch.setattr(arrow_strings, "_MAX_OBJECT_ARRAY_ROWS", 3)


@pytest.fixture
def fit_file(reader_mode, tmp_path):
    """Return a function that writes its argument to `tmp_path / "t.csv"` and fits a tree to that file."""

    def write_and_fit(content, target="Drug", **params):
        path = tmp_path / "t.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return treeviz.fit(path, target, **params)

    return write_and_fit
