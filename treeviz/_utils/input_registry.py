"""The files that this process has read as a table or a model, so that no output replaces one.

The registry belongs to the process and not to a tree, which therefore never carries a path.
"""

import os
import sys
from contextlib import suppress
from typing import Any

# Device, inode and modification time. The time distinguishes a new file that reuses the inode of a deleted one.
_FileVersion = tuple[int, int, int]

_input_versions: set[_FileVersion] = set()
_output_versions: set[_FileVersion] = set()
# An input that was edited after it was read is still recognized by its path.
_input_paths: set[str] = set()


def stat_input_file(source: Any) -> os.stat_result | None:
    """Return the status of a path, an open file or "-" (standard input), or None if `source` is not a file."""
    if isinstance(source, str) and source == "-":
        source = sys.stdin
    with suppress(OSError, ValueError):
        if isinstance(source, str | os.PathLike):
            return os.stat(source)  # noqa: PTH116
        if hasattr(type(source), "fileno"):
            return os.fstat(source.fileno())
    return None


def record_input_file(source: Any) -> None:
    """Protect `source` (a path, an open file or "-") from later outputs, unless this process wrote that file."""
    status = stat_input_file(source)
    if status is None or _get_version(status) in _output_versions:
        return
    _input_versions.add(_get_version(status))
    if isinstance(source, str | os.PathLike):
        _input_paths.add(os.path.realpath(source))


def record_output_file(path: os.PathLike[str]) -> None:
    """Allow later outputs to replace the file just written to `path`, so that a notebook cell can be run again."""
    _output_versions.add(_get_version(os.stat(path)))  # noqa: PTH116
    _input_paths.discard(os.path.realpath(path))


def is_recorded_input(path: os.PathLike[str], status: os.stat_result) -> bool:
    """Return whether this process has read the file at `path`, whose result of `os.stat` is `status`."""
    return _get_version(status) in _input_versions or os.path.realpath(path) in _input_paths


def _get_version(status: os.stat_result) -> _FileVersion:
    return status.st_dev, status.st_ino, status.st_mtime_ns
