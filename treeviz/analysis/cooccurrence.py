"""Finds the pairs of categories that never occur together, such as "DSL" with "No internet service"."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from treeviz.schema.features import MIN_GROUP_SIZE, Feature, Label
from treeviz.tree.diagnostics import EncodedSamples, ExclusivePair

_MAX_CATEGORIES = 50
_MAX_FEATURES = 60
_MAX_SAMPLES = 20_000
_MAX_PAIRS = 2000


def find_exclusive_pairs(samples: EncodedSamples, used_features: Collection[int]) -> tuple[ExclusivePair, ...]:
    """Return the pairs of categories of `used_features` that `samples` lack, though independence predicts many."""
    indices = [index for index in used_features if 0 < len(samples.features[index].categories or ()) <= _MAX_CATEGORIES]
    indices = indices[:_MAX_FEATURES]
    if len(indices) < 2:
        return ()
    X = samples.X[:: -(-len(samples.X) // _MAX_SAMPLES), indices]
    entries = [(index, label) for index in indices for label in samples.features[index].categories or ()]
    indicators = np.hstack(
        [
            values[:, None] == np.arange(len(samples.features[index].categories or ()))
            for index, values in zip(indices, X.T)
        ]
    ).astype(np.float32)
    pair_counts = indicators.T @ indicators
    counts = pair_counts.diagonal()
    feature_indices = np.array([index for index, _ in entries])
    # With this expected count, both categories are frequent enough for an output to name them.
    is_expected = np.outer(counts, counts) / len(X) >= MIN_GROUP_SIZE
    pairs = np.argwhere((pair_counts == 0) & is_expected & (feature_indices[:, None] < feature_indices))
    return tuple(ExclusivePair(*entries[first], *entries[second]) for first, second in pairs[:_MAX_PAIRS].tolist())


class ConflictCounter:
    """Counts how many of `pairs` a sample with categories of `features` contains."""

    def __init__(self, pairs: Sequence[ExclusivePair], features: Sequence[Feature]) -> None:
        self._features = features
        self._partners: dict[tuple[int, Label], list[tuple[int, Label]]] = {}
        for pair in pairs:
            self._partners.setdefault(pair[:2], []).append(pair[2:])
            self._partners.setdefault(pair[2:], []).append(pair[:2])

    def count_conflicts(self, sample: Sequence[float], edits: Mapping[int, float]) -> int:
        """Return the number of pairs that involve `edits`, once those codes replace the encoded `sample`'s."""

        def get_label(index: int) -> Label:
            code, categories = edits.get(index, sample[index]), self._features[index].categories
            return categories[int(code)] if categories and code >= 0 else None

        partners = (partner for index in edits for partner in self._partners.get((index, get_label(index)), ()))
        return sum(get_label(index) == label for index, label in partners)
