"""`evaluate`, which scores a model."""

from typing import Unpack

from treeviz.api.arguments import LoadRequest, collect_arguments
from treeviz.api.types import ModelKwargs, ModelLike, SamplesLike, TableName, TargetLike
from treeviz.sources.dispatch import resolve_source
from treeviz.view.results.evaluation import Evaluation
from treeviz.workflows.evaluate import evaluate_model


def evaluate(
    model: ModelLike,
    X: SamplesLike | None = None,
    y: TargetLike | None = None,
    *,
    table: TableName | None = None,
    **load_kwargs: Unpack[ModelKwargs],
) -> Evaluation:
    """Score a model, beside a baseline that has no split.

    Parameters
    ----------
    model : Tree, Forest, estimator, dict or path-like
        Any model that `load` accepts.
    X : dataframe, array-like, path-like, relation or connection, optional
        The samples to score. By default, the result holds the scores from `fit` or `load`.
    y : array-like or str, optional
        Their targets, or the name of the target column. By default, the column with the model's target name.
    table : str or sequence of str, optional
        The table to query, if `X` is a connection.
    **load_kwargs
        Passed to `load`.

    Returns
    -------
    Evaluation
        Scores and feature importances.

    Examples
    --------
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:iris", "target", max_depth=2)
    >>> evaluation = treeviz.evaluate(tree)
    >>> evaluation.kind, evaluation.accuracy
    ('training', 0.96)
    """
    request = LoadRequest.pop_from(collect_arguments(evaluate, locals()))
    source = resolve_source(X, y, table, request.read_options)
    return evaluate_model(request.load_model(model, source), source)
