"""Writes a command's results to files and standard output."""

import json
import sys
from collections.abc import Callable, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

from treeviz._utils.output_files import is_stream, validate_output_paths, write_content, write_output_files
from treeviz.cli.inputs import get_input_paths, resolve_row_flags
from treeviz.cli.parameters import Flags, parse_options
from treeviz.cli.streams import print_message, print_messages
from treeviz.exceptions import TreevizError
from treeviz.options.export import SqlOptions
from treeviz.options.formats import FORMATS, get_output_format, get_table_format, validate_format_options
from treeviz.options.render import RenderOptions
from treeviz.tabular.table import Table
from treeviz.workflows.render import render_model

# Without a creation date, the same plot gives the same file.
_FIGURE_METADATA: dict[str, dict[str, None]] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
_FIGURE_DPI = 150


class ModelWriter:
    """Writes a model in the formats of -o and --format.

    The constructor validates the paths and options in `flags`, so that an error precedes any slow work.
    """

    def __init__(self, flags: Flags) -> None:
        self.formats_by_path = {path: get_output_format(path) for path in flags["output_paths"]}
        self._stdout_format = flags["format_name"] or (None if self.formats_by_path else "text")
        self._flags, self._arguments = flags, parse_options(flags, RenderOptions, SqlOptions)
        self._format_names = list(dict.fromkeys(filter(None, [*self.formats_by_path.values(), self._stdout_format])))
        validate_format_arguments(self._arguments, self._format_names)
        validate_output_paths(self.formats_by_path, get_input_paths(flags))
        if self._stdout_format and FORMATS[self._stdout_format].is_binary and sys.stdout and sys.stdout.isatty():
            raise TreevizError(
                f"A terminal cannot show {self._stdout_format.upper()}. Use -o tree.{self._stdout_format}."
            )

    def write_model(self, model: Any, table: Table | None, messages: Sequence[str]) -> None:
        """Write `model`, highlighting the selected row of `table`, and print `messages` to standard error."""
        row = resolve_row_flags(model, table, self._flags)
        contents = {
            name: render_model(name, model, FORMATS[name].build_options(self._arguments | {"row": row}))
            for name in self._format_names
        }
        write_output_files({path: contents[name] for path, name in self.formats_by_path.items()})
        print_messages(messages)
        if self.formats_by_path:
            print_message(f"Wrote {', '.join(map(str, self.formats_by_path))}")
        if self._stdout_format:
            write_stdout(contents[self._stdout_format])


def validate_format_arguments(arguments: dict[str, Any], format_names: Sequence[str]) -> None:
    """Raise TreevizError unless each of `arguments` is valid, and applies to at least one of `format_names`."""
    RenderOptions.pop_from(dict(arguments))
    SqlOptions.pop_from(dict(arguments))
    validate_format_options(arguments, format_names)


class FigureWriter:
    """Writes a matplotlib figure to the path of -o. The constructor validates that path in `flags`."""

    def __init__(self, flags: Flags) -> None:
        self._path: Path = flags["output_path"]
        self._format = self._path.suffix.lower().removeprefix(".")
        if self._format not in _FIGURE_METADATA:
            raise TreevizError(f"A plot cannot be saved as {self._path.name!r}. End the name with .png, .svg or .pdf.")
        validate_output_paths([self._path], get_input_paths(flags))

    def write_figure(self, draw: Callable[[], Any]) -> None:
        """Call `draw` without a display, and save the figure of the axes that it returns."""
        import matplotlib

        matplotlib.use("agg")
        from matplotlib import pyplot

        figure, content = draw().figure, BytesIO()
        with matplotlib.rc_context({"svg.hashsalt": "treeviz"}):
            figure.savefig(
                content, format=self._format, dpi=_FIGURE_DPI, facecolor="auto", metadata=_FIGURE_METADATA[self._format]
            )
        pyplot.close(figure)
        write_output_files({self._path: content.getvalue()})


def write_stdout(content: str | bytes) -> None:
    """Write `content` to standard output."""
    if sys.stdout is None:
        raise TreevizError("Standard output is closed. Redirect it to a file, or use -o FILE.")
    write_content(sys.stdout.buffer, content)


def write_file_or_stdout(content: str | bytes, output_path: Path | None) -> None:
    """Write `content` to `output_path`, or to standard output if that is None."""
    if output_path:
        write_output_files({output_path: content})
    else:
        write_stdout(content)


def select_table_format(output_path: Path | None) -> str:
    """Return the table format for `output_path`. A FIFO or device gets CSV unless its extension selects a format."""
    if output_path is None:
        return "csv"
    return get_table_format(output_path, default="csv" if is_stream(output_path) else None)


def format_json(document: Any) -> str:
    """Serialize `document` as indented JSON."""
    return json.dumps(document, indent=2) + "\n"
