"""The function that selects a classifier's decision threshold."""

from typing import Unpack, overload

from treeviz.api.arguments import LoadRequest, collect_arguments
from treeviz.api.types import ModelKwargs, ModelLike, SamplesLike, TableName, TargetLike
from treeviz.options.threshold import CostOptions
from treeviz.sources.dispatch import resolve_source
from treeviz.tree.ensemble import Forest
from treeviz.tree.tree import Tree
from treeviz.workflows.annotate import add_test_samples
from treeviz.workflows.tune_threshold import tune_decision_threshold


@overload
def tune_threshold(
    model: Tree,
    X: SamplesLike | None = None,
    y: TargetLike | None = None,
    *,
    cost_fp: float = 1,
    cost_fn: float = 1,
    max_fraction: float | None = None,
    table: TableName | None = None,
    **load_kwargs: Unpack[ModelKwargs],
) -> Tree: ...
@overload
def tune_threshold(
    model: ModelLike,
    X: SamplesLike | None = None,
    y: TargetLike | None = None,
    *,
    cost_fp: float = 1,
    cost_fn: float = 1,
    max_fraction: float | None = None,
    table: TableName | None = None,
    **load_kwargs: Unpack[ModelKwargs],
) -> Tree | Forest: ...
def tune_threshold(
    model: ModelLike,
    X: SamplesLike | None = None,
    y: TargetLike | None = None,
    *,
    cost_fp: float = 1,
    cost_fn: float = 1,
    max_fraction: float | None = None,
    table: TableName | None = None,
    **load_kwargs: Unpack[ModelKwargs],
) -> Tree | Forest:
    """Select the probability from which a classifier predicts its positive class, so that its errors cost least.

    Parameters
    ----------
    model : Tree, Forest, estimator, dict or path-like
        Any classifier that `load` accepts. A tree with more than two classes needs a `pos_label`.
    X : dataframe, array-like, path-like or relation, optional
        The samples on which the errors are counted. By default, the model's reference or training samples.
    y : array-like or str, optional
        Their targets, or the name of the target column. By default, the column with the model's target name.
    cost_fp : float, default=1
        The cost of flagging a sample that is not positive.
    cost_fn : float, default=1
        The cost of missing a positive sample.
    max_fraction : float, optional
        The largest fraction of the samples that may be flagged.
    table : str or sequence of str, optional
        The table to query, if `X` is a connection.
    **load_kwargs
        Passed to `load`, such as `pos_label`. The samples of `test` score the result, and do not affect it.

    Returns
    -------
    Tree or Forest
        A model whose predictions, pictures, tree file and exports use the threshold. Its `threshold` has the value.

    Examples
    --------
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:breast_cancer", "target", max_depth=2, pos_label="malignant")
    >>> treeviz.tune_threshold(tree, cost_fn=4).threshold
    0.2
    """
    arguments = collect_arguments(tune_threshold, locals())
    request, costs = LoadRequest.pop_from(arguments), CostOptions.pop_from(arguments)
    source = resolve_source(X, y, table, request.read_options)
    tuned = tune_decision_threshold(request._replace(test=None).load_model(model, source), source, costs)
    return add_test_samples(tuned, request.test) if request.test else tuned
