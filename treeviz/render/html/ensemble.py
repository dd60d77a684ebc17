"""The whole of an ensemble in compact form, from which the explorer predicts a typed sample. See ensemble.js."""

import numpy as np

from treeviz._utils.arrays import Array
from treeviz.render.html.encoding import encode_byte_planes, encode_compressed_json
from treeviz.tree.ensemble import Forest
from treeviz.view.results.forest_explanation import describe_ensemble_score
from treeviz.view.target_format import format_class_names

# A larger model would add over 3 MB to the page.
_MAX_NUMBERS = 600_000


def encode_ensemble(forest: Forest) -> str | None:
    """Return the splits, leaf values and aggregation of `forest`, or None if it is too large."""
    n_values = forest.trees[0].outputs.values.shape[1]
    if forest.n_nodes * (1 + n_values) > _MAX_NUMBERS:
        return None
    ensemble, aggregation = forest.flat_ensemble, forest.aggregation
    is_split = ensemble.feature >= 0

    def concatenate_splits(name: str) -> Array:
        return np.concatenate([getattr(tree.splits, name) for tree in forest.trees])

    positive_code = forest.positive_code if forest.has_probabilities and len(forest.targets) == 1 else None
    return encode_compressed_json(
        {
            "roots": ensemble.roots.tolist(),
            "outputIndices": ensemble.output_indices,
            "childCount": np.concatenate([tree.topology.n_children for tree in forest.trees]).tolist(),
            "feature": ensemble.feature.tolist(),
            "missingChild": concatenate_splits("missing_child").tolist(),
            "defaultChild": concatenate_splits("default_child").tolist(),
            "thresholds": encode_byte_planes(concatenate_splits("threshold")[is_split]),
            "categoryCodes": {
                root + child: codes
                for root, tree in zip(ensemble.roots.tolist(), forest.trees)
                for child, codes in tree.splits.categories.items()
            },
            "valueCount": n_values,
            "leafValues": encode_byte_planes(ensemble.weighted_node_values[~is_split].ravel()),
            "method": aggregation.method,
            "weights": aggregation.weights,
            "baseScore": aggregation.base_score,
            "divisor": aggregation.divisor,
            "link": aggregation.link,
            "linkScale": aggregation.link_scale,
            "decisionThreshold": aggregation.decision_threshold,
            "minProbability": aggregation.min_probability,
            "positiveClass": aggregation.positive_class,
            "hasProbabilities": forest.has_probabilities,
            "scoreNames": [describe_ensemble_score(forest, index) for index in range(len(aggregation.base_score))],
            "targets": [
                {"classNames": target.classes and format_class_names(target).tolist(), "positiveCode": positive_code}
                for target in forest.targets
            ],
        }
    )
