"""The internal CART as scikit-learn estimators, with scikit-learn's defaults."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_matrix
from sklearn.base import BaseEstimator, ClassifierMixin, MultiOutputMixin, RegressorMixin, clone, is_classifier
from sklearn.utils import Bunch, check_array, check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from treeviz._utils.arrays import Array, FloatArray, IntArray
from treeviz.analysis.importance import compute_feature_importances
from treeviz.analysis.pruning import compute_pruning_path
from treeviz.api.types import ClassWeight, MaxFeatures, Seed, TableLike, TargetLike, Weights
from treeviz.exceptions import TreevizError, format_items
from treeviz.options.training import CRITERIA, ClassificationCriterion, PruningMethod, RegressionCriterion, TreeParams
from treeviz.options.validation import ValidationOptions
from treeviz.schema.features import Label, Target, to_label
from treeviz.tabular.dataframes import to_table
from treeviz.tabular.dataset import Dataset, validate_sample_weight
from treeviz.tabular.encoding import encode_features
from treeviz.tabular.inference.column_types import ColumnParser
from treeviz.tabular.inference.features import infer_features
from treeviz.tabular.table import Table
from treeviz.training.fitting import fit_tree


class _BaseCart(MultiOutputMixin, BaseEstimator):  # type: ignore[misc]
    def fit(self, X: TableLike, y: TargetLike, sample_weight: Weights = None) -> Self:
        """Fit the tree, and store it as `tree_`.

        Parameters
        ----------
        X : dataframe, array-like or sparse matrix
            The samples. A dataframe may hold text columns and missing values.
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
            Their targets.
        sample_weight : array-like, optional
            One weight per sample.

        Returns
        -------
        self
            The fitted estimator.
        """
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        table, target_name = self._validate_table(X, reset=True), getattr(y, "name", None)
        y_array = check_array(y, ensure_2d=False, dtype=None if is_classifier(self) else np.float64, input_name="y")
        check_consistent_length(range(len(table)), y_array)
        targets, y_encoded = self._encode_targets(y_array.reshape(len(y_array), -1))
        if isinstance(target_name, str):
            targets = (replace(targets[0], name=target_name),)
        self.n_outputs_ = len(targets)
        params = self._build_params(targets[0].classes or ())
        all_columns = range(table.n_columns)
        features, X_encoded, *_ = infer_features(ColumnParser(table), all_columns, all_columns)
        dataset = Dataset(features, targets, X_encoded, y_encoded, validate_sample_weight(sample_weight, len(table)))
        self.tree_ = fit_tree(dataset, params, ValidationOptions(), None)
        return self

    def apply(self, X: TableLike) -> IntArray:
        """Return the id of the leaf that each sample of `X` reaches."""
        leaves = self._route_samples(X)
        return self.tree_.topology.ids.take(leaves)

    def decision_path(self, X: TableLike) -> csr_matrix:
        """Return a sparse indicator matrix of the nodes, by id, that each sample of `X` passes through."""
        node_batches = [self._route_samples(X)]
        topology, n_samples = self.tree_.topology, len(node_batches[0])
        sample_batches = [np.arange(n_samples)]
        while len(below_root := np.flatnonzero(node_batches[-1])):
            node_batches.append(topology.parent[node_batches[-1][below_root]])
            sample_batches.append(sample_batches[-1][below_root])
        sample_indices, node_ids = np.concatenate(sample_batches), topology.ids[np.concatenate(node_batches)]
        indicators = np.ones(len(node_ids), np.intp)
        return csr_matrix((indicators, (sample_indices, node_ids)), (n_samples, topology.ids.max() + 1))

    def get_depth(self) -> int:
        """Return the depth of the fitted tree."""
        check_is_fitted(self)
        return self.tree_.depth

    def get_n_leaves(self) -> int:
        """Return the number of leaves of the fitted tree."""
        check_is_fitted(self)
        return self.tree_.n_leaves

    @property
    def feature_importances_(self) -> FloatArray | None:
        """Each feature's fraction of the total impurity decrease."""
        check_is_fitted(self)
        return compute_feature_importances(self.tree_)

    def cost_complexity_pruning_path(self, X: TableLike, y: TargetLike, sample_weight: Weights = None) -> Bunch:
        """Return the `ccp_alphas` and `impurities` of an unpruned tree fitted to `X` and `y` with `sample_weight`."""
        unpruned = clone(self).set_params(ccp_alpha=0.0, prune=None).fit(X, y, sample_weight)
        return Bunch(**compute_pruning_path(unpruned.tree_)._asdict())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _store_params(self, arguments: dict[str, Any]) -> None:
        # scikit-learn requires each parameter, unmodified, as an attribute of the same name.
        for name in arguments.keys() - {"self"}:
            setattr(self, name, arguments[name])

    def _build_params(self, classes: tuple[Label, ...]) -> TreeParams:
        arguments = self.get_params() | {"random_state": check_random_state(self.random_state)}
        class_weight = arguments.get("class_weight")
        if isinstance(class_weight, dict) and set(classes) <= set(class_weight):
            # A cross-validation fold can lack a rare class that has a weight.
            arguments["class_weight"] = {label: class_weight[label] for label in classes}
        params, task = TreeParams(**arguments), "classification" if is_classifier(self) else "regression"
        if params.task != task:
            raise TreevizError(
                f"{type(self).__name__} cannot use criterion={self.criterion!r}. "
                f"Choose from {format_items(CRITERIA[task])}."
            )
        return params

    def _encode_targets(self, y: Array) -> tuple[tuple[Target, ...], FloatArray]:
        return (Target(),) * y.shape[1], y

    def _validate_table(self, X: Any, reset: bool) -> Table:
        has_text = getattr(X, "dtype", None) == np.dtype(object) and X.ndim == 2 and str in set(map(type, X.flat))
        if (hasattr(X, "columns") or has_text) and len(X):
            validate_data(self, X, reset=reset, skip_check_array=True)
            return to_table(X)
        dtypes = [np.float64, np.float32]
        return to_table(
            validate_data(self, X, reset=reset, accept_sparse="csr", dtype=dtypes, ensure_all_finite="allow-nan")
        )

    def _route_samples(self, X: Any) -> IntArray:
        check_is_fitted(self)
        table, tree = self._validate_table(X, reset=False), self.tree_
        # validate_data has checked the column order, so the names are not needed.
        return tree.router.route_samples(encode_features(tree.features, tree.used_features, Table(table.cells)))


