"""The messages with which the command line reports a fit."""

from dataclasses import replace

from treeviz.tree.model import Model
from treeviz.tree.tree import Tree
from treeviz.view.ensemble import build_surrogate_notes
from treeviz.view.footnotes import build_threshold_notes
from treeviz.view.results.evaluation import format_score_summary
from treeviz.view.summary import format_fit_summary
from treeviz.workflows.evaluate import evaluate_model


def describe_fit(tree: Tree) -> list[str]:
    """Return what was read, the notes and the size of the fitted `tree`."""
    # The notes already explain each excluded column.
    data_summary = tree.data_summary and replace(tree.data_summary, left_out={})
    return [str(data_summary), *tree.notes, format_fit_summary(tree)]


def describe_scores(tree: Tree, is_brief: bool = False) -> str:
    """Return the held-out scores of `tree` as a table. If `is_brief` or there are none, return its main score."""
    evaluation = evaluate_model(tree)
    if is_brief:
        return f"{format_score_summary(evaluation.primary_scores)}."
    if evaluation.test or evaluation.cv:
        return f"\n{evaluation}\n"
    return f"{format_score_summary(evaluation.primary_scores)}. For a held-out score, add --test-size 0.3 or --cv 5."


def describe_fidelity(tree: Tree) -> list[str]:
    """Return how well the surrogate `tree` agrees with its model."""
    return build_surrogate_notes(tree)


def describe_threshold(model: Model) -> list[str]:
    """Return the sentence on the decision threshold of `model`, if it has one."""
    return build_threshold_notes(model)
