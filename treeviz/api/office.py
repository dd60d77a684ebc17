"""The functions that write a model as a PowerPoint or Excel file."""

from collections.abc import Collection
from typing import Unpack

from treeviz.api.arguments import collect_arguments, render_bytes
from treeviz.api.types import Colors, Depth, LoadKwargs, ModelLike, RowLike, Size
from treeviz.options.render import LayoutName, NodeField, Orientation, ThemeName


def to_pptx(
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
    """Draw a model on one PowerPoint slide, as editable shapes and text.

    Each node is a group, which moves with its text. This requires python-pptx, which is the extra "pptx".

    Parameters
    ----------
    model : Tree, Forest, estimator, dict or path-like
        Any model that `load` accepts.
    row, depth, root, title, fields, path_only, show_pruned, language, orientation, theme, colors, legend, charts
        As in `to_svg`.
    layout : {"tidy", "indented"}, optional
        Cards, or one line per node. By default cards, if they fit.
    size : {"slide", "a4", "letter"} or tuple of float, optional
        The size of the slide, in inches. By default "slide", which is 13.33 by 7.5.
    font : str, optional
        The family name of an installed font, or the path of a font file. The font is named, and not embedded.
    **load_kwargs
        Passed to `load`, such as `X`, `y`, `class_names` and `tree`.

    Returns
    -------
    bytes
        The .pptx file.

    Raises
    ------
    TreevizError
        If python-pptx is not installed, or a side of `size` exceeds PowerPoint's limit of 56 inches.

    Examples
    --------
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:iris", "target", max_depth=1)
    >>> treeviz.to_pptx(tree, title="Iris species")[:2]
    b'PK'
    """
    return render_bytes("pptx", model, collect_arguments(to_pptx, locals()))


def to_xlsx(
    model: ModelLike, *, title: str | None = None, language: str = "en", **load_kwargs: Unpack[LoadKwargs]
) -> bytes:
    """Write a model's rules and nodes as an Excel workbook.

    The sheet "Rules" has a row for each leaf, with the columns of `rule_table`. "Nodes" has a row for each node, and
    "About" describes the model. An ensemble's sheets hold all its trees, unless `tree` selects one.

    Parameters
    ----------
    model : Tree, Forest, estimator, dict or path-like
        Any model that `load` accepts.
    title : str, optional
        The workbook's title. By default, the target's name.
    language : str, default="en"
        The language of the rules and conditions. Column names are not translated.
    **load_kwargs
        Passed to `load`, such as `X`, `y`, `test`, `class_names` and `tree`.

    Returns
    -------
    bytes
        The .xlsx file.

    Raises
    ------
    TreevizError
        If a sheet would exceed Excel's limit on rows, on columns or on the length of a cell.

    Examples
    --------
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:iris", "target", max_depth=1)
    >>> treeviz.to_xlsx(tree)[:2]
    b'PK'
    """
    return render_bytes("xlsx", model, collect_arguments(to_xlsx, locals()))
