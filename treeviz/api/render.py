"""The functions that draw a model as a picture or a page, and `save`."""

from collections.abc import Collection, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Unpack

from treeviz._utils.output_files import validate_output_paths, write_output_files
from treeviz.api.arguments import collect_arguments, load_from_arguments, render_bytes, render_format, render_text
from treeviz.api.types import Colors, Depth, FilePath, LoadKwargs, ModelLike, RowLike, SamplesKwargs, Size, TableName
from treeviz.exceptions import TreevizError
from treeviz.options.export import DialectName
from treeviz.options.formats import get_output_format
from treeviz.options.render import LayoutName, NodeField, Orientation, RenderOptions, ThemeName
from treeviz.workflows.render import draw_model_on_axes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def to_svg(
    model: ModelLike,
    *,
    row: RowLike | None = None,
    depth: Depth | None = None,
    root: int | None = None,
    title: str | None = None,
    fields: NodeField | Collection[NodeField] | None = None,
    path_only: bool = False,
    show_pruned: bool = False,
    language: str = "en",
    orientation: Orientation | None = None,
    theme: ThemeName | None = None,
    colors: Colors | None = None,
    legend: bool | None = None,
    charts: bool | None = None,
    layout: LayoutName | None = None,
    size: Size | None = None,
    font: str | None = None,
    **load_kwargs: Unpack[LoadKwargs],
) -> str:
    """Draw a model as SVG.

    An ensemble is drawn as a summary above its most representative tree, unless `tree` selects one.

    Parameters
    ----------
    model : Tree, Forest, estimator, dict or path-like
        Any model that `load` accepts.
    row : mapping, Series or array, optional
        A sample whose decision path is highlighted. It needs only the features on that path.
    depth : int or "all", optional
        Number of levels shown below the top node. By default, as many as remain legible.
    root : int, optional
        Id of the node to start from.
    title : str, optional
        The heading. By default, the target's name.
    fields : list of str, optional
        What each node shows, from "id", "rows", "mix", "counts", "impurity", "gain" and "test".
    path_only : bool, default=False
        Show only the decision path of `row`.
    show_pruned : bool, default=False
        Also show the pruned branches.
    language : str, default="en"
        The language of the fixed words and of the number formats.
    orientation : {"top-down", "left-right"}, optional
        Direction from the root to the leaves. By default top-down, if that fits.
    theme : {"light", "dark", "print"}, optional
        By default light; HTML follows the reader's preference.
    colors : mapping or list, optional
        Matplotlib colors by class, or for regression by "low" and "high".
    legend : bool, optional
        Whether to show the legend of the colors. By default it is shown.
    charts : bool, optional
        Draw a histogram in each node. By default, if samples are known and the charts fit.
    layout : {"tidy", "indented", "graphviz"}, optional
        Cards, one line per node, or cards placed by the `dot` program. By default cards, if they fit.
    size : {"slide", "a4", "letter"} or tuple of float, optional
        The largest width and height, in inches. The layout and the visible nodes are chosen to keep text legible in it.
    font : str, optional
        The family name of an installed font, or the path of a font file.
    **load_kwargs
        Passed to `load`, such as `X`, `y`, `class_names` and `tree`.

    Returns
    -------
    str
        The SVG document. Each node is one element with `data-node`, and with `data-path` if it is highlighted.

    Examples
    --------
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:iris", "target", max_depth=1)
    >>> treeviz.to_svg(tree, theme="dark").count("data-node=")
    3
    """
    return render_text("svg", model, collect_arguments(to_svg, locals()))


