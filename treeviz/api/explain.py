"""The functions that explain a prediction, a table of predictions, the leaves' rules, or a split."""

from collections.abc import Mapping
from typing import Any, Literal, Unpack, overload

from treeviz._utils.language import (
    use_language,
)
from treeviz.api.arguments import LoadRequest, collect_arguments, load_from_arguments
from treeviz.api.types import (
    LoadKwargs,
    ModelKwargs,
    ModelLike,
    Names,
    Outcome,
    RowLike,
    TableLike,
    TargetLike,
    TreeEstimator,
)
from treeviz.exceptions import TreevizError
from treeviz.tabular.dataframes import get_pandas_index
from treeviz.tree.tree import Tree
from treeviz.view.results.arithmetic import Arithmetic
from treeviz.view.results.explanation import Explanation
from treeviz.view.results.forest_explanation import ForestExplanation
from treeviz.view.results.records import Records
from treeviz.workflows.explain import build_rule_table, explain_sample, explain_split
from treeviz.workflows.load import require_single_tree
from treeviz.workflows.predict import compute_explanation_columns
from treeviz.workflows.samples import resolve_samples


@overload
def explain(
    model: Tree | TreeEstimator | Mapping[str, Any],
    row: RowLike,
    *,
    wanted: Outcome | None = ...,
    fixed: Names | None = ...,
    **load_kwargs: Unpack[LoadKwargs],
) -> Explanation: ...
@overload
def explain(
    model: ModelLike,
    row: RowLike,
    *,
    wanted: Outcome | None = ...,
    fixed: Names | None = ...,
    **load_kwargs: Unpack[LoadKwargs],
) -> Explanation | ForestExplanation: ...
def explain(
    model: ModelLike | TreeEstimator,
    row: RowLike,
    *,
    wanted: Outcome | None = None,
    fixed: Names | None = None,
    **load_kwargs: Unpack[LoadKwargs],
) -> Explanation | ForestExplanation:
    """Explain one prediction: its decision path, each feature's contribution, and its counterfactuals.

    Parameters
    ----------
    model : Tree, Forest, estimator, dict or path-like
        Any model that `load` accepts.
    row : mapping, Series or array
        The sample. It needs only the features on its decision path.
    wanted : label, float, str or tuple, optional
        The outcome that the counterfactuals reach: a class, by default any other. For regression, a number, a
        comparison such as ">= 30", or a pair of bounds.
    fixed : str or list of str, optional
        Features that no counterfactual may change.
    **load_kwargs
        Passed to `load`.

    Returns
    -------
    Explanation or ForestExplanation
        For an ensemble, a `ForestExplanation` with the contributions summed over all trees.

    Examples
    --------
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:iris", "target", max_depth=1)
    >>> explanation = treeviz.explain(tree, {"petal length (cm)": 1.4})
    >>> explanation.prediction, explanation.leaf
    ('setosa', 1)
    """
    return explain_sample(load_from_arguments(model, collect_arguments(explain, locals())), row, wanted, fixed)


def explain_table(model: ModelLike, X: TableLike, **load_kwargs: Unpack[ModelKwargs]) -> Records:
    """Explain the prediction of every sample in a table.

    Parameters
    ----------
    model : Tree, Forest, estimator, dict or path-like
        Any model that `load` accepts.
    X : dataframe, array-like or path-like
        The samples.
    **load_kwargs
        Passed to `load`.

    Returns
    -------
    Records
        Each sample's `prediction`, `leaf` and `rule`. For an ensemble, its `prediction`, `score`, `base`, and each
        feature's contribution.

    Examples
    --------
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:iris", "target", max_depth=1)
    >>> treeviz.explain_table(tree, {"petal length (cm)": [1.4, 4.7]})["prediction"]
    ['setosa', 'versicolor']
    """
    request = LoadRequest.pop_from(collect_arguments(explain_table, locals()))
    source = request.read_samples(X, None)
    if source is None:
        raise TreevizError("X must be a dataframe, an array or a path; got None.")
    columns = compute_explanation_columns(request.load_model(model, source), source.table)
    return Records({name: values.tolist() for name, values in columns.items()}, get_pandas_index(X))


def rule_table(
    model: ModelLike, *, sort: str | None = None, only: str | float | None = None, **load_kwargs: Unpack[LoadKwargs]
) -> Records:
    """Tabulate each leaf's rule, with its support, confidence and lift, or its mean and standard deviation.

    Parameters
    ----------
    model : Tree, Forest, estimator, dict or path-like
        Any model that `load` accepts.
    sort : str, optional
        A column to sort by, in descending order.
    only : label, optional
        Keep only the leaves that predict this class.
    **load_kwargs
        Passed to `load`.

    Returns
    -------
    Records
        One record per leaf.

    Examples
    --------
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:iris", "target", max_depth=1)
    >>> treeviz.rule_table(tree, sort="lift")["lift"]
    [3.0, 1.5]
    """
    records = build_rule_table(load_from_arguments(model, collect_arguments(rule_table, locals())), only)
    return records if sort is None else records.sort(sort)


def arithmetic(
    model: ModelLike,
    node: int | None = None,
    X: TableLike | None = None,
    y: TargetLike | None = None,
    *,
    criterion: Literal["gini", "entropy"] | None = None,
    language: str = "en",
    **load_kwargs: Unpack[ModelKwargs],
) -> Arithmetic:
    """Show the calculation of a node's impurity and gain, and rank each feature's best split of it.

    Parameters
    ----------
    model : Tree, estimator or path-like
        A single tree, in any form that `load` accepts.
    node : int, optional
        Node id. By default, the root.
    X : dataframe, array-like or path-like, optional
        The samples on which the candidate splits are ranked. By default, the samples stored in the tree.
    y : array-like or str, optional
        Their targets. By default, the column with the tree's target name.
    criterion : {"gini", "entropy"}, optional
        The impurity of a classifier. By default, the one that it was fitted with.
    language : str, default="en"
        The language of the fixed words and of the number formats.
    **load_kwargs
        Passed to `load`.

    Returns
    -------
    Arithmetic
        The formulas with their values, and the candidate splits.

    Examples
    --------
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:iris", "target", max_depth=1)
    >>> round(treeviz.arithmetic(tree, criterion="entropy").gain, 4)
    0.9183
    """
    request = LoadRequest.pop_from(collect_arguments(arithmetic, locals()))
    tree = require_single_tree(request.load_model(model), "The calculation of a split")
    samples = resolve_samples(tree, request.read_samples(X, y))
    with use_language(language):
        return explain_split(tree, node, criterion, samples)
