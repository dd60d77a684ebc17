"""The impurity and gain formulas of a node with their values substituted, and its ranked candidate splits."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from treeviz._utils.arrays import Array, FloatArray
from treeviz._utils.language import (
    get_language,
    localize_number,
    mark_message,
    translate,
    translate_plural,
    use_language,
)
from treeviz._utils.text import format_count, join_with_conjunction
from treeviz.analysis.aggregates import compute_split_gains
from treeviz.exceptions import TreevizError
from treeviz.schema.features import Feature, format_label
from treeviz.tabular.parsing.datetimes import format_datetime
from treeviz.tree.conditions import Bound, Interval
from treeviz.tree.diagnostics import CandidateSplit
from treeviz.tree.outputs import CLASS_FRACTION, MEAN, MEDIAN
from treeviz.tree.tree import Tree
from treeviz.view.condition_format import (
    format_category,
    format_edge_label,
    format_omitted_count,
    format_text_table,
    format_with_unit,
    sanitize_label,
)
from treeviz.view.edge_labels import build_edge_labels
from treeviz.view.node_labels import NodeLabels
from treeviz.view.statistic_names import format_statistic_name

# The middle of a longer sum is elided.
_MAX_TERMS = 12
_CLASS_IMPURITY_SYMBOLS = {"entropy": "Info", "gini": "Gini"}
# The sentences that `format_data_caveat` completes are translated whole.
mark_message("The competing splits are on the given rows, which are not the training rows.")
mark_message("The competing splits are unweighted, because the model's weights are not known.")
# Replaces a split that would disclose the values of a small group of samples.
_WITHHELD_SPLIT_LABEL = mark_message("withheld")


@dataclass(frozen=True)
class RankedSplit:
    """The best split of a node on one feature.

    Attributes
    ----------
    column : str
        The name of the feature.
    split : str
        The condition of the first branch, such as "≤ 6.5", or the number of branches of a multiway split. It is
        "withheld" if the condition would disclose the values of a small group of samples.
    gain : float
        The decrease in impurity.
    split_information : float
        The entropy of the branches' fractions of the samples, in bits.
    gain_ratio : float
        `gain` divided by `split_information`.
    is_chosen : bool
        Whether this is the tree's split.
    """

    column: str
    split: str
    gain: float
    split_information: float
    gain_ratio: float
    is_chosen: bool


@dataclass(frozen=True, repr=False)
class Arithmetic:
    """The impurity and gain calculation of one node, as returned by `arithmetic`.

    Attributes
    ----------
    node : int
        The node id.
    measure : str
        The impurity criterion, such as "gini", "entropy" or "MSE".
    impurity : float
        The node's impurity, Info(D).
    impurity_after : float or None
        The children's mean impurity, Info_A(D), weighted by their sample counts or weights. None at a leaf.
    gain : float or None
        `impurity` minus `impurity_after`. None at a leaf.
    split_information : float or None
        The entropy of the children's fractions of the samples, in bits. None at a leaf.
    gain_ratio : float or None
        `gain` divided by `split_information`. None at a leaf.
    candidates : tuple of RankedSplit
        The best split on each feature, in descending order of gain. Empty if the node's samples are unknown.
    lines : tuple of str
        The formulas with their values substituted.
    language : str
        The language of `lines`, of the candidates' conditions and of the printed table.
    """

    __module__ = "treeviz"

    node: int
    measure: str
    impurity: float
    impurity_after: float | None
    gain: float | None
    split_information: float | None
    gain_ratio: float | None
    candidates: tuple[RankedSplit, ...]
    lines: tuple[str, ...]
    language: str = "en"

    def __repr__(self) -> str:
        with use_language(self.language):
            return self._format_text()

    def _format_text(self) -> str:
        if not self.candidates:
            return "\n".join(self.lines)
        headings = translate("Column"), translate("best split"), translate("gain"), translate("split info")
        rows: list[tuple[str, ...]] = [(*headings, translate("gain ratio"), "")]
        for candidate in self.candidates:
            values = map(format_calculation_value, (candidate.gain, candidate.split_information, candidate.gain_ratio))
            marker = f"◀ {translate('chosen')}" if candidate.is_chosen else ""
            rows.append((sanitize_label(candidate.column), candidate.split, *values, marker))
        return "\n".join([*self.lines, "", format_text_table(rows, left_aligned_columns=(0, 1, 5))])


def compute_split_calculation(
    tree: Tree,
    node_index: int,
    criterion: str,
    candidate_splits: Sequence[CandidateSplit],
    caveat: str,
    remark: str = "",
) -> Arithmetic:
    """Calculate the impurity of a node and the gain of its split, step by step.

    Parameters
    ----------
    tree : Tree
        A tree that stores impurities and sample counts or weights.
    node_index : int
        The node.
    criterion : str
        The display name of the impurity criterion.
    candidate_splits : sequence of CandidateSplit
        The best split on each feature. It is empty if the samples are unknown.
    caveat : str
        The result of `format_data_caveat`. If it is not empty, the candidates come from other samples or weights, so
        the tree's split is not ranked among them.
    remark : str, default=""
        A closing sentence, which a caveat on the candidates replaces.
    """
    node_weight = tree.training.node_weight
    if tree.training.impurity is None or node_weight is None:
        raise TreevizError(
            "arithmetic requires training sample counts and impurities, and this tree does not store them. "
            "Use a tree fitted by treeviz or scikit-learn."
        )
    child_indices = np.arange(*tree.topology.first_child[node_index : node_index + 2])
    node_indices = np.append(node_index, child_indices)
    labels = NodeLabels(tree, node_indices)
    descriptions = _describe_nodes(labels)
    symbol = _CLASS_IMPURITY_SYMBOLS.get(criterion) or format_statistic_name(criterion)
    impurities, formulas = zip(
        *(_compute_impurity(tree, index, node_weight.item(index), criterion) for index in node_indices.tolist())
    )

    lines = [translate("Node {id}: {description}").format(id=labels.id_label[0], description=descriptions[0])]
    if tree.training.weighted_n_node_samples is not None:
        lines.append(translate("Fractions are of weight, not of rows."))
    lines.append(f"  {symbol}(D) = {formulas[0]}")

    child_impurity = None
    split = None
    if len(child_indices):
        edges = build_edge_labels(tree, child_indices, None)
        for number, condition in enumerate(edges.prefixes + edges.labels, start=1):
            lines += [f"{condition}: {descriptions[number]}", f"  {symbol}(D{number}) = {formulas[number]}"]
        child_fractions = node_weight[child_indices] / node_weight[node_index]
        child_impurity = float(child_fractions @ impurities[1:])
        gain = max(impurities[0] - child_impurity, 0.0)
        split = _describe_chosen_split(tree, node_index, edges.labels[0], gain, _compute_entropy(child_fractions))
        lines += _format_gain_lines(split, symbol, impurities, child_impurity, node_weight[node_indices])

    if caveat and candidate_splits:
        remark = translate(f"The competing splits are {caveat}.")
    if remark:
        lines += ["", remark]
    return Arithmetic(
        node=tree.topology.ids.item(node_index),
        measure=criterion,
        impurity=impurities[0],
        impurity_after=child_impurity,
        gain=split.gain if split else None,
        split_information=split.split_information if split else None,
        gain_ratio=split.gain_ratio if split else None,
        candidates=_rank_splits(tree, candidate_splits, None if caveat else split, impurities[0]),
        lines=tuple(lines),
        language=get_language(),
    )


def _describe_nodes(labels: NodeLabels) -> list[str]:
    nodes = zip(labels.sample_count_label, labels.class_counts_label, labels.distribution_label)
    return [
        ", ".join(filter(None, [sample_count, class_counts or distribution]))
        for sample_count, class_counts, distribution in nodes
    ]


def _format_gain_lines(
    split: RankedSplit, symbol: str, impurities: Sequence[float], child_impurity: float, weights: Array
) -> list[str]:
    """Format the formulas for `split`. `impurities` and `weights` have the parent's value, then the children's."""
    parent_impurity = impurities[0]
    # A small gain is the difference of two close impurities, which then need more digits.
    is_small_gain = 0 < split.gain < parent_impurity / 100
    format_impurity = _format_precise_value if is_small_gain else format_calculation_value
    fractions = [_format_fraction(weight, weights.item(0)) for weight in weights[1:].tolist()]
    terms = [f"{fraction} × {format_impurity(impurity)}" for fraction, impurity in zip(fractions, impurities[1:])]
    gain = format_calculation_value(split.gain)
    split_information = format_calculation_value(split.split_information)
    return [
        translate("Split on {feature}").format(feature=sanitize_label(split.column)),
        f"  {symbol}_A(D) = {_join_terms(terms, ' + ')} = {format_impurity(child_impurity)}",
        f"  {translate('Gain')} = {format_impurity(parent_impurity)} − {format_impurity(child_impurity)} = {gain}",
        f"  {translate('SplitInfo')} = {_format_entropy_formula(fractions)} = {split_information}",
        f"  {translate('GainRatio')} = {gain} / {split_information} = {format_calculation_value(split.gain_ratio)}",
    ]


def format_data_caveat(tree: Tree, are_training_rows: bool, knows_weights: bool) -> str:
    """Return a phrase for how statistics of some samples differ from the stored ones, or "" if they do not.

    Parameters
    ----------
    tree : Tree
        The tree that stores statistics.
    are_training_rows : bool
        Whether the samples are its training samples.
    knows_weights : bool
        Whether their sample weights are available.
    """
    if not are_training_rows:
        return "on the given rows, which are not the training rows"
    if not knows_weights and tree.training.weighted_n_node_samples is not None:
        return "unweighted, because the model's weights are not known"
    return ""


def format_stored_data_caveat(tree: Tree) -> str:
    """Return `format_data_caveat` for the samples with which `tree` is annotated."""
    statistics = tree.annotations.reference_statistics
    are_training_rows = statistics is None or statistics.is_training
    return format_data_caveat(tree, are_training_rows, tree.metadata.provenance.is_fitted_by_treeviz)


def rank_candidate_splits(
    tree: Tree, node_index: int, candidate_splits: Sequence[CandidateSplit], first_edge_label: str
) -> tuple[RankedSplit, ...]:
    """Rank a node's candidate splits without formatting any formula, which is fast enough for many nodes.

    Parameters
    ----------
    tree : Tree
        A tree that stores impurities and sample counts or weights.
    node_index : int
        An internal node.
    candidate_splits : sequence of CandidateSplit
        The best split on each feature, from the samples with which `tree` is annotated.
    first_edge_label : str
        The label of the edge to the node's first child.
    """
    node_weight, impurity = tree.training.node_weight, tree.training.impurity
    gains = compute_split_gains(tree, np.array([node_index]))
    assert node_weight is not None
    assert impurity is not None
    assert gains is not None
    chosen_split = None
    if not format_stored_data_caveat(tree):
        start, stop = tree.topology.first_child[node_index : node_index + 2]
        split_information = _compute_entropy(node_weight[start:stop] / node_weight[node_index])
        chosen_split = _describe_chosen_split(tree, node_index, first_edge_label, gains.item(), split_information)
    return _rank_splits(tree, candidate_splits, chosen_split, impurity.item(node_index))


def _rank_splits(
    tree: Tree, candidate_splits: Sequence[CandidateSplit], chosen_split: RankedSplit | None, impurity: float
) -> tuple[RankedSplit, ...]:
    """Sort the splits by gain. `chosen_split` replaces an equally good candidate on its feature, and wins ties."""
    if not candidate_splits:
        return ()
    splits = [chosen_split] if chosen_split else []
    for candidate in candidate_splits:
        feature = tree.features[candidate.feature]
        is_duplicate = (
            chosen_split is not None
            and chosen_split.column == feature.name
            and abs(chosen_split.gain - candidate.gain) <= 1e-7 * impurity
        )
        if not is_duplicate:
            label = _format_candidate_split(candidate, feature)
            splits.append(_make_ranked_split(feature, label, candidate.gain, candidate.split_information, False))
    return tuple(sorted(splits, key=lambda split: -round(split.gain / (impurity or 1), 7)))


def _describe_chosen_split(
    tree: Tree, node_index: int, first_edge_label: str, gain: float, split_information: float
) -> RankedSplit:
    n_children = tree.topology.n_children[node_index]
    label = first_edge_label if n_children == 2 else format_count(int(n_children), "branch", "branches")
    return _make_ranked_split(tree.features[tree.splits.feature[node_index]], label, gain, split_information, True)


def _make_ranked_split(
    feature: Feature, label: str, gain: float, split_information: float, is_chosen: bool
) -> RankedSplit:
    gain_ratio = gain / split_information if split_information else 0.0
    return RankedSplit(feature.name, label, gain, split_information, gain_ratio, is_chosen)


def _format_candidate_split(candidate: CandidateSplit, feature: Feature) -> str:
    if candidate.n_branches > 2:
        return format_count(candidate.n_branches, "branch", "branches")
    if candidate.is_withheld:
        return translate(_WITHHELD_SPLIT_LABEL)
    if feature.categories is not None:
        labels = list(map(format_category, candidate.categories))
        n_unnamed = candidate.n_categories - len(labels)
        if n_unnamed > 0:
            labels.append(
                format_omitted_count(n_unnamed) if labels else format_count(n_unnamed, "category", "categories")
            )
        if candidate.has_missing_clause:
            labels.append(translate("missing"))
        return join_with_conjunction(labels, "or")

    threshold = candidate.threshold
    if threshold is None:
        return translate("missing") if candidate.has_missing_clause else translate("not missing")
    if feature.is_integer:
        bound = Bound(threshold, format_label(threshold), is_display_greater=False)
        return format_edge_label(Interval(None, bound, candidate.has_missing_clause), feature)
    if feature.input_format.time_kind:
        label = f"≤ {format_datetime(threshold, feature.input_format.time_kind)}"
    else:
        n_digits = 15 if abs(threshold) >= 1e6 else 7
        label = f"≤ {format_with_unit(f'{threshold:.{n_digits}g}', feature)}"
    return join_with_conjunction([label, translate("missing")], "or") if candidate.has_missing_clause else label


def _compute_impurity(tree: Tree, node_index: int, weight: float, criterion: str) -> tuple[float, str]:
    """Return the impurity of a node whose total weight is `weight`, and its formula followed by that value."""
    assert tree.training.impurity is not None
    impurity = tree.training.impurity.item(node_index)
    impurity_label = format_calculation_value(impurity)
    values = tree.outputs.values[node_index]
    statistic = tree.outputs.statistic
    if len(tree.targets) > 1:
        return impurity, translate_plural(
            "{value}, the mean over the {count} target",
            "{value}, the mean over the {count} targets",
            len(tree.targets),
            value=impurity_label,
        )
    if criterion in _CLASS_IMPURITY_SYMBOLS and statistic == CLASS_FRACTION:
        return _compute_class_impurity(values, weight, criterion)
    # The other criteria have no formula in terms of the stored value.
    if (criterion, statistic) not in (("MSE", MEAN), ("MAE", MEDIAN)):
        return impurity, impurity_label

    residual = f"y {'+' if values[0] < 0 else '−'} {format_calculation_value(abs(values[0]))}"
    term = f"({residual})²" if criterion == "MSE" else f"|{residual}|"
    if tree.training.weighted_n_node_samples is not None:
        term = f"w {term}"
    total_loss = format_calculation_value(impurity * weight)
    return impurity, f"Σ {term} / {_format_weight(weight)} = {total_loss} / {_format_weight(weight)} = {impurity_label}"


def _compute_class_impurity(probabilities: FloatArray, weight: float, criterion: str) -> tuple[float, str]:
    fractions = [_format_fraction(probability * weight, weight) for probability in probabilities[probabilities > 0]]
    if criterion == "entropy":
        impurity = _compute_entropy(probabilities)
        formula = _format_entropy_formula(fractions)
    else:
        impurity = max(1 - float(probabilities @ probabilities), 0.0)
        formula = "1 − " + _join_terms([f"({fraction})²" for fraction in fractions], " − ")
    return impurity, f"{formula} = {format_calculation_value(impurity)}"


def _compute_entropy(probabilities: FloatArray) -> float:
    terms = (probability * math.log2(probability) for probability in probabilities.tolist() if probability > 0)
    # Adding 0.0 converts -0.0 to 0.0.
    return -math.fsum(terms) + 0.0


def _format_entropy_formula(fractions: list[str]) -> str:
    return "−" + _join_terms([f"{fraction} × log2({fraction})" for fraction in fractions], " − ")


def _join_terms(terms: list[str], operator: str) -> str:
    if len(terms) > _MAX_TERMS:
        terms = [*terms[: _MAX_TERMS - 2], "…", terms[-1]]
    return operator.join(terms)


def _format_fraction(numerator: float, denominator: float) -> str:
    return f"{_format_weight(numerator)}/{_format_weight(denominator)}"


def _format_weight(weight: float) -> str:
    is_positive_integer = weight > 1e-6 and abs(weight - round(weight)) < 1e-6
    return str(round(weight)) if is_positive_integer else localize_number(f"{weight:.5g}")


def _format_precise_value(value: float) -> str:
    return localize_number(f"{value:.7g}")


def format_calculation_value(value: float) -> str:
    """Format `value` with four decimals, with two if it is large, or in scientific notation if it is extreme."""
    if value == 0 or 0.001 <= value < 100:
        return localize_number(f"{value:.4f}")
    if 100 <= value < 1e12:
        return localize_number(f"{value:,.2f}")
    return localize_number(f"{value:.3g}")