def to_png(
    model: ModelLike,
    *,
    row: RowLike | None = None,
    depth: Depth | None = None,
    root: int | None = None,
    title: str | None = None,
    fields: NodeField | Collection[NodeField] | None = None,
    path_only: bool = False,
    show_pruned: bool = False,
    language: str = "en",
    orientation: Orientation | None = None,
    theme: ThemeName | None = None,
    colors: Colors | None = None,
    legend: bool | None = None,
    charts: bool | None = None,
    layout: LayoutName | None = None,
    size: Size | None = None,
    font: str | None = None,
    dpi: float = 150,
    **load_kwargs: Unpack[LoadKwargs],
) -> bytes:
    """Draw a model as PNG.

    Parameters
    ----------
    model : Tree, Forest, estimator, dict or path-like
        Any model that `load` accepts.
    row, depth, root, title, fields, path_only, show_pruned, language, orientation, theme, colors, legend
        As in `to_svg`.
    charts, layout, size, font
        As in `to_svg`.
    dpi : float, default=150
        Pixels per inch.
    **load_kwargs
        Passed to `load`, such as `X`, `y`, `class_names` and `tree`.

    Returns
    -------
    bytes
        The PNG file.

    Examples
    --------
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:iris", "target", max_depth=1)
    >>> treeviz.to_png(tree, dpi=96)[1:4]
    b'PNG'
    """
    return render_bytes("png", model, collect_arguments(to_png, locals()))


def to_pdf(
    model: ModelLike,
    *,
    row: RowLike | None = None,
    depth: Depth | None = None,
    root: int | None = None,
    title: str | None = None,
    fields: NodeField | Collection[NodeField] | None = None,
    path_only: bool = False,
    show_pruned: bool = False,
    language: str = "en",
    orientation: Orientation | None = None,
    theme: ThemeName | None = None,
    colors: Colors | None = None,
    legend: bool | None = None,
    charts: bool | None = None,
    layout: LayoutName | None = None,
    size: Size | None = None,
    font: str | None = None,
    **load_kwargs: Unpack[LoadKwargs],
) -> bytes:
    """Draw a model as a one-page PDF, with selectable text.

    Parameters
    ----------
    model : Tree, Forest, estimator, dict or path-like
        Any model that `load` accepts.
    row, depth, root, title, fields, path_only, show_pruned, language, orientation, theme, colors, legend
        As in `to_svg`.
    charts, layout, size, font
        As in `to_svg`.
    **load_kwargs
        Passed to `load`, such as `X`, `y`, `class_names` and `tree`.

    Returns
    -------
    bytes
        The PDF file.

    Examples
    --------
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:iris", "target", max_depth=1)
    >>> treeviz.to_pdf(tree, theme="print")[:4]
    b'%PDF'
    """
    return render_bytes("pdf", model, collect_arguments(to_pdf, locals()))


def to_html(
    model: ModelLike,
    *,
    row: RowLike | None = None,
    depth: Depth | None = None,
    root: int | None = None,
    title: str | None = None,
    fields: NodeField | Collection[NodeField] | None = None,
    path_only: bool = False,
    show_pruned: bool = False,
    language: str = "en",
    orientation: Orientation | None = None,
    theme: ThemeName | None = None,
    colors: Colors | None = None,
    legend: bool | None = None,
    charts: bool | None = None,
    layout: LayoutName | None = None,
    size: Size | None = None,
    font: str | None = None,
    static: bool = False,
    fragment: bool = False,
    **load_kwargs: Unpack[LoadKwargs],
) -> str:
    """Write a model as an interactive page that works offline.

    Parameters
    ----------
    model : Tree, Forest, estimator, dict or path-like
        Any model that `load` accepts.
    row, depth, root, title, fields, path_only, show_pruned, language, orientation, theme, colors, legend
        As in `to_svg`.
    charts, layout, size, font
        As in `to_svg`.
    static : bool, default=False
        Write the picture and its rules, with no script.
    fragment : bool, default=False
        Return an element to embed in another page.
    **load_kwargs
        Passed to `load`, such as `X`, `y`, `class_names` and `tree`.

    Returns
    -------
    str
        The HTML document or element.

    Examples
    --------
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:iris", "target", max_depth=1)
    >>> treeviz.to_html(tree, fragment=True).lstrip()[:4]
    '<div'
    """
    return render_text("html", model, collect_arguments(to_html, locals()))


