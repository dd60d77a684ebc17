"""Counterfactuals: the smallest changes to a sample that give another prediction."""

import math
import operator
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, count, islice
from typing import Any

import numpy as np

from treeviz._utils.arrays import BoolArray, FloatArray, IntArray
from treeviz._utils.text import join_with_conjunction
from treeviz.analysis.counterfactuals import Counterfactual, search_counterfactuals
from treeviz.analysis.decision_path import DecisionPath, decode_feature_value
from treeviz.exceptions import TreevizError, format_parameter
from treeviz.schema.features import Feature, Label, Target, format_label
from treeviz.tabular.encoding import encode_column
from treeviz.tabular.parsing.numbers import parse_number
from treeviz.tabular.table import Table, make_single_cell
from treeviz.tree.tree import Tree
from treeviz.view.condition_format import format_clause, format_feature_value, sanitize_label
from treeviz.view.integer_conditions import admit_value
from treeviz.view.node_labels import NodeLabels
from treeviz.view.results.predictions import format_prediction_summary, to_plain_prediction
from treeviz.view.target_format import format_class_names

_MAX_CHANGES = 3
_MAX_CANDIDATES = 200
_UNSEEN_LABEL = "anything else"
_COMPARISON_OPERATORS = {
    ">=": operator.ge,
    "≥": operator.ge,
    "<=": operator.le,
    "≤": operator.le,
    ">": operator.gt,
    "<": operator.lt,
}
_COMPARISON_PATTERN = re.compile(rf"\s*({'|'.join(_COMPARISON_OPERATORS)})?(.*)", re.DOTALL)


@dataclass(frozen=True)
class CounterfactualChange:
    """A change to a sample's features that gives the desired prediction.

    Attributes
    ----------
    values : dict
        The new value of each feature that changes, where None is a missing value. A feature that the sample does
        not have gets a value that satisfies the new path.
    prediction : object
        The class label or number after the change, or a tuple of them if the tree has several targets.
    leaf : int
        The id of the leaf that the changed sample reaches.
    text : str
        The change and its result, such as "Fare 7.75 → 23.36: died, 89% of 27 rows (leaf #9)".
    """

    values: dict[str, Label]
    prediction: Any
    leaf: int
    text: str


def resolve_desired_outcome(tree: Tree, leaf_index: int, desired_outcome: Any) -> tuple[BoolArray, str]:
    """Find the nodes whose prediction of the first target is the desired one.

    Parameters
    ----------
    tree : Tree
        The tree to search.
    leaf_index : int
        The leaf that the unchanged sample reaches.
    desired_outcome : object
        The option `wanted`. For classification, a class, or None for any other class. For regression, a number to
        reach, a comparison such as ">= 30", or a range as "20..30" or a pair.

    Returns
    -------
    is_desired : ndarray of shape (n_nodes,)
        Whether each node predicts the outcome.
    description : str
        The outcome as text.
    """
    target = tree.targets[0]
    predictions = tree.outputs.predict_values(np.arange(tree.n_nodes), tree.targets)[:, 0]
    if target.classes is None:
        return _resolve_desired_range(predictions, leaf_index, desired_outcome)
    return _resolve_desired_class(target, predictions, leaf_index, desired_outcome)


def _resolve_desired_class(
    target: Target, predicted_codes: IntArray, leaf_index: int, desired_class: Any
) -> tuple[BoolArray, str]:
    class_names = format_class_names(target)
    if desired_class is not None:
        desired_code = target.find_class(desired_class)
        return predicted_codes == desired_code, class_names[desired_code]
    current_code = predicted_codes[leaf_index]
    description = class_names[1 - current_code] if target.n_values == 2 else "another class"
    return predicted_codes != current_code, description


def _resolve_desired_range(predictions: FloatArray, leaf_index: int, desired_outcome: Any) -> tuple[BoolArray, str]:
    bounds = desired_outcome.split("..") if isinstance(desired_outcome, str) else desired_outcome
    if isinstance(bounds, list | tuple) and len(bounds) == 2:
        low, high = sorted(_parse_bound(bound, desired_outcome) for bound in bounds)
        return (predictions >= low) & (predictions <= high), f"{format_label(low)} to {format_label(high)}"

    match = _COMPARISON_PATTERN.match(str(desired_outcome))
    assert match
    bound = _parse_bound(match[2], desired_outcome)
    symbol = match[1] or ("≥" if bound >= predictions[leaf_index] else "≤")
    display_symbol = symbol.replace(">=", "≥").replace("<=", "≤")
    return _COMPARISON_OPERATORS[symbol](predictions, bound), f"{display_symbol} {format_label(bound)}"


