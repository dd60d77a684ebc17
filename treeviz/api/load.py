"""`load`, which converts any supported model."""

from collections.abc import Mapping
from typing import Any, Unpack, overload

from treeviz.api.arguments import collect_arguments, load_from_arguments
from treeviz.api.types import (
    ClassNames,
    FeatureNames,
    ModelLike,
    Names,
    ReadKwargs,
    SamplesLike,
    TableName,
    TargetLike,
    TestLike,
    TreeEstimator,
)
from treeviz.tree.ensemble import Forest
from treeviz.tree.tree import Tree


@overload
def load(
    model: ModelLike,
    X: SamplesLike | None = ...,
    y: TargetLike | None = ...,
    *,
    test: TestLike | None = ...,
    table: TableName | None = ...,
    feature_names: FeatureNames | None = ...,
    class_names: ClassNames | None = ...,
    pos_label: str | float | None = ...,
    tree: int,
    dummies: Names | None = ...,
    trust: bool = ...,
    **read_kwargs: Unpack[ReadKwargs],
) -> Tree: ...
@overload
def load(
    model: Forest,
    X: SamplesLike | None = ...,
    y: TargetLike | None = ...,
    *,
    test: TestLike | None = ...,
    table: TableName | None = ...,
    feature_names: FeatureNames | None = ...,
    class_names: ClassNames | None = ...,
    pos_label: str | float | None = ...,
    tree: None = ...,
    dummies: Names | None = ...,
    trust: bool = ...,
    **read_kwargs: Unpack[ReadKwargs],
) -> Forest: ...
@overload
def load(
    model: Tree | TreeEstimator | Mapping[str, Any],
    X: SamplesLike | None = ...,
    y: TargetLike | None = ...,
    *,
    test: TestLike | None = ...,
    table: TableName | None = ...,
    feature_names: FeatureNames | None = ...,
    class_names: ClassNames | None = ...,
    pos_label: str | float | None = ...,
    tree: None = ...,
    dummies: Names | None = ...,
    trust: bool = ...,
    **read_kwargs: Unpack[ReadKwargs],
) -> Tree: ...
@overload
def load(
    model: ModelLike,
    X: SamplesLike | None = ...,
    y: TargetLike | None = ...,
    *,
    test: TestLike | None = ...,
    table: TableName | None = ...,
    feature_names: FeatureNames | None = ...,
    class_names: ClassNames | None = ...,
    pos_label: str | float | None = ...,
    tree: int | None = ...,
    dummies: Names | None = ...,
    trust: bool = ...,
    **read_kwargs: Unpack[ReadKwargs],
) -> Tree | Forest: ...
def load(
    model: ModelLike | TreeEstimator,
    X: SamplesLike | None = None,
    y: TargetLike | None = None,
    *,
    test: TestLike | None = None,
    table: TableName | None = None,
    feature_names: FeatureNames | None = None,
    class_names: ClassNames | None = None,
    pos_label: str | float | None = None,
    tree: int | None = None,
    dummies: Names | None = None,
    trust: bool = False,
    **read_kwargs: Unpack[ReadKwargs],
) -> Tree | Forest:
    """Convert a fitted model, a model file or a manually specified tree.

    A live model is checked against its library's own predictions. Samples add statistics but change no prediction.

    Parameters
    ----------
    model : Tree, Forest, estimator, dict or path-like
        A tree, ensemble or pipeline of scikit-learn, XGBoost, LightGBM, CatBoost, YDF or Spark; the file of one; a tree
        file or its text; or a tree specified as nested dicts.
    X : dataframe, array-like, path-like, relation or connection, optional
        Reference samples. They add counts and histograms, and allow shorter thresholds. A DuckDB relation, a Spark
        DataFrame or a connection is queried in place.
    y : array-like, str or list of str, optional
        The targets of `X`, or the names of its target columns.
    test : table or tuple, optional
        A test set: a pair ``(X, y)``, a table that includes the target, or a pair of a connection and a table name.
    table : str or sequence of str, optional
        The table to query, if `X` is a connection.
    feature_names : mapping or list of str, optional
        Displayed names by present name, while the model still reads its original columns; or one name per feature.
        By default the model's own, or else the column names of `X`.
    class_names : mapping or list of str, optional
        Display names by class label, or in the model's class order.
    pos_label : label, optional
        The positive class, which rates and ranking metrics refer to. Of two classes, by default 1, True or "yes", or
        else the rarer one.
    tree : int, optional
        Index of one tree of an ensemble.
    dummies : str or list of str, optional
        Columns that `pandas.get_dummies` encoded, to show as categories again.
    trust : bool, default=False
        Allow a pickle or joblib file, which can run arbitrary code.
    **read_kwargs
        How to read `X` and `test`, as in `fit`.

    Returns
    -------
    Tree or Forest
        A `Forest` if the model is an ensemble and `tree` is None.

    Raises
    ------
    TreevizError
        If the model is unsupported or corrupt, or if treeviz does not reproduce its predictions.

    Examples
    --------
    >>> import treeviz
    >>> from sklearn.datasets import load_iris
    >>> from sklearn.ensemble import RandomForestClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> model = RandomForestClassifier(10, max_depth=1).fit(X, y)
    >>> treeviz.load(model)
    <treeviz.Forest: classification, 10 trees>
    >>> treeviz.load(model, X, y, tree=0)
    <treeviz.Tree: classification, 3 nodes, depth 1>
    """
    return load_from_arguments(model, collect_arguments(load, locals()) | {"X": X, "y": y})