def plot(
    model: ModelLike,
    ax: "Axes | None" = None,
    *,
    row: RowLike | None = None,
    depth: Depth | None = None,
    root: int | None = None,
    title: str | None = None,
    fields: NodeField | Collection[NodeField] | None = None,
    path_only: bool = False,
    show_pruned: bool = False,
    language: str = "en",
    orientation: Orientation | None = None,
    theme: ThemeName | None = None,
    colors: Colors | None = None,
    legend: bool | None = None,
    charts: bool | None = None,
    layout: LayoutName | None = None,
    size: Size | None = None,
    font: str | None = None,
    **load_kwargs: Unpack[LoadKwargs],
) -> "Axes":
    """Draw a model on matplotlib axes.

    Parameters
    ----------
    model : Tree, Forest, estimator, dict or path-like
        Any model that `load` accepts.
    ax : Axes, optional
        The matplotlib axes to draw on. By default, those of a new figure of the picture's own size.
    row, depth, root, title, fields, path_only, show_pruned, language, orientation, theme, colors, legend
        As in `to_svg`.
    charts, layout, size, font
        As in `to_svg`.
    **load_kwargs
        Passed to `load`, such as `X`, `y`, `class_names` and `tree`.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:iris", "target", max_depth=1)
    >>> ax = treeviz.plot(tree)
    >>> ax.axison
    False
    """
    arguments = collect_arguments(plot, locals())
    return draw_model_on_axes(load_from_arguments(model, arguments), RenderOptions(**arguments), ax)


def save(
    model: ModelLike,
    path: FilePath,
    *,
    row: RowLike | None = None,
    depth: Depth | None = None,
    root: int | None = None,
    title: str | None = None,
    fields: NodeField | Collection[NodeField] | None = None,
    path_only: bool = False,
    show_pruned: bool = False,
    language: str = "en",
    orientation: Orientation | None = None,
    theme: ThemeName | None = None,
    colors: Colors | None = None,
    legend: bool | None = None,
    charts: bool | None = None,
    layout: LayoutName | None = None,
    size: Size | None = None,
    font: str | None = None,
    dpi: float = 150,
    ascii: bool = False,
    static: bool = False,
    fragment: bool = False,
    table: TableName | None = None,
    dialect: DialectName = "duckdb",
    rename: Mapping[str, str] | None = None,
    probabilities: bool = False,
    leaf: bool = False,
    where: int | None = None,
    expression: bool = False,
    **load_kwargs: Unpack[SamplesKwargs],
) -> None:
    """Write a model to a file, in the format that its extension selects.

    The file is replaced only once it is complete. An option of another format raises `TreevizError`.

    Parameters
    ----------
    model : Tree, Forest, estimator, dict or path-like
        Any model that `load` accepts.
    path : str or path-like
        Ends in .png, .svg, .pdf, .html, .pptx, .xlsx, .dot, .mmd, .txt, .rules, .json, .sql, .py or .js.
    row, depth, root, title, fields, path_only, show_pruned, language, orientation, theme, colors, legend
        As in `to_svg`.
    charts, layout, size, font
        As in `to_svg`.
    dpi
        As in `to_png`.
    ascii
        As in `to_text`.
    static, fragment
        As in `to_html`.
    dialect, rename, probabilities, leaf, where, expression
        As in `to_sql`.
    table : str or sequence of str, optional
        For SQL, the table to select from. If `X` is a connection, the table that holds the samples.
    **load_kwargs
        Passed to `load`, such as `X`, `y`, `class_names` and `tree`.

    Examples
    --------
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:iris", "target", max_depth=1)
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as directory:
    ...     treeviz.save(tree, Path(directory, "tree.png"), dpi=300)
    """
    arguments = collect_arguments(save, locals())
    if not isinstance(path, str | PathLike):
        raise TreevizError(f"path must be a str or a path; got a {type(path).__name__}. For bytes, use to_png().")
    output_path = Path(path)
    format_name = get_output_format(output_path)
    validate_output_paths([output_path], [model, arguments.get("X"), arguments.get("test")])
    write_output_files({output_path: render_format(format_name, model, arguments)})
