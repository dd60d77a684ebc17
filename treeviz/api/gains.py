"""The gains table and the plots of a classifier's probabilities for its positive class."""

from typing import TYPE_CHECKING, Any, Unpack

from treeviz.api.arguments import LoadRequest, collect_arguments
from treeviz.api.plots import make_plotter
from treeviz.api.types import Colors, ModelKwargs, ModelLike, SamplesLike, TableName, TargetLike
from treeviz.options.render import ThemeName
from treeviz.sources.base import SampleSource
from treeviz.sources.dispatch import resolve_source
from treeviz.tree.ensemble import TreeOrForest
from treeviz.view.results.records import Records
from treeviz.workflows.gains import build_gains_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def compute_gains(
    model: ModelLike,
    X: SamplesLike | None = None,
    y: TargetLike | None = None,
    *,
    table: TableName | None = None,
    **load_kwargs: Unpack[ModelKwargs],
) -> Records:
    """Tabulate how many positive samples are found by selecting those of the highest probability first.

    Parameters
    ----------
    model : Tree, Forest, estimator, dict or path-like
        Any classifier that `load` accepts. With more than two classes it needs a `pos_label`.
    X : dataframe, array-like, path-like or relation, optional
        Samples. By default, a tree's test samples, or else its reference or training samples.
    y : array-like or str, optional
        Their targets, or the name of the target column. By default, the column with the model's target name.
    table : str or sequence of str, optional
        The table to query, if `X` is a connection.
    **load_kwargs
        Passed to `load`, such as `pos_label`.

    Returns
    -------
    Records
        A row for each leaf, or each decile of an ensemble, by descending `score`. It has `rows`, `positive_count`,
        `positive_rate`, `cumulative_fraction`, `cumulative_recall` and `cumulative_lift`.

    Examples
    --------
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:iris", "target", max_depth=2, pos_label="virginica")
    >>> treeviz.compute_gains(tree)["cumulative_recall"]
    [0.9, 1.0, 1.0]
    """
    return build_gains_table(*_load_inputs(model, X, y, collect_arguments(compute_gains, locals()), table))


def plot_roc(
    model: ModelLike,
    X: SamplesLike | None = None,
    y: TargetLike | None = None,
    ax: "Axes | None" = None,
    *,
    theme: ThemeName | None = None,
    colors: Colors | None = None,
    title: str | None = None,
    **load_kwargs: Unpack[ModelKwargs],
) -> "Axes":
    """Plot the ROC curve of a classifier's positive class.

    Parameters
    ----------
    model : Tree, Forest, estimator, dict or path-like
        Any classifier that `load` accepts. With more than two classes it needs a `pos_label`.
    X : dataframe, array-like, path-like or relation, optional
        Samples. By default, a tree's test samples, or else its reference or training samples.
    y : array-like or str, optional
        Their targets, or the name of the target column. By default, the column with the model's target name.
    ax : Axes, optional
        The matplotlib axes to draw on. By default, those of a new figure.
    theme, colors, title
        As in `to_svg`.
    **load_kwargs
        Passed to `load`, such as `pos_label`.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:iris", "target", max_depth=2, pos_label="virginica")
    >>> ax = treeviz.plot_roc(tree)
    """
    arguments = collect_arguments(plot_roc, locals())
    return make_plotter(ax, arguments).draw_roc_curve(*_load_inputs(model, X, y, arguments))


def plot_cumulative_gains(
    model: ModelLike,
    X: SamplesLike | None = None,
    y: TargetLike | None = None,
    ax: "Axes | None" = None,
    *,
    theme: ThemeName | None = None,
    colors: Colors | None = None,
    title: str | None = None,
    **load_kwargs: Unpack[ModelKwargs],
) -> "Axes":
    """Plot the fraction of positive samples that is found against the fraction of samples that is selected.

    Parameters
    ----------
    model : Tree, Forest, estimator, dict or path-like
        Any classifier that `load` accepts. With more than two classes it needs a `pos_label`.
    X : dataframe, array-like, path-like or relation, optional
        Samples. By default, a tree's test samples, or else its reference or training samples.
    y : array-like or str, optional
        Their targets, or the name of the target column. By default, the column with the model's target name.
    ax : Axes, optional
        The matplotlib axes to draw on. By default, those of a new figure.
    theme, colors, title
        As in `to_svg`.
    **load_kwargs
        Passed to `load`, such as `pos_label`.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:iris", "target", max_depth=2, pos_label="virginica")
    >>> ax = treeviz.plot_cumulative_gains(tree)
    """
    arguments = collect_arguments(plot_cumulative_gains, locals())
    return make_plotter(ax, arguments).draw_cumulative_gains(*_load_inputs(model, X, y, arguments))


def plot_calibration(
    model: ModelLike,
    X: SamplesLike | None = None,
    y: TargetLike | None = None,
    ax: "Axes | None" = None,
    *,
    theme: ThemeName | None = None,
    colors: Colors | None = None,
    title: str | None = None,
    **load_kwargs: Unpack[ModelKwargs],
) -> "Axes":
    """Plot the observed rate of the positive class against its predicted probability.

    Parameters
    ----------
    model : Tree, Forest, estimator, dict or path-like
        Any classifier that `load` accepts. With more than two classes it needs a `pos_label`.
    X : dataframe, array-like, path-like or relation, optional
        Samples. By default, a tree's test samples, or else its reference or training samples.
    y : array-like or str, optional
        Their targets, or the name of the target column. By default, the column with the model's target name.
    ax : Axes, optional
        The matplotlib axes to draw on. By default, those of a new figure.
    theme, colors, title
        As in `to_svg`.
    **load_kwargs
        Passed to `load`, such as `pos_label`.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:iris", "target", max_depth=2, pos_label="virginica")
    >>> ax = treeviz.plot_calibration(tree)
    """
    arguments = collect_arguments(plot_calibration, locals())
    return make_plotter(ax, arguments).draw_calibration(*_load_inputs(model, X, y, arguments))


def _load_inputs(
    model: Any, X: Any, y: Any, arguments: dict[str, Any], table_name: TableName | None = None
) -> tuple[TreeOrForest, SampleSource | None]:
    request = LoadRequest.pop_from(arguments)
    source = resolve_source(X, y, table_name, request.read_options)
    return request.load_model(model, source), source
