"""The functions that write a model as text: graph languages, indented trees, rules and the tree file."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Unpack

from treeviz.api.arguments import collect_arguments, render_text
from treeviz.api.types import Colors, Depth, LoadKwargs, ModelLike, RowLike
from treeviz.options.render import NodeField, Orientation, ThemeName

if TYPE_CHECKING:
    import graphviz
    import pydotplus


def to_text(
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
    ascii: bool = False,
    **load_kwargs: Unpack[LoadKwargs],
) -> str:
    """Write a model as an indented tree, with one line per node.

    Parameters
    ----------
    model : Tree, Forest, estimator, dict or path-like
        Any model that `load` accepts.
    row, depth, root, title, fields, path_only, show_pruned, language
        As in `to_svg`.
    ascii : bool, default=False
        Use only ASCII symbols.
    **load_kwargs
        Passed to `load`, such as `X`, `y`, `class_names` and `tree`.

    Returns
    -------
    str
        The lines.

    Examples
    --------
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:iris", "target", max_depth=1)
    >>> print(treeviz.to_text(tree, fields=["id"], ascii=True), end="")
    target: 150 rows | 2 leaves | depth 1
    #0 all rows ...
    |- #1 petal length (cm) <= 2.45 -> setosa
    `- #2 petal length (cm) > 2.45 -> versicolor
    """
    return render_text("text", model, collect_arguments(to_text, locals()))


def to_rules(
    model: ModelLike,
    *,
    row: RowLike | None = None,
    language: str = "en",
    ascii: bool = False,
    **load_kwargs: Unpack[LoadKwargs],
) -> str:
    """Write one IF ... THEN rule per leaf.

    Parameters
    ----------
    model : Tree, Forest, estimator, dict or path-like
        Any model that `load` accepts.
    row : mapping, Series or array, optional
        A sample whose rule is marked.
    language : str, default="en"
        As in `to_svg`.
    ascii : bool, default=False
        Use only ASCII symbols.
    **load_kwargs
        Passed to `load`, such as `X`, `y`, `class_names` and `tree`.

    Returns
    -------
    str
        One line per leaf.

    Examples
    --------
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:iris", "target", max_depth=1)
    >>> print(treeviz.to_rules(tree, ascii=True), end="")
    #1: IF petal length (cm) <= 2.45 THEN setosa (100% of 50 rows)
    #2: IF petal length (cm) > 2.45 THEN versicolor (50% of 100 rows)
    """
    return render_text("rules", model, collect_arguments(to_rules, locals()))


def to_json(
    model: ModelLike,
    *,
    row: RowLike | None = None,
    show_pruned: bool = False,
    **load_kwargs: Unpack[LoadKwargs],
) -> str:
    """Write a model as a tree file, which `load` reads.

    Parameters
    ----------
    model : Tree, Forest, estimator, dict or path-like
        Any model that `load` accepts.
    row : mapping, Series or array, optional
        A sample whose decision path is recorded under the key `highlight`.
    show_pruned : bool, default=False
        Also store the tree before pruning.
    **load_kwargs
        Passed to `load`, such as `X`, `y`, `class_names` and `tree`.

    Returns
    -------
    str
        The JSON document.

    Examples
    --------
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:iris", "target", max_depth=1)
    >>> treeviz.load(treeviz.to_json(tree))
    <treeviz.Tree: classification, 3 nodes, depth 1>
    """
    return render_text("json", model, collect_arguments(to_json, locals()))


def to_mermaid(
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
    **load_kwargs: Unpack[LoadKwargs],
) -> str:
    """Write a model as a Mermaid flowchart.

    Parameters
    ----------
    model : Tree, Forest, estimator, dict or path-like
        Any model that `load` accepts.
    row, depth, root, title, fields, path_only, show_pruned, language, orientation, theme, colors, legend
        As in `to_svg`.
    **load_kwargs
        Passed to `load`, such as `X`, `y`, `class_names` and `tree`.

    Returns
    -------
    str
        The Mermaid source.

    Examples
    --------
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:iris", "target", max_depth=1)
    >>> "flowchart LR" in treeviz.to_mermaid(tree, orientation="left-right")
    True
    """
    return render_text("mermaid", model, collect_arguments(to_mermaid, locals()))


def to_dot(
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
    **load_kwargs: Unpack[LoadKwargs],
) -> str:
    """Write a model in Graphviz's DOT language.

    Parameters
    ----------
    model : Tree, Forest, estimator, dict or path-like
        Any model that `load` accepts.
    row, depth, root, title, fields, path_only, show_pruned, language, orientation, theme, colors, legend
        As in `to_svg`.
    **load_kwargs
        Passed to `load`, such as `X`, `y`, `class_names` and `tree`.

    Returns
    -------
    str
        The DOT source.

    Examples
    --------
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:iris", "target", max_depth=1)
    >>> treeviz.to_dot(tree).startswith("digraph")
    True
    """
    return render_text("dot", model, collect_arguments(to_dot, locals()))


def to_graphviz(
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
    **load_kwargs: Unpack[LoadKwargs],
) -> "graphviz.Source":
    """Convert a model to an object of the `graphviz` package.

    Parameters
    ----------
    model : Tree, Forest, estimator, dict or path-like
        Any model that `load` accepts.
    row, depth, root, title, fields, path_only, show_pruned, language, orientation, theme, colors, legend
        As in `to_svg`.
    **load_kwargs
        Passed to `load`, such as `X`, `y`, `class_names` and `tree`.

    Returns
    -------
    graphviz.Source
        The DOT source, which a notebook displays.

    Examples
    --------
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:iris", "target", max_depth=1)
    >>> treeviz.to_graphviz(tree).source == treeviz.to_dot(tree)
    True
    """
    source = render_text("dot", model, collect_arguments(to_graphviz, locals()))
    import graphviz

    return graphviz.Source(source)


def to_pydot(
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
    **load_kwargs: Unpack[LoadKwargs],
) -> "pydotplus.Dot":
    """Convert a model to an object of the `pydotplus` package.

    Parameters
    ----------
    model : Tree, Forest, estimator, dict or path-like
        Any model that `load` accepts.
    row, depth, root, title, fields, path_only, show_pruned, language, orientation, theme, colors, legend
        As in `to_svg`.
    **load_kwargs
        Passed to `load`, such as `X`, `y`, `class_names` and `tree`.

    Returns
    -------
    pydotplus.Dot
        The graph, with editable nodes and edges.

    Examples
    --------
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:iris", "target", max_depth=1)
    >>> len(treeviz.to_pydot(tree).get_edges())
    2
    """
    source = render_text("dot", model, collect_arguments(to_pydot, locals()))
    from treeviz.render.pydot import build_pydot_graph

    return build_pydot_graph(source)