class CartClassifier(ClassifierMixin, _BaseCart):  # type: ignore[misc]
    """An exact classification tree that accepts categorical columns and missing values.

    Parameters
    ----------
    criterion : {"gini", "entropy", "log_loss", "gain_ratio"}, default="gini"
        The split criterion.
    max_depth, min_samples_split, min_samples_leaf, min_weight_fraction_leaf, max_features, random_state
        As in scikit-learn's `DecisionTreeClassifier`.
    max_leaf_nodes, min_impurity_decrease, class_weight, ccp_alpha
        As in scikit-learn's `DecisionTreeClassifier`.
    min_gain, multiway, prune
        As in `fit`.

    Attributes
    ----------
    tree_ : Tree
        The fitted tree.
    classes_ : ndarray, or a list with one per target
        The class labels.

    Examples
    --------
    >>> from treeviz import CartClassifier
    >>> CartClassifier().fit([[0], [1]], ["a", "b"]).predict([[0.9]]).tolist()
    ['b']
    """

    __module__ = "treeviz"

    def __init__(
        self,
        *,
        criterion: ClassificationCriterion = "gini",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: MaxFeatures = None,
        random_state: Seed = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        class_weight: ClassWeight = None,
        ccp_alpha: float = 0.0,
        min_gain: float = 0.0,
        multiway: bool = False,
        prune: PruningMethod | None = None,
    ) -> None:
        self._store_params(locals())

    def predict(self, X: TableLike) -> Array:
        """Return the class of each sample of `X`, with one column per target if there are several."""
        leaves = self._route_samples(X)
        tree = self.tree_
        class_codes = tree.outputs.predict_values(np.arange(tree.n_nodes), tree.targets)
        if self.n_outputs_ == 1:
            node_labels: Array = self.classes_[class_codes[:, 0]]
        else:
            node_labels = np.column_stack([labels[codes] for labels, codes in zip(self.classes_, class_codes.T)])
        return node_labels.take(leaves, axis=0)

    def predict_proba(self, X: TableLike) -> FloatArray | list[FloatArray]:
        """Return the class probabilities of each sample of `X`, as a list of arrays if there are several targets."""
        leaves = self._route_samples(X)
        probabilities = [
            self.tree_.outputs.values[:, columns].take(leaves, axis=0) for columns in self.tree_.output_slices
        ]
        return probabilities[0] if self.n_outputs_ == 1 else probabilities

    def predict_log_proba(self, X: TableLike) -> FloatArray | list[FloatArray]:
        """Return the logarithm of `predict_proba` for `X`."""
        probabilities = self.predict_proba(X)
        with np.errstate(divide="ignore"):
            return list(map(np.log, probabilities)) if isinstance(probabilities, list) else np.log(probabilities)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _encode_targets(self, y: Array) -> tuple[tuple[Target, ...], FloatArray]:
        check_classification_targets(y)
        classes, codes = zip(*(np.unique(labels, return_inverse=True) for labels in y.T))
        self.classes_: Any = classes[0] if len(classes) == 1 else list(classes)
        self.n_classes_: Any = len(classes[0]) if len(classes) == 1 else np.array(list(map(len, classes)))
        targets = tuple(Target(classes=tuple(map(to_label, labels))) for labels in classes)
        return targets, np.column_stack(codes).astype(np.float64)


class CartRegressor(RegressorMixin, _BaseCart):  # type: ignore[misc]
    """An exact regression tree that accepts categorical columns and missing values.

    Parameters
    ----------
    criterion : {"squared_error", "absolute_error", "friedman_mse", "poisson"}, default="squared_error"
        The split criterion.
    max_depth, min_samples_split, min_samples_leaf, min_weight_fraction_leaf, max_features, random_state
        As in scikit-learn's `DecisionTreeRegressor`.
    max_leaf_nodes, min_impurity_decrease, ccp_alpha
        As in scikit-learn's `DecisionTreeRegressor`.
    min_gain, multiway, prune
        As in `fit`.

    Attributes
    ----------
    tree_ : Tree
        The fitted tree.

    Examples
    --------
    >>> from treeviz import CartRegressor
    >>> CartRegressor().fit([[0], [1]], [10, 20]).predict([[0.9]]).tolist()
    [20.0]
    """

    __module__ = "treeviz"

    def __init__(
        self,
        *,
        criterion: RegressionCriterion = "squared_error",
        max_depth: int | None = None,
        min_samples_split: float = 2,
        min_samples_leaf: float = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_features: MaxFeatures = None,
        random_state: Seed = None,
        max_leaf_nodes: int | None = None,
        min_impurity_decrease: float = 0.0,
        ccp_alpha: float = 0.0,
        min_gain: float = 0.0,
        multiway: bool = False,
        prune: PruningMethod | None = None,
    ) -> None:
        self._store_params(locals())

    def predict(self, X: TableLike) -> Array:
        """Return the predicted value of each sample of `X`, with one column per target if there are several."""
        leaves = self._route_samples(X)
        return self.tree_.predict_nodes(leaves)
