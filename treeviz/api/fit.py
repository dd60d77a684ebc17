"""The functions that fit trees: `fit`, `sweep` and `surrogate`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, Unpack

import numpy as np

from treeviz.api.arguments import collect_arguments
from treeviz.api.types import (
    DEFAULT,
    ClassNames,
    ClassWeight,
    Criterion,
    Default,
    FitKwargs,
    MaxDepth,
    MaxFeatures,
    ModelLike,
    MonotonicConstraints,
    Names,
    ReadKwargs,
    Seed,
    SweepKwargs,
    TableLike,
    TargetLike,
    TestLike,
    Weights,
)
from treeviz.exceptions import TreevizError, format_items, format_parameter, format_suggestion
from treeviz.options.read import ReadOptions, TaskName
from treeviz.options.training import PruningMethod, TreeParams
from treeviz.sources.backends.connections import is_spark_dataframe
from treeviz.tree.tree import Tree
from treeviz.view.results.evaluation import Sweep
from treeviz.workflows.feature_names import map_feature_names
from treeviz.workflows.fit import FitOptions, fit_table, sweep_table
from treeviz.workflows.surrogate import fit_surrogate

_SEQUENCE_TYPES = (list, tuple, range, np.ndarray)
# A list is one value of these parameters, and not a sweep.
_LIST_VALUED_PARAMETERS = ("class_weight", "monotonic_cst", "categorical_features")


def fit(
    data: TableLike,
    target: TargetLike,
    *,
    features: Names | None = None,
    ignore: Names | None = None,
    categorical: Names | None = None,
    ordinal: Mapping[str, Sequence[Any]] | None = None,
    weight: str | None = None,
    task: TaskName | None = None,
    feature_names: Mapping[Any, str] | None = None,
    class_names: ClassNames | None = None,
    pos_label: str | float | None = None,
    sample_weight: Weights = None,
    prune: PruningMethod | None = None,
    ccp_alpha: float | None = None,
    merge_leaves: bool = False,
    validation_size: float | None = None,
    engine: Literal["cart", "sklearn"] | None = None,
    criterion: Criterion | None = None,
    multiway: bool = False,
    max_depth: MaxDepth | Default = DEFAULT,
    max_leaf_nodes: int | Default | None = DEFAULT,
    min_samples_split: float | None = None,
    min_samples_leaf: float | None = None,
    min_weight_fraction_leaf: float | None = None,
    min_impurity_decrease: float | None = None,
    min_gain: float | None = None,
    max_features: MaxFeatures = None,
    class_weight: ClassWeight = None,
    random_state: "Seed | Default" = DEFAULT,
    splitter: Literal["best", "random"] = "best",
    monotonic_cst: MonotonicConstraints = None,
    categorical_features: Names | None = None,
    test_size: float | None = None,
    cv: int | None = None,
    test: TestLike | None = None,
    **read_kwargs: Unpack[ReadKwargs],
) -> Tree:
    """Fit a decision tree to a table. Categorical columns and missing values need no preprocessing.

    Cross-validation selects the tree's size, unless `max_depth`, `max_leaf_nodes`, a `min_*` limit, `ccp_alpha` or
    `prune` is passed.

    Parameters
    ----------
    data : dataframe, array-like, mapping of columns, path-like or file
        The samples. A file may be CSV, Excel, Parquet or ARFF. A Spark DataFrame is fitted in place, by MLlib.
    target : str, list of str or array-like
        The name of the target column, the names of several, or one value per sample.
    features, ignore : str or list of str, optional
        The only columns to use as features, even if they resemble identifiers; columns to exclude.
    categorical : str or list of str, optional
        Columns to treat as categorical, even if they hold numbers.
    ordinal : mapping of str to list, optional
        By column, its categories in ascending order.
    weight : str, optional
        The column of sample weights.
    task : {"classification", "regression"}, optional
        By default, inferred from `criterion` or the target.
    feature_names : mapping of str to str, optional
        Displayed names by column name. The tree still reads the original columns.
    class_names : mapping or list of str, optional
        Display names by class label, or in class order.
    pos_label : label, optional
        The positive class, which rates and ranking metrics refer to. Of two classes, by default 1, True or "yes", or
        else the rarer one.
    sample_weight : array-like, optional
        One weight per sample.
    prune : {"cv", "reduced_error"}, optional
        Prune by cross-validation with the one-standard-error rule, or on a validation set.
    ccp_alpha : float, optional
        The cost-complexity pruning parameter.
    merge_leaves : bool, default=False
        Merge sibling leaves that have the same prediction.
    validation_size : float, optional
        Fraction of the samples held out for reduced-error pruning; 0.25 by default.
    engine : {"cart", "sklearn"}, optional
        The learner. By default the internal CART, unless another parameter needs scikit-learn.
    criterion : str, optional
        "gini" (the default), "entropy", "log_loss" or "gain_ratio". For regression, "squared_error" (the default),
        "absolute_error", "friedman_mse" or "poisson".
    multiway : bool, default=False
        Give each category its own branch, as ID3 and C4.5 do.
    max_depth : int, None or "auto", optional
        Maximum depth. None sets no limit. "auto" selects the size by cross-validation, even with another limit.
    max_leaf_nodes : int or None, optional
        Maximum number of leaves. The tree grows best-first.
    min_samples_split, min_samples_leaf : int or float, optional
        Minimum number or fraction of samples to split a node, and in a leaf.
    min_weight_fraction_leaf, min_impurity_decrease : float, optional
        As in scikit-learn.
    min_gain : float, optional
        Minimum gain of a split. Unlike `min_impurity_decrease`, it is not weighted by the node's size.
    max_features : int, float, "sqrt" or "log2", optional
        Number or fraction of the features considered at each split.
    class_weight : mapping or "balanced", optional
        Weights by class.
    random_state : int, RandomState or None, optional
        The random seed; 0 by default.
    splitter : {"best", "random"}, default="best"
        "random" draws the thresholds, with scikit-learn.
    monotonic_cst : mapping or list of int, optional
        By feature, 1 for an increasing or -1 for a decreasing constraint, with scikit-learn.
    categorical_features : list of str or "from_dtype", optional
        Text columns that scikit-learn 1.10 splits natively.
    test_size : int or float, optional
        Number or fraction of the samples to hold out and score the tree on.
    cv : int, optional
        Number of cross-validation folds to score these settings with.
    test : table or tuple, optional
        A test set: a table with the same columns, or a pair ``(X, y)``.
    **read_kwargs
        How to read the table: `sheet`, `header`, `names`, `na`, `date_order`, `decimal`, `delimiter` and `encoding`.

    Returns
    -------
    Tree
        The fitted tree. `evaluate` returns its scores, and `notes` and `data_summary` describe the fit.

    Examples
    --------
    >>> import treeviz
    >>> tree = treeviz.fit("sklearn:iris", "target", max_depth=2, test_size=0.2)
    >>> tree.n_leaves, treeviz.evaluate(tree).test.rows
    (3, 30)
    """
    arguments = collect_arguments(fit, locals())
    if not isinstance(arguments.pop("feature_names", None), Mapping | None):
        raise TreevizError(
            f"{format_parameter('feature_names')} must be a mapping from column name to displayed name; "
            f"got {feature_names!r:.60}. To name the columns of an array, use {format_parameter('names')}."
        )
    options = FitOptions.from_arguments(arguments)
    if is_spark_dataframe(data):
        from treeviz.workflows.spark import fit_spark_dataframe

        tree = fit_spark_dataframe(data, target, options)
    else:
        tree = fit_table(data, target, options)
    return map_feature_names(tree, feature_names) if feature_names else tree


def sweep(
    data: TableLike,
    target: TargetLike,
    parameter: str | None = None,
    values: Iterable[Any] | None = None,
    **fit_kwargs: Unpack[SweepKwargs],
) -> Sweep:
    """Fit one tree per value of a hyperparameter, and tabulate size against held-out score.

    Parameters
    ----------
    data, target
        As in `fit`.
    parameter : str, optional
        The hyperparameter. By default the one in `fit_kwargs` that is a list, or else "max_depth".
    values : list, optional
        The values of `parameter`. By default, a range from a small tree to a fully grown one.
    **fit_kwargs
        The parameters of `fit`. Without `test`, `test_size` or `cv`, 5-fold cross-validation scores each value.

    Returns
    -------
    Sweep
        The scores of each value, and the best.

    Examples
    --------
    >>> import treeviz
    >>> treeviz.sweep("sklearn:iris", "target", max_depth=[1, 2]).best.value
    2
    """
    arguments = collect_arguments(sweep, locals())
    valid_names = TreeParams.get_names()
    sequence_parameter_names = [
        name
        for name in valid_names
        if isinstance(arguments.get(name), _SEQUENCE_TYPES) and name not in _LIST_VALUED_PARAMETERS
    ]
    if len(all_names := [*sequence_parameter_names, *filter(None, [parameter])]) > 1:
        raise TreevizError(
            f"A sweep varies one parameter; got {format_items(all_names)}. Give the others a single value."
        )
    if sequence_parameter_names:
        parameter, values = sequence_parameter_names[0], arguments.pop(sequence_parameter_names[0])
    parameter = parameter or "max_depth"
    if parameter not in valid_names:
        raise TreevizError(f"There is no parameter {parameter!r} to sweep. {format_suggestion(parameter, valid_names)}")
    value_list = None
    if values is not None:
        value_list = np.array(values if isinstance(values, _SEQUENCE_TYPES) else [values], dtype=object).tolist()
        if not value_list:
            raise TreevizError(f"There are no values of {parameter} to sweep. Pass at least one.")
    return sweep_table(data, target, FitOptions.from_arguments({"max_depth": None, **arguments}), parameter, value_list)


def surrogate(
    model: ModelLike | Callable[[Any], Any], X: TableLike, *, trust: bool = False, **fit_kwargs: Unpack[FitKwargs]
) -> Tree:
    """Fit one tree to the predictions of any model, and score its fidelity on held-out samples.

    Parameters
    ----------
    model : estimator, callable or any model that `load` accepts
        An object with `predict`, or a function of the samples.
    X : dataframe, array-like or path-like
        The samples to predict.
    trust : bool, default=False
        Allow a pickle or joblib file, which can run arbitrary code.
    **fit_kwargs
        The parameters of `fit`. By default, a quarter of the samples are held out and the tree has at most 16 leaves.

    Returns
    -------
    Tree
        The surrogate. Its scores measure agreement with the model.

    Examples
    --------
    >>> import treeviz
    >>> from sklearn.datasets import load_iris
    >>> X, _ = load_iris(return_X_y=True)
    >>> tree = treeviz.surrogate(lambda rows: rows[:, 2] > 2.5, X)
    >>> tree.n_leaves, treeviz.evaluate(tree).accuracy
    (2, 1.0)
    """
    arguments = collect_arguments(surrogate, locals())
    arguments.pop("trust", None)
    return fit_surrogate(model, X, ReadOptions.pop_from(arguments), trust, arguments)
