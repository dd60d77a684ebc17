"""The interface that a single tree and an ensemble share."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from typing import TYPE_CHECKING, Any, Protocol, Self

import numpy as np

from treeviz._utils.arrays import Array, FloatArray
from treeviz.schema.features import Feature, Label, Target
from treeviz.tabular.dataframes import to_table
from treeviz.tabular.encoding import encode_features
from treeviz.tabular.table import Table
from treeviz.tabular.unseen_categories import warn_unseen_categories
from treeviz.tree.metadata import Metadata

if TYPE_CHECKING:
    from treeviz.tree.tree import Tree


class Model(Protocol):
    """An immutable fitted model. `Tree` and `Forest` inherit the methods that are implemented here."""

    features: tuple[Feature, ...]
    targets: tuple[Target, ...]
    metadata: Metadata

    @property
    def trees(self) -> Sequence["Tree"]:
        """All trees of the model."""

    @property
    def used_features(self) -> list[int]:
        """Sorted indices of the features that some split reads."""

    @property
    def model_targets(self) -> tuple[Target, ...]:
        """The targets of the whole model. They differ from `targets` for one tree of a boosted ensemble."""

    @property
    def n_nodes(self) -> int:
        """The number of nodes in all trees."""

    @property
    def has_probabilities(self) -> bool:
        """Whether `predict_proba` is available."""

    @property
    def is_trained(self) -> bool:
        """Whether the model was learned from samples, as opposed to specified manually."""

    def predict_encoded(self, X: Array) -> Array:
        """Return class codes or numbers for the encoded matrix `X`, with one column per target."""

    def estimate_class_frequencies(self) -> FloatArray:
        """Return numbers that are proportional to the training frequencies of the first target's classes."""

    def replace_unchecked(self, **changes: Any) -> Self:
        """Return a copy with the field values in `changes`, which must leave the nodes valid."""

    def with_model_targets(self, targets: tuple[Target, ...]) -> Self:
        """Return a copy whose targets and classes have the names in `targets`."""

    @property
    def is_classifier(self) -> bool:
        """Whether the model predicts classes."""
        return self.targets[0].classes is not None

    @property
    def positive_code(self) -> int | None:
        """The code of `pos_label`."""
        target = self.targets[0]
        if target.labeled_positive_code is not None or target.n_values != 2:
            return target.labeled_positive_code
        frequencies = self.estimate_class_frequencies()
        return int(frequencies[1] <= frequencies[0])

    @property
    def pos_label(self) -> Label | None:
        """The positive class of the first target: the chosen one, or for two classes the conventional or rarer one."""
        code, classes = self.positive_code, self.targets[0].classes
        return None if code is None or classes is None else classes[code]

    @property
    def threshold(self) -> float | None:
        """The probability or score from which the positive class is predicted, if one was chosen."""
        return self.metadata.threshold.threshold if self.metadata.threshold else None

    def with_metadata(self, **changes: Any) -> Self:
        """Return a copy whose `Metadata` has the field values in `changes`."""
        return self.replace_unchecked(metadata=replace(self.metadata, **changes))

    def encode_samples(self, X: Any) -> Array:
        """Encode the dataframe, array or file `X` for routing, and warn of unseen categories."""
        table = _read_samples(X)
        matrix = encode_features(self.features, self.used_features, table)
        if self.is_trained:
            warn_unseen_categories(self.features, self.used_features, table, matrix)
        return matrix

    def predict(self, X: Any) -> Array:
        """Predict the class or number of each sample.

        Parameters
        ----------
        X : dataframe, array-like, mapping of columns or path-like
            Samples with raw feature values.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_targets)
            Class labels or numbers.
        """
        return decode_predictions(self.targets, self.predict_encoded(self.encode_samples(X)))

    def __reduce__(self) -> tuple[Any, ...]:
        # A pickle holds the versioned tree file, so it does not depend on the layout of the classes.
        from treeviz.serialization.pickling import reduce_model

        return reduce_model(self)

    def _repr_mimebundle_(self, include: object = None, exclude: object = None) -> dict[str, str]:
        from treeviz.workflows.render import build_mimebundle

        return build_mimebundle(self)


def decode_predictions(targets: Sequence[Target], encoded: Array) -> Array:
    """Convert `encoded` class codes or numbers, with one column per entry of `targets`, to labels."""
    columns = [
        values if target.classes is None else target.labels[values] for target, values in zip(targets, encoded.T)
    ]
    if len({column.dtype.kind for column in columns}) > 1:
        columns = [column.astype(object) for column in columns]
    return columns[0] if len(columns) == 1 else np.column_stack(columns)


def _read_samples(X: Any) -> Table:
    if not isinstance(X, str | PathLike):
        return to_table(X)
    from treeviz.options.read import ReadOptions
    from treeviz.tabular.readers.dispatch import read_table

    return read_table(X, ReadOptions())
