"""The explanation of one sample's prediction by a single tree."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from treeviz._utils.language import (
    localize_number,
    localize_percentage,
    translate,
    translate_plural,
)
from treeviz._utils.text import join_with_conjunction
from treeviz.analysis.decision_path import DecisionPath
from treeviz.schema.features import Feature, Label, format_label
from treeviz.tabular.category_encoding import UNSEEN_CODE
from treeviz.tree.conditions import Interval
from treeviz.tree.path_conditions import accumulate_path_conditions, build_branch_conditions
from treeviz.tree.tree import Tree
from treeviz.view.condition_format import (
    format_category,
    format_clause,
    format_edge_label,
    format_feature_value,
    format_membership,
    format_missing_label,
    format_present_label,
    format_text_table,
    format_with_unit,
    sanitize_label,
)
from treeviz.view.edge_labels import build_edge_labels, get_display_features, get_edge_conditions
from treeviz.view.integer_conditions import list_integers
from treeviz.view.node_labels import NodeLabels
from treeviz.view.results.counterfactuals import CounterfactualChange
from treeviz.view.results.predictions import format_prediction_summary, to_plain_prediction

# A sample's value with more characters is rounded.
_MAX_VALUE_LENGTH = 12
_MAX_SENTENCE_CLAUSES = 6
_MAX_STEP_TEXT_WIDTH = 60


@dataclass(frozen=True)
class DecisionStep:
    """One edge on a sample's decision path.

    Attributes
    ----------
    node : int
        The id of the node that splits.
    child : int
        The id of the child that the sample reaches.
    column : str
        The name of the split feature.
    value : str, int, float, bool or None
        The sample's value of that feature, or None if it is missing.
    condition : str
        The condition of the edge, such as "Fare ≤ 23.35".
    text : str
        The condition with the sample's value, such as "Fare = 7.75 (≤ 23.35)".
    outcome : str
        The state of the prediction at `child`, such as "59% survived".
    moved : float or None
        The step's contribution: the change in the predicted number, or in the probability of the predicted class.
        None for a manually specified tree.
    """

    node: int
    child: int
    column: str
    value: Label
    condition: str
    text: str
    outcome: str
    moved: float | None


@dataclass(frozen=True, repr=False)
class Explanation:
    """The decision path, feature contributions and counterfactuals of one sample, as returned by `explain`.

    Attributes
    ----------
    prediction : object
        The class label or number, or a tuple of them if the tree has several targets.
    probabilities : dict or None
        Probabilities by class label. None for regression, for several targets and for a manually specified tree.
    leaf : int
        The id of the leaf that the sample reaches.
    rows : int or None
        The number of training samples in that leaf, if the model stores it.
    steps : tuple of DecisionStep
        The edges from the root to the leaf.
    summary : str
        The prediction and its support, such as "survived, 59% of 117 rows".
    sentence : str
        The prediction and the conditions that lead to it.
    base : float or None
        The root's value for the first target: a number, or the probability of the predicted class. None for a
        manually specified tree.
    contributions : dict of str to float, or None
        The contribution of each feature on the path, in descending order of magnitude. With `base`, they sum to the
        leaf's value. None for a manually specified tree.
    is_weighted : bool
        Whether the node values are weighted by sample weights.
    changes : tuple of CounterfactualChange, or None
        The smallest changes to the sample that reach `goal`. None if no search was made.
    goal : str
        The outcome for which `changes` were searched.
    is_part : bool
        Whether the tree's values are terms of an ensemble's score, not predictions.

    See Also
    --------
    ForestExplanation : The explanation of an ensemble's prediction.
    """

    __module__ = "treeviz"

    prediction: Any
    probabilities: dict[Label, float] | None
    leaf: int
    rows: int | None
    steps: tuple[DecisionStep, ...]
    summary: str
    sentence: str
    base: float | None
    contributions: dict[str, float] | None
    is_weighted: bool
    changes: tuple[CounterfactualChange, ...] | None = None
    goal: str = ""
    is_part: bool = False

    @property
    def path(self) -> list[int]:
        """The node ids from the root to the leaf."""
        return [*(step.node for step in self.steps), self.leaf]

    def summarize_steps(self, max_steps: int) -> list[tuple[str, str]]:
        """Return the steps as the rows of a table.

        Parameters
        ----------
        max_steps : int
            The maximum number of rows, at least 4. The middle of a longer path is replaced by one row.

        Returns
        -------
        list of tuple of str
            The `text` and `outcome` of each step.
        """
        rows = [(step.text, step.outcome) for step in self.steps]
        if len(rows) > max_steps:
            n_rows_per_end = max_steps // 2 - 1
            label = translate_plural("{count} more step", "{count} more steps", len(rows) - 2 * n_rows_per_end)
            rows[n_rows_per_end:-n_rows_per_end] = [(f"… {label}", "")]
        return rows

    def __repr__(self) -> str:
        blocks = [self._format_steps(), self.sentence, self._format_contributions(), self._format_changes()]
        return "\n\n".join(filter(None, blocks))

    def _format_steps(self) -> str:
        id_width = max((len(str(step.node)) for step in self.steps), default=0)
        text_width = min(_MAX_STEP_TEXT_WIDTH, max((len(step.text) for step in self.steps), default=0))
        lines = [f"This row: {self.summary} (leaf #{self.leaf})"]
        for step in self.steps:
            lines.append(f"  #{step.node:<{id_width}}  {step.text:<{text_width}}  {step.outcome}".rstrip())
        return "\n".join(lines)

    def _format_contributions(self) -> str:
        if self.base is None or not self.contributions:
            return ""
        is_fraction = self.probabilities is not None
        if is_fraction:
            subject = "the predicted class's share"
        else:
            subject = "this tree's part" if self.is_part else "the prediction"
        if self.is_weighted:
            subject += " (weighted)"
        contributions = [(sanitize_label(name), value) for name, value in self.contributions.items()]
        table = format_text_table(format_contribution_rows(self.base, contributions, is_fraction))
        return "\n  ".join([f"Contributions to {subject}", *table.split("\n")])

    def _format_changes(self) -> str:
        if self.changes is None:
            return ""
        if not self.changes:
            return f"No change gives {self.goal}."
        return "\n  ".join([f"Smallest changes for {self.goal}", *(change.text for change in self.changes)])


def format_contribution_rows(
    base: float, contributions: list[tuple[str, float]], is_fraction: bool
) -> list[tuple[str, str]]:
    """Return the label and value of the base, each contribution and the total.

    A printed contribution is the difference of two rounded running totals, so the printed values add up exactly.

    Parameters
    ----------
    base : float
        The value before any contribution.
    contributions : list of tuple
        The label and value of each contribution.
    is_fraction : bool
        Print the values as percentages.
    """
    totals = np.cumsum([base, *(value for _, value in contributions)])
    if is_fraction:
        totals = 100 * totals
        magnitude = min(totals.max(), 100)
        n_decimals = max(1 - math.floor(math.log10(magnitude or 1)), 1)
    else:
        magnitude = np.ptp(totals) or abs(totals[0])
        n_decimals = max(3 - math.floor(math.log10(magnitude or 1)), 0)
    n_decimals = min(n_decimals, 12)
    # Adding 0.0 converts -0.0 to 0.0.
    totals = totals.round(n_decimals) + 0.0
    localize = localize_percentage if is_fraction else localize_number

    rows = [(translate("All rows"), localize(f"{totals[0]:,.{n_decimals}f}"))]
    for (label, _), difference in zip(contributions, np.diff(totals)):
        rows.append((label, localize(f"{difference:+,.{n_decimals}f}")))
    rows.append((translate("This row"), localize(f"{totals[-1]:,.{n_decimals}f}")))
    return rows


def explain_path(tree: Tree, path: DecisionPath) -> Explanation:
    """Explain the prediction of `tree` for the sample that follows `path`, without counterfactuals."""
    node_indices = np.array(path.nodes)
    labels = NodeLabels(tree, node_indices)
    formatter = labels.formatter
    probabilities = None
    if formatter.class_fractions is not None and len(tree.targets) == 1:
        probabilities = dict(zip(tree.targets[0].classes or (), formatter.class_fractions[-1].tolist()))

    base = None
    step_contributions = [None] * (len(node_indices) - 1)
    if formatter.has_internal_values:
        # The predicted class's probability at each node, or the only value of a numeric target.
        column = tree.outputs.predict_values(node_indices[-1:], tree.targets).item(0) if tree.is_classifier else 0
        path_values = labels.node_values[:, column]
        base = path_values.item(0)
        step_contributions = np.diff(path_values).tolist()
    steps = _build_steps(tree, path, formatter.path_labels[1:].tolist(), step_contributions)

    prediction_label = formatter.sentence_labels[-1]
    support_label = labels.support_label[-1]
    verb = "predicts" if formatter.predicts_targets else "gives"
    n_node_samples = tree.training.n_node_samples
    return Explanation(
        prediction=to_plain_prediction(tree.predict_nodes(node_indices[-1:])),
        probabilities=probabilities,
        leaf=tree.topology.ids.item(path.nodes[-1]),
        rows=None if n_node_samples is None else int(n_node_samples[path.nodes[-1]]),
        steps=tuple(steps),
        summary=format_prediction_summary(prediction_label, support_label),
        sentence=_format_sentence(verb, prediction_label, support_label, _format_path_clauses(tree, path)),
        base=base,
        contributions=None if base is None else _sum_contributions_by_feature(steps),
        is_weighted=tree.training.weighted_n_node_samples is not None,
        is_part=not formatter.predicts_targets,
    )


def _build_steps(
    tree: Tree, path: DecisionPath, outcomes: list[str], contributions: list[float] | list[None]
) -> list[DecisionStep]:
    """Return one step per edge of `path`, with the corresponding entries of `outcomes` and `contributions`."""
    child_indices = np.array(path.nodes[1:], np.intp)
    node_ids = tree.topology.ids[path.nodes].tolist()
    features = get_display_features(tree, path)
    conditions = get_edge_conditions(tree, features, child_indices, path.encoded)
    edges = build_edge_labels(tree, child_indices, path)
    # These labels do not mention missing or unseen values that only this sample has.
    default_edges = build_edge_labels(tree, child_indices, None)

    steps = []
    for step_index, (feature_index, condition) in enumerate(conditions):
        feature = features[feature_index]
        name = sanitize_label(feature.name)
        value = path.values[feature_index]
        encoded_value = path.encoded.item(feature_index)
        if value is None:
            text = format_membership(name, translate("missing"))
            splits_on_missing = feature.categories is None and tree.splits.threshold[path.nodes[step_index]] == np.inf
            if not splits_on_missing and not default_edges.non_missing_labels[step_index]:
                text = translate("{step}, treated as {condition}").format(
                    step=text, condition=default_edges.labels[step_index]
                )
        elif math.isnan(encoded_value):
            text = format_membership(name, format_missing_label(feature))
        elif isinstance(condition, Interval):
            text = _describe_comparison(feature, value, encoded_value, condition)
        elif encoded_value == UNSEEN_CODE:
            step = format_membership(name, format_category(value))
            text = translate("{step} (unseen), so {condition}").format(step=step, condition=edges.labels[step_index])
        else:
            text = format_membership(name, format_category(value))
        steps.append(
            DecisionStep(
                node=node_ids[step_index],
                child=node_ids[step_index + 1],
                column=feature.name,
                value=value,
                condition=edges.prefixes[step_index] + edges.full_labels[step_index],
                text=text,
                outcome=outcomes[step_index],
                moved=contributions[step_index],
            )
        )
    return steps


def _describe_comparison(feature: Feature, value: Label, encoded_value: float, interval: Interval) -> str:
    """Return the step for a value that is present in a numeric feature, such as "Fare = 7.75 (≤ 23.35)"."""
    name = sanitize_label(feature.name)
    bound = interval.low or interval.high
    if bound is None:
        return format_membership(name, format_present_label(feature), is_negation=True)
    if not feature.input_format.time_kind:
        value = format_with_unit(_format_compared_value(encoded_value, float(bound.text)), feature)
    label = format_edge_label(interval._replace(has_missing_clause=False), feature)
    return f"{name} = {value}" if label == value else f"{name} = {value} ({label})"


def _format_compared_value(value: float, threshold: float) -> str:
    """Round a long `value` to six digits, or to as many as keep it on the same side of `threshold`."""
    if len(format_label(value)) <= _MAX_VALUE_LENGTH or value.is_integer():
        return format_label(value)
    side = np.sign(value - threshold)
    rounded_values = (float(f"{value:.{n_digits}g}") for n_digits in range(6, 18))
    return format_label(next(rounded for rounded in rounded_values if np.sign(rounded - threshold) == side))


def _sum_contributions_by_feature(steps: list[DecisionStep]) -> dict[str, float]:
    contributions_by_feature: dict[str, list[float]] = {}
    for step in steps:
        contributions_by_feature.setdefault(step.column, []).append(step.moved or 0.0)
    totals = {name: math.fsum(contributions) for name, contributions in contributions_by_feature.items()}
    return {name: totals[name] for name in sorted(totals, key=lambda name: -abs(totals[name]))}


def _format_path_clauses(tree: Tree, path: DecisionPath) -> list[str]:
    """Return a clause per feature on `path`: the sample's category or listed integer, or the interval of its number."""
    child_indices = np.array(path.nodes[1:], np.intp)
    features = get_display_features(tree, path)
    branch_conditions = build_branch_conditions(tree, features, child_indices, path.encoded)
    clauses = []
    for _, conditions_by_feature in accumulate_path_conditions(tree, child_indices, branch_conditions, path.nodes[-1:]):
        for feature_index, condition in conditions_by_feature.items():
            feature = features[feature_index]
            if (
                math.isnan(path.encoded[feature_index])
                or feature.categories is not None
                or list_integers(condition, feature)
            ):
                clauses.append(f"{sanitize_label(feature.name)} is {format_feature_value(path.values[feature_index])}")
            else:
                clauses.append(format_clause(condition._replace(has_missing_clause=False), feature, has_unit=True))
    return clauses


def _format_sentence(verb: str, prediction_label: str, support_label: str, clauses: list[str]) -> str:
    sentence = f"The tree {verb} {prediction_label}"
    if support_label:
        sentence += f" ({support_label})"
    if not clauses:
        return f"{sentence} for every row."
    if len(clauses) > _MAX_SENTENCE_CLAUSES:
        n_listed = _MAX_SENTENCE_CLAUSES - 1
        clauses = [*clauses[:n_listed], f"{len(clauses) - n_listed:,} more conditions hold"]
    return f"{sentence}, because {join_with_conjunction(clauses)}."
