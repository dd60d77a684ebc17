"""The diagnostic plots. Each draws on matplotlib axes, and returns them."""

from typing import TYPE_CHECKING, Any, Literal, Unpack

from treeviz.api.arguments import LoadRequest, collect_arguments, load_from_arguments
from treeviz.api.types import Colors, LoadKwargs, ModelKwargs, ModelLike, Names, RowLike, TableLike, TargetLike
from treeviz.exceptions import TreevizError
from treeviz.options.base import to_name_list
from treeviz.options.render import RenderOptions, ThemeName
from treeviz.view.results.evaluation import Sweep

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from treeviz.workflows.plots import Plotter


def plot_importance(
    model: ModelLike,
    ax: "Axes | None" = None,
    *,
    theme: ThemeName | None = None,
    colors: Colors | None = None,
    title: str | None = None,
    **load_kwargs: Unpack[LoadKwargs],
) -> "Axes":
    """Plot each feature's fraction of the total impurity decrease or gain.

    Parameters
    ----------
    model : Tree, Forest, estimator, dict or path-like
        Any model that `load` accepts.
    ax : Axes, optional
        The matplotlib axes to draw on. By default, those of a new figure.
    theme, colors, title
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
    >>> [float(bar.get_width()) for bar in treeviz.plot_importance(tree).patches]
    [1.0]
    """
    arguments = collect_arguments(plot_importance, locals())
    plotter = make_plotter(ax, arguments)
    return plotter.draw_importances(load_from_arguments(model, arguments))


def plot_confusion(
    model: ModelLike,
    X: TableLike | None = None,
    y: TargetLike | None = None,
    ax: "Axes | None" = None,
    *,
    theme: ThemeName | None = None,
    colors: Colors | None = None,
    title: str | None = None,
    **load_kwargs: Unpack[ModelKwargs],
) -> "Axes":
    """Plot the confusion matrix of a classifier.

    Parameters
    ----------
    model : Tree, Forest, estimator, dict or path-like
        Any model that `load` accepts.
    X : dataframe, array-like or path-like, optional
        Samples. By default, the matrix is that of the test set, of cross-validation, or of the training set.
    y : array-like or str, optional
        Their targets, or the name of the target column. By default, the column with the model's target name.
    ax : Axes, optional
        The matplotlib axes to draw on. By default, those of a new figure.
    theme, colors, title
        As in `to_svg`.
    **load_kwargs
        Passed to `load`, such as `class_names` and `tree`.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:iris", "target", max_depth=1)
    >>> ax = treeviz.plot_confusion(tree, "sklearn:iris")
    """
    arguments = collect_arguments(plot_confusion, locals())
    plotter, request = make_plotter(ax, arguments), LoadRequest.pop_from(arguments)
    source = request.read_samples(X, y)
    return plotter.draw_confusion_matrix(request.load_model(model, source), source)


def plot_predictions(
    model: ModelLike,
    X: TableLike | None = None,
    y: TargetLike | None = None,
    ax: "Axes | None" = None,
    *,
    theme: ThemeName | None = None,
    colors: Colors | None = None,
    title: str | None = None,
    **load_kwargs: Unpack[ModelKwargs],
) -> "Axes":
    """Plot a regression model's predictions against the true values.

    Parameters
    ----------
    model : Tree, Forest, estimator, dict or path-like
        Any model that `load` accepts.
    X : dataframe, array-like or path-like, optional
        Samples. By default, the samples stored in the model.
    y : array-like or str, optional
        Their targets, or the name of the target column. By default, the column with the model's target name.
    ax : Axes, optional
        The matplotlib axes to draw on. By default, those of a new figure.
    theme, colors, title
        As in `to_svg`.
    **load_kwargs
        Passed to `load`, such as `class_names` and `tree`.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:diabetes", "target", max_depth=1)
    >>> ax = treeviz.plot_predictions(tree)
    """
    arguments = collect_arguments(plot_predictions, locals())
    plotter, request = make_plotter(ax, arguments), LoadRequest.pop_from(arguments)
    source = request.read_samples(X, y)
    return plotter.draw_predictions(request.load_model(model, source), source)


def plot_leaves(
    model: ModelLike,
    ax: "Axes | None" = None,
    *,
    theme: ThemeName | None = None,
    colors: Colors | None = None,
    title: str | None = None,
    **load_kwargs: Unpack[LoadKwargs],
) -> "Axes":
    """Plot the sample count and class distribution of the largest leaves.

    Parameters
    ----------
    model : Tree, Forest, estimator, dict or path-like
        Any model that `load` accepts.
    ax : Axes, optional
        The matplotlib axes to draw on. By default, those of a new figure.
    theme, colors, title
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
    >>> ax = treeviz.plot_leaves(tree)
    """
    arguments = collect_arguments(plot_leaves, locals())
    plotter = make_plotter(ax, arguments)
    return plotter.draw_leaves(load_from_arguments(model, arguments))


