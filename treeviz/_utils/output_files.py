"""Writes output files atomically: after a failure, every regular file is unchanged."""

import os
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from treeviz._utils.input_registry import is_recorded_input, record_output_file, stat_input_file
from treeviz._utils.terminal import escape_control_characters
from treeviz.exceptions import TreevizError

_WRITE_PERMISSIONS = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def validate_output_paths(output_paths: Iterable[Path], inputs: Iterable[object]) -> None:
    """Raise TreevizError if one of `output_paths` is a directory, is read-only, is an input, or cannot be resolved.

    `inputs` are model and data arguments, or tuples of them. Paths, open files and "-" count, and so does every
    file that this process has read before.
    """
    sources = chain.from_iterable(source if isinstance(source, tuple) else (source,) for source in inputs)
    input_statuses = list(filter(None, map(stat_input_file, sources)))
    for path in output_paths:
        status = _stat_output(path)
        if status is None:
            directory = path.resolve().parent if path.is_symlink() else path.parent
            if not directory.is_dir():
                raise TreevizError(
                    f"Output directory {str(directory)!r} does not exist. Create it before writing {path.name!r}."
                )
        elif stat.S_ISDIR(status.st_mode):
            raise TreevizError(f"Output path {str(path)!r} is a directory. Pass a file path.")
        elif not (status.st_mode & _WRITE_PERMISSIONS and os.access(path, os.W_OK)):
            raise TreevizError(f"Output path {str(path)!r} is read-only. Make it writable, or use a different path.")
        elif stat.S_ISREG(status.st_mode) and (
            is_recorded_input(path, status)
            or any(os.path.samestat(status, input_status) for input_status in input_statuses)
        ):
            raise TreevizError(
                f"Output path {str(path)!r} is also an input file. Use a different path, or delete the file first."
            )


def write_output_files(contents: Mapping[Path, str | bytes]) -> None:
    """Write each value of `contents` to its path. Regular files are replaced only after every write has succeeded."""
    validate_output_paths(contents, ())
    stream_paths = list(filter(is_stream, contents))
    destinations = {path: path.resolve() for path in contents if path not in stream_paths}
    temporary_paths = {
        path: destination.with_name(f".treeviz-{os.urandom(8).hex()}") for path, destination in destinations.items()
    }
    try:
        for path, temporary_path in temporary_paths.items():
            with _wrap_write_errors(path), temporary_path.open("xb") as file:
                if path.exists():
                    shutil.copymode(path, temporary_path)
                write_content(file, contents[path])
        for path in stream_paths:
            with _wrap_write_errors(path), _open_stream(path) as file:
                write_content(file, contents[path])
        for path, temporary_path in temporary_paths.items():
            with _wrap_write_errors(path):
                temporary_path.replace(destinations[path])
                record_output_file(path)
    finally:
        for temporary_path in filter(os.path.exists, temporary_paths.values()):
            temporary_path.unlink()


def write_content(file: BinaryIO, content: str | bytes) -> None:
    """Write `content` to `file` and flush it. For a terminal, control characters are escaped."""
    if file.isatty():
        if isinstance(content, bytes):
            raise TreevizError("A terminal cannot show a binary format. Write it to a file or a pipe.")
        content = escape_control_characters(content)
    file.write(content.encode() if isinstance(content, str) else content)
    file.flush()


def is_stream(path: Path) -> bool:
    """Return whether `path` is written in place: a FIFO, a device, or the file behind a standard stream."""
    status = _stat_output(path)
    return status is not None and (not stat.S_ISREG(status.st_mode) or _find_standard_stream(path) is not None)


def _find_standard_stream(path: Path) -> int | None:
    """Return the descriptor of standard output or standard error if `path` refers to it, as /dev/stdout does."""
    for stream in (sys.stdout, sys.stderr):
        if (status := stat_input_file(stream)) and os.path.samestat(status, path.stat()):
            return stream.fileno()
    return None


def _open_stream(path: Path) -> BinaryIO:
    # Reopening a redirected standard stream would lose its offset, and overwrite what it already holds.
    descriptor = _find_standard_stream(path)
    return path.open("wb") if descriptor is None else os.fdopen(descriptor, "wb", closefd=False)


def _stat_output(path: Path) -> os.stat_result | None:
    with _wrap_write_errors(path):
        try:
            return path.stat()
        except FileNotFoundError:
            return None


@contextmanager
def _wrap_write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise TreevizError(f"Cannot write {path.name!r}: {error.strerror}. Use a different path.") from None
