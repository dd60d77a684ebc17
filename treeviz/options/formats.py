"""The registry of output formats, and the options that each accepts."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from treeviz.exceptions import TreevizError, format_parameter
from treeviz.options.export import CodeOptions, SqlOptions
from treeviz.options.render import RenderOptions

FormatOptions = RenderOptions | SqlOptions | CodeOptions
_SUBTREE_OPTIONS = ("row", "depth", "root", "title", "fields", "path_only", "show_pruned", "language")
_GRAPH_OPTIONS = (*_SUBTREE_OPTIONS, "orientation", "theme", "colors", "legend")
_PICTURE_OPTIONS = (*_GRAPH_OPTIONS, "charts", "layout", "size", "font")


class OutputFormat(NamedTuple):
    """One entry of FORMATS."""

    # The module whose `render(tree, options)` writes the format. Without a `render_forest`, an ensemble is shown as
    # its summary and its representative tree.
    module: str
    extensions: tuple[str, ...]
    option_names: tuple[str, ...]
    option_class: type[FormatOptions] = RenderOptions
    is_binary: bool = False

    def build_options(self, arguments: Mapping[str, Any]) -> FormatOptions:
        """Build the format's option group from those entries of `arguments` that it accepts."""
        return self.option_class(**{name: arguments[name] for name in self.option_names if name in arguments})


FORMATS = {
    "png": OutputFormat("render.png.writer", (".png",), (*_PICTURE_OPTIONS, "dpi"), is_binary=True),
    "svg": OutputFormat("render.svg", (".svg",), _PICTURE_OPTIONS),
    "pdf": OutputFormat("render.pdf.writer", (".pdf",), _PICTURE_OPTIONS, is_binary=True),
    "html": OutputFormat("render.html.page", (".html", ".htm"), (*_PICTURE_OPTIONS, "static", "fragment")),
    "pptx": OutputFormat("render.pptx.writer", (".pptx",), _PICTURE_OPTIONS, is_binary=True),
    "xlsx": OutputFormat("render.xlsx.writer", (".xlsx",), ("title", "language"), is_binary=True),
    "dot": OutputFormat("render.dot", (".dot", ".gv"), _GRAPH_OPTIONS),
    "text": OutputFormat("render.text", (".txt",), (*_SUBTREE_OPTIONS, "ascii")),
    "rules": OutputFormat("render.rules", (".rules",), ("row", "ascii", "language")),
    "mermaid": OutputFormat("render.mermaid", (".mmd", ".mermaid"), _GRAPH_OPTIONS),
    "json": OutputFormat("render.tree_file", (".json",), ("row", "show_pruned")),
    "sql": OutputFormat("export.sql.query", (".sql",), SqlOptions.get_names(), SqlOptions),
    "python": OutputFormat("export.python", (".py",), CodeOptions.get_names(), CodeOptions),
    "javascript": OutputFormat("export.javascript", (".js", ".cjs"), CodeOptions.get_names(), CodeOptions),
}
# The formats of a table of predictions, named by their extensions.
TABLE_FORMATS = ("csv", "tsv", "csv.gz", "tsv.gz", "parquet", "xlsx")


def find_formats_with_option(option_name: str) -> list[str]:
    """Return the names of the formats that accept the option `option_name`."""
    return [name for name, output_format in FORMATS.items() if option_name in output_format.option_names]


def validate_format_options(option_names: Iterable[str], format_names: Collection[str]) -> None:
    """Raise TreevizError if one of `option_names` applies only to formats other than `format_names`."""
    for option_name in option_names:
        valid_formats = find_formats_with_option(option_name)
        if valid_formats and not set(valid_formats) & set(format_names):
            raise TreevizError(
                f"{format_parameter(option_name)} does not apply to {' or '.join(format_names)} output. "
                f"Remove it, or use one of these formats: {', '.join(valid_formats)}."
            )


def get_output_format(path: Path) -> str:
    """Return the key of FORMATS that the extension of `path` selects."""
    for name, output_format in FORMATS.items():
        if path.suffix.lower() in output_format.extensions:
            return name
    extensions = ", ".join(output_format.extensions[0] for output_format in FORMATS.values())
    raise TreevizError(f"Cannot infer a format from the path {str(path)!r}. End it with one of {extensions}.")


def get_table_format(path: Path, default: str | None = None) -> str:
    """Return the entry of TABLE_FORMATS that the extension of `path` selects.

    A path without an extension is CSV. Any other extension gives `default`, or an error if that is None.
    """
    for name in TABLE_FORMATS:
        if path.name.lower().endswith(f".{name}"):
            return name
    if path.suffix and default is None:
        extensions = ", ".join(f".{name}" for name in TABLE_FORMATS)
        raise TreevizError(f"Cannot write a table with the extension {path.suffix!r}. Use one of {extensions}.")
    return default or "csv"