def _parse_bound(bound: Any, desired_outcome: Any) -> float:
    number = parse_number(bound)
    if number is None or math.isnan(number):
        raise TreevizError(
            f"{format_parameter('wanted', desired_outcome, flag='--want')} is not valid for a regression tree. "
            "Use a number, a comparison such as '>= 30' or a range such as '20..30'."
        )
    return number


def build_counterfactual_changes(
    tree: Tree, path: DecisionPath, is_desired: BoolArray, fixed_features: Collection[int]
) -> tuple[CounterfactualChange, ...]:
    """Return up to three counterfactuals, smallest first.

    A candidate is skipped if an earlier one reaches the same class by changing a subset of its features, or if it
    combines categories that never occur together while another candidate does not.

    Parameters
    ----------
    tree : Tree
        The tree to search.
    path : DecisionPath
        The path of the unchanged sample.
    is_desired : ndarray of shape (n_nodes,)
        Whether each node predicts the desired outcome.
    fixed_features : collection of int
        The indices of the features that must not change.
    """
    changes = []
    accepted: list[tuple[set[int], int]] = []
    candidates = search_counterfactuals(tree, path.encoded, path.absent_features, is_desired, fixed_features)
    for candidate in _select_plausible_candidates(islice(candidates, _MAX_CANDIDATES)):
        changed_features = set(candidate.edits)
        prediction = tree.outputs.predict_values(np.array([candidate.leaf]), tree.targets).item(0)
        class_code = prediction if tree.is_classifier else 0
        if any(features <= changed_features and code == class_code for features, code in accepted):
            continue
        change = _build_verified_change(tree, path, candidate)
        if change is not None:
            accepted.append((changed_features, class_code))
            changes.append(change)
        if len(changes) == _MAX_CHANGES:
            break
    return tuple(changes)


def _select_plausible_candidates(candidates: Iterable[Counterfactual]) -> Iterator[Counterfactual]:
    """Yield the plausible `candidates`, or all if none is plausible."""
    implausible_candidates, has_plausible = [], False
    for candidate in candidates:
        if candidate.is_plausible:
            has_plausible = True
            yield candidate
        else:
            implausible_candidates.append(candidate)
    if not has_plausible:
        yield from implausible_candidates


def _build_verified_change(tree: Tree, path: DecisionPath, candidate: Counterfactual) -> CounterfactualChange | None:
    """Format `candidate`, or return None if its values, encoded and routed as user input, reach another leaf."""
    changed_sample = path.encoded.copy()
    new_values = {}
    edit_labels = []
    assumptions = []
    for index, (encoded_value, condition) in candidate.edits.items():
        feature = tree.features[index]
        new_value = decode_feature_value(feature, encoded_value, _make_unseen_label(feature))
        new_values[feature.name] = _convert_integral_float(new_value)
        changed_sample[index] = encode_column(feature, Table([make_single_cell(new_value)], (feature.name,)), 0)[0]
        if index in path.absent_features:
            condition = condition._replace(has_missing_clause=new_value is None)
            assumptions.append(format_clause(condition, admit_value(feature, float(encoded_value))))
        else:
            old_value = decode_feature_value(feature, path.encoded.item(index), path.raw_values[index])
            edit_labels.append(
                f"{sanitize_label(feature.name)} {format_feature_value(old_value)} → {format_feature_value(new_value)}"
            )
    if tree.router.route_samples(changed_sample[None, :-1]).item() != candidate.leaf:
        return None

    leaf_indices = np.array([candidate.leaf])
    labels = NodeLabels(tree, leaf_indices)
    description = join_with_conjunction(edit_labels) or "No change"
    if assumptions:
        description += f", if {join_with_conjunction(assumptions)}"
    summary = format_prediction_summary(labels.formatter.short_labels[0], labels.support_label[0])
    return CounterfactualChange(
        values=new_values,
        prediction=to_plain_prediction(tree.predict_nodes(leaf_indices)),
        leaf=tree.topology.ids.item(candidate.leaf),
        text=f"{description}: {summary} (leaf {labels.id_label[0]})",
    )


def _convert_integral_float(value: Label) -> Label:
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return int(value)
    return value


def _make_unseen_label(feature: Feature) -> str:
    """Return a label that matches no category of `feature`."""
    # Category matching can ignore case and spacing.
    used_labels = {"".join(format_label(label).casefold().split()) for label in feature.categories or ()}
    candidates = chain([_UNSEEN_LABEL], (f"{_UNSEEN_LABEL} ({number})" for number in count(2)))
    return next(label for label in candidates if "".join(label.split()) not in used_labels)
