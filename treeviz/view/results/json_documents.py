"""The JSON documents of `treeviz explain` and `treeviz arithmetic`.

The keys are part of the command line's interface, so they are listed here and not derived from field names.
"""

from typing import Any

from treeviz.view.results.arithmetic import Arithmetic, RankedSplit
from treeviz.view.results.counterfactuals import CounterfactualChange
from treeviz.view.results.explanation import DecisionStep, Explanation
from treeviz.view.results.forest_explanation import ForestExplanation


def write_explanation(explanation: Explanation | ForestExplanation) -> dict[str, Any]:
    """Return the JSON document for the `explanation` of a tree's or an ensemble's prediction."""
    if isinstance(explanation, ForestExplanation):
        return _write_forest_explanation(explanation)
    changes = explanation.changes
    return {
        "prediction": explanation.prediction,
        "probabilities": explanation.probabilities,
        "leaf": explanation.leaf,
        "rows": explanation.rows,
        "steps": [_write_decision_step(step) for step in explanation.steps],
        "summary": explanation.summary,
        "sentence": explanation.sentence,
        "base": explanation.base,
        "contributions": explanation.contributions,
        "is_weighted": explanation.is_weighted,
        "changes": None if changes is None else [_write_counterfactual_change(change) for change in changes],
        "goal": explanation.goal,
        "is_part": explanation.is_part,
    }


def write_arithmetic(arithmetic: Arithmetic) -> dict[str, Any]:
    """Return the JSON document for the split calculation `arithmetic`."""
    return {
        "node": arithmetic.node,
        "measure": arithmetic.measure,
        "impurity": arithmetic.impurity,
        "impurity_after": arithmetic.impurity_after,
        "gain": arithmetic.gain,
        "split_information": arithmetic.split_information,
        "gain_ratio": arithmetic.gain_ratio,
        "candidates": [_write_ranked_split(candidate) for candidate in arithmetic.candidates],
        "lines": list(arithmetic.lines),
        "language": arithmetic.language,
    }


def _write_forest_explanation(explanation: ForestExplanation) -> dict[str, Any]:
    return {
        "prediction": explanation.prediction,
        "probabilities": explanation.probabilities,
        "summary": explanation.summary,
        "sentence": explanation.sentence,
        "subject": explanation.subject,
        "score": explanation.score,
        "base": explanation.base,
        "contributions": explanation.contributions,
        "values": explanation.values,
        "leaves": list(explanation.leaves),
        "is_fraction": explanation.is_fraction,
    }


def _write_decision_step(step: DecisionStep) -> dict[str, Any]:
    return {
        "node": step.node,
        "child": step.child,
        "column": step.column,
        "value": step.value,
        "condition": step.condition,
        "text": step.text,
        "outcome": step.outcome,
        "moved": step.moved,
    }


def _write_counterfactual_change(change: CounterfactualChange) -> dict[str, Any]:
    return {"values": change.values, "prediction": change.prediction, "leaf": change.leaf, "text": change.text}


def _write_ranked_split(candidate: RankedSplit) -> dict[str, Any]:
    return {
        "column": candidate.column,
        "split": candidate.split,
        "gain": candidate.gain,
        "split_information": candidate.split_information,
        "gain_ratio": candidate.gain_ratio,
        "is_chosen": candidate.is_chosen,
    }
