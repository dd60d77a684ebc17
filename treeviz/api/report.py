"""The report, and the filters that embed a model in a user's own Jinja templates."""

from base64 import b64encode
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from treeviz._utils.output_files import validate_output_paths, write_output_files
from treeviz.api.arguments import LoadRequest, collect_arguments
from treeviz.api.render import to_html, to_png, to_svg
from treeviz.api.text import to_rules, to_text
from treeviz.api.types import Colors, Depth, FilePath, LoadKwargs, ModelLike, Names, Outcome, RowLike, Size, TableLike
from treeviz.options.formats import validate_format_options
from treeviz.options.render import LayoutName, NodeField, Orientation, RenderOptions, ThemeName

if TYPE_CHECKING:
    import jinja2


def report(
    model: ModelLike,
    path: FilePath | None = None,
    *,
    rows: TableLike | None = None,
    wanted: Outcome | None = None,
    fixed: Names | None = None,
    template: FilePath | None = None,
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
    **load_kwargs: Unpack[LoadKwargs],
) -> str:
    """Write a report on a model, as one HTML page that works offline.

    It opens with headline figures and the top segments. The gains, the explorer, the scores and the method follow.

    Parameters
    ----------
    model : Tree, Forest, estimator, dict or path-like
        Any model that `load` accepts.
    path : str or path-like, optional
        Also write the page to this file.
    wanted, fixed
        As in `explain`.
    row, depth, root, title, fields, path_only, show_pruned, language, orientation, theme, colors, legend
        As in `to_html`.
    charts, layout, size, font, static
        The options of the report's explorer, as in `to_html`.
    rows : list, table or mapping, optional
        Up to 100 samples to explain: a list of rows, a table, or a mapping from a heading to each row. They are the
        only rows in the page.
    template : str or path-like, optional
        A Jinja template, which may extend "treeviz/report.html".
    **load_kwargs
        Passed to `load`, such as `X`, `y`, `class_names` and `tree`.

    Returns
    -------
    str
        The page.

    Examples
    --------
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:iris", "target", max_depth=1)
    >>> page = treeviz.report(tree, rows=[{"petal length (cm)": 1.4}], title="Irises")
    >>> "Irises" in page
    True
    """
    arguments = collect_arguments(report, locals())
    from treeviz.workflows.report import build_report_context, render_report

    validate_output_paths([Path(path)] if path else [], [model, arguments.get("X"), arguments.get("test"), template])
    has_targets = arguments.get("y") is not None
    request = LoadRequest.pop_from(arguments)
    validate_format_options(arguments, ["html"])
    labeled_source = request.reference if has_targets else None
    options = RenderOptions.pop_from(arguments)
    context = build_report_context(
        request.load_model(model), options, labeled_source, request.test, rows, wanted, fixed
    )
    page = render_report(context, None if template is None else Path(template), _make_filters())
    if path:
        write_output_files({Path(path): page})
    return page


def add_filters(environment: "jinja2.Environment") -> "jinja2.Environment":
    """Add the filters tree_html, tree_svg, tree_png, tree_text and tree_rules to a Jinja environment.

    Each takes the parameters of the corresponding function, such as `to_html`. tree_png gives a data URL.

    Parameters
    ----------
    environment : jinja2.Environment
        It is modified in place.

    Returns
    -------
    jinja2.Environment
        The same environment.

    Examples
    --------
    >>> import jinja2
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:iris", "target", max_depth=1)
    >>> environment = treeviz.add_filters(jinja2.Environment(autoescape=True))
    >>> environment.from_string("{{ tree | tree_svg(depth=1) }}").render(tree=tree)[:4]
    '<svg'
    """
    environment.filters |= _make_filters()
    return environment


def _make_filters() -> dict[str, Callable[..., str]]:
    from markupsafe import Markup

    def mark_safe(render: Callable[..., str]) -> Callable[..., str]:
        return lambda model, **options: Markup(render(model, **options))

    def to_data_url(model: Any, **options: Any) -> str:
        return f"data:image/png;base64,{b64encode(to_png(model, **options)).decode()}"

    return {
        "tree_html": mark_safe(partial(to_html, fragment=True)),
        "tree_svg": mark_safe(to_svg),
        "tree_png": to_data_url,
        "tree_text": to_text,
        "tree_rules": to_rules,
    }
