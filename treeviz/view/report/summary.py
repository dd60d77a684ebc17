"""The paragraphs that describe the reported model and its predictions."""

import numpy as np

from treeviz._utils.arrays import FloatArray, IntArray
from treeviz._utils.text import format_count, join_with_conjunction
from treeviz.analysis.costs import get_cost_matrix
from treeviz.tree.ensemble import Forest, TreeOrForest
from treeviz.tree.scores import GIVEN, TRAINING, Scores
from treeviz.tree.tree import Tree
from treeviz.view.footnotes import build_model_notes, build_threshold_notes
from treeviz.view.formatters.selection import make_output_formatter
from treeviz.view.number_format import format_percentage
from treeviz.view.report.formats import format_amount, format_outcome, format_rows
from treeviz.view.results.evaluation import Evaluation, format_accuracy
from treeviz.view.target_format import format_class_names, format_target_names

_N_LISTED_FEATURES = 3
_CAVEATS_BY_KIND = {
    GIVEN: "If it was fitted on them, expect it to do worse on new rows.",
    TRAINING: "Expect it to do worse on new rows.",
}


def build_report_summary(
    model: TreeOrForest, evaluation: Evaluation | None, importances: list[tuple[str, float]]
) -> list[str]:
    """Return the paragraphs of a report's summary.

    Parameters
    ----------
    model : Tree or Forest
        The reported model.
    evaluation : Evaluation or None
        Its scores, if any are known.
    importances : list of tuple
        Feature names and importances, in descending order.
    """
    target_names = format_target_names(model)
    if isinstance(model, Tree):
        paragraphs = [_describe_tree(model), *build_model_notes(model)]
    else:
        paragraphs = [_describe_forest(model), *build_threshold_notes(model)]
    if importances:
        top_features = [f"{name} ({format_percentage(value)})" for name, value in importances[:_N_LISTED_FEATURES]]
        paragraphs.append(
            f"It relies most on {join_with_conjunction(top_features)}. "
            "That shows what predicts the outcome, not what causes it."
        )
    if evaluation:
        scores_by_target = [scores for scores in evaluation.scores if scores.kind == evaluation.primary_scores.kind]
        for name, scores in zip(target_names, scores_by_target):
            prefix = f"{name}: " if len(scores_by_target) > 1 else ""
            paragraphs.append(prefix + _describe_scores(model, scores))
    if len(target_names) > 1:
        paragraphs.append(f"The other figures here are for {target_names[0]}.")
    return paragraphs


def _describe_forest(forest: Forest) -> str:
    target_names = join_with_conjunction(format_target_names(forest))
    feature_count = format_count(len(forest.used_features), "column")
    return f"This model predicts {target_names} from {feature_count}, with {format_count(len(forest), 'tree')}."


def _describe_tree(tree: Tree) -> str:
    verb = "predicts" if make_output_formatter(tree).predicts_targets else "adds to the"
    purpose = f"{verb} {join_with_conjunction(format_target_names(tree))}"
    if tree.n_nodes > 1:
        purpose += f" from {format_count(len(tree.used_features), 'column')}"
        structure = f"sorts rows into {tree.n_leaves:,} segments, its leaves"
    else:
        structure = "gives all rows one answer"

    origin = ""
    if tree.training.n_node_samples is not None:
        source = f" of {tree.data_summary.source}" if tree.data_summary and tree.data_summary.source else ""
        origin = f"was fitted on {format_count(tree.training.n_node_samples.item(0), 'row')}{source}, and "
    elif not tree.is_trained:
        origin = "was written by hand, and "
    return f"This tree {purpose}. It {origin}{structure}."


def _describe_scores(model: TreeOrForest, scores: Scores) -> str:
    rows, confusion = format_rows(scores.rows, scores.kind), scores.confusion
    if confusion is None:
        sentences, is_better = _describe_errors(scores, rows)
    else:
        costs = get_cost_matrix(model, confusion.sum(axis=1)) if len(model.targets) == 1 else None
        if costs is None:
            sentences, is_better = _describe_accuracy(confusion, rows)
        else:
            sentences, is_better = _describe_costs(scores, confusion, costs, rows)
        sentences += _describe_flags(scores, confusion)
    if not is_better:
        sentences.append("So its predictions are no better than one answer for all.")
        if scores.target.positive_code is not None and (scores.roc_auc or 0) > 0.5:
            sentences.append("Use it to rank rows, or choose a threshold from the costs of errors.")
    return " ".join(filter(None, [*sentences, _CAVEATS_BY_KIND.get(scores.kind)]))


def _describe_errors(scores: Scores, rows: str) -> tuple[list[str], bool]:
    """Return the sentences on a regression's errors on `rows`, and whether it beats its baseline."""
    assert scores.baseline
    metric, qualifier = ("rmse", "(root mean square)") if scores.mae is None else ("mae", "on average")
    error, baseline_error = getattr(scores, metric), getattr(scores.baseline, metric)
    sentences = [
        f"On {rows}, it is off by {format_amount(error)} {qualifier}.",
        f"One answer for all is off by {format_amount(baseline_error)}.",
    ]
    return sentences, error < baseline_error


def _describe_accuracy(confusion: IntArray, rows: str) -> tuple[list[str], bool]:
    n_correct, n_majority, n_rows = int(confusion.trace()), int(confusion.sum(axis=1).max()), int(confusion.sum())
    sentences = [
        f"On {rows}, it is right {format_accuracy(n_correct / n_rows)} of the time.",
        f"The best single answer is right {format_accuracy(n_majority / n_rows)} of the time.",
    ]
    return sentences, n_correct > n_majority


def _describe_costs(scores: Scores, confusion: IntArray, costs: FloatArray, rows: str) -> tuple[list[str], bool]:
    cost, constant_cost = (confusion * costs).sum(), (confusion.sum(axis=1) @ costs).min()
    code = scores.target.positive_code
    if code is not None and np.ptp(other_costs := np.delete(costs[:, code], code)) == 0 and len(costs) == 2:
        prices = (
            f"A missed row costs {format_amount(costs[code].max())}, and a false alarm {format_amount(other_costs[0])}."
        )
    else:
        names = format_class_names(scores.target)
        prices_by_class = [f"{format_amount(price)} for {name}" for name, price in zip(names, costs.max(axis=1))]
        prices = f"By a row's true class, an error costs up to {join_with_conjunction(prices_by_class)}."
    sentences = [
        prices,
        f"On {rows}, its errors cost {format_amount(cost)}.",
        f"Those of the best single answer cost {format_amount(constant_cost)}.",
    ]
    return sentences, cost < constant_cost


def _describe_flags(scores: Scores, confusion: IntArray) -> list[str]:
    code = scores.target.positive_code
    if code is None or not (n_positive := confusion[code].sum()):
        return []
    outcome, flagged_rows = format_outcome(scores.target, code), format_count(int(confusion[:, code].sum()), "row")
    return [f"It flags {flagged_rows}, and finds {confusion[code, code]:,} of the {n_positive:,} with {outcome}."]
