"""The forms of one sample's prediction that explanations and counterfactuals share."""

from typing import Any

from treeviz._utils.arrays import Array
from treeviz.schema.features import to_label


def to_plain_prediction(prediction: Array) -> Any:
    """Convert one sample's `prediction` to a Python scalar, or to a tuple of them if there are several targets."""
    labels = tuple(map(to_label, prediction.ravel()))
    return labels if len(labels) > 1 else labels[0]


def format_prediction_summary(*labels: str) -> str:
    """Join the nonempty `labels` of a prediction and its support: "survived, 59% of 117 rows"."""
    return ", ".join(filter(None, labels))