def plot_pruning(
    model: ModelLike,
    ax: "Axes | None" = None,
    *,
    theme: ThemeName | None = None,
    colors: Colors | None = None,
    title: str | None = None,
    **load_kwargs: Unpack[LoadKwargs],
) -> "Axes":
    """Plot training and test score against tree size, along the cost-complexity pruning path.

    Parameters
    ----------
    model : Tree, Forest, estimator, dict or path-like
        Any model that `load` accepts.
    ax : Axes, optional
        The matplotlib axes to draw on. By default, those of a new figure.
    theme, colors, title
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
    >>> ax = treeviz.plot_pruning(tree)
    """
    arguments = collect_arguments(plot_pruning, locals())
    plotter = make_plotter(ax, arguments)
    return plotter.draw_pruning_curve(load_from_arguments(model, arguments))


def plot_gain(
    model: ModelLike,
    node: int | None = None,
    X: TableLike | None = None,
    y: TargetLike | None = None,
    ax: "Axes | None" = None,
    *,
    column: str | None = None,
    criterion: Literal["gini", "entropy"] | None = None,
    theme: ThemeName | None = None,
    colors: Colors | None = None,
    title: str | None = None,
    **load_kwargs: Unpack[ModelKwargs],
) -> "Axes":
    """Plot the gain of every threshold of one feature in one node.

    Parameters
    ----------
    model : Tree, Forest, estimator, dict or path-like
        Any model that `load` accepts.
    node : int, optional
        Node id. By default, the root.
    X : dataframe, array-like or path-like, optional
        Samples. By default, the samples stored in the model.
    y : array-like or str, optional
        Their targets, or the name of the target column. By default, the column with the model's target name.
    ax : Axes, optional
        The matplotlib axes to draw on. By default, those of a new figure.
    theme, colors, title
        As in `to_svg`.
    column : str, optional
        A numeric feature. By default, the one that the node splits on.
    criterion : {"gini", "entropy"}, optional
        The impurity of a classifier. By default, the one that it was fitted with.
    **load_kwargs
        Passed to `load`, such as `class_names` and `tree`.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:iris", "target", max_depth=1)
    >>> ax = treeviz.plot_gain(tree, column="sepal length (cm)")
    """
    arguments = collect_arguments(plot_gain, locals())
    plotter, request = make_plotter(ax, arguments), LoadRequest.pop_from(arguments)
    source = request.read_samples(X, y)
    return plotter.draw_gain_curve(request.load_model(model, source), source, node, column, criterion)


def plot_regions(
    model: ModelLike,
    X: TableLike | None = None,
    y: TargetLike | None = None,
    ax: "Axes | None" = None,
    *,
    columns: Names | None = None,
    row: RowLike | None = None,
    theme: ThemeName | None = None,
    colors: Colors | None = None,
    title: str | None = None,
    **load_kwargs: Unpack[ModelKwargs],
) -> "Axes":
    """Plot a tree's decision regions over one or two features, with the samples on top.

    Parameters
    ----------
    model : Tree, Forest, estimator, dict or path-like
        Any model that `load` accepts.
    X : dataframe, array-like or path-like, optional
        Samples. By default, the samples stored in the model.
    y : array-like or str, optional
        Their targets, or the name of the target column. By default, the column with the model's target name.
    ax : Axes, optional
        The matplotlib axes to draw on. By default, those of a new figure.
    theme, colors, title
        As in `to_svg`.
    columns : str or list of str, optional
        One or two features. By default, the two most important.
    row : mapping, Series or array, optional
        The values at which the other features are held. By default, the prediction is averaged over them.
    **load_kwargs
        Passed to `load`, such as `class_names` and `tree`.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:iris", "target", max_depth=1)
    >>> ax = treeviz.plot_regions(tree, columns=["petal length (cm)", "sepal width (cm)"])
    """
    arguments = collect_arguments(plot_regions, locals())
    plotter, request = make_plotter(ax, arguments), LoadRequest.pop_from(arguments)
    source = request.read_samples(X, y)
    return plotter.draw_regions(
        request.load_model(model, source), source, None if columns is None else to_name_list(columns), row
    )


def plot_sweep(
    sweep_result: Sweep,
    ax: "Axes | None" = None,
    *,
    theme: ThemeName | None = None,
    colors: Colors | None = None,
    title: str | None = None,
) -> "Axes":
    """Plot training and held-out score against the swept parameter, for the result of `sweep`.

    Parameters
    ----------
    sweep_result : Sweep
        The result of `sweep`.
    ax : Axes, optional
        The matplotlib axes to draw on. By default, those of a new figure.
    theme, colors, title
        As in `to_svg`.

    Returns
    -------
    Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import treeviz
    >>> ax = treeviz.plot_sweep(treeviz.sweep("sklearn:iris", "target", max_depth=[1, 2, 3]))
    """
    arguments = collect_arguments(plot_sweep, locals())
    if not isinstance(sweep_result, Sweep):
        raise TreevizError(
            f"sweep_result must be the result of sweep(); got a {type(sweep_result).__name__}. "
            "For a tree, use plot_pruning()."
        )
    return make_plotter(ax, arguments).draw_sweep(sweep_result)


def make_plotter(ax: "Axes | None", arguments: dict[str, Any]) -> "Plotter":
    """Create a plotter for `ax`, with the render options that it removes from `arguments`."""
    from treeviz.workflows.plots import Plotter

    return Plotter(ax, RenderOptions.pop_from(arguments))
