"""The explanation of one sample's prediction by an ensemble."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from treeviz._utils.arrays import Array, IntArray
from treeviz._utils.language import (
    mark_message,
    translate,
    translate_plural,
)
from treeviz._utils.text import format_count, join_with_conjunction
from treeviz.analysis.contributions import compute_contributions
from treeviz.analysis.decision_path import build_absent_feature_error, decode_feature_value, encode_sample
from treeviz.schema.features import Label, Target
from treeviz.tree.aggregation import get_score_names
from treeviz.tree.ensemble import Forest
from treeviz.tree.model import decode_predictions
from treeviz.tree.outputs import PATH_LENGTH
from treeviz.view.condition_format import format_feature_value, format_membership, format_text_table, sanitize_label
from treeviz.view.number_format import format_percentage, format_rounded_numbers, group_digits
from treeviz.view.results.explanation import format_contribution_rows
from treeviz.view.results.predictions import format_prediction_summary, to_plain_prediction
from treeviz.view.target_format import format_class_names, translate_score_name

_MAX_TABLE_FEATURES = 15
_MAX_SENTENCE_FEATURES = 3
# For one target, and for one of several.
_REGRESSION_SCORE_TEMPLATES_BY_LINK = {
    "identity": (mark_message("the prediction"), mark_message("the prediction of {name}")),
    "exp": (mark_message("the logarithm of the prediction"), mark_message("the logarithm of the prediction of {name}")),
}
_RAW_SCORE_TEMPLATES = (mark_message("the raw score"), mark_message("the raw score of {name}"))


@dataclass(frozen=True, repr=False)
class ForestExplanation:
    """The feature contributions to an ensemble's prediction for one sample, as returned by `explain`.

    Attributes
    ----------
    prediction : object
        The class label or number, or a tuple of them if the model has several targets.
    probabilities : dict or None
        Probabilities by class label. None if the model has no probabilities or has several targets.
    summary : str
        The prediction and its probability, such as "survived, 87%".
    sentence : str
        The prediction and the features that contribute most to it.
    subject : str
        What `score` measures, such as "the log-odds of survived".
    score : float
        The sum of `base` and `contributions`.
    base : float
        The score before any split.
    contributions : dict of str to float
        The contribution of each feature on the sample's paths, in descending order of magnitude.
    values : dict
        The sample's value of each of those features, or None if it is missing.
    leaves : tuple of int
        The id of the sample's leaf in each tree.
    is_fraction : bool
        Whether `score` is a probability or a fraction of votes, which is printed as a percentage.

    See Also
    --------
    Explanation : The explanation of a single tree's prediction.
    """

    __module__ = "treeviz"

    prediction: Any
    probabilities: dict[Label, float] | None
    summary: str
    sentence: str
    subject: str
    score: float
    base: float
    contributions: dict[str, float]
    values: dict[str, Label]
    leaves: tuple[int, ...]
    is_fraction: bool = False

    @property
    def contribution_table(self) -> list[tuple[str, str]]:
        """The printed label and value of `base`, the largest contributions, the sum of the others, and `score`."""
        return format_contribution_table(self)

    def __repr__(self) -> str:
        heading = f"Contributions to {self.subject}, over {format_count(len(self.leaves), 'tree')}"
        table_lines = format_text_table(self.contribution_table).split("\n")
        return f"{self.sentence}\n\n" + "\n  ".join([heading, *table_lines])


def format_contribution_table(
    explanation: ForestExplanation, numeric_features: Collection[str] = ()
) -> list[tuple[str, str]]:
    """Return the `contribution_table` of `explanation`. The values of `numeric_features` are grouped and localized."""
    rows = [
        (_describe_feature_value(name, explanation.values[name], name in numeric_features), contribution)
        for name, contribution in explanation.contributions.items()
    ]
    if len(rows) > _MAX_TABLE_FEATURES + 1:
        other_values = [value for _, value in rows[_MAX_TABLE_FEATURES:]]
        label = translate_plural("{count} more column", "{count} more columns", len(other_values))
        rows[_MAX_TABLE_FEATURES:] = [(label, sum(other_values))]
    return format_contribution_rows(explanation.base, rows, explanation.is_fraction)


def explain_ensemble_prediction(forest: Forest, row: Any) -> ForestExplanation:
    """Explain the prediction of `forest` for the single sample `row`."""
    table, encoded_sample, cells = encode_sample(forest, row)
    X = encoded_sample[None, :-1]
    leaf_indices = forest.flat_ensemble.route_samples(X)[:, 0]
    path_features = _collect_path_features(forest, leaf_indices)
    absent_features = path_features - cells.keys()
    if absent_features:
        raise build_absent_feature_error(forest, table, min(absent_features), "which its paths need")

    scores, (score_index,), (base,), (feature_contributions,) = compute_contributions(forest, X)
    encoded_prediction = forest.scores_to_predictions(scores)
    prediction_labels = list(map(_format_prediction, forest.targets, encoded_prediction[0].tolist()))
    probabilities = None
    probability_label = ""
    if forest.has_probabilities and len(forest.targets) == 1:
        class_probabilities = forest.scores_to_probabilities(scores)[0][0]
        probabilities = dict(zip(forest.targets[0].classes or (), class_probabilities.tolist()))
        probability_label = format_percentage(class_probabilities[encoded_prediction[0, 0]])

    contributions, values = {}, {}
    indexed_contributions = zip(forest.used_features, feature_contributions.tolist())
    for index, contribution in sorted(indexed_contributions, key=lambda item: -abs(item[1])):
        if index in path_features:
            feature = forest.features[index]
            contributions[feature.name] = contribution
            values[feature.name] = decode_feature_value(feature, encoded_sample.item(index), cells[index])

    sentence = f"The model predicts {join_with_conjunction(prediction_labels)}"
    if probability_label:
        sentence += f" ({probability_label})"
    direction = _get_prediction_direction(forest, encoded_prediction, feature_contributions)
    reasons = [
        _describe_feature_value(name, values[name]) for name in contributions if direction * contributions[name] > 0
    ]
    if reasons:
        sentence += f", most of all because {join_with_conjunction(reasons[:_MAX_SENTENCE_FEATURES])}"
    return ForestExplanation(
        prediction=to_plain_prediction(decode_predictions(forest.targets, encoded_prediction)),
        probabilities=probabilities,
        summary=format_prediction_summary(*prediction_labels, probability_label),
        sentence=f"{sentence}.",
        subject=describe_ensemble_score(forest, int(score_index)),
        score=scores.item(0, score_index),
        base=float(base),
        contributions=contributions,
        values=values,
        leaves=tuple(forest.flat_ensemble.ids[leaf_indices].tolist()),
        is_fraction=_is_score_fraction(forest),
    )


def _collect_path_features(forest: Forest, leaf_indices: IntArray) -> set[int]:
    """Return the split features of all ancestors of `leaf_indices`, which index the flat ensemble."""
    flat_ensemble = forest.flat_ensemble
    feature_indices: set[int] = set()
    node_indices = leaf_indices
    while len(node_indices):
        parent_indices = flat_ensemble.parent[node_indices]
        node_indices = parent_indices[parent_indices >= 0]
        feature_indices.update(flat_ensemble.feature[node_indices].tolist())
    return feature_indices


def _get_prediction_direction(forest: Forest, encoded_prediction: Array, contributions: Array) -> int:
    """Return the sign of the contributions that move the score toward the prediction."""
    if forest.has_decision_threshold:
        return 1 if encoded_prediction[0, 0] > 0 else -1
    return 1 if forest.is_classifier or contributions.sum() > 0 else -1


def _format_prediction(target: Target, encoded_value: Any) -> str:
    if target.classes is None:
        return str(format_rounded_numbers(np.array([encoded_value]))[0])
    return str(format_class_names(target)[encoded_value])


def _is_score_fraction(forest: Forest) -> bool:
    if not forest.is_classifier or forest.trees[0].outputs.statistic == PATH_LENGTH:
        return False
    is_probability = forest.aggregation.link == "identity" and not forest.has_decision_threshold
    return is_probability or forest.aggregation.method == "vote"


def describe_ensemble_score(forest: Forest, score_index: int) -> str:
    """Return a noun phrase for the raw score of `forest` at `score_index`, such as "the log-odds of survived"."""
    if forest.trees[0].outputs.statistic == PATH_LENGTH:
        return translate("the mean path length")
    aggregation = forest.aggregation
    name = get_score_names(forest.targets, len(aggregation.base_score))[score_index]
    name = sanitize_label(translate_score_name(name, forest.targets))
    if not forest.is_classifier:
        template = translate(
            _REGRESSION_SCORE_TEMPLATES_BY_LINK.get(aggregation.link, _RAW_SCORE_TEMPLATES)[bool(name)]
        )
    elif aggregation.method == "vote":
        template = translate("the share of votes for {name}")
    elif _is_score_fraction(forest):
        template = translate("the probability of {name}")
    elif aggregation.link == "sigmoid" and aggregation.link_scale == 1:
        template = translate("the log-odds of {name}")
    else:
        template = translate("the score of {name}")
    return template.format(name=name)


def _describe_feature_value(feature_name: str, value: Label, is_number: bool = False) -> str:
    if isinstance(value, float) and not value.is_integer():
        value = float(f"{value:.6g}")
    label = format_feature_value(value)
    return format_membership(
        sanitize_label(feature_name), group_digits(label) if is_number and isinstance(value, float) else label
    )
